"""From keywords, and the shape of the echoes, to a plan."""

from __future__ import annotations

import math
from collections.abc import Mapping
from ctypes import c_double
from typing import Any, NamedTuple

from .. import _c
from .._arguments import PRECISION_NAMES
from .._c import library
from .._context import Context
from .._dlpack import Shape, View
from .._errors import ArgumentError
from .._owner import MANY_CALLS
from ._given import Given, frozen, warn
from ._grid import Grid, image_shape, make_grid, with_grid_spelled_out
from ._header import BeamformInfo
from ._keywords import ImageKeywords
from ._structs import (
    make_options,
    make_probe,
    make_recording,
    make_transmits,
    pixel_tables,
)

COMPLEX_TYPES = (_c.TYPES["complex64"], _c.TYPES["complex128"])
UNSIGNED_TYPES = {_c.TYPES[f"uint{bits}"] for bits in (8, 16, 32, 64)}


class Structs(NamedTuple):
    """In the order of pentad_beamform_create()."""

    probe: Any
    transmits: Any
    recording: Any
    grid: Any
    options: Any


class Prepared(NamedTuple):
    """What calls need to know of a plan."""

    info: Any
    grid: Any
    transmits: int
    image_shape: Shape

    def precision_of(self, frames: int) -> str:
        is_too_few = frames < self.info.least_float16_frames
        return "f32" if is_too_few else PRECISION_NAMES[self.info.precision]


class Recipe(NamedTuple):
    keywords: dict[str, Any]
    shape: Shape | None = None
    """Of the echoes of a plain function."""
    is_complex: bool = False
    has_no_apex: bool = False
    """Its sector came as a Grid without one, which `scan_convert` puts at the origin."""

    def structs(self) -> Structs:
        given = Given(self.keywords)
        if self.shape is not None:
            read_off_echoes(given, self.shape, self.is_complex)
        recording, probe, options = make_recording(given), make_probe(given), make_options(given)
        grid = make_grid(given)
        shape, tables = image_shape(grid), pixel_tables(given, "times", "weights")
        if tables and not shape:
            raise ArgumentError(f"{tables[0]} is for each pixel, so give all the axes of the grid")
        transmits = make_transmits(given, probe.elements, shape)
        _warn_of_a_far_focus(given, recording)

        _c.check(library.pentad_beamform_complete_grid(probe, transmits, recording, options, grid))
        if tables and shape != image_shape(grid):  # The library would read past their ends.
            raise ArgumentError(f"{tables[0]} is for each pixel, so give the grid's y= too")
        structs = Structs(probe, transmits, recording, grid, options)
        if self.has_no_apex and math.hypot(*grid.apex) > 1e-9:
            own = ", ".join(f"{value:.6g}" for value in grid.apex)
            raise ArgumentError(f"the Grid needs an apex= for this probe, whose own is ({own})")
        if "f_number" not in given:
            f_number = (c_double * 1)()
            _c.check(library.pentad_beamform_suggest_f_number(*structs, f_number))
            options.f_number = f_number[0]
        options.expected_frames = MANY_CALLS
        if self.shape is not None:
            has_frames = 0 not in missing_axes(self.shape, transmits.count)
            options.expected_frames = self.shape[0] if has_frames else 1
        return structs

    def warn_of_an_offset(self, echoes: View) -> None:
        if echoes.type in UNSIGNED_TYPES and not Given(self.keywords).among(
            "offset", "remove_mean"
        ):
            warn("unsigned echoes swing about an offset; give offset=, or remove_mean=True")

    def create(self, context: Context) -> Prepared:
        structs = self.structs()
        structs.options.expected_memory = context.expected_memory
        context.create_plan(
            library.pentad_beamform_create, library.pentad_beamform_destroy, *structs
        )
        info = _c.describe(library.pentad_beamform_describe, BeamformInfo, context.plan)
        shape = tuple(info.image_shape[: info.image_rank])
        return Prepared(info, structs.grid, structs.transmits.count, shape)


def recipe_for(keywords: Mapping[str, Any], echoes: View | None = None) -> Recipe:
    copy = frozen(
        with_grid_spelled_out(keywords) if "grid" in keywords else keywords, ImageKeywords
    )
    grid = keywords.get("grid")
    has_no_apex = isinstance(grid, Grid) and grid.range is not None and grid.apex is None
    if echoes is None:
        return Recipe(copy, has_no_apex=has_no_apex)
    shape = echoes.shape
    if len(shape) > 1 and shape[0] > shape[-1] and copy.get("samples") is None:
        _warn_if_in_matlabs_order(echoes)
    return Recipe(copy, shape, echoes.type in COMPLEX_TYPES, has_no_apex)


def _warn_of_a_far_focus(given: Given, recording: Any) -> None:
    for focus in given.vector("focus").tolist() if "focus" in given else ():
        if 1e4 * recording.sound_speed < abs(focus) * recording.center_frequency < math.inf:
            warn(f"focus is {focus:g} m, or over 10,000 wavelengths; lengths are in metres")
            return


def _warn_if_in_matlabs_order(echoes: View) -> None:
    strides = [step for step, n in zip(echoes.strides, echoes.shape, strict=True) if n > 1]
    if len(strides) > 1 and strides[0] == 1 and strides == sorted(set(strides)):
        warn(
            f"echoes of shape {echoes.shape} seem to have their samples first, as in MATLAB; "
            f"pass their .T, or confirm samples={echoes.shape[-1]}"
        )


def read_off_echoes(given: Given, shape: Shape, is_complex: bool) -> None:
    """Adds the signal, the elements and the samples, or checks those that were given."""
    if len(shape) not in (2, 3, 4):
        raise ArgumentError(
            f"echoes has shape {shape}; it must be (frames, transmits, elements, samples), "
            "with or without the frames or a single transmit"
        )
    signal = given.setdefault("signal", "iq" if is_complex else "rf")
    elements, samples = shape[-2:]
    if not is_complex and signal in ("iq", "quadrature"):
        if samples % 2 or samples == 2:
            raise ArgumentError(
                f"echoes has shape {shape}; real {signal!r} traces hold all their pairs in turn, "
                "along the last axis"
            )
        samples //= 2
    for name, count in ("elements", elements), ("samples", samples):
        given.setdefault(name, count)
        if given.integer(name) != count:
            raise ArgumentError(f"echoes of shape {shape} has {count} {name}, not {given[name]}")


def missing_axes(shape: Shape, transmits: int) -> tuple[int, ...]:
    """Those of (frames, transmits, elements, samples) that the echoes leave out."""
    if len(shape) == 4:
        if shape[1] == transmits:
            return ()
    elif transmits > 1:
        if len(shape) == 3 and shape[0] == transmits:
            return (0,)
    elif len(shape) in (2, 3):
        return (1,) if len(shape) == 3 else (0, 1)
    raise ArgumentError(
        f"echoes has shape {shape}; with {transmits} transmit{'s' * (transmits != 1)} it must be "
        f"(frames, {transmits}, elements, samples), with or without the frames"
    )


def with_axes(view: View, axes: tuple[int, ...]) -> View:
    for axis in axes:
        view = view.with_new_axis(axis)
    return view
