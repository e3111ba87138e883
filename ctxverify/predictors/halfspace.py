"""Linear predictors on the rows of a matrix."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from flint import fmpq

from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.names import (
    ColumnNames,
    match_columns,
    parse_column_names,
    split_column_names,
    split_entry_names,
)
from ctxverify.contexts.rows import parse_input_rows
from ctxverify.errors import InputError, quote_value
from ctxverify.families.halfspace import HalfspaceFamily
from ctxverify.families.registry import get_halfspace_family
from ctxverify.linalg.inputs import as_matrix, as_vector, get_precision, is_array_like
from ctxverify.linalg.rationals import rational_to_json, to_rational
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.base import Queries
from ctxverify.predictors.linear import LinearPredictor

BIAS_NAMES = ("bias", "intercept", "(intercept)", "intercept_", "const")


class BiasEntry(NamedTuple):
    """The entry of named weights that was taken as the bias."""

    name: str
    position: int


class HalfspacePredictor(LinearPredictor):
    """Scores ⟨weights, x⟩ + c(x) + bias, where c(x) is the offset of the family: r - 2 in `ld`, and otherwise 0.

    Parameters
    ----------
    weights : array_like, tensor, Series or mapping
        One number for each column. A float means its binary value. Of named weights, an entry called "const",
        "intercept" or "bias" is the bias, unless the data has that column too.
    family : str
        "bp", "ld" or "affine". An affine predictor applies to any `HalfspaceContext`, and it is what "conjunction"
        and "disjunction" stand for here.
    bias, threshold : number, optional
        The label is 1 where the score is at least `threshold`.
    strict : bool, optional
        If True, a score equal to `threshold` gives label 0.
    columns : sequence of str, optional
        The names of the weights; by default those of a Series or mapping.
    precision : str, optional
        The floating-point format that the model computes in; by default that of `weights`.

    Attributes
    ----------
    weights : tuple of Fraction
        The exact weights. `bias` and `threshold` are Fractions too.

    Raises
    ------
    InputError
        If a parameter is not a finite number, or no family is given.

    Examples
    --------
    >>> HalfspacePredictor([1, "-1/3"], family="bp").predict([[1, 1], [0, 1]]).tolist()
    [1, 0]
    >>> HalfspacePredictor({"const": -1, "a": 2, "b": 0}, family="affine").scores({"b": 5, "a": 3})
    Fraction(5, 1)
    """

    bias_entry: BiasEntry | None

    def __init__(
        self,
        weights: Any,
        family: str | None = None,
        *,
        bias: object = 0,
        threshold: object = 0,
        strict: bool = False,
        columns: Sequence[str] | None = None,
        precision: str | None = None,
    ) -> None:
        family = get_halfspace_family(family).predictor_family
        if isinstance(weights, Vector):
            vector, names = weights, None
        else:
            vector, names = parse_named_weights(weights)
            precision = precision or get_precision(weights)
        bias_entry = None
        if columns is not None:
            names = parse_column_names(columns, len(vector))
        elif names and not to_rational(bias, "bias") and (bias_entry := _find_bias_entry(names)):
            bias = vector.get_entry(bias_entry.position)
            others = [index for index in range(len(names)) if index != bias_entry.position]
            vector, names = vector[others], tuple(names[index] for index in others)
        self._initialize(family=family, vector=vector, precision=precision, columns=names, bias_entry=bias_entry)
        self._initialize_rule(bias, threshold, strict)

    @cached_property
    def weights(self) -> tuple[Fraction, ...]:
        return self.vector.to_fractions()

    @property
    def family_definition(self) -> HalfspaceFamily:
        return get_halfspace_family(self.family)

    def align_to(self, context: Context) -> Self:
        if self.columns is None or not isinstance(context, HalfspaceContext):
            return self
        vector, bias, names = self.vector, self.bias, self.columns
        if self.bias_entry and context.n == len(vector) + 1:  # the inputs have the constant column too
            name, position = self.bias_entry
            bias_weight = Vector.from_rationals([to_rational(bias)])
            vector = Vector.concatenate(vector[:position], bias_weight, vector[position:])
            bias, names = Fraction(0), (*names[:position], name, *names[position:])
        if (order := match_columns(names, context.columns, "the predictor", "the data")) is not None:
            vector, names = vector[order], tuple(names[index] for index in order)
        if vector is self.vector:
            return self
        aligned = self._build_with_weights(vector, bias, names)
        return aligned.replace(
            precision=self.precision, has_wide_accumulator=self.has_wide_accumulator, decimal_reader=self.decimal_reader
        )

    def coerce_context(self, context: Context) -> Context:
        if not isinstance(context, HalfspaceContext):
            raise InputError(f"a predictor of family {self.family} does not apply to a {context.family} context")
        weight_count = len(self.vector)
        if context.n != weight_count and (context.m or context.n):
            raise InputError(f"the predictor has {weight_count:,} weights, but the inputs have {context.n:,} columns")
        if self.family != context.family and not self.family_definition.has_real_inputs:
            raise InputError(f"the predictor is of family {self.family}, but the context is of family {context.family}")
        return context if context.n == weight_count else HalfspaceContext([], [], context.family, n=weight_count)

    def add_weight_delta(self, context: Context, weight_delta: Vector, bias_delta: fmpq) -> Self:
        aligned = self.align_to(context)
        bias = to_rational(aligned.bias) + bias_delta
        return self._build_with_weights(aligned.vector + weight_delta, bias, aligned.columns)

    def to_json(self) -> dict[str, Any]:
        return {
            "family": self.family,
            "weights": self.vector.to_json(),
            "bias": rational_to_json(self.bias),
            "threshold": rational_to_json(self.threshold),
            "strict": self.strict,
        }

    def _build_with_weights(self, vector: Vector, bias: object, columns: ColumnNames | None) -> Self:
        return type(self)(vector, self.family, bias=bias, threshold=self.threshold, strict=self.strict, columns=columns)

    def _get_design_weights(self, context: Context) -> Vector:
        return self.vector

    def _parse_queries(self, *inputs: Any) -> Queries:
        if len(inputs) != 1:
            raise InputError("give one argument: a context, an input x, or rows of them")
        rows, names, is_single = parse_input_rows(inputs[0])
        # Named inputs are checked by `align_to`, and those of a predictor with a bias entry may have one more column.
        is_width_fixed = self.bias_entry is None and (names is None or self.columns is None)
        matrix = as_matrix(rows, "x", len(self.vector) if is_width_fixed else None)
        labels = np.zeros(matrix.shape[0], dtype=np.int8)
        return Queries(HalfspaceContext(matrix, labels, self.family, columns=names), is_single)

    def __repr__(self) -> str:
        return self._format_repr("bias") if self.bias or self.family_definition.has_bias else self._format_repr()


def parse_named_weights(weights: Any) -> tuple[Vector, ColumnNames | None]:
    """Return the weights, with the names that a Series, a mapping, or a frame of one row or column gives them."""
    if hasattr(weights, "iloc") and weights.ndim == 2 and weights.shape[1] == 1 < weights.shape[0]:
        weights = weights.iloc[:, 0]
    values, names = split_entry_names(weights)
    if names is None and not is_array_like(weights):
        values, names = split_column_names(weights)
    vector = as_vector(values, "weights")
    return vector, names if names and len(names) == len(vector) else None


def _find_bias_entry(names: ColumnNames) -> BiasEntry | None:
    entries = [BiasEntry(name, position) for position, name in enumerate(names) if name.lower() in BIAS_NAMES]
    if len(entries) > 1:
        first, second = (quote_value(entry.name) for entry in entries[:2])
        raise InputError(f"the weights {first} and {second} could both be the bias")
    return entries[0] if entries else None


def build_predictor_from_weights(weights: Vector, family: str | None, n: int | None) -> HalfspacePredictor:
    """Return the predictor with bare `weights`. In a family with a bias, one more than the `n` columns is the bias."""
    if get_halfspace_family(family).has_bias and len(weights) - 1 == n:
        return HalfspacePredictor(weights[:-1], family, bias=weights.get_entry(-1))
    return HalfspacePredictor(weights, family)
