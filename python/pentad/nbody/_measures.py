"""Measures of a set of bodies, which are taken on the host."""

from __future__ import annotations

from collections.abc import Iterable
from ctypes import POINTER, c_double
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _c
from .._arguments import real
from .._c import library
from .._call import Call, PlainCall, unboxed
from .._dlpack import View
from .._errors import ArgumentError
from .._families import Array
from ._header import NbodyTotals
from ._law import view_bodies


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums over the bodies. A vector is NumPy's and (3,), with z = 0 in a plane."""

    mass: float
    center_of_mass: NDArray[np.float64]
    momentum: NDArray[np.float64]
    angular_momentum: NDArray[np.float64]
    """About the origin."""
    kinetic_energy: float
    internal_kinetic_energy: float
    """In the frame of the centre of mass."""


def measure(positions: Array, velocities: Array, masses: Array) -> Totals:
    """The mass, the momenta and the kinetic energy of the bodies. Without any mass, all are 0."""
    with PlainCall("auto", None, positions, velocities, masses) as call:
        x, m = view_bodies(call, positions, masses)
        sums = _measure(call, x, call.input(velocities, "velocities"), m)
    center, momentum, spin = map(
        np.array, (sums.center_of_mass, sums.momentum, sums.angular_momentum)
    )
    return Totals(
        sums.mass, center, momentum, spin, sums.kinetic_energy, sums.internal_kinetic_energy
    )


def lagrangian_radii(
    positions: Array,
    masses: Array,
    fractions: ArrayLike = (0.1, 0.5, 0.9),
    *,
    center: Iterable[float] | None = None,
) -> Any:
    """The least radii that hold these fractions of the mass, as NumPy's float64 in their shape.

    Each fraction is above 0 and at most 1. The radii are about `center`, which has the positions'
    dimensions, and by default is the centre of mass.
    """
    wanted = np.array(fractions, np.float64, order="C")
    radii = np.empty_like(wanted)
    with PlainCall("auto", None, positions, masses) as call:
        x, m = view_bodies(call, positions, masses)
        if center is None:
            at_rest = call.input(0.0, "velocities").broadcast_to(x.shape)
            about = _measure(call, x, at_rest, m).center_of_mass
        else:
            coordinates = [real("a coordinate of center", value) for value in center]
            if len(coordinates) not in (x.shape[1], 3):
                raise ArgumentError(f"center is {center!r}; use {x.shape[1]} coordinates")
            about = (c_double * 3)(*coordinates)
        arguments = (x.c, m.c, about, _doubles(wanted), wanted.size, _doubles(radii))
        call.context.check(library.pentad_nbody_lagrangian_radii(call.ctx, *arguments))
    return unboxed(radii)


def _measure(call: Call, x: View, v: View, m: View) -> Any:
    return _c.describe(library.pentad_nbody_measure, NbodyTotals, call.ctx, x.c, v.c, m.c)


def _doubles(array: NDArray[np.float64]) -> Any:
    return array.ctypes.data_as(POINTER(c_double))
