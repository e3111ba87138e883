"""The sample size m_VC and the risk rate, just as proofs/proofs.tex states them."""

from fractions import Fraction

from flint import arb, fmpq

from ctxverify.bounds.arguments import as_probability, parse_dimension, parse_example_count
from ctxverify.bounds.bisection import (
    decide_less_equal,
    decide_with_adaptive_precision,
    find_least_decimal,
    find_least_integer,
)
from ctxverify.linalg.rationals import parse_integer, to_fraction

C_B = 30


def paper_sample_size(d: int, eps: object, delta: object) -> int:
    """Compute m_VC of proofs/proofs.tex, where thm:lp has d = n + 1 and thm:regression has d = D + 1.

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
        ⌈C_B (d lg(2/ε) + lg(2/δ)) / ε⌉, with C_B = 30.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> paper_sample_size(10, "1/2", "1/2")
    1320
    """
    d, eps, delta = parse_dimension(d), as_probability(eps, "eps"), as_probability(delta, "delta")
    return find_least_integer(lambda m: _is_sample_sufficient(d, m, eps, delta))


def paper_error_bound(d: int, m: int, delta: object) -> Fraction:
    """Bound the error of a consistent predictor as proofs/proofs.tex does: the inverse of `paper_sample_size`.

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
        The least ε with m_VC(d, ε, δ) ≤ m. Rounded up to nine significant digits; 1 is vacuous.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> paper_error_bound(10, 1320, "1/2")
    Fraction(1, 2)
    """
    d, m, delta = parse_dimension(d), parse_example_count(m), as_probability(delta, "delta")
    return to_fraction(find_least_decimal(lambda eps: _is_sample_sufficient(d, m, eps, delta)))


def paper_risk_bound(n: int, m: int) -> Fraction:
    """Bound the noise-free risk of learner `lp`, by thm:lp in proofs/proofs.tex.

    Parameters
    ----------
    n : int
        The number of columns.
    m : int
        The number of examples.

    Returns
    -------
    Fraction
        (C_B (n + 2) lg(2m) + 1) / m, rounded up to nine significant digits. 1 or more is vacuous.

    Raises
    ------
    InputError
        If an argument is out of range.

    Examples
    --------
    >>> float(paper_risk_bound(2, 2**15))
    0.0586242676
    """
    n, m = parse_dimension(n, "n"), parse_example_count(parse_integer(m, "m", 1))

    def is_upper_bound(risk: fmpq) -> bool:
        return decide_with_adaptive_precision(
            lambda: decide_less_equal(C_B * (n + 2) * _compute_log2(fmpq(2 * m)) + 1, arb(risk * m)), m
        )

    return to_fraction(find_least_decimal(is_upper_bound, max_exponent=len(str(C_B * (n + 3)))))


def _is_sample_sufficient(d: int, m: int, eps: fmpq, delta: fmpq) -> bool:
    return decide_with_adaptive_precision(
        lambda: decide_less_equal(d * _compute_log2(2 / eps) + _compute_log2(2 / delta), arb(m * eps / C_B)), m
    )


def _compute_log2(value: fmpq) -> arb:
    """Return lg(value), exactly at powers of two, where the argument of the ceiling in m_VC can be an integer."""
    exponent = int(value.floor()).bit_length() - 1
    return exponent + arb(value / 2**exponent).log() / arb.const_log2()
