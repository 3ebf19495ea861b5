"""The operands of a reduction, and what their shapes and types make of its result."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .. import _c
from .._arguments import PRECISIONS, Precision, choice, integer, real
from .._c import library
from .._call import Call
from .._dlpack import Shape, View
from .._errors import ArgumentError
from .._families import Array

if TYPE_CHECKING:
    NumPyAxisError = IndexError
else:
    NumPyAxisError = getattr(np, "exceptions", np).AxisError  # It moved in 1.25.

Axis: TypeAlias = int | tuple[int, ...] | None
Encoding: TypeAlias = tuple[float, float, bool]
"""An operand's offset, its scale, and whether it is paired."""

AUTO = _c.TYPES["type-auto"]
_WIDE_FLOATS = _c.TYPES["float64"], _c.TYPES["complex128"]
_ENCODING_NAMES = ("offset", "scale", "paired")


class AxisError(ArgumentError, NumPyAxisError):
    """An axis that the array lacks."""


@dataclass(slots=True)
class Request:
    """A call's keywords, as they were given."""

    operation: str
    axis: Axis
    skip_nan: bool
    encoding: tuple[Any, Any, Any]
    """offset, scale and paired, each for one operand or two."""
    keepdims: bool = False
    result_type: Precision | None = None
    ddof: int = 0


class Terms(NamedTuple):
    """What a call's arguments settle, apart from the arrays' addresses."""

    options: _c.ReduceOptions
    result_shape: Shape
    result_type: int
    broadcast: tuple[Shape, Shape] | None
    """The shapes that x and y must be given."""


def precision_of(result_type: Precision | None) -> int:
    return AUTO if result_type is None else choice("result_type", result_type, PRECISIONS)


def view_terms(
    call: Call, operands: tuple[Array, ...], request: Request
) -> tuple[View, View | None, Terms]:
    """x, y if there is one, and the rest of a call's arguments."""
    x = _view(call, operands[0], "x")
    y = _view(call, operands[1], "y") if len(operands) == 2 else None
    encoding = request.encoding
    if y and tuple in map(type, encoding):
        x_encoding, y_encoding = map(_checked, *map(_for_both, _ENCODING_NAMES, encoding))
    else:
        x_encoding = y_encoding = _checked(*encoding)
    terms = _settle(
        request.operation,
        (x.shape, x.type, x_encoding),
        (y.shape, y.type, y_encoding) if y else None,
        None if request.axis is None else _as_tuple(request.axis),
        bool(request.keepdims),
        integer("ddof", request.ddof),
        bool(request.skip_nan),
        precision_of(request.result_type),
    )
    if y and terms.broadcast:
        x, y = x.broadcast_to(terms.broadcast[0]), y.broadcast_to(terms.broadcast[1])
    return x, y, terms


def _view(call: Call, operand: Array, name: str) -> View:
    view = call.input(operand, name)
    if isinstance(operand, list | tuple) and view.type in _WIDE_FLOATS:
        _check_integers_are_kept(operand, name)
    return view


def _check_integers_are_kept(numbers: Array, name: str) -> None:
    """NumPy makes float64 of a list that no integer type holds."""
    is_wide = abs(np.asarray(numbers).real) >= 2**53
    for number in np.asarray(numbers, object)[is_wide] if is_wide.any() else ():
        if isinstance(number, int | np.integer) and int(number) != float(number):
            raise ArgumentError(
                f"{name} has {number}, which float64 would round; "
                "give an array of one type, or add each type to an Accumulator"
            )


def _for_both(name: str, value: Any) -> tuple[Any, ...]:
    if type(value) is not tuple:
        return value, value
    if len(value) != 2:
        raise ArgumentError(f"{name} is {value!r}; use one value, or two for x and y")
    return value


def _checked(offset: Any, scale: Any, paired: Any) -> Encoding:
    if type(offset) is type(scale) is float and type(paired) is bool:
        return offset, scale, paired
    if paired not in (False, True):
        raise TypeError(f"paired is {paired!r}; use True or False")
    return _exact("offset", offset), _exact("scale", scale), bool(paired)


def _exact(name: str, value: Any) -> float:
    number = real(name, value)
    if isinstance(value, int | np.integer) and int(value) != number:
        raise ArgumentError(f"{name} is {value}, which float64 would round; use {number:.0f}")
    if isinstance(value, Fraction) and value != number:
        raise ArgumentError(f"{name} is {value}, which float64 would round; use {number!r}")
    return number


def _as_tuple(axis: Any) -> tuple[int, ...]:
    axes = axis if isinstance(axis, tuple) else (axis,)
    if any(isinstance(each, bool | np.bool_ | list) for each in axes):
        raise TypeError(f"axis is {axis!r}; use an integer or a tuple of them")
    return tuple(integer("axis", each) for each in axes)


_Layout: TypeAlias = tuple[Shape, int, Encoding]


@lru_cache(maxsize=256)
def _settle(
    operation: str,
    x: _Layout,
    y: _Layout | None,
    axes: tuple[int, ...] | None,
    keepdims: bool,
    ddof: int,
    skip_nan: bool,
    precision: int,
) -> Terms:
    x_shape = _shape_of_elements("x", x)
    y_shape = _shape_of_elements("y", y) if y else x_shape
    reduced = _reduced_axes(axes, max(len(x_shape), len(y_shape)))
    shape = _common_shape(x_shape, y_shape, reduced)

    options = _c.make(
        _c.ReduceOptions,
        operation=_c.REDUCE_OPERATIONS[operation],
        axes=_c.REDUCE_ALL_AXES if axes is None else sum(1 << axis for axis in reduced),
        ddof=ddof,
        x=_c.ReduceEncoding(*x[2]),
        skip_nan=skip_nan,
    )
    if y:
        options.y = _c.ReduceEncoding(*y[2])
    if keepdims:
        result_shape = tuple(1 if axis in reduced else n for axis, n in enumerate(shape))
    else:
        result_shape = tuple(n for axis, n in enumerate(shape) if axis not in reduced)
    result_type = library.pentad_reduce_result_type(x[1], y[1] if y else AUTO, options, precision)

    broadcast = None
    if y and x_shape != y_shape:
        broadcast = shape + x[0][len(x_shape) :], shape + y[0][len(y_shape) :]
        if max(map(len, broadcast)) > _c.MAX_RANK:
            raise ArgumentError(f"x and y broadcast to more than {_c.MAX_RANK} axes; reshape them")
    return Terms(options, result_shape, result_type, broadcast)


def _shape_of_elements(name: str, layout: _Layout) -> Shape:
    shape, _, (_, _, is_paired) = layout
    if is_paired and shape[-1:] != (2,):
        raise ArgumentError(
            f"{name} has shape {shape}; paired samples need a last axis of 2, as by reshape(-1, 2)"
        )
    return shape[:-1] if is_paired else shape


def _reduced_axes(axes: tuple[int, ...] | None, rank: int) -> set[int]:
    if axes is None:
        return set(range(rank))
    for axis in axes:
        if not -rank <= axis < rank:
            raise AxisError(axis, rank)
    reduced = {axis % rank for axis in axes}
    if len(reduced) < len(axes):
        raise ArgumentError(f"duplicate value in 'axis', which is {axes}")
    return reduced


def _common_shape(x: Shape, y: Shape, reduced: set[int]) -> Shape:
    """As for numpy.vecdot, only the axes that are kept broadcast."""
    rank = max(len(x), len(y))
    sides = list(zip(*((1,) * (rank - len(shape)) + shape for shape in (x, y)), strict=True))
    for axis, (m, n) in enumerate(sides):
        if m != n and (axis in reduced or 1 not in (m, n)):
            or_one = "" if axis in reduced else ", or one of them 1"
            raise ArgumentError(
                f"x has shape {x} and y {y}; their lengths along axis {axis} must be equal{or_one}"
            )
    return tuple(n if m == 1 else m for m, n in sides)
