"""pentad compare and --compare: the files they take, what they show, and refusals."""

import gzip
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from verdicts import between, verdict

RELAX = ["laplace", "relax", "grid.npy", "--sweeps", 2]
FORCES = ["nbody", "forces", "bodies.npy", "--softening", 0.01]


@pytest.fixture
def grid(tmp_path):
    values = np.random.default_rng(1).random((40, 50)) + 0.5
    np.save(tmp_path / "grid.npy", values)
    return values


@pytest.fixture
def forces(pentad):
    pentad("nbody", "make", "plummer", "-n", 200, "-o", "bodies.npy")
    pentad(*FORCES, "-o", "forces.npy")
    return np.load(pentad.folder / "forces.npy")


# ---- Files ----


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("mine.bin", "<f4", ["--input-type", "f32"]),
        ("mine.bin", ">f8", ["--input-type", "f64be", "--shape", "40,50"]),
        ("mine.dat", "<f2", ["--input-type", "float16", "--shape", "40x50"]),
        ("mine.f32", "<f4", []),
    ],
)
def test_raw_files(pentad, grid, name, dtype, options):
    grid.astype(dtype).tofile(pentad.folder / name)
    report = verdict(pentad, "compare", name, "grid.npy", *options)
    assert (report["passed"], report["shape"]) == (True, [40, 50])


def test_two_raw_files_of_two_types(pentad, grid):
    grid.astype("f4").T.tofile(pentad.folder / "a")
    (pentad.folder / "b.gz").write_bytes(gzip.compress(grid.tobytes()))
    types = ["--input-type", "f32", "--input-type", "f64"]
    report = verdict(pentad, "compare", "a", "b.gz", *types, "--shape", "40,50")
    assert report["names"] == ["transposed"]


def test_memory_order_is_no_fault(pentad, grid):
    assert between(pentad, np.asfortranarray(grid.astype(">f8")), grid[None])["different"] == 0


@pytest.mark.parametrize(
    ("form", "off"), [("%f", 1e-4), ("%g", 1e-4), ("%.3e", 2e-3), ("%.3f", 2e-3), ("%.17g", 1e-9)]
)
def test_a_table_is_held_to_the_digits_that_it_has(pentad, grid, form, off):
    np.savetxt(pentad.folder / "mine.txt", grid, form)
    assert verdict(pentad, "compare", "mine.txt", "grid.npy")["passed"]
    np.savetxt(pentad.folder / "mine.txt", grid + off, form)
    assert not verdict(pentad, "compare", "mine.txt", "grid.npy")["passed"]


def test_digits_that_show_nothing_excuse_nothing(pentad, grid):
    np.save(pentad.folder / "small.npy", grid * 1e-9)
    np.savetxt(pentad.folder / "mine.txt", grid * 1e-9, "%f")
    report = verdict(pentad, "compare", "mine.txt", "small.npy")
    assert not report["passed"]
    assert "print more" in report["notes"]


def test_a_tables_type_is_inferred_or_given(pentad, grid):
    np.savetxt(pentad.folder / "mine.txt", grid.astype("f4"), "%.9g")
    assert verdict(pentad, "compare", "mine.txt", "grid.npy")["type"] == "float32"
    assert not verdict(pentad, "compare", "mine.txt", "grid.npy", "--input-type", "f64")["passed"]


def test_nine_digits_give_a_float32_exactly(pentad, grid):
    np.savetxt(pentad.folder / "mine.txt", grid.astype("f4"), "%.9g")
    np.save(pentad.folder / "right.npy", grid.astype("f4"))
    assert verdict(pentad, "compare", "mine.txt", "right.npy", "--tolerance", 0)["passed"]


def test_a_list_takes_the_other_shape(pentad, grid):
    text = "\n".join(map(str, grid.ravel()))
    assert verdict(pentad, "compare", "-", "grid.npy", stdin=text)["different"] == 0
    assert verdict(pentad, "compare", "grid.npy", "-", stdin=text)["shape"] == [40, 50]


def test_complex_values_as_pairs_or_as_text(pentad, grid):
    right = grid.view("c16")
    assert between(pentad, grid.reshape(40, 25, 2).astype("f4"), right)["passed"]
    np.savetxt(pentad.folder / "pairs.csv", grid.reshape(-1, 2), delimiter=",", header="re,im")
    np.savetxt(pentad.folder / "text.txt", right)
    for name in ("pairs.csv", "text.txt"):
        assert verdict(pentad, "compare", name, "right.npy")["different"] == 0


def test_ids_beside_coordinates_keep_every_bit(pentad):
    points = np.random.default_rng(4).uniform(-80, 80, (30, 2))
    np.save(pentad.folder / "points.npy", points)
    index = ["qtm", "index", "points.npy", "--level", 29]
    pentad(*index, "-o", "right.csv", "-o", "right.npy")
    ids = np.load(pentad.folder / "right.npy")
    ids[7] += 1
    heading = (pentad.folder / "right.csv").read_text().splitlines()[0]
    rows = [f"p{k},{a},{b},{ids[k]}" for k, (a, b) in enumerate(points)]
    (pentad.folder / "mine.csv").write_text("\n".join([f"name,{heading}", *rows]))
    for command in (["compare", "mine.csv", "right.csv"], [*index, "--compare", "mine.csv"]):
        report = verdict(pentad, *command)
        assert (report["beyond_tolerance"], report["worst"][0]["mine"]) == (1, ids[7])


def test_some_columns_are_found_by_name_or_by_fit(pentad, forces):
    mine = pentad.folder / "mine.csv"
    rows = np.c_[np.arange(200), forces[:, [3, 0]]]
    np.savetxt(mine, rows, "%.17g", ",", header="i,Potential,a_x", comments="")
    report = verdict(pentad, *FORCES, "--compare", mine)
    assert (report["different"], report["shape"]) == (0, [200, 2])
    assert report["columns_left_out"] == 2
    assert "not ay, az" in report["notes"]
    assert "without 2 columns: all 400 values equal" in pentad(*FORCES, "--compare", mine).stdout

    forces[:, :3].astype("f4").tofile(pentad.folder / "mine.bin")
    report = verdict(pentad, *FORCES, "--compare", "mine.bin", "--compare-type", "f32")
    assert report["passed"]
    assert "not potential" in report["notes"]
    assert between(pentad, -forces[:, 3], forces)["names"] == ["sign"]


@pytest.mark.parametrize(
    ("header", "row", "says"),
    [
        ("ax,fy,fz", "1.5,2.5,3.5", "has fy, fz, where Pentad's forces has ay, az, potential"),
        ("ax,ay,az", "1.5,*****,3.5", "column 2 holds no numbers"),
        ("", "1.5,2.5,3.5,*****", "column 4 holds no numbers"),
    ],
)
def test_a_column_that_was_meant_to_be_compared_is_never_dropped(pentad, forces, header, row, says):
    (pentad.folder / "mine.csv").write_text("\n".join([header, *[row] * len(forces)]))
    pentad.fails(*FORCES, "--compare", "mine.csv", says=says)


def test_a_grid_that_lacks_a_column_is_no_table(pentad, grid):
    np.save(pentad.folder / "mine.npy", grid[:6, :7])
    np.save(pentad.folder / "right.npy", grid[:6, :8])
    pentad.fails("compare", "mine.npy", "right.npy", says="equally many")


@pytest.mark.parametrize("last", [0, 1 / 200])
def test_a_float4_may_end_in_padding_or_a_mass(pentad, forces, last):
    np.c_[forces[:, :3], np.full(200, last)].astype("f4").tofile(pentad.folder / "mine.f32")
    report = verdict(pentad, *FORCES, "--compare", "mine.f32")
    assert (report["passed"], report["columns_left_out"]) == (True, 1)


def test_printed_indices_are_not_compared(pentad, grid, forces):
    np.savetxt(
        pentad.folder / "mine.txt",
        np.c_[np.argwhere(grid), grid.ravel()],
        ["%d", "%d", "%.17g"],
    )
    assert verdict(pentad, "compare", "mine.txt", "grid.npy")["different"] == 0
    np.savetxt(pentad.folder / "mine.txt", np.c_[1:201, forces[:, :3]], "%.17g")
    assert verdict(pentad, *FORCES, "--compare", "mine.txt")["different"] == 0


# ---- What it shows ----


def test_the_lines_and_the_map_show_a_lone_wrong_value(pentad):
    right = np.random.default_rng(5).random((1024, 2048), np.float32)
    mine = right.copy()
    mine[700, 70] += 1
    between(pentad, mine, right)
    files = ["-o", "e.svg", "-o", "e.png", "-o", "e.npy"]
    done = pentad.run("compare", "mine.npy", "right.npy", *files)
    assert done.returncode == 3
    assert done.stderr == "pentad: mine.npy differs from right.npy: no known pattern fits\n"
    assert "[700, 70]" in done.stdout
    assert re.findall(r"^ +(\d+) (\.*)\+", done.stdout, re.MULTILINE) == [("640", "..")]
    assert np.array_equal(np.load(pentad.folder / "e.npy"), mine.astype("f8") - right)
    assert "1 of 2097152 values wrong" in "".join(
        ElementTree.parse(pentad.folder / "e.svg").getroot().itertext()
    )
    brightness = np.asarray(Image.open(pentad.folder / "e.png").convert("L"))
    rows, columns = np.nonzero(brightness > 200)
    scale = 2048 / brightness.shape[1]
    assert abs(rows * scale - 700).max() < 10
    assert abs(columns * scale - 70).max() < 10


# ---- On other commands ----


def test_the_commands_own_files_are_written_whatever_the_verdict(pentad, grid, backend):
    command = [*RELAX, "--backend", backend, "--verify", "--compare", "grid.npy"]
    report = verdict(pentad, *command, "-o", "u.npy", "-o", "error=e.npy")
    assert not report["passed"]
    result = np.load(pentad.folder / "u.npy")
    assert np.array_equal(np.load(pentad.folder / "e.npy"), grid - result)
    assert verdict(pentad, *RELAX, "--compare=grid=u.npy")["different"] == 0
    assert verdict(pentad, *command, "--compare-tolerance", 10)["passed"]


def test_a_number_from_standard_input(pentad, grid):
    total = ["reduce", "sum", "grid.npy", "--compare", "-"]
    assert verdict(pentad, *total, stdin=f"{grid.sum():g}\n")["passed"]
    assert verdict(pentad, *total, stdin=f"{grid.sum() / 2}\n")["names"] == ["factor"]
    assert "0.71 times" in pentad.run(*total, stdin=f"{grid.sum() * 0.71}\n").stdout


def test_a_long_sum_may_round_more(pentad):
    terms = np.full(10**6, 0.1, np.float32) + np.random.default_rng(6).random(10**6, np.float32)
    np.save(pentad.folder / "terms.npy", terms)
    np.save(pentad.folder / "mine.npy", np.cumsum(terms)[-1])
    report = verdict(pentad, "reduce", "sum", "terms.npy", "--compare", "mine.npy")
    assert report["names"] == ["rounding"]
    assert report["tolerance"] == pytest.approx(2000 * 2**-23)


def test_a_sum_that_cancels_is_judged_by_its_terms(pentad):
    terms = np.sin(np.arange(10**4) * 2 * np.pi / 100).astype("f4")
    np.save(pentad.folder / "terms.npy", terms)
    total = ["reduce", "sum", "terms.npy", "--compare", "-"]
    assert verdict(pentad, *total, stdin=f"{np.cumsum(terms)[-1]:.9g}\n")["names"] == ["rounding"]
    assert not verdict(pentad, *total, stdin=f"{np.cumsum(terms)[-2]:.9g}\n")["passed"]


def test_a_flux_is_held_to_one_percent_at_worst(pentad, grid):
    solve = ["laplace", "solve", "--conductivity", "grid.npy", "--side", "x-=dirichlet:1"]
    solve += ["--side", "x+=dirichlet:0", "--residual", 1e-5]
    pentad(*solve, "-o", "flux=flux.npy")
    np.save(pentad.folder / "mine.npy", np.load(pentad.folder / "flux.npy") * 1.05)
    assert verdict(pentad, *solve, "--compare", "flux=mine.npy")["names"] == ["factor"]


def test_the_method_and_the_comparison_have_a_tolerance_each(pentad, forces):
    command = [*FORCES, "--compare", "forces.npy"]
    report = pentad.json(*command, "--compare-tolerance", 1e-3)
    assert (report["method"], report["compare"]["tolerance"]) == ("direct", 1e-3)
    command += ["--method", "fmm", "--tolerance", 1e-3]
    report = pentad.json(*command)
    assert (report["tolerance"], report["compare"]["tolerance"]) == (1e-3, 1e-2)
    report = pentad.json(*command, "--compare-tolerance", 0.5)
    assert (report["tolerance"], report["compare"]["tolerance"]) == (1e-3, 0.5)


def test_a_checkpoint_keeps_nothing_of_a_comparison(pentad, forces):
    run = ["nbody", "run", "bodies.npy", "--dt", 0.01, "--softening", 0.1]
    pentad(*run, "--steps", 4, "-o", "whole.npy")
    files = ["-o", "end.npy", "--checkpoint", "run.ckpt", "-o", "error=first.svg"]
    assert not verdict(pentad, *run, "--steps", 2, *files, "--compare", "whole.npy")["passed"]
    resume = ["nbody", "resume", "run.ckpt", "--until", 0.04]
    report = verdict(pentad, *resume, "--compare", "whole.npy", "-o", "error=second.svg")
    assert report["different"] == 0
    assert (pentad.folder / "end.npy").read_bytes() == (pentad.folder / "whole.npy").read_bytes()
    assert (pentad.folder / "second.svg").exists()


@pytest.mark.parametrize(
    "command",
    [
        RELAX,
        FORCES,
        ["reduce", "sum", "grid.npy", "--axis", 1],
        ["qtm", "index", "p.npy", "--level", 9],
    ],
)
def test_ranks_compare_the_whole_result(pentad, mpi, grid, forces, command):
    np.save(pentad.folder / "p.npy", grid.reshape(-1, 2) * 40)
    pentad(*command, "-o", "right.npy")
    mine = np.load(pentad.folder / "right.npy")
    mine[len(mine) // 2 :] = 0
    np.save(pentad.folder / "mine.npy", mine)
    report = verdict(mpi(3), *command, "--compare", "mine.npy", "-o", "error=e.png")
    assert report["names"] == ["prefix"]
    assert report["beyond_tolerance"] == mine.size // 2


# ---- Refusals ----


@pytest.mark.parametrize(
    ("args", "status", "says"),
    [
        (["compare", "grid.npy"], 2, "needs MINE RIGHT"),
        (["compare", "grid.npy", "grid.npy", "--verify"], 2, "leave --verify out"),
        (["compare", "absent.npy", "grid.npy"], 1, "absent.npy"),
        (["compare", "raw.bin", "grid.npy"], 1, "give --input-type"),
        (["compare", "raw.bin", "grid.npy", "--input-type", "real"], 2, "such as f32"),
        (["compare", "raw.bin", "grid.npy", "--input-type", "f64"], 1, "2 times the values"),
        (["compare", "odd.f32", "grid.npy"], 1, "no whole number"),
        (["compare", "raw.bin", "grid.npy", "--input-type", "f32", "--shape", "9,9"], 1, "has 81"),
        (["compare", "raw.bin", "grid.npy", "--input-type", "f32", "--shape", "9,"], 2, "lengths"),
        (["compare", "grid.npy", "complex.npy"], 1, "both parts"),
        (["compare", "halo.npy", "grid.npy"], 1, "without its halo"),
        (["compare", "words.csv", "grid.npy"], 1, "no column of numbers"),
        (["compare", "grid.npy", "grid.npy", "--tolerance", "-1"], 2, "0 or more"),
        (["compare", "grid.npy", "complex.npy", "-o", "complex.npy"], 1, "input"),
        ([*RELAX, "--compare", "complex.npy", "-o", "complex.npy"], 1, "input"),
        ([*RELAX, "--compare", "odd.f32", "-o", "out.npy"], 1, "no whole number"),
        ([*RELAX, "--compare", "flux=grid.npy"], 2, "no such result"),
        ([*RELAX, "-o", "error=e.svg"], 2, "needs --compare"),
        ([*RELAX, "--compare", "grid.npy", "--tolerance", 1], 2, "mean --compare-tolerance?"),
        ([*RELAX, "--compare-tolerance", 1], 2, "--compare-tolerance goes with --compare"),
        ([*RELAX, "--compare", "raw.bin"], 1, "give --compare-type"),
        ([*RELAX, "--compare=raw.bin", "--compare-type=f32", "--compare-shape=9,9"], 1, "has 81"),
        (["doctor", "--compare", "grid.npy"], 2, "no array"),
        (["laplace", "fill", "grid.npy", "--compare", "figure=grid.npy"], 2, "not an array"),
        (["reduce", "sum", "-", "--compare", "-"], 2, "standard input"),
        (["reduce", "sum", "grid.npy", "--compare", "raw.bin"], 1, "give --compare-type"),
        (["qtm", "bin", "points.csv", "--level", 11, "--compare", "grid.npy"], 1, "far larger"),
    ],
)
def test_a_refusal_is_one_line(pentad, grid, args, status, says):
    grid.astype("f4").tofile(pentad.folder / "raw.bin")
    (pentad.folder / "odd.f32").write_bytes(bytes(7))
    (pentad.folder / "words.csv").write_text("a,b\nc,d\ne,f\n")
    (pentad.folder / "points.csv").write_text("lat,lon\n1,2\n")
    np.save(pentad.folder / "complex.npy", grid + 1j)
    np.save(pentad.folder / "halo.npy", np.pad(grid, 1))
    pentad.fails(*args, status=status, says=says)


def test_a_run_spares_the_compared_file(pentad, forces):
    (pentad.folder / "mine.csv").write_text("1\n")
    run = ["nbody", "run", "bodies.npy", "--dt", 0.01, "--steps", 1, "--every", 0.01]
    pentad.fails(*run, "--log", "mine.csv", "--compare", "mine.csv", says="input")
    pentad(*run[:-2], "--checkpoint", "run.ckpt", "-o", "end.npy")
    resume = ["nbody", "resume", "run.ckpt", "--until", 0.02]
    pentad.fails(*resume, "--compare", "end.npy", says="input")
