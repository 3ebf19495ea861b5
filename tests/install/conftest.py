"""Fixtures for the tests of what `make install` and `make package` give."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PENTAD_BUILD", ROOT / "build")).resolve()

MPI_FILES = r"pentad[-_/]mpi"

# As in cmake/mpi-test.cmake.
LOCAL_RANKS = (
    *("OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"),
    *("OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader"),
    "OMPI_MCA_btl_vader_single_copy_mechanism=none",
)


def run(*command, **options):
    """The standard output of a command that has to succeed."""
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=600, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextlib.contextmanager
def only_maker():
    """One target runs at a time, since each sets the prefix."""
    with open(BUILD / "make.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def make(*arguments):
    """Runs a target on the build as it stands."""
    with only_maker():
        run("make", "-C", ROOT, "--old-file=all", f"BUILD={BUILD}", *arguments)


def give_up(reason):
    (pytest.fail if os.environ.get("PENTAD_REQUIRE_TOOLS") == "1" else pytest.skip)(reason)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            give_up(f"{program} is not installed")


def libraries_needed(program):
    return re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", program))


def mpirun(tree, ranks, *command):
    with tempfile.TemporaryDirectory() as folder:
        settings = ["env", *LOCAL_RANKS, f"OMPI_MCA_orte_tmpdir_base={folder}"]
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks]
        return tree.run(*settings, *launcher, *command)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class Tree:
    """An installed tree, and the environment that the manual asks its users to set."""

    def __init__(self, prefix):
        self.prefix = prefix
        self.lib = next(prefix.rglob("libpentad.a")).parent
        self.environment = {
            **os.environ,
            "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(self.lib / "pkgconfig"),
            "LD_LIBRARY_PATH": f"{self.lib}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":"),
            "CMAKE_PREFIX_PATH": str(prefix),
        }

    def run(self, *command, **options):
        return run(*command, env=self.environment, **options)

    def shell(self, script, folder):
        return self.run("sh", "-ec", script, cwd=folder)


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    """Staged for one prefix and moved to another, so every test also shows that it can move."""
    folder = tmp_path_factory.mktemp("installed")
    make("install", f"DESTDIR={folder}/stage", "PREFIX=/opt/elsewhere")
    return Tree((folder / "stage/opt/elsewhere").rename(folder / "moved"))


@pytest.fixture(scope="session")
def mpi_tree(tree):
    if not (BUILD / "pentad-mpi").exists():
        give_up("this build lacks MPI")
    return tree
