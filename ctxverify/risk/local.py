"""How often a local predictor and a task w disagree, over all supports of r bits and all functions of a kind."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations, islice

import numpy as np
from flint import fmpq

from ctxverify._util.deadline import check_deadline
from ctxverify.boolean.feature_maps import phi
from ctxverify.boolean.fourier import BitSet, compute_walsh_hadamard
from ctxverify.families.base import Design
from ctxverify.linalg.matrix import Dense
from ctxverify.linalg.rationals import to_rational
from ctxverify.linalg.vector import Array, Vector, get_max_bit_length
from ctxverify.predictors.linear import LinearRule
from ctxverify.predictors.local import LocalPredictor
from ctxverify.predictors.tasks import LocalTaskPredictor
from ctxverify.risk.counting import COUNTING, RiskLimitError, compute_integer_threshold

MAX_SUBSETS = 2**22  # over all supports
MAX_TABLE_ENTRIES = 2**31  # over all supports and functions
_SCORES_PER_BLOCK = 2**18
_WEIGHT_LOOKUP_COST = 1000  # in table entries
_FLOAT64_SIGNIFICAND_BITS = 53
MAX_SUPPORT_BITS = {"tables": 4, "clauses": 10, "majorities": 10, "parities": 10}


def compute_local_error(predictor: LocalPredictor, w: Array, r: int, kind: str) -> fmpq:
    if r > MAX_SUPPORT_BITS[kind]:
        raise RiskLimitError(f"r={r} is over {MAX_SUPPORT_BITS[kind]} for {kind}")
    tables, design = _enumerate_functions(kind, r)
    support_count = math.comb(len(w), r)
    if support_count > (max_support_count := min(MAX_SUBSETS >> r, MAX_TABLE_ENTRIES // tables.size)):
        raise RiskLimitError(
            f"there are {support_count:,} supports, and for {kind} of {r} bits the most is {max_support_count:,}"
        )
    if isinstance(predictor, LocalTaskPredictor):  # it applies to inputs of any size, but lists weights up to its κ
        predictor = LocalPredictor(phi(predictor.task, r), threshold=predictor.threshold, strict=predictor.strict)
    index_by_set = {members: index for index, members in enumerate(predictor.sets)}
    predict_block = _build_block_predictor(predictor, design, r)
    error_count = 0
    remaining = combinations(range(len(w)), r)
    while block := list(islice(remaining, max(1, _SCORES_PER_BLOCK // max(tables.shape)))):
        check_deadline(COUNTING)
        weight_indices = np.array(
            [[index_by_set.get(members, -1) for members in _list_subsets(support)] for support in block]
        )
        labels = tables.T[w[np.array(block, dtype=np.int64)] @ (1 << np.arange(r))]
        error_count += int(np.count_nonzero(predict_block(weight_indices) != labels))
    return fmpq(error_count, support_count * len(tables))


def estimate_local_work(n_bits: int, r: int, kind: str) -> int:
    """Return the cost of a count, in table entries."""
    if r > MAX_SUPPORT_BITS[kind]:
        return MAX_TABLE_ENTRIES + 1
    function_count = 1 << (1 << r if kind == "tables" else r)
    return (math.comb(n_bits, r) << r) * (function_count + _WEIGHT_LOOKUP_COST)


def _list_subsets(support: BitSet) -> list[BitSet]:
    """Return the subsets of `support` in binary order."""
    subsets: list[BitSet] = [()]
    for bit in support:
        subsets += [(*members, bit) for members in subsets]
    return subsets


def _build_block_predictor(predictor: LocalPredictor, design: Design, r: int) -> Callable[[Array], Array]:
    """Return a map from each support's weight indices (-1 for no weight) to its prediction for each function."""
    weights, threshold = Vector.concatenate(predictor.vector, Vector.zeros(1)), to_rational(predictor.threshold)
    if (bits := get_max_bit_length(weights.numerators) + 2 * r) < _FLOAT64_SIGNIFICAND_BITS:
        # Doubles hold every partial sum exactly.
        cutoff = compute_integer_threshold(threshold * weights.denominator * design.scale, predictor.strict, 1 << bits)
        numerators = weights.numerators.astype(np.float64)
        return lambda weight_indices: cutoff <= design.matrix.multiply_floats(numerators[weight_indices].T).T
    return lambda weight_indices: np.array(
        [
            LinearRule(design, weights[row], fmpq(0), threshold, predictor.strict).predict_labels()
            for row in weight_indices
        ]
    )


@lru_cache(maxsize=4)
def _enumerate_functions(kind: str, r: int) -> tuple[Array, Design]:
    """Return the equally likely tables of `kind` as rows, and their Ψ with the subsets in binary order."""
    points = np.arange(1 << r)
    if kind == "tables":
        tables = np.arange(1 << len(points))[:, None] >> points & 1
    elif kind == "parities":
        tables = (np.bitwise_count(points ^ points[:2, None]) % 2).astype(np.int64)
    else:
        true_literal_counts = np.bitwise_count(points ^ points[:, None])
        min_true_count = 1 if kind == "clauses" else (r + 1) // 2
        tables = (true_literal_counts >= min_true_count).astype(np.int64)
    sums = compute_walsh_hadamard(tables.astype(np.int64))
    return np.asfortranarray(tables, np.int8), Design(Dense(sums), np.zeros(len(tables), dtype=np.int64), 1 << r)
