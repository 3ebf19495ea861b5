"""The probe, its transmits, the recording and the options, as the library's structs.

The library checks values. It cannot know the length of what a pointer leads to, so shapes are
checked here.
"""

from __future__ import annotations

import math
from ctypes import c_double, c_int, c_int64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _c
from .._c import library
from .._dlpack import Shape
from .._errors import ArgumentError
from . import _header
from ._given import Doubles, Given, for_c, warn_of_radians
from ._header import PROBES, WAVES

_PRECISIONS = {"f32": _c.TYPES["float32"], "f16": _c.TYPES["float16"]}


def make_probe(given: Given) -> Any:
    given.refuse_together("positions normals", "pitch radius rows row_pitch")
    fields: dict[str, Any] = given.reals("pitch", "radius", "row_pitch", "lens_delay")
    if "positions" not in given:
        given.require("pitch", "from one element to the next, or else their positions=")
        given.require("elements", "the number of them in the probe")
    for name in given.among("elements", "rows"):
        fields[name] = given.integer(name)
    for name in given.among("positions", "normals"):
        points = given.points(name)
        if len(points) != fields.setdefault("elements", len(points)):
            raise ArgumentError(f"there are {fields['elements']} elements but {len(points)} {name}")
        fields[name] = for_c(points)
    if "sensitivity" in given:
        table = given.vector("sensitivity")
        if len(table) != _header.BEAMFORM_SENSITIVITIES:
            raise ArgumentError(
                f"sensitivity has {len(table)} values; give 101, from -90 to 90 deg"
            )
        fields["sensitivity"] = for_c(table)
    return _c.make(_header.BeamformProbe, kind=PROBES[_probe_kind(fields)], **fields)


def _probe_kind(fields: dict[str, Any]) -> str:
    is_curved = fields.get("radius", 0) not in (0, math.inf)
    has_rows = fields.get("rows", 1) != 1
    if is_curved and has_rows:
        raise ArgumentError("a probe with both a radius and rows needs positions= and normals=")
    if "row_pitch" in fields and "rows" not in fields:
        raise ArgumentError("row_pitch is for a matrix probe; give its rows=")
    if "positions" in fields:
        return "custom"
    return "convex" if is_curved else "matrix" if has_rows else "linear"


def elements_of(probe: Any) -> tuple[Doubles, Doubles]:
    """The positions and the normals."""
    _c.check(library.pentad_beamform_probe_elements(probe, None, None))  # Before any allocation.
    buffers = [(c_double * (3 * probe.elements))() for _ in range(2)]
    _c.check(library.pentad_beamform_probe_elements(probe, *buffers))
    positions, normals = (np.array(buffer).reshape(-1, 3) for buffer in buffers)
    return positions, normals


def make_transmits(given: Given, elements: int, image: Shape = ()) -> Any:
    """Each array has a row for each transmit, or one for all. `image` is the shape of one."""
    given.refuse_together(
        "angles elevations focus", "sources", "firing_elements", "delays", "times"
    )
    given.refuse_together("clock", "delays times")
    rows = {name: _angles(given, name) for name in given.among("angles", "elevations")}
    rows |= {name: given.vector(name) for name in given.among("focus")}
    rows |= {name: given.points(name) for name in given.among("sources")}
    rows |= {name: _firing(given, elements) for name in given.among("firing_elements")}
    rows |= {name: _table(given, name, (elements,)) for name in given.among("delays")}
    rows |= {name: _table(given, name, image) for name in pixel_tables(given, "times")}
    count = max(map(len, rows.values()), default=1)

    rows |= {name: given.vector(name) for name in given.among("time_offsets")}
    rows |= {name: _table(given, name, (elements,)) for name in given.among("apodization")}
    rows |= {name: _table(given, name, image) for name in given.among("weights")}
    for name, values in rows.items():
        if len(values) not in (1, count):
            raise ArgumentError(f"{name} is for {len(values)} transmits, not {count}")
        rows[name] = np.broadcast_to(values, (count, *values.shape[1:]))

    if "focus" in rows:
        rows |= _waves_with_a_focus(rows.pop("focus"), rows.get("angles"), rows.get("elevations"))
    elif "sources" in rows:
        x, y, z = rows["sources"].T
        is_ahead = z > 1e-6 * np.hypot(x, y)  # Polar coordinates leave the face a little off 0.
        rows["kinds"] = np.where(is_ahead, WAVES["focused"], WAVES["diverging"])
    kinds = {"firing_elements": "element", "delays": "delays", "times": "table"}
    c_types = {"kinds": c_int, "firing_elements": c_int64}
    return _c.make(
        _header.BeamformTransmits,
        kind=WAVES[next((kinds[name] for name in given.among(*kinds)), "plane")],
        count=count,
        **given.choices(clock=_header.CLOCKS),
        **given.reals("pulse_delay"),
        **{name: for_c(values, c_types.get(name, c_double)) for name, values in rows.items()},
    )


def pixel_tables(given: Given, *names: str) -> list[str]:
    """Those that were given. `times=0` is passive listening, which needs no table."""
    is_passive = "times" in given and np.array_equal(given["times"], 0)
    return [name for name in given.among(*names) if not (is_passive and name == "times")]


def _angles(given: Given, name: str) -> NDArray[Any]:
    match given[name]:
        case tuple((low, high, int(count))) if count > 1 and np.all(low == -high != 0):
            raise ArgumentError(
                f"{name} is {given[name]}; use np.linspace{given[name]}, or a list of the three"
            )
    degrees = given.vector(name)
    warn_of_radians(name, degrees, least=1)
    return np.radians(degrees)


def _firing(given: Given, elements: int) -> NDArray[Any]:
    if isinstance(given["firing_elements"], str):
        return np.arange(given.choices(firing_elements={"all": elements})["firing_elements"])
    numbers = given.vector("firing_elements")
    is_mask = np.asarray(given["firing_elements"]).dtype == bool
    if is_mask or not np.all((np.abs(numbers) < 2**31) & (numbers == numbers.round())):
        raise ArgumentError("firing_elements must be the numbers of elements, from 0, or 'all'")
    return numbers


def _table(given: Given, name: str, row: Shape) -> Doubles:
    """Its rows have that shape or are flat, and a single one needs no axis of transmits."""
    table, flat = given.array(name), (math.prod(row),)
    if table.shape not in (row, flat) and table.shape[1:] not in (row, flat):
        expected = ", ".join(map(str, row))
        raise ArgumentError(f"{name} has shape {table.shape}; it must be (transmits, {expected})")
    return table.reshape(-1, *flat)


def _waves_with_a_focus(focus: Doubles, angles: Any, elevations: Any) -> dict[str, NDArray[Any]]:
    a, e = (np.zeros(len(focus)) if each is None else each for each in (angles, elevations))
    directions = np.stack([np.sin(a) * np.cos(e), np.sin(e), np.cos(a) * np.cos(e)], axis=1)
    if not np.all(np.maximum(abs(a), abs(e)) < np.pi / 2):  # The library sees only the sources.
        raise ArgumentError("angles and elevations must lie between -90 and 90 degrees")
    focus = np.where(np.isinf(focus), 0, focus)
    kinds = np.select(
        [focus == 0, focus > 0], [WAVES["plane"], WAVES["focused"]], WAVES["diverging"]
    )
    return {"kinds": kinds, "sources": focus[:, None] * directions}


def make_recording(given: Given) -> Any:
    given.require("fs", "the sampling frequency")
    given.require("samples", "the number of them in each trace")
    signal = given.choices(signal=_header.SIGNALS)
    if given.get("signal") == "iq" and "fc" not in given:
        raise ArgumentError("IQ echoes need fc=, the frequency that they were mixed down by")
    percent = given.real("bandwidth") if "bandwidth" in given else 0
    if "bandwidth" in given and not 1 <= percent <= 200:
        raise ArgumentError(f"bandwidth is {percent:g}; use 1 to 200 percent of the carrier")
    return _c.make(
        _header.BeamformRecording,
        samples=given.integer("samples"),
        fractional_bandwidth=percent / 100,
        **signal,
        **given.reals("offset", sampling_frequency="fs", center_frequency="fc"),
        **given.reals(start_time="t0", sound_speed="c"),
    )


def make_options(given: Given) -> Any:
    choices = given.choices(
        window=_header.WINDOWS,
        interpolation=_header.INTERPOLATIONS,
        compounding=_header.COMPOUNDINGS,
        demodulation=_header.DEMODULATIONS,
        precision=_PRECISIONS,
    )
    if "taper" in given and given.get("window") != "tukey":
        raise ArgumentError("taper is for window='tukey'")
    return _c.make(
        _header.BeamformOptions,
        **choices,
        **given.reals("f_number", "taper", "sensitivity_cutoff"),
        remove_mean=given.flag("remove_mean"),
        **{name: given.integer(name) for name in given.among("decimation")},
    )
