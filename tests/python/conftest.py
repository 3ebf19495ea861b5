"""Fixtures for the tests of the Python package."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from libraries import LIBRARIES, require_gpu

import pentad

# Tests share the card, and JAX would take most of it.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(params=["reference", "cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        require_gpu()
    return request.param


@pytest.fixture(params=["cpu", "cuda"])
def tuned_backend(request):
    if request.param == "cuda":
        require_gpu()
    return request.param


@pytest.fixture(params=LIBRARIES)
def library(request):
    return LIBRARIES[request.param]()


@pytest.fixture(params=[name for name in LIBRARIES if name.endswith("gpu")])
def gpu_library(request):
    return LIBRARIES[request.param]()


@pytest.fixture
def spy(monkeypatch):
    """Records the arguments that a C function gets, and runs `after` on them when it returns."""

    def watch(name, after=lambda *arguments: None):
        function, calls = getattr(pentad._c.library, name), []

        def wrapper(*arguments):
            calls.append(arguments)
            status = function(*arguments)
            after(*arguments)
            return status

        monkeypatch.setattr(pentad._c.library, name, wrapper)
        return calls

    return watch


@pytest.fixture
def program(tmp_path):
    """Runs source in an interpreter of its own, and gives what it prints. A hang fails."""

    def run(source, *arguments):
        (tmp_path / "program.py").write_text(textwrap.dedent(source))
        environment = {**os.environ, "PYTHONPATH": str(Path(pentad.__file__).parents[1])}
        if "PENTAD_LIBRARY" in environment:
            environment["PENTAD_LIBRARY"] = os.path.abspath(environment["PENTAD_LIBRARY"])
        done = subprocess.run(
            [sys.executable, "program.py", *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Exception ignored" not in done.stderr
        return done.stdout

    return run
