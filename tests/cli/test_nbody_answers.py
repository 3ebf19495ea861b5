"""pentad nbody run against known orbits and other codes' results."""

import numpy as np
import pytest
from nbody_runs import make, run
from resources import too_large_to_sanitize


def test_the_figure_eight_returns_after_a_period(pentad):
    start = np.load(pentad.folder / make(pentad, "figure-eight"))
    result, end = run(pentad, "start.npy", "--integrator", "adaptive", "--until", 6.32591398)
    assert end == pytest.approx(start, abs=4e-8)
    assert result["energy"] == pytest.approx(-1.287141991766, abs=1e-12)
    assert result["time"] == 6.32591398
    assert result["energy_error"] <= 1e-14


@pytest.mark.parametrize("sign", [1, -1])
def test_an_eccentric_binary_follows_keplers_equation_both_ways(pentad, sign):
    make(pentad, "kepler", "--eccentricity", 0.9)
    _, end = run(pentad, "start.npy", "--integrator", "adaptive", "--until", sign)
    expected = [-1.18718846634586, sign * 0.41752763873976]
    assert end[1, 1:3] - end[0, 1:3] == pytest.approx(expected, abs=2e-14)


def test_the_pythagorean_problem(pentad):
    _, end = run(pentad, make(pentad, "pythagorean"), "--integrator", "adaptive", "--until", 10)
    places = [[0.778480410, 0.141392300], [-2.025092478, 0.097219384], [1.152985736, -0.162610887]]
    assert end[:, 1:3] == pytest.approx(np.array(places), abs=1e-9)


def test_the_outer_solar_system(pentad):
    options = ["--G", 2.95912208286e-4, "--integrator", "adaptive", "--until", 200000]
    result, end = run(pentad, make(pentad, "outer-solar-system"), *options)
    places = [
        [1.23584254, -0.48994382, -0.24610536],
        [2.61107957, -5.07952550, -2.24472068],
        [-7.66913625, -4.05205225, -1.33111567],
        [-5.82474395, 15.33717375, 6.78246341],
        [20.66398025, 20.58295604, 7.89479541],
        [36.56695070, -13.76768440, -15.04346922],
    ]
    assert end[:, 1:4] == pytest.approx(np.array(places), abs=1e-8)
    assert result["energy"] == pytest.approx(-3.215453183208e-8, abs=1e-20)


@too_large_to_sanitize
def test_hermite_keeps_the_energy_of_an_unsoftened_cluster(pentad, data, tuned_backend):
    options = ["--integrator", "hermite", "--until", 10, "--backend", tuned_backend]
    result, _ = run(pentad, data / "nbody/nbabel_input1k.txt", *options)
    assert (result["time"], result["softening"]) == (10, 0)
    assert result["energy_error"] <= 1e-5


@too_large_to_sanitize
def test_the_king_model_has_pkdgravs_kinetic_energy(pentad, data, tuned_backend):
    # Steps of 1/8, 1/16 and 1/32 give 32.234, 32.285 and 32.297, so these eight suffice.
    options = ["--dt", 1 / 8, "--until", 1, "--precision", "f32", "--backend", tuned_backend]
    result, _ = run(pentad, data / "nbody/king_soft.tipsy", *options)
    assert (result["kernel"], result["softening_from"]) == ("spline", "file")
    assert result["kinetic_energy"] == pytest.approx(32.30355, rel=0.005)
