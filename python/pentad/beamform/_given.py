"""A call's keywords: frozen, to tell whether the last plan will serve, and read, to make one."""

from __future__ import annotations

import difflib
import os
import sys
import traceback
import warnings
from collections.abc import Mapping
from ctypes import c_double
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arguments import choice, integer, real
from .._errors import ArgumentError
from .._families import family_of

Doubles: TypeAlias = NDArray[np.float64]

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep

_IMMUTABLE = frozenset((float, int, str, bool, type(None)))


@dataclass(frozen=True)
class _Contents:
    """Of an array that its owner may change. Unlike arrays, these are equal if both hold NaN."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    data: bytes


def frozen(keywords: Mapping[str, Any], known: type) -> dict[str, Any]:
    """A copy that is equal to another only if both mean the same."""
    names = known.__annotations__
    copy = dict(keywords)
    for name, value in keywords.items():
        if name not in names:
            hints = "".join(
                f"; is it {hint}?" for hint in difflib.get_close_matches(name, names, 1)
            )
            raise TypeError(f"there is no keyword {name} here{hints}")
        if type(value) not in _IMMUTABLE:
            copy[name] = _freeze(name, value)
    return copy


def _freeze(name: str, value: Any) -> Any:
    if isinstance(value, tuple):
        if _IMMUTABLE.issuperset(map(type, value)):
            return value
        return tuple(_freeze(name, each) for each in value)
    if isinstance(value, str):
        return str(value)
    array = array_of(name, value)
    return _Contents(array.dtype, array.shape, array.tobytes()) if array.ndim else array.item()


def _thaw(value: Any) -> Any:
    if isinstance(value, _Contents):
        return np.frombuffer(value.data, value.dtype).reshape(value.shape)
    return tuple(map(_thaw, value)) if isinstance(value, tuple) else value


def array_of(name: str, value: Any) -> NDArray[Any]:
    """Real numbers of any array library, on the host."""
    array: NDArray[Any] = family_of(value).on_host(value, name)
    if array.dtype.kind not in "biuf":
        shown = repr(value) if array.size < 4 else f"of type {array.dtype}"
        raise TypeError(f"{name} is {shown}; use real numbers")
    return array


def in_space(name: str, points: NDArray[Any]) -> Doubles:
    """From rows of x, y and z, or of x and z."""
    if points.shape[-1:] not in ((2,), (3,)):
        raise ArgumentError(f"{name} has shape {points.shape}; use rows of x, y, z or of x, z")
    points = points.astype(np.float64)
    return np.insert(points, 1, 0, axis=-1) if points.shape[-1] == 2 else points


def for_c(values: NDArray[Any], c_type: Any = c_double) -> Any:
    """A copy that a struct keeps alive once one of its fields points to it."""
    return (c_type * values.size).from_buffer_copy(np.ascontiguousarray(values, c_type))


def warn(message: str) -> None:
    """At the caller's own line, however deep in the package this is."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    inside = takewhile(lambda file: file.startswith(_PACKAGE), files)
    warnings.warn(message, stacklevel=1 + sum(1 for _ in inside))


def warn_of_radians(name: str, degrees: Any, least: float) -> None:
    largest = np.abs(degrees).max()
    if 1e-3 < largest < least:
        warn(f"{name} reaches only {largest:.3g} degrees; if that is radians, use np.degrees()")


class Given(dict[str, Any]):
    """Frozen keywords as values again, less any that are None."""

    def __init__(self, keywords: Mapping[str, Any]) -> None:
        super().__init__((name, _thaw(v)) for name, v in keywords.items() if v is not None)

    def among(self, *names: str) -> list[str]:
        return [name for name in names if name in self]

    def require(self, name: str, meaning: str) -> None:
        if name not in self:
            raise ArgumentError(f"give {name}=, {meaning}")

    def refuse_together(self, *groups: str) -> None:
        """Each group is names between spaces, and only one may be used."""
        used = [names[0] for group in groups if (names := self.among(*group.split()))]
        if len(used) > 1:
            raise ArgumentError(f"{used[0]}= and {used[1]}= do not go together; leave one out")

    def _scalar(self, name: str) -> Any:
        """MATLAB's and HDF5's are arrays of one."""
        value = self[name]
        return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value

    def real(self, name: str) -> float:
        return real(name, self._scalar(name))

    def integer(self, name: str) -> int:
        return integer(name, self._scalar(name))

    def flag(self, name: str) -> bool:
        if name in self and self._scalar(name) not in (False, True):
            raise TypeError(f"{name} is {self[name]!r}; use True or False")
        return bool(self.get(name))

    def reals(self, *names: str, **renamed: str) -> dict[str, float]:
        """Those that were given, by the names of their fields."""
        fields = dict(zip(names, names, strict=True)) | renamed
        return {field: self.real(name) for field, name in fields.items() if name in self}

    def choices(self, **choices: Mapping[str, int]) -> dict[str, int]:
        return {name: choice(name, self[name], choices[name]) for name in self.among(*choices)}

    def array(self, name: str) -> Doubles:
        array = np.asarray(array_of(name, self[name]), np.float64)
        if not array.size:
            raise ArgumentError(f"{name} is empty")
        return array

    def vector(self, name: str) -> Doubles:
        """A number, a row or a column."""
        array = self.array(name)
        if array.squeeze().ndim > 1:
            raise ArgumentError(f"{name} has shape {array.shape}; use one axis")
        return array.ravel()

    def points(self, name: str) -> Doubles:
        """(count, 3)."""
        array = self.array(name)
        if array.ndim > 2:
            raise ArgumentError(f"{name} has shape {array.shape}; reshape it to a row for each")
        return in_space(name, array).reshape(-1, 3)

    def axis(self, name: str) -> tuple[float, float, int]:
        """The first position, the last, and their count."""
        axis = self[name]
        if isinstance(axis, tuple):
            if len(axis) != 3:
                raise ArgumentError(f"{name} is {axis!r}; a tuple must be (min, max, count)")
            count = integer(f"the count of {name}", axis[2])
            if count < 1:  # Which the library would take for an axis to choose.
                raise ArgumentError(f"the count of {name} is {count}; use 1 or more")
            return real(name, axis[0]), real(name, axis[1]), count

        given = self.vector(name)
        even = np.linspace(given[0], given[-1], given.size)
        if np.all(np.abs(given - even) <= 1e-6 * np.abs(given).max()):  # Float32's rounding.
            return float(given[0]), float(given[-1]), given.size
        raise ArgumentError(f"{name} must be equally spaced, or a tuple (min, max, count)")
