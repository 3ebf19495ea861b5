"""The stored format of a run's checkpoint, and the fixtures that every release must open."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from resumable_runs import (
    assert_same_files,
    attach,
    everything,
    files_in,
    pack,
    read_records,
    resume,
    run,
)

FIXTURES = Path(__file__).parent / "fixtures"


def test_a_checkpoint_of_version_1_goes_on(folders):
    """fixtures/nbody-run-1 is what these commands left with --until 0.25. Never make it anew."""
    whole, broken = folders
    whole("nbody", "make", "plummer", "-n", 6, "--seed", 1, "-o", "../in.tipsy")
    options = ["--dt", 0.02, "--softening", 0.1, "--every", 0.1, "--log", "log.csv", "--density", 3]
    options += ["--snapshots", "s.csv", "--checkpoint", "run.ckpt", "--backend", "reference"]
    options += ["-o", "end.csv", "-o", "film=film.npy", "-o", "density-sum=sum.npy"]
    whole("nbody", "run", "../in.tipsy", *options, "--until", 0.5)

    shutil.copytree(FIXTURES / "nbody-run-1", broken.folder, dirs_exist_ok=True)
    assert resume(broken, "--until", 0.5)["resumed_at"] == 0.25
    for name in ("log.csv", "end.csv", "s_0005.csv", "film.npy", "sum.npy"):
        found, expected = (
            np.load(path) if name.endswith("npy") else np.loadtxt(path, delimiter=",", skiprows=1)
            for path in (broken.folder / name, whole.folder / name)
        )
        assert found == pytest.approx(expected, abs=1e-13)  # Another machine wrote it.


def test_a_checkpoint_with_optional_records_goes_on(folders):
    """fixtures/nbody-run-2 is what this run left with --until 0.25, less its earlier files.

    Its in.csv is `make galaxy -n 12`, by way of HDF5 for the ids. Never make either anew.
    """
    whole, broken = folders
    shutil.copytree(FIXTURES / "nbody-run-2", broken.folder, dirs_exist_ok=True)
    optional = {"log", "snapshots", "pictures", "results", "ids", "types", "softenings"}
    optional |= {"little-endian", "frames", "last snapshot"}
    assert optional <= set(read_records(broken.folder / "run.ckpt"))

    options = ["--dt", 0.02, "--softening", "halo=0.2,0.1", "--every", 0.1, "--log", "log.csv"]
    options += ["--snapshots", "s.tipsy", "--byte-order", "little", "--pictures", "p.png"]
    options += ["--density", 3, "--types", "disc", "--smooth", 1, "--checkpoint", "run.ckpt"]
    options += ["-o", "end.csv", "--backend", "reference"]
    whole("nbody", "run", broken.folder / "in.csv", *options, "--until", 0.5)
    assert resume(broken, "--until", 0.5)["resumed_at"] == 0.25
    expected, found = files_in(whole.folder), files_in(broken.folder)
    for name in ("p_0000.png", "p_0005.png", "s_0005.tipsy"):  # These round far more coarsely.
        assert found[name] == expected[name]
    for name in ("log.csv", "end.csv"):
        ours, theirs = (np.loadtxt(c.folder / name, delimiter=",", skiprows=1) for c in folders)
        assert ours == pytest.approx(theirs, abs=1e-12)  # Another machine wrote it.


def test_a_checkpoint_that_names_its_input_goes_on_and_spares_it(folders):
    """fixtures/nbody-run-3 is what this run left with --until 0.25. Never make it anew."""
    whole, broken = folders
    shutil.copytree(FIXTURES / "nbody-run-3", broken.folder, dirs_exist_ok=True)
    before = files_in(broken.folder)
    broken.fails("nbody", "resume", "run.ckpt", "--until", 0.5, "-o", "in.csv", says="input")
    assert files_in(broken.folder) == before

    options = ["--integrator", "hermite", "--backend", "reference", "-o", "end.csv"]
    whole("nbody", "run", broken.folder / "in.csv", *options, "--until", 0.5)
    assert resume(broken, "--until", 0.5)["resumed_at"] == 0.25
    ours, theirs = (np.loadtxt(c.folder / "end.csv", delimiter=",", skiprows=1) for c in folders)
    assert ours == pytest.approx(theirs, abs=1e-12)  # Another machine wrote it.


def test_unsound_settings_are_refused_and_unknown_ones_skipped(folders):
    _, pentad = folders
    run(pentad, *everything(), "--until", 0.1)
    path = pentad.folder / "run.ckpt"
    good = read_records(path)
    assert good["results"].split(b"\0")[:2] == [b"bodies=end.csv", b"film=film.npy"]
    for name, value, says in [
        ("pentad nbody run", struct.pack("<q", 2), "use a later release"),
        ("until", None, "(until)"),
        ("every", struct.pack("<d", np.nan), "(schedule)"),
        ("outputs", struct.pack("<q", 3), "(frames)"),
        ("map cells", struct.pack("<qq", 12, -8), "(map)"),
        ("last snapshot", b"1234", "(last snapshot)"),
        ("log", b"log.csv", "(log)"),
        ("ids", good["ids"][:-8], "(ids)"),
        ("types", bytes([64, 0, 0, 0]) * 24, "(types)"),
        ("frames", good["frames"][:-1], "(frames)"),
        ("frames", good["frames"][:-1] + bytes([good["frames"][-1] ^ 1]), "is damaged"),
    ]:
        attach(path, pack({**good, name: value}))
        pentad.fails("nbody", "resume", "run.ckpt", "--quiet", says=says)
    attach(path, pack(good)[:-8])
    pentad.fails("nbody", "resume", "run.ckpt", says="(records)")
    attach(path, pack({**good, "from the future": b"12345"}))
    assert resume(pentad)["outputs"] == 2


@pytest.mark.parametrize("attachment", [b"", b"a program's own"])
def test_a_checkpoint_from_the_library_needs_only_an_end(folders, attachment):
    whole, broken = folders
    options = ["--dt", 0.01, "--softening", 0.1, "--density", 2, "--checkpoint", "run.ckpt"]
    expected = run(whole, *options, "--steps", 20, "-o", "end.npy")
    run(broken, *options, "--steps", 5)
    path = broken.folder / "run.ckpt"
    attach(path, attachment)
    saved = path.read_bytes()

    assert broken.json("nbody", "info", "run.ckpt")["has_ids"] is False
    broken.fails("nbody", "resume", "run.ckpt", status=2, says="give --until T or --steps N")
    assert resume(broken, "--steps", 20, "-o", "end.npy")["density_sum"] == expected["density_sum"]
    assert_same_files(whole, broken)
    assert (path.read_bytes() == saved) == bool(attachment)
    assert resume(broken, "--until", 0.3)["resumed_at"] == (0.05 if attachment else 0.2)
