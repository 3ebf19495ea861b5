"""pentad-mpi beamform image, against pentad."""

import time

import numpy as np
import pytest
import scipy.io
from echoes import GRID, PROBE, decibels, noise, npy
from resources import not_sanitized, peak_bytes

FINE = ["--x", "-2.05mm:2.2mm:140", "--z", "3.1mm:7.3mm:121"]
SECTOR = ["--azimuth", "-20:25:100", "--range", "3mm:7mm:67"]
VOLUME = ["--x", "-2mm:2mm:27", "--y", "-1mm:1mm:9", "--z", "3mm:7mm:33"]
LEVEL_PLANE = ["--x", "-2mm:2mm:70", "--y", "-1mm:1mm:50", "--z", "5mm:5mm:1"]


# Large, and with so little work in their shallow half that they are cut across the probe.
WIDE_PLANE = ["--x", "-2mm:2mm:1101", "--z", "0.2mm:7mm:1003"]
WIDE_VOLUME = ["--x", "-1mm:1mm:410", "--y", "-0.3mm:0.3mm:330", "--z", "0.2mm:7mm:9", "--rows", 2]


def compare(pentad, ranks, *args, divides, envelope=True):
    """Expects the images, envelope and report of pentad, within far less than the bound."""
    args = ["beamform", "image", *args, "--verify", "-o", "a.npy"]
    args += ["-o", "envelope=e.npy"] * envelope
    reports, arrays = [], []
    for command in pentad, ranks:
        reports.append(command.json(*args))
        arrays.append(
            [np.load(pentad.folder / name) for name in ["a.npy", "e.npy"][: 1 + envelope]]
        )
    for wanted, got in zip(*arrays, strict=True):
        assert got.dtype == wanted.dtype
        assert np.array_equal(np.isnan(got), np.isnan(wanted))
        for frame, wanted_frame in zip(np.nan_to_num(got), np.nan_to_num(wanted), strict=True):
            assert decibels(frame, wanted_frame) < -90

    alone, shared = reports
    assert shared["verify"]["passed"]
    assert shared["peak"] == {**alone["peak"], "value": pytest.approx(alone["peak"]["value"], 1e-4)}
    for key in alone.keys() - {"seconds", "peak", "verify"}:
        assert shared[key] == alone[key]
    if divides:
        assert f"divided the {divides}" in ranks(*args).stdout
    return alone, shared


@pytest.mark.parametrize(("frames", "ranks"), [(1, 1), (3, 4), (50, 3)])
def test_frames_are_divided(pentad, mpi, tuned_backend, frames, ranks):
    options = [npy(pentad, noise(frames, 1)), *PROBE, *GRID, "--backend", tuned_backend]
    alone, shared = compare(pentad, mpi(ranks), *options, divides="frames" * (ranks > 1))
    assert shared["verify"]["checked"] == alone["verify"]["checked"]


@pytest.mark.parametrize(
    ("frames", "ranks", "options"),
    [
        (1, 2, FINE),
        (9, 4, [*FINE, "--demodulation", "none", "--interpolation", "nearest"]),
        (2, 3, [*SECTOR, "--compounding", "incoherent"]),
        (2, 3, VOLUME),
        (1, 4, LEVEL_PLANE),
        (1, 4, ["--x", "-2mm:2mm:70", "--z", "3mm:7mm:2"]),
        (1, 4, ["--x", "-2mm:2mm:9", "--z", "3mm:90mm:300"]),
    ],
    ids=["plane", "rf", "sector", "volume", "level", "two rows", "mostly unheard"],
)
def test_pixels_are_divided(pentad, mpi, tuned_backend, frames, ranks, options):
    options = [*PROBE, *options, "--angles", "-8,5", "--backend", tuned_backend]
    if "--y" in options:
        options += ["--rows", 2]
    name = npy(pentad, noise(frames, 2))
    alone, shared = compare(pentad, mpi(ranks), name, *options, divides="pixels")
    for key in "checked", "skipped":
        assert shared["verify"][key] == alone["verify"][key]


@pytest.mark.parametrize("waves", ["times", "delays"])
def test_points_keep_their_columns_of_the_tables(pentad, mpi, tuned_backend, waves):
    rng = np.random.default_rng(2)
    points = rng.uniform([-2e-3, 3e-3], [2e-3, 7e-3], (3001, 2))
    tables = {
        "times": points[:, 1] / 1540 + rng.uniform(0, 1e-7, (2, 3001)),
        "delays": rng.uniform(0, 5e-7, (2, 16)),
    }
    options = ["--points", npy(pentad, points, "p.npy"), "--backend", tuned_backend]
    options += ["--weights", npy(pentad, rng.uniform(size=(2, 3001)), "w.npy")]
    options += [f"--{waves}", npy(pentad, tables[waves], "t.npy")]
    compare(pentad, mpi(3), npy(pentad, noise(1, 2)), *PROBE, *options, divides=None)


@pytest.mark.parametrize("grid", [WIDE_PLANE, WIDE_VOLUME], ids=["short bands", "long bands"])
def test_a_large_image_is_cut_across_the_probe(pentad, mpi, tuned_backend, grid):
    options = [npy(pentad, noise(2, 1)), *PROBE, *grid, "--f-number", 3, "--window", "hann"]
    shape = [int(axis.split(":")[2]) for axis in grid[-1 - 2 * ("--y" in grid) :: -2]]
    weights = np.random.default_rng(3).uniform(size=(1, *shape))
    options += ["--weights", npy(pentad, weights, "w.npy"), "--backend", tuned_backend]
    alone, shared = compare(pentad, mpi(4), *options, divides=None)
    for key in "checked", "skipped":
        assert shared["verify"][key] == alone["verify"][key]


@pytest.mark.parametrize("frames", [16, 32])
def test_ranks_do_not_all_hold_every_frame_of_long_traces(pentad, mpi, frames):
    options = [npy(pentad, np.tile(noise(frames, 1), 7)), *PROBE]
    options += ["--x", "-2mm:2mm:256", "--z", "3mm:7mm:384"]
    assert "divided the frames" in mpi(4)("beamform", "image", *options).stdout


def long_recording(frames):
    """Frames of 96 kB, each a multiple of the first, which the grid sees only the start of."""
    gains = np.int16(1 + np.arange(frames) % 251)
    return gains[:, None, None, None] * np.int16(np.tile(10 * noise(1, 1), 20))


@pytest.mark.parametrize("threads", [1, 2])
def test_many_rounds_through_several_files_arrive_in_order(pentad, mpi, tuned_backend, threads):
    parts = np.split(long_recording(500), [70, 71])
    names = [npy(pentad, part, f"{k}.npy") for k, part in enumerate(parts)]
    options = [*PROBE, *SECTOR, "--frames", "2:497", "--demodulation", "none"]
    options += ["--threads", threads, "--backend", tuned_backend]
    _, shared = compare(pentad, mpi(3), *names, *options, divides=None)
    assert shared["peak"]["frame"] == 250


def test_parts_take_several_rounds_on_ranks_that_differ(pentad, mpi):
    """Batches have 32 frames. Only the leader has the threads to read ahead."""
    args = ["beamform", "image", npy(pentad, noise(33, 1)), *PROBE, "--verify"]
    args += ["--x", "-2mm:2mm:400", "--z", "3mm:7mm:500", "--backend", "cpu"]
    pentad(*args, "-o", "wanted.npy")
    args += ["-o", "a.npy"]
    others = [":", "-n", 3, mpi(1).program, *args, "--threads", 1]
    assert "divided the pixels" in mpi(1)(*args, "--threads", 2, *others).stdout
    images, wanted = (np.load(pentad.folder / name) for name in ("a.npy", "wanted.npy"))
    assert max(map(decibels, images, wanted)) < -90


def test_chosen_frames_and_transmits_of_unsigned_samples(pentad, mpi):
    counts = np.round(2000 + 100 * noise(7, 3) + 10 * np.arange(7)[:, None, None, None])
    scipy.io.savemat(pentad.folder / "in.mat", {"RF": counts.T}, do_compression=True)
    options = ["--angles", "-8,0,5", "--transmits", "2,0", "--frames", "6,0,3,3,1"]
    _, shared = compare(pentad, mpi(4), "in.mat", *PROBE, *GRID, *options, divides=None)
    assert any(f"mean of {counts.mean():.5g}" in note for note in shared["notes"])


@pytest.mark.parametrize(("frames", "grid"), [(5, GRID), (2, FINE)], ids=["frames", "pixels"])
@pytest.mark.parametrize("names", [["a.png"], ["a.svg", "a.gif"]], ids=["still", "film"])
def test_pictures_are_those_of_pentad(pentad, mpi, frames, grid, names):
    """The reference gives a pixel the same bits however the work is divided."""
    options = [npy(pentad, noise(frames, 1)), *PROBE, *grid, "--backend", "reference"]
    options += [word for name in names for word in ("-o", name)]
    mpi(3).matches_pentad("beamform", "image", *options, files=names)


@pytest.mark.parametrize("grid", [FINE, SECTOR], ids=["plane", "sector"])
def test_a_part_has_the_very_positions_and_verdict_of_the_whole(pentad, mpi, grid):
    options = [npy(pentad, noise(2, 1)), *PROBE, *grid, "--backend", "reference", "--verify"]
    args = ["beamform", "image", *options, "-o", "a.npy"]
    verdict = mpi(4).matches_pentad(*args, files=["a.npy"], ignoring=["verify"])["verify"]
    assert verdict == pytest.approx(pentad.json(*args)["verify"], rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "options",
    [FINE, WIDE_PLANE, [*WIDE_VOLUME, "--demodulation", "none"]],
    ids=["one block", "several blocks", "real volume"],
)
def test_uff_is_written_from_parts_and_its_images_are_passed_on(pentad, mpi, h5py, options):
    args = ["beamform", "image", npy(pentad, noise(2, 1)), *PROBE, *options]
    for command in pentad, mpi(3):
        report = command(*args, "-o", "a.uff", "-o", "wanted.npy").stdout
        wanted = np.load(pentad.folder / "wanted.npy")
        command("beamform", "image", "a.uff", "-o", "a.npy")
        assert np.array_equal(np.load(pentad.folder / "a.npy"), wanted)
    assert "the pixels" in report
    with h5py.File(pentad.folder / "a.uff") as file:
        scan = {name: values[()] for name, values in file["beamformed_data/scan"].items()}
    assert np.all(scan["z"].reshape(-1, len(scan["z_axis"])) == scan["z_axis"])
    assert np.all(scan["x"][:: len(scan["z_axis"])].reshape(-1, wanted.shape[-1]) == scan["x_axis"])


def test_equal_images_give_equal_uff_files_at_any_time(pentad, mpi, h5py):
    args = ["beamform", "image", npy(pentad, noise(1, 1)), *PROBE, *FINE, "--backend", "reference"]
    pentad(*args, "-o", "a.uff")
    time.sleep(1)  # HDF5 counts whole seconds.
    mpi(3)(*args, "-o", "b.uff")
    assert (pentad.folder / "a.uff").read_bytes() == (pentad.folder / "b.uff").read_bytes()


@pytest.mark.parametrize("name", ["PWI_disk.mat", "fieldii_pw3_iq.uff"])
def test_real_files(pentad, mpi, h5py, data, tuned_backend, name):
    path = next(data.rglob(name))
    compare(pentad, mpi(2), path, "--backend", tuned_backend, divides=None, envelope=False)


def test_a_fault_that_only_the_last_rank_meets(pentad, mpi):
    rf = noise(50, 1)
    rf[-1, 0, 2, 5] = np.nan
    options = [npy(pentad, rf), *PROBE, *GRID, "-o", "a.npy", "-o", "a.png"]
    mpi(3).fails("beamform", "image", *options, says=["frame 49", "element 2", "rank 2"])


def test_a_grid_that_no_echo_reaches_is_refused_as_a_whole(pentad, mpi):
    args = ["beamform", "image", npy(pentad, noise(1, 1)), *PROBE]
    args += ["--x", "-2mm:2mm:70", "--z", "50mm:60mm:70"]
    mpi(3).fails(*args, says=pentad.fails(*args, says="z 50 to 60 mm").stderr.strip())


def test_doppler_is_not_distributed(pentad, mpi):
    options = [npy(pentad, noise(8, 1)), *PROBE, *GRID]
    mpi(2).fails("beamform", "doppler", *options, status=2, says="not distributed")


@not_sanitized
def test_four_ranks_each_hold_two_fifths_of_a_large_image_at_most(pentad, mpi):
    """It has 510 MB, beside the 20 to 45 of an idle rank. Two elements keep it quick."""
    options = [npy(pentad, noise(1, 1)[:, :, :2]), *PROBE, "--f-number", 0, "--backend", "cpu"]
    options += ["--x", "-2mm:2mm:8000", "--z", "3mm:7mm:8000", "--threads", 1, "-o", "a.npy"]
    alone = peak_bytes(pentad, "beamform", "image", *options)
    assert peak_bytes(mpi(4), "beamform", "image", *options) < 0.4 * alone
    (pentad.folder / "a.npy").unlink()


@not_sanitized
def test_the_leader_holds_no_whole_image_for_uff(pentad, mpi, h5py):
    """It has 48 MB, and so has each of its coordinates."""
    args = ["beamform", "image", npy(pentad, noise(1, 1)[:, :, :2]), *PROBE, "--f-number", 0]
    args += ["--x", "-2mm:2mm:2000", "--z", "3mm:7mm:3000", "--backend", "cpu", "--threads", 1]
    plain = peak_bytes(mpi(4), *args, "-o", "a.npy")
    assert peak_bytes(mpi(4), *args, "-o", "a.uff") < plain + 16e6
    for name in "a.npy", "a.uff":
        (pentad.folder / name).unlink()


@not_sanitized
def test_four_ranks_divide_the_batch_of_a_long_series_of_large_images(pentad, mpi):
    """One rank holds 32 images of 16 MB, as each of four would if they divided the frames."""
    args = ["beamform", "image", npy(pentad, noise(128, 1)[:, :, :2]), *PROBE, "--f-number", 0]
    args += ["--x", "-2mm:2mm:1000", "--z", "3mm:7mm:2000", "--backend", "cpu", "--threads", 1]
    assert peak_bytes(mpi(4), *args) < 0.4 * peak_bytes(pentad, *args)


@not_sanitized
def test_four_ranks_divide_the_work_space_of_a_batch_of_long_traces(pentad, mpi):
    """One rank holds 42 MB of echoes, 168 of IQ, and 101 of that in the kernel's order."""
    echoes = np.random.default_rng(1).integers(-2000, 2000, (32, 5, 128, 1024), np.int16)
    args = ["beamform", "image", npy(pentad, echoes), *PROBE, *GRID, "--angles", "-5:5:5"]
    args += ["--backend", "cpu", "--threads", 1]
    alone = peak_bytes(pentad, *args, "-o", "wanted.npy")
    assert peak_bytes(mpi(4), *args, "-o", "a.npy") < 0.4 * alone
    images, wanted = (np.load(pentad.folder / name) for name in ("a.npy", "wanted.npy"))
    assert max(map(decibels, images, wanted)) < -90
    (pentad.folder / "in.npy").unlink()


@not_sanitized
def test_a_rank_holds_one_batch_however_long_the_recording(pentad, mpi):
    """The longer run reads 58 MB more, and the leader writes 96 MB more."""
    options = [npy(pentad, long_recording(1000)), *PROBE, "--demodulation", "none"]
    options += ["--x", "-2mm:2mm:100", "--z", "3mm:7mm:400", "--backend", "cpu", "--threads", 1]
    options = ["beamform", "image", *options, "-o", "a.npy"]
    short = peak_bytes(mpi(4), *options, "--frames", "0:399")
    assert peak_bytes(mpi(4), *options) < short + 8e6
    for name in "in.npy", "a.npy":
        (pentad.folder / name).unlink()
