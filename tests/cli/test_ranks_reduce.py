"""pentad-mpi reduce: the bits of one rank, from a share of the file on each."""

import gzip
import re
import subprocess

import numpy as np
import pytest
from exact_sums import OPERATIONS, assert_equal, rounded, values_of
from reduce_inputs import core, write_sigmf
from resources import not_sanitized, peak_bytes


def noise(*shape, dtype="f8", order="C"):
    """Of such different sizes that any rounding on the way would show."""
    rng = np.random.default_rng(1)
    values = np.ldexp(rng.normal(size=shape), rng.integers(-30, 30, shape))
    if np.dtype(dtype).kind == "c":
        values = values + 1j * np.flip(values)
    return np.asarray(values, dtype, order)


def notes(report):
    return " ".join(report["notes"])


@pytest.fixture
def save(tmp_path):
    return lambda name, array: np.save(tmp_path / name, array)


# ---- Arrays ----


@pytest.mark.parametrize("verb", OPERATIONS)
def test_every_verb_has_the_bits_and_the_state_of_one_rank(mpi, save, tuned_backend, verb):
    save("x.npy", noise(140_003, dtype="c8"))
    options = ["--backend", tuned_backend, "--verify", "--save", "s", "-o", "r.npy"]
    ranks = mpi(1 + OPERATIONS.index(verb) % 4)
    ranks.matches_pentad("reduce", verb, "x.npy", *options, files=["s", "r.npy"])


def test_the_result_is_exact_though_the_shares_cancel(mpi, save):
    x = np.zeros(400_000)
    x[[0, 1, 150_000, 250_000, -1]] = 1e308, 1, 2.0**-53, 2.0**-200, -1e308
    save("x.npy", x)
    assert mpi(4).json("reduce", "sum", "x.npy")["value"] == 1 + 2.0**-52


@pytest.mark.parametrize(
    ("shape", "order", "arguments"),
    [
        ((3, 100_001), "C", "var"),
        ((3, 140_001), "C", "norm --axis 1"),
        ((100_001, 3), "F", "mean --axis 0 --start 7 --count 1500"),
        ((200_001, 3), "F", "std --axis 0 --ddof 1 -o r.csv"),
        ((100_001, 5), "C", "sum --axis 1 -o r.csv"),
        ((3, 140, 1100), "F", "power --axis 0 -o r.png"),
        ((600_001,), "C", "energy --block 7 -o r.svg"),
        ((700_001,), "C", "dotu --block 300000 --lag -5 -o r.csv"),
        ((3000, 2), "C", "dotu --axis 0 --lag -40:40 -o r.csv"),
        ((450_000,), "C", "dotu --lag 0:2 -o r.csv"),
        ((5, 9000), "F", "var --axis 0 --save r.state"),
    ],
)
def test_axes_blocks_and_lags(mpi, save, tuned_backend, shape, order, arguments):
    x = noise(*shape, order=order)
    x.flat[::1001] = np.nan
    save("x.npy", x)
    verb, *options = arguments.split()
    options += ["--skip-nan", "--verify", "--backend", tuned_backend, "-o", "r.npy"]
    files = [name for name in options if name.startswith("r.")]
    assert mpi(3).matches_pentad("reduce", verb, "x.npy", *options, files=files)["skipped"] > 0


def test_two_files_in_different_orders(mpi, save):
    save("x.npy", noise(500, 700))
    save("y.npy", noise(500, 700, dtype="c8", order="F"))
    mpi(2).matches_pentad("reduce", "dotc", "x.npy", "y.npy")


@pytest.mark.parametrize("shape", [(2, 3), (0, 3), (2, 0)])
@pytest.mark.parametrize("options", [["--save", "s"], ["--block", 1]])
def test_more_ranks_than_rows(mpi, save, shape, options):
    save("x.npy", noise(*shape))
    files = ["s"] * ("s" in options)
    mpi(4).matches_pentad("reduce", "mean", "x.npy", "--axis", 0, *options, files=files)


def test_merge_is_not_distributed(pentad, mpi, save):
    save("x.npy", noise(5))
    pentad("reduce", "sum", "x.npy", "--save", "s")
    mpi(2).fails("reduce", "merge", "s", status=2, says="reduce merge is not distributed")


# ---- Recordings ----


def recording(folder):
    content = np.random.default_rng(1).bytes(5_000_000)
    spans = [(0, 10), (5, 4_000_000), *((4_000_000 + 100 * k, k) for k in range(5))]
    annotations = [core(sample_start=start, sample_count=count) for start, count in spans]
    write_sigmf(folder, content, annotations=annotations)
    return content


@pytest.mark.parametrize(
    ("options", "says"), [([], "matches the metadata"), (["--annotation", "all"], "not checked")]
)
def test_a_checksum_is_checked_or_said_not_to_be(mpi, tmp_path, options, says):
    recording(tmp_path)
    assert says in notes(mpi(3).matches_pentad("reduce", "power", "r.sigmf-meta", *options))


def test_damage_in_the_last_share_leaves_no_file(mpi, tmp_path):
    content = recording(tmp_path)
    (tmp_path / "r.sigmf-data").write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    mpi(3).fails("reduce", "sum", "r.sigmf-meta", "--save", "s", "-o", "r.npy", says="SHA-512")


def test_a_compressed_file_is_left_to_one_rank_with_a_note(mpi, tmp_path):
    (tmp_path / "x.cs8.gz").write_bytes(gzip.compress(bytes(range(256)) * 9000))
    report = mpi(3).matches_pentad("reduce", "var", "x.cs8.gz", "--verify", ignoring=["notes"])
    assert "x.cs8.gz: is compressed, so rank 0 did all the work" in notes(report)


def test_a_real_recording(mpi, data):
    arguments = ["reduce", "power", data / "reduce/sigmf_logo.sigmf-meta", "--axis", 0]
    mpi(2).matches_pentad(*arguments, "--block", "1ms", "-o", "r.svg", files=["r.svg"])


# ---- Tables ----

ROWS = 120_000  # Of about 100 bytes, so that each rank has a run.


def write_table(folder, changes=None):
    lines = [f"{'x' * 85},{row % 1000},{row / 8}" for row in range(ROWS)]
    for row, line in (changes or {}).items():
        lines[row] = line
    (folder / "t.csv").write_text("\n".join(["label,a,b", *lines, ""]))


@pytest.mark.parametrize(
    "arguments", ["var --axis 0 --verify --save s", "dotu --column a --column b --start 50000"]
)
def test_the_rows_of_a_long_table_are_shared(mpi, tmp_path, arguments):
    write_table(tmp_path, {30_000: "gap,,1", 50_001: '"two\nlines",1,2', 70_000: ",,"})
    verb, *options = arguments.split()
    files = ["s"] * ("s" in options)
    mpi(3).matches_pentad("reduce", verb, "t.csv", "--skip-nan", *options, files=files)


def test_x_and_y_stay_in_step_when_only_one_has_something_new(mpi, tmp_path):
    """The first decimal of a column makes all ranks read its run."""
    write_table(tmp_path, {45_000: "decimal,0.5,1"})
    mpi(3).matches_pentad("reduce", "dotu", "t.csv", "--column", "b", "--column", "a")


def test_a_short_table(mpi, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n0.1,1\n0.2,2\n")
    report = mpi(3).matches_pentad("reduce", "std", "t.csv", "--axis", 0, "--save", "s")
    assert_equal(values_of(report), rounded("std", np.array([[0.1, 1], [0.2, 2]]), axes=[0]))


def test_blocks_of_a_long_table_are_left_to_one_rank_with_a_note(mpi, tmp_path):
    write_table(tmp_path)
    arguments = ["reduce", "sum", "t.csv", "--column", "b", "--block", 50_000]
    assert "rank 0 did all" in notes(mpi(2).matches_pentad(*arguments, ignoring=["notes"]))


@pytest.mark.parametrize("cell", ["oops", 2**53 + 1])
def test_a_bad_cell_of_a_later_rank_is_named_by_its_line(pentad, mpi, tmp_path, cell):
    write_table(tmp_path, {75_000: f"late,{cell},1"})
    arguments = ["reduce", "sum", "t.csv", "--column", "a", "--save", "s"]
    alone = pentad.fails(*arguments, says="line 75002")
    mpi(3).fails(*arguments, says=alone.stderr.strip())


# ---- Shares ----

JOBS = ["var", "mean --axis 0", "mean --axis 1", "power --block 4"]
SHAPE = (16_384, 2048)


def holes(folder, shape=SHAPE):
    return np.lib.format.open_memmap(folder / "x.npy", "w+", np.float64, shape).nbytes


def bytes_read(ranks, *args):
    """By each rank, as the kernel counts them for the shell that waited for it."""
    shell = ["sh", "-c", '"$@" && grep rchar /proc/$$/io', "sh", ranks.program]
    line = [*ranks.launcher, "-n", ranks.ranks, *shell, *args, "--backend", "cpu", "--quiet"]
    counts = subprocess.check_output(list(map(str, line)), cwd=ranks.folder, text=True, timeout=600)
    return [int(count) for count in re.findall(r"rchar: (\d+)", counts)]


@pytest.mark.parametrize("job", JOBS)
def test_a_rank_reads_only_its_share(mpi, tmp_path, job):
    size = holes(tmp_path)
    verb, *options = job.split()
    counts = bytes_read(mpi(4), "reduce", verb, "x.npy", *options)
    assert len(counts) == 4
    assert all(size / 4 <= count < 0.3 * size for count in counts)


@not_sanitized
@pytest.mark.parametrize(
    ("shape", "job", "most"),
    [
        ((1 << 25,), "var", 4e6),
        ((1 << 25,), "power --block 4", 6e6),
        ((1 << 17, 256), "mean --axis 0", 7e6),
        ((4096, 8192), "var --axis 0 --save s", 38e6),
    ],
)
def test_a_rank_holds_little_more_than_an_idle_one(mpi, tmp_path, shape, job, most):
    """The file has 268 MB, and one rank takes 1, 5, 10 and 75 MB more than when it is idle."""

    def peak(shape, verb, *options):
        holes(tmp_path, shape)
        options += ("--backend", "cpu", "--threads", 1)
        return peak_bytes(mpi(4), "reduce", verb, "x.npy", *options)

    assert peak(shape, *job.split()) - peak((1,), "sum") < most
