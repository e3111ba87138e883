"""Weights in a table: one row, perhaps under a header, or one column, perhaps beside a column of names."""

from dataclasses import dataclass
from typing import Self

from ctxverify.errors import InputError
from ctxverify.files.csv_dialect import VALUE_PATTERN
from ctxverify.files.table import Table
from ctxverify.files.text_table import TextTable
from ctxverify.files.weight_documents import LOCAL_FORMAT_MESSAGE, ExpectedInputs, build_bare_predictor
from ctxverify.linalg.inputs import as_vector, get_precision
from ctxverify.predictors.halfspace import BIAS_NAMES, HalfspacePredictor
from ctxverify.predictors.local import LocalPredictor


@dataclass(frozen=True)
class WeightTable:
    """The `columns` of a table with one row, or the one column of a longer table."""

    table: Table
    columns: list[int]
    expected: ExpectedInputs

    @classmethod
    def from_table(cls, table: Table, expected: ExpectedInputs) -> Self:
        """Locate the weights in a table that holds nothing else."""
        columns, row_count = table.columns, table.row_count
        if row_count > 1 and len(columns) == 2 and _is_index_column(table, columns[0]):
            columns = columns[1:]
        if row_count > 1 and len(columns) > 1:
            may_be_decimals = len(columns) == 2 and isinstance(table, TextTable) and table.separator == ","
            advice = "; if its commas are decimal marks, use points" if may_be_decimals else ""
            raise InputError(
                f"a predictor is one row or column of numbers, not {row_count:,} by {len(columns):,}{advice}"
            )
        if row_count - 1 == expected.n and _may_start_with_pandas_header(table):
            advice = "remove it, or if it is a weight write 0.0"
            raise InputError(f"the first line, 0, looks like the header that pandas writes; {advice}")
        return cls(table, columns, expected)

    def build_predictor(self, numbers: str | None) -> HalfspacePredictor:
        """Return the predictor. `numbers` says how decimals are read."""
        if self.expected.family == LocalPredictor.family:
            raise InputError(LOCAL_FORMAT_MESSAGE)
        values = self.table.parse_numbers(self.columns, exact=numbers == "decimal").ravel()
        weights, names = as_vector(values, "weights"), self._get_names()
        bias_names = set(BIAS_NAMES) - {name.lower() for name in self.expected.columns or ()}
        bias_index = next((index for index, name in enumerate(names) if name.lower() in bias_names), None)
        if bias_index is not None:
            weight_indices = [index for index in range(len(values)) if index != bias_index]
            predictor = HalfspacePredictor(weights[weight_indices], "affine", bias=weights.get_entry(bias_index))
            del names[bias_index]
        elif len(names) - 1 == self.expected.n and names[-1].lower() != "b" and not VALUE_PATTERN.fullmatch(names[-1]):
            raise InputError(f"there are {len(names):,} numbers for {self.expected.n:,} inputs, and none is named bias")
        else:
            predictor = build_bare_predictor(weights, self.expected)
        if not all(map(VALUE_PATTERN.fullmatch, weight_names := names[: len(predictor.vector)])):
            predictor = predictor.replace(columns=tuple(weight_names))
        if values.dtype.kind == "i" or numbers == "decimal":
            return predictor
        is_ambiguous = numbers is None and self.table.has_decimal_text
        return predictor.replace(
            precision=get_precision(values) if values.dtype.kind == "f" else None,
            decimal_reader=self._reparse_as_decimal if is_ambiguous else None,
        )

    def _get_names(self) -> list[str]:
        """Return the name of each number, or no names."""
        if len(self.columns) > 1:
            return [self.table.header[column] for column in self.columns] if self.table.header else []
        return list(self.table.get_column(self.columns[0] - 1)) if self.columns[0] else []

    def _reparse_as_decimal(self, _: None) -> HalfspacePredictor:
        return self.build_predictor("decimal")


def _is_index_column(table: Table, column: int) -> bool:
    """Return whether the column holds row numbers or names."""
    if isinstance(table, TextTable) and table.is_row_counter(column):
        return True
    return not any(map(VALUE_PATTERN.fullmatch, table.get_column(column)))


def _may_start_with_pandas_header(table: Table) -> bool:
    """Return whether the first line is 0, as the name of an unnamed Series is, above floats."""
    if not isinstance(table, TextTable) or table.header:
        return False
    return table.lines[0].strip() == "0" and "." in table.lines[-1]
