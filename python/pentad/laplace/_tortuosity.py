"""How well a sample conducts."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import reduce
from numbers import Integral
from typing import Any, Literal

import numpy as np

from .. import _c
from .._arguments import Backend, choice, integer, real
from .._c import library
from .._call import PlainCall
from .._dlpack import HOST
from .._errors import ArgumentError
from .._families import Array, family_of
from ._cells import in_float64, with_library
from ._header import AXES, BLOCKAGES, LaplaceTortuosityOptions, LaplaceTortuosityReport
from ._iteration import Monitor, iterate, iteration_fields
from ._problem import Inputs, Spacing, spacing_by_axis

_MOST_LISTED = 12


@dataclass(frozen=True, eq=False)
class Tortuosity:
    """A sample along one axis."""

    tortuosity_factor: float
    """mean_conductivity / effective_conductivity. Infinite if the sample is blocked."""
    effective_conductivity: float
    mean_conductivity: float
    porosity: float
    """The share of the cells that conduct."""
    connected_porosity: float
    """The share that are joined to both the inlet and the outlet."""
    error: float
    """An estimate of the relative error of the factor and the effective conductivity."""
    residual: float
    iterations: int
    depth: int
    """How many layers of cells the deepest region that touches the inlet reaches into."""
    blockage: str | None
    """Why nothing flows, if so: "no-phase", "no-inlet", "no-outlet" or "no-path"."""
    potential: Array | None
    """With `potential=True`: from 1 at the inlet to 0, and NaN in cells not joined to both."""


def tortuosity(
    volume: Array,
    *,
    phase: float | Sequence[float] | None = None,
    conductivity: Mapping[Any, float] | None = None,
    axis: Literal["x", "y", "z", "all"] | int = "all",
    spacing: Spacing = 1.0,
    tolerance: float = 1e-5,
    max_iterations: int = 500,
    monitor: Monitor | None = None,
    potential: bool = False,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Any:
    """Holds two opposite sides of a sample at 1 and 0, insulates the others, and finds the flow.

    Args:
        volume: (z, y, x) or (y, x). It holds labels if there is a `phase` or a `conductivity`, and
            otherwise each cell's conductivity: floats, or a mask.
        phase: The label, or the labels, that conduct.
        conductivity: A dict from a label to its conductivity. Other labels do not conduct.
        axis: Of the flow: a letter, NumPy's number, or "all".
        spacing: As for `solve`.
        tolerance: The relative error of the answer, from 1e-12 to 0.1. `verify=True` checks it
            by iterating on.
        potential: Whether to return u too, whose error is about the root of the tolerance.

    Returns:
        A Tortuosity; or for "all", a dict of them by the axis's letter.
    """
    cells = _conductivities(volume, phase, conductivity)
    with PlainCall(backend, threads, cells) as call:
        inputs = Inputs(call)
        shape = inputs.grid_shape(None, volume=cells)

        def along(letter: str) -> Tortuosity:
            options = _c.make(
                LaplaceTortuosityOptions,
                axis=AXES[letter],
                spacing=spacing_by_axis(spacing, len(shape)),
                tolerance=real("tolerance", tolerance),
                **iteration_fields(call, max_iterations, monitor),
            )
            sample = (call.ctx, inputs.view(cells, "volume").c, options)
            u, target = call.new(shape, _c.TYPES["float64"]) if potential else (None, None)
            report = _c.make(LaplaceTortuosityReport)
            function, outputs = library.pentad_laplace_tortuosity, (target and target.c, report)
            result = iterate(call, lambda: _result_of(report, u), function, *sample, *outputs)
            if verify:
                call.verify(result, library.pentad_laplace_tortuosity_verify, *sample, report)
            return result

        letters = "xyz"[: len(shape)]
        if axis == "all":
            return {letter: along(letter) for letter in letters}
        if isinstance(axis, str):
            choice("axis", axis, dict.fromkeys([*letters, "all"]))
            return along(axis)
        return along(letters[::-1][integer("axis", axis, range(-len(shape), len(shape)))])


def _result_of(report: Any, u: Array | None) -> Tortuosity:
    numbers = {each.name: getattr(report, each.name) for each in fields(Tortuosity)[:-2]}
    blockage = BLOCKAGES.names[report.blockage] if report.blockage else None
    return Tortuosity(**numbers, blockage=blockage, potential=u)


def _conductivities(
    volume: Array, phase: float | Sequence[float] | None, by_label: Mapping[Any, float] | None
) -> Array:
    if phase is None and by_label is None:
        _refuse_labels(volume)
        return volume
    if phase is not None and by_label is not None:
        raise ArgumentError("phase and conductivity both say what conducts; give one")
    if not isinstance(by_label, Mapping | None):
        raise TypeError("conductivity is not a dict of labels; give an array as the volume itself")

    volume, arrays = with_library(volume, "volume")
    labels = list(by_label) if by_label is not None else np.ravel(np.asarray(phase)).tolist()
    if not labels:
        raise ArgumentError("no label conducts; name one or more")
    masks = (volume == _label(label) for label in labels)
    if by_label is None:
        return reduce(operator.or_, masks)
    values = [_conductivity(label, k) for label, k in by_label.items()]
    return sum(k * in_float64(mask, arrays) for k, mask in zip(values, masks, strict=True))


def _refuse_labels(volume: Array) -> None:
    """Integers with several values but 0 are far more often labels than conductivities."""
    family = family_of(volume)
    if family.module == "numpy" and family.gpu_of(volume) != HOST:
        return  # No known library can compute on it.
    volume, arrays = with_library(volume, "volume")
    if "int" not in getattr(volume.dtype, "name", str(volume.dtype)) or 0 in volume.shape:
        return
    try:
        most = volume.max().item()
    except RuntimeError:  # PyTorch cannot reduce its wider unsigned types.
        volume = in_float64(volume, arrays)
        most = volume.max().item()
    if most <= 1 or not ((volume != 0) & (volume != most)).any():
        return

    labels = [int(label) for label in arrays.unique(volume).tolist()]
    held = f"the labels {', '.join(map(str, labels))}"
    if len(labels) > _MOST_LISTED:
        held = f"{len(labels)} labels, from {labels[0]} to {labels[-1]}"
    raise ArgumentError(
        f"volume holds {held}; say which conduct with phase=LABEL or conductivity={{LABEL: k}}, "
        "or convert it to floats if its values are conductivities"
    )


def _label(label: Any) -> float:
    """An integer stays one, since a library may compare with a float in float32."""
    return int(label) if isinstance(label, Integral) else real("a label", label)


def _conductivity(label: Any, given: float) -> float:
    k = real(f"conductivity[{label}]", given)
    if not 0 <= k < math.inf:
        raise ArgumentError(f"conductivity[{label}] is {k}; use a finite number, 0 or more")
    return k
