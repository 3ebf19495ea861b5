"""The keywords that the functions share, by name and type. None is the same as leaving one out."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, TypeVar

from .._families import Array

if sys.version_info >= (3, 11):
    from typing import Unpack as Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack as Unpack
else:
    from typing import Optional as Unpack  # noqa: F401  # Only annotations use it.

Axis: TypeAlias = tuple[float, float, int] | Sequence[float] | Array
Numbers: TypeAlias = float | Sequence[float] | Array


class ProbeKeywords(TypedDict, total=False):
    elements: int | None
    pitch: float | None
    radius: float | None
    rows: int | None
    row_pitch: float | None
    positions: Array | None
    normals: Array | None
    sensitivity: Numbers | None
    lens_delay: float | None


class TransmitKeywords(TypedDict, total=False):
    angles: Numbers | None
    elevations: Numbers | None
    focus: Numbers | None
    sources: Array | None
    firing_elements: Numbers | Literal["all"] | None
    delays: Array | None
    apodization: Array | None
    time_offsets: Numbers | None
    pulse_delay: float | None
    clock: Literal["first-fire", "origin"] | None


class RecordingKeywords(TypedDict, total=False):
    samples: int | None
    fs: float | None
    fc: float | None
    bandwidth: float | None
    c: float | None
    t0: float | None
    signal: Literal["rf", "iq", "quadrature"] | None
    offset: float | None


class GridKeywords(TypedDict, total=False):
    x: Axis | None
    y: Axis | None
    z: Axis | None
    azimuth: Axis | None
    range: Axis | None
    apex: Numbers | None
    points: Array | None


class SceneKeywords(ProbeKeywords, TransmitKeywords, RecordingKeywords):
    pass


class DemodulationKeywords(RecordingKeywords, total=False):
    demodulation: Literal["auto", "butterworth", "analytic", "none"] | None
    decimation: int | None
    remove_mean: bool | None


class ImageKeywords(SceneKeywords, DemodulationKeywords, GridKeywords, total=False):
    grid: Literal["cartesian", "sector"] | Any  # Or a Grid.
    f_number: float | None
    window: Literal["boxcar", "hann", "hamming", "tukey"] | None
    taper: float | None
    sensitivity_cutoff: float | None
    interpolation: Literal["nearest", "linear", "cubic", "lanczos"] | None
    compounding: Literal["coherent", "incoherent"] | None
    precision: Literal["f32", "f16"] | None
    times: Array | None
    weights: Array | None


_Function = TypeVar("_Function", bound=Callable[..., Any])


def takes(keywords: type) -> Callable[[_Function], _Function]:
    """Spells out a function's `**keywords` for help() and for completion at a prompt."""

    def spell_out(function: Any) -> Any:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        shared = (
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=None)
            for name in keywords.__annotations__
        )
        function.__signature__ = signature.replace(parameters=[*own, *shared])
        return function

    return spell_out
