"""Where the pixels are, and scan conversion."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _c
from .._arguments import Backend, choice, default_precision, real
from .._c import library
from .._call import PlainCall
from .._dlpack import Shape, View
from .._errors import ArgumentError
from .._families import Array
from ._given import Doubles, Given, for_c, frozen, warn_of_radians
from ._header import GRIDS, BeamformGrid
from ._keywords import GridKeywords, Unpack, takes


class Grid:
    """The positions of an image's pixels, as NumPy arrays in m and degrees.

    Those that it does not use are None. `info` and `Plan.grid` give one, and it may be passed as
    `grid=`. To make one, give `x`, `z` and perhaps `y`; `azimuth`, `range` and perhaps `apex`; or
    `points`. A sector's `x` and `z` are those of its scan conversion, and by default just hold it.
    Its apex may be left out only for a flat probe round the origin.
    """

    x: Doubles | None = None
    y: Doubles | None = None
    z: Doubles | None = None
    azimuth: Doubles | None = None
    range: Doubles | None = None
    apex: Doubles | None = None
    points: Doubles | None = None

    @takes(GridKeywords)
    def __init__(self, **keywords: Unpack[GridKeywords]) -> None:
        given = Given(frozen(keywords, GridKeywords))
        grid = make_grid(given)
        if not image_shape(grid):
            raise ArgumentError("a Grid needs x= and z=, azimuth= and range=, or points=")
        vars(self).update(vars(grid_from(grid, given)))

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one image: (z, x), (z, y, x), (range, azimuth) or (points,)."""
        sector = self.range, self.azimuth
        axes = sector if self.range is not None else (self.z, self.y, self.x, self.points)
        return tuple(len(axis) for axis in axes if axis is not None)

    def __repr__(self) -> str:
        def shown(name: str, values: Doubles) -> str:
            if name in ("apex", "points"):
                return f"{name}={values.tolist() if name == 'apex' else values.shape}"
            return f"{name}=({values[0]:.6g}, {values[-1]:.6g}, {len(values)})"

        return f"Grid({', '.join(shown(*each) for each in vars(self).items())})"


def with_grid_spelled_out(keywords: Any) -> Any:
    """A Grid among the keywords becomes its own."""
    grid = keywords.get("grid")
    if not isinstance(grid, Grid):
        return keywords
    for name in GridKeywords.__annotations__:
        if keywords.get(name) is not None:
            raise ArgumentError(f"{name}= and a Grid do not go together; leave one out")
    return {**keywords, **vars(grid), "grid": None}


def make_grid(given: Given) -> Any:
    """The struct, which may lack axes and a kind."""
    given.refuse_together("points", "x y z azimuth range apex grid")
    kind = choice("grid", given["grid"], _KINDS) if "grid" in given else "auto"
    if polar := given.among("azimuth", "range", "apex"):
        if kind == "cartesian":
            raise ArgumentError(f"{polar[0]}= is for a sector, and grid is 'cartesian'")
        kind = "sector"
    if kind == "sector" and "y" in given:
        raise ArgumentError("a sector has no y axis; its plane is that of apex=")

    names = given.among("range") if kind == "sector" else given.among("x", "y", "z")
    fields: dict[str, Any] = {name: given.axis(name) for name in names}
    if "azimuth" in given:
        first, last, count = given.axis("azimuth")
        warn_of_radians("azimuth", (first, last), least=math.pi / 2 if count > 1 else 0)
        fields["azimuth"] = math.radians(first), math.radians(last), count
    if "apex" in given:
        apex, *others = given.points("apex")
        if others:
            raise ArgumentError("apex must be one point: x, y, z or x, z")
        fields["apex"] = tuple(apex)
    if "points" in given:
        points, kind = given.points("points"), "points"
        fields |= {"points": for_c(points), "point_count": len(points)}
    return _c.make(BeamformGrid, kind=GRIDS[kind], **fields)


_KINDS = {"cartesian": "cartesian", "sector": "sector"}


def image_shape(grid: Any) -> Shape:
    """Of a struct; () if it lacks an axis."""
    if grid.kind == GRIDS["points"]:
        return (grid.point_count,)
    axes = (grid.z, grid.y, grid.x) if grid.y.count else (grid.z, grid.x)
    if grid.kind == GRIDS["sector"]:
        axes = (grid.range, grid.azimuth)
    return tuple(axis.count for axis in axes) if all(axis.count for axis in axes) else ()


def grid_from(grid: Any, given: Given) -> Grid:
    """From a complete struct, and the keywords that it came from."""
    made = Grid.__new__(Grid)
    if grid.kind == GRIDS["points"]:
        made.points = given.points("points")
        return made
    if grid.kind == GRIDS["sector"]:
        made.azimuth, made.range = np.degrees(_positions(grid.azimuth)), _positions(grid.range)
        if not math.isnan(grid.apex[0]):
            made.apex = np.array(grid.apex[:])
        grid = _enclosing(grid, given)
    vars(made).update((a, _positions(getattr(grid, a))) for a in "xyz" if getattr(grid, a).count)
    return made


def _positions(axis: Any) -> Doubles:
    return np.linspace(axis.first, axis.last, axis.count, dtype=np.float64)


def _enclosing(sector: Any, given: Given) -> Any:
    """Without a probe to give it one, the sector's apex becomes the origin."""
    if math.isnan(sector.apex[0]):
        sector.apex = 0, 0, 0
    cartesian = _c.make(BeamformGrid, **{name: given.axis(name) for name in given.among("x", "z")})
    _c.check(library.pentad_beamform_enclose_sector(sector, cartesian))
    return cartesian


def scan_convert(
    maps: Array,
    grid: Grid,
    *,
    fill: float = math.nan,
    out: Array | None = None,
    backend: Backend = "auto",
    threads: int | None = None,
) -> Array:
    """Resamples real maps on a sector, such as envelopes or Doppler's, bilinearly.

    Args:
        maps: (count, range, azimuth), or one without that axis.
        grid: The sector, with the `x` and `z` of the result.
        fill: The value of pixels outside the sector.
        out: An array to hold the result.

    Returns:
        (count, z, x) or (z, x): float32 if the maps are, and otherwise float64.
    """
    if not isinstance(grid, Grid):
        raise TypeError(f"grid is a {type(grid).__name__}; use a Grid")
    if grid.azimuth is None:
        raise ArgumentError("the grid is no sector, so there is nothing to convert")
    given = Given(vars(grid))
    sector = make_grid(given)
    cartesian = _enclosing(sector, given)
    with PlainCall(backend, threads, out, maps) as call:
        source = call.input(maps, "maps")
        if len(source.shape) > 3 or source.shape[-2:] != grid.shape:
            raise ArgumentError(
                f"maps has shape {source.shape}; it must be the sector's {grid.shape}, or a stack"
            )
        shape = (*source.shape[:-2], *image_shape(cartesian))
        converted, target = call.output(shape, default_precision(source.type), out)
        call.compute(
            library.pentad_beamform_scan_convert,
            *(call.ctx, _stacked(source).c, sector, cartesian, real("fill", fill)),
            _stacked(target).c,
        )
        return converted


def _stacked(maps: View) -> View:
    return maps if len(maps.shape) == 3 else maps.with_new_axis(0)
