"""Images, and the demodulation that comes before them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import _c
from .._arguments import Backend
from .._c import library
from .._call import Call, PlainCall
from .._dlpack import View
from .._families import Array
from ._given import Given
from ._grid import Grid, grid_from
from ._header import SIGNALS
from ._keywords import DemodulationKeywords, ImageKeywords, Unpack, takes
from ._recipe import Recipe, missing_axes, recipe_for, with_axes


@takes(ImageKeywords)
def image(
    echoes: Array,
    *,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
    **keywords: Unpack[ImageKeywords],
) -> Array:
    """Demodulates, delays, sums and compounds. A call on GPU arrays does not wait.

    Lengths are in m, times in s, frequencies in Hz and angles in degrees. A point is x, y, z or
    x, z. An axis is a tuple (min, max, count), both ends included, or an equally spaced array.

    Args:
        echoes: (frames, transmits, elements, samples), or without frames or a single transmit.
            Any type will do, and int16 crosses to a GPU as it is.
        out: An array to hold the result, of its type or that type's 64-bit form.

    The recording:
        fs: The sampling frequency. Required.
        fc: The carrier; for IQ, the frequency that it was mixed down by. Only RF that is not
            demodulated can do without.
        bandwidth: In percent of the carrier. It sets the Butterworth cut-off.
        c: The speed of sound; 1540 m/s.
        t0: The time of the first sample; 0.
        signal: "rf" for real echoes and "iq" for complex ones. Real echoes may also be "iq", with
            I and Q in turn, or Verasonics' "quadrature" pairs; `fs` and `samples` then count pairs.
        offset: The value of silence, such as 128 in uint8; 0.
        remove_mean: Subtracts each trace's own mean; False.
        elements, samples: If given, the shape of the echoes is checked against them.

    The probe, by its pitch or by its positions:
        pitch: From one element to the next.
        radius: Of a convex probe, whose middle is at the origin. 0 or infinity is flat.
        rows, row_pitch: Of a matrix, whose elements are numbered along x first; 1, and `pitch`.
        positions, normals: A point and a direction for each element. Normals default to +z.
        sensitivity: An element's response at 101 angles from -90 to 90, which weighs its echoes.
        lens_delay: What the lens adds to an echo's time, there and back; 0.

    The transmits, by one of the first five. Each array has a row for each transmit, or one for all:
        angles, elevations, focus: The steering, towards +x and +y, and the distance from the origin
            to the focus: negative diverges, and 0 or infinity is plane. All default to 0.
        sources: The point that a wave focuses on (z > 0) or diverges from.
        firing_elements: For a synthetic aperture, the one that fires, counted from 0; or "all".
        delays: When each element fires, and NaN if it is idle.
        times: When the wave reaches each pixel; or 0, for photoacoustic and passive imaging.
        apodization: How strongly each element fires, and 0 if it is idle.
        weights: The transmit's weight in each pixel, in place of its own.
        time_offsets: How much later the wave is than all that says; 0.
        pulse_delay: One time, from the start of the pulse to its envelope's peak; 0.
        clock: Time starts when the first element fires ("first-fire": MUST, Verasonics), or when
            the wave passes the origin ("origin": UFF, PICMUS). `delays` and `times` take none.

    The grid. An axis that is left out covers the recording, and `info` gives it:
        x, y, z: For (z, x) images, or (z, y, x) volumes.
        azimuth, range, apex: For (range, azimuth) sectors, which `scan_convert` takes to x and z.
            The apex is the probe's centre, or its centre of curvature.
        points: For a list of pixels.
        grid: "cartesian" or "sector" with default axes, or a Grid. Without any axes, convex probes
            and waves that fan out get a sector.

    The sum:
        f_number: Depth over the width of the aperture, or 0 for every element; 1.5. Where the grid
            or the waves fan out from a flat probe, the default is 0, or 0.25 with a window.
        window: "boxcar", "hann", "hamming" or "tukey", whose `taper` is 0.25.
        sensitivity_cutoff: The aperture also ends where the sensitivity falls below this; 0.
        interpolation: "linear", "nearest", "cubic" or "lanczos".
        compounding: "coherent", or "incoherent" to sum the magnitudes of the transmits.
        demodulation: "butterworth" as in MUST, "analytic" or "none". "auto" is the first for RF.
        decimation: Demodulation keeps every so many samples; 1.
        precision: "f32", or "f16" to let a GPU use that wherever it is faster.
            `pentad.last_report()` says which served.

    Returns:
        An image for each frame, or one for echoes without frames: complex64, or float32 if
        incoherent or for RF that is not demodulated.
    """
    with PlainCall(backend, threads, out, echoes) as call:
        traces = call.input(echoes, "echoes")
        return form_images(call, recipe_for(keywords, traces), traces, out, verify)


def form_images(call: Call, recipe: Recipe, traces: View, out: Array | None, verify: bool) -> Array:
    plan = call.context.plan_for(recipe)
    recipe.warn_of_an_offset(traces)
    prepared = call.context.plan_info
    missing = missing_axes(traces.shape, prepared.transmits)
    frames = () if 0 in missing else traces.shape[:1]
    images, target = call.output(frames + prepared.image_shape, prepared.info.image_type, out)
    traces = with_axes(traces, missing)
    arguments = (plan, traces.c, (target if frames else target.with_new_axis(0)).c)
    call.precision = prepared.precision_of(traces.shape[0])
    call.compute(library.pentad_beamform_image, *arguments)
    if verify:
        call.verify(images, library.pentad_beamform_image_verify, *arguments)
    return images


@dataclass(frozen=True)
class Info:
    """How `image` reads an array of echoes."""

    frames: int
    transmits: int
    elements: int
    samples: int
    signal: str
    """One of "rf", "iq" and "quadrature"."""
    f_number: float
    grid: Grid
    """Where the pixels are, default axes included."""


@takes(ImageKeywords)
def info(echoes: Array, **keywords: Unpack[ImageKeywords]) -> Info:
    """What `image` makes of these echoes and keywords, without forming any image."""
    with PlainCall("cpu", None, echoes) as call:
        recipe = recipe_for(keywords, call.input(echoes, "echoes"))
    probe, transmits, recording, grid, options = recipe.structs()
    return Info(
        frames=options.expected_frames,
        transmits=transmits.count,
        elements=probe.elements,
        samples=recording.samples,
        signal=SIGNALS.names[recording.signal],
        f_number=options.f_number,
        grid=grid_from(grid, Given(recipe.keywords)),
    )


@takes(ImageKeywords)
def demodulate(
    echoes: Array,
    *,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    **keywords: Unpack[ImageKeywords],
) -> Array:
    """The IQ that `image` would sum. Only the recording, `demodulation` and `decimation` count.

    Args:
        echoes: Traces along the last of up to four axes.
        out: An array to hold the result.

    Returns:
        Complex64 traces, sampled at `fs / decimation` from `t0`.
    """
    given = Given(recipe_for(keywords).keywords)
    recording = {name: given[name] for name in given.among(*DemodulationKeywords.__annotations__)}
    with PlainCall(backend, threads, out, echoes) as call:
        traces = call.input(echoes, "echoes")
        shape = traces.shape
        if len(shape) == 1:
            traces = traces.with_new_axis(0)
        scene = _any_scene(given, traces)
        return form_iq(call, recipe_for(recording | scene, traces), traces, out, shape[:-1])


def _any_scene(given: Given, traces: View) -> dict[str, object]:
    """A plan needs a probe and a pixel that it hears, though neither changes the IQ."""
    given.require("fs", "the sampling frequency")
    start = given.real("t0") if "t0" in given else 0.0
    transmits = traces.shape[1] if len(traces.shape) == 4 else 1
    return {
        "positions": np.zeros((traces.shape[-2] if traces.shape else 1, 3)),
        "points": (0.0, 0.0),
        "times": np.full((transmits, 1), start + 0.5 / (given.real("fs") or 1)),
        "f_number": 0.0,
    }


def form_iq(
    call: Call, recipe: Recipe, traces: View, out: Array | None, leading: tuple[int, ...]
) -> Array:
    """`leading` is the result's shape, less the samples."""
    plan = call.context.plan_for(recipe)
    recipe.warn_of_an_offset(traces)
    prepared = call.context.plan_info
    missing = missing_axes(traces.shape, prepared.transmits)
    iq, target = call.output((*leading, prepared.info.iq_samples), _c.TYPES["complex64"], out)
    target = with_axes(target, missing if leading else (0, 1, 2))
    call.compute(library.pentad_beamform_demodulate, plan, with_axes(traces, missing).c, target.c)
    return iq
