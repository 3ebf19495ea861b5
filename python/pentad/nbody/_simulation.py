"""Bodies in time."""

from __future__ import annotations

from collections.abc import Iterable
from ctypes import c_double
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .. import _c
from .._arguments import Backend, Precision, choice, default_precision, integer, real
from .._c import library
from .._call import NUMPY_HOST, place_of
from .._dlpack import HOST
from .._errors import ArgumentError, VerificationError
from .._families import Array
from .._owner import MANY_CALLS, Owner
from ._forces import Energy, gravity, view_masses

Integrator = Literal["leapfrog", "euler", "symplectic-euler"]


class Simulation(Owner):
    """Bodies that move in equal steps. Their state is float64, and stays on the back end.

    The bodies are copied. Reading a property copies the present state out, into a new array of
    the kind and on the device that they came from. Changing that array moves no body, so a NumPy
    one is read-only.

    Args:
        positions: (n, 3) or (n, 2).
        velocities: The same shape.
        masses: (n,), or one number.
        dt: The time step; a negative one runs backwards.
        integrator: "leapfrog" is of second order; "euler" and "symplectic-euler" are of first.
        G: The gravitational constant in the arrays' units.
        softening: The Plummer length, in the positions' unit.
        precision: Of the forces: "f64" or "f32".
        density: After each step, maps the bodies on this many cells along x and y, seen along z.
        box: The map's edges, as (xmin, xmax, ymin, ymax) or (min, max); by default (0, 1).
    """

    _expected_steps = MANY_CALLS
    _gives_writable_copies = False

    def __init__(
        self,
        positions: Array,
        velocities: Array,
        masses: Array,
        *,
        dt: float,
        integrator: Integrator = "leapfrog",
        G: float = 1.0,
        softening: float = 0.0,
        precision: Precision = "f64",
        density: int | None = None,
        box: Iterable[float] | None = None,
        backend: Backend = "auto",
        threads: int | None = None,
    ) -> None:
        stepping = _c.make(
            _c.NbodyStepping,
            integrator=choice("integrator", integrator, _c.NBODY_INTEGRATORS),
            time_step=real("dt", dt),
        )
        self._grid = _density_grid(density, box)
        self._place = place_of(positions, velocities, masses)
        super().__init__(backend, threads, None if self._place.gpu == HOST else self._place.gpu)
        with self._lock, self._call(self._place) as call:
            x, v = call.input(positions, "positions"), call.input(velocities, "velocities")
            recipe = gravity(x.shape, G, softening, precision, self._expected_steps)
            m = view_masses(call, masses, recipe.bodies)
            self._shape, self._type = x.shape, default_precision(x.type)
            call.context.create_plan(
                library.pentad_nbody_simulation_create,
                library.pentad_nbody_simulation_destroy,
                *(x.c, v.c, m.c, recipe.options(call.context), stepping),
            )
            if self._grid:
                _c.check(library.pentad_nbody_simulation_set_grid(call.context.plan, self._grid))

    def advance(self, steps: int = 1, *, verify: bool = False) -> None:
        """Takes more steps. How a run is cut into calls does not change its bits.

        After Ctrl-C the simulation is whole, `steps` says how far it came, and it may go on.
        `verify=True` retakes the last step with the reference: chaos rules out comparing runs.
        """
        steps = integer("steps", steps)
        with self._lock, self._call(self._place) as call:
            simulation = call.context.plan
            call.compute(library.pentad_nbody_simulation_advance, simulation, steps)
            if verify:
                x, v = (call.new(self._shape, _c.TYPES["float64"], NUMPY_HOST)[1] for _ in "xv")
                call.context.check(library.pentad_nbody_simulation_state(simulation, x.c, v.c))
                call.verify(None, library.pentad_nbody_simulation_verify, simulation, x.c, v.c)

    def energy(self) -> Energy:
        """The present energy, which costs one evaluation of the forces."""
        sums = c_double(), c_double()
        with self._lock, self._call(self._place) as call:
            call.compute(library.pentad_nbody_simulation_energy, call.context.plan, *sums)
        return Energy(sums[0].value, sums[1].value)

    @property
    def positions(self) -> Array:
        """(n, 3) or (n, 2)."""
        return self._copy_out(library.pentad_nbody_simulation_state, self._shape, first=True)

    @property
    def velocities(self) -> Array:
        """(n, 3) or (n, 2)."""
        return self._copy_out(library.pentad_nbody_simulation_state, self._shape, first=False)

    @property
    def density(self) -> Array | None:
        """(y, x): each cell's present share of all the mass. None without `density=`."""
        return self._map(present=True)

    @property
    def density_sum(self) -> Array | None:
        """(y, x): the sum of the maps of all steps so far. None without `density=`."""
        return self._map(present=False)

    @property
    def steps(self) -> int:
        """How many have been taken."""
        with self._lock, self._call() as call:
            return int(library.pentad_nbody_simulation_steps(call.context.plan))

    @property
    def time(self) -> float:
        """The time that the steps span."""
        with self._lock, self._call() as call:
            return float(library.pentad_nbody_simulation_time(call.context.plan))

    @property
    def backend(self) -> str:
        """What it has settled on: "cuda", "cpu" or "reference"."""
        with self._lock, self._call() as call:
            describe = library.pentad_nbody_simulation_describe
            return _c.BACKENDS.names[_c.describe(describe, _c.NbodyInfo, call.context.plan).backend]

    def _map(self, present: bool) -> Array | None:
        if not self._grid:
            return None
        shape = (self._grid.cells[1], self._grid.cells[0])
        return self._copy_out(library.pentad_nbody_simulation_density, shape, first=present)

    def _copy_out(self, function: Any, shape: tuple[int, ...], first: bool) -> Array:
        """One of the two arrays that `function` can give."""
        with self._lock, self._call(self._place) as call:
            array, view = call.new(shape, self._type)
            pair = (view.c, None) if first else (None, view.c)
            call.context.check(function(call.context.plan, *pair))
            call.raise_faults()
        if isinstance(array, np.ndarray):
            array.flags.writeable = self._gives_writable_copies
        return array


@dataclass(frozen=True, eq=False)
class Run:
    """The end of a run. The fields are those of `Simulation`."""

    positions: Array
    velocities: Array
    time: float
    steps: int
    density: Array | None
    density_sum: Array | None


class _WholeRun(Simulation):
    """Tells `auto` the true length of the run, and leaves its results to the caller."""

    _gives_writable_copies = True

    def __init__(self, steps: int, *bodies: Array, **options: Any) -> None:
        self._expected_steps = max(steps, 1)
        super().__init__(*bodies, **options)

    def snapshot(self) -> Run:
        return Run(*(getattr(self, name) for name in Run.__match_args__))


def run(
    positions: Array,
    velocities: Array,
    masses: Array,
    *,
    dt: float,
    steps: int,
    integrator: Integrator = "leapfrog",
    G: float = 1.0,
    softening: float = 0.0,
    precision: Precision = "f64",
    density: int | None = None,
    box: Iterable[float] | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Run:
    """Follows the bodies for `steps` steps of `dt`, and leaves their own arrays as they were.

    The arguments are those of `Simulation`: (n, 3) or (n, 2) positions and velocities, and (n,)
    masses. `verify=True` retakes the last step with the reference.
    """
    with _WholeRun(
        integer("steps", steps),
        *(positions, velocities, masses),
        dt=dt,
        integrator=integrator,
        G=G,
        softening=softening,
        precision=precision,
        density=density,
        box=box,
        backend=backend,
        threads=threads,
    ) as simulation:
        try:
            simulation.advance(steps, verify=verify)
        except VerificationError as error:
            error.result = simulation.snapshot()
            raise
        return simulation.snapshot()


def _density_grid(density: int | None, box: Iterable[float] | None) -> Any:
    if density is None:
        if box is not None:
            raise ArgumentError("box needs density=, the map's cells along each side")
        return None
    side = integer("density", density)
    grid = _c.make(_c.NbodyGrid, cells=(side, side))
    if box is not None:
        edges = [real("an edge of box", edge) for edge in box]
        if len(edges) not in (2, 4):
            raise ArgumentError(f"box is {box!r}; use (xmin, xmax, ymin, ymax) or (min, max)")
        grid.low, grid.high = (edges[0], edges[-2]), (edges[1], edges[-1])
    return grid
