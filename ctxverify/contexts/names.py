"""Column names: reading them from users' objects, and matching the names of two objects."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import convert_to_numpy, is_array_like

ColumnNames = tuple[str, ...]

_QUOTE_WIDTH = 80


def get_entry_names(row: Any) -> ColumnNames | None:
    """Return the names in a pandas Series, a named tuple, a record, or a mapping whose keys are not column indices."""
    if isinstance(row, Mapping):
        return tuple(row) if any(isinstance(key, str) and not key.isdecimal() for key in row) else None
    if hasattr(row, "_fields"):
        # A field such as _1 replaces a column name that is not an identifier.
        return None if any(field.startswith("_") for field in row._fields) else tuple(row._fields)
    if hasattr(row, "iloc") and row.ndim == 1:
        return tuple(map(str, row.index))
    return row.dtype.names if isinstance(row, np.void) else None


def split_entry_names(row: Any) -> tuple[Any, ColumnNames | None]:
    """Return the values of one row, and their names if it has any."""
    names = get_entry_names(row)
    if names and isinstance(row, Mapping):
        return list(row.values()), tuple(map(str, names))
    return (list(row.item()) if names and isinstance(row, np.void) else row), names


def split_column_names(rows: Any) -> tuple[Any, ColumnNames | None]:
    """Return the rows, and their column names if they have any. Named rows are put in the order of the first."""
    if isinstance(rows, np.ndarray):
        return rows, rows.dtype.names
    if not is_array_like(rows):
        if hasattr(rows, "rref") or hasattr(rows, "tocsr") or not hasattr(type(rows), "columns"):
            return rows, None
        values = convert_to_numpy(rows)
        return values, tuple(map(str, rows.column_names if hasattr(type(rows), "column_names") else rows.columns))
    names = get_entry_names(rows[0]) if len(rows) else None
    if names is None:
        return rows, None
    aligned_rows = []
    for index, row in enumerate(rows):
        values, row_names = split_entry_names(row)
        order = match_columns(row_names, names, f"row {index}", "row 0")
        values = convert_to_numpy(values)
        aligned_rows.append(values if order is None else [values[position] for position in order])
    return aligned_rows, names


def parse_column_names(columns: Any, column_count: int) -> ColumnNames:
    """Validate a `columns` argument."""
    columns = convert_to_numpy(columns)
    if not is_array_like(columns) or len(columns) != column_count:
        raise InputError(f"columns must be a list of {column_count:,} names, got {quote_value(columns)}")
    return tuple(map(str, columns))


def is_default_numbering(names: Sequence[str]) -> bool:
    """Return whether the names are 0, 1, ... or x0, x1, ..., as libraries label columns that nobody has named."""
    return all(name.removeprefix("x") == str(index) for index, name in enumerate(names))


def match_columns(
    names: Sequence[str] | None, expected_names: Sequence[str] | None, owner: str, expected_owner: str
) -> list[int] | None:
    """Return the index in `names` of each of `expected_names`, or None if columns correspond by position.

    Raises InputError if both sides have names and these differ in more than their order. `owner` and
    `expected_owner` name the two sides in that message.
    """
    if names is None or expected_names is None or tuple(names) == tuple(expected_names):
        return None
    if set(names) != set(expected_names):
        if is_default_numbering(names) or is_default_numbering(expected_names):
            return None
        sides = ((owner, set(names) - set(expected_names)), (expected_owner, set(expected_names) - set(names)))
        differences = [f"only {side} has {quote_value(sorted(extra), _QUOTE_WIDTH)}" for side, extra in sides if extra]
        raise InputError(
            f"the column names differ: {', and '.join(differences)}. Rename them, or pass an array to match by position"
        )
    if repeated := [name for side in (names, expected_names) for name, count in Counter(side).items() if count > 1]:
        raise InputError(
            f"the column name {quote_value(repeated[0])} is repeated, so {owner} cannot be matched by name"
        )
    indices = {name: index for index, name in enumerate(names)}
    return [indices[name] for name in expected_names]
