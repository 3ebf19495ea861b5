"""The grid's verbs on several ranks: the files, reports and errors of one."""

import functools
import gzip

import numpy as np
import pytest
from qtm_files import box, collection, feature, has_note, polygon, save, write, write_json

# At about 100 bytes each, these fill six runs of 2 MB, so that three ranks all have some.
ROWS = 120_000
PADDING = "x" * 70
HEADER = "name,lat,lon,value"
UNSPLIT = "one rank"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    features = [feature(polygon(box(w, -60, w + 50, 70)), name=f"at {w}") for w in (-170, -20, 90)]
    write_json(collection(*features), "shapes.geojson")


def points(count):
    rng = np.random.default_rng(count)
    scales = 10.0 ** np.linspace(-9, 9, count)
    lat, lon = rng.uniform(-90, 90, count), rng.uniform(-180, 360, count)
    return np.column_stack([lat, lon, rng.normal(size=count) * scales])


@functools.cache
def plain_lines():
    rows = points(ROWS).tolist()
    return [f"p{k}{PADDING},{a:.5f},{b:.5f},{c:.4e}" for k, (a, b, c) in enumerate(rows)]


def table(changes=None, lines=None):
    """The text of a table in which some rows are replaced."""
    lines = list(lines or plain_lines())
    for row, line in (changes or {}).items():
        lines[row] = line
    return "\n".join([HEADER, *lines]) + "\n"


def outputs(*names):
    return [word for name in names for word in ("-o", name)], [n.split("=")[-1] for n in names]


def same(ranks, verb, *args, writing=(), ignoring=()):
    options, files = outputs(*writing)
    return ranks.matches_pentad("qtm", verb, *args, *options, files=files, ignoring=ignoring)


def arguments(verb, name):
    level = ["--level", 9]
    value = [] if name.endswith(".npy") else ["--value", "value"]
    return [name, *{"index": level, "bin": level + value, "join": ["shapes.geojson", *value]}[verb]]


WRITTEN = {
    "index": ["out.csv", "out.npy"],
    "bin": ["out.csv", "sum=out.npy"],
    "join": ["out.csv", "out.npy", "totals=totals.csv"],
}


@pytest.mark.parametrize(("verb", "ranks"), [("index", 4), ("bin", 2), ("join", 3)])
def test_a_table_gives_the_files_of_one_rank(mpi, tuned_backend, verb, ranks):
    name = write(table({70_000: "=1+1,1.5,2.5,3.5", 80_000: "gone,,,", 90_000: "Zürich,47.5,8.5,"}))
    args = [*arguments(verb, name), "--verify", "--backend", tuned_backend]
    report = same(mpi(ranks), verb, *args, writing=WRITTEN[verb])
    assert (report["rows"], report["missing"], report["verify"]["passed"]) == (ROWS, 1, True)
    assert has_note(report, "formula") == (verb != "bin")


@pytest.mark.parametrize(("verb", "ranks"), [("index", 3), ("bin", 4), ("join", 2)])
def test_an_array_gives_the_files_of_one_rank(mpi, tuned_backend, verb, ranks):
    values = points(1_100_003)[:, : 2 if verb == "index" else 3]
    name = save(np.asfortranarray(values, ">f4"))
    args = [*arguments(verb, name), "--verify", "--backend", tuned_backend]
    assert same(mpi(ranks), verb, *args, writing=WRITTEN[verb][1:])["verify"]["passed"]


def with_line_breaks():
    """Most lines start inside quotes, and look like rows."""
    rows = [line.split(",", 1)[1] for line in plain_lines()]
    return table(
        lines=['"a ""b""\n' + "c,1.5,2.5,3.5\n" * 5 + f'd",{row}' for row in rows]
    ).encode()


FORMS = {
    "line breaks in quotes": with_line_breaks,
    "decimal commas": lambda: table().replace(",", ";").replace(".", ",").encode(),
    "returns and a mark": lambda: table().replace("\n", "\r\n").encode("utf-8-sig"),
    "gzip": lambda: gzip.compress(table().encode(), 1),
    "UTF-16": lambda: table().encode("utf-16"),
    "late Windows-1252": lambda: table({70_000: "Zürich,47.5,8.5,1"}).encode("cp1252"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("verb", ["index", "join"])
def test_tables_as_people_save_them_are_split_soundly(mpi, tmp_path, verb, form):
    (tmp_path / "in.csv").write_bytes(FORMS[form]())
    assert same(mpi(3), verb, *arguments(verb, "in.csv"), writing=["out.tsv"])["rows"] == ROWS


def test_notes_on_late_rows_have_their_true_lines(mpi):
    name = write(table({60_000: "# remark", 61_000: "", 75_000: ",,"}) + ",,,\n")
    report = same(mpi(3), "bin", *arguments("bin", name), writing=["out.csv"])
    assert has_note(report, "the first on line 75002")

    args = arguments("index", name)
    report = same(mpi(3), "index", *args, writing=["out.csv"], ignoring=["notes"])
    assert [has_note(report, words) for words in ("line 75002", UNSPLIT)] == [True, True]


@pytest.mark.parametrize(
    ("verb", "line"),
    [
        ("index", "a,91.5,2.5,3.5"),
        ("index", 'a,"1,5",2.5,3.5'),
        ("bin", "a,1.5,2.5"),
        ("bin", "a,1.5,400.5,3.5"),
        ("join", "a,1.5,north,3.5"),
        ("join", "a,91.5,2.5,3.5"),
    ],
)
def test_the_first_bad_row_is_named_as_one_rank_names_it(pentad, mpi, verb, line):
    name = write(table({70_000: line, 95_000: line}))
    args = ["qtm", verb, *arguments(verb, name), "-o", "out.csv"]
    mpi(3).fails(*args, says=pentad.fails(*args, says="line 70002").stderr.strip())


@pytest.mark.parametrize("verb", ["index", "bin"])
def test_a_bad_row_of_an_array_is_counted_from_the_top(mpi, verb):
    values = points(1_100_000)[:, :2]
    values[[600_000, 1_099_999], 0] = 95
    mpi(2).fails("qtm", verb, save(values), "--level", 3, "-o", "out.npy", says="row 600000 ")


@pytest.mark.parametrize("count", [0, 2, 30])
@pytest.mark.parametrize("verb", ["index", "bin", "join"])
def test_there_may_be_fewer_rows_than_ranks(mpi, verb, count):
    name = save(points(count)[:, :2])
    written = ["out.csv", "out.npy"]
    assert same(mpi(4), verb, *arguments(verb, name), "--verify", writing=written)["rows"] == count


def test_bins_total_several_files(mpi):
    first, second = write(table()), write(table(lines=plain_lines()[:5]), "few.csv")
    args = [first, second, first, "--level", 4, "--value", "value"]
    report = same(mpi(3), "bin", *args, writing=["out.geojson", "mean=out.png"])
    assert report["rows"] == 2 * ROWS + 5


def test_maps_and_geojson_have_every_ranks_points(mpi):
    name = write(table())
    same(mpi(2), "join", name, "shapes.geojson", writing=["out.geojson", "totals=out.png"])
    same(mpi(2), "index", name, "--level", 4, writing=["out.png"])
    args = [save(points(50)[:, :2]), "--level", 4]
    report = same(mpi(2), "index", *args, writing=["out.geojson"], ignoring=["notes"])
    assert has_note(report, UNSPLIT)


@pytest.mark.parametrize(("level", "ranks"), [(9, 3), (2, 4)])
def test_voronoi_splits_its_cells(mpi, tuned_backend, level, ranks):
    args = [write(table(lines=plain_lines()[:40])), "--level", level, "--label", "name"]
    written = ["out.npy", "distance=d.npy", "sites=s.csv", "out.png", "distance=d.png"]
    written += ["out.csv", "out.geojson"] if level < 9 else []
    report = same(
        mpi(ranks), "voronoi", *args, "--verify", "--backend", tuned_backend, writing=written
    )
    assert report["verify"]["passed"]


def test_the_first_of_equally_far_cells_is_the_farthest(mpi):
    args = [save(np.array([[90.0, 0], [-90, 0]])), "--level", 9, "--ids", "row-major"]
    assert int(same(mpi(3), "voronoi", *args, writing=["out.csv"])["farthest"]["cell"]) < 4**9
