"""Poisson's equation in a bare box, with set-up: hypre, PyAMG and sine transforms.

The multigrid peers get their matrices ready made. Their hierarchies and solves are timed.
"""

import ctypes
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

import pentad

from .case import Array, Case, Setting, Way, on_host

RESIDUAL = 1e-8
HYPRE_HEADERS = Path("/usr/include/hypre")

# PFMG's number for the smoother, and its sweeps. Which is fastest depends on the machine.
PFMG_SMOOTHERS = {"weighted Jacobi": (1, 1), "red-black": (2, 1), "red-black twice": (2, 2)}


class Box:
    """A normal source, and sides at 0. The error is the true residual, found by NumPy."""

    error_unit = "residual"
    bound = RESIDUAL

    def __init__(self, setting: Setting) -> None:
        self.side = setting.size(small=100, cpu=2048, cuda=4096)
        self.size = f"{self.side} x {self.side}"
        normal = np.random.default_rng(1).standard_normal((self.side, self.side))
        self.source = setting.arrays.asarray(normal)

    def error(self, result: Array) -> float:
        u, source = on_host(result).reshape(self.side, self.side), on_host(self.source)
        p = np.pad(-u, 1, mode="edge")  # A side lies halfway to a cell of the opposite sign.
        p[1:-1, 1:-1] = u
        applied = 4 * u - (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:])
        return float(np.linalg.norm(source - applied) / np.linalg.norm(source))

    def diagonal_along_an_axis(self) -> Array:
        return np.concatenate([[3.0], np.full(self.side - 2, 2.0), [3.0]])

    def pentad(self, setting: Setting) -> Way:
        out: Array = setting.arrays.empty_like(self.source)
        keywords = {"side": {"all": ("dirichlet", 0)}, "residual": RESIDUAL, **setting.keywords}

        def call() -> Array:
            pentad.laplace.solve(source=self.source, out=out, **keywords)
            return out

        return Way("solve", "float64", call, self.error)


def hypre_version() -> str:
    configuration = HYPRE_HEADERS / "HYPRE_config.h"
    if not configuration.exists():
        raise ModuleNotFoundError("hypre is not installed: it is Debian's libhypre-dev")
    return str(re.findall(r'HYPRE_RELEASE_VERSION "(.*)"', configuration.read_text())[0])


def hypre_driver() -> ctypes.CDLL:
    # One process needs neither Open MPI's daemon nor its network.
    os.environ.update(OMPI_MCA_ess_singleton_isolated="1", OMPI_MCA_btl="self", OMPI_MCA_pml="ob1")
    source = Path(__file__).with_name("hypre_poisson.c")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "hypre_poisson.so")
        flags = ["-O2", "-shared", "-fPIC", f"-I{HYPRE_HEADERS}"]
        subprocess.run(["mpicc", *flags, source, "-lHYPRE", "-o", library], check=True)
        return ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)


def hypre_pfmg(work: Box, _: Setting) -> Iterator[Way]:
    def check(flags: int) -> None:
        if flags:
            raise ArithmeticError(f"hypre set the error flags {flags}")

    weights = np.full((work.side, work.side, 3), -1.0)
    weights[..., 0] = np.add.outer(*[work.diagonal_along_an_axis()] * 2)
    weights[:, 0, 1] = weights[0, :, 2] = 0
    driver = hypre_driver()
    u: Array = np.empty_like(work.source)
    check(driver.poisson_assemble(work.side, weights.ctypes, work.source.ctypes))

    def solve(*settings: int) -> Array:
        check(driver.poisson_solve(ctypes.c_double(RESIDUAL), *settings, u.ctypes))
        return u

    for name, settings in PFMG_SMOOTHERS.items():
        yield Way(f"PFMG-CG, {name}", "float64", partial(solve, *settings), work.error)


def pyamg_classical(work: Box, _: Setting) -> Iterator[Way]:
    pyamg, sparse = import_module("pyamg"), import_module("scipy.sparse")
    line = sparse.diags([-1.0, work.diagonal_along_an_axis(), -1.0], [-1, 0, 1], (work.side,) * 2)
    matrix = sparse.kronsum(line, line, format="csr")

    def solve() -> Array:
        hierarchy = pyamg.ruge_stuben_solver(matrix)
        return np.asarray(hierarchy.solve(work.source.ravel(), tol=RESIDUAL, accel="cg"))

    yield Way("Ruge-Stuben with CG", "float64", solve, work.error)


def sine_transform(work: Box, setting: Setting) -> Iterator[Way]:
    """Exact, but only for uniform k in a box with nothing in it."""
    on_gpu = setting.backend == "cuda"
    fft = import_module("cupyx.scipy.fft" if on_gpu else "scipy.fft")
    keywords = {"type": 2} if on_gpu else {"type": 2, "workers": setting.threads}
    along = (2 * np.sin(np.pi / 2 * np.arange(1, work.side + 1) / work.side)) ** 2
    inverses = setting.arrays.asarray(1 / np.add.outer(along, along))

    def solve() -> Array:
        modes = fft.dstn(work.source, **keywords)
        modes *= inverses
        u: Array = fft.idstn(modes, overwrite_x=True, **keywords)
        return u

    yield Way("dstn and idstn", "float64", solve, work.error)


CASES = [
    Case(
        "laplace-solve", Box, "hypre", hypre_pfmg, target=2, is_serial=True, version=hypre_version
    ),
    Case("laplace-solve", Box, "pyamg", pyamg_classical, target=20, is_serial=True),
    Case("laplace-solve", Box, "scipy", sine_transform),
    Case("laplace-solve", Box, "cupy", sine_transform, backend="cuda"),
]
