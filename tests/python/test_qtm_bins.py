"""Bins, against exact fractions."""

import numpy as np
import pytest
from oracles import CELLS, LAT, LON
from qtm_oracles import GEOMETRIES, SPELLINGS, awkward_points, finest, scattered, statistics

import pentad
from pentad import qtm

OF_VALUES = ("sum", "mean", "min", "max", "value_count")
LARGEST = np.finfo(float).max


def values_of(kind, count, random):
    normal = random.normal(size=count)
    match kind:
        case "normal":
            return normal
        case "any exponent":
            return np.ldexp(normal, random.integers(-1074, 1021, count))
        case "growing":
            return np.ldexp(normal, np.linspace(-1000, 1000, count).astype(int))
        case "cancelling":
            return random.choice([1e300, -1e300, 2.0**53, 1, -1, 2.0**-53, 1e-300], count)
        case "subnormal":
            return random.integers(-9, 9, count) * 5e-324
        case "overflowing":
            return random.choice([LARGEST, -LARGEST, 2.0**970], count)
    return random.choice(
        [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5], count, p=[0.6, 0.02, 0.02, 0.15, 0.15, 0.06]
    )


KINDS = ["normal", "any exponent", "growing", "cancelling", "subnormal", "overflowing", "special"]


def check(totals, cells, values):
    occupied, counts = np.unique(cells, return_counts=True)
    assert np.array_equal(totals.cells, occupied)
    assert np.array_equal(totals.count, counts)
    groups = np.split(values[np.argsort(cells)], np.cumsum(counts)[:-1])
    expected = np.array([statistics(group.tolist()) for group in groups]).T
    for name, column in zip(OF_VALUES, expected, strict=True):
        found = getattr(totals, name)
        assert np.array_equal(found, column, equal_nan=True), name
        if name in ("min", "max"):
            assert np.array_equal(np.signbit(found[found == 0]), np.signbit(column[column == 0]))


@pytest.mark.parametrize("kind", KINDS)
def test_statistics_are_exact_in_any_order_and_parts(backend, kind):
    random = np.random.default_rng(1)
    (lat, lon), values = scattered(1500), values_of(kind, 1500, random)
    totals = qtm.bin(lat=lat, lon=lon, values=values, level=2, backend=backend, verify=True)
    cells = qtm.index(lat=lat, lon=lon, level=2)
    check(totals, cells, values)

    with qtm.Bins(2, backend=backend) as bins:
        for part in np.split(random.permutation(1500), [1, 1, 40, 700]):
            bins.add(lat=lat[part[::2]], lon=lon[part[::2]], values=values[part[::2]])
            bins.add_cells(cells[part[1::2]], values[part[1::2]])
            again = bins.result()
        bins.verify(lat=lat, lon=lon, values=values)
    for name, column in vars(totals).items():
        assert getattr(again, name).tobytes() == column.tobytes()


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_the_finest_level_needs_no_dense_table(backend, geometry):
    lat, lon = np.tile(np.hstack([awkward_points(), scattered(300)]), 2)
    grid = {"level": finest(geometry), "geometry": geometry, "backend": backend}
    values = values_of("normal", len(lat), np.random.default_rng(1))
    totals = qtm.bin(lat=lat, lon=lon, values=values, **grid)
    check(totals, qtm.index(lat=lat, lon=lon, **grid), values)
    areas = qtm.areas(totals.cells, unit="km2", **grid)
    assert np.allclose(totals.density_per_km2 * areas, totals.count, rtol=1e-15, atol=0)


def test_many_points_in_few_cells(tuned_backend):
    count, random = 1 << 19, np.random.default_rng(1)
    chosen, whole = random.integers(0, 2, count), random.integers(-(2**53), 2**53, count)
    totals = qtm.bin(
        lat=np.take(LAT, chosen),
        lon=np.take(LON, chosen),
        values=whole,
        level=20,
        backend=tuned_backend,
    )
    assert totals.sum.tolist() == [float(sum(whole[chosen == k].tolist())) for k in (0, 1)]


@pytest.mark.parametrize("ids", SPELLINGS)
def test_any_cells_or_the_globe_can_be_read(backend, ids):
    lat, lon = scattered(300)
    expected = np.bincount(qtm.index(lat=lat, lon=lon, level=3, ids="row-major"), minlength=512)
    cells = qtm.convert(np.arange(512), ids, level=3, ids="row-major")
    with qtm.Bins(3, ids=ids, backend=backend) as bins:
        bins.add(lat=lat, lon=lon, values=2)
        assert np.array_equal(bins.cells(), np.sort(cells[expected > 0]))
        assert np.array_equal(bins.read("count"), expected)
        assert np.array_equal(bins.read("sum", cells.reshape(8, 64)), 2 * expected.reshape(8, 64))
        assert np.array_equal(np.isnan(bins.read("mean")), expected == 0)
        assert np.allclose(bins.read("density_per_sr"), expected * 512 / (4 * np.pi))
        assert bins.read("count", qtm.no_cell(ids)) == 0


def test_missing_and_invalid_points(backend):
    points = {"lat": [np.nan, 95, LAT[0]], "lon": LON[0]}
    totals = qtm.bin(**points, level=5, skip_invalid=True, backend=backend)
    assert (totals.cells.tolist(), totals.count.tolist(), totals.sum) == (CELLS[:1], [1], None)
    assert qtm.bin(lat=[], lon=[], values=[], level=5, backend=backend).mean.shape == (0,)

    with qtm.Bins(5, backend=backend) as bins:
        with pytest.raises(pentad.ArgumentError, match=r"values has \(3,\)"):
            bins.add(lat=LAT, lon=LON, values=[1, 2, 3])
        with pytest.raises(pentad.DataError, match="latitude"):
            bins.add(**points)
        with pytest.raises(pentad.Error):
            bins.result()
        bins.clear()
        bins.add(lat=LAT, lon=LON)
        assert bins.result().cells.tolist() == CELLS
        with pytest.raises(pentad.VerificationError):
            bins.verify(lat=LAT[0], lon=LON[0])
