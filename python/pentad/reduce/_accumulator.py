"""Exact sums that stay open for more data."""

from __future__ import annotations

import os
from ctypes import c_int64, c_size_t, create_string_buffer
from typing import Any, Literal

import numpy as np

from .. import _c
from .._arguments import Backend, Precision, choice, integer
from .._c import library
from .._call import NUMPY_HOST, Call, place_of, unboxed
from .._context import Context
from .._dlpack import HOST, Shape
from .._errors import DataError
from .._families import Array
from .._files import replace_file
from .._owner import Owner
from ._terms import AUTO, Axis, Request, precision_of, view_terms

Operation = Literal["sum", "sumsq", "dotu", "dotc", "energy", "norm", "mean", "power", "var", "std"]

_COMPLEX_OF = {
    _c.TYPES["float32"]: _c.TYPES["complex64"],
    _c.TYPES["float64"]: _c.TYPES["complex128"],
}


class Accumulator(Owner):
    """The exact sums behind a result, kept open for data that comes in parts.

    However the data is split among calls, accumulators and machines, `result` has the bits that
    the function of the same name gives for the whole. Until an accumulator has counted an element,
    it takes the shape of whatever is added or merged. It holds about 7 KB for each element of that.

    Args:
        operation: The name of a function of this module, such as "mean".
        ddof: For "var" and "std". It affects only the rounding, and may be changed.
    """

    def __init__(
        self,
        operation: Operation,
        *,
        ddof: int = 0,
        backend: Backend = "auto",
        threads: int | None = None,
    ) -> None:
        number = choice("operation", operation, _c.REDUCE_OPERATIONS)
        ddof = integer("ddof", ddof)
        super().__init__(backend, threads, None)
        self._operation: str = operation
        self._empty(number, ddof, ())

    def add(
        self,
        x: Array,
        y: Array | None = None,
        *,
        axis: Axis = None,
        skip_nan: bool = False,
        offset: float | tuple[float, float] = 0.0,
        scale: float | tuple[float, float] = 1.0,
        paired: bool | tuple[bool, bool] = False,
    ) -> None:
        """Adds the terms that the function would sum. `y` is for dot products.

        Types, libraries and keywords may change from call to call, but not the shape that is left.
        Arrays on a GPU are summed there, and the call does not wait unless it is the first on
        that GPU or the scale changes. A refused argument changes nothing. After Ctrl-C or any
        other failure, part of the terms may be in, so every later call is refused.
        """
        if (y is None) == (self._operation in ("dotu", "dotc")):
            wanted = "two arrays" if y is None else "one array; name the axis, as axis="
            raise TypeError(f"an accumulator of {self._operation!r} adds {wanted}")
        request = Request(self._operation, axis, skip_nan, (offset, scale, paired))
        self._add((x,) if y is None else (x, y), request)

    def merge(self, other: Accumulator) -> None:
        """Adds the sums of another of the same operation, `ddof` and shape, which keeps them."""
        if not isinstance(other, Accumulator):
            raise TypeError(f"other is a {type(other).__name__}; use an Accumulator")
        # With a copy, no thread ever holds two locks.
        with Accumulator.from_bytes(other.to_bytes(), backend="cpu") as copy, self._lock:
            if self.shape != copy.shape:
                is_empty, adds_nothing = not np.any(self.count), not np.any(copy.count)
                if is_empty and (copy.shape or not adds_nothing):
                    self._reshape(copy.shape)
                elif adds_nothing:
                    copy._reshape(self.shape)
            with self._call() as call:
                plans = call.context.plan, copy._context.plan
                call.context.check(library.pentad_reduce_accumulator_merge(*plans))

    def result(self, *, result_type: Precision | None = None, verify: bool = False) -> Array:
        """The sums so far, rounded on the host, as NumPy's. More may be added afterwards.

        `verify=True` checks the rounding. To check the sums too, give the same data to an
        accumulator with `backend="reference"`, and compare their `to_bytes()`.
        """
        precision = precision_of(result_type)
        with self._lock, self._call() as call:
            element_type = self._info().result_type
            if precision != AUTO:
                is_complex = element_type in _COMPLEX_OF.values()
                element_type = _COMPLEX_OF[precision] if is_complex else precision
            result, target = call.new(self._shape(), element_type)
            plan = call.context.plan
            call.compute(library.pentad_reduce_accumulator_round, plan, target.c, None)
            result = unboxed(result)
            if verify:
                call.verify(result, library.pentad_reduce_accumulator_verify, plan, target.c)
        return result

    def to_bytes(self) -> bytes:
        """The sums, with a version and a checksum. Equal sums give equal bytes."""
        save, size = library.pentad_reduce_accumulator_save, c_size_t()
        with self._lock, self._call() as call:
            call.context.check(save(call.context.plan, None, 0, size))
            room = create_string_buffer(size.value)
            call.context.check(save(call.context.plan, room, len(room), size))
        return room.raw

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes those bytes. The file is replaced only when the new one is whole on the disk."""
        replace_file(path, self.to_bytes())

    @staticmethod
    def from_bytes(
        state: bytes, *, backend: Backend = "auto", threads: int | None = None
    ) -> Accumulator:
        """The accumulator that gave them. Damaged bytes or a later version raise DataError."""
        loaded = Accumulator.__new__(Accumulator)
        Owner.__init__(loaded, backend, threads, None)
        loaded._load(state if type(state) is bytes else bytes(memoryview(state)), HOST)
        loaded._operation = _c.REDUCE_OPERATIONS.names[loaded._info().operation]
        return loaded

    @staticmethod
    def load(
        path: str | os.PathLike[str], *, backend: Backend = "auto", threads: int | None = None
    ) -> Accumulator:
        """As `from_bytes`, for a file of `save` or of the command's `--save`."""
        with open(path, "rb") as file:
            state = file.read()
        try:
            return Accumulator.from_bytes(state, backend=backend, threads=threads)
        except DataError as error:
            raise DataError(f"{os.fspath(path)}: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Accumulator.from_bytes, (self.to_bytes(),)

    def __copy__(self) -> Accumulator:
        """Unlike a pickle, which may go to another machine, it keeps the back end and threads."""
        backend: Any
        backend, threads, _ = self._context.settings
        return Accumulator.from_bytes(self.to_bytes(), backend=backend, threads=threads)

    def __deepcopy__(self, memo: object) -> Accumulator:
        return self.__copy__()

    @property
    def operation(self) -> str:
        """Its name."""
        return self._operation

    @property
    def shape(self) -> Shape:
        """Of the result."""
        with self._lock, self._call():
            return self._shape()

    @property
    def count(self) -> Array:
        """How many elements each value of the result covers, as int64 of its shape."""
        with self._lock, self._call() as call:
            return unboxed(self._counts(call))

    @property
    def ddof(self) -> int:
        """The variance divides by the count less this."""
        with self._lock, self._call():
            return int(self._info().ddof)

    @ddof.setter
    def ddof(self, ddof: int) -> None:
        ddof = integer("ddof", ddof)
        with self._lock, self._call() as call:
            call.context.check(library.pentad_reduce_accumulator_set_ddof(call.context.plan, ddof))

    def _add(self, operands: tuple[Array, ...], request: Request) -> None:
        place = place_of(*operands)
        with self._lock:
            if place.gpu not in (HOST, self._context.gpu):
                self._load(self.to_bytes(), place.gpu)
            with self._call(place) as call:
                x, y, terms = view_terms(call, operands, request)
                if terms.result_shape == self._shape() or np.any(self._counts(call)):
                    arguments = call.context.plan, x.c, y and y.c, terms.options
                    call.compute(library.pentad_reduce_accumulator_add, *arguments)
                    return
            self._reshape(terms.result_shape)
            self._add(operands, request)

    def _info(self) -> Any:
        describe = library.pentad_reduce_accumulator_describe
        return _c.describe(describe, _c.ReduceAccumulatorInfo, self._context.plan)

    def _shape(self) -> Shape:
        info = self._info()
        return tuple(info.shape[: info.rank])

    def _counts(self, call: Call) -> Array:
        counts, target = call.new(self._shape(), _c.TYPES["int64"], NUMPY_HOST)
        plan = call.context.plan
        call.context.check(library.pentad_reduce_accumulator_round(plan, None, target.c))
        return counts

    def _reshape(self, shape: Shape) -> None:
        info = self._info()
        self._empty(info.operation, info.ddof, shape)

    def _empty(self, operation: int, ddof: int, shape: Shape) -> None:
        options = _c.make(_c.ReduceOptions, operation=operation, ddof=ddof)
        sides = (c_int64 * len(shape))(*shape)
        create = library.pentad_reduce_accumulator_create
        self._replace(self._context.gpu, create, len(shape), sides, options)

    def _load(self, state: bytes, gpu: int) -> None:
        self._replace(gpu, library.pentad_reduce_accumulator_load, state, len(state))

    def _replace(self, gpu: int, create: Any, *arguments: Any) -> None:
        """The new sums come in a new context, so that a failure leaves the old ones."""
        backend, threads, _ = self._context.settings
        context = Context(backend, threads, gpu)
        context.create_plan(create, library.pentad_reduce_accumulator_destroy, *arguments)
        self._context = context


Accumulator.from_bytes.__module__ = "pentad.reduce"  # Pickles name it, and outlive this file.
