"""The packed arrays of ctxverify/2, for matrices that are too large to write and check as lists of numbers."""

import base64
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ctxverify import checker
from ctxverify.errors import InputError

# A smaller matrix stays readable JSON, which takes about a millisecond to write and check.
MIN_PACKED_ENTRIES = 4096

_INTEGER_TYPES = (np.int8, np.int16, np.int32, np.int64)


class StoredMatrix(Protocol):
    """A dense or compressed-row matrix."""

    shape: tuple[int, int]
    data: NDArray[Any]  # Two-dimensional if the matrix is dense.

    def to_compact_layout(self) -> StoredMatrix: ...

    def to_json(self) -> list[Any]: ...


@runtime_checkable
class _CompressedRows(Protocol):
    indptr: NDArray[Any]
    indices: NDArray[Any]


class StoredContext(Protocol):
    def to_json(self) -> dict[str, Any]: ...


@runtime_checkable
class _MatrixContext(Protocol):
    """A context whose JSON has the fields family, n, x and y."""

    family: str
    matrix: StoredMatrix
    y: NDArray[Any]


def pack_array(values: NDArray[Any]) -> dict[str, str]:
    """Return finite floats or signed integers as a packed array, in the narrowest type that holds them exactly."""
    values = _narrow_dtype(values)
    data = np.ascontiguousarray(values, dtype=values.dtype.newbyteorder("<")).tobytes()
    return {"dtype": values.dtype.name, "base64": base64.b64encode(data).decode("ascii")}


def _narrow_dtype(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype == np.int8:
        return values
    lowest, highest = values.min(initial=0).item(), values.max(initial=0).item()
    if values.dtype.kind != "f" or np.array_equal(values, np.trunc(values)):
        for integer_type in _INTEGER_TYPES:
            if np.iinfo(integer_type).min <= lowest and highest <= np.iinfo(integer_type).max:
                return values.astype(integer_type)
    with np.errstate(over="ignore", under="ignore"):
        single_precision = values.astype(np.float32)
    return single_precision if np.array_equal(single_precision, values) else values


def encode_matrix(matrix: StoredMatrix) -> list[Any] | dict[str, Any]:
    """Return the JSON of a matrix: packed if it is large and holds machine numbers, otherwise a list of rows."""
    layout = matrix.to_compact_layout()
    if layout.data.size < MIN_PACKED_ENTRIES or layout.data.dtype.kind not in "if":
        return matrix.to_json()
    if not isinstance(layout, _CompressedRows):
        return {"values": pack_array(layout.data)}
    return {
        "row_offsets": pack_array(layout.indptr),
        "column_indices": pack_array(layout.indices),
        "values": pack_array(layout.data),
    }


def encode_context(context: StoredContext) -> dict[str, Any]:
    """Return a context as a certificate holds it: with its column names, and with `x` packed if it is large."""
    if isinstance(context, _MatrixContext):
        x = encode_matrix(context.matrix)
        document = {"family": context.family, "n": context.matrix.shape[1], "x": x, "y": context.y.tolist()}
    else:
        document = context.to_json()
    columns = getattr(context, "columns", None)
    return document if columns is None else document | {"columns": list(columns)}


def decode_matrix(value: Any, name: str, height: int, width: Any) -> Any:
    """Return a packed matrix as a numpy or scipy array, and any other value unchanged.

    Raises InputError if a packed matrix is malformed. `name` is its location in the certificate.
    """
    if not _is_packed_matrix(value):
        return value
    try:
        matrix = checker.unpack_matrix(value, name, height, checker.parse_dimension(width, "n"))
    except checker.Invalid as error:
        raise InputError(str(error)) from None
    values = np.asarray(matrix.values)
    if matrix.column_indices is None:
        return values.reshape(height, width)
    from scipy.sparse import csr_array

    return csr_array((values, matrix.column_indices, matrix.row_offsets), shape=(height, width))


def decode_vector(value: Any, name: str) -> Any:
    """Return a packed array as a numpy array, and any other value unchanged. Raises InputError if it is malformed."""
    if not (isinstance(value, dict) and "base64" in value):
        return value
    try:
        return np.asarray(checker.unpack_array(value, name))
    except checker.Invalid as error:
        raise InputError(str(error)) from None


def decode_context(document: Any) -> Any:
    """Return the JSON of a context with a packed `x` or `y` replaced by an array. Other fields are unchanged."""
    if not isinstance(document, dict) or "y" not in document:
        return document
    labels = decode_vector(document["y"], "y")
    if not (_is_packed_matrix(document.get("x")) and isinstance(labels, list | np.ndarray)):
        return document | {"y": labels}
    return document | {"x": decode_matrix(document["x"], "x", len(labels), document.get("n")), "y": labels}


def _is_packed_matrix(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("values"), dict) and "base64" in value["values"]
