"""Searches by SAT solver: one task for all examples, and the feasibility of every prefix."""

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.vector import Array
from ctxverify.search.constraints import make_encoder
from ctxverify.search.functions import BooleanFunctions, ThresholdFunctions
from ctxverify.search.prefixes import PrefixFeasibility
from ctxverify.search.refutations import Refutation, refute_examples
from ctxverify.search.solver import Solver, WorkBudget

_STAGE = "encoding the examples"
# Trimming and checking run in Python, in time quadratic in the number of lemmas: 0.2 s for 2,500 and 10 s for 20,000.
_CONFLICTS_PER_LEMMA = 20
_MIN_LEMMA_LIMIT = 2_500
_MAX_LEMMA_LIMIT = 1_000_000


def find_by_sat(functions: BooleanFunctions, labels: Array, budget: WorkBudget) -> Array | Refutation | None:
    """Return the bits of a task that fits all examples, or a refutation, or None if `budget` runs out."""
    encoder = make_encoder(functions)
    examples = []
    max_lemmas = _MIN_LEMMA_LIMIT + int(min(budget.conflicts / _CONFLICTS_PER_LEMMA, _MAX_LEMMA_LIMIT))
    with Solver(functions.bit_count) as solver:
        for row, label in enumerate(labels.tolist()):
            check_deadline(_STAGE)
            examples.append(encoder.encode_example(row, label))
            if not solver.add_constraints(examples[-1]):
                break
        is_satisfiable = solver.solve([], budget)
        if is_satisfiable:
            return (np.array(solver.get_model()) > 0).astype(np.uint8)
    return None if is_satisfiable is None else refute_examples(functions.bit_count, examples, max_lemmas)


def scan_prefixes(
    functions: BooleanFunctions, labels: Array, known: PrefixFeasibility, budget: WorkBudget, share: float
) -> None:
    """Fill in what `known` lacks, in place, with one incremental solver.

    A witness that fits the examples so far shows one label of the next example to be feasible, so most positions need
    one solver call, for the other label. Each call may spend the fraction `share` of what remains of `budget`.
    """
    encoder = make_encoder(functions)
    witness: list[int] | None = None
    is_implied = _find_implied_examples(functions, labels).tolist()
    with Solver(functions.bit_count) as solver:
        for row, label in enumerate(labels[: known.refuted_length].tolist()):
            if is_implied[row]:
                known.is_flip_feasible[row] = False
                known.fitted_length += known.fitted_length == row
                continue
            if budget.conflicts <= 0:
                return
            if witness is not None and encoder.evaluate_example(row, witness) != label:
                known.is_flip_feasible[row] = True
                witness = None
            if known.is_flip_feasible[row] is None:
                flipped = encoder.encode_example(row, 1 - label)
                known.is_flip_feasible[row] = solver.solve(flipped, budget, share)
            solver.add_constraints(encoder.encode_example(row, label))
            if row < known.fitted_length:
                continue
            if witness is None:
                is_satisfiable = solver.solve([], budget, share)
                if is_satisfiable is False:
                    known.refuted_length = row + 1
                    return
                witness = solver.get_model() if is_satisfiable else None
            if witness is not None:
                known.fitted_length = row + 1


def _find_implied_examples(functions: BooleanFunctions, labels: Array) -> Array:
    """Return a mask of examples whose labels follow from bits that single earlier examples fix.

    These need no solver call, and they are most of a long episode of clauses.
    """
    if not isinstance(functions, ThresholdFunctions):
        return np.zeros(len(labels), dtype=bool)
    sizes = functions.support_sizes
    rows = np.repeat(np.arange(len(labels)), sizes)
    # Example i says that at least min_true[i] of its literals are true. Literal 2j + v says that bit j has the value v.
    min_true = np.where(labels, functions.thresholds, sizes - functions.thresholds + 1)
    literals = 2 * functions.bits.astype(np.int64) + (functions.polarities == labels[rows])
    is_unit = (min_true == sizes)[rows]
    first_fixing_rows = np.full(2 * functions.bit_count, len(labels))
    np.minimum.at(first_fixing_rows, literals[is_unit], rows[is_unit])
    return np.bincount(rows[first_fixing_rows[literals] < rows], minlength=len(labels)) >= min_true
