"""Five computations on CPUs and NVIDIA GPUs, each able to prove its answer.

The engines are `beamform`, `laplace`, `nbody`, `qtm` and `reduce`. They take NumPy, CuPy, PyTorch
and JAX arrays without a copy, and answer with the same kind of array on the same device.

Every computation takes these keywords:

    backend   "auto", "cuda", "cpu" or "reference". "auto" takes the GPU for arrays that are on
              it, and for jobs that repay the transfer.
    threads   CPU threads; by default one for each core, or OMP_NUM_THREADS.
    verify    Checks the result against the reference, and raises VerificationError if it fails.

`last_report()` then says what ran, and what the check found.
"""

from . import beamform, laplace, nbody, qtm, reduce
from ._arguments import Backend
from ._c import library as _library
from ._context import free_work_space
from ._errors import (
    ArgumentError,
    DataError,
    DeviceError,
    Error,
    NotConvergedError,
    OutOfMemoryError,
    VerificationError,
)
from ._memory import pinned_empty
from ._report import Report, Verification, last_report
from ._system import Gpu, System, system

__version__: str = _library.pentad_version().decode()

__all__ = [
    "ArgumentError",
    "Backend",
    "DataError",
    "DeviceError",
    "Error",
    "Gpu",
    "NotConvergedError",
    "OutOfMemoryError",
    "Report",
    "System",
    "Verification",
    "VerificationError",
    "beamform",
    "free_work_space",
    "laplace",
    "last_report",
    "nbody",
    "pinned_empty",
    "qtm",
    "reduce",
    "system",
]

# Tracebacks then name the public place, and not the private module.
for _exception in (Error, *Error.__subclasses__()):
    _exception.__module__ = __name__
