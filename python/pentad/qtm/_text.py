"""Cells for other programs to read: ids as text, and outlines as GeoJSON."""

from __future__ import annotations

import math
from collections.abc import Callable
from ctypes import create_string_buffer
from functools import partial
from typing import Any

import numpy as np

from .._c import library
from .._call import unboxed
from .._errors import DataError
from .._families import Array, family_of
from ._cells import boundaries
from ._grid import Geometry, Ids, not_ids, options_of, spelling
from ._header import QTM_TEXT_SIZE

# The command's, with which a polygon is true to 1 part in 4,000.
_STRAIGHT_DEGREES, _MOST_CHOSEN_SEGMENTS = 0.09, 32

_IMPLIED_GEOMETRIES = {"native": "equal-area", "row-major": "equal-area", "htm": "htm"}


def to_text(
    cells: Array,
    *,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
) -> Array:
    """Spells ids as the command does, in a NumPy array of strings. No cell is "".

    A native id is `0x` and 16 hexadecimal digits, Dutton's and vgrid's are addresses, and the
    others are decimal.
    """
    numbers, form = _on_host(cells), options_of(geometry, ids).ids
    room, nothing, texts = create_string_buffer(QTM_TEXT_SIZE), library.pentad_qtm_no_cell(form), []
    for place, cell in enumerate(numbers.astype(np.int64).ravel().tolist()):
        is_spelled = library.pentad_qtm_cell_to_text(cell, form, room)
        if not (is_spelled or cell == nothing or skip_invalid):
            wrong = numbers.flat[place]
            raise DataError(f"cells[{place}] is {wrong}, which is no {spelling(geometry, ids)} id")
        texts.append(room.value.decode() if is_spelled else "")
    return unboxed(np.array(texts, str).reshape(numbers.shape))


def from_text(
    texts: Any,
    *,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    skip_invalid: bool = False,
) -> Array:
    """Reads what `to_text` writes, from a string or an array of them, as NumPy's int64.

    A native id may lack its `0x`, and an HTM id may be a name such as "N3201". None and NaN, which
    pandas makes of an empty field, are no cell.
    """
    given, form = np.asarray(texts, object), options_of(geometry, ids).ids
    nothing, cells = library.pentad_qtm_no_cell(form), []
    for place, item in enumerate(given.flat):
        text = "" if item is None or (isinstance(item, float) and math.isnan(item)) else item
        if not isinstance(text, str | bytes):
            raise TypeError(f"texts[{place}] is {text!r}; use a string")
        spelled = text.encode(errors="replace") if isinstance(text, str) else text
        cells.append(library.pentad_qtm_cell_from_text(spelled, len(spelled), form))
        if cells[-1] == nothing and text and not skip_invalid:
            raise DataError(f"texts[{place}] is {text!r}, which is no {spelling(geometry, ids)} id")
    return unboxed(np.array(cells, np.int64).reshape(given.shape))


def to_geojson(
    cells: Array,
    *,
    segments: int | None = None,
    level: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
) -> dict[str, Any]:
    """Gives a FeatureCollection that follows RFC 7946, with a feature for each cell in C order.

    A feature has the cell's text as its id and as a property, and a Polygon with `segments` in each
    edge, or by default as many as look smooth. That of no cell has a null geometry. As in the
    command's files, the member "qtm" records the grid, and so does the property's name: "qtm_cell",
    "qtm_cell_wgs84", "qtm_htm" and so on.
    """
    flat = _on_host(cells).ravel()
    outline = partial(boundaries, level=level, geometry=geometry, ids=ids)
    if segments is None:
        rings = _smooth_rings(flat, outline)
    else:
        rings = outline(flat, segments=segments)[..., ::-1].tolist()
    names = to_text(flat, geometry=geometry, ids=ids).tolist()
    feature = partial(_feature, _heading(geometry, spelling(geometry, ids), level))
    features = [*map(feature, names, rings)]
    grid = {"geometry": geometry, "ids": spelling(geometry, ids)}
    grid_and_level = grid if level is None else {"level": int(level), **grid}
    return {"type": "FeatureCollection", "qtm": grid_and_level, "features": features}


def _smooth_rings(cells: Array, outline: Callable[..., Array]) -> list[list[list[float]]]:
    """An edge's segments follow from its ends alone, so the cells on its two sides agree."""
    corners = outline(cells, segments=1)
    spans = np.nan_to_num(abs(np.roll(corners, -1, 1) - corners).max(2))
    counts = np.ceil(np.sqrt(spans / _STRAIGHT_DEGREES)).clip(1, _MOST_CHOSEN_SEGMENTS).astype(int)
    edges: dict[int, list[list[float]]] = {}
    for count in np.unique(counts).tolist():
        rows, sides = np.nonzero(counts == count)
        points = outline(cells[rows], segments=count).reshape(-1, 3, count, 2)
        points[:, :, 0] = corners[rows]  # Their last bits must not depend on the count.
        chosen = points[np.arange(len(rows)), sides, :, ::-1].tolist()
        edges.update(zip((3 * rows + sides).tolist(), chosen, strict=True))
    return [edges[k] + edges[k + 1] + edges[k + 2] for k in range(0, len(edges), 3)]


def _heading(geometry: Geometry, ids: Ids, level: int | None) -> str:
    words = ["qtm", "cell" if ids == "native" else ids]
    if geometry != _IMPLIED_GEOMETRIES.get(ids):
        words.append(geometry)
    if ids == "row-major":
        words.append(f"L{level}")
    return "_".join(words).replace("-", "_")


def _feature(key: str, name: str, ring: list[list[float]]) -> dict[str, Any]:
    if not name:
        return {"type": "Feature", "properties": {key: None}, "geometry": None}
    return {"type": "Feature", "id": name, "properties": {key: name}, "geometry": _polygon(ring)}


def _polygon(ring: list[list[float]]) -> dict[str, Any]:
    apex_latitude = ring[0][1]
    if abs(apex_latitude) == 90:  # In the plane, a pole is an edge between the cell's meridians.
        ring[:1] = [[ring[-1][0], apex_latitude], [ring[1][0], apex_latitude]]
    return {"type": "Polygon", "coordinates": [[*ring, ring[0].copy()]]}


def _on_host(cells: Array) -> Array:
    numbers = family_of(cells).on_host(cells, "cells")
    if numbers.size and numbers.dtype.kind not in "iu":
        raise not_ids("cells", cells)
    return numbers if numbers.size else numbers.astype(np.int64)
