"""The manual's links lead somewhere, in the source and where it is installed."""

import re

from conftest import ROOT
from links import dead_links


def test_the_source_has_no_dead_link():
    assert dead_links(ROOT) == []


def test_the_installed_manual_has_no_dead_link(tree):
    assert dead_links(tree.prefix / "share/doc/pentad") == []


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []


def test_a_dead_link_is_found(tmp_path):
    (tmp_path / "a.md").write_text("# The `C` API\n[x](#the-c-api) [y](a.md#api) [z](b.md)\n")
    assert dead_links(tmp_path) == ["a.md: a.md#api", "a.md: b.md"]


def test_the_files_that_contributors_are_sent_to_exist():
    text = (ROOT / "CONTRIBUTING.md").read_text() + (ROOT / "docs/architecture.md").read_text()
    paths = re.findall(
        r"`((?:cli|cmake|include|mpi|python|scripts|src|tests)/[a-z0-9_./-]*)`", text
    )
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
