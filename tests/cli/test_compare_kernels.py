"""Diagnoses what the kernels of faulty_kernels.cu really leave on a GPU."""

import json
import subprocess

import numpy as np
import pytest
from conftest import BUILD, usable


def diagnose(pentad, program, values, kind, *command):
    usable("cuda")
    output = subprocess.check_output(
        [BUILD / "tests/faulty_kernels", *map(str, program)], input=values.tobytes()
    )
    (pentad.folder / "mine.bin").write_bytes(output)
    done = pentad.run(*command, "--compare", "mine.bin", "--compare-type", kind, "--json")
    report = json.loads(done.stdout)["compare"]
    return done.returncode, [pattern["name"] for pattern in report["patterns"]]


@pytest.mark.parametrize(
    ("fault", "status", "name"),
    [
        ("none", 0, "rounding"),
        ("barrier", 0, "rounding"),
        ("huge-block", 3, "zero"),
        ("sizeof", 3, "prefix"),
        ("comma", 3, "first-rows"),
        ("rounded-down", 3, "last-tile"),
        ("no-halo", 3, "periodic"),
        ("no-barrier", 3, "periodic"),
    ],
)
def test_a_sweep(pentad, fault, status, name):
    grid = np.random.default_rng(1).random((1000, 1000))
    np.save(pentad.folder / "grid.npy", grid)
    command = ["laplace", "relax", "grid.npy", "--sweeps", 1]
    assert diagnose(pentad, ["sweep", fault, 1000], grid, "f64", *command) == (status, [name])


@pytest.mark.parametrize(
    ("fault", "outcome"), [("none", (0, [])), ("no-atomic", (3, ["low-counts"]))]
)
def test_counts_of_points(pentad, fault, outcome):
    rng = np.random.default_rng(2)
    np.save(pentad.folder / "points.npy", rng.uniform(-1, 1, (20000, 2)) * [90, 180])
    pentad("qtm", "index", "points.npy", "--level", 6, "--ids", "row-major", "-o", "ids.npy")
    ids = np.load(pentad.folder / "ids.npy")
    command = ["qtm", "bin", "points.npy", "--level", 6]
    assert diagnose(pentad, ["count", fault, 8 * 4**6], ids, "int32", *command) == outcome


@pytest.mark.parametrize(
    ("fault", "outcome"), [("none", (0, ["rounding"])), ("rounded-down", (3, ["last-tile"]))]
)
def test_gravity(pentad, fault, outcome):
    pentad("nbody", "make", "plummer", "-n", 5000, "-o", "bodies.npy")
    bodies = np.load(pentad.folder / "bodies.npy")[:, :4].astype(np.float32)
    command = ["nbody", "forces", "bodies.npy", "--softening", 0.01]
    assert diagnose(pentad, ["forces", fault, 5000], bodies, "f32", *command) == outcome
