"""Ultrasound in float64 NumPy, from its formulas: nothing here calls the library.

Units are SI and degrees. A wave is a function from points, (count, 3), to the time of its arrival.
"""

from typing import NamedTuple

import numpy as np

C = 1540.0

# ---- Probes ----


class Probe(NamedTuple):
    positions: np.ndarray
    normals: np.ndarray


def centred(count, pitch):
    return (np.arange(count) - (count - 1) / 2) * pitch


def matrix(columns, pitch, rows, row_pitch):
    positions = cartesian(centred(columns, pitch), [0], centred(rows, row_pitch)).reshape(-1, 3)
    return Probe(positions, np.tile([0.0, 0, 1], (len(positions), 1)))


def linear(count, pitch):
    return matrix(count, pitch, 1, 0)


def convex(count, pitch, radius):
    normals = direction(np.degrees(centred(count, pitch) / radius))
    return Probe(radius * (normals - [0, 0, 1]), normals)


# ---- Pixels, as (image shape, 3) ----


def cartesian(x, z, y=None):
    axes = np.meshgrid(z, [0.0] if y is None else y, x, indexing="ij")
    volume = np.stack(axes[::-1], axis=-1)
    return volume[:, 0] if y is None else volume


def sector(azimuth, distance, apex=(0, 0, 0)):
    return apex + np.multiply.outer(distance, direction(azimuth))


def direction(angle, elevation=0.0):
    a, e = np.broadcast_arrays(np.radians(angle), np.radians(elevation))
    return np.stack([np.sin(a) * np.cos(e), np.sin(e), np.cos(a) * np.cos(e)], axis=-1)


def length(steps):
    return np.linalg.norm(steps, axis=-1)


# ---- Waves, on the origin's clock ----


def plane(angle=0.0, elevation=0.0, c=C):
    return lambda points: points @ direction(angle, elevation) / c


def diverging(source, c=C):
    return lambda points: (length(points - source) - length(source)) / c


def focused(focus, c=C):
    def arrival(points):
        side = np.sign((points - focus) @ focus)
        return (length(focus) + side * length(points - focus)) / c

    return arrival


def from_first_fire(wave, firing_positions):
    return lambda points: wave(points) - wave(firing_positions).min()


def first_arrival(delays, positions, c=C):
    return lambda points: np.nanmin(delays + length(points[:, None] - positions) / c, axis=1)


def later(wave, seconds):
    return lambda points: wave(points) + seconds


# ---- The sum ----

WINDOWS = {
    "boxcar": lambda q, _: np.ones_like(q),
    "hann": lambda q, _: 0.5 + 0.5 * np.cos(np.pi * q),
    "hamming": lambda q, _: 0.53836 + 0.46164 * np.cos(np.pi * q),
    "tukey": lambda q, a: 0.5 + 0.5 * np.cos(np.pi * np.maximum(q - 1 + a, 0) / a),
}

# Each is of the distance from a sample.
INTERPOLATORS = {
    "nearest": lambda v: 1.0 * (v < 0.5),
    "linear": lambda v: np.maximum(1 - v, 0),
    "cubic": lambda v: np.where(
        v < 1, 1.5 * v**3 - 2.5 * v**2 + 1, (v < 2) * (-0.5 * v**3 + 2.5 * v**2 - 4 * v + 2)
    ),
    "lanczos": lambda v: (v < 3) * np.sinc(v) * np.sinc(v / 3),
}


def receive_weights(
    angles, f_number=1.5, window="boxcar", taper=0.25, sensitivity=None, sensitivity_cutoff=0
):
    """For angles from the normal, in radians."""
    weights = np.ones_like(angles)
    if f_number:
        is_inside = angles <= np.arctan(0.5 / f_number)
        weights = is_inside * WINDOWS[window](2 * f_number * np.tan(angles), taper)
    if sensitivity is not None:
        table = np.linspace(-np.pi / 2, np.pi / 2, 101), sensitivity
        response = (np.interp(angles, *table) + np.interp(-angles, *table)) / 2
        weights = weights * response * (response >= sensitivity_cutoff)
    return weights


def delay_and_sum(
    traces,
    probe,
    waves,
    pixels,
    *,
    fs,
    fc=0.0,
    t0=0.0,
    c=C,
    interpolation="linear",
    compounding="coherent",
    weights=None,
    **aperture,
):
    """From (frames, transmits, elements, samples). A pixel that rounding may decide is NaN."""
    points = pixels.reshape(-1, 3)
    steps = points[:, None] - probe.positions
    angles = np.arctan2(length(np.cross(steps, probe.normals)), (steps * probe.normals).sum(-1))
    narrower, receive, wider = (receive_weights(angles + d, **aperture) for d in (-1e-6, 0, 1e-6))
    is_doubtful = abs(wider - narrower) > 1e-3

    samples = traces.shape[-1]
    padded = np.pad(traces, [(0, 0)] * 3 + [(3, 3)])
    elements = np.arange(len(probe.positions))[:, None]
    images = 0
    for transmit, wave in enumerate(waves):
        tau = wave(points)[:, None] + length(steps) / c
        place = (tau - t0) * fs
        is_doubtful |= (abs(place) < 1e-4) | (abs(place - samples + 1) < 1e-4)
        is_doubtful |= (interpolation == "nearest") & (abs(place % 1 - 0.5) < 1e-4)

        factor = receive * ((place >= 0) & (place < samples - 1))
        if np.iscomplexobj(traces):
            factor = factor * np.exp(2j * np.pi * fc * tau)
        taps = np.floor(place.clip(0, samples - 2)).astype(int)[..., None] + np.arange(-2, 4)
        kernel = INTERPOLATORS[interpolation](abs(place[..., None] - taps)) * factor[..., None]
        image = (padded[:, transmit][:, elements, taps + 3] * kernel).sum(axis=(2, 3))
        image = image if weights is None else image * weights[transmit].ravel()
        images = images + (image if compounding == "coherent" else abs(image))
    images[:, is_doubtful.any(axis=1)] = np.nan
    return images.reshape(-1, *pixels.shape[:-1])


def worst_decibels(got, expected):
    """The RMS error of the worst frame, where `expected` is sure, as it must be nearly all over."""
    assert got.shape == expected.shape
    is_sure = ~np.isnan(expected).any(axis=0)
    assert is_sure.mean() > 0.9
    misses = length((got - expected)[:, is_sure]) / length(expected[:, is_sure])
    return 20 * np.log10(misses.max() + 1e-30)


# ---- Signals ----


def mixed_down(traces, fs, fc, t0=0.0):
    return traces * np.exp(-2j * np.pi * fc * (t0 + np.arange(traces.shape[-1]) / fs))


def analytic(traces):
    count = traces.shape[-1]
    doubled = np.sign(np.fft.fftfreq(count)) + 1
    doubled[count // 2] = 2 if count % 2 else 1
    return np.fft.ifft(np.fft.fft(traces) * doubled)


def point_echoes(point, probe, waves, times, fc, c=C):
    """(1, transmits, elements, times): the analytic signal of a Gaussian pulse of a few cycles."""
    point = np.asarray(point)
    arrivals = [wave(point[None]) + length(point - probe.positions) / c for wave in waves]
    cycles = fc * (times - np.array(arrivals)[None, ..., None])
    return np.exp(2j * np.pi * cycles - (cycles / 1.5) ** 2)


# ---- Doppler ----


def flow(ensemble, clutter, prf, fc, c=C):
    """The power and the velocity."""
    u, singular, vh = np.linalg.svd(ensemble.reshape(len(ensemble), -1).astype(complex), False)
    singular[:clutter] = 0
    kept = ((u * singular) @ vh).reshape(ensemble.shape)
    lag_one = (kept[1:] * kept[:-1].conj()).sum(axis=0)
    return (abs(kept) ** 2).mean(axis=0), c * prf / (4 * np.pi * fc) * np.angle(lag_one)
