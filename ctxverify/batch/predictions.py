"""A model's predictions for a batch, as 0/1 labels."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from flint import fmpq

from ctxverify.contexts.base import Context
from ctxverify.contexts.episodes import Failure
from ctxverify.contexts.labels import as_labels, normalize_label
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import EntryError, as_vector, convert_to_numpy, is_array_like
from ctxverify.linalg.rationals import format_rational, to_rational
from ctxverify.linalg.vector import Array, Vector

type _RowParser = Callable[[Any, Context], Array]


def parse_predictions(
    predictions: Any, episodes: Sequence[Context | Failure], threshold: object
) -> list[list[int] | Failure]:
    """Return the predicted labels for each episode, or a Failure where the episode or its row is invalid.

    Raises InputError if no row is valid, or `threshold` does not suit the scale of the predictions.
    """
    rows = convert_to_numpy(predictions)
    if not is_array_like(rows) or len(rows) != len(episodes):
        found = f"{len(rows):,} rows" if is_array_like(rows) else quote_value(rows)
        raise InputError(f"the predictions need a row for each of the {len(episodes):,} episodes, not {found}")
    if isinstance(rows, np.ndarray) and rows.ndim > 2 and min(rows.shape[1:]) > 1:
        raise InputError(
            f"each episode's predictions have shape {rows.shape[1:]}, but an example takes one number. For the logits "
            "of two classes, give their difference; for several models, a mapping from names to predictions"
        )
    converter = None if threshold is None else _ScoreConverter(to_rational(threshold, "threshold"))
    parse_row: _RowParser = _parse_labels
    if converter:
        parse_row = converter.convert_scores
    elif _uses_class_names(rows, episodes):
        parse_row = _parse_class_names
    results = [
        context if isinstance(context, Failure) else Failure.catch_input_error(partial(parse_row, row, context))
        for context, row in zip(episodes, rows, strict=True)
    ]
    failures = [result for result in results if isinstance(result, Failure)]
    if failures and len(failures) == len(results):
        raise InputError(failures[0].message)
    if converter:
        converter.check_scale()
    return [result if isinstance(result, Failure) else result.tolist() for result in results]


def _parse_labels(row: Any, context: Context) -> Array:
    try:
        return as_labels(row, context.m, "predictions")
    except EntryError as error:
        advice = "For scores or probabilities, give --threshold (threshold= in Python)"
        raise InputError(f"prediction {error.row} (counting from 0): {error.problem}. {advice}") from None


def _parse_class_names(row: Any, context: Context) -> Array:
    return as_labels(row, context.m, "predictions", positive=context.classes and context.classes.positive)


def _uses_class_names(rows: Any, episodes: Sequence[Context | Failure]) -> bool:
    """Return whether the contexts were given with `positive`, and every prediction is one of their own labels."""
    class_names = {
        normalize_label(name) for context in episodes if isinstance(context, Context) for name in context.classes or ()
    } - {None}
    return bool(class_names) and all(
        normalize_label(value) in class_names
        for row in rows
        for value in np.asarray(convert_to_numpy(row), dtype=object).flat
    )


class _ScoreConverter:
    """Converts rows of scores to labels, and records whether all rows together look like labels or probabilities."""

    def __init__(self, threshold: fmpq) -> None:
        self.threshold = threshold
        self._all_in_unit_interval = True
        self._all_signs = True

    def convert_scores(self, row: Any, context: Context) -> Array:
        """Return label 1 for each score in `row` that reaches the threshold, and 0 for the others."""
        try:
            scores = as_vector(row, "predictions")
        except EntryError as error:
            raise InputError(f"prediction {error.row} (counting from 0): {error.problem}") from None
        is_positive = (scores - Vector.from_rationals([self.threshold])).get_signs() >= 0
        labels = as_labels(is_positive, context.m, "predictions")
        numerators, one = scores.numerators, scores.denominator
        self._all_in_unit_interval = self._all_in_unit_interval and all(0 <= value <= one for value in numerators)
        self._all_signs = self._all_signs and all(abs(value) == one for value in numerators)
        return labels

    def check_scale(self) -> None:
        """Raise InputError if the predictions are on a scale where the threshold cannot separate two values."""
        if self._all_signs:
            lowest, scale = -1, "are all -1 or 1, like labels"
        elif self._all_in_unit_interval:
            lowest, scale = 0, "all lie in [0, 1], like labels or probabilities"
        else:
            return
        if not lowest < self.threshold <= 1:
            raise InputError(
                f"the predictions {scale}, so threshold={format_rational(self.threshold)} would turn every one into "
                f"label {int(self.threshold <= lowest)}. For labels, omit --threshold (threshold= in Python); for "
                "probabilities, give 0.5; for other scores in this range, convert them to labels first"
            )
