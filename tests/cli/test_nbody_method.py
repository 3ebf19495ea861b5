"""--method and --tolerance of pentad nbody forces and run."""

import select
import shutil
import subprocess

import numpy as np
import pytest
from nbody_runs import has_note, make, run
from resources import too_large_to_sanitize
from resumable_runs import assert_same_files, resume

STEPS = ["--dt", 0.01, "--softening", 0.05]


def cluster(pentad, count):
    return make(pentad, "plummer", "-n", count)


def sums(result):
    return result["method"], result["tolerance"]


@pytest.mark.parametrize("command", [["forces"], ["run", *STEPS, "--steps", 2]])
def test_the_method_is_said(pentad, backend, command):
    start = ["nbody", command[0], cluster(pentad, 40), *command[1:], "--backend", backend]
    assert sums(pentad.json(*start)) == ("direct", None)
    assert "by direct summation\n" in pentad(*start).stdout
    assert "by direct summation, which auto chose" in pentad(*start, "--tolerance", 0.01).stdout

    result = pentad.json(*start, "--method", "fmm", "--verify")
    if backend == "reference":
        assert sums(result) == ("direct", None)
        assert has_note(result, "the reference back end sums directly")
    else:
        assert sums(result) == ("fmm", 1e-3)
        assert result["verify"]["bound"] == 1e-3
        text = pentad(*start, "--method", "fmm", "--tolerance", 0.01).stdout
        assert "by the fast multipole method to a tolerance of 0.01\n" in text


def test_options_that_disagree_are_refused(pentad):
    path = cluster(pentad, 5)
    np.save(pentad.folder / "at.npy", np.ones((1, 3)))
    forces, steps = ["nbody", "forces", path], ["nbody", "run", path, "--until", 0.1]
    for command, says in [
        ([*forces, "--method", "direct", "--tolerance", 0.01], "--tolerance is for --method fmm"),
        ([*forces, "--tolerance", 1e-7], "--tolerance"),
        ([*forces, "--tolerance", 0.2], "--tolerance"),
        ([*forces, "--method", "fmm", "--points", "at.npy"], "--points needs direct sums"),
        ([*steps, "--method", "fmm", "--integrator", "hermite"], "hermite needs direct sums"),
        ([*steps, "--method", "fmm", "--integrator", "adaptive"], "adaptive needs direct sums"),
    ]:
        pentad.fails(*command, status=2, says=says)

    for command in [*forces, "--points", "at.npy"], [*steps, "--integrator", "adaptive"]:
        result = pentad.json(*command, "--tolerance", 0.01)
        assert sums(result) == ("direct", None)
        assert has_note(result, "--tolerance changes nothing")


@too_large_to_sanitize
def test_a_tolerance_alone_takes_multipoles_for_many_bodies_but_not_for_tracers(pentad):
    path = cluster(pentad, 40_000)
    command = ["nbody", "forces", path, "--tolerance", 0.01, "--backend", "cpu"]
    assert "to a tolerance of 0.01, which auto chose" in pentad(*command).stdout
    bodies = np.load(pentad.folder / path)
    bodies[10:, 0] = 0
    np.save(pentad.folder / path, bodies)
    assert sums(pentad.json(*command)) == ("direct", None)


def first_words(pentad, *args):
    """Standard error's first line, or nothing after a second. The command is then killed."""
    command = [pentad.program, "nbody", *map(str, args), "--backend", "cpu", "--threads", "1"]
    with subprocess.Popen(command, cwd=pentad.folder, stderr=subprocess.PIPE, text=True) as child:
        patience = 1 if "--quiet" in args else 60
        line = child.stderr.readline() if select.select([child.stderr], [], [], patience)[0] else ""
        child.kill()
    return line


@too_large_to_sanitize
def test_long_direct_sums_that_nobody_chose_get_a_hint(pentad):
    long_run = ["run", cluster(pentad, 20_000), *STEPS, "--steps", 10_000]
    assert "--method auto" in first_words(pentad, *long_run)
    assert "--method auto" not in first_words(pentad, *long_run, "--method", "direct")
    assert first_words(pentad, *long_run, "--quiet") == ""
    assert "--method auto" in first_words(pentad, "forces", cluster(pentad, 300_000))


def test_a_drift_near_the_tolerance_is_blamed_on_it(pentad):
    options = ["--integrator", "euler", "--dt", 0.1, "--steps", 10, "--softening", 0.1]
    for tolerance in 0.1, 1e-4:
        result, _ = run(
            pentad, cluster(pentad, 50), *options, "--method", "fmm", "--tolerance", tolerance
        )
        assert has_note(result, "the energy had drifted")
        assert has_note(result, "lower --tolerance") == (tolerance == 0.1)


def test_neither_a_restart_nor_the_threads_change_a_bit(pentad, folders, tuned_backend):
    whole, broken = folders
    options = ["nbody", "run", f"../{cluster(pentad, 2000)}", *STEPS, "--backend", tuned_backend]
    options += ["--method", "fmm", "--tolerance", 0.01, "--every", 0.015, "--log", "log.csv"]
    options += ["-o", "end.npy", "--checkpoint", "run.ckpt"]
    whole(*options, "--until", 0.05, "--threads", 1)
    broken(*options, "--until", 0.025, "--threads", 2)
    broken.fails("nbody", "resume", "run.ckpt", "--method", "direct", status=2, says="--method")
    shutil.copytree(broken.folder, pentad.folder / "copy")

    result = resume(broken, "--until", 0.05, "--threads", 3, "--verify")
    assert (*sums(result), result["verify"]["bound"]) == ("fmm", 0.01, 0.01)
    assert_same_files(whole, broken)
    result = pentad.json("nbody", "resume", "copy/run.ckpt", "--backend", "reference")
    assert sums(result) == ("direct", None)


# With G = 1 and this Plummer softening, from SOURCES.md.
POTENTIAL_ENERGIES = {
    "dubinski.tab.gz": (0.025, -48.5382554164),
    "gadget4_galaxy_000.hdf5": (0.4, -17.1391077245),
    "king_soft.tipsy": (0.01, -64.9310997745),
    "model3_child_compact.tipsy": (0.05, -826.363864124),
    "nbabel_input1k.txt": (0, -0.5),
    "nbabel_input128.txt": (0, -0.5),
    "nbabel_input16.txt": (0, -0.5),
}


def verified_forces(pentad, path, *options):
    result = pentad.json("nbody", "forces", path, "--method", "fmm", "--verify", *options)
    assert sums(result) == ("fmm", 1e-3)
    assert result["verify"]["checked"] >= min(result["bodies"], 1024)
    return result


@too_large_to_sanitize
@pytest.mark.parametrize("name", POTENTIAL_ENERGIES)
def test_real_snapshots_meet_the_tolerance(pentad, data, tuned_backend, name, request):
    if name.endswith("hdf5"):
        request.getfixturevalue("h5py")
    path, (softening, energy) = data / "nbody" / name, POTENTIAL_ENERGIES[name]
    law = ["--G", 1, "--softening", softening, "--kernel", "plummer"]
    result = verified_forces(pentad, path, *law, "--backend", tuned_backend)
    assert result["potential_energy"] == pytest.approx(energy, rel=1e-3)
    if name.endswith(("hdf5", "tipsy")):
        result = verified_forces(pentad, path, "--backend", tuned_backend)
        assert result["softening_from"] == "file"
    if name == "king_soft.tipsy":
        assert result["potential_energy"] == pytest.approx(-64.8473255644, rel=1e-3)


def test_the_com4521_example_meets_the_tolerance(pentad, data, tuned_backend):
    path = data / "nbody/com4521_example.nbody"
    verified_forces(pentad, path, "--preset", "com4521", "--backend", tuned_backend)


@too_large_to_sanitize
def test_dubinski_galaxies_keep_their_energy(pentad, data, tuned_backend):
    """A CPU needs a minute for all 1,000 steps."""
    steps = 1000 if tuned_backend == "cuda" else 20
    options = ["--softening", 0.025, "--dt", 0.02, "--steps", steps, "--precision", "f32"]
    path = data / "nbody/dubinski.tab.gz"
    result, _ = run(pentad, path, *options, "--method", "fmm", "--backend", tuned_backend)
    assert sums(result) == ("fmm", 1e-3)
    assert result["energy_error"] <= 1e-3
