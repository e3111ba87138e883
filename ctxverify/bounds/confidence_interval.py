"""Confidence limits for the mean μ of independent values in [0, 1], whatever their distribution.

For a stake c in (0, 1], the product of 1 - c + c x/μ over the values x has expectation 1. So has its average over
several stakes, which by Markov's inequality reaches 1/δ with probability at most δ. The average falls as μ grows, so
a μ at which it reaches 1/δ is a lower limit. Unlike Hoeffding's, this limit is close where the values vary little.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb, fmpq

from ctxverify.bounds.bisection import (
    decide_less_equal,
    decide_with_adaptive_precision,
)
from ctxverify.linalg.rationals import to_rational

_LIMIT_DENOMINATOR = 10**12  # a limit is a multiple of 1/_LIMIT_DENOMINATOR
_PROPOSAL_MARGIN = 1e-7  # exceeds the rounding error of the logarithms, so the first proposal is usually proved


def compute_upper_limit(values: Sequence[Fraction] | Counter[Fraction], delta: Fraction) -> Fraction:
    """Return a limit that is at least the mean, except with probability δ. A Counter gives multiplicities."""
    return 1 - compute_lower_limit(Counter({1 - value: count for value, count in Counter(values).items()}), delta)


def compute_lower_limit(values: Sequence[Fraction] | Counter[Fraction], delta: Fraction) -> Fraction:
    """Return a limit that is at most the mean, except with probability δ. A Counter gives multiplicities.

    >>> round(float(compute_lower_limit([Fraction(1, 10)] * 100, Fraction(1, 20))), 3)
    0.096
    """
    counts = +Counter(values)  # drops the multiplicities of 0
    stakes = _list_stakes(counts.total())

    def decide_limit(mean: fmpq) -> bool | None:
        ratios = [(arb(to_rational(value) / mean), count) for value, count in counts.items()]
        total = sum(math.prod((1 - c + c * ratio) ** count for ratio, count in ratios) for c in map(arb, stakes))
        return decide_less_equal(arb(len(stakes) / to_rational(delta)), total)

    numerator = _propose_limit(counts, stakes, delta)
    while numerator and not decide_with_adaptive_precision(
        partial(decide_limit, fmpq(numerator, _LIMIT_DENOMINATOR)), counts.total()
    ):
        numerator = numerator * 9 // 10
    return Fraction(numerator, _LIMIT_DENOMINATOR)


def _list_stakes(count: int) -> list[float]:
    """Return dyadic stakes, which floats hold exactly. The best stake is no smaller than about 1/√count."""
    return [1, 7 / 8, *(2.0**-power for power in range(1, count.bit_length() // 2 + 1))]


def _propose_limit(counts: Counter[Fraction], stakes: list[float], delta: Fraction) -> int:
    """Return the numerator of a candidate limit, by bisection in floating point."""
    x, multiplicities = np.array(list(counts), dtype=float), np.array(list(counts.values()), dtype=float)
    c, log_threshold = np.array(stakes)[:, None], math.log(len(stakes) / delta) + _PROPOSAL_MARGIN
    with np.errstate(divide="ignore"):
        return bisect_left(
            range(1, _LIMIT_DENOMINATOR),
            True,
            key=lambda numerator: (
                np.logaddexp.reduce(np.log(1 - c + c * x * (_LIMIT_DENOMINATOR / numerator)) @ multiplicities)
                < log_threshold
            ),
        )
