"""Tables as inputs of pentad reduce: their types, their missing cells, and long ones."""

import gzip
import math
from fractions import Fraction

import numpy as np
import pytest
from reduce_inputs import streamed_sum, total, values
from resources import not_sanitized


def test_decimals_round_once_to_float32(pentad):
    """Each of these is a tie of float32 once it has been rounded to float64."""
    above, below = "1.00000005960464477539062500001", "1.00000017881393432617187499999"
    up = 1 + 2.0**-23
    text = f"{above}\n-{below}\n0x1.00000100000000001p0\n{Fraction(1, 2**150) * 10**170 + 1}e-170\n"
    assert values(pentad, "-", "--input-type", "f32", stdin=text) == [up, -up, up, 2.0**-149]
    text = f"{above}-{below}j\n{below}\n"
    assert values(pentad, "-", "--input-type", "f32", stdin=text) == [up - up * 1j, up]
    arguments = ["reduce", "sum", "-", "--input-type"]
    pentad.fails(*arguments, "f32", stdin="1\n1e39\n", says=["line 2", "float32"])
    pentad.fails(*arguments, "int16", stdin="1\n2\n", says=["seems to be text", "int16_le"])
    assert total(pentad, "-", "--input-type", "int16_le", stdin="1\n") == 0x0A31


@pytest.mark.parametrize(
    ("name", "deviation"), [("NumAcc3", "0x1.800574p-4"), ("Mavro", "0x1.c1fa7cp-12")]
)
def test_nist_data_in_float32(pentad, data, name, deviation):
    arguments = [data / "reduce" / f"{name}.dat", "--ddof", 1, "--input-type", "f32"]
    assert pentad.json("reduce", "std", *arguments)["hex"] == deviation


def test_missing_cells_are_nan_only_on_request(pentad):
    text = "a,b\n1,2\nNA,4\n8,\n"
    options = ["--column", "all", "--axis", 0]
    assert total(pentad, "-", *options, "--skip-nan", stdin=text) == [9, 6]
    assert total(pentad, "-", "--column", "a,b", "--skip-nan", stdin=text) == [1, 2]
    pentad.fails("reduce", "sum", "-", *options, stdin=text, says=["line 3", "missing"])


SHEET = 'Sample,"Mass, g",Date,Temp,pH\nA1,1.5,2024-01-02,20,7\nA2,,2024-01-03,22,8\n'


@pytest.mark.parametrize(
    ("columns", "wanted"),
    [
        ([], {"Mass, g": 1.5, "Temp": 42, "pH": 15}),
        (["all"], {"Mass, g": 1.5, "Temp": 42, "pH": 15}),
        (["5", "Mass, g"], {"pH": 15, "Mass, g": 1.5}),
    ],
)
@pytest.mark.parametrize("input_type", ["f32", "f64"])
def test_a_value_for_each_column_of_a_sheet(pentad, columns, wanted, input_type):
    options = ["--axis", 0, "--skip-nan", "--input-type", input_type]
    options += [word for column in columns for word in ("--column", column)]
    report = pentad.json("reduce", "sum", "-", *options, stdin=SHEET)
    assert list(zip(report["columns"], report["value"], strict=True)) == list(wanted.items())
    assert ('left out columns "Sample", "Date"' in " ".join(report["notes"])) == (len(wanted) == 3)


def test_several_columns_without_an_axis_make_one_value_and_a_note(pentad):
    report = pentad.json("reduce", "sum", "-", "--column", "Temp", "--column", "pH", stdin=SHEET)
    assert report["value"] == 57
    assert "--axis 0 gives a value for each" in report["notes"][-1]


def test_results_bear_the_headings_of_their_columns(pentad):
    arguments = ["reduce", "sum", "-", "--axis", 0, "--skip-nan"]
    assert "  °C    1\n  mass  2\n" in pentad(*arguments, stdin="°C,mass\n1,2\n".encode()).stdout
    table = pentad(*arguments, "--block", 1, "-o", "-", "-o", "p.svg", stdin=SHEET).stdout
    assert table.splitlines()[:2] == ['start,count,"sum_Mass, g",sum_Temp,sum_pH', "0,1,1.5,20,7"]
    assert ">Temp<" in (pentad.folder / "p.svg").read_text()


def test_a_column_of_amounts_or_of_gaps_is_not_left_out_as_text(pentad):
    arguments = ["reduce", "sum", "-", "--axis", 0]
    pentad.fails(*arguments, stdin="a,b,cost\n1,2,$5\n3,4,$6\n", says='column "cost"')
    assert total(pentad, *arguments[2:], "--skip-nan", stdin="a,b,c\n1,,2\n3,NA,4\n") == [4, 0, 6]


ROWS = 100_000  # Of about 100 bytes, so several runs.
FILLER = "x" * 90


@pytest.mark.parametrize(
    ("encoding", "line_end", "label"),
    [
        ("utf-8-sig", "\r\n", f"é€{FILLER}"),
        ("utf-16", "\n", "\U0001f4e1" * 24),
        ("cp1252", "\r", f"é{FILLER}"),
        ("ascii", "\n", f'"{FILLER}\n1;""2\n3"'),
    ],
    ids=["utf-8", "utf-16", "windows", "quotes"],
)
def test_a_long_table_keeps_its_values_notes_and_lines(pentad, encoding, line_end, label):
    rows = ["Survey", "", "site;depth", *(f"{label};{k},5" for k in range(ROWS))]
    rows[90_000:90_000] = [";", "# pause"]
    text = line_end.join(rows) + line_end
    report = pentad.json("reduce", "sum", "-", "--column", "depth", stdin=text.encode(encoding))
    assert (report["count"], report["value"]) == (ROWS, ROWS**2 / 2)
    assert len(set(report["notes"])) == len(report["notes"])
    gap_line = 90_001 + (90_000 - 3) * label.count("\n")
    assert f"the first on line {gap_line}" in " ".join(report["notes"])

    damaged = (text + "last;1,5x").encode(encoding)
    says = f'line {text.count(line_end) + 1}, column depth: "1,5x"'
    pentad.fails("reduce", "sum", "-", "--column", "depth", stdin=damaged, says=says)


def long_table(usual, *last):
    return "site;value\n" + f"{FILLER};{usual}\n" * ROWS + "".join(f"{row}\n" for row in last)


@pytest.mark.parametrize(
    ("usual", "last", "value"),
    [
        ("1", ["a;0.25"], ROWS + 0.25),
        ("0.25", ["a;9007199254740993", "a;-9007199254740992"], ROWS / 4),
        ("0", ["a;9007199254740993", "a;-9007199254740992.0"], 0),
        ("9007199254740993", ["a;-9007199254740992"] * ROWS, ROWS),
        ("1", ["-----"], ROWS),
    ],
    ids=["decimal", "wide", "wide-and-decimal", "int64", "rule"],
)
def test_the_end_of_a_long_table_reads_as_in_a_short_one(pentad, usual, last, value):
    assert total(pentad, "-", stdin=long_table(usual, *last)) == value


@pytest.mark.parametrize(
    ("usual", "last", "remedy", "value"),
    [
        ("-1", "a;9007199254740993", "int64", 2**53 + 1 - ROWS),
        ("9007199254740993", "a;0.5", "f64", 2.0**53 * ROWS),
        ("1", "a;1+2j", "complex128", [ROWS + 1, 2]),
    ],
)
def test_a_late_change_of_type_is_never_misread(pentad, usual, last, remedy, value):
    text = long_table(usual, last)
    pentad.fails("reduce", "sum", "-", stdin=text, says=[f"line {ROWS + 2}", f"-type {remedy}"])
    assert total(pentad, "-", "--input-type", remedy, stdin=text) == value


@pytest.mark.parametrize(
    ("last", "says"),
    [("Total;5", "row of totals"), ("a;1;2", "has 3 cells"), ('"a;1', "quote"), ("a;", "missing")],
)
def test_a_fault_at_the_end_of_a_long_table_is_named(pentad, last, says):
    pentad.fails("reduce", "sum", "-", stdin=long_table("1", last), says=[f"line {ROWS + 2}", says])


def test_runs_far_apart_are_held_against_each_other(pentad):
    def table(first, usual, last):
        return f"{first}\n" + f"{usual}\n" * ROWS + f"{last}\n"

    arguments = ["reduce", "sum", "-", "--column", 2]
    for first, last in [("0.5", "0,5"), ("0,5", "0.5")]:
        text = table(f"a;{first}", f"{FILLER};1", f"a;{last}")
        pentad.fails(*arguments, stdin=text, says=[f"line {ROWS + 2}", "mixes points and commas"])
    text = table("a;1;", f"{FILLER};1;", "a;1;7")
    pentad.fails(*arguments, stdin=text, says=[f"line {ROWS + 2}", "cell 3"])
    text = table("kind;n\nSum;1", f"{FILLER};1", "Sum;1")
    assert pentad.json(*arguments, stdin=text)["value"] == ROWS + 2


def test_blocks_of_a_long_table_cross_its_runs(pentad):
    x = np.random.default_rng(2).normal(size=(150_000, 2))
    text = "".join(f"{a!r} {b!r}\n" for a, b in x.tolist())
    options = ["--column", "all", "--start", 7, "--block", 60_000, "--axis", 0]
    wanted = [[math.fsum(part) for part in x[k : k + 60_000].T] for k in range(7, len(x), 60_000)]
    assert total(pentad, "-", *options, stdin=text) == wanted


@not_sanitized
def test_a_packed_table_larger_than_the_limit_streams_through(pentad, tmp_path):
    member = gzip.compress(f"{FILLER},0.5\n".encode() * 10_000)
    (tmp_path / "t.csv.gz").write_bytes(b"".join([gzip.compress(b"site,value\n"), member * 320]))
    assert streamed_sum(pentad, "t.csv.gz") == 1_600_000
