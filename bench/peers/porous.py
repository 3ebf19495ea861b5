"""The tortuosity of a porous volume, with set-up: TauFactor."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np

import pentad

from .case import Array, Case, Setting, Way, on_host

BLUR, POROSITY, TOLERANCE = 2, 0.3, 1e-5
RESIDUAL_OF_THE_TRUTH = 1e-6  # The factor's error goes as its square.


def resistivity_from(u: Any, xp: Any) -> float:
    """Of a cube along axis 0, by the dissipation of a potential that must conserve current."""
    inflow, dissipation = xp.zeros_like(u), 0.0
    for axis in range(3):
        drops = xp.moveaxis(xp.nan_to_num(xp.diff(u, axis=axis)), axis, 0)
        xp.moveaxis(inflow, axis, 0)[:-1] += drops
        xp.moveaxis(inflow, axis, 0)[1:] -= drops
        dissipation += float((drops**2).sum())
    for layer, held in (0, 1), (-1, 0):
        drops = xp.nan_to_num(held - u[layer])
        inflow[layer] += 2 * drops
        dissipation += 2 * float((drops**2).sum())
    residual = float((inflow**2).sum() / (4 * xp.isfinite(u[0]).sum())) ** 0.5
    if not residual <= RESIDUAL_OF_THE_TRUTH:
        raise ArithmeticError(f"its closest potential has a residual of {residual:.3g}")
    return len(u) / dissipation


class Volume:
    """The top of blurred white noise. No other solver reaches the truth at full size, so it is
    worked out here from Pentad's potential at a far smaller tolerance."""

    error_unit = "relative"
    bound = TOLERANCE

    def __init__(self, setting: Setting) -> None:
        side, xp = setting.size(small=40, cpu=128, cuda=500), setting.arrays
        self.size = f"{side}^3"
        filters = "cupyx.scipy.ndimage" if setting.backend == "cuda" else "scipy.ndimage"
        noise = np.random.default_rng(1).standard_normal((side,) * 3, np.float32)
        field = import_module(filters).gaussian_filter(xp.asarray(noise), BLUR)
        threshold = np.quantile(on_host(field[::3, ::3, ::3]), 1 - POROSITY)
        self.pores = (field > float(threshold)).astype(np.uint8)

        closest = self._along_axis_0(setting, tolerance=1e-12, potential=True)
        self.truth = float(self.pores.mean()) * resistivity_from(closest.potential, xp)

    def _along_axis_0(self, setting: Setting, **keywords: Any) -> Any:
        return pentad.laplace.tortuosity(self.pores, axis=0, **keywords, **setting.keywords)

    def error(self, factor: float) -> float:
        return abs(factor / self.truth - 1)

    def pentad(self, setting: Setting) -> Way:
        def call() -> Any:
            return self._along_axis_0(setting, tolerance=TOLERANCE).tortuosity_factor

        return Way("tortuosity", "float64", call, self.error)


def taufactor_sweeps(work: Volume, setting: Setting) -> Iterator[Way]:
    taufactor = import_module("taufactor")
    pores: Array = on_host(work.pores)  # It takes no other kind of array.

    def solve() -> float:
        solver = taufactor.Solver(pores, device=setting.backend)
        return float(solver.solve(verbose=False)[0])

    yield Way("Solver, to its default stop", "float32", solve, work.error)


CASES = [Case("laplace-porous", Volume, "taufactor", taufactor_sweeps, backend="cuda")]
