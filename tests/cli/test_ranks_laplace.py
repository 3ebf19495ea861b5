"""pentad-mpi laplace: an axis of a tortuosity for each rank, and sweeps in slabs."""

import gzip

import numpy as np
import pytest
from resources import not_sanitized, peak_bytes

# ---- Tortuosity ----

TORTUOSITY = ("laplace", "tortuosity", "pores.npy", "--phase", 1)


def save_pores(pentad, shape=(18, 20, 22)):
    pores = (np.random.default_rng(1).random(shape) < 0.7).astype(np.uint8)
    np.save(pentad.folder / "pores.npy", pores)
    return pores


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_axes_are_dealt_round_the_ranks(pentad, mpi, tuned_backend, ranks):
    pores = save_pores(pentad)
    pores[:, 7] = 0
    np.save(pentad.folder / "pores.npy", pores)
    result = mpi(ranks).matches_pentad(*TORTUOSITY, "--verify", "--backend", tuned_backend)
    assert [axis for axis, cause in result["blockage"].items() if cause] == ["y"]
    assert result["verify"]["passed"]


@pytest.mark.parametrize(("shape", "idle"), [((18, 20, 22), "1 rank"), ((30, 40), "2 ranks")])
def test_ranks_without_an_axis_idle(pentad, mpi, shape, idle):
    save_pores(pentad, shape)
    assert mpi(4).matches_pentad(*TORTUOSITY, ignoring=["notes"])["notes"] == [
        f"each of the {len(shape)} axes takes one rank, so {idle} stayed idle"
    ]


def test_the_first_axis_that_does_not_converge_speaks(pentad, mpi):
    """x is blocked and so needs no solve. The leader then fails along z, and rank 1 along y."""
    pores = save_pores(pentad)
    pores[:, :, 0] = 0
    np.save(pentad.folder / "pores.npy", pores)
    command = [*TORTUOSITY, "--max-iterations", 1, "--tolerance", 1e-12]
    alone = pentad.fails(*command, status=3, says="along y")
    mpi(2).fails(*command, status=3, says=alone.stderr)


def test_one_solve_is_not_distributed(pentad, mpi):
    save_pores(pentad)
    mpi(2).fails(*TORTUOSITY, "--axis", "z", status=2, says=["multigrid solve", "not distributed"])
    mpi(1).matches_pentad(*TORTUOSITY, "--axis", "z", "-o", "u.npy", files=["u.npy"])


# ---- Sweeps ----


def noise(*shape):
    return np.random.default_rng(2).normal(0, 100, shape)


def relaxes_as_pentad(ranks, name, *options, files=("u.npy", "u.csv")):
    outputs = [word for file in files for word in ("-o", file)]
    command = ["laplace", "relax", name, "--sweeps", 61, "--verify", *outputs, *options]
    assert ranks.matches_pentad(*command, files=files)["verify"]["passed"]


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_slabs_give_the_same_files(pentad, mpi, tuned_backend, ranks):
    np.save(pentad.folder / "grid.npy", noise(203, 77).astype(np.float32))
    files = ["u.npy", "u.csv", "u.png", "u.svg"]
    relaxes_as_pentad(mpi(ranks), "grid.npy", "--backend", tuned_backend, files=files)


GRIDS = {
    "Fortran order": np.asfortranarray(noise(50, 31)),
    "big-endian": noise(50, 31).astype(">i2"),
    "both": np.asfortranarray(noise(50, 31).astype(">f4")),
    "more ranks than rows": np.asfortranarray(noise(2, 31)),
    "a vector": noise(31).astype(">f8"),
    "several pieces": noise(1001, 500),
}


@pytest.mark.parametrize("kind", GRIDS)
def test_any_array_is_split(pentad, mpi, kind):
    np.save(pentad.folder / "grid.npy", GRIDS[kind])
    relaxes_as_pentad(mpi(3), "grid.npy")


def test_a_gzipped_table_is_split(pentad, mpi):
    with gzip.open(pentad.folder / "grid.csv.gz", "wt") as stream:
        np.savetxt(stream, noise(20, 3), delimiter=",", header="a,b,c", comments="")
    relaxes_as_pentad(mpi(3), "grid.csv.gz", "--precision", "f32")


def test_a_bad_cell_is_named_in_the_whole_grid(pentad, mpi):
    grid = noise(90, 10)
    grid[77, 5] = np.nan
    np.save(pentad.folder / "grid.npy", grid)
    command = ["laplace", "relax", "grid.npy", "--sweeps", 5, "-o", "u.npy"]
    mpi(3).fails(*command, says="grid.npy: grid[77, 5] is NaN")


@not_sanitized
@pytest.mark.parametrize(("dtype", "order"), [("<f4", "C"), (">f4", "F")])
def test_a_rank_holds_only_its_slab(pentad, mpi, dtype, order):
    np.save(pentad.folder / "grid.npy", np.ones((6000, 6000), dtype, order))
    command = ["laplace", "relax", "grid.npy", "--sweeps", 50, "-o", "u.npy"]
    command += ["--backend", "cpu", "--threads", 1]
    assert peak_bytes(mpi(4), *command) <= 0.4 * peak_bytes(pentad, *command)
