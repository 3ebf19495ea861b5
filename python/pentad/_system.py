"""What this build and this machine have."""

from __future__ import annotations

from dataclasses import dataclass

from . import _c


@dataclass(frozen=True)
class Gpu:
    """An NVIDIA GPU."""

    name: str
    capability: int
    """10 major + minor: 90 for an H100."""
    memory_bytes: int


@dataclass(frozen=True)
class System:
    """The build and the machine."""

    cpu: str
    isa: str
    """The instruction set of the CPU kernels: "avx512", "avx2" or "baseline"."""
    threads: int
    """The default number."""
    cuda_version: str | None
    """Of the toolkit that built the library, such as "13.0"; None in a build without CUDA."""
    gpus: tuple[Gpu, ...]
    gpu_problem: str | None
    """Why there are no GPUs, if so."""


def system() -> System:
    """Describes the build and the machine. This starts CUDA, which a forked child then lacks."""
    info = _c.describe(_c.library.pentad_describe_system, _c.SystemInfo)
    gpus = (_c.describe(_c.library.pentad_describe_gpu, _c.GpuInfo, k) for k in range(info.gpus))
    major, minor = divmod(info.cuda_version // 10, 100)
    return System(
        cpu=info.cpu.decode(),
        isa=info.isa.decode(),
        threads=info.threads,
        cuda_version=f"{major}.{minor}" if major else None,
        gpus=tuple(Gpu(gpu.name.decode(), gpu.capability, gpu.memory_bytes) for gpu in gpus),
        gpu_problem=info.gpu_problem.decode() or None,
    )
