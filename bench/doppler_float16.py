"""Prints what beamforming in float16 costs for blood far under tissue. Needs a GPU."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pentad import beamform

Array = NDArray[Any]

FRAMES, PRF, CLUTTER = 128, 2e3, 5
DEPTH, RADIUS, TILT = 16e-3, 1e-3, np.radians(30)  # Of the vessel.
RIG: dict[str, Any] = {
    **{"elements": 64, "pitch": 0.3e-3},
    **{"samples": 448, "fc": 5e6, "fs": 20e6, "bandwidth": 60, "t0": 10e-6},
}
GRID: dict[str, Any] = {"x": (-4e-3, 4e-3, 161), "z": (DEPTH - 4e-3, DEPTH + 4e-3, 161)}


def echoes(places: Array, velocities: Array) -> Array:
    """Both are x + i z, and places are from the vessel's middle."""
    rf = beamform.simulate(
        np.column_stack([places.real, DEPTH + places.imag]),
        amplitudes=np.random.default_rng(0).normal(size=len(places)),
        velocities=np.column_stack([velocities.real, velocities.imag]),
        frame_count=FRAMES,
        prf=PRF,
        **RIG,
    )
    return np.asarray(rf)


def tissue_and_blood() -> tuple[Array, Array]:
    """Tissue sinks by 0.5 mm/s. The flow is parabolic, with 80 mm/s on the vessel's axis."""
    random = np.random.default_rng(1)
    x, z = random.uniform(-6e-3, 6e-3, (2, 2000))
    along, aside = random.uniform(-1, 1, (2, 600))
    direction = np.exp(-1j * TILT)
    return (
        echoes(x + 1j * z, np.full(len(x), 0.5e-3j)),
        echoes(
            (12e-3 * along + 1j * RADIUS * aside) * direction, 0.08 * (1 - aside**2) * direction
        ),
    )


def filtered(rf: Array) -> Array:
    """The same kind of filter, on the echoes."""
    traces = rf.reshape(FRAMES, -1).astype(float)
    clutter = np.linalg.eigh(traces @ traces.T)[1][:, -CLUTTER:]
    return np.asarray(traces - clutter @ (clutter.T @ traces), np.float32).reshape(rf.shape)


def maps(plan: beamform.Plan, rf: Array, clutter: int) -> tuple[Array, Array]:
    power, velocity, _ = plan.doppler(rf, prf=PRF, clutter=clutter)
    return power[0], velocity[0]


def main() -> None:
    single = beamform.Plan(backend="cuda", precision="f32", decimation=3, **RIG, **GRID)
    half = beamform.Plan(backend="cuda", precision="f16", decimation=3, **RIG, **GRID)
    if half.precision != "f16":
        sys.exit("float16 does not serve on this GPU")
    axis = np.linspace(*GRID["x"])
    vessel = abs(axis * np.sin(TILT) + axis[:, None] * np.cos(TILT)) < 0.6 * RADIUS

    tissue, blood = tissue_and_blood()
    level = maps(single, tissue, 0)[0].mean()
    blood *= np.sqrt(level / maps(single, blood, 0)[0][vessel].mean())
    for plan in (single, half):
        floor = 10 * np.log10(maps(plan, tissue, CLUTTER)[0].mean() / level)
        print(f"{plan.precision}: tissue alone leaves {floor:.1f} dB")

    print("In the vessel, float16 against float32:")
    for under, filters_first in ((40, False), (60, False), (80, False), (60, True), (80, True)):
        rf = tissue + blood * 10 ** (-under / 20)
        job = (filtered(rf), 0) if filters_first else (rf, CLUTTER)
        (power, velocity), (rough_power, rough_velocity) = maps(single, *job), maps(half, *job)
        change = 10 * np.log10(rough_power / power)[vessel]
        error = np.sqrt(np.mean((rough_velocity - velocity)[vessel] ** 2))
        print(
            f"blood at -{under} dB{', echoes filtered first' if filters_first else ''}:",
            f"power {change.mean():+.4f} dB, at worst {abs(change).max():.4f} dB;",
            f"velocity {1e3 * error:.4f} mm/s RMS, of {1e3 * velocity[vessel].mean():.1f} mm/s",
        )


if __name__ == "__main__":
    main()
