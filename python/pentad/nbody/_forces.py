"""Accelerations, potentials and energies."""

from __future__ import annotations

from ctypes import c_double
from typing import Any, NamedTuple

from .. import _c
from .._arguments import INT32, Backend, Precision, default_precision, integer
from .._c import library
from .._call import NUMPY_HOST, Call, PlainCall, place_of
from .._dlpack import View
from .._errors import ArgumentError
from .._families import Array
from .._owner import MANY_CALLS, Owner
from ._header import METHODS, NbodyInfo
from ._law import FLOAT64, Gravity, Kernel, Method, gravity, view_masses


class Energy(NamedTuple):
    """The sums of m v^2 / 2 and of m phi / 2."""

    kinetic: float
    potential: float

    @property
    def total(self) -> float:
        return self.kinetic + self.potential


def forces(
    positions: Array,
    masses: Array,
    *,
    G: float = 1.0,
    softening: float | Array = 0.0,
    kernel: Kernel = "plummer",
    precision: Precision = "f64",
    method: Method | None = None,
    tolerance: float | None = None,
    potentials: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Sums the gravity of the bodies on each other.

    Args:
        positions: (n, 3) or (n, 2).
        masses: (n,), or one number. A body of mass 0 feels gravity and exerts none.
        G: The gravitational constant in the arrays' units; 6.6743e-11 in SI.
        softening: The Plummer-equivalent length, in the positions' unit: one number, or (n,) with
            one for each body, of which a pair takes the larger.
        kernel: "plummer", or GADGET's cubic "spline", which is Newton's law from 2.8 lengths on.
        precision: "f64", or "f32", which first rounds positions and masses to 24 bits.
        method: "direct" sums every pair, "fmm" is the fast multipole method, and "auto" takes the
            faster. By default "direct", but "auto" if a `tolerance` is given.
        tolerance: The relative L2 error that "fmm" may make, from 1e-6 to 0.1; by default 1e-3.
        potentials: Whether to return each body's potential too.
        out: A float32 or float64 array to hold the accelerations.

    Returns:
        The accelerations, in the shape of the positions. With `potentials=True`, a pair of them
        and the (n,) potentials, which are per unit mass.
    """
    with PlainCall(backend, threads, out, positions, masses, softening) as call:
        x = call.input(positions, "positions")
        recipe = gravity(call, x.shape, G, softening, kernel, precision, method, tolerance)
        return _sum(call, recipe, x, masses, None, potentials, out, verify)


def field(
    positions: Array,
    masses: Array,
    points: Array,
    *,
    G: float = 1.0,
    softening: float | Array = 0.0,
    kernel: Kernel = "plummer",
    precision: Precision = "f64",
    potentials: bool = False,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """The gravity of the bodies at `points`, which are (m, 3) or (m, 2) as the positions are.

    A point has no softening of its own, and the sums are direct. The rest is as for `forces`, with
    a row of the results for each point.
    """
    with PlainCall(backend, threads, out, positions, masses, points, softening) as call:
        x, at = call.input(positions, "positions"), call.input(points, "points")
        recipe = gravity(call, x.shape, G, softening, kernel, precision)
        return _sum(call, recipe, x, masses, at, potentials, out, verify)


def energy(
    positions: Array,
    velocities: Array,
    masses: Array,
    *,
    G: float = 1.0,
    softening: float | Array = 0.0,
    kernel: Kernel = "plummer",
    precision: Precision = "f64",
    method: Method | None = None,
    tolerance: float | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Energy:
    """The kinetic, potential and total energy of the bodies, as Python floats.

    `velocities` has the shape of `positions`, and the rest is as for `forces`. It costs one
    evaluation of the forces, whose potentials are what `verify=True` checks.
    """
    with PlainCall(backend, threads, positions, velocities, masses, softening) as call:
        x, v = call.input(positions, "positions"), call.input(velocities, "velocities")
        recipe = gravity(call, x.shape, G, softening, kernel, precision, method, tolerance)
        if v.shape != x.shape:
            raise ArgumentError(f"velocities has shape {v.shape}; it must be {x.shape}")
        m = view_masses(call, masses, recipe.bodies)
        _, a = call.new(x.shape, FLOAT64, NUMPY_HOST)
        _, phi = call.new(x.shape[:1], FLOAT64, NUMPY_HOST)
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
        softening: float | Array = 0.0,
        kernel: Kernel = "plummer",
        precision: Precision = "f64",
        method: Method | None = None,
        tolerance: float | None = None,
        backend: Backend = "auto",
        threads: int | None = None,
        gpu: int | None = None,
    ) -> None:
        if integer("dimensions", dimensions, INT32) not in (2, 3):
            raise ArgumentError(f"dimensions is {dimensions}; use 2 or 3")
        shape = integer("n", n), dimensions
        super().__init__(backend, threads, gpu)
        with self._lock, self._call(place_of(softening)) as call:
            self._recipe = gravity(
                call, shape, G, softening, kernel, precision, method, tolerance, MANY_CALLS
            )
            call.context.plan_for(self._recipe)

    @property
    def backend(self) -> str:
        """What it has settled on: "cuda", "cpu" or "reference"."""
        return _c.BACKENDS.names[self._info.backend]

    @property
    def method(self) -> str:
        """That of its latest `forces`, or else for bodies without tracers: "direct" or "fmm"."""
        return METHODS.names[self._info.method]

    @property
    def tolerance(self) -> float | None:
        """That of the same sums, or None for direct ones."""
        return float(self._info.tolerance) or None

    @property
    def _info(self) -> Any:
        with self._lock, self._call() as call:
            plan = call.context.plan_for(self._recipe)
            return _c.describe(library.pentad_nbody_describe, NbodyInfo, plan)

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
            return _sum(call, self._recipe, x, masses, None, potentials, out, verify)

    def field(
        self,
        positions: Array,
        masses: Array,
        points: Array,
        *,
        potentials: bool = False,
        out: Array | None = None,
        verify: bool = False,
    ) -> Array:
        """As `pentad.nbody.field`, at any number of points, and direct whatever the method."""
        with self._lock, self._call(place_of(out, positions, masses, points)) as call:
            x, at = call.input(positions, "positions"), call.input(points, "points")
            return _sum(call, self._recipe, x, masses, at, potentials, out, verify)


def _sum(
    call: Call,
    recipe: Gravity,
    x: View,
    masses: Array,
    points: View | None,
    with_potentials: bool,
    out: Array | None,
    verify: bool,
) -> Array:
    """The gravity at the points, or without any at the bodies themselves."""
    m = view_masses(call, masses, recipe.bodies)
    if points is None:
        compute, check = library.pentad_nbody_forces, library.pentad_nbody_forces_verify
        inputs, shape = [x.c, m.c], x.shape
    else:
        compute, check = library.pentad_nbody_field, library.pentad_nbody_field_verify
        inputs, shape = [x.c, m.c, points.c], points.shape
        if shape[1:] != (recipe.dimensions,):
            raise ArgumentError(f"points has shape {shape}; it must be (m, {recipe.dimensions})")
    accelerations, a = call.output(shape, default_precision(x.type), out)
    potentials, phi = None, None
    if with_potentials:
        potentials, phi = call.new(shape[:1], a.type, place_of(accelerations))
    arguments = (call.context.plan_for(recipe), *inputs, a.c, phi and phi.c)
    call.compute(compute, *arguments, may_find_faults=True)
    result = (accelerations, potentials) if with_potentials else accelerations
    if verify:
        call.verify(result, check, *arguments)
    return result
