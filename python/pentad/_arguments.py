"""Plain arguments as C takes them. ctypes alone would wrap a large integer without a word."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from ._c import TYPES
from ._errors import ArgumentError

Backend = Literal["auto", "cuda", "cpu", "reference"]
Precision = Literal["f32", "f64"]

PRECISIONS = {"f32": TYPES["float32"], "f64": TYPES["float64"]}
PRECISION_NAMES = {TYPES[f"float{bits}"]: f"f{bits}" for bits in (16, 32, 64)}

INT32 = range(-(2**31), 2**31)
INT64 = range(-(2**63), 2**63)
UINT64 = range(2**64)

_Value = TypeVar("_Value")


def choice(name: str, value: Any, choices: Mapping[str, _Value]) -> _Value:
    try:
        return choices[value]
    except (KeyError, TypeError):
        *others, last = map(repr, choices)
        raise ArgumentError(f"{name} is {value!r}; use {', '.join(others)} or {last}") from None


def integer(name: str, value: Any, fits: range = INT64) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; use an integer") from None
    if not fits.start <= number < fits.stop:
        raise ArgumentError(f"{name} is {number}, which is out of range")
    return number


def real(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    try:
        if not isinstance(value, str | bytes | complex):
            return float(value)
    except TypeError:
        pass
    raise TypeError(f"{name} is {value!r}; use a real number")


def default_precision(element_type: int) -> int:
    """The type of results from such elements: float32 for floats of 16 or 32 bits, else float64."""
    return TYPES["float32" if element_type in _SINGLE_OR_LESS else "float64"]


_SINGLE_OR_LESS = (TYPES["float16"], TYPES["bfloat16"], TYPES["float32"])
