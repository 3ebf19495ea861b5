"""The keywords that describe a problem, and the structs that they become."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from ctypes import pointer
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

from .. import _c
from .._arguments import choice, integer, real
from .._call import Call
from .._dlpack import Shape, View
from .._errors import ArgumentError
from .._families import Array
from ._header import AXES, CONDITIONS, FIXED_RULES, LaplaceDomain, LaplaceLoad, LaplaceValues

Values: TypeAlias = float | Array
Sides: TypeAlias = Mapping[str, str | tuple[Any, ...]]
Spacing: TypeAlias = float | Sequence[float] | Mapping[str, float]
FixedRule = Literal["surface", "center"]

SIDE_NAMES = ("x-", "x+", "y-", "y+", "z-", "z+")

_SIDE_GROUPS = {
    **{name: (number,) for number, name in enumerate(SIDE_NAMES)},
    **{name: (2 * axis, 2 * axis + 1) for name, axis in AXES.items()},
}
_PARAMETERS = {"insulated": (), "periodic": (), "robin": ("transfer", "value")}


class Side(NamedTuple):
    condition: str = "insulated"
    transfer: Values = 0.0
    value: Values = 0.0


def _side_from(name: str, given: str | tuple[Any, ...]) -> Side:
    condition, *numbers = given if isinstance(given, tuple | list) and given else (given,)
    choice(f"side {name}", condition, CONDITIONS)
    parameters = _PARAMETERS.get(condition, ("value",))
    if len(numbers) != len(parameters):
        form = f"({condition!r}, {', '.join(parameters)})" if parameters else repr(condition)
        raise ArgumentError(f"side {name} has {len(numbers)} values; use {form}")
    return Side(condition, **dict(zip(parameters, numbers, strict=True)))


def _each_side(given: Mapping[str, Any] | None, rank: int) -> Iterator[tuple[int, str, Any]]:
    """A single side comes after its axis, and that after "all", so that it overrides them."""
    if not isinstance(given, Mapping | None):
        raise TypeError(f"side is a {type(given).__name__}; use a dict, with keys such as 'x-'")
    groups = {**_SIDE_GROUPS, "all": tuple(range(2 * rank))}
    named = [(choice("a side", name, groups), name, each) for name, each in (given or {}).items()]
    for numbers, name, each in sorted(named, key=lambda entry: -len(entry[0])):
        yield from ((number, name, each) for number in numbers)


def arrays_in(sides: Mapping[str, Any] | None) -> Iterator[Array]:
    """Whatever in `side` may be an array, for finding the device."""
    for each in sides.values() if isinstance(sides, Mapping) else ():
        yield from each if isinstance(each, tuple | list) else (each,)


def spacing_by_axis(spacing: Spacing, rank: int) -> tuple[float, ...]:
    """(x, y, z), as C has it."""
    if isinstance(spacing, Mapping):
        given = {choice("an axis of spacing", name, AXES): h for name, h in spacing.items()}
    elif isinstance(spacing, list | tuple) or getattr(spacing, "ndim", 0) > 0:
        given = dict(enumerate(list(spacing)[::-1]))  # type: ignore[arg-type]
        if len(given) != rank:
            raise ArgumentError(f"spacing has {len(given)} lengths; the grid has {rank} axes")
    else:
        given = dict.fromkeys(range(rank), spacing)  # type: ignore[arg-type]
    return tuple(real("spacing", given.get(axis, 1.0)) for axis in range(3))


class Inputs:
    """Views of a call's arrays. Each is made once, and lives as long as this does."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._views: dict[int, tuple[Array, View]] = {}

    def view(self, array: Array, name: str) -> View:
        if id(array) not in self._views:
            self._views[id(array)] = array, self._call.input(array, name)
        return self._views[id(array)][1]

    def array(self, array: Array | None, name: str, shape: Shape) -> Any:
        if array is None:
            return None
        view = self.view(array, name)
        return pointer((view if view.shape else view.broadcast_to(shape)).c)

    def values(self, given: Values, name: str, shape: Shape) -> LaplaceValues:
        if given is None or isinstance(given, Real):
            return LaplaceValues(real(name, given))
        return LaplaceValues(0, self.array(given, name, shape))

    def grid_shape(self, size: Sequence[int] | None, **cells: Values | None) -> Shape:
        """`size`, or else the shape of the first array."""
        shapes = {
            name: self.view(given, name).shape
            for name, given in cells.items()
            if given is not None and not isinstance(given, Real)
        }
        if size is not None:
            if not isinstance(size, tuple | list):
                raise TypeError(f"size is {size!r}; use a shape, (y, x) or (z, y, x)")
            shapes = {"size": tuple(integer("size", extent) for extent in size)}
        for name, shape in shapes.items():
            if len(shape) in (2, 3):
                return shape
            if shape:
                raise ArgumentError(f"{name} has shape {shape}; it must be (y, x) or (z, y, x)")
        raise ArgumentError("no array gives the grid its shape; add size=(y, x) or (z, y, x)")


@dataclass(frozen=True, eq=False)
class Problem:
    shape: Shape
    spacing: tuple[float, ...]
    conductivity: Values
    fixed: Array | None
    fixed_rule: int
    sides: tuple[Side, ...]

    def with_side_values(self, values: Mapping[str, Values] | None) -> Problem:
        sides = list(self.sides)
        for number, _, value in _each_side(values, len(self.shape)):
            sides[number] = sides[number]._replace(value=value)
        return replace(self, sides=tuple(sides))

    def _faces(self, inputs: Inputs, number: int, part: str) -> LaplaceValues:
        across = len(self.shape) - 1 - number // 2
        shape = tuple(extent for axis, extent in enumerate(self.shape) if axis != across)
        name = f"the {part} of side {SIDE_NAMES[number]}"
        return inputs.values(getattr(self.sides[number], part), name, shape)

    def domain(self, inputs: Inputs) -> Any:
        return _c.make(
            LaplaceDomain,
            rank=len(self.shape),
            shape=self.shape,
            spacing=self.spacing,
            fixed_rule=self.fixed_rule,
            conductivity=inputs.values(self.conductivity, "conductivity", self.shape),
            fixed=inputs.array(self.fixed, "fixed", self.shape),
            sides=tuple(CONDITIONS[side.condition] for side in self.sides),
            transfer=tuple(self._faces(inputs, k, "transfer") for k in range(len(self.sides))),
        )

    def load(self, inputs: Inputs, source: Values, fixed: Array | None) -> Any:
        return _c.make(
            LaplaceLoad,
            source=inputs.values(source, "source", self.shape),
            fixed=inputs.array(self.fixed if fixed is None else fixed, "fixed", self.shape),
            sides=tuple(self._faces(inputs, k, "value") for k in range(len(self.sides))),
        )


def problem_of(
    shape: Shape,
    conductivity: Values,
    fixed: Array | None,
    fixed_rule: FixedRule,
    spacing: Spacing,
    side: Sides | None,
) -> Problem:
    sides = [Side()] * len(SIDE_NAMES)
    for number, name, given in _each_side(side, len(shape)):
        sides[number] = _side_from(name, given)
    rule = choice("fixed_rule", fixed_rule, FIXED_RULES)
    lengths = spacing_by_axis(spacing, len(shape))
    return Problem(shape, lengths, conductivity, fixed, rule, tuple(sides))
