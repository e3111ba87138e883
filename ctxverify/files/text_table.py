"""Parsing the numbers in a text table, one block of rows at a time."""

import copy
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify._util.paths import StrPath, read_text
from ctxverify.errors import InputError, quote_value
from ctxverify.files.csv_dialect import VALUE_PATTERN, TableLayout
from ctxverify.files.numerals import CellValue, choose_dtype, parse_block, parse_cell
from ctxverify.linalg.vector import Array

_BLOCK_CELL_COUNT = 1 << 15  # a block with one unusual cell is parsed cell by cell, so blocks stay small
_THOUSANDS_PATTERN = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TEXT_COLUMN_ADVICE = ". In a table of examples, --ignore drops a column, and --label selects the label"
_BOOLEAN_DIGITS = {"true": "1", "false": "0"}


class TextTable(TableLayout):
    """The table in the file at `path`, or in `text` if that is given."""

    def __init__(self, path: StrPath, text: str | None = None) -> None:
        super().__init__(path, read_text(path) if text is None else text)

    def parse_numbers(
        self, columns: Sequence[int], *, exact: bool = False, labels: Sequence[int] = (), rows: Array | None = None
    ) -> Array:
        row_indices = range(self.row_count) if rows is None else rows.tolist()
        block_height, separator = max(1, _BLOCK_CELL_COUNT // self.width), self.separator or " "
        blocks = [np.zeros((0, len(columns)), dtype=np.int8)]
        for start in range(0, len(row_indices), block_height):
            check_deadline("reading the table")
            block_rows = row_indices[start : start + block_height]
            lines = [self.lines[row] for row in block_rows]
            if self.width - 1 in labels and lines[0].endswith(("e", "E")):  # as true and false do
                lines = [_replace_final_boolean(line, separator) for line in lines]
            block = self._parse_plain_lines(lines, separator, self.width, exact)
            if block is None:
                blocks.append(self._parse_cells(block_rows, columns, exact, labels))
            else:
                blocks.append(block if list(columns) == list(range(self.width)) else block.take(columns, axis=1))
        return np.concatenate(blocks)

    def select(self, columns: Sequence[int]) -> Self:
        selection = copy.copy(self)
        selection.columns = list(columns)
        vars(selection).pop("_has_decimal_commas", None)
        return selection

    def take_row(self, row: int) -> Self:
        """Return a table of one row, so that a worker process need not be sent the others."""
        result = copy.copy(self)
        result._has_decimal_commas = self._has_decimal_commas
        result.lines, result._line_indices = [self.lines[row]], [self._line_indices[row]]
        return result

    def transpose_column(self) -> Self:
        """Return a table of one column as a table of one row."""
        self.parse_numbers(self.columns, exact=True)  # so that an invalid cell is reported at its own location
        result = self.take_row(0)
        result.lines = ["\t".join(self.get_column(0))]
        result.separator, result.width, result.header = "\t", self.row_count, None
        result.columns = list(range(result.width))
        return result

    def _parse_plain_lines(self, lines: list[str], separator: str, width: int, exact: bool) -> Array | None:
        text = "\n".join(lines)
        if self._has_decimal_commas and separator != ",":
            text = text.replace(",", ".")
        if not width or (separator != "," and "," in text):
            return None
        return parse_block(text.replace(separator, ","), (len(lines), width), exact)

    def _parse_cells(self, rows: Sequence[int], columns: Sequence[int], exact: bool, labels: Sequence[int]) -> Array:
        """Parse a block that has quotes, padding, words, fractions or errors."""
        grid = []
        for cells in map(self.get_cells, rows):
            for label in labels:
                cells[label] = _BOOLEAN_DIGITS.get(cells[label].lower(), cells[label])
            grid.append([cells[column] for column in columns])
        if (block := self._parse_plain_lines(list(map("\0".join, grid)), "\0", len(columns), exact)) is not None:
            return block
        parsed: dict[str, CellValue] = {}
        for row, cells in zip(rows, grid, strict=True):
            for column, cell in zip(columns, cells, strict=True):
                if cell not in parsed:
                    parsed[cell] = self._parse_cell(cell, row, column, exact)
        values = [list(map(parsed.__getitem__, cells)) for cells in grid]
        return np.array(values, dtype=choose_dtype(parsed.values())).reshape(len(rows), len(columns))

    def _parse_cell(self, cell: str, row: int, column: int, exact: bool) -> CellValue:
        try:
            return parse_cell(cell.replace(",", ".") if self._has_decimal_commas else cell, exact)
        except InputError as error:
            is_text_column = row == 0 and cell and not VALUE_PATTERN.fullmatch(cell) and self.width > 2
            advice = _TEXT_COLUMN_ADVICE if is_text_column else ""
            raise InputError(f"{self.format_location(row, column)}: {error}{advice}") from None

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether commas in cells are decimal marks. Raises InputError if a mark could as well separate thousands."""
        first_uses: dict[str, str] = {}
        decimal_marks: set[str] = set()
        for mark in ",.":
            # A point is ambiguous only beside commas, or in the semicolon files of locales that group digits by it.
            if mark == "." and not first_uses and self.separator != ";":
                continue
            for row, column, cell in self._iterate_cells_with(mark):
                first_uses.setdefault(mark, f"{self.format_location(row, column)}: {quote_value(cell)}")
                if not _THOUSANDS_PATTERN.fullmatch(cell):
                    decimal_marks.add(mark)
                    break
        if len(first_uses) == 2:
            problem = f"{first_uses[',']} has a comma, and {first_uses['.']} a point"
            raise InputError(f"{problem}; use one decimal mark and no other")
        for mark in first_uses.keys() - decimal_marks:
            advice = "save the file with commas between cells, points for decimals and no grouping of digits"
            raise InputError(f"{first_uses[mark]} may have a decimal mark or a thousands separator; {advice}")
        return "," in decimal_marks

    def _iterate_cells_with(self, mark: str) -> Iterator[tuple[int, int, str]]:
        """Yield the row, column and text of each numeric cell that contains `mark`."""
        is_separator = mark == self.separator  # then only a quoted cell can contain it
        for row, line in enumerate(self.lines):
            if ('"' in line and line.count(mark) >= self.width) if is_separator else mark in line:
                cells = self.get_cells(row)
                for column in self.columns:
                    if mark in cells[column] and VALUE_PATTERN.fullmatch(cells[column]):
                        yield row, column, cells[column]


def _replace_final_boolean(line: str, separator: str) -> str:
    rest, mark, last = line.rpartition(separator)
    return rest + mark + _BOOLEAN_DIGITS.get(last.lower(), last)
