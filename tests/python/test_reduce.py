"""pentad.reduce, as a Python interface. test_reduce_exact.py searches its arithmetic."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from libraries import imported
from oracles import exact_dot, noise

import pentad
from pentad import reduce


def test_each_operation_is_its_exact_value_rounded_once(backend):
    x, y = noise(3, 101, dtype=complex), noise(3, 101, dtype=complex, seed=2)

    def product(a, b):
        parts = [a.real, a.imag]
        return complex(exact_dot(parts, [b.real, -b.imag]), exact_dot(parts, [b.imag, b.real]))

    options = {"backend": backend, "verify": True}
    assert reduce.sum(x, **options) == product(x, np.ones_like(x))
    assert reduce.sumsq(x, **options) == product(x, x)
    assert reduce.dotu(x, y, **options) == product(x, y)
    assert reduce.dotc(x, y, **options) == product(x.conj(), y)
    assert reduce.energy(x, **options) == product(x.conj(), x).real
    assert reduce.norm([3e200, 4e200j], **options) == math.hypot(3e200, 4e200)


def test_nothing_is_lost_on_the_way(backend):
    assert reduce.sum([1e308, 1e308, -1e308], backend=backend) == 1e308
    assert reduce.sum([2**62 + 1, -(2**62)], backend=backend) == 1
    assert reduce.sum(np.broadcast_to(np.float32(1), 20_000_000), backend=backend) == 2e7


@pytest.mark.parametrize(
    ("x", "y", "result_type", "expected"),
    [
        ("float32", "float16", None, np.float32),
        ("float32", "float64", None, np.float64),
        ("int8", "int8", None, np.float64),
        ("complex64", "float32", None, np.complex64),
        ("complex64", "float32", "f64", np.complex128),
        ("int64", "float64", "f32", np.float32),
    ],
)
def test_the_result_is_a_numpy_scalar_of_the_inputs_precision(x, y, result_type, expected):
    result = reduce.dotu(np.full(3, 2, x), np.full(3, 5, y), result_type=result_type)
    assert type(result) is expected
    assert result == 30


def test_numbers_and_empty_arrays(backend):
    assert reduce.sum(2.5, backend=backend) == 2.5
    assert reduce.sum([], backend=backend) == 0
    assert reduce.dotc(np.empty((4, 0), "c8"), np.empty((4, 0)), backend=backend, verify=True) == 0


def test_mistakes_are_named():
    with pytest.raises(
        pentad.ArgumentError, match=r"\(3,\) and y \(2,\); their lengths along axis 0"
    ):
        reduce.dotu([1, 2, 3], [1, 2])
    with pytest.raises(TypeError, match="y is of type object"):
        reduce.dotu([1, 2, 3], None)
    with pytest.raises(pentad.ArgumentError, match="result_type is 'f16'; use 'f32' or 'f64'"):
        reduce.sum([1], result_type="f16")


def test_a_radio_recording(data, backend):
    samples = np.fromfile(data / "reduce/enocean.cf32", np.complex64)
    parts = samples.view(np.float32)
    assert reduce.energy(samples, result_type="f64", backend=backend) == exact_dot(parts, parts)


# Along any of these axes, NumPy's float64 sums, means and variances are exact.
CUBE = np.random.default_rng(1).integers(-9, 10, (2, 4, 1, 8)).astype(float)
NUMPYS = {
    "sum": np.sum,
    "mean": np.mean,
    "var": np.var,
    "std": np.std,
    "power": lambda x, **keywords: np.mean(x * x, **keywords),
}


@pytest.mark.parametrize("axis", [None, 0, -1, 2, (1, 3), (-1, 0), (), np.int8(1)], ids=str)
@pytest.mark.parametrize("keepdims", [False, True])
def test_axes_are_numpys(axis, keepdims):
    for name, numpys in NUMPYS.items():
        got = getattr(reduce, name)(CUBE, axis, keepdims=keepdims, verify=True)
        expected = numpys(CUBE, axis=axis, keepdims=keepdims)
        assert type(got) is type(expected)
        assert np.array_equal(got, expected)


@pytest.mark.parametrize("axis", [4, -5, (0, 9), (0, -4), 1.0, True, [0, 1], "x"], ids=str)
def test_a_bad_axis_raises_what_numpy_raises(axis):
    reduce.sum(CUBE, 1)  # Equal to 1.0 and True as a key.
    with pytest.raises((TypeError, ValueError)) as numpys:
        np.sum(CUBE, axis)
    with pytest.raises(numpys.type, match="axis") as ours:
        reduce.sum(CUBE, axis)
    assert isinstance(ours.value, pentad.ArgumentError | TypeError)
    assert str(pickle.loads(pickle.dumps(ours.value))) == str(ours.value)


def test_a_result_along_an_axis_stays_with_its_library(library):
    got = reduce.var(library.array(CUBE), (1, 3), keepdims=True, verify=True)
    assert np.array_equal(library.numpy(got), np.var(CUBE, (1, 3), keepdims=True))


@pytest.mark.parametrize(
    ("x", "y", "axis"),
    [((5, 3), (3,), -1), ((3,), (5, 3), 1), ((4, 1, 3), (1, 2, 3), 2), ((3, 0), (3, 1), 0)],
)
def test_the_kept_axes_of_a_dot_product_broadcast(x, y, axis, backend):
    x, y = (np.round(9 * noise(*shape, dtype=complex, seed=len(shape))) for shape in (x, y))
    expected = np.sum(x.conj() * y, axis)
    assert np.array_equal(reduce.dotc(x, y, axis, backend=backend, verify=True), expected)
    pairs = np.stack([x.real, x.imag], -1).astype(np.int8)
    got = reduce.dotc(pairs, y, axis, paired=(True, False), backend=backend, verify=True)
    assert np.array_equal(got, expected)


@pytest.mark.parametrize(
    ("x", "y", "axis"),
    [((3,), (1,), None), ((3, 1), (3,), None), ((3, 3), (3,), 0), ((4, 3), (2, 3), 1)],
)
def test_nothing_else_broadcasts(x, y, axis):
    with pytest.raises(pentad.ArgumentError, match=r"lengths along axis \d must be equal"):
        reduce.dotu(np.ones(x), np.ones(y), axis)


def test_each_operand_has_its_own_encoding():
    x, y = np.uint8([[3, 4], [5, 6]]), np.int16([[1, 2], [0, 7]])
    expected = np.dot((x - 2.5) @ [2, 2j], (y - 1) @ [2, 2j])
    assert reduce.dotu(x, y, offset=(2.5, 1), scale=2, paired=True) == expected


@pytest.mark.parametrize(
    ("keywords", "error", "says"),
    [
        ({"paired": True}, pentad.ArgumentError, r"x has shape \(3,\); paired samples need"),
        ({"paired": (False, False)}, TypeError, "paired is"),
        ({"offset": (1, 2)}, TypeError, "offset is"),
        ({"offset": 2**60 + 1}, pentad.ArgumentError, "which float64 would round"),
        ({"scale": Fraction(1, 3)}, pentad.ArgumentError, "1/3, which float64 would round"),
        ({"offset": math.inf}, pentad.ArgumentError, "offset of x is inf"),
        ({"scale": 0}, pentad.ArgumentError, "scale of x is 0"),
        ({"ddof": -1}, pentad.ArgumentError, "ddof is -1"),
        ({"ddof": 0.5}, TypeError, "ddof is 0.5"),
    ],
)
def test_a_wrong_keyword_is_named(keywords, error, says):
    with pytest.raises(error, match=says):
        reduce.var([1, 2, 3], **keywords)


@pytest.mark.parametrize(
    "numbers", [[2**63 + 1, -(2**63)], (2**53 + 1, -0.5), [np.array([2**53 + 1]), [1j]]]
)
def test_a_list_that_numpy_would_round_is_refused(numbers):
    with pytest.raises(pentad.ArgumentError, match=r"x has \d+, which float64 would round"):
        reduce.sum(numbers)
    assert reduce.sum([2**63, -(2**63), 1e300, 0.5, -1e300]) == 0.5


@pytest.mark.parametrize("name", ["ml_dtypes", "jax.numpy", "torch"])
def test_bfloat16_of_each_library(name):
    module, values = imported(name, on_gpu=False), [[256.0, 1.0, 2.0**-100], [-3.0, 0.5, 0.25]]
    x = (np if name == "ml_dtypes" else module).asarray(values, dtype=module.bfloat16)
    for _ in range(2):  # The second time, its layout is known.
        assert reduce.sum(x, 1, verify=True).tolist() == [257, -2.25]
        assert reduce.sum(x[:, 1]).item() == 1.5
    assert str(reduce.sum(x).dtype).endswith("float32")
