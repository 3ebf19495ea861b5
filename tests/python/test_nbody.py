"""pentad.nbody, against NumPy's sums and known orbits."""

import math
import pickle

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


def softened_gravity(x, m, targets, lengths, kernel):
    """At the targets, with a length for each pair. A body at a target itself is left out."""
    apart = x[None] - targets[:, None]
    r = np.linalg.norm(apart, axis=-1)
    r[r == 0] = 1e300 ** (1 / 6)
    if kernel == "plummer":
        pull, depth = (r**2 + lengths**2) ** -1.5, (r**2 + lengths**2) ** -0.5
    else:  # From the mass of the spline's cloud within and beyond each distance.
        h, inner, outer = 2.8 * lengths, np.zeros_like(r), np.zeros_like(r)
        s = np.polynomial.Polynomial([0, 1])
        for cloud, low, high in (1 - 6 * s**2 + 6 * s**3, 0, 0.5), (2 * (1 - s) ** 3, 0.5, 1):
            mass, moment = (32 * cloud * s**2).integ(lbnd=low), (32 * cloud * s).integ(lbnd=high)
            inner += mass(np.clip(r / h, low, high))
            outer -= moment(np.clip(r / h, low, high))
        pull, depth = inner / r**3, inner / r + outer / h
    return ((m * pull)[..., None] * apart).sum(1), -(m * depth).sum(1)


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
def test_a_pair_takes_the_larger_softening_and_a_point_the_bodys(backend, kernel):
    x, points = np.split(noise(100, 3), [70])
    m, lengths = np.arange(70) % 5, np.linspace(0.05, 0.8, 70)
    options = {"softening": lengths, "kernel": kernel, "backend": backend}
    on_bodies = softened_gravity(x, m, x, np.maximum.outer(lengths, lengths), kernel)
    on_points = softened_gravity(x, m, points, lengths, kernel)
    checked = {"potentials": True, "verify": True}
    with nbody.Plan(70, **options) as plan:
        for got, expected in [
            (nbody.forces(x, m, **options, **checked), on_bodies),
            (plan.forces(x, m, **checked), on_bodies),
            (nbody.field(x, m, points, **options, **checked), on_points),
            (plan.field(x, m, points, **checked), on_points),
        ]:
            # The oracle's polynomials cancel a digit or two.
            assert max(map(relative_error, got, expected)) < 1e-13
    assert nbody.energy(x, x, m, **options).potential == pytest.approx(m @ on_bodies[1] / 2)
    assert nbody.field(x, m, points[:0], **options).shape == (0, 3)


def test_a_kept_plan_sees_softenings_that_changed_in_place(backend):
    x, lengths = noise(6, 3), np.ones(6, np.float32)
    for length in 0.5, 0.25:
        lengths[:] = length
        got = nbody.forces(x, 1, softening=lengths, backend=backend)
        assert relative_error(got, gravity(x, 1, softening=length)[0]) < 1e-14
    assert np.array_equal(*(nbody.forces(x, 1, softening=s) for s in (0.25, lengths[0])))


def test_totals_and_lagrangian_radii():
    x, v = np.split(noise(400, 3) + 2, 2)
    m = 1.0 + np.arange(200) % 3
    totals, center = nbody.measure(x, v, m), np.average(x, 0, m)
    assert totals.mass == m.sum()
    assert totals.center_of_mass == pytest.approx(center)
    assert totals.momentum == pytest.approx(m @ v)
    assert totals.angular_momentum == pytest.approx(m @ np.cross(x, v))
    assert totals.kinetic_energy == pytest.approx((m @ v**2).sum() / 2)
    drift = np.average(v, 0, m)
    assert totals.internal_kinetic_energy == pytest.approx((m @ (v - drift) ** 2).sum() / 2)

    for about, keywords in (center, {}), ((1, 2, 3), {"center": (1, 2, 3)}):
        radii = np.sort(np.repeat(np.linalg.norm(x - about, axis=1), m.astype(int)))
        expected = radii[np.ceil(np.array([0.1, 0.5, 0.9]) * len(radii)).astype(int) - 1]
        assert nbody.lagrangian_radii(x, m, **keywords) == pytest.approx(expected)
    assert nbody.lagrangian_radii([[0, 0], [3, 4]], 1, 1, center=(0, 0)) == 5


SLANT = [[0.6, 0.8, 0], [0, 0, 1], [0.8, -0.6, 0]]


@pytest.mark.parametrize(
    ("view", "axes"),
    [
        ("xy", np.eye(3)),
        ("zx", np.eye(3)[[2, 0, 1]]),
        ("xz", np.eye(3)[[0, 2, 1]]),
        ((-90, 90), np.eye(3)),
        ((0, 0), np.eye(3)[[1, 2, 0]]),
        (SLANT, SLANT),
    ],
)
def test_density_is_a_histogram_of_the_projected_box(view, axes):
    x, m = noise(900, 3), np.arange(900) % 4
    box = (-1, 2), (-2, 1), (0, 1.5)
    for weight, weights in ("mass", m), ("number", np.ones(900)):
        expected = np.histogramdd(x @ np.transpose(axes), (5, 3, 1), box, weights=weights)[0]
        got = nbody.density(x, m, (5, 3), box=np.ravel(box), view=view, weight=weight)
        assert got == pytest.approx(expected[..., 0].T / weights.sum(), rel=1e-14)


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


def test_galaxies_name_their_components():
    galaxy = nbody.make("galaxy", 1000, halo_mass=4, bulge_mass=0)
    assert np.bincount(galaxy.components, galaxy.masses) == pytest.approx([0, 4, 1])
    assert np.array_equal(pickle.loads(pickle.dumps(galaxy)).components, galaxy.components)
    assert galaxy._replace(masses=2 * galaxy.masses).components is galaxy.components
    assert nbody.make("square", 1).components is None

    x, v, m = merger = nbody.make("merger", 1000, inclinations=(180, 0))
    discs = np.split(np.flatnonzero(merger.components == 2), 2)
    spins = [nbody.measure(x[d] - x[d].mean(0), v[d], m[d]).angular_momentum[2] for d in discs]
    assert spins == pytest.approx([-1.7, 1.7], rel=0.2)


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
        (lambda: nbody.Simulation(X, X, 1, dt=1, density=2), pentad.ArgumentError, "give box="),
        (lambda: nbody.Simulation(X, X, 1, dt=1, density=0), ValueError, "density is 0"),
        (lambda: nbody.forces(X, 1, G=0), pentad.ArgumentError, "keyword is G"),
        (lambda: nbody.Simulation(X, X, 1, dt=1).velocities.fill(0), ValueError, "read-only"),
        (lambda: nbody.Plan(5, gpu=-1), pentad.ArgumentError, "gpu is -1"),
        (lambda: nbody.forces(X, 1, kernel="cubic"), ValueError, "use 'plummer' or 'spline'"),
        (lambda: nbody.forces(X, 1, softening=[1, 2]), ValueError, r"a number or \(4,\)"),
        (lambda: nbody.forces(X, 1, softening=[0, 0, -1, 0]), ValueError, "softening.*-1"),
        (lambda: nbody.field(X, 1, X[:, :2]), pentad.ArgumentError, r"must be \(m, 3\)"),
        (lambda: nbody.run(X, X, 1, dt=1), pentad.ArgumentError, "either steps= or until="),
        (lambda: nbody.run(X, X, 1, dt=1, steps=1, until=1), pentad.ArgumentError, "either"),
        (lambda: nbody.run(X, X, 1, until=1), pentad.ArgumentError, "'leapfrog' needs dt="),
        (lambda: nbody.run(X, X, 1, dt=1, until=math.nan), pentad.ArgumentError, "is nan"),
        (lambda: nbody.Simulation(X, X, 1, dt=1, eta=0.1), ValueError, "integrator='hermite'"),
        (lambda: nbody.Simulation(X, X, 1, integrator="hermite", eta=2), ValueError, "eta is 2"),
        (lambda: nbody.Simulation(X, X, 1, dt=1, start_time=math.inf), ValueError, "finite time$"),
        (
            lambda: nbody.density(X, 1, (2, 2, 2), box=(0, 1)),
            pentad.ArgumentError,
            r"cells is \(2, 2, 2\)",
        ),
        (lambda: nbody.density(X, 1, 2, box=(0, 1, 2)), pentad.ArgumentError, "box is"),
        (lambda: nbody.density(X, 1, 2, box=(0, 1), view="xx"), ValueError, "view is 'xx'"),
        (lambda: nbody.density(X, 1, 2, box=(0, 1), view=[0, 0, 1]), ValueError, "two angles"),
        (lambda: nbody.lagrangian_radii(X, 1, [0.5, 2]), ValueError, r"fractions\[1\] is 2"),
        (lambda: nbody.lagrangian_radii(X, 1, center=(0, 0)), ValueError, "use 3 coordinates"),
        (lambda: nbody.make("disc", 5), pentad.ArgumentError, "use 'plummer', 'square', 'galaxy'"),
        (lambda: nbody.make("galaxy"), pentad.ArgumentError, "'galaxy' needs n"),
        (lambda: nbody.make("kepler", 2), pentad.ArgumentError, "'kepler' takes no n"),
        (lambda: nbody.make("galaxy", 5, pericenter=1), ValueError, "takes no pericenter"),
        (lambda: nbody.make("galaxy", 5, disc_mass=0), pentad.ArgumentError, "disc_mass is 0"),
        (lambda: nbody.make("merger", 5, nodes=30), pentad.ArgumentError, "use two angles"),
        (lambda: nbody.make("square", 5, seed=-1), pentad.ArgumentError, "seed is -1"),
    ],
)
def test_mistakes_are_named(call, error, says):
    with pytest.raises(error, match=says):
        call()
