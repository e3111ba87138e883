"""Reading NPY and NPZ files, without pickles and within size limits."""

import io
import math
import os
from collections.abc import Collection
from typing import IO, Any

import numpy as np

from ctxverify._util.paths import StrPath
from ctxverify.errors import InputError, quote_value

UNNAMED_ARRAY = ""  # the key of an NPY file's one array
MAX_ARRAY_BYTES = 2**31
# An NPZ file that unpacks to more than the first must not be compressed by more than the second.
_UNCHECKED_BYTES = 2**28
_MAX_COMPRESSION_RATIO = 200
_MAX_EMPTY_ROWS = 10**6  # rows that take no bytes in the file still take time


def read_arrays(path: StrPath, array_names: Collection[str] | None = None) -> dict[str, Any]:
    """Return the arrays by name in lower case. Those that are not in `array_names`, if that is given, are None."""
    try:
        with open(path, "rb") as stream:
            return _read_stream(stream, array_names)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except MemoryError:
        raise
    except Exception as error:  # zipfile, its codecs and numpy's header parser each have errors of their own
        raise InputError(f"{path}: not a usable numpy file: {str(error)[:100]}") from None


def _read_stream(stream: io.BufferedReader, array_names: Collection[str] | None) -> dict[str, Any]:
    import zipfile

    file_size = os.fstat(stream.fileno()).st_size
    if not stream.peek(2).startswith(b"PK"):
        _check_unpacked_size(file_size, file_size)
        return {UNNAMED_ARRAY: _read_array(stream, file_size)}
    archive = zipfile.ZipFile(stream)
    members = {member.filename.lower().removesuffix(".npy"): member for member in archive.infolist()}
    if len(members) < len(archive.infolist()):
        raise InputError("two arrays have the same name but for letter case")
    selected = {name: member for name, member in members.items() if array_names is None or name in array_names}
    # These two methods are all that numpy writes, and zipfile unpacks them no further than the declared size.
    if {member.compress_type for member in selected.values()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError("it is compressed in a way that numpy does not use")
    _check_unpacked_size(sum(member.file_size for member in selected.values()), file_size)
    arrays = {name: _read_array(archive.open(member), member.file_size) for name, member in selected.items()}
    return dict.fromkeys(members) | arrays


def _read_array(stream: IO[bytes], size: int) -> Any:
    """Return the array in a stream of `size` bytes, or a Python scalar if it has no axes."""
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which are never loaded")
    if dtype.kind not in "biufU":
        raise InputError(f"it holds an array of type {quote_value(str(dtype))}, where real numbers are needed")
    declared_size = math.prod(shape) * dtype.itemsize
    if declared_size > size:
        raise InputError(f"it declares the shape {quote_value(shape)}, but is too short for that")
    if not declared_size and math.prod(filter(None, shape)) > _MAX_EMPTY_ROWS:
        raise InputError(f"it declares the shape {quote_value(shape)}, but holds no data")
    stream.seek(0)
    array = npy.read_array(stream, allow_pickle=False)
    return array if array.ndim else array.item()


def _check_unpacked_size(unpacked_size: int, file_size: int) -> None:
    limit = min(MAX_ARRAY_BYTES, max(_UNCHECKED_BYTES, _MAX_COMPRESSION_RATIO * file_size))
    if unpacked_size > limit:
        raise InputError(
            f"it unpacks to {unpacked_size >> 20:,} MiB, past the limit of {limit >> 20:,} MiB for its size"
        )
