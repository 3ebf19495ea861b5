"""pentad laplace fill. A plane is the mean of its neighbours, so its holes must fill exactly."""

import numpy as np
import pytest
from PIL import Image

FILL = ["laplace", "fill"]
HOLE = np.s_[5:15, 8:20]
GDAL_NODATA, GEO_PIXEL_SCALE, GEO_TIE_POINTS = 42113, 33550, 33922


def plane(dtype=np.float64):
    return (10 + 3 * np.arange(20)[:, None] + 2 * np.arange(30)).astype(dtype)


def holed(values, mark):
    values = values.copy()
    values[HOLE] = mark
    return values


def colors():
    return np.dstack([plane(np.uint8), 200 - plane(np.uint8), np.zeros((20, 30), np.uint8)])


def fill(pentad, grid, *options):
    np.save(pentad.folder / "in.npy", grid)
    report = pentad.json(*FILL, "in.npy", "-o", "out.npy", *options)
    return report, np.load(pentad.folder / "out.npy")


def fill_picture(pentad, picture, *options):
    Image.fromarray(picture).save(pentad.folder / "in.png")
    pentad(*FILL, "in.png", "-o", "out.png", "--verify", *options)
    with Image.open(pentad.folder / "out.png") as filled:
        return np.asarray(filled)


def test_nan_is_filled_and_the_rest_keeps_its_bits(pentad, backend):
    grid = holed(plane() / 7, np.nan)
    report, filled = fill(pentad, grid, "--backend", backend, "--verify")
    assert filled == pytest.approx(plane() / 7, rel=1e-9)
    assert np.array_equal(holed(filled, np.nan), grid, equal_nan=True)
    assert (report["filled"], report["verify"]["passed"]) == (120, True)


@pytest.mark.parametrize(
    ("dtype", "mark", "result"),
    [
        (np.int16, -32768, np.float64),
        (np.float32, -9999.9, np.float32),
        (">f8", -np.inf, np.float64),
    ],
)
def test_nodata_marks_the_voids(pentad, dtype, mark, result):
    _, filled = fill(pentad, holed(plane(dtype), mark), "--nodata", mark)
    assert filled.dtype == result
    assert filled == pytest.approx(plane())


def test_a_volume_is_filled_under_a_mask(pentad):
    volume = np.stack([plane() + 5 * z for z in range(5)])
    mask = np.zeros(volume.shape, bool)
    mask[1:4, 5:15, 8:20] = True
    np.save(pentad.folder / "mask.npy", mask)
    _, filled = fill(pentad, np.where(mask, 0, volume), "--mask", "mask.npy", "-o", "out.vti")
    assert filled == pytest.approx(volume)


def test_a_table_has_its_empty_cells_filled(pentad):
    (pentad.folder / "in.csv").write_text("1.5,1.5,1.5\n,,\n3.5,3.5,3.5\n")
    rows = pentad(*FILL, "in.csv", "-o", "-").stdout.splitlines()
    assert np.loadtxt(rows, delimiter=",")[1] == pytest.approx([2.5] * 3)


def test_an_empty_edge_of_a_table_is_refused_as_ambiguous(pentad):
    pentad.fails(*FILL, "-", stdin="1.5,2.5,\n3.5,,\n", says="the last column is empty")
    assert pentad.json(*FILL, "-", stdin="1.5,2.5,nan\n3.5,,\n")["filled"] == 3


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_gray_picture_stays_one(pentad, dtype):
    filled = fill_picture(pentad, holed(plane(dtype), 0), "--nodata", 0, "-o", "map.svg")
    assert np.array_equal(filled, plane())
    assert "in.png, filled" in (pentad.folder / "map.svg").read_text()


@pytest.mark.parametrize(("mark", "nodata"), [((255, 0, 255), "ff00ff"), (0, "0")])
def test_a_color_picture_is_filled_by_channel(pentad, mark, nodata):
    assert np.array_equal(fill_picture(pentad, holed(colors(), mark), "--nodata", nodata), colors())
    pentad.fails(*FILL, "in.png", "--nodata", nodata, "-o", "a.svg", says="write it as .png")
    assert fill(pentad, holed(colors(), mark), "--nodata", nodata)[1] == pytest.approx(colors())


def test_transparent_pixels_are_voids(pentad):
    opaque = np.dstack([colors(), np.full((20, 30), 255, np.uint8)])
    assert np.array_equal(fill_picture(pentad, holed(opaque, 0)), opaque)


def test_a_geotiff_gives_its_mark_and_keeps_its_place(pentad, tiff):
    place = {GEO_PIXEL_SCALE: (30.0, 30.0, 0.0), GEO_TIE_POINTS: (0.0, 0.0, 0.0, 5e5, 4e6, 0.0)}
    grid = Image.fromarray(holed(plane(np.float32), -9999))
    grid.save(pentad.folder / "in.tif", tiffinfo={**place, GDAL_NODATA: "-9999"})
    assert pentad.json(*FILL, "in.tif", "-o", "out.tif")["filled"] == 120
    with Image.open(pentad.folder / "out.tif") as filled:
        assert np.asarray(filled) == pytest.approx(plane())
        assert {tag: filled.tag_v2[tag] for tag in place} == place


def test_a_grid_without_voids_says_what_it_holds(pentad):
    report, filled = fill(pentad, plane(np.int16), "--nodata", -1)
    assert np.array_equal(filled, plane())
    assert "has no voids: its values are from 10 to 125" in report["notes"][0]
    pentad.fails(*FILL, "in.npy", status=2, says=["give --nodata V", "from 10 to 125"])


@pytest.mark.parametrize(
    ("grid", "options", "status", "says"),
    [
        (np.full((3, 3), np.nan), [], 1, "every cell is a void"),
        (np.array([[1, np.nan], [np.inf, 2]]), [], 1, ["cell [1, 0] is inf", "--nodata inf"]),
        (plane(), ["--nodata", "ff00ff"], 2, "use a number"),
        (
            np.pad(np.full((50, 50), np.nan), 1, constant_values=(1, 2)),
            ["--max-iterations", 1],
            3,
            "not converged",
        ),
    ],
)
def test_a_failure_writes_nothing(pentad, grid, options, status, says):
    np.save(pentad.folder / "in.npy", grid)
    pentad.fails(*FILL, "in.npy", "-o", "out.npy", *options, status=status, says=says)


def test_real_terrain(pentad, data):
    given = np.load(data / "laplace" / "jacksboro_dem_voids.npy")
    truth, voids = np.load(data / "laplace" / "jacksboro_dem.npy"), given == -32768
    report, filled = fill(pentad, given, "--nodata", -32768)
    values = [filled[170, 200], filled[0, 0], filled[301, 100], filled[voids].mean()]
    assert [f"{v:.6f}" for v in values] == ["641.215672", "455.554902", "456.544410", "594.477918"]
    assert f"{np.sqrt(np.mean((filled - truth)[voids] ** 2)):.4f}" == "74.4831"
    assert np.array_equal(filled[~voids], given[~voids])
    assert report["filled"] == 4830
