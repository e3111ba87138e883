"""Bounds for a predictor fixed in advance (Clopper-Pearson), or taken from a finite class (Occam)."""

from fractions import Fraction

from flint import arb, fmpq

from ctxverify.bounds.arguments import as_probability, parse_dimension, parse_error_count
from ctxverify.bounds.binomial import compute_exact_tail, decide_tail_at_most
from ctxverify.bounds.bisection import (
    decide_with_adaptive_precision,
    find_least_decimal,
    find_least_integer,
)
from ctxverify.errors import InputError
from ctxverify.linalg.rationals import to_fraction, to_rational

MAX_ERRORS = 10**8  # the tail sum takes time proportional to the square root of this
_MAX_TIE_BITS = 2**22  # past this a tie counts as not proved, which is the safe side


def holdout_bound(k: int, m: int, delta: object) -> Fraction:
    """Bound the error of a predictor that misclassified k of m examples that it never saw (Clopper-Pearson).

    Parameters
    ----------
    k : int
        The number of misclassified examples.
    m : int
        The number of examples.
    delta : number
        The failure probability δ, strictly between 0 and 1.

    Returns
    -------
    Fraction
        The largest ε with Pr[Bin(m, ε) ≤ k] ≥ δ. Rounded up to nine significant digits; 1 is vacuous.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> float(holdout_bound(3, 1000, "0.05"))
    0.00773524472
    """
    return occam_bound(k, m, 0, delta)


def occam_bound(k: int, m: int, n: int, delta: object) -> Fraction:
    """Bound the error of a predictor that is one of 2^n tasks, from its training examples.

    The bound is false for other weights, however well they fit.

    Parameters
    ----------
    k : int
        The number of misclassified examples.
    m : int
        The number of examples.
    n : int
        The number of bits in a task, so that there are at most 2^n tasks.
    delta : number
        The failure probability δ, strictly between 0 and 1.

    Returns
    -------
    Fraction
        The hold-out bound at δ / 2^n. Rounded up to nine significant digits; 1 is vacuous.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> float(occam_bound(0, 1000, 10, "0.05"))
    0.00987809204
    """
    (errors, trials), n, delta = parse_error_count(k, m), parse_dimension(n, "n"), as_probability(delta, "delta")
    if errors == trials:
        return Fraction(1)
    if min(errors, trials - errors) > MAX_ERRORS:
        raise InputError(f"k={errors:,} and m - k are both past the limit of {MAX_ERRORS:,}")
    return to_fraction(find_least_decimal(lambda eps: _is_tail_significant(eps, errors, trials, n, delta)))


def occam_sample_size(n: int, eps: object, delta: object) -> int:
    """Compute how many examples give every consistent one of 2^n tasks error at most ε, with confidence 1 - δ.

    With n = 0, this is the size of a hold-out set that shows error ε if the predictor makes no error on it.

    Parameters
    ----------
    n : int
        The number of bits in a task, so that there are at most 2^n tasks.
    eps : number
        The error ε, strictly between 0 and 1.
    delta : number
        The failure probability δ, strictly between 0 and 1.

    Returns
    -------
    int
        The least m with 2^n (1 - ε)^m ≤ δ.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> occam_sample_size(10, "0.1", "0.05")
    95
    """
    n, eps, delta = parse_dimension(n, "n"), as_probability(eps, "eps"), as_probability(delta, "delta")
    return find_least_integer(lambda m: _is_tail_significant(eps, 0, m, n, delta))


def is_error_bound_refuted(bound: Fraction, errors: int, trials: int, significance: Fraction) -> bool:
    """Return whether the one-sided exact binomial test rejects "the error is at most `bound`".

    It does if Pr[Bin(trials, bound) ≥ errors] ≤ significance. `bound` must be positive.
    """
    if errors <= bound * trials:
        return False
    # At least `errors` errors is at most `trials - errors` correct answers.
    return _is_tail_significant(1 - to_rational(bound), trials - errors, trials, 0, to_rational(significance))


def _is_tail_significant(eps: fmpq, errors: int, trials: int, n: int, delta: fmpq) -> bool:
    """Return whether Pr[Bin(trials, eps) ≤ errors] ≤ delta / 2^n is proved."""

    def decide_exactly() -> bool:
        bits = trials * eps.height_bits() + n
        return bits * (errors + 1) <= _MAX_TIE_BITS and compute_exact_tail(errors, trials, eps) * 2**n <= delta

    return decide_with_adaptive_precision(
        lambda: decide_tail_at_most(errors, trials, eps, arb(delta) / arb(2) ** n), trials, decide_exactly
    )
