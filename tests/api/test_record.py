"""Holds the API to record/, whose lines may be added to but never changed."""

import hashlib
import os
import shutil
from pathlib import Path

import c_facts
import json_facts
import pytest
import python_facts
from built import BUILD, output

TESTS = Path(__file__).parents[1]
FIXTURES = ("*/fixtures/**/*", "qtm/*_v[0-9]*.csv")


def command_facts(folder):
    return output(BUILD / "tests/list_commands").splitlines()


def fixture_facts(folder):
    """A stored format's fixture proves nothing once it has been made anew."""
    paths = (path for pattern in FIXTURES for path in TESTS.glob(pattern) if path.is_file())
    return [
        f"{path.relative_to(TESTS)} has SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()}"
        for path in paths
        if path.name != "reduce_answers.csv"
    ]


PARTS = {
    "c": c_facts.facts,
    "command": command_facts,
    "json": json_facts.facts,
    "python": python_facts.facts,
    "fixtures": fixture_facts,
}


def needs_in(fact):
    owner, found, names = fact.removesuffix(")").partition(" needs (")
    return owner, set(names.split(", ")) - {""} if found else None


def still_holds(fact, facts):
    """What was required may become optional."""
    owner, needed = needs_in(fact)
    if needed is not None:
        return any(
            whose == owner and now <= needed
            for whose, now in map(needs_in, facts)
            if now is not None
        )
    return fact.endswith("=") and any(other.startswith(fact) for other in facts)


@pytest.mark.parametrize("part", PARTS)
def test_the_api_is_as_recorded(part, tmp_path, request):
    if part == "json":
        request.getfixturevalue("hdf5")
    record = TESTS / f"api/record/{part}.txt"
    facts = set(PARTS[part](tmp_path))
    recorded = set(record.read_text().splitlines())
    broken = [fact for fact in sorted(recorded - facts) if not still_holds(fact, facts)]
    new = sorted(facts - recorded)
    if broken:
        pytest.fail("\n  ".join(["Programs may rely on these:", *broken, "\nThese are new:", *new]))
    if os.environ.get("PENTAD_RECORD_API") == "1":
        record.write_text("".join(f"{fact}\n" for fact in sorted(facts)))
    elif new:
        pytest.fail("\n  ".join(["If these are to last for ever, run `make record-api`:", *new]))


@pytest.mark.parametrize(
    ("header", "old", "new", "lost"),
    [
        ("core", "    int device; ", "    int spare, device; ", "pentad_context_options.device"),
        ("core", "int rank; ", "int rank, spare[2]; ", "struct pentad_array has"),
        ("core", "PENTAD_PINNED = 2", "PENTAD_PINNED = 3", "constant PENTAD_PINNED"),
        ("qtm", "int64_t cell, int level);", "int64_t cell, long level);", "qtm_cell_parent("),
        ("ranks", "(void *user, int to,", "(void *user, long to,", "pentad_transport.send"),
        ("laplace", "double dissipation;", "int64_t dissipation;", "report.dissipation"),
        ("qtm", "int64_t cell, int level);", "int64_t id, int depth);", None),
        ("nbody", "} pentad_nbody_options;", "double more; } pentad_nbody_options;", None),
    ],
)
def test_a_break_in_a_header_is_noticed_and_growth_is_not(header, old, new, lost, tmp_path):
    include = shutil.copytree(c_facts.INCLUDE, tmp_path / "include")
    path = include / f"pentad/{header}.h"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    broken = set(c_facts.declarations(tmp_path)) - set(c_facts.declarations(tmp_path, include))
    assert any(lost in fact for fact in broken) if lost else not broken


def test_a_requirement_may_go_but_not_come():
    assert still_holds("f needs (x, y)", {"f needs (x)"})
    assert still_holds("f takes y=", {"f takes y=0"})
    assert not still_holds("f needs (x)", {"f needs (x, y)", "g needs ()"})
    assert not still_holds("f takes y=0", {"f takes y=0.5"})
