"""Whether one of a family's tasks fits a context, with a proof either way."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ctxverify.certificates.certificate import Serializable
from ctxverify.certificates.tasks import ClauseRefutation, DiscreteTask, EnumerationRefutation, FarkasRefutation
from ctxverify.contexts.base import Context
from ctxverify.errors import InputError
from ctxverify.linalg.vector import Array, Vector
from ctxverify.predictors.halfspace import build_predictor_from_weights
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.tasks import build_task_predictor
from ctxverify.search.functions import BooleanFunctions
from ctxverify.search.refutations import Refutation
from ctxverify.search.selection import find_task

# A task is written out in full, in results and in certificates.
MAX_TASK_BITS = 20_000_000


@dataclass(frozen=True)
class Realizable:
    """The task with these `entries` fits. It is `predictor`, and a certificate states it as `proof`."""

    entries: tuple[int | Fraction, ...]
    predictor: LinearPredictor
    proof: Serializable

    def predict_label(self, query: Context) -> int:
        """Return the label that the task gives the one example of `query`."""
        task_values = query.family_definition.task_values
        if task_values is None:
            return int(self.predictor.evaluate(query).predict_labels()[0])
        # The predictor of a conjunction is for 0/1 inputs if its context had no -1, and the query may have one.
        return int(query.build_functions().evaluate(np.array(self.entries) == task_values[1])[0])


@dataclass(frozen=True)
class Unrealizable:
    """No task fits the examples at the indices `core`, as `proof` shows."""

    core: list[int]
    proof: Serializable


def decide_realizability(context: Context) -> Realizable | Unrealizable | None:
    """Return a task that fits `context` or a refutation, or None if the search reaches its work limit."""
    if not context.family_definition.has_hidden_bits:
        return _decide_by_linear_program(context)
    functions = context.build_functions()
    if functions.bit_count > MAX_TASK_BITS:
        raise InputError(f"a task has {functions.bit_count:,} bits, past the limit of {MAX_TASK_BITS:,}")
    result = find_task(functions, context.y, lambda: _try_relaxation(context, functions))
    if isinstance(result, np.ndarray):
        return _convert_bits(context, result)
    if not isinstance(result, Refutation):
        return result
    if result.clauses is None:
        return Unrealizable(result.core, EnumerationRefutation(tuple(result.core)))
    return Unrealizable(result.core, ClauseRefutation(tuple(map(tuple, result.clauses))))


def _decide_by_linear_program(context: Context) -> Realizable | Unrealizable:
    """Every solution of the program is a task of the affine family."""
    result = context.solve_relaxation()
    if result.point is None:
        return _convert_farkas_vector(result.farkas_vector)
    predictor = build_predictor_from_weights(result.point, context.family, len(result.point) - 1)
    return Realizable(result.point.to_fractions(), predictor, predictor)


def _try_relaxation(context: Context, functions: BooleanFunctions) -> Realizable | Unrealizable | None:
    """With many examples the relaxation is nearly exact: it is infeasible, or the signs of its solution are a task."""
    if not context.family_definition.has_relaxation:
        return None
    result = context.solve_relaxation()
    if result.point is None:
        return _convert_farkas_vector(result.farkas_vector)
    if context.family_definition.task_values != (-1, 1):
        return None
    bits = (result.point.get_signs() > 0).astype(np.uint8)
    return _convert_bits(context, bits) if np.array_equal(functions.evaluate(bits), context.y) else None


def _convert_bits(context: Context, bits: Array) -> Realizable:
    entries = tuple(np.array(context.family_definition.task_values)[bits].tolist())
    return Realizable(entries, build_task_predictor(context, entries), DiscreteTask(entries))


def _convert_farkas_vector(multipliers: Vector) -> Unrealizable:
    return Unrealizable(multipliers.get_support().tolist(), FarkasRefutation(multipliers))
