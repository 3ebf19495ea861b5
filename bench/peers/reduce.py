"""Sums and dot products: NumPy's BLAS on the CPU, and cuBLAS and CUB through CuPy on the GPU."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import numpy as np

import pentad

from .case import Case, Setting, Way, on_host

CHUNK = 1 << 18


class Reduction:
    """Normal values. The truth is summed pairwise in long double, to about 0.01 ulp of float64."""

    error_unit = "ulp"  # Of the worse part. A correctly rounded result has at most 0.5.
    bound = 0.51  # With the truth's own error.

    def __init__(self, verb: str, dtype: str, setting: Setting, cuda_bits: int = 28) -> None:
        self.verb, self.dtype = verb, np.dtype(dtype)
        self.part = np.finfo(self.dtype).dtype
        beyond_caches = (512 << 20) // self.dtype.itemsize
        count = setting.size(small=1 << 16, cpu=beyond_caches, cuda=1 << cuda_bits)
        self.size = f"2^{count.bit_length() - 1} {dtype}"

        parts = count * self.dtype.itemsize // self.part.itemsize
        random = setting.arrays.random.default_rng(1)
        self.operands = [
            random.standard_normal(parts, dtype=self.part).view(self.dtype)
            for _ in range(2 if verb == "dotu" else 1)
        ]

    @cached_property
    def truth(self) -> Any:
        def chunk_sum(first: int) -> Any:
            x, *y = (on_host(operand[first : first + CHUNK]) for operand in self.operands)
            wide = x.astype(np.result_type(x, np.longdouble))
            return (wide * y[0] if y else wide).sum()

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return np.sum(list(pool.map(chunk_sum, range(0, len(self.operands[0]), CHUNK))))

    def error(self, result: Any) -> float:
        miss = on_host(result).reshape(1).astype(np.clongdouble)[0] - self.truth
        right = np.abs([self.truth.real, self.truth.imag]).astype(self.part)
        return float(np.max(np.abs([miss.real, miss.imag]) / np.spacing(right)))

    def way(self, usage: str, function: Any, **keywords: Any) -> Way:
        return Way(usage, self.part.name, partial(function, *self.operands, **keywords), self.error)

    def pentad(self, setting: Setting) -> Way:
        return self.way(self.verb, getattr(pentad.reduce, self.verb), **setting.keywords)


def numpy_dot(work: Reduction, _: Setting) -> Iterator[Way]:
    yield work.way("dot", np.dot)


def cupy_dot(work: Reduction, setting: Setting) -> Iterator[Way]:
    yield work.way("dot", setting.arrays.dot)
    yield work.way("cublas.dotu", import_module("cupy.cublas").dotu)


def cupy_sum(work: Reduction, setting: Setting) -> Iterator[Way]:
    yield work.way("sum, by CUB", setting.arrays.sum)


dot_c64 = partial(Reduction, "dotu", "complex64")
dot_c128 = partial(Reduction, "dotu", "complex128")

CASES = [
    # OpenBLAS has threads for its complex128 dot, but none for complex64.
    Case("reduce-dot-c64", dot_c64, "numpy", numpy_dot, target=0.9, is_serial=True),
    Case("reduce-dot-c128", dot_c128, "numpy", numpy_dot, target=0.9),
    Case("reduce-dot-c64", dot_c64, "cupy", cupy_dot, "cuda"),
    Case("reduce-dot-c128", dot_c128, "cupy", cupy_dot, "cuda"),
    Case("reduce-small", partial(dot_c64, cuda_bits=20), "cupy", cupy_dot, "cuda"),
    Case("reduce-sum-f32", partial(Reduction, "sum", "float32"), "cupy", cupy_sum, "cuda"),
    Case("reduce-sum-f64", partial(Reduction, "sum", "float64"), "cupy", cupy_sum, "cuda"),
]
