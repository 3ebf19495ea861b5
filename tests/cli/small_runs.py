"""A small run of every verb. Between them they use every kind of writer."""

import functools
import json
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from conftest import Command, require_format
from PIL import Image

ALONE = ("--backend", "cpu", "--threads", "1")
END_OF_PNG = b"IEND\xaeB`\x82"
PROBE = "--elements 8 --pitch 0.3mm --fs 20MHz --fc 5MHz"
SCAN = "--pitch 0.3mm --fs 20MHz --fc 5MHz --x -1mm:1mm:6 --z 2mm:3mm:7"
STEPS = "bodies.npy --softening 0.1 --dt 0.125 --until 0.125 --every 0.125"


class Run(NamedTuple):
    line: str
    outputs: str = ""  # Each is given with -o.
    needs: str = ""  # Optional formats.
    resumption: str = ""  # Of a long run: the arguments of nbody resume that end it.

    def arguments(self):
        for name in self.needs.split():
            require_format(name)
        outputs = [word for output in self.outputs.split() for word in ("-o", output)]
        return [*self.line.split(), *outputs, *ALONE]


RUNS = {
    "beamform-simulate": Run(f"beamform simulate wires.csv {PROBE}", "a.npy a.uff", "hdf5"),
    "beamform-image": Run(f"beamform image rf.npy {SCAN} --verify", "a.png a.svg a.gif", "gif"),
    "beamform-doppler": Run(f"beamform doppler rf.npy {SCAN} --prf 1kHz --clutter 1", "a.npy"),
    "beamform-info": Run("beamform info rf.npy --json"),
    "nbody-make": Run("nbody make plummer -n 20", "a.hdf5 a.tipsy a.csv", "hdf5"),
    "nbody-info": Run("nbody info bodies.npy"),
    "nbody-convert": Run("nbody convert bodies.npy", "a.txt"),
    "nbody-forces": Run("nbody forces bodies.npy --verify --compare forces.npy", "a.tsv"),
    "nbody-run": Run(f"nbody run {STEPS} --density 8", "a.npy density=a.png film=a.gif", "gif"),
    "nbody-series": Run(
        f"nbody run {STEPS} --density 8 --checkpoint new.ckpt --log new.csv "
        "--snapshots new.npy --pictures new.png",
        resumption="new.ckpt",
    ),
    "nbody-resume": Run(
        "nbody resume run.ckpt --until 0.5", "a.csv", resumption="run.ckpt --until 0.5"
    ),
    "laplace-solve": Run(
        "laplace solve --fixed holes.npy --fixed-rule center", "a.tif flux=a.vti a.svg", "tiff"
    ),
    "laplace-tortuosity": Run("laplace tortuosity pores.npy --phase 1 --axis x --json"),
    "laplace-impedance": Run("laplace impedance line.png --verify", "a.npy"),
    "laplace-fill": Run("laplace fill holes.npy", "a.csv"),
    "laplace-relax": Run("laplace relax pores.npy --sweeps 3 --verify", "a.npy"),
    "qtm-index": Run("qtm index places.csv --level 3 --verify", "a.csv a.geojson"),
    "qtm-neighbors": Run("qtm neighbors 0x1bfb000000000000", "a.csv"),
    "qtm-cells": Run("qtm cells 0x1bfb000000000000 --children", "a.geojson"),
    "qtm-cover": Run("qtm cover land.geojson --level 2 --property name", "a.csv"),
    "qtm-bin": Run("qtm bin places.csv --level 1 --value height", "a.csv a.npy"),
    "qtm-join": Run("qtm join places.csv land.geojson --property name", "a.csv totals=b.csv"),
    "qtm-voronoi": Run("qtm voronoi places.csv --level 1", "a.csv"),
    "reduce-var": Run("reduce var places.csv --column height --save a.state --json", "a.npy"),
    "reduce-dotu": Run("reduce dotu bodies.npy bodies.npy --axis 0 --verify", "a.csv a.svg"),
    "reduce-merge": Run("reduce merge sum.state sum.state --save a.state"),
    "compare": Run("compare holes.npy holes.npy --json"),
}


SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def inputs():
    folder = Path(SCRATCH.name)
    rng = np.random.default_rng(1)
    np.save(folder / "rf.npy", rng.integers(-99, 99, (4, 1, 8, 96), np.int16))
    np.save(folder / "bodies.npy", rng.random((20, 7)))
    np.save(folder / "pores.npy", np.uint8(rng.random((9, 10)) < 0.9))
    np.save(folder / "holes.npy", np.where(rng.random((9, 10)) < 0.8, np.nan, rng.random((9, 10))))
    rows = np.uint8([(255, 0, 0), (255, 255, 255), (255, 255, 255), (0, 255, 0)])
    Image.fromarray(np.repeat(rows[:, None], 5, axis=1)).save(folder / "line.png")
    (folder / "wires.csv").write_text("x,y,z\n0,0,0.003\n")
    (folder / "places.csv").write_text("lat,lon,height\n10,20,1.5\n-30,40,2.5\n50,-60,4\n")
    ring = [[5, 5], [45, 6], [25, 50], [5, 5]]
    polygon = {"type": "Polygon", "coordinates": [ring]}
    land = {"type": "Feature", "properties": {"name": "land"}, "geometry": polygon}
    (folder / "land.geojson").write_text(json.dumps(land))
    for line in (
        "nbody forces bodies.npy -o forces.npy",
        f"nbody run {STEPS} --checkpoint run.ckpt --log run.csv",
        "reduce sum bodies.npy --save sum.state",
    ):
        Command(folder)(*line.split(), *ALONE)
    return folder


class Bench:
    """A folder with the inputs, and an older file in the place of each output of a run."""

    def __init__(self, folder, run):
        self.folder, self.arguments = folder, run.arguments()
        self.resumption, self.resumed = run.resumption, set()
        shutil.copytree(inputs(), folder, dirs_exist_ok=True)
        for output in run.outputs.split():
            (folder / output.split("=")[-1]).write_text("old")
        shutil.copy(folder / "sum.state", folder / "a.state")
        self.before = self.contents()
        self.report = Command(folder)(*self.arguments).stdout
        self.whole = self.reset()

    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def lay_out(self, wanted):
        """Gives what the folder held."""
        found = self.contents()
        for name in found.keys() - wanted.keys():
            (self.folder / name).unlink()
        for name, data in wanted.items():
            if found.get(name) != data:
                (self.folder / name).write_bytes(data)
        return found

    def reset(self):
        return self.lay_out(self.before)

    def harmed(self, after):
        """The files that are neither as they were nor whole.

        A long run may also leave whole rows of its log, whole pictures that it would redraw, and
        a checkpoint from which it can end.
        """
        names = {
            name
            for name in self.before.keys() | after.keys()
            if after.get(name) not in (self.before.get(name), self.whole.get(name))
        }
        if not self.resumption:
            return names
        names -= {name for name in names if after.get(name, b"").endswith(END_OF_PNG)}
        checkpoint = self.resumption.split()[0]
        log = checkpoint.replace(".ckpt", ".csv")
        rows = after.get(log, b"")
        if self.whole[log].startswith(rows) and rows[-1:] in (b"", b"\n"):
            names.discard(log)
        if checkpoint in names and self.can_end(after, log):
            names.discard(checkpoint)
        return names

    def can_end(self, after, log):
        state = frozenset(after.items())
        if state not in self.resumed:
            self.lay_out(after)
            done = Command(self.folder).run("nbody", "resume", *self.resumption.split(), *ALONE)
            if self.reset()[log] != self.whole[log] or done.returncode != 0:
                return False
            self.resumed.add(state)
        return True


def error_lines(errors):
    """All from the first that is an error. A long run announces its premises before."""
    return errors[max(errors.find("pentad: "), 0) :].splitlines()
