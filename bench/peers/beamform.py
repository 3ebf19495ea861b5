"""Delay-and-sum: PyMUST on the CPU, and mach and ffdas on the GPU.

Each peer gets its echoes in the layout that it wants, and its tables, before the clock starts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any, Literal

import numpy as np

import pentad

from .case import Array, Case, Setting, Way, on_host

ELEMENTS, PITCH, FC, F_NUMBER = 128, 0.298e-3, 5e6, 1.0
ELEMENT_X = (np.arange(ELEMENTS) - (ELEMENTS - 1) / 2) * PITCH
SAMPLE = 1024


@dataclass(frozen=True)
class Scan:
    """One unsteered wave, as in the cases of `pentad bench`."""

    signal: str
    frames: int
    samples: int
    fs: float
    c: float
    t0: float
    x: tuple[float, float, int]
    z: tuple[float, float, int]


DISK = Scan("iq", 32, 334, 20e6 / 3, 1480, 9.95e-6, (-12.5e-3, 12.5e-3, 251), (10e-3, 35e-3, 251))
RF = Scan("rf", 1, 2792, 20e6, 1540, 0, (-18.327e-3, 18.327e-3, 124), (1.54e-3, 58.982e-3, 374))


class Imaging:
    """White noise. The truth is a sample of pixels in float64, with none on an aperture's edge."""

    error_unit = "RMS"  # Over the truth's.

    def __init__(self, scan: Scan, precision: Literal["f32", "f16"], setting: Setting) -> None:
        if setting.small:
            scan = replace(scan, x=(*scan.x[:2], 33), z=(*scan.z[:2], 37))
        self.scan, self.precision = scan, precision
        self.bound = 10 ** ((-60 if precision == "f16" else -70) / 20)
        self.size = f"{scan.frames} x {scan.z[2]} x {scan.x[2]} pixels"
        self.x, self.z = (
            a.ravel() for a in np.meshgrid(np.linspace(*scan.x), np.linspace(*scan.z))
        )

        is_iq = scan.signal == "iq"
        self.mixer = FC if is_iq else 0.0
        shape = scan.frames, ELEMENTS, scan.samples * (2 if is_iq else 1)
        noise = np.random.default_rng(1).standard_normal(shape, np.float32)
        self.echoes: Array = noise.view(np.complex64) if is_iq else noise

    def truth(self, sources: Array | None) -> tuple[Array, Array]:
        """Pixel numbers, and their values in each frame."""
        pixels = np.random.default_rng(2).choice(len(self.x), SAMPLE, replace=False)
        aside, depth = self.x[pixels, None] - ELEMENT_X, self.z[pixels, None]
        margin = depth / (2 * F_NUMBER) - np.abs(aside)
        outward = depth
        if sources is not None:
            outward = np.hypot(self.x[pixels, None] - sources, depth).min(axis=1, keepdims=True)
        delay = (outward + np.hypot(aside, depth)) / self.scan.c
        place = np.where(margin > 0, (delay - self.scan.t0) * self.scan.fs, 0)
        early, element = place.astype(int), np.arange(ELEMENTS)
        terms = self.echoes[:, element, early] * (early + 1 - place)
        terms += self.echoes[:, element, early + 1] * (place - early)
        values = (terms * np.exp(2j * np.pi * self.mixer * delay) * (margin > 0)).sum(axis=2)
        is_clear = np.abs(margin).min(axis=1) > 1e-6
        return pixels[is_clear], values[:, is_clear]

    def error(self, images: Any, sources: Array | None = None) -> float:
        """Of (frames, z, x) images. The wave is plane, or comes from the nearest of `sources`."""
        pixels, values = self.truth(sources)
        miss = on_host(images).reshape(self.scan.frames, -1)[:, pixels] - values
        return float(np.linalg.norm(miss) / np.linalg.norm(values))

    def pentad(self, setting: Setting) -> Way:
        scan = self.scan
        plan = pentad.beamform.Plan(
            elements=ELEMENTS,
            pitch=PITCH,
            fc=FC,
            f_number=F_NUMBER,
            demodulation="none",
            precision=self.precision,
            **{name: value for name, value in vars(scan).items() if name != "frames"},
            **setting.keywords,
        )
        echoes = setting.arrays.asarray(self.echoes[:, None])
        # SciPy's sparse product cannot be given its result, so on the CPU both sides allocate.
        out = plan.image(echoes) if setting.backend == "cuda" else None
        precision = self.precision.replace("f", "float")
        return Way("Plan.image", precision, partial(plan.image, echoes, out=out), self.error)


def in_space(x: Array, z: Array) -> Array:
    return np.stack(np.broadcast_arrays(x, 0, z), axis=1)


def pymust_product(work: Imaging, _: Setting) -> Iterator[Way]:
    pymust, scan = import_module("pymust"), work.scan
    param = pymust.utils.Param()
    param.update(Nelements=ELEMENTS, pitch=PITCH, fc=FC, fnumber=F_NUMBER, fs=scan.fs, c=scan.c)
    param.update(t0=np.array([scan.t0]), TXdelay=np.zeros((1, ELEMENTS)))
    matrix = pymust.dasmtx(work.echoes[0].T, work.x, work.z, param)

    # It comes as complex128 coordinates. Compressed and narrowed, it multiplies faster.
    columns = np.ascontiguousarray(work.echoes.reshape(scan.frames, -1).T)
    sources = np.linspace(ELEMENT_X[0], ELEMENT_X[-1], 4 * ELEMENTS)  # Its model of the wave.
    for layout in "csr", "csc":
        call = partial(matrix.asformat(layout).astype(np.complex64).dot, columns)
        usage = f"dasmtx as {layout.upper()}, times all frames"
        yield Way(usage, "float32", call, lambda images: work.error(images.T, sources))


def mach_beamform(work: Imaging, setting: Setting) -> Iterator[Way]:
    kernel, cupy, scan = import_module("mach.kernel"), setting.arrays, work.scan
    tables = in_space(ELEMENT_X, np.zeros(1)), in_space(work.x, work.z), work.z / scan.c
    arrays = [
        cupy.asarray(np.ascontiguousarray(work.echoes.transpose(1, 2, 0))),
        *(cupy.asarray(table, np.float32) for table in tables),
    ]
    out = cupy.empty((len(work.x), scan.frames), work.echoes.dtype)

    def call() -> Any:
        out.fill(0)  # It adds to what is there.
        kernel.nb_beamform(*arrays, out, F_NUMBER, scan.t0, scan.fs, scan.c, work.mixer, 0.0)
        return out

    yield Way("nb_beamform", "float32", call, lambda images: work.error(images.T))


def ffdas_das(work: Imaging, setting: Setting) -> Iterator[Way]:
    cupy, scan = setting.arrays, work.scan
    for library in "cudart", "cublas", "cusolver":  # By itself it looks only in the system's paths.
        import_module("cuda.pathfinder").load_nvidia_dynamic_lib(library)
    ffdas = import_module("ffdas")
    table, per_metre = partial(cupy.asarray, dtype=np.float32), scan.fs / scan.c
    echoes = cupy.asarray(work.echoes[:, :, None])
    elements = table(in_space(ELEMENT_X, np.zeros(1)) * per_metre)
    facing = table([(0, 0, 1, np.cos(np.arctan(0.5 / F_NUMBER)))] * ELEMENTS)
    phase_at_t0 = np.exp(2j * np.pi * work.mixer * scan.t0)  # Its carrier starts with the samples.
    algorithms = ["ALG1", "ALG2", "ALG4"] if scan.signal == "iq" else ["ALG1"]

    def way(algorithm: str, use_fp16: bool, tile_rows: int) -> Way:
        row, column = np.divmod(np.arange(len(work.x)), scan.x[2])
        order = np.lexsort((row, column, row // tile_rows))
        x, z = work.x[order] * per_metre, work.z[order] * per_metre
        call = partial(
            ffdas.das,
            *(echoes, elements, table(in_space(x, z))),
            *(table(z[None] - scan.t0 * scan.fs), table(np.ones((1, len(z))))),
            srcdir=facing,
            wavenum=2 * np.pi * work.mixer / scan.fs,
            algorithm=ffdas.Algorithm[algorithm],
            use_fp16=use_fp16,
            out=cupy.empty((scan.frames, len(z)), echoes.dtype),
        )
        return Way(
            f"das, {algorithm}, pixels in bands of {tile_rows}",
            "float16" if use_fp16 else "float32",
            call,
            lambda images: work.error(on_host(images)[:, np.argsort(order)] * phase_at_t0),
        )

    # Its kernels prefer pixels that are neighbours in the list to be near in space.
    for algorithm, tile_rows in product(algorithms, (1, 4)):
        yield way(algorithm, work.precision == "f16", tile_rows)


disk_f32, disk_f16 = partial(Imaging, DISK, "f32"), partial(Imaging, DISK, "f16")
rf_f32 = partial(Imaging, RF, "f32")

CASES = [
    Case("beamform-disk-f32", disk_f32, "pymust", pymust_product, target=3, is_serial=True),
    Case("beamform-disk-f32", disk_f32, "mach-beamform", mach_beamform, "cuda"),
    Case("beamform-disk-f32", disk_f32, "ffdas", ffdas_das, "cuda"),
    Case("beamform-disk-f16", disk_f16, "ffdas", ffdas_das, "cuda"),
    Case("beamform-rf-f32", rf_f32, "mach-beamform", mach_beamform, "cuda"),
    Case("beamform-rf-f32", rf_f32, "ffdas", ffdas_das, "cuda"),
]
