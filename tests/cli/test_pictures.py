"""Pictures and volumes, through the command and against Pillow."""

import lzma
import resource

import numpy as np
import pytest
from PIL import Image, ImageSequence, TiffImagePlugin

# No cell has this value, so the grid passes through unchanged.
COPY = ["laplace", "fill", "--nodata", -1]
LEVELS = np.random.default_rng(5).integers(0, 256, (3, 9, 13), dtype=np.uint8)


def read(pentad, name):
    pentad(*COPY, name, "-o", "read.npy")
    return np.load(pentad.folder / "read.npy")


@pytest.mark.parametrize("extension", ["png", "bmp", "tif"])
def test_pillows_pictures_read_as_pillow_reads_them(pentad, request, extension):
    if extension == "tif":
        request.getfixturevalue("tiff")
    colors = Image.fromarray(np.dstack(LEVELS))
    for mode in "1", "L", "P", "RGB":
        picture = colors.convert(mode)
        picture.save(pentad.folder / f"a.{extension}")
        shown = picture.convert("RGB") if mode == "P" else picture
        assert np.array_equal(read(pentad, f"a.{extension}"), shown), mode


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_a_stack_goes_from_pillow_and_back(pentad, tiff, dtype):
    volume = (LEVELS * (1 if dtype == np.uint8 else 200.5)).astype(dtype)
    first, *rest = map(Image.fromarray, volume)
    first.save(pentad.folder / "a.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    pentad(*COPY, "a.tif", "-o", "b.tif")
    with Image.open(pentad.folder / "b.tif") as stack:
        assert np.array_equal([np.array(page) for page in ImageSequence.Iterator(stack)], volume)


def test_no_slice_of_a_folder_is_overwritten(pentad):
    (pentad.folder / "scan").mkdir()
    for z, level in enumerate(LEVELS, start=9):
        Image.fromarray(level).save(pentad.folder / f"scan/z{z}.png")
    pentad.fails(*COPY, "scan", "-o", "scan/z10.png", says="scan/z10.png: is also an input")
    assert np.array_equal(read(pentad, "scan"), LEVELS)


def test_a_table_may_be_compressed_with_xz(pentad, xz):
    (pentad.folder / "a.csv.xz").write_bytes(lzma.compress(b"1,2\n") + lzma.compress(b"3,4\n"))
    assert read(pentad, "a.csv.xz").tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("name", ["b.tif", "b.vti"])
def test_a_full_disk_leaves_no_file(pentad, tiff, name):
    np.save(pentad.folder / "a.npy", np.ones((8, 40, 40)))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))

    says = f"{name}: cannot write: File too large"
    pentad.fails(*COPY, "a.npy", "-o", name, says=says, preexec_fn=limit_files)


@pytest.mark.parametrize("mode", ["L", "RGB", "YCbCr"])
def test_a_tiff_compressed_with_jpeg_is_refused(pentad, tiff, mode):
    Image.fromarray(LEVELS[0]).convert(mode).save(pentad.folder / "a.tif", compression="jpeg")
    pentad.fails(*COPY, "a.tif", says="a.tif: is compressed with JPEG, which changes values")


def test_so_is_a_stack_with_one_such_page(pentad, tiff):
    with TiffImagePlugin.AppendingTiffWriter(str(pentad.folder / "a.tif"), new=True) as stack:
        for compression in "tiff_lzw", "jpeg":
            Image.fromarray(LEVELS[0]).save(stack, "TIFF", compression=compression)
            stack.newFrame()
    pentad.fails(*COPY, "a.tif", says="compressed with JPEG")
