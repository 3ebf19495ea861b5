"""Every array of every command, as the command itself saves it, passes its --compare."""

import json
import re

import numpy as np
import pytest
from conftest import Command
from PIL import Image

SCAN = "wires.uff --x -4mm:4mm:8 --z 8mm:20mm:12"
ORBITS = "bodies.npy --softening 0.1 --dt 0.01 --steps 2"
COMMANDS = [
    f"beamform image {SCAN}",
    f"beamform doppler {SCAN} --prf 1kHz --clutter 0",
    "beamform simulate",
    "nbody forces bodies.npy",
    f"nbody run {ORBITS} --density 16",
    "nbody make plummer -n 20",
    "nbody convert bodies.npy",
    "laplace solve --conductivity grid.npy --side x-=dirichlet:1 --side x+=dirichlet:0",
    "laplace tortuosity pores.npy --phase 1 --axis x",
    "laplace impedance line.png",
    "laplace fill grid.npy",
    "laplace relax grid.npy --sweeps 2",
    "qtm index points.csv --level 20",
    "qtm neighbors ids.npy --ids row-major --level 2",
    "qtm cells ids.npy --ids row-major --level 2",
    "qtm cover square.geojson --level 4",
    "qtm bin points.csv --level 2 --value height",
    "qtm join points.csv square.geojson --value height",
    "qtm voronoi points.csv --level 2",
    "reduce var grid.npy --axis 0",
]
NEEDS = {("run", "film"): ["--every", 0.01], ("cells", "ranges"): ["--expand", 4]}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    pentad, rng = Command(folder), np.random.default_rng(1)
    pentad("beamform", "simulate", "--frame-count", 3, "-o", "wires.uff")
    pentad("nbody", "make", "plummer", "-n", 30, "-o", "bodies.npy")
    np.save(folder / "grid.npy", rng.random((20, 30)) + 0.5)
    np.save(folder / "pores.npy", (rng.random((10, 12, 14)) < 0.8).astype("u1"))
    np.save(folder / "ids.npy", np.arange(5, 50))
    points = rng.uniform(-80, 80, (200, 3))
    np.savetxt(folder / "points.csv", points, "%.4f", ",", header="lat,lon,height", comments="")
    ring = [[-40, -40], [40, -40], [40, 40], [-40, 40], [-40, -40]]
    (folder / "square.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    line = Image.new("RGB", (30, 30), "#00ff00")
    line.paste("#ffffff", (1, 1, 29, 29))
    line.paste("#ff0000", (12, 12, 18, 18))
    line.save(folder / "line.png")
    return pentad


def array_results(pentad, command):
    listing = pentad(*command[:2], "--help").stdout.split("\nResults")[1].split("\n\n")[0]
    entries = re.findall(r"^  ([a-z-]+) +(.*(?:\n   .*)*)", listing, re.MULTILINE)
    return [name for name, text in entries if "(.npy" in text]


@pytest.mark.parametrize("line", COMMANDS, ids=lambda line: "-".join(line.split()[:2]))
def test_each_array_equals_its_own_file(inputs, line):
    names = array_results(inputs, line.split())
    assert names
    for name in names:
        command = line.split() + NEEDS.get((line.split()[1], name), [])
        inputs(*command, "-o", f"{name}=own.npy")
        report = inputs.json(*command, "--compare", f"{name}=own.npy")["compare"]
        assert (report["result"], report["different"], report["columns_left_out"]) == (name, 0, 0)


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("nbody forces", "forces"),
        ("nbody run", "bodies"),
        ("laplace solve", "potential"),
        ("qtm index", "cells"),
        ("qtm join", "totals"),
        ("qtm voronoi", "sites"),
        ("reduce var", "value"),
    ],
)
def test_a_table_equals_its_array(inputs, start, name):
    command = next(line for line in COMMANDS if line.startswith(start)).split()
    inputs(*command, "-o", f"{name}=own.csv")
    assert inputs.json(*command, "--compare", f"{name}=own.csv")["compare"]["different"] == 0
