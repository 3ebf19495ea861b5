"""pentad.qtm, against the results of other programs and against real files."""

import csv
import json

import numpy as np
import pytest
from qtm_oracles import degrees_apart, first_holder, octant_row_column, scattered, unit_vectors
from scipy.spatial import cKDTree

from pentad import qtm


def table(data, name):
    with open(data / "qtm" / name, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {heading: np.array([row[heading] for row in rows]) for heading in rows[0]}


def points_of(rows):
    return {name: np.array([*map(float, rows[name])]) for name in ("lat", "lon")}


def places_of(rows):
    return [*zip(*(map(int, rows[name]) for name in ("octant", "row", "col")), strict=True)]


@pytest.fixture(scope="module")
def countries(data):
    return json.loads((data / "qtm/ne_110m_admin_0_countries.geojson").read_bytes())


@pytest.fixture(scope="module")
def airports(data):
    return points_of(table(data, "airports.csv"))


def test_native_ids(data, backend):
    rows = table(data, "golden_native.csv")
    points = points_of(rows) | {"backend": backend}
    for name, geometry, level in [
        ("equal_area_id29", "equal-area", 29),
        ("linear_id29", "linear", 29),
        ("equal_area_id20", "equal-area", 20),
    ]:
        cells = qtm.index(**points, level=level, geometry=geometry)
        assert cells.tolist() == [int(text, 16) for text in rows[name]]
    sides = np.column_stack([qtm.from_text(rows[side]) for side in ("left", "right", "base")])
    assert np.array_equal(qtm.neighbors(cells, backend=backend), sides)
    indices = qtm.convert(cells, "row-major", backend=backend)
    assert [octant_row_column(index, 20) for index in indices] == places_of(rows)


@pytest.mark.parametrize("level", [7, 20, 24])
def test_htm_ids_are_sphgeoms(data, backend, level):
    rows = table(data, "golden_htm.csv")
    chosen = (rows["kind"] == "general") & (rows["level"] == str(level))
    rows = {name: column[chosen] for name, column in rows.items()}
    cells = qtm.index(**points_of(rows), level=level, geometry="htm", backend=backend)
    assert len(cells) == 1005
    assert cells.tolist() == [*map(int, rows["htm_id"])]
    assert np.array_equal(qtm.from_text(rows["htm_name"], ids="htm"), cells)


def test_vgrid_addresses(data, backend):
    rows = table(data, "golden_vgrid_cells.csv")
    addresses, cells = (
        qtm.from_text(rows["vgrid_address"], ids="vgrid"),
        qtm.from_text(rows["id_hex"]),
    )
    assert np.array_equal(qtm.convert(addresses, "native", ids="vgrid", backend=backend), cells)
    spelled = qtm.to_text(qtm.convert(cells, "vgrid", backend=backend), ids="vgrid")
    assert np.array_equal(spelled, rows["vgrid_address"])
    indices = qtm.convert(addresses, "row-major", ids="vgrid", backend=backend)
    assert [octant_row_column(index, 3) for index in indices] == places_of(rows)


def test_the_countries_have_their_counts_of_cells(data, countries, backend):
    expected = [*map(int, table(data, "golden_cover.csv")["cells_level8"])]
    with qtm.Shapes(countries, backend=backend) as shapes:
        assert [shapes.cover(level=8, shape=k).count() for k in range(len(shapes))] == expected
        assert shapes.cover(level=8, verify=True).count() == sum(expected) == 151_378


def test_the_airports_have_their_counts(airports, backend):
    octants = qtm.bin(**airports, level=0, backend=backend).count
    assert octants.tolist() == [4006, 1134, 8200, 7777, 1185, 2138, 87, 3764]
    counts = [qtm.bin(**airports, level=level, backend=backend).count for level in (4, 8, 12)]
    assert [len(count) for count in counts] == [916, 18_447, 28_145]
    assert counts[0].max() == 714


def test_points_are_in_the_countries_that_shapely_finds(
    shapely, countries, airports, tuned_backend
):
    shapes = [feature["geometry"] for feature in countries["features"]]
    rings = (
        ring
        for shape in shapes
        for part in (shape["coordinates"] if "Multi" in shape["type"] else [shape["coordinates"]])
        for ring in part
    )
    corners = np.concatenate([*rings])[::3]
    lat, lon = np.hstack([[airports["lat"], airports["lon"]], corners.T[::-1], scattered(5000)])
    found = qtm.join(countries, lat=lat, lon=lon, backend=tuned_backend)
    assert np.array_equal(found, first_holder(shapely, shapes, lat, lon))


def test_the_nearest_airports_are_those_of_a_kd_tree(airports, tuned_backend):
    _, degrees = qtm.voronoi(**airports, level=6, distances="deg", backend=tuned_backend)
    centers = unit_vectors(*qtm.centers(np.arange(8 * 4**6), level=6, ids="row-major").T)
    sites = unit_vectors(**airports)
    expected = degrees_apart(centers, sites[cKDTree(sites).query(centers)[1]])
    assert np.allclose(degrees, expected, rtol=0, atol=5e-13)
