"""What beamforming in float16 costs for blood far under tissue. Needs a GPU.

usage: python3 bench/doppler_float16.py build/pentad
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FRAMES, CLUTTER = 128, 5
RIG = ["--fc=5MHz", "--fs=20MHz", "--pitch=0.3mm", "--prf=2kHz", "--bandwidth=60", "--t0=10us"]
GRID = ["--x=-4mm:4mm:81", "--z=12mm:20mm:81"]
DEPTH, RADIUS, TILT = 16e-3, 1e-3, np.radians(30)  # Of the vessel.
Array = NDArray[Any]


def run(folder: Path, *arguments: str) -> dict[str, Any]:
    command = [str(Path(sys.argv[1]).resolve()), "beamform", *arguments, *RIG, "--json"]
    result: dict[str, Any] = json.loads(subprocess.check_output(command, cwd=folder))
    return result


def echoes(folder: Path, x: Array, z: Array, vx: Array | float, vz: Array | float) -> Array:
    amplitudes = np.random.default_rng(len(x)).normal(size=len(x))
    columns = np.broadcast_arrays(x, DEPTH + z, amplitudes, vx, vz)
    table = np.transpose(columns)
    np.savetxt(folder / "scene.csv", table, delimiter=",", header="x,z,amplitude,vx,vz", comments="")
    sizes = ["--elements=64", "--samples=448", f"--frame-count={FRAMES}"]
    run(folder, "simulate", "scene.csv", *sizes, "-o", "rf.npy")
    return np.asarray(np.load(folder / "rf.npy"), float)


def maps(folder: Path, rf: Array, clutter: int, precision: str) -> tuple[Array, Array]:
    np.save(folder / "rf.npy", rf.astype(np.float32))
    method = [f"--clutter={clutter}", f"--precision={precision}", "--backend=cuda"]
    result = run(folder, "doppler", "rf.npy", *GRID, *method, "-o", "p.npy", "-o", "velocity=v.npy")
    if result["precision"] != precision:
        sys.exit(f"{precision} did not serve: {result['notes']}")
    return np.load(folder / "p.npy")[0], np.load(folder / "v.npy")[0]


def decibels(ratio: Any) -> float:
    return float(10 * np.log10(ratio))


def blood_echoes(folder: Path) -> Array:
    """A parabolic flow, of 80 mm/s on the vessel's axis."""
    along, aside = np.random.default_rng(1).uniform(-1, 1, (2, 600)) * [[12e-3], [RADIUS]]
    direction = np.exp(-1j * TILT)
    place, velocity = (along + 1j * aside) * direction, 0.08 * (1 - (aside / RADIUS) ** 2) * direction
    return echoes(folder, place.real, place.imag, velocity.real, velocity.imag)


def main(folder: Path) -> None:
    x, z = np.random.default_rng(2).uniform(-6e-3, 6e-3, (2, 2000))
    tissue, blood = echoes(folder, x, z, 0, 0.5e-3), blood_echoes(folder)
    axis = np.linspace(-4e-3, 4e-3, 81)
    distance = abs(axis * np.sin(TILT) + axis[:, None] * np.cos(TILT))
    inside, outside = distance < 0.6 * RADIUS, distance > 3 * RADIUS
    level = maps(folder, tissue, 0, "f32")[0].mean()
    blood *= np.sqrt(level / maps(folder, blood, 0, "f32")[0][inside].mean())
    for precision in ("f32", "f16"):
        floor = maps(folder, tissue, CLUTTER, precision)[0].mean()
        print(f"{precision}: tissue alone leaves {decibels(floor / level):.1f} dB")

    print("blood (dB)  contrast f32, f16 (dB)  power bias, RMS (dB)  velocity, its RMS error (mm/s)")
    for under in (40, 60, 70, 80):
        rf = tissue + blood * 10 ** (-under / 20)
        (p32, v32), (p16, v16) = (maps(folder, rf, CLUTTER, kind) for kind in ("f32", "f16"))
        contrasts = [decibels(p[inside].mean() / p[outside].mean()) for p in (p32, p16)]
        change = 10 * np.log10(p16 / p32)[inside]
        print(
            f"{-under:10}  {contrasts[0]:12.1f} {contrasts[1]:9.1f}"
            f"  {change.mean():10.3f} {np.sqrt(np.mean(change**2)):9.3f}"
            f"  {1e3 * v32[inside].mean():8.2f} {1e3 * np.sqrt(np.mean((v16 - v32)[inside] ** 2)):9.3f}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
