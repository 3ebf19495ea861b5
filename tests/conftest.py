"""Fixtures for what a machine may lack: the real files, and modules that only the tests need."""

import importlib
import os
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--gpu-only", action="store_true", help="leave out what needs no GPU")


def may_use_the_gpu(item):
    """Without a back end to take, a test of the command is of files and options."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if {"library", "gpu_library"} & {*item.fixturenames}:  # The arrays may be on the GPU.
        return True
    if backend := parameters.get("backend") or parameters.get("tuned_backend"):
        return backend not in ("reference", "cpu")
    return item.path.parent.name != "cli" or "cuda" in item.path.read_text()


def pytest_collection_modifyitems(config, items):
    if config.getoption("gpu_only"):
        items[:] = filter(may_use_the_gpu, items)


@pytest.fixture(scope="session")
def data():
    """The folder of real files, which are not part of the project."""
    if not os.environ.get("PENTAD_TEST_DATA"):
        pytest.skip("PENTAD_TEST_DATA is not set")
    return Path(os.environ["PENTAD_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def import_tool():
    if os.environ.get("PENTAD_REQUIRE_TOOLS") == "1":
        return importlib.import_module
    return lambda name: pytest.importorskip(
        name, reason=f"no {name.partition('.')[0]}; see scripts/install-packages test-tools"
    )


@pytest.fixture(scope="session")
def shapely(import_tool):
    """Version 1.8 or 2, with the modules that 1.8 does not load by itself."""
    for module in ("affinity", "geometry", "ops", "prepared", "validation", "vectorized"):
        import_tool(f"shapely.{module}")
    return import_tool("shapely")
