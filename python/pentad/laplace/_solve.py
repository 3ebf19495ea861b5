"""The solver, alone or as a plan, and the filling of voids."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _c
from .._arguments import PRECISIONS, Backend, Precision, choice, real
from .._c import library
from .._call import Call, PlainCall, place_of
from .._errors import ArgumentError, DataError, NotConvergedError, VerificationError
from .._families import Array
from .._owner import Owner
from ._cells import in_float64, with_library
from ._header import LaplaceInfo, LaplaceReport
from ._iteration import Monitor, iterate, solve_options
from ._problem import (
    SIDE_NAMES,
    FixedRule,
    Inputs,
    Problem,
    Sides,
    Spacing,
    Values,
    arrays_in,
    problem_of,
)


@dataclass(frozen=True, eq=False)
class Solution:
    """A potential, and what was found on the way to it."""

    potential: Array
    """u. Fixed cells have their values, and void cells NaN."""
    iterations: int
    residual: float
    """|b - A u| / |b|, in float64."""
    dissipation: float
    """With a drop of 1 between two electrodes and no source, their conductance."""
    outflow: dict[str, float]
    """What leaves free cells through each side."""
    unknowns: int
    """The number of free cells."""
    floating_regions: int
    """How many regions nothing holds at a value. Each has a mean of 0."""
    flux: Array | None
    """-k grad u, if it was asked for: the grid's shape and then the components, x first."""
    field: Array | None
    """The same for -grad u."""


class _Wanted(NamedTuple):
    flux: bool
    field: bool
    result_type: Precision | None
    out: Array | None
    verify: bool


def solve(
    *,
    conductivity: Values = 1.0,
    source: Values = 0.0,
    fixed: Array | None = None,
    fixed_rule: FixedRule = "surface",
    size: Sequence[int] | None = None,
    spacing: Spacing = 1.0,
    side: Sides | None = None,
    guess: Array | None = None,
    residual: float | None = None,
    max_iterations: int = 500,
    monitor: Monitor | None = None,
    flux: bool = False,
    field: bool = False,
    result_type: Precision | None = None,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Solution:
    """Solves -div(k grad u) = f.

    Args:
        conductivity: k, as one number or an array of cells; 0 in a void. A mask will do.
        source: f, for each unit of volume, as one number or an array of cells.
        fixed: The fixed cells' values, and NaN in the other cells.
        fixed_rule: "surface" for electrodes, whose value holds up to their faces, or "center"
            for samples.
        size: The grid's shape, (y, x) or (z, y, x). Needed only if no array gives it.
        spacing: A cell's sides: one length, one for each axis in the arrays' order, or a dict such
            as {"x": 25, "y": 2.5}. In 2D, "z" is the sheet's thickness, by default 1.
        side: A dict from a side ("x-"), an axis ("x") or "all" to its condition; the narrowest
            name counts. Each number below may be an array, with one for each face of the side.
                "insulated"          the default
                ("dirichlet", U)     u is U on the side
                ("ghost", U)         u is U one cell out, as in finite differences
                ("neumann", q)       q flows in through each unit of area
                ("robin", H, U)      H (u - U) flows out through each
                "periodic"           joined to the opposite side
        guess: Where to start. What is not finite in it counts as 0.
        residual: Stop when |b - A u| <= residual |b|, which is what `verify=True` checks. By
            default it is 1e-8, or the least that float64 allows if that is below 1e-4.
        flux: Whether to return -k grad u too.
        field: Whether to return -grad u too.
        result_type: Of the results: "f64", or "f32", which seldom verifies below a residual of
            1e-4. By default it is that of `out`, or else "f64". The solve is always in float64.
        out: A float32 or float64 array to hold u. It may be `guess`, and another input only
            without `flux`, `field` and `verify`.

    Raises:
        DataError: A value that is not finite, a negative conductivity, touching electrodes of
            different values, or sources that do not balance in a region that nothing holds.
    """
    cells = {"conductivity": conductivity, "source": source, "fixed": fixed, "guess": guess}
    with PlainCall(backend, threads, out, *cells.values(), *arrays_in(side)) as call:
        inputs = Inputs(call)
        shape = inputs.grid_shape(size, **cells, out=out)
        problem = problem_of(shape, conductivity, fixed, fixed_rule, spacing, side)
        load = problem.load(inputs, source, None)
        options = solve_options(call, residual, max_iterations, monitor)
        wanted = _Wanted(flux, field, result_type, out, verify)
        try:
            _create_plan(call, problem, inputs)
            return _solve(call, problem, inputs, load, guess, options, wanted)
        finally:
            call.context.drop_plan()  # The next call cannot know that its arrays are the same.


class Plan(Owner):
    """A domain, set up once for any number of sources, fixed values and side values.

    The keywords are those of `solve`. It refers to its arrays, which must not change but for the
    values of the fixed cells and the sides. "auto" moves to the GPU when it meets arrays that are
    there. `gpu` is the number of the one to prepare for from the start.
    """

    def __init__(
        self,
        *,
        conductivity: Values = 1.0,
        fixed: Array | None = None,
        fixed_rule: FixedRule = "surface",
        size: Sequence[int] | None = None,
        spacing: Spacing = 1.0,
        side: Sides | None = None,
        backend: Backend = "auto",
        threads: int | None = None,
        gpu: int | None = None,
    ) -> None:
        self._arrays = (conductivity, fixed, *arrays_in(side))
        super().__init__(backend, threads, gpu)
        with self._call(place_of(*self._arrays)) as call:
            inputs = Inputs(call)
            shape = inputs.grid_shape(size, conductivity=conductivity, fixed=fixed)
            self._problem = problem_of(shape, conductivity, fixed, fixed_rule, spacing, side)
            _create_plan(call, self._problem, inputs)

    @property
    def backend(self) -> str:
        """What it has settled on: "cuda", "cpu" or "reference"."""
        with self._lock, self._call(place_of(*self._arrays)) as call:
            if not call.context.plan:
                _create_plan(call, self._problem, Inputs(call))
            info = _c.describe(library.pentad_laplace_describe, LaplaceInfo, call.context.plan)
        return _c.BACKENDS.names[info.backend]

    def solve(
        self,
        *,
        source: Values = 0.0,
        fixed: Array | None = None,
        side: Mapping[str, Values] | None = None,
        guess: Array | None = None,
        residual: float | None = None,
        max_iterations: int = 500,
        monitor: Monitor | None = None,
        flux: bool = False,
        field: bool = False,
        result_type: Precision | None = None,
        out: Array | None = None,
        verify: bool = False,
    ) -> Solution:
        """As `pentad.laplace.solve`.

        `fixed` gives the same cells other values, and `side` gives sides other values of U or q,
        as in {"x-": 2.0}. Both are for this call, and by default they are the plan's own.
        """
        place = place_of(out, source, fixed, guess, *arrays_in(side), *self._arrays)
        with self._lock, self._call(place) as call:
            inputs, problem = Inputs(call), self._problem.with_side_values(side)
            if not call.context.plan:
                _create_plan(call, problem, inputs)
            load = problem.load(inputs, source, fixed)
            options = solve_options(call, residual, max_iterations, monitor)
            wanted = _Wanted(flux, field, result_type, out, verify)
            return _solve(call, problem, inputs, load, guess, options, wanted)


def _create_plan(call: Call, problem: Problem, inputs: Inputs) -> None:
    create, destroy = library.pentad_laplace_create, library.pentad_laplace_destroy
    call.context.create_plan(create, destroy, problem.domain(inputs))


def _solve(
    call: Call,
    problem: Problem,
    inputs: Inputs,
    load: Any,
    guess: Array | None,
    options: Any,
    wanted: _Wanted,
) -> Solution:
    shape, report = problem.shape, _c.make(LaplaceReport)
    chosen = choice("result_type", wanted.result_type or "f64", PRECISIONS)
    u, target = call.output(shape, chosen, wanted.out)
    if wanted.result_type and chosen != target.type:
        raise ArgumentError(
            f"result_type is {wanted.result_type!r}, but out is {_c.TYPES.names[target.type]}"
        )

    def vectors(function: Any) -> Array:
        array, view = call.new((*shape, len(shape)), target.type, place_of(u))
        call.context.check(function(call.ctx, problem.domain(inputs), load, target.c, view.c))
        return array

    def solution() -> Solution:
        return Solution(
            *(u, report.iterations, report.residual, report.dissipation),
            dict(zip(SIDE_NAMES[: 2 * len(shape)], report.outflow, strict=False)),
            *(report.unknowns, report.floating_regions),
            vectors(library.pentad_laplace_flux) if wanted.flux else None,
            vectors(library.pentad_laplace_field) if wanted.field else None,
        )

    start = inputs.array(guess, "guess", shape)
    arguments = (call.context.plan, load, start, options, target.c, report)
    result = iterate(call, solution, library.pentad_laplace_solve, *arguments)
    if wanted.verify:
        check = library.pentad_laplace_solve_verify
        call.verify(result, check, call.ctx, problem.domain(inputs), load, options, target.c)
    return result


def fill(
    grid: Array,
    *,
    nodata: float = math.nan,
    mask: Array | None = None,
    spacing: Spacing = 1.0,
    residual: float = 1e-10,
    max_iterations: int = 500,
    monitor: Monitor | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Fills the voids of a terrain, an image or a volume with the smoothest values that fit.

    Args:
        grid: (y, x) or (z, y, x). Fill a colour picture's channels one by one. A masked array's
            masked cells are voids.
        nodata: The value that marks a void. A NaN always does.
        mask: More voids: an array of the grid's shape and library that is not 0 in them.
        spacing: As for `solve`, and so is a `residual` that is given.

    Returns:
        The grid in float64. Cells that had a value keep it.
    """
    if isinstance(grid, np.ma.MaskedArray):
        grid = np.where(grid.mask, math.nan, grid.data)
    grid, arrays = with_library(grid, "grid")
    if len(grid.shape) not in (2, 3):
        raise ArgumentError(f"grid has shape {tuple(grid.shape)}; it must be (y, x) or (z, y, x)")
    voids = grid == real("nodata", nodata)
    if mask is not None:
        mask, _ = with_library(mask, "mask")
        if mask.shape != grid.shape:
            raise ArgumentError(
                f"mask has shape {tuple(mask.shape)}; it must be {tuple(grid.shape)}"
            )
        voids = voids | (mask != 0)
    known = arrays.where(voids, math.nan, in_float64(grid, arrays))
    if 0 not in known.shape and arrays.isnan(known).all():
        raise DataError("every cell of the grid is a void; there is nothing to fill them from")
    try:
        return solve(
            fixed=known,
            fixed_rule="center",
            spacing=spacing,
            residual=residual,
            max_iterations=max_iterations,
            monitor=monitor,
            backend=backend,
            threads=threads,
            verify=verify,
        ).potential
    except (NotConvergedError, VerificationError) as error:
        error.result = error.result.potential
        raise
