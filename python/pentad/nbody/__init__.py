"""Newtonian gravity between point masses: forces, and simulations that follow them in time.

    a_i   =  G sum over j != i of m_j (r_j - r_i) / (|r_j - r_i|^2 + softening^2)^(3/2)
    phi_i = -G sum over j != i of m_j / (|r_j - r_i|^2 + softening^2)^(1/2)

Any consistent units will do. Positions, velocities and accelerations are (n, 3) or (n, 2), and
bodies in a plane obey the same law. Masses are (n,), or one number for all. Results are float32 if
the positions are float32 or float16, and otherwise float64.

`G` is the gravitational constant. `softening` is the Plummer length, in the positions' unit, for
all bodies or for each; with `kernel="spline"` it is the length of the same central potential.

`precision` is that of the forces. Summed directly, each is within 1e-14 ("f64") or 2e-6 ("f32", or
a float32 result) of the sum of its terms' magnitudes. With `method="fmm"` or `"auto"`, their
relative L2 error is within `tolerance`. That is what `verify=True` checks. A NaN, a negative mass,
or two bodies at one place without softening raise DataError.
"""

from ._density import density
from ._forces import Energy, Plan, energy, field, forces
from ._header import SOLAR_GRAVITY
from ._measures import Totals, lagrangian_radii, measure
from ._models import Bodies, make
from ._run import Run, run
from ._simulation import Simulation

__all__ = [
    "SOLAR_GRAVITY",
    "Bodies",
    "Energy",
    "Plan",
    "Run",
    "Simulation",
    "Totals",
    "density",
    "energy",
    "field",
    "forces",
    "lagrangian_radii",
    "make",
    "measure",
    "run",
]
