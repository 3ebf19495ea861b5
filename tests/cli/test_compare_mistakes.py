"""What docs/mistakes.md says of the faults that need no GPU."""

import numpy as np
import pytest

SOFTENING = 0.01


def outcome(pentad, mine, *command):
    np.save(pentad.folder / "mine.npy", mine)
    done = pentad.run(*command, "--compare", "mine.npy")
    return done.returncode, done.stdout


@pytest.fixture
def bodies(pentad):
    pentad("nbody", "make", "plummer", "-n", 300, "-o", "bodies.npy")
    return np.load(pentad.folder / "bodies.npy")


def pull(bodies, targets, softened=lambda d: (d * d).sum(-1, keepdims=True) + SOFTENING**2):
    apart = bodies[:, 1:4] - targets[..., None, 1:4]
    return (bodies[:, :1] * apart / softened(apart) ** 1.5).sum(-2)


def test_softening_each_axis_apart(pentad, bodies):
    forces = ["nbody", "forces", "bodies.npy", "--softening"]
    assert outcome(pentad, pull(bodies, bodies), *forces, SOFTENING)[0] == 0

    own_distances = pull(bodies, bodies, lambda d: d * d + SOFTENING**2)
    thrice = pull(bodies, bodies, lambda d: (d * d + SOFTENING**2).sum(-1, keepdims=True))
    for mine in (own_distances, thrice):
        status, lines = outcome(pentad, mine, *forces, SOFTENING)
        assert status == 3
        assert "900 of 900 values beyond" in lines
        assert "no known pattern fits\n  mind that the softening" in lines
    assert outcome(pentad, thrice, *forces, 3**0.5 * SOFTENING)[0] == 0


@pytest.mark.parametrize(("group", "first_wrong"), [(300, None), (1, "[1, "), (64, "[64, ")])
def test_moving_bodies_inside_the_force_loop(pentad, bodies, group, first_wrong):
    for first in range(0, len(bodies), group):
        moved = bodies[first : first + group]
        moved[:, 4:] += 0.01 * pull(bodies, moved)
        moved[:, 1:4] += 0.01 * moved[:, 4:]
    step = ["--integrator", "symplectic-euler", "--dt", 0.01, "--steps", 1]
    status, lines = outcome(
        pentad, bodies, "nbody", "run", "bodies.npy", "--softening", SOFTENING, *step
    )
    assert status == (3 if first_wrong else 0)
    if first_wrong:
        assert f"the first wrong value is at {first_wrong}" in lines
        assert "no known pattern fits" in lines


def neighbors(ids, level, root_type):
    """Of row-major ids in the first octant."""
    row = np.sqrt(ids.astype(root_type)).astype(np.int64)
    column, octant = ids - row * row, 4**level
    below = np.where(row == 2**level - 1, 4 * octant + ids + 2 * (row - column), ids + 2 * row + 2)
    return np.c_[
        np.where(column == 0, 3 * octant + ids + 2 * row, ids - 1),
        np.where(column == 2 * row, octant + row * row, ids + 1),
        np.where(column % 2 == 1, ids - 2 * row, below),
    ]


@pytest.mark.parametrize(
    ("level", "root_type", "status"), [(12, "f4", 0), (13, "f8", 0), (13, "f4", 3)]
)
def test_a_float_root_of_a_cell_index(pentad, level, root_type, status):
    ids = np.arange(4**level - 2**20, 4**level)
    np.save(pentad.folder / "ids.npy", ids)
    command = ["qtm", "neighbors", "ids.npy", "--ids", "row-major", "--level", level]
    done, lines = outcome(pentad, neighbors(ids, level, root_type), *command)
    assert done == status
    assert ("no known pattern fits" in lines) == (status == 3)
