"""pentad beamform image on measured phantoms, against PyMUST and known figures."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from echoes import (
    axis,
    decibels,
    image,
    noted,
)

WIRES = ["--fc", "5MHz", "--demodulation", "analytic"]


def half_width(profile, positions):
    """The full width at half the peak."""
    excess = profile - profile.max() / 2
    first, last = np.flatnonzero(excess > 0)[[0, -1]]
    rise, fall = [first - 1, first], [last + 1, last]
    return np.interp(0, excess[fall], positions[fall]) - np.interp(0, excess[rise], positions[rise])


def round_about(x, z):
    return ["--x", f"{x - 1}mm:{x + 1}mm:101", "--z", f"{z - 0.5}mm:{z + 0.5}mm:101"]


@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_the_rotating_disk_matches_pymust(pentad, data, backend, precision):
    frames = 32 if backend == "cuda" else 2
    images, report = image(
        pentad,
        data / "beamform/PWI_disk.mat",
        *["--x", "-12.5mm:12.5mm:126", "--z", "10mm:35mm:126", "--f-number", 1],
        *["--backend", backend, "--precision", precision, "--frames", f"0:{frames - 1}"],
    )
    assert (images.shape, images.dtype) == ((frames, 126, 126), np.complex64)
    assert decibels(images[:2], np.load(data / "beamform/expected/disk_pymust_frames01.npy")) < -55
    assert report["precision"] == {"reference": "f64", "cpu": "f32", "cuda": precision}[backend]
    assert noted(report, "served") == (precision == "f16" and backend != "cuda")


def test_the_disk_needs_no_option(pentad, data):
    images, report = image(pentad, data / "beamform/PWI_disk.mat", "-o", "disk.svg")
    power = (abs(images) ** 2).mean(axis=0)
    x, z = np.meshgrid(axis(report, "x"), axis(report, "z"))
    inside = power > power[np.hypot(x + 0.8, z - 22.6) < 8].mean() / 10
    regions, _ = scipy.ndimage.label(inside)
    inside = regions == np.bincount(regions[inside]).argmax()
    across = 2 * np.sqrt(inside.sum() * (x[0, 1] - x[0, 0]) * (z[1, 0] - z[0, 0]) / np.pi)
    assert (x[inside].mean(), z[inside].mean()) == pytest.approx((-0.8, 22.6), abs=0.1)
    assert across == pytest.approx(20.8, abs=0.3)
    assert "depth (mm)" in (pentad.folder / "disk.svg").read_text()


@pytest.mark.parametrize(
    ("x", "z", "lateral", "axial", "peak"),
    [
        (-4.16, 5.85, 0.61, 0.36, 5319),
        (1.66, 10.82, 0.64, 0.36, 8187),
        (1.76, 22.58, 0.69, 0.40, 14138),
        (1.94, 42.23, 0.69, 0.41, 29296),
        (1.90, 61.61, 0.77, 0.42, 33495),
        (2.02, 81.26, 0.99, 0.42, 34251),
    ],
)
def test_each_wire_is_as_it_was_measured(pentad, data, tuned_backend, x, z, lateral, axial, peak):
    options = [*WIRES, *round_about(x, z), "--backend", tuned_backend]
    images, report = image(pentad, data / "beamform/RFdata1.mat", *options)
    found, envelope = report["peak"], abs(images[0])
    assert (1e3 * found["x"], 1e3 * found["z"]) == pytest.approx((x, z), abs=0.03)
    assert found["value"] == pytest.approx(peak, rel=0.005)
    row, column = np.unravel_index(envelope.argmax(), envelope.shape)
    assert half_width(envelope[row], axis(report, "x")) == pytest.approx(lateral, abs=0.02)
    assert half_width(envelope[:, column], axis(report, "z")) == pytest.approx(axial, abs=0.02)
    assert noted(report, "127.55")


@pytest.mark.parametrize(
    ("options", "peak"),
    [
        (["--transmits", 3], 4133),
        (["--angles", "1.5:-1.5:7"], 12865),
        (["--clock", "origin"], 4470),
    ],
)
def test_one_angle_or_a_wrong_convention_dims_a_wire(pentad, data, options, peak):
    options = [*WIRES, *round_about(1.94, 42.23), *options]
    _, report = image(pentad, data / "beamform/RFdata1.mat", *options)
    assert report["peak"]["value"] == pytest.approx(peak, rel=0.01)


def test_the_clusters_of_wires_are_the_brightest_at_their_depths(pentad, data):
    images, report = image(pentad, data / "beamform/RFdata1.mat", "--fc", "5MHz")
    x, z = axis(report, "x"), axis(report, "z")
    for place in (-6, 34), (-10, 84):
        rows = abs(z - place[1]) < 5
        power = abs(images[0][rows][:, x < 0]) ** 4
        centre = power.sum(axis=0) @ x[x < 0], power.sum(axis=1) @ z[rows]
        assert centre / power.sum() == pytest.approx(place, abs=1)


def test_the_lesions_have_their_contrast(pentad, data, tuned_backend):
    options = [*WIRES, "--x", "-15mm:15mm:151", "--z", "48mm:76mm:141", "--backend", tuned_backend]
    images, report = image(pentad, data / "beamform/RFdata2.mat", *options)
    power = abs(images[0]) ** 2
    x, z = np.meshgrid(axis(report, "x"), axis(report, "z"))

    def near(*places):
        return power[np.any([np.hypot(x - a, z - b) < 3 for a, b in places], axis=0)].mean()

    background = near((0, 52), (0, 72))
    assert 10 * np.log10(near((6.8, 62)) / background) == pytest.approx(15.0, abs=0.2)
    assert 10 * np.log10(near((-8, 62)) / background) == pytest.approx(5.9, abs=0.2)
    smooth = scipy.ndimage.gaussian_filter(power, 5)
    inside = (smooth > near((6.8, 62)) / 2) & (x > 0)
    assert (x[inside].mean(), z[inside].mean()) == pytest.approx((6.9, 62.3), abs=0.3)
    assert 2 * np.sqrt(inside.sum() * 0.2**2 / np.pi) == pytest.approx(10.8, abs=0.5)
    assert noted(report, "121.45")


def test_the_wires_as_real_rf_match_pymust(pentad, data, tuned_backend):
    images, _ = image(
        pentad,
        data / "beamform/RFdata1.mat",
        *["--demodulation", "none", "--backend", tuned_backend],
        *["--x", "-18.923mm:18.923mm:128", "--z", "1.54mm:58.982mm:374"],
    )
    assert images.dtype == np.float32
    assert decibels(images[0], np.load(data / "beamform/expected/wires_pymust_rf.npy")) < -55


def test_a_file_without_its_carrier_names_the_option(pentad, data):
    pentad.fails("beamform", "image", data / "beamform/RFdata2.mat", "-o", "a.png", says="--fc")
