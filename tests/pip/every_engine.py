"""Runs and verifies each engine, then prints what is installed as JSON."""

import importlib.metadata
import json

import numpy as np

import pentad

assert pentad.reduce.sum([1e100, 1.0, -1e100], verify=True) == 1
assert pentad.qtm.index(lat=[10.0], lon=[20.0], level=5, verify=True).shape == (1,)
assert pentad.laplace.relax(np.ones((3, 3)), sweeps=1, verify=True)[0, 0] == 0.5
assert pentad.laplace.fill([[1, np.nan, 1]], verify=True).round(6).tolist() == [[1, 1, 1]]
assert pentad.nbody.forces([[0.0, 0, 0], [2, 0, 0]], [1.0, 4.0], verify=True)[0, 0] == 1

scan = {"elements": 8, "samples": 256, "signal": "iq", "fs": 5e6, "fc": 5e6, "pitch": 3e-4}
plan = pentad.beamform.Plan(**scan, x=(-1e-3, 1e-3, 4), z=(5e-3, 6e-3, 5))
assert np.all(plan.image(np.ones((1, 1, 8, 256), np.complex64), verify=True) != 0)

installed = {
    "file": pentad.__file__,
    "versions": [pentad.__version__, importlib.metadata.version("pentad")],
    "has_cuda": pentad.system().cuda_version is not None,
}
print(json.dumps(installed))
