"""Every verb, with each place that allocates failing in turn."""

import itertools
import os
import re
import resource
import subprocess

import numpy as np
import pytest
from conftest import BUILD
from resources import IS_SANITIZED, too_large_to_sanitize
from small_runs import RUNS, Bench, error_lines

STRIDE = 11 if IS_SANITIZED else 1


def without_times(text):
    return re.sub(r'"seconds": [^,\n]+|[\d.e+-]+ [um]?s\b|[\d.e+-]+ \S+ a second', "", text)


@pytest.mark.parametrize("name", RUNS)
def test_a_failed_allocation_gives_one_line_or_the_whole_result(tmp_path, name):
    bench = Bench(tmp_path / "run", RUNS[name])
    out, errors = tmp_path / "out", tmp_path / "errors"
    command = [BUILD / "tests/short_of_memory", out, errors, *bench.arguments]
    problems, refusals = [], 0
    with subprocess.Popen(
        command, cwd=bench.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        for failing in itertools.count(1, STRIDE):
            print(failing, file=server.stdin, flush=True)
            ending, has_failed = map(int, server.stdout.readline().split())
            status, said = os.waitstatus_to_exitcode(ending), error_lines(errors.read_text())
            after = bench.reset()
            if status == 0:
                is_sound = after == bench.whole
                is_sound &= without_times(out.read_text()) == without_times(bench.report)
            else:
                is_sound = has_failed and status == 1 and len(said) == 1 and "memory" in said[0]
                refusals += 1
            if (harmed := bench.harmed(after)) or not is_sound:
                problems.append(f"allocation {failing}: status {status}, {harmed}, {said[:20]}")
            if not has_failed:
                break
    assert not problems, "\n".join(problems)
    assert refusals > 0


@too_large_to_sanitize
def test_threads_that_cannot_start_leave_no_file(pentad):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    np.save(pentad.folder / "grid.npy", np.ones((900, 900), np.float32))
    relax = ("laplace", "relax", "grid.npy", "--sweeps", 3, "--backend", "cpu", "--threads", 64)
    huge_stacks = {**os.environ, "OMP_STACKSIZE": "64M"}
    done = pentad.run(*relax, "-o", "out.npy", preexec_fn=limit_memory, env=huge_stacks)
    assert done.returncode == 1
    assert "Thread creation failed" in done.stderr
    assert os.listdir(pentad.folder) == ["grid.npy"]
