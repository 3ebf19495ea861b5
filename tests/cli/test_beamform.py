"""pentad beamform image and info, against measured phantoms, PyMUST, SciPy and bad input."""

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
    PITCH,
    PROBE,
    SAMPLING,
    T0,
    C,
    X,
    Z,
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

# ---- Real files ----

WIRES = ["--fc", "5MHz", "--demodulation", "analytic"]


def axis(report, name):
    """In mm."""
    return 1e3 * np.linspace(report[name]["min"], report[name]["max"], report[name]["count"])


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
def test_float16_takes_any_scale(pentad, tuned_backend, rf):
    options = ["--precision", "f16", "--backend", tuned_backend]
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options)
    assert decibels(images, delay_and_sum(butterworth(rf))) < -60


@pytest.mark.parametrize(("frames", "options"), [(1, []), (32, ["--demodulation", "none"])])
def test_a_lack_of_float16_is_explained(pentad, tuned_backend, frames, options):
    options = [*options, "--precision", "f16", "--backend", tuned_backend, "--verify"]
    _, report = image(pentad, npy(pentad, noise(frames)), *PROBE, *options)
    assert report["precision"] == "f32"
    assert noted(report, "float32 served")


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


@pytest.mark.parametrize(("header", "row"), [("", "{1}"), ("angle,gain,remark\n", "{0},{1},ok")])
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
    assert report["missing"] == ["--fc", "--pitch", "--angles"]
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
    shared = set(told) - {"missing", "seconds", "files"}
    assert {key: told[key] for key in shared} == {key: done[key] for key in shared}
    assert (told["grid"], told["waves"], told["missing"]) == ("sector", {"diverging": 1}, [])
    grid = re.search("grid: (.*)", pentad("beamform", "info", *options).stdout)[1].split()
    assert decibels(image(pentad, *options, *grid)[0], images) < -60


# ---- Bad input ----


@pytest.mark.parametrize("option", ["--fs", "--fc", "--pitch"])
def test_a_missing_parameter_names_its_option(pentad, option):
    at = PROBE.index(option)
    options = PROBE[:at] + PROBE[at + 2 :]
    pentad.fails("beamform", "image", npy(pentad, noise()), *options, says=["in.npy", option])


def as_options(values):
    return [word for name, value in values.items() for word in (f"--{name}", value)]


@pytest.mark.parametrize(
    ("slip", "says"),
    [
        ({"pitch": 0.3}, "--pitch 300um?"),
        ({"pitch": 3e-7}, "--pitch 300um?"),
        ({"pitch": 0.3, "fc": 0, "demodulation": "none"}, "--pitch 300um?"),
        ({"fc": 5}, "--fc 5MHz?"),
        ({"fc": 5000, "demodulation": "analytic"}, "--fc 5MHz?"),
        ({"fc": 5, "fs": 20}, "--fc 5MHz?"),
        ({"fc": 0}, "--demodulation none"),
        ({"fs": 20}, "--fs 20MHz?"),
        ({"fs": 20, "fc": 0, "demodulation": "none"}, "--fs 20MHz?"),
        ({"c": 1.54}, "--c 1.54km/s?"),
        ({"c": 1.54e6}, "--c 1.54km/s?"),
        ({"t0": 3}, "--t0 3us?"),
        ({"lens-delay": 1.2}, "--lens-delay 1.2us?"),
        ({"radius": 50}, "--radius 50mm?"),
    ],
)
def test_a_slip_of_unit_is_refused_with_what_was_meant(pentad, slip, says):
    options = as_options({"fs": FS, "fc": FC, "pitch": PITCH, "t0": T0, **slip})
    pentad.fails("beamform", "image", npy(pentad, noise()), *options, "-o", "a.npy", says=says)


@pytest.mark.parametrize(
    "values",
    [
        {"c": "1.5km/s", "fc": "50Hz", "fs": "500Hz", "pitch": "15m"},  # A towed array.
        {"c": 1500, "fc": "400kHz", "fs": "320kHz", "pitch": "2mm", "t0": 0.4},  # Sonar.
        {"c": 343, "fc": "40kHz", "fs": "1MHz", "pitch": "100mm"},  # A sparse array in air.
        {"c": 343, "fc": "300Hz", "fs": "48kHz", "pitch": "20mm"},  # Microphones.
        {"c": 6300, "fc": "1MHz", "fs": "1GHz", "pitch": "300um"},  # Metal, on an oscilloscope.
    ],
)
def test_other_media_are_imaged(pentad, values):
    image(pentad, npy(pentad, noise()), *as_options(values), "--f-number", 0, "--verify")


def spoiled(value):
    echoes = noise(2, 1).astype(type(value))
    echoes[1, 0, 3, 7] = value
    return echoes


@pytest.mark.parametrize(
    ("echoes", "options", "says"),
    [
        (noise(), ["--z", "10:35:100"], "outside the recording"),
        (noise(), ["--x", "30mm:40mm:10"], "outside the recording"),
        (noise(), ["--z", "-1mm:5mm:10"], "behind the probe"),
        (noise(99), ["--x", "0:1mm:1e5", "--z", "3mm:5mm:1e5"], "pixels"),
        (noise(2, 3), [], "--angles"),
        (noise(3), ["--angles", "-5,5"], "3 transmits"),
        (noise()[0], [], "(frame, transmit, element, sample)"),
        (noise(0), [], "(0, 16, 150)"),
        (noise()[:, :10], [], "19 or more"),
        (noise() * 1j, ["--demodulation", "analytic"], "IQ already"),
        (np.full((16, 150), 3e38), ["--demodulation", "none"], "overflow"),
        (noise(3), ["--frames", "1:3"], "no frame 3"),
        (noise(3), ["--transmits", "1"], "no transmit 1"),
        (noise(2, 3), ["--firing-elements", "0,1,16"], "no element 16"),
        (noise(2, 3), ["--angles", "-5:5:3", "--focus", "5mm,6mm"], "--focus describes 2"),
        (noise(), ["--rows", 5], "rows"),
        (noise()[:, 1:], ["--signal", "iq"], "149 values"),
        (spoiled(np.nan), [], "frame 1, transmit 0, element 3, sample 7"),
        (spoiled(complex(0, np.inf)), [], "element 3, sample 7"),
    ],
)
def test_bad_input_is_one_line(pentad, echoes, options, says):
    name = npy(pentad, echoes)
    pentad.fails("beamform", "image", name, *PROBE, *options, "-o", "a.npy", says=says)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--frames", "2:1"], "FIRST:LAST"),
        (["--frames", "0:3:3"], "evenly spaced"),
        (["--transmits", "-1"], "from 0"),
        (["--radius", "50mm", "--rows", 2], "--radius and --rows"),
        (["--angles", 5, "--firing-elements", 0], "--angles and --firing-elements"),
        (["--focus", 0], "plane waves"),
        (["--taper", 0.5], "--window tukey"),
        (["--window", "hann", "--f-number", 0], "--f-number 1.5"),
        (["--sensitivity-cutoff", 0.6], "add --sensitivity"),
        (["--grid", "cartesian", "--azimuth", "-9:9:9"], "no use for --azimuth"),
        (["--apex", "1mm"], "X,Z"),
        (["--weights", "in.npy"], "needs the grid"),
        (["--slice", "1mm", "-o", "a.png"], "for volumes"),
    ],
)
def test_options_that_make_no_sense_are_refused(pentad, options, says):
    pentad.fails("beamform", "image", npy(pentad, noise(4)), *PROBE, *options, status=2, says=says)


@pytest.mark.parametrize(
    ("option", "content", "says"),
    [
        ("--positions", "0 0\n1e-4 0\n", ["table.csv", "2 positions", "16 elements"]),
        ("--positions", "".join(f"{0.3 * e:.1f} 0\n" for e in range(16)), "x (mm)"),
        ("--positions", "a,b\n1,2\n", "no column named x"),
        ("--positions", "x,z,nx\n1,2,1\n", "nz"),
        ("--points", "x (MHz),z\n1,2\n", "MHz"),
        ("--points", "x,z\n0,0.004\n0,nan\n", "line 3"),
        ("--points", "1 2 3 4\n", "x z, or x y z"),
        ("--delays", "0 1e-7 2e-7\n", "each of 16 elements"),
        ("--delays", " ".join(str(e / 10) for e in range(16)), "seconds"),
        ("--apodization", "1 1 1\n", "each of 16 elements"),
        ("--sources", "x,z\n0,20\n", "x (mm)"),
        ("--sensitivity", "1\n1\n", "101"),
    ],
)
def test_a_wrong_table_is_refused(pentad, option, content, says):
    options = [*(SAMPLING if option == "--positions" else PROBE), option, text(pentad, content)]
    pentad.fails("beamform", "image", npy(pentad, noise()), *options, "-o", "a.npy", says=says)


def test_another_format_is_refused(pentad):
    (pentad.folder / "in.csv").write_text("1,2\n3,4\n")
    pentad.fails("beamform", "image", "in.csv", says=["in.csv", ".npy"])


def test_the_example_finds_its_wires(pentad):
    output = pentad.example("beamform")
    assert "2792 x 128 samples to 374 x 124 pixels" in output
    places = np.array(re.findall(r"-?\d+\.\d+", output), float).reshape(3, 2, 2)
    assert abs(places[:, 0] - places[:, 1]).max() < 0.15
