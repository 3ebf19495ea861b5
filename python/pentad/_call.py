"""One call into the library: where its arrays are, its stream, its results and its verdict."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy import ndarray

from . import _c, _dlpack
from ._c import library
from ._context import Context, hears_signals, idle
from ._dlpack import DEFAULT_STREAM, HOST, NO_ORDERING, Shape, View
from ._errors import ArgumentError, VerificationError
from ._families import NUMPY, Array, Family, family_of
from ._report import Verification, latest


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
        if type(array) is ndarray or array is None or (family := family_of(array)) is NUMPY:
            continue
        gpu = family.gpu_of(array)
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
        if self.context.caught or self.context.is_watching != hears_signals():
            self.context.watch_for_signals()
        if self.context.gpu != HOST:  # Even for stream 0: Ctrl-C may have cut the last exit short.
            _c.check(library.pentad_context_set_stream(self.ctx, self._stream))
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if self.place.gpu == HOST:
            return
        try:
            # After an interruption, kernels may still be at work, and may yet find a fault.
            waited = library.pentad_wait(self.ctx) if self._must_wait or kind else 0
        finally:
            released = library.pentad_context_release_stream(self.ctx) if self._stream else 0
        if kind is None:
            _c.check(waited or released)

    def _stream_for(self, array: Array, family: Family) -> int | None:
        if family.gpu_of(array) == HOST:
            return None
        if family is self.place.family and family.has_streams:
            return NO_ORDERING
        self._must_wait = True  # Its owner cannot know when our stream is done with it.
        return self._stream or DEFAULT_STREAM

    def input(self, array: Array, name: str) -> View:
        if type(array) is ndarray:
            return NUMPY.view(array, name)
        family = family_of(array)
        if family is self.place.family and family.has_streams:
            return family.view(array, name)
        return _dlpack.view(family.export(array, name, self._stream_for(array, family)), name)

    def flattened(self, view: View) -> View:
        """An input along one axis, copied if its strides leave no other way."""
        flat = view.merged(len(view.shape))
        if flat is None:
            return self.flattened(self.copy(view, None if view.is_on_gpu else NUMPY_HOST))
        return flat

    def copy(self, view: View, place: Place | None) -> View:
        """Contiguous. NumPy has no bfloat16, so that becomes float32."""
        held = _c.TYPES["float32"] if view.type == _c.TYPES["bfloat16"] else view.type
        _, copy = self.new(view.shape, held, place)
        self.context.check(library.pentad_array_copy(self.ctx, view.c, copy.c))
        return copy

    def new(
        self, shape: Shape, element_type: int, place: Place | None = None
    ) -> tuple[Array, View]:
        family, device, _ = place or self.place
        array = family.empty(shape, _c.TYPES.names[element_type], device)
        return array, self.input(array, "the result")

    def output(self, shape: Shape, element_type: int, out: Array | None) -> tuple[Array, View]:
        """`out` if there is one, whose type the library checks, and otherwise a new array."""
        if out is None:
            return self.new(shape, element_type)
        family = family_of(out)
        if not family.is_mutable:
            raise ArgumentError("out is a JAX array, which cannot change; use the returned one")
        view = family.view_output(out, "out", self._stream_for(out, family))
        if view.shape != shape:
            raise ArgumentError(f"out has shape {view.shape}; it must be {shape}")
        return out, view

    def compute(self, function: Any, *arguments: Any, may_find_faults: bool = False) -> None:
        """Runs a computation, which last_report() will describe."""
        self.context.check(function(*arguments))
        if may_find_faults:
            self.raise_faults()
        self.record()

    def record(self) -> None:
        """Makes the library's latest computation that of last_report()."""
        latest.facts = (*self.context.processor(), self.precision, None)

    def raise_faults(self) -> None:
        """Otherwise, bad data on the GPU would surface in some later call, or in none."""
        if self.place.gpu != HOST:
            _c.check(library.pentad_wait(self.ctx))

    def verify(self, result: Any, function: Any, *arguments: Any) -> None:
        """Checks the computation before."""
        report = _c.make(_c.Verification)
        self.context.check(function(*arguments, report))
        self.judge(result, report)

    @staticmethod
    def judge(result: Any, report: _c.Verification) -> None:
        found: dict[str, Any] = {
            name: getattr(report, name) for name in Verification.__match_args__
        }
        found["worst"] = report.worst if report.worst >= 0 else None
        verdict = Verification(**found)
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
        Call.__init__(self, context or Context(*settings), place)

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if self.place.gpu != HOST:
            Call.__exit__(self, kind)
        idle.contexts[self.context.settings] = self.context


def unboxed(result: Array, out: Array | None = None) -> Array:
    """A NumPy result without axes is a scalar, as from NumPy's own functions."""
    return result[()] if type(result) is ndarray and not result.ndim and out is None else result
