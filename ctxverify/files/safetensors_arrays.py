"""The arrays of a safetensors file, read without PyTorch."""

from typing import NamedTuple

import numpy as np

from ctxverify._util.paths import StrPath, read_bytes
from ctxverify.errors import InputError, quote_value
from ctxverify.files.formats import import_reader
from ctxverify.linalg.vector import Array
from ctxverify.predictors.formats import find_narrowest_precision

_PRECISIONS = {"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16"}
_INTEGER_DTYPES = {"I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1", "U8": "u1"}


class Tensors(NamedTuple):
    """Arrays by name, and their narrowest floating-point format. numpy has no bfloat16, so that comes as float32."""

    arrays: dict[str, Array]
    precision: str | None


def read_safetensors(path: StrPath) -> Tensors:
    """Return the file's arrays with their exact values."""
    safetensors = import_reader("safetensors", "safetensors")
    try:
        tensors = dict(safetensors.deserialize(read_bytes(path)))
    except safetensors.SafetensorError as error:
        raise InputError(f"not a usable safetensors file: {str(error)[:200]}") from None
    arrays = {
        name: _decode_values(tensor["data"], tensor["dtype"], name).reshape(tensor["shape"])
        for name, tensor in sorted(tensors.items())
    }
    return Tensors(arrays, find_narrowest_precision(_PRECISIONS.get(tensor["dtype"]) for tensor in tensors.values()))


def _decode_values(data: bytes, dtype: str, name: str) -> Array:
    if dtype == "BF16":  # the high half of a float32
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
    if dtype in _PRECISIONS:
        return np.frombuffer(data, np.dtype(_PRECISIONS[dtype]).newbyteorder("<"))
    if dtype in _INTEGER_DTYPES:
        return np.frombuffer(data, _INTEGER_DTYPES[dtype])
    raise InputError(f"the tensor {quote_value(name)} has dtype={dtype}; convert it to float32")
