"""Maps of where the bodies are."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _c
from .._arguments import choice, default_precision, integer, real
from .._c import library
from .._call import PlainCall
from .._dlpack import Shape
from .._errors import ArgumentError
from .._families import Array
from ._header import WEIGHTS, NbodyGrid
from ._law import view_bodies

Cells = int | tuple[int, int]
Weight = Literal["mass", "number"]

_CELLS_ALONG_A_SIDE = range(1, 2**16 + 1)
_PLANES = {
    across + up: ["xyz".index(across), "xyz".index(up)]
    for across in "xyz"
    for up in "xyz"
    if across != up
}


def density(
    positions: Array,
    masses: Array,
    cells: Cells,
    *,
    box: Iterable[float],
    view: ArrayLike = "xy",
    weight: Weight = "mass",
    out: Array | None = None,
) -> Array:
    """Maps the bodies on a grid, on the host.

    Args:
        positions: (n, 3) or (n, 2).
        masses: (n,), or one number.
        cells: How many, as (across, up), or one number for both.
        box: (min, max) across, then optionally upwards, and then in depth. Without the second pair
            the cells are square, about the same centre. The box and its cells hold their lower
            edges only.
        view: The axes across and up, as two letters such as "xz"; the third is depth. Or the
            direction to look from, as (azimuth, elevation) in degrees. Or a (3, 3) matrix, whose
            product with a position gives its coordinates across, up and in depth.
        weight: A cell holds its share of all the "mass", or of the "number" of bodies.
        out: A float32 or float64 array to hold the map.

    Returns:
        The map, of shape (up, across), with row 0 lowest. Bodies outside the box are in no cell.
    """
    grid = make_grid("cells", cells, box, view, weight)
    with PlainCall("auto", None, out, positions, masses) as call:
        x, m = view_bodies(call, positions, masses)
        result, room = call.output(shape_of_map(grid), default_precision(x.type), out)
        call.context.check(library.pentad_nbody_density(call.ctx, x.c, m.c, grid, room.c))
    return result


def shape_of_map(grid: NbodyGrid) -> Shape:
    return grid.cells[1], grid.cells[0]


def make_grid(
    name: str, cells: Cells, box: Iterable[float] | None, view: ArrayLike, weight: Weight
) -> Any:
    """`name` is the caller's keyword for `cells`."""
    shape = tuple(cells) if isinstance(cells, tuple | list) else (cells, cells)
    if len(shape) != 2 or any(integer(name, side) not in _CELLS_ALONG_A_SIDE for side in shape):
        raise ArgumentError(f"{name} is {cells!r}; use 1 to 65536, or (across, up)")
    grid = _c.make(
        NbodyGrid,
        cells=shape,
        axes=tuple(_axes(view).flat),
        weight=choice("weight", weight, WEIGHTS),
    )
    if box is None:
        raise ArgumentError("a density map needs its edges; give box=(min, max)")
    edges = [real("an edge of box", edge) for edge in box]
    if len(edges) not in (2, 4, 6):
        raise ArgumentError(f"box is {box!r}; use (min, max) once, twice or three times over")
    if len(edges) == 2:
        margin = (edges[1] - edges[0]) * (1 - shape[1] / shape[0]) / 2
        edges += edges[0] + margin, edges[1] - margin
    for axis, edge in enumerate(edges):
        (grid.high if axis % 2 else grid.low)[axis // 2] = edge
    return grid


def _axes(view: ArrayLike) -> Any:
    if isinstance(view, str):
        plane = choice("view", view, _PLANES)
        return np.eye(3)[[*plane, 3 - sum(plane)]]
    given = np.array(view, np.float64)
    if given.shape == (3, 3):
        return given
    if given.shape != (2,) or not np.isfinite(given).all():
        raise ArgumentError(f"view is {view!r}; use a plane, two angles or a (3, 3) matrix")
    (sin_a, cos_a), (sin_e, cos_e) = ((_sine(angle), _sine(angle + 90)) for angle in given)
    across, up = (-sin_a, cos_a, 0), (-sin_e * cos_a, -sin_e * sin_a, cos_e)
    return np.array([across, up, (cos_e * cos_a, cos_e * sin_a, sin_e)])


def _sine(degrees: float) -> float:
    """Exact at right angles, so that bodies on an edge stay there."""
    value = math.sin(degrees * math.pi / 180)
    return value if degrees % 90 else round(value)
