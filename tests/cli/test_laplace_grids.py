"""What the laplace verbs make of grid files: missing cells, lists, units and ESRI grids."""

import struct

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

FILL, SOLVE = ["laplace", "fill"], ["laplace", "solve"]
ENDS = ["--side", "x-=dirichlet:1", "--side", "x+=dirichlet:0"]
GDAL_NODATA, GEO_PIXEL_SCALE, GEO_TIE_POINTS = 42113, 33550, 33922

# A plane is the mean of its neighbours, so its holes fill exactly.
PLANE = 10 + 3 * np.arange(8)[:, None] + 2 * np.arange(12)


def holed(own, typed, dtype):
    """Six cells that the file marks, and one for --nodata."""
    grid = PLANE.astype(dtype)
    grid[2:4, 2:5], grid[5, 8] = own, typed
    return grid


def filled(pentad, name, *options):
    report = pentad.json(*FILL, name, "-o", "out.npy", *options)
    return report, np.load(pentad.folder / "out.npy")


def save_tagged(path, grid, nodata):
    Image.fromarray(grid).save(path, tiffinfo={GDAL_NODATA: str(nodata)})


def test_a_files_own_nodata_is_void_beside_the_typed_one(pentad, tiff):
    save_tagged(pentad.folder / "a.tif", holed(-9999, 500, np.float32), -9999)
    report, grid = filled(pentad, "a.tif", "--nodata", 500)
    assert grid == pytest.approx(PLANE)
    assert report["filled"] == 7
    assert "marks its voids with -9999" in report["notes"][0]
    assert (
        pentad.json(*SOLVE, "--fixed", "a.tif", "--nodata", 500, "--fixed-rule", "center")[
            "unknowns"
        ]
        == 7
    )


def test_so_are_transparent_pixels(pentad):
    levels = holed(0, 255, np.uint8)
    Image.fromarray(np.dstack([levels, 255 * np.sign(levels)])).save(pentad.folder / "a.png")
    assert filled(pentad, "a.png", "--nodata", 255)[1][..., 0] == pytest.approx(PLANE)


def test_so_is_the_nodata_index_of_a_palette(pentad, tiff):
    picture = Image.fromarray(holed(0, 255, np.uint8))
    picture.putpalette([level for k in range(256) for level in (k, 0, 0)])
    picture.save(pentad.folder / "a.tif", tiffinfo={GDAL_NODATA: "0"})
    assert filled(pentad, "a.tif", "--nodata", "ff0000")[1][..., 0] == pytest.approx(PLANE)


def tiff_with_mask(levels, is_shown):
    """As GDAL lays it out: the page, then a directory of one bit a pixel."""
    file = b"II*\0" + struct.pack("<I", 8)
    for pixels, is_mask in (levels.tobytes(), 0), (np.packbits(is_shown, axis=1).tobytes(), 1):
        start = len(file) + 2 + 7 * 12 + 4
        tags = {254: 4 * is_mask, 256: levels.shape[1], 257: levels.shape[0]}
        tags |= {258: 1 if is_mask else 8, 262: 4 if is_mask else 1, 273: start, 279: len(pixels)}
        file += struct.pack("<H", len(tags))
        file += b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        file += struct.pack("<I", 0 if is_mask else start + len(pixels)) + pixels
    return file


def test_so_are_the_cells_under_a_tiffs_mask(pentad, tiff):
    levels = holed(0, 255, np.uint8)
    (pentad.folder / "a.tif").write_bytes(tiff_with_mask(levels, levels > 0))
    assert filled(pentad, "a.tif")[0]["filled"] == 6
    assert filled(pentad, "a.tif", "--nodata", 255)[1] == pytest.approx(PLANE)


def test_slices_must_agree_on_their_nodata(pentad, tiff):
    (pentad.folder / "scan").mkdir()
    for z in 0, 1:
        save_tagged(pentad.folder / f"scan/{z}.tif", holed(z, z, np.uint8), z)
    pentad.fails(*FILL, "scan", says="differ in their nodata value")


def test_missing_cells_taken_as_numbers_get_a_note(pentad, tiff):
    save_tagged(pentad.folder / "a.tif", holed(-9999, 1, np.float32), -9999)
    notes = pentad.json(*SOLVE, "--source", "a.tif", *ENDS)["notes"]
    assert "marks 6 cells as missing, with -9999" in notes[0]


def write_list(path, values, width):
    words = [str(value) for value in np.ravel(values)]
    path.write_text(
        "".join(" ".join(words[k : k + width]) + "\n" for k in range(0, len(words), width))
    )


@pytest.mark.parametrize("width", [1, 6, 7, 96])
@pytest.mark.parametrize(("size", "shape"), [("12x8", (8, 12)), ("4x3x8", (8, 3, 4))])
def test_a_list_takes_the_shape_of_size_however_it_is_wrapped(pentad, width, size, shape):
    write_list(pentad.folder / "k.dat", PLANE, width)
    np.save(pentad.folder / "k.npy", PLANE.reshape(shape).astype(float))
    assert np.array_equal(filled(pentad, "k.dat", "--size", size)[1], PLANE.reshape(shape))
    listed = pentad.json(*SOLVE, "--conductivity", "k.dat", "--size", size, *ENDS)
    assert (
        listed["conductance"]
        == pentad.json(*SOLVE, "--conductivity", "k.npy", *ENDS)["conductance"]
    )


@pytest.mark.parametrize(
    ("header", "size", "says"),
    [
        ("", "8x12", "exchange x and y"),
        ("", "8x12x1", "exchange x and y"),
        ("", "5x5", "8 rows of 12 values, 96 in all, but --size x=5,y=5 has 25 cells; make them"),
        ("", "4x4x2", "if it lists 3 grids, keep one"),
        (" ".join("abcdefghijkl"), "4x3x8", "has the size x=12,y=8"),
    ],
)
def test_a_table_that_is_no_such_list_is_refused(pentad, header, size, says):
    np.savetxt(pentad.folder / "k.dat", PLANE, header=header, comments="")
    pentad.fails(*SOLVE, "--conductivity", "k.dat", "--size", size, *ENDS, says=says)


CORNERS = "ncols 12\nnrows 8\nxllcorner 500\nyllcorner 4000\ncellsize 30\n"
CENTERS = "NROWS\t8\r\nNCOLS\t12\r\nXLLCENTER 515\r\nYLLCENTER 4015\r\nDX 30\r\nDY 30\r\n"


def write_esri(path, header, nodata=-9999, width=12):
    write_list(path, holed(nodata, nodata, float), width)
    path.write_bytes(header.encode() + path.read_bytes())


@pytest.mark.parametrize(
    ("name", "header", "nodata", "width"),
    [
        ("a.asc", CORNERS + "NODATA_value -1\n", -1, 12),
        ("a.txt", CENTERS, -9999, 7),
        ("a.grd", CORNERS + "NODATA_value -3.402823e+38\n", -3.4028234663852886e38, 96),
    ],
)
def test_an_esri_grid_is_filled_and_keeps_its_place(pentad, tiff, name, header, nodata, width):
    write_esri(pentad.folder / name, header, nodata, width)
    report, grid = filled(pentad, name, "-o", "out.tif")
    assert grid == pytest.approx(PLANE)
    assert "x=30 (from the file), y=30" in report["notes"][0]
    assert pentad.json(*FILL, "-", stdin=(pentad.folder / name).read_bytes())["filled"] == 7
    with (pentad.folder / "out.tif").open("rb") as file:  # Pillow opens no picture of float64.
        tags = TiffImagePlugin.ImageFileDirectory_v2(file.read(8))
        file.seek(tags.next)
        tags.load(file)
    assert tags[GEO_PIXEL_SCALE] == (30, 30, 0)
    assert tags[GEO_TIE_POINTS] == (0, 0, 0, 500, 4240, 0)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("nrows 8", "nrows 9", "has 96 values, but its header says 9 rows of 12"),
        ("nrows 8", "nrows 8.5", "line 2: '8.5' is not a count of cells"),
        ("nrows 8", "", "the header lacks 'nrows'"),
        ("cellsize 30", "cellsize 0", "line 5: '0' is not a length above 0"),
        ("cellsize", "size", "line 5: 'size' is not a number, or a key"),
        ("53.0", "x", "line 13: 'x' is not a number"),
    ],
)
def test_a_damaged_esri_grid_is_refused(pentad, old, new, says):
    path = pentad.folder / "a.asc"
    write_esri(path, CORNERS)
    path.write_text(path.read_text().replace(old, new))
    pentad.fails(*FILL, "a.asc", says=says)


@pytest.mark.parametrize(("length", "metres"), [("25ft", 7.62), ("2in", 0.0508), ("10mil", 254e-6)])
def test_a_unit_converts_the_spacing_to_metres(pentad, length, metres):
    report = pentad.json(*SOLVE, "--size", "2x2", "--spacing", f"x={length},y=1m", *ENDS)
    assert report["conductance"] == pytest.approx(1 / metres)
