"""Bounds for a class of VC dimension d, through S_d(2m), the sum of C(2m, j) over j ≤ d.

Each failure probability below exceeds 1 at m = 0 and is log-concave in m. So once it is at most δ it stays there,
and bisection finds the least m.
"""

from collections.abc import Callable
from fractions import Fraction

from flint import arb, fmpq

from ctxverify.bounds.arguments import as_probability, parse_dimension, parse_example_count
from ctxverify.bounds.binomial import decide_tail_at_most
from ctxverify.bounds.bisection import (
    decide_with_adaptive_precision,
    find_least_decimal,
    find_least_integer,
)
from ctxverify.linalg.rationals import to_fraction


def sample_size(d: int, eps: object, delta: object) -> int:
    """Compute how many noise-free examples give every consistent predictor error at most ε, with confidence 1 - δ.

    Parameters
    ----------
    d : int
        An upper bound on the VC dimension of the class.
    eps : number
        The error ε, strictly between 0 and 1.
    delta : number
        The failure probability δ, strictly between 0 and 1.

    Returns
    -------
    int
        The least m ≥ 8/ε with 2 S_d(2m) 2^(-εm/2) ≤ δ.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> sample_size(10, "0.1", "0.05")
    2075
    """
    d, eps, delta = parse_dimension(d), as_probability(eps, "eps"), as_probability(delta, "delta")
    return find_least_integer(lambda m: _is_consistent_sample_sufficient(d, m, eps, delta), d)


def error_bound(d: int, m: int, delta: object) -> Fraction:
    """Bound the error of every consistent predictor on m noise-free examples: the inverse of `sample_size`.

    Parameters
    ----------
    d : int
        An upper bound on the VC dimension of the class.
    m : int
        The number of examples.
    delta : number
        The failure probability δ, strictly between 0 and 1.

    Returns
    -------
    Fraction
        The least ε for which m examples suffice. Rounded up to nine significant digits; 1 is vacuous.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> error_bound(10, 2075, "0.05") <= Fraction(1, 10) < error_bound(10, 2074, "0.05")
    True
    """
    d, m, delta = parse_dimension(d), parse_example_count(m), as_probability(delta, "delta")
    return to_fraction(find_least_decimal(lambda eps: _is_consistent_sample_sufficient(d, m, eps, delta)))


def agnostic_sample_size(d: int, eps: object, delta: object) -> int:
    """Compute how many examples, noisy or not, give `l1` error at most opt + ε, with confidence 1 - δ.

    Parameters
    ----------
    d : int
        An upper bound on the VC dimension of the class.
    eps : number
        The error ε, strictly between 0 and 1.
    delta : number
        The failure probability δ, strictly between 0 and 1.

    Returns
    -------
    int
        The least m with 4 S_d(2m) e^(-mε²/32) ≤ δ, which is m_UC(d, ε/2, δ) in proofs/proofs.tex.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> agnostic_sample_size(10, "0.1", "0.05")
    400700
    """
    d, alpha, delta = parse_dimension(d), as_probability(eps, "eps") / 2, as_probability(delta, "delta")
    return find_least_integer(lambda m: _is_uniform_sample_sufficient(d, m, alpha, delta), d)


def deviation_bound(d: int, m: int, delta: object) -> Fraction:
    """Bound the difference α between true and training error, for all predictors of a class at once.

    The error of `l1` is within 2α of that of the best task.

    Parameters
    ----------
    d : int
        An upper bound on the VC dimension of the class.
    m : int
        The number of examples.
    delta : number
        The failure probability δ, strictly between 0 and 1.

    Returns
    -------
    Fraction
        The least α with 4 S_d(2m) e^(-mα²/8) ≤ δ. Rounded up to nine significant digits; 1 is vacuous.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> deviation_bound(10, 5, "0.05")
    Fraction(1, 1)
    """
    d, m, delta = parse_dimension(d), parse_example_count(m), as_probability(delta, "delta")
    return to_fraction(find_least_decimal(lambda alpha: _is_uniform_sample_sufficient(d, m, alpha, delta)))


def _is_consistent_sample_sufficient(d: int, m: int, eps: fmpq, delta: fmpq) -> bool:
    return m * eps >= 8 and _is_growth_at_most(d, m, lambda: arb(delta / 2) * arb(2) ** arb(eps * m / 2))


def _is_uniform_sample_sufficient(d: int, m: int, alpha: fmpq, delta: fmpq) -> bool:
    return _is_growth_at_most(d, m, lambda: arb(delta / 4) * arb(m * alpha**2 / 8).exp())


def _is_growth_at_most(d: int, m: int, limit: Callable[[], arb]) -> bool:
    """S_d(2m) is 4^m Pr[Bin(2m, 1/2) ≤ d]. For m ≤ d that is at least 4^m / 2, which is past both limits."""
    return m > d and decide_with_adaptive_precision(
        lambda: decide_tail_at_most(d, 2 * m, fmpq(1, 2), limit() / arb(4) ** m), m
    )
