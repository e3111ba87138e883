"""The two readings of the decimals in a JSON file: as doubles, and as written."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ctxverify._util.paths import StrPath
from ctxverify.errors import InputError, quote_value
from ctxverify.files.json_text import read_json
from ctxverify.linalg.vector import Array

_MAX_DEPTH = 5  # at which a network holds its weights; other predictors and contexts are shallower
_MAX_EXACT_INTEGER_LENGTH = 16  # characters, ".0" included, up to which a double holds an integer exactly


def validate_number_mode(numbers: str | None) -> None:
    if numbers not in (None, "float64", "decimal"):
        raise InputError(f"numbers must be float64 or decimal, not {quote_value(numbers)}")


class _ParsedFloat(float):
    """A double with the `text` that it was parsed from."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


def _parse_ambiguous_decimal(text: str) -> float:
    if len(text) <= _MAX_EXACT_INTEGER_LENGTH and text.endswith(".0"):  # which has only one reading
        return int(text.removesuffix(".0"))
    return _ParsedFloat(text)


def read_document(path: StrPath, numbers: str | None) -> Any:
    """Return the JSON in a file, with the keys of the outer object in lower case."""
    parsers: dict[str | None, Callable[[str], object]] = {
        None: _parse_ambiguous_decimal,
        "float64": float,
        "decimal": str,
    }
    document = read_json(path, parse_decimal=parsers[numbers], parse_long_integer=str)
    if not isinstance(document, dict):
        return document
    normalized = {key.lower(): value for key, value in document.items()}
    if len(normalized) < len(document):
        raise InputError(f"{path}: two keys are the same but for letter case")
    return normalized


def build_with_decimal_reader(build: Callable[[Any], Any], document: Any) -> Any:
    """Return `build(document)`, with a `decimal_reader` if the document has decimals that no option has settled."""
    result = build(document)
    return result.replace(decimal_reader=_DecimalReader(build, document)) if _has_decimals(document) else result


def _has_decimals(value: Any, depth: int = _MAX_DEPTH) -> bool:
    if not isinstance(value, list | dict) or not depth:
        return isinstance(value, _ParsedFloat)
    items = value.values() if isinstance(value, dict) else value
    item_types = set(map(type, items))
    if _ParsedFloat in item_types:
        return True
    return bool(item_types & {list, dict}) and any(_has_decimals(item, depth - 1) for item in items)


def _restore_decimal_text(value: Any, depth: int = _MAX_DEPTH) -> Any:
    if isinstance(value, dict) and depth:
        return {key: _restore_decimal_text(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list) and depth:
        return [_restore_decimal_text(item, depth - 1) for item in value]
    return value.text if isinstance(value, _ParsedFloat) else value


@dataclass(frozen=True)
class _DecimalReader:
    """Builds the context or predictor again, with its decimals as written. Unlike a closure, it can be pickled."""

    build: Callable[[Any], Any]
    document: Any

    def __call__(self, rows: Array | None) -> Any:
        result = self.build(_restore_decimal_text(self.document))
        return result if rows is None else result[rows]
