"""The errors that compare measures, and how much of them it allows."""

import numpy as np
import pytest
from verdicts import between, verdict


@pytest.fixture
def grid():
    return np.random.default_rng(1).random((40, 50)) + 0.5


@pytest.mark.parametrize("threads", [1, 3])
def test_the_figures_are_numpys(pentad, threads):
    rng = np.random.default_rng(2)
    right = rng.standard_normal((500, 700))
    mine = right + 1e-3 * rng.standard_normal(right.shape)
    report = between(pentad, mine, right, "--tolerance", 2e-3, "--threads", threads)
    errors = abs(mine - right)
    relative = errors / np.maximum(abs(right), abs(right).mean())
    assert report["largest_error"] == errors.max()
    assert report["rms_error"] == pytest.approx(np.sqrt((errors**2).mean()), rel=1e-12)
    assert report["largest_relative_error"] == pytest.approx(relative.max(), rel=1e-12)
    assert report["beyond_tolerance"] == (relative > 2e-3).sum() > 0
    worst = [divmod(int(at), 700) for at in np.argsort(-relative.ravel())[:5]]
    assert [(tuple(w["index"]), w["mine"], w["right"]) for w in report["worst"]] == [
        (index, mine[index], right[index]) for index in worst
    ]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_units_in_the_last_place_count_the_numbers_between(pentad, dtype):
    limits = np.finfo(dtype)
    starts = [1, 2 - 3 * limits.eps, -7.3, -2 * limits.smallest_subnormal, limits.max / 2]
    right = np.array(starts, dtype)
    mine = right.copy()
    for k, steps in enumerate([1, 6, 40, 5, 3]):
        for _ in range(steps):
            mine[k] = np.nextafter(mine[k], np.array(np.inf, dtype))
    report = between(pentad, mine, right)
    assert {w["index"][0]: w["ulps"] for w in report["worst"]}.items() >= {
        0: 1,
        1: 6,
        2: 40,
        4: 3,
    }.items()
    assert report["largest_ulps"] == 40
    assert between(pentad, mine[3], right[3])["largest_ulps"] == 5


@pytest.mark.parametrize(("dtype", "limit"), [("f2", 9.8e-3), ("f4", 2.4e-5), ("f8", 3.7e-11)])
def test_the_default_tolerance_is_the_coarser_types(pentad, grid, dtype, limit):
    assert between(pentad, (grid * (1 + 0.8 * limit)).astype(dtype), grid)["names"] == ["rounding"]
    report = between(pentad, grid, (grid * (1 + 1.2 * limit)).astype(dtype))
    assert not report["passed"]
    assert report["tolerance"] == pytest.approx(limit, rel=0.02)


def test_the_tolerance_decides_the_status_and_rounding_the_diagnosis(pentad, grid):
    strict = between(pentad, grid.astype("f4"), grid, "--tolerance", 0)
    assert (strict["passed"], strict["names"]) == (False, ["rounding"])
    loose = between(pentad, grid * 1.01, grid, "--tolerance", 0.02)
    assert (loose["passed"], loose["names"]) == (True, [])


def test_float32_values_in_a_wider_file_are_known(pentad, grid):
    assert between(pentad, grid.astype("f4").astype("f8"), grid)["type"] == "float32"
    halves = np.rint(2 * grid) / 2
    assert not between(pentad, halves, halves + 1e-7)["passed"]


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_the_last_bit_of_an_id_counts(pentad, dtype):
    right = np.iinfo(dtype).max - np.arange(1, 100, dtype=dtype) * np.array(10**6, dtype)
    mine = right.copy()
    mine[17] -= np.array(1, dtype)
    report = between(pentad, mine, right)
    assert (report["tolerance"], report["beyond_tolerance"], report["largest_error"]) == (0, 1, 1)
    np.savetxt(pentad.folder / "mine.txt", mine, "%d")
    for file in ("mine.npy", "mine.txt"):
        lines = pentad.run("compare", file, "right.npy").stdout
        assert "1 of 99 values different" in lines
        assert str(mine[17]) in lines


def test_counts_in_float32_must_be_equal(pentad):
    right = np.arange(10**6, 10**6 + 50)
    assert not between(pentad, (right - (right == 10**6)).astype("f4"), right)["passed"]


def test_a_large_column_hides_no_error_in_a_small_one(pentad):
    right = np.random.default_rng(3).random((9, 7)) * [1e30, *[1e11] * 3, *[1e4] * 3]
    report = between(pentad, right * [1, 1, 1, 1, 1, 1, 1.001], right)
    assert (report["beyond_tolerance"], report["names"]) == (9, ["component"])


@pytest.mark.parametrize("shape", [(100, 10), (2, 50, 7), (100, 20)])
def test_nor_does_one_in_a_wide_or_stacked_table(pentad, shape):
    right = np.random.default_rng(3).random(shape) + 1
    right[..., 0] *= 1e30
    mine = right.copy()
    mine[..., 5] *= 1.001
    assert between(pentad, mine, right)["beyond_tolerance"] == 100


def test_each_of_many_named_columns_has_its_own_size(pentad):
    right = np.random.default_rng(3).random((30, 20)) * np.logspace(0, 30, 20)
    names = np.array([f"c{k}" for k in range(20)])
    for file, values, order in [("a.csv", right, np.s_[:]), ("b.csv", right + 1e-3, np.s_[::-1])]:
        header = ",".join(names[order])
        np.savetxt(pentad.folder / file, values[:, order], "%.17g", ",", header=header, comments="")
    report = verdict(pentad, "compare", "b.csv", "a.csv")
    assert (report["passed"], report["worst"][0]["index"][1]) == (False, 0)
    assert report["largest_relative_error"] < 0.01


@pytest.mark.parametrize("marker", [-9999, np.finfo("f4").max])
@pytest.mark.parametrize("share", [0.001, 0.9])
def test_a_marker_for_no_data_hides_no_error(pentad, grid, marker, share):
    is_void = np.random.default_rng(3).random(grid.shape) < share
    mine, right = (np.where(is_void, marker, grid * k).astype("f4") for k in (1.0001, 1))
    assert between(pentad, mine, right)["beyond_tolerance"] == (~is_void).sum() < grid.size


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_forces_that_cancel_by_symmetry_are_no_errors(pentad, dtype):
    corners = np.exp(0.5j * np.pi * np.arange(4)).view("f8").reshape(4, 2)
    np.save(pentad.folder / "bodies.npy", np.c_[np.ones(4), corners, np.zeros((4, 4))])
    pull = -(0.5**0.5 + 0.25) * np.c_[np.rint(corners), np.zeros(4)]
    np.save(pentad.folder / "mine.npy", pull.astype(dtype))
    assert verdict(pentad, "nbody", "forces", "bodies.npy", "--compare", "mine.npy")["passed"]


def test_a_pair_that_float32_moves_passes_in_that_precision(pentad):
    x = np.array([1.1, 1.1001])
    np.save(pentad.folder / "bodies.npy", np.c_[np.ones(2), x, np.zeros((2, 5))])
    pull = np.diff(x.astype("f4"))[0] ** -2
    np.save(pentad.folder / "mine.npy", np.array([[pull, 0, 0], [-pull, 0, 0]], "f4"))
    command = ["nbody", "forces", "bodies.npy", "--compare", "mine.npy"]
    assert not verdict(pentad, *command)["passed"]
    assert verdict(pentad, *command, "--precision", "f32")["passed"]


def test_an_offsets_rounding_in_the_other_bins_gets_a_hint(pentad):
    signal = 1e5 + np.random.default_rng(3).standard_normal(256)
    between(pentad, np.fft.fft(signal.astype("f4")).astype("c8"), np.fft.fft(signal))
    assert "as in a Fourier transform" in pentad.run("compare", "mine.npy", "right.npy").stdout


def test_a_float32_that_is_whole_by_chance_is_no_count(pentad):
    assert between(pentad, np.float32(8388610), np.float32(8388612))["names"] == ["rounding"]
    assert verdict(pentad, "compare", "-", "right.npy", stdin="8388610\n")["passed"]
    assert not between(pentad, np.float32([3, 8388610]), np.float32([3, 8388612]))["passed"]


def test_subnormal_values_may_round_but_not_vanish(pentad, grid):
    assert between(pentad, (grid * 1e-41).astype("f4"), grid * 1e-41)["passed"]
    assert not between(pentad, (grid * 1e-50).astype("f4"), grid * 1e-50)["passed"]


def test_nans_and_infinities_agree_only_with_their_like(pentad):
    right = np.array([np.nan, np.inf, -np.inf, 1.5, 1e308])
    assert between(pentad, right, right)["different"] == 0
    for k, other in enumerate([0, -np.inf, np.nan, np.nan, np.inf]):
        mine = right.copy()
        mine[k] = other
        report = between(pentad, mine, right, "--tolerance", 1e300)
        assert (report["passed"], report["not_finite"]) == (False, 1)
        assert report["worst"][0]["index"] == [k]
    assert not between(pentad, -right[3:], right[3:])["passed"]
    assert not between(pentad, complex(np.inf, -np.inf), complex(np.nan))["passed"]


def test_any_error_counts_against_zeros(pentad):
    assert not between(pentad, np.full(9, 1e-30), np.zeros(9))["passed"]
    assert between(pentad, np.zeros((0, 3)), np.zeros((0, 3)))["passed"]
