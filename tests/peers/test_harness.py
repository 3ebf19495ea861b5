"""The harness that compares Pentad with its peers, at small sizes and with no peer required."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bench.peers import beamform, nbody_tree, rows, table, timing
from bench.peers.case import Setting, Way

import pentad

ROOT = Path(__file__).parents[2]
SMALL = Setting("cpu", threads=1, small=True)


def run(*args, packages=""):
    path = os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")]))
    return subprocess.run(
        [ROOT / "bench/peers/run", "--small", "--backend=cpu", "--threads=1", *args],
        env=os.environ | {"PEERS_PYTHON": sys.executable, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )


def fake_package(folder, name, source):
    (folder / f"{name}.py").write_text(source)
    (folder / f"{name}-1.0.dist-info").mkdir()
    (folder / f"{name}-1.0.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")


def test_a_row_has_both_times_and_both_errors():
    [row] = json.loads(run("reduce-dot-c64", "--json").stdout)
    ours, theirs = row["pentad"], row["peer"]
    assert (theirs["name"], theirs["version"]) == ("numpy", np.__version__)
    assert (row["threads"], row["target"], row["error_unit"]) == (1, None, "ulp")
    assert row["ratio"] == theirs["seconds"] / ours["seconds"]
    assert ours["error"] <= 0.5 < theirs["error"] < 1e5

    assert ">= 0.9x" in table.peer_line(row | {"target": 0.9, "ratio": 0.9})
    assert "< 0.9x" in table.peer_line(row | {"target": 0.9, "ratio": 0.89})


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("raise OSError('no libgravity.so')", "OSError: no libgravity.so"),
        ("import os; print('Welcome'); os.kill(os.getpid(), 9)", "ended by SIGKILL"),
        ("import os; os._exit(0)", "ended with status 0"),
    ],
)
def test_a_broken_peer_gets_a_reason_and_the_rest_go_on(tmp_path, source, reason):
    fake_package(tmp_path, "rebound", source)
    done = run("nbody-direct", "reduce-dot-c128", packages=tmp_path)
    broken, sound = done.stdout.splitlines()[-2:]
    assert broken.split()[:4] == ["nbody-direct-f64", "cpu", "x1", "rebound"]
    assert broken.endswith(f"no result: {reason}")
    assert sound.startswith("reduce-dot-c128")
    assert " ulp " in sound
    assert done.returncode == 0
    assert run("nbody-direct", packages=tmp_path).returncode == 1


def test_a_missing_peer_is_named_with_what_pip_said(tmp_path, monkeypatch):
    case = replace(rows.CASES[0], peer="absent")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    with pytest.raises(ModuleNotFoundError, match=r"^absent is not installed$"):
        rows.version_of(case)
    (tmp_path / "uninstallable").mkdir()
    (tmp_path / "uninstallable/absent").write_text("ERROR: needs Python 4\n")
    row = rows.row_of(case, SMALL, is_scaling=False)
    assert table.peer_line(row).endswith(
        "no result: absent is not installed: ERROR: needs Python 4"
    )


@pytest.mark.parametrize(
    ("stand_in", "reason"),
    [("lambda *_, **__: np.complex64('nan')", "its error is nan"), ("os.abort", "TypeError")],
)
def test_a_failure_of_pentad_is_named_and_fails_the_run(tmp_path, stand_in, reason):
    source = f"import os, numpy as np, pentad\npentad.reduce.dotu = {stand_in}\n"
    (tmp_path / "sitecustomize.py").write_text(source)
    done = run("reduce-dot-c64", packages=tmp_path)
    assert "Pentad FAILED: " in done.stdout
    assert reason in done.stdout
    assert done.returncode == 1


def without_last_row(path):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    return path


# Slips that are little larger than each workload's bound.
@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("beamform-disk-f32", lambda images: images * np.exp(1e-3j)),
        ("beamform-compound-f32", lambda images: images * np.exp(1e-3j)),
        ("beamform-volume-f16", lambda images: images * 1.002),
        ("beamform-rf-f32", lambda images: images * 1.001),
        ("nbody-direct-f64", lambda accelerations: accelerations * (1 + 1e-12)),
        ("nbody-fmm-1m-coarse", lambda accelerations: accelerations * 1.002),
        ("nbody-fmm-1m-fine", lambda accelerations: accelerations * 1.00026),
        ("nbody-orbits", lambda state: state + 1e-11),
        ("nbody-orbit-energy", lambda state: state * (1 + 3e-15)),
        ("laplace-relax", lambda grid: grid + 1e-5),
        ("laplace-solve", lambda u: u * (1 + 3e-8)),
        ("laplace-porous", lambda factor: factor * (1 + 3e-5)),
        ("qtm-index", lambda cells: cells ^ 1 << 21),
        ("qtm-htm", lambda ids: ids ^ (np.arange(len(ids)) == 7)),
        ("qtm-voronoi", lambda found: (found[0], found[1] + 2e-12)),
        ("qtm-voronoi", lambda found: (np.roll(found[0], 1), found[1])),
        ("qtm-cover", lambda cells: cells[len(cells) // 100 :]),
        ("qtm-join", lambda found: found + (np.arange(len(found)) == 7)),
        ("qtm-bin-csv", without_last_row),
        ("reduce-dot-c64", lambda dot: dot + 2 * np.spacing(dot.real)),
        ("reduce-dot-c128", lambda dot: dot + 2j * np.spacing(dot.imag)),
        ("reduce-sum-f64", lambda total: total + 2 * np.spacing(total)),
        ("reduce-mean-f32", lambda mean: mean + 2 * np.spacing(mean)),
        ("reduce-var-f64", lambda variance: variance + 2 * np.spacing(variance)),
        ("reduce-axis0", lambda sums: sums + 2 * np.spacing(sums)),
        ("reduce-tall-axis1", lambda sums: sums + 2 * np.spacing(sums)),
        ("reduce-worst-dot-c64", np.negative),
    ],
)
def test_the_truth_tells_a_right_answer_from_a_wrong_one(name, spoil):
    case = next(case for case in rows.CASES if case.name == name)
    work = case.workload(SMALL)
    way = work.pentad(SMALL)
    result = way.call()
    assert way.error(result) <= work.bound < way.error(spoil(result))


def test_the_peers_of_the_laplace_solver_solve_the_same_problem():
    found = json.loads(run("laplace-solve", "--json").stdout)
    errors = {row["peer"]["name"]: row["peer"].get("error") for row in found}
    for row in found:
        assert "failure" not in row or "is not installed" in row["failure"]
    assert errors["scipy"] < 1e-12
    assert all(error is None or error <= 1e-8 for error in errors.values())


@pytest.mark.parametrize(
    ("law", "kernel"), [(nbody_tree.plummer_law, "plummer"), (nbody_tree.spline_law, "spline")]
)
def test_a_tree_is_judged_by_the_direct_sums_of_its_own_law(law, kernel):
    work = nbody_tree.Sphere(nbody_tree.ACCURACIES[0], SMALL)
    work.positions /= 128  # Brings many pairs within both pieces of the spline.
    exact = pentad.nbody.forces(
        work.positions, work.masses, softening=nbody_tree.SOFTENING, kernel=kernel, backend="cpu"
    )
    assert work.error(law, exact[work.sample]) < 1e-13


def test_a_beamformer_is_timed_only_in_ways_that_give_the_same_images():
    def refuse():
        raise RuntimeError("needs a batch")

    work = beamform.Imaging(beamform.RF, "f32", SMALL)
    right = work.pentad(SMALL)
    wrong = [replace(right, call=lambda: 1.02 * right.call()), replace(right, call=refuse)]
    assert beamform.agreeing(lambda *_: [*wrong, right], work, SMALL) == [right]
    with pytest.raises(ArithmeticError, match=r"its error is 0\.02"):
        beamform.agreeing(lambda *_: wrong, work, SMALL)


def test_ways_take_turns_and_a_peer_is_shown_at_its_fastest(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "perf_counter", lambda: sum(calls))
    slow, quick = (Way(f"{s} s", "", lambda s=s: calls.append(s), lambda _: 0) for s in (5, 2))
    assert [result.seconds for result in timing.measure([slow, quick], SMALL)] == [5, 2]
    assert calls == [5, 2] * (timing.ROUNDS + 2)  # With a warm-up, and a call for the error.
    assert timing.fastest([slow, quick, slow], SMALL) is quick


def test_a_long_way_is_called_only_for_the_clock(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "perf_counter", lambda: sum(calls))
    way = Way("", "", lambda: calls.append(40) or len(calls), float, is_long=True)
    [result] = timing.measure([way], replace(SMALL, small=False))
    assert (calls, result.seconds, result.error) == ([40, 40], 40, 2)


def test_scaling_doubles_the_threads_and_needs_no_peer():
    [row] = json.loads(run("qtm-i", "--scaling", "qtm-index", "--threads=3", "--json").stdout)
    assert [step["threads"] for step in row["scaling"]] == [1, 2, 3]
    assert len({step["error"] for step in row["scaling"]}) == 1
    assert "x (3)" in table.scaling_line(row)


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["nbodies"], "no case starts with 'nbodies'; the cases are beamform-disk-f32, nbody-"),
        (["--threads=0"], "use 1 or more"),
        (["--scaling", "--backend=cuda"], "--scaling is for the CPU"),
    ],
)
def test_bad_usage_is_explained(args, says):
    done = run(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr
