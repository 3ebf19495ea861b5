"""Gravity by direct summation: REBOUND."""

import ctypes
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import pentad

from .case import Array, Case, Setting, Way

SOFTENING = 1 / 128
SAMPLE = 256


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


# REBOUND's wheels are built without OpenMP.
CASES = [Case("nbody-direct-f64", Cluster, "rebound", rebound_forces, target=8, is_serial=True)]
