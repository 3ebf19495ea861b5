"""pentad reduce on more than it holds at once: files in tiles, pipes, and saved states."""

import gzip
import io
import os
import subprocess
import zlib

import numpy as np
import pytest
from exact_sums import OPERATIONS, assert_equal, rounded, values_of
from resources import not_sanitized, peak_bytes, too_large_to_sanitize

MOST_BYTES = 256e6


def whole_numbers(*shape, dtype="f8", seed=1):
    """So small that NumPy's sums of them and of their products are exact."""
    return np.random.default_rng(seed).integers(-99, 99, shape, np.int8).astype(dtype)


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def result(pentad, *arguments, **options):
    pentad("reduce", *arguments, "-o", "r.npy", **options)
    return np.load(pentad.folder / "r.npy")


@pytest.mark.parametrize(
    ("shape", "order", "axes"),
    [((1100, 2100), "C", (0,)), ((40, 60_000), "C", (0,)), ((3, 600_000), "F", (0,)),
     ((3, 200_000), "C", (1,)), ((2, 800, 700), "F", (0,)), ((800, 700, 2), "F", (2,)),
     ((300, 7, 1100), "C", (0, 2))],
)  # fmt: skip
def test_a_file_goes_through_in_tiles(pentad, shape, order, axes):
    x = np.asarray(whole_numbers(*shape), order=order)
    y = np.asarray(whole_numbers(*shape, dtype="i1", seed=2), order="F" if order == "C" else "C")
    np.save(pentad.folder / "x.npy", x)
    np.save(pentad.folder / "y.npy", y)
    axis = ["--axis", ",".join(map(str, axes))]
    assert_equal(result(pentad, "sum", "x.npy", *axis, "--start", 1), x[1:].sum(axes))
    assert_equal(result(pentad, "dotu", "x.npy", "y.npy", *axis), (x * y).sum(axes))


@pytest.mark.parametrize("block", [3, 100_000, 131_072, 200_000])
@pytest.mark.parametrize("lag", [1, -150_000])
def test_a_pipe_gives_blocks_of_its_lagged_product(pentad, block, lag):
    x = whole_numbers(4 * 131_072 + abs(lag))
    products = x[: -abs(lag)] * x[abs(lag) :]
    options = ["--input-type", "f64_le", "--lag", lag, "--block", block]
    values = result(pentad, "dotu", "-", *options, stdin=x.tobytes())
    assert_equal(values, np.add.reduceat(products, np.arange(0, len(products), block)))


def test_a_long_lag_in_a_file_and_in_a_pipe(pentad):
    x, lag = whole_numbers(4_300_000), 2_200_000
    np.save(pentad.folder / "x.npy", x)
    wanted = x[:-lag] @ x[lag:]
    assert result(pentad, "dotu", "x.npy", "--lag", lag) == wanted
    assert result(pentad, "dotu", "-", "--lag", -lag, stdin=npy_bytes(x)) == wanted
    pentad.fails("reduce", "dotu", "-", "--lag", 2 * lag, stdin=npy_bytes(x), says="limits the lag")


def test_a_stream_is_verified_and_its_nans_are_counted(pentad):
    x = whole_numbers(300_000)
    x[::1000] = np.nan
    options = ["--input-type", "f64_le", "--skip-nan", "--verify", "--start", 140_001]
    report = pentad.json("reduce", "sum", "-", *options, stdin=x.tobytes())
    assert (report["value"], report["skipped"]) == (np.nansum(x[140_001:]), 159)
    assert (report["verify"]["passed"], report["verify"]["checked"]) == (True, 1)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("dotu - v.npy", ["standard input has length 200000", "v.npy has length 3"]),
        ("dotu w.npy -", ["w.npy has length 200001", "standard input has length 200000"]),
        ("sum - --count 200001", "has 200000 samples"),
        ("sum - --start 200001", "has 200000 samples"),
        ("sum - --start 200001 --count 0", "has 200000 samples"),
        ("dotu - --lag 300000 --count 200001", "has 200000 samples"),
    ],
)
def test_the_length_of_a_pipe_is_checked_when_it_ends(pentad, arguments, says):
    np.save(pentad.folder / "v.npy", np.ones(3))
    np.save(pentad.folder / "w.npy", np.ones(200_001))
    options = ["--input-type", "f64_le", "-o", "r.npy"]
    pentad.fails("reduce", *arguments.split(), *options, stdin=bytes(1_600_000), says=says)


def test_a_pipe_takes_wide_rows_as_far_as_they_fit(pentad):
    x = whole_numbers(300, 8192)
    assert_equal(result(pentad, "sum", "-", "--axis", 0, stdin=npy_bytes(x)), x.sum(0))
    wider = npy_bytes(x.reshape(150, -1))
    pentad.fails(
        "reduce", "sum", "-", "--axis", 0, stdin=wider, says=["8192", "as an uncompressed"]
    )


@not_sanitized
@too_large_to_sanitize
@pytest.mark.parametrize(
    ("shape", "arguments"),
    [
        ((40_000_000,), "var"),
        ((40_000_000,), "dotu --lag 2000000 --skip-nan"),
        ((40_000_000,), "power --block 16 -o r.npy -o r.svg --json"),
        ((2000, 20_000), "mean --axis 0 -o r.csv"),
        ((4_000_000,), "power --block 2 --json"),
        ((2, 2048, 2048), "mean --axis 0 -o r.png -o r.svg"),
        ((2, 50_000), "var --axis 0 --verify --save s"),
    ],
)
def test_memory_is_bounded(pentad, shape, arguments):
    np.lib.format.open_memmap(pentad.folder / "holes.npy", "w+", np.float64, shape)
    verb, *options = arguments.split()
    peak = peak_bytes(pentad, "reduce", verb, "holes.npy", "--backend", "cpu", *options)
    for file in pentad.folder.iterdir():
        file.unlink()
    assert peak < MOST_BYTES


@pytest.mark.parametrize(("start", "lag"), [(0, 0), (300, -700), (2_100_000, 3)])
def test_two_channels_of_one_pipe(pentad, start, lag):
    rows = whole_numbers(2_200_000, 2, dtype="i8")
    k = np.arange(start + max(0, -lag), len(rows) - max(0, lag))
    options = ["--channel", 0, "--channel", 1, "--start", start, "--lag", lag]
    value = result(pentad, "dotu", "-", *options, stdin=npy_bytes(rows))
    assert value == rows[k, 0] @ rows[k + lag, 1]


@not_sanitized
@too_large_to_sanitize
def test_two_channels_of_a_wide_pipe_are_read_in_step(pentad):
    np.lib.format.open_memmap(pentad.folder / "holes.npy", "w+", np.float32, (70_000, 1000))
    os.mkfifo(pentad.folder / "pipe")
    with subprocess.Popen("exec cat holes.npy > pipe", shell=True, cwd=pentad.folder):
        peak = peak_bytes(pentad, "reduce", "dotu", "pipe", "--channel", 0, "--channel", 1)
    (pentad.folder / "holes.npy").unlink()
    assert peak < MOST_BYTES


# ---- States ----


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("axis", [[], ["--axis", 0]])
def test_merged_parts_are_the_very_state_of_the_whole(pentad, operation, axis):
    x = (np.random.default_rng(3).normal(size=(30, 2, 2)) @ [1, 1j]).astype("c8")
    np.save(pentad.folder / "x.npy", x)
    whole = pentad.json("reduce", operation, "x.npy", *axis, "--save", "whole")
    for name, start, count in [("a", 0, 7), ("none", 7, 0), ("b", 7, 23)]:
        pentad(
            "reduce", operation, "x.npy", *axis, "--start", start, "--count", count, "--save", name
        )
    merged = pentad.json("reduce", "merge", "b", "none", "a", "--save", "merged", "--verify")
    assert (pentad.folder / "merged").read_bytes() == (pentad.folder / "whole").read_bytes()
    for key in ["operation", "type", "shape", "count", "hex"]:
        assert merged[key] == whole[key]
    wide = pentad.json("reduce", "merge", "merged", "--result-type", "f64")
    assert_equal(values_of(wide), rounded(operation, x, axes=[0] if axis else None))


@pytest.mark.parametrize(("shape", "order"), [((90, 100), "C"), ((2, 9000), "F"), ((0, 3), "C")])
def test_states_of_more_values_than_are_open_at_once(pentad, shape, order):
    x = np.asarray(np.random.default_rng(5).normal(size=(4, *shape)), order=order)
    np.save(pentad.folder / "x.npy", x)
    wanted = result(pentad, "var", "x.npy", "--axis", 0)
    assert_equal(result(pentad, "var", "x.npy", "--axis", 0, "--save", "whole"), wanted)
    for name, start, count in [("a", 0, 1), ("b", 1, 2), ("c", 3, 1)]:
        options = ["--axis", 0, "--start", start, "--count", count, "--save", name]
        pentad("reduce", "var", "x.npy", *options)
    (pentad.folder / "b.gz").write_bytes(gzip.compress((pentad.folder / "b").read_bytes(), 1))
    piped = gzip.compress((pentad.folder / "c").read_bytes(), 1)
    merged = result(pentad, "merge", "a", "b.gz", "-", "--save", "merged", "--verify", stdin=piped)
    assert_equal(merged, wanted)
    state = (pentad.folder / "merged").read_bytes()
    assert state == (pentad.folder / "whole").read_bytes()
    assert state[-8:] == zlib.crc32(state[:-8]).to_bytes(8, "little")
    assert np.frombuffer(state, "<i8")[[2, 6, 7, 8]].tolist() == [len(state), 2, *shape]


@pytest.fixture
def states(pentad):
    np.save(pentad.folder / "x.npy", [[1.0, 2], [4, 8]])
    for name, arguments in [("var", "var"), ("sample", "var --ddof 1"), ("sum", "sum"),
                            ("rows", "var --axis 1")]:  # fmt: skip
        pentad("reduce", *arguments.split(), "x.npy", "--save", name)


@pytest.mark.usefixtures("states")
def test_merge_prints_as_the_verb_does_and_takes_a_new_ddof(pentad):
    lines = pentad("reduce", "var", "x.npy", "--ddof", 1).stdout.splitlines()
    assert pentad("reduce", "merge", "sample").stdout.splitlines()[:2] == lines[:2]
    assert result(pentad, "merge", "var", "sample", "--ddof", 3) == np.var([1, 2, 4, 8] * 2, ddof=3)


@pytest.mark.usefixtures("states")
def test_a_state_that_is_merged_twice_gets_a_note(pentad):
    assert "same state" in " ".join(pentad.json("reduce", "merge", "var", "./var")["notes"])
    assert pentad.json("reduce", "merge", "var", "sample", "--ddof", 0)["notes"] == []


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        ("merge var sum", 1, ["sum: is a state of sum", "var one of var"]),
        ("merge var rows", 1, ["rows: ", "shape (2)", "shape ()"]),
        ("merge var sample", 1, ["sample: ", "--ddof"]),
        ("merge sum --ddof 1", 2, "only to var and std"),
        ("merge var cut", 1, "cut: "),
        ("merge var longer", 1, ["longer: ", "size"]),
        ("merge var flipped", 1, ["flipped: ", "damaged"]),
        ("merge var later", 1, ["later: ", "version"]),
        ("merge var x.npy", 1, "x.npy: "),
        ("merge var --save ./var", 1, "never overwritten"),
        ("sum x.npy --save x.npy", 1, "never overwritten"),
        ("sum x.npy --save r.npy", 2, "both name"),
        ("sum x.npy --save absent/s", 1, "absent/s"),
        ("sum x.npy --save other.npy", 1, ["other.npy: ", "not a saved state"]),
    ],
)
@pytest.mark.usefixtures("states")
def test_a_state_that_cannot_be_used_is_named(pentad, arguments, status, says):
    good = (pentad.folder / "var").read_bytes()
    (pentad.folder / "cut").write_bytes(good[:-1])
    (pentad.folder / "flipped").write_bytes(good[:-9] + bytes([good[-9] ^ 1]) + good[-8:])
    later = good[:8] + bytes([good[8] + 1]) + good[9:-8]
    (pentad.folder / "later").write_bytes(later + zlib.crc32(later).to_bytes(8, "little"))
    (pentad.folder / "longer").write_bytes(good + bytes(8))
    np.save(pentad.folder / "other.npy", np.ones(2))
    pentad.fails("reduce", *arguments.split(), "-o", "r.npy", status=status, says=says)
    assert (pentad.folder / "var").read_bytes() == good
