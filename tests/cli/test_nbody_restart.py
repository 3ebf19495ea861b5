"""Checkpoints, and pentad nbody resume."""

import contextlib
import fcntl
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from resources import hear_signals, too_large_to_sanitize
from resumable_runs import (
    STEPS,
    assert_same_files,
    everything,
    files_in,
    resume,
    run,
    sealed,
)

PATIENCE = 120  # Seconds, after which a test takes a command to hang.


@contextlib.contextmanager
def running(pentad, *args, stderr=subprocess.PIPE):
    """A process that ends with the block."""
    with subprocess.Popen(
        [pentad.program, "nbody", *map(str, args)],
        cwd=pentad.folder,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        preexec_fn=hear_signals,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        assert process.poll() is None or condition(), process.stderr.read()
        time.sleep(0.001)


def endless(pentad, *options, **keywords):
    options = ["../in.csv", "--until", 1e9, "--checkpoint", "run.ckpt", *options]
    return running(pentad, "run", *options, **keywords)


def has_checkpoint(pentad):
    return (pentad.folder / "run.ckpt").exists


def last_words(process):
    return process.communicate(timeout=PATIENCE)[1].decode().splitlines()


# ---- The same bits ----


def test_checkpoints_are_written_at_intervals(folders):
    _, pentad = folders
    path, versions = pentad.folder / "run.ckpt", set()

    def is_replaced_twice():
        versions.update([path.read_bytes()] if path.exists() else [])
        return len(versions) > 2

    with endless(pentad, "--dt", 0.001, "--softening", 0.1, "--checkpoint-every", "5ms") as process:
        wait_for(process, is_replaced_twice)
    assert process.returncode == -signal.SIGKILL
    time_reached = pentad.json("nbody", "info", "run.ckpt")["time"]
    assert resume(pentad, "--until", time_reached)["resumed_at"] == time_reached > 0


@pytest.mark.parametrize("integrator", STEPS)
def test_a_run_survives_being_killed_again_and_again(folders, tuned_backend, integrator):
    whole, broken = folders
    options = [*everything(integrator), "--backend", tuned_backend]
    seed = random.randrange(1 << 32)
    print("seed", seed)
    rng = random.Random(seed)

    def snapshots():
        return len(list(broken.folder.glob("snap_*")))

    def kill(command, after_snapshot):
        with running(broken, *command) as process:
            wait_for(process, lambda: snapshots() > after_snapshot)
            time.sleep(rng.uniform(0, 0.005))
        return process.returncode

    command = ["run", "../in.csv", *options, "--until", 1e9, "--checkpoint-every", "1ms"]
    for _ in range(4):
        assert kill(command, snapshots() + 1) == -signal.SIGKILL
        command = ["resume", "run.ckpt"]

    # The last life is cut short about when it writes its results, unless it is too quick.
    last = snapshots() + 2
    assert kill([*command, "--until", last * 0.1], last) in (0, -signal.SIGKILL)
    expected = run(whole, *options, "--until", last * 0.1)
    result = resume(broken)
    assert_same_files(whole, broken)
    assert all(result[key] == expected[key] for key in ("time", "steps", "energy_error", "backend"))


@pytest.mark.parametrize(
    ("integrator", "sign"), [("leapfrog", 1), ("hermite", -1), ("adaptive", 1)]
)
def test_until_extends_a_run_to_what_a_longer_one_gives(folders, integrator, sign):
    whole, broken = folders
    run(whole, *everything(integrator), "--until", sign * 0.65)
    run(broken, *everything(integrator), "--until", sign * 0.1234)
    for end in (0.3, 0.3, 0.4, 0.65):  # Just before an output, at one, and between two.
        assert resume(broken, "--until", sign * end)["time"] == sign * end
    assert_same_files(whole, broken)
    broken.fails("nbody", "resume", "run.ckpt", "--until", sign * 0.6, status=2, says="turn back")


@pytest.mark.parametrize("options", [["--dt", 0.003], ["--integrator", "hermite"], everything()])
def test_steps_count_from_the_start(folders, options):
    whole, broken = folders
    if "--checkpoint" not in options:
        options = [*options, "--checkpoint", "run.ckpt", "-o", "end.npy"]
    run(whole, *options, "--steps", 50)
    run(broken, *options, "--until", 0.01)
    assert resume(broken, "--steps", 50)["steps"] == 50
    assert_same_files(whole, broken)
    broken.fails("nbody", "resume", "run.ckpt", "--steps", 49, status=2)


def test_gadget_files_pictures_and_a_gif_are_the_same_too(folders, h5py):
    whole, broken = folders
    whole("nbody", "convert", "../in.csv", "-o", "../in.hdf5")
    with h5py.File(whole.folder / "../in.hdf5", "r+") as file:
        units = {"UnitLength_in_cm": 3e21, "UnitMass_in_g": 2e43, "UnitVelocity_in_cm_per_s": 1e5}
        file.require_group("Units").attrs.update(units)
        file["Header"].attrs["Time"] = 1 / 3
    options = ["nbody", "run", "../in.hdf5", "--G", 0.7, "--dt", 0.01, "--kernel", "spline"]
    options += ["--softening", 0.1, "--every", 0.1, "--snapshots", "s.hdf5", "-o", "end.hdf5"]
    options += ["--density", 8, "--types", "disc", "--view", "20,30", "--checkpoint", "run.ckpt"]
    options += ["--smooth", 1, "--pictures", "frame.svg"]
    if whole.json("doctor", "--backend", "reference")["optional_formats"]["gif"]:
        options += ["-o", "film=film.gif"]
    whole(*options, "--until", 0.7)
    broken(*options, "--until", 0.5)
    resume(broken, "--until", 0.7)
    assert_same_files(whole, broken)
    assert broken.json("nbody", "info", "run.ckpt")["units"]["mass_in_g"] == 2e43
    again = ["nbody", "run", "end.hdf5", "--dt", 1, "--steps", 0, "--every", 1]
    broken.fails(*again, "--snapshots", "s.hdf5", says="s_0000.hdf5: is of a run from time 0.33")


def test_what_a_killed_run_left_is_cleared_even_if_it_is_not_written_again(folders):
    _, pentad = folders
    run(pentad, *everything(), "--until", 0.1)
    before = files_in(pentad.folder)
    for name in ("end.csv", "snap_0000.tipsy", "run.ckpt"):
        (pentad.folder / f".pentad-{name}").write_text("half")
    resume(pentad, "-o", "density=map.npy")
    assert files_in(pentad.folder) == before


@too_large_to_sanitize
def test_a_step_longer_than_the_interval_still_ends(pentad):
    """With so many bodies, a step can be cancelled midway."""
    pentad("nbody", "make", "plummer", "-n", 12000, "-o", "in.npy")
    options = ["nbody", "run", "in.npy", "--dt", 0.01, "--steps", 2, "--precision", "f32"]
    saved = pentad.json(*options, "--checkpoint", "run.ckpt", "--checkpoint-every", "1us")
    assert saved["steps"] == 2


def test_a_save_leaves_the_bodies_as_they_were(pentad):
    """They fill several pages, which a save gives back for a while."""
    pentad("nbody", "make", "plummer", "-n", 400, "-o", "in.npy")
    command = ["nbody", "run", "in.npy", "--dt", 0.01, "--until", 0.025, "--every", 0.01]
    pentad(*command, "--log", "a.csv", "-o", "a.npy")
    pentad(*command, "--log", "b.csv", "-o", "b.npy", "--checkpoint", "run.ckpt")
    files = files_in(pentad.folder)
    assert (files["a.csv"], files["a.npy"]) == (files["b.csv"], files["b.npy"])


def test_a_run_goes_on_from_anywhere_after_its_folder_has_moved(pentad, folders):
    whole, broken = folders

    def start(command, end):
        for name in ("state", "out"):
            (command.folder / name).mkdir()
        options = ["--dt", 0.01, "--every", 0.1, "--log", "out/log.csv", "-o", "out/end.npy"]
        options += ["--snapshots", command.folder / "state/s.npy", "--checkpoint", "state/run.ckpt"]
        run(command, *options, "--until", end)

    start(whole, 0.5)
    start(broken, 0.2)
    moved = pentad.folder / "deep/moved"
    moved.parent.mkdir()
    broken.folder.rename(moved)
    (pentad.folder / "link").symlink_to("deep/moved/state/run.ckpt")
    pentad("nbody", "resume", "deep/moved/state/run.ckpt", "--until", 0.3)
    pentad("nbody", "resume", "link", "--until", 0.5)
    for name in ("state", "out"):
        assert files_in(moved / name) == files_in(whole.folder / name)


def test_resuming_a_finished_run_changes_nothing(folders):
    whole, broken = folders
    expected = run(whole, *everything(), "--until", 0.3)
    shutil.copytree(whole.folder, broken.folder, dirs_exist_ok=True)
    (broken.folder / "end.csv").unlink()

    assert resume(broken, "-o", "other.csv")["files"] == ["other.csv"]
    assert (broken.folder / "other.csv").read_bytes() == (whole.folder / "end.csv").read_bytes()
    (broken.folder / "other.csv").unlink()
    inode = (broken.folder / "run.ckpt").stat().st_ino
    os.link(broken.folder / "run.ckpt", broken.folder / "../held")  # No new file gets that inode.
    result = resume(broken)
    assert_same_files(whole, broken)
    assert (broken.folder / "run.ckpt").stat().st_ino == inode
    assert all(result[key] == value for key, value in expected.items() if "energy" in key)


def test_another_back_end_is_said(folders):
    _, pentad = folders
    run(pentad, "--dt", 0.01, "--steps", 1, "--checkpoint", "run.ckpt", "--backend", "reference")
    assert (resume(pentad)["backend"], resume(pentad)["notes"]) == ("reference", [])
    (note,) = resume(pentad, "--steps", 2, "--backend", "cpu")["notes"]
    assert "reference back end wrote the checkpoint and cpu goes on" in note


def test_a_run_leaves_the_gpu_only_when_told_to(folders):
    _, pentad = folders
    run(pentad, "--dt", 0.01, "--steps", 1, "--checkpoint", "run.ckpt", "--backend", "cpu")
    path, cuda = pentad.folder / "run.ckpt", 1
    saved = path.read_bytes()
    path.write_bytes(sealed(saved[:32] + struct.pack("<q", cuda) + saved[40:-8]))
    no_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    command = ["nbody", "resume", "run.ckpt", "--steps", 2]
    pentad.fails(*command, says=["the cuda back end wrote it", "--backend cpu"], env=no_gpu)
    assert pentad.json(*command, "--backend", "cpu", env=no_gpu)["steps"] == 2


@pytest.mark.parametrize("integrator", ["leapfrog", "hermite"])
def test_a_checkpoint_is_a_file_of_bodies(folders, integrator):
    _, pentad = folders
    run(pentad, *everything(integrator), "--until", 0.125, "--G", 2, "--kernel", "spline")
    pentad("nbody", "convert", "run.ckpt", "-o", "copy.csv")
    assert (pentad.folder / "copy.csv").read_text() == (pentad.folder / "end.csv").read_text()
    info = pentad.json("nbody", "info", "run.ckpt")
    assert (info["time"], info["G"], info["kernel"]) == (0.125, 2, "spline")
    forces = pentad.json("nbody", "forces", "run.ckpt")
    onward = pentad.json("nbody", "run", "run.ckpt", "--dt", 0.01, "--steps", 1)
    assert (onward["start_time"], onward["G_from"]) == (0.125, "file")
    assert onward["initial_energy"] == pytest.approx(forces["energy"], rel=1e-13)


# ---- Signals ----


@pytest.mark.parametrize(
    ("integrator", "name"), [("leapfrog", "SIGINT"), ("hermite", "SIGTERM"), ("adaptive", "SIGHUP")]
)
def test_a_signal_saves_the_run_and_says_how_to_go_on(folders, integrator, name):
    whole, broken = folders
    options = ["--integrator", integrator, *STEPS[integrator], "--softening", 0.1]
    options += ["--every", 0.5, "--log", "log.csv", "-o", "end.npy"]
    log = broken.folder / "log.csv"
    with endless(broken, *options) as process:
        wait_for(process, lambda: log.exists() and log.read_text().count("\n") > 2)
        process.send_signal(getattr(signal, name))
        *_, origins, message = last_words(process)
    assert process.returncode == 1
    assert "softening from --softening" in origins
    assert f"stopped by {name}" in message
    assert message.endswith("pentad nbody resume run.ckpt")
    assert sorted(os.listdir(broken.folder)) == ["log.csv", "run.ckpt"]

    end = float(log.read_text().splitlines()[-1].split(",")[0]) + 0.75
    assert resume(broken, "--until", end)["resumed_at"] >= 0.5
    run(whole, *options, "--until", end)
    assert_same_files(whole, broken)


def test_a_signal_ends_a_run_without_a_checkpoint_after_its_notes(folders):
    _, pentad = folders
    options = ["--dt", 0.001, "--softening", 0.1, "--until", 1e9, "--every", 1, "--log", "log.csv"]
    log = pentad.folder / "log.csv"
    with running(pentad, "run", "../in.csv", *options) as process:
        wait_for(process, lambda: log.exists() and log.stat().st_size > 0)
        process.terminate()
        assert any("G from the default" in line for line in last_words(process))
    assert (process.returncode, os.listdir(pentad.folder)) == (-signal.SIGTERM, ["log.csv"])


def test_a_closed_standard_error_does_not_end_a_run(folders):
    """The note on the older log is its first message."""
    _, pentad = folders
    options = ["--dt", 0.01, "--every", 0.01, "--log", "log.csv"]
    run(pentad, *options, "--steps", 0)
    reader, writer = os.pipe()
    os.close(reader)
    options += ["--steps", 3, "--checkpoint", "run.ckpt"]
    with running(pentad, "run", "../in.csv", *options, stderr=writer) as process:
        assert process.wait(PATIENCE) == 0
    os.close(writer)
    assert resume(pentad)["resumed_at"] == 0.03


def test_a_second_signal_kills_at_once(folders):
    """The command is kept from ending by a full pipe, where it would say how to go on."""
    _, pentad = folders
    reader, writer = os.pipe2(os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while os.write(writer, bytes(4096)):
            pass
    os.set_blocking(writer, True)
    with endless(pentad, "--dt", 0.001, "--softening", 0.1, stderr=writer) as process:
        wait_for(process, has_checkpoint(pentad))
        for _ in range(3000):
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.02)
        assert process.poll() == -signal.SIGTERM
    os.close(reader)
    os.close(writer)
    assert os.listdir(pentad.folder) == ["run.ckpt"]


def test_a_living_run_is_neither_resumed_nor_started_over(folders):
    _, pentad = folders
    options = ["--dt", 0.001, "--softening", 0.1, "--checkpoint-every", 0.005]
    with endless(pentad, *options) as process:
        wait_for(process, has_checkpoint(pentad))
        again = pentad.run("nbody", "resume", "run.ckpt", "--steps", 0)
        anew = pentad.run("nbody", "run", "../in.csv", *everything(), "--until", 1)
        assert process.poll() is None
    assert (again.returncode, anew.returncode) == (1, 1)
    assert all("still going" in done.stderr for done in (again, anew))
    anew = pentad.run("nbody", "run", "../in.csv", *everything(), "--until", 1)
    assert "pentad nbody resume run.ckpt, or remove it" in anew.stderr


def test_a_run_holds_its_checkpoint_before_it_has_written_one(folders):
    """The first run waits for its bodies."""
    _, pentad = folders
    os.mkfifo(pentad.folder / "slow.csv")
    options = ["--dt", 0.01, "--steps", 1, "--checkpoint", "run.ckpt"]
    writers = []

    def is_reading():
        with contextlib.suppress(OSError):
            writers.append(os.open(pentad.folder / "slow.csv", os.O_WRONLY | os.O_NONBLOCK))
        return writers

    with running(pentad, "run", "slow.csv", *options) as process:
        wait_for(process, is_reading)
        pentad.fails("nbody", "run", "../in.csv", *options, says=["run.ckpt", "still going"])
    os.close(writers[0])


@pytest.mark.parametrize("files", [["--log", "log.csv"], ["--snapshots", "s.npy"]])
def test_a_copy_of_its_checkpoint_does_not_disturb_a_living_run(folders, files):
    _, pentad = folders
    with endless(pentad, "--dt", 0.001, "--softening", 0.1, "--every", 1e8, *files) as process:
        wait_for(process, has_checkpoint(pentad))
        shutil.copy(pentad.folder / "run.ckpt", pentad.folder / "copy.ckpt")
        (pentad.folder / ".pentad-s_0000.npy").write_text("half")
        before = files_in(pentad.folder)
        pentad.fails("nbody", "resume", "copy.ckpt", "--until", 1, says=[files[1], "still going"])
        assert pentad.json("nbody", "info", "copy.ckpt")["bodies"] == 24
        assert (files_in(pentad.folder), process.poll()) == (before, None)


def test_the_temporary_file_of_a_living_command_is_spared(folders):
    _, pentad = folders
    run(pentad, "--dt", 0.01, "--steps", 1, "--checkpoint", "run.ckpt", "-o", "end.npy")
    temporary = pentad.folder / ".pentad-end.npy"
    temporary.write_text("half")
    with (pentad.folder / ".pentad.lock-end.npy").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert resume(pentad)["files"] == ["end.npy"]
    assert temporary.read_text() == "half"


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="no list of a process's files")
def test_frames_wait_beside_the_checkpoint(folders):
    _, pentad = folders
    options = ["--dt", 0.001, "--every", 1e8, "--density", 4, "-o", "film=../film.npy"]
    with endless(pentad, *options, "--softening", 0.1) as process:
        wait_for(process, has_checkpoint(pentad))
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        held = [link.readlink() for link in Path(f"/proc/{process.pid}/fd").iterdir()]
    spools = [path for path in held if path.match(".pentad-* (deleted)")]
    assert [path.parent for path in spools] == [pentad.folder.resolve()]


# ---- Full disks and damaged files ----


@pytest.mark.parametrize(("limit", "file"), [(2000, "run.ckpt"), (9000, "log.csv")])
def test_a_file_size_limit_spares_the_last_good_checkpoint(folders, limit, file):
    whole, broken = folders
    options = ["--dt", 0.01, "--every", 0.01, "--log", "log.csv", "--checkpoint", "run.ckpt"]
    run(whole, *options, "--until", 0.5, "-o", "end.npy")
    run(broken, *options, "--until", 0.02, "-o", "end.npy")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    extend = ["nbody", "resume", "run.ckpt", "--until", 0.5]
    says = f"{file}: cannot write: File too large"
    broken.fails(*extend, "--quiet", says=says, preexec_fn=limit_files)
    assert (broken.folder / "log.csv").read_text().endswith("\n")
    broken(*extend)
    assert_same_files(whole, broken)


def test_a_full_disk_spares_the_last_good_checkpoint(pentad):
    (pentad.folder / "disk").mkdir()

    def on_small_disk(script):
        command = ["unshare", "-rm", "sh", "-c", f"mount -t tmpfs -o size=48k none disk; {script}"]
        return subprocess.run(
            [*command, pentad.program],
            cwd=pentad.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    if not shutil.which("unshare") or on_small_disk("mountpoint disk").returncode != 0:
        pytest.skip("this user may not mount a file system")
    pentad("nbody", "make", "plummer", "-n", 500, "-o", "in.npy")
    pentad("nbody", "run", "in.npy", "--dt", 0.01, "--steps", 1, "--checkpoint", "run.ckpt")
    done = on_small_disk(
        'cp run.ckpt disk; "$0" nbody resume disk/run.ckpt --steps 2 --quiet; echo $?;'
        "cmp run.ckpt disk/run.ckpt && ls -A disk"
    )
    assert done.stdout.split() == ["1", "run.ckpt"]
    assert done.stderr == (
        "pentad: disk/run.ckpt: cannot write: No space left on device; "
        "the last good checkpoint is still there\n"
    )
    rescue = on_small_disk('cp run.ckpt disk; "$0" nbody resume disk/run.ckpt -o end.npy')
    assert rescue.returncode == 0, rescue.stderr
    assert np.load(pentad.folder / "end.npy").shape == (500, 7)


def test_a_damaged_checkpoint_is_refused_and_touches_nothing(folders):
    _, pentad = folders
    run(pentad, *everything(), "--until", 0.1)
    path = pentad.folder / "run.ckpt"
    good, before = path.read_bytes(), files_in(pentad.folder)
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (0, 999, len(good) - 1)]
    for bad in [*flipped, good[:-1], good[:20], b"", before["map.npy"]]:
        path.write_bytes(bad)
        pentad.fails("nbody", "resume", "run.ckpt", says="run.ckpt: ")
        assert (path.read_bytes(), files_in(pentad.folder)) == (bad, before)
    pentad.fails("nbody", "resume", "absent.ckpt", says="no such file")


def test_a_log_that_is_not_the_runs_is_left_alone(folders):
    _, pentad = folders
    run(pentad, *everything(), "--until", 0.1)
    log = pentad.folder / "log.csv"
    good = log.read_text()
    for other in (good[:-1], good.replace("time", "TIME") + "more\n"):
        log.write_text(other)
        pentad.fails("nbody", "resume", "run.ckpt", says=["log.csv", "is not the log"])
        assert log.read_text() == other
    log.unlink()
    assert "a new log starts" in resume(pentad, "--until", 0.2)["notes"][0]
    assert [line[:4] for line in log.read_text().splitlines()] == ["time", "0.2,"]


def test_a_log_that_comes_back_is_not_erased(folders):
    _, pentad = folders
    run(pentad, *everything(), "--until", 0.3)  # Its last row comes after its last checkpoint.
    log = pentad.folder / "log.csv"
    good = log.read_text()
    log.unlink()
    resume(pentad)
    resume(pentad)
    log.write_text(good)
    pentad.fails("nbody", "resume", "run.ckpt", "--until", 0.5, says="is not the log")
    assert log.read_text() == good


def test_snapshots_that_are_not_the_runs_are_refused_or_noted(folders):
    _, pentad = folders
    run(pentad, *everything(), "--until", 0.2)
    last = pentad.folder / "snap_0002.tipsy"
    shutil.copy(pentad.folder / "snap_0001.tipsy", last)
    pentad.fails("nbody", "resume", "run.ckpt", says=[last.name, "is not the snapshot"])
    last.rename(pentad.folder / "snap_0003.tipsy")
    result = resume(pentad, "--until", 0.4)
    assert "replaces the 1 older file" in result["notes"][0]
    assert result["snapshots"] == {"first": "snap_0003.tipsy", "last": "snap_0004.tipsy"}
    assert "snapshots" not in resume(pentad)


def test_resume_gives_no_result_that_the_run_did_not_keep(folders):
    _, pentad = folders
    run(pentad, "--integrator", "hermite", "--steps", 1, "--density", 4, "--checkpoint", "run.ckpt")
    command = ["nbody", "resume", "run.ckpt", "-o"]
    pentad.fails(*command, "film=a.npy", status=2, says="from the start")
    pentad.fails(*command, "density-sum=a.npy", status=2, says="fixed step")
