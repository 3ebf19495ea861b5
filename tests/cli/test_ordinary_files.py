"""Every command that reads text gives the same result for a file however it was saved."""

import csv
import io
import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from reduce_inputs import core

# ---- Tables ----

PLACES = [["Zürich; Kloten", 47.458056, 8.5, 1432.5], ["São Paulo, SP", -23.5, -46.625, 0.25]]
POINTS = [[-0.0015, 0.0005, 0.0105], [0.0025, -0.0005, 0.0145]]
BODIES = [[1500.5, 0.25, -1.5, 0.75, 0.1, 0.2, -0.3], [2.25, 1.25, 0.5, -0.75, -0.15, 0.25, 0.35]]
GRID = [[1.5, 2.25, 3.5], [4.5, 5.75, 1600.5], [7.5, 8.25, 9.5]]
SQUARE = [[[0.5, 40.5], [20.5, 40.5], [20.5, 62.5], [0.5, 62.5], [0.5, 40.5]]]
SIDES = "--side x-=dirichlet:1 --side x+=dirichlet:0"
SIMULATE = "beamform simulate --samples 500"

# The command, the header, and the rows. The same numbers as a .npy give the right result.
READERS = {
    "points": ("qtm index {} --level 29", "name lat lon height", PLACES),
    "streamed points": ("qtm bin {} --level 5", "name lat lon height", PLACES),
    "sites": ("qtm voronoi {} --level 2", "name lat lon height", PLACES),
    "points to join": ("qtm join {} square.geojson", "name lat lon height", PLACES),
    "cells": ("qtm neighbors {}", "name qtm_cell", [["é", "0x01fc440000000000"]]),
    "bodies": ("nbody convert {}", "mass x y z vx vy vz", BODIES),
    "field points": ("nbody forces bodies.npy --points {}", "x y z", POINTS),
    "scatterers": (SIMULATE + " {} --elements 2", "x y z", POINTS),
    "elements": (SIMULATE + " points.npy --positions {}", "x y z", POINTS),
    "delays": (SIMULATE + " points.npy --elements 3 --delays {}", "a b c", [[1e-7, 2.5e-7, 0.0]]),
    "plate": ("laplace relax {} --sweeps 1", "a b c", GRID),
    "conductivities": ("laplace solve --conductivity {} " + SIDES, "a b c", GRID),
    "terrain": ("laplace fill {} --nodata 5.75", "a b c", GRID),
    "columns": ("reduce sum {} --axis 0", "a b c", GRID),
}


def table(header, rows, separator=",", number=str, above="", below="", gap="", **options):
    encoding = options.pop("encoding", "utf-8")
    names = options.pop("names", str)(header).split()
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, **{"lineterminator": "\n", **options})
    text.write(above)
    for row in [names, *rows]:
        writer.writerow([number(cell) if isinstance(cell, float) else cell for cell in row])
        text.write(gap)
    return (text.getvalue() + below).encode(encoding)


def comma(value):
    return str(value).replace(".", ",")


def grouped(value):
    return f"{value:,}".translate({ord(","): ".", ord("."): ","})


WAYS = {
    "semicolons and decimal commas": {"separator": ";", "number": comma, "encoding": "cp1252"},
    "thousands": {"separator": ";", "number": grouped},
    "quoted decimal commas": {"number": comma, "quoting": csv.QUOTE_ALL},
    "tabs in UTF-16": {"separator": "\t", "encoding": "utf-16", "lineterminator": "\r\n"},
    "bars": {"separator": "|", "number": comma},
    "spaces and returns": {"separator": " ", "lineterminator": "\r"},
    "capitals after a BOM": {"names": str.upper, "encoding": "utf-8-sig", "lineterminator": "\r\n"},
    "a title and blank rows": {"above": "Données, 2024\n\n", "gap": "\n", "below": " \n"},
}


def result(pentad, command, path, **options):
    pentad(*command.format(path).split(), "-o", "out.npy", "--threads", 1, **options)
    return np.load(pentad.folder / "out.npy")


def save_as_array(folder, header, rows):
    if rows is PLACES:
        rows = [row[1:3] for row in rows]
    elif "qtm_cell" in header:
        rows = [int(row[1], 16) for row in rows]
    np.save(folder / "in.npy", rows)


@pytest.mark.parametrize("reader", READERS)
def test_a_table_gives_what_its_array_gives_however_it_is_saved(pentad, reader):
    command, header, rows = READERS[reader]
    np.save(pentad.folder / "bodies.npy", BODIES)
    np.save(pentad.folder / "points.npy", POINTS)
    square = {"type": "Polygon", "coordinates": SQUARE}
    (pentad.folder / "square.geojson").write_text(json.dumps(square))
    save_as_array(pentad.folder, header, rows)
    wanted = result(pentad, command, "in.npy")
    for way, options in WAYS.items():
        (pentad.folder / "Größe.CSV").write_bytes(table(header, rows, **options))
        assert np.array_equal(result(pentad, command, "Größe.CSV"), wanted), way


def test_compare_finds_no_difference_however_a_table_is_saved(pentad):
    np.save(pentad.folder / "right.npy", GRID)
    for options in WAYS.values():
        pentad("compare", "-", "right.npy", stdin=table("a b c", GRID, **options))
    wrong = table("a b c", [[2 * cell for cell in row] for row in GRID], **WAYS["thousands"])
    assert pentad.run("compare", "-", "right.npy", stdin=wrong).returncode == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_wrapped_list_on_standard_input_may_have_any_encoding(pentad, encoding):
    text = "1 2 3 4\r\n5 6\r\n".encode(encoding)
    cells = result(pentad, "laplace fill {} --size x=3,y=2", "-", stdin=text)
    assert cells.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_thousands_round_once_to_float32(pentad):
    text = "v\n16'777'217.000000001\n"  # By way of float64 it would be a tie, and round down.
    assert (
        pentad.json("reduce", "sum", "-", "--input-type", "f32", stdin=text)["value"] == 2**24 + 2
    )


def test_points_that_may_set_thousands_apart_get_a_note(pentad):
    report = pentad.json("reduce", "sum", "-", stdin="a;b\nx;518\ny;13.186\n")
    assert report["value"] == 531.186
    assert '"13.186", were read as decimal points' in report["notes"][0]


def test_a_locale_with_decimal_commas_changes_nothing(pentad):
    make = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", pentad.folder / "de_DE"]
    if not shutil.which("localedef") or subprocess.run(make, check=False).returncode != 0:
        pytest.skip("no German locale can be made")
    german = {**os.environ, "LOCPATH": str(pentad.folder), "LC_ALL": "de_DE"}
    assert subprocess.check_output(["locale", "decimal_point"], env=german) == b",\n"
    german["ASAN_OPTIONS"] = "detect_leaks=0"  # glibc keeps its copy of LOCPATH.
    args = ["reduce", "sum", "-", "--scale", "0.5", "-o", "sum.csv"]
    assert pentad.json(*args, stdin="1.25\n2.25\n", env=german)["value"] == 1.75
    assert (pentad.folder / "sum.csv").read_text() == "1.75\n"


# ---- JSON and keyword files ----

SAVED = {
    "Windows-1252": lambda text: text.encode("cp1252"),
    "a BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "big-endian UTF-16 without a BOM": lambda text: text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n") + "\n\n").encode(),
}
PYTHONS = {"nan": float("nan"), "least": -float("inf"), "most": float("inf"), "zero": "\0"}


def dumped(value):
    return json.dumps(value, indent=1, ensure_ascii=False)


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("case", [str, str.upper])
def test_geojson_however_it_is_saved(pentad, way, case):
    feature = {
        "type": case("Feature"),
        "id": "0x01fc440000000000",
        "properties": {"Name": "Zürich", **PYTHONS},
        "geometry": {"type": case("Polygon"), "coordinates": SQUARE},
    }
    grid = {"level": 8, "geometry": "equal-area", "ids": "native"}
    text = SAVED[way](
        dumped({"type": case("FeatureCollection"), "qtm": grid, "features": [feature]})
    )
    (pentad.folder / "points.csv").write_text("50,10\n0,0\n")
    joined = pentad("qtm", "join", "points.csv", "-", "--property", "name", "-o", "-", stdin=text)
    assert joined.stdout.splitlines()[1:] == ["50,10,0,Zürich", "0,0,,"]
    assert result(pentad, "qtm cells {}", "-", stdin=text).tolist() == [int(feature["id"], 16)]


def test_cells_of_an_unknown_kind_of_feature_are_not_taken_as_missing(pentad):
    text = '{"type": "Feture", "properties": {"qtm_cell": "0x01fc440000000000"}}'
    pentad.fails("qtm", "cells", "-", stdin=text, says='its "type" is "Feture"')


@pytest.mark.parametrize("way", SAVED)
def test_sigmf_however_it_is_saved(pentad, way):
    fields = core(datatype="RI16_BE", dataset="Größe 1.bin", sample_rate=None, **PYTHONS)
    annotation = core(sample_start=1, sample_count=None, label="café")
    text = dumped({"global": fields, "captures": None, "annotations": [annotation]})
    (pentad.folder / "é.sigmf-meta").write_bytes(SAVED[way](text))
    (pentad.folder / "Größe 1.bin").write_bytes(np.array([1, 20, 300], ">i2").tobytes())
    report = pentad.json("reduce", "sum", "é.sigmf-meta", "--annotation", "all")
    assert (report["value"], report["annotations"][0]["label"]) == ([320], "café")


@pytest.mark.parametrize("way", SAVED)
def test_grdecl_however_it_is_saved(pentad, way):
    text = "-- Modèle\nSpecGrid\n 2 1 1 1 F /\npermx\n 1 3 /\n"
    (pentad.folder / "modèle.GRDECL").write_bytes(SAVED[way](text))
    report = pentad.json("laplace", "solve", "--conductivity", "modèle.GRDECL", *SIDES.split())
    assert report["effective_conductivity"]["x"] == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("text", "options", "total"),
    [
        ("id,genotype,v\n1,0|1,5\n2,1|1,6\n3,0|0,7\n", ["--column", "v"], 18),
        ("id,ids,v\n1,10|20,5\n2,30|40,6\n", ["--column", "v"], 11),
        ("a|b\n1,5|2,5\n3,5|4,5\n", ["--column", "b"], 7),
        ("name amount\nA 1,234.50\nB 2,000.25\n", [], 3234.75),
        ("name amount\nA 1.234,50\nB 2.000,25\n", [], 3234.75),
        ("site name,v\nSite 1,234.5\nSite 2,100.25\n", [], 334.75),
        ("1,234.50\n2,000.25\n", [], 3234.75),
    ],
)
def test_a_separator_within_cells_does_not_split_them(pentad, text, options, total):
    assert pentad.json("reduce", "sum", "-", *options, stdin=text)["value"] == total


def test_a_kept_column_loses_its_thousands_with_its_decimal_commas(pentad):
    text = "lat;lon;mass\n1,5;2,5;999,5\n3,5;4,5;1.234,5\n"
    pentad("qtm", "index", "-", "--level", 1, "-o", "o.csv", "-o", "o.geojson", stdin=text)
    rows = (pentad.folder / "o.csv").read_text().splitlines()[1:]
    assert [row.split(",")[2] for row in rows] == ["999.5", "1234.5"]
    features = json.loads((pentad.folder / "o.geojson").read_text())["features"]
    assert [feature["properties"]["mass"] for feature in features] == [999.5, 1234.5]


@pytest.mark.parametrize(("cell", "is_noted"), [("1.234", True), ("1234", False), ("a.123", False)])
def test_a_kept_column_that_may_hold_thousands_gets_a_note(pentad, cell, is_noted):
    text = f"lat;lon;people\n1,5;2,5;999\n3,5;4,5;{cell}\n"
    notes = pentad.json("qtm", "index", "-", "--level", 1, "-o", "o.csv", stdin=text)["notes"]
    assert any("column 3 was copied" in note for note in notes) == is_noted
