"""pentad.laplace, against NumPy's sweeps."""

import numpy as np
import pytest
from oracles import jacobi, noise

import pentad
from pentad.laplace import relax


@pytest.mark.parametrize(
    ("given", "precision", "expected"),
    [
        ("float64", None, "float64"),
        ("float32", None, "float32"),
        ("float16", None, "float32"),
        ("int16", None, "float64"),
        ("float32", "f64", "float64"),
        ("float64", "f32", "float32"),
    ],
)
def test_sweeps_have_numpys_bits_in_the_grids_precision(given, precision, expected, backend):
    grid = (100 * noise(33, 65)).astype(given)
    result = relax(grid, sweeps=17, precision=precision, backend=backend, verify=True)
    assert result.dtype == expected
    assert np.array_equal(result, jacobi(grid.astype(expected), 17))


def test_no_sweeps_give_a_copy_and_no_cells_an_empty_grid(backend):
    grid = noise(3, 4)
    copy = relax(grid, 0, backend=backend)
    assert np.array_equal(copy, grid)
    assert not np.shares_memory(copy, grid)
    assert relax(np.empty((0, 4)), 5, backend=backend, verify=True).shape == (0, 4)


def test_sweeps_in_place_are_verified_from_the_start(backend):
    grid = noise(20, 30)
    inside = grid[1:-1, 1:-1]
    assert relax(inside, 9, out=inside, backend=backend, verify=True) is inside
    expected = noise(20, 30)
    expected[1:-1, 1:-1] = jacobi(expected[1:-1, 1:-1], 9)
    assert np.array_equal(grid, expected)


def test_a_bad_cell_is_named_and_spoils_nothing(backend):
    grid = noise(5, 6)
    grid[3, 2] = np.inf
    before = grid.copy()
    with pytest.raises(pentad.DataError, match=r"grid\[3, 2\] is infinite"):
        relax(grid, 4, out=grid, backend=backend)
    assert np.array_equal(grid, before)


def test_mistakes_are_named():
    with pytest.raises(pentad.ArgumentError, match=r"grid has shape \(3\)"):
        relax([1, 2, 3], 1)
    with pytest.raises(pentad.ArgumentError, match="grid is of type complex128"):
        relax([[1j]], 1)
    with pytest.raises(pentad.ArgumentError, match="sweeps is 18446744073709551617"):
        relax([[1]], 2**64 + 1)
    with pytest.raises(pentad.ArgumentError, match="precision is 'f32', but out is float64"):
        relax([[1]], 1, precision="f32", out=np.empty((1, 1)))


def test_a_terrain_model(data, backend):
    heights = np.load(data / "laplace/jacksboro_dem.npy")
    result = relax(heights, sweeps=25, precision="f64", backend=backend)
    assert np.array_equal(result, jacobi(heights.astype(float), 25))


def test_fill_takes_masked_cells_for_voids():
    grid = np.ma.masked_equal(np.array([[1, -99, -99, 7]], np.int16), -99)
    assert pentad.laplace.fill(grid) == pytest.approx(np.array([[1, 3, 5, 7]]))


def test_the_default_residual_allows_for_rounding_and_a_given_one_does_not():
    chip = {"size": (50, 50), "source": 1, "side": {"all": ("robin", 1e-9, 0)}}
    found = pentad.laplace.solve(**chip, verify=True)
    assert found.residual > 1e-8
    assert found.potential.mean() == pytest.approx(12.5e9, rel=1e-6)
    with pytest.raises(pentad.NotConvergedError):
        pentad.laplace.solve(**chip, residual=1e-8)
