"""The finite volumes of pentad.laplace as a SciPy matrix, and its direct solution."""

from itertools import product

import numpy as np
import pytest

sparse = pytest.importorskip("scipy.sparse", reason="scipy is not installed")
csgraph = pytest.importorskip("scipy.sparse.csgraph")
linalg = pytest.importorskip("scipy.sparse.linalg")
ndimage = pytest.importorskip("scipy.ndimage")


def harmonic_mean(a, b):
    return 2 * a * (b / np.where(a + b > 0, a + b, 1))


class Network:
    """Takes the keywords of `solve`, with a tuple for `spacing` and single names in `side`.

    Each face of each free cell has a conductance, the cell or the value beyond it, and an inflow.
    """

    def __init__(
        self,
        size,
        conductivity=1,
        source=0,
        fixed=None,
        fixed_rule="surface",
        spacing=None,
        side=(),
    ):
        self.shape, self.spacing = size, spacing or (1,) * len(size)
        self.volume = np.prod(self.spacing)
        self.k = np.broadcast_to(conductivity, size).astype(float)
        self.fixed = np.full(size, np.nan) if fixed is None else fixed
        self.free = np.isnan(self.fixed) & (self.k > 0)
        self.number = np.where(self.free, np.cumsum(self.free).reshape(size) - 1, -1)
        self.faces = {}
        for axis, sign in product(range(len(size)), "-+"):
            name = "zyx"[axis - len(size)] + sign
            condition = dict(side).get(name, "insulated")
            self.faces[name] = self._faces(axis, sign, condition, fixed_rule)

        count = self.free.sum()
        self.b = self.volume * np.broadcast_to(source, size)[self.free].astype(float)
        self.ground, self.links = np.zeros(count), sparse.csr_matrix((count, count))
        for weight, other, held, inflow, _ in self.faces.values():
            self.b += weight * held + inflow
            self.ground += weight * (other < 0)
            [cells] = np.nonzero((other >= 0) & (other != np.arange(count)))
            self.links += sparse.csr_matrix((weight[cells], (cells, other[cells])), (count, count))
        self.matrix = sparse.diags(self.ground + self.links @ np.ones(count)) - self.links
        regions, self.region = csgraph.connected_components(self.links)
        self.floats = np.bincount(self.region, self.ground, regions) == 0

    def _faces(self, axis, sign, condition, rule):
        k, h = self.k, self.spacing[axis]
        area, shift = self.volume / h, 1 if sign == "-" else -1
        far_k, held, other = (np.roll(a, shift, axis) for a in (k, self.fixed, self.number))
        is_electrode = ~np.isnan(held) & (rule == "surface")
        weight = area / h * np.where(is_electrode, 2 * k, harmonic_mean(k, far_k))
        held, inflow, outer = np.nan_to_num(held), np.zeros(k.shape), np.zeros(k.shape, bool)

        edge = (slice(None),) * axis + (0 if sign == "-" else -1,)
        outer[edge] = True
        name, *values = (condition,) if isinstance(condition, str) else condition
        if name != "periodic":
            other[edge], held[edge], weight[edge] = -1, 0, 0
        if name == "neumann":
            inflow[edge] = area * values[0]
        if name in ("dirichlet", "ghost"):
            weight[edge], held[edge] = area / h * k[edge] * (1 + (name == "dirichlet")), values[0]
        if name == "robin":
            weight[edge], held[edge] = (
                area * harmonic_mean(2 * k[edge] / h, values[0]) / 2,
                values[1],
            )
        return [each[self.free] for each in (weight, other, held, inflow, outer)]

    def floating_means(self, values):
        means = np.bincount(self.region, values) / np.bincount(self.region)
        return (means * self.floats)[self.region]

    def on_grid(self, values, elsewhere):
        grid = np.broadcast_to(elsewhere, self.shape).astype(float)
        grid[self.free] = values
        return grid

    def solve(self):
        """One cell of each floating region is held at 0, and then the region's mean is removed."""
        x = np.zeros(len(self.b))
        kept = np.ones(len(x), bool)
        kept[np.unique(self.region, return_index=True)[1][self.floats]] = False
        if kept.any():
            factors = linalg.splu(self.matrix.tocsr()[kept][:, kept].tocsc())
            for _ in range(3):  # Refinement restores what the diagonal's sum rounded away.
                x[kept] += factors.solve(self.residual(x)[kept])
        return self.on_grid(x - self.floating_means(x), self.fixed)

    def _drops(self, x, name):
        _, other, held, _, _ = self.faces[name]
        return x - np.where(other >= 0, x[other], held)

    def _leaving(self, x, name):
        weight, _, _, inflow, _ = self.faces[name]
        return weight * self._drops(x, name) - inflow

    def residual(self, x):
        r = self.b - self.ground * x - self.floating_means(self.b)
        for weight, other, *_ in self.faces.values():
            r += np.where(other >= 0, weight * (x[other] - x), 0)
        return r

    def dissipation(self, u):
        return sum(
            np.sum(weight * np.where(other >= 0, 0.5, 1) * self._drops(u[self.free], name) ** 2)
            for name, (weight, other, *_) in self.faces.items()
        )

    def outflow(self, u):
        x = u[self.free]
        return {name: self._leaving(x, name)[each[-1]].sum() for name, each in self.faces.items()}

    def flux(self, u):
        components = []
        for letter, h in zip("xyz", self.spacing[::-1], strict=False):
            low, high = (self._leaving(u[self.free], letter + sign) for sign in "-+")
            components.append(self.on_grid((high - low) / 2 * h / self.volume, 0))
        return np.stack(components, axis=-1)


def effective_conductivity(k, axis, spacing=None):
    letter = "zyx"[axis - k.ndim]
    ends = {f"{letter}-": ("dirichlet", 1), f"{letter}+": ("dirichlet", 0)}
    network = Network(k.shape, k, spacing=spacing, side=ends)
    length = k.shape[axis] * network.spacing[axis]
    return network.dissipation(network.solve()) * length**2 / (k.size * network.volume)


def blobs(shape, blur, share, seed=1):
    """The top `share` of blurred white noise."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), blur)
    return field > np.quantile(field, 1 - share)
