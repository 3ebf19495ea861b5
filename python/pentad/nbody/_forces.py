"""Accelerations, potentials and energies."""

from __future__ import annotations

from ctypes import c_double
from typing import Any, NamedTuple

from .. import _c
from .._arguments import (
    INT32,
    PRECISIONS,
    Backend,
    Precision,
    choice,
    default_precision,
    integer,
    real,
)
from .._c import library
from .._call import NUMPY_HOST, Call, PlainCall, place_of
from .._context import Context
from .._dlpack import View
from .._errors import ArgumentError
from .._families import Array
from .._owner import MANY_CALLS, Owner


class Energy(NamedTuple):
    """The sums of m v^2 / 2 and of m phi / 2."""

    kinetic: float
    potential: float

    @property
    def total(self) -> float:
        return self.kinetic + self.potential


class Gravity(NamedTuple):
    """The recipe of a pentad_nbody."""

    bodies: int
    dimensions: int
    G: float
    softening: float
    precision: int
    calls: int

    def options(self, context: Context) -> Any:
        return _c.make(
            _c.NbodyOptions,
            gravity=self.G,
            softening=self.softening,
            precision=self.precision,
            expected_memory=context.expected_memory,
            expected_calls=self.calls,
        )

    def create(self, context: Context) -> Any:
        context.create_plan(
            library.pentad_nbody_create,
            library.pentad_nbody_destroy,
            *(self.bodies, self.dimensions, self.options(context)),
        )
        return _c.describe(library.pentad_nbody_describe, _c.NbodyInfo, context.plan)


def gravity(
    shape: tuple[int, ...], G: float, softening: float, precision: Precision, calls: int = 1
) -> Gravity:
    if len(shape) != 2 or shape[1] not in (2, 3):
        raise ArgumentError(f"positions has shape {shape}; it must be (n, 3) or (n, 2)")
    chosen = choice("precision", precision, PRECISIONS)
    return Gravity(shape[0], shape[1], real("G", G), real("softening", softening), chosen, calls)


def view_masses(call: Call, masses: Array, count: int) -> View:
    view = call.input(masses, "masses")
    return view if view.shape else view.broadcast_to((count,))


def forces(
    positions: Array,
    masses: Array,
    *,
    G: float = 1.0,
    softening: float = 0.0,
    precision: Precision = "f64",
    potentials: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Sums the gravity of every pair of bodies.

    Args:
        positions: (n, 3) or (n, 2).
        masses: (n,), or one number. A body of mass 0 feels gravity and exerts none.
        G: The gravitational constant in the arrays' units; 6.6743e-11 in SI.
        softening: The Plummer length, in the positions' unit.
        precision: "f64", or "f32", which first rounds positions and masses to 24 bits.
        potentials: Whether to return each body's potential too.
        out: A float32 or float64 array to hold the accelerations.

    Returns:
        The accelerations, in the shape of the positions. With `potentials=True`, a pair of them
        and the (n,) potentials, which are per unit mass.
    """
    with PlainCall(backend, threads, out, positions, masses) as call:
        x = call.input(positions, "positions")
        recipe = gravity(x.shape, G, softening, precision)
        return _forces(call, recipe, x, masses, potentials, out, verify)


def energy(
    positions: Array,
    velocities: Array,
    masses: Array,
    *,
    G: float = 1.0,
    softening: float = 0.0,
    precision: Precision = "f64",
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Energy:
    """The kinetic, potential and total energy of the bodies, as Python floats.

    `velocities` has the shape of `positions`, and the rest is as for `forces`. It costs one
    evaluation of the forces, whose potentials are what `verify=True` checks.
    """
    with PlainCall(backend, threads, positions, velocities, masses) as call:
        x, v = call.input(positions, "positions"), call.input(velocities, "velocities")
        recipe = gravity(x.shape, G, softening, precision)
        if v.shape != x.shape:
            raise ArgumentError(f"velocities has shape {v.shape}; it must be {x.shape}")
        m = view_masses(call, masses, recipe.bodies)
        _, a = call.new(x.shape, _c.TYPES["float64"], NUMPY_HOST)
        _, phi = call.new(x.shape[:1], _c.TYPES["float64"], NUMPY_HOST)
        arguments = (call.context.plan_for(recipe), x.c, m.c, a.c, phi.c)
        call.compute(library.pentad_nbody_forces, *arguments)
        sums = c_double(), c_double()
        call.context.check(library.pentad_nbody_energy(call.ctx, v.c, m.c, phi.c, *sums))
        result = Energy(sums[0].value, sums[1].value)
        if verify:
            call.verify(result, library.pentad_nbody_forces_verify, *arguments)
    return result


class Plan(Owner):
    """Gravity among `n` bodies in 2 or 3 `dimensions`, prepared once for many evaluations.

    The keywords are those of `forces`. "auto" expects many calls, and moves to the GPU when it
    meets arrays that are there. `gpu` is the number of the one to prepare for from the start.
    """

    def __init__(
        self,
        n: int,
        *,
        dimensions: int = 3,
        G: float = 1.0,
        softening: float = 0.0,
        precision: Precision = "f64",
        backend: Backend = "auto",
        threads: int | None = None,
        gpu: int | None = None,
    ) -> None:
        if integer("dimensions", dimensions, INT32) not in (2, 3):
            raise ArgumentError(f"dimensions is {dimensions}; use 2 or 3")
        self._recipe = gravity((integer("n", n), dimensions), G, softening, precision, MANY_CALLS)
        super().__init__(backend, threads, gpu)
        self._context.plan_for(self._recipe)

    @property
    def backend(self) -> str:
        """What it has settled on: "cuda", "cpu" or "reference"."""
        with self._lock, self._call() as call:
            call.context.plan_for(self._recipe)
            return _c.BACKENDS.names[call.context.plan_info.backend]

    def forces(
        self,
        positions: Array,
        masses: Array,
        *,
        potentials: bool = False,
        out: Array | None = None,
        verify: bool = False,
    ) -> Array:
        """As `pentad.nbody.forces`, for (n, dimensions) positions and (n,) masses."""
        with self._lock, self._call(place_of(out, positions, masses)) as call:
            x = call.input(positions, "positions")
            return _forces(call, self._recipe, x, masses, potentials, out, verify)


def _forces(
    call: Call,
    recipe: Gravity,
    x: View,
    masses: Array,
    with_potentials: bool,
    out: Array | None,
    verify: bool,
) -> Array:
    m = view_masses(call, masses, recipe.bodies)
    accelerations, a = call.output(x.shape, default_precision(x.type), out)
    potentials, phi = None, None
    if with_potentials:
        potentials, phi = call.new(x.shape[:1], a.type, place_of(accelerations))
    arguments = (call.context.plan_for(recipe), x.c, m.c, a.c, phi and phi.c)
    call.compute(library.pentad_nbody_forces, *arguments, may_find_faults=True)
    result = (accelerations, potentials) if with_potentials else accelerations
    if verify:
        call.verify(result, library.pentad_nbody_forces_verify, *arguments)
    return result
