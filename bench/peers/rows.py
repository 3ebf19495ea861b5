"""Turns a case into a row of results. Each has a process to itself, which a peer may crash."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from . import (
    beamform,
    laplace,
    nbody,
    nbody_tree,
    poisson,
    porous,
    qtm,
    qtm_points,
    qtm_shapes,
    reduce,
    reduce_worst,
)
from .case import Case, Setting, Workload
from .timing import fastest, measure

MODULES = (
    beamform,
    nbody,
    nbody_tree,
    laplace,
    poisson,
    porous,
    qtm,
    qtm_points,
    qtm_shapes,
    reduce,
    reduce_worst,
)
CASES = [case for module in MODULES for case in module.CASES]

Row = dict[str, Any]

# Libraries read these once, as they load.
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")]
LONGEST_SECONDS = 600


def version_of(case: Case) -> str:
    """Raises an error that says why, if the peer is not installed."""
    if case.version:
        return case.version()
    peer = case.peer
    for name in peer, f"{peer}-cuda13x", f"{peer}-cuda12x":
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    complaint = Path(sys.prefix, "uninstallable", peer)
    why = f": {complaint.read_text().strip()}" if complaint.exists() else ""
    raise ModuleNotFoundError(f"{peer} is not installed{why}")


def checked_workload(case: Case, setting: Setting) -> Workload:
    """Tries Pentad before the peer is loaded, so that a failure is laid at the right door."""
    work = case.workload(setting)
    way = work.pentad(setting)
    error = way.error(way.call())
    if not error <= work.bound:
        raise ArithmeticError(f"its error is {error:.3g} {work.error_unit}, over {work.bound:.3g}")
    return work


def compare(case: Case, work: Workload, setting: Setting) -> Row:
    peer_way = fastest(list(case.ways(work, setting)), setting)
    ours, theirs = measure([work.pentad(setting), peer_way], setting)
    return {
        "size": work.size,
        "error_unit": work.error_unit,
        "pentad": asdict(ours),
        "peer": {"name": case.peer, "version": version_of(case), **asdict(theirs)},
        "ratio": theirs.seconds / ours.seconds,
        "notes": getattr(work, "notes", []),
    }


def scale(work: Workload, setting: Setting) -> Row:
    """Pentad alone, on 1, 2, 4, ... threads."""
    counts = sorted({1 << k for k in range(setting.threads.bit_length())} | {setting.threads})
    results = measure([work.pentad(replace(setting, threads=n)) for n in counts], setting)
    return {
        "size": work.size,
        "error_unit": work.error_unit,
        "scaling": [
            {"threads": n, "speed_up": results[0].seconds / result.seconds, **asdict(result)}
            for n, result in zip(counts, results, strict=True)
        ],
    }


def last_words(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode < 0:
        return f"ended by {signal.Signals(-done.returncode).name}"
    return done.stderr.strip().rpartition("\n")[2] or f"ended with status {done.returncode}"


def row_of(case: Case, setting: Setting, is_scaling: bool) -> Row:
    """In place of figures that could not be had, `failure` has the reason and `failed` the side."""
    threads = 1 if case.is_serial and not is_scaling else setting.threads
    setting = replace(setting, backend=case.backend, threads=threads)
    row: Row = {"case": case.name, "backend": case.backend, "threads": threads}
    if not is_scaling:
        row |= {"target": None if setting.small else case.target, "peer": {"name": case.peer}}
        try:
            version_of(case)
        except ModuleNotFoundError as error:
            return row | {"failure": str(error), "failed": "peer"}

    order = json.dumps([CASES.index(case), asdict(setting), is_scaling])
    try:
        done = subprocess.run(
            [sys.executable, "-m", __name__, order],
            env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads)),
            capture_output=True,
            text=True,
            timeout=LONGEST_SECONDS,
            check=False,
        )
        answer, why = done.stdout.splitlines(), last_words(done)
    except subprocess.TimeoutExpired as timeout:
        answer = (timeout.stdout or b"").decode().splitlines()
        why = f"unfinished after {LONGEST_SECONDS} s"
    if len(answer) == 2:
        return row | dict(json.loads(answer[1]))
    return row | {"failure": why, "failed": "peer" if answer and not is_scaling else "pentad"}


def main() -> None:
    """Answers with one line once Pentad has passed, and then with the figures."""
    number, fields, is_scaling = json.loads(sys.argv[1])
    case, setting = CASES[number], Setting(**fields)
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)  # What a peer prints is no part of the answer.
        work = checked_workload(case, setting)
        print("passed", file=answer, flush=True)
        json.dump(scale(work, setting) if is_scaling else compare(case, work, setting), answer)


if __name__ == "__main__":
    main()
