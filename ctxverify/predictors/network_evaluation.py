"""A network applied to a matrix of inputs.

Labels are settled in three stages, each for the examples that the one before leaves open: a float64 forward pass with
one a priori error bound, interval arithmetic with a bound for each unit, and exact arithmetic.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.contexts.multiclass import parse_class_labels
from ctxverify.linalg.matrix import Dense, Matrix, Sparse
from ctxverify.linalg.rationals import rational_to_json, round_to_float, to_fraction, to_rational
from ctxverify.linalg.vector import Array
from ctxverify.predictors.base import Evaluation, Score
from ctxverify.predictors.decisions import Choices, Decision, Threshold
from ctxverify.predictors.enclosures import (
    Enclosure,
    NetworkArithmetic,
    bound_float_error,
    enclose_scores,
    find_certain_classes,
)
from ctxverify.predictors.formats import FORMATS
from ctxverify.predictors.layers import (
    Affine,
    Layer,
    convert_to_floats,
    convert_to_rationals,
    get_shape,
    preserves_sparsity,
    take_network_inputs,
)

_BLOCK_ENTRY_COUNT = 1 << 18  # in the widest layer: 2 MiB of doubles, or some tens of MiB of rationals
_SPARSE_BLOCK_ROW_COUNT = 32  # so few sparse rows use only a small part of the columns


class _Block(NamedTuple):
    """Some rows of the inputs, and the layers to apply to them. Both may lack the columns in which all rows are 0."""

    inputs: Matrix
    layers: Sequence[Layer]


@dataclass(frozen=True)
class NetworkScores:
    """An object array of `fmpq`, with a row for each example. With `is_scalar`, a row stands for its only entry."""

    values: Array
    is_scalar: bool

    def to_fractions(self) -> tuple[Score, ...]:
        rows = (tuple(map(to_fraction, row)) for row in self.values)
        return tuple(row[0] if self.is_scalar else row for row in rows)

    def to_json(self) -> list[Any]:
        rows = (list(map(rational_to_json, row)) for row in self.values)
        return [row[0] if self.is_scalar else row for row in rows]


@dataclass(frozen=True, eq=False)
class NetworkEvaluation(Evaluation):
    """`layers` and `decision` applied to each row of `inputs`. `arithmetic` is None if the parameters are exact."""

    layers: Sequence[Layer]
    decision: Decision
    inputs: Matrix
    arithmetic: NetworkArithmetic | None

    @property
    def precision(self) -> str | None:
        return self.arithmetic.precision if self.arithmetic else None

    def predict_labels(self) -> Array:
        return parse_class_labels(self.decision.classes, "classes")[self.choices.indices]

    def find_ties(self) -> list[int]:
        return np.flatnonzero(self.choices.is_tie).tolist()

    def compute_scores(self, rows: Array | None = None) -> NetworkScores:
        return NetworkScores(self._compute_exact_scores(rows), isinstance(self.decision, Threshold))

    def compute_margins(self, y: Array) -> tuple[Fraction | None, ...]:
        classes = self.decision.classes
        masks = {label: np.array([label == other for other in classes]) for label in set(y.tolist())}
        class_scores = self.decision.compute_class_scores(self._compute_exact_scores(None))
        margins = []
        for scores, label in zip(class_scores, y.tolist(), strict=True):
            own, rivals = scores[masks[label]], scores[~masks[label]]
            margins.append(to_fraction(max(own) - max(rivals)) if len(own) and len(rivals) else None)
        return tuple(margins)

    def is_robust_to_rounding(self) -> bool:
        return bool((self._filtered_classes >= 0).all())

    def find_fragile(self, rows: Array | None = None) -> list[int] | None:
        """Return those of `rows`, by default of all, on which the model is not proved to compute the exact label.

        Return None if the model's format is unknown.
        """
        if self.arithmetic is None:
            return []
        if self.arithmetic.precision not in FORMATS:
            return None
        indices = np.flatnonzero(self._find_certain_classes(rows, self.arithmetic) < 0)
        return (indices if rows is None else rows[indices]).tolist()

    @cached_property
    def choices(self) -> Choices:
        """The exact decision on each example."""
        indices = self._filtered_classes.copy()
        is_tie = np.zeros(len(indices), dtype=bool)
        if len(rows := np.flatnonzero(indices < 0)):
            indices[rows], is_tie[rows] = self.decision.choose_exactly(self._compute_exact_scores(rows))
        return Choices(indices, is_tie)

    @cached_property
    def _filtered_classes(self) -> Array:
        """The class indices that floating-point arithmetic proves, and -1 for the other examples."""
        max_input = to_rational(self.inputs.max_abs_entry)
        parts = [np.zeros(0, dtype=np.int64)]
        with np.errstate(all="ignore"):
            error = np.array(bound_float_error(self.layers, round_to_float(int(max_input.p), int(max_input.q))))
            for block in self._iterate_blocks(None, stays_sparse=_starts_with_product(self.layers)):
                scores = apply_in_float(block.layers, block.inputs)
                parts.append(find_certain_classes(self.decision, Enclosure(scores, error)))
        indices = np.concatenate(parts)
        rows = np.flatnonzero(indices < 0)
        indices[rows] = self._find_certain_classes(rows, None)
        return indices

    def _find_certain_classes(self, rows: Array | None, arithmetic: NetworkArithmetic | None) -> Array:
        parts = [np.zeros(0, dtype=np.int64)]
        with np.errstate(all="ignore"):
            for block in self._iterate_blocks(rows):
                scores = enclose_scores(block.layers, convert_to_floats(block.inputs), arithmetic)
                parts.append(find_certain_classes(self.decision, scores, arithmetic))
        return np.concatenate(parts)

    def _compute_exact_scores(self, rows: Array | None) -> Array:
        score_count = 1 if isinstance(self.decision, Threshold) else len(self.decision.classes)
        parts = [np.zeros((0, score_count), dtype=object)]
        for block in self._iterate_blocks(rows):
            values = convert_to_rationals(block.inputs)
            for layer in block.layers:
                check_deadline("evaluating the network exactly")
                values = layer.apply_exactly(values)
            parts.append(values)
        return np.concatenate(parts)

    def _iterate_blocks(self, rows: Array | None, stays_sparse: bool = False) -> Iterator[_Block]:
        """Yield `rows`, or all, in order. `stays_sparse` means that the caller will not make sparse inputs dense."""
        row_count, column_count = self.inputs.shape
        is_sparse = isinstance(self.inputs, Sparse)
        input_width = 1 if is_sparse and stays_sparse else column_count
        max_width = max([1, input_width, *(shape[0] for shape in map(get_shape, self.layers) if shape)])
        block_height = max(1, _BLOCK_ENTRY_COUNT // max_width)
        can_drop_columns = is_sparse and not stays_sparse and preserves_sparsity(self.layers)
        if can_drop_columns:
            block_height = max(block_height, _SPARSE_BLOCK_ROW_COUNT)
        selection = np.arange(row_count) if rows is None else rows
        for start in range(0, len(selection), block_height):
            check_deadline("evaluating the network")
            if rows is None and isinstance(self.inputs, Dense):
                block: Matrix = Dense(self.inputs.data[start : start + block_height])  # a view, not a copy
            else:
                block = self.inputs.take(selection[start : start + block_height])
            if can_drop_columns and 2 * len(columns := np.unique(block.to_sparse().indices)) < column_count:
                yield _Block(block.take_columns(columns), take_network_inputs(self.layers, columns))
            else:
                yield _Block(block, self.layers)


def apply_in_float(layers: Sequence[Layer], inputs: Matrix) -> Array:
    """Return the outputs of the last layer, computed in float64."""
    values = inputs.to_floats() if _starts_with_product(layers) else convert_to_floats(inputs)
    for layer in layers:
        values = layer.apply_in_float(values)
    return values


def _starts_with_product(layers: Sequence[Layer]) -> bool:
    """Return whether the first layer takes a scipy sparse array."""
    return bool(layers) and isinstance(layers[0], Affine)
