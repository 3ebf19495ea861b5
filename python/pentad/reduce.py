"""Correctly rounded sums, dot products and norms of real and complex arrays.

A result is the exact value, products included, rounded once. No order, stride, number of threads
or back end changes a bit of it. Every function reduces all the elements of its arrays, which have
any shape and type, to a NumPy scalar, or to an array without axes of another library. On a GPU
it stays there, and the call does not wait for it.

`result_type` is "f32" or "f64". By default it is "f32" if all the inputs are float16, float32 or
complex64, and otherwise "f64", for integers too. With `verify=True`, every bit must match the
reference's.
"""

from __future__ import annotations

from functools import cache

from . import _c
from ._arguments import PRECISIONS, Backend, Precision, choice
from ._c import library
from ._call import PlainCall, unboxed
from ._families import Array

__all__ = ["dotc", "dotu", "energy", "norm", "sum", "sumsq"]

_AUTO = _c.TYPES["type-auto"]
_OPTIONS = {
    name: _c.make(_c.ReduceOptions, operation=value) for name, value in _c.REDUCE_OPERATIONS.items()
}
_result_type = cache(library.pentad_reduce_result_type)


def sum(
    x: Array,
    *,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of x."""
    return _reduce("sum", (x,), result_type, backend, threads, verify)


def sumsq(
    x: Array,
    *,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of x x, which is complex if x is."""
    return _reduce("sumsq", (x,), result_type, backend, threads, verify)


def dotu(
    x: Array,
    y: Array,
    *,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of x y, for two arrays of one shape."""
    return _reduce("dotu", (x, y), result_type, backend, threads, verify)


def dotc(
    x: Array,
    y: Array,
    *,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of conj(x) y, for two arrays of one shape, as `numpy.vdot`."""
    return _reduce("dotc", (x, y), result_type, backend, threads, verify)


def energy(
    x: Array,
    *,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The sum of |x|^2, which is real."""
    return _reduce("energy", (x,), result_type, backend, threads, verify)


def norm(
    x: Array,
    *,
    result_type: Precision | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The square root of the exact sum of |x|^2, which overflows only if the root does."""
    return _reduce("norm", (x,), result_type, backend, threads, verify)


def _reduce(
    operation: str,
    arrays: tuple[Array, ...],
    result_type: Precision | None,
    backend: Backend,
    threads: int | None,
    verify: bool,
) -> Array:
    options = _OPTIONS[operation]
    precision = _AUTO if result_type is None else choice("result_type", result_type, PRECISIONS)
    with PlainCall(backend, threads, *arrays) as call:
        x = call.input(arrays[0], "x")
        y = call.input(arrays[1], "y") if len(arrays) == 2 else None
        element_type = _result_type(x.type, y.type if y else _AUTO, options.operation, precision)
        result, target = call.new((), element_type)
        arguments = (call.ctx, x.c, y and y.c, options, target.c)
        call.compute(library.pentad_reduce, *arguments)
        result = unboxed(result)
        if verify:
            call.verify(result, library.pentad_reduce_verify, *arguments)
    return result
