"""Regions made of cells.

A CellSet keeps its ranges in NumPy, so it is a plain value that any thread or process may hold.
The library's own set is a plan that is made from them, and a thread keeps its latest.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_void_p
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np

from .. import _c
from .._arguments import INT32, Backend, integer
from .._c import library
from .._call import NUMPY_HOST, Call, PlainCall, unboxed
from .._context import Context
from .._errors import ArgumentError
from .._families import NUMPY, Array
from ._cells import levels
from ._grid import (
    INT64,
    Geometry,
    Ids,
    as_rows,
    level_of_cells,
    options_of,
    spelling,
    view_of_cells,
)
from ._header import QTM_MAX_LEVEL


@dataclass(frozen=True, eq=False)
class _Region:
    ranges: Array
    """Of native ids of the finest level, which are the same for equal regions."""

    def arguments(self) -> tuple[Any, ...]:
        return NUMPY.view(self.ranges, "ranges").c, QTM_MAX_LEVEL, None

    def create(self, context: Context) -> None:
        create = library.pentad_qtm_set_from_ranges
        context.create_plan(create, library.pentad_qtm_set_destroy, *self.arguments())


class CellSet:
    """A region made of cells of any levels, kept as sorted ranges. It never changes.

    Sets of one geometry combine with `|`, `&` and `-`, and compare with `==` and `<=`, as regions:
    a cell equals its four children. `cell in set` is `contains` for one cell.

    Args:
        cells: Integer ids in any shape and order, which may repeat or hold each other.
        level: That of every cell. Row-major ids need it; without it, other ids may differ.
        ids: The spelling of these cells, and by default of all that the set takes and gives.
        skip_invalid: Leaves out a bad id, which otherwise raises DataError.
    """

    _region: _Region
    _level: int
    _geometry: Geometry
    _ids: Ids

    def __init__(
        self,
        cells: Array = (),
        *,
        level: int | None = None,
        geometry: Geometry = "equal-area",
        ids: Ids | None = None,
        skip_invalid: bool = False,
    ) -> None:
        self._read(library.pentad_qtm_set_from_cells, 0, cells, level, geometry, ids, skip_invalid)

    @staticmethod
    def from_ranges(
        ranges: Array,
        *,
        level: int | None = None,
        geometry: Geometry = "equal-area",
        ids: Ids | None = None,
        skip_invalid: bool = False,
    ) -> CellSet:
        """The set of (n, 2) ids, each row a first and a last cell of one level, in any order."""
        made = CellSet.__new__(CellSet)
        if isinstance(ranges, list | tuple) and not ranges:
            ranges = np.empty((0, 2), np.int64)
        made._read(
            library.pentad_qtm_set_from_ranges, 1, ranges, level, geometry, ids, skip_invalid
        )
        return made

    @property
    def level(self) -> int:
        """The default of its methods: that of its cover, or of the finest cell that went in."""
        return self._level

    @property
    def geometry(self) -> Geometry:
        """Where its cells lie on the globe."""
        return self._geometry

    @property
    def ids(self) -> Ids:
        """The default spelling of its methods."""
        return self._ids

    def count(self, level: int | None = None) -> int:
        """How many cells of `level` make it up."""
        with PlainCall("cpu", None) as call:
            return self._count(call, self._level_or_own(level))

    def compact(self, *, ids: Ids | None = None) -> Array:
        """The fewest cells, of mixed levels, that make it up, in the order of their native ids."""
        with PlainCall("cpu", None) as call:
            handle = call.context.plan_for(self._region)
            return _received(call, library.pentad_qtm_set_compact, handle, self._options(ids))

    def ranges(self, level: int | None = None, *, ids: Ids | None = None) -> Array:
        """The fewest ranges of ids of `level`, ascending, as (n, 2): each first and last id.

        Native ids in a range are 2**(59 - 2 * level) apart, and others 1.
        """
        arguments = self._level_or_own(level), self._options(ids)
        with PlainCall("cpu", None) as call:
            handle = call.context.plan_for(self._region)
            return _received(call, library.pentad_qtm_set_ranges, handle, *arguments)

    def expand(
        self,
        level: int | None = None,
        *,
        ids: Ids | None = None,
        out: Array | None = None,
        threads: int | None = None,
    ) -> Array:
        """Every cell of `level`, ascending, as NumPy's int64 or in `out`."""
        level, options = self._level_or_own(level), self._options(ids)
        with PlainCall("cpu" if out is None else "auto", threads, out) as call:
            cells, target = call.output((self._count(call, level),), INT64, out)
            call.compute(library.pentad_qtm_set_expand, call.context.plan, level, options, target.c)
        return cells

    def contains(
        self,
        cells: Array,
        *,
        level: int | None = None,
        ids: Ids | None = None,
        skip_invalid: bool = False,
        backend: Backend = "auto",
        threads: int | None = None,
    ) -> Array:
        """Says which cells are wholly in the set, as bool of their shape.

        Row-major ids are of the set's level, unless `level` gives another.
        """
        options, ids = self._options(ids, skip_invalid), ids or self._ids
        level = self._level_or_own(level) if ids == "row-major" else level_of_cells(level, ids)
        with PlainCall(backend, threads, cells) as call:
            handle, source = call.context.plan_for(self._region), view_of_cells(call, cells)
            result, target = call.new(source.shape, _c.TYPES["uint8"])
            flat, rows = call.flattened(source), as_rows(target, len(source.shape))
            arguments = handle, flat.c, level, options, rows.c
            call.compute(library.pentad_qtm_set_contains, *arguments, may_find_faults=True)
        return unboxed(result) != 0

    def __contains__(self, cell: SupportsIndex) -> bool:
        return bool(self.contains(integer("cell", cell), backend="cpu"))

    def __or__(self, other: CellSet) -> CellSet:
        return self._combined(library.pentad_qtm_set_union, other)

    def __and__(self, other: CellSet) -> CellSet:
        return self._combined(library.pentad_qtm_set_intersection, other)

    def __sub__(self, other: CellSet) -> CellSet:
        return self._combined(library.pentad_qtm_set_difference, other)

    def __le__(self, other: CellSet) -> bool:
        return not self - other

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CellSet):
            return NotImplemented
        is_same_grid = self._geometry == other._geometry
        return is_same_grid and np.array_equal(self._region.ranges, other._region.ranges)

    def __hash__(self) -> int:
        return hash((self._geometry, self._region.ranges.tobytes()))

    def __bool__(self) -> bool:
        return len(self._region.ranges) > 0

    def __repr__(self) -> str:
        return f"<CellSet of {self.count():,} {self._geometry} cells of level {self._level}>"

    def __reduce__(self) -> tuple[Any, ...]:
        ranges = self._region.ranges.astype("<i8").tobytes()
        return CellSet.from_ranges, ([],), (ranges, self._level, self._geometry, self._ids)

    def __setstate__(self, state: tuple[bytes, int, Geometry, Ids]) -> None:
        ranges, self._level, self._geometry, self._ids = state
        self._region = _Region(np.frombuffer(ranges, "<i8").reshape(-1, 2).astype(np.int64))

    def _read(
        self,
        create: Any,
        row_axes: int,
        cells: Array,
        level: int | None,
        geometry: Geometry,
        ids: Ids | None,
        skip_invalid: bool,
    ) -> None:
        arguments = level_of_cells(level, ids), options_of(geometry, ids, skip_invalid)
        with PlainCall("auto", None, cells) as call:
            source = view_of_cells(call, cells, "ranges" if row_axes else "cells")
            rows = source.with_new_axis(0) if len(source.shape) == row_axes else source
            rows = rows if row_axes else call.flattened(rows)
            with new_set(call, create, call.ctx, rows.c, *arguments) as handle:
                self._region = _region_of(call, handle)
        if level is None:
            level = int(levels(cells, geometry=geometry, ids=ids).max()) if self else 0
        self._level, self._geometry, self._ids = int(level), geometry, spelling(geometry, ids)

    def _combined(self, function: Any, other: CellSet) -> CellSet:
        if not isinstance(other, CellSet):
            raise TypeError(f"the other operand is a {type(other).__name__}; use a CellSet")
        if other._geometry != self._geometry:
            raise ArgumentError(
                f"the sets have the geometries {self._geometry!r} and {other._geometry!r}, "
                "whose cells differ; make both with one"
            )
        level, create = max(self._level, other._level), library.pentad_qtm_set_from_ranges
        with (
            PlainCall("cpu", None) as call,
            new_set(call, create, call.ctx, *other._region.arguments()) as second,
            new_set(call, function, call.context.plan_for(self._region), second) as result,
        ):
            return cell_set_of(call, result, level, self._geometry, self._ids)

    def _count(self, call: Call, level: int) -> int:
        handle = call.context.plan_for(self._region)
        count: int = library.pentad_qtm_set_count(handle, level)
        if count < 0:
            coarsest = library.pentad_qtm_set_level(handle)
            raise ArgumentError(f"level is {level}; this set needs {coarsest} to {QTM_MAX_LEVEL}")
        return count

    def _level_or_own(self, level: int | None) -> int:
        return self._level if level is None else integer("level", level, INT32)

    def _options(self, ids: Ids | None, skip_invalid: bool = False) -> Any:
        return options_of(self._geometry, self._ids if ids is None else ids, skip_invalid)


@contextmanager
def new_set(call: Call, create: Any, *arguments: Any) -> Iterator[c_void_p]:
    """The library's set, for the length of a `with` block."""
    handle = c_void_p()
    try:
        call.context.check(create(*arguments, handle))
        yield handle
    finally:
        library.pentad_qtm_set_destroy(handle)


def cell_set_of(
    call: Call, handle: c_void_p, level: int, geometry: Geometry, ids: Ids | None
) -> CellSet:
    made = CellSet.__new__(CellSet)
    made._region = _region_of(call, handle)
    made._level, made._geometry, made._ids = level, geometry, spelling(geometry, ids)
    return made


def _region_of(call: Call, handle: c_void_p) -> _Region:
    return _Region(_received(call, library.pentad_qtm_set_ranges, handle, QTM_MAX_LEVEL, None))


def _received(call: Call, function: Any, *arguments: Any) -> Array:
    """NumPy's copy of the array that the function allocates."""
    array = _c.Array()
    try:
        call.context.check(function(*arguments, array))
        shape = tuple(array.shape[: array.rank])
        result, target = call.new(shape, INT64, NUMPY_HOST)
        call.context.check(library.pentad_array_copy(call.ctx, array, target.c))
    finally:
        library.pentad_array_free(call.ctx, array)
    return result


CellSet.from_ranges.__module__ = "pentad.qtm"  # Pickles name it, and outlive this file.
