"""pentad.qtm, against the stored ids."""

import csv
from pathlib import Path

import numpy as np
import pytest
from oracles import CELLS, LAT, LON

import pentad
from pentad import qtm


def test_ids_are_those_of_the_stored_format(backend):
    rows = list(csv.DictReader((Path(__file__).parents[1] / "qtm/ids_v1.csv").read_text().split()))
    assert len(rows) > 30
    for row in rows:
        point = {"lat": float(row["lat"]), "lon": float(row["lon"]), "level": qtm.MAX_LEVEL}
        cell = qtm.index(**point, backend=backend)
        assert type(cell) is np.int64
        assert cell == int(row["native"], 0)
        around = [int(row[side], 0) for side in ("left", "right", "base")]
        assert qtm.neighbors(cell, backend=backend).tolist() == around
        assert qtm.levels(cell) == point["level"]
        assert qtm.index(**point, ids="row-major", backend=backend) == int(row["row_major"], 0)


def test_latitude_and_longitude_must_be_named():
    with pytest.raises(TypeError, match="positional"):
        qtm.index(LAT, LON, 5)


def test_points_of_any_shape_broadcast(backend):
    lat, lon = np.linspace(-80, 80, 5)[:, None, None], np.arange(-170, 190, 30).reshape(4, 3).T
    cells = qtm.index(lat=lat, lon=lon, level=9, backend=backend, verify=True)
    each = np.vectorize(lambda north, east: qtm.index(lat=north, lon=east, level=9))
    assert np.array_equal(cells, each(lat, lon))
    assert np.array_equal(qtm.index(lat=40, lon=lon, level=9, backend=backend), cells[3])

    around = qtm.neighbors(cells.T, backend=backend, verify=True)
    assert around.shape == (4, 3, 5, 3)
    assert np.array_equal(around[1, 2, 3], qtm.neighbors(cells[3, 2, 1]))


@pytest.mark.parametrize("ids", ["native", "row-major"])
def test_a_cell_is_a_neighbour_of_its_neighbours(backend, ids):
    options = {"level": 5, "ids": ids, "backend": backend}
    cells = qtm.index(lat=LAT, lon=LON, **options)
    twice = qtm.neighbors(qtm.neighbors(cells, **options), **options)
    assert ((twice == cells[:, None, None]).sum(-1) == 1).all()


def test_missing_and_invalid_points(backend):
    points = {"lat": [np.nan, 95, LAT[0]], "lon": LON[0], "level": 5, "backend": backend}
    with pytest.raises(pentad.DataError, match="latitude"):
        qtm.index(**points)
    assert qtm.index(**points, skip_invalid=True).tolist() == [0, 0, CELLS[0]]
    assert qtm.index(**points, skip_invalid=True, ids="row-major")[0] == qtm.no_cell("row-major")
    with pytest.raises(pentad.DataError):
        qtm.neighbors([-5], backend=backend)
    assert qtm.neighbors([-5], skip_invalid=True, backend=backend).tolist() == [[0, 0, 0]]


def test_no_points_have_no_cells(backend):
    cells = qtm.index(lat=[], lon=[], level=3, backend=backend, verify=True)
    assert (cells.shape, cells.dtype) == ((0,), np.int64)
    assert qtm.index(lat=np.empty((0, 1)), lon=LON, level=3, backend=backend).shape == (0, 2)
    assert qtm.neighbors([], backend=backend).shape == (0, 3)


def test_out_may_be_a_column(backend):
    table = np.zeros((2, 3), np.int64)
    qtm.index(lat=LAT, lon=LON, level=5, out=table[:, 1], backend=backend)
    assert table.tolist() == [[0, cell, 0] for cell in CELLS]


@pytest.mark.parametrize(
    ("change", "error", "says"),
    [
        ({"level": 30}, pentad.ArgumentError, "level is 30"),
        ({"level": 2**32 + 5}, pentad.ArgumentError, "level is 4294967301"),
        ({"level": 5.0}, TypeError, "level is 5.0; use an integer"),
        ({"ids": "h3"}, pentad.ArgumentError, "use 'native', 'row-major', 'dutton', 'htm' or"),
        ({"lon": [1, 2, 3]}, pentad.ArgumentError, r"lat has shape \(2,\) and lon has \(3,\)"),
        ({"lat": [LAT] * 2, "out": np.empty((2, 2), int).T}, pentad.ArgumentError, "C order"),
    ],
)
def test_mistakes_are_named(change, error, says):
    with pytest.raises(error, match=says):
        qtm.index(**{"lat": LAT, "lon": LON, "level": 5, **change})


def test_row_major_neighbours_need_the_level():
    with pytest.raises(pentad.ArgumentError, match="level="):
        qtm.neighbors([3], ids="row-major")
