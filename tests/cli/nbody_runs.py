"""What the tests of pentad nbody run share."""

import numpy as np


def make(pentad, model, *options, name="start.npy"):
    pentad("nbody", "make", model, *options, "-o", name)
    return name


def run(pentad, path, *options):
    result = pentad.json("nbody", "run", path, "-o", "end.npy", *options)
    return result, np.load(pentad.folder / "end.npy")


def has_note(result, words):
    return any(words in note for note in result["notes"])


def read_log(path):
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True))
