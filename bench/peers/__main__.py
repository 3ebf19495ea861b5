"""Times Pentad and its peers on the same inputs and threads, and gives both their errors."""

import argparse
import json
import os
import sys

import pentad

from . import table
from .case import Case, Setting
from .rows import CASES, row_of


def thread_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a count; use 1 or more")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench/peers/run", description=__doc__)
    add = parser.add_argument
    add("prefixes", nargs="*", metavar="PREFIX", help="of the cases to run (default: all)")
    add("--backend", choices=["cpu", "cuda"], help="default: both, if there is a GPU")
    cores = len(os.sched_getaffinity(0))
    add("--threads", type=thread_count, default=cores, metavar="N", help=f"default: {cores}")
    add("--scaling", action="store_true", help="time Pentad alone, on 1, 2, 4, ... N threads")
    add("--small", action="store_true", help="use sizes that only show whether the cases work")
    add("--json", action="store_true", help="print a list of objects")
    return parser


def choose_cases(args: argparse.Namespace, has_gpu: bool) -> list[Case]:
    """Raises a ValueError if a prefix chooses nothing."""
    backends = ["cpu", "cuda"] if has_gpu and not args.scaling else ["cpu"]
    cases = [
        case for case in CASES if case.backend in ([args.backend] if args.backend else backends)
    ]
    for prefix in args.prefixes:
        if not any(case.name.startswith(prefix) for case in cases):
            names = ", ".join(dict.fromkeys(case.name for case in cases))
            raise ValueError(f"no case starts with {prefix!r}; the cases are {names}")
    cases = [case for case in cases if case.name.startswith(tuple(args.prefixes) or "")]
    if args.scaling:  # A name's first case stands for the rest.
        names_seen = [case.name for case in cases]
        return [case for k, case in enumerate(cases) if case.name not in names_seen[:k]]
    return sorted(cases, key=lambda case: case.backend)


def main() -> int:
    parser = make_parser()
    args = parser.parse_intermixed_args()
    if args.scaling and args.backend == "cuda":
        parser.error("--scaling is for the CPU's threads; leave out --backend cuda")
    system = pentad.system()
    try:
        cases = choose_cases(args, bool(system.gpus))
    except ValueError as error:
        parser.error(str(error))

    devices = {"cpu": system.cpu, "cuda": system.gpus[0].name if system.gpus else "no GPU"}
    if not args.json:
        print("On", " and ".join(dict.fromkeys(devices[case.backend] for case in cases)))
        print("\n" + (table.SCALING_HEADING if args.scaling else table.PEER_HEADING))
    rows = []
    for case in cases:
        row = row_of(case, Setting(case.backend, args.threads, args.small), args.scaling)
        rows.append(row | {"device": devices[case.backend]})
        if not args.json:
            print((table.scaling_line if args.scaling else table.peer_line)(row), flush=True)
    if args.json:
        print(json.dumps(rows, indent=2))
    failed = [row.get("failed") for row in rows]
    return 1 if "pentad" in failed or all(failed) else 0


if __name__ == "__main__":
    sys.exit(main())
