"""The type of a path, and reading a file of limited size."""

import io
import lzma
import os
import zlib
from importlib import import_module
from pathlib import Path

from ctxverify.errors import InputError

type StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 2**30
_CHUNK_BYTES = 2**24  # a single read would reserve its maximum size
COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def read_bytes(path: StrPath, limit: int = MAX_FILE_BYTES) -> bytes:
    """Return the contents of a file, decompressed if its suffix says so, if they are at most `limit` bytes."""
    is_too_large = os.path.isfile(path) and os.path.getsize(path) > limit
    if is_too_large or len(contents := read_head(path, limit + 1)) > limit:
        raise InputError(f"{path}: larger than the limit of {limit >> 20:,} MiB")
    return contents


def read_head(path: StrPath, max_size: int) -> bytes:
    """Return the first `max_size` bytes of a file, decompressed if its suffix says so."""
    module = import_module(COMPRESSION_MODULES.get(Path(path).suffix.lower(), "io"))
    contents = io.BytesIO()
    try:
        with module.open(path, "rb") as stream:
            while chunk := stream.read(min(_CHUNK_BYTES, max_size - contents.tell())):
                contents.write(chunk)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: cannot be decompressed: {error}") from None
    return contents.getvalue()


def read_text(path: StrPath, limit: int = MAX_FILE_BYTES) -> str:
    """Return the text of a UTF-8 file of at most `limit` bytes, with newlines as \\n."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None
