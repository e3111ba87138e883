"""Users' lists, arrays, tensors and data frames as exact vectors and matrices. Nothing is rounded or shared."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from flint import fmpq

from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.frames import convert_frame, stack_columns, wrap_frame
from ctxverify.linalg.matrix import Dense, Matrix, Sparse
from ctxverify.linalg.rationals import FLOAT64_BITS, to_rational
from ctxverify.linalg.vector import INT64_SAFE_BITS, Array, Vector, downcast_to_int8, get_max_bit_length

MAX_COLUMNS = 10_000_000
_MAX_INDEX_DIGITS = 11  # a longer key is refused before int() parses it
_SIGNIFICAND_BITS = {"bfloat16": 8, "float16": 11, "float32": 24, "float64": 53}


class EntryError(InputError):
    """Bad input at a row and column, both from 0. File readers restate the location in the file's own terms."""

    def __init__(self, name: str, row: int, column: int | None, problem: str) -> None:
        self.name, self.row, self.column, self.problem = name, row, column, problem
        location = f"row {row}" if column is None else f"row {row}, column {column}"
        super().__init__(f"{name}, {location} (counting from 0): {problem}")

    def __reduce__(self) -> Any:
        return EntryError, (self.name, self.row, self.column, self.problem)


def convert_to_numpy(data: Any) -> Any:
    """Return a tensor or data frame as a numpy array, and anything else unchanged."""
    if hasattr(data, "detach"):
        data = data.detach().cpu()
        return (data.float() if "bfloat16" in str(data.dtype) else data).numpy()
    if isinstance(data, list | tuple):
        return data
    if isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
        return stack_columns([convert_to_numpy(data[field]) for field in data.dtype.names])
    if (frame := wrap_frame(data)) is not None:
        return convert_frame(frame)
    if hasattr(data, "mask") and np.ma.is_masked(data):
        raise InputError("a masked array has missing entries")
    return np.asarray(data) if hasattr(data, "__array__") else data


def is_array_like(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.ndim > 0
    return isinstance(data, Sequence) and not isinstance(data, str | bytes)


def _copy_to_machine_array(data: Any, ndim: int) -> Array | None:
    """Return a copy as signed integers or floats, or None if that might round an entry."""
    is_ndarray = isinstance(data, np.ndarray)
    if not is_ndarray:
        if any(hasattr(row_type, "mask") for row_type in set(map(type, data))):  # np.array would drop the masks
            return None
        first_row: Any = data[0] if len(data) else 0
        first_entry = first_row[0] if is_array_like(first_row) and len(first_row) else first_row
        if not isinstance(first_entry, int | float | np.number | np.bool_):
            return None
    try:
        array = np.array(data, order="C")
    except ValueError, TypeError, RuntimeError, np.ma.MaskError:  # such as ragged rows, which the slow path locates
        return None
    if array.ndim != ndim or array.dtype.kind not in "biuf" or array.itemsize > 8:
        return None
    if array.dtype.kind == "f":
        # In a list that also has floats, numpy rounds long integers.
        is_exact = np.isfinite(array).all() and (is_ndarray or get_max_bit_length(array) <= FLOAT64_BITS)
        return array if is_exact else None
    return downcast_to_int8(array) if get_max_bit_length(array) <= INT64_SAFE_BITS else None


def get_precision(data: Any) -> str | None:
    """Return the narrowest floating-point format among the numbers in `data`, or None if none is a float."""
    if hasattr(data, "detach"):
        return str(data.dtype).removeprefix("torch.") if data.is_floating_point() else None
    if isinstance(data, Mapping):
        data = list(data.values())
    if not hasattr(data, "dtype") or is_array_like(convert_to_numpy(data)):
        data = convert_to_numpy(data)
    if getattr(data, "dtype", object) != object:  # noqa: E721
        return data.dtype.name if "float" in data.dtype.name else None
    if not is_array_like(data):
        return "float64" if isinstance(data, float) else None
    # The type of a number gives its format, but each nested container has its own.
    examples = {id(value) if hasattr(value, "__len__") else type(value): value for value in data}
    precisions = {get_precision(value) for value in examples.values() if not isinstance(value, str)}
    return min(filter(None, precisions), key=lambda name: _SIGNIFICAND_BITS.get(name, 0), default=None)


def _convert_integral_floats(values: Array) -> Array:
    """Return floats as integers if all are integral, since the integer code paths are faster."""
    if values.dtype.kind != "f" or any((part != np.rint(part)).any() for part in (values[:1], values)):
        return values
    return downcast_to_int8(values) if get_max_bit_length(values) <= FLOAT64_BITS else values


def as_vector(data: Any, name: str) -> Vector:
    data = convert_to_numpy(data)
    if isinstance(data, np.ndarray) and data.ndim == 2 and 1 in data.shape:
        data = data.ravel()
    if not is_array_like(data):
        raise InputError(f"{name} must be a list of numbers, not {quote_value(data)}")
    if (array := _copy_to_machine_array(data, 1)) is not None:
        return Vector.from_array(array)
    try:
        return Vector.from_rationals(_ParseCache().convert_all(data))
    except InputError:  # convert again, to name the entry
        return Vector.from_rationals(to_rational(value, f"{name}[{index}]") for index, value in enumerate(data))


class _ParseCache(dict[str, fmpq]):
    """Converts numbers, and parses each distinct string once."""

    def __missing__(self, text: str) -> fmpq:
        value = self[text] = to_rational(text)
        return value

    def convert_all(self, values: Any) -> list[fmpq]:
        return [self[value] if type(value) is str else to_rational(value) for value in values]


def as_matrix(data: Any, name: str, width: int | None = None) -> Matrix:
    """Convert a matrix. `width` is the column count if the caller knows it: rows that are mappings may not show it."""
    if isinstance(data, Matrix):
        matrix = data
    elif hasattr(data, "tocsr"):
        matrix = _convert_scipy_matrix(data, name)
    elif not is_array_like(data := convert_to_numpy(data.tolist() if hasattr(data, "rref") else data)):
        raise InputError(f"{name} must be a matrix or a list of rows, not {quote_value(data)}")
    elif isinstance(data, np.ndarray) and data.ndim > 2:
        raise InputError(f"{name} has {data.ndim} axes, shape {data.shape}; a matrix has two")
    elif (array := _copy_to_machine_array(data, 2)) is not None:
        matrix = Dense(_convert_integral_floats(array))
    else:
        matrix = _convert_rows(data, name, width)
    if width is not None and matrix.shape[1] != width:
        if matrix.shape[0]:
            raise InputError(f"{name} has {matrix.shape[1]} columns, but {width} are expected")
        matrix = Dense(np.zeros((0, width), dtype=np.int8))
    if matrix.shape[1] > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns")
    return matrix


def _convert_scipy_matrix(data: Any, name: str) -> Matrix:
    if data.ndim != 2:
        raise InputError(f"{name} must have two axes")
    rows = data.tocsr(copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    matrix = Sparse(rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data, rows.shape[1])
    if (values := _copy_to_machine_array(rows.data, 1)) is None:
        entries = [
            dict(zip(row.indices.tolist(), row.data, strict=True)) for row in map(matrix.take, np.c_[: rows.shape[0]])
        ]
        return _convert_rows(entries, name, rows.shape[1])
    values = _convert_integral_floats(values)
    return matrix.with_data(values.astype(np.int64 if values.dtype.kind == "i" else np.float64))


def _convert_rows(data: Any, name: str, width: int | None) -> Matrix:
    cache, rows = _ParseCache(), []
    for index, row in enumerate(data):
        if isinstance(row, Mapping):
            keys, row = [_parse_column_index(key, name, index) for key in row], row.values()
            if len(set(keys)) < len(keys):
                raise EntryError(name, index, None, "a column is given twice")
        elif is_array_like(row := _convert_row_to_numpy(row, name, index)):
            width = len(row) if width is None else width
            if len(row) != width:
                raise EntryError(name, index, None, f"{len(row)} entries, but {width} are expected")
            keys = list(range(width))
        else:
            raise EntryError(name, index, None, f"{quote_value(row)} is not a list or a mapping from column to number")
        try:
            values = cache.convert_all(row)
        except InputError as error:
            raise EntryError(name, index, _find_invalid_column(keys, row), str(error)) from None
        rows.append(dict(zip(keys, values, strict=True)))
    last_columns = [max(row, default=-1) for row in rows]
    width = max(last_columns, default=-1) + 1 if width is None else width
    for index, last_column in enumerate(last_columns):
        if last_column >= width:
            raise EntryError(name, index, last_column, f"there are only {width} columns")
    return Sparse.from_rows([{key: value for key, value in row.items() if value} for row in rows], width)


def _convert_row_to_numpy(row: Any, name: str, index: int) -> Any:
    try:
        return convert_to_numpy(row)
    except InputError as error:
        raise EntryError(name, index, None, str(error)) from None


def _find_invalid_column(keys: list[int], values: Any) -> int | None:
    for key, value in zip(keys, values, strict=True):
        try:
            to_rational(value)
        except InputError:
            return key
    return None


def _parse_column_index(key: Any, name: str, row: int) -> int:
    is_digits = isinstance(key, str) and key.isdecimal() and len(key) <= _MAX_INDEX_DIGITS
    if not ((is_digits or isinstance(key, numbers.Integral)) and 0 <= (index := int(key)) < MAX_COLUMNS):
        raise EntryError(name, row, None, f"{quote_value(key)} is not a column index from 0 to {MAX_COLUMNS - 1:,}")
    return index
