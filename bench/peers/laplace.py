"""Jacobi sweeps: the loop that one would write for Numba."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module

import numpy as np

import pentad

from .case import Array, Case, Setting, Way

SWEEPS = 48
PATCH = 256


class Grid:
    """Uniform in [-1, 1). The truth is two opposite corners, swept by NumPy in float64."""

    error_unit = "absolute"  # Of the worst cell.
    bound = 48 * 2.0**-24

    def __init__(self, setting: Setting) -> None:
        side = setting.size(small=2 * PATCH, cpu=8192)
        self.size = f"{side} x {side}, {SWEEPS} sweeps"
        self.cells = 2 * np.random.default_rng(1).random((side, side), np.float32) - 1

    def error(self, result: Array) -> float:
        misses = []
        for start, end in (self.cells, result), (np.flip(self.cells), np.flip(result)):
            truth = start[: PATCH + SWEEPS, : PATCH + SWEEPS].astype(np.float64)
            for _ in range(SWEEPS):
                p = np.pad(truth, 1)
                truth = (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]) / 4
            misses.append(end[:PATCH, :PATCH] - truth[:PATCH, :PATCH])
        return float(np.abs(misses).max())

    def pentad(self, setting: Setting) -> Way:
        out = np.empty_like(self.cells)
        call = partial(pentad.laplace.relax, self.cells, sweeps=SWEEPS, out=out, **setting.keywords)
        return Way("relax", "float32", call, self.error)


def numba_sweeps(work: Grid, _: Setting) -> Iterator[Way]:
    numba = import_module("numba")

    # Indices that count up from 0 spare Numba its tests for negative ones, so the loop vectorises.
    def sweep(old: Array, new: Array) -> None:
        for y in numba.prange(old.shape[0] - 2):
            up, row, down, out = old[y], old[y + 1], old[y + 2], new[y + 1]
            for x in range(len(row) - 2):
                out[x + 1] = np.float32(0.25) * ((up[x + 1] + down[x + 1]) + (row[x] + row[x + 2]))

    compiled = numba.njit(sweep, parallel=True)
    padded = np.pad(work.cells, 1)
    buffers = np.zeros_like(padded), np.zeros_like(padded)

    def relax() -> Array:
        old = padded
        for k in range(SWEEPS):
            compiled(old, buffers[k % 2])
            old = buffers[k % 2]
        return old[1:-1, 1:-1]

    yield Way("prange over rows, a sweep at a time", "float32", relax, work.error)


CASES = [Case("laplace-relax", Grid, "numba", numba_sweeps, target=4)]
