"""Every command that the manual or --help shows works.

A page's commands run in order in one folder, on the files of shown_inputs.py. They run as written
and must succeed, but for these rules:

- A bare name in the prose, or a synopsis with placeholders, has its words looked up in --help.
- Numbers that make a job long are cut down to CAPS.
- `demo` takes the reference back end, which has its smallest inputs.
- `bench` must name cases that exist, and then runs a quick one in their place.
- A comparison must fail, since the manual compares wrong results.
- Programs of others are the STAND_INS, and a script runs twice, as a queue would run it.
"""

import os
import re
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from resources import too_large_to_sanitize
from shown_inputs import supply

ROOT = Path(__file__).parents[2]
PAGES = sorted(str(p.relative_to(ROOT)) for p in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
ENGINES = [path.parent.name for path in sorted(ROOT.glob("cli/*/demo.c"))]

CAPS = {"-n": 32, "--crop": 16}
STAND_INS = """
rtl_sdr() { head -c 4000 /dev/zero; }
srun() { while [[ $1 != pentad-mpi ]]; do shift; done; shift; pentad "$@"; }
"""
OUTPUT_OPTIONS = {"-o", "--save", "--log", "--checkpoint"}

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$|(?<=\n\n)((?:    [^\n]*\n)+)", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^|\| )(?:mpirun -n \d+ )?pentad(?:-mpi)? ")


def logical_lines(block):
    joined = re.sub(r"\s*\\\n\s*", " ", block)
    return [re.sub(r"^\s*(\$ )?|\s+# .*", "", line) for line in joined.splitlines()]


def shown_in(page):
    """Each command or script, and whether it stands in a block rather than in the prose."""

    def in_prose(prose):
        spans = (" ".join(span.split()) for span in re.findall("`([^`]+)`", prose))
        return [(span, False) for span in spans if COMMAND.match(span)]

    found, end = [], 0
    for block in BLOCK.finditer(page):
        found += in_prose(page[end : block.start()])
        code, end = block[2] or block[3], block.end()
        if code.startswith("#!"):
            found.append((code, True))
        else:
            found += [(line, True) for line in logical_lines(code) if COMMAND.search(line)]
    return found + in_prose(page[end:])


def arguments_of(command):
    return command[COMMAND.search(command).end() :].split()


def is_only_named(command, is_in_block):
    words = arguments_of(command)
    operands = [word for before, word in pairwise(["", *words]) if not before.startswith("-")]
    if re.search(r"\[|\.\.\.|\| (?!pentad)", command) or any(
        map(str.isalpha, filter(str.isupper, operands))
    ):
        return True
    return not is_in_block and words[0] in [*ENGINES, "compare"] and all(map(str.isalpha, words))


def look_up(pentad, command):
    """The lower-case words lead to a page of --help, which has the options."""
    for choice in " ".join(arguments_of(command)).split(" | "):
        path = re.match(r"([a-z]+\b ?)*", choice)[0].split()
        if "ENGINE" in choice:
            path = ["laplace", "relax"]
        manual = pentad(*path, "--help").stdout
        for option in re.findall(r"(?<![\w-])--?[a-z][\w-]*", choice):
            assert re.search(rf"{option}\b", manual), f"{command}: no {option}"


def shrink(pentad, command):
    for option, cap in CAPS.items():
        command = re.sub(
            rf"(?<!mpirun)(?<= {option} )\d+\b",
            lambda n, cap=cap: str(min(int(n[0]), cap)),
            command,
        )
    if bench := re.match(r"pentad bench((?: \w[\w-]*)*)", command):
        cases = pentad.fails("bench", "nothing", status=2).stderr.partition("the cases are")[2]
        for prefix in bench[1].split():
            assert f" {prefix}" in cases, f"{command}: no {prefix}"
        return f"pentad bench reduce-small{command[bench.end() :]}"
    return re.sub("^pentad demo", r"\g<0> --backend reference", command)


def run(pentad, mpi, command):
    words = shlex.split(command, comments=True)
    for before, word in pairwise(words):
        if before not in OUTPUT_OPTIONS:
            supply(pentad, word)

    script = shrink(pentad, command)
    if launch := re.match(r"mpirun -n (\d+) pentad-mpi", command):
        script = shlex.join(map(str, mpi(int(launch[1])).line())) + command[launch.end() :]
    for _ in range(2 if command.startswith("#!") else 1):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", STAND_INS + script],
            cwd=pentad.folder,
            env={**os.environ, "PATH": f"{pentad.program.parent}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=600,
            check=False,
        )
        wanted = 3 if {"compare", "--compare"} & set(words) else 0
        assert done.returncode == wanted, f"{command}\n{done.stderr.decode()}"
    for before, word in pairwise(words):
        if before in OUTPUT_OPTIONS and word != "-":
            assert (pentad.folder / word.rpartition("=")[2]).stat().st_size > 0


@pytest.fixture
def check(pentad, request):
    formats = pentad.json("doctor", "--backend", "reference")["optional_formats"]
    if not all(formats.values()) and os.environ.get("PENTAD_REQUIRE_TOOLS") != "1":
        pytest.skip("the manual's commands need every optional format")

    def check_command(command, is_in_block=True):
        if not command.startswith("#!") and is_only_named(command, is_in_block):
            look_up(pentad, command)
        else:
            run(pentad, lambda ranks: request.getfixturevalue("mpi")(ranks), command)

    return check_command


def commands_of(page):
    return list(dict.fromkeys(shown_in((ROOT / page).read_text())))


@too_large_to_sanitize
@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_the_commands_of_a_page_work(check, page):
    for command, is_in_block in commands_of(page):
        check(command, is_in_block)


@pytest.mark.parametrize("page", PAGES)
def test_no_command_of_a_page_is_overlooked(page):
    start = re.compile(rf"\bpentad(?:-mpi)?\s+(?:{'|'.join(ENGINES)}|compare|demo|doctor|bench)\b")
    text = (ROOT / page).read_text()
    assert start.findall(" ".join(text.split())) == start.findall(
        "; ".join(command for command, _ in shown_in(text))
    )


@too_large_to_sanitize
@pytest.mark.parametrize("name", [*ENGINES, "compare", "demo", "doctor", "bench"])
def test_the_examples_of_help_work(pentad, check, name):
    overview = pentad(name, "--help").stdout
    verbs = re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE) if name in ENGINES else [None]
    assert verbs
    for verb in verbs:
        manual = pentad(name, verb, "--help").stdout if verb else overview
        examples = logical_lines(manual.partition("Example:\n")[2].partition("\n\n")[0])
        assert examples
        for example in examples:
            check(example)


@pytest.mark.parametrize(
    "command",
    [
        "pentad reduce sum unheard-of.npy",
        "pentad reduce sum frames.npy --axes 0",
        "pentad reduce total FILE",
        "pentad reduce sum FILE [--axes N]",
        "pentad bench nbody-nothing",
    ],
)
def test_a_wrong_command_is_caught(check, command):
    with pytest.raises(AssertionError):
        check(command)
