"""How often a halfspace predictor and a task σ disagree, over all inputs with r nonzeros.

Put z = σ∘x and u = σ∘v. Then z is uniform too, the label depends only on how many entries of z are +1, and the
predictor says 1 where ⟨u,z⟩ reaches an integer cutoff.
"""

import math
from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import fmpq

from ctxverify._util.deadline import check_deadline
from ctxverify.families.ternary import TernaryFamily
from ctxverify.linalg.rationals import to_rational
from ctxverify.linalg.vector import Array, get_max_bit_length
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.task_recognition import find_sign_vector
from ctxverify.risk.counting import COUNTING, RiskLimitError, compute_integer_threshold, count_subsets
from ctxverify.risk.hamming_distance import (
    compute_clause_disagreement,
    compute_majority_disagreement,
    count_equal_weight_errors,
)

MAX_PARTIAL_SCORES = 2**23
MAX_EXACT_BITS = 2**32  # over all partial scores, where 60 bits of each do not decide the count
_BITS_PER_OBJECT = 1024  # the memory overhead of a Python int in a sort
_MAX_UNSPLIT_INPUTS = 2**17  # fewer inputs within one half are faster to enumerate than to split again
_MAX_SPLIT_NONZEROS = 32  # from here on 2^r is past the limit, and the binomial need not be computed
_INT64_SCORE_BITS = 60  # leaves room in int64 for the difference of a cutoff and a score


class _BucketKey(NamedTuple):
    """The number of entries of a part of z that are nonzero, and that are +1."""

    nonzeros: int
    agreements: int


type Buckets = dict[_BucketKey, Array]  # partial scores


def compute_halfspace_error(predictor: HalfspacePredictor, sigma: Array, r: int, family: TernaryFamily) -> fmpq:
    n = len(sigma)
    # With t entries of z equal to +1, the task scores 2t - r + c(x).
    min_agreements = (r - family.get_offset(r) + 1) // 2
    if (signs := find_sign_vector(predictor, family.name)) is not None:
        distance = int((signs != sigma).sum())
        if min_agreements == 1:
            return compute_clause_disagreement(n, distance, r)
        if min_agreements == (r + 1) // 2:
            return compute_majority_disagreement(n, distance, r)
    u, cutoff = _scale_to_integers(predictor, sigma, r)
    if (np.abs(u) == 1).all():
        error_count = count_equal_weight_errors(n, int((u < 0).sum()), cutoff, r, min_agreements)
    else:
        error_count = _count_errors(u, cutoff, r, min_agreements)
    return fmpq(error_count, count_subsets(n, r) << r)


def count_partial_scores(n: int, r: int) -> int:
    """Return the number of partial scores that general weights need, or some number past the limit."""
    max_nonzeros = _get_max_nonzeros_per_half(n, r)
    total = 2 * count_partial_scores(n - n // 2, r) if max_nonzeros < r else 0
    for half in (n // 2, n - n // 2):
        for size in range(max(0, r - (n - half)), min(half, max_nonzeros) + 1):
            if size >= MAX_PARTIAL_SCORES.bit_length():
                return MAX_PARTIAL_SCORES + 1
            total += math.comb(half, size) << size
    return total


def _scale_to_integers(predictor: HalfspacePredictor, sigma: Array, r: int) -> tuple[Array, int]:
    numerators = predictor.vector.numerators * sigma.astype(object)
    divisor = math.gcd(*numerators) or 1
    family = predictor.family_definition
    offset = family.get_offset(r) if isinstance(family, TernaryFamily) else 0
    cutoff = (to_rational(predictor.threshold - predictor.bias) - offset) * predictor.vector.denominator / divisor
    u = numerators // divisor
    return u, compute_integer_threshold(cutoff, predictor.strict, r << get_max_bit_length(u))


def _get_max_nonzeros_per_half(n: int, r: int) -> int:
    """Return r - 1 if the inputs within one half are so many that recursion on that half is cheaper, else r."""
    return r - 1 if 2 <= r < _MAX_SPLIT_NONZEROS and math.comb(n // 2, r) << r > _MAX_UNSPLIT_INPUTS else r


def _count_errors(u: Array, cutoff: int, r: int, min_agreements: int) -> int:
    if count_partial_scores(n := len(u), r) > MAX_PARTIAL_SCORES:
        raise RiskLimitError(f"n = {n:,} and r = {r:,} need over {MAX_PARTIAL_SCORES:,} partial scores")
    max_nonzeros = _get_max_nonzeros_per_half(n, r)
    halves = (u[: n // 2], u[n // 2 :]) if max_nonzeros < r else ()
    error_count = _count_meet_in_the_middle(u, cutoff, r, max_nonzeros, min_agreements)
    return error_count + sum(_count_errors(half, cutoff, r, min_agreements) for half in halves)


def _count_meet_in_the_middle(u: Array, cutoff: int, r: int, max_nonzeros: int, min_agreements: int) -> int:
    """Meet in the middle, on the leading bits of the weights if those decide every input, and else on all of them."""
    shift = max(0, max(get_max_bit_length(u) + r.bit_length(), cutoff.bit_length()) - _INT64_SCORE_BITS)
    # Dropping bits moves a score by less than r, and the cutoff by less than 1.
    cutoffs = [(cutoff >> shift) - r - 1, (cutoff >> shift) + r + 1] if shift else [cutoff]
    left, right = _enumerate_half_scores((u >> shift).astype(np.int64), r, max_nonzeros)
    counts = {
        _count_errors_by_label({key: shifted - scores for key, scores in left.items()}, right, r, min_agreements)
        for shifted in cutoffs
    }
    if len(counts) == 1:
        return sum(counts.pop())
    if (entries := count_partial_scores(len(u), r)) * (get_max_bit_length(u) + _BITS_PER_OBJECT) > MAX_EXACT_BITS:
        raise RiskLimitError(f"near-ties need {entries:,} partial scores of {get_max_bit_length(u):,} bits each")
    left, right = _enumerate_half_scores(u, r, max_nonzeros)
    required_scores, right = _convert_to_ranks({key: cutoff - scores for key, scores in left.items()}, right)
    return sum(_count_errors_by_label(required_scores, right, r, min_agreements))


def _enumerate_half_scores(u: Array, min_nonzeros: int, max_nonzeros: int) -> tuple[Buckets, Buckets]:
    """Return, for each half of u, the partial scores that can be completed to at least `min_nonzeros` nonzeros."""
    half = len(u) // 2
    left = _enumerate_partial_scores(u[:half], min_nonzeros - (len(u) - half), max_nonzeros)
    right = _enumerate_partial_scores(u[half:], min_nonzeros - half, max_nonzeros)
    return left, right


def _enumerate_partial_scores(u: Array, min_nonzeros: int, max_nonzeros: int) -> Buckets:
    if min(len(u), max_nonzeros) <= 1:
        buckets = {_BucketKey(0, 0): np.zeros(1, dtype=u.dtype), _BucketKey(1, 0): -u, _BucketKey(1, 1): u}
        return {key: scores for key, scores in buckets.items() if min_nonzeros <= key.nonzeros <= max_nonzeros}
    check_deadline(COUNTING)
    left, right = _enumerate_half_scores(u, min_nonzeros, max_nonzeros)
    parts = defaultdict(list)
    for first, second in product(left, right):
        if min_nonzeros <= (size := first.nonzeros + second.nonzeros) <= max_nonzeros:
            key = _BucketKey(size, first.agreements + second.agreements)
            parts[key].append(np.add.outer(left[first], right[second]).ravel())
    return {key: np.concatenate(scores) for key, scores in parts.items()}


def _convert_to_ranks(*sides: Buckets) -> list[Buckets]:
    """Replace big integers by their int64 ranks, which preserves their order."""
    check_deadline(COUNTING)
    distinct = sorted({score for side in sides for scores in side.values() for score in scores.tolist()})
    rank = dict(zip(distinct, range(len(distinct)), strict=True))
    return [{key: np.fromiter(map(rank.get, scores), dtype=np.int64) for key, scores in side.items()} for side in sides]


def _count_errors_by_label(required_scores: Buckets, scores: Buckets, r: int, min_agreements: int) -> tuple[int, int]:
    """Return the false negatives and positives. The prediction is 1 where a score reaches a required score."""
    required_scores, scores = (
        {key: np.sort(values) for key, values in side.items()} for side in (required_scores, scores)
    )
    false_negatives = false_positives = 0
    for first, second in product(required_scores, scores):
        if first.nonzeros + second.nonzeros == r:
            check_deadline(COUNTING)
            required, score = required_scores[first], scores[second]
            pair_count = len(required) * len(score)
            if len(required) <= len(score):  # search the longer array
                positive_count = pair_count - int(np.searchsorted(score, required).sum())
            else:
                positive_count = int(np.searchsorted(required, score, side="right").sum())
            if first.agreements + second.agreements >= min_agreements:
                false_negatives += pair_count - positive_count
            else:
                false_positives += positive_count
    return false_negatives, false_positives
