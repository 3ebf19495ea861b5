"""Transmission lines, from a cross-section."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from .. import _c
from .._arguments import Backend, real
from .._c import library
from .._call import PlainCall
from .._errors import ArgumentError, DataError
from .._families import Array, family_of
from ._header import LaplaceImpedanceReport
from ._iteration import Monitor, iterate, solve_options
from ._problem import FixedRule, Inputs, Sides, Spacing, Values, problem_of

# atlc's colours, with a conductor's volts or a dielectric's relative permittivity.
_CONDUCTORS = {0xFF0000: 1.0, 0x00FF00: 0.0, 0x0000FF: -1.0}
_DIELECTRICS = {
    0xFFFFFF: 1.0,  # vacuum
    0xFFCACA: 1.0006,  # air
    0x8235EF: 2.1,  # PTFE
    0x8E8E8E: 2.2,  # RT/duroid 5880
    0xFF00FF: 2.33,  # polyethylene
    0xFFFF00: 2.5,  # polystyrene
    0xEFCC1A: 3.3,  # PVC
    0xBC7F60: 3.335,  # epoxy resin
    0xDFF788: 3.7,  # FR-4
    0x1AEFB3: 4.8,  # glass-fibre board
    0x696969: 6.15,  # RT/duroid 6006
    0xDCDCDC: 10.2,  # RT/duroid 6010
    0xD5A04D: 100.0,
}


@dataclass(frozen=True)
class Mode:
    """One mode of a line, for each conductor that is driven."""

    impedance: float
    """Ohm."""
    capacitance: float
    """F/m."""
    inductance: float
    """H/m."""
    velocity: float
    """m/s."""
    effective_permittivity: float


@dataclass(frozen=True, eq=False)
class Line:
    """A line's modes. The first five numbers are of its only one, or of a coupler's odd mode."""

    impedance: float
    capacitance: float
    inductance: float
    velocity: float
    effective_permittivity: float
    odd: Mode | None
    """None but for a coupler, and so is `even`."""
    even: Mode | None
    iterations: int
    """Of all the solves together."""
    residual: float
    """The largest of theirs."""
    potential: Array | None
    """With `potential=True`, the volts with the conductors as given."""


def impedance(
    image: Array | None = None,
    *,
    dielectric: Mapping[str, float] | None = None,
    fixed: Array | None = None,
    permittivity: Values | None = None,
    fixed_rule: FixedRule = "surface",
    spacing: Spacing = 1.0,
    side: Sides | None = None,
    residual: float | None = None,
    max_iterations: int = 500,
    monitor: Monitor | None = None,
    potential: bool = False,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Line:
    """The quasi-static modes of a transmission line, from a picture or from arrays.

    A conductor at -1 V makes a coupler, or without any ground the return of a two-wire line.

    Args:
        image: (y, x, 3) or (y, x, 4), of integers to 255 in atlc's colours: red is 1 V, green 0 V
            and blue -1 V; white is vacuum. Alpha is ignored.
        dielectric: A dict from a colour, as "RRGGBB", to its relative permittivity. It adds to
            atlc's own dielectrics, or replaces them.
        fixed: In place of a picture: (y, x), with 1, 0 or -1 in conductors and NaN elsewhere.
        permittivity: With `fixed`: relative, as one number or an array of cells. Default: 1.
        side: As for `solve`, and so are `fixed_rule`, `spacing` and `residual`. A side may be
            insulated, periodic, or grounded by ("dirichlet", 0).
        potential: Whether to return u too.
    """
    if (image is None) == (fixed is None):
        raise ArgumentError("give the line as an image, or else as fixed and permittivity")
    if (dielectric if image is None else permittivity) is not None:
        raise ArgumentError("dielectric goes with an image, and permittivity with fixed")

    with PlainCall(backend, threads, image, fixed, permittivity) as call:
        if image is not None:
            fixed, permittivity = _read_picture(image, dielectric or {})
        inputs = Inputs(call)
        shape = inputs.grid_shape(None, fixed=fixed)
        medium = 1.0 if permittivity is None else permittivity
        problem = problem_of(shape, medium, fixed, fixed_rule, spacing, side)
        if any(not isinstance(each.value, int | float) or each.value for each in problem.sides):
            raise ArgumentError("a side of a line takes no value but 0")

        u, target = call.new(shape, _c.TYPES["float64"]) if potential else (None, None)
        report = _c.make(LaplaceImpedanceReport)
        verdict = _c.make(_c.Verification) if verify else None
        options = solve_options(call, residual, max_iterations, monitor)
        arguments = (
            call.ctx,
            problem.domain(inputs),
            options,
            target and target.c,
            report,
            verdict,
        )
        result = iterate(
            call, lambda: _line_of(report, u), library.pentad_laplace_impedance, *arguments
        )
        if verdict:
            call.judge(result, verdict)
    return result


def _mode_of(struct: Any) -> Mode:
    return Mode(*(getattr(struct, each.name) for each in fields(Mode)))


def _line_of(report: Any, u: Array | None) -> Line:
    is_coupler = report.conductors == 2
    odd, even = (_mode_of(each) if is_coupler else None for each in (report.driven, report.even))
    driven = asdict(_mode_of(report.driven))
    return Line(
        **driven,
        odd=odd,
        even=even,
        iterations=report.iterations,
        residual=report.residual,
        potential=u,
    )


def _palette(dielectric: Mapping[str, float]) -> dict[int, float]:
    palette = dict(_DIELECTRICS)
    for name, given in dielectric.items():
        if not (isinstance(name, str) and re.fullmatch("#?[0-9a-fA-F]{6}", name)):
            raise ArgumentError(f"dielectric has the colour {name!r}; write it as 'RRGGBB'")
        colour, value = int(name[-6:], 16), real(f"dielectric[{name!r}]", given)
        if colour in _CONDUCTORS:
            raise ArgumentError(f"dielectric has the colour {name!r}, which is a conductor's")
        if not 0 < value < math.inf:
            raise ArgumentError(f"dielectric[{name!r}] is {value}; use a finite number above 0")
        palette[colour] = value
    return palette


def _read_picture(image: Array, dielectric: Mapping[str, float]) -> tuple[Array, Array]:
    """The conductors' volts and the permittivity, on the host."""
    pixels = family_of(image).on_host(image, "image")
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4):
        raise ArgumentError(f"image has shape {pixels.shape}; it must be (y, x, 3) or (y, x, 4)")
    if pixels.dtype.kind not in "iu" or np.any(pixels.astype(np.uint8) != pixels):
        raise ArgumentError(f"image is of type {pixels.dtype}; use integers from 0 to 255")
    colours = pixels[..., :3].astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)

    fixed, permittivity = np.full((2, *colours.shape), np.nan)
    for colour, value in _palette(dielectric).items():
        permittivity[colours == colour] = value
    for colour, volts in _CONDUCTORS.items():
        conductor = colours == colour
        fixed[conductor], permittivity[conductor] = volts, 1.0
    for row, column in np.argwhere(np.isnan(permittivity))[:1]:
        name = f"{colours[row, column]:06x}"
        raise DataError(
            f"image[{row}, {column}] has the unknown colour {name}; "
            f"give its permittivity, as in dielectric={{'{name}': 2.2}}"
        )
    return fixed, permittivity
