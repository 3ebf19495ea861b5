"""What goes in: NumPy's many forms, lists, and capsules of both DLPack versions."""

import ctypes
import math
import struct
import sys

import numpy as np
import pytest
from oracles import exact_dot, jacobi, noise

import pentad

GRID = np.arange(1.0, 49).reshape(6, 8) ** 1.5


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def field_of_records(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


VIEWS = {
    "contiguous": GRID,
    "transposed": GRID.T,
    "stepped": GRID[1::2, ::3],
    "reversed": GRID[::-1, ::-1],
    "broadcast": np.broadcast_to(GRID[0], (5, 8)),
    "read-only": read_only(GRID),
    "real part": (GRID + 2j).real,
    "bool": GRID > 50,
    "subclass": GRID.view(type("Grid", (np.ndarray,), {})),
    "nothing masked": np.ma.array(GRID),
    **{name: GRID.astype(name) for name in ("uint16", "int32", "int64", "float16", "float32")},
}
OTHER_FORMS = {
    "big-endian": GRID.astype(">f8"),
    "misaligned": misaligned(GRID),
    "field": field_of_records(GRID),
    "list": GRID.tolist(),
    "tuples": tuple(map(tuple, GRID.astype(int).tolist())),
    "buffer": memoryview(GRID),
}


@pytest.mark.parametrize("form", [*VIEWS, *OTHER_FORMS])
def test_every_form_of_array_gives_its_values(form, backend):
    grid = {**VIEWS, **OTHER_FORMS}[form]
    before = np.array(grid, np.float64)
    result = pentad.laplace.relax(grid, sweeps=2, precision="f64", backend=backend)
    assert type(result) is np.ndarray
    assert np.array_equal(result, jacobi(before, 2))
    assert pentad.reduce.energy(grid, result_type="f64", backend=backend) == exact_dot(
        before, before
    )
    assert np.array_equal(grid, before)


@pytest.mark.parametrize("form", VIEWS)
def test_a_view_is_not_copied(form, spy):
    calls = spy("pentad_laplace_relax")
    for _ in range(2):  # The second time, its layout is known.
        pentad.laplace.relax(VIEWS[form], sweeps=1)
    assert calls[0][1].data == calls[1][1].data == VIEWS[form].ctypes.data


def test_complex_values_between_the_fields_of_records():
    records = np.zeros(5, [("time", "f8"), ("value", "c16")])
    records["value"] = np.arange(5) * (1 + 2j)
    assert pentad.reduce.sum(records["value"]) == pentad.reduce.sum(records["value"]) == 10 + 20j


def test_a_mapped_file_is_read_in_place(tmp_path, spy):
    np.save(tmp_path / "grid.npy", GRID)
    mapped, calls = np.load(tmp_path / "grid.npy", mmap_mode="r"), spy("pentad_reduce")
    assert pentad.reduce.sum(mapped) == math.fsum(GRID.flat)
    assert calls[0][1].data == mapped.ctypes.data


@pytest.mark.parametrize(
    ("value", "error", "says"),
    [
        (["a", "b"], TypeError, "x is of type <U1"),
        (None, TypeError, "x is of type object"),
        ([2**70, 1], TypeError, "x is of type object"),
        (np.ones(2, np.longdouble), TypeError, "x is of type float128"),
        (np.ones(2, "datetime64[s]"), TypeError, "x is of type datetime64"),
        (np.ones((1,) * 9), pentad.ArgumentError, "x has 9 axes"),
        (GRID.view(type("Quantity", (np.ndarray,), {"to_value": 0})), TypeError, "x has a unit"),
        (GRID.view(type("Masked", (np.ndarray,), {"mask": GRID < 5})), ValueError, "x has masked"),
        (np.ma.masked_less(GRID, 5), pentad.ArgumentError, "x has masked elements"),
        ([[GRID[0], np.ma.masked_less(GRID[1], 99)]], pentad.ArgumentError, "x has masked"),
        ((1.0, np.ma.masked), pentad.ArgumentError, "x has masked"),
    ],
)
def test_what_is_no_array_of_numbers_is_refused(value, error, says):
    with pytest.raises(error, match=says):
        pentad.reduce.sum(value)


@pytest.mark.parametrize(
    ("out", "error", "says"),
    [
        (read_only(GRID), pentad.ArgumentError, "out is read-only"),
        (GRID.tolist(), TypeError, "out is a list"),
        (np.empty((8, 6)), pentad.ArgumentError, r"out has shape \(8, 6\); it must be \(6, 8\)"),
        (GRID.astype(">f8"), pentad.ArgumentError, "out cannot be written in place"),
        (GRID.astype(int), pentad.ArgumentError, r"is of type int64.*\(the keyword is out\)"),
    ],
)
def test_an_out_that_cannot_hold_the_result_is_refused(out, error, says):
    with pytest.raises(error, match=says):
        pentad.laplace.relax(GRID, sweeps=1, out=out)


def test_calls_keep_no_reference_to_their_arrays():
    grid, out = noise(4, 4), np.empty((4, 4))
    counts = sys.getrefcount(grid), sys.getrefcount(out)
    pentad.laplace.relax(grid, sweeps=1, out=out, verify=True)
    with pytest.raises(pentad.ArgumentError):
        pentad.laplace.relax(grid, sweeps=-1, out=out)
    assert (sys.getrefcount(grid), sys.getrefcount(out)) == counts


class Producer:
    """Another library's array: GRID, in a capsule laid out here byte by byte."""

    def __new__(cls, major=None, **layout):
        return super().__new__(LegacyProducer if major is None else cls)

    def __init__(self, major=None, flags=0, device=1, dtype=(2, 64, 1), strided=True, offset=0):
        self.values = GRID.copy()
        self.axes = np.array([*GRID.shape, 8, 1], np.int64)
        self.device = device
        self.name = b"dltensor" if major is None else b"dltensor_versioned"
        axes = self.axes.ctypes.data
        tensor = struct.pack(
            "PiiiBBHPPQ",
            *(self.values.ctypes.data - offset, device, 0, 2, *dtype),
            *(axes, axes + 16 if strided else 0, offset),
        )
        whole = (
            tensor + bytes(16)
            if major is None
            else struct.pack("IIPPQ", major, 1, 0, 0, flags) + tensor
        )
        self.managed = ctypes.create_string_buffer(whole)

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, stream=None, **later_keywords):
        assert bool(later_keywords) == (self.name != b"dltensor")
        prototype = ctypes.PYFUNCTYPE(
            ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
        )
        return prototype(("PyCapsule_New", ctypes.pythonapi))(self.managed, self.name, None)


class LegacyProducer(Producer):
    def __dlpack__(self, stream=None):
        return super().__dlpack__(stream)


@pytest.mark.parametrize("major", [None, 1], ids=["legacy", "versioned"])
@pytest.mark.parametrize("layout", [{}, {"strided": False}, {"offset": 64}, {"flags": 1}], ids=str)
def test_both_versions_of_capsule_are_read_in_place(major, layout, spy):
    producer, calls = Producer(major, **layout), spy("pentad_laplace_relax")
    assert np.array_equal(pentad.laplace.relax(producer, sweeps=3), jacobi(GRID, 3))
    assert calls[0][1].data == producer.values.ctypes.data


@pytest.mark.parametrize("major", [None, 1], ids=["legacy", "versioned"])
def test_both_versions_of_capsule_are_written_in_place(major):
    producer = Producer(major)
    assert pentad.laplace.relax(GRID, sweeps=3, out=producer) is producer
    assert np.array_equal(producer.values, jacobi(GRID, 3))


@pytest.mark.parametrize(
    ("producer", "error", "says"),
    [
        (Producer(2), BufferError, "DLPack 2"),
        (Producer(1, flags=1), pentad.ArgumentError, "out is read-only"),
        (Producer(1, flags=2), pentad.ArgumentError, "out is read-only"),
        (Producer(device=10), pentad.ArgumentError, "neither in host memory nor on a CUDA GPU"),
        (Producer(dtype=(4, 16, 1)), pentad.ArgumentError, "is of type bfloat16"),
        (Producer(dtype=(2, 32, 2)), TypeError, "out is of type"),
    ],
)
def test_a_capsule_that_does_not_suit_is_refused(producer, error, says):
    with pytest.raises(error, match=says):
        pentad.laplace.relax(GRID, sweeps=1, out=producer)
    assert np.array_equal(producer.values, GRID)


@pytest.mark.parametrize("major", [None, 1], ids=["legacy", "versioned"])
def test_bfloat16_is_read_as_the_float32_that_it_begins(major, backend):
    producer = Producer(major, dtype=(4, 16, 1))
    bits = (GRID.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    producer.values.view(np.uint16).flat[: bits.size] = bits.flat
    widened = (bits.astype(np.uint32) << 16).view(np.float32)
    for compute in (
        lambda grid: pentad.reduce.var(grid, 0, backend=backend),
        lambda grid: pentad.laplace.relax(grid, sweeps=2, backend=backend, verify=True),
        lambda grid: pentad.qtm.index(
            lat=grid, lon=grid, level=9, skip_invalid=True, backend=backend
        ),
    ):
        assert compute(producer).tobytes() == compute(widened).tobytes()


def test_numpy_takes_over_where_an_array_has_no_capsule():
    class WithNulls:
        def __dlpack__(self, **keywords):
            raise TypeError("only without nulls")

        __dlpack_device__ = __dlpack__

        def __array__(self, *arguments, **keywords):
            return GRID

    assert pentad.reduce.sum(WithNulls()) == math.fsum(GRID.flat)


def test_a_negative_stride_that_lost_its_sign_is_restored():
    producer = Producer(1)
    producer.managed[32:40] = struct.pack("P", producer.values[-1].ctypes.data)
    producer.axes[2] = (2**64 - 64) // 8
    assert np.array_equal(pentad.laplace.relax(producer, sweeps=1), jacobi(GRID[::-1], 1))
