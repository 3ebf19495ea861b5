"""pentad.reduce, against exact fractions."""

import math

import numpy as np
import pytest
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
    with pytest.raises(pentad.ArgumentError, match=r"y has shape \(2\); it must be \(3\)"):
        reduce.dotu([1, 2, 3], [1, 2])
    with pytest.raises(TypeError, match="y is of type object"):
        reduce.dotu([1, 2, 3], None)
    with pytest.raises(pentad.ArgumentError, match="result_type is 'f16'; use 'f32' or 'f64'"):
        reduce.sum([1], result_type="f16")


def test_a_radio_recording(data, backend):
    samples = np.fromfile(data / "reduce/enocean.cf32", np.complex64)
    parts = samples.view(np.float32)
    assert reduce.energy(samples, result_type="f64", backend=backend) == exact_dot(parts, parts)
