"""The array libraries under test, each on the host or on a GPU."""

import functools
import os
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import pentad


class Library(NamedTuple):
    name: str
    on_gpu: bool
    array: Callable
    """From NumPy's."""
    numpy: Callable
    """Back, and only from this library's own array on its own device."""
    address: Callable


@functools.cache
def gpu_problem():
    return pentad.system().gpu_problem


def require_gpu():
    if gpu_problem():
        if os.environ.get("PENTAD_REQUIRE_GPU") == "1":
            pytest.fail(gpu_problem())
        pytest.skip(gpu_problem())


def imported(name, on_gpu):
    if on_gpu:
        require_gpu()
    return pytest.importorskip(name, reason=f"{name} is not installed")


def numpy_library():
    def back(array):
        assert isinstance(array, np.ndarray | np.generic)
        return array

    return Library("numpy", False, np.array, back, lambda array: array.ctypes.data)


def cupy_library():
    cupy = imported("cupy", True)

    def back(array):
        assert isinstance(array, cupy.ndarray)
        return array.get()

    return Library("cupy", True, cupy.array, back, lambda array: array.data.ptr)


def torch_library(device):
    torch = imported("torch", device == "cuda")

    def back(tensor):
        assert isinstance(tensor, torch.Tensor)
        assert tensor.device.type == device
        return tensor.cpu().numpy()

    def make(array):
        return torch.from_numpy(np.array(array)).to(device)

    return Library("torch", device == "cuda", make, back, torch.Tensor.data_ptr)


def jax_library(platform):
    jax = imported("jax", platform == "gpu")
    jax.config.update("jax_enable_x64", True)
    device = jax.devices(platform)[0]

    def back(array):
        assert isinstance(array, jax.Array)
        assert array.devices() == {device}
        return np.asarray(array)

    def make(array):
        return jax.device_put(np.array(array), device)

    return Library("jax", platform == "gpu", make, back, lambda a: a.unsafe_buffer_pointer())


LIBRARIES = {
    "numpy": numpy_library,
    "torch-host": functools.partial(torch_library, "cpu"),
    "jax-host": functools.partial(jax_library, "cpu"),
    "cupy-gpu": cupy_library,
    "torch-gpu": functools.partial(torch_library, "cuda"),
    "jax-gpu": functools.partial(jax_library, "gpu"),
}
