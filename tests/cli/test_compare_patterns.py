"""Plants each fault in real results of each engine, and reads the diagnosis."""

import json

import numpy as np
import pytest
from conftest import Command

# A command, without its -o or --compare.
JOBS = {
    "image": "beamform image wires.npy --fs 20MHz --fc 5MHz --pitch 0.308mm --c 1540 --angles 0 "
    "--x -12mm:12mm:100 --z 8mm:52mm:150",
    "forces": "nbody forces bodies.npy --softening 0.01",
    "bodies": "nbody run bodies.npy --softening 0.01 --dt 0.01 --steps 2",
    "density": "nbody run bodies.npy --softening 0.01 --dt 0.01 --steps 1 --density 100",
    "sweeps": "laplace relax plate.npy --sweeps 3",
    "volume": "laplace solve --conductivity rock.npy --side x-=dirichlet:1 --side x+=dirichlet:2",
    "counts": "qtm bin points.npy --level 4",
    "ids": "qtm index points.npy --level 29",
    "sums": "reduce sum frames.npy --axis 0",
    "spectrum": "reduce mean iq.npy --axis 0",
}
GRIDS = ["image", "sweeps", "volume", "sums"]
LISTS = ["forces", "bodies", "ids", "spectrum"]
FLOATS = [*GRIDS, "forces", "bodies", "spectrum"]
COMPLEX = ["image", "spectrum"]
ALL = [*GRIDS, *LISTS, "counts"]


class Results:
    def __init__(self, folder):
        self.folder, self.pentad, self.known = folder, Command(folder), {}
        rng = np.random.default_rng(11)
        self.pentad("beamform", "simulate", "-o", "wires.npy")
        echoes = np.load(folder / "wires.npy")
        speckle = rng.standard_normal(echoes.shape, np.float32) * echoes.std()
        np.save(folder / "wires.npy", echoes + speckle)
        self.pentad("nbody", "make", "plummer", "-n", 1000, "-o", "bodies.npy")
        np.save(folder / "plate.npy", rng.random((100, 150), np.float32))
        np.save(folder / "rock.npy", np.exp(rng.standard_normal((20, 36, 52))))
        latitudes = np.degrees(np.arcsin(rng.uniform(-1, 1, 5000)))
        np.save(folder / "points.npy", np.c_[latitudes, rng.uniform(-180, 180, 5000)])
        np.save(folder / "frames.npy", rng.standard_normal((50, 100, 100), np.float32))
        np.save(folder / "iq.npy", rng.standard_normal((50, 2000), np.float32).view(np.complex64))

    def named(self, job, file):
        return f"density={file}" if job == "density" else file

    def right(self, job):
        if job not in self.known:
            self.pentad(*JOBS[job].split(), "-o", self.named(job, "right.npy"))
            self.known[job] = np.load(self.folder / "right.npy").squeeze()
        return self.known[job].copy()

    def compare(self, job, mine):
        np.save(self.folder / "mine.npy", mine)
        done = self.pentad.run(
            *JOBS[job].split(), "--compare", self.named(job, "mine.npy"), "--json"
        )
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)["compare"]
        assert done.returncode == (0 if report["passed"] else 3)
        return report

    def expect(self, job, mine, name, evidence=""):
        report = self.compare(job, mine)
        assert not report["passed"]
        assert [pattern["name"] for pattern in report["patterns"]] == name.split()
        assert evidence in report["patterns"][0]["evidence"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return Results(tmp_path_factory.mktemp("results"))


def spoiled(right, where, how):
    """What a kernel leaves where it did not run, or ran wrongly."""
    rng = np.random.default_rng(5)
    if how == "zeros":
        other = np.zeros_like(right)
    elif right.dtype.kind == "i":
        other = right + rng.integers(1, 1000, right.shape)
    else:
        other = (right + abs(right).mean() * rng.standard_normal(right.shape)).astype(right.dtype)
    mine = right.copy()
    mine[where] = other[where]
    return mine


def mask(right, rule):
    """Where `rule` holds for the indices of the last two axes of a grid."""
    return np.broadcast_to(rule(*np.ogrid[: right.shape[-2], : right.shape[-1]]), right.shape)


either_way = pytest.mark.parametrize("how", ["zeros", "garbage"])


@pytest.mark.parametrize("job", JOBS)
def test_a_result_equals_itself(results, job):
    report = results.compare(job, results.right(job))
    assert (report["passed"], report["different"], report["patterns"]) == (True, 0, [])


def plain_forces(folder):
    bodies = np.load(folder / "bodies.npy").astype(np.float32)
    out = np.zeros((len(bodies), 4), np.float32)
    for j, (mass, *place) in enumerate(bodies[:, :4]):
        apart = np.float32(place) - bodies[:, 1:4]
        inverse = 1 / np.sqrt((apart * apart).sum(1) + np.float32(1e-4))
        inverse[j] = 0
        out += mass * np.c_[apart * inverse[:, None] ** 3, -inverse]
    return out


def plain_sweeps(folder, count=3, mend=lambda old, new: new):
    u = np.load(folder / "plate.npy")
    for _ in range(count):
        p = np.pad(u, 1)
        u = mend(u, (p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2]) / 4)
    return u


def other_back_end(results, job, *options):
    results.pentad(*JOBS[job].split(), *options, "-o", "other.npy")
    return np.load(results.folder / "other.npy")


CORRECT = {
    "forces": lambda r: plain_forces(r.folder),
    "sweeps": lambda r: plain_sweeps(r.folder),
    "sums": lambda r: np.cumsum(np.load(r.folder / "frames.npy"), 0)[-1],
    "spectrum": lambda r: np.cumsum(np.load(r.folder / "iq.npy"), 0)[-1] / 50,
    "image": lambda r: other_back_end(r, "image", "--backend", "reference"),
    "bodies": lambda r: other_back_end(r, "bodies", "--precision", "f32").astype(np.float32),
    "volume": lambda r: other_back_end(r, "volume", "--residual", "1e-12"),
}


@pytest.mark.parametrize("job", CORRECT)
def test_another_correct_program_differs_by_rounding_only(results, job):
    report = results.compare(job, CORRECT[job](results))
    assert report["passed"]
    assert [pattern["name"] for pattern in report["patterns"]] == ["rounding"]


@pytest.mark.parametrize("job", [*ALL, "density"])
@pytest.mark.parametrize("share", [1, 0.5, 0.02])
def test_noise_fits_nothing(results, job, share):
    right = results.right(job)
    for seed, size in enumerate([0.01, 0.2, 5]):
        rng = np.random.default_rng(seed)
        noise = rng.standard_normal(right.shape) * (rng.random(right.shape) < share)
        if job in COMPLEX:
            noise = noise * np.exp(2j * np.pi * rng.random(right.shape))
        if right.dtype.kind == "i":
            noisy = [right + np.rint(noise * (1 + size)).astype(np.int64)]
        else:
            noisy = [right + size * noise * abs(right).mean(), right * (1 + size * noise)]
        for mine in noisy:
            report = results.compare(job, mine)
            assert (report["passed"], report["patterns"]) == (False, [])


def test_noise_in_values_of_all_sizes_shows_no_tiles(pentad):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        right = np.exp(3 * rng.standard_normal((70, 70)))
        right[31::32, seed] = 1e6
        np.save(pentad.folder / "right.npy", right)
        np.save(pentad.folder / "mine.npy", right * (1 + 0.1 * rng.standard_normal(right.shape)))
        assert "no known pattern fits" in pentad.run("compare", "mine.npy", "right.npy").stdout


def test_a_sweep_too_few_fits_nothing(results):
    assert results.compare("sweeps", plain_sweeps(results.folder, 2))["patterns"] == []


@pytest.mark.parametrize("job", ALL)
@pytest.mark.parametrize(("fill", "name"), [(0, "zero"), (7, "constant"), (np.nan, "nan")])
def test_a_result_that_was_never_written(results, job, fill, name):
    right = results.right(job)
    results.expect(
        job, np.full(right.shape, fill, np.result_type(right, fill)), name, "every value"
    )


def test_a_body_that_pulls_on_itself(results):
    mine = results.right("forces")
    mine[:, :3] = np.nan
    results.expect("forces", mine, "nan", "3000 wrong values")


@pytest.mark.parametrize("job", ALL)
@either_way
def test_a_copy_of_half_the_bytes(results, job, how):
    right = results.right(job)
    mine = spoiled(right.ravel(), np.s_[right.size // 2 :], how).reshape(right.shape)
    results.expect(job, mine, "prefix", "first half")


def test_a_quarter_of_the_rows_is_a_sizeof_and_one_block_of_them_a_launch(results):
    right = results.right("sweeps")
    results.expect("sweeps", spoiled(right, np.s_[25:], "zeros"), "prefix", "first quarter")
    results.expect("sweeps", spoiled(right, np.s_[32:], "zeros"), "first-rows", "first 32 of")


def test_a_lone_wrong_value_fits_nothing(pentad):
    for right in (np.eye(300)[:, :3] + 0.0, np.full((300, 300), 0.5)):
        mine = right.copy()
        mine[1, 1] = 1.25
        np.save(pentad.folder / "mine.npy", mine)
        np.save(pentad.folder / "right.npy", right)
        assert "no known pattern fits" in pentad.run("compare", "mine.npy", "right.npy").stdout


@pytest.mark.parametrize("job", ALL)
@either_way
def test_too_few_threads(results, job, how):
    right = results.right(job)
    threads = 640 if job in ("forces", "bodies", "spectrum") else 1280
    items = right.reshape(-1, right.shape[-1]) if job in ("forces", "bodies") else right.ravel()
    mine = spoiled(items, np.s_[threads:], how).reshape(right.shape)
    results.expect(job, mine, "prefix", f"the first {threads} of")


@pytest.mark.parametrize("job", GRIDS)
@either_way
@pytest.mark.parametrize(
    ("rule", "evidence"),
    [
        (lambda y, x: y >= 1, "first 1 of"),
        (lambda y, x: y >= 7, "first 7 of"),
        (lambda y, x: x >= 16, "first 16 of"),
        (lambda y, x: (x >= 32) | (y >= 8), "first 8 of"),
    ],
)
def test_a_launch_that_lost_a_dimension(results, job, how, rule, evidence):
    right = results.right(job)
    results.expect(job, spoiled(right, mask(right, rule), how), "first-rows", evidence)


@pytest.mark.parametrize("job", [*GRIDS, *LISTS, "counts"])
@either_way
def test_one_thread_in_each_block(results, job, how):
    right = results.right(job)
    if job in GRIDS:
        where, evidence = mask(right, lambda y, x: y % 8 != 0), "one row in 8, from 0"
    else:
        where, evidence = np.arange(len(right)) % 32 != 0, " in 32, from 0"
    results.expect(job, spoiled(right, where, how), "one-per-block", evidence)


@pytest.mark.parametrize("job", GRIDS)
@either_way
@pytest.mark.parametrize("width", [1, 3])
def test_a_wrong_border(results, job, how, width):
    right = results.right(job)
    where = np.ones(right.shape, bool)
    where[(np.s_[width:-width],) * right.ndim] = False
    noun = "column" if width == 1 else "3 columns"
    results.expect(job, spoiled(right, where, how), "border", f"first or last {noun}")


def test_sweeps_that_skip_the_border(results):
    def keep_border(old, new):
        old[1:-1, 1:-1] = new[1:-1, 1:-1]
        return old

    results.expect("sweeps", plain_sweeps(results.folder, 3, keep_border), "border", "3 rows")


@pytest.mark.parametrize("job", [*GRIDS, *LISTS])
@either_way
def test_a_last_partial_tile(results, job, how):
    right = results.right(job)
    if job in GRIDS:
        rows, columns = (length // 16 * 16 for length in right.shape[-2:])
        where = mask(right, lambda y, x: (y >= rows) | (x >= columns))
        left = right.shape[-1] - columns
    else:
        where, left = np.s_[len(right) // 256 * 256 :], len(right) % 256
    results.expect(job, spoiled(right, where, how), "last-tile", f"the last {left} ")


@pytest.mark.parametrize("job", ALL)
@either_way
@pytest.mark.parametrize("period", [8, 16, 32])
def test_the_edges_of_tiles(results, job, how, period):
    right = results.right(job)
    if job == "volume" and period == 32:
        period = 16  # It has no room for two of those.
    if job in GRIDS:
        where = mask(right, lambda y, x: ((x + 1) % period < 2) | ((y + 1) % period < 2))
    else:
        where = (np.arange(len(right)) + 1) % period < 2
    results.expect(job, spoiled(right, where, how), "periodic", f"every {period} ")


@pytest.mark.parametrize("job", ["forces", "ids"])
def test_a_race_that_spoils_whole_warps(results, job):
    right = results.right(job)
    warps = np.random.default_rng(8).random(len(right) // 32 + 1) < 0.5
    mine = spoiled(right, warps[np.arange(len(right)) // 32], "garbage")
    results.expect(job, mine, "periodic", "whole runs of 32")


def test_tiles_without_halos_after_the_error_has_spread(pentad):
    plate = np.random.default_rng(2).random((128, 128))
    np.save(pentad.folder / "plate.npy", plate)
    for y in range(0, 128, 16):
        for x in range(0, 128, 16):
            for _ in range(20):
                p = np.pad(plate[y : y + 16, x : x + 16], 1)
                plate[y : y + 16, x : x + 16] = (
                    p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2]
                ) / 4
    np.save(pentad.folder / "mine.npy", plate)
    done = pentad.run("laplace", "relax", "plate.npy", "--sweeps", 20, "--compare", "mine.npy")
    assert "the error peaks every 16 rows" in done.stdout


@pytest.mark.parametrize("job", [*GRIDS, "forces", "bodies", "density"])
@pytest.mark.parametrize("keeps_shape", [False, True])
def test_a_transpose(results, job, keeps_shape):
    right = results.right(job)
    mine = right.T.copy()
    results.expect(job, mine.reshape(right.shape) if keeps_shape else mine, "transposed")


@pytest.mark.parametrize("job", [*ALL, "density"])
def test_a_flip_or_a_shift(results, job):
    right = results.right(job)
    results.expect(job, right[::-1], "flipped", "in reverse order")
    results.expect(job, np.roll(right, 1, 0), "shifted", " late")
    early = np.zeros_like(right)
    early[:-2] = right[2:]
    results.expect(job, early, "shifted", " early")
    if job in GRIDS:
        results.expect(job, right[..., ::-1], "flipped", "the columns in reverse")
        results.expect(job, np.rot90(right, axes=(-2, -1)), "transposed", "in reverse order")
        results.expect(job, np.roll(right, (1, -1), (-2, -1)), "shifted", "and 1 column early")


@pytest.mark.parametrize("job", [*FLOATS, "counts"])
def test_a_factor_or_a_sign(results, job):
    right = results.right(job)
    results.expect(job, right * 4, "factor", "4 times")
    results.expect(job, right * 6.674e-11, "factor", "6.674e-11 times")
    results.expect(job, -right, "sign")


def test_a_sign_in_the_accelerations_alone(results):
    results.expect("forces", results.right("forces") * [-1, -1, -1, 1], "sign", "3000 wrong")


@pytest.mark.parametrize("job", ["ids", "counts", "sweeps", "volume"])
def test_an_added_constant(results, job):
    results.expect(job, results.right(job) + 1, "added-constant", "plus 1")


@pytest.mark.parametrize("job", COMPLEX)
def test_complex_conventions(results, job):
    right = results.right(job)
    results.expect(job, right.conj(), "conjugate")
    results.expect(job, 1j * right.conj(), "conjugate", "1i times the conjugate")
    results.expect(job, 1j * right, "factor", "1i times")
    results.expect(job, right.real + 0j, "component", "only imaginary parts are wrong")


@pytest.mark.parametrize(("job", "name"), [("forces", "ay"), ("bodies", "x"), ("sweeps", "1")])
def test_one_wrong_column(results, job, name):
    right = results.right(job)
    column = 70 if job == "sweeps" else 1
    name = name if column == 1 else column
    results.expect(job, spoiled(right, np.s_[:, column], "garbage"), "component", f"column {name}")
    right[:, column] *= -1
    results.expect(job, right, "component", "minus the right one")


@pytest.mark.parametrize("job", ["counts", "density"])
@pytest.mark.parametrize("chance", [0.1, 0.5])
def test_a_racing_sum(results, job, chance):
    right = results.right(job)
    unit = right[right > 0].min()
    rivals = np.maximum(np.rint(right / unit).astype(int) - 1, 0)
    mine = right - unit * np.random.default_rng(3).binomial(rivals, chance)
    results.expect(job, mine, "low-counts", "none fell to 0")


def test_counts_of_points_that_were_dropped(results):
    right = results.right("counts")
    mine = np.random.default_rng(3).binomial(right, 0.9)
    results.expect("counts", mine, "low-counts", "may not have been read")
