"""The keywords that all of the engine shares, and its arrays as the library takes them."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, Literal

import numpy as np

from .. import _c
from .._arguments import INT32, choice, integer
from .._call import Call
from .._dlpack import Shape, View
from .._errors import ArgumentError
from .._families import Array
from ._header import GEOMETRIES, IDS, QTM_ANY_LEVEL, QTM_EARTH_RADIUS_KM, QtmOptions

Geometry = Literal["equal-area", "wgs84", "linear", "htm"]
Ids = Literal["native", "row-major", "dutton", "htm", "vgrid"]


KM_PER_DEGREE = QTM_EARTH_RADIUS_KM * math.pi / 180
KM2_PER_STERADIAN = QTM_EARTH_RADIUS_KM * QTM_EARTH_RADIUS_KM

INT64, FLOAT64 = _c.TYPES["int64"], _c.TYPES["float64"]


def spelling(geometry: Geometry, ids: Ids | None) -> Ids:
    return ids if ids is not None else "htm" if geometry == "htm" else "native"


def options_of(geometry: Geometry, ids: Ids | None, skip_invalid: bool = False) -> Any:
    return _options(
        choice("geometry", geometry, GEOMETRIES),
        choice("ids", spelling(geometry, ids), IDS),
        bool(skip_invalid),
    )


@cache
def _options(geometry: int, ids: int, skip_invalid: bool) -> Any:
    return _c.make(QtmOptions, geometry=geometry, ids=ids, skip_invalid=skip_invalid)


def level_of_cells(level: int | None, ids: Ids | None) -> int:
    if level is not None:
        return integer("level", level, range(INT32.stop))
    if ids == "row-major":
        raise ArgumentError("row-major ids do not hold their level; give it as level=")
    return QTM_ANY_LEVEL


def view_of_cells(call: Call, cells: Array, name: str = "cells") -> View:
    if isinstance(cells, list | tuple) and not cells:
        cells = np.empty(0, np.int64)  # NumPy would make it float64.
    try:
        return call.input(cells, name)
    except TypeError as error:
        raise not_ids(name, cells) from error


def not_ids(name: str, cells: Any) -> TypeError:
    return TypeError(
        f"{name} is of type {getattr(cells, 'dtype', type(cells).__name__)}; use integers, which "
        "from_text() makes of text, and a CellSet gives by expand() or compact()"
    )


def columns(call: Call, **views: View) -> tuple[Shape, list[View]]:
    """The shape that the arrays broadcast to, and each of them along one axis."""
    shape, *others = shapes = [view.shape for view in views.values()]
    if len(shape) == 1 and others.count(shape) == len(others):
        return shape, list(views.values())
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        first, *rest = views
        sizes = " and ".join(f"{name} has {views[name].shape}" for name in rest)
        raise ArgumentError(
            f"{first} has shape {shape} and {sizes}; they must broadcast together"
        ) from None
    return shape, [call.flattened(view.broadcast_to(shape)) for view in views.values()]


def points(call: Call, lat: Array, lon: Array) -> tuple[Shape, list[View]]:
    return columns(call, lat=call.input(lat, "lat"), lon=call.input(lon, "lon"))


def as_rows(result: View, axes: int) -> View:
    rows = result.merged(axes)
    if rows is None:
        raise ArgumentError("out has several axes and is not in C order; use one that is")
    return rows
