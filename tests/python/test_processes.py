"""Signals, threads and child processes."""

import gc
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from libraries import require_gpu
from oracles import GRID, PROBE, jacobi, noise

import pentad

# Each would run for many minutes, so only the signal can end it before the test's time is up.
ENDLESS = {
    "reduce": "pentad.reduce.sum(np.broadcast_to(np.ones(4096), (1 << 36, 4096)), backend=backend)",
    "laplace": "pentad.laplace.relax(np.ones((500, 500)), sweeps=10**14, backend=backend)",
    "forces": "pentad.nbody.forces(bodies(huge).positions, 1, backend=backend)",
    "run": "pentad.nbody.run(*bodies(100), dt=1e-9, steps=10**14, softening=1, backend=backend)",
    "beamform": "pentad.beamform.image(np.broadcast_to(np.complex64(1), (1 << 21, 64, 128, 64)), "
    "angles=[0] * 64, x=(0, 1e-3, 8), z=(1e-3, 2e-3, 8), fs=5e6, fc=5e6, pitch=3e-4, "
    "backend=backend)",
}


def test_ctrl_c_stops_a_long_call_and_the_next_one_works(program, backend):
    printed = program(
        """
        import os, signal, sys, threading
        import numpy as np, pentad

        backend, *calls = sys.argv[1:]
        signal.signal(signal.SIGINT, signal.default_int_handler)
        huge = 20_000_000 if backend == "cuda" else 2_000_000
        positions = np.random.default_rng(0).random((huge, 3))

        def bodies(n):
            return pentad.nbody.Bodies(positions[:n], positions[:n], 1)

        for call in calls:
            pentad.reduce.sum([1], backend=backend)
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                eval(compile(call, "call", "eval"))
            except KeyboardInterrupt:
                print(pentad.reduce.sum([1, 2], backend=backend, verify=True))
        """,
        backend,
        *ENDLESS.values(),
    )
    assert printed.split() == ["3.0"] * len(ENDLESS)


def test_an_interrupted_simulation_raises_what_the_handler_did_and_goes_on(program, backend):
    program(
        """
        import signal, sys
        import numpy as np, pentad

        def give_up(*_):
            pentad.reduce.sum([1], backend=sys.argv[1])
            try:
                simulation.steps
            except pentad.Error as error:
                raise TimeoutError(str(error))

        bodies, options = pentad.nbody.make("plummer", 20), {"dt": 1e-4, "backend": sys.argv[1]}
        simulation = pentad.nbody.Simulation(*bodies, **options)
        signal.signal(signal.SIGALRM, give_up)
        for _ in range(2):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            try:
                simulation.advance(10**14)
            except TimeoutError as error:
                assert "in the middle of a call" in str(error)
        simulation.advance(3, verify=True)
        assert simulation.steps > 3
        unbroken = pentad.nbody.run(*bodies, steps=simulation.steps, **options)
        assert np.array_equal(simulation.positions, unbroken.positions)
        """,
        backend,
    )


def test_ctrl_c_at_any_moment_of_a_stepping_loop_leaves_the_simulation_usable(program):
    program("""
        import random, signal
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, pentad

        bodies, options = pentad.nbody.make("plummer", 3), {"dt": 1e-4, "softening": 1}
        simulation = pentad.nbody.Simulation(*bodies, **options)
        pentad.reduce.sum(simulation.positions)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with ThreadPoolExecutor(1) as another_thread:
            for _ in range(1500):
                try:
                    signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 3e-4))
                    for _ in iter(int, 1):
                        simulation.advance()
                        pentad.reduce.sum(simulation.positions)
                except KeyboardInterrupt:
                    pass
                simulation.advance()
                another_thread.submit(simulation.advance).result(30)
        unbroken = pentad.nbody.run(*bodies, steps=simulation.steps, **options)
        assert np.array_equal(simulation.positions, unbroken.positions)
        """)


def test_threads_compute_side_by_side(backend):
    def work(seed):
        grid = noise(60, 70, seed=seed)
        result = pentad.laplace.relax(grid, sweeps=30, backend=backend, verify=seed % 2 == 0)
        assert (pentad.last_report().verify is None) == (seed % 2 == 1)
        with pytest.raises(pentad.ArgumentError, match=f"sweeps is -{seed};"):
            pentad.laplace.relax(grid, sweeps=-seed, backend=backend)
        return np.array_equal(result, jacobi(grid, 30))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(1, 40)))


def test_threads_take_turns_in_one_plan(backend):
    plan = pentad.beamform.Plan(elements=16, samples=150, **PROBE, **GRID, backend=backend)
    recordings = [noise(4, 16, 150, seed=seed) for seed in range(24)]
    with ThreadPoolExecutor(4) as pool:
        images = list(pool.map(plan.image, recordings))
    assert np.array_equal(images, [plan.image(echoes) for echoes in recordings])


def test_a_call_lets_other_threads_run_and_may_outlive_the_interpreter(program):
    printed = program("""
        import ctypes, threading, time
        import numpy as np, pentad

        libc = ctypes.CDLL(None)
        libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(400_000), None)
        endless = (np.ones((99, 99)), 10**14)
        threading.Thread(target=pentad.laplace.relax, args=endless, daemon=True).start()
        time.sleep(0.3)
        print(pentad.reduce.sum([1, 2]))
        """)
    assert printed == "3.0\n"


def test_a_thread_that_ends_frees_its_contexts(spy):
    destroyed = spy("pentad_context_destroy")
    thread = threading.Thread(target=pentad.reduce.sum, args=([1, 2],))
    thread.start()
    thread.join()
    gc.collect()
    assert len(destroyed) == 1


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_works_after_a_call_in_the_parent(program, method):
    program(
        """
        import multiprocessing, sys
        import numpy as np, pentad

        def work(sweeps):
            return pentad.laplace.relax(np.ones((1500, 1500)), sweeps=sweeps, threads=2).sum()

        if __name__ == "__main__":
            expected = [work(4), work(5)]
            with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
                assert pool.map(work, [4, 5]) == expected
                try:
                    pool.apply(work, [-1])
                    sys.exit("no error came back")
                except pentad.ArgumentError as error:
                    assert "sweeps is -1" in str(error)
        """,
        method,
    )


def test_a_child_may_be_first_to_import_after_another_library_used_openmp(program):
    program("""
        import ctypes, multiprocessing
        import numpy as np

        def work():
            import pentad
            assert pentad.system().threads == 1
            return pentad.reduce.sum(np.ones(1 << 23), threads=2)

        idle = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(idle, None, 2, 0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(work).get(60) == 1 << 23
        """)


def test_a_child_forked_during_a_call_is_refused_that_plan(program):
    printed = program("""
        import os, threading, time
        import pentad

        bodies = pentad.nbody.make("plummer", 9)
        simulation = pentad.nbody.Simulation(*bodies, dt=1e-9, backend="cpu")
        threading.Thread(target=simulation.advance, args=(10**14,), daemon=True).start()
        while simulation._lock.acquire(blocking=False):
            simulation._lock.release()
            time.sleep(0.01)
        if os.fork() == 0:
            try:
                simulation.advance()
            except pentad.Error as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        """)
    assert "in the middle of a call" in printed


@pytest.mark.parametrize("starter", ["pentad", "driver"])
def test_a_forked_child_is_told_why_it_has_no_gpu_and_auto_does_without(program, starter):
    require_gpu()
    program(
        """
        import ctypes, multiprocessing, sys
        import pentad

        bodies = pentad.nbody.make("plummer", 50_000)

        def work(backend):
            pentad.nbody.forces(bodies.positions, bodies.masses, backend=backend, threads=1)
            return pentad.last_report().backend

        if sys.argv[1] == "pentad":
            assert work("cuda") == work("auto") == "cuda"
        else:
            assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply(work, ["auto"]) == "cpu"
            try:
                pool.apply(work, ["cuda"])
                sys.exit("no error came back")
            except pentad.DeviceError as error:
                assert "forked" in str(error), error
        assert work("cuda") == "cuda"
        """,
        starter,
    )


def test_a_plan_is_not_pickled():
    with pytest.raises(TypeError, match="make one in each process"):
        pickle.dumps(pentad.nbody.Plan(3))
