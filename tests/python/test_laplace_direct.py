"""The solver against SciPy's sparse direct solve and its sine transforms."""

import numpy as np
import pytest
from laplace_oracles import Network, blobs, effective_conductivity, ndimage
from oracles import noise

import pentad
from pentad.laplace import solve, tortuosity

# Up to 500 unknowns the last level does all the work, so most have more.
SHAPES = [(1, 1), (1, 2), (2, 2), (1, 701), (643, 1), (2, 399), (31, 37), (48, 33), (17, 130)]
SHAPES += [(1, 1, 1), (2, 1, 3), (555, 1, 1), (1, 29, 30), (27, 2, 19), (9, 11, 13), (12, 10, 8)]
MEDIA = ["uniform", "mask", "varied", "varied with voids", "inclusions"]
CONDITIONS = ["insulated", "dirichlet", "ghost", "neumann", "robin"]


def random_medium(rng, shape, medium):
    if medium == "uniform":
        return rng.uniform(0.5, 2)
    if medium == "inclusions":
        return np.where(blobs(shape, 1.5, 0.3, rng), 1e6, 1)
    solid = rng.random(shape) < rng.choice([0.6, 0.9])
    if medium == "mask":
        return solid
    return 10 ** rng.uniform(-1, 1, shape) * (solid if "voids" in medium else 1)


def random_electrodes(rng, shape, rule, unit):
    """Under the surface rule, those that touch have one value, even across a periodic side."""
    marked = rng.random(shape) < 0.04
    if rule == "center":
        return np.where(marked, unit * rng.normal(size=shape), np.nan)
    labels, count = ndimage.label(marked)
    values = rng.normal(size=count + 1)
    for axis in (axis for axis, extent in enumerate(shape) if extent > 1):
        values[labels.take([0, -1], axis)] = values[0]
    return np.where(marked, unit * values[labels], np.nan)


def balanced(network, source):
    """Where nothing but rounding would be left of a source, it is 0."""
    rest = source - network.on_grid(network.floating_means(network.b), 0) / network.volume
    return np.where(np.abs(rest) < 1e-12 * np.abs(source), 0, rest)


def random_problem(seed):
    """Any mixture, in units of k, length and u that may be far from 1."""
    rng = np.random.default_rng(seed)
    shape, medium = SHAPES[seed % len(SHAPES)], MEDIA[seed % len(MEDIA)]
    k, h, u = [(1, 1, 1), (1e-15, 1e-6, 1e5), (1e12, 1e4, 1e-20)][seed % 3]

    def values(unit, shape, low=-1):
        return unit * rng.uniform(low, 1, shape if rng.random() < 0.5 else None)

    side = {}
    for axis, letter in enumerate("zyx"[-len(shape) :]):
        faces, is_periodic = shape[:axis] + shape[axis + 1 :], rng.random() < 0.3
        for sign in "-+":
            name = "periodic" if is_periodic else str(rng.choice(CONDITIONS))
            side[letter + sign] = {
                "dirichlet": (name, values(u, faces)),
                "ghost": (name, values(u, faces)),
                "neumann": (name, values(k * u / h, faces)),
                "robin": (name, values(k / h, faces, low=0.1), values(u, faces)),
            }.get(name, name)

    conductivity, rule = random_medium(rng, shape, medium), str(rng.choice(["surface", "center"]))
    problem = {
        "size": shape,
        "conductivity": conductivity if k == 1 else k * conductivity,
        "source": values(k * u / h**2 / 10, shape),
        "fixed": random_electrodes(rng, shape, rule, u) if rng.random() < 0.5 else None,
        "fixed_rule": rule,
        "spacing": tuple(h * rng.choice([1, 1, 1, 0.4, 3.0], len(shape))),
        "side": side,
    }
    network = Network(**problem)
    if network.floats.any():
        problem["source"] = balanced(network, problem["source"])
    return problem


def assert_close(got, wanted, bound, scale=None):
    assert np.array_equal(np.isnan(got), np.isnan(wanted))
    got, wanted = np.nan_to_num(got), np.nan_to_num(wanted)
    assert np.abs(got - wanted).max() <= bound * (scale or np.abs(wanted).max())


def attainable_residual(network, exact):
    """Rounding u alone leaves a residual of up to eps |A| |u|, whatever the solver."""
    load = np.linalg.norm(network.b)
    floor = 2.0**-52 * np.linalg.norm(abs(network.matrix) @ np.abs(exact[network.free]))
    return max(1e-13, 4 * floor / load) if load else 1e-13


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_random_problems_match_a_direct_solve(shape, backend):
    for seed in range(SHAPES.index(shape), 10 * len(SHAPES), len(SHAPES)):
        print("seed", seed)
        problem = random_problem(seed)
        network = Network(**problem)
        exact = network.solve()
        residual = attainable_residual(network, exact)
        got = solve(
            **problem, residual=residual, flux=True, field=True, backend=backend, verify=True
        )

        assert (got.unknowns, got.floating_regions) == (network.free.sum(), network.floats.sum())
        left = np.linalg.norm(network.residual(got.potential[network.free]))
        assert left <= 1.25 * residual * np.linalg.norm(network.b)  # With this sum's own rounding.
        assert_close(
            got.potential, exact, 1e-6
        )  # A residual of 1e-13, and a condition of up to 1e7.

        # These are sums over the u that was returned, so only rounding separates them.
        assert got.dissipation == pytest.approx(network.dissipation(got.potential), rel=1e-9, abs=0)
        flux = network.flux(got.potential)
        assert_close(got.flux, flux, 1e-9)
        assert_close(got.field * network.k[..., None], flux, 1e-9)
        outflow = network.outflow(got.potential)
        currents = np.abs(network.b).sum() + sum(map(abs, outflow.values()))
        for name, condition in problem["side"].items():
            if condition != "periodic":
                assert abs(got.outflow[name] - outflow[name]) <= 1e-9 * currents


def test_each_floating_region_gets_a_mean_of_zero(backend):
    k = 1 + noise(41, 50) ** 2
    k[:, 20] = k[13] = k[30, 21:] = 0
    k[[34, 36, 35, 35], [5, 5, 4, 6]] = 0  # Around a region of one cell.
    problem = {"size": k.shape, "conductivity": k, "side": {"x+": ("neumann", 0.25)}}
    network = Network(**problem, source=noise(41, 50, seed=2))
    source = balanced(network, noise(41, 50, seed=2))

    got = solve(**problem, source=source, residual=1e-11, backend=backend, verify=True)
    assert got.floating_regions == 6
    assert_close(got.potential, Network(**problem, source=source).solve(), 1e-8)


def test_an_imbalance_within_rounding_is_spread_and_a_larger_one_is_refused(backend):
    source = noise(30, 40)
    source -= source.mean()
    exact, magnitude = Network(source.shape, source=source).solve(), np.abs(source).mean()
    got = solve(source=source + 0.9e-6 * magnitude, residual=1e-11, backend=backend, verify=True)
    assert_close(got.potential, exact, 1e-9)
    with pytest.raises(pentad.DataError, match="balance"):
        solve(source=source + 1.1e-6 * magnitude, backend=backend)


@pytest.mark.parametrize(
    ("shape", "condition"),
    [
        *(((67, 90), name) for name in ("ghost", "dirichlet", "insulated", "periodic")),
        ((15, 22, 19), "periodic"),
        ((75, 140, 75), "dirichlet"),
    ],
    ids=str,
)
def test_a_bare_box_matches_its_transform(shape, condition, backend):
    from scipy import fft

    if backend == "reference" and np.prod(shape) > 1e5:
        pytest.skip("too slow on the reference")
    forward, back, kind, angles = {
        "ghost": (fft.dstn, fft.idstn, {"type": 1}, lambda n: np.arange(1, n + 1) / (n + 1)),
        "dirichlet": (fft.dstn, fft.idstn, {"type": 2}, lambda n: np.arange(1, n + 1) / n),
        "insulated": (fft.dctn, fft.idctn, {"type": 2}, lambda n: np.arange(n) / n),
        "periodic": (fft.fftn, fft.ifftn, {}, lambda n: 2 * np.arange(n) / n),
    }[condition]
    source, spacing = noise(*shape), (0.5, 0.4, 0.3)[: len(shape)]
    source -= source.mean()
    along = [
        (2 * np.sin(np.pi * angles(n) / 2) / h) ** 2 for n, h in zip(shape, spacing, strict=True)
    ]
    eigenvalues = sum(np.ix_(*along))
    eigenvalues[eigenvalues == 0] = np.inf
    exact = back(forward(source, **kind) / eigenvalues, **kind).real

    side = {"all": (condition, 0) if condition in ("ghost", "dirichlet") else condition}
    got = solve(source=source, spacing=spacing, side=side, residual=1e-10, backend=backend)
    assert_close(got.potential, exact, 1e-9)


SAMPLES = {
    "porous sheet": lambda: blobs((60, 75), 2, 0.68),
    "porous volume": lambda: blobs((14, 19, 17), 1, 0.35),
    "inclusions": lambda: np.where(blobs((64, 51), 3, 0.3), 1e6, 1),
    "six decades": lambda: 10 ** np.random.default_rng(1).uniform(0, 6, (45, 50)),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_tortuosity_meets_each_tolerance_from_above(name, backend):
    k = SAMPLES[name]()
    spacing = (1.5, 1, 2)[: k.ndim]
    for axis in range(k.ndim):
        exact = effective_conductivity(k, axis, spacing)
        assert exact > 1e-3 * k[k > 0].min()
        for tolerance in 10.0 ** np.arange(-2, -11, -1):
            got = tortuosity(k, axis=axis, spacing=spacing, tolerance=tolerance, backend=backend)
            assert -1e-13 <= got.effective_conductivity / exact - 1 <= tolerance
            assert got.tortuosity_factor == pytest.approx(k.mean() / exact, rel=tolerance, abs=0)
            assert got.error <= tolerance


def test_connected_porosity_and_the_potential_leave_out_what_joins_neither_side(backend):
    pores = blobs((14, 19, 17), 1, 0.25)
    labels, _ = ndimage.label(pores)
    joined = pores & np.isin(labels, np.intersect1d(labels[:, 0], labels[:, -1]))
    assert 0 < joined.sum() < pores.sum()

    got = tortuosity(pores, axis="y", tolerance=1e-12, potential=True, backend=backend, verify=True)
    assert (got.porosity, got.connected_porosity) == (pores.mean(), joined.mean())
    ends = {"y-": ("dirichlet", 1), "y+": ("dirichlet", 0)}
    assert_close(got.potential, Network(pores.shape, joined, side=ends).solve(), 1e-5)
