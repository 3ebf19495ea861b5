"""Correctly rounded sums, dot products, norms and statistics of real and complex arrays.

A result is the exact value, products included, rounded once. No order, stride, number of threads
or back end changes a bit of it. Arrays have any shape and type. A result without axes is a NumPy
scalar, or an array of another library. On a GPU it stays there, and the call does not wait for it.
An `Accumulator` takes data in parts.

Every function takes these:

    axis         None for all the axes, or one, or a tuple, as in NumPy.
    keepdims     The reduced axes stay, with length 1.
    skip_nan     An element with a NaN in any part, of x or y, is left out and not counted.
    offset       Each real component stands for (stored - offset) * scale, exactly. Both are finite,
    scale        and the scale is not zero.
    paired       The array is real, and its last axis holds the two parts of complex elements, as
                 in integer IQ samples. That axis then counts neither in `axis` nor in the shape.
    result_type  "f32" or "f64". By default it is "f32" if all the inputs are float16, bfloat16,
                 float32 or complex64, and otherwise "f64", for integers too.

With `verify=True`, every bit must match the reference's.
"""

from ._accumulator import Accumulator, Operation
from ._functions import dotc, dotu, energy, mean, norm, power, std, sum, sumsq, var

__all__ = [
    "Accumulator",
    "Operation",
    "dotc",
    "dotu",
    "energy",
    "mean",
    "norm",
    "power",
    "std",
    "sum",
    "sumsq",
    "var",
]
