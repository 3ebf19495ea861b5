"""pentad qtm cover."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from qtm_files import (
    GEOMETRIES,
    SPELLINGS,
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
    write_json,
)

MODES = ["inside", "center", "touching"]
EARTH_KM = 6371.0071809184747
FRAME = polygon(box(-20.3, -15.1, 41.7, 33.9), box(1.1, 2.3, 19.7, 17.9))
TWO_BOXES = collection(
    feature(polygon(box(0.1, 0.1, 20.1, 20.1)), name="west"),
    feature(None, name="nowhere"),
    feature(polygon(box(10.1, 0.1, 30.1, 20.1)), name="east"),
)


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def centers(pentad, level, geometry="equal-area"):
    pentad("qtm", "cells", *globe(level), "--geometry", geometry, "-o", "centers=centers.npy")
    return np.load("centers.npy").T


def covered(pentad, *args):
    return compute(pentad, "cover", *args, "--ids", "row-major")


# ---- Right answers ----


def test_the_countries_have_their_counts(pentad, backend, data):
    countries = data / "qtm" / "ne_110m_admin_0_countries.geojson"
    golden = read_rows(data / "qtm" / "golden_cover.csv")
    report = pentad.json("qtm", "cover", countries, "--level", 8, "--property", "NAME", "--verify",
                         "--backend", backend, "-o", "cells.csv", "-o", "cells.npy",
                         "-o", "features=features.csv")  # fmt: skip
    expected = [(int(row["feature"]), row["name"], int(row["cells_level8"])) for row in golden]
    assert [(f["feature"], f["label"], f["cells"]) for f in report["features"]] == expected
    assert [tuple(row.values()) for row in read_rows("features.csv")] == [
        tuple(row.values()) for row in golden
    ]
    assert (report["cells"], report["notes"], report["verify"]["passed"]) == (151378, [], True)
    rows = read_rows("cells.csv")
    assert Counter(row["NAME"] for row in rows) == {name: n for _, name, n in expected if n}
    assert sorted(int(row["qtm_cell"], 16) for row in rows) == np.load("cells.npy").tolist()


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize(
    "sides",
    [
        (-180, 70.1, 180, 90),
        (-180, -84, 180, -74),
        (-170, -30.1, 170, 40.1),
        (170, -20.1, 190, 5.1),
    ],
    ids=["cap", "band", "wide box", "across the antimeridian"],
)
def test_a_box_has_the_cells_whose_centres_it_holds(pentad, geometry, sides):
    west, south, east, north = sides
    lat, lon = centers(pentad, 5, geometry)
    held = np.flatnonzero((south <= lat) & (lat <= north) & ((lon - west) % 360 <= east - west))
    assert len(held) > 50
    for ring in (box(*sides), box(*sides)[::-1]):
        found = covered(pentad, write_json(polygon(ring)), "--level", 5, "--geometry", geometry)
        assert found == held.tolist()


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_the_modes_agree_with_shapely(pentad, shapely, geometry):
    grid = ("--geometry", geometry)
    pentad("qtm", "cells", *globe(4), *grid, "-o", "globe.geojson")
    cells = [shapely.geometry.shape(f["geometry"]) for f in read_json("globe.geojson")["features"]]
    frame = shapely.prepared.prep(shapely.geometry.shape(FRAME))
    for mode, test in [("inside", frame.covers), ("touching", frame.intersects)]:
        found = covered(pentad, write_json(FRAME), "--level", 4, "--mode", mode, *grid)
        assert found == [k for k, cell in enumerate(cells) if test(cell)]


def test_a_polygon_smaller_than_a_cell_is_touched_only(pentad):
    on = (write_json(polygon(box(-0.002, 51.477, -0.001, 51.478))), "--level", 5)
    assert covered(pentad, *on, "--mode", "touching") == [3296]
    for mode in ("inside", "center"):
        report = pentad.json("qtm", "cover", *on, "--mode", mode, "-o", "none.csv",
                             "-o", "none.npy", "-o", "none.geojson", "-o", "none.png")  # fmt: skip
        assert report["cells"] == 0
        assert has_note(report, "--mode touching")
        assert Path("none.csv").read_text() == "feature,qtm_cell\n"
        assert np.load("none.npy").shape == (0,)
        assert read_json("none.geojson")["features"] == []


@pytest.mark.parametrize(("lat", "lon"), [(51.5, -0.1), (-33.9, 179), (-90, 0), (80, 350)])
def test_a_circle_has_the_cells_whose_centres_are_near(pentad, lat, lon):
    north, east = np.radians(centers(pentad, 5))
    cosines = np.sin(north) * np.sin(np.radians(lat)) + np.cos(north) * np.cos(
        np.radians(lat)
    ) * np.cos(east - np.radians(lon))
    inside, center, touching = (
        covered(pentad, "--circle", f"{lat},{lon},2000km", "--level", 5, "--mode", mode)
        for mode in MODES
    )
    assert center == np.flatnonzero(cosines >= np.cos(2000 / EARTH_KM)).tolist()
    assert set(inside) <= set(center) <= set(touching) != set(inside)


@pytest.mark.parametrize(
    ("radius", "radians"),
    [("50km", 50 / EARTH_KM), ("500m", 0.5 / EARTH_KM), ("2mi", 3.218688 / EARTH_KM),
     ("2 nmi", 3.704 / EARTH_KM), ("1.5deg", np.pi / 120), ("90arcmin", np.pi / 120),
     ("36arcsec", np.pi / 18000), ("0.1rad", 0.1), ("0", 0)],
)  # fmt: skip
def test_a_radius_has_a_unit(pentad, radius, radians):
    circle = pentad.json("qtm", "cover", "--circle", f"-1,-2,{radius}", "--level", 1)["circle"]
    assert circle == pytest.approx({"lat": -1, "lon": -2, "radius_deg": np.degrees(radians)})


def test_the_globe_is_counted_at_the_finest_level(pentad):
    report = pentad.json("qtm", "cover", "--circle", "0,0,180deg", "--level", 29, "--compact")
    assert (report["cells"], report["compact_cells"]) == (8 * 4**29, 8)
    assert report["area_km2"] == pytest.approx(4 * np.pi * EARTH_KM**2)


def test_a_cone_search_finds_every_star_in_ranges_of_finer_ids(pentad):
    random = np.random.default_rng(5)
    dec, ra = random.uniform(38, 44, 2000), random.uniform(7, 14, 2000)
    stars = save(np.column_stack([dec, ra]))
    ids = np.array(compute(pentad, "index", stars, "--level", 20, "--geometry", "htm"))
    done = pentad("qtm", "cover", "--circle", "41.27,10.68,1deg", "--level", 8, "--geometry", "htm",
                  "--mode", "touching", "-o", "cone.csv")  # fmt: skip
    assert "latitude 41.27 and longitude 10.68" in done.stdout
    pentad("qtm", "cells", "cone.csv", "--expand", 20, "-o", "ranges=r.npy")
    first, last = np.load("r.npy").T
    found = ((first <= ids[:, None]) & (ids[:, None] <= last)).any(axis=1)
    degrees = np.hypot(dec - 41.27, (ra - 10.68) * np.cos(np.radians(41.27)))
    assert found[degrees < 1].all()
    assert not found[degrees > 1.7].any()


# ---- Outputs ----


def test_shared_cells_count_once_and_are_listed_for_each_feature(pentad):
    report = pentad.json("qtm", "cover", write_json(TWO_BOXES), "--level", 5, "--property", "NAME",
                         "-o", "c.csv", "-o", "c.npy", "-o", "c.geojson",
                         "-o", "features=f.npy")  # fmt: skip
    rows = read_rows("c.csv")
    counts = [sum(row["name"] == name for row in rows) for name in ("west", "nowhere", "east")]
    assert counts == [f["cells"] for f in report["features"]] == np.load("f.npy").tolist()
    distinct = sorted({int(row["qtm_cell"], 16) for row in rows})
    assert np.load("c.npy").tolist() == distinct
    assert report["cells"] == len(distinct) < len(rows)
    assert has_note(report, "features share cells")
    assert [f["properties"] for f in read_json("c.geojson")["features"]] == [
        {**row, "feature": int(row["feature"])} for row in rows
    ]


@pytest.mark.parametrize("name", ["Cells", "feature", "qtm_htm"])
def test_a_property_named_like_a_column_is_the_label(pentad, name):
    shapes = write_json(feature(FRAME, **{name: "frame"}))
    report = pentad.json("qtm", "cover", shapes, "--level", 3, "--property", name,
                         "-o", "c.csv", "-o", "features=f.csv")  # fmt: skip
    assert (report["property"], report["features"][0]["label"]) == (name, "frame")
    assert read_rows("f.csv") == [{"feature": "0", "label": "frame", "cells": str(report["cells"])}]
    assert list(read_rows("c.csv")[0]) == ["feature", "label", "qtm_cell"]


@pytest.mark.parametrize("ids", SPELLINGS)
def test_every_form_holds_the_same_cells(pentad, ids):
    on = (write_json(FRAME), "--level", 9, "--geometry", "linear", "--ids", ids)
    cells = compute(pentad, "cover", *on, "-o", "ranges=ranges.npy", "-o", "ranges=ranges.csv")
    assert len(cells) > 2**17
    step = 2 ** (59 - 18) if ids == "native" else 1
    assert [k for a, b in np.load("ranges.npy") for k in range(a, b + 1, step)] == cells
    assert compute(pentad, "cells", "ranges.csv", "--expand", 9) == cells
    if ids != "row-major":
        report = pentad.json("qtm", "cover", *on, "--compact", "-o", "compact.csv")
        assert report["compact_cells"] == len(read_rows("compact.csv")) < report["cells"] / 10
        assert compute(pentad, "cells", "compact.csv", "--expand", 9) == cells


def test_a_cover_is_piped_with_its_grid(pentad):
    on = ("--circle", "10,20,3deg", "--level", 6, "--geometry", "wgs84", "--ids", "row-major")
    report = pentad.json("qtm", "cells", "-", stdin=pentad("qtm", "cover", *on, "-o", "-").stdout)
    assert (report["level"], report["geometry"], report["ids"]) == (6, "wgs84", "row-major")
    assert report["rows"] == pentad.json("qtm", "cover", *on)["cells"]


def test_maps_are_drawn(pentad):
    shapes = write_json(FRAME, "a<b>.geojson")
    pentad("qtm", "cover", shapes, "--level", 6, "-o", "map.png", "-o", "map.svg", "-o", "c.npy")
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")
    assert "a&lt;b&gt;.geojson: level 6, center" in Path("map.svg").read_text()


# ---- Refusals ----


@pytest.mark.parametrize("output", ["c.npy", "c.csv", "c.geojson", "-"])
def test_a_cover_too_large_to_write_says_how_large(pentad, output):
    north = write_json(polygon(box(-180, 0, 180, 90)))
    says = ["too large", f"{4 * 4**26:.3g} cells", "--compact", "coarser level"]
    pentad.fails("qtm", "cover", north, "--level", 26, "-o", output, says=says)


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ((), "SHAPES or --circle"),
        (("in.geojson", "--circle", "1,2,3km"), "just one of"),
        (("--circle", "1,2"), "LAT,LON,RADIUS"),
        (("--circle", "1,2,50"), "with a unit"),
        (("--circle", "1,2,-5km"), "0 or more"),
        (("--circle", "1,2,5parsec"), "with a unit"),
        (("--circle", "151,-33,5km"), "swapped"),
        (("--circle", "1,400,5km"), "-180 to 360"),
        (("--circle", "1,2,50nm"), "nmi"),
        (("--circle", "1,2,3km", "--property", "name"), "no features"),
        (("in.geojson", "--compact", "--ids", "row-major"), "mixes levels"),
        (("in.geojson", "--geometry", "htm"), "0 to 24"),
    ],
)
def test_bad_usage_is_refused(pentad, args, says):
    write_json(FRAME)
    pentad.fails("qtm", "cover", *args, "--level", 25, "-o", "out.npy", status=2, says=says)


def test_an_array_is_no_shape(pentad):
    pentad.fails("qtm", "cover", save(np.zeros((4, 2))), "--level", 3, says="GeoJSON")
