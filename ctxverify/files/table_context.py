"""Building a context from the selected columns of a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from ctxverify.contexts.base import Context, TableSource
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.labels import normalize_label
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.errors import InputError, quote_value
from ctxverify.files.columns import (
    NO_INDEX,
    ColumnOptions,
    allows_real_inputs,
    get_column_name,
    require_column,
    select_data_columns,
    select_label,
)
from ctxverify.files.csv_dialect import LABEL_NAMES, VALUE_PATTERN
from ctxverify.files.documents import build_matrix_context
from ctxverify.files.table import Table
from ctxverify.linalg.inputs import EntryError
from ctxverify.linalg.rationals import to_fraction
from ctxverify.linalg.vector import Array

_MISSING_VALUES = ("", "na", "n/a", "#n/a", "nan", "null", "?")
_MIN_PATTERN_ROWS = 8  # in fewer rows, ternary inputs often lack a value by chance
_LABEL_ADVICE = ". If another column is the label, name it with --label"


def build_table_context(table: Table, family: str, numbers: str | None, options: ColumnOptions) -> Context:
    """Return the labelled examples in a table."""
    for reference in options.ignore:
        if reference != NO_INDEX:
            require_column(table, reference, "--ignore")
    columns = select_data_columns(table, options, family)
    if len(columns) < 2 and not (columns and table.names and table.names[columns[0]] in LABEL_NAMES):
        raise InputError("there is only one column, but a context has inputs and then a label")
    label = select_label(table, columns, options)
    inputs = [column for column in columns if column != label]
    context = LabelledTable(table, family, inputs, label, options).build_context(numbers)
    if options.label is None and not table.header and _may_have_label_first(table, context, label):
        raise InputError(
            f"{table.path}: only the first column is 0/1, so is the label first or last? Name it with "
            f"--label {inputs[0] + 1} or --label {label + 1} (label= in Python)"
        )
    return context


def _may_have_label_first(table: Table, context: Context, label: int) -> bool:
    """Inputs of ±1 after labels of 0 and 1 would also pass as ternary inputs before labels of ±1."""
    if not isinstance(context, HalfspaceContext) or context.m < _MIN_PATTERN_ROWS or context.n < 2 or context.y.all():
        return False
    if not table.get_cell(int(context.y.argmin()), label).startswith("-"):
        return False
    x = context.x
    return set(x[:, 0].tolist()) == {0, 1} and bool((np.abs(x[:, 1:]) == 1).all())


def _parse_class_cells(cells: list[str]) -> list[Any]:
    """Return the labels as numbers if they all are numbers, and otherwise as text."""
    values = {cell: normalize_label(cell) for cell in set(cells)}
    numbers = {cell: to_fraction(value) for cell, value in values.items() if isinstance(value, fmpq)}
    return [numbers[cell] for cell in cells] if len(numbers) == len(values) else cells


@dataclass(frozen=True)
class LabelledTable:
    """A table with its `inputs` and `label` columns. With no `label`, or without `read_labels`, every label is 0."""

    table: Table
    family: str
    inputs: list[int]
    label: int | None
    options: ColumnOptions
    read_labels: bool = True

    def build_context(self, numbers: str | None, rows: Array | None = None) -> Context:
        """Return the context of these `rows`, or of all."""
        table = self.table
        x, y = self._read_values(numbers == "decimal", rows)
        names = [table.header[column] for column in self.inputs] if table.header else None
        positive = self.options.positive if self.read_labels and self.label is not None else None
        try:
            context = build_matrix_context(x, y, self.family, len(self.inputs), names, positive)
        except EntryError as error:
            column = self.label if error.column is None else self.inputs[error.column]
            row = error.row if rows is None else rows[error.row]
            advice = _LABEL_ADVICE if error.column is None and self.options.label is None else ""
            raise InputError(f"{table.format_location(row, column)}: {error.problem}{advice}") from None
        if numbers is None and table.has_decimal_text and allows_real_inputs(self.family) and x.dtype.kind != "i":
            context = context.replace(decimal_reader=self._reparse_as_decimal)
        return context.replace(source=self._build_source())

    def _read_values(self, exact: bool, rows: Array | None) -> tuple[Array, Any]:
        label = self.label if self.read_labels else None
        table = self.table.select(self.inputs)
        if label is None:
            x = table.parse_numbers(self.inputs, exact=exact, rows=rows)
            return x, np.zeros(len(x), dtype=np.int8)
        is_multiclass = self.family == MulticlassContext.family
        is_binary_coding = self.options.positive is None and not is_multiclass
        if is_binary_coding and (not table.row_count or VALUE_PATTERN.fullmatch(table.get_cell(0, label))):
            columns = [*self.inputs, label]
            values = table.select(columns).parse_numbers(columns, exact=exact, labels=[label], rows=rows)
            return values[:, :-1], values[:, -1]
        cells = table.get_column(label)
        for row, cell in enumerate(cells):
            if cell.lower() in _MISSING_VALUES:
                problem = f"{quote_value(cell)} is a missing label" if cell else "the cell is empty"
                raise InputError(f"{table.format_location(row, label)}: {problem}")
        x = table.parse_numbers(self.inputs, exact=exact, rows=rows)
        labels = _parse_class_cells(cells) if is_multiclass else cells
        return x, labels if rows is None else [labels[row] for row in rows]

    def _build_source(self) -> TableSource:
        table, used = self.table, {*self.inputs, self.label}
        dropped = tuple(get_column_name(table, column) for column in range(table.width) if column not in used)
        label = None if self.label is None else get_column_name(table, self.label)
        return TableSource(label, len(self.inputs), dropped)

    def _reparse_as_decimal(self, rows: Array | None) -> Context:
        return self.build_context("decimal", rows)
