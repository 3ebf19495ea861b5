"""pentad laplace solve, against problems whose discrete solutions are known."""

import contextlib
import os
import pty
import subprocess
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

SOLVE = ["laplace", "solve"]
ALONG_X = ["--side", "x-=dirichlet:1", "--side", "x+=dirichlet:0"]
BOX = ["--size", "x=8,y=6"]


def solve(pentad, *options, **arrays):
    """The JSON and the potential. Each keyword is an option that takes that array's file."""
    for name, values in arrays.items():
        np.save(pentad.folder / f"{name}.npy", values)
        options = (*options, f"--{name}", f"{name}.npy")
    report = pentad.json(*SOLVE, *options, "-o", "u.npy")
    return report, np.load(pentad.folder / "u.npy")


def rough(shape):
    return 10 ** np.random.default_rng(0).uniform(0, 3, shape)


def test_a_square_with_one_hot_side(pentad, backend):
    sides = ["--side", "y-=dirichlet:1", "--side", "all=dirichlet:0"]
    report, u = solve(pentad, "--size", 64, *sides, "--backend", backend, "--verify")
    assert f"{u[15:17, 31:33].mean():.7f}" == "0.5404521"
    assert (report["shape"], report["unknowns"]) == ([64, 64], 4096)
    assert 0 < report["iterations"] <= 12
    assert report["residual"] <= 1e-8
    assert report["verify"]["passed"]
    assert "effective_conductivity" not in report


def test_a_uniform_source_leaves_evenly_through_the_sides(pentad):
    options = ["--size", "64x64", "--spacing", "1/64", "--source", 1, "--side", "all=dirichlet:0"]
    report, u = solve(pentad, *options)
    assert f"{u[32, 32]:.8f}" == "0.07365719"
    assert report["outflow"] == pytest.approx(dict.fromkeys(["x-", "x+", "y-", "y+"], 0.25))


def test_a_square_coaxial_line(pentad):
    fixed = np.full((64, 64), np.nan)
    fixed[16:48, 16:48] = 1
    report, u = solve(pentad, "--side", "all=dirichlet:0", fixed=fixed)
    assert f"{report['dissipation']:.6f}" == "10.201542"
    assert (u[16:48, 16:48] == 1).all()


def test_a_picture_of_labels_as_a_checkerboard(pentad):
    labels = np.kron([[0, 255], [255, 0]], np.ones((32, 32))).astype(np.uint8)
    Image.fromarray(labels).save(pentad.folder / "board.png")
    given = ["--conductivity", "board.png", *ALONG_X]
    report, _ = solve(pentad, *given, "--conductivity", "0=1", "--conductivity", "255=10")
    assert f"{report['effective_conductivity']['x']:.6f}" == "3.081674"
    assert "0 (50 %), 255 (50 %), taken as conductivities" in solve(pentad, *given)[0]["notes"][0]


def test_the_nafems_plate_with_robin_sides(pentad):
    sides = ["y+=dirichlet:100", "x+=robin:750:0", "y-=robin:750:0"]
    options = ["--size", "x=30,y=50", "--spacing", "20mm", "--conductivity", 52]
    _, u = solve(pentad, *options, *(f"--side={side}" for side in sides), "--residual", 1e-10)
    surface = u[39:41, -1].mean() / (1 + 750 * 0.01 / 52)
    assert f"{surface:.6f}" == "18.284858"


def test_a_cube_with_a_transfer_for_each_face(pentad):
    fixed = np.full((16, 16, 16), np.nan)
    fixed[:4, :4, :4] = 1
    centers = (np.arange(16) + 0.5) / 8
    np.save(pentad.folder / "h.npy", 2 / (4 + centers**2 + centers[:, None] ** 2))
    sides = [f"--side={axis}+=robin:h.npy:0" for axis in "xyz"]
    report, _ = solve(pentad, "--spacing", "1/8", *sides, fixed=fixed)
    assert f"{8 * report['dissipation'] / (4 * np.pi):.6f}" == "0.646563"
    pentad.fails(*SOLVE, "--fixed", "fixed.npy", *sides, "-o", "h.npy", says="never overwritten")


@pytest.mark.parametrize(("axis", "mean"), [("x", 37), ("y", 3 / 1.11), ("z", 37)])
def test_layers_give_the_arithmetic_and_the_harmonic_mean(pentad, axis, mean):
    k = np.ones((4, 3, 5)) * np.array([1, 10, 100])[:, None]
    sides = ["--side", f"{axis}-=dirichlet:7", "--side", f"{axis}+=dirichlet:5"]
    report, _ = solve(pentad, *sides, "--spacing", "x=2,y=3,z=0.5", conductivity=k)
    assert report["effective_conductivity"] == pytest.approx({axis: mean}, rel=1e-12)
    assert report["outflow"][f"{axis}+"] == pytest.approx(2 * report["conductance"], rel=1e-6)


def test_ghost_sides_are_one_cell_out(pentad):
    sides = ["--side", "x-=ghost:5", "--side", "x+=ghost:0"]
    report, u = solve(pentad, "--size", "x=4", "--conductivity", 3, *sides)
    assert u == pytest.approx(np.array([[4, 3, 2, 1]]), rel=1e-7)
    assert report["effective_conductivity"]["x"] == pytest.approx(3)


def test_an_inflow_sets_the_flux_and_the_field(pentad):
    options = [*BOX, "--conductivity", 4, "--side", "y-=neumann:2", "--side", "y+=dirichlet:0"]
    report, _ = solve(pentad, *options, "-o", "flux=flux.npy", "-o", "field=field.npy")
    assert report["outflow"] == pytest.approx({"x-": 0, "x+": 0, "y-": -16, "y+": 16})
    for name, size in [("flux", 2), ("field", 0.5)]:
        wanted = np.broadcast_to([0, size], (6, 8, 2))
        assert np.load(pentad.folder / f"{name}.npy") == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("side", ["x=periodic", "x-=periodic"])
def test_a_wave_between_periodic_sides_has_a_mean_of_zero(pentad, side):
    wave = np.tile(np.sin(2 * np.pi * np.arange(12) / 12 + 1), (3, 1))
    report, u = solve(pentad, "--side", side, source=wave)
    assert u == pytest.approx(wave / (4 * np.sin(np.pi / 12) ** 2), abs=1e-6)
    assert report["floating_regions"] == 1
    assert "mean there was set to 0" in report["notes"][0]


@pytest.mark.parametrize(
    ("rule", "free"), [("surface", [7, 5, 3, 1]), ("center", [6.4, 4.8, 3.2, 1.6])]
)
def test_a_table_fixes_the_cells_that_are_not_empty(pentad, rule, free):
    pentad(*SOLVE, "--fixed", "-", "--fixed-rule", rule, "-o", "u.csv", stdin="8,,,nan,,0\n" * 2)
    u = np.loadtxt(pentad.folder / "u.csv", delimiter=",")
    assert u == pytest.approx(np.array([[8, *free, 0]] * 2), abs=1e-6)


def test_a_table_of_fixed_cells_keeps_its_empty_edges(pentad):
    report = pentad.json(*SOLVE, "--fixed", "-", stdin=",,\n,1.5,\n,,\n")
    assert (report["shape"], report["unknowns"]) == ([3, 3], 8)
    assert "the first row is empty" in report["notes"][0]


def test_nodata_frees_the_cells_of_a_picture(pentad):
    Image.fromarray(np.uint8([[80, 255, 255, 0]])).save(pentad.folder / "fixed.bmp")
    _, u = solve(pentad, "--fixed", "fixed.bmp", "--nodata", 255)
    assert u == pytest.approx(np.array([[80, 60, 20, 0]]))
    pentad.fails(*SOLVE, "--fixed", "fixed.bmp", status=2, says=["255 (50 %)", "--nodata V"])


@pytest.mark.parametrize(
    ("options", "value", "note"),
    [([], 0, "nothing drives"), (["--fixed", 3], 3, "no cell is free")],
)
def test_a_trivial_problem_says_so(pentad, options, value, note):
    report, u = solve(pentad, *BOX, *options)
    assert (u == value).all()
    assert note in report["notes"][-1]


def test_a_list_of_values_takes_the_shape_of_size(pentad):
    k = rough((6, 8))
    wanted = solve(pentad, *ALONG_X, conductivity=k)[1]
    assert np.array_equal(solve(pentad, *ALONG_X, *BOX, conductivity=k.ravel())[1], wanted)


def test_a_guess_saves_iterations(pentad):
    k = rough((40, 50))
    cold, u = solve(pentad, *ALONG_X, "--residual", 1e-10, conductivity=k)
    warm, _ = solve(pentad, *ALONG_X, conductivity=k, guess=u)
    assert warm["iterations"] == 0 < cold["iterations"]


def test_every_format_of_a_volume(pentad):
    files = ["u.vti", "u.png", "u.svg", "flux=q.vti", "field=e.svg", "convergence=c.csv"]
    outputs = [word for file in [*files, "convergence=c.svg"] for word in ("-o", file)]
    options = ["--spacing", "5um", "--side", "z-=dirichlet:1", "--side", "z+=dirichlet:0"]
    report, _ = solve(pentad, *options, *outputs, conductivity=rough((10, 12, 20)))

    grid = ElementTree.fromstring(
        (pentad.folder / "u.vti").read_bytes().split(b"<AppendedData")[0] + b"</VTKFile>"
    )
    assert [a.get("Name") for a in grid.iter("DataArray")] == ["potential", "flux", "conductivity"]
    assert [float(h) for h in grid.find("ImageData").get("Spacing").split()] == [5e-6] * 3

    texts = "".join(ElementTree.parse(pentad.folder / "u.svg").getroot().itertext())
    assert all(words in texts for words in ["layer y = 6", "x (µm)", "z (µm)"])
    with Image.open(pentad.folder / "u.png") as picture:
        assert picture.width == 2 * picture.height
    history = np.loadtxt(pentad.folder / "c.csv", delimiter=",", skiprows=1)
    assert history[:, 0].tolist() == list(range(report["iterations"] + 1))
    assert history[-1, 1] <= 1e-8 < history[0, 1]


def test_not_converging_is_status_3_and_writes_nothing(pentad):
    np.save(pentad.folder / "k.npy", rough((60, 70)))
    options = ["--conductivity", "k.npy", *ALONG_X, "-o", "u.npy", "--json"]
    says = ["not converged", "after 2 iterations", "--max-iterations"]
    pentad.fails(*SOLVE, *options, "--max-iterations", 2, status=3, says=says)
    pentad.fails(*SOLVE, *options, "--residual", 1e-30, status=3, says="not converged")


def test_a_residual_at_float64s_floor_passes_unless_less_was_asked_for(pentad, backend):
    """A copper chip in air is at one temperature, at which the air takes all of its heat."""
    chip = ["--size", 100, "--conductivity", 400, "--spacing", "0.01mm", "--source", 1e6]
    options = [*chip, "--side", "all=robin:1:0", "--backend", backend]
    report, u = solve(pentad, *options, "--verify")
    assert 1e-8 < report["residual"] <= report["verify"]["bound"] < 1e-5
    assert report["iterations"] < 25
    assert "as low as float64 allows" in report["notes"][0]
    assert u == pytest.approx(np.full_like(u, 250), rel=1e-6)
    pentad.fails(*SOLVE, *options, "--residual", 1e-8, status=3, says="ask for 1e-06")


def test_an_offset_in_the_sides_changes_no_flow(pentad, backend):
    k, options = rough((40, 50)), ["--backend", backend]
    plain, _ = solve(pentad, *ALONG_X, *options, conductivity=k)
    sides = ["--side", "x-=dirichlet:3000001", "--side", "x+=dirichlet:3e6"]
    raised, _ = solve(pentad, *sides, *options, conductivity=k)
    assert raised["conductance"] == pytest.approx(plain["conductance"], rel=1e-9)
    assert raised["outflow"] == pytest.approx(plain["outflow"], rel=1e-5)


def test_a_metal_layer_on_a_side_does_not_hide_the_current_behind_it(pentad, backend):
    k = np.full((30, 64), 1e-12)
    k[:, :8] = 1
    report, _ = solve(pentad, *ALONG_X, "--backend", backend, conductivity=k)
    assert report["conductance"] * (8 + 56e12) / 30 == pytest.approx(1, rel=1e-8)


def test_outflows_that_are_far_off_get_a_note(pentad):
    report, _ = solve(pentad, *ALONG_X, conductivity=rough((40, 50)))
    assert not report["notes"]
    report, _ = solve(pentad, *ALONG_X, "--residual", 0.1, conductivity=np.ones((40, 50)))
    assert "the outflows should be" in report["notes"][0]


def test_a_blocked_sample_has_no_conductance(pentad):
    k = rough((40, 50))
    k[:, 20] = 0
    report, _ = solve(pentad, *ALONG_X, conductivity=k)
    assert (report["conductance"], report["effective_conductivity"]) == (0, {"x": 0})
    assert report["notes"] == ["no path joins side x- to x+, so nothing flows"]


def test_an_electrode_against_a_side_of_another_value_gets_a_note(pentad):
    fixed = np.full((6, 8), np.nan)
    fixed[2:4, -1] = 1
    report, _ = solve(pentad, "--side", "all=dirichlet:0", fixed=fixed)
    assert "an electrode at 1 touches side x+, at 0" in report["notes"][0]
    report, _ = solve(pentad, "--side", "all=dirichlet:0", "--side", "x+=dirichlet:1", fixed=fixed)
    assert not report["notes"]


def test_a_long_job_shows_the_residual_on_a_terminal(pentad):
    screen, terminal = pty.openpty()
    command = [pentad.program, *SOLVE, "--source", "-", "--side", "all=dirichlet:0", "-o", "u.npy"]
    with subprocess.Popen(
        command,
        cwd=pentad.folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
    ) as process:
        while not any(pentad.folder.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        time.sleep(1.3)  # A job is long after a second, and waiting for input counts.
        process.communicate(b"1 2\n3 4\n")
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # A terminal that has been read to its end gives EIO.
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert b"\riteration 0, residual 1.00e+00" in shown
    assert b"\riteration 1, residual" in shown
    assert shown.endswith(b"\r\033[K")


@pytest.mark.parametrize(
    ("name", "values", "says"),
    [
        ("conductivity", [[1, 1, 1], [1, 1, -2.0]], "in.npy: conductivity[1, 2] is -2"),
        ("conductivity", [[1, np.nan], [1, 1]], "in.npy: conductivity[0, 1] is NaN"),
        ("source", [[0, 0], [np.inf, 0]], "in.npy: source[1, 0] is inf"),
        ("source", [[1.0, 0], [0, 0]], "balance"),
        (
            "fixed",
            [[np.nan, np.nan, np.nan], [np.nan, 1, 0]],
            ["in.npy: electrodes are shorted", "[1, 1]", "[1, 2]"],
        ),
        ("source", np.zeros((2, 2), complex), "a grid is real"),
        ("source", np.zeros((2, 2, 2, 2)), "a grid is (y, x) or (z, y, x)"),
        ("source", np.zeros((0, 2)), "at least one cell"),
    ],
)
def test_bad_values_say_where(pentad, name, values, says):
    np.save(pentad.folder / "in.npy", values)
    pentad.fails(*SOLVE, f"--{name}", "in.npy", "-o", "u.npy", says=says)


def test_shapes_must_agree(pentad):
    np.save(pentad.folder / "a.npy", np.ones((6, 8)))
    np.save(pentad.folder / "b.npy", np.ones((8, 6)))
    np.save(pentad.folder / "c.npy", np.ones(8))
    given = [*SOLVE, "--conductivity", "a.npy"]
    pentad.fails(*given, "--source", "b.npy", says="b.npy: has shape (8, 6), but a.npy has (6, 8)")
    pentad.fails(*given, "--size", "6x8", says="has the size x=8,y=6, but --size is x=6,y=8")
    pentad.fails(*given, "--side", "x-=ghost:c.npy", says="side x- has (6) faces")
    pentad.fails(*given, "--source", "c.npy", *BOX, says="has 8 values, but --size x=8,y=6 has 48")
    pentad.fails(*given, "-o", "a.npy", says="never overwritten")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ([], "needs a grid"),
        (["--size", "8,6"], "as x=100,y=20"),
        (["--size", "x=0,y=6"], "1 or more"),
        (["--size", "x=8,x=6"], "--size is 'x=8,x=6'"),
        ([*BOX, "--spacing", "x=0"], "a length above 0"),
        ([*BOX, "--spacing", "x=1,y=2mm"], "a unit on each number"),
        ([*BOX, "--conductivity", -1], "0 or more"),
        ([*BOX, "--conductivity", "nan"], "a finite number or a file"),
        ([*BOX, "--conductivity", 1, "--conductivity", 2], "keep one"),
        ([*BOX, "--conductivity", "1=2"], "FILE of labels"),
        ([*BOX, "--side", "left=dirichlet:1"], "the side is x-, x+"),
        ([*BOX, "--side", "x-=dirichlet"], "the conditions are"),
        ([*BOX, "--side", "x-=robin:1"], "robin:H:U"),
        ([*BOX, "--side", "x-=robin:-1:0"], "H of 0 or more"),
        ([*BOX, "--side", "x-=ghost:inf"], "a finite number"),
        ([*BOX, "--side", "z-=dirichlet:1"], "the grid is 2D"),
        ([*BOX, *ALONG_X, "--side", "x-=ghost:1"], "sets x- twice"),
        ([*BOX, "--side", "x-=periodic", "--side", "x+=ghost:1"], "joins x- to x+"),
        ([*BOX, "--residual", 1], "below 1"),
        ([*BOX, "--tolerance", 1e-6], "did you mean --residual?"),
        ([*BOX, "--nodata", 0], "goes with --fixed"),
        ([*BOX, "--view", "xy"], "the grid is 2D"),
    ],
)
def test_bad_usage_says_what_to_type(pentad, options, says):
    pentad.fails(*SOLVE, *options, status=2, says=says)


def test_the_example_agrees_with_theory(pentad):
    coarse, fine, extrapolated, _ = pentad.example("laplace").splitlines()
    assert coarse.startswith("256 x 256 cells: 10.228883 ")
    assert coarse.endswith(", verified")
    assert fine.endswith(", verified")
    # Corners converge as h^(4/3), and what extrapolation leaves is of order h^2.
    assert float(extrapolated.split()[1]) == pytest.approx(10.23409257, abs=2e-5)
