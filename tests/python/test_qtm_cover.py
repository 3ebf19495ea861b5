"""Covers, against Shapely on the cells' outlines, against sampled points and against distances."""

import functools

import numpy as np
import pytest
from qtm_oracles import (
    GEOMETRIES,
    MODES,
    Outlines,
    box,
    cells_around,
    circle_verdicts,
    every_cell,
    finest,
    globe,
    holds,
    on_the_map,
    polygon,
    scattered,
    star,
)

import pentad
from pentad import qtm

RANDOM = np.random.default_rng(1)
SHAPES = {
    "polar cap": polygon(box(-180, 66, 180, 90)),
    "band": polygon(box(-180, -84, 180, -74)),
    "wide box": polygon(box(-170, -20, 170, 35)),
    "over the antimeridian": polygon(box(170, -41, 190, 50)),
    "west of the map": polygon([(-250, 3), (-120, -50), (-170, 61)]),
    "smaller than a cell": polygon(box(10.1, 20.1, 10.2, 20.2)),
    "sliver": polygon([(-100, -80), (130, 85), (130, 85.000001)]),
    "along borders": polygon(box(0, 0, 135, 45)),
    "up to a pole": polygon([(-30, -40), (100, -55), (20, -90)]),
    "holes": polygon(box(-100, -60, 100, 70), box(-50, -31, 20, 33), box(60.1, 10.1, 60.2, 10.2)),
    "star": polygon(star(RANDOM, 40, 10, 79, 23)),
}
CIRCLES = [
    (51.5, -0.1, 25),
    (90, 0, 33),
    (-90, 77, 100),
    (80, 10, 10),
    (-75, -120, 31),
    (5, 179, 20),
    (0, 270, 90),
    (-20, 33, 150),
    (40, 45, 179.9),
    (12, 34, 0.01),
    (12, 34, 0),
]


def check(cover, verdicts, **keywords):
    for mode, (must, may) in verdicts.items():
        found = set(cover(mode=mode, ids="native", **keywords).expand().tolist())
        assert (mode, must - found, found - may) == (mode, set(), set())


@functools.cache
def coarse_verdicts(shapely, name, geometry):
    return globe(shapely, 3, geometry).verdicts(SHAPES[name])


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("name", SHAPES)
def test_a_cover_has_the_cells_that_shapely_finds(shapely, backend, name, geometry):
    cover = functools.partial(qtm.cover, level=3, geometry=geometry, backend=backend)
    check(functools.partial(cover, SHAPES[name]), coarse_verdicts(shapely, name, geometry))
    backwards = polygon(*(ring[::-1] for ring in SHAPES[name]["coordinates"][::-1]))
    for mode in MODES:
        assert cover(backwards, mode=mode) == cover(SHAPES[name], mode=mode)


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("name", SHAPES)
def test_a_cover_agrees_with_points(shapely, name, geometry):
    grid, copies = {"level": 7, "geometry": geometry}, on_the_map(shapely, SHAPES[name])
    center, inside, touching = (qtm.cover(SHAPES[name], mode=mode, **grid) for mode in MODES)
    assert inside <= center <= touching

    rings = [np.array([*ring, ring[0]], float) for ring in SHAPES[name]["coordinates"]]
    steps = np.linspace(0, 1, 129)[:, None, None]
    border = np.vstack(
        [(ring[:-1] + steps * np.diff(ring, axis=0)).reshape(-1, 2) for ring in rings]
    )
    nearby = border + np.random.default_rng(1).normal(0, 0.3, border.shape)
    lon, lat = np.vstack([border, nearby, np.transpose(scattered(500)[::-1])]).T
    lat, lon = lat.clip(-90, 90), np.where(lon < -180, lon + 360, lon)
    cells, is_held = qtm.index(lat=lat, lon=lon, **grid), holds(shapely, copies, lat, lon)
    assert touching.contains(cells[is_held]).all()
    assert not inside.contains(cells[~is_held & (abs(lat) < 90)]).any()
    centers = qtm.centers(cells, geometry=geometry).T
    assert np.array_equal(center.contains(cells), holds(shapely, copies, *centers))


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize(("lat", "lon"), [(47.3, 8.5), (0, 180), (-89.9, 0)])
def test_the_finest_cells_cover_tiny_shapes(shapely, lat, lon, geometry):
    level = finest(geometry)
    shape = polygon(star(np.random.default_rng(2), lon, lat, 180 / 2**level, 7))
    outlines = Outlines(shapely, cells_around(lat, lon, level, geometry, 5), geometry, segments=2)
    verdicts = outlines.verdicts(shape)
    assert verdicts["touching"][0]
    check(functools.partial(qtm.cover, shape), verdicts, level=level, geometry=geometry)


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("mode", ["center", "inside"])
def test_a_box_of_whole_octants_has_just_their_cells(backend, mode, geometry):
    grid = {"geometry": geometry, "ids": "native"}
    for sides, octants in [
        ((-180, -90, 180, 90), range(8)),
        ((0, 0, 90, 90), [0]),
        ((90, -90, 270, 0), [5, 6]),
    ]:
        for level in 6, finest(geometry):
            shape = polygon(box(*sides))
            found = qtm.cover(shape, level=level, mode=mode, backend=backend, verify=True, **grid)
            assert found.compact().tolist() == every_cell(0)[octants].tolist()


@pytest.mark.parametrize("sides", [(-180.5, 180.5), (-181, 180), (-0.125, 359.875), (0, 360)])
def test_a_box_right_round_the_globe_has_no_seam(backend, sides):
    west, east = sides
    grid = {"level": 6, "mode": "inside", "backend": backend, "verify": True}
    assert qtm.cover(polygon(box(west, -90, east, 90)), **grid).count(6) == 8 * 4**6
    band = qtm.cover(polygon(box(west, -20, east, 50)), **grid)
    assert band == qtm.cover(polygon(box(-180, -20, 180, 50)), **grid)


def test_a_side_beyond_the_antimeridian_does_not_cut_its_own_polygon(backend):
    def inside(west, east):
        roofed = polygon([(west, -20), (east, -20), (east, 50), (0, 60), (west, 50)])
        return qtm.cover(roofed, level=6, mode="inside", backend=backend)

    assert (inside(-180, 180) - inside(-183, 183)).count() == 0


def test_a_band_between_rows_has_just_those_rows(backend):
    grid = {"level": 4, "geometry": "linear", "ids": "row-major", "backend": backend}
    found = qtm.cover(polygon(box(-180, 45, 180, 67.5)), mode="inside", **grid)
    assert found.ranges().tolist() == [
        [256 * octant + 4**2, 256 * octant + 63] for octant in range(4)
    ]


def test_the_cover_of_all_shapes_is_the_union_of_each(backend):
    with qtm.Shapes(SHAPES.values(), backend=backend) as shapes:
        for mode in MODES:
            union = qtm.CellSet()
            for number, shape in enumerate(SHAPES.values()):
                own = shapes.cover(level=5, mode=mode, shape=number)
                assert own == qtm.cover(shape, level=5, mode=mode)
                union |= own
            assert shapes.cover(level=5, mode=mode, verify=True) == union


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_circle_has_the_cells_within_its_radius(backend, geometry):
    for lat, lon, radius in CIRCLES:
        cover = functools.partial(qtm.cover_circle, lat=lat, lon=lon, radius_deg=radius)
        verdicts = circle_verdicts(every_cell(3), geometry, lat, lon, radius)
        check(cover, verdicts, level=3, geometry=geometry, backend=backend)


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize(("lat", "lon"), [(47.3, 8.5), (0, 180), (90, 0), (-89.9999999, 50)])
def test_the_finest_cells_cover_tiny_circles(lat, lon, geometry):
    level = finest(geometry)
    radius = 300 / 2**level  # 6 cm, but for HTM.
    verdicts = circle_verdicts(
        cells_around(lat, lon, level, geometry, 8), geometry, lat, lon, radius
    )
    assert verdicts["inside"][0]
    cover = functools.partial(qtm.cover_circle, lat=lat, lon=lon, radius_deg=radius)
    check(cover, verdicts, level=level, geometry=geometry, verify=True)


def test_a_point_at_a_centre_touches_its_cell_but_does_not_hold_it(backend):
    point = {"lat": 30, "lon": 45, "radius_deg": 0, "level": 1, "geometry": "linear"}
    counts = {
        mode: qtm.cover_circle(**point, mode=mode, backend=backend, verify=True).count(1)
        for mode in MODES
    }
    assert counts == {"center": 1, "inside": 0, "touching": 1}


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_point_on_an_edge_touches_the_cells_on_both_sides(geometry):
    grid = {"geometry": geometry, "ids": "native"}
    cells = every_cell(3)[::29]
    for cell, outline in zip(cells, qtm.boundaries(cells, segments=7, **grid), strict=True):
        for lat, lon in outline[1::4]:
            point = {"lat": lat, "lon": lon, "radius_deg": 0}
            found = qtm.cover_circle(**point, level=3, mode="touching", verify=True, **grid)
            assert cell in found
            assert found.count(3) >= 2


def test_a_radius_has_a_unit():
    london = {"lat": 51.5, "lon": -0.1, "level": 14}
    cells = qtm.cover_circle(**london, radius_km=50)
    assert qtm.areas(cells.compact(), unit="km2").sum() == pytest.approx(np.pi * 50**2, 1e-3)
    assert qtm.cover_circle_estimate(radius_km=50, level=14).cells == pytest.approx(
        cells.count(), 0.1
    )
    assert qtm.cover_circle(**london, radius_deg=180, mode="inside").count() == 8 * 4**14
    with pytest.raises(TypeError, match="either radius_km= or radius_deg="):
        qtm.cover_circle(**london)
    with pytest.raises(pentad.ArgumentError, match=r"radius_km is -1\.0"):
        qtm.cover_circle(**london, radius_km=-1)


def test_an_estimate_is_near_the_size_of_the_cover():
    cells, estimate = (
        qtm.cover(SHAPES["star"], level=11),
        qtm.cover_estimate(SHAPES["star"], level=11),
    )
    assert 0.5 < estimate.cells / cells.count() < 2
    assert 0.2 < estimate.compact / len(cells.compact()) < 5
