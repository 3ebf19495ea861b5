"""Made echoes for the tests of pentad beamform, and their images by NumPy and SciPy."""

import numpy as np
import pytest
import scipy.signal

FS, FC, PITCH, C, T0 = 20e6, 5e6, 0.3e-3, 1540.0, 3.01e-6
X, Z = np.linspace(-2.05e-3, 2.2e-3, 9), np.linspace(3.1e-3, 7.3e-3, 11)
GRID = ["--x", "-2.05mm:2.2mm:9", "--z", "3.1mm:7.3mm:11"]
SAMPLING = ["--fs", "20MHz", "--fc", "5MHz", "--t0", "3.01us"]
PROBE = [*SAMPLING, "--pitch", "0.3mm"]
ELEMENTS = (np.arange(16) - 7.5) * PITCH
ANGLES = np.radians([-8, 0, 5])


def decibels(image, expected):
    assert image.shape == expected.shape
    return 20 * np.log10(np.linalg.norm(image - expected) / np.linalg.norm(expected) + 1e-30)


def noise(*leading):
    return np.random.default_rng(1).standard_normal((*leading, 16, 150))


def mixed_down(traces):
    return traces * np.exp(-2j * np.pi * FC * (T0 + np.arange(traces.shape[-1]) / FS))


def butterworth(rf, cut_off=0.5):
    return 2 * scipy.signal.filtfilt(*scipy.signal.butter(5, cut_off), mixed_down(rf))


def plane_wave_times(angles=(0,), first_fire=True):
    """(transmit, z, x)"""
    x, z = np.meshgrid(X, Z)
    sine, cosine = np.sin(angles)[:, None, None], np.cos(angles)[:, None, None]
    return (x * sine + z * cosine + first_fire * ELEMENTS[-1] * abs(sine)) / C


def linear(position, trace):
    return np.interp(position, np.arange(len(trace)), trace, 0, 0)


def delay_and_sum(traces, times=None, f_number=1.5, weigh=np.ones_like, interpolate=linear, fs=FS):
    """`weigh` takes the tangent of the angle from an element's normal."""
    times = plane_wave_times() if times is None else times
    x, z = np.meshgrid(X, Z)
    images = np.zeros((len(traces), *x.shape), traces.dtype)
    for frame, transmit, element in np.ndindex(traces.shape[:3]):
        tau = times[transmit] + np.hypot(x - ELEMENTS[element], z) / C
        term = interpolate((tau - T0) * fs, traces[frame, transmit, element])
        if np.iscomplexobj(traces):
            term = term * np.exp(2j * np.pi * FC * tau)
        tangent = abs(x - ELEMENTS[element]) / z
        images[frame] += term * weigh(tangent) * (2 * f_number * tangent <= 1)
    return images


def image(pentad, *args):
    """The images and the report."""
    report = pentad.json("beamform", "image", *args, "-o", "out.npy")
    return np.load(pentad.folder / "out.npy"), report


def open_picture(path):
    return pytest.importorskip("PIL.Image").open(path)


def npy(pentad, array, name="in.npy"):
    np.save(pentad.folder / name, array)
    return name


def text(pentad, content, name="table.csv"):
    (pentad.folder / name).write_text(content)
    return name


def noted(report, words):
    return any(words in note for note in report["notes"])


def axis(report, name):
    """In mm."""
    return 1e3 * np.linspace(report[name]["min"], report[name]["max"], report[name]["count"])
