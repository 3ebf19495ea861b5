"""Fixtures for the tests that run the pentad command as its users do."""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

pytest.register_assert_rewrite("qtm_files", "scanner_files", "verdicts")

BUILD = Path(os.environ.get("PENTAD_BUILD", Path(__file__).parents[2] / "build")).resolve()


class Command:
    """Runs pentad in a folder of its own."""

    program = BUILD / "pentad"

    def __init__(self, folder):
        self.folder = folder

    def line(self, *args):
        return [self.program, *map(str, args)]

    def run(self, *args, stdin=None, **options):
        """The finished process, whatever its status. `stdin` is text or bytes."""
        done = subprocess.run(
            self.line(*args),
            cwd=self.folder,
            input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
            capture_output=True,
            timeout=600,
            check=False,
            **options,
        )
        done.stdout = done.stdout.decode(errors="replace")
        done.stderr = done.stderr.decode(errors="replace")
        return done

    def __call__(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def fails(self, *args, status=1, says="", **options):
        """Expects one line that holds `says` (a text or several), and no new file."""
        before = set(self.folder.rglob("*"))
        done = self.run(*args, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert done.stdout == ""
        assert len(done.stderr.splitlines()) == 1, done.stderr
        for words in [says] if isinstance(says, str) else says:
            assert words in done.stderr
        assert set(self.folder.rglob("*")) == before
        return done

    def example(self, name):
        done = subprocess.run(
            [BUILD / "examples" / name], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


class Ranks(Command):
    """Runs pentad-mpi on local ranks, which may outnumber the cores."""

    program = BUILD / "pentad-mpi"
    scratch = tempfile.TemporaryDirectory()  # Launchers that run side by side race for one.
    launcher = (
        *("env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"),
        f"OMPI_MCA_orte_tmpdir_base={scratch.name}",
        "ASAN_OPTIONS=detect_leaks=0",  # Open MPI frees little, in modules that it has unloaded.
        *("mpirun", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"),
        *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),  # No search for a network.
        *("--mca", "btl_vader_single_copy_mechanism", "none"),  # Containers may forbid it.
    )

    def __init__(self, folder, ranks):
        super().__init__(folder)
        self.ranks = ranks

    def line(self, *args):
        return [*self.launcher, "-n", str(self.ranks), *super().line(*args)]

    def matches_pentad(self, *args, files=(), ignoring=()):
        """Expects the JSON and the `files` of plain pentad, to the byte, and gives that JSON."""
        alone = Command(self.folder).json(*args)
        wanted = {name: (self.folder / name).read_bytes() for name in files}
        for name in files:
            (self.folder / name).unlink()
        shared = self.json(*args)
        assert shared["ranks"] == self.ranks
        free = {"seconds", "ranks", *ignoring}
        assert {key: shared[key] for key in shared.keys() - free} == {
            key: alone[key] for key in alone.keys() - free
        }
        assert [name for name in files if (self.folder / name).read_bytes() != wanted[name]] == []
        return shared


@functools.cache
def gpu_problem():
    done = Command(BUILD).run("doctor", "--backend", "cuda")
    return done.stderr.strip() if done.returncode == 1 else None


def usable(backend):
    if backend == "cuda" and gpu_problem():
        if os.environ.get("PENTAD_REQUIRE_GPU") == "1":
            pytest.fail(gpu_problem())
        pytest.skip(gpu_problem())
    return backend


@pytest.fixture
def pentad(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def mpi(tmp_path):
    """mpi(3) is the command on three ranks, in the folder of the fixture `pentad`."""
    if not Ranks.program.exists() and os.environ.get("PENTAD_REQUIRE_TOOLS") != "1":
        pytest.skip("this build lacks MPI")
    return functools.partial(Ranks, tmp_path)


@pytest.fixture(params=["reference", "cpu", "cuda"])
def backend(request):
    return usable(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def tuned_backend(request):
    return usable(request.param)


def require_format(name):
    formats = Command(BUILD).json("doctor", "--backend", "reference")["optional_formats"]
    if not formats[name] and os.environ.get("PENTAD_REQUIRE_TOOLS") != "1":
        pytest.skip(f"this build lacks {name.upper()}")


@pytest.fixture(scope="session")
def tiff():
    require_format("tiff")


@pytest.fixture(scope="session")
def xz():
    require_format("xz")


@pytest.fixture(scope="session")
def h5py(import_tool):
    require_format("hdf5")
    return import_tool("h5py")


@pytest.fixture(scope="session")
def uff(h5py, import_tool):
    return import_tool("pyuff_ustb")


@pytest.fixture(scope="session")
def pynbody(h5py, import_tool):
    return import_tool("pynbody")


@pytest.fixture(params=["7", "7.3"])
def mat_version(request):
    if request.param == "7.3":
        request.getfixturevalue("h5py")
    return request.param


@pytest.fixture
def folders(pentad):
    """Makes ../in.csv, with ids and types, and gives a command in each of two empty folders."""
    rng = np.random.default_rng(1)
    bodies = rng.normal(size=(24, 7)) / 2
    bodies[:, 0] = 1 / 24
    rows = np.column_stack([bodies, rng.permutation(24) + 100, rng.integers(1, 3, 24)])
    header = "m,x,y,z,vx,vy,vz,id,type"
    np.savetxt(pentad.folder / "in.csv", rows, "%.17g", ",", header=header, comments="")
    for name in ("whole", "broken"):
        (pentad.folder / name).mkdir()
    return Command(pentad.folder / "whole"), Command(pentad.folder / "broken")
