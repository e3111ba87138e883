"""Parsing numbers: one cell at a time, or a block of plain cells at once."""

import math
import re
from collections.abc import Collection

import numpy as np
from flint import fmpq

from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.rationals import to_rational
from ctxverify.linalg.vector import Array

type CellValue = int | float | fmpq

_MAX_EXACT_INTEGER = 2**53  # in a double
_INTEGER_OR_RATIO_PATTERN = re.compile(r"[+-]?\d+(?: */.*)?")
_FLOAT_DIGIT_PATTERN = re.compile(rb"-?\d(\.0*(?:[eE]\+0+)?)[,\n]")  # 1.0, or 1.000e+00 as numpy.savetxt writes it

# `_parse_single_digits` translates each byte to the int8 that it stands for, or to one of these codes.
_COMMA, _NEWLINE, _INVALID = 100, 101, 102
_AFTER_MINUS = 128  # added to a byte that follows a minus sign
_BYTE_CODES = {
    ord(","): _COMMA,
    ord("\n"): _NEWLINE,
    **{ord("0") + digit: digit for digit in range(10)},
    **{ord("0") + digit + _AFTER_MINUS: -digit % 256 for digit in range(10)},
}
_TRANSLATION_TABLE = bytes(_BYTE_CODES.get(byte, _INVALID) for byte in range(256))


def parse_cell(text: str, exact: bool) -> CellValue:
    """Return the number in `text`. Integers and p/q are exact, and a decimal is the nearest double unless `exact`.

    >>> parse_cell("0.1", exact=False), parse_cell("0.1", exact=True), parse_cell("+1.0", exact=False)
    (0.1, 1/10, 1)
    """
    if not text:
        raise InputError("the cell is empty")
    value = to_rational(text)
    if exact or _INTEGER_OR_RATIO_PATTERN.fullmatch(text) or (value.q == 1 and abs(value.p) < _MAX_EXACT_INTEGER):
        return int(value.p) if value.q == 1 else value
    if math.isinf(double := float(text)):
        raise InputError(f"{quote_value(text)} is too large for a double; --numbers decimal reads it as written")
    return double


def choose_dtype(values: Collection[CellValue]) -> type:
    """Return the narrowest of int8, int64, float64 and object that holds every value exactly."""
    exact_values = [value for value in values if not isinstance(value, float)]
    if not all(isinstance(value, int) and abs(value) < _MAX_EXACT_INTEGER for value in exact_values):
        return object
    if len(exact_values) < len(values):
        return np.float64
    return np.int8 if all(abs(value) <= np.iinfo(np.int8).max for value in exact_values) else np.int64


def parse_block(text: str, shape: tuple[int, int], exact: bool) -> Array | None:
    """Parse lines of comma-separated numbers. Return None unless the result is sure to equal that of `parse_cell`.

    The array has an integer dtype only if the integers are exactly what is written.
    """
    if not text.isascii():
        return None
    data = (text + "\n").encode()
    if (digits := _parse_single_digits(data, shape)) is not None:
        return digits
    non_integer_bytes = data.translate(None, b"0123456789+-, \n")
    if non_integer_bytes.translate(None, b"" if exact else b".eE"):
        return None
    import orjson  # the quickest correctly rounding parser of doubles

    try:
        rows = orjson.loads(b"[[" + data[:-1].replace(b"\n", b"],[") + b"]]")
        array = np.array(rows, dtype=np.float64 if non_integer_bytes else np.int64)
    except ValueError, OverflowError:
        return None
    is_unrounded = array.shape == shape and -_MAX_EXACT_INTEGER < array.min() <= array.max() < _MAX_EXACT_INTEGER
    return array if is_unrounded else None


def _parse_single_digits(data: bytes, shape: tuple[int, int]) -> Array | None:
    """Parse cells from -9 to 9, as all those of a `bp` or `ld` context are, without a loop in Python."""
    if match := _FLOAT_DIGIT_PATTERN.match(data):
        data = data.replace(match[1] + b",", b",").replace(match[1] + b"\n", b"\n")
    cell_count = shape[0] * shape[1]
    if len(data) > len(b"-9,") * cell_count:
        return None
    marked = np.frombuffer(data, np.uint8).copy()
    marked[1:] += (marked[:-1] == ord("-")) * np.uint8(_AFTER_MINUS)
    codes = np.frombuffer(marked.tobytes().translate(_TRANSLATION_TABLE, b"-"), np.int8)
    if len(codes) != 2 * cell_count:
        return None
    values, delimiters = codes[::2].copy().reshape(shape), codes[1::2].copy().reshape(shape)
    delimiters[:, -1] -= _NEWLINE - _COMMA
    return values if values.max() < 10 and delimiters.min() == delimiters.max() == _COMMA else None
