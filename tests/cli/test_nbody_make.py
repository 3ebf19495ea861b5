"""pentad nbody make: its galaxies against their profiles, and against their own gravity."""

import numpy as np
import pytest
from resources import too_large_to_sanitize

SHARES = [0.1, 0.5, 0.9]


def make(pentad, model, n, *options):
    """The report and the rows."""
    report = pentad.json("nbody", "make", model, "-n", n, *options, "-o", "made.npy")
    return report, np.load(pentad.folder / "made.npy")


def components(report):
    """The rows of each component of one galaxy."""
    ends = np.cumsum([0, *report["components"].values()])
    return {
        name: slice(first, end)
        for name, first, end in zip(report["components"], ends, ends[1:], strict=False)
        if end > first
    }


def accelerations(pentad, name, softening):
    options = "--softening", softening, "--precision", "f32", "--backend", "cpu"
    pentad("nbody", "forces", name, *options, "-o", "forces.npy")
    return np.load(pentad.folder / "forces.npy")[:, :3]


def centred(rows, stars):
    """Positions and velocities about the stars, off which the halo's noise draws the origin."""
    return rows[:, 1:4] - np.median(rows[stars, 1:4], 0), rows[:, 4:] - rows[stars, 4:].mean(0)


def norm(vectors):
    return np.linalg.norm(vectors, axis=-1)


def tapered_hernquist_radii(length, cutoff):
    r = np.linspace(0, 5 * cutoff, 200_001)
    within = np.cumsum(r / (r + length) ** 3 * np.exp(-((r / cutoff) ** 2)))
    return np.interp(SHARES, within / within[-1], r)


def test_a_galaxy_has_the_profiles_that_were_asked_for(pentad):
    options = {"disc-mass": 5, "disc-length": 3, "disc-height": 0.45, "toomre-q": 2}
    options |= {"bulge-mass": 3, "bulge-length": 0.5, "softening": 0.2}
    options |= {"halo-mass": 40, "halo-length": 10, "halo-cutoff": 30}
    report, rows = make(pentad, "galaxy", 160_000, *(f"--{k}={v}" for k, v in options.items()))
    assert report["components"] == {"halo": 80_000, "disc": 50_000, "bulge": 30_000}
    halo, disc, bulge = components(report).values()
    assert [rows[part, 0].sum() for part in (halo, disc, bulge)] == pytest.approx([40, 5, 3])
    assert np.abs(rows[:, 0] @ rows[:, 1:]).max() < 1e-10

    x, v = centred(rows, bulge)
    for part, length, cutoff in (halo, 10, 30), (bulge, 0.5, 12.5):
        radii = tapered_hernquist_radii(length, cutoff)
        assert np.quantile(norm(x[part]), SHARES) == pytest.approx(radii, rel=0.04)
    x, v = x[disc], v[disc]
    radius = norm(x[:, :2])
    assert np.quantile(radius, SHARES) / 3 == pytest.approx([0.5318, 1.6783, 3.8897], rel=0.03)
    assert np.quantile(abs(x[:, 2]), SHARES) / 0.45 == pytest.approx(np.arctanh(SHARES), rel=0.04)

    # Toomre's Q, with the epicyclic frequency from the bodies' own rotation curve.
    outwards, spin = (x * v)[:, :2].sum(1) / radius, np.cross(x, v)[:, 2]
    ring, near = abs(radius / 7.5 - 1) < 0.1, abs(radius / 7.5 - 1) < 0.3
    slope, middle = np.polyfit(radius[near] - 7.5, spin[near], 1)
    kappa, surface_density = np.sqrt(2 * middle * slope / 7.5**3), 5 * np.exp(-2.5) / (18 * np.pi)
    assert outwards[ring].std() * kappa / (3.36 * surface_density) == pytest.approx(2, rel=0.06)


@pytest.mark.parametrize(
    "options",
    [(), ("--softening", 0.4), ("--bulge-mass", 0, "--halo-mass", 0, "--toomre-q", 1.2)],
    ids=str,
)
def test_each_part_of_a_galaxy_bears_its_own_weight(pentad, options):
    """The virial theorem holds for each component by itself."""
    report, rows = make(pentad, "galaxy", 24_000, *options)
    parts = components(report)
    a = accelerations(pentad, "made.npy", report["softening"])
    x, v = centred(rows, parts.get("bulge", parts["disc"]))
    for part in parts.values():
        noise = 1 / np.sqrt(part.stop - part.start)
        assert (v[part] ** 2).sum() == pytest.approx(-(x * a)[part].sum(), rel=3 * noise)

    # Vertically it holds in each ring of the disc, which takes the disc's own flattened field.
    disc = parts["disc"]
    rings = np.array_split(np.argsort(norm(x[disc, :2])) + disc.start, 3)
    for ring in rings:
        weight = -np.cov(x[ring, 2], a[ring, 2])[0, 1]
        assert v[ring, 2].var() == pytest.approx(weight, rel=0.1)


@too_large_to_sanitize
def test_a_galaxy_keeps_its_shape_for_a_rotation(pentad):
    report, before = make(pentad, "galaxy", 5000)
    parts = components(report)
    law = "--softening", report["softening"], "--precision", "f32", "--backend", "cpu"
    run = pentad.json(
        "nbody", "run", "made.npy", *law, "--dt", report["dt"], "--steps", 128, "-o", "end.npy"
    )
    assert abs(run["energy_error"]) < 1e-3

    def measures(rows):
        x, v = centred(rows, parts["bulge"])
        radii = [np.exp(np.log(norm(x[part])).mean()) for part in parts.values()]
        x, spins = x[parts["disc"]], np.cross(x, v)[parts["disc"]]
        inner = norm(x) < 2
        axis = spins[inner].sum(0) / norm(spins[inner].sum(0))  # The halo's grains tilt the disc.
        return [*radii, (spins @ axis / norm(x)).mean(), (x[inner] @ axis).std()]

    # 8 time units turn the disc once at its scale length. The bounds allow for so few bodies.
    changes = np.divide(measures(np.load(pentad.folder / "end.npy")), measures(before)) - 1
    assert (abs(changes) < [0.03, 0.04, 0.12, 0.04, 0.1]).all(), changes


@pytest.mark.parametrize("eccentricity", [0.8, 1, 2])
def test_a_merger_starts_on_its_orbit_with_its_discs_tilted(pentad, eccentricity):
    orbit = "--pericenter", 4, "--separation", 30, "--eccentricity", eccentricity
    angles = "--inclinations", "30,120", "--nodes", "0,-90"
    _, rows = make(pentad, "merger", 12_500, "--mass-ratio", 0.25, *orbit, *angles)
    assert np.abs(rows[:, 0] @ rows[:, 1:]).max() < 1e-10

    galaxies = rows[:10_000], rows[10_000:]
    assert [g[:, 0].sum() for g in galaxies] == pytest.approx([7.25, 7.25 / 4])
    first, second = (np.average(g[:, 1:], 0, g[:, 0]) for g in galaxies)
    x, v = np.split(second - first, 2)
    spin, mass = np.cross(x, v), 7.25 * 1.25
    assert (norm(x), x @ v < 0) == (pytest.approx(30), True)
    assert spin == pytest.approx([0, 0, np.sqrt(mass * 4 * (1 + eccentricity))])
    assert np.cross(v, spin) / mass - x / 30 == pytest.approx([eccentricity, 0, 0])

    axes = (0, -0.5, np.sqrt(0.75)), (-np.sqrt(0.75), 0, -0.5)
    for galaxy, axis, length in zip(galaxies, axes, (1, 0.5), strict=True):
        x, v = centred(galaxy[len(galaxy) // 2 : len(galaxy) * 9 // 10], slice(None))
        spin = np.cross(x, v).sum(0)
        assert spin / norm(spin) == pytest.approx(axis, abs=0.02)
        assert np.median(norm(x)) == pytest.approx(1.7 * length, rel=0.08)


def test_a_snapshot_of_a_merger_runs_as_it_is(pentad, h5py):
    made = pentad.json("nbody", "make", "merger", "-n", 400, "-o", "m.hdf5")
    with h5py.File(pentad.folder / "m.hdf5") as file:
        ids = [file[f"PartType{k}/ParticleIDs"][:] for k in (1, 2, 3)]
    assert [len(each) for each in ids] == [200, 160, 40]
    assert sorted(np.concatenate(ids)) == list(range(1, 401))
    run = pentad.json("nbody", "run", "m.hdf5", "--dt", made["dt"], "--steps", 16)
    assert (run["G"], run["softening"]) == (1, 0.1)
    assert abs(run["energy_error"]) < 1e-3


def test_the_solar_system_says_what_g_it_needs(pentad, h5py):
    pentad("nbody", "make", "pythagorean", "-o", "three.hdf5")
    assert pentad.json("nbody", "info", "three.hdf5")["G"] == 1
    told = pentad("nbody", "make", "outer-solar-system", "-o", "sun.npy", "-o", "sun.hdf5").stdout
    assert "--G 0.000295912208286" in told
    for source in ["sun.npy", "--G", "0.000295912208286"], ["sun.hdf5"]:
        energy = pentad.json("nbody", "forces", *source)["energy"]
        assert energy == pytest.approx(-3.215453183208e-8, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("model", "energy"),
    [("figure-eight", -1.287141991766), ("pythagorean", -769 / 60), ("kepler", -1 / 8)],
)
def test_the_plane_problems(pentad, model, energy):
    assert pentad.json("nbody", "make", model, "-o", "made.csv")["dimensions"] == 2
    assert pentad.json("nbody", "forces", "made.csv")["energy"] == pytest.approx(energy, rel=1e-12)


def test_the_hottest_disc_that_an_error_offers_is_made(pentad):
    command = "nbody", "make", "galaxy", "-n", 100, "--toomre-q"
    most = float(pentad.fails(*command, 9, status=2, says="so hot a disc").stderr.split()[-1])
    pentad(*command, most)
    pentad.fails(*command, most + 0.02, status=2, says="so hot a disc")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("disc -n 5", "use plummer, square, galaxy, merger, figure-eight"),
        ("galaxy", "galaxy needs -n"),
        ("figure-eight -n 3", "figure-eight takes no -n"),
        ("plummer -n 5 --halo-mass 1", "plummer takes no --halo-mass"),
        ("galaxy -n 5 --eccentricity 1", "galaxy takes no --eccentricity"),
        ("kepler --eccentricity 1", "--eccentricity is 1; use from 0 to below 1"),
        ("galaxy -n 5 --disc-height 0", "--disc-height is 0; use from 0.01 to 1"),
        ("merger -n 5 --inclinations 30", "--inclinations takes two angles"),
        ("merger -n 5 --eccentricity 0.5", "--separation is 24; use at most the orbit's apocentre"),
    ],
)
def test_mistakes_are_usage_errors(pentad, arguments, says):
    pentad.fails("nbody", "make", *arguments.split(), "-o", "out.npy", status=2, says=says)
