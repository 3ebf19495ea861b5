"""Nearest sites, against brute force."""

import numpy as np
import pytest
from oracles import LAT, LON
from qtm_oracles import GEOMETRIES, check_nearest, finest, scattered

import pentad
from pentad import qtm

SITES = {
    "one": ([12.0], [34.0]),
    "scattered": scattered(200),
    "duplicates": np.tile(scattered(7), 20),
    "poles": ([90, -90, 90, -90, 90], [10, 20, -170, 0, 360]),
    "octahedron": ([0, 0, 0, 0, 0, 90, -90], [0, 90, 180, -180, 270, 0, 0]),
    "parallel": (np.full(72, 60.0), np.arange(0, 360, 5)),
    "mirrored": ([10, 10, -10, -10], [50, 40, 40, 50]),
    "cluster": np.add([[47], [8]], np.multiply(scattered(150), 1e-8)),
    "missing": ([np.nan, 10, 5, -40], [0, 10, np.nan, 100]),
}


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("name", SITES)
def test_every_cell_has_its_nearest_site(backend, name, geometry):
    lat, lon = SITES[name]
    grid = {"geometry": geometry, "distances": "deg", "backend": backend}
    for level in (0, 4):
        found = qtm.voronoi(lat=lat, lon=lon, level=level, **grid)
        check_nearest(*found, np.arange(8 * 4**level), level, geometry, lat, lon)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_part_of_the_finest_level(backend, geometry):
    grid = {"level": finest(geometry), "geometry": geometry, "backend": backend}
    lat, lon = np.add([[47], [8]], np.multiply(scattered(50), 2.0 ** -grid["level"] * 100))
    first = qtm.index(lat=47, lon=8, ids="row-major", **grid) - 500
    nearest, degrees = qtm.voronoi(
        lat=lat, lon=lon, first=first, count=1000, distances="deg", verify=True, **grid
    )
    check_nearest(nearest, degrees, first + np.arange(1000), grid["level"], geometry, lat, lon)
    assert len(set(nearest)) > 3


def test_distances_have_a_unit(backend):
    sites = {"lat": 90, "lon": 0, "level": 0, "geometry": "linear", "backend": backend}
    assert qtm.voronoi(**sites).tolist() == [0] * 8
    _, km = qtm.voronoi(**sites, distances="km", result_type="f32")
    assert km.dtype == np.float32
    assert km[[0, 4]] == pytest.approx(qtm.EARTH_RADIUS_KM * np.pi / 3 * np.array([1, 2]))


@pytest.mark.parametrize(
    ("change", "error", "says"),
    [
        ({"first": 30, "count": 3}, pentad.ArgumentError, "level 1 has 32 cells"),
        ({"distances": True}, pentad.ArgumentError, "use 'km', 'm', 'deg' or 'rad'"),
        ({"lat": [], "lon": []}, pentad.ArgumentError, "site"),
        ({"lat": np.nan}, pentad.DataError, "site"),
        ({"lat": 91}, pentad.DataError, "latitude"),
    ],
)
def test_mistakes_are_named(change, error, says):
    with pytest.raises(error, match=says):
        qtm.voronoi(**{"lat": LAT, "lon": LON, "level": 1, **change})
