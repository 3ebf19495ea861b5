"""What plans, simulations and accumulators share: a context, which threads take turns in."""

from __future__ import annotations

import os
import threading
import weakref
from typing import Any, TypeVar

from ._arguments import INT32, integer
from ._call import NUMPY_HOST, Call, Place
from ._context import Context
from ._dlpack import HOST
from ._errors import ArgumentError, Error

MANY_CALLS = 1000
"""What `auto` expects of a plan or a simulation, whose purpose is repeated work."""

_Self = TypeVar("_Self", bound="Owner")


class Owner:
    """Its methods work within `with self._lock, self._call() as call`.

    The lock has to be entered by the statement itself. Any Python code that took it could be cut
    short by Ctrl-C, and leave it held for ever.
    """

    def __init__(self, backend: str, threads: int | None, gpu: int | None) -> None:
        number = HOST if gpu is None else integer("gpu", gpu, range(INT32.stop))
        self._context = Context(backend, threads, number)
        self._lock = threading.RLock()
        self._is_torn = False
        _owners.add(self)

    def _refuse_if_busy(self) -> None:
        """It is so in the handler of a signal, and in a child that was forked at a bad time."""
        if self._is_torn or self._context.is_reporting:
            raise Error(f"this {type(self).__name__} is in the middle of a call; make another")

    def _call(self, place: Place = NUMPY_HOST) -> Call:
        """Arrays on another GPU bring a new context, without the plan."""
        self._refuse_if_busy()
        if not self._context.handle:
            raise ArgumentError(f"this {type(self).__name__} is closed")
        if place.gpu not in (HOST, self._context.gpu):
            backend, threads, _ = self._context.settings
            self._context = Context(backend, threads, place.gpu)
        return Call(self._context, place)

    def close(self) -> None:
        """Frees its memory now, and not when it is collected. A `with` block calls this."""
        with self._lock:
            self._refuse_if_busy()
            self._context.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(
            f"a {type(self).__name__} cannot be pickled or copied; make one in each process"
        )


_owners: weakref.WeakSet[Owner] = weakref.WeakSet()


def _unlock_in_child() -> None:
    """The thread that held a lock did not come through the fork, and nor did its call end."""
    for owner in _owners:
        owner._is_torn |= not owner._lock.acquire(blocking=False)
        owner._lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock_in_child)
