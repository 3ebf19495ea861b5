"""The shared file formats, through the commands and against NumPy, Pillow and Python's csv."""

import csv
import gzip
import io
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

NAMES = ["Zürich, Kloten", 'The "Rock"', "São Paulo"]
POINTS = np.array([[47.458056, 8.548056], [-25.186111, 130.975556], [-23.5, -46.625]])


def saved(separator=",", mark=".", above="", end="\n", encoding="utf-8", **options):
    """The places as a table, in bytes."""
    text = io.StringIO(above, newline="")
    text.seek(len(above))
    writer = csv.writer(text, delimiter=separator, lineterminator=end, **options)
    writer.writerow(["Name", "LATITUDE (°)", "Longitude"])
    for name, point in zip(NAMES, POINTS.tolist(), strict=True):
        writer.writerow([name, *(str(angle).replace(".", mark) for angle in point)])
    return text.getvalue().encode(encoding)


def copied(pentad, source, target="copy.npy", **options):
    """Passes a grid through the command unchanged."""
    pentad("laplace", "relax", source, "--sweeps", 0, "-o", target, **options)
    return pentad.folder / target


def total(pentad, source, **options):
    return pentad.json("reduce", "sum", source, **options)["value"]


SAVED = {
    "plain": saved(),
    "excel": saved(end="\r\n", encoding="utf-8-sig", above="Places,,\r\n,,\r\n"),
    "german excel": saved(";", ",", end="\r\n", encoding="cp1252"),
    "unicode text": saved("\t", end="\r\n", encoding="utf-16"),
    "old mac": saved(end="\r"),
    "all quoted": saved(mark=",", quoting=csv.QUOTE_ALL),
    "spaces": saved(" ", above="# Surveyed in 2020\n"),
    "gzip in two members": gzip.compress(saved()[:50]) + gzip.compress(saved()[50:]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_gives_the_same_cells_and_keeps_its_text_however_it_is_saved(pentad, way):
    np.save(pentad.folder / "points.npy", POINTS)
    (pentad.folder / "plätze.csv").write_bytes(SAVED[way])
    pentad("qtm", "index", "points.npy", "--level", 29, "-o", "cells.npy")
    pentad("qtm", "index", "plätze.csv", "--level", 29, "-o", "cells.csv")

    with open(pentad.folder / "cells.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert [row[0] for row in rows] == NAMES
    assert [[float(cell) for cell in row[1:3]] for row in rows] == POINTS.tolist()
    assert [int(row[3], 16) for row in rows] == np.load(pentad.folder / "cells.npy").tolist()


def test_what_is_assumed_is_said(pentad):
    table = "Readings\n\nname;mass\nkg;kg\né;1,25\n;\nb;2\n".encode("cp1252")
    result = pentad.json("reduce", "sum", "-", stdin=table)
    assert result["value"] == 3.25
    for words in ["Windows-1252", "1 title line", "row of units", "no values", "decimal commas"]:
        assert any(words in note for note in result["notes"]), words


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"delimiter": ",", "header": "a,b,c"},
        {"header": "a b c", "footer": "end", "fmt": "%26.17g"},
    ],
)
def test_numbers_go_from_numpy_and_back_to_the_same_bits(pentad, options):
    rng = np.random.default_rng(1)
    grid = rng.normal(size=(200, 3)) * 10.0 ** rng.integers(-300, 300, (200, 3))
    np.savetxt(pentad.folder / "grid.txt.gz", grid, **options)
    assert np.array_equal(np.load(copied(pentad, "grid.txt.gz")), grid)
    for target, delimiter in [("copy.csv", ","), ("copy.tsv", "\t"), ("copy.txt", None)]:
        written = copied(pentad, "grid.txt.gz", target)
        assert np.array_equal(np.loadtxt(written, delimiter=delimiter), grid)


def test_nist_files_give_their_certified_means(pentad, data):
    for path in sorted((data / "reduce").glob("*.dat")):
        lines = path.read_text().splitlines()
        count, mean = (
            float(next(line for line in lines if line.startswith(label)).split()[-1])
            for label in ["Number of Observations", "Sample Mean"]
        )
        assert math.isclose(total(pentad, path) / count, mean, rel_tol=1e-14), path.name


@pytest.mark.parametrize("order", "<>")
def test_npy_of_every_numeric_type_is_read(pentad, order):
    values = np.array([[1, 0, 101], [7, 120, 2]])
    for code in ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]:
        array = values.astype(order + code)
        np.save(pentad.folder / "array.npy", array)
        assert total(pentad, "array.npy") == array.sum(), code
    for code in ["c8", "c16"]:
        np.save(pentad.folder / "array.npy", (values * (1 - 2j)).astype(order + code))
        assert total(pentad, "array.npy") == [231, -462]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_of_every_version_in_fortran_order_comes_back_as_numpy_writes_it(pentad, version):
    grid = np.arange(12.0).reshape(3, 4)
    given, wanted = io.BytesIO(), io.BytesIO()
    np.lib.format.write_array(given, np.asfortranarray(grid), version)
    np.save(wanted, grid)
    assert copied(pentad, "-", stdin=given.getvalue()).read_bytes() == wanted.getvalue()


def test_a_file_that_cannot_be_read_gets_one_line_and_no_output(pentad):
    folder = pentad.folder
    packed = gzip.compress(b"1\n" * 1000)
    (folder / "folder").mkdir()
    (folder / "empty.csv").touch()
    (folder / "cut.csv.gz").write_bytes(packed[:-9])
    (folder / "changed.csv.gz").write_bytes(packed[:-8] + bytes(8))
    (folder / "raw.csv").write_bytes(np.arange(99.0).tobytes())
    (folder / "cut.csv").write_text("re,im\n1.5,2.5\n3.5")
    np.save(folder / "objects.npy", np.array([{}], dtype=object))
    np.save(folder / "records.npy", np.zeros(2, dtype=[("x", "f8")]))
    np.savez(folder / "archive.npz", x=[1])
    causes = {
        "absent.csv": "no such file",
        "folder": "is a folder",
        "empty.csv": "is empty",
        "cut.csv.gz": "truncated",
        "changed.csv.gz": "damaged",
        "raw.csv": "binary",
        "cut.csv": "line 3",
        "objects.npy": "pickled",
        "records.npy": "structured",
        "archive.npz": ".npz archive",
    }
    for name, cause in causes.items():
        pentad.fails("reduce", "sum", name, "-o", "sum.npy", says=[name, cause])


def test_pictures_open_in_other_programs(pentad):
    name = "<a> & b.npy"
    np.save(pentad.folder / name, np.arange(9.0).reshape(3, 3))
    with Image.open(copied(pentad, name, "grid.png")) as picture:
        assert picture.width == picture.height >= 500
        assert len(picture.convert("RGB").getcolors()) == 9

    svg = ElementTree.parse(copied(pentad, name, "grid.svg")).getroot()
    links = [value for node in svg.iter() for key, value in node.items() if key.endswith("href")]
    assert len(links) == 2
    assert all(link.startswith("data:image/png;base64,") for link in links)
    assert {"0", "8"} <= set(svg.itertext())


@pytest.mark.parametrize(
    "header", ["{}\nunits: pc, km/s, Msun", "columns: {}", "{} (SI units)", "{} in SI units"]
)
def test_names_in_a_comment_give_the_order_of_columns(pentad, tmp_path, header):
    bodies = np.random.default_rng(0).uniform(1, 2, (3, 7))
    np.save(tmp_path / "in.npy", bodies)
    names = header.format("x y z vx vy vz m")
    np.savetxt(tmp_path / "in.txt", np.roll(bodies, -1, axis=1), header=names)
    pentad("nbody", "forces", "in.npy", "-o", "wanted.npy")
    report = pentad.json("nbody", "forces", "in.txt", "-o", "got.npy")
    assert np.array_equal(np.load(tmp_path / "got.npy"), np.load(tmp_path / "wanted.npy"))
    assert "took the columns' names from line 1: x, y, z" in " ".join(report["notes"])


@pytest.mark.parametrize(
    ("text", "count", "notes"),
    [
        ("0 1\n7 3\n", 4, ["column numbers that pandas writes"]),
        ("0\n2.5\n", 2, ["column numbers that pandas writes"]),
        ("0 1 2 3 4\n" * 2, 10, ["column numbers that pandas writes"]),
        ("0 1\n2 3\n", 4, []),
        ("x\n1\n\n2\n", 2, ["no values were skipped, the first on line 3"]),
        ("x\n\n1\n2\n", 2, ["no values were skipped, the first on line 2"]),
        ("\n1\n2\n\n", 2, []),
    ],
)
def test_a_doubtful_line_gets_a_note(pentad, text, count, notes):
    report = pentad.json("reduce", "sum", "-", "--column", "all", stdin=text)
    assert report["count"] == count
    for note, words in zip(report["notes"][:-1], notes, strict=True):
        assert words in note
