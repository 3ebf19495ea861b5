"""pentad qtm cells, and the geometries and spellings of every command."""

from pathlib import Path

import numpy as np
import pytest
from qtm_files import (
    GEOMETRIES,
    SPELLINGS,
    compute,
    globe,
    has_note,
    read_json,
    read_rows,
    save,
    write,
)

GREENWICH, SYDNEY = "0x1bfb000000000000", "0x29a1000000000000"
POINTS = "name,lat,lon\nGreenwich,51.4779,-0.0015\nnowhere,,\nSydney,-33.8568,151.2153\n"


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def column(path, heading):
    return [row[heading] for row in read_rows(path)]


def native(cell, level):
    """From the number of a cell among those of its level."""
    return (2 * cell + 1) << (58 - 2 * level)


# ---- Other people's ids ----


@pytest.mark.parametrize("level", [7, 20, 24])
def test_htm_ids_are_sphgeoms(pentad, backend, data, level):
    rows = read_rows(data / "qtm" / "golden_htm.csv")
    rows = [row for row in rows if (row["kind"], row["level"]) == ("general", str(level))]
    expected = [int(row["htm_id"]) for row in rows]
    assert len(expected) == 1005
    on = ("--geometry", "htm", "--backend", backend)
    points = save([[float(row["lat"]), float(row["lon"])] for row in rows])
    assert compute(pentad, "index", points, "--level", level, *on) == expected
    names = write("".join(row["htm_name"] + "\n" for row in rows))
    assert compute(pentad, "cells", names, *on) == expected


def test_linear_ids_are_the_golden_ones(pentad, backend, data):
    path = data / "qtm" / "golden_native.csv"
    found = compute(
        pentad, "index", path, "--level", 29, "--geometry", "linear", "--backend", backend
    )
    assert found == [int(text, 16) for text in column(path, "linear_id29")]


def test_vgrid_addresses_convert_both_ways(pentad, backend, data):
    path = data / "qtm" / "golden_vgrid_cells.csv"
    on = (path, "--backend", backend, "--column")
    pentad("qtm", "cells", *on, "id_hex", "--to", "vgrid", "-o", "out.csv")
    assert column("out.csv", "qtm_vgrid_equal_area") == column(path, "vgrid_address")
    assert compute(pentad, "cells", *on, "vgrid_address", "--ids", "vgrid", "--to", "native") == [
        int(text, 16) for text in column(path, "id_hex")
    ]


# ---- What outputs record ----


@pytest.mark.parametrize(
    ("options", "heading", "ids"),
    [
        ((), "qtm_cell", [GREENWICH, "", SYDNEY]),
        (("--ids", "row-major"), "qtm_row_major_L5", ["3296", "", "5574"]),
        (("--geometry", "htm"), "qtm_htm", ["12678", "", "10006"]),
        (
            ("--geometry", "linear", "--ids", "dutton"),
            "qtm_dutton_linear",
            ["413312", "", "603032"],
        ),
    ],
)
def test_a_heading_names_the_grid(pentad, options, heading, ids):
    pentad("qtm", "index", write(POINTS), "--level", 5, *options, "-o", "out.csv")
    assert column("out.csv", heading) == ids


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("ids", SPELLINGS)
def test_the_next_command_picks_the_grid_up(pentad, geometry, ids):
    grid = ("--level", 9, "--geometry", geometry, "--ids", ids)
    report = pentad.json("qtm", "index", write(POINTS), *grid, "-o", "cells.txt", "-o", "cells.npy")
    assert report["octants"] == [0, 0, 0, 1, 0, 1, 0, 0]
    for verb in ("cells", "neighbors"):
        report = pentad.json("qtm", verb, "cells.txt", "--verify", "-o", "next.npy")
        assert (report["level"], report["geometry"], report["ids"]) == (9, geometry, ids)
        assert np.load("next.npy").tolist() == compute(pentad, verb, "cells.npy", *grid)


@pytest.mark.parametrize("option", [("--geometry", "linear"), ("--ids", "htm"), ("--level", 6)])
def test_an_option_may_not_contradict_the_file(pentad, option):
    path = write("qtm_row_major_wgs84_L5\n3296\n")
    pentad.fails("qtm", "cells", path, *option, says=["records", f"{option[0]} is {option[1]}"])


@pytest.mark.parametrize(
    ("ids", "says"), [("htm", "--geometry htm"), ("dutton", "--geometry linear"), ("vgrid", "own")]
)
def test_a_spelling_moves_no_cell_and_says_so(pentad, ids, says):
    report = pentad.json("qtm", "index", write(POINTS), "--level", 5, "--ids", ids, "-o", "out.csv")
    assert has_note(report, says)
    assert compute(pentad, "cells", "out.csv", "--to", "row-major") == [3296, -1, 5574]


# ---- Row for row ----


def test_an_octant_is_described(pentad):
    report = pentad.json("qtm", "cells", "1", "--ids", "dutton", "--geometry", "linear",
                         "-o", "boundaries=b.npy", "-o", "centers=c.npy",
                         "-o", "areas=a.npy")  # fmt: skip
    area = np.pi / 2 * 6371.0071809184747**2
    assert report["preview"] == [
        pytest.approx({"cell": "1", "level": 0, "center_lat": 30, "center_lon": 45,
                       "area_km2": area, "area_sr": np.pi / 2})
    ]  # fmt: skip
    assert np.load("b.npy").tolist() == [[[90, 45], [0, 0], [0, 90]]]
    np.testing.assert_allclose([*np.load("c.npy")[0], *np.load("a.npy")], [30, 45, area])


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_the_cells_of_a_level_make_up_the_globe(pentad, backend, geometry):
    compute(pentad, "cells", *globe(3), "--geometry", geometry, "--backend", backend, "-o", "c.csv")
    assert sum(map(float, column("c.csv", "area_sr"))) == pytest.approx(4 * np.pi, rel=1e-12)


def test_parents_children_and_descendants(pentad, backend):
    on = (save([native(1000, 4), 0, native(77, 2)]), "--backend", backend)
    assert compute(pentad, "cells", *on, "--parent", 1) == [native(15, 1), 0, native(19, 1)]
    assert compute(pentad, "cells", *on, "--children") == [
        [native(4000 + k, 5) for k in range(4)], [0] * 4, [native(308 + k, 3) for k in range(4)]
    ]  # fmt: skip
    assert compute(pentad, "cells", *on, "--descendants", 5) == [
        [native(4000, 5), native(4003, 5)], [0, 0], [native(77 * 64, 5), native(78 * 64 - 1, 5)]
    ]  # fmt: skip


def test_relatives_in_another_spelling(pentad):
    on = ("N01203", "--geometry", "htm")
    number = int("301203", 4)
    assert compute(pentad, "cells", *on, "--descendants", 6) == [[16 * number, 16 * number + 15]]
    children = compute(
        pentad, "cells", *on, "--children", "--to", "row-major", "-o", "children.csv"
    )
    assert column("children.csv", "qtm_row_major_htm_L5") == [str(k) for k in children[0]]
    assert compute(pentad, "cells", "children.csv", "--parent", 4, "--to", "htm") == [number] * 4


def test_a_table_keeps_its_columns(pentad):
    pentad("qtm", "index", write(POINTS), "--level", 5, "-o", "cells.csv")
    pentad("qtm", "cells", "cells.csv", "--parent", 0, "-o", "out.csv", "-o", "out.svg")
    first, missing, _ = read_rows("out.csv")
    assert list(first.values())[:6] == [
        "Greenwich", "51.4779", "-0.0015", GREENWICH, "0x1c00000000000000", "0"
    ]  # fmt: skip
    assert list(first)[4:] == [
        "qtm_cell_parent", "level", "center_lat", "center_lon", "area_km2", "area_sr"
    ]  # fmt: skip
    assert set(missing.values()) == {"nowhere", ""}
    assert "cells.csv" in Path("out.svg").read_text()


@pytest.mark.parametrize(
    "typed", [(GREENWICH, SYDNEY), (f"{GREENWICH[2:]},{SYDNEY[2:]}",), (int(GREENWICH, 16), SYDNEY)]
)
def test_ids_may_be_typed(pentad, typed):
    assert compute(pentad, "cells", *typed, "--to", "row-major") == [3296, 5574]


def test_addresses_survive_pandas_floats(pentad):
    path = write("name,qtm_dutton_equal_area\na,11.0\nb,\n")
    assert compute(pentad, "cells", path, "--to", "row-major") == [0, -1]


# ---- Regions ----


@pytest.mark.parametrize("output", ["none.csv", "none.txt", "none.npy", "none.geojson"])
def test_an_empty_region_is_read_back(pentad, output):
    sydney = write(SYDNEY)
    assert compute(pentad, "cells", GREENWICH, "--intersection", sydney, "-o", output) == []
    assert compute(pentad, "cells", output, "--union", sydney) == [int(SYDNEY, 16)]
    assert pentad.json("qtm", "cells", output, "-o", "out.csv")["rows"] == 0


def test_sets_agree_with_pythons(pentad, backend):
    rng = np.random.default_rng(5)
    coarse, fine = rng.integers(0, 128, 50).tolist(), rng.integers(0, 2048, 900).tolist()
    a, b = {16 * cell + k for cell in coarse for k in range(16)}, set(fine)
    pentad("qtm", "cells", save([native(k, 4) for k in fine]), "--to", "dutton", "-o", "b.npy")
    pentad("qtm", "cells", "b.npy", "--ids", "dutton", "-o", "b.csv")
    on = (save([native(k, 2) for k in coarse] + [0]), "--backend", backend)
    for operation, expected in [("union", a | b), ("intersection", a & b), ("difference", a - b)]:
        found = compute(pentad, "cells", *on, f"--{operation}", "b.csv")
        assert found == [native(k, 4) for k in sorted(expected)]


def test_compact_and_expand_undo_each_other(pentad):
    cells = [native(k, 3) for k in range(15, 37)]
    compact = [native(15, 3), native(1, 1), native(8, 2), native(36, 3)]
    assert compute(pentad, "cells", save(cells[::-1] + cells[:3]), "--compact") == compact
    assert compute(pentad, "cells", save(compact), "--expand", 3, "-o", "ranges=r.npy") == cells
    assert np.load("r.npy").tolist() == [[cells[0], cells[-1]]]


# ---- Neighbours ----


def test_vertex_neighbours_are_mutual(pentad, backend):
    found = compute(pentad, "neighbors", *globe(3), "--vertex", "--backend", backend, "-o", "n.csv")
    pairs = {(cell, other) for cell, row in enumerate(found) for other in row if other >= 0}
    assert len(pairs) == 12 * 512 - 2 * 24
    assert pairs == {(b, a) for a, b in pairs}
    assert column("n.csv", "neighbor_12") == ["" if r[11] < 0 else str(r[11]) for r in found]


@pytest.mark.parametrize(("step", "width"), [((), 19), (("--vertex",), 73)])
def test_a_disc_is_what_its_steps_reach(pentad, backend, step, width):
    on = (*globe(3), *step, "--backend", backend)
    around = compute(pentad, "neighbors", *on)
    discs = compute(pentad, "neighbors", *on, "--disc", 3, "-o", "discs.csv")
    for cell, disc in enumerate(discs):
        reached = {cell}
        for _ in range(3):
            reached |= {other for k in reached for other in around[k] if other >= 0}
        assert (len(disc), disc[0], set(disc) - {-1}) == (width, cell, reached)
    assert [tuple(map(int, row.values())) for row in read_rows("discs.csv")] == [
        (cell, other) for cell, disc in enumerate(discs) for other in disc if other >= 0
    ]


def test_neighbours_as_polygons(pentad):
    report = pentad.json("qtm", "neighbors", GREENWICH, "-o", "n.geojson", "-o", "n.png")
    assert [f["properties"] for f in read_json("n.geojson")["features"]] == [
        {"origin": GREENWICH, "qtm_cell": cell} for cell in report["preview"][0]
    ]


@pytest.mark.parametrize("ids", SPELLINGS)
def test_ranges_are_read_back_from_an_array(pentad, ids):
    grid = ("--level", 7, "--ids", ids)
    cells = compute(pentad, "cover", "--circle", "10,20,900km", *grid, "-o", "ranges=r.npy")
    assert compute(pentad, "cells", "r.npy", *grid, "--expand", 7) == cells
    assert compute(pentad, "cells", save(cells), *grid, "--difference", "r.npy") == []
    assert (
        compute(pentad, "cells", "r.npy", *grid, "--column", 2) == np.load("r.npy")[:, 1].tolist()
    )
    pentad.fails("qtm", "cells", "r.npy", *grid, says="--expand")


def test_nan_is_no_cell(pentad):
    path = write("name,qtm_htm\na,12678\nb,NaN\nc,nan\nd,10006\n")
    assert compute(pentad, "cells", path) == [12678, 0, 0, 10006]


def test_h3_indexes_get_a_note_though_they_are_valid_ids(pentad):
    h3 = [0x8928308280FFFFF, 0, 0x8001FFFFFFFFFFF]
    assert has_note(pentad.json("qtm", "cells", save(h3)), "H3's")
    assert not has_note(pentad.json("qtm", "cells", save([*h3, 0x08928308280FFF01])), "H3's")


# ---- Refusals ----


@pytest.mark.parametrize(
    ("args", "status", "says"),
    [
        ((GREENWICH, "--parent", 6), 1, "a cell of level 5"),
        ((GREENWICH, "--descendants", 4), 1, "a cell of level 5"),
        ((GREENWICH, "--expand", 4), 1, "--parent"),
        ((GREENWICH, "--expand", 29), 1, f"{4**24:.3g} cells"),
        ((GREENWICH, "--expand", 25, "--to", "htm"), 1, "end at level 24"),
        ((GREENWICH, "--descendants", 6, "--to", "row-major"), 2, "no range"),
        ((GREENWICH, "--children", "--compact"), 2, "keep one"),
        ((GREENWICH, "--union", "wgs84.csv"), 1, "one --geometry"),
        ((GREENWICH, "0x1c00000000000000", "--to", "row-major"), 1, "levels 0 to 5"),
        (("0x16b67ba809de86e9", "--children"), 1, "no children"),
        (("0x16b67ba809de86e9", "--to", "htm"), 1, "end at level 24"),
        (("0x16b67ba809de86e9", "--geometry", "htm", "--ids", "native"), 1, "ends at 24"),
        (("N3201",), 1, "--geometry htm"),
        (("8928308280fffff",), 1, "H3's cells"),
        (("7", "--geometry", "htm"), 1, "7 is not"),
        (("4153", "--ids", "dutton"), 1, "an address is"),
        (("ranges.csv",), 1, "--expand"),
        (("wgs84.csv", "ranges.csv"), 2, "one file"),
        (("absent.csv",), 1, "absent.csv"),
    ],
)
def test_what_cannot_be_done_is_refused(pentad, args, status, says):
    write(f"qtm_cell_wgs84\n{SYDNEY}\n", "wgs84.csv")
    write(f"qtm_cell_first,qtm_cell_last\n{GREENWICH},{SYDNEY}\n", "ranges.csv")
    pentad.fails("qtm", "cells", *args, "-o", "out.npy", status=status, says=says)


@pytest.mark.parametrize("ends", ["12679,12678", "12678,", ",12678", "993,12678"])
def test_a_bad_range_names_its_line(pentad, ends):
    path = write(f"qtm_htm_first,qtm_htm_last\n12680,12683\n{ends}\n")
    pentad.fails("qtm", "cells", path, "--compact", says=("line 3", "is not a range"))
