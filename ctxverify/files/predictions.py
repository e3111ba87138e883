"""Reading the predictions of models, for `grade`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ctxverify._util.paths import StrPath
from ctxverify.errors import InputError, quote_value
from ctxverify.files.arrays import UNNAMED_ARRAY, read_arrays
from ctxverify.files.decimals import read_document
from ctxverify.files.formats import TABLE_FORMATS, get_file_format, prefix_errors_with_path
from ctxverify.files.numerals import CellValue, parse_cell
from ctxverify.files.open_table import open_table
from ctxverify.linalg.inputs import is_array_like
from ctxverify.linalg.rationals import to_rational

_ARRAY_NAME = "predictions"
# A file with one of these holds episodes, so its other arrays are not models.
_CONTEXT_FIELDS = frozenset({"x", "y", "supports", "tables"})
_MAX_DEPTH = 4  # models, episodes, positions, and a last axis of length 1


class Predictions(NamedTuple):
    """An array of `scores`, or a dict of them by model name, and the `threshold` with its decimals read alike."""

    scores: Any
    threshold: CellValue | None


def read_predictions(path: StrPath, numbers: str | None, threshold: str | None) -> Predictions:
    """Return the file's only array, or the one named predictions, or else each of its arrays as a model."""
    try:
        threshold_value = None if threshold is None else parse_cell(threshold.strip(), exact=numbers == "decimal")
    except InputError as error:
        raise InputError(f"the threshold: {error}") from None
    with prefix_errors_with_path(path):
        scores = _read_scores(path, numbers or "float64")
        if threshold is not None and numbers is None and get_file_format(path) not in ("numpy", "parquet"):
            _check_decimal_ambiguity(path, _flatten_scores(scores), threshold)
    return Predictions(scores, threshold_value)


def read_models(paths: Mapping[str, str], numbers: str | None, threshold: str | None) -> Predictions:
    """Return the predictions in `paths` by name. The models in a file of several are named `name:array`."""
    models: dict[str, Any] = {}
    threshold_value = None
    for name, path in paths.items():
        scores, threshold_value = read_predictions(path, numbers, threshold)
        if isinstance(scores, dict):
            models |= {f"{name}:{array_name}": rows for array_name, rows in scores.items()}
        else:
            models[name] = scores
    return Predictions(models, threshold_value)


def _check_decimal_ambiguity(path: StrPath, doubles: list[Any], threshold: str) -> None:
    """Rounding is monotone, so the two readings can differ only on a score that rounds to the threshold."""
    rounded_threshold = parse_cell(threshold.strip(), exact=False)
    if rounded_threshold not in doubles:
        return
    for double, decimal in zip(doubles, _flatten_scores(_read_scores(path, "decimal")), strict=True):
        if double == rounded_threshold and to_rational(decimal) < to_rational(threshold):
            raise InputError(
                "a score reaches the threshold as a double, but not as written. Choose with "
                "--numbers float64 or --numbers decimal"
            )


def _read_scores(path: StrPath, numbers: str) -> Any:
    file_format = get_file_format(path)
    if file_format in TABLE_FORMATS:
        table = open_table(path)
        return table.parse_numbers(table.columns, exact=numbers == "decimal", labels=table.columns)
    if file_format == "json":
        document = read_document(path, numbers)
    else:
        document = read_arrays(path, [_ARRAY_NAME])
        if document.keys().isdisjoint({_ARRAY_NAME, UNNAMED_ARRAY}) and not _holds_episodes(document):
            document = read_arrays(path)
    if not isinstance(document, dict):
        return document
    if _ARRAY_NAME in document:
        return document[_ARRAY_NAME]
    if not document or _holds_episodes(document):
        found = quote_value(list(document), 80)
        raise InputError(f"expected one array, or one named {_ARRAY_NAME}, but there are {found}")
    return document if len(document) > 1 else next(iter(document.values()))


def _holds_episodes(document: Mapping[str, object]) -> bool:
    return len(document) > 1 and not _CONTEXT_FIELDS.isdisjoint(document)


def _flatten_scores(values: Any, depth: int = _MAX_DEPTH) -> list[Any]:
    if isinstance(values, np.ndarray):
        return values.ravel().tolist()
    if isinstance(values, dict):
        values = list(values.values())
    if not (is_array_like(values) and depth):
        return [values]
    return [score for part in values for score in _flatten_scores(part, depth - 1)]
