"""The reductions in Python's exact fractions, and the comparison of reports with them."""

import math
from fractions import Fraction

import numpy as np

OPERATIONS = ["sum", "sumsq", "dotu", "dotc", "energy", "norm", "mean", "power", "var", "std"]
PRECISIONS = {"f32": np.finfo(np.float32), "f64": np.finfo(np.float64)}


def nearest(exact, precision):
    """Rounds a fraction once, with ties to even."""
    if exact == 0:
        return 0.0
    info, size = PRECISIONS[precision], abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(size / unit) * unit
    magnitude = math.inf if rounded >= 2**info.maxexp else float(rounded)
    return magnitude if exact > 0 else -magnitude


def root(square):
    """The square root, or a number so close to it that no rounding can tell them apart."""
    scale = 2**1200
    scaled = int(square * scale**2)
    floor = math.isqrt(scaled)
    return Fraction(2 * floor + (floor**2 != scaled), 2 * scale)


def parts(array):
    return [(Fraction(v.real), Fraction(v.imag)) for v in array.ravel().tolist()]


def exact_result(operation, x, y=None, ddof=0):
    """The real part, and the imaginary one if there is any."""
    if operation in ("var", "std"):
        mean = exact_result("mean", x)
        spread = exact_result("energy", x)[0] - x.size * sum(part**2 for part in mean)
        return [(root if operation == "std" else Fraction)(spread / (x.size - ddof))]
    if operation in ("mean", "power"):
        total = exact_result("sum" if operation == "mean" else "energy", x)
        return [Fraction(part, x.size) for part in total]

    other = {"sum": np.ones(x.size), "dotu": y, "dotc": y}.get(operation, x)
    sign = -1 if operation in ("dotc", "energy", "norm") else 1
    pairs = list(zip(parts(x), parts(other), strict=True))
    real = sum(a * c - sign * b * d for (a, b), (c, d) in pairs)
    imaginary = sum(a * d + sign * b * c for (a, b), (c, d) in pairs)
    if operation in ("energy", "norm"):
        return [root(real) if operation == "norm" else real]
    return [real, imaginary] if np.iscomplexobj(x) or np.iscomplexobj(other) else [real]


def hex_parts(report):
    """The parts in Python's own spelling, which tells -0 from +0."""
    texts = report["hex"] if isinstance(report["hex"], list) else [report["hex"]]
    return [float.fromhex(text).hex() for text in texts]


def rounded(operation, x, y=None, axes=None, precision="f64", ddof=0):
    """As an array of float64 or complex128, with the axes that are kept."""
    x, y = np.broadcast_arrays(x, x if y is None else y)
    axes = range(x.ndim) if axes is None else axes
    x, y = (np.moveaxis(a, axes, range(-len(axes), 0)) for a in (x, y))
    shape = x.shape[: x.ndim - len(axes)]
    exact = [exact_result(operation, x[at], y[at], ddof) for at in np.ndindex(shape)]
    values = [[nearest(part, precision) for part in value] for value in exact]
    return np.array([complex(*v) if len(v) == 2 else v[0] for v in values]).reshape(shape)


def values_of(report):
    values = np.array(report["value"], float)
    return values[..., 0] + 1j * values[..., 1] if "complex" in report["type"] else values


def assert_equal(values, wanted):
    assert np.shape(values) == np.shape(wanted)
    np.testing.assert_array_equal(values, wanted)
