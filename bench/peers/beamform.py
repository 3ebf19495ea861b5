"""Delay-and-sum: PyMUST on the CPU, and mach and ffdas on the GPU.

Each peer gets its echoes in the layout that it wants, and its tables, before the clock starts.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from itertools import product
from typing import Any, Literal

import numpy as np

import pentad

from .case import Array, Case, Setting, Way, on_host

SAMPLE = 1024
SAME_ANSWER = 1e-2  # Of a peer, in RMS: far above any rounding, and below any mistake.

Axis = tuple[float, float, int]
Precision = Literal["f32", "f16"]
Peer = Callable[["Imaging", Setting], Iterator[Way]]


@dataclass(frozen=True, kw_only=True)
class Scan:
    """Plane waves on the origin's clock, as in the cases of `pentad bench`."""

    signal: Literal["rf", "iq"] = "iq"
    frames: int = 1
    elements: int = 128
    rows: int = 1
    pitch: float = 0.298e-3
    angles: Axis = (0, 0, 1)
    samples: int
    fs: float
    fc: float = 5e6
    c: float = 1540
    t0: float = 0
    f_number: float = 1
    x: Axis
    y: Axis | None = None
    z: Axis


DISK = Scan(
    frames=32,
    samples=334,
    fs=20e6 / 3,
    c=1480,
    t0=9.95e-6,
    x=(-12.5e-3, 12.5e-3, 251),
    z=(10e-3, 35e-3, 251),
)
RF = Scan(
    signal="rf", samples=2792, fs=20e6, x=(-18.327e-3, 18.327e-3, 124), z=(1.54e-3, 58.982e-3, 374)
)
COMPOUND = Scan(
    pitch=0.3e-3,
    angles=(-16, 16, 75),
    samples=832,
    fs=5.208e6,
    fc=5.208e6,
    f_number=1.75,
    x=(-19e-3, 19e-3, 387),
    z=(5e-3, 50e-3, 609),
)
VOLUME = Scan(
    frames=128,
    elements=1024,
    rows=32,
    pitch=0.3e-3,
    samples=256,
    fs=7.8e6,
    fc=7.8e6,
    x=(-4.725e-3, 4.725e-3, 64),
    y=(-4.725e-3, 4.725e-3, 64),
    z=(5e-3, 14.45e-3, 64),
)


def shrunk(scan: Scan) -> Scan:
    scan = replace(scan, x=(*scan.x[:2], 33), z=(*scan.z[:2], 37))
    if scan.y:
        return replace(scan, y=(*scan.y[:2], 3), frames=2)
    return replace(scan, angles=(*scan.angles[:2], min(scan.angles[2], 3)))


def lattice(x: Array, y: Array, z: Array) -> Array:
    """(points, 3), with x fastest."""
    return np.stack(np.meshgrid(z, y, x, indexing="ij")[::-1], axis=-1).reshape(-1, 3)


class Imaging:
    """White noise. The truth is a sample of pixels in float64, with none on an aperture's edge."""

    error_unit = "RMS"  # Over the truth's.

    def __init__(self, scan: Scan, precision: Precision, setting: Setting) -> None:
        self.scan = scan = shrunk(scan) if setting.small else scan
        self.precision = precision
        self.bound = 10 ** ((-60 if precision == "f16" else -70) / 20)
        self.mixer = scan.fc if scan.signal == "iq" else 0.0
        self.truth = cache(self._truth)

        axes = [np.linspace(*(axis or (0, 0, 1))) for axis in (scan.x, scan.y, scan.z)]
        self.pixels, self.shape = lattice(*axes), [len(axis) for axis in reversed(axes)]
        counts = (axis[2] for axis in (scan.z, scan.y, scan.x) if axis)
        self.size = " x ".join(map(str, (scan.frames, *counts))) + " pixels"

        along, across = (
            (np.arange(n) - (n - 1) / 2) * scan.pitch
            for n in (scan.elements // scan.rows, scan.rows)
        )
        self.elements = lattice(along, across, np.zeros(1))
        angles = np.radians(np.linspace(*scan.angles))
        self.directions = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=1)

        shape = scan.frames, len(angles), scan.elements, scan.samples * (2 if self.mixer else 1)
        noise = np.random.default_rng(1).standard_normal(shape, np.float32)
        self.echoes: Array = noise.view(np.complex64) if self.mixer else noise

    def _truth(self, sources: int) -> tuple[Array, Array]:
        """Pixel numbers, and their values in each frame."""
        scan = self.scan
        chosen = np.random.default_rng(2).choice(len(self.pixels), SAMPLE, replace=False)
        points = self.pixels[chosen]
        steps = points[:, None] - self.elements
        margin = steps[..., 2] / (2 * scan.f_number) - np.hypot(steps[..., 0], steps[..., 1])
        pixel, element = np.nonzero(margin > 0)
        back = np.linalg.norm(steps[pixel, element], axis=1)
        outward = self.directions @ points.T
        if sources:
            line = np.linspace(self.elements[0], self.elements[-1], sources)
            outward = np.linalg.norm(points[:, None] - line, axis=2).min(axis=1)[None]

        values = np.zeros((scan.frames, SAMPLE), complex)
        for transmit, path in enumerate(outward):
            delay = (path[pixel] + back) / scan.c
            place = (delay - scan.t0) * scan.fs
            early, phase = place.astype(int), np.exp(2j * np.pi * self.mixer * delay)
            before, after = (early + 1 - place) * phase, (place - early) * phase
            at = element * scan.samples + early
            for total, traces in zip(values, self.echoes[:, transmit], strict=True):
                terms = traces.take(at) * before + traces.take(at + 1) * after
                total += np.bincount(pixel, terms.real, SAMPLE)
                total += np.bincount(pixel, terms.imag, SAMPLE) * 1j
        is_clear = np.abs(margin).min(axis=1) > 1e-6
        return chosen[is_clear], values[:, is_clear]

    def error(self, images: Any, sources: int = 0) -> float:
        """Of (frames, pixels). The waves are plane, or come from the nearest of so many sources."""
        pixels, values = self.truth(sources)
        miss = on_host(images.reshape(self.scan.frames, -1)[:, pixels]) - values
        return float(np.linalg.norm(miss) / np.linalg.norm(values))

    def pentad(self, setting: Setting) -> Way:
        keywords = {name: value for name, value in vars(self.scan).items() if name != "frames"}
        keywords |= {"angles": np.linspace(*self.scan.angles), "clock": "origin"}
        plan = pentad.beamform.Plan(
            **keywords, demodulation="none", precision=self.precision, **setting.keywords
        )
        echoes = setting.arrays.asarray(self.echoes)
        # SciPy's sparse product cannot be given its result, so on the CPU both sides allocate.
        out = plan.image(echoes) if setting.backend == "cuda" else None
        precision = self.precision.replace("f", "float")
        return Way("Plan.image", precision, partial(plan.image, echoes, out=out), self.error)


def pymust_product(work: Imaging, _: Setting) -> Iterator[Way]:
    pymust, scan = import_module("pymust"), work.scan
    param = pymust.utils.Param()
    param.update(Nelements=scan.elements, pitch=scan.pitch, fnumber=scan.f_number, c=scan.c)
    param.update(fc=scan.fc, fs=scan.fs, t0=np.array([scan.t0]))
    param.update(TXdelay=np.zeros((1, scan.elements)))
    matrix = pymust.dasmtx(work.echoes[0, 0].T, work.pixels[:, 0], work.pixels[:, 2], param)

    # It comes as complex128 coordinates. Compressed and narrowed, it multiplies faster.
    columns = np.ascontiguousarray(work.echoes.reshape(scan.frames, -1).T)
    sources = 4 * scan.elements  # Its model of the wave.
    for layout in "csr", "csc":
        call = partial(matrix.asformat(layout).astype(np.complex64).dot, columns)
        usage = f"dasmtx as {layout.upper()}, times all frames"
        yield Way(usage, "float32", call, lambda images: work.error(images.T, sources))


def mach_beamform(work: Imaging, setting: Setting) -> Iterator[Way]:
    kernel, cupy, scan = import_module("mach.kernel"), setting.arrays, work.scan
    table = partial(cupy.asarray, dtype=np.float32, order="C")
    echoes = list(cupy.ascontiguousarray(cupy.asarray(work.echoes).transpose(1, 2, 3, 0)))
    arrivals = list(table(work.directions @ work.pixels.T / scan.c))
    elements, pixels = table(work.elements), table(work.pixels)
    out = cupy.empty((len(pixels), scan.frames), work.echoes.dtype)
    settings = scan.f_number, scan.t0, scan.fs, scan.c, work.mixer, 0.0

    def call() -> Any:
        out.fill(0)  # It takes one transmit at a time, and adds to what is there.
        for traces, times in zip(echoes, arrivals, strict=True):
            kernel.nb_beamform(traces, elements, pixels, times, out, *settings)
        return out

    yield Way("nb_beamform", "float32", call, lambda images: work.error(images.T))


def ffdas_das(work: Imaging, setting: Setting) -> Iterator[Way]:
    cupy, scan = setting.arrays, work.scan
    for library in "cudart", "cublas", "cusolver":  # By itself it looks only in the system's paths.
        import_module("cuda.pathfinder").load_nvidia_dynamic_lib(library)
    ffdas = import_module("ffdas")
    table, per_metre = partial(cupy.asarray, dtype=np.float32, order="C"), scan.fs / scan.c
    elements, use_fp16 = table(work.elements * per_metre), work.precision == "f16"
    facing = table([(0, 0, 1, np.cos(np.arctan(0.5 / scan.f_number)))] * scan.elements)
    weights = cupy.ones((len(work.directions), len(work.pixels)), np.float32)
    out = cupy.empty((scan.frames, len(work.pixels)), work.echoes.dtype)
    phase_at_t0 = np.exp(2j * np.pi * work.mixer * scan.t0)  # Its carrier starts with the samples.

    # Its batched kernels want the frames last, and otherwise make such a copy in each call.
    echoes = cupy.asarray(work.echoes).transpose(0, 2, 1, 3)
    layouts = {"first": cupy.ascontiguousarray(echoes)}
    if scan.frames > 1:
        layouts["last"] = cupy.ascontiguousarray(echoes.transpose(1, 2, 3, 0)).transpose(3, 0, 1, 2)
    algorithms = ["ALG1", "ALG2", "ALG4"] if scan.signal == "iq" else ["ALG1"]

    def ways(rows: int, lines: int) -> Iterator[Way]:
        row, line, column = np.indices(work.shape).reshape(3, -1)
        order = np.lexsort((row, line, column, line // lines, row // rows))
        pixels = work.pixels[order] * per_metre
        tables = table(pixels), table(work.directions @ pixels.T - scan.t0 * scan.fs), weights
        for algorithm, layout in product(algorithms, layouts):
            call = partial(
                ffdas.das,
                *(layouts[layout], elements, *tables),
                srcdir=facing,
                wavenum=2 * np.pi * work.mixer / scan.fs,
                algorithm=ffdas.Algorithm[algorithm],
                use_fp16=use_fp16,
                out=out,
            )
            yield Way(
                f"das, {algorithm}, frames {layout}, pixels in bands of {rows} x {lines}",
                "float16" if use_fp16 else "float32",
                call,
                lambda images: work.error(images[:, np.argsort(order)] * phase_at_t0),
            )

    # Its kernels prefer pixels that are neighbours in the list to be near in space.
    for band in [(1, 1), (1, 4), (2, 2), (4, 4)] if scan.y else [(1, 1), (2, 1), (4, 1), (8, 1)]:
        yield from ways(*band)


def agreeing(peer: Peer, work: Imaging, setting: Setting) -> list[Way]:
    """Its ways that run and give the same images. A kernel may refuse a shape, or get it wrong."""
    ways, faults = [], []
    for way in peer(work, setting):
        try:
            if (error := way.error(way.call())) <= SAME_ANSWER:
                ways.append(way)
            else:
                faults.append(f"{way.usage}: its error is {error:.3g} RMS")
        except RuntimeError as refusal:
            faults.append(f"{way.usage}: {refusal}")
    if not ways:
        raise ArithmeticError(faults[0])
    sys.stderr.writelines(f"left out {fault}\n" for fault in faults)
    return ways


PEERS: dict[str, Peer] = {
    "pymust": pymust_product,
    "mach-beamform": mach_beamform,
    "ffdas": ffdas_das,
}
SCANS = {"disk": DISK, "compound": COMPOUND, "volume": VOLUME, "rf": RF}


def case(scan: str, precision: Precision, peer: str, target: float | None = None) -> Case:
    return Case(
        f"beamform-{scan}-{precision}",
        partial(Imaging, SCANS[scan], precision),
        peer,
        partial(agreeing, PEERS[peer]),
        backend="cpu" if peer == "pymust" else "cuda",
        target=target,
        is_serial=peer == "pymust",
    )


CASES = [
    case("disk", "f32", "pymust", target=3),
    case("disk", "f32", "mach-beamform", target=2),
    case("disk", "f32", "ffdas"),
    case("disk", "f16", "ffdas", target=5),
    case("compound", "f32", "mach-beamform"),
    case("compound", "f32", "ffdas", target=3),
    case("compound", "f16", "ffdas"),
    case("volume", "f32", "mach-beamform", target=2),
    case("volume", "f32", "ffdas"),
    case("volume", "f16", "ffdas", target=5),
    case("rf", "f32", "mach-beamform"),
    case("rf", "f32", "ffdas"),
]
