"""The Python samples of the README and the docs print what they show."""

import doctest
import re
from pathlib import Path

import pytest
from libraries import cupy_library

ROOT = Path(__file__).parents[2]
NEEDS_MORE = re.compile("import (cupy|scipy.io|pyuff_ustb)")


def samples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)


def run(page, blocks):
    assert all(block.startswith(">>> ") for block in blocks)
    test = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_samples_for_the_host(page):
    run(page, [block for block in samples(page) if not NEEDS_MORE.search(block)])


@pytest.mark.parametrize("reader", ["scipy.io", "pyuff_ustb"])
def test_samples_that_read_real_files(data, monkeypatch, reader):
    pytest.importorskip(reader, reason=f"{reader} is not installed")
    monkeypatch.chdir(data / "beamform")
    first, *others = samples("docs/python.md")
    [block] = [block for block in others if f"import {reader}" in block]
    run("docs/python.md", [first, block])


def test_samples_for_the_gpu():
    cupy_library()
    first, *others = samples("docs/python.md")
    run("docs/python.md", [first, *(block for block in others if "import cupy" in block)])
