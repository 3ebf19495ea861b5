"""What every command shares: help, options, output files, reports, doctor, demo and bench."""

import ctypes
import fcntl
import os
import re
import resource
import signal
import subprocess
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from resources import IS_SANITIZED, hear_signals

ENGINES = ["beamform", "nbody", "laplace", "qtm", "reduce"]
RELAX = ["laplace", "relax", "grid.npy", "--sweeps"]


@pytest.fixture
def grid(tmp_path):
    values = np.random.default_rng(1).random((40, 50))
    np.save(tmp_path / "grid.npy", values)
    return values


def test_every_verb_has_help_with_an_example(pentad):
    overview = pentad("--help").stdout
    for engine in ENGINES:
        assert engine in overview
        verbs = re.findall(r"^  ([a-z]+) ", pentad(engine, "--help").stdout, re.MULTILINE)
        assert verbs
        for verb in verbs:
            text = pentad(engine, verb, "--help").stdout
            assert re.search(rf"Example:\n  pentad {engine} {verb} ", text)
            assert "--verify" in text
            assert "(null)" not in text


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["frobnicate"], "no command 'frobnicate'"),
        (["laplace"], "needs a verb: solve, tortuosity, impedance, fill, relax"),
        (["laplace", "relaxx"], "no verb 'relaxx'"),
        (["laplace", "relax", "--sweeps", "1"], "needs GRID"),
        (["laplace", "relax", "grid.npy"], "needs --sweeps"),
        (RELAX, "--sweeps needs a value"),
        ([*RELAX, "1.5"], "a whole number"),
        ([*RELAX, "-1"], "--sweeps is '-1'"),
        ([*RELAX, "1e30"], "a whole number"),
        ([*RELAX, "1", "--sweeps", "2"], "given twice"),
        ([*RELAX, "1", "extra.npy"], "no use for 'extra.npy'"),
        ([*RELAX, "1", "--verfy"], "did you mean --verify?"),
        ([*RELAX, "1", "--output", "out.npy"], "did you mean -o?"),
        ([*RELAX, "1", "--json=yes"], "takes no value"),
        ([*RELAX, "1", "--backend", "gpu"], "auto|cuda|cpu|reference"),
        ([*RELAX, "1", "--threads", "0"], "1 to 1024"),
        ([*RELAX, "1", "-o", "out.xyz"], ".npy"),
        ([*RELAX, "1", "-o", "flux=out.npy"], "no such result"),
        ([*RELAX, "1", "-o", "a.npy", "-o", "./a.npy"], "twice"),
        ([*RELAX, "1", "-o", "-", "--json"], "standard output"),
        (["beamform", "image", "grid.npy", "--fc", "5mm"], "in Hz"),
        (["beamform", "image", "grid.npy", "--x", "-19:19mm:5"], "a unit on each"),
        (["beamform", "image", "grid.npy", "--x", "0:1"], "MIN:MAX:N"),
        (["nbody", "forces", "grid.npy", "--eps", "2"], "did you mean --softening?"),
        (["reduce", "sum", "grid.npy", "--precision", "f32"], "did you mean --result-type?"),
        (["bench", "nothing"], "the cases are"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(pentad, grid, args, says):
    pentad.fails(*args, status=2, says=says)


@pytest.mark.parametrize("count", ["16", "1.6e1", "2^4"])
def test_a_count_has_several_spellings(pentad, grid, count):
    assert pentad.json("laplace", "relax", f"--sweeps={count}", "grid.npy")["sweeps"] == 16


def test_json_names_the_back_end_the_time_and_the_verdict(pentad, grid, backend):
    report = pentad.json(*RELAX, 3, "--backend", backend, "--verify", "-o", "out.npy")
    assert report["backend"] == backend
    assert report["device"]
    assert report["seconds"] > 0
    assert report["files"] == ["out.npy"]
    assert report["verify"]["passed"] is True
    assert report["verify"]["error"] <= report["verify"]["bound"]


def test_the_reference_says_that_it_cannot_check_itself(pentad, grid):
    assert "against itself" in pentad(*RELAX, 1, "--backend", "reference", "--verify").stdout
    assert "against itself" not in pentad(*RELAX, 1, "--backend", "cpu", "--verify").stdout


def test_quiet_prints_nothing_and_still_writes(pentad, grid, tmp_path):
    done = pentad(*RELAX, 0, "--quiet", "-o", "out.npy")
    assert done.stdout + done.stderr == ""
    assert np.array_equal(np.load(tmp_path / "out.npy"), grid)


def test_a_dash_sends_the_table_alone_to_standard_output(pentad, grid):
    rows = pentad(*RELAX, 0, "-o", "-").stdout.splitlines()
    assert np.array_equal(np.loadtxt(rows, delimiter=","), grid)


def test_cuda_without_a_gpu_is_an_error_that_says_what_to_do(pentad, grid):
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = pentad.fails(*RELAX, 1, "--backend", "cuda", says="use --backend cpu", env=hidden)
    assert re.search("no usable NVIDIA driver|no NVIDIA GPU|has no CUDA", done.stderr)
    assert pentad.json(*RELAX, 1, env=hidden)["backend"] == "cpu"


def test_an_unknown_instruction_set_is_refused(pentad, grid):
    pentad.fails(
        *RELAX, 1, says="avx512, avx2 or baseline", env={**os.environ, "PENTAD_ISA": "mmx"}
    )


def test_an_input_is_never_overwritten_under_any_name(pentad, grid, tmp_path):
    (tmp_path / "soft.npy").symlink_to("grid.npy")
    (tmp_path / "hard.npy").hardlink_to(tmp_path / "grid.npy")
    for name in ["grid.npy", "./grid.npy", "soft.npy", "hard.npy"]:
        pentad.fails(*RELAX, 1, "-o", name, says="never overwritten")
    assert np.array_equal(np.load(tmp_path / "grid.npy"), grid)


def test_an_unwritable_output_stops_the_job_before_it_writes_any(pentad, grid, tmp_path):
    (tmp_path / "folder.npy").mkdir()
    pentad.fails(*RELAX, 1, "-o", "good.npy", "-o", "absent/out.npy", says="absent/out.npy")
    pentad.fails(*RELAX, 1, "-o", "folder.npy", says="not an ordinary file")


def test_a_write_that_fails_spares_the_old_file(pentad, grid, tmp_path):
    (tmp_path / "out.npy").write_text("old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    pentad.fails(*RELAX, 1, "-o", "out.npy", says="cannot write", preexec_fn=limit_files)
    assert (tmp_path / "out.npy").read_text() == "old"


def test_a_replaced_file_keeps_its_mode_and_the_links_to_it(pentad, grid, tmp_path):
    (tmp_path / "real.npy").touch(mode=0o600)
    (tmp_path / "link.npy").symlink_to("real.npy")
    pentad(*RELAX, 0, "-o", "link.npy")
    assert (tmp_path / "link.npy").is_symlink()
    assert (tmp_path / "real.npy").stat().st_mode & 0o777 == 0o600
    assert np.array_equal(np.load(tmp_path / "real.npy"), grid)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU"])
def test_a_killed_job_leaves_no_partial_file(pentad, tmp_path, name):
    command = [pentad.program, "laplace", "relax", "-", "--sweeps", "1", "-o", "out.npy"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.PIPE, preexec_fn=hear_signals
    ) as process:
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.Signals[name])
        assert process.wait() == -signal.Signals[name]
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "outputs", ["-o end.npy", "--checkpoint run.ckpt", "--density 8 -o film=a.gif --every 0.5"]
)
def test_a_signal_at_the_creation_of_a_hidden_file_leaves_none(pentad, tmp_path, outputs):
    def signal_on_creation():
        libc, in_create = ctypes.CDLL(None), 0x100
        watch = libc.inotify_init()
        libc.inotify_add_watch(watch, b".", in_create)
        fcntl.fcntl(watch, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(watch, fcntl.F_SETSIG, signal.SIGTERM)
        fcntl.fcntl(watch, fcntl.F_SETFL, os.O_ASYNC)

    pentad("nbody", "make", "plummer", "-n", 8, "-o", "in.npy")
    run = ["nbody", "run", "in.npy", "--dt", 0.5, "--steps", 2, *outputs.split()]
    done = pentad.run(*run, preexec_fn=signal_on_creation, close_fds=False)
    assert done.returncode == -signal.SIGTERM, done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]


def test_doctor_checks_every_engine(pentad, backend):
    report = pentad.json("doctor")
    checks = [check for check in report["checks"] if check["backend"] == backend]
    assert [check["engine"] for check in checks] == ENGINES
    assert all(check["verify"]["passed"] and check["verify"]["checked"] for check in checks)
    assert report["cpu"]["isa"] in {"avx512", "avx2", "baseline"}


def test_the_demo_writes_one_self_contained_page(pentad, tmp_path, tuned_backend):
    # The reference's demo is the same code on fewer bodies, which a sanitizer has time for.
    report = pentad.json("demo", "--backend", "reference" if IS_SANITIZED else tuned_backend)
    assert [run["engine"] for run in report["engines"]] == ENGINES
    assert all(run["verify"]["passed"] and run["verify"]["checked"] for run in report["engines"])

    page = (tmp_path / "pentad-demo.html").read_text()
    figures = re.findall(r"</h2>\n(<svg.*?</svg>)\s*<p>", page, re.DOTALL)
    assert len([ElementTree.fromstring(figure) for figure in figures]) == len(ENGINES)
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:href|src)="(.{5})', page)
    )


def test_bench_gives_each_time_with_its_error(pentad, tuned_backend):
    results = pentad.json("bench", "reduce-small", "beamform-rf", "--backend", tuned_backend)
    assert [result["case"] for result in results] == ["beamform-rf-f32", "reduce-small"]
    for result in results:
        assert result["backend"] == tuned_backend
        assert result["error"] <= result["bound"]
        assert all(result[key] for key in ["device", "seconds", "rate", "unit", "peak_bytes"])
        assert ("reference_ratio" in result) == (tuned_backend == "cpu")
