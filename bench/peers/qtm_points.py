"""HTM ids against esutil, nearest sites against SciPy, and a CSV's bins against pandas' reading."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import pentad

from .case import Array, Case, Setting, Way
from .qtm import EARTH_RADIUS, uniform_points

HTM_LEVEL, BIN_LEVEL = 20, 8
SAMPLE = 1 << 12


def unit_vectors(lat: Array, lon: Array) -> Array:
    lat, lon = np.radians(lat), np.radians(lon)
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def htm_ids(lat: Array, lon: Array) -> Array:
    """From their definition, in long doubles."""
    points, rows = (
        unit_vectors(lat.astype(np.longdouble), lon.astype(np.longdouble)),
        range(len(lat)),
    )
    quadrant, is_south = (lon // 90).astype(int) % 4, lat < 0
    equator = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]], np.longdouble)
    right, left = equator[(quadrant + ~is_south) % 4], equator[(quadrant + is_south) % 4]
    corners = np.array([right, np.outer(np.where(is_south, -1, 1), [0, 0, 1]), left])
    ids: Array = np.where(is_south, 8 + quadrant, 15 - quadrant)
    for _ in range(HTM_LEVEL):
        middles = corners[[1, 2, 0]] + corners[[2, 0, 1]]
        middles /= np.sqrt((middles**2).sum(-1, keepdims=True))
        children = np.concatenate([corners, middles])[[[0, 5, 4], [1, 3, 5], [2, 4, 3], [3, 4, 5]]]
        sides = (points * np.cross(children[:, 1] - points, children[:, 2] - points)).sum(-1)
        sides[3] = 0
        digits = np.argmax(sides >= 0, 0)
        corners, ids = children[digits, :, rows].swapaxes(0, 1), 4 * ids + digits
    return ids


class HtmIds:
    """Of uniform points. The error is how many of a sample are wrong."""

    error_unit = "ids"
    bound = 0.0

    def __init__(self, setting: Setting) -> None:
        count = setting.size(small=SAMPLE, cpu=1 << 21)
        self.size = f"2^{count.bit_length() - 1} points, level {HTM_LEVEL}"
        self.lat, self.lon = uniform_points(count)
        self.sample = slice(None, None, count // SAMPLE)
        self.truth = htm_ids(self.lat[self.sample], self.lon[self.sample])

    def error(self, ids: Array) -> float:
        return float(np.count_nonzero(ids[self.sample] != self.truth))

    def pentad(self, setting: Setting) -> Way:
        index = partial(pentad.qtm.index, lat=self.lat, lon=self.lon, level=HTM_LEVEL)
        return Way(
            "index", "float64", partial(index, geometry="htm", **setting.keywords), self.error
        )


def esutil_ids(work: HtmIds, _: Setting) -> Iterator[Way]:
    mesh = import_module("esutil.htm").HTM(HTM_LEVEL)
    yield Way("HTM.lookup_id", "float64", partial(mesh.lookup_id, work.lon, work.lat), work.error)


class Voronoi:
    """From uniform sites to every cell's nearest one and its distance, with the set-up.

    The peer is given the centres. Of a sample, the error is the most by which a site is further
    than the nearest, or by which its distance is wrong.
    """

    error_unit = "m"
    bound = 1e-7

    def __init__(self, setting: Setting) -> None:
        self.level, sites = setting.size(small=5, cpu=10), setting.size(small=300, cpu=30_000)
        self.count = 8 * 4**self.level
        self.size = f"{sites:,} sites, {self.count:,} cells"
        self.lat, self.lon = uniform_points(sites)
        self.sites = unit_vectors(self.lat, self.lon)
        self.sample = np.random.default_rng(2).integers(0, self.count, SAMPLE)
        self.sampled = self.centres(self.sample)
        self.least = self.radians_to(np.array([np.argmax(self.sites @ c) for c in self.sampled]))

    def centres(self, cells: Array) -> Array:
        return unit_vectors(*pentad.qtm.centers(cells, level=self.level, ids="row-major").T)

    def radians_to(self, sites: Array) -> Any:
        return 2 * np.arcsin(np.linalg.norm(self.sites[sites] - self.sampled, axis=1) / 2)

    def error(self, nearest: Array, radians: Array) -> float:
        found = np.array([self.radians_to(nearest[self.sample]), radians[self.sample]])
        return float(EARTH_RADIUS * abs(found - self.least).max())

    def pentad(self, setting: Setting) -> Way:
        call = partial(pentad.qtm.voronoi, lat=self.lat, lon=self.lon, level=self.level)
        return Way(
            "voronoi",
            "float64",
            partial(call, distances="deg", **setting.keywords),
            lambda found: self.error(found[0], np.radians(found[1])),
        )


def scipy_nearest(work: Voronoi, setting: Setting) -> Iterator[Way]:
    tree, centres = import_module("scipy.spatial").cKDTree, work.centres(np.arange(work.count))

    def query(**options: Any) -> Any:
        return tree(work.sites, **options).query(centres, workers=setting.threads)

    def error(found: tuple[Array, Array]) -> float:
        return work.error(found[1], 2 * np.arcsin(found[0] / 2))

    for leaf in 8, 16, 32:
        for is_balanced in True, False:
            call = partial(query, leafsize=leaf, balanced_tree=is_balanced)
            usage = f"cKDTree(leafsize={leaf}, balanced_tree={is_balanced}).query"
            yield Way(usage, "float64", call, error)


def command() -> Path:
    """That of the build whose library is in use, or the one that pip installed."""
    library = os.environ.get("PENTAD_LIBRARY")
    return (Path(library).resolve().parents[1] if library else Path(sys.prefix, "bin")) / "pentad"


class CsvBins:
    """The whole command, from a CSV of uniform points with values to a CSV of the cells' totals.

    Those are counts, or with `sums` every statistic. The peer only reads the file. The error
    is how many cells have a wrong count or sum.
    """

    error_unit = "cells"
    bound = 0.0

    def __init__(self, setting: Setting, sums: bool = False) -> None:
        self.sums = sums
        count = setting.size(small=SAMPLE, cpu=10_000_000)
        self.folder = TemporaryDirectory()
        self.source, self.result = (Path(self.folder.name, name) for name in ("in.csv", "out.csv"))
        lat, lon = np.round(uniform_points(count), 6)
        values = np.random.default_rng(2).integers(-4000, 4000, count) / 4  # Their sums are exact.
        with open(self.source, "w") as file:
            file.write("lat,lon,value\n")
            for part in np.array_split(np.column_stack([lat, lon, values]), 100):
                file.write("%.6f,%.6f,%.2f\n" * len(part) % tuple(part.ravel().tolist()))
        self.size = f"{count:,} rows, {self.source.stat().st_size / 1e6:.0f} MB, level {BIN_LEVEL}"
        self.size += ", sums" if sums else ", counts"
        self.truth = self.totals(self.cells_of(lat, lon), None, values)

    @staticmethod
    def cells_of(lat: Array, lon: Array) -> Any:
        return pentad.qtm.index(lat=lat, lon=lon, level=BIN_LEVEL, ids="row-major")

    def totals(self, cells: Array, counts: Array | None, sums: Array) -> Array:
        weights = (counts, sums) if self.sums else (counts,)
        return np.array([np.bincount(cells, each, 8 * 4**BIN_LEVEL) for each in weights])

    def wrong(self, cells: Array, counts: Array | None, sums: Array) -> float:
        return float(np.count_nonzero((self.totals(cells, counts, sums) != self.truth).any(0)))

    def pentad(self, setting: Setting) -> Way:
        arguments = [str(command()), "qtm", "bin", str(self.source), "-o", str(self.result)]
        arguments += [f"--level={BIN_LEVEL}", "--ids=row-major", "--quiet"]
        arguments += ["--value=value"] if self.sums else []
        arguments += [f"--{name}={value}" for name, value in setting.keywords.items()]

        def call() -> Path:
            subprocess.run(arguments, stdout=subprocess.DEVNULL, check=True)
            return self.result

        def error(path: Path) -> float:
            headings, *rows = path.read_text().splitlines()
            chosen = [
                0,
                *map(headings.split(",").index, ("count", "sum" if self.sums else "count")),
            ]
            cells, counts, sums = np.loadtxt(rows, delimiter=",", usecols=chosen).T
            return self.wrong(cells.astype(np.int64), counts, sums)

        return Way("pentad qtm bin", "float64", call, error)


def pandas_reading(engine: str, work: CsvBins, setting: Setting) -> Iterator[Way]:
    pandas = import_module("pandas")
    pandas.set_option("mode.max_threads", setting.threads)

    def error(table: Any) -> float:
        lat, lon, values = table.to_numpy().T
        return work.wrong(work.cells_of(lat, lon), None, values)

    call = partial(pandas.read_csv, work.source, engine=engine, dtype="float64")
    yield Way(f"read_csv(engine={engine!r}) alone", "float64", call, error)


CASES = [
    Case("qtm-htm", HtmIds, "esutil", esutil_ids, target=10, is_serial=True),
    Case("qtm-voronoi", Voronoi, "scipy", scipy_nearest, target=20),
    Case("qtm-bin-csv", CsvBins, "pandas", partial(pandas_reading, "c"), target=3),
    Case("qtm-bin-csv", CsvBins, "pandas", partial(pandas_reading, "pyarrow")),
    Case(
        "qtm-bin-csv", partial(CsvBins, sums=True), "pandas", partial(pandas_reading, "c"), target=3
    ),
]
