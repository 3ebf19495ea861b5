"""Counts and exact statistics for the cells of one level."""

from __future__ import annotations

from ctypes import c_int64
from dataclasses import dataclass
from typing import Any, Literal

from .._arguments import INT32, Backend, choice, integer
from .._c import library
from .._call import NUMPY_HOST, Call, Place, place_of, unboxed
from .._context import Context
from .._dlpack import HOST, View
from .._errors import ArgumentError
from .._families import Array
from .._owner import Owner
from ._grid import (
    FLOAT64,
    INT64,
    KM2_PER_STERADIAN,
    Geometry,
    Ids,
    as_rows,
    columns,
    options_of,
    view_of_cells,
)
from ._header import STATISTICS

Statistic = Literal[
    "count", "density_per_km2", "density_per_sr", "sum", "mean", "min", "max", "value_count"
]

_OF_VALUES: tuple[Statistic, ...] = ("sum", "mean", "min", "max", "value_count")
_STATISTICS = {
    "count": STATISTICS["count"],
    "density_per_km2": STATISTICS["density-per-sr"],
    "density_per_sr": STATISTICS["density-per-sr"],
    "sum": STATISTICS["sum"],
    "mean": STATISTICS["mean"],
    "min": STATISTICS["min"],
    "max": STATISTICS["max"],
    "value_count": STATISTICS["value-count"],
}


@dataclass(frozen=True, eq=False)
class Totals:
    """An element for each cell that holds a point. Without values, the last five are None."""

    cells: Array
    """Ascending."""
    count: Array
    density_per_km2: Array
    """Points for each square kilometre, on the sphere of EARTH_RADIUS_KM."""
    sum: Array | None = None
    """Of the values that are not NaN, exact and then rounded once; 0 for none."""
    mean: Array | None = None
    """Rounded once too. This and the next two are NaN for no values."""
    min: Array | None = None
    max: Array | None = None
    value_count: Array | None = None
    """How many values are not NaN."""


@dataclass(frozen=True, eq=False)
class _Recipe:
    level: int
    options: Any

    def create(self, context: Context) -> None:
        destroy = library.pentad_qtm_bins_destroy
        context.create_plan(library.pentad_qtm_bins_create, destroy, self.level, self.options)


class Bins(Owner):
    """Totals for the cells of one level, kept open for points that come in parts.

    Every statistic has the same bits however the points are split or ordered, on any back end.
    Memory follows the occupied cells. Results are of the library and device of the latest points.

    A refused argument changes nothing. After DataError, Ctrl-C or any other failure, part of the
    points may be in, so only `clear` is allowed.

    Args:
        level: 0 to 29, or to 24 for HTM.
        skip_invalid: Leaves out a point out of range or a bad id, which otherwise raises DataError.
        gpu: The number of the GPU whose arrays it will get. It is needed only if arrays of the
            host come before those.
    """

    def __init__(
        self,
        level: int,
        *,
        geometry: Geometry = "equal-area",
        ids: Ids | None = None,
        skip_invalid: bool = False,
        backend: Backend = "auto",
        threads: int | None = None,
        gpu: int | None = None,
    ) -> None:
        options = options_of(geometry, ids, skip_invalid)
        self._recipe = _Recipe(integer("level", level, INT32), options)
        self._place = NUMPY_HOST
        self._is_used = self._has_values = False
        super().__init__(backend, threads, gpu)
        self._context.plan_for(self._recipe)

    def add(self, *, lat: Array, lon: Array, values: Array | None = None) -> None:
        """Adds points, in degrees, but for those with a NaN. All three broadcast together."""
        with self._lock, self._call(place_of(lat, lon, values)) as call:
            place = {"lat": call.input(lat, "lat"), "lon": call.input(lon, "lon")}
            self._add(call, library.pentad_qtm_bins_add, place, values)

    def add_cells(self, cells: Array, values: Array | None = None) -> None:
        """Adds points that are known by their cells, of the bins' level."""
        with self._lock, self._call(place_of(cells, values)) as call:
            place = {"cells": view_of_cells(call, cells)}
            self._add(call, library.pentad_qtm_bins_add_cells, place, values)

    def clear(self) -> None:
        """Empties the bins, and keeps their memory."""
        with self._lock, self._call() as call:
            call.context.check(library.pentad_qtm_bins_clear(self._handle(call)))
            self._place = NUMPY_HOST
            self._is_used = self._has_values = False

    def cells(self) -> Array:
        """The cells that hold a point, ascending."""
        with self._lock, self._call(self._place) as call:
            handle, count = self._handle(call), c_int64()
            call.context.check(library.pentad_qtm_bins_occupied(handle, count))
            cells, target = call.new((count.value,), INT64)
            call.context.check(library.pentad_qtm_bins_cells(handle, target.c))
        return cells

    def read(self, statistic: Statistic, cells: Array | None = None) -> Array:
        """One statistic, as in `Totals`, or "density_per_sr" for points for each steradian.

        Args:
            cells: Ids of the bins' level in any shape, occupied or not. By default, all
                8 * 4**level cells in row-major order.
        """
        number = choice("statistic", statistic, _STATISTICS)
        element_type = INT64 if statistic.endswith("count") else FLOAT64
        with self._lock, self._call(self._place if cells is None else place_of(cells)) as call:
            source = None if cells is None else view_of_cells(call, cells)
            shape = source.shape if source else (8 << 2 * self._recipe.level,)
            result, target = call.new(shape, element_type)
            flat, rows = source and call.flattened(source), as_rows(target, len(shape))
            arguments = self._handle(call), flat and flat.c, number, rows.c
            call.context.check(library.pentad_qtm_bins_read(*arguments))
            call.raise_faults()
        if statistic == "density_per_km2":
            result /= KM2_PER_STERADIAN
        return unboxed(result)

    def result(self) -> Totals:
        """The totals so far. More points may be added afterwards."""
        with self._lock:
            cells = self.cells()
            names = "count", "density_per_km2", *(_OF_VALUES if self._has_values else ())
            return Totals(cells, **{name: self.read(name, cells) for name in names})

    def verify(self, *, lat: Array, lon: Array, values: Array | None = None) -> None:
        """Checks the bins against all the points that they were given, or raises VerificationError.

        The reference indexes each point again, and totals up to 16,384 of the occupied cells.
        """
        self._verify(None, lat, lon, values)

    def _verify(self, result: Totals | None, lat: Array, lon: Array, values: Array | None) -> None:
        with self._lock, self._call(place_of(lat, lon, values)) as call:
            place = {"lat": call.input(lat, "lat"), "lon": call.input(lon, "lon")}
            views = _with_values(call, place, values)
            arrays = (view and view.c for view in views)
            call.verify(result, library.pentad_qtm_bins_verify, self._handle(call), *arrays)

    def _add(self, call: Call, add: Any, place: dict[str, View], values: Array | None) -> None:
        views = _with_values(call, place, values)
        self._is_used = True
        call.compute(add, self._handle(call), *(view and view.c for view in views))
        self._place = call.place
        self._has_values |= values is not None

    def _call(self, place: Place = NUMPY_HOST) -> Call:
        if self._is_used and place.gpu not in (HOST, self._context.gpu):
            raise ArgumentError(
                f"the arrays are on GPU {place.gpu}, and earlier points were not; "
                f"make the Bins with gpu={place.gpu}"
            )
        return super()._call(place)

    def _handle(self, call: Call) -> Any:
        return call.context.plan_for(self._recipe)


def bin(
    *,
    lat: Array,
    lon: Array,
    level: int,
    values: Array | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Totals:
    """Counts the points in each cell that holds any, and gives exact statistics of their values.

    `Bins` takes points in parts, and gives a statistic of every cell of the globe.

    Args:
        lat: Degrees north, from -90 to 90. A point with a NaN is missing, and is left out.
        lon: Degrees east, from -180 to 360.
        level: 0 to 29, or to 24 for HTM.
        values: One for each point, read as float64. All three broadcast together.
        skip_invalid: Leaves out a point out of range, which otherwise raises DataError.
        verify: As `Bins.verify`.
    """
    grid: dict[str, Any] = {"geometry": geometry, "ids": ids, "skip_invalid": skip_invalid}
    with Bins(level, **grid, backend=backend, threads=threads) as bins:
        bins.add(lat=lat, lon=lon, values=values)
        totals = bins.result()
        if verify:
            bins._verify(totals, lat, lon, values)
    return totals


def _with_values(call: Call, place: dict[str, View], values: Array | None) -> list[View | None]:
    if values is None:
        return [*columns(call, **place)[1], None]
    return [*columns(call, **place, values=call.input(values, "values"))[1]]
