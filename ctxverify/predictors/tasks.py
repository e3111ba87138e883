"""The predictor that is exactly one of a family's tasks."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ctxverify.boolean.feature_maps import phi
from ctxverify.boolean.fourier import BitSet
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.local import to_local
from ctxverify.contexts.names import match_columns
from ctxverify.errors import InputError
from ctxverify.linalg.display import format_brief
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.halfspace import build_predictor_from_weights
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.local import LocalPredictor

# A certificate about the predictor lists all its weights up to this many, and past it only those that the context uses.
_MAX_LISTED_SETS = 100_000


class LocalTaskPredictor(LocalPredictor):
    """The task w of a local class. Its weights Φ(w), one for each set of at most κ bits, are computed on request."""

    task: tuple[int, ...]
    kappa: int

    def __init__(self, task: Sequence[int], kappa: int) -> None:
        self._initialize(task=tuple(task), kappa=kappa, precision=None)
        self._initialize_rule(0, "1/2", strict=False)

    @cached_property
    def _features(self) -> dict[BitSet, int]:
        return phi(self.task, self.kappa)

    @cached_property
    def sets(self) -> Sequence[BitSet]:  # type: ignore[override]
        return tuple(self._features)

    @cached_property
    def vector(self) -> Vector:  # type: ignore[override]
        return Vector.from_array(np.array(list(self._features.values())))

    def align_to(self, context: Context) -> LocalPredictor:  # type: ignore[override]
        """Return an ordinary local predictor that equals the task on every input of `context`, whatever its κ."""
        context = to_local(context)
        order = match_columns(self.columns, context.columns, "the predictor", "the data")
        task = self.task if order is None else [self.task[bit] for bit in order]
        if (highest_bit := int(context.truth_tables.bits.max(initial=-1))) >= len(task):
            raise InputError(f"an input uses bit {highest_bit}, but the task has only {len(task):,} bits")
        kappa = max(self.kappa, context.kappa)
        is_small = sum(math.comb(len(task), size) for size in range(kappa + 1)) <= _MAX_LISTED_SETS
        features = phi(task, kappa if is_small else context.features.sets)
        vector = Vector.from_array(np.array(list(features.values()), dtype=np.int64))
        aligned = LocalPredictor.from_vector(tuple(features), vector, self.threshold, self.strict)
        return aligned.replace(columns=self.columns if order is None else context.columns)

    def __repr__(self) -> str:
        return f"LocalTaskPredictor(task={format_brief(self.task)}, kappa={self.kappa})"


def build_task_predictor(context: Context, task: Sequence[int]) -> LinearPredictor:
    """Return the predictor that is `task` on all inputs of the family of `context`, which has hidden bits."""
    if not isinstance(context, HalfspaceContext):
        return LocalTaskPredictor(task, to_local(context).kappa)
    weights = context.family_definition.convert_task_to_weights(np.array(task, dtype=np.int64), context.matrix)
    return build_predictor_from_weights(weights, context.family, context.n)
