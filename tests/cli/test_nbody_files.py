"""Real files of bodies, the columns of tables, and the force law that a file brings."""

import numpy as np
import pytest
from resources import too_large_to_sanitize
from snapshot_files import BODIES, GADGET_G, IDS, TYPES, contents, noted, tipsy_bytes

EACH = np.linspace(0.1, 0.9, len(BODIES))


def spline_field(points, bodies, softenings):
    """Rows of acceleration and potential. `softenings` are those of each pair."""
    d = bodies[None, :, 1:4] - points[:, None]
    r, h = np.linalg.norm(d, axis=2), 2.8 * softenings
    u = np.where(r > 0, r, np.inf) / h
    with np.errstate(invalid="ignore"):
        force = [
            32 / 3 - 192 * u**2 / 5 + 32 * u**3,
            64 / 3 - 48 * u + 192 * u**2 / 5 - 32 * u**3 / 3 - 1 / (15 * u**3),
        ]
        energy = [
            -14 / 5 + 16 * u**2 / 3 - 48 * u**4 / 5 + 32 * u**5 / 5,
            -16 / 5 + 1 / (15 * u) + 32 * u**2 / 3 - 16 * u**3 + 48 * u**4 / 5 - 32 * u**5 / 15,
        ]
    f = np.select([u < 0.5, u < 1], force, 1 / u**3) / h**3
    p = np.select([u < 0.5, u < 1], energy, -1 / u) / h
    return np.column_stack([((bodies[:, 0] * f)[..., None] * d).sum(1), p @ bodies[:, 0]])


def forces_of(pentad, path, *options):
    result = pentad.json("nbody", "forces", path, "-o", "forces.npy", *options)
    return result, np.load(pentad.folder / "forces.npy")


@pytest.fixture
def labelled(tmp_path):
    """With the ids in floating point, as numpy.savetxt leaves them."""
    columns = np.column_stack([IDS, TYPES, BODIES, EACH])
    np.savetxt(tmp_path / "labelled.txt", columns, header="ID Type mass x y z vx vy vz eps")
    return "labelled.txt"


# ---- Real files ----

GALAXY, KING, BONSAI = "gadget4_galaxy_000.hdf5", "king_soft.tipsy", "model3_child_compact.tipsy"


@pytest.fixture
def real(data, request):
    def path_of(name):
        if name == GALAXY:
            request.getfixturevalue("h5py")
        return data / "nbody" / name

    return path_of


@pytest.mark.parametrize(
    ("name", "count", "mass", "kinetic"),
    [
        ("dubinski.tab.gz", 81920, 35.4790137856, "28.6702866722"),
        (GALAXY, 60000, 46.5039422852, "420817.0329"),
        (KING, 36000, 25.0540638808, "32.6558044105"),
        (BONSAI, 22000, 97.2780901939, "411.732719196"),
        ("nbabel_input1k.txt", 1024, 1, "0.25"),
        ("nbabel_input128.txt", 128, 1, "0.25"),
        ("nbabel_input16.txt", 16, 1, "0.25"),
    ],
)
def test_counts_masses_and_kinetic_energies(pentad, real, name, count, mass, kinetic):
    info = pentad.json("nbody", "info", real(name))
    assert info["bodies"] == count
    assert info["mass"] == pytest.approx(mass, abs=1e-10)
    assert f"{info['kinetic_energy']:.12g}" == kinetic
    assert info["has_ids"] == (name in (GALAXY, BONSAI))


@too_large_to_sanitize
@pytest.mark.parametrize(
    ("name", "softening", "potential", "first"),
    [
        (GALAXY, 0.4, -17.1391077245, [2.425326626e-5, -1.525347941e-4, 2.584663329e-3]),
        (KING, 0.01, -64.9310997745, [-0.1860990383, 0.1932280552, 0.3388757792]),
        (BONSAI, 0.05, -826.363864124, [-4.523619865, 9.990909699, 7.622820219]),
    ],
)
def test_plummer_forces(pentad, real, tuned_backend, name, softening, potential, first):
    law = ["--G", 1, "--softening", softening, "--kernel", "plummer"]
    result, forces = forces_of(pentad, real(name), *law, "--backend", tuned_backend)
    assert f"{result['potential_energy']:.12g}" == str(potential)
    assert [float(f"{a:.10g}") for a in forces[0, :3]] == first


@too_large_to_sanitize
def test_the_king_model_brings_its_own_law(pentad, real, tuned_backend):
    result, _ = forces_of(pentad, real(KING), "--backend", tuned_backend)
    assert result["potential_energy"] == pytest.approx(-64.8473255644, abs=1e-10)
    assert [result[f"{key}_from"] for key in ["G", "softening", "kernel"]] == ["file"] * 3


def test_the_king_model_spins(pentad, real):
    spin = pentad.json("nbody", "info", real(KING))["angular_momentum"]
    assert spin == pytest.approx([0.74052117, 0.23431466, -0.02777269], abs=1e-8)


def test_the_galaxies_types_and_units(pentad, real):
    info = pentad.json("nbody", "info", real(GALAXY))
    assert [
        (t["type"], t["bodies"], t["mass_range"], t["softening_range"]) for t in info["types"]
    ] == [
        (1, 40000, [0.0010463387006893754] * 2, [1, 1]),
        (2, 20000, [0.00023251971288118511] * 2, [0.4, 0.4]),
    ]
    assert info["G"] == pytest.approx(GADGET_G, rel=1e-15) == pytest.approx(43018.7, abs=0.05)
    assert "kpc, 1e+10 solar masses, 1 km/s" in pentad("nbody", "info", real(GALAXY)).stdout
    table = pentad("nbody", "convert", real(GALAXY), "-o", "-").stdout
    assert table.splitlines()[1].endswith(",6566,1,1")


def test_the_bonsai_example_survives_hdf5(pentad, real, h5py):
    pentad("nbody", "convert", real(BONSAI), "-o", "between.hdf5")
    pentad("nbody", "convert", "between.hdf5", "--byte-order", "little", "-o", "back.tipsy")
    with h5py.File(pentad.folder / "between.hdf5") as file:
        assert sorted(file["PartType4/ParticleIDs"][:]) == list(range(10**8, 10**8 + 2000))
    original = real(BONSAI).read_bytes()
    assert (pentad.folder / "back.tipsy").read_bytes() == original[:28] + bytes(4) + original[32:]


# ---- Tables and arrays ----


@pytest.mark.parametrize("name", ["out.csv", "out.txt"])
def test_a_table_keeps_ids_types_and_softenings(pentad, labelled, name):
    assert not noted(pentad.json("nbody", "convert", labelled, "-o", name), "leaves out")
    _, found = contents(pentad, name)
    assert np.array_equal(found.pop("bodies"), BODIES)
    assert found == {"id": list(IDS), "type": list(TYPES), "softening": list(EACH)}


@pytest.mark.parametrize(("ids", "kept"), [([2**64 - 1, 0], True), ([-1, -1], False)])
def test_ids_of_a_table(pentad, ids, kept):
    (pentad.folder / "in.csv").write_text("id,m,x,y\n{},1,0,0\n{},1,1,0\n".format(*ids))
    assert contents(pentad, "in.csv")[1].get("id") == (ids if kept else None)


def test_nbabel_ids(pentad):
    np.savetxt(pentad.folder / "in.txt", np.column_stack([IDS, BODIES]))
    assert contents(pentad, "in.txt")[1]["id"] == list(IDS)


def test_ids_and_types_that_are_names(pentad):
    (pentad.folder / "in.csv").write_text("id,type,m,x,y\n1,star,1,0,0\nIo,moon,1e-8,1,0\n")
    info, found = contents(pentad, "in.csv")
    assert list(found) == ["bodies"]
    assert noted(info, "line 3: the id is not")
    assert noted(info, "line 2: the type is not")


def test_what_an_array_or_a_table_leaves_out(pentad):
    (pentad.folder / "in.tipsy").write_bytes(tipsy_bytes(phi=IDS))
    result = pentad.json("nbody", "convert", "in.tipsy", "--G", 2, "-o", "a.npy", "-o", "t.csv")
    assert np.array_equal(np.load(pentad.folder / "a.npy"), BODIES)
    rest = "the spline kernel, G = 2, the time 0.5;"
    assert noted(result, f".npy leaves out the ids, the types, the softenings, {rest}")
    assert noted(result, f"a table leaves out {rest}")


def test_convert_keeps_some_types(pentad, labelled):
    _, found = contents(pentad, labelled, "--types", "disk,4")
    assert np.array_equal(found.pop("bodies"), BODIES[4:])
    assert found == {"id": list(IDS[4:]), "type": list(TYPES[4:]), "softening": list(EACH[4:])}
    pentad.fails("nbody", "convert", labelled, "--types", "gas", "-o", "o.npy", says="no bodies of")
    pentad.fails("nbody", "convert", labelled, status=2, says="needs -o FILE")


def test_info_sums_the_bodies(pentad, labelled):
    info = pentad.json("nbody", "info", labelled)
    m, x, v = BODIES[:, 0], BODIES[:, 1:4], BODIES[:, 4:]
    assert info["extent"] == np.column_stack([x.min(0), x.max(0)]).tolist()
    assert info["center_of_mass"] == pytest.approx(m @ x / m.sum(), abs=1e-14)
    assert info["momentum"] == pytest.approx(m @ v, abs=1e-14)
    assert [t["mass"] for t in info["types"]] == [m[kind == TYPES].sum() for kind in (1, 2, 4)]
    assert [t["name"] for t in info["types"]] == ["halo", "disc", "star"]


# ---- The force law ----


@pytest.mark.parametrize(
    ("softening", "expected"),
    [
        (None, EACH),
        ("0.5", np.full(9, 0.5)),
        ("disc=0.5", np.where(TYPES == 2, 0.5, EACH)),
        ("1=0.75,0.25", np.where(TYPES == 1, 0.75, 0.25)),
    ],
)
def test_spline_forces_with_each_choice_of_softening(pentad, labelled, softening, expected):
    options = ["--softening", softening] if softening else []
    result, forces = forces_of(pentad, labelled, "--kernel", "spline", *options, "--verify")
    exact = spline_field(BODIES[:, 1:4], BODIES, np.maximum.outer(expected, expected))
    assert forces == pytest.approx(exact, abs=1e-13)
    assert (result["least_softening"], result["largest_softening"]) == (
        min(expected),
        max(expected),
    )
    origins = [result[f"{key}_from"] for key in ["G", "softening", "kernel"]]
    assert origins == ["default", "option" if softening else "file", "option"]


def test_the_law_is_reported_and_recorded(pentad):
    (pentad.folder / "in.tipsy").write_bytes(tipsy_bytes())
    options = ["--dt", 0.01, "--steps", 1, "--softening", 0.25, "-o", "end.tipsy"]
    output = pentad("nbody", "run", "in.tipsy", *options).stdout
    assert "G = 1, spline softening 0.25" in output
    assert "G from the file, softening from --softening, kernel from the file" in output
    assert pentad.json("nbody", "info", "end.tipsy")["softening"] == pytest.approx(0.25, rel=1e-7)


@pytest.mark.parametrize(
    ("table", "softening", "status", "says"),
    [
        ("m,x,y,type\n1,0,0,1\n", "-1", 2, "a length of 0 or more"),
        ("m,x,y,type\n1,0,0,1\n", "halo=1,dark=2", 2, "one for each type"),
        ("m,x,y,type\n1,0,0,1\n", "dust=1", 2, "there is no type 'dust'"),
        ("m,x,y,type\n1,0,0,1\n", "disc=1", 1, "no softening for its bodies of type 1 (halo)"),
        ("m,x,y\n1,0,0\n", "halo=1", 1, "has no types"),
        ("m,x,y,eps\n1,0,0,-2\n", "1", 1, "line 2: the softening is negative"),
    ],
)
def test_a_bad_softening(pentad, table, softening, status, says):
    arguments = ["nbody", "forces", "-", "--softening", softening]
    pentad.fails(*arguments, stdin=table, status=status, says=says)


def test_forces_in_a_table_have_the_ids(pentad, labelled):
    header, *rows = pentad("nbody", "forces", labelled, "-o", "-").stdout.splitlines()
    assert header == "ax,ay,az,potential,id"
    assert [int(row.split(",")[-1]) for row in rows] == list(IDS)


# ---- The field at points ----


@pytest.mark.parametrize("name", ["points.npy", "points.txt", "points.csv"])
def test_the_field_at_points(pentad, labelled, backend, name):
    points = np.random.default_rng(2).normal(size=(20, 3))
    np.save(pentad.folder / "points.npy", points)
    np.savetxt(pentad.folder / "points.txt", points)
    np.savetxt(pentad.folder / "points.csv", points[:, ::-1], delimiter=",", header="z,y,x")
    options = ["--kernel", "spline", "--points", name, "--backend", backend, "--verify"]
    result, field = forces_of(pentad, labelled, *options)
    assert field == pytest.approx(spline_field(points, BODIES, EACH), abs=1e-13)
    assert (result["points"], result["verify"]["passed"]) == (20, True)


@pytest.mark.parametrize(
    ("points", "expected"), [("3 4\n", [-0.6, -0.8, 0, -5]), ("3 0 4\n", [-0.6, 0, -0.8, -5])]
)
def test_points_in_and_off_the_bodies_plane(pentad, points, expected):
    (pentad.folder / "sun.csv").write_text("m,x,y\n25,0,0\n")
    (pentad.folder / "points.txt").write_text(points)
    assert forces_of(pentad, "sun.csv", "--points", "points.txt")[1][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("points", "says"),
    [
        ("1 2 3 5\n", "has 4 columns without names"),
        ("u,v\n1,2\n", "name the points' columns"),
        ("1 2\n3 nan\n", "line 2: y is nan"),
    ],
)
def test_bad_points(pentad, labelled, points, says):
    pentad.fails("nbody", "forces", labelled, "--points", "-", stdin=points, says=says)
