"""Each way to install the Python package, into a clean environment outside the checkout.

Every route ends in the same CMake build, which takes a while. So each is tried on one kind of
machine, and only the wheel that runs the whole suite is optimised.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.search(r'PENTAD_VERSION "(.*)"', (ROOT / "include/pentad/core.h").read_text())[1]
NVCC_FOLDERS = [f for f in [*os.get_exec_path(), "/usr/local/cuda/bin"] if Path(f, "nvcc").exists()]
UNOPTIMISED = "--config-settings=cmake.build-type=None"
PYTHONS_COMPILER = Path(sysconfig.get_config_var("CC").split()[0]).name  # The build asks for it.
C_COMPILER = {PYTHONS_COMPILER, "cc", "as", "ld", "ar", "ranlib", "nm", "objcopy", "strip", "uname"}
STEERING = re.compile(
    r"PYT(HON|EST).*|PENTAD_(LIBRARY|BUILD|CUDA|CLI)|CMAKE_ARGS|CUDA(ARCHS|CXX|_HOME)"
)
CLEAN = {name: value for name, value in os.environ.items() if not STEERING.fullmatch(name)}


def run(*command, succeeds=True, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=900, check=False, **options
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout if succeeds else done.stdout + done.stderr


class Venv:
    """A new virtual environment, and the variables of a shell in which it is active."""

    def __init__(self, folder):
        run(sys.executable, "-m", "venv", folder)
        self.folder = folder
        self.bin = folder / "bin"
        self.variables = {**CLEAN, "PATH": f"{self.bin}:{CLEAN['PATH']}"}

    def run(self, *command, cwd=None, succeeds=True, **variables):
        variables = {**self.variables, **variables}
        return run(*command, cwd=cwd or self.folder, succeeds=succeeds, env=variables)

    def install(self, *arguments, **options):
        return self.run("pip", "install", "--no-compile", *arguments, **options)

    def keep_only(self, programs, libraries):
        """Hides every other program from the build, and the system's libraries unless wanted."""
        for program in programs:
            (self.bin / program).symlink_to(shutil.which(program))
        self.variables["PATH"] = str(self.bin)
        settings = self.folder / "settings.cmake"
        settings.write_text(
            f"set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH {libraries})\n"
            f"set(CMAKE_IGNORE_PATH {' '.join(NVCC_FOLDERS)})\n"
        )
        self.variables["CMAKE_ARGS"] = f"-DCMAKE_PROJECT_INCLUDE={settings}"

    def check(self, has_cuda, has_command):
        """Runs every engine, and returns the folder that the package came from."""
        installed = json.loads(self.run("python", Path(__file__).with_name("every_engine.py")))
        assert installed["versions"] == [VERSION, VERSION]
        assert installed["has_cuda"] == has_cuda
        assert (self.bin / "pentad").exists() == has_command
        if has_command:
            assert self.run("pentad", "doctor").startswith(f"pentad {VERSION}")
        return Path(installed["file"]).parent


def copy_of_the_checkout(folder):
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


@pytest.fixture
def venv(tmp_path):
    return Venv(tmp_path / "venv")


@pytest.fixture
def source(tmp_path):
    return copy_of_the_checkout(tmp_path / "source")


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    builder = Venv(folder / "venv")
    builder.install("build")
    source = copy_of_the_checkout(folder / "source")
    builder.run("python", "-m", "build", source, "-o", folder / "dist", CUDAARCHS="80-virtual")
    shutil.rmtree(source)
    return folder / "dist"


@pytest.fixture(scope="module")
def user(dist, tmp_path_factory):
    venv = Venv(tmp_path_factory.mktemp("user"))
    venv.install(*dist.glob("*.whl"))
    return venv


@pytest.mark.xdist_group("wheel")
class TestAWheelBuiltFromTheSdist:
    def test_the_sdist_is_small(self, dist):
        sdist = dist / f"pentad-{VERSION}.tar.gz"
        assert sdist.stat().st_size < 2e6
        with tarfile.open(sdist) as archive:
            assert f"pentad-{VERSION}/LICENSE" in archive.getnames()

    def test_it_serves_every_python_and_holds_one_library(self, dist):
        (wheel,) = dist.glob(f"pentad-{VERSION}-py3-none-linux_*.whl")
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
        assert [name for name in names if "libpentad" in name] == ["pentad/libpentad.so"]
        assert "pentad/py.typed" in names
        assert not [name for name in names if "-mpi" in name]
        assert not [name for name in names if name.endswith((".h", ".pyc", ".cmake"))]

    def test_it_runs_with_cuda_where_there_was_nvcc(self, user):
        assert user.check(has_cuda=bool(NVCC_FOLDERS), has_command=True).is_relative_to(user.folder)

    def test_it_passes_the_packages_suite(self, user):
        user.install("pytest", "jax", "shapely")
        output = user.run("python", "-m", "pytest", "-q", "-rs", ROOT / "tests/python")
        reasons = set(re.findall(r"^SKIPPED \S+ \S+ (.*)", output, re.MULTILINE))
        print(output.splitlines()[-1], *(f"Skipped: {reason}" for reason in reasons), sep="\n")
        assert not [reason for reason in reasons if "jax" in reason]


def test_a_folder_installs_with_nothing_but_a_c_compiler(venv, source):
    venv.keep_only(C_COMPILER, libraries=False)
    for part, says in [("PENTAD_CUDA", "needs a working nvcc"), ("PENTAD_CLI", "command needs")]:
        said = venv.install(".", cwd=source, succeeds=False, **{part: "ON"})
        assert says in " ".join(said.split())

    venv.install(UNOPTIMISED, ".", cwd=source)
    shutil.rmtree(source)
    assert venv.check(has_cuda=False, has_command=False).is_relative_to(venv.folder)


def test_a_git_repository_installs_without_nvcc(venv, source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Test"]:
        run(*git, *step)
    venv.keep_only([*C_COMPILER, "git"], libraries=True)
    venv.install(UNOPTIMISED, f"git+file://{source}")
    shutil.rmtree(source)
    assert venv.check(has_cuda=False, has_command=True).is_relative_to(venv.folder)

    venv.run("pip", "uninstall", "--yes", "pentad")
    assert not [path for path in venv.folder.rglob("*pentad*") if path.is_file()]


def test_an_editable_install_can_leave_out_cuda_and_the_command(venv, source):
    venv.install(UNOPTIMISED, "--editable", source, PENTAD_CUDA="OFF", PENTAD_CLI="OFF")
    assert venv.check(has_cuda=False, has_command=False) == source / "python/pentad"
