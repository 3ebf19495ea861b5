"""What an engine's module describes: workloads, and the peers that can do them too."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Setting:
    backend: str  # "cpu" or "cuda"
    threads: int
    small: bool  # Sizes that only show whether a case works.

    @property
    def arrays(self) -> Any:
        """The array library whose memory is on the back end."""
        return import_module("cupy" if self.backend == "cuda" else "numpy")

    @property
    def keywords(self) -> dict[str, Any]:
        """For Pentad's functions and plans."""
        return {"backend": self.backend, "threads": self.threads}

    def size(self, *, small: int, cpu: int, cuda: int = 0) -> int:
        return small if self.small else cuda if self.backend == "cuda" else cpu

    def wait(self) -> None:
        if self.backend == "cuda":
            self.arrays.cuda.runtime.deviceSynchronize()


@dataclass(frozen=True)
class Way:
    """One way to do a workload. Only `call` is timed, and `error` judges what it returns."""

    usage: str
    precision: str
    call: Callable[[], Any]
    error: Callable[[Any], float]
    is_long: bool = False  # It comes warm, and takes too long to be called but for the clock.


class Workload(Protocol):
    """Seeded inputs on the back end, and a truth that owes nothing to either side.

    It may also have `notes`, lines of text that go under its row.
    """

    size: str
    error_unit: str
    bound: float  # On Pentad's error. Beyond it, a time is no result.

    def pentad(self, setting: Setting) -> Way: ...


@dataclass(frozen=True)
class Case:
    name: str
    workload: Callable[[Setting], Workload]
    peer: str  # As PyPI names it.
    ways: Callable[[Any, Setting], Iterable[Way]]  # The peer's, of which the fastest is shown.
    backend: str = "cpu"
    target: float | None = None  # The least that the peer's time over Pentad's should be.
    is_serial: bool = False  # The peer has no threads, so Pentad gets one.
    version: Callable[[], str] | None = None  # For a peer that pip does not install.


def on_host(array: Any) -> Array:
    return np.asarray(array.get() if hasattr(array, "get") else array)
