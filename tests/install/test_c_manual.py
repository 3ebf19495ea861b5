"""Builds and runs every sample of docs/c-api.md against the installed tree.

A C or CMake sample names its file on its first line, and a program's output follows it.
"""

import re

import pytest
from conftest import ROOT

PAGE = (ROOT / "docs/c-api.md").read_text()
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
FILES = {text.split()[1]: text for kind, text in BLOCKS if kind in ("c", "cmake")}
OUTPUTS = {
    text.split()[1]: BLOCKS[k + 1][1] for k, (kind, text) in enumerate(BLOCKS) if kind == "c"
}
SCRIPTS = [text for kind, text in BLOCKS if kind == "sh"]


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_no_sample_is_left_out():
    assert len(BLOCKS) == len(FILES) + len(OUTPUTS) + len(SCRIPTS) == PAGE.count("```") / 2 > 0


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_program_prints_what_the_page_shows(tree, folder, name):
    build = (
        f"cc -std=c11 -Wall -Wextra -pedantic -Werror {name} $(pkg-config --cflags --libs pentad)"
    )
    assert tree.shell(f"{build} && ./a.out", folder) == OUTPUTS[name]


@pytest.mark.parametrize("script", SCRIPTS, ids=range(len(SCRIPTS)))
def test_each_way_to_link_gives_the_first_program(tree, folder, script):
    assert tree.shell(script, folder).endswith(OUTPUTS["first.c"])
