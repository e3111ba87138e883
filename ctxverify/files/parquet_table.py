"""Tables in Parquet files, read by pyarrow."""

import re
from collections.abc import Sequence

import numpy as np

from ctxverify._util.paths import StrPath
from ctxverify.errors import InputError
from ctxverify.files.formats import import_reader
from ctxverify.files.table import Table
from ctxverify.linalg.inputs import convert_to_numpy
from ctxverify.linalg.vector import Array

MAX_PARQUET_CELLS = 2**28  # 2 GiB of doubles
_PANDAS_INDEX_PATTERN = re.compile(r"__index_level_\d+__")


class ParquetTable(Table):
    """Floats mean their exact binary values. An unnamed pandas index is left out."""

    has_decimal_text = False

    def __init__(self, path: StrPath) -> None:
        parquet, arrow = import_reader("pyarrow.parquet", "parquet"), import_reader("pyarrow", "parquet")
        try:
            with parquet.ParquetFile(path) as file:
                cell_count = file.metadata.num_rows * file.metadata.num_columns
                if cell_count > MAX_PARQUET_CELLS:
                    raise InputError(f"{path}: {cell_count:,} cells, past the limit of {MAX_PARQUET_CELLS:,}")
                table = file.read()
        except (OSError, arrow.ArrowException) as error:
            raise InputError(f"{path}: not a readable Parquet file: {error}") from None
        names = table.column_names
        self._table = table.select([index for index, name in enumerate(names) if not _PANDAS_INDEX_PATTERN.match(name)])
        self.path, self.header, self.width = path, self._table.column_names, self._table.num_columns
        self.columns = list(range(self.width))

    @property
    def row_count(self) -> int:
        return self._table.num_rows

    def get_cell(self, row: int, column: int) -> str:
        return _format_cell(self._table.column(column)[row].as_py())

    def get_column(self, column: int) -> list[str]:
        return list(map(_format_cell, self._table.column(column).to_pylist()))

    def parse_numbers(
        self, columns: Sequence[int], *, exact: bool = False, labels: Sequence[int] = (), rows: Array | None = None
    ) -> Array:
        if not columns:
            return np.zeros((self.row_count, 0), dtype=np.int8)
        selection = self._table.select(list(columns)).rename_columns(list(map(str, columns)))
        values = convert_to_numpy(selection)
        return values if rows is None else values[rows]


def _format_cell(value: object) -> str:
    return "" if value is None else str(value)
