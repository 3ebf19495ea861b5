"""pentad reduce along axes, and over ranges, annotations, lags and blocks."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from exact_sums import OPERATIONS, assert_equal, rounded, values_of
from PIL import Image


def noise(*shape, seed=1):
    return np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]


def run(pentad, *arguments, **arrays):
    for name, array in arrays.items():
        np.save(pentad.folder / f"{name}.npy", array)
    report = pentad.json("reduce", *arguments, "--verify")
    assert report["verify"]["passed"]
    return report


@pytest.fixture
def iq(pentad):
    """Bytes in a.cu8, and their values."""
    pairs = np.random.default_rng(2).integers(0, 256, (103, 2), np.uint8)
    pairs.tofile(pentad.folder / "a.cu8")
    return (pairs - 127.5) @ [1, 1j]


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize(
    ("text", "axes", "order"),
    [
        ("0", [0], "C"),
        ("-1", [2], "F"),
        ("0,2", [0, 2], "F"),
        ("y", [1], "C"),
        ("z,y", [0, 1], "C"),
    ],
)
def test_any_axes_in_either_memory_order(pentad, operation, text, axes, order):
    x, y = np.asarray(noise(3, 4, 5), order=order), noise(3, 4, 5, seed=2)
    files = ["x.npy", "y.npy"] if operation.startswith("dot") else ["x.npy"]
    report = run(pentad, operation, *files, "--axis", text, "-o", "r.npy", x=x, y=y)
    wanted = rounded(operation, x, y, axes)
    assert_equal(values_of(report), wanted)
    assert_equal(np.load(pentad.folder / "r.npy"), wanted)
    assert (report["axes"], report["shape"], report["count"]) == (axes, [*wanted.shape], 60)


@pytest.mark.parametrize(
    ("x", "y", "axis"),
    [((4, 3), (3,), 1), ((3,), (4, 3), 1), ((4, 3), (4, 1), 0), ((4, 1, 3), (2, 3), 2)],
)
def test_batched_dot_products_broadcast(pentad, x, y, axis):
    x, y = noise(*x), noise(*y, seed=2)
    report = run(pentad, "dotc", "x.npy", "y.npy", "--axis", axis, x=x, y=y)
    assert_equal(values_of(report), rounded("dotc", x, y, [axis]))


def test_a_streamed_vector_meets_each_row(pentad):
    np.save(pentad.folder / "x.npy", [[1, 2], [3, 4], [5, 6]])
    arguments = ["x.npy", "-", "--axis", 1, "--input-type", "int64"]
    report = pentad.json("reduce", "dotu", *arguments, stdin=np.int64([10, 1]).tobytes())
    assert report["value"] == [12, 34, 56]


@pytest.mark.parametrize(("shape", "axis"), [((0, 3), 0), ((0, 3), 1), ((3, 0), 0), ((3, 0), 1)])
def test_empty_axes(pentad, shape, axis):
    x = np.zeros(shape)
    report = run(pentad, "sum", "x.npy", "--axis", axis, "-o", "r.npy", "-o", "r.csv", x=x)
    assert report["value"] == x.sum(axis).tolist()
    assert_equal(np.load(pentad.folder / "r.npy"), x.sum(axis))


@pytest.mark.parametrize("dtype", ["f2", "f4", "c16"])
@pytest.mark.parametrize("more", [[], ["--save", "s"]])
def test_skipped_nans_are_counted(pentad, dtype, more):
    x = np.array([[1, np.nan, 3], [5, np.nan, np.nan], [9, np.nan, 4]], dtype)
    report = run(pentad, "var", "x.npy", "--axis", 0, "--skip-nan", "--ddof", 1, *more, x=x)
    assert (report["value"], report["count"], report["skipped"]) == ([16, None, 0.5], 5, 4)
    report = run(pentad, "dotu", "x.npy", "--lag", 1, "--skip-nan", *more)
    assert (values_of(report), report["count"], report["skipped"]) == (50, 2, 4)
    assert "skipped 4 values" in pentad("reduce", "sum", "x.npy", "--skip-nan").stdout


def test_a_long_result_is_abridged_in_print_and_whole_in_a_table(pentad):
    np.save(pentad.folder / "x.npy", np.arange(2000).reshape(1000, 2, 1))
    output = pentad("reduce", "sum", "x.npy", "--axis", 2, "-o", "r.csv").stdout
    assert "sum along axis 2, shape (1000, 2)" in output
    assert re.search(r"\[4\] +8 +9\n  \.\.\.\n  \[995\] +1990 +1991\n", output)
    assert "greatest in magnitude: [999, 1]  1999" in output
    assert_equal(np.loadtxt(pentad.folder / "r.csv", delimiter=",").ravel(), np.arange(2000))


def test_offsets_and_scales_serve_each_input_and_are_said(pentad, iq):
    options = ["--offset", 127.5, "--offset", 128, "--scale", "1/2^7"]
    report = run(pentad, "dotu", "a.cu8", *options)
    assert values_of(report) == rounded("dotu", iq / 128, (iq - 0.5 - 0.5j) / 128)
    keys = ["offset", "scale", "y_offset", "y_scale"]
    assert [report[key] for key in keys] == [127.5, 1 / 128, 128, 1 / 128]
    assert "rounded" not in " ".join(report["notes"])
    output = pentad("reduce", "sum", "a.cu8", "--scale", "1/3").stdout
    assert "--scale 1/3 is rounded" in output
    assert "offset 127.5, scale 0.3333333333333333" in output


def test_a_range_in_samples_or_in_time(pentad, iq):
    wanted = rounded("var", iq[10:40])
    assert run(pentad, "var", "a.cu8", "--start", 10, "--count", 30)["value"] == wanted
    times = ["--sample-rate", "2kHz", "--start", "5ms", "--count", "15.1ms"]
    report = run(pentad, "var", "a.cu8", *times)
    assert report["value"] == wanted
    assert [note for note in report["notes"] if "taken as" in note] == [
        "--count 15.1ms is 30.2 samples, and is taken as 30"
    ]


@pytest.mark.parametrize("order", "CF")
def test_ranges_and_blocks_keep_other_axes(pentad, order):
    x = np.asarray(noise(20, 3), order=order)
    report = run(pentad, "mean", "x.npy", "--start", 2, "--count", 5, "--axis", 1, x=x)
    assert_equal(values_of(report), rounded("mean", x[2:7], axes=[1]))
    report = run(pentad, "std", "x.npy", "--start", 2, "--block", 7, "--axis", 0)
    assert_equal(report["value"], [rounded("std", x[k : k + 7], axes=[0]) for k in (2, 9, 16)])


def lagged(x, y, lag):
    k = np.arange(max(0, -lag), min(len(x), len(y) - lag))
    return rounded("dotc", x[k], y[k + lag]) + 0j


@pytest.mark.parametrize("lag", [0, 1, -3, 102, 103, -500])
def test_a_lag_pairs_the_samples_that_exist(pentad, iq, lag):
    assert values_of(run(pentad, "dotc", "a.cu8", "--lag", lag)) == lagged(iq, iq, lag)
    piped = pentad.json("reduce", "dotc", "-", "--input-type", "cu8", "--lag", lag,
                        stdin=(pentad.folder / "a.cu8").read_bytes())  # fmt: skip
    assert (values_of(piped), piped["count"]) == (lagged(iq, iq, lag), max(103 - abs(lag), 0))
    report = run(pentad, "dotc", "x.npy", "a.cu8", "--lag", lag, x=noise(9))
    assert values_of(report) == lagged(noise(9), iq, lag)
    report = run(pentad, "dotc", "a.cu8", "--lag", lag, "--start", 5, "--count", 20)
    assert values_of(report) == lagged(iq[5:25], iq[5:25], lag)


def test_a_lag_runs_down_a_column_and_a_vector_alike(pentad):
    x, y = noise(9), noise(7, 1, seed=2)
    report = run(pentad, "dotc", "x.npy", "y.npy", "--lag", -2, x=x, y=y)
    assert values_of(report) == lagged(x, y[:, 0], -2)


def test_a_range_of_lags(pentad, iq):
    output = pentad("reduce", "dotc", "-", "--input-type", "cu8", "--lag", "-2:3", "-o", "-",
                    stdin=(pentad.folder / "a.cu8").read_bytes()).stdout  # fmt: skip
    table = np.genfromtxt(output.splitlines(), delimiter=",", names=True)
    assert_equal(table["lag"], range(-2, 4))
    assert_equal(table["re"] + 1j * table["im"], [lagged(iq, iq, lag) for lag in range(-2, 4)])


def test_blocks_of_a_lag_reach_into_the_next(pentad, iq):
    report = run(pentad, "dotc", "a.cu8", "--lag", 60, "--block", 25)
    wanted = [rounded("dotc", iq[a:b], iq[a + 60 : b + 60]) for a, b in ((0, 25), (25, 43))]
    assert_equal(values_of(report), wanted)


def test_blocks_say_where_they_start_and_that_the_last_is_short(pentad, iq):
    options = ["--sample-rate", "1kHz", "--block", "25ms", "--start", 1, "-o", "p.csv"]
    report = run(pentad, "power", "a.cu8", *options)
    starts = np.arange(1, 103, 25)
    table = np.genfromtxt(pentad.folder / "p.csv", delimiter=",", names=True)
    assert table.dtype.names == ("start", "time", "count", "power")
    assert_equal(table["start"], starts)
    assert_equal(table["time"], starts / 1000)
    assert_equal(table["count"], [25, 25, 25, 25, 2])
    assert_equal(table["power"], [rounded("power", iq[k : k + 25]) for k in starts])
    assert report["value"] == table["power"].tolist()
    assert "the last block has only 2 samples of 25" in report["notes"]


def test_annotations_by_label_by_number_and_all(pentad, iq):
    (pentad.folder / "a.sigmf-data").write_bytes((pentad.folder / "a.cu8").read_bytes())
    marks = [("burst", 0, 10), ("quiet", 5, 50), ("burst", 90, 13)]
    keys = ["core:label", "core:sample_start", "core:sample_count"]
    meta = {
        "global": {"core:datatype": "cu8", "core:version": "1.0.0", "core:sample_rate": 10},
        "captures": [{"core:sample_start": 0}],
        "annotations": [dict(zip(keys, mark, strict=True)) for mark in marks],
    }
    (pentad.folder / "a.sigmf-meta").write_text(json.dumps(meta))
    each = np.array([rounded("power", iq[start : start + count]) for _, start, count in marks])
    for text, chosen in [("quiet", 1), ("2", 2), ("burst", [0, 2]), ("all", [0, 1, 2])]:
        report = run(pentad, "power", "a.sigmf-meta", "--annotation", text)
        assert_equal(report["value"], each[chosen])
    assert [(a["label"], a["start"], a["count"]) for a in report["annotations"]] == marks
    pentad.fails("reduce", "sum", "a.sigmf-meta", "--annotation", "x", says='1 "quiet"')


def test_a_plot_of_a_million_blocks_is_small_and_keeps_a_lone_peak_and_dip(pentad):
    x = np.ones(1_000_000, np.float32)
    x[250_000], x[750_000], x[900_000] = 100, 0.1, 0
    np.save(pentad.folder / "x.npy", x)
    options = ["--block", 1, "--sample-rate", "10MHz", "-o", "p.svg", "-o", "p.png"]
    assert "leaves out 1 value" in pentad("reduce", "power", "x.npy", *options).stdout
    assert (pentad.folder / "p.svg").stat().st_size < 100_000

    svg = ElementTree.parse(pentad.folder / "p.svg").getroot()
    assert {"time (ms)", "power (dB relative to 1)", "40", "−20"} <= set(svg.itertext())
    curve = max((element.get("d", "") for element in svg.iter()), key=len)
    heights = [float(y) for y in re.findall(r"(?:V|L[\d.]+ )([\d.]+)", curve)]
    top, level, bottom = min(heights), np.median(heights), max(heights)
    assert (level - top) / (bottom - level) == pytest.approx(40 / 20, rel=0.01)

    rows, columns = np.nonzero(np.asarray(Image.open(pentad.folder / "p.png"))[..., 0] < 128)
    level, places = np.median(rows), (columns - columns.min()) / np.ptp(columns)
    assert (level - rows.min()) / (rows.max() - level) == pytest.approx(40 / 20, rel=0.02)
    assert places[[0, -1]] == pytest.approx([0.25, 0.75], abs=0.01)


def test_a_result_of_two_long_axes_is_a_map(pentad):
    x = np.ones((3, 10, 20))
    x[:, 2, 15], x[:, 7, 4] = 100, np.nan
    np.save(pentad.folder / "x.npy", x)
    output = pentad("reduce", "power", "x.npy", "--axis", 0, "-o", "m.png", "-o", "m.svg").stdout
    assert "leaves out 1 value" in output
    texts = set(ElementTree.parse(pentad.folder / "m.svg").getroot().itertext())
    assert {"row", "column", "power (dB relative to 1)", "40"} <= texts
    pixels = np.asarray(Image.open(pentad.folder / "m.png").convert("RGBA"))
    cells = pixels[:: len(pixels) // 10, :: len(pixels) // 10]
    assert np.argwhere((cells != cells[0, 0]).any(-1)).tolist() == [[2, 15], [7, 4]]


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        ("sum m.npy --axis 2", 1, ["m.npy", "(4, 3)", "no axis 2"]),
        ("sum m.npy --axis z", 1, "no axis z"),
        ("sum m.npy --axis 1 --axis -1", 2, "twice"),
        ("sum m.npy --axis rows", 2, "NumPy"),
        ("dotu m.npy v.npy", 1, ["(4, 3)", "(3)", "--axis"]),
        ("dotu m.npy a.cu8 --axis 1", 1, ["(4, 3)", "(103)", "broadcast"]),
        ("dotu v.npy a.cu8", 1, ["v.npy has length 3", "a.cu8 has length 103"]),
        ("dotu m.npy v.npy --axis 1 --lag 1", 1, "axis 0 in both"),
        ("sum a.cu8 --start 104", 1, ["a.cu8", "103 samples"]),
        ("sum a.cu8 --start 100 --count 4", 1, ["103 samples", "104"]),
        ("sum a.cu8 --start -1", 2, "0 samples or more"),
        ("sum a.cu8 --start 2^62", 2, "beyond any file"),
        ("sum a.cu8 --count 1.5", 2, "whole number"),
        ("sum a.cu8 --block 1ms", 1, "--sample-rate"),
        ("sum a.cu8 --block 0", 2, "1 sample or more"),
        ("sum m.npy --block 2 --axis 1", 2, "add 0 to --axis"),
        ("sum a.cu8 --block 2 --save s", 2, "--block"),
        ("dotu a.cu8 --block 2 --lag 0:3", 2, "keep one"),
        ("dotu a.cu8 --lag 3:0", 2, "rising"),
        ("sum a.cu8 --annotation 0", 1, "no SigMF annotations"),
        ("sum a.cu8 --scale 1/0", 2, "--scale"),
        ("sum a.cu8 --ddof 1", 2, "no option --ddof"),
        ("var a.cu8 --ddof -1", 2, "0 or more"),
        ("sum a.cu8 -o p.svg", 2, "--block"),
    ],
)
@pytest.mark.usefixtures("iq")
def test_what_cannot_be_done_is_named(pentad, arguments, status, says):
    np.save(pentad.folder / "m.npy", np.ones((4, 3)))
    np.save(pentad.folder / "v.npy", np.ones(3))
    pentad.fails("reduce", *arguments.split(), "-o", "r.npy", status=status, says=says)
