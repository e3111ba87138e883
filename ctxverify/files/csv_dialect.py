"""Finding the separator, the header and the rows of a text table. Ambiguous input is an error."""

import csv
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ctxverify._util.formatting import format_count
from ctxverify._util.paths import StrPath
from ctxverify.errors import InputError, quote_value
from ctxverify.files.table import Table

LABEL_NAMES = ("label", "y")
LABEL_SYNONYMS = ("target", "targets", "class", "labels", "outcome", "y_true")
# A number, a missing value, a spreadsheet error or a Boolean: a cell that cannot be a column name.
VALUE_PATTERN = re.compile(
    r"[+-]?\.?\d[\d.,/eE+\- ]*|[+-]?(?:nan|inf|infinity)|n/?a|null|none|\?|#\S+|true|false", re.IGNORECASE
)
UNNAMED_COLUMN_PATTERN = re.compile(r"|level_\d+|unnamed: \d+")  # as pandas writes an index
MIN_COUNTER_LENGTH = 4  # fewer consecutive integers are often a coincidence

_SEPARATORS = "\t;|,"  # in order of precedence: a comma beside any other is a decimal mark
_SAMPLE_LINE_COUNT = 100  # from which the separator and the width are inferred
_MAX_CELL_LENGTH = 200  # of the last cell of a line, which is found without splitting the whole line
_PADDING = ' \t,;|"\f\xa0\x1a'
_ANY_SEPARATOR_PATTERN = re.compile(r"[\s,;|]+")
_COMMENT_PATTERN = re.compile(r"\s*#(?![,;\t]|N/A|[A-Z/0]+[!?])")  # but Excel's errors are cells
_NO_DIGITS_PATTERN = re.compile(r"\D*")
_INDEX_NAME_PATTERN = re.compile(r"|#|id|idx|index|row|no\.|nr\.?|level_\d+|unnamed: \d+")


class _HeaderCandidate(NamedTuple):
    """A line with a name for each column. The greatest candidate is the header."""

    names_label: bool
    is_uncommented: bool
    identifier_count: int  # distinct ones: a row of units repeats itself and has symbols
    line_number: int
    names: list[str]


class TableLayout(Table):
    """A text table. `lines` are its rows of data, and a `separator` of None means whitespace."""

    has_decimal_text = True

    def __init__(self, path: StrPath, text: str) -> None:
        self.path = path
        all_lines = text.replace("−", "-").split("\n")
        indices = [index for index, line in enumerate(all_lines) if _has_content(line)]
        if not indices:
            raise InputError(f"{path}: there is no data in this file")
        head = [all_lines[index] for index in indices[:_SAMPLE_LINE_COUNT]]
        tail = [all_lines[index] for index in indices[-_SAMPLE_LINE_COUNT:]]
        if head[0].lstrip().startswith(("[", "{")) and tail[-1].rstrip().endswith(("]", "}")):
            raise InputError(f"{path}: this is no table; if it is JSON, end its name in .json")

        self._detect_separator(tail)
        self._include_sparse_columns(head)
        self._line_indices = indices[self._find_first_row(head) :]
        self.lines = [all_lines[index] for index in self._line_indices]
        self.header = self._find_header(all_lines[: self._line_indices[0]] if self.lines else all_lines)
        if not self.lines and (len(indices) > 1 or not _contains_label_name(self.names)):
            raise InputError(f"{path}: no row holds numbers; the last is {quote_value(tail[-1])}")
        self.columns = list(range(self._count_margin_columns(), self.width))

    @property
    def row_count(self) -> int:
        return len(self.lines)

    def get_row_number(self, row: int) -> int:
        return self._line_indices[row] + 1

    def get_cell(self, row: int, column: int) -> str:
        return self.get_cells(row)[column]

    def get_cells(self, row: int) -> list[str]:
        cells = self._split_line(self.lines[row], self.width)
        if len(cells) != self.width:
            location = f"{self.format_location(row)}, column {min(len(cells), self.width) + 1}"
            found = f"only {quote_value(cells[0])}" if len(cells) == 1 else f"{len(cells)} values"
            raise InputError(f"{location}: this row has {found}, but others have {format_count(self.width, 'value')}")
        return cells

    def is_row_counter(self, column: int) -> bool:
        """Return whether the column starts 0, 1, 2, ... or 1, 2, 3, ..."""
        cells = ["".join(self._split_line(line)[column : column + 1]) for line in self.lines[:_SAMPLE_LINE_COUNT]]
        return len(cells) >= MIN_COUNTER_LENGTH and is_row_numbering(cells)

    def _detect_separator(self, lines: list[str]) -> None:
        """Choose the separator that at least half of the data lines have, and their most common width."""
        sample = (
            [line for line in lines if VALUE_PATTERN.fullmatch(_get_last_word(line))]
            or list(filter(_is_data_row, lines))
            or lines[-1:]
        )
        common = (mark for mark in _SEPARATORS if 2 * sum(mark in line.strip() for line in sample) >= len(sample))
        self.separator = next(common, None)
        self.width = Counter(len(self._split_line(line)) for line in sample).most_common(1)[0][0]

    def _include_sparse_columns(self, lines: list[str]) -> None:
        """Widen the table to a header whose last columns have cells that are empty in most rows."""
        for line, next_line in pairwise(lines):
            names = self._split_line(line)
            if any(map(VALUE_PATTERN.fullmatch, names)):
                return
            cells = self._split_line(next_line, len(names))
            if len(cells) == len(names) > self.width and any(map(VALUE_PATTERN.fullmatch, cells)):
                self.width = len(names)

    def _split_line(self, line: str, min_length: int = 1) -> list[str]:
        """Return the stripped cells, without the empty ones that trail beyond `min_length`."""
        if self.separator is None:
            cells = [cell.strip('"') for cell in line.split()]
        elif '"' in line:
            try:
                cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
            except csv.Error as error:
                raise InputError(f"{self.path}: {error}, in the line {quote_value(line)}") from None
        else:
            cells = line.split(self.separator)
        cells = list(map(str.strip, cells))
        while len(cells) > min_length and not cells[-1]:
            cells.pop()
        return cells or [""]

    def _find_first_row(self, lines: list[str]) -> int:
        """Return the index of the first line that could be data, so that a damaged row is reported and not skipped."""
        is_below_header = False
        for index, line in enumerate(lines):
            cells = self._split_line(line)
            words = [cell.lower() for cell in cells if not VALUE_PATTERN.fullmatch(cell)]
            value_count = len(cells) - len(words)
            if value_count and (len(cells) == self.width or sum(map(bool, words)) < value_count):
                if is_below_header or not self._is_header_with_numbers(cells, lines[index + 1 :]):
                    return index
            elif _is_data_row(line):  # with another separator, which `get_cells` reports
                return index
            is_units_row = len(cells) > 2 and _NO_DIGITS_PATTERN.fullmatch(line)
            if is_below_header and not is_units_row and not _contains_label_name(cells):
                return index
            is_below_header |= len(cells) == self.width > 1
        return len(lines)

    def _is_header_with_numbers(self, cells: list[str], later_lines: list[str]) -> bool:
        later_cells = {cell.lower() for line in later_lines for cell in self._split_line(line)}
        has_yes_no_labels = bool(later_cells & {"y", "n"})  # then the word y is a label and not a column name
        if _contains_label_name(cells) and not has_yes_no_labels:
            return True
        return bool(later_lines) and is_numbered_header(cells)

    def _find_header(self, preceding_lines: list[str]) -> list[str] | None:
        candidates, mismatch = [], None
        for line_number, line in enumerate(preceding_lines, 1):
            if not line.strip(_PADDING):
                continue
            is_comment = bool(_COMMENT_PATTERN.match(line))
            names = self._parse_names(line.lstrip("# ") if is_comment else line)
            if len(names) == self.width:
                identifier_count = len(set(filter(str.isidentifier, names)))
                names_label = _contains_label_name(names)
                candidates.append(_HeaderCandidate(names_label, not is_comment, identifier_count, line_number, names))
            elif self._is_malformed_header(names):
                mismatch = f"{self.path}, row {line_number}: {len(names)} names, but the rows have {self.width} values"
        best = max(candidates, default=None)
        if mismatch and not (best and best.names_label):
            raise InputError(mismatch)
        return best.names if best else None

    def _parse_names(self, line: str) -> list[str]:
        names = self._split_line(line)
        if len(names) == 1:  # numpy.savetxt writes its header as given, whatever the separator
            words = _split_words(line)
            if len(words) == self.width and _contains_label_name(words):
                return words
        if len(names) == self.width - 1 > 1 and self.is_row_counter(0):  # R gives its row names no header
            return ["", *names]
        return names

    def _is_malformed_header(self, names: list[str]) -> bool:
        """Return whether a line of the wrong width is a header, and not a title."""
        if self.separator is None:  # the words of a title then look like names
            return names[0].lower() in LABEL_NAMES
        return _contains_label_name(names) or (len(names) == self.width + 1 and not any(" " in name for name in names))

    def _count_margin_columns(self) -> int:
        """Return the number of leading columns that are an index, or are empty."""
        if self.header:
            pattern = _INDEX_NAME_PATTERN if len(self.lines) > 1 else UNNAMED_COLUMN_PATTERN  # one row needs no index
            return next((column for column, name in enumerate(self.names) if not pattern.fullmatch(name)), 0)
        if not self.lines or self.get_cell(0, 0):
            return 0
        rows = map(self._split_line, self.lines)
        return min(next((column for column, cell in enumerate(cells) if cell), 0) for cells in rows)


def is_row_numbering(cells: list[str]) -> bool:
    """Return whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    numbers = list(map(str, range(len(cells) + 1)))
    return cells in (numbers[:-1], numbers[1:])


def is_numbered_header(cells: list[str]) -> bool:
    """Return whether this is the header 0, 1, 2, ... that pandas gives to unnamed columns."""
    start = 1 if cells[0].lower() in ("", "index", "unnamed: 0") else 0
    end = len(cells) - 1 if cells[-1].lower() in LABEL_SYNONYMS else len(cells)
    numbers = cells[start:end]
    return numbers == list(map(str, range(len(numbers)))) and (len(numbers) > 2 or len(numbers) < len(cells))


def _has_content(line: str) -> bool:
    return bool(line.strip(_PADDING)) and not _COMMENT_PATTERN.match(line)


def _is_data_row(line: str) -> bool:
    """Return whether the line, split at any separator, is numbers and at most one word. `Run 7` is a title."""
    is_value = [bool(VALUE_PATTERN.fullmatch(word)) for word in _split_words(line)]
    return len(is_value) > 1 and is_value.count(False) <= 1 and (is_value[0] or len(is_value) > 2)


def _split_words(line: str) -> list[str]:
    return [word.strip('"') for word in _ANY_SEPARATOR_PATTERN.split(line.strip(_PADDING))]


def _get_last_word(line: str) -> str:
    return _split_words(line.rstrip(_PADDING)[-_MAX_CELL_LENGTH:])[-1]


def _contains_label_name(names: list[str]) -> bool:
    return any(name.lower() in LABEL_NAMES for name in names)
