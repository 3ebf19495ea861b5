"""The exceptions. Each is also the built-in one that Python would raise in its place."""

from typing import Any

from ._report import Verification


class Error(Exception):
    """A failure of Pentad."""


class ArgumentError(Error, ValueError):
    """A wrong shape, element type or option."""


class DataError(Error, ValueError):
    """A value in an array that cannot be used, such as a NaN. The message says where it is."""


class OutOfMemoryError(Error, MemoryError):
    """A job that does not fit the host or the GPU."""


class DeviceError(Error, RuntimeError):
    """No usable GPU, or a failed CUDA call."""


class NotConvergedError(Error, ArithmeticError):
    """An iteration that ended short of its tolerance."""

    result: Any = None
    """What the call would have returned, but from its last iterate, which can serve as a guess."""


class VerificationError(Error, ArithmeticError):
    """A result that is further from the reference than is promised."""

    verify: Verification
    """The error, the bound and the worst element."""

    result: Any
    """What the call would have returned, so that it can be examined."""
