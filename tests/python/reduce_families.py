"""Kinds of data that trouble an exact reduction.

A family gives one real part of an operand, as float64 that `form` can hold. Each row has the terms
of one result. `is_y` says that it is the second operand of a dot product.
"""

import math

import numpy as np
from reduce_oracle import RESULTS, Format

FORMATS = {
    "float16": Format(11, 15),
    "bfloat16": Format(8, 127),
    "float32": RESULTS["f32"],
    "float64": RESULTS["f64"],
}
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def signs(random, shape):
    return random.choice([-1.0, 1.0], shape)


def scattered(random, form, shape, low, high):
    """Full significands, with exponents from `low` to `high` as far as the format has them."""
    significands = random.integers(1 << form.bits - 1, 1 << form.bits, shape) * signs(random, shape)
    exponents = np.clip(random.integers(low, high + 1, shape), form.bottom, form.top)
    return np.ldexp(significands, exponents - (form.bits - 1))


def mirrored(values, is_y, spared=0):
    """Makes the terms cancel in pairs, but for the first few. One that is left over is zero."""
    half = max(values.shape[1] - spared, 0) // 2
    first = values[:, spared : spared + half]
    values[:, spared + half : spared + 2 * half] = first if is_y else -first
    values[:, spared + 2 * half :] = 0
    return values


def leading(values, *columns):
    for k, column in enumerate(columns[: values.shape[1]]):
        values[:, k] = column
    return values


def two_valued(shape, first, second):
    return np.where(np.arange(shape[1]) % 2, second[:, None], first[:, None])


def nudges(random, form, rows, below):
    """Nothing, or a term of either sign that is far under 2^below."""
    exponents = np.maximum(below - random.choice([3, 30, 70, 200, 3000], rows), form.bottom)
    return np.ldexp(random.integers(-1, 2, rows).astype(float), exponents)


def held_by(random, form):
    """A format of results that is no finer than the data's, where there is one."""
    return pick(random, list(RESULTS.values())) if form.bits == 53 else RESULTS["f32"]


def ordinary(random, form, shape, is_y):
    return random.standard_normal(shape) + pick(random, [0, 0, 3])


def gridded(random, form, shape, is_y):
    """Short sums of these are often ties."""
    return scattered(random, form, shape, 0, 1)


def ties(random, form, shape, is_y):
    """A sum that is halfway between two results, or is moved from there by one tiny term."""
    rows, to = shape[0], pick(random, list(RESULTS.values()))
    spread = pick(random, [None, 2, 40, 2000])
    values = scattered(random, form, shape, -spread, spread) if spread else np.zeros(shape)
    mirrored(values, is_y, spared=4)
    if is_y:
        return leading(values, 1, 1, 1, 1)
    top = min(form.top, to.top)
    exponent = np.minimum(random.choice([0, 14, 60, top, 1 - top + to.bits], rows), top)
    bits = min(form.bits, to.bits)
    significand = random.choice([1 << bits - 1, (1 << bits) - 1, (3 << bits - 2) + 1], rows)
    half_unit = np.ldexp(signs(random, rows), exponent - to.bits)
    return leading(
        values,
        np.ldexp(significand * signs(random, rows), exponent - (bits - 1)),
        half_unit,
        half_unit * random.choice([0, 2], rows),
        nudges(random, form, rows, exponent - to.bits),
    )


def tied_means(random, form, shape, is_y):
    """Equally many of two neighbours, whose mean needs a division by any even count."""
    bits = min(form.bits, held_by(random, form).bits)
    low = random.integers(1 << bits - 1, 1 << bits, shape[0]).astype(float)
    exponent = pick(random, [-bits, form.bottom, form.top - bits, RESULTS["f32"].bottom])
    return np.ldexp(two_valued(shape, low, low + 1), exponent) * signs(random, (shape[0], 1))


def tied_variances(random, form, shape, is_y):
    """m + d and m - d, where d squared has one bit too many."""
    bits = held_by(random, form).bits
    d = random.integers(math.isqrt(1 << bits) + 1, math.isqrt(2 << bits) - 1, shape[0]) | 1
    mean = random.choice([0, 1, 1 << form.bits - 1], shape[0])
    return np.ldexp(two_valued(shape, mean + d, mean - d).astype(float), -10)


def tied_deviations(random, form, shape, is_y):
    """Two values, whose distance is twice the deviation and has one bit too many."""
    to = pick(random, list(RESULTS.values()))
    large = scattered(random, Format(min(form.bits, to.bits), form.top), shape[0], 14, 14)
    return two_valued(shape, large, np.ldexp(random.choice([-3.0, -1, 1], shape[0]), 14 - to.bits))


def tied_norms(random, form, shape, is_y):
    """The legs of a right triangle whose hypotenuse has one bit too many."""
    bits = held_by(random, form).bits
    m, n = ((2 ** (bits / 2) * share * random.uniform(1, 1.05, shape[0])) for share in (0.95, 0.39))
    m, n = m.astype(np.int64) | 1, n.astype(np.int64) & ~1
    legs = (np.ldexp(leg.astype(float), -bits) for leg in (m * m - n * n, 2 * m * n))
    return leading(np.zeros(shape), *legs, nudges(random, form, shape[0], -bits // 2))


def nearly_tied_norms(random, form, shape, is_y):
    """A few powers of two, whose squares add without rounding to about (1 + half a unit)^2."""
    bits = pick(random, [24, form.bits])
    middle = [2.0 ** -(bits // 2)] * (2 - bits % 2) * pick(random, [1, 1, 3])
    last = np.ldexp(random.integers(4, size=(2, shape[0])).astype(float), -bits)
    return leading(np.zeros(shape), 1, *middle, *last)


def cancelling(random, form, shape, is_y):
    spread = pick(random, [1, 12, 25, 60, 400, 2000])
    values = scattered(random, form, shape, -min(spread, -form.bottom), min(spread, form.top))
    spared = pick(random, [0, 2])
    values[:, :spared] = scattered(random, form, values[:, :spared].shape, -70, 0)
    return mirrored(values, is_y, spared)


def ramps(random, form, shape, is_y):
    """Each tile starts with a scale that is soon wrong."""
    ends = pick(random, [(form.bottom, form.top - 1), (-14, 14), (-form.top // 2, form.top // 2)])
    exponents = np.linspace(*ends[:: pick(random, [1, -1])], shape[1]).astype(int)
    return np.ldexp(scattered(random, form, shape, 0, 0), exponents)


def outliers(random, form, shape, is_y):
    values = ordinary(random, form, shape, is_y) * pick(random, [1, 1, 0])
    if shape[1]:
        places = random.integers(shape[1], size=(2, shape[0]))
        outlier = scattered(random, form, shape[0], 5, pick(random, [14, 45, form.top]))
        values[range(shape[0]), places] = outlier, outlier * random.choice([-1, 0], shape[0])
    return values


def full_range(random, form, shape, is_y):
    return scattered(random, form, shape, form.bottom, form.top)


def subnormal(random, form, shape, is_y):
    if is_y and random.random() < 0.5:
        return scattered(random, form, shape, form.top - 3, form.top)
    return scattered(random, form, shape, form.bottom, form.bottom + pick(random, [2, form.bits]))


def at_the_limits(random, form, shape, is_y):
    """The terms, or their products, are about to underflow or overflow in a result."""
    to = pick(random, list(RESULTS.values()))
    limit = pick(random, [to.bottom, 1 - to.top, to.top - 4]) // pick(random, [1, 2, 2])
    few_bits = Format(pick(random, [2, form.bits]), form.top)
    return scattered(random, few_bits, shape, limit - 3, limit + 1)


def overflowing(random, form, shape, is_y):
    values = np.abs(scattered(random, form, shape, form.top - 1, form.top))
    values[:, :1] = 1
    return mirrored(values, is_y, spared=pick(random, [1, 2]))


def all_ones(random, form, shape, is_y):
    """Negative sums that borrow through every digit."""
    exponents = random.integers(0, pick(random, [1, 3, form.top]), shape)
    values = np.ldexp(float((1 << form.bits) - 1), exponents - form.bits)
    return values if is_y else leading(-values, nudges(random, form, shape[0], 0))


def constant(random, form, shape, is_y):
    spread = pick(random, [3, form.top])
    level = scattered(random, form, (shape[0], 1), -spread, spread)
    return np.tile(level * random.choice([1, 1, 1, 0], level.shape), shape[1])


def large_means(random, form, shape, is_y):
    width = 1 << pick(random, [1, form.bits // 3, form.bits - 3])
    steps = (3 << form.bits - 2) + random.integers(width, size=shape)
    return np.ldexp(steps.astype(float), pick(random, [0, -form.bits, form.top // 2 - form.bits]))


def not_finite(random, form, shape, is_y):
    values = ordinary(random, form, shape, is_y)
    specials = pick(
        random, [[np.inf], [-np.inf, np.inf, 0], [np.nan, -np.nan], [np.nan, np.inf, 0]]
    )
    is_special = random.random(shape) < pick(random, [0, 0, 1 / (shape[1] + 1), 0.5, 1])
    is_special[:, -1:] |= random.random((shape[0], 1)) < 0.4
    return np.where(is_special, random.choice(specials, shape), values)


def mixed(random, form, shape, is_y):
    """Neighbouring results need different treatment."""
    kinds = [ordinary, ordinary, *(pick(random, list(FAMILIES.values())[:-1]) for _ in range(3))]
    return np.choose(
        random.integers(len(kinds), size=(shape[0], 1)),
        [kind(random, form, shape, is_y) for kind in kinds],
    )


FAMILIES = {
    family.__name__: family
    for family in (
        *(ordinary, gridded, ties, tied_means, tied_variances, tied_deviations, tied_norms),
        *(cancelling, ramps, outliers, full_range, subnormal, at_the_limits, overflowing),
        *(nearly_tied_norms, all_ones, constant, large_means, not_finite, mixed),
    )
}


def integers(random, type_name, shape):
    """Over the whole range, or at its ends, where products overflow soonest."""
    info = np.iinfo(type_name)
    ends = [info.min, info.max], [info.min], [info.max], [info.max - 1, info.max], [0, 1, 2]
    if random.random() < 0.5:
        return random.choice(np.array(pick(random, ends), type_name), shape)
    return random.integers(info.min, info.max, shape, type_name, endpoint=True)


def stored(values, type_name):
    """Rounds the values to a floating type. bfloat16 is held in float32."""
    with np.errstate(over="ignore"):
        if type_name != "bfloat16":
            return values.astype(type_name)
        return (values.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)
