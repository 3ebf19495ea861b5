"""Times several ways in turn, so that a slow spell of the machine falls on all of them."""

import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .case import Setting, Way

ROUNDS = 7
ENOUGH_SECONDS = 60  # No round begins later than this, since a slow peer's time hardly varies.
TURN_SECONDS = 0.1  # Shorter calls are timed in batches, back to back.
REST_SECONDS = 0.15  # Idle OpenMP and BLAS threads spin for a while, which would slow the next way.


@dataclass(frozen=True)
class Measurement:
    usage: str
    precision: str
    seconds: float
    error: float


def seconds_each(way: Way, calls: int, setting: Setting) -> float:
    setting.wait()
    start = time.perf_counter()
    for _ in range(calls):
        way.call()
    setting.wait()
    return (time.perf_counter() - start) / calls


def calls_in_a_turn(way: Way, setting: Setting) -> int:
    if way.is_long:
        return 1
    way.call()  # It may compile or allocate.
    return 1 if setting.small else math.ceil(TURN_SECONDS / seconds_each(way, 1, setting))


def take_turn(way: Way, calls: int, setting: Setting) -> float:
    if setting.backend == "cpu" and setting.threads > 1:
        time.sleep(REST_SECONDS)
    if calls > 1:
        way.call()  # Wakes its threads and refills the caches, which a long call hardly notices.
    return seconds_each(way, calls, setting)


def median_seconds(ways: Sequence[Way], rounds: int, setting: Setting) -> list[float]:
    batches = [(way, calls_in_a_turn(way, setting)) for way in ways]
    times: list[list[float]] = []
    start = time.perf_counter()
    while len(times) < rounds and time.perf_counter() - start < ENOUGH_SECONDS:
        times.append([take_turn(way, calls, setting) for way, calls in batches])
    return [statistics.median(turns) for turns in zip(*times, strict=True)]


def fastest(ways: Sequence[Way], setting: Setting) -> Way:
    if len(ways) == 1:
        return ways[0]
    times = median_seconds(ways, 1, setting)
    return ways[times.index(min(times))]


def measure(ways: Sequence[Way], setting: Setting) -> list[Measurement]:
    latest: dict[Way, Any] = {}

    def call_and_keep(way: Way) -> None:
        latest[way] = way.call()

    def error_of(way: Way) -> float:
        return way.error(latest[way] if way.is_long else way.call())

    timed = [replace(way, call=partial(call_and_keep, way)) if way.is_long else way for way in ways]
    return [
        Measurement(way.usage, way.precision, seconds, error_of(way))
        for way, seconds in zip(ways, median_seconds(timed, ROUNDS, setting), strict=True)
    ]
