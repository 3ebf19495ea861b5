"""Seeded reductions: a family's data, spread over any number of axes with any strides.

The oracle sees a small matrix. A large problem repeats its rows and columns, so it costs no more.
"""

import functools
import math
import sys
import zlib
from dataclasses import dataclass

import numpy as np
from reduce_families import FAMILIES, FORMATS, INTEGERS, integers, pick, stored
from reduce_oracle import DOTS, Oracle

from pentad import _dlpack

NAMES = [*FAMILIES, "integers", "conjugates", "rescaled"]

FLOATS = ["float32", "float64"] * 3 + ["float16", "bfloat16"]
OFFSETS = [0, 127.5, 128, 0.1, -3, 2.0**63, 1e-300, -1e300, 5e-324]
SCALES = [1, 1, -1, 2.0**-15, 1 / 127.5, -0.1, 3, 1e-200, 5e-324, -1e150, sys.float_info.max]

# Around vectors, warps, blocks and tiles, and with many factors.
LENGTHS = [(1 << k) + step for k in range(1, 14) for step in (-1, 0, 1)]
LENGTHS += [2, 4, 4, 6, 6, 10, 12, 24, 30, 48, 60, 96, 100, 210, 360, 1000, 1536, 3000]
MOST_DISTINCT = 1100


@dataclass
class Operand:
    type_name: str
    parts: list
    paired: bool
    offset: float = 0
    scale: float = 1

    def __str__(self):
        kind = "paired" if self.paired else "complex" if len(self.parts) == 2 else "real"
        return f"{kind} {self.type_name}, offset {self.offset!r}, scale {self.scale!r}"


def make_operand(random, name, type_name, is_complex, shape, is_y):
    def part():
        if type_name in INTEGERS:
            return integers(random, type_name, shape)
        family = FAMILIES.get(name, FAMILIES["ordinary"])
        return stored(family(random, FORMATS[type_name], shape, is_y), type_name)

    parts = [part() for _ in range(1 + is_complex)]
    if is_complex and random.random() < 0.3:  # A tie of one part is then one of the whole.
        parts[random.integers(2)][:] = 0
    has_complex_type = type_name in ("float32", "float64")
    operand = Operand(
        type_name, parts, is_complex and (not has_complex_type or random.random() < 0.2)
    )
    if random.random() < (0.6 if type_name in INTEGERS else 0.15):
        own = [float(value) for value in parts[0].flat[:1] if np.isfinite(value)]
        operand.offset, operand.scale = pick(random, OFFSETS + 2 * own), pick(random, SCALES)
    if name == "rescaled":  # Exact sums, which the scale or its square takes to the subnormals.
        operand.offset, operand.scale = 0, pick(random, [1e-155, 1e-158, 3e-309, 1e-312, 1e-42])
    return operand


class Problem:
    """Result k reduces row `rows[k]` of the operands, with the elements that `columns` lists."""

    def __init__(self, name, number, elements):
        self.seed = [zlib.crc32(name.encode()), number, elements]
        random = np.random.default_rng(self.seed)
        results, terms = self._choose_size(random, elements)
        shape = self._choose_repeats(random, results, terms)
        self._make_operands(random, name, shape)

        self.ddof = pick(random, [0, 0, 0, 0, 1, 1, 2, max(terms - 1, 0), terms])
        self.skip_nan = bool(random.random() < (0.5 if name == "not_finite" else 0.15))
        if self.skip_nan and name != "not_finite":
            self._add_gaps(random)
        self.shares_y = bool(random.random() < 0.2)
        if self.shares_y:
            self.y.parts = [np.broadcast_to(part[:1], part.shape) for part in self.y.parts]
        self.copies = pick(random, [1] * 9 + [4, 5])  # Along a reduced axis with a stride of 0.

        weights = np.bincount(self.columns, minlength=self.x.parts[0].shape[1]) * self.copies
        operands = ((each.parts, each.offset, each.scale) for each in (self.x, self.y))
        self.oracle = Oracle(*operands, weights, self.ddof, self.skip_nan)
        self._result = functools.cache(self.oracle.result)
        self.title = f"Problem({name!r}, {number}, {elements}): x is {self.x}; y is {self.y}"

    @staticmethod
    def _choose_size(random, elements):
        """No more than `elements`, and nearly so many if that is large."""
        if elements > 4 * max(LENGTHS):
            short = pick(random, [1, 1, 2, 3, 4, 4, 8, 33, 256, 1000])
            long = elements // short - pick(random, [0, 0, 1, 37])
            return (short, long) if short == 1 or random.random() < 0.6 else (long, short)
        if random.random() < 0.03:
            return pick(random, [(0, 5), (1, 0), (5, 0)])
        first = pick(random, [n for n in LENGTHS if n <= elements])
        second = pick(random, [n for n in LENGTHS if n * first <= elements])
        return pick(random, [(1, first), (second, first), (second, first), (first, second)])

    def _choose_repeats(self, random, results, terms):
        """Gives the shape of the distinct data. Columns that come 4^k times keep every tie."""
        distinct, times = terms, 1
        while distinct > MOST_DISTINCT // 4 and (distinct > MOST_DISTINCT or distinct % 4 == 0):
            distinct, times = distinct // 4, times * 4
        spread = pick(random, [np.repeat, np.tile])
        self.columns = np.resize(spread(np.arange(distinct), times), terms)
        if random.random() < 0.5:
            random.shuffle(self.columns)
        rows = max(min(results, 7, MOST_DISTINCT // (distinct + 1)), 1)
        self.rows = random.permutation(results) % rows
        return rows, distinct

    def _make_operands(self, random, name, shape):
        x_type = y_type = pick(
            random, {"integers": INTEGERS, "rescaled": ["int8"]}.get(name, FLOATS)
        )
        x_is_complex = y_is_complex = bool(random.random() < 0.45)
        if random.random() < 0.25:
            y_type, y_is_complex = pick(random, FLOATS + INTEGERS), bool(random.random() < 0.5)
        self.x = make_operand(random, name, x_type, x_is_complex, shape, False)
        self.y = make_operand(random, name, y_type, y_is_complex, shape, True)
        if name == "conjugates":  # The imaginary part of dotu or dotc cancels exactly.
            self.x = make_operand(random, pick(random, list(FAMILIES)), x_type, True, shape, False)
            real, imaginary = self.x.parts
            parts = [real, pick(random, [imaginary, -imaginary])]
            self.y = Operand(**vars(self.x) | {"parts": parts})

    def _add_gaps(self, random):
        """Mixes in elements with a NaN, so that what remains is as hard as it was."""
        if self.x.type_name in INTEGERS:
            return
        rows, distinct = self.x.parts[0].shape
        for each in self.x, self.y:
            each.parts = [np.hstack([part, np.ones((rows, 1), part.dtype)]) for part in each.parts]
        pick(random, self.x.parts)[:, -1] = np.nan
        places = random.integers(len(self.columns) + 1, size=pick(random, [1, 2, 8]))
        self.columns = np.insert(self.columns, places, distinct)

    def expected(self, operation, result_type):
        return self._result(operation, result_type)[self.rows]

    def keywords(self, operation):
        """Those that a function and an accumulator's `add` share, but for the axis."""
        names = "offset", "scale", "paired"
        if operation in DOTS:
            encoding = {name: (getattr(self.x, name), getattr(self.y, name)) for name in names}
        else:
            encoding = {name: getattr(self.x, name) for name in names}
        return encoding | {"skip_nan": self.skip_nan}

    def arrays(self, random, upload, columns=None, kept=None):
        """x, y and `axis` in a random layout, of all the columns or of these."""
        columns = self.columns if columns is None else columns
        if kept is None:
            axes = pick(random, [0, 0, 1] if len(self.rows) == 1 else [1, 1, 2])
            kept = factors(random, len(self.rows), axes)
        reduced = factors(random, len(columns), pick(random, [1, 1, 1, 2, 3, 4]))
        reduced += [1] * (self.copies > 1)
        rank = len(kept) + len(reduced)
        axis = sorted(random.permutation(rank)[: len(reduced)].tolist())
        order = np.argsort([k for k in range(rank) if k not in axis] + axis).tolist()
        layout_seed = random.integers(1 << 30, size=2)[[0, pick(random, [0, 0, 1])]]

        arrays = []
        for each, seed in zip((self.x, self.y), layout_seed, strict=True):
            is_shared = each is self.y and self.shares_y
            rows, front = ([0], [1] * len(kept)) if is_shared else (self.rows, kept)
            values = np.stack(each.parts, axis=-1).take(rows, axis=0).take(columns, axis=1)
            values = values.reshape(*front, *reduced, len(each.parts)).transpose(*order, rank)
            array = laid_out(np.random.default_rng(seed), values, each, upload)
            if self.copies > 1:
                array = repeated(array, axis[-1], self.copies)
            arrays.append(BFloat16(array) if each.type_name == "bfloat16" else array)
        is_whole = not kept and random.random() < 0.7
        return *arrays, None if is_whole else tuple(k - pick(random, [0, rank]) for k in axis)


def factors(random, number, count):
    """So many lengths whose product is the number."""
    found = []
    for _ in range(count - 1):
        divisors = [k for k in range(2, 70) if number % k == 0 and k != number]
        found.append(pick(random, divisors or [1]))
        number //= found[-1]
    return random.permutation([*found, number]).tolist() if count else []


def laid_out(random, values, operand, upload):
    """The values, whose last axis has their parts, as a view of a buffer that is otherwise junk."""
    junk = np.nan if values.dtype.kind == "f" else 111
    if operand.type_name == "bfloat16":
        values, junk = (values.view(np.uint32) >> 16).astype(np.uint16), 0x7FC0
    is_complex = values.shape[-1] == 2 and not operand.paired
    if is_complex:
        values = np.ascontiguousarray(values).view(f"c{2 * values.itemsize}")
    if not operand.paired:
        values = values[..., 0]
    if not values.size:
        return upload(values)

    order, steps, margins = list(range(values.ndim)), [1] * values.ndim, [0] * values.ndim
    if random.random() < 0.3:
        random.shuffle(order)
    for _ in range(pick(random, [0, 0, 0, 1, 1, 2])):
        k = random.integers(values.ndim)
        steps[k], margins[k] = pick(random, [(-1, 0), (2, 0), (-3, 1), (1, 1), (1, 4)])
    cuts = list(zip(values.transpose(order).shape, steps, margins, strict=True))
    shape = [n * abs(step) + margin for n, step, margin in cuts]
    start = pick(random, [0, 0, 0, 1, 2, 3, 5])  # In parts, so a complex array may be off by half.

    def view_of(buffer):
        whole = buffer[start:].view(values.dtype).reshape(shape)
        whole = whole[tuple(slice(margin, None) for margin in margins)]
        whole = whole[tuple(slice(None, None, step) for step in steps)]
        return whole.transpose(np.argsort(order).tolist())

    buffer = np.full(start + math.prod(shape) * (1 + is_complex), junk, values.real.dtype)
    view_of(buffer)[...] = values
    return view_of(upload(buffer))


def repeated(array, axis, times):
    shape = (*array.shape[:axis], times, *array.shape[axis + 1 :])
    if not isinstance(array, np.ndarray):
        return sys.modules["cupy"].broadcast_to(array, shape)
    strides = np.broadcast_to(array, shape).strides
    return np.lib.stride_tricks.as_strided(array, shape, strides)  # Old NumPy exports only these.


class BFloat16:
    """Offers an array of uint16 as bfloat16, where no library that has the type is installed."""

    def __init__(self, bits):
        self.bits, self.shape, self.strides = bits, bits.shape, bits.strides

    def __dlpack_device__(self):
        return self.bits.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return _dlpack.as_bfloat16(self.bits.__dlpack__(stream=stream))
