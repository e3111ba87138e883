"""The lower tail of the binomial distribution, summed only as far as a comparison needs."""

import math

from flint import arb, fmpq

from ctxverify._util.deadline import check_deadline

_TERMS_PER_COMPARISON = 32  # a comparison costs about as much as several terms
_MAX_EXACT_BINOMIAL_INDEX = 1000  # past this, the log-gamma function is faster than the product


def decide_tail_at_most(k: int, n: int, p: fmpq, limit: arb) -> bool | None:
    """Return whether Pr[Bin(n, p) ≤ k] ≤ limit, for k < n and 0 < p < 1. None if the precision is too low."""
    if k < (n + 1) * p:
        return _decide_left_tail_at_most(k, n, p, limit)
    is_complement_at_most = _decide_left_tail_at_most(n - k - 1, n, 1 - p, 1 - limit)
    return None if is_complement_at_most is None else not is_complement_at_most


def compute_exact_tail(k: int, n: int, p: fmpq) -> fmpq:
    """Return Pr[Bin(n, p) ≤ k], for equalities that ball arithmetic cannot decide."""
    return sum((math.comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(k + 1)), fmpq(0))


def _decide_left_tail_at_most(k: int, n: int, p: fmpq, limit: arb) -> bool | None:
    """Sum from term k downwards. Left of the mode, the ratio of consecutive terms is below 1 and decreasing."""
    odds = arb((1 - p) / p)
    term = total = _enclose_binomial(n, k) * arb(p) ** k * arb(1 - p) ** (n - k)
    while not total > limit:
        ratio = k * (1 - p) / ((n - k + 1) * p)
        remainder = term * arb(ratio / (1 - ratio))  # a geometric series bounds the remaining terms
        if total + remainder <= limit:
            return True
        if not remainder > total.rad() + limit.rad():
            return None
        check_deadline("summing a binomial tail")
        for _ in range(min(k, _TERMS_PER_COMPARISON)):
            term = term * odds * k / (n - k + 1)
            total += term
            k -= 1
    return False


def _enclose_binomial(n: int, k: int) -> arb:
    if k <= _MAX_EXACT_BINOMIAL_INDEX:  # exact if the precision suffices, which decides ties
        return arb(n).bin(k)
    return (arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k + 1).lgamma()).exp()
