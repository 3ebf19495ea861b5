"""Memory that the library allocates: pinned arrays for the caller, and arrays within a call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import c_int64
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _c
from ._c import library
from ._context import Context
from ._dlpack import HOST, Shape, View, unsupported_type
from ._errors import DeviceError


def pinned_empty(shape: int | Sequence[int], dtype: DTypeLike = float) -> NDArray[Any]:
    """As `np.empty`, in page-locked memory, which a GPU reads and writes at the link's full rate.

    It is slow to allocate, so reuse it. Where there is no GPU, it is an ordinary array.
    """
    like = np.broadcast_to(np.empty((), dtype), shape)
    if like.dtype.kind not in "biufc":
        raise unsupported_type("the array", like.dtype)
    try:
        return np.asarray(PinnedMemory(like))
    except DeviceError:
        return np.empty(shape, dtype)


class PinnedMemory:
    """The base of such an array. It has its own context, since any thread may free it."""

    def __init__(self, like: NDArray[Any]) -> None:
        self._free, self._bytes = library.pentad_array_free, _c.Array()
        self._context = Context("auto", None, HOST)
        _allocate(self._context, "pinned", (like.nbytes,), _c.TYPES["uint8"], self._bytes)
        place = {"data": (self._bytes.data, False), "strides": None}
        self.__array_interface__ = like.__array_interface__ | place

    def __del__(self) -> None:
        if hasattr(self, "_context"):
            self._free(self._context.handle, self._bytes)


@contextmanager
def temporary(context: Context, memory: str, shape: Shape, element_type: int) -> Iterator[View]:
    """An array in "host" or "device" memory, whichever array library is loaded."""
    array = _c.Array()
    try:
        _allocate(context, memory, shape, element_type, array)
        yield View(array, None, shape, element_type)
    finally:
        library.pentad_array_free(context.handle, array)


def _allocate(
    context: Context, memory: str, shape: Shape, element_type: int, array: _c.Array
) -> None:
    rank = len(shape)
    arguments = _c.MEMORIES[memory], element_type, rank, (c_int64 * rank)(*shape), array
    context.check(library.pentad_array_alloc(context.handle, *arguments))
