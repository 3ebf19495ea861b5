"""No binary file or volume header makes the command open a path of its choosing."""

import gzip
import os

import numpy as np
import pytest
from snapshot_files import noted, write_gadget

VOXELS = bytes([1, 1, 1, 0, 1, 0, 1, 1])
HEADERS = {
    "a.mhd": "NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\nElementDataFile = {}\n",
    "a.nhdr": "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\ndata file: {}\n",
}
GRID = "ncols 4\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 1 1 0\n1 0 1 1\n"


def read_volume(pentad, path):
    report = pentad.json("laplace", "tortuosity", path, "--phase", 1, "--axis", "x")
    assert report["porosity"] == 0.75
    return report


@pytest.fixture
def scan(pentad):
    (pentad.folder / "scän/data").mkdir(parents=True)
    return pentad.folder / "scän"


# ---- Headers ----


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("way", ["../v.raw", "data/../../v.raw", "..\\v.raw", "{}/v.raw"])
def test_a_header_finds_voxels_only_in_its_own_folder(pentad, scan, header, way):
    (pentad.folder / "v.raw").write_bytes(bytes(8))
    (scan / header).write_text(HEADERS[header].format(way.format(pentad.folder)))
    pentad.fails("laplace", "tortuosity", scan / header, says="no such file is in its folder")

    (scan / "v.raw").write_bytes(VOXELS)
    assert noted(read_volume(pentad, scan / header), "only its own folder is searched")


@pytest.mark.parametrize("header", HEADERS)
def test_a_header_does_not_wait_on_a_pipe(pentad, scan, header):
    os.mkfifo(scan / "v.raw")
    (scan / header).write_text(HEADERS[header].format("v.raw"))
    pentad.fails("laplace", "tortuosity", scan / header, says="no such file is in its folder")


@pytest.mark.parametrize("header", [*HEADERS, "a.asc"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_header_is_read_as_windows_saves_it(pentad, scan, header, encoding, case):
    (scan / "data/Gré 1.raw").write_bytes(VOXELS)
    text = case(HEADERS.get(header, GRID)).format("data\\gré 1.RAW")
    (scan / header).write_text(text, encoding, newline="\r\n")
    read_volume(pentad, scan / header)


# ---- HDF5. Opening a pipe that has no writer would never return. ----

ELSEWHERE = "lies in another file"


def put_elsewhere(h5py, group, name, kind, target):
    if kind == "link":
        group[name] = h5py.ExternalLink(target, "/data")
    elif kind == "link by a soft one":
        group.file["outside"] = h5py.ExternalLink(target, "/")
        group[name] = h5py.SoftLink("/outside/data")
    elif kind == "storage":
        group.create_dataset(name, (4, 3), "f8", external=[(target, 0, 96)])
    else:  # Without an end, so that even its shape is looked up in the other file.
        space = h5py.h5s.create_simple((4, 3), (h5py.h5s.UNLIMITED, 3))
        space.select_hyperslab((0, 0), (h5py.h5s.UNLIMITED, 1), (1, 1), (1, 3))
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_virtual(space, target.encode(), b"/data", space)
        h5py.h5d.create(group.id, name.encode(), h5py.h5t.IEEE_F64LE, space, dcpl=creation)


@pytest.mark.parametrize("kind", ["link", "link by a soft one", "storage", "virtual"])
def test_hdf5_is_not_followed_to_another_file(pentad, h5py, kind):
    pipe = str(pentad.folder / "pipe")
    with write_gadget(h5py, pentad.folder / "needs.hdf5") as file:
        del file["PartType1/Coordinates"]
        put_elsewhere(h5py, file["PartType1"], "Coordinates", kind, pipe)
    with write_gadget(h5py, pentad.folder / "spare.hdf5") as file:
        put_elsewhere(h5py, file["PartType1"], "Density", kind, pipe)
    os.mkfifo(pipe)

    words = "is a link to nothing in this file" if "soft" in kind else ELSEWHERE
    pentad.fails("nbody", "info", "needs.hdf5", says=f"/PartType1/Coordinates {words}")
    pentad("nbody", "convert", "spare.hdf5", "-o", "copy.hdf5")


def test_a_filter_that_needs_a_plugin_is_refused_with_advice(pentad, h5py):
    with h5py.File(pentad.folder / "in.h5", "w") as file:
        file.create_dataset("rf", data=np.ones((4, 64), "u1"), compression="lzf")
    command = ["beamform", "info", "in.h5", "--variable", "rf"]
    plain = {name: value for name, value in os.environ.items() if name != "HDF5_PLUGIN_PATH"}
    pentad.fails(*command, says="set HDF5_PLUGIN_PATH", env=plain)


def test_two_gzipped_hdf5_files_are_told_apart(pentad, h5py):
    for name, samples in [("a", 64), ("b", 32)]:
        with h5py.File(pentad.folder / name, "w") as file:
            file["rf"] = np.ones((4, samples))
        (pentad.folder / f"{name}.gz").write_bytes(
            gzip.compress((pentad.folder / name).read_bytes())
        )
    pentad.fails(
        "beamform", "info", "a.gz", "b.gz", "--variable", "rf", says="b.gz: holds (1, 4, 32)"
    )


# ---- Checkpoints ----


@pytest.mark.parametrize(
    ("option", "argument"),
    [("--log", "{}.csv"), ("--snapshots", "{}.npy"), ("--pictures", "{}.png"), ("-o", "{}.csv")],
)
@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_checkpoint_alone_writes_nothing_far_from_it(folders, option, argument, is_absolute):
    home, away = folders
    far = argument.format(away.folder / "far" if is_absolute else "../broken/far")
    steps = ["--dt", 0.01, "--every", 0.01, "--until", 0.01, "--density", 4]
    steps += ["--log", "near.csv"] if option == "-o" else []
    started = home.json(
        "nbody", "run", "../in.csv", *steps, "--checkpoint", "run.ckpt", option, far
    )
    assert noted(started, "resume will need --trust-paths")
    before = {path: path.read_bytes() for path in away.folder.iterdir()}

    resume = ["nbody", "resume", "run.ckpt", "--until", 0.02]
    home.fails(*resume, says=["far.", "add --trust-paths"])
    assert {path: path.read_bytes() for path in away.folder.iterdir()} == before
    home(*resume, "--trust-paths")
    assert {path: path.read_bytes() for path in away.folder.iterdir()} != before


def test_a_run_may_write_through_a_link_in_the_working_directory(folders):
    home, away = folders
    (home.folder / "state").mkdir()
    (home.folder / "scratch").symlink_to(away.folder)
    files = ["--checkpoint", "state/run.ckpt", "-o", "scratch/end.csv"]
    home("nbody", "run", "../in.csv", "--dt", 0.01, "--steps", 1, *files)
    (away.folder / "end.csv").unlink()
    home("nbody", "resume", "state/run.ckpt", "--steps", 2)
    assert (away.folder / "end.csv").exists()
