"""pentad qtm bin, and the stream of points that it shares with join."""

import gzip
import math
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from point_files import EARTH_RADIUS, as_text, column, random_points
from qtm_files import (
    has_note,
    read_json,
    read_rows,
    save,
    write,
)
from resources import not_sanitized, peak_bytes

GREENWICH, SYDNEY = "0x1bfb000000000000", "0x29a1000000000000"  # At level 5.
SMALL = "lat,lon,v\n51.4779,-0.0015,1\n-33.8568,151.2153,\n,,7\n51.4779,359.9985,2.5\n"


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wild_rows(count):
    """Points with values of any size, whose floating sum would depend on their order."""
    rng = np.random.default_rng(2)
    values = rng.normal(size=count) * 10.0 ** rng.integers(-12, 12, count)
    return np.column_stack([random_points(count), values])


def cells_of(pentad, points, *grid):
    pentad("qtm", "index", save(points, "points.npy"), *grid, "-o", "index.npy")
    return np.load("index.npy")


def binned(pentad, *args, **options):
    """The table's text."""
    return pentad("qtm", "bin", *args, "--level", 2, "-o", "-", **options).stdout


@pytest.fixture(scope="module")
def long_table():
    """Rows that take several runs as text and as an array."""
    rows = wild_rows(180_000)
    return rows, as_text(rows)


# ---- Right answers ----


def test_the_airports_occupy_their_cells(pentad, backend, data):
    on = ("qtm", "bin", data / "qtm" / "airports.csv", "--backend", backend, "--verify")
    pentad(*on, "--level", 0, "-o", "octants.npy")
    assert np.load("octants.npy").tolist() == [4006, 1134, 8200, 7777, 1185, 2138, 87, 3764]
    reports = [pentad.json(*on, "--level", level, "--value", "elevation") for level in (4, 8, 12)]
    assert [report["cells"] for report in reports] == [916, 18447, 28145]
    assert reports[0]["fullest"]["count"] == 714
    assert all(report["points"] == 28291 and report["verify"]["passed"] for report in reports)


def test_every_statistic_is_exact_in_any_order(pentad, backend):
    rows = wild_rows(3000)
    on = ("--value", "v", "--backend", backend, "--verify")
    text = binned(pentad, write(as_text(rows)), *on)
    assert binned(pentad, write(as_text(rows[rows[:, 2].argsort()])), *on) == text

    table = read_rows(write(text, "bins.csv"))
    cells = cells_of(pentad, rows[:, :2], "--level", 2)
    assert [int(row["qtm_cell"], 16) for row in table] == np.unique(cells).tolist()
    for row in table:
        values = rows[cells == int(row["qtm_cell"], 16), 2].tolist()
        assert int(row["count"]) == int(row["value_count"]) == len(values)
        assert float(row["sum"]) == math.fsum(values)
        assert float(row["mean"]) == float(sum(map(Fraction, values)) / len(values))
        assert (float(row["min"]), float(row["max"])) == (min(values), max(values))
    area = 4 * math.pi * EARTH_RADIUS**2 / 128
    assert column(table, "density_per_km2") == pytest.approx(column(table, "count") / area, 1e-14)
    centers = np.column_stack([column(table, "center_lat"), column(table, "center_lon")])
    assert np.array_equal(cells_of(pentad, centers, "--level", 2), np.unique(cells))


@pytest.mark.parametrize(
    "grid", [(), ("--geometry", "htm"), ("--geometry", "linear", "--ids", "dutton")]
)
def test_arrays_are_dense_in_row_major_order_or_sparse(pentad, grid):
    rows = wild_rows(2000)
    grid = ("--level", 9, *grid)  # Several pieces.
    outputs = ("max.npy", "count=count.npy", "cells=cells.npy", "values=values.npy")
    outputs = [word for name in outputs for word in ("-o", name)]
    pentad("qtm", "bin", save(rows), *grid, "--statistic", "max", *outputs)

    places = cells_of(pentad, rows[:, :2], *grid[:4], "--ids", "row-major")
    greatest = np.full(8 * 4**9, np.nan)
    np.fmax.at(greatest, places, rows[:, 2])
    assert np.array_equal(np.load("max.npy"), greatest, equal_nan=True)
    assert np.array_equal(np.load("count.npy"), np.bincount(places, minlength=8 * 4**9))
    cells, first = np.unique(cells_of(pentad, rows[:, :2], *grid), return_index=True)
    assert np.array_equal(np.load("cells.npy"), cells)
    assert np.array_equal(np.load("values.npy"), greatest[places[first]])


def test_the_finest_level_needs_no_dense_table(pentad, backend):
    points = save(random_points(50).repeat(2, axis=0))
    pentad("qtm", "bin", points, "--level", 29, "--backend", backend, "-o", "values=counts.npy")
    assert np.load("counts.npy").tolist() == [2] * 50


def test_what_is_missing_or_beyond_180_is_counted_and_said(pentad):
    report = pentad.json("qtm", "bin", write(SMALL), "--level", 5, "--value", "v", "-o", "b.csv")
    counted = [report[key] for key in ("rows", "missing", "points", "missing_values", "cells")]
    assert counted == [4, 1, 3, 1, 2]
    assert (report["fullest"]["cell"], report["fullest"]["count"]) == (GREENWICH, 2)
    assert report["longitude_range"] == [-180, 360]
    for words in ("0 to 360", "1 of 4 rows had no coordinates", "1 point had no value"):
        assert has_note(report, words)
    keys = ("qtm_cell", "count", "value_count", "sum", "mean", "min", "max")
    assert [[row[key] for key in keys] for row in read_rows("b.csv")] == [
        [GREENWICH, "2", "2", "3.5", "1.75", "1", "2.5"],
        [SYDNEY, "1", "0", "0", "", "", ""],
    ]


@pytest.mark.parametrize("verb", ["index", "bin", "voronoi"])
@pytest.mark.parametrize(("longitude", "said"), [(180, [-180, 180]), (181, [0, 360])])
def test_the_range_of_longitudes_is_in_the_json(pentad, verb, longitude, said):
    report = pentad.json("qtm", verb, save([[1, longitude]]), "--level", 1)
    assert report["longitude_range"] == said


def test_geojson_and_maps_hold_the_bins(pentad):
    outputs = ("-o", "b.geojson", "-o", "mean.svg", "-o", "density=d.png")
    name = write(SMALL.replace(",v", ",a<b&c"), "x&y.csv")
    pentad("qtm", "bin", name, "--level", 5, "--value", "a<b&c", *outputs)
    features = read_json("b.geojson")["features"]
    found = [[f["properties"][key] for key in ("qtm_cell", "count", "mean")] for f in features]
    assert found == [[GREENWICH, 2, 1.75], [SYDNEY, 1, None]]
    text = "".join(ElementTree.parse("mean.svg").getroot().itertext())
    assert "mean of a<b&c" in text
    assert "x&y.csv" in text
    assert Path("d.png").read_bytes().startswith(b"\x89PNG")


def test_no_points_give_empty_bins(pentad):
    outputs = ("-o", "b.csv", "-o", "b.npy", "-o", "b.png", "-o", "b.geojson", "--verify")
    report = pentad.json("qtm", "bin", save(np.zeros((0, 2))), "--level", 0, *outputs)
    assert (report["cells"], report["fullest"]) == (0, None)
    assert read_rows("b.csv") == []
    assert np.load("b.npy").tolist() == [0] * 8


# ---- Streams ----


def test_any_form_of_a_long_input_gives_the_same_bins(pentad, long_table):
    rows, text = long_table
    expected = binned(pentad, save(rows), "--verify")
    total = column(read_rows(write(expected, "bins.csv")), "count").sum()
    assert total == len(rows)

    value = ("--value", 3)
    assert binned(pentad, write(text), *value, "--verify") == expected
    assert binned(pentad, "-", *value, stdin=text.replace("\n", "\r\n")) == expected
    assert binned(pentad, "-", *value, stdin=text.partition("\n")[2]) == expected
    assert binned(pentad, "-", *value, stdin=text.replace(",", ";").replace(".", ",")) == expected
    assert binned(pentad, "-", *value, stdin=gzip.compress(text.encode(), 1)) == expected
    for array in (rows, np.asfortranarray(rows.astype(">f8"))):
        assert binned(pentad, save(array)) == expected
        assert binned(pentad, "-", stdin=Path("in.npy").read_bytes()) == expected
    parts = write(as_text(rows[:100, [1, 0, 2]], "lon,lat,v")), save(rows[100:])
    assert binned(pentad, *parts, *value, "--verify") == expected


@pytest.mark.parametrize(
    ("odd", "last", "outcome"),
    [
        (b"", b"", 0),
        (b"\n# 1,2,3,4\n", b"", 0),
        (b",,,,\n,,,7,\n", b"", 2),
        (b"a,1.5,2.5,1e3,\ra,1.5,2.5,NA,\r\n", b"", 2),
        (b'"a\n' + b"a,1.5,2.5,3,\n" * 15_000 + b'b",1.5,2.5,3,\n', b"", 1),
        (b"x" * 300_000 + b",1.5,2.5,3,\n", b"", 1),
        (b"Z\xfcrich,1.5,2.5,3,\n", b"", 1),
        (b"Total,1.5,2.5,3,\n", b"Total,1.5,2.5,3,\n", 2),
        (b"", b"Total,1.5,2.5,3,\n", "may be a row of totals"),
        (b"a,1.5,2.5,3.5,\n", b'a,1.5,2.5,"3,5",\n', "mixes points and commas"),
        (b"a,1.5,2.5,3,stray\n", b"", "line 100002: cell 5 has a value"),
        (b"a,1.5,2.5,3\na,1.5,2.5,3,4,\n", b"", "line 100002"),
        (b"a,95,2.5,3,\n", b"", "line 100002 (row 100001): latitude 95"),
        (b"a\0,1.5,2.5,3,\n", b"", "is zero"),
    ],
    ids=range(14),
)
def test_an_odd_line_amid_a_plain_file_means_what_it_does_in_a_pipe(pentad, odd, last, outcome):
    """All threads skim a file, and a pipe is read line by line."""
    plain = b"".join(
        b"place number %d,%d.25000,-%d.50000,%d,\n" % (k, k % 90, k % 180, k) for k in range(1000)
    )
    text = b"name,lat,lon,v,\n" + plain * 100 + odd + plain * 70 + last
    Path("in.csv").write_bytes(text)
    on = ("--level", 3, "--value", "v")
    if isinstance(outcome, str):
        pentad.fails("qtm", "bin", "in.csv", *on, says=outcome)
        return
    from_file = pentad.json("qtm", "bin", "in.csv", *on, "-o", "file.csv")
    from_pipe = pentad.json("qtm", "bin", "-", *on, "-o", "pipe.csv", stdin=text)
    assert from_file["rows"] == from_pipe["rows"] == 170_000 + outcome
    assert len(from_file["notes"]) == len(from_pipe["notes"])
    assert read_rows("file.csv") == read_rows("pipe.csv")


def test_empty_rows_count_inside_the_data_and_not_below_it(pentad):
    gap = ",,,,,,,,,\n" * 300_000
    row = "1.5,2.5,a,b,c,d,e,f,g,h\n" * 1000
    text = "lat,lon,a,b,c,d,e,f,g,h\n" + row + gap + row * 100 + gap
    report = pentad.json("qtm", "bin", write(text), "--level", 0)
    assert (report["points"], report["missing"]) == (101_000, 300_000)


def test_a_late_fault_names_its_row(pentad, long_table):
    rows, text = long_table
    on = ("--level", 2, "-o", "b.csv")
    says = ("line 180003 (row 180001): latitude 151.2", "swapped")
    pentad.fails("qtm", "bin", write(text + "\n151.2,-33.8,1\n"), *on, says=says)
    says = 'line 180002, column v: "high"'
    pentad.fails("qtm", "bin", write(text + "1,2,high\n"), *on, "--value", "v", says=says)
    array = save(np.vstack([rows, [0, 400, 0]]))
    pentad.fails("qtm", "bin", array, *on, says="row 180000 (counting from 0): longitude 400")
    whole = Path(save(rows)).read_bytes()
    pentad.fails("qtm", "bin", "-", *on, stdin=whole[:-8], says="truncated")
    pentad.fails("qtm", "bin", "-", *on, stdin=whole + b"more", says="4 bytes follow")


@not_sanitized
@pytest.mark.parametrize("kind", ["csv", "npy"])
def test_memory_does_not_follow_the_rows(pentad, long_table, kind):
    rows, text = long_table
    peaks = []
    for times in (5, 12):
        if kind == "csv":
            name = write(text + text.partition("\n")[2] * times)
        else:
            name = save(np.tile(rows, (times + 1, 1)))
        on = ("--level", 4, "--value", 3, "--backend", "cpu")
        peaks.append(peak_bytes(pentad, "qtm", "bin", name, *on))
    assert peaks[1] - peaks[0] < 4 * 7 * len(rows)  # To hold a row takes 24 bytes.


# ---- Refusals ----


@pytest.mark.parametrize(
    ("args", "status", "says"),
    [
        (("--level", 14, "-o", "b.npy"), 1, ("17.2 GB", "-o cells=")),
        (("--level", 20, "-o", "b.npy"), 1, "70.4 TB"),
        (("--level", 29, "-o", "density=b.npy"), 1, "too large"),
        (("--level", 3, "--statistic", "sum"), 2, "--value"),
        (("--level", 3, "-o", "mean=m.png"), 2, "--value"),
        (("--level", 3, "--value", "height"), 1, "choose from lat, lon, v"),
        (("--level", 25, "--geometry", "htm"), 2, "0 to 24"),
        (("in.npy", "--level", 3), 1, "in.npy: has values, unlike the files before it"),
    ],
)
def test_what_cannot_be_done_is_refused(pentad, args, status, says):
    save(np.zeros((1, 3)))
    pentad.fails("qtm", "bin", write(SMALL), *args, status=status, says=says)
