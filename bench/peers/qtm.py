"""Points to cells about 10 m wide: HEALPix by cdshealpix, and H3."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import repeat

import numpy as np

import pentad

from .case import Array, Case, Setting, Way

LEVEL, HEALPIX_DEPTH, H3_RESOLUTION = 20, 20, 13  # Cells of 58, 39 and 44 square metres.
EARTH_RADIUS = 6371e3
SAMPLE = 1 << 14


def uniform_points(count: int) -> tuple[Array, Array]:
    random = np.random.default_rng(1)
    return np.degrees(np.arcsin(random.uniform(-1, 1, count))), random.uniform(-180, 180, count)


def qtm_centres(cells: Array) -> tuple[Array, Array]:
    """Latitudes and longitudes in radians, from the definition of the ids in docs/qtm-ids.md."""
    children = np.array([[0, 0], [-2, -1], [1, -1], [1, 2]]) / 3  # From the parent's centre.
    centres, step = np.array([2, 1]) / 3, np.full((len(cells), 1), 0.5)
    for level in range(1, LEVEL + 1):
        digits = cells >> (59 - 2 * level) & 3
        centres = centres + step * children[digits]
        step *= np.where(digits == 0, -0.5, 0.5)[:, None]
    down, across = centres[:, 0], centres[:, 1] / centres[:, 0]
    quadrant, south = cells >> 59 & 3, cells >> 61 == 1
    latitudes = np.arcsin(1 - down**2) * np.where(south, -1, 1)
    return latitudes, (quadrant + np.where(south, 1 - across, across)) * np.pi / 2


class Points:
    """Uniform on the sphere. Both sides allocate their results, or else neither does.

    The grids differ, so the error is the greatest distance from a point to its cell's centre.
    """

    error_unit = "m"
    bound = 10.0

    def __init__(self, setting: Setting, bits: int = 24, allocates: bool = True) -> None:
        count = setting.size(small=SAMPLE, cpu=1 << bits)
        self.size = f"2^{count.bit_length() - 1} points"
        self.lat, self.lon = uniform_points(count)
        self.sample = slice(None, None, count // SAMPLE)
        self.out = None if allocates else np.empty(count, np.int64)

    def farthest(self, lat: Array, lon: Array) -> float:
        """Of the sample's centres, in radians, from their points."""
        own_lat, own_lon = np.radians(self.lat[self.sample]), np.radians(self.lon[self.sample])
        north, east = np.sin((lat - own_lat) / 2), np.sin((lon - own_lon) / 2)
        haversine = north**2 + np.cos(lat) * np.cos(own_lat) * east**2
        return float(2 * EARTH_RADIUS * np.arcsin(np.sqrt(haversine.max())))

    def pentad(self, setting: Setting) -> Way:
        index = partial(pentad.qtm.index, lat=self.lat, lon=self.lon, level=LEVEL, out=self.out)
        return Way(
            f"index, level {LEVEL}",
            "float64",
            partial(index, **setting.keywords),
            lambda cells: self.farthest(*qtm_centres(cells[self.sample])),
        )


def cdshealpix_index(work: Points, setting: Setting) -> Iterator[Way]:
    nested, angles = import_module("cdshealpix.nested"), import_module("astropy.coordinates")
    lon = angles.Longitude(np.radians(work.lon), "rad")  # In radians, so the call converts nothing.
    lat = angles.Latitude(np.radians(work.lat), "rad")

    def error(cells: Array) -> float:
        centre_lon, centre_lat = nested.healpix_to_lonlat(cells[work.sample], HEALPIX_DEPTH)
        return work.farthest(centre_lat.rad, centre_lon.rad)

    if work.out is None:
        call = partial(
            nested.lonlat_to_healpix, lon, lat, HEALPIX_DEPTH, num_threads=setting.threads
        )
        yield Way(f"lonlat_to_healpix, depth {HEALPIX_DEPTH}", "float64", call, error)
        return

    binding, count = import_module("cdshealpix.cdshealpix"), len(work.out)
    inputs = np.full(count, HEALPIX_DEPTH, np.uint8), lon.rad, lat.rad
    cells, offsets = np.empty(count, np.uint64), np.empty((2, count))

    def fill() -> Array:
        binding.lonlat_to_healpix(*inputs, cells, *offsets, np.uint16(setting.threads))
        return cells

    yield Way(f"its bare binding, into given arrays, depth {HEALPIX_DEPTH}", "float64", fill, error)


def h3_index(work: Points, _: Setting) -> Iterator[Way]:
    h3 = import_module("h3.api.basic_int")
    lat, lon = work.lat.tolist(), work.lon.tolist()

    def error(cells: list[int]) -> float:
        return work.farthest(*np.radians([h3.cell_to_latlng(c) for c in cells[work.sample]]).T)

    yield Way(
        f"latlng_to_cell for each point, resolution {H3_RESOLUTION}",  # It has no form for arrays.
        "float64",
        lambda: list(map(h3.latlng_to_cell, lat, lon, repeat(H3_RESOLUTION))),
        error,
    )


CASES = [
    Case("qtm-index", Points, "cdshealpix", cdshealpix_index, target=10),
    Case("qtm-index", partial(Points, allocates=False), "cdshealpix", cdshealpix_index, target=10),
    Case("qtm-index", partial(Points, bits=18), "h3", h3_index, is_serial=True),
]
