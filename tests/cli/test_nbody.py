"""pentad nbody, through the command."""

import gzip
import re

import numpy as np
import pytest
from PIL import Image
from resources import too_large_to_sanitize

TRIANGLE = np.array(
    [
        [3.0, 1.0, 3.0, 0.5, 0.1, 0.0, -0.2],
        [4.0, -2.0, -1.0, 0.0, 0.0, 0.3, 0.0],
        [5.0, 1.0, -1.0, -0.25, -0.1, 0.0, 0.4],
    ]
)
BOUNDS = {"f32": 2e-6, "f64": 1e-14}


def text_of(rows, separator=" "):
    return "".join(separator.join(repr(float(x)) for x in row) + "\n" for row in rows)


def direct_sum(bodies, gravity=1.0, softening=0.0):
    """Accelerations and potential, (n, 4), and the sum of the accelerations' magnitudes."""
    m, x = bodies[:, 0].astype(np.longdouble), bodies[:, 1:4].astype(np.longdouble)
    d = x[None] - x[:, None]
    r2 = (d * d).sum(2) + softening**2
    np.fill_diagonal(r2, np.inf)
    terms = gravity * (m / r2**1.5)[..., None] * d
    potential = -gravity * (m / np.sqrt(r2)).sum(1)
    return np.column_stack([terms.sum(1), potential]), np.sqrt((terms**2).sum(2)).sum(1)


def forces_of(pentad, path, *options, **keywords):
    result = pentad.json("nbody", "forces", path, "-o", "forces.npy", *options, **keywords)
    return result, np.load(pentad.folder / "forces.npy")


def run(pentad, path, *options):
    result = pentad.json("nbody", "run", path, "-o", "end.npy", *options)
    return result, np.load(pentad.folder / "end.npy")


@pytest.fixture
def triangle(tmp_path):
    np.save(tmp_path / "triangle.npy", TRIANGLE)
    return "triangle.npy"


# ---- Real files ----


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("nbabel_input16.txt", 16, [1.45964093, 0.2002363628, -4.300153497]),
        ("nbabel_input128.txt", 128, [-1.21258915, -0.2444216957, -0.1688820705]),
        ("nbabel_input1k.txt", 1024, [-0.6274302444, 0.2806063389, -0.2828913905]),
    ],
)
def test_nbabel_clusters(pentad, data, backend, name, count, first):
    result, forces = forces_of(pentad, data / "nbody" / name, "--backend", backend, "--verify")
    assert (result["backend"], result["verify"]["passed"]) == (backend, True)
    assert forces.shape == (count, 4)
    assert result["kinetic_energy"] == pytest.approx(0.25, abs=1e-10)
    assert result["potential_energy"] == pytest.approx(-0.5, abs=1e-10)
    assert forces[0, :3] == pytest.approx(first, abs=1e-8)


@pytest.mark.parametrize("precision", BOUNDS)
@too_large_to_sanitize
def test_dubinski_galaxies(pentad, data, tuned_backend, precision):
    options = ["--softening", 0.025, "--precision", precision, "--backend", tuned_backend]
    result, forces = forces_of(pentad, data / "nbody/dubinski.tab.gz", *options, "--verify")
    assert result["bodies"] == 81920
    assert result["verify"]["error"] <= BOUNDS[precision]
    assert result["kinetic_energy"] == pytest.approx(28.6702866722, abs=1e-10)

    # Rounding coordinates near 19 to float32 moves them by 1e-6, beside neighbours 0.03 away.
    energy, acceleration = {"f64": (1e-10, 1e-10), "f32": (1e-5, 1e-4)}[precision]
    assert result["potential_energy"] == pytest.approx(-48.5382554164, abs=energy)
    first = [-0.3018166924, -0.4190176691, 0.2868364556]
    assert forces[0, :3] == pytest.approx(first, abs=acceleration)


def test_com4521_example(pentad, data, backend):
    path, options = data / "nbody/com4521_example.nbody", ["--preset", "com4521"]
    options += ["--backend", backend]
    _, forces = forces_of(pentad, path, *options)
    first = [[0.072333331, 0.123438335], [0.565686217, -0.014385841], [-0.782686209, -0.355929163]]
    assert forces[:, :2] == pytest.approx(np.array(first), abs=1e-9)

    options += ["--steps", 100, "--density", 4, "-o", "density=map.npy", "--verify"]
    result, end = run(pentad, path, *options)
    last = [[0.532677488, 0.553413714], [0.480211614, 0.562605457], [0.642755923, 0.609153400]]
    assert end[:, 1:3] == pytest.approx(np.array(last), abs=1e-9)
    assert end[:, 0].tolist() == [1, 1 / 3, 1 / 3]
    activity = np.zeros((4, 4))
    activity.flat[[9, 10]] = 4 / 3, 8 / 3
    assert np.load(pentad.folder / "map.npy") == pytest.approx(activity)
    assert np.array(result["density"]) == pytest.approx(activity)
    assert (result["integrator"], result["verify"]["passed"]) == ("euler", True)


# ---- Forces and runs ----


@pytest.mark.parametrize("precision", BOUNDS)
def test_a_sun_and_its_dust_in_si_units(pentad, backend, precision):
    bodies = np.random.default_rng(1).normal(size=(300, 7)) * 1.5e11
    bodies[:, 0] = 1e-15
    bodies[40, 0] = 1.989e30
    bodies = bodies.astype(np.float32)
    np.save(pentad.folder / "dust.npy", bodies)
    options = ["--G", 6.6743e-11, "--precision", precision, "--backend", backend]
    _, forces = forces_of(pentad, "dust.npy", *options)

    exact, magnitudes = direct_sum(bodies, 6.6743e-11)
    misses = np.sqrt(((forces - exact)[:, :3] ** 2).sum(1))
    assert (misses / magnitudes).max() <= BOUNDS[precision]
    assert np.abs(forces[:, 3] / exact[:, 3] - 1).max() <= BOUNDS[precision]


@pytest.mark.parametrize("integrator", ["leapfrog", "euler", "symplectic-euler"])
def test_steps_and_maps_match_numpy(pentad, backend, integrator):
    bodies = np.random.default_rng(2).uniform(size=(40, 7))
    np.save(pentad.folder / "start.npy", bodies)
    options = ["--dt", 0.05, "--steps", 6, "--softening", 0.5, "--G", 0.3, "--backend", backend]
    options += ["--density", 3, "--box", "0,1.5,-0.5,1", "-o", "density-sum=sum.npy"]
    result, end = run(pentad, "start.npy", "--integrator", integrator, *options)

    def kick(dt):
        return dt * direct_sum(bodies, 0.3, 0.5)[0][:, :3].astype(float)

    def shares():
        x, y, box = bodies[:, 1], bodies[:, 2], [(-0.5, 1), (0, 1.5)]
        return np.histogram2d(y, x, 3, box, weights=bodies[:, 0] / bodies[:, 0].sum())[0]

    summed = 0
    for _ in range(6):
        change = kick(0.025 if integrator == "leapfrog" else 0.05)
        bodies[:, 1:4] += 0.05 * (bodies[:, 4:] + (0 if integrator == "euler" else change))
        bodies[:, 4:] += change + (kick(0.025) if integrator == "leapfrog" else 0)
        summed += shares()
    assert end == pytest.approx(bodies, abs=1e-13)
    assert np.array(result["density"]) == pytest.approx(shares(), abs=1e-14)
    assert np.load(pentad.folder / "sum.npy") == pytest.approx(summed, abs=1e-14)
    assert (result["steps"], result["time"]) == (6, pytest.approx(0.3))
    assert result["energy_error"] == pytest.approx(
        abs(result["energy"] / result["initial_energy"] - 1)
    )


def test_options_override_the_preset(pentad, triangle):
    options = ["--preset", "com4521", "--steps", 1, "--G", 2, "--integrator", "leapfrog"]
    result, _ = run(pentad, triangle, *options)
    assert [result[key] for key in ("G", "softening", "dt")] == [2, 2, 0.01]
    assert result["integrator"] == "leapfrog"


def test_a_run_goes_on_from_its_table_with_the_same_bits(pentad, triangle):
    _, whole = run(pentad, triangle, "--dt", 0.01, "--steps", 20)
    pentad("nbody", "run", triangle, "--dt", 0.01, "--steps", 9, "-o", "half.csv")
    _, resumed = run(pentad, "half.csv", "--dt", 0.01, "--steps", 11)
    assert np.array_equal(whole, resumed)


def test_pictures_and_readable_lines(pentad):
    pentad("nbody", "make", "plummer", "-n", 500, "-o", "cluster.npy")
    options = ["--dt", 0.01, "--steps", 5, "--density", 32]
    pictures = ["-o", "density=last.png", "-o", "density-sum=sum.svg"]
    done = pentad("nbody", "run", "cluster.npy", *options, *pictures)
    assert "500 bodies in 3D" in done.stdout
    assert "--box sets another" in done.stdout
    assert len(Image.open(pentad.folder / "last.png").getcolors()) > 2
    assert "summed over the steps" in (pentad.folder / "sum.svg").read_text()


def test_an_empty_map_is_black(pentad, triangle):
    options = ["--dt", 1, "--steps", 0, "--density", 20, "--box", "50,60"]
    pentad("nbody", "run", triangle, *options, "-o", "density=empty.png")
    assert np.array(Image.open(pentad.folder / "empty.png").convert("RGB")).max() < 10


def test_a_box_may_be_written_with_colons(pentad, triangle):
    result, _ = run(pentad, triangle, "--dt", 1, "--steps", 0, "--density", 1, "--box", "-2:2")
    assert result["density"] == [[pytest.approx(9 / 12)]]


def test_verification_without_a_step_claims_none(pentad, triangle):
    output = pentad("nbody", "run", triangle, "--dt", 1, "--steps", 0, "--verify").stdout
    assert "unmoved bodies checked: 3" in output
    assert "last step" not in output


def test_the_usage_line_has_what_a_run_needs(pentad):
    assert "run BODIES --until T" in pentad("nbody", "run", "--help").stdout


def test_made_bodies_depend_on_the_seed_alone(pentad):
    def make(model, seed):
        pentad("nbody", "make", model, "-n", 1000, "--seed", seed, "-o", "made.npy")
        return np.load(pentad.folder / "made.npy")

    square = make("square", 3)
    assert np.all(square[:, 0] == 1e-3)
    assert np.all((square[:, 1:3] >= 0) & (square[:, 1:3] < 1))
    assert not square[:, 3:].any()
    assert np.array_equal(make("plummer", 3), make("plummer", 3))
    assert not np.array_equal(make("plummer", 3), make("plummer", 4))
    assert forces_of(pentad, "made.npy")[0]["energy"] == pytest.approx(-0.25, abs=0.03)


def test_the_example(pentad):
    output = pentad.example("nbody")
    grid = np.array(re.findall(r"\d+\.\d{3}\b", output)[:9], float).reshape(3, 3)
    assert 990 < grid.sum() <= 1000.01
    assert grid.argmax() == 4
    assert "speed-up" in output


# ---- Files ----


@pytest.mark.parametrize(
    "text",
    [
        text_of(TRIANGLE),
        "# m x1 x2 x3 v1 v2 v3\n" + text_of(TRIANGLE),
        "# three bodies\r\n" + text_of(TRIANGLE, ",").replace("\n", "\r\n"),
        "".join("-1 " + line + "\n" for line in text_of(TRIANGLE).splitlines()),
        "VZ;Vy;vx;z (kpc);y (kpc);x (kpc);Mass\n"
        + text_of(TRIANGLE[:, ::-1], ";").replace(".", ","),
        "name,m,x,y,z,vx,vy,vz\n,,,,,,,\n"
        + "".join("star," + line + "\n" for line in text_of(TRIANGLE, ",").splitlines()),
    ],
    ids=["plain", "numbered", "commented", "nbabel", "spreadsheet", "named"],
)
def test_table_layouts(pentad, text):
    (pentad.folder / "bodies.gz").write_bytes(gzip.compress(text.encode()))
    assert np.array_equal(run(pentad, "bodies.gz", "--dt", 1, "--steps", 0)[1], TRIANGLE)


@pytest.mark.parametrize(
    "header",
    [
        "x_kpc,y_kpc,z_kpc,vx_kms,vy_kms,vz_kms,mass_msun",
        "id,x_kpc,y_kpc,z_kpc,vx_kms,vy_kms,vz_kms,mass_msun",
        "mass_kg,x_m,y_m,vx_ms,vy_ms",
        "m,x,y,z_kpc",
        "mass,x,y,z,vx_km_s,vy_km_s,vz_km_s,name",
        "name,mass_kg,x_m,y_m,z_m",
        "id,radius,mass_kg,x_m,y_m",
        "err_x,x_km,y_km,z_km,mass",
    ],
)
def test_names_with_units(pentad, header):
    places = {"mass": 0, "m": 0, "x": 1, "y": 2, "z": 3, "vx": 4, "vy": 5, "vz": 6}
    words = [heading.split("_")[0] for heading in header.split(",")]
    expected, lines = np.zeros_like(TRIANGLE), [header]
    for body, kept in zip(TRIANGLE, expected, strict=True):
        cells = []
        for word in words:
            if word in places:
                kept[places[word]] = body[places[word]]
            cells.append("Sun" if word == "name" else body[places[word]] if word in places else 9)
        lines.append(",".join(map(str, cells)))
    (pentad.folder / "bodies.csv").write_text("\n".join(lines) + "\n")
    result, bodies = run(pentad, "bodies.csv", "--dt", 1, "--steps", 0)
    assert np.array_equal(bodies, expected)
    assert any("no unit is converted" in note for note in result["notes"])


def test_a_plane_at_rest_from_standard_input(pentad):
    result, forces = forces_of(pentad, "-", stdin="x,y,mass\n0,0,1\n2,0,4\n")
    assert result["dimensions"] == 2
    assert "at rest" in result["notes"][0]
    assert forces.tolist() == [[1, 0, 0, -2], [-0.25, 0, 0, -0.5]]


def test_empty_com4521_fields_take_their_defaults(pentad):
    (pentad.folder / "in.txt").write_text(",,,,\n0.5f, , 2.0f, ,\n\n , , , , \n,,,,7\n")
    result, bodies = run(pentad, "in.txt", "--preset", "com4521", "--steps", 0, "--seed", 5)
    pentad("nbody", "make", "square", "-n", 4, "--seed", 5, "-o", "square.npy")
    expected = np.load(pentad.folder / "square.npy")
    expected[1, [1, 4]], expected[3, 0] = (0.5, 2), 7
    assert np.array_equal(bodies, expected)
    assert any("--seed 5" in note for note in result["notes"])


def test_a_com4521_file_may_have_no_number_at_all(pentad):
    (pentad.folder / "in.nbody").write_text("# x, y, vx, vy, mass\n" + ",,,,\n" * 3)
    _, bodies = run(pentad, "in.nbody", "--preset", "com4521", "--steps", 0)
    assert bodies[:, 0].tolist() == [1 / 3] * 3


def test_a_com4521_file_may_leave_whole_columns_empty(pentad):
    (pentad.folder / "in.nbody").write_text("0.1,0.2,,,\n0.3,0.4,,,\n")
    _, bodies = run(pentad, "in.nbody", "--preset", "com4521", "--steps", 0)
    assert bodies[:, :3].tolist() == [[0.5, 0.1, 0.2], [0.5, 0.3, 0.4]]


def test_no_bodies_and_one(pentad):
    for count in (0, 1):
        np.save(pentad.folder / "few.npy", np.ones((count, 7), ">i2"))
        assert forces_of(pentad, "few.npy", "--verify")[1].tolist() == [[0] * 4] * count
        end = run(pentad, "few.npy", "--dt", 1, "--steps", 2, "--density", 2, "--verify")[1]
        assert end.tolist() == [[1, 3, 3, 3, 1, 1, 1]] * count


# ---- Bad input ----


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("1 0 0 0 0 0 0\n# note\n1 1 nan 0 0 0 0\n", ["line 3", "position y is NaN"]),
        ("1 0 0 0 0 0 0\n1 1 0 0 inf 0 0\n", ["line 2", "velocity vx is infinite"]),
        ("1 0 0 0 0 0 0\n-1 1 0 0 0 0 0\n", ["line 2", "mass is negative"]),
        ("1 0 0 0 0 0 0\n1 1 0 0\n", "line 2"),
        ("1,0,0,0,0,0,0\n1,1,,0,0,0,0\n", "line 2"),
        ("1 0 0 0\n1 1 0 0\n", "4 columns"),
        ("0.5 0 0 0 0 0 0 1\n1e-3 1 0 0 0 0 0 2\n", "8 columns"),
        ("1e-3 0 0 0 0 0 0 1\n1e-3 1 0 0 0 0 0 2\n", "8 columns"),
        ("x,y,z,weight\n0,0,0,1\n1,0,0,1\n", "named mass"),
        ("m,x,y,z,vx,vy\n1,0,0,0,0,0\n1,1,0,0,0,0\n", "named vz"),
        ("m,x,y,z,u,v,w\n1,0,0,0,1,0,0\n1,1,0,0,0,1,0\n", "may be velocities"),
        ("a,b,c,d,e,f,mass\n1,0,0,0,1,0,1\n1,1,0,0,0,1,1\n", "named x"),
        ("a,b,c,d,e,f,g\n1,0,0,0,1,0,1\n1,1,0,0,0,1,1\n", "named mass"),
        ("x,y,vx,vy,mass_ratio\n0,0,0,0,1\n1,0,0,0,1\n", "named mass"),
        ("mass,x,y,u,v\n1,0,0,0,1\n1,1,0,0,1\n", ["(u, v)", "velocities"]),
        ("m,x,y,height\n1,0,0,0\n1,1,0,2\n", ["(height)", "may be z"]),
        ("m,x,y,vx,vy,z_ft\n1,0,0,0,0,0\n1,1,0,0,0,2\n", ["(z_ft)", "may be z"]),
        ("name,m,x,y,z,u,v,w\nSun,1,0,0,0,1,0,0\nIo,1,1,0,0,0,1,0\n", "(u, v, w)"),
        ("", "empty"),
    ],
)
def test_bad_tables(pentad, text, says):
    (pentad.folder / "bad.txt").write_text(text)
    pentad.fails("nbody", "forces", "bad.txt", "-o", "out.npy", says=says)


def test_bad_arrays(pentad, triangle):
    for array, says in [(TRIANGLE.T, "(7, 3)"), (TRIANGLE * 1j, "complex"), (-TRIANGLE, "row 0")]:
        np.save(pentad.folder / "bad.npy", array)
        pentad.fails("nbody", "forces", "bad.npy", "-o", "out.npy", says=["bad.npy", says])
    (pentad.folder / "cut.npy").write_bytes((pentad.folder / triangle).read_bytes()[:-8])
    pentad.fails("nbody", "forces", "cut.npy", "-o", "out.npy", says="cut.npy")
    pentad.fails("nbody", "forces", "absent.npy", "-o", "out.npy", says="absent.npy")


def test_two_bodies_at_one_point(pentad, backend):
    np.save(pentad.folder / "twins.npy", TRIANGLE[[0, 1, 2, 1]])
    options = ["twins.npy", "--backend", backend, "-o", "out.npy"]
    says = ["twins.npy", "bodies 1 and 3", "softening"]
    pentad.fails("nbody", "forces", *options, says=says)
    pentad.fails("nbody", "run", *options, "--dt", 1, "--steps", 1, says=says)
    pentad("nbody", "forces", *options, "--softening", 0.1, "--verify")


def test_jobs_too_large(pentad):
    pentad.fails("nbody", "make", "plummer", "-n", "1e15", "-o", "out.npy", says="memory")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ([], "--dt"),
        (["--dt", 0], "--dt"),
        (["--dt", 1, "--softening", -1], "--softening"),
        (["--dt", 1, "--smooth", 1], "--density"),
        (["--dt", 1, "--density", 2, "--box", "1,2,3"], "--box"),
        (["--dt", 1, "--density", 2, "--box", "0:1:4"], "MIN,MAX for both"),
        (["--dt", 1, "--density", 2, "--box", "0,1,0,1,2"], "MIN,MAX for both"),
        (["--dt", 1, "--density", 2, "--box", "0,x"], "MIN,MAX for both"),
        (["--dt", 1, "--density", 2, "--box", "0,1,1,1"], "in y"),
    ],
)
def test_bad_usage(pentad, triangle, options, says):
    pentad.fails("nbody", "run", triangle, "--steps", 1, *options, status=2, says=says)
