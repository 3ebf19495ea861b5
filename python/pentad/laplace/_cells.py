"""Arithmetic on cells, done by their own library so that they stay on their device."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from .._families import NUMPY, Array, family_of


def with_library(array: Array, name: str) -> tuple[Array, Any]:
    """The array as one that has operators, and the module of its functions."""
    family = family_of(array)
    if family.module != "numpy":
        return array, import_module(family.module)
    if family is NUMPY or hasattr(array, "__array__"):
        return NUMPY.as_array(array, name), np
    return np.from_dlpack(array), np


def in_float64(array: Array, library: Any) -> Array:
    return library.asarray(array, dtype=library.float64)
