"""Selecting the input columns of a table that may or may not have labels."""

from collections.abc import Sequence

from ctxverify.contexts.base import Context
from ctxverify.contexts.names import match_columns
from ctxverify.errors import InputError, quote_value
from ctxverify.files.columns import (
    NO_OPTIONS,
    ColumnOptions,
    allows_real_inputs,
    find_column,
    find_named_label,
    get_column_name,
    holds_labels,
    select_data_columns,
    select_label,
)
from ctxverify.files.csv_dialect import VALUE_PATTERN, is_numbered_header
from ctxverify.files.table import Table
from ctxverify.files.table_context import LabelledTable
from ctxverify.files.text_table import TextTable


class QueryTable:
    """A table of inputs. One that has all the `expected_names` supplies those columns, in that order.

    Attributes
    ----------
    input_count
        The number of input columns, or None if the last one could be the label.
    input_names
        Their names, if the table has a header.
    """

    def __init__(
        self,
        table: Table,
        options: ColumnOptions,
        expected_names: Sequence[str] | None,
        family: str | None,
        expected_count: int | None,
    ) -> None:
        self._table, self._options = table, options
        header = table.header or []
        label = None if options.label is None else find_column(table, options.label)
        if expected_names and all(header.count(name) == 1 for name in expected_names):
            inputs = list(map(header.index, expected_names))
            others = [column for column in range(table.width) if column not in inputs]
            if label not in others:
                label = find_named_label(table, others)
        else:
            if not header and table.width == expected_count:
                # Column numbers in the options refer to the context's table, which has more columns.
                options, label = NO_OPTIONS, None
            columns = select_data_columns(table, options, family)
            if options.label is None:
                label = _find_label(table, columns, options)
            inputs = [column for column in columns if column != label]
        self._inputs, self._label = inputs, label
        self.input_names = [header[column] for column in inputs] if header else None
        is_count_known = label is not None or (len(inputs) > 1 and _cannot_hold_labels(table, inputs[-1]))
        self.input_count = len(inputs) if is_count_known else None

    def build_context(
        self, family: str, n: int | None, expected_names: Sequence[str] | None, numbers: str | None
    ) -> Context:
        """Return the rows as inputs of `n` columns, with arbitrary labels."""
        table, inputs, label = self._table, self._inputs, self._label
        if n is None:
            raise InputError("the last column may be an input or the label; name the label with --label, or use NPY")
        if isinstance(table, TextTable) and table.width == 1 and table.row_count == n > 1:
            table, inputs = table.transpose_column(), list(range(n))  # one input, as numpy.savetxt writes a vector
        # An inferred label column must hold valid labels, since it could otherwise be a surplus input.
        is_label_inferred = label is None and len(inputs) == n + 1
        if is_label_inferred:
            label = select_label(table, inputs, self._options)
            inputs = [column for column in inputs if column != label]
        if len(inputs) != n:
            besides = "" if label is None else f" besides the label {quote_value(get_column_name(table, label))}"
            raise InputError(
                f"there are {len(inputs):,} columns{besides}, but an input has {n:,}; see --label and --ignore"
            )
        if allows_real_inputs(family) and len(inputs) == table.width and _is_header_ambiguous(table):
            raise InputError(
                "the first row, 0, 1, 2, ..., may be an input or a header; put names above or in its place"
            )
        names = [table.header[column] for column in inputs] if table.header else None
        if order := match_columns(names, expected_names, "this file", "the other file"):
            inputs = [inputs[index] for index in order]
        selection = LabelledTable(table, family, inputs, label, self._options, read_labels=is_label_inferred)
        return selection.build_context(numbers)


def _find_label(table: Table, columns: list[int], options: ColumnOptions) -> int | None:
    """Return the column named as the label. A column `y` that holds no labels is a coordinate."""
    label = find_named_label(table, columns)
    if label is None or (table.names[label] == "y" and not holds_labels(table, label, options.positive)):
        return None
    return select_label(table, columns, options)


def _cannot_hold_labels(table: Table, column: int) -> bool:
    if not table.row_count or not VALUE_PATTERN.fullmatch(table.get_cell(0, column)):
        return False
    values = set(table.select([column]).parse_numbers([column], labels=[column]).ravel().tolist())
    return any(value % 1 for value in values if isinstance(value, float)) or values in ({-1, 0}, {-1, 0, 1})


def _is_header_ambiguous(table: Table) -> bool:
    """Return whether the header is 0, 1, 2, ... above rows of integers, so that it could be an input."""
    if not (isinstance(table, TextTable) and table.header and table.lines):
        return False
    return is_numbered_header(table.header) and "." not in table.lines[0]
