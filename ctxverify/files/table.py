"""The interface of a table, whichever file format it came from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from ctxverify._util.paths import StrPath
from ctxverify.errors import quote_value
from ctxverify.linalg.vector import Array


class Table(ABC):
    """Rows of `width` cells. Rows and columns are indexed from 0, and the header is not a row.

    Attributes
    ----------
    header
        The column names as written, or None.
    columns
        The columns that hold data: neither an index nor an empty margin.
    has_decimal_text
        Whether its numbers are written in decimal, and so have two readings.
    """

    path: StrPath
    width: int
    header: list[str] | None
    columns: list[int]
    has_decimal_text: bool

    @property
    def names(self) -> list[str]:
        """The column names in lower case, or an empty list."""
        return [name.lower() for name in self.header or []]

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @abstractmethod
    def get_cell(self, row: int, column: int) -> str: ...

    def get_cells(self, row: int) -> list[str]:
        return [self.get_cell(row, column) for column in range(self.width)]

    def get_column(self, column: int) -> list[str]:
        return [self.get_cell(row, column) for row in range(self.row_count)]

    @abstractmethod
    def parse_numbers(
        self, columns: Sequence[int], *, exact: bool = False, labels: Sequence[int] = (), rows: Array | None = None
    ) -> Array:
        """Return these `columns` of these `rows` (by default all) as a matrix.

        Decimals are doubles unless `exact`, and the columns in `labels` may hold true and false. An array of integers
        means that the two readings of decimals agree.
        """

    def select(self, columns: Sequence[int]) -> Self:
        """Return a table in which no column but these affects how numbers are parsed."""
        return self

    def get_row_number(self, row: int) -> int:
        """Return the number that an editor shows for `row`."""
        return row + 1

    def format_location(self, row: int, column: int | None = None) -> str:
        """Return the path, row and column for an error message, counted from 1."""
        location = f"{self.path}, row {self.get_row_number(row)}"
        if column is None:
            return location
        name = f" ({quote_value(self.header[column])})" if self.header else ""
        return f"{location}, column {column + 1}{name}"
