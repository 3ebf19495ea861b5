"""pentad.nbody, against NumPy's sums and known orbits."""

import math

import numpy as np
import pytest
from oracles import gravity, noise, relative_error

import pentad
from pentad import nbody


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("precision", "bound"), [("f64", 1e-14), ("f32", 2e-6)])
def test_forces_follow_the_law(backend, dimensions, precision, bound):
    x, m = noise(150, dimensions, dtype="f4").astype(float), np.arange(150) % 7
    options = {"G": 6.5, "softening": 0.125, "precision": precision, "backend": backend}
    a, phi = nbody.forces(x, m, **options, potentials=True, verify=True)
    assert pentad.last_report().verify.bound == bound
    expected = gravity(x, m, 6.5, 0.125)
    assert relative_error(a, expected[0]) < bound
    assert relative_error(phi, expected[1]) < bound

    with nbody.Plan(150, dimensions=dimensions, **options) as plan:
        assert plan.backend == backend
        out = np.empty_like(x)
        assert plan.forces(x, m, out=out) is out
        assert np.array_equal(out, nbody.forces(x, m, **options))


def test_a_kept_plan_never_serves_other_options(backend):
    x = noise(6, 3)
    for count, G, softening in [(6, 1, 0), (6, 2, 0), (6, 2, 0.5), (5, 2, 0.5), (6, 1, 0)]:
        got = nbody.forces(x[:count], 1, G=G, softening=softening, backend=backend)
        assert relative_error(got, gravity(x[:count], 1, G, softening)[0]) < 1e-14


def test_lists_float32_and_no_bodies(backend):
    assert nbody.forces([[0, 0], [2, 0]], [4, 8], backend=backend).tolist() == [[2, 0], [-1, 0]]
    assert nbody.forces(noise(4, 3, dtype="f4"), 1, backend=backend).dtype == np.float32
    assert nbody.forces(np.empty((0, 3)), [], backend=backend).shape == (0, 3)


def test_energy(backend):
    bodies = [[0, 0], [2, 0]], [[0, 1], [0, -3]], [4, 8]
    energy = nbody.energy(*bodies, G=2, backend=backend, verify=True)
    assert (energy.kinetic, energy.potential, energy.total) == (38, -32, 6)
    assert nbody.Simulation(*bodies, dt=1, G=2, backend=backend).energy() == energy


def test_a_circular_orbit_closes(backend):
    x, v = np.array([[0.0, 0], [1, 0]]), np.array([[0.0, 0], [0, 1]])
    end = nbody.run(x, v, [1, 0], dt=math.tau / 2000, steps=2000, backend=backend, verify=True)
    assert (end.steps, end.density, end.density_sum) == (2000, None, None)
    assert end.positions.flags.writeable
    assert end.time == pytest.approx(math.tau)
    assert 0 < np.abs(end.positions - x).max() < 1e-4  # Second order: some dt^2.


@pytest.mark.parametrize(
    ("integrator", "x"), [("leapfrog", 2.375), ("euler", 2.5), ("symplectic-euler", 2.25)]
)
def test_one_step_of_each_integrator(integrator, x, backend):
    bodies = [[0, 0], [2, 0]], [[0, 0], [1, 0]], [4, 0]
    end = nbody.run(*bodies, dt=0.5, steps=1, integrator=integrator, backend=backend)
    assert end.positions[1, 0] == x


def test_a_simulation_in_parts_is_a_run_and_maps_its_bodies(backend):
    bodies = nbody.make("plummer", 128, seed=3)
    options = {
        "dt": 0.01,
        "softening": 0.1,
        "density": 3,
        "box": (-1, 2, -2, 1),
        "backend": backend,
    }
    simulation, maps = nbody.Simulation(*bodies, **options), []
    for _ in range(4):
        simulation.advance(verify=True)
        x, y, _ = simulation.positions.T
        maps.append(np.histogram2d(y, x, 3, [(-2, 1), (-1, 2)])[0] / 128)
        assert np.array_equal(simulation.density, maps[-1])
    assert (simulation.steps, simulation.time, simulation.backend) == (4, 0.04, backend)

    end = nbody.run(*bodies, steps=4, **options)
    assert np.array_equal(end.velocities, simulation.velocities)
    assert np.array_equal(end.density_sum, sum(maps))


def test_models():
    cluster = nbody.make("plummer", 2000, seed=2**64 - 1)
    assert nbody.energy(*cluster).total == pytest.approx(-0.25, abs=0.03)
    assert not np.array_equal(cluster.positions, nbody.make("plummer", 2000).positions)
    square = nbody.make("square", n=50)
    assert 0 <= square.positions.min() < square.positions.max() < 1
    assert not square.velocities.any()


def test_a_closed_simulation_says_so():
    with nbody.Simulation(*nbody.make("square", 3), dt=1) as simulation:
        simulation.close()
    with pytest.raises(pentad.ArgumentError, match="this Simulation is closed"):
        simulation.advance()


X = noise(4, 3)


@pytest.mark.parametrize(
    ("call", "error", "says"),
    [
        (lambda: nbody.forces(X.T, 1), pentad.ArgumentError, r"positions has shape \(3, 4\)"),
        (lambda: nbody.forces(X, [1, 2]), pentad.ArgumentError, r"masses has shape \(2\)"),
        (lambda: nbody.forces(X, -1), pentad.DataError, "body 0 has a negative mass"),
        (lambda: nbody.forces(0 * X, 1), pentad.DataError, "bodies 0 and 1 are at one point"),
        (lambda: nbody.forces(X, 1, softening=-1), pentad.ArgumentError, "softening is -1"),
        (lambda: nbody.forces(X, 1, G="1"), TypeError, "G is '1'; use a real number"),
        (lambda: nbody.energy(X, X[:2], 1), pentad.ArgumentError, "velocities has shape"),
        (lambda: nbody.Plan(5).forces(X, [1] * 4), pentad.ArgumentError, r"it must be \(5, 3\)"),
        (lambda: nbody.Plan(5, dimensions=4), pentad.ArgumentError, "dimensions is 4"),
        (lambda: nbody.run(X, X, 1, dt=0, steps=1), pentad.ArgumentError, "keyword is dt"),
        (lambda: nbody.run(X, X, 1, dt=1, steps=-1), pentad.ArgumentError, "steps is -1"),
        (lambda: nbody.Simulation(X, X, 1, dt=1, box=(0, 1)), pentad.ArgumentError, "density="),
        (lambda: nbody.Simulation(X, X, 1, dt=1, density=0), ValueError, "keyword is density"),
        (lambda: nbody.forces(X, 1, G=0), pentad.ArgumentError, "keyword is G"),
        (lambda: nbody.Simulation(X, X, 1, dt=1).velocities.fill(0), ValueError, "read-only"),
        (lambda: nbody.Plan(5, gpu=-1), pentad.ArgumentError, "gpu is -1"),
        (lambda: nbody.make("disc", 5), pentad.ArgumentError, "use 'plummer' or 'square'"),
        (lambda: nbody.make("square", 5, seed=-1), pentad.ArgumentError, "seed is -1"),
    ],
)
def test_mistakes_are_named(call, error, says):
    with pytest.raises(error, match=says):
        call()
