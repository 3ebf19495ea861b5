"""Jacobi sweeps."""

from __future__ import annotations

from .. import _c
from .._arguments import PRECISIONS, Backend, Precision, choice, default_precision, integer
from .._c import library
from .._call import NUMPY_HOST, PlainCall
from .._errors import ArgumentError
from .._families import Array


def relax(
    grid: Array,
    sweeps: int,
    *,
    precision: Precision | None = None,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Applies Jacobi sweeps of the 5-point stencil.

    Each sweep replaces every cell by the mean of its four neighbours, with zero outside the grid.
    No cell is held fixed. Every back end gives the same bits, which `verify=True` demands of the
    reference too.

    Args:
        grid: (y, x), of any real type. A cell that is not finite raises DataError.
        sweeps: 0 or more.
        precision: Of the sweeps and the result: "f32" or "f64". By default it is that of `out`,
            or else "f32" for a float32 or float16 grid and "f64" for any other.
        out: A float32 or float64 array to hold the result. It may be `grid` itself, which is then
            left half done by Ctrl-C.

    Returns:
        The grid after the sweeps.
    """
    sweeps = integer("sweeps", sweeps)
    chosen = None if precision is None else choice("precision", precision, PRECISIONS)
    with PlainCall(backend, threads, out, grid) as call:
        start = call.input(grid, "grid")
        result, target = call.output(start.shape, chosen or default_precision(start.type), out)
        if chosen not in (None, target.type):
            raise ArgumentError(
                f"precision is {precision!r}, but out is {_c.TYPES.names[target.type]}"
            )
        kept = start
        if verify and out is not None:  # The sweeps may overwrite what the check starts from.
            kept = call.copy(start, NUMPY_HOST)
        call.compute(
            library.pentad_laplace_relax, call.ctx, start.c, sweeps, target.c, may_find_faults=True
        )
        if verify:
            call.verify(
                result, library.pentad_laplace_relax_verify, call.ctx, kept.c, sweeps, target.c
            )
    return result
