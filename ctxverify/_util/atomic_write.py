"""Atomic writes: a file is replaced completely or not at all."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ctxverify._util.paths import StrPath


@contextmanager
def open_atomic(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes replace `path` only if the block ends without an error.

    If `path` is an open descriptor of this process, such as /dev/stdout, the bytes are written to that descriptor.
    """
    if (descriptor := _find_open_descriptor(path)) is not None:
        yield (buffer := io.BytesIO())
        for standard_stream in filter(None, (sys.stdout, sys.stderr)):
            standard_stream.flush()
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(buffer.getbuffer())
        return
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or device must be written to, never replaced
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with open(partial, "xb") as stream:
            if replacing := target.exists():
                os.chmod(partial, target.stat().st_mode)
            yield stream
            if replacing:  # some file systems report a full disk only now
                stream.flush()
                os.fsync(stream.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _find_open_descriptor(path: StrPath) -> int | None:
    """Return N if `path` is /dev/fd/N, or the file that standard output (1) or standard error (2) is redirected to.

    Replacing or reopening such a file would discard what it already holds, as in `-o /dev/stdout >> run.log`.
    """
    directory, name = os.path.split(path)
    if name.isdecimal() and os.path.realpath(directory) == os.path.realpath("/dev/fd") and os.path.exists(path):
        return int(name)
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def write_text_atomic(path: StrPath, text: str) -> None:
    with open_atomic(path) as stream:
        stream.write(text.encode())
