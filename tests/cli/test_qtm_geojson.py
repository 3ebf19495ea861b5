"""GeoJSON, as the grid's commands read and write it."""

import gzip
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from qtm_files import (
    GEOMETRIES,
    box,
    collection,
    compute,
    feature,
    globe,
    has_note,
    polygon,
    read_json,
    read_rows,
    save,
    write,
    write_json,
)

RINGS = [box(0.1, 0.1, 30.1, 30.1), box(-50.1, -40.1, -10.1, -5.1)]
PARTS = [polygon(ring) for ring in RINGS]
MULTI = {"type": "MultiPolygon", "coordinates": [[ring] for ring in RINGS]}
FEATURES = [feature(part) for part in PARTS]
POINT = {"type": "Point", "coordinates": [1, 2]}


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def named_crs(name):
    return {"type": "name", "properties": {"name": name}}


def cover(pentad, content, *args):
    """The report and the cells."""
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    report = pentad.json("qtm", "cover", "-", "--level", 4, "-o", "out.npy", *args, stdin=content)
    return report, np.load("out.npy").tolist()


# ---- Reading ----

FORMS = {
    "feature": feature(MULTI),
    "collection": collection(*FEATURES),
    "list": FEATURES,
    "nested": {
        "type": "GeometryCollection",
        "geometries": [PARTS[0], {"type": "GeometryCollection", "geometries": PARTS[1:]}],
    },
    "altitudes": [polygon([[*position, 1e4] for position in ring]) for ring in RINGS],
    "crs84": collection(*FEATURES, crs=named_crs("urn:ogc:def:crs:OGC:1.3:CRS84")),
    "epsg": collection(*FEATURES, crs=named_crs("EPSG:4326")),
    "null crs": collection(*FEATURES, crs=None),
    "huge integer": feature(MULTI, population=10**30),
    "nan": feature(MULTI, name='\\"NaN', population=np.nan),
    "lines": "".join(json.dumps(f) + "\r\n" for f in FEATURES),
    "sequence": "".join(f"\x1e{json.dumps(f)}\n" for f in FEATURES),
    "bom": "\ufeff" + json.dumps(MULTI, indent=2),
    "utf-16": json.dumps(MULTI).encode("utf-16"),
    "gzip": gzip.compress(json.dumps(MULTI).encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cells(pentad, form):
    report, cells = cover(pentad, FORMS[form])
    assert cells == cover(pentad, MULTI)[1] != []
    assert report["notes"] == []


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ([polygon(ring[:-1]) for ring in RINGS], "feature 0 (counting from 0) and 1 more: a ring"),
        ([*FEATURES, feature(POINT, name="Pin")], '2 (counting from 0, "Pin"): points and lines'),
        ([feature(None), polygon(), *FEATURES], "and 1 more: there is no polygon"),
        ([PARTS[0], polygon([[x + 360, y] for x, y in RINGS[1]])], "0 to 360"),
    ],
)
def test_what_is_assumed_or_left_out_is_said(pentad, content, says):
    report, cells = cover(pentad, content)
    assert cells == cover(pentad, MULTI)[1]
    assert has_note(report, says)


def test_only_an_edge_that_may_be_meant_to_wrap_gets_a_warning(pentad):
    report, _ = cover(pentad, polygon(box(170, 0, -170, 10)))
    assert has_note(report, "spans 340 degrees")
    assert has_note(report, "write -170 as 190")
    cap = [[-170, -90], [170, -90], [170, -60], [0, -60], [-170, -60], [-170, -90]]
    for ring in (box(-180, -84, 180.00000000000006, -74), cap):
        assert cover(pentad, polygon(ring))[0]["notes"] == []


def test_a_property_of_any_kind_names_features(pentad):
    values = ['Côte "d\'Ivoire", =1', 2**60 + 1, 0.1, True, np.nan, [1, "NaN"]]
    features = [{**feature(PARTS[0], code=v), "id": k + 7} for k, v in enumerate(values)]
    report, _ = cover(pentad, features, "--property", "code", "-o", "features=f.csv")
    names = [values[0], str(2**60 + 1), "0.1", "true", "", '[1,"NaN"]']
    assert [f["label"] for f in report["features"]] == names
    assert [row["code"] for row in read_rows("f.csv")] == names
    assert has_note(report, "no value in 1 of 6")
    assert cover(pentad, features, "--property", "id")[0]["features"][1]["label"] == "8"
    pentad.fails("qtm", "cover", write_json(features), "--level", 1, "--property", "name",
                 says="choose from code")  # fmt: skip


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (collection(*FEATURES, crs=named_crs("urn:ogc:def:crs:EPSG::3857")), ["3857", "ogr2ogr"]),
        (feature({**MULTI, "crs": named_crs("EPSG:24326")}), "EPSG:24326"),
        (collection(*FEATURES, crs={"type": "EPSG", "properties": {"code": 27700}}), "27700"),
        (collection(*FEATURES, crs={"type": "link", "properties": {"href": "a.prj"}}), "custom"),
        (polygon(box(5e5, 4e6, 6e5, 5e6)), ["[500000, 4000000]", "projected", "EPSG:4326"]),
        (
            [FEATURES[0], feature(polygon(box(-33, 150, -32, 151)), NAME="Sydney")],
            ['feature 1 (counting from 0, "Sydney")', "swapped"],
        ),
        (POINT, "a Point has no area"),
        (collection(), "no Polygon"),
        (polygon([[0, 0], [1, 1], [0, 0]]), "fewer than three corners"),
        (polygon(*RINGS[0]), "not two numbers"),
        (polygon([["0", "0"], [1, 0], [1, 1]]), "not two numbers"),
        ({"type": "MultiPolygon", "coordinates": RINGS}, "not two numbers"),
        ({"type": "Polygon"}, '"coordinates"'),
        ({"type": "Circle"}, '"Circle"'),
        ({"type": "Topology"}, "TopoJSON"),
        ({"type": "FeatureCollection"}, '"features"'),
        ({"rings": RINGS}, '"type"'),
        (json.dumps(MULTI)[:-9], "cut short"),
        (json.dumps(MULTI) + '\n\n{"type": }', "line 3"),
        ("lat,lon\n1,2\n", "not JSON"),
        ("[" * 5000, "nest over 128 deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_shapes_are_refused(pentad, content, says):
    path = write(content, "in.geojson") if isinstance(content, str) else write_json(content)
    pentad.fails("qtm", "cover", path, "--level", 4, "-o", "out.csv", says=says)


# ---- Writing ----


def rings_of(pentad, *args):
    pentad("qtm", "cells", *args, "-o", "out.geojson")
    return [f["geometry"]["coordinates"][0] for f in read_json("out.geojson")["features"]]


def signed_area(ring):
    x, y = (np.array(ring) - ring[0]).T
    return np.sum(x[:-1] * y[1:] - x[1:] * y[:-1]) / 2


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize(("level", "more"), [(0, ()), (1, ()), (3, ()), (3, ("--segments", 1))])
def test_a_level_tiles_the_plane(pentad, geometry, level, more):
    """All are anticlockwise, and every piece of edge within the rectangle is run both ways."""
    rings = rings_of(pentad, *globe(level), "--geometry", geometry, *more)
    areas = [signed_area(ring) for ring in rings]
    assert min(areas) > 0
    assert sum(areas) == pytest.approx(360 * 180, rel=1e-12)
    assert all(ring[0] == ring[-1] for ring in rings)
    pieces = Counter((*ring[k], *ring[k + 1]) for ring in rings for k in range(len(ring) - 1))
    assert max(pieces.values()) == 1
    for x, y, u, v in pieces:
        assert (u, v, x, y) in pieces or (x == u and abs(x) == 180) or (y == v and abs(y) == 90)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_shapely_finds_every_polygon_valid_and_round_its_centre(pentad, shapely, geometry):
    grid = ("--geometry", geometry, "--ids", "native")
    points = [[lat, lon] for lat in (-90, -45, 0, 89.99, 90) for lon in (-180, 0, 44, 179.99999999)]
    cells = []
    for level in (0, 1, 2, 7, 16, 24 if geometry == "htm" else 29):
        cells += compute(pentad, "index", save(points), "--level", level, *grid)
    cells = np.setdiff1d(
        compute(pentad, "neighbors", save(cells), "--disc", 1, "--vertex", *grid), 0
    )
    pentad("qtm", "cells", save(cells), *grid, "-o", "out.geojson")
    features = read_json("out.geojson")["features"]
    assert [int(f["id"], 16) for f in features] == cells.tolist()
    for f in features:
        outline = shapely.geometry.shape(f["geometry"])
        center = shapely.geometry.Point(
            f["properties"]["center_lon"], f["properties"]["center_lat"]
        )
        assert outline.is_valid, f["id"]
        assert outline.exterior.is_ccw, f["id"]
        assert outline.contains(center), f["id"]


@pytest.mark.parametrize("level", [2, 8, 20])
def test_polygons_have_their_cells_areas_even_beside_a_pole(pentad, level):
    ids = save([0, 1, 2, 3, 5, 6, 12, 4**level - 3, 4**level // 2])
    for ring in rings_of(pentad, ids, "--ids", "row-major", "--level", level):
        lon, colatitude = np.radians([0, 90] - np.array(ring)).T
        # Simpson's rule for the integral of 1 - cos(colatitude) along each straight piece.
        ends, middles = (
            2 * np.sin(c / 2) ** 2
            for c in (colatitude, np.convolve(colatitude, [0.5, 0.5], "valid"))
        )
        area = np.sum(np.diff(lon) * (ends[:-1] + 4 * middles + ends[1:]) / 6)
        assert abs(area) == pytest.approx(np.pi / 2 / 4**level, rel=1e-3, abs=0)


def test_fine_cells_are_triangles_unless_segments_are_asked_for(pentad):
    cell = "0x16b67ba809dc0000"
    assert len(rings_of(pentad, cell)[0]) == 4
    assert len(rings_of(pentad, cell, "--segments", 5)[0]) == 16


def test_polygons_too_many_to_write_are_refused(pentad):
    too_fine = (*globe(6), "--segments", 65536, "-o", "out.geojson")
    pentad.fails("qtm", "cells", *too_fine, says=["too large", "--segments"])


def test_a_tables_columns_become_properties(pentad):
    name = 'a "b"\\\t\x01</é>\U0001f30d'
    quoted = name.replace('"', '""')
    write(
        f'name;zip;lat;lon;big;name\n"{quoted}";007;51,4779;-0,0015;{2**60 + 1};=1+1\nb;12;;;1;\n'
    )
    pentad("qtm", "index", "in.csv", "--level", 5, "--geometry", "linear", "--ids", "dutton",
           "-o", "out.geojson")  # fmt: skip
    written = read_json("out.geojson")
    assert written["qtm"] == {"level": 5, "geometry": "linear", "ids": "dutton"}
    first, second = written["features"]
    assert first["id"] == "413312"
    assert first["properties"] == {
        "name": name, "zip": "007", "lat": 51.4779, "lon": -0.0015, "big": str(2**60 + 1),
        "name_2": "=1+1", "qtm_dutton_linear": "413312",
    }  # fmt: skip
    assert second["geometry"] is second["properties"]["lat"] is None


def test_text_that_is_not_utf8_gives_valid_json(pentad):
    Path("in.csv").write_bytes(b"name,lat,lon\nS\xe3o Paulo,-23.5,-46.6\n")
    pentad("qtm", "index", "in.csv", "--level", 5, "-o", "out.geojson")
    assert read_json("out.geojson")["features"][0]["properties"]["name"] == "São Paulo"


def test_written_cells_are_read_back_with_their_grid(pentad):
    on = ("--level", 6, "--geometry", "wgs84", "--ids", "row-major")
    cells = compute(pentad, "cover", "--circle", "0,180,3deg", *on, "-o", "cells.geojson")
    features = read_json("cells.geojson")["features"]
    stripped = write_json(collection(*(feature(None, **f["properties"]) for f in features)))
    for path in ("cells.geojson", stripped):
        assert compute(pentad, "cells", path) == cells
        pentad.fails("qtm", "cells", path, "--geometry", "linear", says="records geometry wgs84")
    assert compute(pentad, "cover", "cells.geojson", *on) == cells
    pentad.fails("qtm", "cells", write_json(MULTI), says="pentad qtm cover")
