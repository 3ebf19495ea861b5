"""Long recordings, several files, and choosing among their frames and transmits."""

import numpy as np
import pytest
import scipy.io
from echoes import (
    ANGLES,
    GRID,
    PROBE,
    butterworth,
    decibels,
    delay_and_sum,
    image,
    noise,
    npy,
    plane_wave_times,
)
from resources import not_sanitized, peak_bytes


@pytest.mark.parametrize(
    ("frames", "chosen"),
    [("4", [4]), ("1:5", [1, 2, 3, 4, 5]), ("0:6:3", [0, 3, 6]), ("6,0,3,3", [6, 0, 3, 3])],
)
def test_frames_are_chosen_through_several_files(pentad, frames, chosen):
    rf = noise(7, 1)
    names = [npy(pentad, part, f"{k}.npy") for k, part in enumerate(np.split(rf, [2, 5]))]
    images, report = image(pentad, *names, *PROBE, *GRID, "--frames", frames, "--prf", 600)
    expected = delay_and_sum(butterworth(rf[chosen]))
    assert decibels(images, expected) < -90
    assert report["peak"]["frame"] == chosen[abs(expected).max(axis=(1, 2)).argmax()]
    assert report["prf"] == {"0:6:3": 200, "6,0,3,3": None}.get(frames, 600)


def test_chosen_transmits_keep_their_angles(pentad, backend):
    rf = noise(3, 3)
    options = ["--angles", "-8,0,5", "--transmits", "2,0", "--frames", "1:2", "--backend", backend]
    images, _ = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options)
    expected = delay_and_sum(butterworth(rf[1:, [2, 0]]), plane_wave_times(ANGLES[[2, 0]]))
    assert decibels(images, expected) < -90


def test_files_that_differ_are_not_joined(pentad):
    names = npy(pentad, noise(2), "a.npy"), npy(pentad, noise(2)[..., 1:], "b.npy")
    pentad.fails("beamform", "image", *names, *PROBE, says=["b.npy", "(1, 16, 149)", "a.npy"])
    for name, speed in ("a.mat", 1540), ("b.mat", 1480):
        scipy.io.savemat(pentad.folder / name, {"RF": noise().T, "param": {"c": speed}})
    pentad.fails("beamform", "image", "a.mat", "b.mat", *PROBE, says=["b.mat", "sound speed"])
    assert image(pentad, "a.mat", "b.mat", *PROBE, "--c", 1500)[1]["frames"] == 2


def long_recording(frames):
    """Frames of 96 kB, each a multiple of the first, which the grid sees only the start of."""
    first = np.int16(np.tile(10 * noise(1, 1), 20))
    gains = np.int16(1 + np.arange(frames) % 251)
    return gains[:, None, None, None] * first, gains


@pytest.mark.parametrize("threads", [1, 2])
def test_every_batch_is_imaged_in_order_and_verified(pentad, tuned_backend, threads):
    rf, gains = long_recording(201)
    options = ["--demodulation", "none", "--backend", tuned_backend, "--threads", threads]
    images, report = image(pentad, npy(pentad, rf), *PROBE, *GRID, *options, "--verify")
    assert decibels(images, gains[:, None, None] * delay_and_sum(1.0 * rf[:1])) < -90
    assert report["verify"]["passed"]
    assert report["peak"]["frame"] == 200


def test_a_fault_in_a_late_batch_leaves_no_file(pentad):
    rf = np.float32(long_recording(120)[0])
    rf[-1, 0, 2, 5] = np.nan
    options = [*PROBE, *GRID, "--demodulation", "none", "-o", "a.npy", "-o", "a.png"]
    pentad.fails("beamform", "image", npy(pentad, rf), *options, says="frame 119")


@not_sanitized
def test_memory_does_not_grow_with_the_recording(pentad, tuned_backend):
    """Both runs fill the two buffers. The longer reads 58 MB more, and writes 96 MB more."""
    options = [npy(pentad, long_recording(1000)[0]), *PROBE, "--demodulation", "none"]
    options += ["--x", "-2mm:2mm:100", "--z", "3mm:7mm:200", "--backend", tuned_backend]
    options += ["-o", "a.npy", "-o", "a.png"]
    short = peak_bytes(pentad, "beamform", "image", *options, "--frames", "0:399")
    assert peak_bytes(pentad, "beamform", "image", *options) < short + 8e6
    assert np.load(pentad.folder / "a.npy", mmap_mode="r").shape == (1000, 200, 100)
    for name in "in.npy", "a.npy":
        (pentad.folder / name).unlink()
