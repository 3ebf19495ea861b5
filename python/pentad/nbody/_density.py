"""Maps of where the bodies are."""

from __future__ import annotations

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
    box: Iterable[float] | None = None,
    projection: ArrayLike = "xy",
    weight: Weight = "mass",
    out: Array | None = None,
) -> Array:
    """Maps the bodies on a grid, on the host.

    Args:
        positions: (n, 3) or (n, 2).
        masses: (n,), or one number.
        cells: The map's shape, (up, across), or one number for both.
        box: (min, max) for both sides, then optionally (min, max) upwards, and then in depth. By
            default it is (0, 1), at any depth. The box and its cells hold their lower edges only.
        projection: The axes across and up, as two letters such as "xz". Or rows of three numbers,
            for across, up and optionally depth: a body's coordinates are their products with its
            position. Depth is otherwise the third letter, or the cross product of the two rows.
        weight: A cell holds its share of all the "mass", or of the "number" of bodies.
        out: A float32 or float64 array to hold the map.

    Returns:
        The map, whose row 0 is the lowest. Bodies outside the box are in no cell.
    """
    grid = make_grid("cells", cells, box, projection, weight)
    with PlainCall("auto", None, out, positions, masses) as call:
        x, m = view_bodies(call, positions, masses)
        result, view = call.output(shape_of_map(grid), default_precision(x.type), out)
        call.context.check(library.pentad_nbody_density(call.ctx, x.c, m.c, grid, view.c))
    return result


def shape_of_map(grid: NbodyGrid) -> Shape:
    return grid.cells[1], grid.cells[0]


def make_grid(
    name: str, cells: Cells, box: Iterable[float] | None, projection: ArrayLike, weight: Weight
) -> Any:
    """`name` is the caller's keyword for `cells`."""
    shape = tuple(cells) if isinstance(cells, tuple | list) else (cells, cells)
    if len(shape) != 2 or any(integer(name, side) not in _CELLS_ALONG_A_SIDE for side in shape):
        raise ArgumentError(f"{name} is {cells!r}; use 1 to 65536, or (up, across)")
    grid = _c.make(
        NbodyGrid,
        cells=shape[::-1],
        axes=tuple(_axes(projection).flat),
        weight=choice("weight", weight, WEIGHTS),
    )
    if box is not None:
        edges = [real("an edge of box", edge) for edge in box]
        if len(edges) not in (2, 4, 6):
            raise ArgumentError(f"box is {box!r}; use (min, max) once, twice or three times over")
        for axis, edge in enumerate(edges * 2 if len(edges) == 2 else edges):
            (grid.high if axis % 2 else grid.low)[axis // 2] = edge
    return grid


def _axes(projection: ArrayLike) -> Any:
    if isinstance(projection, str):
        plane = choice("projection", projection, _PLANES)
        return np.eye(3)[[*plane, 3 - sum(plane)]]
    rows = np.array(projection, np.float64)
    if rows.shape not in ((2, 3), (3, 3)):
        raise ArgumentError(f"projection has shape {rows.shape}; it must be (2, 3) or (3, 3)")
    return rows if len(rows) == 3 else np.vstack([rows, np.cross(*rows)])
