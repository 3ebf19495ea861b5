"""What a thread's latest computation has to say beside its result."""

from __future__ import annotations

import threading
from dataclasses import dataclass


@dataclass(frozen=True)
class Verification:
    """The verdict of `verify=True`. Each engine has its own measure of error."""

    error: float
    bound: float
    """The most that the engine promises."""
    passed: bool
    worst: int | None
    """The position of the worst element or row, counted in C order; None if none has an error."""
    checked: int
    """How many were compared: all of a small result, else a seeded sample."""
    skipped: int
    """How many more were left out, because rounding may decide them."""


@dataclass(frozen=True)
class Report:
    """How a computation ran. The names are those of the command's JSON."""

    backend: str
    """One of "cuda", "cpu" and "reference"."""
    device: str
    """The processor's name."""
    precision: str | None
    """Of beamforming, where "f32" may serve for "f16". None for the other engines."""
    verify: Verification | None
    """None without `verify=True`."""


class _Latest(threading.local):
    facts: tuple[str, str, str | None, Verification | None] | None = None


latest = _Latest()


def last_report() -> Report | None:
    """Describes this thread's latest finished computation. None before the first."""
    return Report(*latest.facts) if latest.facts else None
