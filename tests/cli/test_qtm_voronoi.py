"""pentad qtm voronoi."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from point_files import EARTH_RADIUS, column, random_points
from qtm_files import (
    read_json,
    read_rows,
    save,
    write,
)
from resources import not_sanitized, peak_bytes

SITES = {
    "one": [[12.5, -70]],
    "duplicates": [[10, 20], [-40, 100], [10, 20], [-40, 100], [5, -170], [5, 190]],
    "poles": [[90, 0], [-90, 33], [90, 120], [-90, 0], [1, 2]],
    "missing": [[np.nan, 0], [3, 4], [0, np.nan], [-50, -60]],
    "many": random_points(300),
}


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def unit_vectors(points):
    lat, lon = np.radians(np.asarray(points, float)).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def brute_force(centers, sites):
    """The first site that is nearest to within rounding, and its angle."""
    a, b = unit_vectors(centers)[:, None], unit_vectors(sites)[None]
    angles = np.arctan2(np.linalg.norm(np.cross(a, b), axis=2), (a * b).sum(axis=2))
    least = np.nanmin(angles, axis=1)
    return (angles <= least[:, None] + 1e-14).argmax(axis=1), least


def centers_of(rows):
    return np.column_stack([column(rows, "center_lat"), column(rows, "center_lon")])


@pytest.mark.parametrize("name", SITES)
def test_each_cell_has_its_nearest_site(pentad, backend, name):
    outputs = ("-o", "n.npy", "-o", "distance=d.npy", "-o", "n.csv", "-o", "sites=s.npy")
    on = ("--level", 4, "--ids", "row-major", "--backend", backend, "--verify")
    report = pentad.json("qtm", "voronoi", save(SITES[name]), *on, *outputs)
    rows = read_rows("n.csv")
    assert [int(row["qtm_row_major_L4"]) for row in rows] == list(range(2048))

    nearest, angles = brute_force(centers_of(rows), SITES[name])
    distances = np.load("d.npy")
    assert np.array_equal(np.load("n.npy"), nearest)
    assert distances == pytest.approx(angles * EARTH_RADIUS, abs=1e-6)  # A millimetre.
    assert np.array_equal(column(rows, "site"), nearest)
    assert np.array_equal(column(rows, "distance_km"), distances)
    assert np.array_equal(np.load("s.npy"), np.bincount(nearest, minlength=len(SITES[name])))
    assert (report["cells"], report["regions"]) == (2048, len(set(nearest)))
    assert report["farthest"]["cell"] == str(distances.argmax())
    assert report["farthest"]["distance"] == distances.max()


def test_pieces_make_one_whole(pentad, tuned_backend):
    sites = SITES["many"][:20]
    on = ("--level", 9, "--backend", tuned_backend, "--verify", "--unit", "rad")
    report = pentad.json("qtm", "voronoi", save(sites), *on, "-o", "n.npy", "-o", "distance=d.npy")
    assert report["verify"]["checked"] == 4096
    places = np.arange(0, 8 * 4**9, 511)
    cells = ("qtm", "cells", save(places, "places.npy"), "--ids", "row-major", "--level", 9)
    pentad(*cells, "-o", "centers.csv")
    nearest, angles = brute_force(centers_of(read_rows("centers.csv")), sites)
    assert np.load("n.npy").shape == np.load("d.npy").shape == (8 * 4**9,)
    assert np.array_equal(np.load("n.npy")[places], nearest)
    assert np.load("d.npy")[places] == pytest.approx(angles, abs=1e-10)
    assert report["farthest"]["distance"] == np.load("d.npy").max()


@pytest.mark.parametrize(
    ("unit", "in_radian"),
    [("km", EARTH_RADIUS), ("m", 1e3 * EARTH_RADIUS), ("deg", 180 / math.pi), ("rad", 1)],
)
def test_distances_carry_their_unit(pentad, unit, in_radian):
    on = ("--level", 1, "--unit", unit, "--geometry", "htm", "-o", "distance=d.csv")
    assert pentad.json("qtm", "voronoi", save([[90, 0]]), *on)["unit"] == unit
    rows = read_rows("d.csv")
    expected = np.radians(90 - column(rows, "center_lat")) * in_radian
    assert column(rows, f"distance_{unit}") == pytest.approx(expected, rel=1e-12)


def test_sites_keep_their_names_in_tables_and_geojson(pentad):
    sites = write('name,lat,lon\nNA,90,0\n"0""7, é",-90,0\n', "a&b.csv")
    outputs = ("n.csv", "n.geojson", "sites=s.csv", "n.svg", "distance=d.svg", "n.png")
    outputs = [word for name in outputs for word in ("-o", name)]
    pentad("qtm", "voronoi", sites, "--level", 0, "--label", "name", *outputs)
    expected = ["NA"] * 4 + ['0"7, é'] * 4
    rows = read_rows("n.csv")
    features = read_json("n.geojson")["features"]
    assert [row["site_name"] for row in rows] == expected
    assert [f["properties"]["site_name"] for f in features] == expected
    assert [f["properties"]["qtm_cell"] for f in features] == [row["qtm_cell"] for row in rows]
    assert [(row["name"], row["cells"]) for row in read_rows("s.csv")] == [
        (expected[0], "4"),
        (expected[4], "4"),
    ]
    for name, words in [("n.svg", "a&b.csv"), ("d.svg", "distance (km)")]:
        assert words in "".join(ElementTree.parse(name).getroot().itertext())


@not_sanitized
def test_memory_does_not_follow_the_cells(pentad):
    on = ("qtm", "voronoi", save(SITES["many"]), "--backend", "cpu", "-o", "n.npy")
    peaks = [peak_bytes(pentad, *on, "--level", level) for level in (9, 10)]
    assert peaks[1] - peaks[0] < 8 * 4**10  # A cell's site and distance take 12 bytes.


@pytest.mark.parametrize(
    ("sites", "args", "says"),
    [
        ("lat,lon\n1,2\n", ("--level", 20, "-o", "n.npy"), ("too large", "35.2 TB")),
        ("lat,lon\n1,2\n", ("--level", 15, "-o", "distance=d.csv"), "too large"),
        ("lat,lon\n1,2\n", ("--level", 29, "-o", "n.png"), "--level 16"),
        ("name,lat,lon\na,1,nan\n", ("--level", 2), "no site"),
        ("lat,lon\n1,2\n120,30\n", ("--level", 2), ("line 3", "swapped")),
        ("lat,lon\n1,2\n", ("--level", 2, "--label", "name"), "choose from lat, lon"),
    ],
)
def test_what_cannot_be_done_is_refused(pentad, sites, args, says):
    pentad.fails("qtm", "voronoi", write(sites), *args, says=says)
