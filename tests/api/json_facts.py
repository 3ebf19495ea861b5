"""What a script relies on in --json: the keys that these commands print, and their types."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
from built import BUILD
from PIL import Image

# In order, since some read what others wrote. The keys that only a GPU, MPI or a passive
# recording brings are left to the tests of those.
COMMANDS = """
beamform simulate --elements 8 --samples 96 --frame-count 4 --prf 1kHz --angles -5,5 -o scan.uff
beamform info scan.uff
beamform info scan.uff --radius 20mm --focus 20mm
beamform info scan.uff --focus -20mm --rows 2 --pitch 0.3mm
beamform info scan.uff --firing-elements 0,1
beamform info scan.uff --delays delays.csv
beamform info echoes.npy
beamform image scan.uff --x -1mm:1mm:5 --y 0:0.1mm:2 --z 1mm:3mm:5 --verify
beamform image scan.uff --azimuth -20:20:5 --range 1mm:3mm:5 -o envelope=envelope.npy
beamform image scan.uff --points places.csv
beamform image scan.uff --points places.csv --times times.csv
beamform doppler scan.uff --x -1mm:1mm:5 --z 1mm:3mm:5 --clutter 1 --verify
beamform doppler scan.uff --azimuth -20:20:5 --range 1mm:3mm:5
nbody make plummer -n 8 -o bodies.npy
nbody make galaxy -n 40
nbody make merger -n 40
nbody make kepler
nbody info bodies.npy
nbody info snapshot-1.hdf5
nbody convert bodies.npy -o bodies.csv
nbody forces bodies.npy --method fmm --verify
nbody forces bodies.npy --points places.csv
nbody forces snapshot-1.hdf5
nbody run bodies.npy --integrator adaptive --until 0.1 --verify
nbody run bodies.npy --integrator hermite --until 0.1 --checkpoint hermite.ckpt
nbody run bodies.npy --dt 0.1 --steps 2 --every 0.1 --density 2 --checkpoint run.ckpt \
    --log log.csv --snapshots s.npy --pictures p.png
nbody run bodies.npy --dt 0.1 --steps 1 --density 2 -o density-sum=sum.npy
nbody resume run.ckpt --steps 3 --verify
nbody resume hermite.ckpt --until 0.2
laplace solve --conductivity volume.npy --side x-=dirichlet:1 --side x+=dirichlet:0 --verify
laplace tortuosity volume.npy --phase 1 --verify
laplace tortuosity volume.npy --phase 2 --axis x
laplace impedance coupler.png --verify
laplace impedance line.png
laplace fill grid.npy --nodata 7 --verify
laplace relax grid.npy --sweeps 1 --verify -o relaxed.npy
laplace relax grid.npy --sweeps 1 --compare relaxed.npy
qtm index points.csv --level 3 --verify -o cells.csv
qtm index points.csv --level 3 --ids row-major
qtm neighbors cells.csv --verify
qtm neighbors cells.csv --disc 2 --vertex
qtm cells cells.csv --verify
qtm cells cells.csv --children
qtm cells cells.csv --parent 1
qtm cells cells.csv --descendants 5
qtm cells cells.csv --compact
qtm cover shapes.geojson --level 4 --property name --verify
qtm cover --circle 10,20,900km --level 4 --compact
qtm bin points.csv --level 2 --value value --verify
qtm join points.csv shapes.geojson --property name --value value --verify
qtm voronoi points.csv --level 2 --label name --verify
reduce var grid.npy --ddof 1 --save var.state --verify
reduce std grid.npy
reduce energy grid.npy
reduce norm grid.npy
reduce sumsq grid.npy
reduce merge var.state var.state
reduce sum grid.npy --axis 0 --skip-nan
reduce mean points.csv --column lat --column lon --axis 0
reduce power iq.sigmf-meta --annotation all
reduce power iq.sigmf-meta --block 4 --start 4
reduce dotc iq.sigmf-meta --lag 1 --offset 1 --offset 2 --scale 2 --scale 3
reduce dotu iq.sigmf-meta --lag 0:2
compare doubled.npy grid.npy
compare complex.npy spectrum.npy
doctor
bench reduce-small
demo
"""
NULL_ON_SOME_MACHINES = ("cuda", "verify.worst", "verify_images.worst")
TYPES = {bool: "a boolean", int: "an integer", float: "a number", str: "a string"}
NOT_VERIFIED = 3


def make_inputs(folder):
    shutil.copy(Path(__file__).parent / "fixtures/snapshot-1.hdf5", folder)
    grid = np.arange(64.0).reshape(8, 8)
    arrays = {"grid": grid, "doubled": 2 * grid, "complex": grid + 1j, "spectrum": grid - 1j}
    arrays |= {"volume": np.ones((3, 3, 3), np.uint8), "echoes": np.ones((1, 1, 8, 96))}
    arrays["volume"][0, 0, 0] = 2
    for name, values in arrays.items():
        np.save(folder / name, values)

    section = np.full((9, 13, 3), (0, 255, 0), np.uint8)
    section[1:-1, 1:-1], section[4, 4] = 255, (255, 0, 0)
    Image.fromarray(section).save(folder / "line.png")
    section[4, 8] = (0, 0, 255)
    Image.fromarray(section).save(folder / "coupler.png")

    triangle = {"type": "Polygon", "coordinates": [[[0, 0], [40, 0], [20, 40], [0, 0]]]}
    recording = {
        "global": {"core:datatype": "cu8", "core:sample_rate": 1e6, "core:version": "1.0.0"},
        "annotations": [{"core:sample_start": 2, "core:sample_count": 8, "core:label": "burst"}],
    }
    texts = {
        "places.csv": "x,y,z\n0,0,0.002\n0.001,0,0.002\n",
        "delays.csv": "0,3e-7,0,0,2e-7,0,0,1e-7\n" * 2,
        "times.csv": "1e-6,1e-6\n1e-6,1e-6\n",
        "points.csv": "name,lat,lon,value\na,10,20,1\nb,-30,150,2\n",
        "shapes.geojson": json.dumps(
            {"type": "Feature", "properties": {"name": "a"}, "geometry": triangle}
        ),
        "iq.sigmf-meta": json.dumps(recording),
        "iq.sigmf-data": "0123456789abcdef" * 2,
    }
    for name, text in texts.items():
        (folder / name).write_text(text)


def leaves(value, path=""):
    """A null, or a list with nothing in it, says only that its key exists."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from leaves(each, f"{path}.{key}".removeprefix("."))
        return
    yield path
    if isinstance(value, list):
        for each in value if path != "notes" else []:
            yield from leaves(each, f"{path}[]")
    elif value is not None and not path.endswith(NULL_ON_SOME_MACHINES):
        yield f"{path} is {TYPES[type(value)]}"


def facts(folder):
    make_inputs(folder)
    for words in map(str.split, COMMANDS.strip().splitlines()):
        done = subprocess.run(
            [BUILD / "pentad", *words, "--backend", "cpu", "--json"],
            cwd=folder,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == (NOT_VERIFIED if words[0] == "compare" else 0), (
            words,
            done.stderr,
        )
        has_verb = words[0] not in ("compare", "doctor", "bench", "demo")
        for leaf in leaves(json.loads(done.stdout)):
            yield f"{' '.join(words[: 1 + has_verb])}: {leaf or 'a list'}"
