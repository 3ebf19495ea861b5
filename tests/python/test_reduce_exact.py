"""Every bit of every reduction against exact fractions, on every back end and instruction set.

PENTAD_TEST_ROUNDS=N tries N times as many problems. A failure names the one to make again.
"""

import ctypes
import functools
import math
import os
import platform
import re
from collections.abc import Callable
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from libraries import cupy_library, require_gpu
from reduce_families import FAMILIES, FORMATS, pick, stored
from reduce_oracle import DOTS, OPERATIONS, RESULTS, ROOTS, Oracle, rounded
from reduce_problems import NAMES, Problem

import pentad
from pentad import reduce

ROUNDS = int(os.environ.get("PENTAD_TEST_ROUNDS", "1"))
INSTRUCTION_SETS = "baseline", "avx2", "avx512"
ENGINES = "reference", *INSTRUCTION_SETS, "cuda-host", "cuda-device"
SMALL = 9000

problem_for = functools.lru_cache(maxsize=2000)(Problem)


class Engine(NamedTuple):
    name: str
    backend: str
    upload: Callable

    def __call__(self, operation, *arrays, **keywords):
        arrays = (self.upload(np.asarray(array)) for array in arrays)
        return on_host(getattr(reduce, operation)(*arrays, backend=self.backend, **keywords))


@pytest.fixture(params=ENGINES)
def engine(request, monkeypatch):
    name = request.param
    backend = "cpu" if name in INSTRUCTION_SETS else name.partition("-")[0]
    if backend == "cuda":
        require_gpu()
    if backend == "cpu":
        monkeypatch.setenv("PENTAD_ISA", name)
        try:
            assert pentad.system().isa == name
        except pentad.ArgumentError:
            pytest.skip(f"this processor lacks {name}")
    pentad.free_work_space()  # A context keeps the instruction set that it was made with.
    yield Engine(name, backend, cupy_library().array if name == "cuda-device" else np.asarray)
    pentad.free_work_space()


def on_host(array):
    return np.asarray(array.get() if hasattr(array, "get") else array)


def assert_same_bits(got, expected, story):
    got = on_host(got).reshape(-1)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), story
    if got.tobytes() != expected.tobytes():
        wrong = np.flatnonzero(got.view(f"V{got.itemsize}") != expected.view(f"V{got.itemsize}"))
        ours, right = (
            f"{complex(z).real.hex()} {complex(z).imag.hex()} (bytes {z.tobytes().hex()})"
            for z in (got[wrong[0]], expected[wrong[0]])
        )
        pytest.fail(f"{story}: {len(wrong)} wrong; result {wrong[0]} is {ours}, not {right}")


def check(engine, problem, round_number, tries):
    """Tries so many of the operations and precisions, in one layout."""
    random = np.random.default_rng([*problem.seed, round_number])
    x, y, axis = problem.arrays(random, engine.upload)
    threads = pick(random, [1, 2, 3, 7])
    layout = f"shape {x.shape}, strides {x.strides} and {y.strides}, axis {axis}, {threads} threads"
    choices = [(operation, result_type) for operation in OPERATIONS for result_type in RESULTS]
    for k in random.permutation(len(choices))[:tries]:
        operation, result_type = choices[k]
        keywords = problem.keywords(operation) | {"result_type": result_type}
        if operation in ("var", "std"):
            keywords["ddof"] = problem.ddof
        arrays = (x, y) if operation in DOTS else (x,)
        got = getattr(reduce, operation)(
            *arrays, axis, backend=engine.backend, threads=threads, **keywords
        )
        story = f"{operation} {keywords} of {problem.title}; {layout}"
        assert_same_bits(got, problem.expected(operation, result_type), story)


@pytest.mark.parametrize("name", NAMES)
def test_every_operation_is_correctly_rounded(engine, name):
    tries = 4 if engine.backend == "reference" else 20  # It is slow to round.
    for number in range((40 if name == "integers" else 16) * ROUNDS):
        check(engine, problem_for(name, number, SMALL), ENGINES.index(engine.name), tries)


@pytest.mark.parametrize("engine", ENGINES[1:], indirect=True)
@pytest.mark.parametrize("name", NAMES)
def test_so_is_one_that_threads_and_blocks_share(engine, name):
    elements, count = (1 << 21, 3) if engine.backend == "cuda" else (1 << 18, 1)
    first = 1000 * ENGINES.index(engine.name)
    for number in range(first, first + count * ROUNDS):
        check(engine, Problem(name, number, elements), 0, 20 if engine.backend == "cuda" else 4)


def accumulated(engine, problem, operation, random, pieces):
    """Deals pieces of the terms to some accumulators, and merges those in a random order."""

    def settings():
        return {"backend": engine.backend, "threads": pick(random, [1, 2, 5])}

    open_ones = [reduce.Accumulator(operation, ddof=problem.ddof, **settings()) for _ in pieces[:3]]
    for columns in pieces:
        x, y, axis = problem.arrays(random, engine.upload, columns, kept=[len(problem.rows)])
        arrays = (x, y) if operation in DOTS else (x,)
        k = random.integers(len(open_ones))
        open_ones[k].add(*arrays, axis=axis, **problem.keywords(operation))
        if random.random() < 0.3:
            open_ones[k] = reduce.Accumulator.from_bytes(open_ones[k].to_bytes(), **settings())
    while len(open_ones) > 1:
        other = open_ones.pop(random.integers(len(open_ones)))
        pick(random, open_ones).merge(other)
    return open_ones[0]


@pytest.mark.parametrize("name", NAMES)
def test_any_split_order_and_merge_gives_the_same_bits_and_bytes(engine, name):
    reference = Engine("reference", "reference", np.asarray)
    problems = (problem_for(name, number, SMALL) for number in range(12 * ROUNDS))
    for problem in (each for each in problems if 0 < len(each.rows) <= 33):
        random = np.random.default_rng([*problem.seed, ENGINES.index(engine.name)])
        operation = pick(random, OPERATIONS)
        cuts = np.sort(random.integers(len(problem.columns) + 1, size=random.integers(4)))
        pieces = np.split(random.permutation(problem.columns), cuts)
        split = accumulated(engine, problem, operation, random, pieces)

        story = f"{operation} of {problem.title}, cut at {cuts}"
        for result_type in RESULTS:
            expected = problem.expected(operation, result_type)
            assert_same_bits(split.result(result_type=result_type), expected, story)
        counts = np.array(problem.oracle.counts(operation))[problem.rows]
        assert_same_bits(split.count, counts, story)
        whole = accumulated(reference, problem, operation, random, [problem.columns])
        assert split.to_bytes() == whole.to_bytes(), story


def test_types_and_encodings_may_change_from_one_add_to_the_next(engine):
    random = np.random.default_rng(1)
    for _ in range(6 * ROUNDS):
        accumulator, values = reduce.Accumulator("var", backend=engine.backend), []
        for type_name in random.choice(["uint8", "int64", "float16", "float32", "float64"], 4):
            piece = random.uniform(0, 200, 37).astype(type_name)
            offset, scale = pick(random, [0, 0.1, 127.5]), pick(random, [1, 1, -3, 0.1, 1e-150])
            accumulator.add(engine.upload(piece), offset=offset, scale=scale)
            values += [(Fraction(v) - Fraction(offset)) * Fraction(scale) for v in piece.tolist()]
        mean = sum(values) / len(values)
        variance = sum((value - mean) ** 2 for value in values) / len(values)
        assert accumulator.result(result_type="f64") == float(variance)


# ---- The oracle and the families themselves ----


def test_the_oracle_rounds_as_the_hardware_does():
    random = np.random.default_rng(1)
    for a, b in FAMILIES["full_range"](random, RESULTS["f64"], (400, 2), False).tolist():
        assert rounded(Fraction(a) * Fraction(b), RESULTS["f64"]).hex() == (a * b).hex()
        assert rounded(Fraction(abs(a)), RESULTS["f64"], is_root=True) == math.sqrt(abs(a))
    short = np.ldexp(random.integers(1 << 25, size=2000), random.integers(-180, 110, 2000))
    expected = stored(short, "float32").tolist()
    assert [rounded(Fraction(value), RESULTS["f32"]) for value in short] == expected


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        ("ties", "sum"),
        ("tied_means", "mean"),
        ("tied_variances", "var"),
        ("tied_deviations", "std"),
        ("tied_norms", "norm"),
    ],
)
@pytest.mark.parametrize(("type_name", "result_type"), [("float32", "f32"), ("float64", "f64")])
def test_the_families_of_ties_have_them(name, operation, type_name, result_type):
    random, hair = np.random.default_rng(1), Fraction(1, 2**5000)
    rows = np.vstack([FAMILIES[name](random, FORMATS[type_name], (5, 6), False) for _ in range(12)])
    operand = [stored(rows, type_name)], 0, 1
    [values] = Oracle(operand, operand, 1).exact(operation)
    nearest = functools.partial(rounded, to=RESULTS[result_type], is_root=operation in ROOTS)
    assert sum(nearest(v * (1 - hair)) != nearest(v * (1 + hair)) for v in values) >= 4


# ---- Known answers ----


def test_twenty_million_rows(engine):
    if engine.backend == "reference":
        pytest.skip("too long for the reference")
    assert engine("sum", np.ones((20_000_000, 2), np.float32), axis=0).tolist() == [2e7, 2e7]
    rows = np.tile(np.float32([100, -100]), (1_000_000, 1))
    assert engine("std", rows, axis=0).tolist() == [0, 0]


def test_only_the_result_overflows_or_underflows(engine):
    assert engine("norm", [1e200] * 4) == 2e200
    assert engine("norm", [1e-200] * 4) == 2e-200
    assert engine("sum", [1e308, 1e308, -1e308]) == 1e308
    assert engine("std", [1.7e308, -1.7e308]) == 1.7e308


def test_a_tie_that_a_tiny_term_breaks_however_it_is_split(engine):
    terms = np.array([1, 2.0**-53, 2.0**-200])
    for dealt in np.ndindex(3, 3, 3):
        total = reduce.Accumulator("sum", backend=engine.backend)
        for k in range(3):
            part = reduce.Accumulator("sum", backend=engine.backend)
            part.add(engine.upload(terms[np.equal(dealt, k)]))
            total.merge(part)
        assert total.result() == engine("sum", terms[np.argsort(dealt)]) == 1 + 2.0**-52


def test_a_root_that_one_newton_step_would_take_for_a_tie(engine):
    """(1 + 2^-53)^2 is 1 + 2^-52 + 2^-106."""
    for a, b in np.ndindex(3, 3):
        expected = 1 + 2.0**-52 * (a * a + b * b > 1)
        assert engine("norm", [1, 2.0**-26, a * 2.0**-53, b * 2.0**-53]) == expected


def test_squares_of_a_complex_ramp(engine):
    k = np.arange(1 << 20, dtype=np.float32)
    z = (k + 1j * (k + 1)).astype(np.complex64)
    assert engine("sumsq", z) == complex(-(2.0**40), float.fromhex("0x1.555556p+59"))
    assert engine("sumsq", z, result_type="f64") == complex(-(2**40), 768614336403865600)


@pytest.mark.parametrize("engine", ["cuda-device"], indirect=True)
def test_more_ones_than_32_bits_count(engine):
    ones = pytest.importorskip("cupy").broadcast_to(engine.upload(np.float32([1])), (2**32 + 1,))
    assert reduce.sum(ones, result_type="f64").item() == 2**32 + 1
    assert reduce.mean(ones, result_type="f64").item() == 1


@contextmanager
def floating_point_mode(flags):
    """Sets bits of x86's MXCSR, and checks that they are still so at the end."""
    libm, mxcsr, controls = ctypes.CDLL("libm.so.6"), 7, 0xFFC0
    usual, unusual, after = ((ctypes.c_uint32 * 8)() for _ in range(3))
    libm.fegetenv(usual)
    libm.fegetenv(unusual)
    unusual[mxcsr] |= flags
    libm.fesetenv(unusual)
    try:
        yield
        libm.fegetenv(after)
    finally:
        libm.fesetenv(usual)
    assert after[mxcsr] & controls == unusual[mxcsr] & controls


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it sets x86's control register")
@pytest.mark.parametrize(
    "flags", [0x2000, 0x4000, 0x6000, 0x8040], ids=["down", "up", "to-zero", "flush"]
)
def test_the_callers_floating_point_mode_neither_matters_nor_changes(engine, flags):
    random = np.random.default_rng(flags)
    for name in "ordinary", "ties", "subnormal", "at_the_limits":
        for type_name, result_type in ("float32", "f32"), ("float64", "f64"):
            x = stored(FAMILIES[name](random, FORMATS[type_name], (3, 40), False), type_name)
            oracle = Oracle(([x], 0, 1), ([x], 0, 1), 1)
            for operation in "sum", "norm", "mean", "var":
                array = engine.upload(x)
                accumulator = reduce.Accumulator(operation, backend=engine.backend)
                with floating_point_mode(flags):
                    accumulator.add(array, axis=1)
                    direct = getattr(reduce, operation)(array, 1, backend=engine.backend)
                    results = direct, accumulator.result()
                for got in results:
                    story = f"{operation} of {name} {type_name}"
                    assert_same_bits(got, oracle.result(operation, result_type), story)


@functools.cache
def recording(path, type_name):
    """Its samples, and the keywords that they need."""
    if path.suffix == ".cu8":
        return np.fromfile(path, np.uint8).reshape(-1, 2), {"offset": 127.5, "paired": True}
    if path.suffix == ".cf32":
        return np.fromfile(path, "<c8"), {}
    if path.suffix == ".dat":
        decimals = re.split(r"-{5,}\s*\n", path.read_text())[-1].split()
        return np.array([rounded(Fraction(d), FORMATS[type_name]) for d in decimals], type_name), {}
    return np.fromfile(path.with_suffix(".sigmf-data"), "<i2").reshape(-1, 2), {"paired": True}


def test_recordings_and_nists_sets_have_their_listed_results(engine, data):
    listing = (data / "reduce/SOURCES.md").read_text()
    rows = re.findall(r"^\| (\S+) \| (\w+) \| (-?0x.*?) \| (.*?) \|$", listing, re.M)
    assert len(rows) == 58
    for file, listed, *answers in rows:
        for bits, answer in zip((32, 64), answers, strict=True):
            x, keywords = recording(data / "reduce" / file, f"float{bits}")
            arrays = (x[:-1], x[1:]) if listed.endswith("1") else (x,)
            operation, more = ("std", {"ddof": 1}) if listed == "sd" else (listed.rstrip("1"), {})
            got = engine(operation, *arrays, result_type=f"f{bits}", **keywords, **more)
            assert got == complex(*map(float.fromhex, answer.split())), (file, listed, bits)
