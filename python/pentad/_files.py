"""Writes a file so that a crash or a full disk spares the one that was there."""

from __future__ import annotations

import os
from contextlib import suppress

from ._errors import ArgumentError


def replace_file(path: str | os.PathLike[str], contents: bytes) -> None:
    target = os.path.realpath(path)  # A link stays one.
    if os.path.exists(target) and not os.path.isfile(target):
        raise ArgumentError(f"{os.fspath(path)} is not a regular file")
    folder = os.path.dirname(target)
    partial = os.path.join(folder, f".pentad-{os.urandom(8).hex()}.partial")
    try:
        with open(partial, "xb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            os.unlink(partial)

    # The new name outlives a power cut only once the folder is on the disk. Not every file system
    # can say so, and the file is whole either way.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
