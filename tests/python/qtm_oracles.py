"""The grid's definitions, and slow but plain answers to what its engine computes."""

import functools
import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np

from pentad import qtm

GEOMETRIES = ["equal-area", "wgs84", "linear", "htm"]
SPELLINGS = ["native", "row-major", "dutton", "htm", "vgrid"]
MODES = ["center", "inside", "touching"]


def finest(geometry):
    return 24 if geometry == "htm" else 29


def every_cell(level):
    """As native ids, ascending."""
    return 2 * np.arange(8 << 2 * level) + 1 << 58 - 2 * level


def scattered(count, seed=1):
    """Latitudes and longitudes, uniform on the sphere."""
    random = np.random.default_rng(seed)
    return np.degrees(np.arcsin(random.uniform(-1, 1, count))), random.uniform(-180, 180, count)


def awkward_points():
    """The poles, the equator, the octants' borders and simple fractions, and an ulp from each."""
    lat, lon = [-90, -45, -30, 0, 22.5, 30, 45, 90], [-180, -135, -90, 0, 30, 45, 90, 180, 270, 360]
    lat, lon = (
        np.concatenate([np.nextafter(x, low), x, np.nextafter(x, high)])
        for x, low, high in ((lat, -90, 90), (lon, -180, 360))
    )
    return tuple(axis.ravel() for axis in np.meshgrid(lat, lon))


def unit_vectors(lat, lon):
    lat, lon = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def degrees_apart(a, b):
    """Of unit vectors, accurately at any angle."""
    return np.degrees(
        2 * np.arctan2(np.linalg.norm(a - b, axis=-1), np.linalg.norm(a + b, axis=-1))
    )


def octant_row_column(index, level):
    octant, rest = divmod(int(index), 4**level)
    row = math.isqrt(rest)
    return octant, row, rest - row * row


PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494")


def depth(lat, geometry):
    """The way from the pole to a latitude in rows of level 0, to 30 digits."""
    with localcontext() as context:
        context.prec = 60
        if geometry == "linear":
            return 1 - abs(Decimal(lat)) / 90
        angle = term = sine = abs(Decimal(lat)) * PI / 180
        for k in range(2, 60, 2):
            term *= -angle * angle / (k * (k + 1))
            sine += term
        if geometry == "wgs84":
            sine = zone_area(sine) / zone_area(Decimal(1))  # Of the authalic latitude.
        return abs(1 - sine).sqrt()


def zone_area(sine):
    """Of the WGS84 ellipsoid, from the equator, but for a constant factor."""
    flattening = 1 / Decimal("298.257223563")
    e = (flattening * (2 - flattening)).sqrt()
    return sine / (1 - (e * sine) ** 2) + ((1 + e * sine) / (1 - e * sine)).ln() / (2 * e)


def statistics(values):
    """The sum, mean, minimum, maximum and count of those that are not NaN."""
    values = [value for value in values if value == value]
    if not values:
        return 0.0, math.nan, math.nan, math.nan, 0
    ordered = sorted(values, key=lambda value: (value, math.copysign(1, value)))
    if infinite := [value for value in values if math.isinf(value)]:
        total = mean = sum(infinite)
    else:
        exact = sum(map(Fraction, values))
        total, mean = rounded(exact), rounded(exact / len(values))
    return total, mean, ordered[0], ordered[-1], len(values)


def rounded(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf


def polygon(*rings):
    return {"type": "Polygon", "coordinates": [np.asarray(ring).tolist() for ring in rings]}


def box(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north), (west, south)]


def star(random, lon, lat, radius, corners):
    """A simple ring, with corners at random distances from its middle."""
    angles = (np.arange(corners) + random.uniform(0, 0.45, corners)) * 2 * np.pi / corners
    lengths = radius * random.uniform(0.2, 1, corners)
    return np.column_stack([lon + lengths * np.cos(angles), lat + lengths * np.sin(angles)])


def on_the_map(shapely, mapping, edge=180):
    """A polygon, and its copies a turn to the east and west if they reach within the edge."""
    shape = shapely.geometry.shape(mapping)
    west, _, east, _ = shape.bounds
    turns = [turn for turn in (-360, 0, 360) if west + turn < edge and east + turn > -edge]
    return [shapely.affinity.translate(shape, turn) if turn else shape for turn in turns]


def holds(shapely, copies, lat, lon):
    """Whether the closed polygon holds each point. As on a map, -180 is not 180."""
    found, lon = np.zeros(len(lat), bool), np.where(lon > 180, lon - 360, lon)
    for shape in copies:
        west, south, east, north = shape.bounds
        near = np.flatnonzero((west <= lon) & (lon <= east) & (south <= lat) & (lat <= north))
        if len(near):
            contains = getattr(shapely, "contains_xy", None) or shapely.vectorized.contains
            prepared = shapely.prepared.prep(shape)
            found[near] |= contains(shape, lon[near], lat[near])
            # Shapely 1.8 has no `intersects` for arrays.
            for k in near[contains(shape.boundary.buffer(1e-6, 1), lon[near], lat[near])]:
                found[k] = found[k] or prepared.intersects(shapely.geometry.Point(lon[k], lat[k]))
    return found


def first_holder(shapely, mappings, lat, lon):
    found = np.full(len(lat), -1)
    for number, mapping in reversed([*enumerate(mappings)]):
        found[holds(shapely, on_the_map(shapely, mapping), lat, lon)] = number
    return found


class Outlines:
    """Cells as Shapely's polygons, each with a margin that exceeds the error of its chords."""

    def __init__(self, shapely, cells, geometry, segments=32):
        grid = {"geometry": geometry, "ids": "native", "backend": "reference"}
        rings = qtm.boundaries(cells, segments=segments, **grid)[..., ::-1]
        starts, middles, ends = rings[:, ::2], rings[:, 1::2], np.roll(rings, -2, 1)[:, ::2]
        chords, offsets = ends - starts, middles - starts
        sags = abs(chords[..., 0] * offsets[..., 1] - chords[..., 1] * offsets[..., 0])
        sags /= np.linalg.norm(chords, axis=-1)
        sags[(abs(starts[..., 1]) == 90) | (abs(ends[..., 1]) == 90)] = 0  # Those are meridians.
        self.shapely, self.cells, self.centers = shapely, cells, qtm.centers(cells, **grid).T
        self.margins, self.apexes = sags.max(1) + 2e-12, rings[:, 0, 1]
        self.polygons = [shapely.geometry.Polygon(with_pole_as_edge(ring)) for ring in rings]

    def verdicts(self, mapping):
        """For each mode, the cells that a cover must have and those that it may have."""
        copies = on_the_map(self.shapely, mapping, 181)  # Cells touch across the antimeridian.
        borders = [copy.boundary for copy in copies]
        is_near, is_cut = np.zeros((2, len(self.cells)), bool)
        for k, (cell, margin) in enumerate(zip(self.polygons, self.margins, strict=True)):
            is_near[k] = any(cell.distance(border) <= margin for border in borders)
            is_cut[k] = is_near[k] and any(map(cell.buffer(-margin).intersects, borders))
        _, south, _, north = copies[0].bounds
        is_at_pole = (self.apexes == 90) & (north == 90) | (self.apexes == -90) & (south == -90)
        center = holds(self.shapely, copies, *self.centers)
        return chosen(
            self.cells,
            center=(center, center),
            inside=(center & ~is_near, center & ~is_cut),
            touching=(center | is_at_pole | is_cut, center | is_at_pole | is_near),
        )


def chosen(cells, **masks):
    return {mode: [set(cells[m].tolist()) for m in pair] for mode, pair in masks.items()}


def with_pole_as_edge(ring):
    pole = ring[0, 1]
    return [(ring[-1, 0], pole), (ring[1, 0], pole), *ring[1:]] if abs(pole) == 90 else ring


@functools.cache
def globe(shapely, level, geometry):
    return Outlines(shapely, every_cell(level), geometry)


def cells_around(lat, lon, level, geometry, steps):
    grid = {"geometry": geometry, "ids": "native", "backend": "reference"}
    disc = qtm.discs(qtm.index(lat=lat, lon=lon, level=level, **grid), steps, vertex=True, **grid)
    return disc[disc != 0]


def circle_verdicts(cells, geometry, lat, lon, radius):
    """As Outlines.verdicts(), from the distances of points along each cell's boundary."""
    grid = {"geometry": geometry, "ids": "native", "backend": "reference"}
    middle, level = unit_vectors(lat, lon), int(qtm.levels(cells[0]))
    rings = unit_vectors(*np.moveaxis(qtm.boundaries(cells, segments=32, **grid), -1, 0))
    distances = degrees_apart(rings, middle)
    gap = degrees_apart(rings, np.roll(rings, 1, 1)).max(1) * 0.6
    own, opposite = qtm.index(lat=[lat, -lat], lon=[lon, lon % 360 - 180], level=level, **grid)
    nearest = np.where(cells == own, 0, distances.min(1))
    farthest = np.where(cells == opposite, 180, distances.max(1))
    central = degrees_apart(unit_vectors(*qtm.centers(cells, **grid).T), middle)
    rounding = 2e-12  # A boundary within 1.3e-12 degrees grazes a cell.
    masks = {
        "center": (central <= radius - rounding, central <= radius + rounding),
        "inside": (farthest + gap <= radius, farthest <= radius + rounding),
        "touching": ((nearest <= radius - rounding) | (cells == own), nearest - gap <= radius),
    }
    return chosen(cells, **masks)


def check_nearest(nearest, degrees, cells, level, geometry, lat, lon):
    """Against every site. Chords tie within 7e-15, and both sides round them."""
    centers = qtm.centers(cells, level=level, geometry=geometry, ids="row-major")
    centers, sites = unit_vectors(*centers.T), unit_vectors(lat, lon)
    chords = np.linalg.norm(centers[:, None] - sites, axis=-1)
    excess = np.nan_to_num(chords - np.nanmin(chords, 1, keepdims=True), nan=np.inf)
    assert (excess[np.arange(len(cells)), nearest] <= 9e-15).all()
    assert (nearest <= np.argmax(excess <= 5e-15, 1)).all()
    assert np.allclose(degrees, degrees_apart(centers, sites[nearest]), rtol=0, atol=5e-13)
