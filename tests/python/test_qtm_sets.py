"""CellSet, against Python's sets of the finest cells."""

import pickle

import numpy as np
import pytest
from oracles import CELLS
from qtm_oracles import SPELLINGS, every_cell

import pentad
from pentad import qtm

LEVEL = 4
MIXED = np.concatenate([every_cell(level) for level in range(LEVEL + 2)])


def leaves_of(cells):
    """The cells of LEVEL in their ranges of ids."""
    cells, leaves = np.reshape(cells, (-1, 1)), every_cell(LEVEL)
    return set(leaves[(abs(leaves - cells) < (cells & -cells)).any(0)].tolist())


def random_cells(seed):
    random = np.random.default_rng(seed)
    picks = [random.choice(every_cell(level), 5**level) for level in range(LEVEL + 1)]
    return random.permutation(np.concatenate(picks))


@pytest.mark.parametrize("seed", range(3))
def test_operations_are_those_of_sets(seed):
    first, second = random_cells(seed), random_cells(seed + 100)
    a, b, ours, theirs = (
        qtm.CellSet(first),
        qtm.CellSet(second),
        leaves_of(first),
        leaves_of(second),
    )
    for found, expected in (a | b, ours | theirs), (a & b, ours & theirs), (a - b, ours - theirs):
        assert found.expand().tolist() == sorted(expected)
        assert (found.count(), found.count(29)) == (len(expected), len(expected) * 4**25)
        compact = found.compact()
        assert leaves_of(compact) == expected
        assert sum(4 ** (LEVEL - int(qtm.levels(cell))) for cell in compact) == len(expected)
        parents = [
            qtm.parents(cell, int(qtm.levels(cell)) - 1) for cell in compact if qtm.levels(cell)
        ]
        assert np.unique(parents, return_counts=True)[1].max() < 4
        assert found == qtm.CellSet(compact) == qtm.CellSet.from_ranges(found.ranges(17))
    assert a & b <= a <= a | b
    assert not a <= b
    assert a != b


@pytest.mark.parametrize("ids", SPELLINGS)
def test_ranges_are_the_fewest_in_any_spelling(ids):
    cells = random_cells(1)
    region, step = qtm.CellSet(cells), 2 ** (59 - 2 * LEVEL) if ids == "native" else 1
    expected = np.sort(qtm.convert(sorted(leaves_of(cells)), ids))
    assert np.array_equal(region.expand(ids=ids), expected)
    runs = np.split(expected, np.flatnonzero(np.diff(expected) != step) + 1)
    ranges = region.ranges(ids=ids)
    assert ranges.tolist() == [[run[0], run[-1]] for run in runs]
    assert qtm.CellSet.from_ranges(ranges[::-1], level=LEVEL, ids=ids) == region
    spelled = qtm.CellSet(expected, level=LEVEL, ids=ids)
    assert (spelled, spelled.ids) == (region, ids)
    assert spelled.contains(expected).all()


def test_a_set_contains_the_cells_that_are_wholly_in_it(backend):
    cells = random_cells(2)
    region, leaves = qtm.CellSet(cells), leaves_of(cells)
    coarse, fine = MIXED[qtm.levels(MIXED) < LEVEL], every_cell(LEVEL + 1).reshape(-1, 4)
    expected = [leaves_of(cell) <= leaves for cell in coarse]
    assert region.contains(coarse, backend=backend).tolist() == expected
    assert [cell in region for cell in coarse[:40]] == expected[:40]
    expected = [[cell in leaves] * 4 for cell in every_cell(LEVEL).tolist()]
    assert region.contains(fine, backend=backend).tolist() == expected
    assert 0 not in region
    with pytest.raises(pentad.DataError):
        region.contains([2], backend=backend)


def test_a_set_is_a_value():
    parent, children = qtm.CellSet(CELLS[0]), qtm.CellSet(qtm.children(CELLS[0]))
    assert (parent.level, children.level, children.count(), (parent | children).level) == (
        5,
        6,
        4,
        6,
    )
    assert len({parent, children, pickle.loads(pickle.dumps(parent))}) == 1
    assert repr(children) == "<CellSet of 4 equal-area cells of level 6>"
    assert qtm.CellSet(every_cell(0)).count(29) == 2**61


def test_the_empty_set():
    for empty in qtm.CellSet(), qtm.CellSet([0]), qtm.CellSet.from_ranges([]):
        assert not empty
        assert empty == qtm.CellSet(CELLS) - qtm.CellSet(CELLS)
        assert (empty.count(), empty.expand().shape, empty.compact().shape) == (0, (0,), (0,))
        assert empty.ranges().shape == (0, 2)
        assert CELLS[0] not in empty


def test_mistakes_are_named():
    region = qtm.CellSet(CELLS)
    with pytest.raises(pentad.ArgumentError, match="level is 4; this set needs 5 to 29"):
        region.expand(4)
    with pytest.raises(pentad.ArgumentError, match="'equal-area' and 'wgs84'"):
        region | qtm.CellSet(CELLS, geometry="wgs84")
    assert region != qtm.CellSet(CELLS, geometry="wgs84")
    with pytest.raises(TypeError, match="use a CellSet"):
        region & set(CELLS)
    with pytest.raises(pentad.ArgumentError, match="row-major"):
        region.compact(ids="row-major")
    with pytest.raises(pentad.DataError):
        qtm.CellSet.from_ranges([CELLS[::-1]])
