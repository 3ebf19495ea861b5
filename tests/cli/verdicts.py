"""What compare says of two arrays, or of a command's result."""

import json

import numpy as np


def verdict(pentad, *args, **options):
    """The JSON's `compare`, with the notes as one text."""
    done = pentad.run(*args, "--json", **options)
    assert done.returncode in (0, 3), done.stderr
    report = json.loads(done.stdout)
    assert report["compare"]["passed"] == (done.returncode == 0)
    names = [pattern["name"] for pattern in report["compare"]["patterns"]]
    return {**report["compare"], "notes": "\n".join(report["notes"]), "names": names}


def between(pentad, mine, right, *options):
    np.save(pentad.folder / "mine.npy", mine)
    np.save(pentad.folder / "right.npy", right)
    return verdict(pentad, "compare", "mine.npy", "right.npy", *options)
