"""pentad beamform doppler, against NumPy's SVD, moving scatterers and a rotating disk."""

import numpy as np
import pytest
import scipy.io
from echoes import noted, open_picture
from resources import not_sanitized, peak_bytes

RATES = ("--prf", "2kHz", "--fc", "5MHz")
NYQUIST = 1540 * 2e3 / (4 * 5e6)
MAPS = ("-o", "p.npy", "-o", "velocity=v.npy")
DISK_GRID = ("--x", "-12.5mm:12.5mm:126", "--z", "10mm:35mm:126", "--f-number", 1)


def tissue_and_blood(frames, *shape):
    """Two slow components of speckle over noise that is 60 dB weaker."""
    random = np.random.default_rng(1)

    def speckle(*size):
        return random.standard_normal((*size, 2), np.float32).view(np.complex64)[..., 0]

    courses = np.exp(0.02j * np.outer(np.arange(frames), [1, -2])) * [1, 0.1]
    tissue = np.tensordot(courses.astype(np.complex64), speckle(2, *shape), 1)
    return tissue + np.float32(1e-3) * speckle(frames, *shape)


def assert_maps(pentad, images, ensemble, stride, clutter):
    power, velocity = np.load(pentad.folder / "p.npy"), np.load(pentad.folder / "v.npy")
    starts = range(0, len(images) - ensemble + 1, stride)
    assert power.shape == velocity.shape == (len(starts), *images.shape[1:])
    assert power.dtype == velocity.dtype == np.float32
    for k, start in enumerate(starts):
        y = images[start : start + ensemble].reshape(ensemble, -1).astype(complex)
        floor = 1e-11 * np.mean(abs(y) ** 2)  # Under this, float64's own rounding shows.
        if clutter:
            u, s, vh = np.linalg.svd(y, full_matrices=False)
            y = (u[:, clutter:] * s[clutter:]) @ vh[clutter:]
        energy, lag = np.sum(abs(y) ** 2, axis=0), np.sum(y[1:] * y[:-1].conj(), axis=0)
        np.testing.assert_allclose(
            power[k].ravel(), energy / ensemble, rtol=1e-5, atol=1e-5 * floor
        )
        turned = abs(lag) * np.exp(1j * np.pi * velocity[k].ravel() / NYQUIST)
        assert np.all(abs(turned - lag) <= 1e-5 * (energy + floor))


@pytest.mark.parametrize(("ensemble", "stride"), [(16, 16), (16, 5), (9, 14)])
def test_maps_and_times_agree_with_numpy(pentad, backend, ensemble, stride):
    images = tissue_and_blood(50, 11, 13)
    np.save(pentad.folder / "iq.npy", images)
    result = pentad.json(
        *("beamform", "doppler", "iq.npy", *RATES, *MAPS, "-o", "times=t.npy", "--verify"),
        *("--ensemble", ensemble, "--stride", stride, "--clutter", 2, "--backend", backend),
    )
    assert_maps(pentad, images, ensemble, stride, 2)
    times = (np.arange(0, 51 - ensemble, stride) + (ensemble - 1) / 2) / 2e3
    np.testing.assert_allclose(np.load(pentad.folder / "t.npy"), times)
    assert result["times"] == pytest.approx(
        {"min": times[0], "max": times[-1], "count": len(times)}
    )
    assert result["shape"] == [len(times), 11, 13]
    assert result["maps"] == len(times)
    assert (result["ensemble"], result["stride"], result["clutter"]) == (ensemble, stride, 2)
    assert result["nyquist_velocity"] == pytest.approx(NYQUIST)
    assert result["verify"]["passed"]
    assert result["backend"] == backend
    assert noted(result, "holds the last")


@pytest.mark.parametrize(("ensemble", "stride"), [(7, 3), (4, 5)])
def test_files_and_batches_join_without_a_seam(pentad, ensemble, stride):
    images = tissue_and_blood(24, 512, 512)
    for name, part in zip("abc", np.split(images, [2, 13]), strict=True):
        np.save(pentad.folder / f"{name}.npy", part)
    pentad(
        *("beamform", "doppler", "a.npy", "b.npy", "c.npy", *RATES, *MAPS),
        *("--ensemble", ensemble, "--stride", stride),
    )
    for name in ("p.npy", "v.npy"):
        np.save(pentad.folder / name, np.load(pentad.folder / name)[:, ::73, ::73])
    assert_maps(pentad, images[:, ::73, ::73], ensemble, stride, 0)


def test_chosen_frames_keep_their_times_and_lower_the_rate(pentad):
    images = tissue_and_blood(40, 4, 3, 5)
    np.save(pentad.folder / "iq.npy", images)
    pentad(
        *("beamform", "doppler", "iq.npy", "--prf", "4kHz", "--fc", "5MHz", *MAPS),
        *("--frames", "5:35:16", "--ensemble", 8, "--clutter", 1, "-o", "times=t.csv"),
    )
    assert_maps(pentad, images[5:36:2], 8, 8, 1)
    np.testing.assert_allclose(np.loadtxt(pentad.folder / "t.csv"), [12 / 4e3, 28 / 4e3])


@not_sanitized
def test_memory_does_not_grow_with_the_recording(pentad):
    """The longer run reads 200 MB more, and writes 25 MB more."""
    np.save(pentad.folder / "iq.npy", np.ones((32, 256, 256), np.complex64))
    command = ("beamform", "doppler", "--ensemble", 4, "--backend", "cpu", "-o", "p.npy")
    short = peak_bytes(pentad, *command, *["iq.npy"] * 4)
    assert peak_bytes(pentad, *command, *["iq.npy"] * 16) < short + 8e6
    power = np.load(pentad.folder / "p.npy")
    assert power.shape == (128, 256, 256)
    assert np.all(power == 1)


def test_images_in_matlabs_order_take_their_axes_from_options(pentad):
    images = tissue_and_blood(12, 5, 7)
    scipy.io.savemat(pentad.folder / "iq.mat", {"IQ": images.transpose(1, 2, 0)})
    axes = ("--x", "-3mm:3mm:7", "--z", "1mm:5mm:5")
    result = pentad.json("beamform", "doppler", "iq.mat", *RATES, *axes, *MAPS, "--clutter", 2)
    assert_maps(pentad, images, 12, 12, 2)
    assert result["z"] == pytest.approx({"min": 1e-3, "max": 5e-3, "count": 5})


def test_uff_brings_its_rates_and_its_grid(pentad):
    if not pentad.json("doctor", "--backend", "reference")["optional_formats"]["hdf5"]:
        pytest.skip("this build lacks HDF5")
    (pentad.folder / "scene.csv").write_text("x,z,vz\n0,0.01,-0.1")
    sizes = ("--elements", 64, "--bandwidth", 20, "--frame-count", 6)
    pentad("beamform", "simulate", "scene.csv", *RATES, *sizes, "-o", "rf.uff")

    # A narrow aperture, since an element to the side sees only a part of the motion.
    grid = ("--azimuth", "-10:10:5", "--range", "9.7mm:9.9mm:3", "--f-number", 4)
    pentad("beamform", "image", "rf.uff", *grid, "-o", "iq.uff")
    for arguments in (("rf.uff", *grid), ("iq.uff",)):
        result = pentad.json("beamform", "doppler", *arguments, "-o", "velocity=v.npy")
        assert result["grid"] == "sector"
        assert result["shape"] == [1, 3, 5]
        assert np.load(pentad.folder / "v.npy")[0, 1, 2] == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(
    "grid",
    [
        ("--x", "-3mm:3mm:31", "--z", "8mm:14mm:31"),
        ("--azimuth", "-15:15:31", "--range", "8mm:14mm:31"),
    ],
)
def test_weak_scatterers_move_beside_a_still_one(pentad, tuned_backend, grid):
    rows = ["x,z,amplitude,vz", "0,0.011,1000,0", "0,0.0095,1,-0.05", "0,0.0125,1,0.03"]
    (pentad.folder / "scene.csv").write_text("\n".join(rows))
    rig = (*RATES, "--fs", "20MHz", "--pitch", "0.15mm")
    pentad(
        *("beamform", "simulate", "scene.csv", *rig, "--elements", 32, "--frame-count", 16),
        *("--bandwidth", 30, "-o", "rf.npy"),
    )
    common = ("rf.npy", *rig, *grid, "--backend", tuned_backend)
    result = pentad.json(
        *("beamform", "doppler", *common, "--clutter", 1, *MAPS, "--verify"),
        *("-o", "p.svg", "-o", "velocity=v.svg"),
    )
    assert result["verify"]["passed"]
    assert result["verify_images"]["passed"]
    power, velocity = np.load(pentad.folder / "p.npy")[0], np.load(pentad.folder / "v.npy")[0]
    assert power[15, 15] < 1e-2 * min(power[7, 15], power[22, 15])

    # The filter takes each echo's mean with it, which in 16 frames bends a few per cent.
    assert velocity[7, 15] == pytest.approx(0.05, rel=0.05)
    assert velocity[22, 15] == pytest.approx(-0.03, rel=0.05)
    for name, label in (("p.svg", "power (dB)"), ("v.svg", "(m/s)")):
        text = (pentad.folder / name).read_text()
        assert label in text
        assert "depth (mm)" in text

    pentad("beamform", "image", *common, "-o", "iq.npy")
    assert_maps(pentad, np.load(pentad.folder / "iq.npy"), 16, 16, 1)


def test_a_threshold_blanks_weak_pixels_and_films_hold_every_map(pentad):
    flow = np.exp(1j * np.arange(12)[:, None, None] * np.linspace(-2, 2, 30))
    images = tissue_and_blood(12, 20, 30) * flow
    np.save(pentad.folder / "iq.npy", images)
    pentad(
        *("beamform", "doppler", "iq.npy", *RATES, *MAPS, "--ensemble", 4, "--threshold", "10dB"),
        *("-o", "p.gif", "-o", "velocity=v.gif", "-o", "velocity=v.png"),
    )
    power, velocity = np.load(pentad.folder / "p.npy"), np.load(pentad.folder / "v.npy")
    is_weak = power < power.max(axis=(1, 2), keepdims=True) / 10
    assert is_weak.any()
    assert np.array_equal(np.isnan(velocity), is_weak)
    for name in ("p.gif", "v.gif"):
        assert open_picture(pentad.folder / name).n_frames == 3
    picture = open_picture(pentad.folder / "v.png").convert("RGB").resize((30, 20), 0)
    red, _, blue = np.moveaxis(np.array(picture, int), 2, 0)
    is_fast = abs(velocity[0]) > 0.1 * NYQUIST
    assert {-1, 1} == set(np.sign(velocity[0][is_fast]))
    assert np.array_equal(np.sign(red - blue)[is_fast], np.sign(velocity[0][is_fast]))


def test_the_disk_turns_as_pymust_found(pentad, tuned_backend, data):
    result = pentad.json(
        *("beamform", "doppler", data / "beamform/PWI_disk.mat", *DISK_GRID, *MAPS),
        *("--backend", tuned_backend),
    )
    assert result["prf"] == 10e3
    assert result["nyquist_velocity"] == pytest.approx(0.74)
    velocity = np.load(pentad.folder / "v.npy")[0]
    x, z = np.meshgrid(np.linspace(-12.5e-3, 12.5e-3, 126), np.linspace(10e-3, 35e-3, 126))
    inside = np.hypot(x + 0.8e-3, z - 22.6e-3) < 8e-3
    slope, offset = np.polyfit(x[inside], velocity[inside], 1)
    assert slope == pytest.approx(-60.8, abs=0.1)
    assert offset == pytest.approx(-0.047, abs=1e-3)
    expected = np.load(data / "beamform/expected/disk_pymust_velocity.npy")
    assert np.sqrt(np.mean((velocity - expected)[inside] ** 2)) < 1e-3 * 0.74


def test_what_is_lacking_or_unfit_is_named(pentad):
    images = tissue_and_blood(10, 6, 7)
    arrays = {"iq": images, "one": images[:1], "other": images[:, 1:], "huge": images * 1e25}
    arrays["nan"] = np.where(np.arange(7) == 3, np.nan, images)
    arrays["rf"] = np.ones((4, 1, 8, 64), np.int16)
    for name, array in arrays.items():
        np.save(pentad.folder / f"{name}.npy", array)

    result = pentad.json("beamform", "doppler", "iq.npy", "-o", "p.npy")
    assert result["nyquist_velocity"] is None
    assert result["times"]["min"] is None
    assert noted(result, "--prf")

    rf = ("rf.npy", *RATES, "--fs", "20MHz", "--pitch", "0.3mm")
    for arguments, status, words in [
        (("iq.npy", "--fc", "5MHz", "-o", "velocity=v.npy"), 1, "--prf"),
        (("iq.npy", "--prf", "1kHz", "-o", "velocity=v.npy"), 1, "--fc"),
        (("iq.npy", "-o", "times=t.npy"), 1, "--prf"),
        (("iq.npy", "--ensemble", 11), 1, "10 frames, too few"),
        (("iq.npy", "--ensemble", 1), 2, "--ensemble"),
        (("iq.npy", "--clutter", 10), 2, "9 at most"),
        (("iq.npy", "--frames", "0,1,5"), 2, "evenly"),
        (("one.npy",), 1, "2 or more"),
        (("iq.npy", "other.npy"), 1, "other.npy"),
        (("iq.npy", "nan.npy"), 1, "nan.npy"),
        (("huge.npy",), 1, "overflows"),
        ((*rf, "--compounding", "incoherent"), 2, "--compounding coherent"),
        ((*rf, "--demodulation", "none"), 2, "--demodulation butterworth"),
    ]:
        pentad.fails("beamform", "doppler", *arguments, "-o", "q.npy", status=status, says=words)
