"""What follows from each of an array of cells: its shape, its relatives and its other names."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from .. import _c
from .._arguments import INT32, Backend, choice, integer
from .._c import library
from .._call import PlainCall, unboxed
from .._dlpack import Shape
from .._families import Array
from ._grid import (
    FLOAT64,
    INT64,
    KM2_PER_STERADIAN,
    Geometry,
    Ids,
    as_rows,
    level_of_cells,
    options_of,
    view_of_cells,
)
from ._header import IDS, QTM_MAX_SEGMENTS, QTM_MAX_STEPS, STEPS

_PER_STERADIAN = {"km2": KM2_PER_STERADIAN, "m2": 1e6 * KM2_PER_STERADIAN, "sr": 1.0}


class _Given(NamedTuple):
    cells: Array
    level: int | None
    geometry: Geometry
    ids: Ids | None
    skip_invalid: bool
    out: Array | None
    backend: Backend
    threads: int | None

    def map(
        self, function: Any, row: Shape, *numbers: int, element_type: int = INT64, check: Any = None
    ) -> Array:
        """Calls a function of (cells, level, *numbers, options), which gives a `row` for each."""
        options = options_of(self.geometry, self.ids, self.skip_invalid)
        level = level_of_cells(self.level, self.ids)
        with PlainCall(self.backend, self.threads, self.out, self.cells) as call:
            source = view_of_cells(call, self.cells)
            result, target = call.output((*source.shape, *row), element_type, self.out)
            flat, rows = call.flattened(source), as_rows(target, len(source.shape))
            arguments = (call.ctx, flat.c, level, *numbers, options, rows.c)
            call.compute(function, *arguments, may_find_faults=not self.skip_invalid)
            if check:
                call.verify(result, check, *arguments)
        return unboxed(result, self.out)


def no_cell(ids: Ids = "native") -> int:
    """The value that means "no cell" in a spelling."""
    return int(library.pentad_qtm_no_cell(choice("ids", ids, IDS)))


def levels(
    cells: Array,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Gives each cell's level as int8, or -1 for no cell or a bad id."""
    given = _Given(cells, level, geometry, ids, True, out, backend, threads)
    return given.map(library.pentad_qtm_levels, (), element_type=_c.TYPES["int8"])


def is_valid(
    cells: Array,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Says which ids name a cell, of `level` if that is given."""
    given = _Given(cells, level, geometry, ids, True, None, backend, threads)
    return given.map(library.pentad_qtm_levels, (), element_type=_c.TYPES["int8"]) >= 0


def convert(
    cells: Array,
    to: Ids,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Gives the same cells in the spelling `to`. It never moves one between geometries."""
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    return given.map(library.pentad_qtm_convert, (), choice("to", to, IDS))


def centers(
    cells: Array,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Gives the centres, which `index` takes back to their cells.

    Returns:
        Latitude and longitude (-180 to 180) in degrees, of shape `(*cells.shape, 2)`.
    """
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    return given.map(library.pentad_qtm_centers, (2,), element_type=FLOAT64)


def boundaries(
    cells: Array,
    *,
    segments: int = 1,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Gives the outlines, anticlockwise from the apex, which is not repeated.

    Longitudes never jump: the antimeridian is 180 or -180, as suits the cell. A pole takes the
    longitude of the middle of its cell.

    Args:
        segments: In each edge, which is curved. One gives the corners.

    Returns:
        Latitude and longitude in degrees, of shape `(*cells.shape, 3 * segments, 2)`.
    """
    segments = integer("segments", segments, range(1, QTM_MAX_SEGMENTS + 1))
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    row = (3 * segments, 2)
    return given.map(library.pentad_qtm_boundaries, row, segments, element_type=FLOAT64)


def areas(
    cells: Array,
    *,
    unit: Literal["km2", "m2", "sr"],
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Gives the areas, in steradians ("sr") or on the sphere of EARTH_RADIUS_KM.

    With `geometry="wgs84"`, they are those on the ellipsoid.
    """
    scale = choice("unit", unit, _PER_STERADIAN)
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    result = given.map(library.pentad_qtm_areas, (), element_type=FLOAT64)
    if scale != 1:
        result *= scale
    return result


def parents(
    cells: Array,
    parent_level: int,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Gives the cell of `parent_level` that holds each cell. A coarser cell is a bad id."""
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    return given.map(library.pentad_qtm_parents, (), integer("parent_level", parent_level, INT32))


def children(
    cells: Array,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Gives the four cells of the next level, ascending, in the shape `(*cells.shape, 4)`."""
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    return given.map(library.pentad_qtm_children, (4,))


def descendants(
    cells: Array,
    descendant_level: int,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Gives the first and last descendant of `descendant_level`, in the shape `(*cells.shape, 2)`.

    The ids of that level between the two are just the other descendants, so a sorted column can be
    searched for them. Row-major ids form no such range. `CellSet.expand` lists descendants.
    """
    descendant_level = integer("descendant_level", descendant_level, INT32)
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    return given.map(library.pentad_qtm_descendants, (2,), descendant_level)


def neighbors(
    cells: Array,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Finds the three cells that share an edge with each cell: left, right and base.

    Left and right are as seen from outside with the nearer pole at the top. The base is the edge
    that faces the apex. With `verify=True`, up to 2**20 rows must equal the reference's.

    Returns:
        The ids, of shape `(*cells.shape, 3)`.
    """
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    check = library.pentad_qtm_neighbors_verify if verify else None
    return given.map(library.pentad_qtm_neighbors, (3,), check=check)


def vertex_neighbors(
    cells: Array,
    *,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Finds the cells that share an edge or a corner with each, anticlockwise from the left one.

    Returns:
        The ids, of shape `(*cells.shape, 12)`. A cell at a vertex of the octahedron has 10, and
        one of level 0 has 6; no cells fill the rest.
    """
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    return given.map(library.pentad_qtm_vertex_neighbors, (12,))


def discs(
    cells: Array,
    steps: int,
    *,
    vertex: bool = False,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Finds the cells within `steps` steps of each: itself, and then the others, nearest first.

    Args:
        steps: k, from 0 to 1,000.
        vertex: Lets a step cross a corner too, and not just an edge.

    Returns:
        The ids, along a last axis of 1 + 3k(k + 1)/2, or with `vertex` of 1 + 6k(k + 1).
        No cells fill the end of a smaller disc.
    """
    step = STEPS["vertex" if vertex else "edge"]
    disc = integer("steps", steps, range(QTM_MAX_STEPS + 1)), step
    given = _Given(cells, level, geometry, ids, skip_invalid, out, backend, threads)
    return given.map(library.pentad_qtm_discs, (library.pentad_qtm_disc_size(*disc),), *disc)
