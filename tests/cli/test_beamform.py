"""pentad beamform image and info, against sums in NumPy and SciPy's filters."""

import re

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
from echoes import (
    ANGLES,
    ELEMENTS,
    FC,
    FS,
    GRID,
    PROBE,
    SAMPLING,
    T0,
    C,
    X,
    Z,
    axis,
    butterworth,
    decibels,
    delay_and_sum,
    image,
    mixed_down,
    noise,
    noted,
    npy,
    plane_wave_times,
    text,
)

# ---- Against SciPy ----


@pytest.mark.parametrize(
    ("options", "demodulate"),
    [
        ([], butterworth),
        (["--bandwidth", "60%"], lambda rf: butterworth(rf, 0.15)),
        (["--demodulation", "analytic"], lambda rf: mixed_down(scipy.signal.hilbert(rf))),
        (["--demodulation", "none"], lambda rf: rf),
    ],
)
def test_rf_is_demodulated_and_compounded(pentad, backend, options, demodulate):
    rf = noise(2, 3)
    options = [*options, "--angles", "-8,0,5", "--backend", backend]
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options)
    assert decibels(images, delay_and_sum(demodulate(rf), plane_wave_times(ANGLES))) < -90


def test_iq_on_the_origin_clock(pentad, backend):
    iq = np.asfortranarray(butterworth(noise(3)))
    options = ["--angles", "-8,0,5", "--clock", "origin", "--f-number", 0.7, "--backend", backend]
    images, _ = image(pentad, npy(pentad, iq), *PROBE, *GRID, *options)
    assert decibels(images, delay_and_sum(iq[None], plane_wave_times(ANGLES, False), 0.7)) < -90


@pytest.mark.parametrize("rf", [np.int16(32767 * np.sign(noise(9, 1))), 1e-6 * noise(9, 1)])
def test_float16_takes_any_scale(pentad, tuned_backend, rf, monkeypatch):
    monkeypatch.setenv("PENTAD_BANDED_FRAMES", "8")
    options = ["--precision", "f16", "--backend", tuned_backend]
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options)
    assert decibels(images, delay_and_sum(butterworth(rf))) < -60


@pytest.mark.parametrize(("frames", "on_gpu"), [(1, "f32"), (32, "f16")])
def test_float16_serves_batches_on_the_gpu_and_its_lack_is_explained(
    pentad, tuned_backend, frames, on_gpu, monkeypatch
):
    monkeypatch.setenv("PENTAD_BANDED_FRAMES", "8")
    options = ["--x", "-2mm:2mm:41", "--z", "3mm:7mm:41", "--precision", "f16", "--verify"]
    _, report = image(
        pentad, npy(pentad, noise(frames)), *PROBE, *options, "--backend", tuned_backend
    )
    assert report["precision"] == (on_gpu if tuned_backend == "cuda" else "f32")
    assert noted(report, "float32 served") == (report["precision"] == "f32")


def hann(q):
    return 0.5 + 0.5 * np.cos(np.pi * q)


@pytest.mark.parametrize(
    ("options", "window"),
    [
        (["hann"], hann),
        (["hamming"], lambda q: 0.53836 + 0.46164 * np.cos(np.pi * q)),
        (["tukey", "--taper", 0.6], lambda q: hann(np.maximum(q - 0.4, 0) / 0.6)),
    ],
)
def test_a_window_weighs_the_aperture(pentad, options, window):
    iq = butterworth(noise(1, 1))
    images, _ = image(pentad, npy(pentad, iq), *PROBE, *GRID, "--window", *options)
    assert decibels(images, delay_and_sum(iq, weigh=lambda tangent: window(3 * tangent))) < -70


@pytest.mark.parametrize(
    ("header", "row"), [("", "{1}"), ("angle,gain,remark\n", "{0},{1},ok"), ("", "{1},{0}")]
)
def test_the_sensitivity_weighs_and_ends_the_aperture(pentad, header, row):
    iq, table = butterworth(noise(1, 1)), 1 - abs(np.linspace(-1, 1, 101))
    rows = "\n".join(map(row.format, np.linspace(-90, 90, 101), table))
    options = ["--sensitivity", text(pentad, header + rows), "--f-number", 0]
    images, _ = image(pentad, npy(pentad, iq), *PROBE, *GRID, *options, "--sensitivity-cutoff", 0.7)

    def weigh(tangent):
        response = 1 - np.arctan(tangent) * 2 / np.pi
        return response * (response >= 0.7)

    assert decibels(images, delay_and_sum(iq, f_number=0, weigh=weigh)) < -60


def keys(v):
    return np.where(v < 1, (1.5 * v - 2.5) * v * v + 1, (v < 2) * (((2.5 - v / 2) * v - 4) * v + 2))


@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        ("nearest", lambda v: v < 0.5),
        ("cubic", keys),
        ("lanczos", lambda v: np.sinc(v) * np.sinc(v / 3) * (v < 3)),
    ],
)
def test_each_interpolator_is_its_kernel(pentad, name, kernel):
    def interpolate(position, trace):
        inside = (position >= 0) & (position < len(trace) - 1)
        return kernel(abs(position[..., None] - np.arange(len(trace)))) @ trace * inside

    iq = butterworth(noise(1, 1))
    images, _ = image(pentad, npy(pentad, iq), *PROBE, *GRID, "--interpolation", name)
    assert decibels(images, delay_and_sum(iq, interpolate=interpolate)) < -70


def test_incoherent_compounding_sums_magnitudes(pentad):
    iq, times = butterworth(noise(1, 3)), plane_wave_times(ANGLES)
    options = ["--angles", "-8,0,5", "--compounding", "incoherent"]
    images, _ = image(pentad, npy(pentad, iq), *PROBE, *GRID, *options)
    assert decibels(images, sum(abs(delay_and_sum(iq[:, [k]], times[[k]])) for k in range(3))) < -90


def test_decimation_lowers_the_cut_off_and_keeps_every_fourth_sample(pentad):
    rf = noise(1, 1)
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, "--decimation", 4)
    assert decibels(images, delay_and_sum(butterworth(rf, 0.2)[..., ::4], fs=FS / 4)) < -90


def test_each_delay_adds_to_the_time_of_an_echo(pentad):
    iq = butterworth(noise(1, 3))
    options = ["--angles", "-8,0,5", "--lens-delay", "0.21us", "--pulse-delay", "130ns"]
    options += ["--time-offsets", "0.1us,0,-0.3us"]
    images, _ = image(pentad, npy(pentad, iq), *PROBE, *GRID, *options)
    late = 0.34e-6 + np.array([0.1e-6, 0, -0.3e-6])[:, None, None]
    assert decibels(images, delay_and_sum(iq, plane_wave_times(ANGLES) + late)) < -90


def test_tables_give_each_chosen_transmit_its_times_and_weights(pentad):
    iq, random = butterworth(noise(1, 3)), np.random.default_rng(2)
    times, weights = random.uniform(2e-6, 4e-6, (3, 11, 9)), random.random((3, 11, 9))
    options = ["--times", npy(pentad, times, "t.npy"), "--weights", npy(pentad, weights, "w.npy")]
    images, _ = image(pentad, npy(pentad, iq), *PROBE, *GRID, *options, "--transmits", "2,0")
    expected = sum(weights[k] * delay_and_sum(iq[:, [k]], times[[k]]) for k in (0, 2))
    assert decibels(images, expected) < -90


def test_tables_place_elements_and_pixels_in_any_order(pentad):
    iq, order = butterworth(noise(1, 1)), np.random.default_rng(2).permutation(16)
    probe = "X (MM);Z (MM)\n" + "".join(f"{1e3 * x:.3f};0\n" for x in ELEMENTS[order])
    points = np.stack(np.meshgrid(X, Z), axis=-1).reshape(-1, 2)[::-1]
    options = ["--positions", text(pentad, probe.replace(".", ","))]
    options += ["--points", npy(pentad, points, "points.npy")]
    images, _ = image(pentad, npy(pentad, iq[:, :, order]), *SAMPLING, *options)
    assert decibels(images, delay_and_sum(iq).reshape(1, -1)[:, ::-1]) < -90


def test_integer_pairs_are_iq(pentad):
    pairs = np.int16(3000 * noise(1, 1))
    images, _ = image(pentad, npy(pentad, pairs), *PROBE, *GRID, "--signal", "iq")
    assert decibels(images, delay_and_sum(pairs[..., ::2] + 1j * pairs[..., 1::2])) < -90


def test_an_offset_or_each_mean_is_removed(pentad):
    rf = noise(1, 1) + 1
    common = [npy(pentad, rf), *PROBE, *GRID, "--demodulation", "none"]
    assert decibels(image(pentad, *common, "--offset", 1)[0], delay_and_sum(rf - 1)) < -90
    centred = rf - rf.mean(axis=-1, keepdims=True)
    assert decibels(image(pentad, *common, "--remove-mean")[0], delay_and_sum(centred)) < -90


def test_a_long_prime_trace_is_verified(pentad):
    """A transform of quadratic cost would take minutes."""
    rf = np.random.default_rng(1).standard_normal((1, 131071))
    options = ["--demodulation", "analytic", "--verify"]
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options)
    assert images.any()


def test_unsigned_samples_lose_their_offset(pentad):
    rf = np.uint16(2048 + 300 * noise(1, 1))
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, "--demodulation", "none")
    assert decibels(images, delay_and_sum(rf - rf.mean())) < -90


def test_defaults_cover_the_recording_and_are_said(pentad):
    images, report = image(pentad, npy(pentad, noise(4)), *PROBE)
    x, z, half_wave = axis(report, "x") / 1e3, axis(report, "z") / 1e3, C / FC / 2
    assert images.shape == (4, len(z), len(x))
    assert x[[0, -1]] == pytest.approx(ELEMENTS[[0, -1]])
    assert z[[0, -1]] == pytest.approx(C * (T0 + np.array([0, 149]) / FS) / 2)
    assert max(x[1] - x[0], z[1] - z[0]) <= half_wave
    assert report["peak"]["value"] == pytest.approx(abs(images).max())
    for assumed in "1540 m/s", "f-number of 1.5", "4 frames", "unsteered", "chose a grid":
        assert noted(report, assumed)


# ---- info ----


def test_info_lists_what_is_missing_and_what_is_assumed(pentad):
    name = npy(pentad, np.int16(100 * noise(2, 3)))
    report = pentad.json("beamform", "info", name, "--fs", "20MHz")
    assert report["missing_options"] == ["--fc", "--pitch", "--angles"]
    assert [report[key] for key in ("frames", "transmits", "elements", "samples")] == [
        2,
        3,
        16,
        150,
    ]
    assert (report["type"], report["fs"], report["fc"]) == ("int16", FS, None)
    assert noted(report, "1540 m/s")
    assert "missing: the pitch of the elements" in pentad("beamform", "info", name).stdout


def test_info_says_what_image_does_and_its_grid_can_be_typed(pentad):
    options = [npy(pentad, noise()), *PROBE, "--focus", "-3mm"]
    told, (images, done) = pentad.json("beamform", "info", *options), image(pentad, *options)
    shared = set(told) - {"missing_options", "seconds", "files"}
    assert {key: told[key] for key in shared} == {key: done[key] for key in shared}
    assert (told["grid"], told["waves"], told["missing_options"]) == (
        "sector",
        {"diverging": 1},
        [],
    )
    grid = re.search("grid: (.*)", pentad("beamform", "info", *options).stdout)[1].split()
    assert decibels(image(pentad, *options, *grid)[0], images) < -60


def test_the_example_finds_its_wires(pentad):
    output = pentad.example("beamform")
    assert "2792 x 128 samples to 374 x 124 pixels" in output
    places = np.array(re.findall(r"-?\d+\.\d+", output), float).reshape(3, 2, 2)
    assert abs(places[:, 0] - places[:, 1]).max() < 0.15
