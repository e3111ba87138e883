"""Telling one input from many, in the forms that users pass to `predict` and `forced`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ctxverify.contexts.names import ColumnNames, get_entry_names, split_column_names
from ctxverify.linalg.inputs import convert_to_numpy, is_array_like


class InputRows(NamedTuple):
    """Something that `as_matrix` takes, its column names, and whether the user gave a single input."""

    rows: Any
    columns: ColumnNames | None
    is_single: bool


def parse_input_rows(x: Any) -> InputRows:
    if get_entry_names(x) is not None and not any(map(_is_row, x.values() if isinstance(x, Mapping) else x)):
        return InputRows(*split_column_names([x]), is_single=True)
    x, columns = split_column_names(x)
    if hasattr(x, "tocsr"):
        is_single = x.ndim == 1
        return InputRows(x.reshape(1, -1) if is_single else x, columns, is_single)
    x = convert_to_numpy(x)
    is_single = isinstance(x, Mapping) or (is_array_like(x) and len(x) > 0 and not _is_row(x[0]))
    return InputRows([x] if is_single else x, columns, is_single)


def _is_row(value: object) -> bool:
    return isinstance(value, Mapping) or is_array_like(convert_to_numpy(value))
