"""Runs a build's C tests and Python tests, and ends on one count of them all."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
SANITIZER_TOOLS = ("racecheck", "memcheck", "synccheck")  # The slowest starts first.
# These make thousands of launches, of kernels whose barriers other programs already cover.
ONLY_MEMCHECKED = re.compile(
    r"(test_laplace_(answers|lines|plans|refusals|samples|shapes)|_allocations|_threads)$"
)
NEVER_ON_THE_GPU = ("example_", "test_formats", "test_mpi", "test_qtm_cells")
CMOCKA_OUTCOMES = {"passed": "       OK ", "skipped": "  SKIPPED ", "failed": "  FAILED  "}


def count_cmocka(output: str, succeeded: bool) -> Counter[str]:
    """Counts a program's cases. An example, or a program that dies, counts as one."""
    counts: Counter[str] = Counter()
    for run in output.split("[ RUN      ]")[1:]:
        verdict = re.search(rf"^\[({'|'.join(CMOCKA_OUTCOMES.values())})\]", run, re.MULTILINE)
        counts.update(
            name for name, mark in CMOCKA_OUTCOMES.items() if verdict and verdict[1] == mark
        )
    if not succeeded and not counts["failed"]:
        counts["failed"] = 1
    return counts or Counter(passed=1)


def ctest_command(build: Path, engine: str | None) -> list[str]:
    return ["ctest", "--test-dir", str(build), *(["-R", f"_{engine}"] if engine else [])]


def run_ctest(build: Path, engine: str | None, jobs: int, report: Path) -> Counter[str]:
    whole_output = ["--test-output-size-passed", "9999999", "--test-output-size-failed", "9999999"]
    command = [*ctest_command(build, engine), f"-j{jobs}", "--output-on-failure", *whole_output]
    no_tests = "ignore" if engine in ("compare", "record") else "error"  # Those have only pytest's.
    status = subprocess.call([*command, f"--no-tests={no_tests}", "--output-junit", str(report)])
    counts: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        output = case.findtext("system-out", "")
        if any(skip.get("message", "").startswith("SKIP_") for skip in case.iter("skipped")):
            print(f"Skipped {case.get('name')}: {output.strip()}")
            counts["skipped"] += 1
        else:
            counts += count_cmocka(output, case.get("status") == "run")
    counts["failed"] = max(counts["failed"], int(status != 0))
    return counts


def pytest_paths(build: Path, engine: str | None, gpu: bool) -> list[list[Path]]:
    """The files of each folder that has any."""
    folders = ["cli"]
    # A sanitized library loads only into a sanitized program.
    if "PENTAD_SANITIZE:BOOL=ON" not in (build / "CMakeCache.txt").read_text():
        folders += ["python", "peers"] if gpu else ["python", "peers", "install", "api"]
    pattern = f"test_{engine or ''}*.py"
    return [files for name in folders if (files := sorted((ROOT / "tests" / name).glob(pattern)))]


def run_pytest(tests: list[Path], jobs: int, gpu: bool, report: Path) -> Counter[str]:
    command = [sys.executable, "-m", "pytest", "-q", f"-n{jobs}", *map(str, tests)]
    command += ["--gpu-only"] if gpu else []
    status = subprocess.call([*command, f"--junit-xml={report}"], cwd=ROOT)
    counts: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        marks = {child.tag for child in case}
        failed = marks & {"failure", "error"}
        counts["failed" if failed else "skipped" if "skipped" in marks else "passed"] += 1
        reasons.update(skip.get("message", "") for skip in case.iter("skipped"))
    for reason, count in reasons.items():
        print(f"Skipped {count}: {reason}")
    counts["failed"] = max(counts["failed"], int(status != 0))
    return counts


def sanitize(program: str, tool: str) -> str:
    done = subprocess.run(
        ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=9", program, "cuda"],
        env={**os.environ, "PENTAD_TEST_SMALL": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    outcome = "failed" if done.returncode else "passed"
    details = done.stdout[-4000:] if done.returncode else ""
    print(f"{details}{tool} {Path(program).name}: {outcome}", flush=True)
    return outcome


def run_sanitizers(build: Path, engine: str | None, jobs: int) -> Counter[str]:
    listing = subprocess.check_output([*ctest_command(build, engine), "--show-only=json-v1"])
    programs = [
        test["command"][0]
        for test in json.loads(listing)["tests"]
        if not test["name"].startswith(NEVER_ON_THE_GPU)
    ]
    with ThreadPoolExecutor(jobs) as pool:
        runs = [
            pool.submit(sanitize, program, tool)
            for tool in SANITIZER_TOOLS
            for program in programs
            if tool == "memcheck" or not ONLY_MEMCHECKED.search(program)
        ]
    return Counter(run.result() for run in runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("engine", nargs="?", help="run only this engine's tests")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--gpu", action="store_true", help="require a GPU; add compute-sanitizer")
    args = parser.parse_intermixed_args()

    build = args.build.resolve()
    os.environ["PENTAD_BUILD"] = str(build)
    os.environ["PENTAD_LIBRARY"] = str(build / "src/libpentad.so")
    os.environ["PYTHONPATH"] = f"{ROOT / 'python'}:{ROOT / 'build-test-tools/packages'}"
    # Tests run side by side, so a thread that spins while it waits takes another test's core.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    if args.gpu:
        os.environ["PENTAD_REQUIRE_GPU"] = "1"

    with tempfile.TemporaryDirectory() as folder:
        counts = run_ctest(build, args.engine, args.jobs, Path(folder, "ctest.xml"))
        # One run for each folder, since they have files of the same name.
        for number, tests in enumerate(pytest_paths(build, args.engine, args.gpu)):
            counts += run_pytest(tests, args.jobs, args.gpu, Path(folder, f"pytest{number}.xml"))
    if args.gpu:
        counts += run_sanitizers(build, args.engine, args.jobs)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
