"""A whole simulation in one call."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from .._arguments import INT64, Backend, Precision, integer, real
from .._errors import ArgumentError, VerificationError
from .._families import Array
from .._owner import MANY_CALLS
from ._density import Cells, Weight
from ._law import Kernel, Method
from ._simulation import CHOOSE_THEIR_STEPS, Integrator, Simulation


@dataclass(frozen=True, eq=False)
class Run:
    """The end of a run. The fields are those of `Simulation`."""

    positions: Array
    velocities: Array
    time: float
    steps: int
    density: Array | None
    density_sum: Array | None
    body_steps: int
    method: str
    tolerance: float | None


class _WholeRun(Simulation):
    """Tells `auto` the true length of the run, and leaves its results to the caller."""

    _gives_writable_copies = True

    def __init__(self, steps: float, *bodies: Array, **options: Any) -> None:
        self._expected_steps = int(min(steps, INT64.stop // 2)) if steps > 1 else 1
        super().__init__(*bodies, **options)

    def snapshot(self) -> Run:
        return Run(*(getattr(self, name) for name in Run.__match_args__))


def run(
    positions: Array,
    velocities: Array,
    masses: Array,
    *,
    dt: float | None = None,
    steps: int | None = None,
    until: float | None = None,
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
    verify: bool = False,
) -> Run:
    """Follows the bodies for so many `steps`, or `until` a time, which may lie in the past.

    Their own arrays stay as they were. The other arguments are those of `Simulation`: (n, 3) or
    (n, 2) positions and velocities, and (n,) masses. `verify=True` retakes the last step with the
    reference.
    """
    length: float = MANY_CALLS
    if (steps is None) == (until is None):
        raise ArgumentError("give either steps= or until=")
    if steps is not None:
        length = integer("steps", steps)
    elif dt and integrator not in CHOOSE_THEIR_STEPS:
        length = abs((real("until", until) - real("start_time", start_time)) / real("dt", dt))

    with _WholeRun(
        length,
        *(positions, velocities, masses),
        dt=dt,
        integrator=integrator,
        eta=eta,
        step_tolerance=step_tolerance,
        start_time=start_time,
        G=G,
        softening=softening,
        kernel=kernel,
        precision=precision,
        method=method,
        tolerance=tolerance,
        density=density,
        box=box,
        view=view,
        weight=weight,
        backend=backend,
        threads=threads,
    ) as simulation:
        try:
            if steps is None:
                simulation.advance_to(real("until", until), verify=verify)
            else:
                simulation.advance(steps, verify=verify)
        except VerificationError as error:
            error.result = simulation.snapshot()
            raise
        return simulation.snapshot()
