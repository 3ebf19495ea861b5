"""From points to cells, and from cells to the nearest points."""

from __future__ import annotations

import math
from typing import Literal

from .. import _c
from .._arguments import INT32, PRECISIONS, Backend, Precision, choice, integer
from .._c import library
from .._call import PlainCall, unboxed
from .._errors import ArgumentError
from .._families import Array
from ._grid import INT64, KM_PER_DEGREE, Geometry, Ids, as_rows, options_of, points
from ._header import QTM_MAX_LEVEL

_PER_DEGREE = {"km": KM_PER_DEGREE, "m": 1000 * KM_PER_DEGREE, "deg": 1.0, "rad": math.pi / 180}


def index(
    *,
    lat: Array,
    lon: Array,
    level: int,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Finds the cell that holds each point.

    Args:
        lat: Degrees north, from -90 to 90. A point with a NaN is missing, and gets no cell.
        lon: Degrees east, from -180 to 360. It is broadcast against `lat`.
        level: 0 to 29, or to 24 for HTM.
        skip_invalid: Gives no cell for a point out of range, which otherwise raises DataError.
            A call on GPU arrays then does not wait.
        out: An int64 array to hold the result.
        verify: Up to 2**20 rows must equal the reference's.

    Returns:
        The int64 ids, in the shape of the points.
    """
    options = options_of(geometry, ids, skip_invalid)
    level = integer("level", level, INT32)
    with PlainCall(backend, threads, out, lat, lon) as call:
        shape, (north, east) = points(call, lat, lon)
        cells, target = call.output(shape, INT64, out)
        arguments = (call.ctx, north.c, east.c, level, options, as_rows(target, len(shape)).c)
        call.compute(library.pentad_qtm_index, *arguments, may_find_faults=not skip_invalid)
        cells = unboxed(cells, out)
        if verify:
            call.verify(cells, library.pentad_qtm_index_verify, *arguments)
    return cells


def voronoi(
    *,
    lat: Array,
    lon: Array,
    level: int,
    distances: Literal["km", "m", "deg", "rad"] | None = None,
    result_type: Precision = "f64",
    first: int = 0,
    count: int | None = None,
    geometry: Geometry = "equal-area",
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Finds the site nearest to the centre of every cell, by great circle. Ties go to the first.

    Args:
        lat: Of the sites, in degrees north. One with a NaN is missing, and is never nearest.
        lon: Degrees east. It is broadcast against `lat`, and sites are numbered in C order.
        level: It has 8 * 4**level cells.
        distances: The unit in which to give the distances too. Lengths are on the sphere of
            EARTH_RADIUS_KM.
        result_type: Of the distances.
        first: The row-major id of the first cell, for a part of the globe.
        count: How many cells; by default, all from `first` on.
        skip_invalid: A site out of range is missing. Otherwise it raises DataError.
        out: An int32 or int64 array to hold the sites' numbers.
        verify: Measures up to 4,096 cells against every site.

    Returns:
        The int32 number of each cell's site, in row-major order; with `distances`, a pair of
        those and the distances.
    """
    options = options_of(geometry, "row-major", skip_invalid)
    scale = None if distances is None else choice("distances", distances, _PER_DEGREE)
    precision = choice("result_type", result_type, PRECISIONS)
    level = integer("level", level, range(QTM_MAX_LEVEL + 1))
    first, count = _part_of_globe(level, first, count)
    with PlainCall(backend, threads, out, lat, lon) as call:
        _, (north, east) = points(call, lat, lon)
        nearest, target = call.output((count,), _c.TYPES["int32"], out)
        lengths, degrees = call.new((count,), precision) if scale else (None, None)
        results = target.c, degrees and degrees.c
        arguments = call.ctx, north.c, east.c, level, first, options, *results
        call.compute(library.pentad_qtm_voronoi, *arguments, may_find_faults=True)
        if verify:
            result = (nearest, lengths) if scale else nearest
            call.verify(result, library.pentad_qtm_voronoi_verify, *arguments)
    if lengths is None:
        return nearest
    if scale != 1:
        lengths *= scale
    return nearest, lengths


def _part_of_globe(level: int, first: int, count: int | None) -> tuple[int, int]:
    """Checked here, since the result is allocated before the library sees them."""
    cells, first = 8 << 2 * level, integer("first", first)
    count = cells - first if count is None else integer("count", count)
    if not 0 <= first <= first + count <= cells:
        raise ArgumentError(
            f"first is {first} and count is {count}; level {level} has {cells} cells"
        )
    return first, count
