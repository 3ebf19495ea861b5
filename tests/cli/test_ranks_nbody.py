"""pentad-mpi nbody: forces, runs, checkpoints and signals."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import resumable_runs
from nbody_runs import has_note, make, read_log
from resources import hear_signals
from resumable_runs import assert_same_files, files_in, resume, run

PATIENCE = 120  # Seconds, after which a test takes a command to hang.
MANY = 3500  # Bodies. With far fewer, each rank would sum all forces itself.


@pytest.fixture
def crowd(pentad, folders):
    """The same folders, with so many bodies in ../in.csv."""
    rows = np.random.default_rng(1).normal(size=(MANY, 8)) / 2
    rows[:, 0] = 1 / MANY
    rows[:, 7] = 1 + np.arange(MANY) % 2
    header = "m,x,y,z,vx,vy,vz,type"
    np.savetxt(pentad.folder / "in.csv", rows, "%.17g", ",", header=header, comments="")
    return folders


def everything(backend="cpu"):
    """Left to itself, only a long run would take a GPU."""
    options = resumable_runs.everything()
    options[options.index("--dt") + 1] = 0.03
    return [*options, "--backend", backend]


def within(command, ranks):
    """The ranks, in the folder of `command`."""
    ranks.folder = command.folder
    return ranks


# ---- Forces ----


@pytest.mark.parametrize(("ranks", "count"), [(1, 500), (2, MANY), (3, MANY), (4, 3)])
def test_forces_are_those_of_one_rank(pentad, mpi, tuned_backend, ranks, count):
    command = ["nbody", "forces", make(pentad, "plummer", "-n", count), "--backend", tuned_backend]
    alone = pentad.json(*command, "-o", "alone.npy")
    shared = mpi(ranks).json(*command, "-o", "shared.npy", "--verify")
    assert shared["verify"]["passed"]
    assert shared["energy"] == pytest.approx(alone["energy"], rel=1e-13)
    forces, wanted = (np.load(pentad.folder / name) for name in ("shared.npy", "alone.npy"))
    assert np.abs(forces - wanted).max() <= 2e-14 * np.abs(wanted).max()


def test_the_field_of_a_checkpoint_that_could_not_be_resumed(pentad, mpi):
    start = make(pentad, "plummer", "-n", 50)
    pentad("nbody", "run", start, "--integrator", "hermite", "--steps", 9, "--checkpoint", "h.ckpt")
    np.save(pentad.folder / "at.npy", np.eye(3))
    result = mpi(2).json("nbody", "forces", "h.ckpt", "--points", "at.npy", "--verify")
    assert result["verify"]["passed"]
    assert result["points"] == 3


def test_auto_sums_directly(pentad, mpi):
    result = mpi(2).json("nbody", "forces", make(pentad, "plummer", "-n", 99), "--tolerance", 0.01)
    assert result["method"] == "direct"
    assert has_note(result, "several ranks sum directly")


@pytest.mark.parametrize(
    "options",
    [["--dt", 0.01, "--method", "fmm"], ["--integrator", "hermite"], ["--integrator", "adaptive"]],
)
def test_what_is_not_distributed_says_so(folders, mpi, options):
    pentad, _ = folders
    ranks = within(pentad, mpi(2))
    options = [*options, "--steps", 2, "--checkpoint", "run.ckpt", "--backend", "cpu"]
    ranks.fails("nbody", "run", "../in.csv", *options, status=2, says="is not distributed")
    run(pentad, *options)
    ranks.fails("nbody", "resume", "run.ckpt", "--steps", 4, status=2, says="not distributed")


# ---- Runs ----


def assert_close_files(a, b):
    """Forces within 1e-14 part no further than this in a short, softened run."""
    assert files_in(a.folder).keys() == files_in(b.folder).keys()
    for name in ("end.csv", "log.csv"):
        first, second = read_log(a.folder / name), read_log(b.folder / name)
        for column in first.dtype.names:
            np.testing.assert_allclose(first[column], second[column], rtol=0, atol=1e-12)
    for name in ("film.npy", "map.npy", "sum.npy"):
        assert (a.folder / name).read_bytes() == (b.folder / name).read_bytes()


def test_a_checkpoint_resumes_on_any_number_of_ranks(crowd, mpi, tuned_backend):
    whole, broken = crowd
    options = everything(tuned_backend)
    alone = run(whole, *options, "--until", 0.65, "--verify")
    assert run(within(broken, mpi(2)), *options, "--until", 0.1234, "--verify")["verify"]["passed"]
    resume(within(broken, mpi(3)), "--until", 0.3)
    resume(broken, "--until", 0.45)
    shared = resume(within(broken, mpi(2)), "--until", 0.65, "--verify")
    assert_close_files(whole, broken)
    assert shared["verify"]["passed"]
    assert all(shared[key] == alone[key] for key in ("time", "steps", "outputs", "box"))


def test_chores_and_a_break_change_no_bit(crowd, mpi, tuned_backend):
    whole, broken = (within(command, mpi(3)) for command in crowd)
    options = [*everything(tuned_backend), "--pictures", "map.png"]
    run(whole, *options, "--until", 0.65)
    run(broken, *options, "--until", 0.25, "--checkpoint-every", "1ms")
    resume(broken, "--until", 0.65)
    assert_same_files(whole, broken)


def test_a_lost_log_is_missed_by_the_leader_alone(crowd, mpi):
    pentad = within(crowd[0], mpi(2))
    run(pentad, *everything(), "--until", 0.15)
    (pentad.folder / "log.csv").unlink()
    assert has_note(resume(pentad), "log.csv is gone")
    pentad.fails("nbody", "run", "../in.csv", *everything(), "--until", 1, says="run.ckpt: exists")


def test_a_new_checkpoint_is_not_judged_as_an_input(folders, mpi):
    pentad, _ = folders
    args = ["nbody", "run", "../in.csv", "--dt", 0.01, "--steps", 2, "--checkpoint"]
    for path, status in [("-", 2), ("/dev/null", 1)]:
        shared = within(pentad, mpi(2)).fails(*args, path, status=status)
        assert shared.stderr == pentad.run(*args, path).stderr


# ---- Signals ----


def rank_processes(launcher):
    """By rank."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == launcher.pid:
                entries = (stat.parent / "environ").read_bytes().split(b"\0")
                rank = dict(entry.partition(b"=")[::2] for entry in entries)
                found[int(rank[b"OMPI_COMM_WORLD_RANK"])] = int(stat.parent.name)
    return found


def signal_a_run(ranks, targets, number, *options):
    """Gives the status and the standard error of a run that had no end."""
    command = ranks.line("nbody", "run", "../in.csv", *options, "--until", 1e9, "--quiet")
    with subprocess.Popen(
        command, cwd=ranks.folder, stderr=subprocess.PIPE, text=True, preexec_fn=hear_signals
    ) as launcher:
        try:
            deadline = time.monotonic() + PATIENCE
            while not (ranks.folder / "snap_0002.tipsy").exists():
                assert launcher.poll() is None, launcher.stderr.read()
                assert time.monotonic() < deadline
                time.sleep(0.001)
            processes = {**rank_processes(launcher), "mpirun": launcher.pid}
            for rank in targets:
                os.kill(processes[rank], number)
            errors = launcher.communicate(timeout=PATIENCE)[1]
        finally:
            launcher.terminate()
    return launcher.returncode, errors


def assert_resumes_as_if_unbroken(whole, broken):
    end = 0.1 * (len(list(broken.folder.glob("snap_*"))) + 1)
    resume(broken, "--until", end)
    run(whole, *everything(), "--until", end)
    assert_same_files(whole, broken)


@pytest.mark.parametrize("targets", [[0, 1, 2], [2]])
def test_sigterm_saves_the_checkpoint(crowd, mpi, targets):
    whole, broken = (within(command, mpi(3)) for command in crowd)
    status, errors = signal_a_run(broken, targets, signal.SIGTERM, *everything())
    reached = crowd[1].json("nbody", "info", "run.ckpt")["time"]
    assert reached >= 0.2
    assert (status, errors) == (
        1,
        f"pentad: stopped by SIGTERM at time {reached:.12g}; "
        "go on with pentad nbody resume run.ckpt\n",
    )
    assert not list(broken.folder.glob(".*"))
    assert_resumes_as_if_unbroken(whole, broken)


@pytest.mark.parametrize(("name", "target"), [("SIGUSR1", 1), ("SIGUSR2", "mpirun")])
def test_a_schedulers_warning_saves_the_checkpoint(crowd, mpi, name, target):
    """An OpenCL driver that mpirun loads can take its SIGUSR1, so that goes to a rank."""
    ranks = within(crowd[1], mpi(2))
    status, errors = signal_a_run(ranks, [target], signal.Signals[name], *everything())
    reached = crowd[1].json("nbody", "info", "run.ckpt")["time"]
    assert status == 1
    assert f"pentad: stopped by {name} at time {reached:.12g}; " in errors
    assert not list(ranks.folder.glob(".*"))


@pytest.mark.parametrize("target", [0, 1])
def test_a_killed_rank_leaves_the_checkpoint_whole(crowd, mpi, target):
    whole, broken = (within(command, mpi(2)) for command in crowd)
    options = [*everything(), "--checkpoint-every", "1ms"]
    assert signal_a_run(broken, [target], signal.SIGKILL, *options)[0] == 128 + signal.SIGKILL
    assert not {"end.csv", "film.npy", "map.npy", "sum.npy"} & files_in(broken.folder).keys()
    assert_resumes_as_if_unbroken(whole, broken)


def test_without_a_checkpoint_a_signal_ends_all_ranks(crowd, mpi):
    ranks = within(crowd[0], mpi(2))
    options = ["--dt", 0.03, "--softening", 0.1, "--every", 0.1, "--snapshots", "snap.tipsy"]
    assert signal_a_run(ranks, [1], signal.SIGTERM, *options)[0] == 128 + signal.SIGTERM
    assert not list(ranks.folder.glob(".*"))
