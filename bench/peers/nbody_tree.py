"""Gravity by a tree, at equal error: pytreegrav and REBOUND.

Each peer has the fastest settings found that keep its error on the sample within the tolerance, at
the full size and in its pinned release. Every run measures that error again.
"""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import pentad

from .case import Array, Case, Setting, Way

SOFTENING = 1 / 1024
SPLINE_REACH = 2.8 * SOFTENING  # It gives the same central potential.
SAMPLE = 1024
SOURCES_AT_ONCE = 32  # Their terms for the whole sample stay in the cache.

# Acceleration over mass and separation, from the separation's square.
Law = Callable[[Array], Array]


def plummer_law(squares: Array) -> Array:
    softened = squares + SOFTENING**2
    return np.asarray(1 / (softened * np.sqrt(softened)))


def spline_law(squares: Array) -> Array:
    """The cubic spline of Springel, Yoshida and White (2001)."""
    beyond = np.maximum(squares, SPLINE_REACH**2)
    pulls: Array = 1 / (beyond * np.sqrt(beyond))
    is_near = squares < SPLINE_REACH**2
    q = np.sqrt(squares[is_near]) / SPLINE_REACH
    inner = 32 / 3 - 38.4 * q**2 + 32 * q**3
    outer = 64 / 3 - 48 * q + 38.4 * q**2 - 32 / 3 * q**3 - 1 / (15 * np.maximum(q, 0.5) ** 3)
    pulls[is_near] *= np.where(q < 0.5, inner, outer)
    return pulls


@dataclass(frozen=True)
class Accuracy:
    """A tolerance, and the settings with which each peer meets it."""

    name: str
    tolerance: float
    pytreegrav_angle: float
    pytreegrav_group: int
    pytreegrav_has_quadrupoles: bool
    rebound_angle: float


# Searched: the angle; for pytreegrav also groups of 8 to 256 bodies, with and without quadrupoles.
ACCURACIES = [
    Accuracy("coarse", 1e-3, 0.704, 32, False, 0.518),
    Accuracy("fine", 1.3e-4, 0.507, 32, True, 0.242),
]


class Sphere:
    """Plummer bodies of equal mass, exact in float32.

    The truth is a sample's accelerations, summed directly in float64 by the judged side's own law.
    """

    error_unit = "L2"

    def __init__(self, accuracy: Accuracy, setting: Setting) -> None:
        count = setting.size(small=4 * SAMPLE, cpu=1 << 20)
        self.size = f"{count} bodies"
        self.accuracy, self.bound = accuracy, accuracy.tolerance
        positions, _, self.masses = pentad.nbody.make("plummer", n=count, seed=1)[:3]
        self.positions = positions.astype(np.float32).astype(np.float64)
        self.sample = slice(None, None, count // SAMPLE)
        self.truths: dict[Law, Array] = {}

    def direct_sums(self, law: Law) -> Array:
        targets = self.positions[self.sample].T.copy()
        sums = np.zeros_like(targets)
        for first in range(0, len(self.masses), SOURCES_AT_ONCE):
            sources = slice(first, first + SOURCES_AT_ONCE)
            apart = self.positions[sources, :, None] - targets
            pulls = self.masses[sources, None] * law(np.einsum("sat,sat->st", apart, apart))
            sums += np.einsum("st,sat->at", pulls, apart)
        return sums.T

    def error(self, law: Law, of_sample: Array) -> float:
        if law not in self.truths:
            self.truths[law] = self.direct_sums(law)
        truth = self.truths[law]
        return float(np.linalg.norm(of_sample - truth) / np.linalg.norm(truth))

    def pentad(self, setting: Setting) -> Way:
        positions, masses = self.positions.astype(np.float32), self.masses.astype(np.float32)
        plan = pentad.nbody.Plan(
            len(masses),
            softening=SOFTENING,
            precision="f32",
            method="fmm",
            tolerance=self.bound,
            **setting.keywords,
        )
        return Way(
            f"Plan.forces with potentials, fmm, {self.bound:g}, Plummer's law",
            "float32",
            lambda: plan.forces(positions, masses, potentials=True)[0],
            lambda accelerations: self.error(plummer_law, accelerations[self.sample]),
        )


def pytreegrav_forces(work: Sphere, _: Setting) -> Iterator[Way]:
    """Its only softening is the spline. One walk gives accelerations and potentials."""
    accuracy = work.accuracy
    field = partial(
        import_module("pytreegrav").Field,
        theta=accuracy.pytreegrav_angle,
        group_size=accuracy.pytreegrav_group,
        quadrupole=accuracy.pytreegrav_has_quadrupoles,
        parallel=True,  # The faster even on one thread. NUMBA_NUM_THREADS gives the count.
    )
    reaches = np.full(len(work.masses), SPLINE_REACH)

    def call(count: int | None = None) -> Any:
        tree = field(work.positions[:count], work.masses[:count], reaches[:count])
        return tree.evaluate(accel=True, potential=True)["accel"]

    call(SAMPLE)  # Compiles it.
    moments = "quadrupoles" if accuracy.pytreegrav_has_quadrupoles else "monopoles"
    yield Way(
        f"Field.evaluate with potentials, angle {accuracy.pytreegrav_angle}, {moments}, "
        f"groups of {accuracy.pytreegrav_group}, judged by its spline law",
        "float64",
        call,
        lambda accelerations: work.error(spline_law, accelerations[work.sample]),
        is_long=True,
    )


def morton_order(positions: Array) -> Array:
    """Through the octants of a cube about the origin."""
    bits = 20
    cells = ((positions / np.abs(positions).max() + 1) / 2 * ((1 << bits) - 1)).astype(np.int64)
    keys = np.zeros(len(cells), np.int64)
    for bit in range(bits):
        keys |= (cells >> bit & 1) @ (1, 2, 4) << 3 * bit
    return np.argsort(keys)


def rebound_forces(work: Sphere, _: Setting) -> Iterator[Way]:
    """It gives no potentials, and its wheels are built without quadrupoles or OpenMP.

    It walks for the bodies in the order given. They are sorted before the clock, so that its tree
    stays in the cache.
    """
    rebound = import_module("rebound")
    order = morton_order(work.positions)
    simulation, blank = rebound.Simulation(), rebound.Particle()
    for _body in order:
        simulation.add(blank)
    simulation.set_serialized_particle_data(m=work.masses[order], xyz=work.positions[order])
    simulation.root_size = 2.001 * np.abs(work.positions).max()
    simulation.integrator, simulation.gravity = "leapfrog", "tree"
    simulation.softening = SOFTENING
    simulation.opening_angle2 = work.accuracy.rebound_angle**2

    def error(_: Any) -> float:
        sample = (simulation.particles[place] for place in order.argsort()[work.sample].tolist())
        return work.error(plummer_law, np.array([(p.ax, p.ay, p.az) for p in sample]))

    # It builds the tree anew in each call.
    call = partial(rebound.clibrebound.reb_simulation_update_acceleration, ctypes.byref(simulation))
    usage = f"tree gravity, angle {work.accuracy.rebound_angle}, monopoles, sorted, no potentials"
    yield Way(usage, "float64", call, error, is_long=True)


CASES = [
    Case(
        f"nbody-fmm-1m-{accuracy.name}",
        partial(Sphere, accuracy),
        peer,
        ways,
        target=5,
        is_serial=peer == "rebound",
    )
    for accuracy in ACCURACIES
    for peer, ways in [("pytreegrav", pytreegrav_forces), ("rebound", rebound_forces)]
]
