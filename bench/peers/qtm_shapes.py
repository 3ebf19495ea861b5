"""Covers against H3, and joins against Shapely, on the countries or on shapes like them."""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import pentad

from .case import Array, Case, Setting, Way
from .qtm import uniform_points

COUNTRIES = "qtm/ne_110m_admin_0_countries.geojson"
SAMPLE = 1 << 14
CHUNK = 1 << 17  # Of points for Shapely, which is no quicker on more at once.

Geometry = dict[str, Any]


def island(lon: float, lat: float, radius: float, corners: int) -> Geometry:
    random, angles = np.random.default_rng(corners), np.linspace(0, 2 * np.pi, corners, False)
    waves = np.arange(2, corners // 2)[:, None]
    ripples = np.cos(waves * angles + random.uniform(0, 7, waves.shape)) / waves
    ring = [lon, lat] + radius * np.exp(0.3 * ripples.sum(0))[:, None] * np.column_stack(
        [np.cos(angles), np.sin(angles)]
    )
    return {"type": "Polygon", "coordinates": [[*ring.tolist(), ring[0].tolist()]]}


def countries() -> tuple[dict[str, Geometry], str]:
    """Natural Earth's, or as many islands with about as many corners."""
    if (folder := os.environ.get("PENTAD_TEST_DATA")) and Path(folder, COUNTRIES).exists():
        features = json.loads(Path(folder, COUNTRIES).read_bytes())["features"]
        return {each["properties"]["NAME"]: each["geometry"] for each in features}, "real"
    places = [(lon, lat) for lat in range(-70, 71, 20) for lon in range(-168, 169, 16)]
    shapes = {str(k): island(*place, 5, 20 + k % 80) for k, place in enumerate(places)}
    return {"Brazil": island(-52, -11, 14.6, 202), **shapes}, "generated"


def holds(shape: Geometry, lat: Array, lon: Array) -> Array:
    """By counting the edges to the east of each point."""
    is_inside = np.zeros(len(lat), bool)
    for part in [shape["coordinates"]] if shape["type"] == "Polygon" else shape["coordinates"]:
        for ring in part:
            for (x, y), (next_x, next_y) in pairwise(ring):
                k = np.flatnonzero((y > lat) != (next_y > lat))
                is_inside[k] ^= lon[k] < x + (lat[k] - y) / (next_y - y) * (next_x - x)
    return is_inside


class Cover:
    """From GeoJSON's mapping to an array of every cell whose centre is in Brazil.

    The error is how many cells are wrongly listed or left out, of a sample near the border.
    """

    error_unit = "cells"
    bound = 0.0

    def __init__(self, setting: Setting) -> None:
        self.level = setting.size(small=8, cpu=12)
        self.resolution = setting.size(small=4, cpu=7)
        shapes, origin = countries()
        self.shape = shapes["Brazil"]
        self.count = pentad.qtm.cover(self.shape, level=self.level).count()
        self.size = f"{origin} Brazil, {self.count:,} cells"
        self.notes: list[str] = []
        random, corners = np.random.default_rng(1), self.shape["coordinates"][0]
        spread = np.geomspace(0.01, 10, SAMPLE)[:, None]
        self.lon, self.lat = random.normal(random.choice(corners, SAMPLE), spread).T

    def wrong(self, listed: Array, sample: Array, centres: Array) -> float:
        is_listed = np.isin(sample, listed, kind="sort")
        return float(np.count_nonzero(is_listed != holds(self.shape, *centres.T)))

    def pentad(self, setting: Setting) -> Way:
        def call() -> Any:
            cells = pentad.qtm.cover(self.shape, level=self.level, **setting.keywords)
            return cells.expand(threads=setting.threads)

        def error(listed: Array) -> float:
            sample = pentad.qtm.index(lat=self.lat, lon=self.lon, level=self.level)
            return self.wrong(listed, sample, pentad.qtm.centers(sample))

        return Way(f"cover and expand, level {self.level}", "float64", call, error)


def h3_cover(work: Cover, _: Setting) -> Iterator[Way]:
    h3 = import_module("h3.api.numpy_int")

    def fill(name: str) -> Any:
        return getattr(h3, name)(h3.geo_to_h3shape(work.shape), work.resolution)

    def error(listed: Array) -> float:
        work.notes[:] = [
            f"H3 lists {len(listed):,} cells, so for each cell the ratio is "
            f"{work.count / len(listed):.2f} times this."
        ]
        points = zip(work.lat, work.lon, strict=True)
        sample = np.array([h3.latlng_to_cell(*each, work.resolution) for each in points], np.uint64)
        return work.wrong(listed, sample, np.array([h3.cell_to_latlng(cell) for cell in sample]))

    for name in "polygon_to_cells", "polygon_to_cells_experimental":
        yield Way(f"{name}, resolution {work.resolution}", "float64", partial(fill, name), error)


class Join:
    """From GeoJSON's mappings and arrays of uniform points to each point's first shape.

    Both sides' set-up is timed. The error is how many points of a sample have the wrong shape.
    """

    error_unit = "points"
    bound = 0.0

    def __init__(self, setting: Setting) -> None:
        count = setting.size(small=SAMPLE, cpu=10_000_000)
        shapes, origin = countries()
        self.shapes = list(shapes.values())
        self.size = f"{count:,} points in {len(shapes)} {origin} countries"
        self.lat, self.lon = uniform_points(count)
        self.sample = slice(None, None, count // SAMPLE)
        lat, lon = self.lat[self.sample], self.lon[self.sample]
        self.truth = np.full(len(lat), -1)
        for number, shape in reversed([*enumerate(self.shapes)]):
            self.truth[holds(shape, lat, lon)] = number

    def error(self, found: Array) -> float:
        return float(np.count_nonzero(found[self.sample] != self.truth))

    def pentad(self, setting: Setting) -> Way:
        call = partial(pentad.qtm.join, self.shapes, lat=self.lat, lon=self.lon, **setting.keywords)
        return Way("join", "float64", call, self.error)

    def by_chunks(self, usage: str, pairs: Callable[..., Any]) -> Way:
        """`pairs` gives the numbers of the points and the shapes that meet."""
        shapely = import_module("shapely")

        def call() -> Array:
            shapes = np.array([shapely.geometry.shape(shape) for shape in self.shapes])
            shapely.prepare(shapes)
            found = np.full(len(self.lat), len(shapes))
            for start in range(0, len(found), CHUNK):
                chunk = slice(start, start + CHUNK)
                np.minimum.at(found[chunk], *pairs(shapes, self.lon[chunk], self.lat[chunk]))
            return np.where(found < len(shapes), found, -1)

        return Way(usage, "float64", call, self.error, is_long=True)


def shapely_trees(work: Join, _: Setting) -> Iterator[Way]:
    shapely = import_module("shapely")

    def tree_of_points(shapes: Array, x: Array, y: Array) -> Any:
        return shapely.STRtree(shapely.points(x, y)).query(shapes, "intersects")[::-1]

    def tree_of_shapes(shapes: Array, x: Array, y: Array) -> Any:
        point, shape = shapely.STRtree(shapes).query(shapely.points(x, y))
        meets = shapely.intersects_xy(shapes[shape], x[point], y[point])
        return point[meets], shape[meets]

    yield work.by_chunks("an STRtree of the points, queried with the shapes", tree_of_points)
    yield work.by_chunks("an STRtree of the shapes, then intersects_xy", tree_of_shapes)


def shapely_boxes(work: Join, _: Setting) -> Iterator[Way]:
    """It makes no geometry of a point, which is much of what a tree costs."""
    shapely = import_module("shapely")

    def within_boxes(shapes: Array, x: Array, y: Array) -> Any:
        order, held = np.argsort(x), []
        x, y = x[order], y[order]
        for shape, (west, south, east, north) in zip(shapes, shapely.bounds(shapes), strict=True):
            strip = slice(np.searchsorted(x, west), np.searchsorted(x, east, "right"))
            k = strip.start + np.flatnonzero((south <= y[strip]) & (y[strip] <= north))
            held.append(order[k[shapely.intersects_xy(shape, x[k], y[k])]])
        return np.concatenate(held), np.repeat(np.arange(len(shapes)), [*map(len, held)])

    yield work.by_chunks("no tree: bounding boxes in NumPy, then intersects_xy", within_boxes)


CASES = [
    Case("qtm-cover", Cover, "h3", h3_cover, target=100, is_serial=True),
    Case("qtm-join", Join, "shapely", shapely_trees, target=10, is_serial=True),
    Case("qtm-join", Join, "shapely", shapely_boxes, is_serial=True),
]
