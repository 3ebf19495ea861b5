"""What pentad-mpi does for every engine: starting, refusing, failing and being killed."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ENDLESS = ("laplace", "relax", "grid.npy", "--sweeps", "1e15", "--backend", "cpu", "-o", "out.npy")


@pytest.fixture
def grid(tmp_path):
    np.save(tmp_path / "grid.npy", np.random.default_rng(1).random((90, 70)))


def run_apart(command, *each_rank):
    """Starts one rank for each list of mpirun's options and pentad-mpi's arguments."""
    line = list(command.launcher)
    for options, args in each_rank:
        line += ["-n", "1", *options, command.program, *args, ":"]
    return subprocess.run(
        line[:-1], cwd=command.folder, capture_output=True, text=True, timeout=600, check=False
    )


def test_help_is_printed_once_and_names_what_is_shared(mpi):
    text = mpi(3)("--help").stdout
    assert text.count("Usage:") == 1
    shared = text.partition("share their work")[2]
    assert "tortuosity, relax" in shared
    assert "solve" not in shared


def test_doctor_checks_every_rank_and_says_where_it_is(mpi, tuned_backend):
    report = mpi(3).json("doctor", "--backend", tuned_backend)
    assert report["ranks"] == len(report["places"]) == 3
    assert all(check["verify"]["passed"] for check in report["checks"])
    gpus = len(report["gpus"]) if tuned_backend == "cuda" else 0
    assert [place["gpu"] for place in report["places"]] == [
        rank % gpus if gpus else None for rank in range(3)
    ]


def test_one_rank_runs_any_command(mpi):
    mpi(1).matches_pentad("nbody", "make", "plummer", "-n", 9, "-o", "a.csv", files=["a.csv"])


def test_what_is_not_distributed_says_so(mpi):
    says = "nbody make is not distributed"
    mpi(2).fails("nbody", "make", "plummer", "-n", 9, "-o", "a.csv", status=2, says=says)


def test_a_fault_that_every_rank_finds_has_pentads_one_line(pentad, mpi):
    for args, status in [(ENDLESS, 1), ((*ENDLESS, "--sweep"), 2)]:
        assert mpi(4).fails(*args, status=status).stderr == pentad.run(*args).stderr


def test_a_stream_is_refused(mpi):
    mpi(2).fails(
        "laplace", "relax", "-", "--sweeps", 1, stdin="1,2\n", says="cannot share a stream"
    )


def test_an_output_that_cannot_be_written_stops_all_before_the_work(mpi, grid):
    mpi(3).fails(*ENDLESS, "-o", "absent/out.npy", says="absent/out.npy: cannot write")


def test_ranks_must_have_the_same_arguments_but_for_the_hardware(pentad, mpi, grid):
    relax = ["laplace", "relax", "grid.npy", "-o", "out.npy", "--sweeps"]
    done = run_apart(mpi(2), ([], [*relax, "30"]), ([], [*relax, "31"]))
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "different arguments" in done.stderr

    first, second = ["--threads=2"], ["--backend", "reference", "--threads", "1"]
    done = run_apart(mpi(2), ([], [*relax, "30", *first]), ([], [*relax, "30", *second]))
    assert done.returncode == 0, done.stderr
    shared = np.load(pentad.folder / "out.npy")
    pentad(*relax, 30)
    np.testing.assert_array_equal(shared, np.load(pentad.folder / "out.npy"))


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (None, "rank 1 cannot find it"),
        (lambda data: data[:-8], "has another size on rank 1"),
        (lambda data: data.replace(b"<f8", b"<q8"), "(on rank 1)"),
    ],
    ids=["absent", "short", "damaged"],
)
def test_a_file_that_is_bad_on_one_node_ends_all(mpi, grid, tmp_path, spoil, says):
    (tmp_path / "node").mkdir()
    if spoil:
        (tmp_path / "node/grid.npy").write_bytes(spoil((tmp_path / "grid.npy").read_bytes()))
    before = set(tmp_path.rglob("*"))
    elsewhere = ["-wdir", tmp_path / "node"]
    done = run_apart(mpi(3), ([], ENDLESS), (elsewhere, ENDLESS), ([], ENDLESS))
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert says in done.stderr
    assert set(tmp_path.rglob("*")) == before


def working_ranks(launcher, count):
    """Their process ids, by rank, once each is ready to clean up after a signal."""
    deadline = time.monotonic() + 120
    while launcher.poll() is None and time.monotonic() < deadline:
        ranks = {}
        for status in Path("/proc").glob("[0-9]*/status"):
            try:
                facts = dict(line.split(":", 1) for line in status.read_text().splitlines())
                is_ready = int(facts["SigCgt"], 16) >> (signal.SIGTERM - 1) & 1
                if int(facts["PPid"]) == launcher.pid and is_ready:
                    variables = (status.parent / "environ").read_bytes()
                    rank = variables.partition(b"OMPI_COMM_WORLD_RANK=")[2].partition(b"\0")[0]
                    ranks[int(rank)] = int(facts["Pid"])
            except (OSError, ValueError):
                continue
        if len(ranks) == count:
            return ranks
        time.sleep(0.05)
    raise AssertionError("the ranks did not start")


@pytest.mark.parametrize("victim", [0, 2, "mpirun"])
def test_a_killed_rank_ends_all_and_spares_the_old_file(mpi, grid, tmp_path, victim):
    (tmp_path / "out.npy").write_text("old")
    before = set(tmp_path.iterdir())
    with subprocess.Popen(
        mpi(3).line(*ENDLESS), cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as launcher:
        try:
            ranks = working_ranks(launcher, 3)
            assert len(set(tmp_path.iterdir()) - before) == 1
            if victim == "mpirun":
                launcher.terminate()
            else:
                os.kill(ranks[victim], signal.SIGKILL)
            errors = launcher.communicate(timeout=120)[1]
        finally:
            launcher.terminate()
    assert launcher.returncode != 0
    assert "pentad:" not in errors
    assert victim == "mpirun" or errors.count(f"rank {victim}") == 1
    assert set(tmp_path.iterdir()) == before
    assert (tmp_path / "out.npy").read_text() == "old"
