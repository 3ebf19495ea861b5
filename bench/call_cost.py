"""Prints what the Python package adds to a small call on NumPy arrays.

The C call is timed alone, through ctypes, on the very arguments that the package gave it.
"""

import functools
import timeit
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np

import pentad
from pentad._c import library


def microseconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=200, repeat=50)) / 200 * 1e6


def compare(label: str, function_name: str, call: Callable[[], object]) -> None:
    function = getattr(library, function_name)
    with mock.patch.object(library, function_name, wraps=function) as spy:
        result = call()
    bare = microseconds(functools.partial(function, *spy.call_args.args))
    del result  # The bare calls wrote into it.
    whole = microseconds(call)
    print(f"{label:22}{whole:8.1f}{bare:8.1f}{whole - bare:8.1f}")


def main() -> None:
    values, degrees, grid = np.ones(8, np.complex64), np.ones(8), np.ones((4, 4))
    positions, _, masses = pentad.nbody.make("plummer", 4)
    echoes = np.ones((1, 1, 2, 32), np.complex64)
    scan: dict[str, Any] = {
        "x": (0, 0, 1),
        "z": (1e-3, 1e-3, 1),
        "fs": 5e6,
        "fc": 5e6,
        "pitch": 3e-4,
    }
    plan = pentad.beamform.Plan(elements=2, samples=32, signal="iq", **scan)

    print(f"{'microseconds':22}{'Python':>8}{'C':>8}{'added':>8}")
    compare("reduce.dotu", "pentad_reduce", lambda: pentad.reduce.dotu(values, values))
    compare(
        "qtm.index",
        "pentad_qtm_index",
        lambda: pentad.qtm.index(lat=degrees, lon=degrees, level=20),
    )
    compare("laplace.relax", "pentad_laplace_relax", lambda: pentad.laplace.relax(grid, sweeps=1))
    compare("nbody.forces", "pentad_nbody_forces", lambda: pentad.nbody.forces(positions, masses))
    compare(
        "beamform.image", "pentad_beamform_image", lambda: pentad.beamform.image(echoes, **scan)
    )
    compare("beamform.Plan.image", "pentad_beamform_image", lambda: plan.image(echoes))


if __name__ == "__main__":
    main()
