"""The C library and what its headers declare. tests/python/test_headers.py compares the two.

beamform.h, laplace.h, nbody.h and qtm.h are each in the _header.py of their folder.
"""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
    py_object,
)
from typing import Any, ClassVar

from ._errors import ArgumentError, DataError, DeviceError, NotConvergedError, OutOfMemoryError


def _load() -> ctypes.CDLL:
    folders = sys.modules[__name__.rpartition(".")[0]].__path__
    bundled = (os.path.join(folder, "libpentad.so") for folder in folders)
    path = os.environ.get("PENTAD_LIBRARY") or next(filter(os.path.exists, bundled), None)
    if path is None:
        raise ImportError(
            f"there is no libpentad.so in {folders[0]}; install the package with pip, "
            "or name a build's library in PENTAD_LIBRARY"
        )
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise ImportError(f"cannot load Pentad's library: {error}") from None


library = _load()


# A message starts with C's name for what is wrong.
_KEYWORDS = {
    "center_frequency": "fc",
    "sampling_frequency": "fs",
    "sound_speed": "c",
    "start_time": "t0",
    "gravity": "G",
    "time_step": "dt",
    **dict.fromkeys(("accelerations", "images", "neighbors", "result"), "out"),
}


def check(status: int) -> None:
    """Raises the library's latest message unless `status` is PENTAD_OK."""
    if status:
        message = library.pentad_last_error().decode(errors="replace")
        if keyword := _KEYWORDS.get(message.partition(" ")[0]):
            message += f" (the keyword is {keyword})"
        raise _EXCEPTIONS[status](message)


class Enum(dict[str, int]):
    """Enumerators, spelled as the command's options spell them."""

    def __init__(self, prefix: str, names: str, first: int = 0) -> None:
        super().__init__((name, value) for value, name in enumerate(names.split(), first))
        self.prefix = prefix
        self.names = {value: name for name, value in self.items()}


class Struct(Structure):
    """A struct whose C name is `pentad_` and the class's name in snake case."""

    _fields_: ClassVar[Any]


# ---- core.h ----

MAX_RANK = 8

ERRORS = Enum("PENTAD_ERROR_", "argument data memory device cancelled not-converged", first=1)
BACKENDS = Enum("PENTAD_BACKEND_", "auto cuda cpu reference")
MEMORIES = Enum("PENTAD_", "host device pinned")
TYPES = Enum(
    "PENTAD_",
    "type-auto int8 uint8 int16 uint16 int32 uint32 int64 uint64 "
    "float16 float32 float64 complex64 complex128 bfloat16",
)

_EXCEPTIONS: dict[int, type[BaseException]] = {
    ERRORS["argument"]: ArgumentError,
    ERRORS["data"]: DataError,
    ERRORS["memory"]: OutOfMemoryError,
    ERRORS["device"]: DeviceError,
    ERRORS["cancelled"]: KeyboardInterrupt,
    ERRORS["not-converged"]: NotConvergedError,
}


class Array(Struct):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("memory", c_int),
        ("rank", c_int),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
    )


class ContextOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("backend", c_int),
        ("device", c_int),
        ("threads", c_int),
        ("reserved", c_int32),
        ("progress_interval", c_double),
    )


class Verification(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("error", c_double),
        ("bound", c_double),
        ("worst", c_int64),
        ("checked", c_int64),
        ("skipped", c_int64),
        ("passed", c_bool),
        ("reserved", c_char * 7),
    )


class SystemInfo(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("cpu", c_char * 64),
        ("isa", c_char * 16),
        ("threads", c_int),
        ("cuda_version", c_int),
        ("gpus", c_int),
        ("gpu_problem", c_char * 132),
    )


class GpuInfo(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char * 64),
        ("capability", c_int),
        ("multiprocessors", c_int),
        ("memory_bytes", c_size_t),
    )


ProgressCallback = ctypes.CFUNCTYPE(c_bool, py_object, c_double)

_handle = c_void_p
_new_handle = POINTER(c_void_p)
_array = POINTER(Array)
_report = POINTER(Verification)


def declare(name: str, *parameters: Any, result: Any = c_int) -> None:
    function = getattr(library, f"pentad_{name}")
    function.argtypes = parameters
    function.restype = result


def declare_init(name: str, struct: type[Struct]) -> None:
    declare(f"{name}_init", POINTER(struct), c_size_t, result=None)
    _INITS[struct] = getattr(library, f"pentad_{name}_init")


_INITS: dict[type[Struct], Any] = {}


def make(struct: type[Struct], **fields: Any) -> Any:
    """The struct with the library's defaults, and then these fields."""
    made = struct()
    _INITS[struct](made, ctypes.sizeof(struct))
    for name, value in fields.items():
        setattr(made, name, value)
    return made


def describe(function: Any, struct: type[Struct], *arguments: Any) -> Any:
    """The struct as a describe call fills it."""
    info = struct()
    check(function(*arguments, info, ctypes.sizeof(struct)))
    return info


declare("version", result=c_char_p)
declare("last_error", result=c_char_p)
declare("array_slice", _array, c_int, c_int64, c_int64, result=Array)
declare("array_alloc", _handle, c_int, c_int, c_int, POINTER(c_int64), _array)
declare("array_free", _handle, _array, result=None)
declare("array_copy", _handle, _array, _array)
declare_init("context_options", ContextOptions)
declare("context_create", POINTER(ContextOptions), _new_handle)
declare("context_destroy", _handle, result=None)
declare("context_set_stream", _handle, c_void_p)
declare("context_release_stream", _handle)
declare("context_set_progress", _handle, ProgressCallback, py_object, result=None)
declare("context_backend", _handle)
declare("context_device_name", _handle, result=c_char_p)
declare("wait", _handle)
declare_init("verification", Verification)
declare("describe_system", POINTER(SystemInfo), c_size_t)
declare("describe_gpu", c_int, POINTER(GpuInfo), c_size_t)

# ---- reduce.h ----

REDUCE_OPERATIONS = Enum("PENTAD_REDUCE_", "sum sumsq dotu dotc energy norm mean power var std")
REDUCE_ALL_AXES = 0xFFFFFFFF


class ReduceEncoding(Struct):
    _fields_ = (
        ("offset", c_double),
        ("scale", c_double),
        ("paired", c_bool),
        ("reserved", c_char * 7),
    )


class ReduceOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("operation", c_int),
        ("axes", c_uint32),
        ("ddof", c_int64),
        ("x", ReduceEncoding),
        ("y", ReduceEncoding),
        ("skip_nan", c_bool),
        ("reserved", c_char * 7),
    )


class ReduceAccumulatorInfo(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("operation", c_int),
        ("result_type", c_int),
        ("ddof", c_int64),
        ("shape", c_int64 * MAX_RANK),
        ("rank", c_int),
        ("reserved", c_int32),
    )


_reduce_options = POINTER(ReduceOptions)

declare_init("reduce_options", ReduceOptions)
declare("reduce_result_type", c_int, c_int, _reduce_options, c_int)
declare("reduce", _handle, _array, _array, _reduce_options, _array)
declare("reduce_verify", _handle, _array, _array, _reduce_options, _array, _report)
declare("reduce_accumulator_create", _handle, c_int, POINTER(c_int64), _reduce_options, _new_handle)
declare("reduce_accumulator_destroy", _handle, result=None)
declare("reduce_accumulator_add", _handle, _array, _array, _reduce_options)
declare("reduce_accumulator_merge", _handle, _handle)
declare("reduce_accumulator_set_ddof", _handle, c_int64)
declare("reduce_accumulator_round", _handle, _array, _array)
declare("reduce_accumulator_verify", _handle, _array, _report)
declare("reduce_accumulator_describe", _handle, POINTER(ReduceAccumulatorInfo), c_size_t)
declare("reduce_accumulator_save", _handle, c_void_p, c_size_t, POINTER(c_size_t))
declare("reduce_accumulator_load", _handle, c_void_p, c_size_t, _new_handle)
