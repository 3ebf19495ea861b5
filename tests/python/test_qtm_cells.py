"""The shapes, relatives and names of cells, against their definitions."""

import json
from decimal import Decimal

import numpy as np
import pytest
from command import command
from oracles import CELLS, LAT, LON
from qtm_oracles import (
    GEOMETRIES,
    SPELLINGS,
    awkward_points,
    depth,
    every_cell,
    finest,
    octant_row_column,
    scattered,
    unit_vectors,
)

import pentad
from pentad import qtm


def some_points(count=500):
    lat, lon = np.hstack([awkward_points(), scattered(count)])
    return {"lat": lat, "lon": lon}


@pytest.mark.parametrize("geometry", ["equal-area", "wgs84", "linear"])
def test_rows_begin_at_their_exact_latitudes(backend, geometry):
    grid, rows = {"level": 29, "geometry": geometry, "ids": "row-major", "backend": backend}, 2**29
    chosen = np.array(
        [1, 2, 99, rows // 2, rows - 1, *np.random.default_rng(1).integers(1, rows, 40)]
    )
    apexes = qtm.boundaries(chosen**2, **grid)[:, 0, 0]
    # An ulp of 90 degrees is 1.7e-16 of the way to the equator.
    for row, lat in zip(chosen.tolist(), apexes.tolist(), strict=True):
        assert abs(depth(lat, geometry) - Decimal(row) / rows) < 6e-16
    for sign in (1, -1):
        for nudge, expected in (1.5e-13, chosen - 1), (-1.5e-13, chosen):
            cells = qtm.index(lat=sign * (apexes + nudge), lon=10, **grid)
            assert [octant_row_column(cell, 29)[1] for cell in cells] == expected.tolist()


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_children_hold_exactly_their_parents_points(backend, geometry):
    points, grid = some_points(), {"geometry": geometry, "backend": backend}
    leaves = qtm.index(**points, level=finest(geometry), **grid)
    for level in (0, 1, 7, 16, finest(geometry) - 1):
        cells, finer = (qtm.index(**points, level=level + k, **grid) for k in (0, 1))
        assert (qtm.levels(cells, **grid) == level).all()
        assert np.array_equal(qtm.parents(leaves, level, **grid), cells)
        assert ((qtm.children(cells, **grid) == finer[:, None]).sum(1) == 1).all()
        first, last = qtm.descendants(cells, finest(geometry), **grid).T
        is_between = (first[:, None] <= leaves) & (leaves <= last[:, None])
        assert np.array_equal(is_between, cells[:, None] == cells)


def pulled(points, centers, share, geometry):
    """Along lines that stay in the cell: great circles for HTM, and otherwise those of the map."""
    if geometry != "htm":
        return (points + share * (centers - points)).T
    x, y, z = ((1 - share) * unit_vectors(*points.T) + share * unit_vectors(*centers.T)[:, None]).T
    return np.degrees([np.arctan2(z, np.hypot(x, y)).T, np.arctan2(y, x).T])


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_centre_and_points_just_within_the_boundary_are_in_the_cell(backend, geometry):
    grid = {"geometry": geometry, "backend": backend}
    for level in (0, 2, 11, finest(geometry)):
        cells = qtm.index(**some_points(50), level=level, **grid)
        centers = qtm.centers(cells, **grid)
        lat, lon = centers.T
        assert np.array_equal(qtm.index(lat=lat, lon=lon, level=level, **grid), cells)
        rings = qtm.boundaries(cells, segments=3, **grid).swapaxes(0, 1)
        for pull, is_inside in (1e-3, True), (-1e-3, False):
            north, east = pulled(rings, centers, pull, geometry)
            found = qtm.index(lat=north, lon=east, level=level, skip_invalid=True, **grid)
            assert ((found == cells[:, None]) == is_inside).all()


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_an_area_is_that_within_the_boundary(backend, geometry):
    grid = {"geometry": geometry, "ids": "native", "backend": backend}
    cells = np.concatenate([every_cell(0)[:1], every_cell(2)[::5]])
    lat, lon = np.moveaxis(qtm.boundaries(cells, segments=1000, **grid), -1, 0)
    drops = np.sin(np.radians(abs(lat)))
    if geometry == "wgs84":
        e = 0.08181919084262149
        drops, whole = (x / (1 - (e * x) ** 2) + np.arctanh(e * x) / e for x in (drops, 1))
        drops /= whole
    widths = np.radians(np.roll(lon, -1, 1) - lon)
    within = abs((widths * (1 - (drops + np.roll(drops, -1, 1)) / 2)).sum(1))
    assert np.allclose(qtm.areas(cells, unit="sr", **grid), within, rtol=1e-5, atol=0)
    # The surface of the WGS84 ellipsoid.
    assert qtm.areas(every_cell(3), unit="km2", **grid).sum() == pytest.approx(
        510_065_621.724, 1e-12
    )


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_the_finest_areas_add_up_to_their_parents(backend, geometry):
    grid = {"geometry": geometry, "backend": backend}
    cells = qtm.index(**some_points(50), level=finest(geometry) - 1, **grid)
    parts = qtm.areas(qtm.children(cells, **grid), unit="m2", **grid)
    # HTM's corners are rounded unit vectors, and its cells are 1e-7 wide.
    tolerance = 1e-7 if geometry == "htm" else 1e-13
    assert np.allclose(parts.sum(1), qtm.areas(cells, unit="m2", **grid), rtol=tolerance, atol=0)


@pytest.mark.parametrize("level", [0, 1, 3])
def test_neighbours_and_discs_follow_from_shared_corners(backend, level):
    grid, cells = {"level": level, "ids": "row-major", "backend": backend}, np.arange(8 * 4**level)
    corners = unit_vectors(*qtm.boundaries(cells, **grid).T).reshape(3, -1, 3)
    shared = sum(a @ b.T > 1 - 1e-9 for a in corners for b in corners)
    for vertex, function, least in (False, qtm.neighbors, 2), (True, qtm.vertex_neighbors, 1):
        is_next = (shared >= least) & (shared < 3)
        for row, expected in zip(function(cells, **grid), is_next, strict=True):
            assert sorted(row[row >= 0]) == cells[expected].tolist()
        discs = qtm.discs(cells, 5, vertex=vertex, **grid)
        for cell in cells[::7]:
            expected, ring = [cell], [cell]
            for _ in range(5):
                ring = np.setdiff1d(cells[is_next[ring].any(0)], expected)
                expected += ring.tolist()
            assert discs[cell].tolist() == expected + [-1] * (discs.shape[1] - len(expected))


@pytest.mark.parametrize("ids", SPELLINGS[1:])
def test_a_spelling_only_renames_cells(backend, ids):
    native, grid = qtm.index(**some_points(), level=9), {"level": 9, "backend": backend}
    cells = qtm.index(**some_points(), ids=ids, **grid)
    assert np.array_equal(qtm.convert(native, ids, **grid), cells)
    assert np.array_equal(qtm.from_text(qtm.to_text(cells, ids=ids), ids=ids), cells)
    assert np.array_equal(qtm.centers(cells, ids=ids, **grid), qtm.centers(native))
    for function, arguments, level in [
        (qtm.parents, [4], 4),
        (qtm.neighbors, [], 9),
        (qtm.vertex_neighbors, [], 9),
        (qtm.discs, [2], 9),
    ]:
        found = function(cells, *arguments, ids=ids, **grid)
        expected = function(native, *arguments)
        assert np.array_equal(qtm.convert(found, "native", ids=ids, level=level), expected)
    children = qtm.children(cells, ids=ids, **grid)
    assert np.array_equal(children, np.sort(qtm.convert(qtm.children(native), ids)))


def test_the_worked_examples(backend):
    points = {"lat": LAT, "lon": LON, "level": 5, "backend": backend}
    assert qtm.index(**points, geometry="htm").tolist() == [12678, 10006]
    dutton = qtm.index(**points, geometry="linear", ids="dutton")
    assert qtm.to_text(dutton, ids="dutton").tolist() == ["413312", "603032"]
    assert qtm.to_text(CELLS[0]) == "0x1bfb000000000000"
    assert qtm.from_text("1bfb000000000000") == CELLS[0]


def test_no_cell_and_bad_ids(backend):
    ids = [CELLS[0], 0, -1, 2]
    assert qtm.levels(ids, backend=backend).tolist() == [5, -1, -1, -1]
    assert qtm.is_valid(ids, backend=backend).tolist() == [True, False, False, False]
    assert not qtm.is_valid(CELLS[0], level=6, backend=backend)
    with pytest.raises(pentad.DataError, match=r"\b2\b"):
        qtm.centers(ids, backend=backend)
    centers = qtm.centers(ids, skip_invalid=True, backend=backend)
    assert np.isnan(centers).all(1).tolist() == [False, True, True, True]
    with pytest.raises(pentad.DataError):
        qtm.parents(CELLS, 6, backend=backend)


def test_text_that_is_no_id():
    with pytest.raises(pentad.DataError, match=r"cells\[2\] is -1, which is no native id"):
        qtm.to_text([CELLS[0], 0, -1])
    assert qtm.to_text([0, -1], skip_invalid=True).tolist() == ["", ""]
    with pytest.raises(pentad.DataError, match=r"texts\[1\] is 'Zürich'"):
        qtm.from_text(["", "Zürich"])
    assert qtm.from_text([["", "x", "7"]], ids="row-major", skip_invalid=True).tolist() == [
        [-1, -1, 7]
    ]
    with pytest.raises(TypeError, match="use a string"):
        qtm.from_text([413312], ids="dutton")
    with pytest.raises(TypeError, match="use integers"):
        qtm.to_text([float(CELLS[0])])


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_geojson_tiles_the_map(shapely, geometry):
    grid = {"geometry": geometry, "ids": "native"}
    mapping = json.loads(json.dumps(qtm.to_geojson([*every_cell(2), 0], **grid), allow_nan=False))
    *features, nothing = mapping["features"]
    assert (nothing["geometry"], mapping["qtm"]) == (None, grid)
    assert [int(each["id"], 16) for each in features] == every_cell(2).tolist()
    shapes = [shapely.geometry.shape(each["geometry"]) for each in features]
    assert all(shape.is_valid and shape.exterior.is_ccw for shape in shapes)
    assert sum(shape.area for shape in shapes) == pytest.approx(360 * 180, 1e-12)
    assert qtm.cover(mapping, level=2, shape=5, **grid).expand().tolist() == [every_cell(2)[5]]


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("ids", SPELLINGS)
def test_geojson_has_the_commands_properties(tmp_path, geometry, ids):
    grid, path = {"level": 3, "geometry": geometry, "ids": ids}, tmp_path / "c.geojson"
    options = [f"--{name}={value}" for name, value in grid.items()]
    command("qtm", "cover", "--circle=10,20,0", "--mode=touching", *options, "-o", str(path))
    theirs, ours = (
        json.loads(path.read_text()),
        qtm.to_geojson(qtm.index(lat=10, lon=20, **grid), **grid),
    )
    assert ours["qtm"] == theirs["qtm"]
    assert ours["features"][0]["properties"] == theirs["features"][0]["properties"]
    assert ours["features"][0]["geometry"] == theirs["features"][0]["geometry"]


def test_a_column_of_text_may_have_gaps():
    column = np.array(["0x1bfb000000000000", None, np.nan, ""], object)
    assert qtm.from_text(column).tolist() == [CELLS[0], 0, 0, 0]


@pytest.mark.parametrize("function", [qtm.centers, qtm.to_geojson, qtm.CellSet])
def test_text_and_sets_are_told_how_to_become_ids(function):
    for text in "0x1bfb000000000000", np.array(["0x1bfb000000000000"], object):
        with pytest.raises(TypeError, match="from_text"):
            function(text)
    with pytest.raises(TypeError, match="expand"):
        function(qtm.CellSet(CELLS))
