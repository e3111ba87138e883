"""Data frames and series of any library as numpy arrays, with no rounding."""

from typing import Any

import numpy as np

from ctxverify.errors import InputError
from ctxverify.linalg.rationals import FLOAT64_BITS
from ctxverify.linalg.vector import Array, get_max_bit_length, to_object_array


def wrap_frame(data: Any) -> Any:
    """Return `data` as a narwhals DataFrame or Series, or None if it is neither."""
    has_columns = hasattr(type(data), "columns")
    if not (has_columns or hasattr(data, "to_numpy")) or hasattr(data, "rref"):
        return None
    import narwhals

    if hasattr(data, "set_axis") and has_columns:  # narwhals refuses the repeated column names that pandas allows
        data = data.set_axis(range(data.shape[1]), axis=1)
    frame = narwhals.from_native(data, allow_series=True, pass_through=True)
    if isinstance(frame, narwhals.DataFrame | narwhals.Series):
        return frame
    if has_columns:
        raise InputError(f"a {type(data).__name__} is not an in-memory data frame; collect it into one first")
    return None


def convert_frame(frame: Any) -> Array:
    """Return the values of a narwhals Series (one axis) or DataFrame (two axes)."""
    if len(frame.shape) == 1:
        return _convert_series(frame)
    if not frame.shape[1]:
        return np.zeros(frame.shape, dtype=np.int8)
    return stack_columns([_convert_series(series) for series in frame.iter_columns()])


def stack_columns(columns: list[Array]) -> Array:
    """Join columns of several dtypes into a matrix, of Python objects if a common dtype would round an integer."""
    dtypes = {column.dtype for column in columns}
    is_numeric = all(dtype.kind in "biuf" for dtype in dtypes)
    rounds = (
        is_numeric
        and np.result_type(*dtypes).kind == "f"
        and any(column.dtype.kind in "iu" and get_max_bit_length(column) > FLOAT64_BITS for column in columns)
    )
    return np.stack([column.astype(object) for column in columns] if rounds or not is_numeric else columns).T


def _convert_series(series: Any) -> Array:
    dtype = series.dtype
    if dtype.is_float() or dtype.is_integer() or dtype.is_boolean():
        values = series.to_numpy()
        # An integer column comes back as floats if it has nulls or more than 64 bits.
        if dtype.is_float() or values.dtype.kind in "biu":
            return values
    return to_object_array(series.to_list())
