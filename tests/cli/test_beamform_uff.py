"""UFF, as pyuff_ustb writes and reads it, with echoes from closed-form arrival times."""

import gzip
import resource
from pathlib import Path

import numpy as np
import pytest
from resources import not_sanitized, peak_bytes
from scanner_files import (
    FC,
    POINT,
    C,
    convex,
    direction,
    distance,
    image,
    in_phase,
    linear,
    look,
    matrix,
    measure,
    pulses,
    says,
)

FS, T0 = 20e6, 2.03e-6
EVERY_ELEMENT = ["--f-number", 0]


def uff_point(uff, xyz):
    point = uff.Point()
    point.xyz = np.array(xyz, float)
    return point


def plane(uff, azimuth, elevation=0.0, delay=0.0, front=0, point=POINT):
    """The wave, and when it reaches the point on the recording's clock."""
    source = uff.Point(distance=np.inf, azimuth=azimuth, elevation=elevation)
    wave = uff.Wave(wavefront=uff.Wavefront(front), source=source, delay=delay)
    return wave, point @ direction(azimuth, elevation) / C - delay


def spherical(uff, source, path, delay=0.0, **fields):
    wave = uff.Wave(source=uff_point(uff, source), delay=delay, **fields)
    return wave, path / C - delay


def channel_data(uff, waves, elements=None, mixer=None, point=POINT, gains=(1,), **fields):
    """RF, or else IQ that `mixer` has brought down. A frame for each of `gains`."""
    elements = linear() if elements is None else elements
    rate = FS if not mixer else FS / 3
    times = T0 + np.arange(round(28e-6 * rate)) / rate
    arrivals = np.add.outer([time for _, time in waves], distance(elements, point) / C)
    echoes = np.multiply.outer(gains, pulses(times, arrivals))
    echoes = echoes.real if mixer is None else echoes * np.exp(-2j * np.pi * mixer * times)

    facing = np.arctan2(elements[:, 0], elements[:, 2] + 20e-3) * elements[:, 2].any()
    sizes = np.outer([0, 3e-4, 5e-3], np.ones(len(elements)))
    fields = {
        "sampling_frequency": rate,
        "initial_time": T0,
        "sound_speed": C,
        "modulation_frequency": mixer or 0.0,
        "probe": uff.Probe(geometry=np.vstack([elements.T, facing, sizes])),
        "sequence": [wave for wave, _ in waves] if len(waves) > 1 else waves[0][0],
        "pulse": uff.Pulse(center_frequency=FC),
        "data": echoes.T if len(gains) > 1 else np.squeeze(echoes).T,
        **fields,
    }
    return uff.ChannelData(**fields)


def save(pentad, **objects):
    for name, value in objects.items():
        value.write(str(pentad.folder / "in.uff"), name, ignore_missing_compulsory_fields=True)
    return "in.uff"


def fan(uff):
    return [plane(uff, np.radians(a), delay=d) for a, d in [(-15, 1e-6), (0, -0.37e-6), (10, 0.0)]]


# ---- Channel data ----


def test_the_file_of_an_independent_writer_shows_its_point(pentad, data, h5py):
    spot, peak = measure(pentad, data / "beamform/fieldii_pw3_iq.uff", x=0, z=34.1)
    assert spot == pytest.approx((-0.02, 34.12, 0.43, 0.46), abs=0.021)
    assert peak == pytest.approx(7.76e5, rel=0.005)


@pytest.mark.parametrize("mixer", [None, 0.0, FC, 4.6e6])
def test_plane_waves_with_their_own_delays_add_in_phase(pentad, uff, mixer):
    echoes = channel_data(uff, fan(uff), mixer=mixer, gains=(1, -2), PRF=6000.0)
    values, report = look(pentad, save(pentad, any_name=echoes), *EVERY_ELEMENT)
    assert values == in_phase([96, -192])
    assert (report["format"], report["probe"], report["prf"]) == ("UFF", "linear", 2000)
    assert report["angles"] == pytest.approx([-15, 0, 10])


def test_a_lone_spherical_wave_from_infinity_is_plane(pentad, uff):
    name = save(pentad, channel_data=channel_data(uff, [plane(uff, 0.2, front=1)]))
    assert look(pentad, name, *EVERY_ELEMENT)[0] == in_phase([32])


def test_rf_without_a_pulse_has_its_carrier_measured(pentad, uff):
    name = save(pentad, channel_data=channel_data(uff, fan(uff), pulse=None))
    values, report = look(pentad, name, *EVERY_ELEMENT)
    assert values == in_phase([96])
    assert report["fc"] == pytest.approx(FC, rel=0.01)
    assert says(report, "--fc")
    assert image(pentad, name, "--fc", FC)[1]["demodulation"] == report["demodulation"]


def test_a_convex_probe_with_diverging_waves(pentad, uff):
    point = np.array([6e-3, 0, 9e-3])
    sources = np.array([[-2e-3, 0, -20e-3], [3e-3, 0, -9e-3]])
    waves = [spherical(uff, v, distance(point, v) - distance(v), 1e-6) for v in sources]
    name = save(pentad, channel_data=channel_data(uff, waves, convex(), point=point))
    values, report = look(pentad, name, *EVERY_ELEMENT, point=point)
    assert values == in_phase([64])
    assert (report["pitch"], report["radius"]) == pytest.approx((0.4e-3, 20e-3))


@pytest.mark.parametrize(
    ("order", "kind"), [(slice(None), "matrix"), (slice(None, None, -1), "custom")]
)
def test_a_matrix_probe_steers_both_ways(pentad, uff, order, kind):
    point = np.array([1e-3, -0.8e-3, 7e-3])
    waves = [plane(uff, a, e, point=point) for a, e in [(0.1, -0.2), (-0.15, 0.1)]]
    name = save(pentad, channel_data=channel_data(uff, waves, matrix()[order], point=point))
    values, report = look(pentad, name, *EVERY_ELEMENT, point=point)
    assert (values, report["probe"]) == (in_phase([96]), kind)


@pytest.mark.parametrize("depth", [7e-3, 16e-3])
@pytest.mark.parametrize("aperture", ["weights", "f-number", "origin"])
def test_a_point_before_or_past_a_focus(pentad, uff, depth, aperture):
    focus = np.array([2e-3, 0, depth])
    path = distance(focus) + np.sign(POINT[2] - depth) * distance(POINT, focus)
    origin = uff_point(uff, [2e-3, 0, 0])
    fields = {
        "weights": {"apodization": uff.Apodization(apodization_vector=1.0 * (np.arange(32) > 12))},
        "f-number": {
            "apodization": uff.Apodization(window=uff.Window(1), f_number=np.array([2.0, 2.0])),
            "origin": origin,
        },
        "origin": {"origin": origin},
    }[aperture]
    echoes = channel_data(uff, [spherical(uff, focus, path, 0.5e-6, **fields)])
    values, report = look(pentad, save(pentad, channel_data=echoes), *EVERY_ELEMENT)
    assert values / abs(values) == in_phase([1], within=0.1)
    assert says(report, "--apodization") == (aperture == "origin")


def test_a_linear_scan_s_beams_go_straight_down(pentad, uff):
    point = np.array([4e-3, 0, 4e-3])
    foci = [np.array([x, 0, 14e-3]) for x in (3.72e-3, 4.02e-3, 4.32e-3)]
    waves = [spherical(uff, v, distance(v) - distance(point, v)) for v in foci]
    name = save(pentad, channel_data=channel_data(uff, waves, linear(48), point=point))
    np.save(pentad.folder / "f2.npy", [1.0 * (abs(linear(48)[:, 0] - v[0]) < 3.5e-3) for v in foci])
    values, _ = look(pentad, name, point=point)
    assert values / abs(values) == in_phase([1], within=0.1)
    assert values == look(pentad, name, "--apodization", "f2.npy", point=point)[0]


def test_a_convex_scan_s_beams_follow_the_normals(pentad, uff):
    centre, elements = np.array([0, 0, -20e-3]), convex(64)
    point = centre + 25e-3 * direction(0.4)
    foci = [centre + 34e-3 * direction(angle) for angle in (0.39, 0.401, 0.412)]
    waves = [spherical(uff, v, distance(v) - distance(point, v)) for v in foci]
    name = save(pentad, channel_data=channel_data(uff, waves, elements, point=point))
    values, report = look(pentad, name, *EVERY_ELEMENT, point=point)
    assert values / abs(values) == in_phase([1], within=0.1)
    assert says(report, "an f-number of 2")


def test_written_images_keep_the_pulse_s_frequency_and_not_the_mixer_s(pentad, uff):
    echoes = channel_data(uff, fan(uff), mixer=4e6, gains=(1, 1j), PRF=6000.0)
    image(pentad, save(pentad, channel_data=echoes), "-o", "images.uff")
    report = pentad.json("beamform", "doppler", "images.uff")
    assert report["nyquist_velocity"] == pytest.approx(C * 2000 / (4 * FC))


@pytest.mark.parametrize("elements", [linear(), convex()], ids=["linear", "convex"])
@pytest.mark.parametrize("with_plane", [False, True])
def test_synthetic_aperture_as_ustb_stores_it(pentad, uff, h5py, elements, with_plane):
    """`delay` cancels the way from the origin to the element, and all numbers are float32."""
    waves = []
    for v in elements[[0, 9, 20, 31]]:
        lead = distance(v) * (-1 if v[2] < 0 else 1)
        waves.append(spherical(uff, v, lead + distance(POINT, v), lead / C - 0.2e-6))
    waves += [plane(uff, 0.1)] * with_plane
    name = save(pentad, channel_data=channel_data(uff, waves, elements))
    with h5py.File(pentad.folder / name, "a") as file:
        paths = []
        file.visit(paths.append)
        for path in [path for path in paths if isinstance(file[path], h5py.Dataset)]:
            value = np.atleast_2d(np.float32(file[path][()]))
            del file[path]
            file[path] = value
        file["channel_data"].attrs["class"] = np.array(b"uff.channel_data\0\0", "S18")
    values, report = look(pentad, name, *EVERY_ELEMENT)
    assert (values, report["waves"]["element"]) == (in_phase([32 * len(waves)]), 4)
    for restated in ["--clock", "origin"], ["--c", C], ["--c", C, "--clock", "origin"]:
        assert look(pentad, name, *EVERY_ELEMENT, *restated)[0] == in_phase(values, within=1e-3)


def test_photoacoustic_echoes_come_one_way(pentad, uff):
    flash = uff.Wave(wavefront=uff.Wavefront(2), delay=-1.5e-6)
    name = save(pentad, channel_data=channel_data(uff, [(flash, 1.5e-6)]))
    assert look(pentad, name, *EVERY_ELEMENT)[0] == in_phase([32])
    peak = image(pentad, name)[1]["peak"]
    assert (peak["x"], peak["z"]) == pytest.approx(POINT[::2], abs=2e-4)


def test_the_scan_beside_the_echoes_is_the_grid(pentad, uff):
    x, z = np.linspace(-0.3e-3, 2.7e-3, 31), np.linspace(10.3e-3, 13.3e-3, 61)
    echoes = channel_data(uff, fan(uff))
    name = save(pentad, channel_data=echoes, scan=uff.LinearScan(x_axis=x, z_axis=z))
    images, _ = image(pentad, name, "-o", "a.svg")
    assert images.shape == (1, 61, 31)
    assert np.unravel_index(abs(images).argmax(), images.shape) == (0, 20, 20)

    apex = np.array([0, 0, -4e-3])
    azimuth, depth = np.arctan2(*(POINT - apex)[::2]), distance(POINT, apex)
    sector = uff.SectorScan(
        azimuth_axis=azimuth + 0.01 * np.arange(-5, 20),
        depth_axis=depth + 1e-4 * np.arange(-7, 9),
        origin=uff_point(uff, apex),
    )
    sector.write(str(pentad.folder / "sector.uff"), "any_name")
    images, _ = image(pentad, name, "--scan", "sector.uff")
    assert images.shape == (1, 16, 25)
    assert np.unravel_index(abs(images).argmax(), images.shape) == (0, 7, 5)


def test_an_uneven_scan_is_passed_over(pentad, uff):
    scan = uff.LinearScan(x_axis=np.array([0, 1e-3, 3e-3]), z_axis=np.linspace(0.01, 0.02, 5))
    name = save(pentad, channel_data=channel_data(uff, fan(uff)), scan=scan)
    assert says(image(pentad, name, "-o", "a.png")[1], "not an even grid")


def test_one_of_several_objects_is_chosen(pentad, uff):
    one, three = channel_data(uff, fan(uff)[:1]), channel_data(uff, fan(uff))
    name = save(pentad, another=one, channel_data=three)
    report = pentad.json("beamform", "info", name)
    assert (report["transmits"], says(report, "--variable")) == (3, True)
    assert pentad.json("beamform", "info", name, "--variable", "another")["transmits"] == 1
    pentad.fails("beamform", "info", name, "--variable", "third", says="named third")


def test_a_gzipped_or_piped_file_is_read(pentad, uff):
    name = save(pentad, channel_data=channel_data(uff, fan(uff)))
    packed = gzip.compress((pentad.folder / name).read_bytes(), 1)
    assert pentad.json("beamform", "info", "-", stdin=packed)["samples"] == 560


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("sampling_frequency", None, "--fs"),
        ("sampling_frequency", np.nan, ["/channel_data/sampling_frequency", "--fs"]),
        ("sound_speed", -1, "--c"),
        ("modulation_frequency", None, "--fc"),
        ("probe", None, "--pitch"),
        ("sequence", None, "--angles"),
        ("data", None, "/channel_data/data is missing"),
        ("data/imag", np.zeros((3, 32, 9)), "imaginary parts of (3, 32, 9)"),
        ("probe/geometry", np.zeros((7, 31)), ["(7, 31)", "32 elements"]),
        ("sequence/sequence_0003", None, "2 waves, but the data has 3"),
        ("sequence/sequence_0002/source", None, "sequence_0002 is not a wave"),
        ("sequence/sequence_0002/delay", np.inf, "delay is not one finite number"),
        ("sequence/sequence_0002/wavefront", 7, "wavefront 7"),
    ],
)
def test_what_is_missing_or_mismatched_is_named(pentad, uff, h5py, path, value, words):
    name = save(pentad, channel_data=channel_data(uff, fan(uff), mixer=FC))
    with h5py.File(pentad.folder / name, "a") as file:
        del file["channel_data"][path]
        if value is not None:
            file["channel_data"][path] = value
    pentad.fails("beamform", "image", name, "-o", "a.svg", says=words)


# ---- Beamformed data ----

X, Z = np.linspace(-1e-3, 1e-3, 4), np.linspace(5e-3, 7e-3, 5)


@pytest.mark.parametrize("order", ["ustb", "pyuff", "waves"])
def test_doppler_takes_beamformed_data(pentad, uff, order):
    turns = np.linspace(-2, 2, 20).reshape(5, 4)
    frames = np.exp(1j * np.multiply.outer(np.arange(6), turns))
    stored = frames.transpose(0, 2, 1).reshape(6, 1, 1, 20)
    stored = {"ustb": stored, "pyuff": stored.T, "waves": np.hstack([stored - 1, 1 + 0 * stored])}
    images = uff.BeamformedData(
        scan=uff.LinearScan(x_axis=X, z_axis=Z),
        data=stored[order],
        modulation_frequency=FC,
        frame_rate=1000,
    )
    options = ["--clutter", 0, "--ensemble", 6, "--backend", "cpu", "-o", "velocity=v.npy"]
    pentad("beamform", "doppler", save(pentad, b_data=images), *options)
    expected = C * 1000 / (4 * np.pi * FC) * turns
    assert np.load(pentad.folder / "v.npy")[0] == pytest.approx(expected, rel=1e-4)


def test_images_that_do_not_fit_their_scan_are_refused(pentad, uff):
    images = uff.BeamformedData(scan=uff.LinearScan(x_axis=X, z_axis=Z), data=np.ones((1, 21)))
    pentad.fails("beamform", "info", save(pentad, b=images), says=["(1, 21)", "20 pixels"])


# ---- Writing ----

GRIDS = {
    "LinearScan": ["--x", "1mm:2mm:3", "--z", "10mm:12mm:5"],
    "SectorScan": ["--azimuth", "5:10:3", "--range", "12mm:14mm:5", "--apex", "0.5mm,-2mm"],
    "Scan": ["--points", "points.csv"],
    "volume": ["--x", "1mm:2mm:3", "--y", "-1mm:0:2", "--z", "10mm:12mm:5"],
}


@pytest.mark.parametrize("kind", GRIDS)
def test_pyuff_finds_each_pixel_of_what_is_written(pentad, uff, h5py, kind):
    (pentad.folder / "points.csv").write_text("x,y,z\n0.001,0,0.011\n0.002,0.001,0.0113\n")
    name = save(pentad, channel_data=channel_data(uff, fan(uff), gains=(1, 2, 3), PRF=900.0))
    images, _ = image(pentad, name, *GRIDS[kind], *EVERY_ELEMENT, "-o", "out.uff")
    written = uff.eager_load(uff.Uff(str(pentad.folder / "out.uff")).read("beamformed_data"))
    scan = written.scan
    assert type(scan).__name__ == kind.replace("volume", "LinearScan")
    assert (written.frame_rate, written.pulse.center_frequency) == (300, FC)
    depth_fastest = np.moveaxis(images, 1, -1).reshape(3, 1, 1, -1)
    assert np.array_equal(written.data, depth_fastest)
    with h5py.File(pentad.folder / "out.uff") as file:
        assert file.attrs["version"] == b"v1.2.0"

    places = np.stack([scan.x, scan.y, scan.z], axis=1)
    np.savetxt(pentad.folder / "points.csv", places, delimiter=",", header="x,y,z", comments="")
    again, _ = image(pentad, name, "--points", "points.csv", *EVERY_ELEMENT)
    assert again == pytest.approx(written.data[:, 0, 0], abs=1e-3 * float(abs(images).max()))
    if kind == "SectorScan":
        assert scan.origin.xyz == pytest.approx([0.5e-3, 0, -2e-3])
        assert scan.azimuth_axis == pytest.approx(np.radians([5, 7.5, 10]))

    pentad("beamform", "doppler", "out.uff", "--clutter", 0, "--ensemble", 3, "-o", "power.npy")
    power = np.mean(abs(images) ** 2, axis=0)
    assert np.load(pentad.folder / "power.npy")[0] == pytest.approx(power, rel=1e-4)


def test_one_real_image_is_one_row_and_the_manual_reads_it(pentad, uff, monkeypatch):
    name = save(pentad, channel_data=channel_data(uff, fan(uff)))
    options = [*GRIDS["LinearScan"], "--compounding", "incoherent", "-o", "out.uff"]
    images, _ = image(pentad, name, *options)
    written = uff.Uff(str(pentad.folder / "out.uff")).read("beamformed_data")
    assert np.array_equal(written.data, images[0].T.reshape(1, -1))

    page = (Path(__file__).parents[2] / "docs/beamform-files.md").read_text()
    names = {}
    monkeypatch.chdir(pentad.folder)
    exec(page.split("```python")[1].split("```")[0], names)
    assert np.array_equal(names["frames"], images)


def ustb_time(wave, point):
    """When a wave reaches the point, as the format defines it."""
    if np.isinf(wave.source.distance):
        path = point @ direction(wave.source.azimuth, wave.source.elevation)
    elif wave.source.z < -1e-9:
        path = distance(point, wave.source.xyz) - wave.source.distance
    else:
        side = np.sign(point[2] - wave.source.z)
        path = wave.source.distance + side * distance(point, wave.source.xyz)
    return path / wave.sound_speed - wave.delay


@pytest.mark.parametrize(
    "setup",
    [
        "--angles -10,0,15 --lens-delay 1us --pulse-delay 0.33us --t0 4us --frame-count 2",
        "--angles 10 --clock origin --time-offsets 0.7us --signal iq",
        "--radius 20mm --focus -20mm --angles -3,3",
        "--focus 25mm --angles 8.5",
        "--firing-elements 0,13,31",
        "--firing-elements 2,30 --clock origin --radius 20mm",
        "--rows 4 --angles 0,5 --elevations 3",
    ],
)
def test_simulated_echoes_arrive_when_the_written_file_says(pentad, uff, setup):
    (pentad.folder / "point.csv").write_text(f"x,z\n{POINT[0]},{POINT[2]}\n")
    outputs = ["-o", "out.uff", "-o", "echoes.npy"]
    pentad("beamform", "simulate", "point.csv", "--elements", 32, *setup.split(), *outputs)
    written = uff.eager_load(uff.Uff(str(pentad.folder / "out.uff")).read("channel_data"))
    echoes = np.load(pentad.folder / "echoes.npy")
    assert np.array_equal(written.data.T.reshape(echoes.shape), echoes)

    waves = written.sequence if written.N_waves > 1 else [written.sequence]
    times = written.initial_time + np.arange(written.N_samples) / written.sampling_frequency
    back = distance(written.probe.xyz, POINT) / written.sound_speed
    power = abs(echoes[0]) ** 4
    found = power @ times / power.sum(axis=-1)
    expected = np.add.outer([ustb_time(wave, POINT) for wave in waves], back)
    assert found == pytest.approx(expected, abs=0.3 / FC)

    grid = ["--x", "1mm:2.4mm:9", "--z", "10.8mm:11.8mm:11", "--demodulation", "analytic"]
    grid = grid[:4] if "iq" in setup else grid
    words = setup.replace(" --frame-count 2", "").replace(" --signal iq", "").split()
    report = pentad.json("beamform", "info", "out.uff")
    probe = ["--fs", report["fs"], "--fc", FC, "--pitch", report["pitch"]]
    direct, _ = image(pentad, "echoes.npy", *words, *probe, *grid)
    assert abs(image(pentad, "out.uff", *grid)[0] - direct).max() < 1e-3 * abs(direct).max()


def test_what_uff_cannot_describe_is_refused(pentad, h5py):
    np.save(pentad.folder / "delays.npy", np.zeros((1, 8)))
    simulate = ["beamform", "simulate", "--elements", 8, "-o", "a.uff"]
    pentad.fails(*simulate, "--delays", "delays.npy", says=["a.uff", "delays"])
    pentad.fails(*simulate, "--signal", "quadrature", says=["a.uff", "pairs"])


@pytest.mark.parametrize("limit", [500, 30_000])
def test_a_full_disk_is_one_line_and_no_file(pentad, h5py, limit):
    def shrink():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    simulate = ["beamform", "simulate", "--elements", 32, "-o", "a.uff"]
    pentad.fails(*simulate, preexec_fn=shrink, says="a.uff: cannot be written: File too large")


@not_sanitized
def test_memory_does_not_grow_with_the_frames_read_or_written(pentad, uff, h5py):
    name = save(pentad, channel_data=channel_data(uff, fan(uff)))
    peaks = []
    for frames in 400, 1200:
        with h5py.File(pentad.folder / name, "a") as file:
            del file["channel_data/data"]
            file.create_dataset("channel_data/data", (frames, 3, 32, 560), np.int16, fillvalue=1)
        options = ["--x", "0:1mm:2", "--z", "3mm:4mm:2", "--demodulation", "none", "-o", "a.uff"]
        peaks.append(peak_bytes(pentad, "beamform", "image", name, *options, "--backend", "cpu"))
    assert peaks[1] - peaks[0] < 20e6  # The added frames are 86 MB.
