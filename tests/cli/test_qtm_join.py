"""pentad qtm join."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from point_files import as_text, column, random_points
from qtm_files import (
    box,
    collection,
    feature,
    polygon,
    read_json,
    read_rows,
    save,
    write,
    write_json,
)
from resources import not_sanitized, peak_bytes


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_shapes(polygons, names=None):
    names = names or map(str, range(len(polygons)))
    pairs = zip(polygons, names, strict=True)
    return write_json(collection(*(feature(r and polygon(*r), name=name) for r, name in pairs)))


# A box with a hole, one that overlaps it and fills the hole, nothing, and the north's eastern half.
BOXES = [[box(0, 0, 10, 10), box(4, 4, 6, 6)], [box(3, 3, 20, 7)], None, [box(0, 0, 180, 90)]]


def first_box(lat, lon):
    """For points that lie on no edge."""

    def within(west, south, east, north):
        return (west < lon) & (lon < east) & (south < lat) & (lat < north)

    holds = [within(0, 0, 10, 10) & ~within(4, 4, 6, 6), within(3, 3, 20, 7), within(0, 0, 180, 90)]
    return np.select(holds, [0, 1, 3], -1)


def test_points_and_totals_are_written_as_geojson(pentad):
    clockwise = [box(0, 0, 10, 10)[::-1], box(4, 4, 6, 6)]
    shapes = write_shapes([clockwise, None, [box(-20, 0, -10, 10)]], ['"<é>', "NA", "007"])
    points = write("id,lat,lon\n01,1,2\n02,5,5\n03,,\n04,3,345\n")
    outputs = "-o", "points.geojson", "-o", "totals=totals.geojson"
    pentad("qtm", "join", points, shapes, "--property", "name", *outputs)

    found = read_json("points.geojson")["features"]
    assert [f["geometry"] and f["geometry"]["coordinates"] for f in found] == [
        [2, 1],
        [5, 5],
        None,
        [-15, 3],
    ]
    assert [(f["properties"]["id"], f["properties"]["feature"]) for f in found] == [
        ("01", 0),
        ("02", None),
        ("03", None),
        ("04", 2),
    ]

    totals = read_json("totals.geojson")["features"]
    assert [f["properties"] for f in totals] == [
        {"feature": 0, "name": '"<é>', "count": 1},
        {"feature": 1, "name": "NA", "count": 0},
        {"feature": 2, "name": "007", "count": 1},
    ]
    assert totals[1]["geometry"] is None
    [rings] = totals[0]["geometry"]["coordinates"]
    areas = [np.sum(x[:-1] * y[1:] - x[1:] * y[:-1]) / 2 for x, y in map(np.transpose, rings)]
    assert areas == [100, -4]


def test_geojson_has_every_point_of_several_runs(pentad):
    count = 150_000
    points = write("lat,lon\n" + "1.00000001,2.00000001\n" * count)
    pentad("qtm", "join", points, write_shapes(BOXES), "-o", "points.geojson")
    found = read_json("points.geojson")["features"]
    assert [f["properties"]["feature"] for f in found] == [0] * count


@pytest.fixture(scope="module")
def long_table():
    """Rows that take several runs."""
    rows = np.column_stack(
        [random_points(100_000) / 4, np.random.default_rng(3).normal(size=100_000)]
    )
    rows[:, 2] **= 9
    return rows, as_text(rows)


def test_the_airports_lie_in_the_countries_that_shapely_finds(pentad, backend, data, shapely):
    airports = data / "qtm" / "airports.csv"
    countries = data / "qtm" / "ne_110m_admin_0_countries.geojson"
    on = ("--property", "NAME", "--backend", backend, "--verify", "-o", "found.csv")
    report = pentad.json("qtm", "join", airports, countries, *on, "-o", "found.npy")
    rows = read_rows("found.csv")
    lat, lon = column(rows, "lat"), column(rows, "lon")

    features = read_json(countries)["features"]
    expected = np.full(len(rows), -1)
    for number, country in reversed(list(enumerate(features))):
        shape = shapely.geometry.shape(country["geometry"])
        west, south, east, north = shape.bounds
        near = np.flatnonzero((west <= lon) & (lon <= east) & (south <= lat) & (lat <= north))
        prepared = shapely.prepared.prep(shape)
        inside = [prepared.intersects(shapely.geometry.Point(lon[k], lat[k])) for k in near]
        expected[near[np.array(inside, bool)]] = number
    assert np.array_equal(np.load("found.npy"), expected)
    names = [country["properties"]["NAME"] for country in features] + [""]
    assert [row["NAME_2"] for row in rows] == [names[k] for k in expected]
    counts = np.bincount(expected[expected >= 0], minlength=177)
    assert [total["count"] for total in report["totals"]] == counts.tolist()
    assert report["outside"] == (expected < 0).sum()


def test_the_first_polygon_wins_and_holds_its_boundary(pentad, backend):
    text = "lat,lon\n1,1\n5,5\n4,5\n5,10\n5,10.5\n,\n-1,1\n90,0\n1,359\n"
    on = ("--backend", backend, "--verify", "-o", "found.npy", "-o", "totals=counts.npy")
    report = pentad.json("qtm", "join", write(text), write_shapes(BOXES), *on)
    assert np.load("found.npy").tolist() == [0, 1, 0, 0, 1, -1, -1, 3, -1]
    assert np.load("counts.npy").tolist() == [3, 2, 0, 1]
    assert [report[key] for key in ("rows", "missing", "inside", "outside")] == [9, 1, 6, 2]


def test_a_long_table_keeps_its_rows_and_has_exact_totals(pentad, backend, long_table):
    rows, text = long_table
    on = ("--value", "v", "--backend", backend, "--verify", "-o", "totals=totals.csv")
    outputs = ("-o", "found.npy", "-o", "-")
    done = pentad("qtm", "join", "-", write_shapes(BOXES), *on, *outputs, stdin=text)
    expected = first_box(rows[:, 0], rows[:, 1])
    assert np.array_equal(np.load("found.npy"), expected)
    added = ["feature", *(str(k) if k >= 0 else "" for k in expected)]
    lines = [f"{line},{end}" for line, end in zip(text.splitlines(), added, strict=True)]
    assert done.stdout.splitlines() == lines

    totals = read_rows("totals.csv")
    twice = write(text + text.partition("\n")[2])
    pentad("qtm", "join", twice, "in.geojson", "--backend", backend, "--verify", "-o", "twice.npy")
    assert np.array_equal(np.load("twice.npy"), np.tile(expected, 2))
    assert column(totals, "sum").tolist() == [math.fsum(rows[expected == k, 2]) for k in range(4)]
    assert float(totals[3]["min"]) == rows[expected == 3, 2].min()
    assert (totals[2]["count"], totals[2]["mean"]) == ("0", "")


def test_many_features_each_get_their_points(pentad):
    shapes = write_shapes([[box(k, 0, k + 1, 1)] for k in range(129)])
    points = save([[0.5, k + 0.5, k] for k in range(129)])
    pentad("qtm", "join", points, shapes, "--statistic", "max", "-o", "totals=t.npy", "-o", "p.csv")
    assert np.load("t.npy").tolist() == list(range(129))
    assert read_rows("p.csv")[7] == {"lat": "0.5", "lon": "7.5", "value": "7", "feature": "7"}


def test_text_stays_text(pentad):
    names = ["NA", "007", 'Côte "d\'Ivoire", 東京', "two\nlines", "<b>&", "1,5", "1e5"]
    shapes = write_shapes([[box(k, 0, k + 1, 1)] for k in range(len(names))], names)
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    text = "code,lat,lon,<v>\n" + "".join(f"{q},0.5,{k}.5,{k}\n" for k, q in enumerate(quoted))
    on = ("--property", "name", "--value", "<v>", "-o", "p.csv", "-o", "totals=t.csv")
    report = pentad.json("qtm", "join", write(text), shapes, *on, "-o", "totals=t.svg")
    assert [total["label"] for total in report["totals"]] == names
    assert [row["name"] for row in read_rows("t.csv")] == names
    rows = read_rows("p.csv")
    assert [row["code"] for row in rows] == [row["name"] for row in rows] == names
    assert "mean of <v>" in "".join(ElementTree.parse("t.svg").getroot().itertext())


def test_a_property_named_like_a_statistic_gets_another_heading(pentad):
    shapes = write_json(feature(polygon(box(0, 0, 2, 2)), count="many"))
    pentad("qtm", "join", save([[1, 1]]), shapes, "--property", "count", "-o", "totals=t.csv")
    assert read_rows("t.csv") == [{"feature": "0", "label": "many", "count": "1"}]


def test_text_like_a_decimal_comma_is_kept_in_any_run(pentad):
    text = "tags,lat,lon\n" + "old,1.5,2.5\n" * 1000 + ",1.5000000000,2.500000000\n" * 200_000
    points = write(text + '"3,4",1.5,2.5\n')
    done = pentad("qtm", "join", points, write_shapes(BOXES), "-o", "-")
    assert done.stdout.endswith('\n"3,4",1.5,2.5,0\n')


@not_sanitized
def test_memory_does_not_follow_the_rows(pentad, long_table):
    rows, text = long_table
    on = (write_shapes(BOXES), "--backend", "cpu", "-o", "p.csv", "-o", "p.npy")
    peaks = [
        peak_bytes(pentad, "qtm", "join", write(text + text.partition("\n")[2] * times), *on)
        for times in (1, 10)
    ]
    assert peaks[1] - peaks[0] < 4 * 9 * len(rows)  # Its feature alone takes 8 bytes.


def test_bad_input_is_refused_and_nothing_is_written(pentad, long_table):
    shapes = write_shapes(BOXES)
    points = write(long_table[1] + "151.2,-33.8,1\n")
    on = ("qtm", "join", points, shapes, "-o", "p.csv", "-o", "p.npy")
    pentad.fails(*on, says=("line 100002", "swapped"))
    pentad.fails(*on, "--property", "title", says="name")
    pentad.fails(*on, "--statistic", "sum", status=2, says="--value")
    pentad.fails("qtm", "join", shapes, points, says="GeoJSON")
