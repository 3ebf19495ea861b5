"""pentad laplace relax, against NumPy."""

import gzip

import numpy as np
import pytest
from PIL import Image


def jacobi(u, sweeps):
    for _ in range(sweeps):
        p = np.pad(u, 1)
        u = ((p[:-2, 1:-1] + p[2:, 1:-1]) + (p[1:-1, :-2] + p[1:-1, 2:])) * u.dtype.type(0.25)
    return u


def noise(shape, dtype=np.float64):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def relax(pentad, grid, sweeps, *options):
    """The command's JSON and its result, for an array or a file."""
    if isinstance(grid, np.ndarray):
        np.save(pentad.folder / "in.npy", grid)
        grid = "in.npy"
    report = pentad.json("laplace", "relax", grid, "--sweeps", sweeps, "-o", "out.npy", *options)
    return report, np.load(pentad.folder / "out.npy")


def assert_same_bits(got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    assert got.tobytes() == wanted.tobytes()


@pytest.mark.parametrize(("dtype", "precision"), [(np.float32, "f32"), (np.float64, "f64")])
def test_sweeps_equal_numpy_to_the_bit(pentad, backend, dtype, precision):
    grid = noise((131, 277), dtype)
    report, result = relax(pentad, grid, 53, "--backend", backend, "--verify")
    assert_same_bits(result, jacobi(grid, 53))
    assert (report["shape"], report["sweeps"], report["precision"]) == ([131, 277], 53, precision)
    assert (report["min"], report["max"]) == (result.min(), result.max())
    assert (report["backend"], report["notes"]) == (backend, [])
    assert report["verify"]["passed"]
    assert report["verify"]["checked"] == grid.size


def test_real_terrain_is_swept_in_float64_and_says_so(pentad, backend, data):
    path = data / "laplace" / "jacksboro_dem.npy"
    report, result = relax(pentad, path, 100, "--backend", backend)
    assert_same_bits(result, jacobi(np.load(path).astype(np.float64), 100))
    assert "int16, swept in float64" in report["notes"][0]


def test_a_long_run_says_how_it_was_verified(pentad, tuned_backend):
    grid = noise((300, 300), np.float32)
    report, _ = relax(pentad, grid, 12000, "--backend", tuned_backend, "--verify")
    assert report["verify"]["passed"]
    assert "replayed" in report["notes"][0]


@pytest.mark.parametrize(
    ("grid", "options", "dtype"),
    [
        (noise((5, 7)), ["--precision", "f32"], np.float32),
        (noise((5, 7), np.float32), ["--precision", "f64"], np.float64),
        (noise((5, 7), np.float16), [], np.float32),
        (noise((5, 7)) > 0, [], np.float64),
        (np.asfortranarray(noise((5, 7), ">f4")), [], np.float32),
    ],
)
def test_any_real_array_is_a_grid(pentad, grid, options, dtype):
    _, result = relax(pentad, grid, 3, *options)
    assert_same_bits(result, jacobi(grid.astype(dtype), 3))


def test_no_sweeps_change_nothing(pentad):
    grid = noise((4, 6))
    assert_same_bits(relax(pentad, grid, 0)[1], grid)


def test_a_vector_is_one_row_and_keeps_its_shape(pentad):
    report, result = relax(pentad, np.array([4.0, 8.0, 16.0]), 1)
    assert result.tolist() == [2, 5, 2]
    assert "one row" in report["notes"][0]


@pytest.mark.parametrize(
    "text",
    [
        "0,4,0\n8,0,1\n",
        "0,4,0,\n8,0,1,\n,,,\n",
        "# heat\n0 4 0\n8 0 1\n",
        "a;b;c\r\n0,0;4,0;0,0\r\n8,0;0,0;1,0\r\n",
        ",a,b,c\n0,0,4,0\n1,8,0,1\n",
        ",0,1,2\n0,0,4,0\n1,8,0,1\n",
    ],
)
def test_tables_go_in_and_out(pentad, text):
    done = pentad("laplace", "relax", "-", "--sweeps", 1, "-o", "out.csv", stdin=text)
    assert "2 x 3 cells of float64 after 1 sweep\nmin 0, max 3.25" in done.stdout
    result = np.loadtxt(pentad.folder / "out.csv", delimiter=",")
    assert result.tolist() == [[3, 0, 1.25], [0, 3.25, 0]]


def test_a_written_table_continues_the_run_exactly(pentad):
    grid = noise((9, 11))
    relax(pentad, grid, 4, "-o", "half.tsv")
    packed = gzip.compress((pentad.folder / "half.tsv").read_bytes())
    (pentad.folder / "half.tsv.gz").write_bytes(packed)
    assert_same_bits(relax(pentad, "half.tsv.gz", 4)[1], jacobi(grid, 8))


def test_a_picture_has_row_zero_at_the_top(pentad):
    grid = np.zeros((40, 80))
    grid[:10, :20] = 1
    relax(pentad, grid, 2, "-o", "out.png", "-o", "out.svg")
    picture = np.asarray(Image.open(pentad.folder / "out.png").convert("L"))
    height, width = picture.shape
    assert width == 2 * height
    assert picture[height // 8, width // 8] > 200 > 20 > picture[-height // 8, width // 8]
    assert "in.npy after 2 sweeps" in (pentad.folder / "out.svg").read_text()


def test_a_nan_is_located(pentad, backend):
    grid = noise((100, 300))
    grid[77, 205] = np.nan
    np.save(pentad.folder / "in.npy", grid)
    command = ["laplace", "relax", "in.npy", "--sweeps", "1e9", "--backend", backend]
    pentad.fails(*command, "-o", "out.npy", says=["in.npy", "grid[77, 205] is NaN"])


@pytest.mark.parametrize(
    ("grid", "says"),
    [
        (np.zeros((2, 3, 4)), "two axes"),
        (np.zeros(()), "two axes"),
        (np.zeros((0, 4)), "at least one cell"),
        (np.zeros((2, 2), np.complex64), "complex64"),
        (np.array([[0, 1e300]]), "grid[0, 1] is infinite or too large for float32"),
    ],
)
def test_bad_arrays_are_refused(pentad, grid, says):
    np.save(pentad.folder / "in.npy", grid)
    command = ["laplace", "relax", "in.npy", "--sweeps", 1, "--precision", "f32"]
    pentad.fails(*command, "-o", "out.npy", says=["in.npy", says])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("# heat\n1,2\n3,nan\n", "line 3, column 2: the cell is NaN"),
        ("1e308 1\n1 1\n", "line 1, column 1: the cell is too large"),
        ("1,2\n3,\n5,6\n", "line 2"),
        ("1,2\n,\n5,6\n", "line 2"),
        ("1,2\n3,x\n5,6\n", "line 2"),
        ("1,2,3\n4,5,6\n7,8\n", "line 3"),
        ("1,,3\n4,5,6\n", "line 1"),
        ("", "empty"),
    ],
)
def test_bad_tables_are_refused(pentad, text, says):
    (pentad.folder / "in.csv").write_text(text)
    pentad.fails("laplace", "relax", "in.csv", "--sweeps", 1, "-o", "o.npy", says=["in.csv", says])


def test_the_limit_of_a_table_follows_the_precision(pentad):
    command, text = ["laplace", "relax", "-", "--sweeps", 0], "1 1\n1 1e38\n"
    assert pentad.json(*command, stdin=text)["max"] == 1e38
    pentad.fails(*command, "--precision", "f32", stdin=text, says=["line 2, column 2", "8.507e+37"])


@pytest.mark.parametrize("options", [[], ["--sweeps", "-1"], ["--sweeps", "1.5"]])
def test_sweeps_must_be_a_count(pentad, options):
    pentad.fails("laplace", "relax", "in.npy", *options, status=2, says="--sweeps")
