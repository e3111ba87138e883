"""Linear threshold predictors. On any context each reduces to a `LinearRule`, so predicting is written once."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np
from flint import fmpq

from ctxverify.contexts.base import Context
from ctxverify.errors import InputError, quote_value
from ctxverify.families.base import Design
from ctxverify.linalg.display import format_brief
from ctxverify.linalg.product import compute_signs, multiply_vector
from ctxverify.linalg.rationals import to_fraction, to_rational
from ctxverify.linalg.vector import Array, Vector
from ctxverify.predictors.base import Evaluation, Predictor

# Rounding to float64 changes a number by at most 2^-53 of its size plus 2^-1075. These bound the effect on a product.
_RELATIVE_ROUNDING_ERROR = fmpq(1, 2**50)
_ABSOLUTE_ROUNDING_ERROR = fmpq(1, 2**1070)
_RULE_ATTRIBUTES = {"bias", "threshold", "strict"}
_METADATA_ATTRIBUTES = {"precision", "has_wide_accumulator", "columns", "decimal_reader"}


@dataclass(frozen=True)
class LinearRule(Evaluation):
    """Predicts 1 where the design's score plus `bias` is at least `threshold`, or with `strict` above it."""

    design: Design
    weights: Vector
    bias: fmpq
    threshold: fmpq
    strict: bool

    @cached_property
    def margin_signs(self) -> Array:
        """The sign of each score minus the threshold."""
        return self._compute_margin_signs(fmpq(0))

    def _compute_margin_signs(self, perturbation: fmpq) -> Array:
        shift = (self.bias - self.threshold) * self.design.scale + perturbation
        return compute_signs(self.design.matrix, self.weights, self.design.offsets, shift)

    def predict_labels(self) -> Array:
        return (self.margin_signs >= self.strict).astype(np.int8)

    def find_ties(self) -> list[int]:
        return np.flatnonzero(self.margin_signs == 0).tolist()

    def compute_scores(self, rows: Array | None = None) -> Vector:
        matrix, offsets = self.design.matrix, self.design.offsets
        if rows is not None:
            matrix, offsets = matrix.take(rows), offsets[rows]
        totals = multiply_vector(matrix, self.weights) + Vector.from_array(offsets)
        return totals * fmpq(1, self.design.scale) + Vector.from_rationals([self.bias])

    def compute_margins(self, y: Array) -> tuple[Fraction, ...]:
        excess = self.compute_scores() - Vector.from_rationals([self.threshold])
        return (excess * (2 * y - 1).astype(object)).to_fractions()

    def is_robust_to_rounding(self) -> bool:
        matrix, scale = self.design.matrix, self.design.scale
        max_entry, weight_norm = to_rational(matrix.max_abs_entry), self.weights.norm_l1()
        magnitude = max_entry * weight_norm + (abs(self.bias) + abs(self.threshold)) * scale
        underflow_count = matrix.shape[1] * (max_entry + 1) + weight_norm + 2 * scale
        error_bound = magnitude * _RELATIVE_ROUNDING_ERROR + underflow_count * _ABSOLUTE_ROUNDING_ERROR
        return bool((self._compute_margin_signs(-error_bound) * self._compute_margin_signs(error_bound) > 0).all())


class LinearPredictor(Predictor):
    """Predicts 1 where a linear score is at least `threshold`, or with `strict` above it."""

    vector: Vector
    bias: Fraction
    threshold: Fraction
    strict: bool
    # Whether the weights are from PyTorch, which accumulates float16 products in float32.
    has_wide_accumulator: bool = False

    def _initialize_rule(self, bias: object, threshold: object, strict: object) -> None:
        if not isinstance(strict, bool):
            raise InputError(f"strict must be true or false, not {quote_value(strict)}")
        self._initialize(
            bias=to_fraction(to_rational(bias, "bias")),
            threshold=to_fraction(to_rational(threshold, "threshold")),
            strict=strict,
        )

    def replace(self, **changes: object) -> Self:
        """Return a copy with another `bias`, `threshold`, `strict`, `precision` or `columns`."""
        if unknown := changes.keys() - _RULE_ATTRIBUTES - _METADATA_ATTRIBUTES:
            raise TypeError(f"cannot replace {min(unknown)} of a predictor")
        if changes.keys() & _RULE_ATTRIBUTES:  # its file no longer describes it
            changes = {"decimal_reader": None} | changes
        result = self._copy_with(**changes)
        result._initialize_rule(result.bias, result.threshold, result.strict)
        return result

    def evaluate(self, context: Context) -> LinearRule:
        aligned = self.align_to(context)
        context = aligned.coerce_context(context)
        design = context.design
        if self.family != context.family:  # an affine predictor does not use the offsets of the context's family
            design = Design(design.matrix, np.zeros_like(design.offsets))
        weights = aligned._get_design_weights(context)
        return LinearRule(design, weights, to_rational(aligned.bias), to_rational(self.threshold), self.strict)

    @abstractmethod
    def add_weight_delta(self, context: Context, weight_delta: Vector, bias_delta: fmpq) -> Self:
        """Return a copy with `weight_delta` added to the weights of the design's columns, and a moved bias."""

    @abstractmethod
    def _get_design_weights(self, context: Context) -> Vector:
        """Return one weight for each column of the design of a context that `coerce_context` returned."""

    def _format_repr(self, *names: str) -> str:
        shown = ["family", "weights", *names, "threshold", *(["strict"] if self.strict else [])]
        return f"{type(self).__name__}({', '.join(f'{name}={format_brief(getattr(self, name))}' for name in shown)})"
