"""The reductions in Python's integers, by their definitions. Nothing is shared with the library."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

OPERATIONS = ("sum", "sumsq", "dotu", "dotc", "energy", "norm", "mean", "power", "var", "std")
DOTS = ("dotu", "dotc")
ROOTS = ("norm", "std")


class Format(NamedTuple):
    bits: int
    """Of the significand."""
    top: int
    """The exponent of the largest value."""

    @property
    def bottom(self):
        """The exponent of the least subnormal."""
        return 2 - self.top - self.bits


RESULTS = {"f32": Format(24, 127), "f64": Format(53, 1023)}


def rounded(value, to, is_root=False):
    """The nearest number to a fraction or its root, with ties to even. A float passes through."""
    if isinstance(value, float) or not value:
        return float(value)
    top, bottom, degree = abs(value.numerator), value.denominator, 1 + is_root

    def in_units_of(exponent):
        """The floor of the magnitude, and whether that is all of it."""
        shift = exponent * degree
        whole, rest = divmod(top << max(-shift, 0), bottom << max(shift, 0))
        floor = math.isqrt(whole) if is_root else whole
        return floor, not rest and floor**degree == whole

    fine = (top.bit_length() - bottom.bit_length()) // degree - 4
    unit = max(fine + in_units_of(fine)[0].bit_length() - to.bits, to.bottom)
    halves, is_exact = in_units_of(unit - 1)
    units = halves // 2
    if halves % 2 and (units % 2 or not is_exact):
        units += 1
    size = math.inf if unit + units.bit_length() > to.top + 1 else math.ldexp(units, unit)
    return -size if value < 0 else size


class Part(NamedTuple):
    """Real numbers as `integers * unit`. `signs` has -1, 0 or 1, or the value if not finite."""

    integers: np.ndarray
    unit: Fraction
    signs: np.ndarray

    def __mul__(self, other):
        with np.errstate(invalid="ignore"):
            signs = self.signs * other.signs
        return Part(self.integers * other.integers, self.unit * other.unit, signs)

    def __neg__(self):
        return Part(self.integers, -self.unit, -self.signs)


def decoded(stored, offset, scale):
    if stored.dtype.kind == "f":
        is_finite = np.isfinite(stored)
        fractions, exponents = np.frexp(np.where(is_finite, stored, 0).astype(float))
        significands, exponents = (fractions * 2**53).astype(np.int64), exponents - 53
    else:
        is_finite, significands, exponents = True, stored, np.zeros(stored.shape, int)
    offset = Fraction(offset)
    least = min(int(exponents.min(initial=0)), 1 - offset.denominator.bit_length())
    integers = significands.astype(object) << (exponents - least).astype(object)
    integers -= int(offset * 2**-least)
    signs = np.where(is_finite, np.sign(integers).astype(float), stored) * np.sign(scale)
    return Part(integers, Fraction(scale) / 2**-least, signs)


class Oracle:
    """Reduces each row of x, and of y, in which column k counts `weights[k]` times.

    An operand is its stored parts, one matrix or two, then its offset and its scale.
    """

    def __init__(self, x, y, weights, ddof=0, skip_nan=False):
        self.x, self.y = (
            [decoded(part, *encoding) for part in parts] for parts, *encoding in (x, y)
        )
        self.weights = np.broadcast_to(weights, self.x[0].signs.shape)
        self.ddof, self.skip_nan = ddof, skip_nan
        self._exact = {}

    def weights_for(self, operation):
        parts = self.x + self.y if operation in DOTS else self.x
        is_skipped = np.any([np.isnan(part.signs) for part in parts], axis=0) & self.skip_nan
        return np.where(is_skipped, 0, self.weights)

    def counts(self, operation):
        return self.weights_for(operation).sum(axis=1).tolist()

    def total(self, operation, terms):
        """For each row a Fraction, or else a float that is not finite."""
        weights = self.weights_for(operation)
        with np.errstate(invalid="ignore"):
            specials = sum(np.where(weights, term.signs, 0).sum(axis=1) for term in terms)
        weights = weights.astype(object)
        totals = sum((term.integers * weights).sum(axis=1) * term.unit for term in terms)
        return [
            Fraction(total) if math.isfinite(special) else special
            for total, special in zip(totals, specials.tolist(), strict=True)
        ]

    def dot(self, operation, x, y):
        """A real operand has no imaginary part, so no zero of it meets an infinity."""
        by_power_of_i = [[], [], []]
        for j, a in enumerate(x):
            for k, b in enumerate(y):
                by_power_of_i[j + k].append(a * b)
        real, imaginary, negated = by_power_of_i
        parts = real + [-term for term in negated], imaginary
        return [self.total(operation, terms) for terms in parts if terms]

    def exact(self, operation):
        """A list of the rows' values for each part; their squares for the ROOTS."""
        operation = {"norm": "energy", "std": "var"}.get(operation, operation)
        if operation not in self._exact:
            self._exact[operation] = self._work_out(operation)
        return self._exact[operation]

    def _work_out(self, operation):
        x, counts = self.x, self.counts(operation)
        match operation:
            case "sum":
                return [self.total(operation, [part]) for part in x]
            case "sumsq":
                return self.dot(operation, x, x)
            case "dotu":
                return self.dot(operation, x, self.y)
            case "dotc":
                return self.dot(operation, [x[0], *(-part for part in x[1:])], self.y)
            case "energy":
                return [self.total(operation, [part * part for part in x])]
            case "mean" | "power":
                return [
                    [total / n if n else math.nan for total, n in zip(totals, counts, strict=True)]
                    for totals in self.exact("sum" if operation == "mean" else "energy")
                ]
        return [
            [
                (energy - sum(total**2 for total in totals) / n) / (n - self.ddof)
                if n > self.ddof and isinstance(energy, Fraction)
                else math.nan
                for n, energy, *totals in zip(
                    counts, *self.exact("energy"), *self.exact("sum"), strict=True
                )
            ]
        ]

    def result(self, operation, result_type):
        to, is_root = RESULTS[result_type], operation in ROOTS
        parts = [[rounded(value, to, is_root) for value in part] for part in self.exact(operation)]
        size = int(result_type[1:]) // 8
        values = np.array(parts, f"f{size}").T.copy()
        values[np.isnan(values)] = np.nan  # Positive, and without payload.
        return values.view(f"c{2 * size}" if len(parts) == 2 else values.dtype)[:, 0]
