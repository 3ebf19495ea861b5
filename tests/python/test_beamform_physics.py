"""Every probe, wave, grid, window, interpolator and signal, against NumPy's float64."""

import beamform_oracles as oracle
import numpy as np
import pytest
from beamform_oracles import worst_decibels
from oracles import decibels, noise

import pentad
from pentad import beamform

MM, US = 1e-3, 1e-6
PITCH = 0.3 * MM
RECORDING = {"fs": 20e6, "fc": 5e6, "t0": 3.01 * US}
AXES = {"x": np.linspace(-2.05, 2.2, 9) * MM, "z": np.linspace(3.1, 7.3, 11) * MM}
PIXELS = oracle.cartesian(**AXES)
WAVELENGTH = 1540 / 5e6
LINEAR, WIDE = oracle.linear(16, PITCH), oracle.linear(48, PITCH)
SCATTERED = oracle.Probe(
    LINEAR.positions + 0.2 * MM * noise(16, 3), 3 * (LINEAR.normals + 0.2 * noise(16, 3, seed=2))
)
PROBES = {
    "linear": ({"pitch": PITCH}, LINEAR),
    "convex": ({"pitch": PITCH, "radius": 9 * MM}, oracle.convex(16, PITCH, 9 * MM)),
    "matrix": ({"pitch": PITCH, "rows": 2, "row_pitch": MM}, oracle.matrix(8, PITCH, 2, MM)),
    "custom": (SCATTERED._asdict(), SCATTERED),
}
SOURCES = np.array([[0, 0, -3], [2.1, 0.4, -5], [-4, 0, -2.5]]) * MM


def iq(transmits, frames=2):
    return noise(frames, transmits, 16, 150, dtype=np.complex64)


def error(backend, keywords, probe, waves, pixels=PIXELS, **method):
    """In dB. `keywords` is for Pentad, the next three for the oracle, and `method` for both."""
    echoes, method = iq(len(waves)), {"f_number": 1.5} | method
    grid = AXES if pixels is PIXELS else {}
    images = beamform.image(echoes, **RECORDING, **grid, **keywords, **method, backend=backend)
    return worst_decibels(
        images, oracle.delay_and_sum(echoes, probe, waves, pixels, **RECORDING, **method)
    )


def on_clock(clock, waves, positions):
    return [w if clock == "origin" else oracle.from_first_fire(w, positions) for w in waves]


@pytest.fixture(params=PROBES)
def probe(request):
    """Its keywords, and its elements."""
    return PROBES[request.param]


@pytest.fixture(params=["first-fire", "origin"])
def clock(request):
    return request.param


def test_elements_are_where_their_formulas_put_them(probe):
    keywords, (positions, normals) = probe
    elements = beamform.probe_elements(elements=16, **keywords)
    assert np.allclose(elements.positions, positions, 0, 1e-15)
    assert np.allclose(elements.normals, normals / oracle.length(normals)[:, None], 0, 1e-15)


# ---- Waves ----


def test_plane_waves(backend, probe, clock):
    keywords, elements = probe
    steering = {"angles": [-15, 0, 10], "elevations": [4, 0, -7], "clock": clock}
    waves = map(oracle.plane, steering["angles"], steering["elevations"])
    waves = on_clock(clock, waves, elements.positions)
    assert error(backend, keywords | steering, elements, waves) < -70


def test_diverging_waves(backend, probe, clock):
    keywords, elements = probe
    waves = on_clock(clock, map(oracle.diverging, SOURCES), elements.positions)
    assert error(backend, keywords | {"sources": SOURCES, "clock": clock}, elements, waves) < -70


def test_a_synthetic_aperture(backend, probe, clock):
    keywords, elements = probe
    firing = {"firing_elements": [15, 0, 6], "clock": clock}
    sources = elements.positions[firing["firing_elements"]]
    waves = [on_clock(clock, [oracle.diverging(each)], each[None])[0] for each in sources]
    assert error(backend, keywords | firing, elements, waves) < -70


def test_a_focused_wave_on_its_axis(backend, probe, clock):
    """Off the axis the wavefront flattens near the focus, unlike the spherical formula's."""
    keywords, elements = probe
    points = oracle.cartesian([0], np.linspace(3.1 * MM, 7.3 * MM, 40))[:, 0]
    focus = {"focus": 5 * MM, "clock": clock, "points": points}
    waves = on_clock(clock, [oracle.focused(5 * MM * oracle.direction(0))], elements.positions)
    assert error(backend, keywords | focus, elements, waves, points, weights=np.ones((1, 40))) < -70


@pytest.mark.parametrize("angle", [0, 15])
def test_a_focused_beam_is_an_hourglass_with_no_seam(backend, angle):
    focus, axis, side = 20 * MM * oracle.direction(angle), *oracle.direction([angle, angle + 90])
    along, across = np.meshgrid(np.linspace(-12, 12, 481), np.linspace(-6, 6, 49), indexing="ij")
    points = focus + MM * (along[..., None] * axis + across[..., None] * side)

    # One element hears a constant, which gives a pixel's weight, and a ramp, which gives its time.
    echoes = np.zeros((2, 48, 1200))
    echoes[0, 0], echoes[1, 0] = 1, np.arange(1200) / 20e6
    scan = {"fs": 20e6, "fc": 5e6, "pitch": PITCH, "angles": angle, "focus": 20 * MM}
    scan |= {"clock": "origin", "demodulation": "none", "f_number": 0, "backend": backend}
    weight, ramp = beamform.image(echoes, **scan, points=points.reshape(-1, 3)).reshape(2, 481, 49)
    with np.errstate(invalid="ignore"):
        path = 1540 * ramp / weight - oracle.length(points - WIDE.positions[0])

    beyond_edge = abs(across) - abs(along) * WIDE.positions[-1, 0] / (20 * MM)  # In mm.
    is_inside = beyond_edge < -0.15 * abs(along)
    assert np.all(weight[is_inside] > 0)
    assert not weight[beyond_edge > 1.5].any()
    assert abs(path - 1540 * oracle.focused(focus)(points))[is_inside].max() < WAVELENGTH / 8
    assert np.isfinite(path[:, 25]).all()  # In the main lobe, 0.25 mm off the axis.
    assert abs(np.diff(path[:, 25]) - 0.05 * MM).max() < 0.01 * MM


def test_one_sequence_may_mix_its_waves(backend):
    mixed = {"pitch": PITCH, "angles": [5, -8, 0], "focus": [0, -4 * MM, np.inf]}
    waves = oracle.plane(5), oracle.diverging(-4 * MM * oracle.direction(-8)), oracle.plane()
    assert error(backend, mixed, LINEAR, on_clock("first-fire", waves, LINEAR.positions)) < -70


def test_the_first_element_to_fire_is_not_an_idle_one(backend):
    keywords = {"pitch": PITCH, "angles": 15, "apodization": np.arange(16) >= 5}
    waves = on_clock("first-fire", [oracle.plane(15)], LINEAR.positions[5:])
    assert error(backend, keywords, LINEAR, waves) < -70


def test_arbitrary_delays_give_the_first_arrival(backend, probe):
    keywords, elements = probe
    delays = np.random.default_rng(3).uniform(0, 0.6 * US, (2, 16))
    delays[1, :4] = np.nan
    waves = [oracle.first_arrival(row, elements.positions) for row in delays]
    assert error(backend, keywords | {"delays": delays}, elements, waves) < -70


def test_delays_that_make_a_known_wave_are_taken_as_it(backend):
    waves = [oracle.plane(-11), oracle.diverging(SOURCES[0]), oracle.diverging(SOURCES[2])]
    waves = [oracle.later(w, 0.1 * US) for w in on_clock("first-fire", waves, LINEAR.positions)]
    delays = [wave(LINEAR.positions) for wave in waves]
    assert error(backend, {"pitch": PITCH, "delays": delays}, LINEAR, waves) < -70


def test_the_callers_own_times_and_weights(backend):
    times = PIXELS[..., 2] / 1540 + 0.3 * US * noise(2, 11, 9)
    waves = [lambda _, table=table: table.ravel() for table in times]
    keywords = {"pitch": PITCH, "times": times}
    assert error(backend, keywords, LINEAR, waves, weights=noise(2, 11, 9, seed=2)) < -70


def test_passive_listening_has_no_way_out(backend):
    assert error(backend, {"pitch": PITCH, "times": 0}, LINEAR, [lambda p: np.zeros(len(p))]) < -70
    assert beamform.image(iq(1), **RECORDING, pitch=PITCH, times=0, backend=backend).any()


def test_the_lens_the_pulse_and_the_offsets_delay_the_echoes(backend):
    delays = {"lens_delay": 0.31 * US, "pulse_delay": 0.17 * US, "time_offsets": [0.2 * US, -US]}
    waves = [oracle.later(oracle.plane(c=1480), seconds * US) for seconds in (0.68, -0.52)]
    assert error(backend, {"pitch": PITCH, "angles": [0, 0], **delays}, LINEAR, waves, c=1480) < -70


# ---- Grids ----

VOLUME = AXES | {"y": np.linspace(-1.1 * MM, 0.9 * MM, 3)}
SECTOR = {"azimuth": np.linspace(-24, 41, 7), "range": np.linspace(4 * MM, 9 * MM, 12)}
APEX = np.array([0.2, 0.1, -1.5]) * MM
POINTS = [0, 0, 5 * MM] + MM * noise(37, 3)


@pytest.mark.parametrize(
    ("grid", "pixels"),
    [
        (VOLUME, oracle.cartesian(**VOLUME)),
        (SECTOR | {"apex": APEX}, oracle.sector(*SECTOR.values(), APEX)),
        ({"points": POINTS}, POINTS),
        ({"points": POINTS[:, ::2]}, POINTS * [1, 0, 1]),
    ],
    ids=["volume", "sector", "points", "points in x and z"],
)
def test_grids(backend, probe, grid, pixels):
    keywords, elements = probe
    keywords = keywords | grid | {"angles": 7, "elevations": 3, "clock": "origin"}
    assert error(backend, keywords, elements, [oracle.plane(7, 3)], pixels) < -70


def test_a_convex_probes_sector_starts_from_its_centre_of_curvature(backend):
    keywords, elements = PROBES["convex"]
    sector = {"azimuth": np.linspace(-14, 15, 7), "range": np.linspace(12 * MM, 16 * MM, 12)}
    pixels = oracle.sector(*sector.values(), (0, 0, -keywords["radius"]))
    keywords = keywords | sector | {"clock": "origin"}
    assert error(backend, keywords, elements, [oracle.plane()], pixels) < -70


# ---- Weights and interpolation ----

TWO_ANGLES = {"angles": [-6, 9], "clock": "origin"}
TWO_WAVES = [oracle.plane(-6), oracle.plane(9)]
LOPSIDED = np.cos(np.linspace(-np.pi / 2, np.pi / 2, 101)) ** 4 * np.linspace(0.8, 1.2, 101)


@pytest.mark.parametrize(
    "method",
    [
        {"f_number": 0},
        {"f_number": 0.6},
        {"window": "hann"},
        {"window": "hamming", "f_number": 1},
        {"window": "tukey"},
        {"window": "tukey", "taper": 0.75, "f_number": 0.8},
        {"sensitivity": LOPSIDED, "f_number": 0},
        {"sensitivity": LOPSIDED, "sensitivity_cutoff": 0.6, "f_number": 0},
        {"sensitivity": LOPSIDED, "sensitivity_cutoff": 0.6, "f_number": 0.7, "window": "hann"},
        {"compounding": "incoherent"},
    ],
    ids=lambda method: " ".join(f"{k}={v}" for k, v in method.items() if np.isscalar(v)),
)
def test_weights(backend, probe, method):
    keywords, elements = probe
    assert error(backend, keywords | TWO_ANGLES, elements, TWO_WAVES, **method) < -70


@pytest.mark.parametrize("interpolation", oracle.INTERPOLATORS)
@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_interpolation_up_to_both_ends_of_the_recording(backend, interpolation, dtype):
    echoes = noise(1, 2, 16, 60, dtype=dtype)
    method = RECORDING | {"t0": 5.2 * US, "interpolation": interpolation, "window": "hamming"}
    keywords = {"pitch": PITCH, "demodulation": "none", "backend": backend}
    images = beamform.image(echoes, **method, **keywords, **TWO_ANGLES, **AXES)
    expected = oracle.delay_and_sum(echoes, LINEAR, TWO_WAVES, PIXELS, **method)
    assert images.dtype == dtype
    assert not np.nansum(abs(expected[:, [0, -1]]))
    assert worst_decibels(images, expected) < -70


@pytest.mark.parametrize("interpolation", oracle.INTERPOLATORS)
@pytest.mark.parametrize(("precision", "bound"), [("f32", -70), ("f16", -60)])
@pytest.mark.parametrize("backend", ["cpu", "cuda"], indirect=True)
def test_a_batch_on_a_fine_grid_and_the_precision_that_served(
    backend, interpolation, precision, bound, monkeypatch
):
    monkeypatch.setenv("PENTAD_BANDED_FRAMES", "8")
    echoes = noise(33, 2, 16, 40, dtype=np.complex64)
    axes = {"x": np.linspace(-1.03, 1.1, 50) * MM, "z": np.linspace(4.1, 6.3, 45) * MM}
    method = RECORDING | {"fs": 5e6, "interpolation": interpolation, "window": "hann"}
    keywords = method | TWO_ANGLES | axes | {"pitch": PITCH, "backend": backend}
    images = beamform.image(echoes, **keywords, precision=precision)
    assert pentad.last_report().precision == (precision if backend == "cuda" else "f32")
    pixels = oracle.cartesian(**axes)
    expected = oracle.delay_and_sum(echoes[::32], LINEAR, TWO_WAVES, pixels, **method)
    assert worst_decibels(images[::32], expected) < bound

    beamform.image(echoes[:1], **keywords, precision=precision)
    assert pentad.last_report().precision == "f32"


# ---- Signals ----


def demodulated(rf, demodulation, fs, fc, t0, bandwidth=None):
    if demodulation == "analytic":
        return oracle.mixed_down(oracle.analytic(rf), fs, fc, t0)
    signal = pytest.importorskip("scipy.signal")
    cutoff = fc * bandwidth / 100 / fs if bandwidth else min(2 * fc / fs, 0.5)
    return 2 * signal.filtfilt(*signal.butter(5, cutoff), oracle.mixed_down(rf, fs, fc, t0))


@pytest.mark.parametrize(
    ("demodulation", "samples", "change", "decimation"),
    [
        ("butterworth", 150, {}, 1),
        ("butterworth", 151, {"bandwidth": 65}, 2),
        ("butterworth", 150, {"bandwidth": 65}, 4),
        ("butterworth", 90, {"fs": 20e6 / 3, "bandwidth": 15}, 1),
        ("butterworth", 90, {"fs": 20e6 / 3, "bandwidth": 15}, 4),
        ("analytic", 150, {}, 1),
        ("analytic", 151, {}, 1),
    ],
    ids=str,
)
def test_rf_is_demodulated_and_then_summed(backend, demodulation, samples, change, decimation):
    rf, recording = (3000 * noise(2, 2, 16, samples)).astype(np.int16), RECORDING | change
    keywords = recording | {"demodulation": demodulation, "decimation": decimation}
    expected = demodulated(rf.astype(float), demodulation, **recording)[..., ::decimation]
    assert decibels(beamform.demodulate(rf, **keywords, backend=backend), expected) < -90

    images = beamform.image(rf, **keywords, pitch=PITCH, **TWO_ANGLES, **AXES, backend=backend)
    slower = RECORDING | {"fs": recording["fs"] / decimation}
    expected = oracle.delay_and_sum(expected, LINEAR, TWO_WAVES, PIXELS, **slower)
    assert worst_decibels(images, expected) < -70


@pytest.mark.parametrize("decimation", [4, 5])
@pytest.mark.parametrize("demodulation", ["butterworth", "analytic"])
def test_decimation_keeps_the_band_in_time_and_drops_what_would_alias(
    backend, demodulation, decimation
):
    times = RECORDING["t0"] + np.arange(800) / 20e6
    shifts = np.array([[0.1], [-0.1], [0.8]]) * 20e6 / decimation
    keywords = {"demodulation": demodulation, "decimation": decimation, "backend": backend}
    got = beamform.demodulate(np.cos(2 * np.pi * (5e6 + shifts) * times), **RECORDING, **keywords)
    expected = np.exp(2j * np.pi * shifts * times[::decimation]) * [[1], [1], [0]]
    assert abs(got - expected)[:, 50:-50].max() < 0.01


def test_an_offset_or_each_traces_mean_is_taken_off_first(backend):
    rf = (128 + 30 * noise(16, 150)).astype(np.uint8)
    for keywords, level in ({"offset": 128}, 128.0), ({"remove_mean": True}, rf.mean(1)[:, None]):
        got = beamform.demodulate(rf, **RECORDING, **keywords, backend=backend)
        assert decibels(got, demodulated(rf - level, "butterworth", **RECORDING)) < -90


def test_integer_iq_has_its_parts_in_turn(backend):
    pairs = (3000 * noise(2, 1, 16, 300)).astype(np.int16)
    images = beamform.image(pairs, signal="iq", **RECORDING, pitch=PITCH, **AXES, backend=backend)
    echoes = pairs.astype(float).view(complex)
    expected = oracle.delay_and_sum(echoes, LINEAR, [oracle.plane()], PIXELS, **RECORDING)
    assert worst_decibels(images, expected) < -70


# ---- Points, from closed-form arrival times ----


def miss(echoes, point, **keywords):
    """From the image's peak to the point, in wavelengths."""
    x, z = (place + np.linspace(-1, 1, 41) * WAVELENGTH for place in point[::2])
    image = beamform.image(echoes, fc=5e6, x=x, z=z, f_number=1, **keywords)
    *_, row, column = np.unravel_index(abs(image).argmax(), image.shape)
    return np.hypot(x[column] - point[0], z[row] - point[2]) / WAVELENGTH


@pytest.mark.parametrize("signal", ["rf", "iq", "quadrature"])
def test_a_point_lands_in_its_place_from_any_signal(backend, signal):
    point, t0 = (2 * MM, 0, 12 * MM), 10.03 * US
    waves = on_clock("first-fire", map(oracle.plane, [-15, 10]), WIDE.positions)
    echoes = oracle.point_echoes(point, WIDE, waves, t0 + np.arange(256) / 20e6, 5e6)
    echoes, fs = {
        "rf": (echoes.real, 20e6),
        "iq": (oracle.mixed_down(echoes, 20e6, 5e6, t0), 20e6),
        "quadrature": (echoes.real[..., np.arange(256) % 4 < 2], 5e6),
    }[signal]
    keywords = {"signal": signal, "fs": fs, "t0": t0, "pitch": PITCH, "angles": [-15, 10]}
    assert miss(echoes, point, **keywords, interpolation="lanczos", backend=backend) < 0.25


@pytest.mark.parametrize("point", [(0.8 * MM, 0, 9 * MM), (-1.2 * MM, 0, 21 * MM)])
@pytest.mark.parametrize("by_delays", [False, True])
def test_a_point_off_a_focused_beams_axis_lands_in_its_place(backend, point, by_delays):
    [wave] = on_clock("first-fire", [oracle.focused(np.array([0, 0, 14 * MM]))], WIDE.positions)
    rf = oracle.point_echoes(point, WIDE, [wave], np.arange(700) / 20e6, 5e6).real
    keywords = {"delays": wave(WIDE.positions)} if by_delays else {"focus": 14 * MM}
    assert miss(rf, point, fs=20e6, pitch=PITCH, **keywords, backend=backend) < 0.25


def test_simulated_echoes_of_one_element_peak_at_their_arrival_times(probe):
    keywords, elements = probe
    point, lens = np.array([0.7, 0.2, 6]) * MM, 0.4 * US
    keywords = keywords | {"elements": 16, "firing_elements": 3, "lens_delay": lens}
    echoes = beamform.simulate(point, **keywords, fs=100e6, fc=5e6, signal="iq")
    paths = oracle.length(point - elements.positions)
    expected = (paths[3] + paths) / 1540 + lens
    assert abs(abs(echoes[0, 0]).argmax(axis=1) - 100e6 * expected).max() <= 0.6
    assert abs(echoes[..., -1]).max() < 1e-3 * abs(echoes).max()


@pytest.mark.parametrize("place", [(0.3, 19.5), (0.45, 19), (0.45, 21), (-0.3, 20.5)])
def test_a_lone_beam_does_not_draw_a_point_to_its_axis(backend, place):
    scan = {"fs": 20e6, "fc": 5e6, "pitch": PITCH, "elements": 64, "focus": 20 * MM}
    x, z = (MM * (middle + np.linspace(-0.4, 0.4, 41)) for middle in place)
    rf = beamform.simulate([MM * np.array(place)], **scan)
    row, column = divmod(abs(beamform.image(rf, **scan, x=x, z=z, backend=backend)).argmax(), 41)
    assert np.hypot(x[column] - x[20], z[row] - z[20]) < WAVELENGTH / 4


@pytest.mark.parametrize("shape", [{"angles": 12}, {"angles": 40, "focus": 9 * MM}])
def test_delays_on_the_sample_clock_keep_their_wave(shape):
    """Rounding them to a quarter of a period moves no pixel's phase by more than a few degrees."""
    axis = oracle.direction(shape["angles"])
    focus = shape.get("focus", 1e3) * axis
    delays = -oracle.length(WIDE.positions - focus) / 1540
    delays -= delays.min()
    scan = {"fs": 20e6, "fc": 5e6, "pitch": PITCH, "f_number": 0, "signal": "iq"}
    scan["points"] = np.multiply.outer(MM * np.array([6, 12, 15]), axis)
    echoes = np.ones((48, 900), np.complex64) * (np.arange(48) == 20)[:, None]
    rounded = beamform.image(echoes, **scan, delays=np.round(delays * 20e6) / 20e6)
    assert rounded == pytest.approx(beamform.image(echoes, **scan, **shape), rel=0.15)
