"""The exact posterior probability of each next label, under a uniform prior on the tasks."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import fmpq, fmpz

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.rationals import to_fraction
from ctxverify.linalg.vector import Array
from ctxverify.search.functions import BooleanFunctions
from ctxverify.search.grid import LookupGrid, split_key

# With noise no task is ever eliminated, and each needs a 16-bit mismatch count: 128 MB, and about 30 ms an example.
MAX_NOISY_BITS = 26
# The exact weights have O(m) digits, and each example sums O(m) of them.
MAX_NOISY_EXAMPLES = 10_000

_STAGE = "computing the posterior"
_BLOCK_TASKS = 1 << 17
# One byte a task holds its mismatches on this many examples, so that they share one pass of `np.bincount`.
_MAX_GROUP_EXAMPLES = 8


def compute_noiseless_posteriors(counts: list[int], labels: Array) -> list[Fraction | None]:
    """Return, for each i, the share of the tasks fitting examples 0..i-1 that label example i with 1.

    Parameters
    ----------
    counts : list of int
        m + 1 counts. Entry i is the number of tasks that fit examples 0..i-1.
    labels : array of shape (m,)
        The labels, 0 or 1.

    Returns
    -------
    list of Fraction or None
        None where no task fits the earlier examples.

    Examples
    --------
    >>> compute_noiseless_posteriors([4, 1, 0, 0], np.array([0, 1, 1]))
    [Fraction(3, 4), Fraction(0, 1), None]
    """
    return [
        Fraction(after if label else before - after, before) if before else None
        for (before, after), label in zip(pairwise(counts), labels.tolist(), strict=True)
    ]


def compute_noisy_posteriors(functions: BooleanFunctions, labels: Array, eta: Fraction) -> list[Fraction] | None:
    """Return, for each i, the probability that the task labels example i with 1, given noisy examples 0..i-1.

    A task with k mismatches among i labels has likelihood eta^k (1 - eta)^(i - k), so a histogram of k suffices.

    Parameters
    ----------
    functions : BooleanFunctions
        m functions.
    labels : array of shape (m,)
        The observed labels, 0 or 1.
    eta : Fraction
        The probability that a label is flipped, with 0 < eta < 1.

    Returns
    -------
    list of Fraction, or None
        None if there are more than `MAX_NOISY_EXAMPLES` functions, or they read more than `MAX_NOISY_BITS` bits.
    """
    functions, _ = functions.drop_unused_bits()
    if functions.bit_count > MAX_NOISY_BITS or len(functions) > MAX_NOISY_EXAMPLES:
        return None
    flip_weight, keep_weight = fmpz(eta.numerator), fmpz(eta.denominator - eta.numerator)
    posteriors = []
    # Likelihoods are multiplied by eta.denominator^i to make them integers, so each example costs only one gcd.
    total_weight = fmpz(1 << functions.bit_count)
    for label, mismatching in zip(labels.tolist(), _iterate_mismatch_histograms(functions, labels), strict=True):
        check_deadline(_STAGE)
        mismatching_weight = _evaluate_binary_form(mismatching, flip_weight, keep_weight)
        matching_weight = total_weight - mismatching_weight
        posteriors.append(to_fraction(fmpq(matching_weight if label else mismatching_weight, total_weight)))
        total_weight = mismatching_weight * flip_weight + matching_weight * keep_weight
    return posteriors


def _evaluate_binary_form(coefficients: Array, a: fmpz, b: fmpz) -> fmpz:
    """Return the sum of coefficients[k] * a^k * b^(d - k) over k = 0..d, by Estrin's scheme. b must be nonzero."""
    support = np.flatnonzero(coefficients)
    if not len(support):
        return fmpz(0)
    first, last = int(support[0]), int(support[-1])
    terms = np.zeros(1 << (last - first).bit_length(), dtype=object)
    terms[: last - first + 1] = coefficients[first : last + 1]
    # Each zero of the padding multiplies the sum by b.
    padding_factor = b ** (len(terms) - (last - first + 1))
    common_factor = a**first * b ** (len(coefficients) - 1 - last)
    while len(terms) > 1:
        terms = terms[0::2] * b + terms[1::2] * a
        a, b = a * a, b * b
    return terms[0] // padding_factor * common_factor


def _iterate_mismatch_histograms(functions: BooleanFunctions, labels: Array) -> Iterator[Array]:
    """For each i, yield i + 1 counts: entry k counts the tasks that mismatch example i and k earlier examples."""
    row_bits = functions.bit_count // 2
    column_bits = functions.bit_count - row_bits
    mismatch_counts = np.zeros((1 << row_bits, 1 << column_bits), dtype=np.uint16)
    # The joint histogram has up to m * 2**group_size bins, which should not outnumber the tasks of a block.
    bins_per_count = min(mismatch_counts.size, _BLOCK_TASKS) // (len(labels) + 1)
    group_size = min(max(bins_per_count.bit_length() - 1, 1), _MAX_GROUP_EXAMPLES)
    for start in range(0, len(labels), group_size):
        grids = []
        for shift, position in enumerate(range(start, min(start + group_size, len(labels)))):
            (column_keys, row_keys), values = split_key(functions, position, (column_bits, row_bits))
            grids.append(LookupGrid((values != labels[position]).astype(np.uint8) << shift, row_keys, column_keys))
        joint = _update_mismatch_counts(mismatch_counts, start, grids)
        for _ in grids:
            # The lowest bit of the pattern is the next example. Move it from the pattern into the count.
            matching, mismatching = joint[:, 0::2], joint[:, 1::2]
            yield mismatching.sum(axis=1)
            joint = np.zeros((len(joint) + 1, matching.shape[1]), dtype=np.int64)
            joint[:-1] = matching
            joint[1:] += mismatching


def _update_mismatch_counts(mismatch_counts: Array, max_count: int, grids: list[LookupGrid]) -> Array:
    """Add a group of examples to `mismatch_counts`, in place.

    Return the joint histogram: entry (k, pattern) counts the tasks that had k mismatches before the group, and that
    mismatch example j of the group where bit j of the pattern is set.
    """
    joint = np.zeros((max_count + 1) << len(grids), dtype=np.int64)
    block_rows = _BLOCK_TASKS // mismatch_counts.shape[1]
    for first_row in range(0, len(mismatch_counts), block_rows):
        check_deadline(_STAGE)
        rows = slice(first_row, first_row + block_rows)
        patterns = grids[0].get_rows(rows)
        for grid in grids[1:]:
            patterns |= grid.get_rows(rows)
        bins = mismatch_counts[rows].astype(np.uint32)
        bins <<= len(grids)
        bins |= patterns
        joint += np.bincount(bins.ravel(), minlength=len(joint))
        mismatch_counts[rows] += np.bitwise_count(patterns)
    return joint.reshape(max_count + 1, -1)
