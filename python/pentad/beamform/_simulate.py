"""The elements of a probe, and the echoes that point scatterers send them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _c
from .._arguments import UINT64, integer, real
from .._c import library
from .._call import NUMPY_HOST, PlainCall
from .._errors import ArgumentError
from .._families import Array
from ._given import Doubles, Given, array_of, frozen, in_space
from ._header import SIGNALS
from ._keywords import ProbeKeywords, SceneKeywords, Unpack, takes
from ._structs import elements_of, make_probe, make_recording, make_transmits

_MOST_DEFAULT_SAMPLES = 1 << 16


class Elements(NamedTuple):
    """Those of a probe, as `image` takes them."""

    positions: Doubles
    """(elements, 3), in m."""
    normals: Doubles
    """(elements, 3), of length 1."""


@takes(ProbeKeywords)
def probe_elements(**keywords: Unpack[ProbeKeywords]) -> Elements:
    """Where the elements are and where they face, for the probe's keywords of `image`."""
    return Elements(*elements_of(make_probe(Given(frozen(keywords, ProbeKeywords)))))


@takes(SceneKeywords)
def simulate(
    scatterers: Array,
    *,
    amplitudes: Array | None = None,
    velocities: Array | None = None,
    frame_count: int | None = None,
    prf: float | None = None,
    snr: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    **keywords: Unpack[SceneKeywords],
) -> Array:
    """The echoes of point scatterers. Every firing element sends a Gaussian pulse.

    The probe, the transmits and the recording are as for `image`. It needs `fc`, and `elements`
    unless there are `positions`. By default `samples` is enough for the farthest scatterer, and
    `bandwidth` is 60.

    Args:
        scatterers: (count, 3) as x, y, z or (count, 2) as x, z, in m; or such for each frame.
        amplitudes: One for each scatterer, or one for all; by default 1.
        velocities: In m/s, likewise. They move the scatterers through `frame_count` frames, of
            which there are `prf` a second.
        snr: Adds white noise, whose RMS is so many dB below the first frame's largest sample.
        seed: Of that noise, which is NumPy's and not the command's.

    Returns:
        (frames, transmits, elements, samples): complex64 for `signal="iq"`, and otherwise float32.
    """
    places = _places(scatterers, velocities, frame_count, prf)
    given = Given(frozen(keywords, SceneKeywords))
    given.require("fc", "the pulse's carrier")
    probe = make_probe(given)
    positions, _ = elements_of(probe)
    transmits = make_transmits(given, probe.elements)
    recording = make_recording(Given({"samples": 2, **given}))
    if "samples" not in given:
        recording.samples = _samples_to_reach(places, positions, given, recording)
    if amplitudes is not None:
        amplitudes = _for_each("amplitudes", array_of("amplitudes", amplitudes), places.shape[1:2])

    signal = SIGNALS.names[recording.signal]
    length = max(recording.samples, 0) * (2 if signal == "quadrature" else 1)
    shape = len(places), transmits.count, probe.elements, length
    sample_type = _c.TYPES["complex64" if signal == "iq" else "float32"]
    with PlainCall("auto", threads, scatterers) as call:
        echoes, target = call.new(shape, sample_type, NUMPY_HOST)
        points = call.input(places, "scatterers")
        strengths = None if amplitudes is None else call.input(amplitudes, "amplitudes")
        call.compute(
            library.pentad_beamform_simulate,
            *(call.ctx, points.c, strengths and strengths.c, probe, transmits, recording, target.c),
        )
        if snr is not None:
            _add_noise(echoes, real("snr", snr), integer("seed", seed, UINT64))
        if call.place is not NUMPY_HOST:
            echoes, copy = call.new(shape, sample_type)
            call.context.check(library.pentad_array_copy(call.ctx, target.c, copy.c))
    return echoes


def _add_noise(echoes: NDArray[Any], snr: float, seed: int) -> None:
    if not -100 <= snr <= 200:
        raise ArgumentError(f"snr is {snr:g}; use -100 to 200 dB")
    level = abs(echoes[:1]).max(initial=0) * 10 ** (-snr / 20) / math.sqrt(echoes.itemsize / 4)
    generator = np.random.default_rng(seed)
    for frame in echoes.view(np.float32):
        frame += level * generator.standard_normal(frame.shape, np.float32)


def _places(
    scatterers: Array, velocities: Array | None, frame_count: int | None, prf: float | None
) -> Doubles:
    """(frames, count, 3)."""
    places = np.atleast_2d(in_space("scatterers", array_of("scatterers", scatterers)))
    if places.ndim > 2:
        if places.ndim > 3 or velocities is not None or frame_count is not None:
            raise ArgumentError(
                f"scatterers has {places.ndim} axes; give them for each frame, "
                "or once with velocities= and frame_count="
            )
        return places
    frames = 1 if frame_count is None else integer("frame_count", frame_count, range(2**31))
    if velocities is None:
        return np.broadcast_to(places, (frames, *places.shape))
    if frame_count is None or prf is None or not real("prf", prf) > 0:
        raise ArgumentError("velocities need frame_count=, and prf=, the frames in a second")
    moves = in_space("velocities", array_of("velocities", velocities))
    times = np.arange(frames)[:, None, None] / real("prf", prf)
    return np.asarray(places + times * _for_each("velocities", moves, places.shape))


def _for_each(name: str, values: Any, shape: tuple[int, ...]) -> Any:
    if values.shape not in (shape, shape[1:]):
        raise ArgumentError(f"{name} has shape {values.shape}; there are {shape[0]} scatterers")
    return np.broadcast_to(values, shape)


def _samples_to_reach(places: Doubles, elements: Doubles, given: Given, recording: Any) -> int:
    """By a bound on the last echo. What is not finite is left for the library to name."""
    radius = np.linalg.norm(elements, axis=1).max()
    farthest = np.linalg.norm(places, axis=2).max(initial=0) + radius
    waits = given.among("delays", "time_offsets", "pulse_delay", "lens_delay")
    with np.errstate(all="ignore"):
        last = 2 * (farthest + radius) / recording.sound_speed  # No wave takes longer to fire.
        last += sum(np.nanmax(given.array(name), initial=0) for name in waits)
        last += np.divide(2, recording.center_frequency * (recording.fractional_bandwidth or 0.6))
        samples = (last - recording.start_time) * recording.sampling_frequency
    if _MOST_DEFAULT_SAMPLES < samples < math.inf:
        raise ArgumentError(
            f"a scatterer is {farthest:.4g} m away, so a trace needs {samples:.0f} samples; "
            "positions are in metres, and if they are right, give samples="
        )
    return max(math.ceil(samples), 2) if math.isfinite(samples) else 2
