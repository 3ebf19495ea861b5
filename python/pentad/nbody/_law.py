"""The bodies and the force law, as the library takes them."""

from __future__ import annotations

from ctypes import pointer
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _c
from .._arguments import PRECISIONS, Precision, choice, real
from .._c import library
from .._call import NUMPY_HOST, Call
from .._context import Context
from .._dlpack import Shape, View
from .._errors import ArgumentError
from .._families import NUMPY, Array
from ._header import KERNELS, METHODS, NbodyInfo, NbodyOptions

Kernel = Literal["plummer", "spline"]
Method = Literal["direct", "fmm", "auto"]

FLOAT64 = _c.TYPES["float64"]


class Gravity(NamedTuple):
    """The recipe of a pentad_nbody."""

    bodies: int
    dimensions: int
    G: float
    softening: float | bytes  # A length for each body is bytes of float64, which compare by value.
    kernel: int
    precision: int
    method: int
    tolerance: float | None
    calls: int

    def options(self, context: Context) -> Any:
        options = _c.make(
            NbodyOptions,
            gravity=self.G,
            kernel=self.kernel,
            precision=self.precision,
            method=self.method,
            expected_memory=context.expected_memory,
            expected_calls=self.calls,
        )
        if self.tolerance is not None:
            options.tolerance = self.tolerance
        if isinstance(self.softening, bytes):
            options.kept = NUMPY.view(np.frombuffer(self.softening).copy(), "softening")
            options.softenings = pointer(options.kept.c)
        else:
            options.softening = self.softening
        return options

    def create(self, context: Context) -> Any:
        context.create_plan(
            library.pentad_nbody_create,
            library.pentad_nbody_destroy,
            *(self.bodies, self.dimensions, self.options(context)),
        )
        return _c.describe(library.pentad_nbody_describe, NbodyInfo, context.plan)


def gravity(
    call: Call,
    shape: Shape,
    G: float,
    softening: float | Array,
    kernel: Kernel,
    precision: Precision,
    method: Method | None = None,
    tolerance: float | None = None,
    calls: int = 1,
) -> Gravity:
    count, dimensions = shape_of_bodies(shape)
    if method is None:
        method = "direct" if tolerance is None else "auto"
    chosen = choice("method", method, METHODS)
    if method == "direct" and tolerance is not None:
        raise ArgumentError("tolerance needs method='fmm' or 'auto'; direct sums have none")
    return Gravity(
        count,
        dimensions,
        real("G", G),
        _softening(call, softening, count),
        choice("kernel", kernel, KERNELS),
        choice("precision", precision, PRECISIONS),
        chosen,
        None if tolerance is None else real("tolerance", tolerance),
        calls,
    )


def _softening(call: Call, softening: float | Array, count: int) -> float | bytes:
    if isinstance(softening, float | int | str):
        return real("softening", softening)
    given = call.input(softening, "softening")
    if given.shape not in ((), (count,)):
        raise ArgumentError(f"softening has shape {given.shape}; it must be a number or ({count},)")
    lengths, copy = call.new(given.shape, FLOAT64, NUMPY_HOST)
    call.context.check(library.pentad_array_copy(call.ctx, given.c, copy.c))
    return bytes(lengths) if given.shape else float(lengths)


def shape_of_bodies(shape: Shape) -> tuple[int, int]:
    if len(shape) != 2 or shape[1] not in (2, 3):
        raise ArgumentError(f"positions has shape {shape}; it must be (n, 3) or (n, 2)")
    return shape[0], shape[1]


def view_masses(call: Call, masses: Array, count: int) -> View:
    view = call.input(masses, "masses")
    return view if view.shape else view.broadcast_to((count,))


def view_bodies(call: Call, positions: Array, masses: Array) -> tuple[View, View]:
    x = call.input(positions, "positions")
    return x, view_masses(call, masses, shape_of_bodies(x.shape)[0])
