"""Laplace and Poisson problems on grids: -div(k grad u) = f, by cell-centred finite volumes.

An array of cells is (y, x) or (z, y, x), of any real type or bool. A cell is fixed (u is given),
void (k is 0) or free. The sides of the box are "x-", "x+", "y-", "y+", "z-" and "z+"; the minus
side is at index 0, so "y-" is a picture's top row.

Whatever iterates takes `max_iterations`, and raises NotConvergedError if they are too few. It also
takes a `monitor`, which is called with the iteration, from 0, and the relative residual. What a
monitor raises ends the call.
"""

from ._impedance import Line, Mode, impedance
from ._relax import relax
from ._solve import Plan, Solution, fill, solve
from ._tortuosity import Tortuosity, tortuosity

__all__ = [
    "Line",
    "Mode",
    "Plan",
    "Solution",
    "Tortuosity",
    "fill",
    "impedance",
    "relax",
    "solve",
    "tortuosity",
]
