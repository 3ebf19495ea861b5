"""pentad.beamform, against a plain delay-and-sum and PyMUST's images."""

import numpy as np
import pytest
from oracles import GRID, PROBE, decibels, delay_and_sum, noise

import pentad
from pentad import beamform

IQ = noise(2, 3, 16, 150, dtype=np.complex64)
ANGLES = [-8, 0, 5]


@pytest.mark.parametrize("clock", ["first-fire", "origin"])
def test_every_keyword_reaches_the_image(backend, clock):
    delays = [0, 1e-7, -2e-7]
    options = {"angles": ANGLES, "time_offsets": delays, "clock": clock, "f_number": 1, "c": 1500}
    images = beamform.image(IQ, **PROBE, **GRID, **options, backend=backend, verify=True)
    assert images.dtype == np.complex64
    assert decibels(images, delay_and_sum(IQ, ANGLES, delays, clock == "first-fire", 1, 1500)) < -70

    plan = beamform.Plan(
        elements=16, samples=150, signal="iq", **PROBE, **GRID, **options, backend=backend
    )
    assert np.array_equal(plan.image(IQ), images)
    assert plan.backend == backend
    assert np.array_equal(plan.z, np.linspace(*GRID["z"]))


def test_integer_rf_without_demodulation_gives_real_images(backend):
    rf = (1000 * noise(1, 1, 16, 150)).astype(np.int16)
    probe = {**PROBE, "fc": None}
    images = beamform.image(rf, **probe, **GRID, demodulation="none", backend=backend)
    assert images.dtype == np.float32
    assert decibels(images, delay_and_sum(rf.astype(float))) < -70


@pytest.mark.parametrize(
    ("part", "angles", "frames"),
    [(np.s_[:, 1], 0, np.s_[:]), (np.s_[1, 1], 0, 1), (np.s_[1], ANGLES, 1)],
    ids=["no transmits", "neither", "no frames"],
)
def test_axes_that_are_left_out_of_the_echoes_are_left_out_of_the_result(part, angles, frames):
    expected = delay_and_sum(IQ, ANGLES) if angles else delay_and_sum(IQ[:, 1:2])
    images = beamform.image(IQ[part], **PROBE, **GRID, angles=angles, verify=True)
    assert decibels(images, expected[frames]) < -70


def test_no_frames_give_no_images(backend):
    assert beamform.image(IQ[:0, 0], **PROBE, **GRID, backend=backend).shape == (0, 11, 9)


def test_an_axis_may_be_its_positions():
    axes = {name: np.linspace(*axis) for name, axis in GRID.items()}
    expected = beamform.image(IQ[:, 0], **PROBE, **GRID)
    assert np.array_equal(beamform.image(IQ[:, 0], **PROBE, **axes), expected)
    column = beamform.image(IQ[:, 0], **PROBE, x=axes["x"][4], z=axes["z"].astype(np.float32))
    assert decibels(column, expected[..., 4:5]) < -70


def test_float16_says_what_served(backend):
    echoes = noise(8, 1, 16, 150, dtype=np.complex64)
    images = beamform.image(echoes, **PROBE, **GRID, precision="f16", backend=backend, verify=True)
    served = {"cuda": "f16", "cpu": "f32", "reference": "f64"}[backend]
    assert pentad.last_report().precision == served
    assert decibels(images, delay_and_sum(echoes)) < -60


@pytest.mark.parametrize(
    ("change", "error", "says"),
    [
        ({"fc": None}, pentad.ArgumentError, "need fc="),
        ({"angles": [1, 2, 3]}, pentad.ArgumentError, r"with 3 angles it must be \(frames, 3,"),
        ({"c": 0}, pentad.ArgumentError, "keyword is c"),
        ({"angles": ["1deg"]}, TypeError, "use real numbers"),
        ({"angles": []}, pentad.ArgumentError, "angles is empty"),
        ({"angles": 95}, pentad.ArgumentError, "95 degrees"),
        ({"time_offsets": [0, 0]}, pentad.ArgumentError, "2 time_offsets"),
        ({"bandwidth": 0.65}, pentad.ArgumentError, "1 to 200 percent"),
        ({"x": [-1e-3, 1e-3, 50]}, pentad.ArgumentError, "equally spaced"),
        ({"x": (-1e-3, 1e-3)}, pentad.ArgumentError, r"\(min, max, count\)"),
        ({"x": (-1e-3, 1e-3, 1e-4)}, TypeError, "the count of x"),
        ({"z": (3, 7, 11)}, pentad.ArgumentError, "outside the recording"),
        ({"fs": "20MHz"}, TypeError, "fs is '20MHz'"),
        ({"fs": 20, "fc": 5, "t0": 0}, pentad.ArgumentError, "units"),
        ({"fc": 5}, pentad.ArgumentError, "units"),
        ({"pitch": 0.3}, pentad.ArgumentError, "units"),
        ({"c": 1.54}, pentad.ArgumentError, "units"),
        ({"demodulation": "analytic"}, pentad.ArgumentError, "IQ already"),
    ],
)
def test_mistakes_are_named(change, error, says):
    with pytest.raises(error, match=says):
        beamform.image(IQ[:, 0], **{**PROBE, **GRID, **change})


def test_a_rotating_disk_is_as_pymust_sees_it(data, backend):
    scan = pytest.importorskip("scipy.io").loadmat(data / "beamform/PWI_disk.mat")
    images = beamform.image(
        scan["RF"].T[:2],
        **{"fs": 20e6 / 3, "fc": 5e6, "bandwidth": 15, "pitch": 0.298e-3, "c": 1480, "t0": 9.95e-6},
        x=(-12.5e-3, 12.5e-3, 126),
        z=(10e-3, 35e-3, 126),
        f_number=1,
        backend=backend,
    )
    assert decibels(images, np.load(data / "beamform/expected/disk_pymust_frames01.npy")) < -55
