"""pentad.nbody's integrators against known orbits and SciPy's, and its checkpoints."""

import copy
import math
import os
import pickle

import numpy as np
import pytest
from command import command
from oracles import gravity, relative_error

import pentad
from pentad import nbody

STEPPINGS = {
    "leapfrog": {"dt": 1 / 64},
    "euler": {"dt": 1 / 64},
    "symplectic-euler": {"dt": 1 / 64},
    "hermite": {},
    "adaptive": {},
}
CLUSTER = nbody.make("plummer", 24, seed=2)


def kepler_position(eccentricity, time):
    anomaly = math.pi * math.copysign(1, time)
    for _ in range(50):
        anomaly -= (anomaly - eccentricity * math.sin(anomaly) - time) / (
            1 - eccentricity * math.cos(anomaly)
        )
    return [math.cos(anomaly) - eccentricity, math.sqrt(1 - eccentricity**2) * math.sin(anomaly), 0]


def kepler_error(time, start_time=0.0, **options):
    binary = nbody.make("kepler", eccentricity=0.9)
    end = nbody.run(*binary, until=start_time + time, start_time=start_time, **options)
    assert end.time == start_time + time
    return np.abs(np.diff(end.positions, axis=0) - kepler_position(0.9, time)).max()


@pytest.mark.parametrize("time", [1, -2.5])
def test_an_eccentric_binary_follows_keplers_equation_either_way(backend, time):
    assert kepler_error(time, 8, integrator="adaptive", backend=backend, verify=True) < 1e-13
    assert kepler_error(time, integrator="hermite", eta=0.001, backend=backend, verify=True) < 1e-6


def test_eta_and_step_tolerance_set_the_steps():
    def steps(**options):
        return nbody.run(*nbody.make("kepler"), until=60, **options).steps

    fine, coarse = (steps(integrator="hermite", eta=eta) for eta in (0.001, 0.016))
    assert fine / coarse == pytest.approx(16 ** (1 / 2), rel=0.1)
    fine, coarse = (steps(integrator="adaptive", step_tolerance=t) for t in (1e-10, 1e-6))
    assert fine / coarse == pytest.approx(1e4 ** (1 / 7), rel=0.1)


@pytest.mark.parametrize(
    ("options", "bound"),
    [
        ({"integrator": "adaptive"}, 1e-11),
        ({"integrator": "hermite", "eta": 0.001}, 1e-7),
        ({"integrator": "leapfrog", "dt": 0.0007}, 1e-5),
    ],
    ids=str,
)
def test_a_softened_cluster_moves_as_scipy_says(options, bound):
    integrate = pytest.importorskip("scipy.integrate", reason="scipy is not installed")
    x, v, m = CLUSTER

    def rates(_, state):
        at, moving = state.reshape(2, -1, 3)
        return np.ravel([moving, gravity(at, m, 2.5, 0.2)[0]])

    right = integrate.solve_ivp(rates, (0, 0.5), np.ravel([x, v]), "DOP853", rtol=1e-13, atol=1e-13)
    end = nbody.run(x, v, m, until=0.5, G=2.5, softening=0.2, **options)
    assert relative_error(np.ravel([end.positions, end.velocities]), right.y[:, -1]) < bound


def test_the_named_problems_end_where_they_are_known_to():
    eight = nbody.make("figure-eight")
    end = nbody.run(*eight, integrator="adaptive", until=6.32591398)
    assert np.abs(end.positions - eight.positions).max() < 4e-8

    planets = nbody.make("outer-solar-system")
    end = nbody.run(*planets, integrator="adaptive", until=200_000, G=nbody.SOLAR_GRAVITY)
    assert end.positions[1] == pytest.approx([2.61107957, -5.07952550, -2.24472068], abs=1e-8)


def test_a_simulation_tells_what_it_was_given(backend):
    x, v, m = CLUSTER
    law = {"G": 3.0, "softening": np.linspace(0.1, 0.2, 24), "kernel": "spline"}
    given = law | {"integrator": "hermite", "dt": 0.25, "start_time": -2.0, "backend": backend}
    simulation = nbody.Simulation(x, v, m, **given)
    simulation.advance_to(-1.5)
    for each in simulation, copy.copy(simulation):
        for name, value in (given | {"masses": m, "time": -1.5, "precision": "f64"}).items():
            assert np.array_equal(getattr(each, name), value), name
        assert each.steps < each.body_steps < 24 * each.steps
        potentials = nbody.forces(each.positions, m, **law, potentials=True)[1]
        assert relative_error(each.potentials(), potentials) < 1e-14


def test_a_simulation_turns_round(backend):
    simulation = nbody.Simulation(*CLUSTER, dt=1 / 64, softening=0.1, backend=backend)
    simulation.advance_to(0.5)
    simulation.advance_to(0)
    assert (simulation.time, simulation.start_time, simulation.dt) == (0, 0.5, -1 / 64)
    assert relative_error(simulation.positions, CLUSTER.positions) < 1e-14


@pytest.mark.parametrize("integrator", STEPPINGS)
def test_every_kind_of_checkpoint_goes_on_with_the_same_bits(integrator, backend, tmp_path):
    options = STEPPINGS[integrator] | {"integrator": integrator, "softening": 0.1}
    unbroken = nbody.run(*CLUSTER, until=0.7, **options, backend=backend)
    simulation = nbody.Simulation(*CLUSTER, **options, backend=backend)
    simulation.advance_to(0.3)
    simulation.save(tmp_path / "run.checkpoint")
    for each in [
        nbody.Simulation.load(str(tmp_path / "run.checkpoint")),
        nbody.Simulation.from_bytes(bytearray(simulation.to_bytes())),
        pickle.loads(pickle.dumps(simulation)),
        simulation,
    ]:
        assert each.time == 0.3
        each.advance_to(0.7, verify=True)
        assert (each.steps, each.body_steps) == (unbroken.steps, unbroken.body_steps)
        assert np.array_equal(each.velocities, unbroken.velocities)


def test_a_checkpoint_keeps_the_sum_of_maps(backend):
    grid = {"box": (-1, 1), "view": "yz", "weight": "number"}
    simulation = nbody.Simulation(*CLUSTER, dt=0.1, density=(2, 3), **grid, backend=backend)
    maps = []
    for _ in range(3):
        simulation = copy.deepcopy(simulation)
        simulation.advance()
        maps.append(nbody.density(simulation.positions, 1, (2, 3), **grid))
    assert simulation.density_sum == pytest.approx(sum(maps), rel=1e-15)


def test_a_failed_save_spares_the_last_checkpoint(program):
    printed = program("""
        import errno, os, resource, pentad
        simulation = pentad.nbody.Simulation(*pentad.nbody.make("plummer", 50), dt=0.01)
        simulation.save("saved")
        simulation.advance()
        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, most))
        try:
            simulation.save("saved")
        except OSError as error:
            print(errno.errorcode[error.errno], error.filename)
        print(pentad.nbody.Simulation.load("saved").steps, sorted(os.listdir()))
        """)
    assert printed == "EFBIG saved\n0 ['program.py', 'saved']\n"


def test_saving_follows_a_link_and_replaces_only_files(tmp_path):
    simulation = nbody.Simulation(*CLUSTER, dt=1)
    os.symlink("target", tmp_path / "link")
    simulation.save(tmp_path / "link")
    assert (tmp_path / "target").read_bytes() == simulation.to_bytes()
    with pytest.raises(pentad.ArgumentError, match="not a regular file"):
        simulation.save(tmp_path)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-99] + bytes(99)])
def test_a_damaged_checkpoint_is_named(tmp_path, damage):
    (tmp_path / "bad").write_bytes(damage(nbody.Simulation(*CLUSTER, dt=1).to_bytes()))
    with pytest.raises(pentad.DataError, match=r"/bad: .*checkpoint"):
        nbody.Simulation.load(tmp_path / "bad")


def test_the_command_and_the_package_go_on_from_each_others_checkpoints(tmp_path):
    x, v, m = CLUSTER
    np.save(tmp_path / "cluster.npy", np.column_stack([m, x, v]))
    run = "nbody", "run", tmp_path / "cluster.npy", "--integrator=hermite", "--backend=cpu"
    command(*run, "--until=0.3", "--checkpoint", tmp_path / "run.checkpoint")
    command(*run, "--until=0.7", "-o", tmp_path / "end.npy")
    simulation = nbody.Simulation.load(tmp_path / "run.checkpoint")
    simulation.advance_to(0.7)
    assert np.array_equal(simulation.positions, np.load(tmp_path / "end.npy")[:, 1:4])

    simulation.advance_to(0.8)
    simulation.save(tmp_path / "ours.checkpoint")
    command(
        "nbody", "resume", tmp_path / "ours.checkpoint", "--until=1", "-o", tmp_path / "end.npy"
    )
    simulation.advance_to(1)
    assert np.array_equal(simulation.positions, np.load(tmp_path / "end.npy")[:, 1:4])


def test_a_view_from_any_direction_is_the_commands(tmp_path):
    x, v, m = nbody.make("plummer", 300)
    np.save(tmp_path / "cluster.npy", np.column_stack([m, x, v]))
    grid = "--density=7,5", "--box=-1,1,-2,2,0,3", "--view=35,-20"
    run = "nbody", "run", tmp_path / "cluster.npy", "--dt=1", "--steps=0"
    command(*run, *grid, "-o", f"density={tmp_path / 'map.npy'}")
    ours = nbody.density(x, m, (7, 5), box=(-1, 1, -2, 2, 0, 3), view=(35, -20))
    assert np.array_equal(ours, np.load(tmp_path / "map.npy"))
