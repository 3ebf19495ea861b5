"""Bodies in time."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from ctypes import c_double, c_size_t, create_string_buffer
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _c
from .._arguments import (
    PRECISION_NAMES,
    Backend,
    Precision,
    choice,
    default_precision,
    integer,
    real,
)
from .._c import library
from .._call import NUMPY_HOST, place_of
from .._dlpack import HOST, Shape
from .._errors import ArgumentError, DataError
from .._families import Array
from .._files import replace_file
from .._owner import MANY_CALLS, Owner
from ._density import Cells, Weight, make_grid, shape_of_map
from ._forces import Energy
from ._header import INTEGRATORS, KERNELS, METHODS, NbodyGrid, NbodyInfo, NbodyStepping
from ._law import FLOAT64, Kernel, Method, gravity, view_bodies

Integrator = Literal["leapfrog", "euler", "symplectic-euler", "hermite", "adaptive"]

CHOOSE_THEIR_STEPS = ("hermite", "adaptive")


class Simulation(Owner):
    """Bodies that move. Their state is float64, and stays on the back end.

    The bodies are copied. Reading a property copies the present state out, into a new array of
    the kind and on the device that they came from. Changing that array moves no body, so a NumPy
    one is read-only. Neither looking at a run, nor saving and loading it, changes its bits.

    Args:
        positions: (n, 3) or (n, 2).
        velocities: The same shape.
        masses: (n,), or one number.
        dt: The time step; a negative one runs backwards. For "hermite" and "adaptive" it is the
            longest step, and may be left out.
        integrator: "leapfrog" is of second order; "euler" and "symplectic-euler" are of first.
            "hermite" is of fourth, with a step for each body, for clusters. "adaptive" keeps the
            energy of a few bodies near rounding, on the host.
        eta: Hermite's steps go as its root; by default 0.01.
        step_tolerance: Adaptive steps go as its seventh root; by default 1e-9.
        start_time: The time of the given state.
        G: The gravitational constant in the arrays' units.
        softening: The Plummer-equivalent length, in the positions' unit: one number, or (n,).
        kernel: "plummer" or "spline".
        precision: Of the forces: "f64" or "f32".
        method: "direct", "fmm" or "auto", as for `pentad.nbody.forces`. "hermite" and "adaptive"
            need direct sums.
        tolerance: The relative L2 error that "fmm" may make. Alone, it means "auto".
        density: After each fixed step, maps the bodies on so many cells. `box`, `view` and
            `weight` are then as for `pentad.nbody.density`.
    """

    _expected_steps = MANY_CALLS
    _gives_writable_copies = False
    _place = NUMPY_HOST
    _type = FLOAT64

    def __init__(
        self,
        positions: Array,
        velocities: Array,
        masses: Array,
        *,
        dt: float | None = None,
        integrator: Integrator = "leapfrog",
        eta: float | None = None,
        step_tolerance: float | None = None,
        start_time: float = 0.0,
        G: float = 1.0,
        softening: float | Array = 0.0,
        kernel: Kernel = "plummer",
        precision: Precision = "f64",
        method: Method | None = None,
        tolerance: float | None = None,
        density: Cells | None = None,
        box: Iterable[float] | None = None,
        view: ArrayLike = "xy",
        weight: Weight = "mass",
        backend: Backend = "auto",
        threads: int | None = None,
    ) -> None:
        stepping = _stepping(integrator, dt, eta, step_tolerance, start_time)
        if density is None and box is not None:
            raise ArgumentError("box needs density=, the map's cells along each side")
        grid = None if density is None else make_grid("density", density, box, view, weight)
        self._place = place_of(positions, velocities, masses, softening)
        super().__init__(backend, threads, None if self._place.gpu == HOST else self._place.gpu)
        with self._lock, self._call(self._place) as call:
            (x, m), v = view_bodies(call, positions, masses), call.input(velocities, "velocities")
            recipe = gravity(
                call,
                x.shape,
                G,
                softening,
                kernel,
                precision,
                method,
                tolerance,
                self._expected_steps,
            )
            self._type = default_precision(x.type)
            call.context.create_plan(
                library.pentad_nbody_simulation_create,
                library.pentad_nbody_simulation_destroy,
                *(x.c, v.c, m.c, stepping, recipe.options(call.context)),
            )
            if grid:
                call.context.check(
                    library.pentad_nbody_simulation_set_grid(call.context.plan, grid)
                )

    def advance(self, steps: int = 1, *, verify: bool = False) -> None:
        """Takes more steps. One of Hermite's moves only the bodies that are due.

        After Ctrl-C the simulation is whole, `steps` says how far it came, and it may go on.
        `verify=True` retakes the last step with the reference: chaos rules out comparing runs.
        """
        self._move(library.pentad_nbody_simulation_advance, integer("steps", steps), verify)

    def advance_to(self, time: float, *, verify: bool = False) -> None:
        """The same, to exactly `time`. If that lies behind, the simulation turns round."""
        self._move(library.pentad_nbody_simulation_advance_to, real("time", time), verify)

    def energy(self) -> Energy:
        """The present energy, which costs one evaluation of the forces."""
        sums = c_double(), c_double()
        with self._lock, self._call(self._place) as call:
            call.compute(library.pentad_nbody_simulation_energy, call.context.plan, *sums)
        return Energy(sums[0].value, sums[1].value)

    def potentials(self) -> Array:
        """(n,): the present potentials per unit mass, which cost one evaluation too."""
        return self._copy_out(library.pentad_nbody_simulation_potentials, self._shape[:1], 0, 1)

    def to_bytes(self) -> bytes:
        """A checkpoint: the whole simulation, with a version and a checksum. So is a pickle."""
        save, size = library.pentad_nbody_simulation_save, c_size_t()
        with self._lock, self._call(self._place) as call:
            call.context.check(save(call.context.plan, None, 0, None, 0, size))
            room = create_string_buffer(size.value)
            call.context.check(save(call.context.plan, None, 0, room, len(room), size))
        return room.raw

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint. The file is replaced only when the new one is whole on the disk."""
        replace_file(path, self.to_bytes())

    @staticmethod
    def from_bytes(
        checkpoint: bytes, *, backend: Backend = "auto", threads: int | None = None
    ) -> Simulation:
        """The simulation of a checkpoint, whose arrays are NumPy's float64.

        "auto" takes the back end that wrote it, or the CPU if there is no GPU. On one machine and
        back end it goes on with the same bits. A damaged checkpoint raises DataError.
        """
        contents = checkpoint if type(checkpoint) is bytes else bytes(memoryview(checkpoint))
        loaded = Simulation.__new__(Simulation)
        Owner.__init__(loaded, backend, threads, None)
        with loaded._lock, loaded._call() as call:
            call.context.create_plan(
                library.pentad_nbody_simulation_load,
                library.pentad_nbody_simulation_destroy,
                *(contents, len(contents)),
            )
        return loaded

    @staticmethod
    def load(
        path: str | os.PathLike[str], *, backend: Backend = "auto", threads: int | None = None
    ) -> Simulation:
        """As `from_bytes`, for a file of `save` or of the command's `--checkpoint`."""
        with open(path, "rb") as file:
            checkpoint = file.read()
        try:
            return Simulation.from_bytes(checkpoint, backend=backend, threads=threads)
        except DataError as error:
            raise DataError(f"{os.fspath(path)}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulation.from_bytes, (self.to_bytes(),)

    @property
    def positions(self) -> Array:
        """(n, 3) or (n, 2)."""
        return self._copy_out(library.pentad_nbody_simulation_state, self._shape, 0)

    @property
    def velocities(self) -> Array:
        """(n, 3) or (n, 2)."""
        return self._copy_out(library.pentad_nbody_simulation_state, self._shape, 1)

    @property
    def masses(self) -> Array:
        """(n,)."""
        return self._copy_out(library.pentad_nbody_simulation_bodies, self._shape[:1], 0)

    @property
    def softening(self) -> Array:
        """(n,), even if one length serves all."""
        return self._copy_out(library.pentad_nbody_simulation_bodies, self._shape[:1], 1)

    @property
    def density(self) -> Array | None:
        """(up, across): the present map. None without `density=`."""
        return self._map(0)

    @property
    def density_sum(self) -> Array | None:
        """(up, across): the sum of the maps of all steps so far. None without `density=`."""
        return self._map(1)

    @property
    def time(self) -> float:
        """Of the present state."""
        return float(self._ask(library.pentad_nbody_simulation_time))

    @property
    def steps(self) -> int:
        """How many lead to the present state, of which the last may be a shorter one."""
        return int(self._ask(library.pentad_nbody_simulation_steps))

    @property
    def body_steps(self) -> int:
        """The bodies that those steps moved, summed. It measures a run's cost."""
        return int(self._ask(library.pentad_nbody_simulation_body_steps))

    @property
    def integrator(self) -> str:
        """Its name."""
        return INTEGRATORS.names[self._stepping.integrator]

    @property
    def dt(self) -> float:
        """The step, or the longest one, which Hermite may have chosen. 0 if there is no limit."""
        return float(self._stepping.time_step)

    @property
    def start_time(self) -> float:
        """The time from which its steps count: that of the start, or of its latest turn."""
        return float(self._stepping.start_time)

    @property
    def G(self) -> float:
        """The gravitational constant."""
        return float(self._info.gravity)

    @property
    def kernel(self) -> str:
        """The shape of the softening: "plummer" or "spline"."""
        return KERNELS.names[self._info.kernel]

    @property
    def precision(self) -> str:
        """Of the forces: "f64" or "f32"."""
        return PRECISION_NAMES[self._info.precision]

    @property
    def method(self) -> str:
        """What it has settled on: "direct" or "fmm"."""
        return METHODS.names[self._info.method]

    @property
    def tolerance(self) -> float | None:
        """Of the multipole method, or None for direct sums."""
        return float(self._info.tolerance) or None

    @property
    def backend(self) -> str:
        """What it has settled on: "cuda", "cpu" or "reference"."""
        return _c.BACKENDS.names[self._info.backend]

    @property
    def _info(self) -> Any:
        return self._describe(library.pentad_nbody_simulation_describe, NbodyInfo)

    @property
    def _stepping(self) -> Any:
        return self._describe(library.pentad_nbody_simulation_stepping, NbodyStepping)

    @property
    def _shape(self) -> Shape:
        info = self._info
        return info.count, info.dimensions

    def _ask(self, function: Any) -> Any:
        with self._lock, self._call() as call:
            return function(call.context.plan)

    def _describe(self, function: Any, struct: type[_c.Struct]) -> Any:
        with self._lock, self._call() as call:
            return _c.describe(function, struct, call.context.plan)

    def _move(self, function: Any, goal: float, verify: bool) -> None:
        with self._lock, self._call(self._place) as call:
            simulation = call.context.plan
            call.compute(function, simulation, goal)
            if verify:
                info = _c.describe(library.pentad_nbody_simulation_describe, NbodyInfo, simulation)
                shape = info.count, info.dimensions
                x, v = (call.new(shape, FLOAT64, NUMPY_HOST)[1] for _ in "xv")
                call.context.check(library.pentad_nbody_simulation_state(simulation, x.c, v.c))
                call.verify(None, library.pentad_nbody_simulation_verify, simulation, x.c, v.c)

    def _map(self, position: int) -> Array | None:
        shape = shape_of_map(self._describe(library.pentad_nbody_simulation_grid, NbodyGrid))
        if not all(shape):
            return None
        return self._copy_out(library.pentad_nbody_simulation_density, shape, position)

    def _copy_out(self, function: Any, shape: Shape, position: int, outputs: int = 2) -> Array:
        """The array at `position` among the `outputs` that `function` can give."""
        with self._lock, self._call(self._place) as call:
            array, view = call.new(shape, self._type)
            wanted = (view.c if k == position else None for k in range(outputs))
            call.context.check(function(call.context.plan, *wanted))
            call.raise_faults()
        if isinstance(array, np.ndarray):
            array.flags.writeable = self._gives_writable_copies
        return array


def _stepping(
    integrator: Integrator,
    dt: float | None,
    eta: float | None,
    step_tolerance: float | None,
    start_time: float,
) -> Any:
    stepping = _c.make(NbodyStepping, integrator=choice("integrator", integrator, INTEGRATORS))
    stepping.start_time = real("start_time", start_time)
    if not math.isfinite(stepping.start_time):
        raise ArgumentError(f"start_time is {start_time}; use a finite time")
    if dt is not None:
        stepping.time_step = real("dt", dt)
    elif integrator not in CHOOSE_THEIR_STEPS:
        raise ArgumentError(f"the integrator {integrator!r} needs dt=, its time step")
    accuracies = ("eta", eta, "hermite"), ("step_tolerance", step_tolerance, "adaptive")
    for name, value, owner in accuracies:
        if value is not None:
            if integrator != owner:
                raise ArgumentError(f"{name} needs integrator={owner!r}")
            setattr(stepping, name, real(name, value))
    return stepping


Simulation.from_bytes.__module__ = "pentad.nbody"  # Pickles name it, and outlive this file.
