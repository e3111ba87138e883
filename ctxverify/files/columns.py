"""Selecting a table's label and input columns. An ambiguous choice is an error that names the option."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ctxverify.contexts.labels import normalize_label
from ctxverify.errors import InputError, quote_value
from ctxverify.families.registry import HALFSPACE_FAMILY_NAMES, get_halfspace_family
from ctxverify.files.csv_dialect import (
    LABEL_NAMES,
    LABEL_SYNONYMS,
    MIN_COUNTER_LENGTH,
    UNNAMED_COLUMN_PATTERN,
    VALUE_PATTERN,
    is_row_numbering,
)
from ctxverify.files.table import Table

type ColumnReference = str | int

# As a value of `ignore`, this declares that no remaining column is an index.
NO_INDEX = "none"

_INDEX_NAME = re.compile(r"(?i:#|id|idx|index|row|no\.|nr\.?|.*[ _.]id)|.*[a-z]I[dD]")
_VARIABLE_NAME = re.compile(r"[a-z]|.*\d")  # such as a, x1 or vote12
_WRITTEN_NAME = re.compile(r"x\d+")  # as write_context names its inputs
_LABEL_CODINGS = [set(map(normalize_label, coding)) for coding in ((0, 1), (-1, 1), (1, 2))]


@dataclass(frozen=True)
class ColumnOptions:
    """The user's `label`, `positive` and `ignore` arguments."""

    label: ColumnReference | None = None
    positive: object = None
    ignore: tuple[ColumnReference, ...] = ()

    @classmethod
    def parse(
        cls, label: ColumnReference | None, positive: object, ignore: ColumnReference | Iterable[ColumnReference] | None
    ) -> Self:
        """Return the options, where `ignore` is one column or several."""
        if ignore is None:
            return cls(label, positive)
        is_collection = isinstance(ignore, Iterable) and not isinstance(ignore, str)
        return cls(label, positive, tuple(ignore) if is_collection else (ignore,))  # type: ignore[arg-type]


NO_OPTIONS = ColumnOptions()


def allows_real_inputs(family: str | None) -> bool:
    """Return whether an input may be any number, as it may if the family is not known yet."""
    return family not in HALFSPACE_FAMILY_NAMES or get_halfspace_family(family).has_real_inputs


def get_column_name(table: Table, column: int) -> str:
    """Return the column's header, or else its number from 1."""
    return table.header[column] if table.header and table.header[column] else f"column {column + 1}"


def find_column(table: Table, reference: ColumnReference) -> int | None:
    """Return the column with this name, or else this name in another letter case, or else this number from 1."""
    text = str(reference).strip()
    for names, name in ((table.header or [], text), (table.names, text.lower())):
        if names.count(name) > 1:
            raise InputError(f"{table.path}: several columns are named {quote_value(text)}; give the column's number")
        if name in names:
            return names.index(name)
    return next((column for column in range(table.width) if text == str(column + 1)), None)


def require_column(table: Table, reference: ColumnReference, option: str) -> int:
    """Return the column that the value of `option` refers to."""
    if (column := find_column(table, reference)) is None:
        names = f"one of {quote_value(table.header, 200)}, or " if table.header else ""
        raise InputError(
            f"{table.path}: {option} {quote_value(reference)} is not a column; give {names}a number from 1 to "
            f"{table.width}"
        )
    return column


def select_data_columns(table: Table, options: ColumnOptions, family: str | None) -> list[int]:
    """Return the columns that are neither ignored nor an index."""
    ignored = {find_column(table, reference) for reference in options.ignore}
    label = None if options.label is None else find_column(table, options.label)
    if label is not None and label in ignored:
        raise InputError(
            f"{table.path}: {quote_value(get_column_name(table, label))} is given to both --label and --ignore"
        )
    first = table.columns[0] if not table.names else _count_unnamed_columns(table)
    columns = [
        column for column in range(table.width) if column == label or (column >= first and column not in ignored)
    ]
    if NO_INDEX in options.ignore:
        return columns
    counters = _find_counters(table, columns) if len(columns) > 2 else set()
    return [column for column in columns if column == label or not _is_index(table, column, column in counters, family)]


def _count_unnamed_columns(table: Table) -> int:
    return next((column for column, name in enumerate(table.names) if not UNNAMED_COLUMN_PATTERN.fullmatch(name)), 0)


def _find_counters(table: Table, columns: list[int]) -> set[int]:
    """Return the columns that hold consecutive integers: in order, or in any order in the first column."""
    row_count = table.row_count
    if row_count < MIN_COUNTER_LENGTH:
        return set()
    first_rows = [table.get_cells(row) for row in range(MIN_COUNTER_LENGTH)]
    counters = set()
    for column in columns:
        start = _parse_integers([cells[column] for cells in first_rows])
        if len(set(start)) == MIN_COUNTER_LENGTH and (column == columns[0] or _is_consecutive(start)):
            values = _parse_integers(table.get_column(column))
            if values and _is_consecutive(sorted(values)):
                counters.add(column)
    return counters


def _parse_integers(cells: list[str]) -> list[int]:
    """Return the cells as integers, or an empty list unless all are row numbers of a plausible size."""
    return list(map(int, cells)) if all(cell.isdecimal() and len(cell) < 20 for cell in cells) else []


def _is_consecutive(values: list[int]) -> bool:
    return values == list(range(values[0], values[0] + len(values)))


def _is_index(table: Table, column: int, is_counter: bool, family: str | None) -> bool:
    """Return whether the column identifies rows. Raise InputError if it could be an input as well."""
    name = table.header[column] if table.header else ""
    if _INDEX_NAME.fullmatch(name):
        cells = table.get_column(column)
        is_identifier = name.lower() == "id" and len(set(cells)) == len(cells)
        if is_counter or is_identifier or is_row_numbering(cells):
            return True
    elif not is_counter or _WRITTEN_NAME.fullmatch(name):
        return False
    elif not allows_real_inputs(family):  # then no input exceeds 1
        return True
    raise InputError(
        f"{table.path}: {quote_value(get_column_name(table, column))} may be a feature or row numbers. Drop it with "
        f"--ignore {quote_value(name or column + 1)}, or keep it with --ignore {NO_INDEX} (ignore= in Python)"
    )


def find_named_label(table: Table, columns: list[int]) -> int | None:
    """Return the column that the header names as the label, if there is one."""
    names = [table.names[column] for column in columns] if table.names else []
    if "label" in names:
        return columns[names.index("label")]
    if names and names[-1] in ("y", *LABEL_SYNONYMS):
        return columns[-1]
    if "y" not in names:
        return None
    is_coordinate = "x" in names[: names.index("y")] or "z" in names
    return None if is_coordinate else columns[names.index("y")]


def select_label(table: Table, columns: list[int], options: ColumnOptions) -> int:
    """Return the column given as `label`, or else the one named as the label, or else the last.

    Raises InputError if the header makes another two-valued column as plausible.
    """
    if options.label is not None:
        return require_column(table, options.label, "--label")
    named_label = find_named_label(table, columns)
    label = columns[-1] if named_label is None else named_label
    for column in columns if table.names else ():
        if column != label and _is_alternative_label(table, column, named_label, options.positive):
            first, second = (quote_value(get_column_name(table, candidate)) for candidate in (column, label))
            raise InputError(f"{table.path}: is the label {first} or {second}? Name it with --label (label= in Python)")
    return label


def _is_alternative_label(table: Table, column: int, named_label: int | None, positive: object) -> bool:
    name = table.names[column]
    if name in LABEL_NAMES or (name in LABEL_SYNONYMS and (named_label is None or table.names[named_label] != "label")):
        return holds_labels(table, column, positive)
    if named_label is not None or _VARIABLE_NAME.fullmatch(name):
        return False
    return holds_labels(table, column, positive, min_class_count=2)


def holds_labels(table: Table, column: int, positive: object = None, min_class_count: int = 1) -> bool:
    """Return whether the column has at most two values, which are words, include `positive`, or are a usual coding."""
    cells: set[str] = set()
    for row in range(table.row_count):
        cells.add(table.get_cell(row, column))
        if len(cells) > 2 and len(set(map(normalize_label, cells))) > 2:
            return False
    classes = set(map(normalize_label, cells))
    if len(classes) < min_class_count:
        return False
    if positive is not None:
        return normalize_label(positive) in classes
    return any(classes <= coding for coding in _LABEL_CODINGS) or not any(map(VALUE_PATTERN.fullmatch, cells))
