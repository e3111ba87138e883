"""Closed forms, at any n, for weights of equal magnitude whose signs are at Hamming distance `distance` from σ."""

from collections.abc import Iterator
from itertools import accumulate

from flint import fmpq, fmpz, fmpz_mat

from ctxverify._util.deadline import check_deadline
from ctxverify.risk.counting import COUNTING, RiskLimitError, count_subsets

MAX_EQUAL_WEIGHT_BITS = 2**31  # over all products of binomial coefficients
_OVERHEAD_BITS_PER_PRODUCT = 1024
# The state is reduced, and the deadline checked, once for each block of transitions.
_MAX_BLOCK_COUNT = 64
_MIN_BLOCK_LENGTH = 16


def compute_clause_disagreement(n: int, distance: int, r: int) -> fmpq:
    """Each task falsifies one clause on a support, and the two are the same unless the support meets a difference."""
    return 2 * (1 - fmpq(count_subsets(n - distance, r), count_subsets(n, r))) / fmpz(2) ** r


def compute_majority_disagreement(n: int, distance: int, r: int) -> fmpq:
    """The support holds j of the coordinates where the tasks differ, in C(d, j) C(n - d, r - j) ways.

    One more such coordinate changes the prediction only where the other r - 1 leave the vote to it. Those changes
    cancel in pairs unless the first j sum to 0. So from an even j the error grows by c(j) c(r - 1 - j) / 2^(r-1), with
    c(a) = C(a, ⌊a/2⌋). The growth and the error carry the number of ways as a factor, so that a step from j to j + 1
    is a matrix of small numbers. Binary splitting multiplies those in nearly linear time.
    """
    if r == 0 or distance == 0:
        return fmpq(0)
    min_overlap, max_overlap = max(0, r - (n - distance)), min(distance, r)

    def multiply_transitions(j: int, end: int) -> tuple[fmpz_mat, fmpz]:
        """Return the linear map of (growth, error, sum of earlier errors) from j to `end`, and its denominator."""
        if end > j + 1:
            middle = (j + end) // 2
            first, first_denominator = multiply_transitions(j, middle)
            second, second_denominator = multiply_transitions(middle, end)
            return second * first, first_denominator * second_denominator
        a, is_even, is_feasible = r - 1 - j, j % 2 == 0, j >= min_overlap
        growth = fmpq(4 * (j + 1) * (a // 2) * (a - a // 2), (j + 2) * max(a * (a - 1), 1)) if is_even else fmpq(1)
        multiplicity = fmpq((distance - j) * (r - j), (j + 1) * (n - distance - r + j + 1)) if is_feasible else fmpq(1)
        scale, denominator = multiplicity.p * growth.q, multiplicity.q * growth.q
        return fmpz_mat(
            3,
            3,
            [multiplicity.p * growth.p, 0, 0, scale * is_even, scale, 0, 0, denominator * is_feasible, denominator],
        ), denominator

    first_growth = (
        count_subsets(r - 1, (r - 1) // 2)
        * count_subsets(distance, min_overlap)
        * count_subsets(n - distance, r - min_overlap)
    )
    state = fmpz_mat(3, 1, [first_growth, 0, 0])
    stride = r // _MAX_BLOCK_COUNT + _MIN_BLOCK_LENGTH
    for j in range(0, max_overlap, stride):
        check_deadline(COUNTING)
        matrix, denominator = multiply_transitions(j, min(j + stride, max_overlap))
        state = fmpz_mat(3, 1, [entry // denominator for entry in (matrix * state).entries()])
    return fmpq(state[1, 0] + state[2, 0], count_subsets(n, r) << r - 1)


def count_equal_weight_errors(n: int, distance: int, cutoff: int, r: int, min_agreements: int) -> fmpz:
    """Let b of the j nonzeros where u is -1 be +1, and a of the others. The errors are an interval of a."""
    overlaps = range(max(0, r - (n - distance)), min(distance, r) + 1)
    if len(overlaps) * r * (r + _OVERHEAD_BITS_PER_PRODUCT) > MAX_EQUAL_WEIGHT_BITS:
        raise RiskLimitError(f"r = {r:,} is too large for weights of equal magnitude whose threshold is not a task's")
    total = fmpz(0)
    for j in overlaps:
        check_deadline(COUNTING)
        prefix_sums = [fmpz(0), *accumulate(_iterate_binomials(r - j))]
        error_count = fmpz(0)
        for b, multiplicity in enumerate(_iterate_binomials(j)):
            endpoints = min_agreements - b, b - j - (-(cutoff + r) // 2)
            label, prediction = (prefix_sums[min(max(end, 0), r - j + 1)] for end in endpoints)
            error_count += multiplicity * abs(label - prediction)
        total += error_count * count_subsets(distance, j) * count_subsets(n - distance, r - j)
    return total


def _iterate_binomials(n: int) -> Iterator[fmpz]:
    return accumulate(range(n), lambda value, k: value * (n - k) // (k + 1), initial=fmpz(1))
