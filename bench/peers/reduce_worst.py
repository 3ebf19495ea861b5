"""The hardest inputs for reductions on the CPU. The peer is Pentad itself, on ordinary data."""

import math
import timeit
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np

import pentad

from .case import Array, Case, Setting, Way

OPERAND_BYTES = 128 << 20
AXES = {None: "whole", 0: "axis 0", 1: "axis 1"}

# A family turns rows of normal values, the parts of one result's terms, into hard ones. It is
# told whether they are the second operand of a dot product.
Family = Callable[[Array, bool], Array]


def mirrored(values: Array, is_second: bool) -> Array:
    """Makes the second half of each row's terms cancel the first."""
    half = values.shape[1] // 2
    values[:, half:] = values[:, :half] if is_second else -values[:, :half]
    return values


def cancelling(values: Array, is_second: bool) -> Array:
    info = np.finfo(values.dtype)
    random = np.random.default_rng(int(is_second))
    exponents = random.integers(info.minexp, info.maxexp - 3, values.shape, np.int16)
    return mirrored(np.ldexp(values, exponents), is_second)


def near_tie(values: Array, is_second: bool) -> Array:
    """All that does not cancel is 1, half a unit in its last place, and a far smaller term."""
    info = np.finfo(values.dtype)
    values[:, :3] = 0
    mirrored(values, is_second)
    values[:, :3, 0] = 1 if is_second else (1, info.eps / 2, info.tiny)
    return values


def overflowing(values: Array, is_second: bool) -> Array:
    return mirrored(np.abs(values) * (np.finfo(values.dtype).max / 8), is_second)


def with_infinities(values: Array, _: bool) -> Array:
    values.reshape(-1)[::1000] = np.inf
    return values


FAMILIES: dict[str, Family] = {
    "cancelling": cancelling,
    "near tie": near_tie,
    "subnormal": lambda values, _: values * (np.finfo(values.dtype).tiny / 8),
    "overflow": overflowing,
    "infinities": with_infinities,
    "constant": lambda values, _: np.full_like(values, 0.1),
    "large mean": lambda values, _: values + 1 / (64 * np.finfo(values.dtype).eps),
}


class Hardest:
    """Times every family on a matrix, whole and along each axis, and keeps the worst.

    The matrix is square, unless it has short rows, which are then all that is reduced.
    """

    error_unit = "wrong"  # How many results differ from the reference's.
    bound = 0.0

    def __init__(self, verb: str, dtype: str, setting: Setting, short_row: int = 0) -> None:
        self.verb, self.dtype = verb, np.dtype(dtype)
        self.function = getattr(pentad.reduce, verb)
        self.part = np.finfo(self.dtype).dtype
        side = setting.size(small=64, cpu=math.isqrt(OPERAND_BYTES // self.dtype.itemsize) & ~1)
        rows, columns = (32 * side, short_row) if short_row else (side, side)
        axes = {1: AXES[1]} if short_row else AXES
        shape = rows, columns, self.dtype.itemsize // self.part.itemsize
        random = np.random.default_rng(1)
        self.normals = [
            random.standard_normal(shape, self.part) for _ in range(1 + (verb == "dotu"))
        ]

        ratios = {
            (name, axis): self.slowdown(family, axis, setting)
            for name, family in FAMILIES.items()
            for axis in axes
        }
        name, self.axis = max(ratios, key=ratios.__getitem__)
        self.size = f"{rows} x {columns} {dtype}, {name}, {AXES[self.axis]}"
        self.notes = [
            f"{label:<7}" + ", ".join(f"{name} {ratios[name, axis]:.1f}x" for name in FAMILIES)
            for axis, label in axes.items()
        ]
        self.operands = self.hardened(FAMILIES[name], self.axis)
        self.truth = self.truth_of(self.operands)

    @property
    def ordinary(self) -> list[Array]:
        return [values.view(self.dtype)[..., 0] for values in self.normals]

    def hardened(self, family: Family, axis: int | None) -> list[Array]:
        operands = []
        for k, values in enumerate(self.normals):
            rows = values.reshape(1, -1, values.shape[2]) if axis is None else values
            matrix = family(rows.copy(), k == 1).view(self.dtype).reshape(values.shape[:2])
            operands.append(np.ascontiguousarray(matrix.T) if axis == 0 else matrix)
        return operands

    def slowdown(self, family: Family, axis: int | None, setting: Setting) -> float:
        hard, easy = (
            min(timeit.repeat(call, number=1, repeat=3))
            for operands in (self.hardened(family, axis), self.ordinary)
            for call in [partial(self.function, *operands, axis, **setting.keywords)]
        )
        return hard / easy

    def truth_of(self, operands: list[Array]) -> Callable[[], Any]:
        return cache(partial(self.function, *operands, self.axis, backend="reference"))

    def way(
        self, usage: str, operands: list[Array], truth: Callable[[], Any], setting: Setting
    ) -> Way:
        def error(result: Any) -> float:
            got, right = (np.atleast_1d(r).view(f"V{r.itemsize}") for r in (result, truth()))
            return float(np.sum(got != right))

        call = partial(self.function, *operands, self.axis, **setting.keywords)
        return Way(usage, self.part.name, call, error)

    def pentad(self, setting: Setting) -> Way:
        return self.way(self.verb, self.operands, self.truth, setting)


def on_ordinary_data(work: Hardest, setting: Setting) -> Iterator[Way]:
    yield work.way("on normal values", work.ordinary, work.truth_of(work.ordinary), setting)


TYPES = {"f32": "float32", "f64": "float64", "c64": "complex64", "c128": "complex128"}


def case_of(name: str, work: Callable[[Setting], Hardest]) -> Case:
    return Case(
        f"reduce-worst-{name}",
        work,
        "pentad",
        on_ordinary_data,
        target=1 / 20,
        version=lambda: pentad.__version__,
    )


CASES = [
    case_of(f"{verb[:3]}-{suffix}", partial(Hardest, verb, dtype))
    for verb in ("sum", "dotu", "var")
    for suffix, dtype in TYPES.items()
] + [
    case_of(f"short{length}-{verb}", partial(Hardest, verb, "float64", short_row=length))
    for length in (4, 16, 64)
    for verb in ("sum", "var")
]
