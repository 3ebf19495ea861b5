"""The library's contexts: who owns them, and how Ctrl-C reaches a call that is running in one."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from ctypes import c_void_p
from functools import partial
from typing import Any, Protocol

from . import _c
from ._arguments import INT32, choice, integer
from ._c import library
from ._dlpack import HOST

# Each check for a signal waits for the interpreter's lock, which a busy thread keeps for 5 ms.
_SECONDS_BETWEEN_CHECKS = 0.1


def _answer_reports(caught: list[BaseException]) -> Any:
    """Answers the library's progress reports: True until a signal's handler raises.

    Python runs handlers as soon as any of its code does, and ctypes drops what a callback raises.
    A function would raise before it reached its `try`. A generator resumes inside one.
    """
    while True:
        try:
            yield not caught
            while True:
                yield not caught
        except GeneratorExit:
            return
        except BaseException as exception:
            caught.append(exception)


# The library thus calls next(watcher, fraction).
_RESUME_WATCHER = _c.ProgressCallback(next)


def _pass_on(listener: Callable[..., object], caught: list[BaseException]) -> Any:
    """Is sent a callback's three arguments in turn, and gives the listener the last two."""
    while True:
        try:
            while True:
                _, *arguments = (yield 0), (yield 0), (yield 0)
                if not caught:
                    listener(*arguments)
        except GeneratorExit:
            return
        except BaseException as exception:
            caught.append(exception)


def hears_signals() -> bool:
    """Only the main thread does. Another might call back after the interpreter has ended."""
    return threading.get_ident() == threading.main_thread().ident


class Recipe(Protocol):
    """All that defines a plan. Equal recipes share one."""

    def create(self, context: Context) -> Any:
        """Calls `context.create_plan`, and gives what the plan's describe call says."""


class Context:
    """A pentad_context and at most one plan, simulation or accumulator, which must go before it."""

    def __init__(self, backend: str, threads: int | None, gpu: int) -> None:
        self.handle = c_void_p()
        self.plan = c_void_p()
        self._destroy = library.pentad_context_destroy  # Globals may be gone by __del__.
        self._destroy_plan: Any = None
        self._recipe: Recipe | None = None
        self._processors: dict[int, tuple[str, str]] = {}
        self._relay: Any = None
        self.plan_info: Any = None
        self.settings = (backend, threads, gpu)
        self.gpu = gpu
        self.expected_memory = _c.MEMORIES["host" if gpu == HOST else "device"]

        # A plan that is made from host arrays cannot know that later ones are on the GPU.
        chosen = "cuda" if backend == "auto" and gpu != HOST else backend
        options = _c.make(
            _c.ContextOptions,
            backend=choice("backend", chosen, _c.BACKENDS),
            device=max(gpu, 0),
            threads=0 if threads is None else integer("threads", threads, INT32),
            progress_interval=_SECONDS_BETWEEN_CHECKS,
        )
        _c.check(library.pentad_context_create(options, self.handle))
        self.watch_for_signals()

    def watch_for_signals(self) -> None:
        """Starts afresh, and forgets what was caught."""
        caught: list[BaseException] = []
        watcher = _answer_reports(caught)
        next(watcher)
        self._watcher = watcher  # The library holds no reference of its own.
        is_watching = hears_signals()
        callback = _RESUME_WATCHER if is_watching else _c.ProgressCallback()
        library.pentad_context_set_progress(self.handle, callback, watcher)
        self.is_watching = is_watching
        self.caught = caught
        if caught:  # A signal came just now.
            raise caught.pop()

    def relay_to(self, listener: Callable[..., object]) -> Callable[..., object]:
        """A callback of (user, a, b) for the present call. What is raised in it cancels the call.

        As with progress, only a generator can catch Ctrl-C there. max() resumes one with each
        argument, and runs no Python code of its own.
        """
        self._relay = _pass_on(listener, self.caught)
        next(self._relay)
        return partial(max, key=self._relay.send)

    @property
    def is_reporting(self) -> bool:
        """Whether the present code runs inside one of its calls, as a signal's handler does."""
        return bool(self._watcher.gi_running or (self._relay and self._relay.gi_running))

    def check(self, status: int) -> None:
        """Raises what interrupted a call, or else its failure."""
        if caught := self.caught:
            self.watch_for_signals()
            raise caught.pop()
        if status:
            _c.check(status)

    def processor(self) -> tuple[str, str]:
        """The back end of the latest computation, and the name of its device."""
        backend = library.pentad_context_backend(self.handle)
        if backend not in self._processors:
            device = library.pentad_context_device_name(self.handle).decode(errors="replace")
            self._processors[backend] = _c.BACKENDS.names[backend], device
        return self._processors[backend]

    def create_plan(self, create: Any, destroy: Any, *arguments: Any) -> None:
        self.drop_plan()
        self._destroy_plan = destroy
        self.check(create(self.handle, *arguments, self.plan))

    def plan_for(self, recipe: Recipe) -> c_void_p:
        """The plan, with `plan_info`. It is made only if the recipe differs from the last."""
        if type(recipe) is not type(self._recipe) or recipe != self._recipe:
            self.plan_info = recipe.create(self)
            self._recipe = recipe
        return self.plan

    def drop_plan(self) -> None:
        self._recipe = None
        plan, self.plan.value = self.plan.value, None
        if plan:
            self._destroy_plan(plan)

    def close(self) -> None:
        self.drop_plan()
        handle, self.handle.value = self.handle.value, None
        self._destroy(handle)

    def __del__(self) -> None:
        if hasattr(self, "settings"):  # Ctrl-C may have come before it had anything to free.
            self.close()


class _Idle(threading.local):
    """The contexts of a thread's plain functions, by their settings. One in use is taken out."""

    def __init__(self) -> None:
        self.contexts: dict[tuple[str, int | None, int], Context] = {}


idle = _Idle()


def free_work_space() -> None:
    """Frees the host and GPU memory that this thread's plain functions keep for their next call.

    A plan or a simulation frees its own when it is closed.
    """
    while idle.contexts:
        idle.contexts.popitem()[1].close()


# A child's `auto` must choose afresh, since it cannot have its parent's GPU.
os.register_at_fork(after_in_child=free_work_space)
