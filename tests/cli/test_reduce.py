"""pentad reduce, against Python's exact fractions and published results."""

import gzip
import math

import numpy as np
import pytest
from exact_sums import OPERATIONS, PRECISIONS, exact_result, hex_parts, nearest


def run_on(pentad, tmp_path, operation, x, y, *options):
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", y)
    files = ["x.npy", "y.npy"] if operation.startswith("dot") else ["x.npy"]
    return pentad.json("reduce", operation, *files, *options)


def assert_exact(pentad, tmp_path, operation, x, y, precision, backend="auto"):
    options = ["--result-type", precision, "--backend", backend]
    report = run_on(pentad, tmp_path, operation, x, y, *options)
    wanted = [nearest(part, precision).hex() for part in exact_result(operation, x, y)]
    assert hex_parts(report) == wanted, f"{operation} of {x.dtype} in {precision}"


# Each family makes x and y as (n, 2) components, for a format whose limits are `info`.


def normal(rng, _info):
    return rng.normal(size=(2, 150, 2))


def every_exponent(rng, info):
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp - 1, (2, 60, 2))
    return np.ldexp(rng.uniform(-1, 1, exponents.shape), exponents)


def subnormal(rng, info):
    return rng.integers(-99, 99, (2, 40, 2)) * float(info.smallest_subnormal)


def products_near_underflow(rng, info):
    return np.ldexp(rng.normal(size=(2, 40, 2)), (info.minexp - info.nmant // 2) // 2)


def overflow_that_cancels(rng, info):
    large = rng.uniform(0.5, 1, (2, 30, 2)) * float(info.max)
    mirrored = large * np.array([-1, 1])[:, None, None]
    return rng.permutation(np.hstack([large, mirrored, rng.normal(size=(2, 3, 2))]), axis=1)


def nearly_a_tie(_rng, info):
    half = float(info.eps) / 2
    return np.array([[[1, -1], [half, -3 * half], [half**4, half**5]], [[1, 0]] * 3])


FAMILIES = [
    normal,
    every_exponent,
    subnormal,
    products_near_underflow,
    overflow_that_cancels,
    nearly_a_tie,
]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_results_are_the_exact_value_rounded_once(pentad, tmp_path, backend, family, precision):
    info = PRECISIONS[precision]
    components = family(np.random.default_rng(1), info).astype(info.dtype, order="C")
    x, y = components.view(np.result_type(info.dtype, np.complex64))[..., 0]
    cases = [(operation, x, y, precision) for operation in OPERATIONS]
    other = "f32" if precision == "f64" else "f64"
    cases += [(operation, x.real, y.real, other) for operation in ("sum", "dotu", "norm")]

    # Each run on a GPU pays to start it, and the C tests hold that back end to the others.
    for case in cases[2:3] if backend == "cuda" else cases:
        assert_exact(pentad, tmp_path, *case, backend)


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "u2", "i4", ">u4", "i8", ">i8", "u8"])
def test_integers_count_at_their_exact_value(pentad, tmp_path, dtype):
    native, info = np.dtype(dtype).newbyteorder("="), np.iinfo(dtype)
    rng = np.random.default_rng(2)
    x = rng.integers(info.min, info.max, 50, native, endpoint=True).astype(dtype)
    for operation in ("sum", "dotc", "norm"):
        assert_exact(pentad, tmp_path, operation, x, rng.normal(size=50) * (1 + 1j), "f64")


@pytest.mark.parametrize(
    ("dtype", "result"),
    [("?", "float64"), ("i2", "float64"), ("f2", "float32"), (">f4", "float32"),
     ("f8", "float64"), ("c8", "complex64"), (">c16", "complex128")],
)  # fmt: skip
def test_the_result_has_the_precision_of_the_input(pentad, tmp_path, dtype, result):
    ones = np.ones((2, 3), dtype)
    report = run_on(pentad, tmp_path, "sum", ones, ones, "-o", "sum.npy")
    assert (report["type"], report["count"]) == (result, 6)
    assert report["value"] == ([6, 0] if "complex" in result else 6)
    saved = np.load(tmp_path / "sum.npy")
    assert (saved.shape, saved.dtype.name, saved.item()) == ((), result, 6)


def test_a_dot_product_reconciles_memory_orders(pentad, tmp_path):
    x, y = np.random.default_rng(3).normal(size=(2, 4, 5, 6))
    assert_exact(pentad, tmp_path, "dotu", x, np.asfortranarray(y), "f64")
    assert_exact(pentad, tmp_path, "dotu", x.reshape(-1, 1), y.reshape(1, -1), "f64")


@pytest.mark.parametrize(
    ("values", "text"),
    [([1, np.nan], "nan"), ([np.inf, -np.inf], "nan"), ([-np.inf, 1], "-inf"), ([], "0x0p+0")],
)
def test_special_values_show_in_hex_and_verify(pentad, tmp_path, values, text):
    report = run_on(pentad, tmp_path, "sum", np.array(values), 0, "--verify")
    assert report["hex"] == text
    assert report["value"] == (None if values else 0)
    assert report["verify"]["passed"]


def test_bytes_are_centred_and_the_offset_is_said(pentad, tmp_path):
    (tmp_path / "a.cu8.gz").write_bytes(gzip.compress(bytes([0, 255, 128, 128])))
    report = pentad.json("reduce", "sum", "a.cu8.gz")
    assert report["value"] == [-127, 128]
    assert "127.5" in report["notes"][0]


ORDERS = "item,price,quantity\nbolt,0.5,3\nnut,0.25,-8\n"


@pytest.mark.parametrize(
    ("text", "arguments", "value", "says"),
    [
        ("0.1\n" * 10, ["sum"], 1, "column 1"),
        ("name;Mass\na;1,5\nb;2\n", ["sum"], 3.5, '"Mass"'),
        ("Q,I\n1,2\n3,4\n", ["sum"], [6, 4], '"I" + i column "Q"'),
        ("9007199254740993\n-9007199254740992\n", ["sum"], 1, "as int64"),
        ("9007199254740993\n-9007199254740992.0\n", ["sum"], 0, "as float64"),
        ("1 2\n3 4\n", ["sum", "--column", "all"], 10, "every column"),
        ("1+2j\n3-4i\n2j\n-1e-1\n", ["sum"], [3.9, 0], "as complex128"),
        ("t,z\n0,1 - 2i\n1,-3e+0+4e-0j\n", ["sum", "--column", "z"], [-2, 2], "as complex128"),
        ("day,at,site,n\n2024-01-31,12:00,Site 4,5\n31.1.2024,2024Q1,A1,6\n", ["sum"], 11, '"n"'),
        (ORDERS, ["sum", "--column", "3"], -5, '"quantity"'),
        (ORDERS, ["sum", "--column", "price,quantity"], [0.75, -5], '"price" + i'),
        (ORDERS, ["dotu", "--column", "price", "--column", "quantity"], -0.5, '"quantity"'),
        (ORDERS, ["dotu", "--column", "quantity"], 73, "both x and y"),
    ],
)
def test_a_table_says_what_was_read(pentad, tmp_path, text, arguments, value, says):
    (tmp_path / "t.csv").write_text(text)
    report = pentad.json("reduce", *arguments, "t.csv")
    assert report["value"] == value
    assert says in " ".join(report["notes"])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[1.5, 2.5, 3.5]\n", '"[1.5" is not a plain number'),
        ("[1.5 2.5 3.5]\n", '"[1.5" is not a plain number'),
        ("1 + 2i\n3 + 4i\n", "write it as 1+2i"),
        ("t,z\n0,1+2j\n1,3+4j\n", "2 columns hold numbers"),
        ("id,amount\n1,$5\n2,$6\n", 'line 2, column "amount": "$5"'),
        ("id;amount\n1;1.234,50 €\n2;6,00 €\n", 'column "amount"'),
        ("id,amount\n1,USD 5\n2,USD 6\n", 'column "amount"'),
        ("year,rate\n2020,5%\n2021,6%\n", 'column "rate"'),
        ("id,mass\n1,5 kg\n2,6e-3kg\n", 'column "mass"'),
    ],
)
def test_no_column_is_chosen_beside_one_of_near_numbers(pentad, text, says):
    pentad.fails("reduce", "sum", "-", stdin=text, says=says)


@pytest.mark.parametrize(("shape", "delimiter"), [((9,), " "), ((4, 3), " "), ((4, 2), ",")])
def test_complex_cells_as_numpy_saves_them(pentad, tmp_path, shape, delimiter):
    z = np.random.default_rng(4).normal(size=(*shape, 2)) @ [1, 1j]
    np.savetxt(tmp_path / "z.txt", z, delimiter=delimiter)
    report = pentad.json("reduce", "sum", "z.txt", *(["--column", "all"] if z.ndim > 1 else []))
    assert report["value"] == [math.fsum(z.real.flat), math.fsum(z.imag.flat)]


def test_a_recording_needs_its_name_and_an_array_does_not(pentad, tmp_path):
    samples = np.arange(20, dtype="f4")
    pentad.fails("reduce", "sum", "-", stdin=samples.tobytes(), says=[".cf32", ".cu8"])
    with open(tmp_path / "x.cf32", "wb") as file:
        np.save(file, samples)
    assert pentad.json("reduce", "sum", "x.cf32")["value"] == 190


def test_a_nan_and_a_lag_without_pairs_get_a_note(pentad):
    def notes(*arguments):
        return " ".join(pentad.json("reduce", *arguments, stdin="1 2\nnan 4\n")["notes"])

    assert "1 result is NaN; if the input has NaNs, --skip-nan" in notes("mean", "-", "--axis", 0)
    assert "NaN" not in notes("mean", "-", "--axis", 0, "--skip-nan")
    assert "no sample of x meets" in notes("dotu", "-", "--column", 2, "--lag", 2)
    assert "no sample of x meets" not in notes("dotu", "-", "--column", 2, "--lag", 1)


def test_standard_input_and_readable_output(pentad):
    output = pentad("reduce", "sum", "-", "--column", "1,2", stdin="0.1 -1\n0.2 -2\n").stdout
    assert "sum = 0.30000000000000004 - 3i" in output
    assert "0x1.3333333333334p-2 - 0x1.8p+1i" in output


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["sum", "absent.npy"], 1, "absent.npy"),
        (["sum", "empty.cf32"], 1, "empty"),
        (["sum", "cut.cf32"], 1, "partial sample"),
        (["sum", "cut.cu8"], 1, "partial sample"),
        (["sum", "cut.npy"], 1, "cut.npy"),
        (["sum", "words.npy"], 1, "words.npy"),
        (["dotu", "three.npy", "orders.csv", "--column", "price"], 1, ["length 3", "length 2"]),
        (["sum", "orders.csv"], 1, "--column"),
        (["sum", "orders.csv", "--column", "cost"], 1, "cost"),
        (["sum", "orders.csv", "--column", "item"], 1, "line 2"),
        (["sum", "gap.csv", "--column", "b"], 1, ["line 3", "--skip-nan"]),
        (["sum", "orders.csv", "--column", "1,2,3"], 2, "more than two"),
        (["sum", "orders.csv", "--column", "2", "--column", "price"], 2, '"price" twice'),
        (["sum", "orders.csv", "--column", "2,3", "--column", "3"], 2, "goes alone"),
        (["dotu", "orders.csv", *["--column", "2"] * 3], 2, "too often"),
        (["sum", "three.npy", "--column", "1"], 2, "not a table"),
        (["sum", "three.npy", "three.npy"], 2, "no use for"),
        (["sum", "three.npy", "--result-type", "f16"], 2, "f32"),
    ],
)
def test_bad_input_is_named(pentad, tmp_path, arguments, status, says):
    np.save(tmp_path / "three.npy", np.ones(3))
    np.save(tmp_path / "words.npy", np.array(["a"]))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "three.npy").read_bytes()[:-1])
    (tmp_path / "empty.cf32").write_bytes(b"")
    (tmp_path / "cut.cf32").write_bytes(bytes(12))
    (tmp_path / "cut.cu8").write_bytes(bytes(3))
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "gap.csv").write_text("a,b\n1,2\n3,\n")
    pentad.fails("reduce", *arguments, "-o", "out.npy", status=status, says=says)


def test_the_example_prints_the_closed_form(pentad):
    assert "-1099511627776 + 768614336403865600i" in pentad.example("reduce")
