"""What all that iterate share: their limits, their monitor, and falling short."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from .. import _c
from .._arguments import INT32, integer, real
from .._call import Call
from .._errors import NotConvergedError
from ._header import LaplaceMonitor, LaplaceOptions

Monitor: TypeAlias = Callable[[int, float], object]

_Result = TypeVar("_Result")


def iteration_fields(call: Call, max_iterations: int, monitor: Monitor | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"max_iterations": integer("max_iterations", max_iterations, INT32)}
    if monitor is not None:
        if not callable(monitor):
            raise TypeError(f"monitor is {monitor!r}; use a function of (iteration, residual)")
        fields["monitor"] = LaplaceMonitor(call.context.relay_to(monitor))
    return fields


def solve_options(
    call: Call, residual: float | None, max_iterations: int, monitor: Monitor | None
) -> Any:
    fields = iteration_fields(call, max_iterations, monitor)
    if residual is None:
        return _c.make(LaplaceOptions, allow_rounding=True, **fields)
    return _c.make(LaplaceOptions, residual=real("residual", residual), **fields)


def iterate(call: Call, result: Callable[[], _Result], function: Any, *arguments: Any) -> _Result:
    """Runs the function and gives `result()`, which goes in the exception if it falls short."""
    try:
        call.compute(function, *arguments)
    except NotConvergedError as error:
        error.result = result()
        raise
    return result()
