"""pentad reduce on real recordings, NIST's data sets, and cases that plain sums get wrong."""

import csv
from pathlib import Path

import numpy as np
import pytest
from exact_sums import hex_parts
from resources import too_large_to_sanitize

RECORDINGS = {
    "modes1.cu8": ["modes1.cu8"],
    "enocean.cf32": ["enocean.cf32"],
    "sigmf_logo": ["sigmf_logo.sigmf-meta", "--channel", "0,1"],
}
NIST = ["NumAcc1", "NumAcc2", "NumAcc3", "NumAcc4", "Lew", "Lottery", "Mavro", "Michelso"]
VERBS = {"dotu1": ["dotu", "--lag", 1], "dotc1": ["dotc", "--lag", 1], "sd": ["std", "--ddof", 1]}


def known_results(name):
    """Each operation with its results in both precisions, worked out in rational arithmetic."""
    lines = (Path(__file__).parent / "fixtures" / "reduce_answers.csv").read_text().splitlines()
    for row in csv.DictReader(lines):
        for precision in ("f32", "f64") if row["file"] == name else ():
            wanted = [float.fromhex(part).hex() for part in row[precision].split()]
            yield VERBS.get(row["operation"], [row["operation"]]), precision, wanted


@pytest.mark.parametrize("name", RECORDINGS)
def test_real_recordings(pentad, data, backend, name):
    file, *options = RECORDINGS[name]
    cases = list(known_results(name))
    assert len(cases) == 12

    # Each run on a GPU pays to start it.
    for verb, precision, wanted in cases[-1:] if backend == "cuda" else cases:
        flags = ["--result-type", precision, "--backend", backend]
        report = pentad.json("reduce", *verb, data / "reduce" / file, *options, *flags)
        assert hex_parts(report) == wanted, f"{verb} in {precision}"


@pytest.mark.parametrize("name", NIST)
def test_nist_reference_data(pentad, data, name):
    cases = list(known_results(f"{name}.dat"))
    assert len(cases) == 10
    for verb, precision, wanted in cases:
        path = data / "reduce" / f"{name}.dat"
        report = pentad.json("reduce", *verb, path, "--input-type", precision, "--verify")
        assert hex_parts(report) == wanted, f"{verb} in {precision}"


@too_large_to_sanitize
def test_twenty_million_rows_of_float32_ones(pentad):
    ones = np.broadcast_to(np.float32(1), (20_000_000, 2))
    np.save(pentad.folder / "ones.npy", ones)
    report = pentad.json("reduce", "sum", "ones.npy", "--axis", 0)
    (pentad.folder / "ones.npy").unlink()
    assert (report["type"], report["value"]) == ("float32", [2e7, 2e7])


def test_a_million_equal_rows_have_no_deviation(pentad):
    np.save(pentad.folder / "rows.npy", np.tile(np.float32([100, -100]), (1_000_000, 1)))
    assert pentad.json("reduce", "std", "rows.npy", "--axis", 0)["hex"] == ["0x0p+0"] * 2


@pytest.mark.parametrize(("value", "norm"), [("1e200", 2e200), ("1e-200", 2e-200)])
def test_a_norm_whose_squares_leave_the_range(pentad, value, norm):
    assert pentad.json("reduce", "norm", "-", stdin=f"{value}\n" * 4)["value"] == norm


def test_more_than_2_to_the_32_ones(pentad):
    with open(pentad.folder / "holes.bin", "wb") as file:
        file.truncate(2**32 + 1)
    ones = ["reduce", "sum", "holes.bin", "--input-type", "int8", "--offset", -1]
    pentad(*ones, "--count", "2^22", "--save", "many")
    pentad(*ones, "--start", "2^32", "--save", "last")
    (pentad.folder / "holes.bin").unlink()
    report = pentad.json("reduce", "merge", *["many"] * 2**10, "last")
    assert report["value"] == report["count"] == 2**32 + 1


@pytest.mark.parametrize("split", [[[0, 1, 2]], [[0], [1, 2]], [[0, 1], [2]], [[2], [1], [0]]])
def test_a_tie_is_broken_by_a_tiny_term_however_it_is_split(pentad, split):
    terms = np.array([1, 2.0**-53, 2.0**-200])
    for k, part in enumerate(split):
        np.save(pentad.folder / "part.npy", terms[part])
        pentad("reduce", "sum", "part.npy", "--save", f"{k}.state")
    states = [f"{k}.state" for k in range(len(split))]
    assert pentad.json("reduce", "merge", *states)["value"] == 1 + 2.0**-52
