"""The quaternary triangular mesh: a global grid of triangles, equal in area and exactly nested.

Level L has 8 * 4**L cells, which are 39 km wide at level 8, 9.5 m at 20 and 2 cm at 29. A point
has the same id in every release, on every back end and on every machine.

`ids` is how cells are spelled. A "native" id is positive, holds its level and sorts beside its
descendants; 0 is no cell. A "row-major" id runs from 0 to 8 * 4**L - 1, to index arrays; -1 is no
cell. With `verify=True`, up to 2**20 rows must equal the reference's.
"""

from __future__ import annotations

from functools import cache
from typing import Any, Literal, SupportsIndex

import numpy as np

from . import _c
from ._arguments import INT32, Backend, choice, integer
from ._c import library
from ._call import PlainCall, unboxed
from ._dlpack import Shape, View
from ._errors import ArgumentError
from ._families import Array

__all__ = ["MAX_LEVEL", "index", "level", "neighbors", "no_cell"]

MAX_LEVEL: int = _c.QTM_MAX_LEVEL

Ids = Literal["native", "row-major"]

_INT64 = _c.TYPES["int64"]


def index(
    *,
    lat: Array,
    lon: Array,
    level: int,
    ids: Ids = "native",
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
        level: 0 to 29.
        ids: "native" or "row-major".
        skip_invalid: Gives no cell for a point out of range, which otherwise raises DataError.
            A call on GPU arrays then does not wait.
        out: An int64 array to hold the result.

    Returns:
        The int64 ids, in the shape of the points.
    """
    options = _options(choice("ids", ids, _c.QTM_IDS), bool(skip_invalid))
    level = integer("level", level, INT32)
    with PlainCall(backend, threads, out, lat, lon) as call:
        north, east = call.input(lat, "lat"), call.input(lon, "lon")
        shape = north.shape
        if east.shape != shape or len(shape) != 1:
            shape = _common_shape(north, east)
            north, east = (call.flattened(view.broadcast_to(shape)) for view in (north, east))
        cells, target = call.output(shape, _INT64, out)
        arguments = (call.ctx, north.c, east.c, level, options, _as_rows(target, len(shape)).c)
        call.compute(library.pentad_qtm_index, *arguments, may_find_faults=not skip_invalid)
        cells = unboxed(cells, out)
        if verify:
            call.verify(cells, library.pentad_qtm_index_verify, *arguments)
    return cells


def neighbors(
    cells: Array,
    *,
    level: int | None = None,
    ids: Ids = "native",
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Finds the three cells that share an edge with each cell: left, right and base.

    Left and right are as seen from outside with the nearer pole at the top. The base is the edge
    that lies on a parallel.

    Args:
        cells: Integer ids, in any shape. The neighbours of no cell are no cell.
        level: That of every cell. Row-major ids need it; without it, native ids may differ.
        ids: "native" or "row-major", for the cells and their neighbours.
        skip_invalid: Gives no cells for a bad id, which otherwise raises DataError. A call on
            GPU arrays then does not wait.
        out: An int64 array to hold the result.

    Returns:
        The int64 ids, of shape `(*cells.shape, 3)`.
    """
    options = _options(choice("ids", ids, _c.QTM_IDS), bool(skip_invalid))
    if level is None and ids != "native":
        raise ArgumentError(f"{ids} ids do not hold their level; give it as level=")
    level = _c.QTM_ANY_LEVEL if level is None else integer("level", level, INT32)
    if isinstance(cells, list | tuple) and not cells:
        cells = np.empty(0, np.int64)  # NumPy would make it float64.
    with PlainCall(backend, threads, out, cells) as call:
        source = call.input(cells, "cells")
        result, target = call.output((*source.shape, 3), _INT64, out)
        flat, rows = call.flattened(source), _as_rows(target, len(source.shape))
        arguments = (call.ctx, flat.c, level, options, rows.c)
        call.compute(library.pentad_qtm_neighbors, *arguments, may_find_faults=not skip_invalid)
        if verify:
            call.verify(result, library.pentad_qtm_neighbors_verify, *arguments)
    return result


def level(cell: SupportsIndex) -> int:
    """The level of one native id, or -1 if it is not the id of a cell."""
    return int(library.pentad_qtm_level(integer("cell", cell)))


def no_cell(ids: Ids = "native") -> int:
    """The value that means "no cell" in a spelling."""
    return int(library.pentad_qtm_no_cell(choice("ids", ids, _c.QTM_IDS)))


@cache
def _options(ids: int, skip_invalid: bool) -> Any:
    return _c.make(_c.QtmOptions, ids=ids, skip_invalid=skip_invalid)


def _common_shape(lat: View, lon: View) -> Shape:
    try:
        return lat.shape if lat.shape == lon.shape else np.broadcast_shapes(lat.shape, lon.shape)
    except ValueError:
        raise ArgumentError(
            f"lat has shape {lat.shape} and lon has {lon.shape}; they must broadcast together"
        ) from None


def _as_rows(result: View, axes: int) -> View:
    rows = result.merged(axes)
    if rows is None:
        raise ArgumentError("out has several axes and is not in C order; use one that is")
    return rows
