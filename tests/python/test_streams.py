"""Work on GPU arrays is ordered on the caller's stream, without a wait where none is needed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from libraries import Library, cupy_library, jax_library, torch_library
from oracles import CELLS, GRID, LAT, LON, PROBE, decibels, delay_and_sum, gravity, jacobi, noise

import pentad

DELAY_CYCLES = 400_000_000  # A fifth of a second: far longer than it takes to queue any call.


class Streams(NamedTuple):
    library: Library
    new: Callable
    """A stream that the default stream does not wait for."""
    using: Callable
    delay: Callable
    """Keeps the current stream busy."""
    is_busy: Callable


@pytest.fixture(params=["cupy", "torch"])
def streams(request):
    if request.param == "torch":
        library, cuda = torch_library("cuda"), pytest.importorskip("torch").cuda
        return Streams(
            library,
            cuda.Stream,
            cuda.stream,
            lambda: cuda._sleep(DELAY_CYCLES),
            lambda s: not s.query(),
        )
    library, cupy = cupy_library(), pytest.importorskip("cupy")
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin()'
        f"{{ for (long long end = clock64() + {DELAY_CYCLES}; clock64() < end;); }}",
        "spin",
    )
    return Streams(
        library,
        lambda: cupy.cuda.Stream(non_blocking=True),
        lambda stream: stream,
        lambda: spin((1,), (1,), ()),
        lambda stream: not stream.done,
    )


ECHOES = noise(2, 1, 16, 150, dtype=np.complex64)
CASES = {
    "reduce": (np.arange(1000.0), pentad.reduce.sum, lambda got: got == 499500),
    "qtm": (
        np.array([LAT, LON]),
        lambda points: pentad.qtm.index(lat=points[0], lon=points[1], level=5, skip_invalid=True),
        lambda got: got.tolist() == CELLS,
    ),
    "beamform": (
        ECHOES,
        lambda echoes: pentad.beamform.image(echoes, **PROBE, **GRID),
        lambda got: decibels(got, delay_and_sum(ECHOES)) < -70,
    ),
    "laplace": (
        noise(9, 9),
        lambda grid: pentad.laplace.relax(grid, sweeps=3),
        lambda got: np.array_equal(got, jacobi(noise(9, 9), 3)),
    ),
    "nbody": (
        noise(9, 3),
        lambda positions: pentad.nbody.forces(positions, 1, softening=0.5),
        lambda got: np.allclose(got, gravity(noise(9, 3), 1, softening=0.5)[0], 1e-12, 0),
    ),
}


@pytest.mark.parametrize("engine", CASES)
def test_a_call_comes_after_earlier_work_on_the_stream_and_before_later(streams, engine):
    values, compute, is_right = CASES[engine]
    stream = streams.new()
    with streams.using(stream):
        late, source = streams.library.array(0 * values), streams.library.array(values)
        late += late
        compute(late) * 1  # Loading a kernel, or allocating, would itself wait for the stream.
        stream.synchronize()

        streams.delay()
        late += source
        result = compute(late) * 1
        if engine in ("reduce", "qtm", "beamform"):
            assert streams.is_busy(stream)
        assert is_right(streams.library.numpy(result))


def test_two_streams_take_turns_in_one_work_space(streams):
    arrays = [streams.library.array(np.full(1 << 24, value)) for value in (1.0, 3.0)]
    pair, results = [streams.new(), streams.new()], []
    streams.library.numpy(arrays[1][:1])
    for turn in range(20):
        with streams.using(pair[turn % 2]):
            results.append(pentad.reduce.sum(arrays[turn % 2]))
    for stream in pair:
        stream.synchronize()
    assert [streams.library.numpy(total) for total in results] == [1 << 24, 3 << 24] * 10


def test_an_accumulator_adds_on_each_stream_without_waiting(streams):
    accumulator = pentad.reduce.Accumulator("sum")
    arrays = [streams.library.array(np.ones(1000)) for _ in range(2)]
    for late in arrays:  # Loading a kernel, or allocating, would itself wait.
        late += late
        accumulator.add(late)
    assert accumulator.result() == 4000

    pair = streams.new(), streams.new()
    for stream, late in zip(pair, arrays, strict=True):
        with streams.using(stream):
            streams.delay()
            late += late
            accumulator.add(late)
            assert streams.is_busy(stream)
    assert accumulator.result() == 12000


def test_a_stream_may_be_destroyed_after_its_call():
    library, cuda = cupy_library(), pytest.importorskip("cupy").cuda
    x = library.array(np.ones(1 << 20))
    cuda.Device().synchronize()
    totals = []
    for _ in range(5):
        with cuda.Stream(non_blocking=True):
            totals.append(pentad.reduce.sum(x))
    with cuda.Stream.ptds:
        totals.append(pentad.reduce.sum(x))
    totals.append(pentad.reduce.sum(x))
    cuda.Device().synchronize()
    assert [library.numpy(total) for total in totals] == [1 << 20] * 7


def test_a_call_waits_for_what_jax_is_still_computing():
    library, jax = jax_library("gpu"), pytest.importorskip("jax")
    slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, v: jax.numpy.roll(v, 1) + 1, x))
    x = library.array(np.zeros(1 << 22))
    for _ in range(2):
        x = slowly(x)
        doubled = 2 * pentad.reduce.sum(x)
    assert library.numpy(doubled) == 8000 << 22
