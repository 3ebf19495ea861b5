"""Polygons and circles: the cells that cover them, and the points that lie in them."""

from __future__ import annotations

from ctypes import c_double
from typing import Any, Literal, NamedTuple

from .. import _c
from .._arguments import INT32, Backend, choice, integer, real
from .._c import library
from .._call import Call, PlainCall, place_of, unboxed
from .._errors import ArgumentError
from .._families import Array
from .._owner import Owner
from ._grid import KM_PER_DEGREE, Geometry, Ids, as_rows, options_of, points
from ._header import MODES, QTM_ALL_SHAPES, QtmCircle
from ._polygons import Polygons, read_polygons
from ._sets import CellSet, cell_set_of, new_set

Mode = Literal["center", "inside", "touching"]

_POLYGON_CALLS = library.pentad_qtm_cover, library.pentad_qtm_cover_verify
_CIRCLE_CALLS = library.pentad_qtm_cover_circle, library.pentad_qtm_cover_circle_verify


class Estimate(NamedTuple):
    """The size of a cover, within a factor of a few. Polygons that overlap count twice."""

    cells: float
    """Of its level, from the area."""
    compact: float
    """Of its compact form, from the perimeter. Time and memory follow this."""


class Shapes(Owner):
    """Numbered shapes, read and indexed once for many joins and covers.

    As in GeoJSON, positions are [longitude, latitude] in degrees, and edges are straight in those
    and never wrap: -170 to 170 spans 340 degrees, and 170 to 190 spans 20. A polygon holds its own
    boundary, and the winding of its rings does not matter.

    Args:
        shapes: GeoJSON as json.load() gives it, or anything with a `__geo_interface__`, such as
            Shapely's geometries; or a list of those, or a GeoDataFrame. Each feature, element or
            row is a shape, and None is an empty one. Another reference system than WGS84's
            degrees raises DataError, as do points and lines.
        gpu: The number of the GPU whose arrays it will get, if that is known.
    """

    def __init__(
        self,
        shapes: Any,
        *,
        backend: Backend = "auto",
        threads: int | None = None,
        gpu: int | None = None,
    ) -> None:
        self._polygons: Polygons = _polygons_of(shapes)
        super().__init__(backend, threads, gpu)
        self._context.plan_for(self._polygons)

    def __len__(self) -> int:
        return self._polygons.count

    def join(
        self,
        *,
        lat: Array,
        lon: Array,
        skip_invalid: bool = False,
        out: Array | None = None,
        verify: bool = False,
    ) -> Array:
        """As the function `join`."""
        with self._lock, self._call(place_of(out, lat, lon)) as call:
            return _join(call, self._polygons, lat, lon, skip_invalid, out, verify)

    def cover(
        self,
        *,
        level: int,
        mode: Mode = "center",
        shape: int | None = None,
        geometry: Geometry = "equal-area",
        ids: Ids | None = None,
        verify: bool = False,
    ) -> CellSet:
        """As the function `cover`."""
        with self._lock, self._call() as call:
            region = call.context.plan_for(self._polygons), _number(shape)
            return _cover(call, _POLYGON_CALLS, region, level, mode, geometry, ids, verify)


def join(
    shapes: Any,
    *,
    lat: Array,
    lon: Array,
    skip_invalid: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Finds the first shape that holds each point, exactly. A shape holds its own boundary.

    The test is in the plane, as Shapely's is: 180 and -180 are different places, and so are a
    pole's longitudes.

    Args:
        shapes: A `Shapes`, or whatever that takes.
        lat: Degrees north, from -90 to 90. A point with a NaN is missing, and is in no shape.
        lon: Degrees east, from -180 to 360. It is broadcast against `lat`.
        skip_invalid: A point out of range is in no shape. Otherwise it raises DataError.
        out: An int32 or int64 array to hold the result.
        verify: Tests up to 2**16 points against every polygon.

    Returns:
        The int32 number of each point's shape, or -1 for none, in the shape of the points.
    """
    polygons = _polygons_of(shapes)
    with PlainCall(backend, threads, out, lat, lon) as call:
        return _join(call, polygons, lat, lon, skip_invalid, out, verify)


def cover(
    shapes: Any,
    *,
    level: int,
    mode: Mode = "center",
    shape: int | None = None,
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> CellSet:
    """Finds the cells of `level` that cover shapes, on the host whatever the back end.

    Time and memory follow the perimeter, not the area.

    Args:
        shapes: A `Shapes`, or whatever that takes.
        mode: The cells whose "center" a polygon holds, those wholly "inside" one, or those
            "touching" one, which include the cell of any point in it.
        shape: The number of one shape. By default, the result is the union of the covers of all.
        verify: Tests some thousands of cells one by one, most of them along the boundary.
    """
    polygons = _polygons_of(shapes)
    with PlainCall(backend, threads) as call:
        region = call.context.plan_for(polygons), _number(shape)
        return _cover(call, _POLYGON_CALLS, region, level, mode, geometry, ids, verify)


def cover_circle(
    *,
    lat: float,
    lon: float,
    radius_km: float | None = None,
    radius_deg: float | None = None,
    level: int,
    mode: Mode = "center",
    geometry: Geometry = "equal-area",
    ids: Ids | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> CellSet:
    """As `cover`, for the points within a great-circle distance of a centre.

    Args:
        lat: Of the centre, in degrees north.
        lon: Degrees east.
        radius_km: On the sphere of EARTH_RADIUS_KM.
        radius_deg: In place of that, in degrees. From 180 on, the circle is the globe.
    """
    circle = _circle(lat, lon, radius_km, radius_deg)
    with PlainCall(backend, threads) as call:
        return _cover(call, _CIRCLE_CALLS, (call.ctx, circle), level, mode, geometry, ids, verify)


def cover_estimate(shapes: Any, *, level: int, shape: int | None = None) -> Estimate:
    """Says at once how large the result of `cover` would be."""
    polygons = _polygons_of(shapes)
    with PlainCall("cpu", None) as call:
        region = call.context.plan_for(polygons), _number(shape)
        return _estimate(library.pentad_qtm_cover_estimate, region, level)


def cover_circle_estimate(
    *, radius_km: float | None = None, radius_deg: float | None = None, level: int
) -> Estimate:
    """Says at once how large the result of `cover_circle` would be."""
    circle = _circle(0, 0, radius_km, radius_deg)
    return _estimate(library.pentad_qtm_cover_circle_estimate, (circle,), level)


def _polygons_of(shapes: Any) -> Polygons:
    return shapes._polygons if isinstance(shapes, Shapes) else read_polygons(shapes)


def _number(shape: int | None) -> int:
    return QTM_ALL_SHAPES if shape is None else integer("shape", shape, range(INT32.stop))


def _circle(lat: float, lon: float, km: float | None, degrees: float | None) -> QtmCircle:
    if (km is None) == (degrees is None):
        raise TypeError("a circle has either radius_km= or radius_deg=")
    name, radius = ("radius_deg", degrees) if km is None else ("radius_km", km)
    if not (radius := real(name, radius)) >= 0:
        raise ArgumentError(f"{name} is {radius}; use 0 or more")
    return QtmCircle(
        real("lat", lat), real("lon", lon), radius / (1 if km is None else KM_PER_DEGREE)
    )


def _join(
    call: Call,
    polygons: Polygons,
    lat: Array,
    lon: Array,
    skip_invalid: bool,
    out: Array | None,
    verify: bool,
) -> Array:
    handle, options = call.context.plan_for(polygons), options_of("equal-area", None, skip_invalid)
    shape, (north, east) = points(call, lat, lon)
    found, target = call.output(shape, _c.TYPES["int32"], out)
    arguments = handle, north.c, east.c, options, as_rows(target, len(shape)).c
    call.compute(library.pentad_qtm_join, *arguments, may_find_faults=True)
    found = unboxed(found, out)
    if verify:
        call.verify(found, library.pentad_qtm_join_verify, *arguments)
    return found


def _cover(
    call: Call,
    functions: tuple[Any, Any],
    region: tuple[Any, Any],
    level: int,
    mode: Mode,
    geometry: Geometry,
    ids: Ids | None,
    verify: bool,
) -> CellSet:
    create, check = functions
    level = integer("level", level, INT32)
    arguments = *region, level, choice("mode", mode, MODES), options_of(geometry, ids)
    with new_set(call, create, *arguments) as handle:
        call.record()
        cells = cell_set_of(call, handle, level, geometry, ids)
        if verify:
            call.verify(cells, check, *arguments, handle)
    return cells


def _estimate(function: Any, region: tuple[Any, ...], level: int) -> Estimate:
    cells, compact = c_double(), c_double()
    _c.check(function(*region, integer("level", level, INT32), cells, compact))
    return Estimate(cells.value, compact.value)
