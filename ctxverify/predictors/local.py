"""Linear predictors on the Fourier features Ψ."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from flint import fmpq

from ctxverify.boolean.fourier import BitSet, parse_bit_set
from ctxverify.boolean.truth_tables import MAX_BITS
from ctxverify.contexts.base import Context
from ctxverify.contexts.local import LocalContext, to_local
from ctxverify.contexts.names import match_columns
from ctxverify.contexts.rows import parse_input_rows
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import as_vector, get_precision
from ctxverify.linalg.rationals import rational_to_json
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.base import Queries
from ctxverify.predictors.linear import LinearPredictor


class LocalPredictor(LinearPredictor):
    """Scores ⟨weights, Ψ(x)⟩.

    Parameters
    ----------
    weights : mapping
        From sets of bits to numbers. A set that is left out has weight 0.
    threshold : number, optional
        The label is 1 where the score is at least `threshold`.
    strict : bool, optional
        If True, a score equal to `threshold` gives label 0.

    Attributes
    ----------
    weights : mapping
        From sorted tuples of bits to Fractions, read-only.

    Raises
    ------
    InputError
        If a set is malformed or repeated, or a weight is not a finite number.

    Examples
    --------
    >>> LocalPredictor({(): 1, (0,): -1}).predict([[0], [0]], ["01", "10"]).tolist()
    [1, 0]
    """

    family = "local"
    sets: Sequence[BitSet]

    def __init__(self, weights: Mapping[Any, Any], *, threshold: object = "1/2", strict: bool = False) -> None:
        if not isinstance(weights, Mapping):
            raise InputError(f"a local predictor's weights map sets of bits to numbers, not {quote_value(weights)}")
        sets = tuple(parse_bit_set(members, MAX_BITS) for members in weights)
        if len(set(sets)) < len(sets):
            raise InputError("the weights name the same set of bits twice")
        vector = as_vector(list(weights.values()), "weights")
        self._initialize(sets=sets, vector=vector, precision=get_precision(weights))
        self._initialize_rule(0, threshold, strict)

    @classmethod
    def from_vector(
        cls, sets: Sequence[BitSet], vector: Vector, threshold: object = "1/2", strict: bool = False
    ) -> Self:
        """Return the predictor with distinct sorted `sets` and their weights, which are not validated."""
        return cls({}, threshold=threshold, strict=strict)._copy_with(sets=sets, vector=vector)

    @property
    def weights(self) -> Mapping[BitSet, Fraction]:
        return MappingProxyType(self._weights_by_set)

    @cached_property
    def _weights_by_set(self) -> dict[BitSet, Fraction]:
        return dict(zip(self.sets, self.vector.to_fractions(), strict=True))

    @property
    def highest_bit(self) -> int:
        """The highest bit in any set, or -1."""
        return max((members[-1] for members in self.sets if members), default=-1)

    def align_to(self, context: Context) -> Self:
        order = match_columns(self.columns, context.columns, "the predictor", "the data")
        if order is None:
            return self
        new_bits = np.argsort(order).tolist()
        sets = tuple(tuple(sorted(new_bits[bit] for bit in members)) for members in self.sets)
        aligned = self.from_vector(sets, self.vector, self.threshold, self.strict)
        return aligned.replace(columns=context.columns, precision=self.precision)

    def coerce_context(self, context: Context) -> Context:
        return to_local(context)

    def add_weight_delta(self, context: Context, weight_delta: Vector, bias_delta: fmpq) -> Self:
        aligned = self.align_to(context)
        design_sets = to_local(context).features.sets
        known_sets = set(design_sets)
        others = [index for index, members in enumerate(aligned.sets) if members not in known_sets]
        sets = [*design_sets, *(aligned.sets[index] for index in others)]
        vector = Vector.concatenate(aligned._get_design_weights(context) + weight_delta, aligned.vector[others])
        return self.from_vector(sets, vector, self.threshold, self.strict).replace(columns=aligned.columns)

    def to_json(self) -> dict[str, Any]:
        pairs = zip(self.sets, self.vector.to_json(), strict=True)
        return {
            "family": self.family,
            "weights": [[list(members), weight] for members, weight in pairs if weight],
            "threshold": rational_to_json(self.threshold),
            "strict": self.strict,
        }

    def _get_design_weights(self, context: Context) -> Vector:
        context = to_local(context)
        if context.features.sets is self.sets:
            return self.vector
        if self.highest_bit >= context.n_bits:
            raise InputError(
                f"the predictor uses bit {self.highest_bit}, but the context has only {context.n_bits:,} bits"
            )
        indices = {members: index for index, members in enumerate(self.sets)}
        padded = Vector.concatenate(self.vector, Vector.zeros(1))
        return padded[[indices.get(members, -1) for members in context.features.sets]]

    def _parse_queries(self, *inputs: Any) -> Queries:
        if len(inputs) != 2:
            raise InputError("give a context, or two arguments: supports and tables, or one support and its table")
        supports, tables = inputs
        is_single = isinstance(tables, str) or parse_input_rows(supports).is_single
        if not is_single and len(supports) == 0:  # no inputs, or one input with an empty support
            is_single = callable(tables) or len(tables) > 0
        if is_single:
            supports, tables = [supports], [tables]
        return Queries(LocalContext(MAX_BITS, supports, tables, np.zeros(len(supports), dtype=np.int8)), is_single)

    def __repr__(self) -> str:
        return self._format_repr()
