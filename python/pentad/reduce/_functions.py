"""The reductions of whole arrays."""

from __future__ import annotations

from .._arguments import Backend, Precision
from .._c import library
from .._call import PlainCall, unboxed
from .._families import Array
from ._terms import Axis, Request, view_terms


def sum(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float = 0.0,
    scale: float = 1.0,
    paired: bool = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of x."""
    request = Request("sum", axis, skip_nan, (offset, scale, paired), keepdims, result_type)
    return _reduce((x,), request, backend, threads, verify)


def sumsq(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float = 0.0,
    scale: float = 1.0,
    paired: bool = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of x x, which is complex if x is."""
    request = Request("sumsq", axis, skip_nan, (offset, scale, paired), keepdims, result_type)
    return _reduce((x,), request, backend, threads, verify)


def dotu(
    x: Array,
    y: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float | tuple[float, float] = 0.0,
    scale: float | tuple[float, float] = 1.0,
    paired: bool | tuple[bool, bool] = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of x y.

    The arrays' axes are matched from the last. Those that are summed have equal lengths, and those
    that are kept broadcast, so `dotu(matrix, vector, -1)` is their product. One `offset`, `scale`
    or `paired` serves both arrays, and a tuple gives x's and y's.
    """
    request = Request("dotu", axis, skip_nan, (offset, scale, paired), keepdims, result_type)
    return _reduce((x, y), request, backend, threads, verify)


def dotc(
    x: Array,
    y: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float | tuple[float, float] = 0.0,
    scale: float | tuple[float, float] = 1.0,
    paired: bool | tuple[bool, bool] = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of conj(x) y, as `numpy.vdot`, or `numpy.vecdot` with an axis. See `dotu`."""
    request = Request("dotc", axis, skip_nan, (offset, scale, paired), keepdims, result_type)
    return _reduce((x, y), request, backend, threads, verify)


def energy(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float = 0.0,
    scale: float = 1.0,
    paired: bool = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of |x|^2, which is real."""
    request = Request("energy", axis, skip_nan, (offset, scale, paired), keepdims, result_type)
    return _reduce((x,), request, backend, threads, verify)


def norm(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float = 0.0,
    scale: float = 1.0,
    paired: bool = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The square root of the exact sum of |x|^2, which overflows only if the root does."""
    request = Request("norm", axis, skip_nan, (offset, scale, paired), keepdims, result_type)
    return _reduce((x,), request, backend, threads, verify)


def mean(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float = 0.0,
    scale: float = 1.0,
    paired: bool = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The exact sum of x over n, the number of elements. It is NaN if there are none."""
    request = Request("mean", axis, skip_nan, (offset, scale, paired), keepdims, result_type)
    return _reduce((x,), request, backend, threads, verify)


def power(
    x: Array,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float = 0.0,
    scale: float = 1.0,
    paired: bool = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The mean of |x|^2, which is real."""
    request = Request("power", axis, skip_nan, (offset, scale, paired), keepdims, result_type)
    return _reduce((x,), request, backend, threads, verify)


def var(
    x: Array,
    axis: Axis = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float = 0.0,
    scale: float = 1.0,
    paired: bool = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of |x - mean|^2 over n - ddof. It is NaN unless n > ddof and x is finite."""
    request = Request("var", axis, skip_nan, (offset, scale, paired), keepdims, result_type, ddof)
    return _reduce((x,), request, backend, threads, verify)


def std(
    x: Array,
    axis: Axis = None,
    *,
    ddof: int = 0,
    keepdims: bool = False,
    skip_nan: bool = False,
    offset: float = 0.0,
    scale: float = 1.0,
    paired: bool = False,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The square root of the exact variance; see `var`."""
    request = Request("std", axis, skip_nan, (offset, scale, paired), keepdims, result_type, ddof)
    return _reduce((x,), request, backend, threads, verify)


def _reduce(
    operands: tuple[Array, ...],
    request: Request,
    backend: Backend,
    threads: int | None,
    verify: bool,
) -> Array:
    with PlainCall(backend, threads, *operands) as call:
        x, y, terms = view_terms(call, operands, request)
        result, target = call.new(terms.result_shape, terms.result_type)
        arguments = (call.ctx, x.c, y and y.c, terms.options, target.c)
        call.compute(library.pentad_reduce, *arguments)
        result = unboxed(result)
        if verify:
            call.verify(result, library.pentad_reduce_verify, *arguments)
    return result
