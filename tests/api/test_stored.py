"""What users have stored opens, whole. The checkpoints' and states' own tests have more."""

import json
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from built import BUILD, output

import pentad

TESTS = Path(__file__).parents[1]
FIXTURES = TESTS / "api/fixtures"


def command(*arguments):
    return json.loads(output(BUILD / "pentad", *arguments, "--json"))


def word_after(mark, stored):
    """Each format has its version in the word that follows its mark."""
    return struct.unpack_from("<q", stored, stored.index(mark) + len(mark))[0]


@pytest.mark.parametrize(
    ("mark", "fixtures"),
    [
        (b"PENTADNB", "nbody/fixtures/*.checkpoint"),
        (b"pentad nbody run" + struct.pack("<q", 8), "cli/fixtures/*/run.ckpt"),
        (b"PENTADRD", "reduce/fixtures/*.state"),
    ],
    ids=["checkpoint", "attachment", "state"],
)
def test_every_version_up_to_the_one_written_has_a_fixture(mark, fixtures, tmp_path):
    bodies, run, state = (tmp_path / name for name in ("bodies.npy", "run.ckpt", "sum.state"))
    command("nbody", "make", "kepler", "-o", bodies)
    command("nbody", "run", bodies, "--dt=0.1", "--steps=1", "--method=fmm", "--checkpoint", run)
    command("reduce", "sum", bodies, "--save", state)
    written = word_after(mark, run.read_bytes() + state.read_bytes())
    kept = {word_after(mark, path.read_bytes()) for path in TESTS.glob(fixtures)}
    assert kept == set(range(1, written + 1))


def test_pickles_open():
    stored = pickle.loads((FIXTURES / "objects-1.pickle").read_bytes())
    assert b"._" not in pickle.dumps(list(stored.values()))  # It names no private module.

    simulation = pentad.nbody.Simulation(*pentad.nbody.make("figure-eight"), dt=0.125)
    simulation.advance(5)
    stored["simulation"].advance(2)
    assert stored["simulation"].time == 0.625
    assert stored["simulation"].positions == pytest.approx(simulation.positions, abs=1e-14)

    stored["accumulator"].add([-1e300])
    assert stored["accumulator"].result() == 1.5

    cells = stored["cells"]
    assert (cells.level, cells.geometry, cells.expand().tolist()) == (5, "wgs84", [5574, 5575])


@pytest.mark.parametrize("name", ["cells-1.csv", "cells-1.geojson"])
def test_a_file_of_cells_still_names_its_grid(name):
    found = command("qtm", "cells", FIXTURES / name)
    assert (found["level"], found["geometry"], found["ids"]) == (5, "wgs84", "row-major")
    assert [row["cell"] for row in found["preview"]] == ["5574"]


@pytest.mark.usefixtures("hdf5")
def test_a_snapshot_keeps_its_bodies_units_and_force_law(tmp_path):
    found = command("nbody", "info", FIXTURES / "snapshot-1.hdf5")
    assert (found["time"], found["G"], found["kernel"]) == (0.5, 2, "plummer")
    assert found["units"]["length_in_cm"] == 1e21

    command("nbody", "convert", FIXTURES / "snapshot-1.hdf5", "-o", tmp_path / "bodies.csv")
    rows = np.loadtxt(tmp_path / "bodies.csv", delimiter=",", skiprows=1)
    assert np.array_equal(rows[:, :7], np.arange(1, 22).reshape(3, 7))
    assert rows[:, 7:].tolist() == [[30, 1, 0.25], [10, 2, 0.125], [20, 2, 0.125]]
