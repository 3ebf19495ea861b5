"""pentad.beamform: its shapes, plans and mistakes, and real recordings."""

import numpy as np
import pytest
from libraries import gpu_problem
from oracles import DISK, GRID, PROBE, decibels, delay_and_sum, noise

import pentad
from pentad import beamform

IQ = noise(2, 3, 16, 150, dtype=np.complex64)
ANGLES = [-8, 0, 5]


def test_a_plan_gives_what_the_function_does(backend):
    keywords = PROBE | GRID | {"angles": ANGLES, "backend": backend}
    images = beamform.image(IQ, **keywords, verify=True)
    assert images.dtype == np.complex64
    assert decibels(images, delay_and_sum(IQ, ANGLES)) < -70

    plan = beamform.Plan(elements=16, samples=150, signal="iq", **keywords)
    assert np.array_equal(plan.image(IQ), images)
    assert (plan.backend, plan.demodulation, plan.grid.shape) == (backend, "none", (11, 9))
    assert np.array_equal(plan.grid.z, np.linspace(*GRID["z"]))
    assert plan.batch_frames >= 1
    with pytest.raises(pentad.ArgumentError, match="149"):
        plan.image(IQ[..., 1:])


def test_a_plan_is_kept_only_while_its_keywords_mean_the_same(spy):
    delays = np.full(16, 1e-7)
    delays[0] = np.nan
    before = beamform.image(IQ[:, 0], **PROBE, **GRID, delays=delays)
    made = spy("pentad_beamform_create")
    beamform.image(IQ[:, 1], **PROBE, **GRID, delays=delays.copy())
    assert not made
    delays += 1e-7
    assert decibels(beamform.image(IQ[:, 0], **PROBE, **GRID, delays=delays), before) > -10


def test_parameters_may_be_arrays_of_any_library(library):
    tables = {"angles": ANGLES, "positions": beamform.probe_elements(elements=16, pitch=3e-4)[0]}
    tables |= {"x": np.linspace(*GRID["x"]), "fs": [[20e6]]}
    keywords = PROBE | GRID | {name: library.array(value) for name, value in tables.items()}
    images = beamform.image(IQ, **keywords | {"pitch": None})
    assert decibels(images, delay_and_sum(IQ, ANGLES)) < -70


def test_demodulation_keeps_the_shape_and_the_library_of_its_traces(library):
    rf, scan = noise(2, 3, 16, 150), PROBE | GRID | {"angles": ANGLES, "decimation": 2}
    plan = beamform.Plan(elements=16, samples=150, **scan)
    expected = plan.demodulate(rf)
    assert expected.shape == (2, 3, 16, 75)
    for part in np.s_[:], 1, (1, 2), (1, 2, 3):
        got = library.numpy(beamform.demodulate(library.array(rf[part]), **scan))
        assert decibels(got, expected[part]) < -100


@pytest.mark.parametrize(
    ("keywords", "axes"),
    [
        ({}, "z x"),
        ({"z": GRID["z"]}, "z x"),
        ({"rows": 4}, "z y x"),
        ({"radius": 9e-3}, "range azimuth"),
        ({"radius": 9e-3, "grid": "cartesian"}, "z x"),
        ({"radius": 0}, "z x"),
        ({"grid": "sector"}, "range azimuth"),
        ({"points": [(0, 5e-3), (1e-3, 6e-3)]}, "points"),
    ],
    ids=str,
)
def test_info_gives_the_grid_that_image_chooses(keywords, axes):
    scan = PROBE | {"angles": ANGLES} | keywords
    info, images = beamform.info(IQ, **scan), beamform.image(IQ, **scan)
    assert (info.frames, info.transmits, info.elements, info.samples) == IQ.shape
    assert info.signal == "iq"
    lengths = tuple(len(getattr(info.grid, name)) for name in axes.split())
    assert images.shape[1:] == info.grid.shape == lengths

    again = beamform.image(IQ, **scan | {"z": None, "points": None, "grid": info.grid})
    assert decibels(again, images) < -100


@pytest.mark.parametrize("window", ["boxcar", "hann"])
def test_a_phased_arrays_sector_is_not_black_at_its_sides(window):
    scan = PROBE | {"azimuth": (-45, 45, 3), "range": (5e-3, 6e-3, 2), "window": window}
    assert beamform.image(IQ[0, 0, :4], **scan).all()
    assert not beamform.image(IQ[0, 0, :4], **scan, f_number=1.5)[:, ::2].any()


def test_pinned_arrays_are_known_to_the_library(backend, spy):
    calls = spy("pentad_beamform_image")
    echoes, out = (pentad.pinned_empty(shape, np.complex64) for shape in (IQ.shape, (2, 11, 9)))
    echoes[:] = IQ
    assert beamform.image(echoes[:, 1], **PROBE, **GRID, out=out, backend=backend) is out
    assert decibels(out, delay_and_sum(IQ[:, 1:2])) < -70
    memory = pentad._c.MEMORIES["host" if gpu_problem() else "pinned"]
    assert [array.memory for array in calls[0][1:]] == [memory, memory]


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


@pytest.mark.parametrize(
    ("change", "error", "says"),
    [
        ({"fc": None}, pentad.ArgumentError, "need fc="),
        ({"angles": [1, 2, 3]}, pentad.ArgumentError, r"with 3 transmits it must be \(frames, 3,"),
        ({"c": 0}, pentad.ArgumentError, "keyword is c"),
        ({"angles": ["1deg"]}, TypeError, "use real numbers"),
        ({"angles": []}, pentad.ArgumentError, "angles is empty"),
        ({"angles": 95}, pentad.ArgumentError, "95 degrees"),
        ({"time_offsets": [0, 0]}, pentad.ArgumentError, "time_offsets is for 2 transmits"),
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
        ({"fs": None}, pentad.ArgumentError, "give fs="),
        ({"pitch": None}, pentad.ArgumentError, "give pitch="),
        ({"fnumber": 1}, TypeError, "is it f_number"),
        ({"window": "hanning"}, pentad.ArgumentError, "use 'boxcar', 'hann'"),
        ({"taper": 0.5}, pentad.ArgumentError, "for window='tukey'"),
        ({"samples": 149}, pentad.ArgumentError, "has 150 samples, not 149"),
        ({"angles": (-10, 10, 3)}, pentad.ArgumentError, "np.linspace"),
        ({"angles": 5, "delays": [0] * 16}, pentad.ArgumentError, "angles= and delays="),
        ({"positions": noise(16, 3)}, pentad.ArgumentError, "positions= and pitch="),
        ({"points": [0, 5e-3]}, pentad.ArgumentError, "points= and x="),
        ({"firing_elements": 16}, pentad.ArgumentError, "firing_elements"),
        ({"firing_elements": 0.5}, pentad.ArgumentError, "numbers of elements"),
        ({"delays": [0] * 16, "clock": "origin"}, pentad.ArgumentError, "clock= and delays="),
        ({"remove_mean": "no"}, TypeError, "True or False"),
        # The library cannot know the lengths of these.
        ({"pitch": None, "positions": noise(15, 3)}, pentad.ArgumentError, "but 15 positions"),
        ({"pitch": None, "positions": noise(3, 16)}, pentad.ArgumentError, "rows of x, y, z"),
        ({"sensitivity": [1] * 100}, pentad.ArgumentError, "give 101"),
        ({"delays": [0] * 15}, pentad.ArgumentError, r"be \(transmits, 16\)"),
        ({"apodization": noise(2, 16)}, pentad.ArgumentError, "for 2 transmits, not 1"),
        ({"times": noise(9, 11)}, pentad.ArgumentError, r"be \(transmits, 11, 9\)"),
        ({"weights": noise(11, 9), "x": None}, pentad.ArgumentError, "all the axes"),
    ],
)
def test_mistakes_are_named(change, error, says):
    with pytest.raises(error, match=says):
        beamform.image(IQ[:, 0], **{**PROBE, **GRID, **change})


def test_radians_and_matlabs_order_of_axes_get_a_warning():
    with pytest.warns(UserWarning, match="np.degrees") as radians:
        beamform.image(IQ, **PROBE, **GRID, angles=np.radians(ANGLES))
    with pytest.warns(UserWarning, match="pass their .T") as order:
        beamform.info(IQ[0, 0].T, **PROBE)
    assert radians[0].filename == order[0].filename == __file__


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"fc": None}, "give fc="),
        ({"elements": None}, "give elements="),
        ({"amplitudes": [1, 2]}, "there are 3 scatterers"),
        ({"velocities": [0, 1]}, "need frame_count="),
        ({"velocities": [0, 20], "frame_count": 2, "prf": 1}, "positions are in metres"),
    ],
)
def test_mistakes_in_a_simulation_are_named(change, says):
    with pytest.raises(pentad.ArgumentError, match=says):
        beamform.simulate([[0, 5e-3]] * 3, **PROBE | {"elements": 4} | change)


def test_simulated_echoes_add_up(library):
    points, scan = np.array([[0, 5e-3], [1e-3, 7e-3]]), PROBE | {"elements": 4, "samples": 200}
    both = beamform.simulate(library.array(points), amplitudes=[2, -1], **scan)
    first, second = (beamform.simulate(point, **scan) for point in points)
    assert first.shape == (1, 1, 4, 200)
    assert decibels(library.numpy(both), 2 * first - second) < -100


@pytest.mark.parametrize("signal", ["rf", "iq"])
def test_simulated_noise_has_its_level_and_its_seed(signal):
    scan = PROBE | {"elements": 16, "samples": 400, "frame_count": 2, "signal": signal}
    clean, noisy, same, other = (
        beamform.simulate([0, 5e-3], **scan, **more)
        for more in ({}, {"snr": 20}, {"snr": 20, "seed": 0}, {"snr": 20, "seed": 2})
    )
    assert np.std(noisy - clean) == pytest.approx(0.1 * abs(clean).max(), rel=0.03)
    assert np.array_equal(noisy, same)
    assert not np.array_equal(noisy, other)
    assert not np.array_equal(noisy[0], noisy[1])


@pytest.fixture
def recorded(data):
    """Reads a variable of a .mat file, with its axes reversed."""
    loadmat = pytest.importorskip("scipy.io").loadmat
    return lambda name, variable: loadmat(data / "beamform" / name)[variable].T


def test_a_rotating_disk_is_as_pymust_sees_it(data, recorded, backend):
    images = beamform.image(recorded("PWI_disk.mat", "RF")[:2], **DISK, backend=backend)
    assert decibels(images, np.load(data / "beamform/expected/disk_pymust_frames01.npy")) < -55


def test_band_pass_sampled_rf_gives_pymusts_iq(data, recorded, backend):
    recording = {name: DISK[name] for name in ("fs", "fc", "bandwidth", "t0")}
    iq = beamform.demodulate(recorded("PWI_disk.mat", "RF")[0, 60:68], **recording, backend=backend)
    assert decibels(iq, np.load(data / "beamform/expected/disk_pymust_iq_frame0_ch60_67.npy")) < -90


def test_a_wire_in_a_phantom_has_its_place_and_its_peak(recorded, backend):
    rf, x, z = recorded("RFdata1.mat", "RF1"), *np.linspace((1.7, 42), (2.2, 42.5), 26).T * 1e-3
    scan = {"fs": 20e6, "fc": 5e6, "pitch": 0.298e-3, "angles": np.linspace(-1.5, 1.5, 7)}
    scan |= {"offset": rf.mean(), "demodulation": "analytic", "backend": backend}
    envelope = abs(beamform.image(rf, **scan, x=x, z=z))
    row, column = np.unravel_index(envelope.argmax(), envelope.shape)
    assert (x[column], z[row]) == pytest.approx((1.94e-3, 42.23e-3), abs=0.03e-3)
    assert envelope.max() == pytest.approx(29296, rel=0.01)


CURVED = {"fs": 20e6, "fc": 5e6, "pitch": 0.3e-3, "radius": 40e-3}
FAN = {"azimuth": (-5, 5, 3), "range": (45e-3, 50e-3, 4)}
SILENCE = np.zeros((32, 400), np.float32)


def test_a_sector_s_apex_is_the_probe_s_unless_it_is_given():
    elements = beamform.probe_elements(elements=32, pitch=0.3e-3, radius=40e-3)._asdict()
    for probe in CURVED, {"fs": 20e6, "fc": 5e6, **elements}:
        assert beamform.info(SILENCE, **probe, **FAN).grid.apex == pytest.approx([0, 0, -40e-3])
        assert not beamform.info(SILENCE, **probe, apex=(0, 0)).grid.apex.any()
        with pytest.raises(pentad.ArgumentError, match="needs an apex="):
            beamform.image(SILENCE, **probe, grid=beamform.Grid(**FAN))


@pytest.mark.parametrize(
    "slip", [{"pitch": 0.3}, {"radius": 40}, {"c": 1540e3}, {"x": (-15, 15, 3)}, {"z": (0, 50, 9)}]
)
def test_slips_of_unit_are_refused_on_any_grid(slip):
    with pytest.raises(pentad.ArgumentError, match="units"):
        beamform.image(SILENCE, **{"fs": 20e6, "fc": 5e6, "pitch": 0.3e-3} | slip)


def test_unsigned_echoes_and_a_far_focus_are_warned_of():
    with pytest.warns(UserWarning, match="remove_mean=True"):
        beamform.image(SILENCE.astype(np.uint8), **CURVED, **FAN)
    with pytest.warns(UserWarning, match="lengths are in metres"):
        beamform.info(SILENCE, **CURVED, focus=30)


@pytest.mark.filterwarnings("error")
def test_an_infinite_focus_without_a_carrier_is_a_plane_wave():
    scan = {"fs": 20e6, "pitch": 0.3e-3, "demodulation": "none", "points": (0, 5e-3)}
    echoes = np.random.default_rng(0).normal(size=(32, 400))
    assert beamform.image(echoes, **scan, focus=np.inf) == beamform.image(echoes, **scan) != 0


def test_a_source_a_rounding_off_the_face_diverges():
    scan = {"fs": 20e6, "fc": 5e6, "pitch": 0.3e-3, "points": (0, 5e-3)}
    echoes = np.random.default_rng(0).normal(size=(32, 400))
    on, off = (beamform.image(echoes, **scan, sources=(-3e-3, z)) for z in (0, 4e-19))
    assert on == pytest.approx(off) != 0
