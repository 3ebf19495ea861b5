"""pentad qtm, through the command."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from qtm_files import compute, read_rows, save, write

# Version 1 of the ids at level 29, worked out in exact fractions: poles, borders, a point in each
# octant, and pairs of adjacent doubles with an edge between them. It must never change.
VERSION_1 = Path(__file__).parents[1] / "qtm" / "ids_v1.csv"

# Greenwich and Sydney, and their cells at level 5.
POINTS = [[51.4779, -0.0015], [-33.8568, 151.2153]]
NATIVE = ["0x1bfb000000000000", "0x29a1000000000000"]
ROW_MAJOR = [3296, 5574]
ROW_MAJOR_NEIGHBORS = [[3295, 196, 3326], [5573, 5575, 5532]]
EDGES = ("left", "right", "base")


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hex_edges(rows):
    return [[int(row[edge], 16) for edge in EDGES] for row in rows]


# ---- Right answers ----


def test_version_1_of_the_ids_stands(pentad, backend):
    rows = read_rows(VERSION_1)
    on = (VERSION_1, "--level", "29", "--backend", backend)
    assert compute(pentad, "index", *on) == [int(row["native"], 16) for row in rows]
    assert compute(pentad, "index", *on, "--ids", "row-major") == [
        int(row["row_major"]) for row in rows
    ]
    assert compute(pentad, "neighbors", *on, "--column", "native") == hex_edges(rows)


def test_golden_ids_and_neighbors(pentad, backend, data):
    path = data / "qtm" / "golden_native.csv"
    rows = read_rows(path)
    on = (path, "--backend", backend)
    for level in (20, 29):
        expected = [int(row[f"equal_area_id{level}"], 16) for row in rows]
        assert compute(pentad, "index", *on, "--level", str(level)) == expected
    assert compute(pentad, "index", *on, "--level", "20", "--ids", "row-major") == [
        int(row["octant"]) * 4**20 + int(row["row"]) ** 2 + int(row["col"]) for row in rows
    ]
    assert compute(pentad, "neighbors", *on, "--column", "equal_area_id20") == hex_edges(rows)


def test_airports_fall_in_their_octants_and_cells(pentad, backend, data):
    on = (data / "qtm" / "airports.csv", "--backend", backend)
    octants = [4006, 1134, 8200, 7777, 1185, 2138, 87, 3764]
    assert pentad.json("qtm", "index", *on, "--level", "29")["octants"] == octants
    for level, occupied in [(4, 916), (8, 18447), (12, 28145)]:
        cells = compute(pentad, "index", *on, "--level", str(level), "--ids", "row-major")
        assert np.bincount(np.array(cells) // 4**level).tolist() == octants
        assert len(set(cells)) == occupied


def test_airports_keep_their_columns_through_both_commands(pentad, data):
    path = data / "qtm" / "airports.csv"
    pentad("qtm", "index", path, "--level", "12", "-o", "cells.csv", "-o", "cells.npy")
    pentad("qtm", "neighbors", "cells.csv", "-o", "neighbors.csv")
    rows = read_rows("neighbors.csv")
    assert hex_edges(rows) == compute(pentad, "neighbors", "cells.npy")
    added = ("qtm_cell", *EDGES)
    kept = [{key: row[key] for key in row if key not in added} for row in rows]
    assert kept == [{key: text.strip() for key, text in row.items()} for row in read_rows(path)]


def test_the_example_finds_every_edge_of_level_8(pentad):
    output = pentad.example("qtm")
    assert "524288 cells of level 8 share 786432 edges; verified 524288 cells" in output
    assert output.splitlines()[1].split() == ["0", "196608", "65536", "2"]


# ---- Points as people save them ----


@pytest.mark.parametrize(
    "text",
    [
        "lat,lon\n51.4779,-0.0015\n-33.8568,151.2153\n",
        "name;Longitude;Latitude\r\nGreenwich;-0,0015;51,4779\r\nSydney;151,2153;-33,8568\r\n",
        "LNG\tLat (deg)\n-0.0015\t51.4779\n151.2153\t-33.8568\n",
        "platform,stop_lon,stop_lat\n1,-0.0015,51.4779\n2,151.2153,-33.8568\n",
        "decimalLatitude,decimalLongitude\n51.4779,-0.0015\n-33.8568,151.2153\n",
        "long_name,lat,lon\na,51.4779,-0.0015\nb,-33.8568,151.2153\n",
        "51.4779 -0.0015\n-33.8568 151.2153\n",
    ],
)
def test_columns_are_found_and_named(pentad, text):
    report = pentad.json("qtm", "index", write(text), "--level", "5")
    assert report["preview"] == NATIVE
    assert "latitude is column" in report["notes"][0]


def test_columns_can_be_chosen(pentad):
    table = write("x,y,lat\n-0.0015,51.4779,0\n151.2153,-33.8568,0\n")
    array = save(np.array(POINTS)[:, [1, 1, 0]])
    for args in [(table, "--lat", "y", "--lon", "1"), (array, "--lat", "3", "--lon", "2")]:
        assert pentad.json("qtm", "index", *args, "--level", "5")["preview"] == NATIVE


@pytest.mark.parametrize(("dtype", "order"), [("<f8", "C"), (">f8", "F"), ("<f4", "C")])
def test_arrays_of_any_layout(pentad, dtype, order):
    path = save(np.array(POINTS, dtype=dtype, order=order))
    assert compute(pentad, "index", path, "--level", "5", "--ids", "row-major") == ROW_MAJOR


def test_gzip_and_standard_input(pentad):
    text = "lat,lon\n51.4779,-0.0015\n"
    Path("in.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert NATIVE[0] in pentad("qtm", "index", "in.csv.gz", "--level", "5").stdout
    assert NATIVE[0] in pentad("qtm", "index", "-", "--level", "5", stdin=text).stdout


def test_an_array_without_points_gives_empty_results(pentad):
    assert compute(pentad, "index", save(np.zeros((0, 2))), "--level", "3") == []
    assert compute(pentad, "neighbors", save(np.zeros(0, np.int64))) == []


def test_longitudes_to_360_are_accepted_and_said_to_be(pentad):
    report = pentad.json("qtm", "index", write("lat,lon\n51.4779,359.9985\n"), "--level", "5")
    assert report["preview"] == NATIVE[:1]
    assert any("0 to 360" in note for note in report["notes"])


@pytest.mark.parametrize(("ids", "none"), [("native", 0), ("row-major", -1)])
@pytest.mark.parametrize("output", ["cells.csv", "cells.tsv", "cells.txt", "cells.npy"])
def test_rows_without_coordinates_are_counted_and_stay_in_place(pentad, ids, none, output):
    path = write("name,lat,lon\na,,\nb,51.4779,-0.0015\nc,NA,3\n,,\ne,4,nan\n")
    spelled = ("--level", "5", "--ids", ids)
    report = pentad.json("qtm", "index", path, *spelled, "-o", output)
    assert (report["rows"], report["missing"], sum(report["octants"])) == (5, 4, 1)
    assert any("4 of 5 rows had no coordinates" in note for note in report["notes"])
    neighbors = compute(pentad, "neighbors", output, *spelled)
    assert [row == [none] * 3 for row in neighbors] == [True, False, True, True, True]


def test_a_spreadsheets_empty_rows_below_the_data_are_not_points(pentad):
    path = write("name,lat,lon\nb,51.4779,-0.0015\n,,\n,,\n")
    assert compute(pentad, "index", path, "--level", 5, "--ids", "row-major") == ROW_MAJOR[:1]


# ---- From index to neighbors ----


@pytest.mark.parametrize("text", ["51.4779,-0.0015\n-33.8568,151.2153\n", None])
def test_a_table_remembers_its_spelling(pentad, text):
    path = write(text) if text else save(POINTS)
    pentad("qtm", "index", path, "--level", "5", "--ids", "row-major", "-o", "cells.csv")
    assert compute(pentad, "neighbors", "cells.csv", "--level", "5") == ROW_MAJOR_NEIGHBORS
    assert compute(pentad, "neighbors", "cells.csv") == ROW_MAJOR_NEIGHBORS
    pentad.fails("qtm", "neighbors", write("qtm_row_major\n3296\n"), status=2, says="--level")


def test_a_second_index_keeps_the_first(pentad):
    pentad("qtm", "index", save(POINTS), "--level", "0", "-o", "once.csv")
    pentad("qtm", "index", "once.csv", "--level", "5", "-o", "twice.csv")
    assert [row["qtm_cell_2"] for row in read_rows("twice.csv")] == NATIVE
    pentad.fails("qtm", "neighbors", "twice.csv", says="choose with --column")


@pytest.mark.parametrize(
    "text",
    [
        "0x1bfb000000000000\n0x0555000000000000\n",
        "1bfb000000000000\n0555000000000000\n",
        f"{0x1BFB000000000000}\n{0x0555000000000000}\n",
        "name,Cell\na,1BFB000000000000\nb,0555000000000000\n",
    ],
)
def test_native_ids_in_any_notation(pentad, text):
    expected = compute(pentad, "neighbors", save([0x1BFB000000000000, 0x0555000000000000]))
    assert compute(pentad, "neighbors", write(text)) == expected


def test_small_ids_read_as_native_get_a_warning(pentad):
    report = pentad.json("qtm", "neighbors", save([961, 3009]))
    assert any("small enough to be row-major" in note for note in report["notes"])


# ---- Bad input ----


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (
            "lat,lon\n1,2\n\n151.2,-33.8\n",
            "line 4 (row 2): latitude 151.2 is outside -90 to 90; if the columns are swapped",
        ),
        ("lat,lon\n1,2\n3,361\n", "line 3 (row 2): longitude 361 is outside"),
        ("lat,lon\n1,2\n-9999,-9999\n", "leave a missing value empty"),
        ("lat,lon\n1,2\n3,east\n", "line 3"),
        ("x,y\n1,2\n", "--lat"),
        ("Lat (rad),Lon (rad)\n1,2\n", "may not be in degrees"),
        ("Latitude_N,Longitude_W\n1,2\n", "positive to the north and east"),
        ("1,2,3\n4,5,6\n", "--lat and --lon"),
        ("from_lat,from_lon,to_lat,to_lon\n1,2,3,4\n", "may both be the latitude"),
        ("", "empty"),
        (np.array([[1, 2], [np.inf, 0]]), "row 1 (counting from 0): latitude inf"),
        (np.zeros((2, 5)), "(2, 5)"),
        (np.zeros(2), "(n, 2)"),
        (np.zeros((3, 2), complex), "complex128"),
    ],
)
def test_bad_points_are_refused(pentad, content, says):
    path = write(content) if isinstance(content, str) else save(content)
    pentad.fails("qtm", "index", path, "--level", "5", "-o", "out.csv", says=says)


@pytest.mark.parametrize(
    ("content", "options", "says"),
    [
        (
            "cell\n0x1bfb000000000000\n0x2\n",
            (),
            "line 3 (row 2): 2 (0x0000000000000002) is not a native id",
        ),
        ("cell\n0x1bfb000000000000\n", ("--level", "6"), "level 5, not 6"),
        ("cell\n1bfb000000000000\n1bfb\n", (), "line 3 (row 2)"),
        ("cell\n2.01621E+18\n", (), "line 2"),
        ("id,b\n1,2\n", (), "--column"),
        (np.array([1, -5]), (), "row 1 (counting from 0)"),
        (np.array([0, 32]), ("--ids", "row-major", "--level", "1"), "row 1 (counting from 0): 32"),
        (np.array([1.0]), (), "float64"),
        (np.ones((4, 3), np.int64), (), "(4, 3)"),
    ],
)
def test_bad_ids_are_refused(pentad, content, options, says):
    path = write(content) if isinstance(content, str) else save(content)
    pentad.fails("qtm", "neighbors", path, *options, "-o", "out.npy", says=says)


def test_levels_are_checked(pentad):
    points = save(POINTS)
    pentad.fails("qtm", "index", points, "--level", "30", "-o", "out.npy", status=2, says="29")
    pentad.fails("qtm", "index", points, status=2, says="--level")
    pentad.fails(
        "qtm", "neighbors", save(ROW_MAJOR), "--ids", "row-major", status=2, says="--level"
    )


@pytest.mark.parametrize(
    "head", ["lat,lon\nrad,rad", "lat,lon\n[deg],[deg W]", "# lat lon\n# rad rad",
             "# lat lon in radians", "# units: radians"],
)  # fmt: skip
def test_other_units_are_refused_wherever_they_are_said(pentad, head):
    command = ["qtm", "index", write(head + "\n0.5,0.25\n"), "--level", 5]
    pentad.fails(*command, says="may not be in degrees")
    assert pentad.json(*command, "--lat", 1, "--lon", 2)["rows"] == 1


@pytest.mark.parametrize("head", ["# lon lat\n# WGS84, exported 2024", "lon lat\ndeg deg"])
def test_longitude_may_come_first(pentad, head):
    text = head + "".join(f"\n{lon} {lat}" for lat, lon in POINTS)
    assert pentad.json("qtm", "index", write(text), "--level", 5)["preview"] == NATIVE


@pytest.mark.parametrize(("verb", "dtype", "row"), [("index", "f8", (2,)), ("neighbors", "i8", ())])
def test_a_job_too_large_is_refused_before_its_values_are_read(pentad, verb, dtype, row):
    sparse = np.lib.format.open_memmap("huge.npy", "w+", dtype, (2**38, *row))
    sparse[0] = -999
    del sparse
    pentad.fails("qtm", verb, "huge.npy", "--level", 5, says="GB of memory")
    Path("huge.npy").unlink()


@pytest.mark.parametrize(
    ("ra", "dec"), [("ra", "dec"), ("RAJ2000", "DEJ2000"), ("RA_ICRS", "DE_ICRS")]
)
def test_a_star_catalogue_is_told_its_options(pentad, ra, dec):
    stars = write(f"id,{ra},ra_error,{dec},dec_error\n1,10.68,0.1,41.27,0.1\n")
    pentad.fails("qtm", "index", stars, "--level", 5, says=f"--lat {dec} --lon {ra}")


def test_the_preview_keeps_long_coordinates_in_columns(pentad):
    lines = pentad("qtm", "index", save([[-100 / 3, -400 / 3], [1, 2]]), "--level", 5).stdout
    assert len({line.index("0x") for line in lines.splitlines() if "0x" in line}) == 1
