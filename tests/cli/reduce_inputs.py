"""Inputs for pentad reduce, and what it has read of them."""

import hashlib
import json

import numpy as np
from resources import peak_bytes

MEMORY_LIMIT = 256e6


def core(**fields):
    return {f"core:{key}": value for key, value in fields.items()}


def write_sigmf(folder, content, captures=(), annotations=(), **fields):
    fields = {"datatype": "ri8", "sha512": hashlib.sha512(content).hexdigest(), **fields}
    meta = {"global": core(version="1.2.0", **fields), "captures": captures}
    (folder / "r.sigmf-meta").write_text(json.dumps({**meta, "annotations": annotations}))
    (folder / "r.sigmf-data").write_bytes(content)


def values(pentad, *args, **options):
    """Every sample of an input, as the sums of blocks of one."""
    pentad("reduce", "sum", *args, "--block", 1, "--result-type", "f64", "-o", "v.npy", **options)
    return np.load(pentad.folder / "v.npy").tolist()


def total(pentad, *args, **options):
    return pentad.json("reduce", "sum", *args, **options)["value"]


def notes(pentad, *args, **options):
    return " ".join(pentad.json("reduce", "sum", *args, **options)["notes"])


def streamed_sum(pentad, *args):
    peak = peak_bytes(pentad, "reduce", "sum", *args, "--backend", "cpu", "-o", "sum.npy")
    assert peak < MEMORY_LIMIT
    return np.load(pentad.folder / "sum.npy").item()
