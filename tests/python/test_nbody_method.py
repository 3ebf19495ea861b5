"""method= and tolerance= in pentad.nbody."""

import pickle

import numpy as np
import pytest

import pentad
from pentad import nbody

X, V, M = CLUSTER = nbody.make("plummer", 1000, seed=3)
FMM = {"method": "fmm", "tolerance": 0.01, "softening": 0.05}


def sums(holder):
    return holder.method, holder.tolerance


def expected_sums(backend):
    return ("direct", None) if backend == "reference" else ("fmm", 0.01)


def test_forces_and_energy_meet_the_tolerance(backend):
    exact = nbody.forces(X, M, softening=0.05, potentials=True)
    found = nbody.forces(X, M, **FMM, potentials=True, backend=backend, verify=True)
    for ours, theirs in zip(found, exact, strict=True):
        assert np.linalg.norm(ours - theirs) <= 0.01 * np.linalg.norm(theirs)
    assert np.array_equal(
        found[0], nbody.Plan(len(X), **FMM, backend=backend).forces(X, M, potentials=True)[0]
    )
    energy = nbody.energy(*CLUSTER, **FMM, backend=backend, verify=True)
    assert energy.potential == pytest.approx(M @ found[1] / 2, rel=1e-12)


def test_a_plan_tells_its_method_and_sums_the_field_directly(backend):
    assert sums(nbody.Plan(len(X), backend=backend)) == ("direct", None)
    plan = nbody.Plan(len(X), **FMM, backend=backend)
    assert sums(plan) == expected_sums(backend)
    field = nbody.field(X, M, V, softening=0.05, backend=backend)
    assert np.array_equal(plan.field(X, M, V, verify=True), field)


def test_a_tolerance_alone_means_auto():
    count = 100_000
    assert sums(nbody.Plan(10, tolerance=0.01)) == ("direct", None)
    assert sums(nbody.Plan(count, method="auto", backend="cpu")) == ("fmm", 1e-3)
    plan = nbody.Plan(count, tolerance=0.01, backend="cpu")
    assert sums(plan) == ("fmm", 0.01)
    plan.forces(np.random.default_rng(1).normal(size=(count, 3)), 1.0 * (np.arange(count) < 3))
    assert sums(plan) == ("direct", None)


def test_a_simulation_keeps_its_method_and_its_bits_through_a_checkpoint(backend):
    whole = nbody.run(*CLUSTER, dt=0.01, steps=3, **FMM, backend=backend, verify=True)
    simulation = nbody.Simulation(*CLUSTER, dt=0.01, **FMM, backend=backend)
    simulation.advance_to(0.015)
    twin = pickle.loads(pickle.dumps(simulation))
    twin.advance_to(0.03)
    assert sums(whole) == sums(simulation) == sums(twin) == expected_sums(backend)
    assert np.array_equal(twin.velocities, whole.velocities)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"method": "tree"}, "'direct', 'fmm' or 'auto'"),
        ({"method": "direct", "tolerance": 0.01}, "tolerance needs method="),
        ({"tolerance": 0}, "use 1e-6 to 0.1"),
        ({"method": "fmm", "integrator": "hermite"}, "need direct sums"),
    ],
)
def test_options_that_disagree_are_refused(options, says):
    with pytest.raises(pentad.ArgumentError, match=says):
        nbody.Simulation(*CLUSTER, dt=0.01, **options)
