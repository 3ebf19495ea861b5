"""Power Doppler and axial velocity, from images or from echoes."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from .. import _c
from .._arguments import Backend, integer, real
from .._c import library
from .._call import Call, PlainCall
from .._dlpack import View
from .._errors import ArgumentError
from .._families import Array
from .._memory import temporary
from ._given import Doubles, Given, frozen
from ._header import BeamformDopplerOptions
from ._keywords import ImageKeywords, Unpack, takes
from ._recipe import COMPLEX_TYPES, Recipe, missing_axes, recipe_for, with_axes

_BATCH_BYTES = 256 << 20  # Of the images that are held at once, unless an ensemble needs more.


class Doppler(NamedTuple):
    """A map for each ensemble. It always unpacks to these three."""

    power: Array
    """(ensembles, image shape): the mean of |y|^2 after the clutter filter."""
    velocity: Array
    """Likewise, in m/s and positive towards the probe. It wraps at c prf / (4 fc)."""
    times: Doubles
    """(ensembles,): the middle of each, in s after the first frame. Always NumPy's."""


@takes(ImageKeywords)
def doppler(
    data: Array,
    *,
    prf: float,
    ensemble: int | None = None,
    stride: int | None = None,
    clutter: int = 0,
    threshold: float | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
    **keywords: Unpack[ImageKeywords],
) -> Doppler:
    """Filters out the clutter of each ensemble of frames, and maps its flow.

    Args:
        data: Complex images, (frames, any image shape), which need only `fc` and `c`. With `fs`
            and the other keywords of `image` they are echoes, whose images are made a few
            ensembles at a time and not kept.
        prf: Frames a second.
        ensemble: Frames in each estimate; by default all. Any that are left over are not used.
        stride: From one ensemble's first frame to the next's; by default `ensemble`.
        clutter: How many of an ensemble's largest singular components to drop.
        threshold: The velocity is NaN where the power is so many dB under its map's peak.

    Returns:
        The power, the velocity and the times. Maps are float32, or float64 from complex128 images.
    """
    series = Series(prf, ensemble, stride, clutter, threshold)
    with PlainCall(backend, threads, data) as call:
        view = call.input(data, "data")
        if {name for name, value in keywords.items() if value is not None} - {"fc", "c"}:
            return from_echoes(call, recipe_for(keywords, view), view, series, verify)
        return _from_images(call, Given(frozen(keywords, ImageKeywords)), view, series, verify)


class Series(NamedTuple):
    prf: float
    ensemble: int | None
    stride: int | None
    clutter: int
    threshold: float | None

    def options(self, given: Given, frames: int) -> tuple[Any, Doubles]:
        """The struct, and the time of each map."""
        given.require("fc", "the carrier, which sets the velocity")
        prf = real("prf", self.prf)
        ensemble = frames if self.ensemble is None else integer("ensemble", self.ensemble)
        stride = ensemble if self.stride is None else integer("stride", self.stride)
        if not 2 <= ensemble <= frames:
            raise ArgumentError(f"ensemble is {ensemble}, of {frames} frames; use from 2 to all")
        if stride < 1:
            raise ArgumentError(f"stride is {stride}; use 1 or more")
        if not 0 < prf < math.inf:
            raise ArgumentError(f"prf is {prf}; use the frames in a second")
        if self.threshold is not None and not real("threshold", self.threshold) > 0:
            raise ArgumentError(f"threshold is {self.threshold}; use the dB under the peak, as 20")
        options = _c.make(
            BeamformDopplerOptions,
            ensemble=ensemble,
            stride=stride,
            clutter=integer("clutter", self.clutter),
            prf=prf,
            **given.reals(center_frequency="fc", sound_speed="c"),
        )
        firsts = np.arange(0, frames - ensemble + 1, stride, dtype=np.float64)
        return options, (firsts + (ensemble - 1) / 2) / prf

    def thresholded(self, call: Call, maps: Doppler) -> Doppler:
        if self.threshold is None or 0 in maps.power.shape:
            return maps
        arrays, power = sys.modules[call.place.family.module], maps.power
        peaks = arrays.amax(power, tuple(range(1, power.ndim)), keepdims=True)
        is_faint = power < peaks * 10 ** (-real("threshold", self.threshold) / 10)
        return maps._replace(velocity=arrays.where(is_faint, math.nan, maps.velocity))


def _from_images(call: Call, given: Given, images: View, series: Series, verify: bool) -> Doppler:
    if images.type not in COMPLEX_TYPES or len(images.shape) < 2:
        raise ArgumentError(
            f"data is {_c.TYPES.names[images.type]} of shape {images.shape}; use complex images, "
            "or echoes with fs= and their probe"
        )
    options, times = series.options(given, images.shape[0])
    map_type = _c.TYPES["float32" if images.type == _c.TYPES["complex64"] else "float64"]
    result, maps = _new_maps(call, times, images.shape[1:], map_type)
    _map_flow(call, images, options, maps, result, verify)
    return series.thresholded(call, result)


def from_echoes(call: Call, recipe: Recipe, traces: View, series: Series, verify: bool) -> Doppler:
    plan = call.context.plan_for(recipe)
    recipe.warn_of_an_offset(traces)
    prepared = call.context.plan_info
    if prepared.info.image_type not in COMPLEX_TYPES:
        raise ArgumentError("Doppler needs complex images; demodulate, and compound coherently")
    traces = with_axes(traces, missing_axes(traces.shape, prepared.transmits))
    options, times = series.options(Given(recipe.keywords), traces.shape[0])
    result, maps = _new_maps(call, times, prepared.image_shape, _c.TYPES["float32"])

    ensemble, stride = options.ensemble, options.stride
    room = max(_BATCH_BYTES // (8 * math.prod(prepared.image_shape)), ensemble)
    batch = min(1 + (room - ensemble) // stride if stride <= ensemble else 1, len(times))
    shape = (ensemble + (batch - 1) * stride, *prepared.image_shape)
    memory = "device" if prepared.info.backend == _c.BACKENDS["cuda"] else "host"
    call.precision = prepared.precision_of(shape[0])
    with temporary(call.context, memory, shape, prepared.info.image_type) as space:
        for first in range(0, len(times), batch):
            count = min(batch, len(times) - first)
            images = space.rows(0, ensemble + (count - 1) * stride)
            arguments = (plan, traces.rows(first * stride, images.shape[0]).c, images.c)
            call.compute(library.pentad_beamform_image, *arguments)
            if verify:
                call.verify(result, library.pentad_beamform_image_verify, *arguments)
            _map_flow(call, images, options, [m.rows(first, count) for m in maps], result, verify)
    return series.thresholded(call, result)


def _new_maps(
    call: Call, times: Doubles, image_shape: tuple[int, ...], map_type: int
) -> tuple[Doppler, list[View]]:
    power, velocity = (call.new((len(times), *image_shape), map_type) for _ in range(2))
    return Doppler(power[0], velocity[0], times), [power[1], velocity[1]]


def _map_flow(
    call: Call, images: View, options: Any, maps: list[View], result: Doppler, verify: bool
) -> None:
    arguments = (call.ctx, images.c, options, *(view.c for view in maps))
    call.compute(library.pentad_beamform_doppler, *arguments, may_find_faults=True)
    if verify:
        call.verify(result, library.pentad_beamform_doppler_verify, *arguments)
