"""Opening a table of any supported format."""

from ctxverify._util.paths import StrPath
from ctxverify.files.formats import get_file_format
from ctxverify.files.parquet_table import ParquetTable
from ctxverify.files.spreadsheets import read_workbook_text
from ctxverify.files.table import Table
from ctxverify.files.text_table import TextTable


def open_table(path: StrPath) -> Table:
    """Return the table in a file whose format is one of `TABLE_FORMATS`."""
    file_format = get_file_format(path)
    if file_format == "parquet":
        return ParquetTable(path)
    return TextTable(path, read_workbook_text(path) if file_format == "xlsx" else None)
