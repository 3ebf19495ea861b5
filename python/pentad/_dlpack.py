"""Views of other libraries' arrays, read from DLPack capsules of either version."""

from __future__ import annotations

import ctypes
import math
from struct import Struct
from typing import Any

from . import _c
from ._errors import ArgumentError

HOST = -1
"""In place of a GPU's number."""

# As `stream`, where 0 is not allowed.
DEFAULT_STREAM = 1
NO_ORDERING = -1

# A DLTensor: data, device type and number, rank, type code, bits, lanes, shape, strides, offset.
_TENSOR = Struct("PiiiBBHPPQ")
_ADDRESS = Struct("P32xQ")  # Its data and offset alone.
_TYPE_CODE_AT = Struct("Piii").size
# What comes before it in a DLManagedTensorVersioned: major and minor version, two pointers, flags.
_VERSIONED = Struct("IIPPQ")
_READ_ONLY_OR_COPIED = 0b11

_MEMORIES = {1: "host", 2: "device", 3: "pinned", 13: "device"}  # The last is CUDA's managed.
_MEMORY_OF_DEVICE = {device: _c.MEMORIES[memory] for device, memory in _MEMORIES.items()}
_DEVICE_MEMORY = _c.MEMORIES["device"]

_BFLOAT = 4
_KINDS = {0: "int", 1: "uint", 2: "float", _BFLOAT: "bfloat", 5: "complex", 6: "bool"}
_TYPE_OF_CODE = {
    (code, bits, 1): _c.TYPES[name]
    for code, kind in _KINDS.items()
    for bits in (8, 16, 32, 64, 128)
    if (name := "uint8" if f"{kind}{bits}" == "bool8" else f"{kind}{bits}") in _c.TYPES
}

# By rank: a shape or strides, and a whole pentad_array.
_AXES = [Struct(f"{rank}q") for rank in range(_c.MAX_RANK + 1)]
_ARRAYS = [
    Struct("Piii4x" + f"{rank}q{8 * (_c.MAX_RANK - rank)}x" * 2) for rank in range(_c.MAX_RANK + 1)
]

_copy_array = _c.Array.from_buffer_copy
_bytes_at = (ctypes.c_char * (_VERSIONED.size + _TENSOR.size)).from_address  # Reads nothing yet.
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

Shape = tuple[int, ...]


class View:
    """A pentad_array, `c`, and the capsule that keeps its memory alive."""

    __slots__ = ("c", "capsule", "shape", "type")

    def __init__(self, c: _c.Array, capsule: object, shape: Shape, type: int) -> None:
        self.c = c
        self.capsule = capsule
        self.shape = shape
        self.type = type

    @property
    def strides(self) -> Shape:
        return tuple(self.c.strides[: len(self.shape)])

    @property
    def is_on_gpu(self) -> bool:
        return bool(self.c.memory == _DEVICE_MEMORY)

    def with_axes(self, shape: Shape, strides: Shape) -> View:
        c = pack(self.c.data or 0, self.type, self.c.memory, shape, strides)
        return View(c, self.capsule, shape, self.type)

    def for_another(self, legacy_capsule: object) -> View:
        """The view of a tensor that is known to differ from this one only in its address."""
        tensor = _bytes_at(_capsule_pointer(legacy_capsule, b"dltensor"))
        data, offset = _ADDRESS.unpack_from(tensor)
        c = _copy_array(self.c)
        c.data = data + offset
        return View(c, legacy_capsule, self.shape, self.type)

    def with_new_axis(self, axis: int) -> View:
        shape, strides = self.shape, self.strides
        return self.with_axes(
            (*shape[:axis], 1, *shape[axis:]), (*strides[:axis], 0, *strides[axis:])
        )

    def rows(self, first: int, count: int) -> View:
        """A range of the first axis, which is known to hold it."""
        c = _c.library.pentad_array_slice(self.c, 0, first, count)
        return View(c, self.capsule, (count, *self.shape[1:]), self.type)

    def broadcast_to(self, shape: Shape) -> View:
        """As NumPy's, for a shape that is known to suit."""
        if shape == self.shape:
            return self
        own = (0 if n == 1 else stride for n, stride in zip(self.shape, self.strides, strict=True))
        return self.with_axes(shape, (*[0] * (len(shape) - len(self.shape)), *own))

    def merged(self, axes: int) -> View | None:
        """The first `axes` axes as one, or None if no stride runs through them all."""
        if axes == 1:
            return self
        count, strides = math.prod(self.shape[:axes]), self.strides
        long_axes = [axis for axis in range(axes) if self.shape[axis] > 1 and count > 0]
        stride = expected = strides[long_axes[-1]] if long_axes else 1
        for axis in reversed(long_axes):
            if strides[axis] != expected:
                return None
            expected *= self.shape[axis]
        return self.with_axes((count, *self.shape[axes:]), (stride, *strides[axes:]))


def pack(data: int, element_type: int, memory: int, shape: Shape, strides: Shape) -> _c.Array:
    rank = len(shape)
    return _copy_array(_ARRAYS[rank].pack(data, element_type, memory, rank, *shape, *strides))


def gpu_of(array: Any) -> int:
    """The number of the GPU that holds the array, or HOST."""
    device, number = array.__dlpack_device__()
    return int(number) if _MEMORY_OF_DEVICE.get(device) == _DEVICE_MEMORY else HOST


# Each is asked only once. Old NumPy loses a Ctrl-C that comes while it words the refusal.
_older_than_versions: set[type] = set()


def export(array: Any, stream: int | None) -> object:
    """The array's capsule, once `stream` has been made to wait for its contents."""
    if type(array) in _older_than_versions:
        return array.__dlpack__(stream=stream)
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__(stream=stream)
    _older_than_versions.add(type(array))
    return capsule


def as_bfloat16(capsule: object) -> object:
    """Relabels a fresh capsule of uint16."""
    capsule_name = _capsule_name(capsule)
    start = _VERSIONED.size if capsule_name == b"dltensor_versioned" else 0
    tensor = _capsule_pointer(capsule, capsule_name) + start
    ctypes.c_uint8.from_address(tensor + _TYPE_CODE_AT).value = _BFLOAT
    return capsule


def view(capsule: object, name: str, writable: bool = False) -> View:
    """Only borrows the tensor: the capsule is not renamed, so its own destructor frees it."""
    capsule_name = _capsule_name(capsule)
    managed = _bytes_at(_capsule_pointer(capsule, capsule_name))
    start = 0
    if capsule_name == b"dltensor_versioned":
        major, _, _, _, flags = _VERSIONED.unpack_from(managed)
        if major != 1:
            raise BufferError(f"{name} speaks DLPack {major}, and Pentad speaks 0 and 1")
        if writable and flags & _READ_ONLY_OR_COPIED:
            raise ArgumentError(f"{name} is read-only")
        start = _VERSIONED.size
    elif capsule_name != b"dltensor":
        raise BufferError(f"{name} gave a capsule named {capsule_name!r}, and no fresh tensor")

    data, device, _, rank, code, bits, lanes, shape_at, strides_at, offset = _TENSOR.unpack_from(
        managed, start
    )
    memory = _MEMORY_OF_DEVICE.get(device)
    if memory is None:
        raise ArgumentError(f"{name} is neither in host memory nor on a CUDA GPU; copy it to one")
    element_type = _TYPE_OF_CODE.get((code, bits, lanes))
    if element_type is None:
        raise unsupported_type(name, f"{_KINDS.get(code, 'float')}{bits}")
    if rank > _c.MAX_RANK:
        raise ArgumentError(f"{name} has {rank} axes; reshape it to {_c.MAX_RANK} or fewer")

    read_axes = _AXES[rank].unpack_from
    shape = read_axes(_bytes_at(shape_at)) if rank else ()
    if rank and strides_at:
        strides = read_axes(_bytes_at(strides_at))
        # CuPy divides a negative stride by the element's size as if it had no sign.
        if max(strides) >= 1 << 59:
            wrap = (1 << 64) // (bits // 8)
            strides = tuple(s - wrap if s >= wrap // 2 else s for s in strides)
    else:
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(rank))
    c = pack(data + offset, element_type, memory, shape, strides)
    return View(c, capsule, shape, element_type)


def unsupported_type(name: str, type_name: object) -> TypeError:
    return TypeError(
        f"{name} is of type {type_name}; use bool, an integer type, float16, bfloat16, float32, "
        "float64, complex64 or complex128"
    )
