"""Bodies to start from."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _c
from .._arguments import UINT64, choice, integer
from .._c import library
from .._call import PlainCall
from .._errors import ArgumentError

_MODELS = {"plummer": library.pentad_nbody_make_plummer, "square": library.pentad_nbody_make_square}


class Bodies(NamedTuple):
    """It always unpacks to these three, as `run`, `energy` and `Simulation` take them."""

    positions: NDArray[np.float64]
    """(n, 3)."""
    velocities: NDArray[np.float64]
    """(n, 3)."""
    masses: NDArray[np.float64]
    """(n,)."""


def make(model: Literal["plummer", "square"], n: int, *, seed: int = 0) -> Bodies:
    """Draws `n` bodies of mass 1/n, as NumPy arrays. A seed gives the same bits on every machine.

    "plummer" is a star cluster in equilibrium, with G = 1 and an energy near -1/4. "square" is
    bodies at rest in the unit square, at z = 0.
    """
    draw = choice("model", model, _MODELS)
    seed = integer("seed", seed, UINT64)
    if integer("n", n) < 0:
        raise ArgumentError(f"n is {n}; use 0 or more")
    with PlainCall("cpu", None) as call:
        made = [call.new(shape, _c.TYPES["float64"]) for shape in ((n, 3), (n, 3), (n,))]
        call.context.check(draw(call.ctx, seed, *(view.c for _, view in made)))
    return Bodies(*(array for array, _ in made))
