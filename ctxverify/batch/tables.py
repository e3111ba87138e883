"""Rows of plain numbers as a data frame, CSV, aligned text or HTML."""

import csv
import html
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from ctxverify._util.formatting import escape_control_characters, format_choices
from ctxverify.errors import InputError, quote_value

type Cell = str | int | float | None

_FRAME_BACKENDS = ("pandas", "polars", "pyarrow")
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet evaluates a cell that starts with one
_MAX_HTML_ROWS = 30


@dataclass(frozen=True)
class Table:
    """Named `columns`, and `rows` with a cell for each. None is a missing number."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def to_frame(self, backend: str | None = None) -> Any:
        """Return a data frame of `backend`, by default the first that is installed. A missing number is NaN."""
        import narwhals

        if backend is not None and backend not in _FRAME_BACKENDS:
            raise InputError(f"backend must be {format_choices(_FRAME_BACKENDS)}, not {quote_value(backend)}")
        installed: Any = next(filter(find_spec, [backend] if backend else _FRAME_BACKENDS), None)
        if installed is None:
            raise InputError(f"to_frame() needs {backend or format_choices(_FRAME_BACKENDS)}: install it")
        data = {
            name: [math.nan if row[index] is None else row[index] for row in self.rows]
            for index, name in enumerate(self.columns)
        }
        return narwhals.from_dict(data, backend=installed).to_native()

    def to_csv(self) -> str:
        """Return CSV with a header. A missing number is an empty cell."""
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        writer.writerow(self.columns)
        writer.writerows(map(_escape_formula, row) for row in self.rows)
        return buffer.getvalue()

    def to_text(self) -> str:
        """Return right-aligned columns under a header."""
        lines = [list(map(_format_cell, row)) for row in (self.columns, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.rjust, line, widths, strict=True)) for line in lines)

    def to_html(self, caption: str = "") -> str:
        """Return an HTML table of the first and last rows. All text is escaped."""
        rows = self.rows
        if len(rows) > _MAX_HTML_ROWS:
            half = _MAX_HTML_ROWS // 2
            rows = [*rows[:half], ["…"] * len(self.columns), *rows[-half:]]
        header = _format_html_row(self.columns, "th")
        body = "".join(_format_html_row(row, "td") for row in rows)
        # The classes stop MathJax, in a notebook, from typesetting text between dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{html.escape(caption)}</caption>'
            f"<thead>{header}</thead><tbody>{body}</tbody></table>"
        )


def _escape_formula(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    return escape_control_characters(f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_PREFIXES) else cell)


def _format_cell(cell: Cell) -> str:
    if cell is None:
        return "-"
    return f"{cell:.4f}" if isinstance(cell, float) else escape_control_characters(str(cell))


def _format_html_row(row: Sequence[Cell], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(_format_cell(cell))}</{tag}>" for cell in row) + "</tr>"
