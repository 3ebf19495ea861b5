"""pentad beamform simulate, and the images and pictures of its echoes."""

import numpy as np
import pytest
import scipy.signal
from echoes import FC, FS, C, image, noted, npy, open_picture, text

QUARTER_WAVE = C / FC / 4
SAMPLING = ["--fs", "20MHz", "--fc", "5MHz"]
LINEAR = ["--pitch", "0.3mm"]
PHASED = ["--pitch", "0.15mm"]
CONVEX = ["--pitch", "0.3mm", "--radius", "10mm"]
MATRIX = ["--pitch", "0.3mm", "--rows", 6]
PLACES = (np.arange(36) - 17.5) * 0.3e-3


def scatterer(pentad, place):
    return text(pentad, "x (mm),y (mm),z (mm)\n" + ",".join(map(str, place)), "point.csv")


def simulate(pentad, place, *options, output="echoes.npy"):
    pentad(
        "beamform", "simulate", scatterer(pentad, place), "--elements", 36, *options, "-o", output
    )
    return output


def miss(report, place):
    return np.linalg.norm([report["peak"][axis] for axis in "xyz"] - 1e-3 * np.array(place))


def close_up(place):
    """A grid that is not centred on the place, with steps of a tenth of a wavelength."""
    axes = [(name, at) for name, at in zip("xyz", place, strict=True) if name != "y" or at]
    return [word for name, at in axes for word in (f"--{name}", f"{at - 0.4}mm:{at + 0.5}mm:31")]


@pytest.fixture
def tables(pentad):
    ring = np.linspace(-1, 1, 36)
    bowl = np.c_[8e-3 * np.sin(ring), 0 * ring, 8e-3 * (1 - np.cos(ring))]
    npy(pentad, np.c_[bowl, [0, 0, 8e-3] - bowl], "bowl.npy")
    text(pentad, "x_mm z_mm\n-3 -6\n0 -6\n3 -6\n", "behind.txt")
    foci = np.arange(-6, 7) * 0.3e-3
    npy(pentad, np.c_[foci, 0 * foci + 8e-3], "foci.npy")
    npy(pentad, 1.0 * (abs(PLACES - foci[:, None]) < 2.5e-3), "walking.npy")
    delays = (np.hypot(PLACES - 1e-3, 5e-3) + 20 * PLACES**2) / C
    npy(pentad, np.where(np.arange(36) == 30, np.nan, delays - delays.min()), "delays.npy")


SCENES = {
    "plane": ((1.3, 0, 9), [*LINEAR, "--angles", "-15,0,10"]),
    "origin clock": ((2.3, 0, 9), [*LINEAR, "--angles", 15, "--clock", "origin", "--t0", "4us"]),
    "diverging": ((6.4, 0, 7.7), [*PHASED, "--focus", "-3mm"]),
    "sources": ((-2, 0, 9), [*LINEAR, "--sources", "behind.txt"]),
    "phased": ((6.4, 0, 7.7), [*PHASED, "--angles", "-44:44:23", "--focus", "12mm"]),
    "walking": ((0.5, 0, 8.4), [*LINEAR, "--sources", "foci.npy", "--apodization", "walking.npy"]),
    "elements": ((-1.3, 0, 7), [*LINEAR, "--firing-elements", "0:35:8"]),
    "convex": ((7, 0, 7), [*CONVEX, "--focus", "-10mm"]),
    "matrix": ((0.3, -0.2, 2.5), [*MATRIX, "--angles", "-5,0,5", "--elevations", "5,-5,0"]),
    "positions": ((0.6, 0, 7), ["--positions", "bowl.npy", "--firing-elements", "3,17,30"]),
    "lens": ((1, 0, 9), [*LINEAR, "--lens-delay", "1.1us", "--pulse-delay", "0.4us"]),
    "iq": ((1, 0, 9), [*LINEAR, "--signal", "iq", "--t0", "2.03us"]),
}
BEYOND_UFF = {
    "delays": ((-1, 0, 9), [*LINEAR, "--delays", "delays.npy"]),
    "quadrature": ((1, 0, 9), [*LINEAR, "--signal", "quadrature", "--interpolation", "lanczos"]),
}


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize("scene", [*SCENES, *BEYOND_UFF])
def test_a_point_lands_within_a_quarter_wavelength(pentad, tuned_backend, scene):
    place, options = {**SCENES, **BEYOND_UFF}[scene]
    is_paired = scene == "quadrature"
    sampling = ["--fs", "5MHz", "--fc", "5MHz"] if is_paired else SAMPLING
    name = simulate(pentad, place, *sampling, *(options[:-2] if is_paired else options))
    more = [*close_up(place), "--backend", tuned_backend]
    assert miss(image(pentad, name, *sampling, *options, *more)[1], place) < QUARTER_WAVE


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize("scene", SCENES)
def test_simulated_uff_needs_no_option(pentad, scene):
    place, options = SCENES[scene]
    if "lacks" in pentad.run("beamform", "simulate", "--samples", 2, "-o", "a.uff").stderr:
        pytest.skip("this build lacks UFF")
    name = simulate(pentad, place, *options, output="a.uff")
    report = pentad.json("beamform", "image", name, "-o", "a.svg")
    assert report["grid"] == (
        "sector" if scene in ("diverging", "phased", "convex", "sources") else "cartesian"
    )
    assert miss(report, place) < 3 * QUARTER_WAVE  # The pixels are half a wavelength apart.
    assert miss(image(pentad, name, *close_up(place))[1], place) < QUARTER_WAVE


def test_an_echo_comes_when_geometry_says(pentad):
    name = simulate(pentad, (2, 0, 9), "--firing-elements", 5, *LINEAR, "--lens-delay", "1us")
    envelope = abs(scipy.signal.hilbert(np.load(pentad.folder / name)[0, 0]))
    ways = np.hypot(PLACES - 2e-3, 9e-3)
    assert envelope.argmax(axis=1) == pytest.approx(((ways[5] + ways) / C + 1e-6) * FS, abs=0.6)
    assert envelope[:, -1].max() < 1e-3 * envelope.max()


def test_scatterers_move_and_have_strengths(pentad):
    table = text(pentad, "x (mm),z (mm),amplitude,vz (mm/s)\n0,6,1,-40\n2,9,0,0\n")
    options = ["beamform", "simulate", table, "--elements", 16, *LINEAR, "--frame-count", 3]
    pentad.fails(*options, "-o", "echoes.npy", says="--prf")
    pentad(*options, "--prf", "2kHz", "-o", "echoes.npy")
    points = text(pentad, "0 0.006\n0.002 0.009\n")
    images, _ = image(pentad, "echoes.npy", *SAMPLING, *LINEAR, "--points", points)
    turns = np.angle(images[1:, 0] * images[:-1, 0].conj())
    assert C * 2e3 / (4 * np.pi * FC) * turns == pytest.approx(0.04, rel=0.05)
    assert abs(images[:, 1]).max() < 0.01 * abs(images[:, 0]).min()


def test_noise_has_its_level_and_its_seed(pentad):
    def echoes(*options):
        return np.load(pentad.folder / simulate(pentad, (0, 0, 9), "--frame-count", 2, *options))

    clean, noisy = echoes(), echoes("--snr", 20)
    assert (noisy - clean).std() == pytest.approx(abs(clean).max() / 10, rel=0.03)
    assert np.array_equal(noisy, echoes("--snr", 20))
    assert not np.array_equal(noisy[0], noisy[1])
    assert not np.array_equal(noisy, echoes("--snr", 20, "--seed", 2))


def test_without_a_table_there_are_wires(pentad):
    report = pentad.json("beamform", "simulate", "--elements", 32, "-o", "a.npy")
    assert noted(report, "z = 7.39 mm")
    options = [*SAMPLING, "--pitch", report["pitch"], *close_up((0, 0, 7.39))]
    assert miss(image(pentad, "a.npy", *options)[1], (0, 0, 7.39)) < QUARTER_WAVE


@pytest.mark.parametrize(
    ("content", "options", "says"),
    [
        ("x,z\n0,20\n", [], "z (mm)"),
        ("0 0.01 0.5\n", [], "x z amplitude"),
        ("x,z\n0,0.01\n", ["--t0", "1ms"], "before --t0"),
        ("x,z\n0,0.01\n", ["--pitch", 0.3], "--pitch 300um?"),
        ("x,z\n0,0.01\n", ["--elements", 8, "--firing-elements", 8], "no element 8"),
    ],
)
def test_a_bad_scene_is_refused(pentad, content, options, says):
    pentad.fails("beamform", "simulate", text(pentad, content), *options, "-o", "a.npy", says=says)


# ---- Pictures ----


def brightest(pentad, name):
    """The middle of a picture's whitest pixels, as shares of its height and width."""
    pixels = np.array(open_picture(pentad.folder / name).convert("LA"))
    gray = pixels[..., 0] * (pixels[..., 1] > 0)
    return (np.argwhere(gray == gray.max()).mean(axis=0) + 0.5) / gray.shape


def test_a_picture_shows_a_point_where_it_is(pentad):
    options = [simulate(pentad, (1, 0, 4), *LINEAR), *SAMPLING, *LINEAR]
    pentad("beamform", "image", *options, "--x", "-2mm:2mm:41", "--z", "3mm:7mm:41", "-o", "a.png")
    assert brightest(pentad, "a.png") == pytest.approx([10.5 / 41, 30.5 / 41], abs=0.01)

    points = np.random.default_rng(1).uniform([-2e-3, 3e-3], [2e-3, 7e-3], (3000, 2))
    pentad("beamform", "image", *options, "--points", npy(pentad, points), "-o", "a.png")
    assert brightest(pentad, "a.png") == pytest.approx([0.25, 0.75], abs=0.03)
    assert np.array(open_picture(pentad.folder / "a.png").convert("LA"))[..., 1].all()


def test_a_sector_is_scan_converted(pentad):
    place, scene = SCENES["diverging"]
    options = [simulate(pentad, place, *scene), *SAMPLING, *scene, "--azimuth", "-45:45:181"]
    options += ["--range", "2mm:12mm:201", "--x", "-10mm:10mm:201", "--z", "0:12mm:121"]
    images, report = image(pentad, *options, "-o", "envelope=e.npy", "-o", "a.png")
    assert images.shape == (1, 201, 181)
    assert (report["f_number"], noted(report, "fans out")) == (0, True)
    envelope = np.load(pentad.folder / "e.npy")[0]
    assert np.unravel_index(np.nanargmax(envelope), envelope.shape) == (77, 164)
    assert np.nanmax(envelope) == pytest.approx(abs(images).max(), rel=0.05)
    assert np.isnan(envelope[[0, 60, 120], [100, 10, 0]]).all()
    assert brightest(pentad, "a.png") == pytest.approx([77.5 / 121, 164.5 / 201], abs=0.01)


def test_a_volume_is_projected_or_sliced(pentad):
    options = [simulate(pentad, (0.3, -0.2, 2.5), *MATRIX), *SAMPLING, *MATRIX, "-o", "a.svg"]
    options += [
        "--x",
        "-1mm:1mm:9",
        "--y",
        "-1mm:1mm:11",
        "--z",
        "2mm:3mm:5",
        "-o",
        "envelope=e.npy",
    ]
    for view, pick, title in [
        ([], lambda volume: volume.max(axis=1), "strongest along y"),
        (["--view", "yz"], lambda volume: volume.max(axis=2), "strongest along x"),
        (["--view", "xy", "--slice", "2.7mm"], lambda volume: volume[3], "at z = 2.75 mm"),
    ]:
        images, _ = image(pentad, *options, *view)
        assert np.load(pentad.folder / "e.npy")[0] == pytest.approx(pick(abs(images[0])))
        assert title in (pentad.folder / "a.svg").read_text()
    pentad.fails("beamform", "image", *options, "--slice", "2mm", says="-1mm to 1mm")


def test_a_film_has_every_frame_on_one_scale(pentad):
    rf = np.load(pentad.folder / simulate(pentad, (1, 0, 4), *LINEAR))[0]
    options = [npy(pentad, [rf / 10, rf, rf / 100]), *SAMPLING, *LINEAR, "--dynamic-range", 50]
    done = pentad.run("beamform", "image", *options, "-o", "a.gif", "-o", "b.gif")
    if "lacks" in done.stderr:
        pytest.skip(done.stderr)
    with open_picture(pentad.folder / "a.gif") as film:
        peaks = [film.seek(k) or np.array(film.convert("L")).max() for k in range(film.n_frames)]
    assert peaks == pytest.approx([0.6 * 255, 255, 0.2 * 255], abs=2)
    assert (pentad.folder / "a.gif").read_bytes() == (pentad.folder / "b.gif").read_bytes()


@pytest.mark.parametrize("scene", ["plane", "diverging", "matrix"])
def test_images_in_uff_are_drawn_again_as_they_were(pentad, scene):
    place, options = SCENES[scene]
    options = [simulate(pentad, place, *options, "--frame-count", 2), *SAMPLING, *options]
    done = pentad.run("beamform", "image", *options, "-o", "a.uff", "-o", "a.npy")
    if "lacks" in done.stderr:
        pytest.skip(done.stderr)
    images, report = image(pentad, "a.uff", "--frames", 1, "-o", "a.png")
    assert np.array_equal(images, np.load(pentad.folder / "a.npy")[1:])
    assert report["beamformed"]
    assert miss(report, place) < 3 * QUARTER_WAVE
    pentad.fails("beamform", "image", "a.uff", "--f-number", 2, says="holds images")


def test_a_phased_array_s_plane_waves_get_a_sector_and_a_narrow_picture_a_scale(pentad):
    probe = ["--elements", 32, "--pitch", "0.15mm", "--fs", "20MHz", "--fc", "5MHz"]
    pentad("beamform", "simulate", *probe, "--angles", "-30:30:3", "-o", "rf.npy")
    scan = ["rf.npy", *probe[2:], "--angles", "-30:30:3"]
    assert pentad.json("beamform", "info", *scan)["grid"] == "sector"
    grid = ["--x", "-0.94mm:0.94mm:53", "--z", "0mm:9.4mm:256"]
    pentad("beamform", "image", *scan, *grid, "-o", "a.svg")
    assert ">\N{MINUS SIGN}0.5<" in (pentad.folder / "a.svg").read_text()
