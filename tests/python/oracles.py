"""Each engine's mathematics in plain NumPy, and small inputs for it."""

from fractions import Fraction

import numpy as np

PROBE = {"fs": 20e6, "fc": 5e6, "pitch": 0.3e-3, "t0": 3.01e-6}
GRID = {"x": (-2.05e-3, 2.2e-3, 9), "z": (3.1e-3, 7.3e-3, 11)}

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


def delay_and_sum(traces, angles=(0,), delays=(0,), first_fire=True, f_number=1.5, c=1540):
    """Of (frames, transmits, elements, samples), with PROBE and GRID."""
    x, z = np.meshgrid(np.linspace(*GRID["x"]), np.linspace(*GRID["z"]))
    elements = (np.arange(traces.shape[2]) - (traces.shape[2] - 1) / 2) * PROBE["pitch"]
    images = np.zeros((len(traces), *x.shape), traces.dtype)
    for frame, transmit, element in np.ndindex(traces.shape[:3]):
        angle = np.radians(angles[transmit])
        out = x * np.sin(angle) + z * np.cos(angle) + first_fire * elements[-1] * abs(np.sin(angle))
        tau = (out + np.hypot(x - elements[element], z)) / c + delays[transmit % len(delays)]
        trace = traces[frame, transmit, element]
        term = np.interp((tau - PROBE["t0"]) * PROBE["fs"], np.arange(len(trace)), trace, 0, 0)
        if np.iscomplexobj(traces):
            term *= np.exp(2j * np.pi * PROBE["fc"] * tau)
        images[frame] += term * (abs(x - elements[element]) <= z / (2 * f_number))
    return images


def relative_error(got, expected):
    assert got.shape == expected.shape
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def decibels(got, expected):
    return 20 * np.log10(relative_error(got, expected) + 1e-30)
