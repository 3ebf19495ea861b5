"""Sums, dots and statistics: NumPy on the CPU, and cuBLAS, CuPy and PyTorch on the GPU."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import numpy as np

import pentad

from .case import Array, Case, Setting, Way, on_host

CHUNK = 1 << 18
MOST_CHECKED = 256
SHORT_SIDE = 4

SHAPES: dict[str, Callable[[int], tuple[int, ...]]] = {
    "vector": lambda bits: (1 << bits,),
    "square": lambda bits: (1 << bits // 2, 1 << bits // 2),
    "tall": lambda bits: ((1 << bits) // SHORT_SIDE, SHORT_SIDE),
    "wide": lambda bits: (SHORT_SIDE, (1 << bits) // SHORT_SIDE),
}


class Reduction:
    """Normal values. The truth is summed pairwise in long double, to about 0.01 ulp of float64."""

    error_unit = "ulp"  # Of the worst part. A correctly rounded result has at most 0.5.
    bound = 0.51  # With the truth's own error.

    def __init__(
        self,
        verb: str,
        dtype: str,
        setting: Setting,
        form: str = "vector",
        axis: int | None = None,
        cuda_bits: int = 28,
    ) -> None:
        self.verb, self.dtype, self.axis = verb, np.dtype(dtype), axis
        self.part = np.finfo(self.dtype).dtype
        beyond_caches = ((512 if verb == "dotu" else 256) << 20) // self.dtype.itemsize
        count = setting.size(small=1 << 16, cpu=beyond_caches, cuda=1 << cuda_bits)
        shape = SHAPES[form](count.bit_length() - 1)
        sides = (f"2^{n.bit_length() - 1}" if n > 1 << 14 else str(n) for n in shape)
        self.size = f"{' x '.join(sides)} {dtype}"

        parts = count * self.dtype.itemsize // self.part.itemsize
        random = setting.arrays.random.default_rng(1)
        self.operands = [
            random.standard_normal(parts, dtype=self.part).view(self.dtype).reshape(shape)
            for _ in range(2 if verb == "dotu" else 1)
        ]
        results = 1 if axis is None else shape[1 - axis]
        self.terms = count // results
        self.sample = slice(None, None, results // MOST_CHECKED + 1)

    def total(self, term: Callable[..., Array]) -> Array:
        """Sums a function of the operands' elements, for each result in the sample."""
        lines = [
            (x.T if self.axis == 0 else x.reshape(-1, self.terms))[self.sample]
            for x in self.operands
        ]
        step = CHUNK // len(lines[0])
        wide = np.result_type(self.dtype, np.longdouble)

        def chunk_sum(first: int) -> Any:
            chunks = (on_host(x[:, first : first + step]).astype(wide, order="C") for x in lines)
            return term(*chunks).sum(axis=1)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            sums = list(pool.map(chunk_sum, range(0, self.terms, step)))
        return np.asarray(np.stack(sums, axis=1).sum(axis=1))

    @cached_property
    def truth(self) -> Array:
        total = self.total(np.multiply if self.verb == "dotu" else np.asarray)
        if self.verb == "var":
            mean = total[:, None] / self.terms
            total = self.total(lambda x: (x - mean) ** 2)
        return total / self.terms if self.verb in ("mean", "var") else total

    def error(self, result: Any) -> float:
        miss = on_host(result).reshape(-1)[self.sample].astype(np.clongdouble) - self.truth
        right = np.abs([self.truth.real, self.truth.imag]).astype(self.part)
        return float(np.max(np.abs([miss.real, miss.imag]) / np.spacing(right)))

    def way(self, usage: str, function: Any, **keywords: Any) -> Way:
        return Way(usage, self.part.name, partial(function, *self.operands, **keywords), self.error)

    def pentad(self, setting: Setting) -> Way:
        function = getattr(pentad.reduce, self.verb)
        return self.way(self.verb, function, axis=self.axis, **setting.keywords)


def numpy_dot(work: Reduction, _: Setting) -> Iterator[Way]:
    yield work.way("dot", np.dot)


def cupy_dot(work: Reduction, setting: Setting) -> Iterator[Way]:
    yield work.way("dot", setting.arrays.dot)
    yield work.way("cublas.dotu", import_module("cupy.cublas").dotu)


def namesake(work: Reduction, setting: Setting) -> Iterator[Way]:
    """NumPy's or CuPy's function of the same name."""
    yield work.way(work.verb, getattr(setting.arrays, work.verb), axis=work.axis)


def torch_namesake(work: Reduction, _: Setting) -> Iterator[Way]:
    torch = import_module("torch")
    keywords = {} if work.axis is None else {"dim": work.axis}
    if work.verb == "var":
        keywords["correction"] = 0
    call = partial(getattr(torch, work.verb), torch.from_dlpack(work.operands[0]), **keywords)
    yield Way(work.verb, work.part.name, call, lambda result: work.error(result.cpu().numpy()))


dot_c64 = partial(Reduction, "dotu", "complex64")
dot_c128 = partial(Reduction, "dotu", "complex128")

CASES = [
    # OpenBLAS has threads for its complex128 dot, but none for complex64.
    Case("reduce-dot-c64", dot_c64, "numpy", numpy_dot, target=0.9, is_serial=True),
    Case("reduce-dot-c128", dot_c128, "numpy", numpy_dot, target=0.9),
    Case("reduce-dot-c64", dot_c64, "cupy", cupy_dot, "cuda", target=0.98),
    Case("reduce-dot-c128", dot_c128, "cupy", cupy_dot, "cuda", target=0.98),
    Case("reduce-small", partial(dot_c64, cuda_bits=20), "cupy", cupy_dot, "cuda"),
]


def against_all(
    name: str, work: Callable[[Setting], Reduction], numpy: float | None, cupy: float | None = None
) -> list[Case]:
    """The numbers are the targets."""
    return [
        Case(name, work, "numpy", namesake, target=numpy, is_serial=True),
        Case(name, work, "cupy", namesake, "cuda", target=cupy),
        Case(name, work, "torch", torch_namesake, "cuda"),
    ]


for verb, target in ("sum", 0.9), ("mean", None), ("var", 2):
    for bits in 32, 64:
        whole = partial(Reduction, verb, f"float{bits}")
        CASES += against_all(f"reduce-{verb}-f{bits}", whole, target)

for form, stem in ("square", "axis"), ("tall", "tall-axis"), ("wide", "wide-axis"):
    for axis in 0, 1:
        along = partial(Reduction, "sum", "float32", form=form, axis=axis)
        CASES += against_all(f"reduce-{stem}{axis}", along, 0.9, None if form == "square" else 0.5)
