"""pentad.reduce.Accumulator, as a Python object. test_reduce_exact.py searches its arithmetic."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from command import command
from oracles import noise

import pentad
from pentad import reduce
from pentad.reduce import Accumulator

ROWS = noise(12, 3)


def holding(operation, *operands, axis=None, **keywords):
    accumulator = Accumulator(operation, **keywords)
    accumulator.add(*operands, axis=axis)
    return accumulator


def test_parts_from_any_library_give_the_whole(library):
    accumulator = holding("std", ROWS[:2], axis=0, ddof=1)
    accumulator.add(library.array(ROWS[2:7]), axis=0)
    accumulator.add(ROWS[7:9].T, axis=-1)
    accumulator.merge(holding("std", library.array(ROWS[9:]), axis=0, ddof=1))
    assert np.array_equal(accumulator.result(verify=True), reduce.std(ROWS, 0, ddof=1))
    assert (accumulator.operation, accumulator.shape, accumulator.ddof) == ("std", (3,), 1)
    assert accumulator.count.tolist() == [12] * 3
    accumulator.ddof = 0
    assert np.array_equal(accumulator.result(), reduce.std(ROWS, 0))


def test_the_result_has_the_type_of_all_that_was_added():
    accumulator = holding("sum", np.float32([1, 2]))
    assert type(accumulator.result()) is np.float32
    accumulator.add(np.complex64([1j]))
    assert type(accumulator.result()) is np.complex64
    assert type(accumulator.result(result_type="f64")) is np.complex128
    accumulator.add([4])
    assert type(accumulator.result()) is np.complex128
    assert (accumulator.result(result_type="f32"), accumulator.count) == (7 + 1j, 4)


def test_an_empty_one_takes_any_shape():
    full = holding("mean", ROWS, axis=0)
    state = full.to_bytes()
    added, merged = (pickle.loads(pickle.dumps(Accumulator("mean"))) for _ in range(2))
    assert np.isnan(added.result())
    with pytest.raises(pentad.ArgumentError, match="scale"):
        added.add(ROWS, axis=1, scale=0)
    added.add(ROWS, axis=0)
    merged.merge(full)
    full.merge(Accumulator("mean"))
    assert added.to_bytes() == merged.to_bytes() == full.to_bytes() == state

    no_rows = holding("sum", ROWS[:0], axis=0)
    no_rows.merge(Accumulator("sum"))
    assert no_rows.result().tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("spoil", "error", "says"),
    [
        (lambda a: a.add(ROWS, axis=1), pentad.ArgumentError, "shape"),
        (lambda a: a.add(ROWS, 0), TypeError, "adds one array"),
        (lambda a: a.add(np.ma.masked_less(ROWS, 0), axis=0), pentad.ArgumentError, "masked"),
        (lambda a: a.merge(holding("var", ROWS)), pentad.ArgumentError, "shape"),
        (lambda a: a.merge(Accumulator("sum")), pentad.ArgumentError, "sum"),
        (lambda a: a.merge(Accumulator("var", ddof=1)), pentad.ArgumentError, "ddof"),
        (lambda a: a.merge(a.to_bytes()), TypeError, "other is a bytes"),
        (lambda a: setattr(a, "ddof", -1), pentad.ArgumentError, "ddof is -1"),
    ],
)
def test_a_refusal_loses_nothing(spoil, error, says):
    accumulator = holding("var", ROWS, axis=0)
    state = accumulator.to_bytes()
    with pytest.raises(error, match=says):
        spoil(accumulator)
    assert accumulator.to_bytes() == state


def test_other_mistakes_are_named():
    with pytest.raises(pentad.ArgumentError, match="operation is 'max'; use 'sum', "):
        Accumulator("max")
    with Accumulator("dotu") as accumulator, pytest.raises(TypeError, match="adds two arrays"):
        accumulator.add(ROWS)
    with pytest.raises(pentad.ArgumentError, match="this Accumulator is closed"):
        accumulator.add(ROWS, ROWS)


def test_copies_go_on_apart(tmp_path):
    original = holding("dotc", ROWS, ROWS[0], axis=1, backend="reference")
    original.save(tmp_path / "sums")
    state = original.to_bytes()
    for twin, backend in (
        (copy.copy(original), "reference"),
        (copy.deepcopy(original), "reference"),
        (pickle.loads(pickle.dumps(original)), "cpu"),
        (Accumulator.from_bytes(bytearray(state)), "cpu"),
        (Accumulator.load(tmp_path / "sums"), "cpu"),
    ):
        twin.merge(twin)
        twin.add(ROWS, -ROWS[0], axis=1)
        assert pentad.last_report().backend == backend
        assert np.array_equal(twin.result(), original.result())
    assert original.to_bytes() == state


@pytest.mark.parametrize("rows", [ROWS, np.arange(18_000).reshape(2, 90, 100) / 3])
def test_a_state_is_the_commands(tmp_path, rows):
    np.save(tmp_path / "rows.npy", rows)
    command("reduce", "var", tmp_path / "rows.npy", "--axis=0", "--save", tmp_path / "sums")
    assert (tmp_path / "sums").read_bytes() == holding("var", rows, axis=0).to_bytes()


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "sums").write_bytes(holding("sum", ROWS).to_bytes()[:-1])
    with pytest.raises(pentad.DataError, match="sums: "):
        Accumulator.load(tmp_path / "sums")


def test_threads_take_turns_and_may_merge_both_ways():
    shared, pair = Accumulator("sum"), [holding("sum", 0) for _ in range(2)]

    def work(number):
        shared.add(ROWS, axis=0)
        pair[number % 2].merge(pair[1 - number % 2])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))
    assert np.array_equal(shared.result(), reduce.sum(np.tile(ROWS, (40, 1)), 0))


def test_forked_workers_go_on_from_their_parent(program):
    printed = program("""
        import multiprocessing
        import pentad

        total = pentad.reduce.Accumulator("sum", backend="cpu")
        total.add([1e100])

        def work(value):
            total.add([value, -1e100])
            return total

        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            parts = pool.map(work, [1.0, 2.0], chunksize=1)
        parts[0].merge(parts[1])
        print(parts[0].result(), parts[0].count, total.count)
        """)
    assert printed == "3.0 6 1\n"
