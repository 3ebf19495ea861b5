"""The manual page and the completion know all that --help does, and work in their programs."""

import os
import pty
import re
import select
import subprocess
import time

import pytest
from conftest import need, run


@pytest.fixture(scope="module")
def commands(tree):
    """The --help of every command, by its words."""

    def explore(*words):
        text = tree.run("pentad", *words, "--help")
        if "\nOptions:" in text:
            return {words: text}
        children = re.findall(r"^  ([a-z][\w-]*) ", text, re.MULTILINE)
        return {key: value for child in children for key, value in explore(*words, child).items()}

    found = explore()
    assert {("doctor",), ("qtm", "index")} < set(found)
    return found


def options_in(text):
    """Each option of a --help, with its value's placeholder."""
    return dict(re.findall(r"^  (--?[\w-]+) ?(\S*)", text, re.MULTILINE))


def squeezed(text):
    return " ".join(text.split())


def test_the_page_passes_lint(tree):
    need("mandoc")
    assert run("mandoc", "-Tlint", tree.prefix / "share/man/man1/pentad.1") == ""


def test_the_page_holds_all_of_every_help(tree, commands):
    need("mandoc")
    page = run("mandoc", "-Tascii", "-Owidth=1000", tree.prefix / "share/man/man1/pentad.1")
    page = re.sub(".\b", "", page)
    shared = page[page.index("\nOPTIONS") : page.index("\n   pentad ")]
    for words, text in commands.items():
        section = page.split(f"\n   pentad {' '.join(words)}\n")[1].split("\n   pentad ")[0]
        text = re.sub(r"^pentad [\w -]+: |^(Options|Results, .*):$", "", text, flags=re.MULTILINE)
        for passage in re.split(r"\n\n|\n(?=  \S)", text):
            assert squeezed(passage) in squeezed(section + shared)


def offers(tree, *words):
    return {line.split("\t")[0] for line in tree.run("pentad", "--complete", *words).splitlines()}


def test_completion_offers_every_verb_option_and_choice(tree, commands):
    for words, text in commands.items():
        for depth in range(len(words)):
            siblings = {other[depth] for other in commands if other[:depth] == words[:depth]}
            assert offers(tree, *words[:depth], "") == siblings
        assert offers(tree, *words, "-") == {*options_in(text), "--help"}
        for option, value in options_in(text).items():
            if re.fullmatch(r"[a-z][a-z\d|-]*", value):
                assert offers(tree, *words, option, "") == set(value.split("|"))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([], set()),
        (["frobnicate", ""], set()),
        (["qtm", "frobnicate", ""], set()),
        (["qtm", "index", "--nothing="], set()),
        (["qtm", "index", "--json="], set()),
        (["qtm", "index", "--level", ""], set()),
        (["qtm", "index", "--level", "3", ""], {":files"}),
        (["qtm", "index", "--json", ""], {":files"}),
        (["qtm", "index", "--", "--"], {":files"}),
        (["qtm", "index", "-o", ""], {":files"}),
        (["doctor", "-o"], set()),
    ],
)
def test_completion_follows_the_parser(tree, words, expected):
    assert offers(tree, *words) == expected


SHELLS = {
    "bash": ("--norc", ". {}/bash-completion/completions/pentad"),
    "zsh": ("-f", "fpath=({}/zsh/site-functions $fpath); autoload compinit; compinit -u -D"),
    "fish": ("--no-config", "set fish_complete_path {}/fish/vendor_completions.d"),
}

# What is typed before Tab, and the last arguments after Tab and an @, with commas between them.
KEYSTROKES = [
    ("nb", "nbody,@"),
    ("nbody ru", "run,@"),
    ("nbody make pl", "plummer,@"),
    ("bench qtm-i", "qtm-index,@"),
    ("nbody run --integ", "--integrator,@"),
    ("nbody run --integrator s", "symplectic-euler,@"),
    ("nbody run --backend=r", "--backend=reference,@"),
    ("nbody run --dt m", "m@"),
    ("nbody run m", "my file.csv,@"),
    ("nbody run my\\ f", "my file.csv,@"),
    ("nbody run ~/my", "my file.csv,@"),
    ("nbody run -o density-", "density-sum=@"),
    ("nbody run -o density=m", "density=my file.csv,@"),
]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(tree, tmp_path, shell):
    need(shell)
    plain, setup = SHELLS[shell]
    (tmp_path / "my file.csv").touch()
    log = tmp_path / "log"
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", shell, plain, "-i"],
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        cwd=tmp_path,
        env={"PATH": tree.environment["PATH"], "HOME": str(tmp_path), "TERM": "dumb"},
    )

    def enter(keys):
        log.write_text("")
        os.write(keyboard, f"{keys}; echo >>log\n".encode())
        deadline = time.monotonic() + 60
        while not log.read_text().endswith("\n"):
            assert time.monotonic() < deadline, keys
            if select.select([keyboard], [], [], 0.01)[0]:
                os.read(keyboard, 65536)
        return log.read_text()

    try:
        enter(setup.format(tree.prefix / "share"))
        start_of_line, end_of_line = "\x01", "\x05"
        for typed, expected in KEYSTROKES:
            line = enter(f"pentad {typed}\t@{start_of_line}printf %s, >>log {end_of_line}")
            assert line.replace(f"{tmp_path}/", "").endswith(f",{expected},\n")
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
