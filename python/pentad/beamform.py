"""Ultrasound delay-and-sum: from the echoes of plane waves on a linear array to images.

x runs along the array from its centre, and z is depth. Units are SI, but as in the command,
angles are degrees and the bandwidth is a percentage.

Echoes are (frames, transmits, elements, samples), and give (frames, z, x) images, with the
transmits of each frame compounded coherently. Echoes without frames, as (elements, samples) or,
for several angles, (transmits, elements, samples), give one (z, x) image. With one angle, three
axes are (frames, elements, samples). MATLAB's order is the reverse of this, so pass `rf.T`.

With `verify=True`, each frame's RMS error must be within -70 dB, or -60 dB in float16.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from ctypes import c_double
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._arguments import PRECISION_NAMES, Backend, choice, integer, real
from ._c import library
from ._call import Call, PlainCall, place_of
from ._context import Context
from ._dlpack import View
from ._errors import ArgumentError
from ._families import NUMPY, Array, family_of
from ._owner import MANY_CALLS, Owner

__all__ = ["Plan", "image"]

Axis: TypeAlias = tuple[float, float, int] | Sequence[float] | NDArray[Any]
Numbers: TypeAlias = float | Sequence[float] | NDArray[Any]
Clock = Literal["first-fire", "origin"]
Demodulation = Literal["auto", "butterworth", "analytic", "none"]
Precision = Literal["f32", "f16"]

_PRECISIONS = {"f32": _c.TYPES["float32"], "f16": _c.TYPES["float16"]}
_COMPLEX_TYPES = (_c.TYPES["complex64"], _c.TYPES["complex128"])


def image(
    echoes: Array,
    *,
    x: Axis,
    z: Axis,
    fs: float,
    pitch: float,
    fc: float | None = None,
    bandwidth: float | None = None,
    c: float = 1540.0,
    t0: float = 0.0,
    angles: Numbers = 0.0,
    time_offsets: Numbers = 0.0,
    clock: Clock = "first-fire",
    f_number: float = 1.5,
    demodulation: Demodulation = "auto",
    precision: Precision = "f32",
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
    verify: bool = False,
) -> Array:
    """Demodulates, delays and sums. A call on GPU arrays does not wait.

    Args:
        echoes: (frames, transmits, elements, samples), or without frames or a single transmit.
            Real echoes are RF, free of any constant offset, and complex ones are IQ.
        x: Positions along the array, in m: a tuple (min, max, count), both ends included, or an
            equally spaced array.
        z: Depths, in m, likewise.
        fs: The sampling frequency, in Hz.
        pitch: From one element to the next, in m.
        fc: The carrier, in Hz; for IQ, the frequency that it was mixed down by. Only RF that is
            not demodulated can do without.
        bandwidth: In percent of the carrier. It sets the Butterworth cut-off.
        c: The speed of sound, in m/s.
        t0: The time of the first sample, in s.
        angles: Each transmit's steering, in degrees; positive is to +x.
        time_offsets: How much later each wave is than `clock` says, in s.
        clock: Time starts when the first element fires ("first-fire": MUST, Verasonics), or when
            the wave passes the array's centre ("origin": UFF, PICMUS).
        f_number: Depth over the width of the aperture, or 0 for every element.
        demodulation: "butterworth" as in MUST, "analytic" or "none". "auto" is the first for RF,
            and none for IQ.
        precision: "f32", or "f16", which on a GPU is faster from about eight frames a call.
            Where it cannot run, "f32" serves, and `pentad.last_report()` says so.
        out: An array to hold the result, of its type or that type's 64-bit form.

    Returns:
        (frames, z, x) or (z, x): complex64, or float32 for RF that is not demodulated.
    """
    waves = _waves(angles, time_offsets, clock)
    with PlainCall(backend, threads, out, echoes) as call:
        traces, has_frames = _with_four_axes(call.input(echoes, "echoes"), len(waves.angles))
        frames, _, elements, samples = traces.shape
        signal = "iq" if traces.type in _COMPLEX_TYPES else "rf"
        recipe = _Recipe(
            _probe(elements, pitch),
            waves,
            _recording(signal, samples, fs, fc, bandwidth, c, t0),
            (_axis("x", x), _axis("z", z)),
            _options(f_number, demodulation, precision, frames),
        )
        return _image(call, recipe, traces, has_frames, out, verify)


class Plan(Owner):
    """A probe, its transmits and a grid, prepared once for many recordings.

    Each trace has `samples` samples from one of `elements` elements, and `signal` is "rf" for real
    echoes or "iq" for complex ones. The other keywords are those of `image`. "auto" expects many
    frames, and moves to the GPU when it meets arrays that are there. `gpu` is the number of the one
    to prepare for from the start.
    """

    def __init__(
        self,
        *,
        elements: int,
        samples: int,
        signal: Literal["rf", "iq"] = "rf",
        x: Axis,
        z: Axis,
        fs: float,
        pitch: float,
        fc: float | None = None,
        bandwidth: float | None = None,
        c: float = 1540.0,
        t0: float = 0.0,
        angles: Numbers = 0.0,
        time_offsets: Numbers = 0.0,
        clock: Clock = "first-fire",
        f_number: float = 1.5,
        demodulation: Demodulation = "auto",
        precision: Precision = "f32",
        backend: Backend = "auto",
        threads: int | None = None,
        gpu: int | None = None,
    ) -> None:
        self._recipe = _Recipe(
            _probe(elements, pitch),
            _waves(angles, time_offsets, clock),
            _recording(signal, samples, fs, fc, bandwidth, c, t0),
            (_axis("x", x), _axis("z", z)),
            _options(f_number, demodulation, precision, MANY_CALLS),
        )
        super().__init__(backend, threads, gpu)
        self._context.plan_for(self._recipe)

    def image(self, echoes: Array, *, out: Array | None = None, verify: bool = False) -> Array:
        """As `pentad.beamform.image`: (frames, transmits, elements, samples) to (frames, z, x)."""
        with self._lock, self._call(place_of(out, echoes)) as call:
            transmits = len(self._recipe.waves.angles)
            traces, has_frames = _with_four_axes(call.input(echoes, "echoes"), transmits)
            return _image(call, self._recipe, traces, has_frames, out, verify)

    @property
    def x(self) -> NDArray[np.float64]:
        """The position of each column of an image, in m."""
        return np.linspace(*self._recipe.axes[0], dtype=np.float64)

    @property
    def z(self) -> NDArray[np.float64]:
        """The depth of each row, in m."""
        return np.linspace(*self._recipe.axes[1], dtype=np.float64)

    @property
    def backend(self) -> str:
        """What it has settled on: "cuda", "cpu" or "reference"."""
        return _c.BACKENDS.names[self._info().backend]

    @property
    def precision(self) -> str:
        """What it runs in: "f16", "f32", or "f64" on the reference."""
        return PRECISION_NAMES[self._info().precision]

    def _info(self) -> Any:
        with self._lock, self._call() as call:
            call.context.plan_for(self._recipe)
            return call.context.plan_info


def _image(
    call: Call, recipe: _Recipe, traces: View, has_frames: bool, out: Array | None, verify: bool
) -> Array:
    plan = call.context.plan_for(recipe)
    info = call.context.plan_info
    (_, _, columns), (_, _, rows) = recipe.axes
    shape = (traces.shape[0], rows, columns) if has_frames else (rows, columns)
    images, target = call.output(shape, info.image_type, out)
    arguments = (plan, traces.c, (target if has_frames else target.with_new_axis(0)).c)
    call.precision = PRECISION_NAMES[info.precision]
    call.compute(library.pentad_beamform_image, *arguments)
    if verify:
        call.verify(images, library.pentad_beamform_image_verify, *arguments)
    return images


def _with_four_axes(echoes: View, transmits: int) -> tuple[View, bool]:
    """Also says whether the caller's array has an axis of frames."""
    shape = echoes.shape
    if len(shape) == 4:
        if shape[1] == transmits:
            return echoes, True
    elif transmits > 1:
        if len(shape) == 3 and shape[0] == transmits:
            return echoes.with_new_axis(0), False
    elif len(shape) == 3:
        return echoes.with_new_axis(1), True
    elif len(shape) == 2:
        return echoes.with_new_axis(0).with_new_axis(0), False
    raise ArgumentError(
        f"echoes has shape {shape}; with {transmits} angle{'s' * (transmits != 1)} it must be "
        f"(frames, {transmits}, elements, samples), with or without the frames"
    )


# ---- The keywords, as the fields of the library's structs ----


class _Waves(NamedTuple):
    angles: list[float]
    time_offsets: list[float]
    clock: int


class _Recipe(NamedTuple):
    probe: dict[str, float]
    waves: _Waves
    recording: dict[str, float]
    axes: tuple[tuple[float, float, int], tuple[float, float, int]]
    options: dict[str, float]

    def create(self, context: Context) -> Any:
        count = len(self.waves.angles)
        transmits = _c.make(
            _c.BeamformTransmits,
            clock=self.waves.clock,
            count=count,
            angles=(c_double * count)(*map(math.radians, self.waves.angles)),
            time_offsets=(c_double * count)(*self.waves.time_offsets),
        )
        context.create_plan(
            library.pentad_beamform_create,
            library.pentad_beamform_destroy,
            _c.make(_c.BeamformProbe, **self.probe),
            transmits,
            _c.make(_c.BeamformRecording, **self.recording),
            _c.make(_c.BeamformGrid, x=self.axes[0], z=self.axes[1]),
            _c.make(_c.BeamformOptions, **self.options, expected_memory=context.expected_memory),
        )
        return _c.describe(library.pentad_beamform_describe, _c.BeamformInfo, context.plan)


def _probe(elements: int, pitch: float) -> dict[str, float]:
    return {"elements": integer("elements", elements), "pitch": real("pitch", pitch)}


def _waves(angles: Numbers, time_offsets: Numbers, clock: Clock) -> _Waves:
    degrees = _for_each_transmit("angles", angles)
    offsets = _for_each_transmit("time_offsets", time_offsets)
    if not degrees:
        raise ArgumentError("angles is empty; give one for each transmit")
    if len(offsets) == 1:
        offsets *= len(degrees)
    if len(offsets) != len(degrees):
        raise ArgumentError(f"there are {len(degrees)} angles but {len(offsets)} time_offsets")
    return _Waves(degrees, offsets, choice("clock", clock, _c.BEAMFORM_CLOCKS))


def _recording(
    signal: str,
    samples: int,
    fs: float,
    fc: float | None,
    bandwidth: float | None,
    c: float,
    t0: float,
) -> dict[str, float]:
    if fc is None and signal == "iq":
        raise ArgumentError("IQ echoes need fc=, the frequency that they were mixed down by")
    percent = 0.0 if bandwidth is None else real("bandwidth", bandwidth)
    if bandwidth is not None and not 1 <= percent <= 200:
        raise ArgumentError(f"bandwidth is {bandwidth}; use 1 to 200 percent of the carrier")
    return {
        "signal": choice("signal", signal, _c.BEAMFORM_SIGNALS),
        "samples": integer("samples", samples),
        "sampling_frequency": real("fs", fs),
        "center_frequency": 0.0 if fc is None else real("fc", fc),
        "bandwidth": percent / 100,
        "start_time": real("t0", t0),
        "sound_speed": real("c", c),
    }


def _options(
    f_number: float, demodulation: Demodulation, precision: Precision, frames: int
) -> dict[str, float]:
    return {
        "f_number": real("f_number", f_number),
        "demodulation": choice("demodulation", demodulation, _c.BEAMFORM_DEMODULATIONS),
        "precision": choice("precision", precision, _PRECISIONS),
        "expected_frames": frames,
    }


def _numbers(name: str, values: Any) -> NDArray[np.float64]:
    if family_of(values) is not NUMPY:
        values = values.tolist()  # From a GPU too.
    numbers = NUMPY.as_array(values, name)
    if numbers.dtype.kind not in "iuf":
        raise TypeError(f"{name} is {values!r}; use real numbers")
    return np.asarray(numbers, np.float64).ravel()


def _for_each_transmit(name: str, values: Numbers) -> list[float]:
    return [values] if type(values) is float else list(_numbers(name, values).tolist())


def _axis(name: str, axis: Axis) -> tuple[float, float, int]:
    if isinstance(axis, tuple):
        if len(axis) != 3:
            raise ArgumentError(f"{name} is {axis!r}; a tuple must be (min, max, count)")
        return real(name, axis[0]), real(name, axis[1]), integer(f"the count of {name}", axis[2])

    given = _numbers(name, axis)
    if given.size:
        even = np.linspace(given[0], given[-1], given.size)
        if np.all(np.abs(given - even) <= 1e-6 * np.abs(given).max()):  # Float32's rounding.
            return float(given[0]), float(given[-1]), given.size
    raise ArgumentError(f"{name} must be equally spaced positions, or a tuple (min, max, count)")
