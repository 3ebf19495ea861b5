"""Gravity by direct summation, and the orbits of a few bodies: REBOUND."""

import ctypes
import math
from collections.abc import Iterator
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import numpy as np

import pentad

from .case import Array, Case, Setting, Way

SOFTENING = 1 / 128
SAMPLE = 256
TOLERANCE = 1e-9  # Of an adaptive step. It means the same to both sides.


class Cluster:
    """Plummer bodies of unequal mass. The truth is a sample's accelerations in long double."""

    error_unit = "relative"  # Of the worst body.
    bound = 1e-13

    def __init__(self, setting: Setting) -> None:
        count = setting.size(small=SAMPLE, cpu=4096)
        self.size = f"{count} bodies"
        self.positions = pentad.nbody.make("plummer", n=count, seed=1)[0]
        self.masses = np.random.default_rng(1).uniform(0.5, 1.5, count) / count
        self.sample = slice(None, None, count // SAMPLE)

    def error(self, accelerations: Array) -> float:
        positions = np.asarray(self.positions, np.longdouble)
        apart = positions - positions[self.sample, None]
        squares = (apart**2).sum(axis=2) + SOFTENING**2
        pulls = self.masses / (squares * np.sqrt(squares))
        truth = (pulls[..., None] * apart).sum(axis=1)
        miss = np.linalg.norm(accelerations[self.sample] - truth, axis=1)
        return float(np.max(miss / np.linalg.norm(truth, axis=1)))

    def pentad(self, setting: Setting) -> Way:
        plan = pentad.nbody.Plan(len(self.masses), softening=SOFTENING, **setting.keywords)
        call = partial(plan.forces, self.positions, self.masses)
        return Way("Plan.forces", "float64", call, self.error)


def rebound_forces(work: Cluster, _: Setting) -> Iterator[Way]:
    rebound = import_module("rebound")
    simulation = rebound.Simulation()
    simulation.integrator, simulation.gravity = "leapfrog", "basic"
    simulation.softening = SOFTENING
    for mass, (x, y, z) in zip(work.masses, work.positions, strict=True):
        simulation.add(m=mass, x=x, y=y, z=z)

    def error(_: Any) -> float:
        return work.error(np.array([(p.ax, p.ay, p.az) for p in simulation.particles]))

    # The forces alone, without a step or a copy out.
    call = partial(rebound.clibrebound.reb_simulation_update_acceleration, ctypes.byref(simulation))
    yield Way("update_acceleration, basic gravity", "float64", call, error)


class Planets:
    """The outer solar system. A result is its last positions and velocities, stacked.

    Both sides have their default tolerance, which leaves only rounding. The truth is leapfrog in
    long double, extrapolated to a step of zero.
    """

    error_unit = "AU"  # Of the worst body.
    bound = 1e-11

    def __init__(self, setting: Setting) -> None:
        self.days = setting.size(small=2000, cpu=200_000)
        self.size = f"{self.days} days"
        self.positions, self.velocities, self.masses = pentad.nbody.make("outer-solar-system")[:3]
        self.start = np.array([self.positions, self.velocities], np.longdouble)
        self.pulls = np.longdouble(pentad.nbody.SOLAR_GRAVITY) * self.masses

    @staticmethod
    def pairs(positions: Array) -> tuple[Array, Array]:
        """The separations, and one over their lengths, which is 0 for a body and itself."""
        apart = positions - positions[:, None]
        squares = (apart**2).sum(axis=2)
        np.fill_diagonal(squares, np.inf)
        return apart, 1 / np.sqrt(squares)

    def leapfrog(self, state: Array, days: int, steps: int) -> Array:
        """Gives the change of state, whose rounding is less than the state's."""
        step, change = np.longdouble(days) / steps, np.zeros_like(state)
        for _ in range(steps):
            change[0] += step / 2 * (state[1] + change[1])
            apart, inverse = self.pairs(state[0] + change[0])
            change[1] += step * ((self.pulls * inverse * inverse**2)[..., None] * apart).sum(axis=1)
            change[0] += step / 2 * (state[1] + change[1])
        return change

    @cached_property
    def truth(self) -> Array:
        days, counts = 200, (1, 2, 3, 4, 6, 8, 12, 16)
        weights = {
            n: math.prod(np.longdouble(n * n) / (n * n - k * k) for k in counts if k != n)
            for n in counts
        }
        state = self.start
        for _ in range(self.days // days):
            state = state + sum(weights[n] * self.leapfrog(state, days, n) for n in counts)
        return state

    def error(self, state: Array) -> float:
        return float(np.linalg.norm(state[0] - self.truth[0], axis=1).max())

    def pentad(self, setting: Setting) -> Way:
        def call() -> Array:
            end = pentad.nbody.run(
                self.positions,
                self.velocities,
                self.masses,
                integrator="adaptive",
                until=self.days,
                G=pentad.nbody.SOLAR_GRAVITY,
                step_tolerance=TOLERANCE,
                **setting.keywords,
            )
            return np.array([end.positions, end.velocities])

        return Way(f"run, adaptive, {TOLERANCE:g}", "float64", call, self.error)


class PlanetsEnergy(Planets):
    """The same run, judged by the energy that it keeps."""

    error_unit = "relative"
    bound = 5e-15

    def energy(self, state: Array) -> Any:
        positions, velocities = np.asarray(state, np.longdouble)
        potentials = -(self.pairs(positions)[1] * self.pulls).sum(axis=1)
        return (self.masses * ((velocities**2).sum(axis=1) + potentials)).sum() / 2

    def error(self, state: Array) -> float:
        return float(abs(self.energy(state) / self.energy(self.start) - 1))


def rebound_orbits(work: Planets, _: Setting) -> Iterator[Way]:
    start = import_module("rebound").Simulation()
    start.G, start.integrator = pentad.nbody.SOLAR_GRAVITY, "ias15"
    start.integrator.epsilon = TOLERANCE
    for mass, (x, y, z), (vx, vy, vz) in zip(
        work.masses, work.positions, work.velocities, strict=True
    ):
        start.add(m=mass, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)

    def call() -> Array:
        simulation, end = start.copy(), np.empty(work.start.shape)
        simulation.integrate(work.days)
        simulation.serialize_particle_data(xyz=end[0], vxvyvz=end[1])
        return end

    yield Way(f"integrate, IAS15, {TOLERANCE:g}", "float64", call, work.error)


# REBOUND's wheels are built without OpenMP.
CASES = [
    Case("nbody-direct-f64", Cluster, "rebound", rebound_forces, target=8, is_serial=True),
    Case("nbody-orbits", Planets, "rebound", rebound_orbits, target=1, is_serial=True),
    Case("nbody-orbit-energy", PlanetsEnergy, "rebound", rebound_orbits, target=1, is_serial=True),
]
