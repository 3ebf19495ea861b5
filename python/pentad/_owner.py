"""What plans and simulations share: a context of their own, which threads take turns in."""

from __future__ import annotations

import os
import threading
from typing import NoReturn, TypeVar

from ._call import NUMPY_HOST, Call, Place
from ._context import Context
from ._dlpack import HOST
from ._errors import ArgumentError, Error

MANY_CALLS = 1000
"""What `auto` expects of a plan or a simulation, whose purpose is repeated work."""

_Self = TypeVar("_Self", bound="Owner")


class _Turn:
    """A lock that refuses to wait for a holder who will never let go."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._thread = 0

    def take(self) -> None:
        process, thread = os.getpid(), threading.get_ident()
        if not self._lock.acquire(blocking=False):
            # A child that was forked in mid-call, or the handler of a signal that came in one.
            if self._process != process or self._thread == thread:
                raise Error(f"this {self._what} is in the middle of a call; make another")
            self._lock.acquire()
        self._process, self._thread = process, thread

    def give_back(self) -> None:
        self._thread = 0
        self._lock.release()


class _OwnedCall(Call):
    __slots__ = ("turn",)

    turn: _Turn

    def give_back(self) -> None:
        self.turn.give_back()


class Owner:
    def __init__(self, backend: str, threads: int | None, gpu: int = HOST) -> None:
        self._context = Context(backend, threads, gpu)
        self._turn = _Turn(type(self).__name__)

    def _call(self, place: Place = NUMPY_HOST) -> Call:
        """For a `with` block. Arrays on another GPU bring a new context, without the plan."""
        self._turn.take()
        try:
            if not self._context.handle:
                raise ArgumentError(f"this {type(self).__name__} is closed")
            if place.gpu not in (HOST, self._context.gpu):
                backend, threads, _ = self._context.settings
                self._context = Context(backend, threads, place.gpu)
            call = _OwnedCall(self._context, place)
            call.turn = self._turn
        except BaseException:
            self._turn.give_back()
            raise
        return call

    def close(self) -> None:
        """Frees its memory now, and not when it is collected. A `with` block calls this."""
        self._turn.take()
        try:
            self._context.close()
        finally:
            self._turn.give_back()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} cannot be pickled or copied; make one in each process"
        )
