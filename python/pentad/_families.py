"""What DLPack leaves to each array library: its current stream, and how to make a result.

None of the libraries but NumPy is imported here. An array of one proves that it is loaded.
"""

from __future__ import annotations

import sys
from collections.abc import Hashable
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from . import _dlpack
from ._c import MEMORIES
from ._dlpack import HOST, NO_ORDERING, Shape, View
from ._errors import ArgumentError

Array: TypeAlias = Any
"""A NumPy, CuPy, PyTorch or JAX array. As an input, also a list, a number or any DLPack array."""


_MOST_LAYOUTS = 256

_PINNED_OWNERS = ("PinnedMemory", "PinnedMemoryPointer")  # Ours, and CuPy's.

# Only the first is DLPack's own way to refuse.
_EXPORT_ERRORS = (BufferError, TypeError, RuntimeError)


class Family:
    """The arrays of one library."""

    has_streams = False
    """Whether its own later work, and its reuse of memory, keep to the order of stream()."""

    is_mutable = True

    module = "numpy"
    """Whose functions work on its results."""

    def __init__(self) -> None:
        self._views: dict[Hashable, View] = {}

    def view(self, array: Any, name: str) -> View:
        """Of an input on the host or on stream(). A layout seen before needs only its address."""
        layout = self.layout(array)
        if known := self._views.get(layout):
            return known.for_another(self.legacy_capsule(array))
        on_gpu = self.gpu_of(array) != HOST
        view = _dlpack.view(self.export(array, name, NO_ORDERING if on_gpu else None), name)
        if layout:
            self._remember(layout, array, view, "device" if on_gpu else "host")
        return view

    def _remember(self, layout: Hashable, array: Any, view: View, memory: str) -> None:
        try:
            self.legacy_capsule(array)
        except _EXPORT_ERRORS:  # So export() had to convert it.
            return
        if len(self._views) >= _MOST_LAYOUTS:
            self._views.clear()
        if view.c.memory == MEMORIES[memory]:  # NumPy can also wrap pinned or managed memory.
            self._views[layout] = View(view.c, None, view.shape, view.type)

    def layout(self, array: Any) -> Hashable:
        """All that decides the array's view but its address; None if that is not known."""
        return None

    def legacy_capsule(self, array: Any) -> object:
        """By the library's quickest way, for an array that has a layout."""
        return array.__dlpack__()

    def gpu_of(self, array: Any) -> int:
        """The number of the GPU that holds the array, or HOST."""
        return _dlpack.gpu_of(array)

    def export(self, array: Any, name: str, stream: int | None) -> object:
        """The capsule of an input, which is a copy only if DLPack cannot describe the array."""
        return _dlpack.export(array, stream)

    def view_output(self, array: Any, name: str, stream: int | None) -> View:
        return _dlpack.view(_dlpack.export(array, stream), name, writable=True)

    def on_host(self, array: Any, name: str) -> Any:
        """As NumPy's array, for parameters that the library reads on the host."""
        array = NUMPY.as_array(array, name)
        return array.astype(np.float32) if _is_bfloat16(array) else array

    def device_of(self, array: Any) -> Any:
        """As empty() takes it."""
        return None

    def stream(self, gpu: int) -> int:
        """The caller's current cudaStream_t."""
        return 0

    def empty(self, shape: Shape, type_name: str, device: Any) -> Any:
        return np.empty(shape, type_name)


class NumPy(Family):
    """NumPy's arrays, and whatever it turns into one."""

    def view(self, array: Any, name: str) -> View:
        view = Family.view(self, array, name)
        return view if array.base is None else self._marked_if_pinned(view, array)

    @staticmethod
    def _marked_if_pinned(view: View, array: Any) -> View:
        """Only the memory's owner knows. A copy that export() made has another address."""
        owner = array.base
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
        is_pinned = type(owner).__name__ in _PINNED_OWNERS or (
            hasattr(owner, "is_pinned") and owner.is_pinned()  # A tensor of PyTorch.
        )
        if is_pinned and view.c.data == array.ctypes.data:
            view.c.memory = MEMORIES["pinned"]
        return view

    def layout(self, array: Any) -> Hashable:
        is_plain = type(array) is np.ndarray and array.flags.behaved  # Aligned and writable.
        return (array.dtype, array.shape, array.strides) if is_plain else None

    def gpu_of(self, array: Any) -> int:
        return HOST

    def export(self, array: Any, name: str, stream: int | None) -> object:
        if type(array) is not np.ndarray:
            array = self.as_array(array, name)
        if array.flags.aligned:
            try:
                return _dlpack.export(array, None)
            except _EXPORT_ERRORS:
                pass
        if _is_bfloat16(array):
            bits = array.view(np.dtype(np.uint16).newbyteorder(array.dtype.byteorder))
            return _dlpack.as_bfloat16(self.export(bits, name, None))
        return _dlpack.export(self._describable(array, name), None)

    def view_output(self, array: Any, name: str, stream: int | None) -> View:
        if not isinstance(array, np.ndarray):
            raise TypeError(f"{name} is a {type(array).__name__}; use an array")
        if not array.flags.writeable:
            raise ArgumentError(f"{name} is read-only")
        try:
            view = super().view_output(self.as_array(array, name), name, None)
        except _EXPORT_ERRORS as error:
            raise ArgumentError(f"{name} cannot be written in place: {error}") from None
        return view if array.base is None else self._marked_if_pinned(view, array)

    @staticmethod
    def as_array(value: Any, name: str) -> Any:
        """Refuses the masks and units, of NumPy, Astropy or Pint, that this would drop."""
        if _has_masked_elements(value):
            raise ArgumentError(f"{name} has masked elements; fill them, or leave them out")
        if hasattr(type(value), "to_value") or hasattr(type(value), "m_as"):
            raise TypeError(f"{name} has a unit; convert it, and give the bare numbers")
        return np.asarray(value)

    @staticmethod
    def _describable(array: Any, name: str) -> Any:
        dtype = array.dtype
        if dtype.kind not in "biufc" or dtype.char in "gG":
            raise _dlpack.unsupported_type(name, dtype)
        if dtype.kind == "b":
            array = array.view(np.uint8)
        has_whole_strides = all(stride % dtype.itemsize == 0 for stride in array.strides)
        if not (dtype.isnative and array.flags.aligned and has_whole_strides):
            return array.astype(array.dtype.newbyteorder("="))
        # Before 2.1, NumPy exports no read-only array. The library never writes to an input.
        interface = {**array.__array_interface__, "data": (array.ctypes.data, False)}
        return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


def _is_bfloat16(array: Any) -> bool:
    """That of ml_dtypes, which NumPy itself and its DLPack do not know."""
    return bool(array.dtype.kind == "V" and array.dtype.name == "bfloat16")


def _has_masked_elements(value: Any) -> bool:
    if isinstance(value, list | tuple):
        nests = any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, value)))
        return nests and any(map(_has_masked_elements, value))
    mask = getattr(value, "mask", None) if isinstance(value, np.ndarray) else None
    return mask is not None and bool(np.any(mask))


class Unknown(Family):
    """Any other library that speaks DLPack. Its results are NumPy's.

    NumPy may take an array that has no capsule, such as one of Arrow's with nulls.
    """

    def gpu_of(self, array: Any) -> int:
        try:
            return super().gpu_of(array)
        except TypeError:
            return HOST

    def export(self, array: Any, name: str, stream: int | None) -> object:
        try:
            return super().export(array, name, stream)
        except _EXPORT_ERRORS:
            if stream is not None or not hasattr(array, "__array__"):
                raise
        return NUMPY.export(array, name, None)


class CuPy(Family):
    has_streams = True
    module = "cupy"

    def layout(self, array: Any) -> Hashable:
        return array.dtype, array.shape, array.strides

    def legacy_capsule(self, array: Any) -> object:
        return array.__dlpack__(stream=NO_ORDERING)

    def export(self, array: Any, name: str, stream: int | None) -> object:
        if any(stride % array.itemsize for stride in array.strides):  # CuPy would round them.
            raise ArgumentError(f"{name} has strides that are not whole elements; use a copy")
        return _dlpack.export(array, stream)

    def view_output(self, array: Any, name: str, stream: int | None) -> View:
        return _dlpack.view(self.export(array, name, stream), name, writable=True)

    def gpu_of(self, array: Any) -> int:
        return int(array.data.device_id)

    def on_host(self, array: Any, name: str) -> Any:
        return array.get()

    def device_of(self, array: Any) -> Any:
        return array.data.device_id

    def stream(self, gpu: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(gpu).ptr)

    def empty(self, shape: Shape, type_name: str, device: Any) -> Any:
        cupy = sys.modules["cupy"]
        if cupy.cuda.runtime.getDevice() == device:
            return cupy.ndarray(shape, type_name)
        with cupy.cuda.Device(device):
            return cupy.ndarray(shape, type_name)


class PyTorch(Family):
    has_streams = True
    module = "torch"

    def view(self, array: Any, name: str) -> View:
        return self._marked_if_pinned(super().view(array, name), array)

    def view_output(self, array: Any, name: str, stream: int | None) -> View:
        if array.is_conj() or array.is_neg():
            raise ArgumentError(f"{name} is a conjugated or negated view; use a plain tensor")
        view = _dlpack.view(self.export(array, name, stream), name, writable=True)
        # As after its own operations in place, autograd must refuse what it saved of the old.
        graph = sys.modules["torch"].autograd.graph
        if hasattr(graph, "increment_version") and not array.is_inference():
            graph.increment_version(array)
        return self._marked_if_pinned(view, array)

    @staticmethod
    def _marked_if_pinned(view: View, array: Any) -> View:
        if not array.is_cuda and array.is_pinned():  # The capsule does not say.
            view.c.memory = MEMORIES["pinned"]
        return view

    def layout(self, array: Any) -> Hashable:
        is_dense = array.is_cuda and array.layout is sys.modules["torch"].strided
        if not is_dense or array.requires_grad or array.is_conj() or array.is_neg():
            return None
        return array.dtype, array.shape, array.stride()

    def legacy_capsule(self, array: Any) -> object:
        return sys.modules["torch"].to_dlpack(array)

    def gpu_of(self, array: Any) -> int:
        return int(array.get_device()) if array.is_cuda else HOST

    def export(self, array: Any, name: str, stream: int | None) -> object:
        # conj() only sets a flag, which DLPack cannot carry; so does taking its imaginary part.
        if array.is_conj() or array.is_neg():
            array = array.resolve_conj().resolve_neg()
        with sys.modules["torch"].cuda.device_of(array):  # It exports only from the current GPU.
            return _dlpack.export(array, stream)

    def on_host(self, array: Any, name: str) -> Any:
        is_bfloat16 = array.dtype == sys.modules["torch"].bfloat16  # NumPy has no such type.
        return (array.float() if is_bfloat16 else array).numpy(force=True)

    def device_of(self, array: Any) -> Any:
        return array.device

    def stream(self, gpu: int) -> int:
        return int(sys.modules["torch"].cuda.current_stream(gpu).cuda_stream)

    def empty(self, shape: Shape, type_name: str, device: Any) -> Any:
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, type_name), device=device)


class Jax(Family):
    """A result is written into a new array before anyone else has seen it.

    That takes memory from JAX's own pool, which by default holds most of the GPU's.
    """

    is_mutable = False
    module = "jax.numpy"

    def gpu_of(self, array: Any) -> int:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError("JAX cannot trace Pentad; call it outside, or by jax.pure_callback")
        return super().gpu_of(array)

    def device_of(self, array: Any) -> Any:
        return next(iter(array.devices()))

    def empty(self, shape: Shape, type_name: str, device: Any) -> Any:
        jax = sys.modules["jax"]
        if jax.dtypes.canonicalize_dtype(type_name) != type_name:
            raise ArgumentError(
                f"the result is {type_name}, which JAX would cut to 32 bits; "
                "call jax.config.update('jax_enable_x64', True), or ask for 'f32' where the "
                "function has a result_type or a precision"
            )
        return self._zeros_on(device)(shape, type_name)

    @staticmethod
    @cache
    def _zeros_on(device: Any) -> Any:
        """Compiled, which is ten times as quick, and never shares a constant's memory."""
        jax = sys.modules["jax"]
        sharding = jax.sharding.SingleDeviceSharding(device)
        return jax.jit(jax.numpy.zeros, static_argnums=(0, 1), out_shardings=sharding)


NUMPY = NumPy()
_UNKNOWN = Unknown()
_KNOWN = (("cupy", "ndarray", CuPy()), ("torch", "Tensor", PyTorch()), ("jax", "Array", Jax()))
_family_of_class: dict[type, Family] = {}


def family_of(array: Any) -> Family:
    family = _family_of_class.get(type(array))
    if family is None:
        family = _family_of_class[type(array)] = _find_family(array)
    return family


def _find_family(array: Any) -> Family:
    for module, class_name, family in _KNOWN:
        if isinstance(array, getattr(sys.modules.get(module), class_name, ())):
            return family
    is_foreign = hasattr(array, "__dlpack_device__") and not isinstance(array, np.ndarray)
    return _UNKNOWN if is_foreign else NUMPY
