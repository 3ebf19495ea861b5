"""Binary files that claim or unpack to far more than they hold, under a cap of 1 GB."""

import gzip
import struct
import zlib

import bombs
import numpy as np
import pytest
from bombs import BLOCK, GIGABYTES_3
from resources import cap_memory, peak_bytes, too_large_to_sanitize

pytestmark = too_large_to_sanitize

ALONE = ("--backend", "cpu", "--threads", 1)  # Each thread's stack counts against the cap.
VOLUME, SUM = ("laplace", "tortuosity"), ("reduce", "sum")
BODIES, ECHOES = ("nbody", "info"), ("beamform", "info")
EXPANDS, OVERRUNS = "would expand from", "unpacks to far more than"
TERA = "10000 10000 10000"


def refused(pentad, command, name, words, *options):
    pentad.fails(*command, name, *options, *ALONE, says=[name, words], preexec_fn=cap_memory)


def sealed(magic, *words):
    """A checkpoint or a saved state, whose checksum is right."""
    body = magic + struct.pack(f"<{2 + len(words)}q", 1, 32 + 8 * len(words), *words)
    return body + struct.pack("<Q", zlib.crc32(body))


CLAIMS = {
    "whole.npy": (VOLUME, bombs.npy_header((10**4,) * 3), "is truncated"),
    "streamed.npy": (SUM, bombs.npy_header((10**12,)), "is truncated"),
    "streamed.npy.gz": (SUM, gzip.compress(bombs.npy_header((10**12,))), EXPANDS),
    "echoes.npy": (ECHOES, bombs.npy_header((10**4,) * 3), "is truncated"),
    "empty.npy": (SUM, bombs.npy_header((10**12, 0)), "impossibly large"),
    "axes.npy": (SUM, bombs.npy_header((1,) * 9) + b"1", "more than 8 axes"),
    "a.nrrd": (VOLUME, bombs.nrrd(TERA, "raw", b"1"), "is truncated"),
    "packed.nrrd": (VOLUME, bombs.nrrd(TERA, "gzip", gzip.compress(b"1")), EXPANDS),
    "a.mha": (VOLUME, bombs.metaimage(TERA, False, b"1"), "is truncated"),
    "a.asc": (VOLUME, b"ncols 1000000\nnrows 1000000\n1 2 3\n", "has 3 values"),
    "a.png": (VOLUME, bombs.png(10**6, 10**6, zlib.compress(b"\0")), "too short"),
    "a.bmp": (VOLUME, bombs.bmp(10**6, 10**6, 0), "truncated"),
    "runs.bmp": (VOLUME, bombs.bmp(10**6, 10**6, 1), "takes 1e+03 GB"),
    "a.tif": (VOLUME, bombs.tiff(10**6, 10**6, 1, b"12"), "too short"),
    "fax.tif": (VOLUME, bombs.tiff(10**6, 10**6, 4, b"12"), "takes 1e+03 GB"),
    "a.mat": (
        ECHOES,
        bombs.mat(bombs.matrix(bombs.UINT8, (10**6, 10**6), b"\2\0\1\0" * 2)),
        "damaged",
    ),
    "cells.mat": (ECHOES, bombs.mat(bombs.matrix(bombs.CELL, (10**6, 10**6), b"")), "damaged"),
    "a.tipsy": (BODIES, struct.pack(">d6I", 0, 0, 3, 0, 0, 0, 0x100010), "it is truncated"),
    "a.ckpt": (BODIES, sealed(b"PENTADNB", 0, 2, 10**12, *[0] * 43), "not sound"),
    "a.state": (("reduce", "merge"), sealed(b"PENTADRD", 0, 0, 0, 1, 10**12), "its shape"),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_header_that_claims_terabytes_is_refused(pentad, request, name):
    if name.endswith(".tif"):
        request.getfixturevalue("tiff")
    command, content, words = CLAIMS[name]
    (pentad.folder / name).write_bytes(content)
    refused(pentad, command, name, words)


def many_cells(count):
    head = bombs.matrix(bombs.CELL, (count, 1), b"", 8 * count)
    return bombs.compressed(bombs.deflated(head, 8 * count))


SMALL, LARGE = bombs.npy_header((2, 2, 2)), bombs.npy_header((192, 4096, 4096))
BOMBS = {
    "zeros.gz": (BODIES, lambda: bombs.gzipped(b"", GIGABYTES_3), EXPANDS),
    "fast.gz": (BODIES, lambda: bombs.gzipped(b"", GIGABYTES_3, level=1), EXPANDS),
    "zeros.xz": (BODIES, lambda: bombs.xzipped(b"", GIGABYTES_3), EXPANDS),
    "rows.csv.gz": (SUM, lambda: bombs.gzipped(b"", GIGABYTES_3, b"1.25\n"), EXPANDS),
    "samples.cu8.gz": (SUM, lambda: bombs.gzipped(b"", GIGABYTES_3), EXPANDS),
    "whole.npy.gz": (VOLUME, lambda: bombs.gzipped(LARGE, GIGABYTES_3), EXPANDS),
    "streamed.npy.xz": (SUM, lambda: bombs.xzipped(LARGE, GIGABYTES_3), EXPANDS),
    "long.npy.gz": (VOLUME, lambda: bombs.gzipped(SMALL, GIGABYTES_3), OVERRUNS),
    "long-stream.npy.gz": (SUM, lambda: bombs.gzipped(SMALL, GIGABYTES_3), OVERRUNS),
    "a.nrrd": (
        VOLUME,
        lambda: bombs.nrrd("2 2 2", "gz", bombs.gzipped(b"", GIGABYTES_3)),
        OVERRUNS,
    ),
    "a.mha": (
        VOLUME,
        lambda: bombs.metaimage("2 2 2", True, bombs.deflated(b"", GIGABYTES_3)),
        OVERRUNS,
    ),
    "a.png": (
        VOLUME,
        lambda: bombs.png(65535, 49152, bombs.deflated(b"", GIGABYTES_3)),
        "takes 3.22 GB",
    ),
    "long.png": (
        VOLUME,
        lambda: bombs.png(2, 2, bombs.deflated(b"", GIGABYTES_3)),
        "far more data",
    ),
    "a.tif": (
        VOLUME,
        lambda: bombs.tiff(4096, 4096, 8, bombs.deflated(b"", BLOCK), 192),
        "takes 3.22 GB",
    ),
    "a.mat": (ECHOES, lambda: bombs.mat(bombs.zeros_matrix(65536, 49152)), EXPANDS),
    "many.mat": (ECHOES, lambda: bombs.mat(bombs.zeros_matrix(4096, 4096) * 192), EXPANDS),
    "long.mat": (ECHOES, lambda: bombs.mat(bombs.zeros_matrix(8, 8, GIGABYTES_3)), "damaged"),
    "cells.mat": (ECHOES, lambda: bombs.mat(many_cells(10**7)), "a quarter of the memory"),
    "deep-cells.mat": (ECHOES, lambda: bombs.mat(bombs.nested(bombs.CELL, 10**5)), "64 deep"),
    "deep-structs.mat": (ECHOES, lambda: bombs.mat(bombs.nested(bombs.STRUCT, 10**5)), "64 deep"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused(pentad, request, name):
    if needed := {"tif": "tiff", "xz": "xz"}.get(name.split(".")[-1]):
        request.getfixturevalue(needed)
    command, make, words = BOMBS[name]
    (pentad.folder / name).write_bytes(make())
    refused(pentad, command, name, words)


def test_a_bomb_of_raw_voxels_is_held_to_the_shape_that_is_given(pentad):
    (pentad.folder / "a.raw.gz").write_bytes(bombs.gzipped(b"", GIGABYTES_3))
    refused(pentad, VOLUME, "a.raw.gz", OVERRUNS, "--input-type", "uint8", "--size", "x=2,y=2,z=2")


def test_a_png_s_texts_are_not_inflated(pentad):
    texts = [b"zTXtComment\0\0" + zlib.compress(b"a" * 7_000_000)] * 300
    (pentad.folder / "a.png").write_bytes(bombs.png(2, 2, zlib.compress(b"\0\1\1" * 2), texts))
    assert peak_bytes(pentad, *VOLUME, "a.png", "--phase", 1, *ALONE) < 200e6


# ---- What must still open ----


@pytest.mark.parametrize("name", ["a.npy.gz", "a.nrrd"])
def test_a_volume_that_starts_empty_is_judged_by_its_header(pentad, name):
    """At the rate of its first 80 MB, the 2 MB of this file would be 2 GB."""
    noise = np.random.default_rng(1).integers(0, 2, BLOCK, np.uint8)
    head = bombs.npy_header((6, 4096, 4096)) if name == "a.npy.gz" else b""
    voxels = bombs.gzipped(head, 5 * BLOCK) + gzip.compress(noise.tobytes(), 1)
    (pentad.folder / name).write_bytes(voxels if head else bombs.nrrd("4096 4096 6", "gz", voxels))
    options = ["--crop", "4:6,0:1,0:64", "--phase", 1, "--axis", "x", *ALONE]
    report = pentad.json(*VOLUME, name, *options, preexec_fn=cap_memory)
    assert report["porosity"] == noise[:64].sum() / 128


def test_an_empty_recording_that_fits_in_memory_is_read(pentad):
    (pentad.folder / "a.cs8.gz").write_bytes(bombs.gzipped(b"\3\4", 6 * BLOCK))
    assert pentad.json("reduce", "norm", "a.cs8.gz", *ALONE, preexec_fn=cap_memory)["value"] == 5


# ---- HDF5 ----


def echoes_file(pentad, h5py, **storage):
    with h5py.File(pentad.folder / "a.h5", "w") as file:
        dataset = file.create_dataset("rf", dtype="u1", **storage)
        if "compression" in storage:
            chunk = bombs.deflated(b"", int(np.prod(dataset.chunks)))
            for frame in range(0, len(dataset), dataset.chunks[0]):
                dataset.id.write_direct_chunk((frame, 0, 0), chunk)


@pytest.mark.parametrize(
    "storage",
    [
        {"shape": (10**4,) * 3},
        {"shape": (192, 4096, 4096), "chunks": (1, 4096, 4096), "compression": "gzip"},
        {
            "shape": (1, 2, 2),
            "maxshape": (None,) * 3,
            "chunks": (192, 4096, 4096),
            "compression": "gzip",
        },
    ],
    ids=["unwritten", "deflated", "one vast chunk"],
)
def test_a_dataset_that_stands_for_gigabytes_is_refused(pentad, h5py, storage):
    echoes_file(pentad, h5py, **storage)
    refused(pentad, ECHOES, "a.h5", f"rf {EXPANDS}", "--variable", "rf")


def test_a_chunk_that_holds_gigabytes_more_than_its_shape_is_refused(pentad, h5py):
    with h5py.File(pentad.folder / "a.h5", "w") as file:
        dataset = file.create_dataset("rf", (4, 64), "u1", chunks=(4, 64), compression="gzip")
        dataset.id.write_direct_chunk((0, 0), bombs.deflated(b"", GIGABYTES_3))
    refused(pentad, ECHOES, "a.h5", "not as the format has it", "--variable", "rf")


def test_a_snapshot_that_claims_terabytes_is_refused(pentad, h5py):
    with h5py.File(pentad.folder / "a.hdf5", "w") as file:
        file.create_group("Header")
        file.create_dataset("PartType1/Coordinates", (10**11, 3), "f4")
    refused(pentad, BODIES, "a.hdf5", f"/PartType1/Coordinates {EXPANDS}")


@pytest.mark.parametrize("start", [b"", b"MATLAB 7.3"], ids=["uff", "matlab"])
@pytest.mark.parametrize("is_soft", [False, True], ids=["hard", "soft"])
def test_links_that_go_in_circles_are_refused(pentad, h5py, start, is_soft):
    with h5py.File(pentad.folder / "a.h5", "w", userblock_size=512) as file:
        for k in range(200):
            file[f"link{k}"] = h5py.SoftLink("/") if is_soft else file["/"]
    with (pentad.folder / "a.h5").open("r+b") as file:
        file.write(start)
    refused(pentad, ECHOES, "a.h5", "the same groups again and again")


def test_a_search_passes_over_a_vast_dataset_beside_the_echoes(pentad, h5py):
    pentad("beamform", "simulate", "--elements", 8, "--samples", 96, "-o", "a.uff")
    with h5py.File(pentad.folder / "a.uff", "a") as file:
        file.create_dataset("a_mask", (10**5,) * 3, "f4", chunks=(64,) * 3, compression="gzip")
    report = pentad.json("beamform", "info", "a.uff")
    assert report["elements"] == 8
    assert any("a_mask would not fit" in note for note in report["notes"])
