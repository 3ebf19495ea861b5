"""Joins, against Shapely; and the forms in which shapes are taken."""

from types import SimpleNamespace

import numpy as np
import pytest
from qtm_oracles import awkward_points, box, first_holder, polygon, scattered, star

import pentad
from pentad import qtm

SQUARE, FAR_SQUARE = polygon(box(0, 0, 10, 10)), polygon(box(20, 0, 30, 10))


def points_on_edges(shapes):
    """Corners, and points along the edges: exact, rounded, and an ulp to each side."""
    rings = [np.array([*ring, ring[0]], float) for shape in shapes for ring in shape["coordinates"]]
    steps = np.array([0, 0.25, 1 / 3, 0.5])[:, None, None]
    on = np.vstack([(ring[:-1] + steps * np.diff(ring, axis=0)).reshape(-1, 2) for ring in rings])
    # GEOS is not exact where products underflow, so 0 is nudged by more than an ulp.
    ulps = np.maximum(np.spacing(abs(on)), 1e-18)
    lon, lat = np.vstack([on + ulps * way for way in [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]]).T
    return lat.clip(-90, 90), np.where(lon < -180, lon + 360, lon)


def mosaic():
    """Triangles that share slanted edges."""
    nodes = np.stack(np.meshgrid(np.arange(-9.0, 9, 3), np.arange(-6.0, 9, 3)), -1)
    nodes += np.random.default_rng(1).integers(-7, 8, nodes.shape) / 8
    return [
        polygon([nodes[j, i], third, nodes[j + 1, i + 1]])
        for j, i in np.ndindex(4, 5)
        for third in (nodes[j, i + 1], nodes[j + 1, i])
    ]


def stars(count, radius):
    random = np.random.default_rng(2)
    middles = random.uniform(-1, 1, (count, 2)) * (179 - radius, 89 - radius)
    return [polygon(star(random, *middle, radius, 9)) for middle in middles]


MAPS = {
    "thin bands": [polygon(box(-100, y, 100, y + 0.25)) for y in np.arange(-30, 30, 0.25)],
    "mosaic": mosaic(),
    "overlaps": stars(25, 50),
    "holes": [
        polygon(box(-50, -50, 50, 50), [(-20, -10), (20, -30), (10, 30)], box(30, 30, 40, 40)),
        polygon(box(-5, -5, 35, 35)),
    ],
    "poles and borders": [
        polygon(box(-180, 80, 180, 90)),
        polygon(box(-180, -90, 180, -45)),
        polygon(box(0, 0, 90, 45)),
        polygon(box(170, -30, 190, 30)),
        polygon([(-200, 40), (-160, 40), (-180, 60)]),
        polygon(box(150, -40, 180, 70)),
        polygon(box(-170, -20, 170, 20)),
    ],
}


@pytest.mark.parametrize("name", MAPS)
def test_a_point_is_in_the_first_polygon_that_shapely_finds(shapely, backend, name):
    shapes = MAPS[name]
    lat, lon = np.hstack([points_on_edges(shapes), awkward_points(), scattered(1000)])
    lat, lon = (np.where(abs(x) < 1e-300, 0, x) for x in (lat, lon))
    found = qtm.join(shapes, lat=lat, lon=lon, backend=backend, verify=True)
    assert np.array_equal(found, first_holder(shapely, shapes, lat, lon))
    assert len(set(found)) > len(shapes) / 2


def test_the_least_step_from_an_edge_decides(backend):
    tiny, triangle = 5e-324, polygon([(-1, -1), (1, 1), (-1, 1)])
    lat, lon = [0, tiny, -tiny, 0, 0, tiny], [0, 0, 0, tiny, -tiny, tiny]
    assert qtm.join(triangle, lat=lat, lon=lon, backend=backend).tolist() == [0, 0, -1, -1, 0, 0]


def test_thousands_of_tiny_polygons(tuned_backend):
    corners = np.stack(np.meshgrid(np.arange(60), np.arange(50)), -1).reshape(-1, 2)
    corners = (8.5, 47.25) + corners * 2.0**-20
    side = 2.0**-21  # 5 cm
    shapes = [polygon(corner + np.array([(0, 0), (side, 0), (0, side)])) for corner in corners]
    with qtm.Shapes([*shapes, SQUARE], backend=tuned_backend) as indexed:
        for share, expected in (0.25, np.arange(3000)), (0.5, np.arange(3000)), (0.51, -1):
            lon, lat = (corners + share * side).T
            assert (indexed.join(lat=lat, lon=lon) == expected).all()


def test_many_copies_of_one_polygon(shapely, tuned_backend):
    [shape] = stars(1, 60)
    lat, lon = np.hstack([points_on_edges([shape]), scattered(2000)])
    found = qtm.join([None, *[shape] * 1000], lat=lat, lon=lon, backend=tuned_backend)
    assert np.array_equal(found, 2 * first_holder(shapely, [shape], lat, lon) + 1)


def test_missing_and_invalid_points(backend):
    points = {"lat": [[5], [np.nan], [95]], "lon": [5, 15], "backend": backend}
    with pytest.raises(pentad.DataError, match="latitude"):
        qtm.join(SQUARE, **points)
    assert qtm.join(SQUARE, **points, skip_invalid=True).tolist() == [[0, -1], [-1, -1], [-1, -1]]
    assert qtm.join([], lat=5, lon=5, backend=backend) == -1


def feature(geometry):
    return {"type": "Feature", "properties": None, "geometry": geometry}


def collection(*geometries, **members):
    return {"type": "FeatureCollection", "features": [*map(feature, geometries)], **members}


def named(crs):
    return {"type": "name", "properties": {"name": crs}}


class Table(list):
    """As much of a GeoDataFrame as is read."""

    def __init__(self, geometry, authority):
        super().__init__(geometry)
        self.geometry, self.crs = geometry, SimpleNamespace(to_authority=lambda: authority)


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        (feature(SQUARE), [0, -1]),
        (collection(None, FAR_SQUARE, SQUARE), [2, 1]),
        (collection(SQUARE, crs=named("urn:ogc:def:crs:OGC:1.3:CRS84")), [0, -1]),
        (collection(SQUARE, crs=named("urn:ogc:def:crs:EPSG::4326")), [0, -1]),
        ({"type": "GeometryCollection", "geometries": [SQUARE, FAR_SQUARE]}, [0, 0]),
        ({"type": "MultiPolygon", "coordinates": [[], FAR_SQUARE["coordinates"]]}, [-1, 0]),
        ({"type": "Polygon", "coordinates": [[(0, 0, 99), (20, 0), (0, 20, 99)]]}, [0, -1]),
        (SimpleNamespace(__geo_interface__=collection(FAR_SQUARE, SQUARE)), [1, 0]),
        (Table([None, SQUARE], ("EPSG", "4326")), [1, -1]),
    ],
)
def test_forms_of_shapes(shapes, expected):
    assert qtm.join(shapes, lat=5, lon=[5, 25]).tolist() == expected


def test_shapelys_geometries(shapely):
    near, far = map(shapely.geometry.shape, (SQUARE, FAR_SQUARE))
    points = {"lat": 5, "lon": [5, 25]}
    assert qtm.join(near.union(far), **points).tolist() == [0, 0]
    assert qtm.join([shapely.geometry.Polygon(), far, near], **points).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("shapes", "says"),
    [
        (collection(SQUARE, crs=named("urn:ogc:def:crs:EPSG::3857")), "system urn.*3857; convert"),
        ([SQUARE | {"crs": named("EPSG:104326")}], "shape 0: .*EPSG:104326"),
        (Table([SQUARE], ("EPSG", "27700")), "EPSG:27700"),
        ([SQUARE, {"type": "Point", "coordinates": [1, 2]}], "shape 1: its type is Point"),
        ([SQUARE, polygon(box(0, 0, 10, 100))], "shape 1: .*latitude"),
        (polygon([(0, 0), (1, np.nan), (2, 0)]), "shape 0: "),
        (polygon([(0, 0), (1, 1)]), "shape 0: "),
        (polygon([("0", "0"), ("1", "1"), ("2", "0")]), "list of positions"),
        ({"type": "Polygon", "coordinates": box(0, 0, 1, 1)}, "list of positions"),
        ({"type": "Polygon"}, "a polygon is a NoneType"),
        ({"type": "FeatureCollection"}, '"features" is a NoneType'),
        (box(0, 0, 1, 1), "shape 0: it is a tuple"),
    ],
)
def test_bad_shapes_are_named(shapes, says):
    with pytest.raises(pentad.DataError, match=says):
        qtm.Shapes(shapes)


def test_a_file_name_is_no_shape():
    with pytest.raises(TypeError, match=r"shapes is a str; use GeoJSON as json\.load"):
        qtm.Shapes("countries.geojson")
