"""One call into the library: where its arrays are, its stream, its results and its verdict."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any, NamedTuple, NoReturn, TypeVar

from . import _c, _dlpack
from ._c import library
from ._context import Context, idle
from ._dlpack import HOST, Shape, View
from ._errors import ArgumentError, Error, VerificationError
from ._families import NUMPY, Array, Family, family_of
from ._report import Verification, latest

# As `stream` in DLPack.
_DEFAULT_STREAM = 1
_NO_ORDERING = -1


class Place(NamedTuple):
    """Where results go."""

    family: Family
    device: Any
    gpu: int


NUMPY_HOST = Place(NUMPY, None, HOST)


def place_of(*arrays: Array) -> Place:
    """That of the first array on a GPU, or else of the first that is not NumPy's."""
    place = NUMPY_HOST
    for array in arrays:
        family = family_of(array)
        if family is NUMPY:
            continue
        gpu = _dlpack.gpu_of(array)
        if place is NUMPY_HOST or place.gpu == HOST != gpu:
            place = Place(family, family.device_of(array), gpu)
        elif gpu not in (HOST, place.gpu):
            raise ArgumentError(f"the arrays are on GPUs {place.gpu} and {gpu}; put them on one")
    return place


class Call:
    """A `with` block in which a context works on the caller's stream."""

    __slots__ = ("_must_wait", "_stream", "context", "ctx", "place", "precision")

    def __init__(self, context: Context, place: Place) -> None:
        self.context = context
        self.ctx = context.handle
        self.place = place
        self.precision: str | None = None
        self._stream = 0 if place.gpu == HOST else place.family.stream(place.gpu)
        self._must_wait = False

    def __enter__(self) -> Call:
        if self._stream:
            _c.check(library.pentad_context_set_stream(self.ctx, self._stream))
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self.place.gpu == HOST:
            return
        # After an interruption, kernels may still be at work, and leave a fault for another call.
        status = library.pentad_wait(self.ctx) if self._must_wait or kind else 0
        released = library.pentad_context_release_stream(self.ctx) if self._stream else 0
        if kind is None:
            _c.check(status or released)

    def _stream_for(self, array: Array, family: Family) -> int | None:
        if family is NUMPY or _dlpack.gpu_of(array) == HOST:
            return None
        if family is self.place.family and family.has_streams:
            return _NO_ORDERING
        self._must_wait = True  # Its owner cannot know when our stream is done with it.
        return self._stream or _DEFAULT_STREAM

    def input(self, array: Array, name: str) -> View:
        family = family_of(array)
        stream = None if family is NUMPY else self._stream_for(array, family)
        return _dlpack.view(family.export(array, name, stream), name)

    def flattened(self, view: View) -> View:
        """An input along one axis, copied if its strides leave no other way."""
        flat = view.merged(len(view.shape))
        if flat is None:
            _, copy = self.new(view.shape, view.type, None if view.is_on_gpu else NUMPY_HOST)
            self.context.check(library.pentad_array_copy(self.ctx, view.c, copy.c))
            return self.flattened(copy)
        return flat

    def new(
        self, shape: Shape, element_type: int, place: Place | None = None
    ) -> tuple[Array, View]:
        family, device, _ = place or self.place
        array = family.empty(shape, _c.TYPES.names[element_type], device)
        stream = None if family is NUMPY else self._stream_for(array, family)
        return array, _dlpack.view(_dlpack.export(array, stream), "the result")

    def output(self, shape: Shape, element_type: int, out: Array | None) -> tuple[Array, View]:
        """`out` if there is one, whose type the library checks, and otherwise a new array."""
        if out is None:
            return self.new(shape, element_type)
        family = family_of(out)
        if not family.is_mutable:
            raise ArgumentError("out is a JAX array, which cannot change; use the returned one")
        capsule = family.export_output(out, "out", self._stream_for(out, family))
        view = _dlpack.view(capsule, "out", writable=True)
        if view.shape != shape:
            raise ArgumentError(f"out has shape {view.shape}; it must be {shape}")
        return out, view

    def compute(self, function: Any, *arguments: Any, may_find_faults: bool = False) -> None:
        """Runs a computation, which last_report() will describe."""
        self.context.check(function(*arguments))
        if may_find_faults:
            self.raise_faults()
        backend = library.pentad_context_backend(self.ctx)
        latest.facts = (backend, library.pentad_context_device_name(self.ctx), self.precision, None)

    def raise_faults(self) -> None:
        """Otherwise, bad data on the GPU would surface in some later call, or in none."""
        if self.place.gpu != HOST:
            _c.check(library.pentad_wait(self.ctx))

    def verify(self, result: Any, function: Any, *arguments: Any) -> None:
        """Checks the computation before."""
        report = _c.make(_c.Verification)
        self.context.check(function(*arguments, report))
        verdict = Verification(*(getattr(report, name) for name in Verification.__match_args__))
        latest.facts = latest.facts and (*latest.facts[:3], verdict)
        if not verdict.passed:
            error = VerificationError(
                f"the result failed verification: its error is {verdict.error:.3g} at position "
                f"{verdict.worst}, and the bound is {verdict.bound:.3g}"
                if verdict.checked
                else "the result could not be verified: rounding may decide every element"
            )
            error.verify, error.result = verdict, result
            raise error


class PlainCall(Call):
    """The call of a plain function, in a context that its thread keeps."""

    __slots__ = ()

    def __init__(self, backend: str, threads: int | None, *arrays: Array) -> None:
        place = place_of(*arrays)
        settings = (backend, threads, place.gpu)
        context = idle.contexts.pop(settings, None)
        super().__init__(context or Context(*settings), place)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self.place.gpu != HOST:
            super().__exit__(kind, exception, traceback)
        idle.contexts[self.context.settings] = self.context


_Self = TypeVar("_Self", bound="Owner")


class Owner:
    """A plan or a simulation: it has a context of its own, which threads take turns in."""

    def __init__(self, backend: str, threads: int | None, gpu: int = HOST) -> None:
        self._context = Context(backend, threads, gpu)
        self._lock = threading.Lock()
        self._holder = (os.getpid(), 0)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        me = (os.getpid(), threading.get_ident())
        if self._lock.locked() and (self._holder == me or self._holder[0] != me[0]):
            # Nobody would ever let go: this is a signal's handler, or a child forked in mid-call.
            raise Error(f"this {type(self).__name__} is in the middle of a call; make another")
        with self._lock:
            self._holder = me
            try:
                yield
            finally:
                self._holder = (me[0], 0)

    @contextmanager
    def _call(self, place: Place = NUMPY_HOST) -> Iterator[Call]:
        with self._turn():
            if not self._context.handle:
                raise ArgumentError(f"this {type(self).__name__} is closed")
            if place.gpu not in (HOST, self._context.gpu):
                backend, threads, _ = self._context.settings
                self._context = Context(backend, threads, place.gpu)
            with Call(self._context, place) as call:
                yield call

    def close(self) -> None:
        """Frees its memory now, and not when it is collected. A `with` block calls this."""
        with self._turn():
            self._context.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} cannot be pickled or copied; make one in each process"
        )


def unboxed(result: Array, out: Array | None = None) -> Array:
    """A NumPy result without axes is a scalar, as from NumPy's own functions."""
    return result[()] if out is None and family_of(result) is NUMPY and not result.ndim else result
