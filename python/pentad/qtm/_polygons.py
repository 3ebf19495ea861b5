"""Reads polygons from GeoJSON's mappings, and from whatever has a `__geo_interface__`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._c import library
from .._context import Context
from .._errors import ArgumentError, DataError
from .._families import NUMPY, Array

# The ends of the names of WGS84 in degrees, with or without heights.
_DEGREES = re.compile(r"CRS:?84h?$|EPSG\b.*\b(4326|4979)$", re.IGNORECASE)

_MEMBERS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}


@dataclass(frozen=True, eq=False)
class Polygons:
    """The recipe of the library's shapes."""

    count: int
    parts: list[tuple[int, Array, Array]]
    """Each polygon's shape, its (n, 2) longitudes and latitudes, and the sizes of its rings."""

    def create(self, context: Context) -> None:
        destroy = library.pentad_qtm_shapes_destroy
        context.create_plan(library.pentad_qtm_shapes_create, destroy, self.count)
        for shape, positions, sizes in self.parts:
            views = [NUMPY.view(a, "a ring") for a in (positions[:, 1], positions[:, 0], sizes)]
            status = library.pentad_qtm_shapes_add(context.plan, shape, *(v.c for v in views))
            try:
                context.check(status)
            except (ArgumentError, DataError) as error:
                raise DataError(f"shape {shape}: {error}") from None


def read_polygons(source: Any) -> Polygons:
    shapes, parts = _shapes_in(source), []
    for number, shape in enumerate(shapes):
        try:
            for polygon in _polygons_in(shape):
                if rings := [_positions(ring) for ring in _listed(polygon, "a polygon")]:
                    parts.append((number, np.concatenate(rings), np.array([*map(len, rings)])))
        except DataError as error:
            raise DataError(f"shape {number}: {error}") from None
    return Polygons(len(shapes), parts)


def _shapes_in(source: Any) -> list[Any]:
    _check_reference_system(source)
    if hasattr(source, "crs") and hasattr(source, "geometry") and hasattr(source, "__len__"):
        return list(source.geometry)  # A table's own mapping would convert every column.
    source = getattr(source, "__geo_interface__", source)
    if isinstance(source, Mapping):
        is_collection = source.get("type") == "FeatureCollection"
        return _listed(source.get("features"), '"features"') if is_collection else [source]
    if isinstance(source, Iterable) and not isinstance(source, str | bytes):
        return list(source)
    raise TypeError(
        f"shapes is a {type(source).__name__}; use GeoJSON as json.load() gives it, an object "
        "with __geo_interface__, or a list of them"
    )


def _polygons_in(shape: Any) -> Iterator[Any]:
    _check_reference_system(shape)
    shape = getattr(shape, "__geo_interface__", shape)
    if shape is None:
        return
    if not isinstance(shape, Mapping):
        raise DataError(f"it is a {type(shape).__name__}; use a GeoJSON geometry or feature")
    kind = str(shape.get("type"))
    if kind == "Polygon":
        yield shape.get("coordinates")
    elif kind == "MultiPolygon":
        yield from _listed(shape.get("coordinates"), '"coordinates"')
    elif kind == "Feature":
        yield from _polygons_in(shape.get("geometry"))
    elif kind in _MEMBERS:
        for member in _listed(shape.get(_MEMBERS[kind]), f'"{_MEMBERS[kind]}"'):
            yield from _polygons_in(member)
    else:
        raise DataError(f"its type is {kind}; only a Polygon or a MultiPolygon has an inside")


def _listed(value: Any, name: str) -> list[Any]:
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        raise DataError(f"{name} is a {type(value).__name__}; it must be a list")
    return list(value)


def _positions(ring: Any) -> Array:
    """Without any heights."""
    try:
        positions = np.array([(position[0], position[1]) for position in ring])
        if positions.ndim == 2 and positions.dtype.kind in "iuf":
            return positions.astype(np.float64, copy=False)
    except (TypeError, ValueError, LookupError):
        pass
    raise DataError("a ring must be a list of positions, each [longitude, latitude] in numbers")


def _check_reference_system(source: Any) -> None:
    crs = source.get("crs") if isinstance(source, Mapping) else getattr(source, "crs", None)
    if not crs:
        return
    if isinstance(crs, Mapping):  # That of GeoJSON before RFC 7946.
        details = crs.get("properties")
        details = details if isinstance(details, Mapping) else {}
        crs = details.get("name") or f"{crs.get('type')}:{details.get('code')}"
    elif hasattr(crs, "to_authority"):  # That of pyproj.
        crs = ":".join(crs.to_authority() or ()) or crs
    if not _DEGREES.search(str(crs)):
        raise DataError(
            f"the shapes are in the reference system {str(crs)[:80]}; convert them to longitudes "
            "and latitudes on WGS84, as by to_crs(4326)"
        )
