"""Spreadsheet workbooks, read by python-calamine and then treated as tab-separated text."""

import csv
import io
import os
from typing import Any

from ctxverify._util.paths import StrPath
from ctxverify.errors import InputError, quote_value
from ctxverify.files.formats import import_reader

MAX_WORKBOOK_BYTES = 2**27
_MAX_EXACT_INTEGER = 2**53


def read_workbook_text(path: StrPath) -> str:
    """Return the one sheet that holds numbers, with a line for each row, so that errors give the sheet's own rows."""
    calamine = import_reader("python_calamine", "xlsx")
    try:
        if os.path.getsize(path) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_WORKBOOK_BYTES >> 20} MiB")
        with calamine.load_workbook(os.fspath(path)) as workbook:
            sheets = {name: _read_rows(workbook, name) for name in workbook.sheet_names}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except calamine.CalamineError as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from None
    data_sheets = [name for name, rows in sheets.items() if _holds_numbers(rows)] or list(sheets)[:1]
    if len(data_sheets) != 1:
        raise InputError(f"{path}: the sheets {quote_value(data_sheets, 80)} all hold numbers; save one by itself")
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        map(_format_cell, row) for row in sheets[data_sheets[0]]
    )
    return text.getvalue()


def _read_rows(workbook: Any, sheet_name: str) -> list[list[Any]]:
    return workbook.get_sheet_by_name(sheet_name, load_merged_cells=False).to_python(skip_empty_area=False)


def _holds_numbers(rows: list[list[Any]]) -> bool:
    return any(isinstance(cell, int | float) for row in rows for cell in row)


def _format_cell(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < _MAX_EXACT_INTEGER:
        return str(int(value))
    return " ".join(str(value).split())
