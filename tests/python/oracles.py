"""Each engine's mathematics in plain NumPy, and small inputs for it."""

from fractions import Fraction

import beamform_oracles as ultrasound
import numpy as np

PROBE = {"fs": 20e6, "fc": 5e6, "pitch": 0.3e-3, "t0": 3.01e-6}
GRID = {"x": (-2.05e-3, 2.2e-3, 9), "z": (3.1e-3, 7.3e-3, 11)}

# That of PWI_disk.mat, and the grid of PyMUST's results for it.
DISK = {"fs": 20e6 / 3, "fc": 5e6, "bandwidth": 15, "pitch": 0.298e-3, "c": 1480, "t0": 9.95e-6}
DISK |= {"x": (-12.5e-3, 12.5e-3, 126), "z": (10e-3, 35e-3, 126), "f_number": 1}

# Greenwich and Sydney, with their ids at level 5.
LAT, LON, CELLS = [51.4779, -33.8568], [-0.0015, 151.2153], [0x1BFB << 48, 0x29A1 << 48]


def noise(*shape, dtype=np.float64, seed=1):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def exact_dot(x, y):
    pairs = zip(np.ravel(x).tolist(), np.ravel(y).tolist(), strict=True)
    return float(sum(Fraction(a) * Fraction(b) for a, b in pairs))


def jacobi(grid, sweeps):
    for _ in range(sweeps):
        u = np.pad(grid, 1)
        grid = ((u[:-2, 1:-1] + u[2:, 1:-1]) + (u[1:-1, :-2] + u[1:-1, 2:])) / 4
    return grid


def gravity(positions, masses, G=1.0, softening=0.0):
    """Accelerations and potentials."""
    apart = positions[None] - positions[:, None]
    distance = np.sqrt((apart**2).sum(-1) + softening**2)
    np.fill_diagonal(distance, np.inf)
    pull = G * masses / distance
    return (apart * (pull / distance**2)[..., None]).sum(1), -pull.sum(1)


def delay_and_sum(traces, angles=(0,)):
    """Of (frames, transmits, elements, samples), with PROBE and GRID."""
    probe = ultrasound.linear(traces.shape[2], PROBE["pitch"])
    waves = [ultrasound.from_first_fire(ultrasound.plane(a), probe.positions) for a in angles]
    pixels = ultrasound.cartesian(*(np.linspace(*axis) for axis in GRID.values()))
    recording = {name: PROBE[name] for name in ("fs", "fc", "t0")}
    return ultrasound.delay_and_sum(traces, probe, waves, pixels, **recording)


def relative_error(got, expected):
    assert got.shape == expected.shape
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def decibels(got, expected):
    return 20 * np.log10(relative_error(got, expected) + 1e-30)
