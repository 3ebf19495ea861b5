"""pentad nbody run: its integrators, and what it writes on the way."""

import os
import pty
import re
import resource
import select
import subprocess
import time

import numpy as np
import pytest
from nbody_runs import has_note, make, read_log, run
from PIL import Image, ImageSequence
from resources import not_sanitized, peak_bytes

LEAPFROG = ["--dt", 1 / 64, "--softening", 0.05]
FRACTIONS = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99]


@pytest.fixture
def cluster(pentad):
    return make(pentad, "plummer", "-n", 60, name="cluster.npy")


@pytest.fixture
def typed(pentad):
    """A table of 200 bodies of types 1 to 3, and its values."""
    rng = np.random.default_rng(1)
    rows = np.column_stack(
        [rng.uniform(1, 2, 200) / 300, rng.normal(size=(200, 6)), rng.integers(1, 4, 200)]
    )
    header = "m,x,y,z,vx,vy,vz,type"
    np.savetxt(pentad.folder / "typed.csv", rows, "%.17g", ",", header=header, comments="")
    return rows


# ---- Integrators and ends ----


@pytest.mark.parametrize(
    ("integrator", "name", "coarse", "fine"),
    [("hermite", "eta", 0.04, 0.0025), ("adaptive", "step-tolerance", 1e-1, 1e-9)],
)
def test_a_finer_setting_takes_more_steps_and_errs_less(pentad, integrator, name, coarse, fine):
    make(pentad, "kepler", "--eccentricity", 0.9)
    options = ["start.npy", "--integrator", integrator, "--until", 3, f"--{name}"]
    rough, exact = run(pentad, *options, coarse)[0], run(pentad, *options, fine)[0]
    assert [result[name.replace("-", "_")] for result in (rough, exact)] == [coarse, fine]
    assert exact["steps"] > 2 * rough["steps"]
    assert exact["energy_error"] < rough["energy_error"] / 30


@pytest.mark.parametrize("integrator", ["hermite", "adaptive"])
def test_dt_is_the_longest_of_varying_steps(pentad, integrator):
    options = ["--integrator", integrator, "--dt", 2**-9, "--steps", 40, "--verify"]
    result, _ = run(pentad, make(pentad, "figure-eight"), *options, "--precision", "f32")
    assert (result["steps"], result["verify"]["passed"]) == (40, True)
    assert 0 < result["time"] <= 40 * 2**-9
    assert result["precision"] == ("f32" if integrator == "hermite" else "f64")
    assert has_note(result, "float64, whatever --precision says") == (integrator == "adaptive")


def test_adaptive_says_when_it_leaves_the_gpu(pentad, tuned_backend):
    options = ["--integrator", "adaptive", "--until", 1, "--backend", tuned_backend]
    result, _ = run(pentad, make(pentad, "figure-eight"), *options)
    assert result["backend"] == "cpu"
    assert has_note(result, "runs on the CPU") == (tuned_backend == "cuda")


def test_until_is_absolute_and_sets_the_direction(pentad, cluster):
    pentad("nbody", "run", cluster, *LEAPFROG, "--until", 0.5, "-o", "later.tipsy")
    result, back = run(pentad, "later.tipsy", "--dt", 1 / 64, "--until", 0.25)
    assert [result[key] for key in ("start_time", "time", "steps")] == [0.5, 0.25, 16]
    assert np.array_equal(back, run(pentad, "later.tipsy", "--dt", -1 / 64, "--steps", 16)[1])
    assert np.array_equal(back, run(pentad, "later.tipsy", "--dt", -1 / 64, "--until", 0.25)[1])


@pytest.mark.parametrize(
    "options",
    [
        ["--dt", 0.01, "--steps", 30],
        ["--dt", 0.007, "--until", -0.3],
        ["--integrator", "hermite", "--until", 0.3],
        ["--integrator", "adaptive", "--until", -0.3],
    ],
)
def test_outputs_change_no_bit_of_a_run(pentad, cluster, options):
    options = [cluster, *options, "--softening", 0.05]
    plain, end = run(pentad, *options)
    watched, same = run(pentad, *options, "--every", 0.1, "--log", "log.csv")
    assert np.array_equal(end, same)
    assert all(watched[key] == plain[key] for key in ("time", "steps", "energy_error"))

    # The last output lies beyond the end, but only by rounding.
    times = read_log(pentad.folder / "log.csv")["time"]
    assert times.tolist() == [np.sign(plain["time"]) * k * 0.1 for k in range(4)]
    assert not has_note(watched, "between two outputs")


# ---- Snapshots and the log ----


def test_the_log_describes_each_snapshot(pentad, typed, backend):
    (pentad.folder / "out").mkdir()
    options = [*LEAPFROG, "--until", 0.6, "--every", 0.25, "--backend", backend]
    result, _ = run(pentad, "typed.csv", *options, "--snapshots", "out/s.npy", "--log", "log.csv")
    assert sorted(os.listdir(pentad.folder / "out")) == [f"s_000{k}.npy" for k in range(3)]
    assert (result["outputs"], result["snapshots"]["last"]) == (3, "out/s_0002.npy")
    assert has_note(result, "the last is at time 0.5")
    assert np.array_equal(np.load(pentad.folder / "out/s_0000.npy"), typed[:, :7])

    log = read_log(pentad.folder / "log.csv")
    assert (log["time"].tolist(), log["steps"].tolist()) == ([0, 0.25, 0.5], [0, 16, 32])
    assert log["energy_error"] == pytest.approx(abs(log["energy"] / log["energy"][0] - 1))
    for k, row in enumerate(log):
        m, x, v = np.hsplit(np.load(pentad.folder / f"out/s_000{k}.npy"), [1, 4])
        pairs = m * m.T / np.sqrt(((x[None] - x[:, None]) ** 2).sum(2) + 0.05**2)
        kinetic, potential = (m * v * v).sum() / 2, -np.triu(pairs, 1).sum()
        momentum, spin = (m * v).sum(0), (m * np.cross(x, v)).sum(0)
        internal = kinetic - momentum @ momentum / (2 * m.sum())
        distances = np.linalg.norm(x - (m * x).sum(0) / m.sum(), axis=1)
        within = np.cumsum(m[np.argsort(distances)]) / m.sum()
        radii = np.sort(distances)[np.searchsorted(within, FRACTIONS)]
        expected = [kinetic + potential, kinetic, potential, row["energy_error"]]
        expected += [*momentum, *spin, -internal / potential, *radii]
        assert list(row)[2:] == pytest.approx(expected, abs=1e-13)


def test_a_snapshot_has_its_time_and_potentials(pentad, h5py, cluster):
    options = [*LEAPFROG, "--steps", 4, "--every", 1 / 32, "--snapshots", "snap.hdf5"]
    result, end = run(pentad, cluster, *options)
    with h5py.File(pentad.folder / "snap_0002.hdf5") as snapshot:
        bodies = snapshot["PartType1"]
        assert snapshot["Header"].attrs["Time"] == 1 / 16
        assert np.array_equal(bodies["Coordinates"], end[:, 1:4])
        potential = end[:, 0] @ bodies["Potential"][:] / 2
    assert potential == pytest.approx(result["potential_energy"], rel=1e-14)


def test_no_output_replaces_the_input_or_another(pentad, cluster):
    pentad("nbody", "convert", cluster, "-o", "snap_0007.csv")
    (pentad.folder / "link.csv").symlink_to("snap_0007.csv")
    start = ["nbody", "run", "link.csv", "--dt", 1, "--steps", 1, "--every", 1]
    pentad.fails(*start, "--snapshots", "snap.csv", says=["snap_0007.csv", "never overwritten"])
    pentad.fails(*start, "--log", "snap_0007.csv", says="never overwritten")
    pentad.fails(*start, "--log", "a.csv", "--checkpoint", "link.csv", says="never overwritten")
    pentad.fails(*start, "--log", "absent/a.csv", says="absent/a.csv")
    for clash in (
        ["--log", "a.csv", "-o", "./a.csv"],
        ["--log", "a.csv", "--checkpoint", "a.csv"],
        ["--snapshots", "s.npy", "-o", "s_0001.npy"],
        ["--snapshots", "s.csv", "--log", "s_0000.csv"],
    ):
        pentad.fails(*start, *clash, status=2, says="would both write")
    assert has_note(run(pentad, cluster, *start[3:], "--snapshots", "snap.csv")[0], "1 older file")


def test_a_run_replaces_only_the_files_of_a_run_that_it_repeats(pentad, cluster):
    def command(start, *options):
        return ["nbody", "run", start, *LEAPFROG, "--steps", 2, "--every", 1 / 64, *options]

    def contents():
        return {path.name: path.read_bytes() for path in pentad.folder.iterdir()}

    log, snapshots = ["--log", "log.csv"], ["--snapshots", "s.tipsy"]
    first = command(cluster, *log, *snapshots, "-o", "end.tipsy")
    assert pentad(*first).stderr.count("replaces") == 0
    (pentad.folder / "other.csv").write_text("time,x\n0,1\n")
    before = contents()
    assert pentad(*first).stderr.count("replaces") == 2
    assert pentad(*first, "--quiet").stderr == ""
    for files in (log, snapshots):
        pentad.fails(*command("end.tipsy", *files), says="from time 0, and this one starts at 0.03")
        pentad.fails(*command(cluster, *files, "--checkpoint", "c"), says="earlier run's outputs")
    pentad.fails(*command(cluster, "--log", "other.csv"), says="is not a run's log")
    assert contents() == before

    # A run that was killed before its first checkpoint leaves output 0 at most.
    start = ["nbody", "run", cluster, *LEAPFROG, "--steps", 0, "--every", 1]
    start += ["--log", "new.csv", "--snapshots", "new.npy"]
    pentad(*start)
    assert pentad.json(*start, "--checkpoint", "c")["outputs"] == 1


def test_no_note_reaches_one_place_twice(pentad, cluster):
    command = ["nbody", "run", cluster, *LEAPFROG, "--steps", 0, "--every", 1, "--log", "log.csv"]
    pentad(*command)
    apart = pentad(*command)
    together = pentad(*command, preexec_fn=lambda: os.dup2(1, 2))
    for words in ("replaces the older log", "G from the default"):
        assert [text.count(words) for text in (apart.stdout, apart.stderr)] == [1, 1]
        assert together.stdout.count(words) == 1


def test_a_format_that_cannot_hold_the_bodies_is_refused_at_the_start(pentad):
    np.save(pentad.folder / "in.npy", [[1, 0, 0, 0, 0, 0, 0], [1e-50, 1, 0, 0, 0, 1, 0]])
    command = ["nbody", "run", "in.npy", "--dt", 0.01, "--steps", 1, "--every", 1]
    pentad.fails(*command, "--log", "log.csv", "-o", "end.tipsy", says=["end.tipsy", "float32"])
    pentad.fails(*command, "--log", "log.csv", "--snapshots", "s.tipsy", says="float32")


def test_a_result_that_fails_spares_the_bodies(pentad, cluster):
    np.save(pentad.folder / "fast.npy", [[1, 0, 0, 0, 0, 0, 0], [1, 1, 0, 0, 1e38, 0, 0]])
    options = ["--dt", 10, "--steps", 1, "-o", "far.tipsy", "-o", "far.npy"]
    done = pentad.run("nbody", "run", "fast.npy", *options)
    assert done.stderr.splitlines()[-1].startswith("pentad: far.tipsy: body 1")
    assert np.load(pentad.folder / "far.npy")[1, 1] == pytest.approx(1e39)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))

    options = [*LEAPFROG, "--steps", 1, "--every", 1, "--density", 100, "-o", "film=film.npy"]
    done = pentad.run("nbody", "run", cluster, *options, "-o", "end.tipsy", preexec_fn=limit_files)
    assert done.stderr.endswith("film.npy: cannot write: File too large\n")
    assert sorted(os.listdir(pentad.folder)) == [cluster, "end.tipsy", "far.npy", "fast.npy"]


# ---- Maps and films ----


@pytest.mark.parametrize("result", ["density", "density-sum", "film"])
def test_a_map_has_256_cells_a_side_unless_told(pentad, typed, result):
    every = ["--every", 1] if result == "film" else []
    run(pentad, "typed.csv", *LEAPFROG, "--steps", 1, *every, "-o", f"{result}=map.npy")
    assert np.load(pentad.folder / "map.npy").shape[-2:] == (256, 256)


@pytest.mark.parametrize(
    ("view", "axes"),
    [
        ("xy", [[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
        ("xz", [[1, 0, 0], [0, 0, 1], [0, 1, 0]]),
        ("yz", [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
        ("-90,90", [[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
        ("90,30", [[-1, 0, 0], [0, -0.5, 0.75**0.5], [0, 0.75**0.5, 0.5]]),
    ],
)
def test_frames_are_histograms_of_the_snapshots(pentad, typed, view, axes):
    by_number = view == "xz"
    options = [*LEAPFROG, "--steps", 8, "--every", 1 / 16, "--snapshots", "s.npy"]
    options += ["--density", "5,3", "--box", "-2,1,-1,1.5,-0.5,2", "--view", view, "--smooth", 1]
    options += ["--types", "disc,3", "--weight", "number" if by_number else "mass"]
    result, _ = run(pentad, "typed.csv", *options, "-o", "film=film.npy")
    film = np.load(pentad.folder / "film.npy")
    assert film.shape == (3, 3, 5)
    assert np.array_equal(film[-1], result["density"])
    for k, frame in enumerate(film):
        stars = np.load(pentad.folder / f"s_000{k}.npy")[typed[:, 7] > 1]
        x, y, depth = np.array(axes) @ stars[:, 1:4].T
        weights = np.ones(len(stars)) if by_number else stars[:, 0]
        weights = weights / weights.sum() * ((depth >= -0.5) & (depth < 2))
        expected = np.histogram2d(y, x, (3, 5), [(-1, 1.5), (-2, 1)], weights=weights)[0]
        assert frame == pytest.approx(expected, abs=1e-14)


def test_the_automatic_box_fits_the_bodies_and_not_the_strays(pentad, typed):
    bodies = typed[:, :7] * 1e3 + [0, 5e4, -7e4, 0, 0, 0, 0]
    bodies[0, 1] = 1e9
    np.save(pentad.folder / "far.npy", bodies)
    result, _ = run(pentad, "far.npy", "--dt", 1, "--steps", 0, "--density", "40,20")
    left, right, bottom, top = result["box"]
    assert right - left == pytest.approx(2 * (top - bottom))
    assert top - bottom < 8e3
    assert np.sum(result["density"]) > 0.95


def test_a_film_and_its_pictures_share_one_colour_scale(pentad):
    """Bodies converge on a point. On scales of their own, all frames would be equally bright."""
    x = np.random.default_rng(3).uniform(-1, 1, (400, 3))
    np.save(pentad.folder / "in.npy", np.column_stack([np.full(400, 1e-12), x, -x]))
    options = ["--dt", 0.3, "--steps", 3, "--every", 0.3, "--density", "32,24", "--smooth", 1]
    run(pentad, "in.npy", *options, "--pictures", "p.png")
    pictures = [Image.open(pentad.folder / f"p_000{k}.png").convert("RGB") for k in range(4)]
    peaks = [np.array(picture.convert("L")).max() for picture in pictures]
    assert peaks == sorted(set(peaks))
    assert pictures[0].size == (512, 384)

    if not pentad.json("doctor", "--backend", "reference")["optional_formats"]["gif"]:
        pytest.skip("this build lacks GIF")
    run(pentad, "in.npy", *options, "-o", "film=film.gif")
    frames = ImageSequence.Iterator(Image.open(pentad.folder / "film.gif"))
    for frame, picture in zip(frames, pictures, strict=True):
        assert np.array_equal(frame.convert("RGB"), picture)


@not_sanitized
def test_leapfrog_takes_at_most_300_bytes_a_body(pentad):
    def peak(count):
        pentad("nbody", "make", "galaxy", "-n", count, "-o", "in.tipsy")
        options = ["--dt", 1e-3, "--steps", 1, "--every", 1e-3, "--log", "log.csv"]
        options += ["--precision", "f32", "--backend", "cpu", "--threads", 1]
        return peak_bytes(pentad, "nbody", "run", "in.tipsy", *options)

    assert peak(101_000) - peak(1000) <= 300 * 100_000


@not_sanitized
def test_a_checkpoint_takes_the_memory_of_the_bodies_rows(pentad):
    """Both are 56 bytes a body. Tracers make so many bodies quick."""
    bodies = np.random.default_rng(1).normal(size=(300_000, 7))
    bodies[:, 0] = np.arange(len(bodies)) < 2
    np.save(pentad.folder / "in.npy", bodies)
    options = ["nbody", "run", "in.npy", *LEAPFROG, "--steps", 2, "--backend", "cpu"]
    without = peak_bytes(pentad, *options)
    assert peak_bytes(pentad, *options, "--checkpoint", "run.ckpt") < without + 14 * len(bodies)


@not_sanitized
def test_memory_does_not_grow_with_the_outputs(pentad, cluster):
    """The longer run's frames are 32 MB more."""
    options = ["nbody", "run", cluster, *LEAPFROG, "--every", 1 / 64, "--log", "log.csv"]
    options += ["--snapshots", "s.npy", "--density", 200, "--smooth", 1, "-o", "film=film.npy"]
    short = peak_bytes(pentad, *options, "--steps", 2)
    assert peak_bytes(pentad, *options, "--steps", 102) < short + 2e6
    assert np.load(pentad.folder / "film.npy", mmap_mode="r").shape == (103, 200, 200)


# ---- Warnings and failures ----


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--integrator", "euler", "--dt", 0.01], "use --integrator leapfrog"),
        (["--dt", 0.1], "--integrator hermite"),
        (["--dt", 0.1, "--softening", 0.01], "raise --softening"),
        (["--integrator", "hermite", "--eta", 1], "lower --eta"),
        (["--integrator", "adaptive", "--step-tolerance", 1e4], "lower --step-tolerance"),
    ],
)
def test_a_large_drift_gets_the_remedy_of_its_integrator(pentad, options, remedy):
    make(pentad, "kepler", "--eccentricity", 0.9)
    result, _ = run(pentad, "start.npy", "--until", 20, *options)
    assert any("drifted" in note and remedy in note for note in result["notes"])


def test_an_energy_of_nearly_zero_raises_no_false_alarm(pentad):
    parabola = [[0.5, -0.5, 0, 0, 0, -(0.5**0.5), 0], [0.5, 0.5, 0, 0, 0, 0.5**0.5, 0]]
    np.save(pentad.folder / "parabola.npy", parabola)
    result, _ = run(pentad, "parabola.npy", "--dt", 0.001, "--until", 1)
    change = abs(result["energy"] - result["initial_energy"])
    assert result["energy_error"] == pytest.approx(change / 0.5)
    assert has_note(result, "starts near 0")
    assert not has_note(result, "drifted")


def test_the_tracers_of_a_lone_mass_show_their_drift(pentad):
    np.save(pentad.folder / "moon.npy", [[0, 1, 0, 0, 3, 1, 0], [1, 0, 0, 0, 3, 0, 0]])
    options = ["moon.npy", "--dt", 0.01, "--until", 6, "--integrator"]
    result, end = run(pentad, *options, "euler")
    x, v = np.split((end[0] - end[1])[1:], 2)
    assert result["energy"] == result["initial_energy"] == 4.5
    assert result["energy_error"] == pytest.approx(abs(v @ v - 2 / np.linalg.norm(x) + 1))
    assert has_note(result, "drifted")
    assert not has_note(run(pentad, *options, "leapfrog")[0], "drifted")


def test_a_fast_cluster_shows_the_drift_of_one_at_rest(pentad, cluster):
    options = ["--dt", 0.5, "--until", 5, "--softening", 0.01]
    at_rest, _ = run(pentad, cluster, *options)
    np.save(pentad.folder / "fast.npy", np.load(pentad.folder / cluster) + 220 * np.eye(7)[5])
    moving, _ = run(pentad, "fast.npy", *options)
    assert moving["energy_error"] == pytest.approx(at_rest["energy_error"], rel=1e-3)
    assert has_note(moving, "drifted")
    assert has_note(moving, "centre of mass")
    assert not has_note(at_rest, "centre of mass")


def test_the_energy_is_said_to_leave_out_tracers(pentad):
    planets = [[1, 0, 0, 0, 0, 0, 0], [1e-3, 5, 0, 0, 0, 0.447, 0], [0, 1, 0, 0, 0, 1, 0]]
    np.save(pentad.folder / "planets.npy", planets)
    result, _ = run(pentad, "planets.npy", "--dt", 0.01, "--steps", 1)
    assert has_note(result, "nothing of the 1 massless tracer")


def test_an_array_says_what_it_drops_of_the_law(pentad):
    assert pentad.json("nbody", "make", "figure-eight", "-o", "eight.npy")["notes"] == []
    law = ["--G", 2, "--softening", 0.1, "--kernel", "spline"]
    result, _ = run(pentad, "eight.npy", "--dt", 0.01, "--steps", 1, *law)
    assert has_note(result, "leaves out the softenings, the spline kernel, G = 2")


def test_resume_spares_the_input_of_its_run(pentad, cluster):
    run(pentad, cluster, *LEAPFROG, "--steps", 1, "--checkpoint", "run.ckpt")
    pentad.fails("nbody", "resume", "run.ckpt", "-o", cluster, says="never overwritten")


def test_a_long_run_shows_its_progress_and_warns_while_it_runs(pentad):
    make(pentad, "kepler", "--eccentricity", 0.9)
    command = [pentad.program, "nbody", "run", "start.npy", "--dt", "0.1", "--until", "1e12"]
    terminal, stderr = pty.openpty()
    with subprocess.Popen(command, cwd=pentad.folder, stderr=stderr) as process:
        os.close(stderr)
        try:
            shown, deadline = b"", time.monotonic() + 120
            while b"left" not in shown or not re.search(rb"warning.*\n", shown):
                assert select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]
                assert time.monotonic() < deadline, shown
                shown += os.read(terminal, 4096)
        finally:
            process.kill()
            os.close(terminal)
    assert re.search(rb"\rtime \d[\d.e+]* +0 %, [\d.e+]+ (min|h|days) left", shown)
    assert re.search(rb"warning: the energy had drifted .* shorten --dt", shown)
    assert shown.count(b"G from the default") == 1


def test_a_collision_names_its_step_and_leaves_what_was_written(pentad):
    np.save(pentad.folder / "in.npy", [[1e-90, 0, 0, 0, 0, 1, 0], [1e-90, 5, 0, 0, -1, 1, 0]])
    options = ["--dt", 1, "--until", 9, "--every", 2, "--log", "log.csv", "--snapshots", "s.npy"]
    done = pentad.run("nbody", "run", "in.npy", *options, "--checkpoint", "c", "-o", "end.npy")
    *_, origins, error = done.stderr.splitlines()
    assert done.returncode == 1
    assert origins.startswith("G from the default")
    assert re.search(r"^pentad: .*step 5\b.* bod(y|ies) 0", error)
    assert read_log(pentad.folder / "log.csv")["time"].tolist() == [0, 2, 4]
    written = ["c", "in.npy", "log.csv", "s_0000.npy", "s_0001.npy", "s_0002.npy"]
    assert sorted(os.listdir(pentad.folder)) == written
    assert pentad.json("nbody", "resume", "c", "--until", 4)["steps"] == 4


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--dt 1", "--until T or --steps N"),
        ("--dt 1 --until 1 --steps 1", "keep one"),
        ("--until 1", "leapfrog needs --dt"),
        ("--until 1 --integrator hermite --dt 0", "--dt is 0"),
        ("--until 1 --dt 1 --eta 0.1", "--eta is for --integrator hermite"),
        (
            "--until 1 --integrator hermite --step-tolerance 1",
            "--step-tolerance is for --integrator adaptive",
        ),
        ("--steps 1 --integrator hermite --every 1 --log a.csv", "needs --until"),
        ("--until 1 --dt 1 --every 1", "nothing to write"),
        ("--until 1 --dt 1 --every 1e-20 --log a.csv", "too short"),
        ("--until 1 --dt 1 --log a.csv", "need --every"),
        ("--until 1 --dt 1 --density 4 -o film=a.npy", "need --every"),
        ("--until 1 --dt 1 --every 1 --log a.npy", ".csv"),
        ("--until 1 --dt 1 --every 1 --log -", "standard output"),
        ("--until 1 --dt 1 --every 1 --snapshots a", ".tipsy"),
        ("--until 1 --dt 1 --checkpoint-every 1", "needs --checkpoint"),
        ("--until 1 --dt 1 --view xz", "--density"),
        ("--until 1 --dt 1 --density 4,0", "NX,NY"),
        ("--until 1 --dt 1 --density 4 --view zz", "AZIMUTH,ELEVATION"),
        ("--until 1 --dt 1 --density 4 --box 0,1,0,1,1,0", "in z"),
        ("--until 1 --dt 1 --density 4 --types moons", "no type 'moons'"),
        ("--until 1 --integrator hermite --density 4 -o density-sum=a.npy", "fixed step"),
    ],
)
def test_bad_usage(pentad, options, says):
    np.save(pentad.folder / "in.npy", np.eye(2, 7))
    pentad.fails("nbody", "run", "in.npy", *options.split(), status=2, says=says)


def test_types_to_map_must_be_there(pentad, cluster, typed):
    options = ["--dt", 1, "--steps", 0, "--density", 4, "--types", "gas"]
    pentad.fails("nbody", "run", cluster, *options, says="has no types")
    pentad.fails("nbody", "run", "typed.csv", *options, says="no bodies of the --types")
