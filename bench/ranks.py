"""Times pentad-mpi on more and more single-threaded ranks of this machine.

Each case is a whole command, on an input that is made here. The command's own clock leaves out
starting MPI and most reading and writing, so the wall time is given too. With --memory it gives
the peak of one rank and of the largest of four instead, for cases of its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BUILD = Path(os.environ.get("PENTAD_BUILD", Path(__file__).parents[1] / "build")).resolve()
PROBE = "--fs 20MHz --fc 5MHz --pitch 0.3mm"


def random() -> np.random.Generator:
    return np.random.default_rng(1)


def save(array: Callable[[], NDArray[Any]]) -> Callable[[Path], None]:
    return lambda path: np.save(path, array())


def echoes(*shape: int) -> Callable[[Path], None]:
    return save(lambda: random().integers(-2000, 2000, shape, dtype=np.int16))


def cluster(bodies: int) -> Callable[[Path], None]:
    def make(path: Path) -> None:
        command = f"nbody make plummer -n {bodies} --quiet -o".split()
        subprocess.run([BUILD / "pentad", *command, path], check=True)

    return make


def places(count: int) -> NDArray[np.float64]:
    """Latitude, longitude and a value, uniform on the sphere."""
    u = random().uniform(-1, 1, (3, count))
    return np.column_stack([np.degrees(np.arcsin(u[0])), 180 * u[1], u[2]])


def table(rows: int) -> Callable[[Path], None]:
    def make(path: Path) -> None:
        distinct = min(rows, 10**6)
        text = "".join(f"{a:.6f},{b:.6f},{c:.6f}\n" for a, b, c in places(distinct).tolist())
        with path.open("w") as file:
            file.writelines(["lat,lon,value\n", *[text] * (rows // distinct)])

    return make


def discs(path: Path) -> None:
    """200 regions of 400 sides each."""
    turn = np.exp(2j * np.pi * (np.arange(401) % 400) / 400)
    centers = [complex(x, y) for x in range(-171, 180, 18) for y in range(-72, 80, 16)]
    rings = [[[z.real, z.imag] for z in (center + 7 * turn).tolist()] for center in centers]
    shapes = [{"type": "Polygon", "coordinates": [ring]} for ring in rings]
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


INPUTS = {
    "frames.npy": echoes(512, 5, 128, 1024),
    "frame.npy": echoes(1, 11, 128, 2048),
    "channels.npy": save(lambda: np.tile(random().standard_normal(8192, np.float32), (4096, 1))),
    "volumes.npy": echoes(24, 1, 256, 512),
    "grid.npy": save(lambda: random().random((8192, 8192), np.float32)),
    "pores.npy": save(lambda: (random().random((192, 192, 192)) < 0.7).astype(np.uint8)),
    "many.npy": cluster(131072),
    "few.npy": cluster(16384),
    "points.csv": table(4 * 10**7),
    "sites.csv": table(10**4),
    "discs.geojson": discs,
    "samples.npy": save(lambda: np.tile(random().standard_normal(2**24, np.float32), 64)),
}
CASES = {
    "beamform-frames": f"beamform image frames.npy {PROBE} --angles -5:5:5 --f-number 1 "
    "--x -19mm:19mm:256 --z 2mm:38mm:384 --interpolation lanczos -o out.npy",
    "beamform-pixels": f"beamform image frame.npy {PROBE} --angles -10:10:11 "
    "--x -19mm:19mm:3000 --z 2mm:70mm:4000 -o out.npy",
    "nbody-forces": "nbody forces many.npy --method direct -o out.npy",
    "nbody-run": "nbody run few.npy --dt 0.01 --steps 64 --softening 0.01 -o out.npy",
    "laplace-relax": "laplace relax grid.npy --sweeps 1440 -o out.npy",
    "laplace-tortuosity": "laplace tortuosity pores.npy --phase 1 --axis all",
    "qtm-index": "qtm index points.csv --level 20 -o out.csv",
    "qtm-bin": "qtm bin points.csv points.csv --level 7 --value value -o out.csv",
    "qtm-join": "qtm join points.csv discs.geojson --value value -o totals=out.csv",
    "qtm-voronoi": "qtm voronoi sites.csv --level 13 -o sites=out.npy",
    "reduce-array": "reduce var samples.npy",
    "reduce-offset": "reduce var samples.npy --offset 0.1 --count 2^27",
    "reduce-table": "reduce var points.csv --column value",
}
PLANES = f"beamform image frames.npy {PROBE} --angles -5:5:5 -o out.npy"
PLANES += " --x -19mm:19mm:256 --z 2mm:38mm:384"
VOLUMES = f"beamform image volumes.npy {PROBE} --rows 16 -o out.npy"
VOLUMES += " --x -2mm:2mm:{0} --y -2mm:2mm:{0} --z 2mm:18mm:{1}"
MEMORY_CASES = {
    "laplace-relax": "laplace relax grid.npy --sweeps 96 -o out.npy",
    "beamform-16-frames": f"{PLANES} --frames 0:15",
    "beamform-32-frames": f"{PLANES} --frames 0:31",
    "beamform-512-frames": PLANES,
    "beamform-volume": f"{VOLUMES.format(384, 384)} --frames 0",
    "beamform-24-volumes": VOLUMES.format(160, 240),
    "reduce-array": "reduce var samples.npy",
    "reduce-columns": "reduce var channels.npy --axis 0 --save out.state",
}

# A child's peak starts from its parent's, so the parent is a small one.
PRINT_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Timing(NamedTuple):
    own: float
    wall: float


def prepare(folder: Path, command: str, ranks: int, backend: str) -> list[str]:
    """Makes the inputs and clears the outputs. Gives the whole line to run."""
    words = command.split()
    for word in words:
        if word in INPUTS and not (folder / word).exists():
            INPUTS[word](folder / word)
    for old in folder.glob("out.*"):
        old.unlink()
    launcher = f"mpirun --use-hwthread-cpus --oversubscribe --bind-to none -n {ranks}".split()
    options = ["--backend", backend, "--threads", "1", "--json", "--quiet"]
    return [*launcher, str(BUILD / "pentad-mpi"), *words, *options]


def timing(folder: Path, command: str, ranks: int, backend: str) -> Timing:
    line = prepare(folder, command, ranks, backend)
    start = time.perf_counter()
    report = subprocess.check_output(line, cwd=folder)
    return Timing(json.loads(report)["seconds"], time.perf_counter() - start)


def peak_megabytes(folder: Path, command: str, ranks: int, backend: str) -> float:
    line = [sys.executable, "-S", "-c", PRINT_PEAK, *prepare(folder, command, ranks, backend)]
    return int(subprocess.check_output(line, cwd=folder)) * 1024 / 1e6


def print_row(label: str, seconds: list[float]) -> None:
    speeds = "".join(f"{seconds[0] / each:7.2f}x" for each in seconds[1:])
    print(f"{label:26}{seconds[0]:7.2f} s{speeds}", flush=True)


def print_speeds(folder: Path, cases: dict[str, str], args: argparse.Namespace) -> None:
    counts = [n for n in map(int, args.ranks.split(",")) if n <= len(os.sched_getaffinity(0))]
    print(f"{'ranks':26}{counts[0]:9}" + "".join(f"{n:8}" for n in counts[1:]))
    for case, command in cases.items():
        runs = [
            [timing(folder, command, ranks, args.backend) for ranks in counts]
            for _ in range(args.repeats)
        ]
        own, wall = np.median(runs, axis=0).T.tolist()
        print_row(case, wall)
        print_row("  by its own clock", own)


def print_peaks(folder: Path, cases: dict[str, str], args: argparse.Namespace) -> None:
    print(f"{'peak MB on ranks':26}{1:9}{4:8}")
    for case, command in cases.items():
        one, four = (peak_megabytes(folder, command, ranks, args.backend) for ranks in (1, 4))
        print(f"{case:26}{one:9.0f}{four:8.0f}{four / one:8.0%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="the start of their names; by default all")
    parser.add_argument("--ranks", default="1,2,4,8,16", help="as far as there are cores")
    parser.add_argument("--repeats", type=int, default=1, help="of which the median counts")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--memory", action="store_true")
    args = parser.parse_args()

    show, known = (print_peaks, MEMORY_CASES) if args.memory else (print_speeds, CASES)
    cases = {name: known[name] for name in known if name.startswith(tuple(args.cases or [""]))}
    with tempfile.TemporaryDirectory() as folder:
        show(Path(folder), cases, args)


if __name__ == "__main__":
    main()
