"""The quaternary triangular mesh: a global grid of triangles, equal in area and exactly nested.

Level L has 8 * 4**L cells, which are 39 km wide at level 8, 9.5 m at 20 and 2 cm at 29. A point
has the same id in every release, on every back end and on every machine. Angles are degrees,
latitude first, and a length or an area always has its unit named.

These keywords recur:

    geometry      Where the cells lie, which an id does not record: "equal-area" on the sphere,
                  "wgs84" for equal areas on the ellipsoid, Dutton's "linear", or "htm".
    ids           How cells are spelled, as int64. By default "htm" with that geometry, and
                  otherwise "native", which sorts a cell beside its descendants. "row-major" runs
                  from 0 to 8 * 4**L - 1, to index arrays. There are also "dutton" and "vgrid".
                  No cell is -1 if row-major, and otherwise 0.
    cells, level  Integer ids in any shape, and the level of them all. Row-major ids need it;
                  without it, others may differ. The result for no cell is no cells, or NaN.
    skip_invalid  A bad id or a point out of range gives no cell. Otherwise it raises DataError.
    out           An array to hold the result.
"""

from . import _header
from ._bins import Bins, Totals, bin
from ._cells import (
    areas,
    boundaries,
    centers,
    children,
    convert,
    descendants,
    discs,
    is_valid,
    levels,
    neighbors,
    no_cell,
    parents,
    vertex_neighbors,
)
from ._index import index, voronoi
from ._sets import CellSet
from ._shapes import (
    Estimate,
    Shapes,
    cover,
    cover_circle,
    cover_circle_estimate,
    cover_estimate,
    join,
)
from ._text import from_text, to_geojson, to_text

MAX_LEVEL: int = _header.QTM_MAX_LEVEL
MAX_HTM_LEVEL: int = _header.QTM_MAX_HTM_LEVEL
EARTH_RADIUS_KM: float = _header.QTM_EARTH_RADIUS_KM
"""Of the sphere with the area of the WGS84 ellipsoid."""

__all__ = [
    "EARTH_RADIUS_KM",
    "MAX_HTM_LEVEL",
    "MAX_LEVEL",
    "Bins",
    "CellSet",
    "Estimate",
    "Shapes",
    "Totals",
    "areas",
    "bin",
    "boundaries",
    "centers",
    "children",
    "convert",
    "cover",
    "cover_circle",
    "cover_circle_estimate",
    "cover_estimate",
    "descendants",
    "discs",
    "from_text",
    "index",
    "is_valid",
    "join",
    "levels",
    "neighbors",
    "no_cell",
    "parents",
    "to_geojson",
    "to_text",
    "vertex_neighbors",
    "voronoi",
]
