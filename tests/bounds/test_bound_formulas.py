"""Each bound against its definition, in exact integers or in mpmath: safe, and tight to one part in 10^7."""

import math
from fractions import Fraction
from itertools import product

import flint
import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta

import ctxverify as cv

SHRINK_FACTOR = 1 - Fraction(1, 10**7)
TINY = Fraction(1, 10**30)
probabilities = st.sampled_from([TINY, Fraction(1, 20), Fraction(1, 3), Fraction(1, 2), Fraction(9, 10), 1 - TINY])
dimensions = st.sampled_from([0, 1, 2, 10, 45])
mp = mpmath.mp.clone()
mp.dps = 150


def to_mpf(value):
    return mp.mpf(value.numerator) / value.denominator


def compute_tail(k, m, p):
    numerator, denominator = p.as_integer_ratio()
    return Fraction(
        sum(math.comb(m, j) * numerator**j * (denominator - numerator) ** (m - j) for j in range(k + 1)), denominator**m
    )


def compute_growth(d, m):
    term = total = 1
    for j in range(d):
        term = term * (2 * m - j) // (j + 1)
        total += term
    return total


def is_consistent_sufficient(d, m, eps, delta):
    return m * eps >= 8 and 2 * compute_growth(d, m) * mp.power(2, to_mpf(-eps * m / 2)) <= to_mpf(delta)


def is_uniform_sufficient(d, m, alpha, delta):
    return 4 * compute_growth(d, m) * mp.exp(to_mpf(-m * alpha**2 / 8)) <= to_mpf(delta)


def is_paper_sufficient(d, m, eps, delta):
    required = 30 * (d * mp.log(to_mpf(2 / eps), 2) + mp.log(to_mpf(2 / delta), 2))
    return required <= to_mpf(m * eps) + mp.mpf(10) ** -100  # a tie counts


@given(st.integers(1, 120), st.data(), probabilities, st.sampled_from([0, 1, 30]))
def test_holdout_and_occam_against_exact_sums(m, data, delta, n):
    k = data.draw(st.integers(0, m - 1))
    bound = cv.occam_bound(k, m, n, delta) if n else cv.holdout_bound(k, m, delta)
    assert compute_tail(k, m, bound) <= delta / 2**n < compute_tail(k, m, bound * SHRINK_FACTOR)


@pytest.mark.parametrize(("k", "m"), [(0, 10**6), (1001, 2500), (10**4, 10**6), (500_000, 10**6), (999_990, 10**6)])
@pytest.mark.parametrize("delta", [1e-30, 0.05, 0.9])
def test_large_holdout_sets_against_the_beta_quantile(k, m, delta):
    assert -1e-11 < cv.holdout_bound(k, m, delta) / beta.isf(delta, k + 1, m - k) - 1 < 1e-7


def test_holdout_bound_is_vacuous_without_correct_answers():
    assert cv.holdout_bound(0, 0, "0.05") == cv.holdout_bound(7, 7, "0.05") == 1


@given(dimensions, probabilities, probabilities)
def test_sample_sizes_are_the_least_that_suffice(d, eps, delta):
    for size, is_sufficient in [
        (cv.sample_size, lambda m: is_consistent_sufficient(d, m, eps, delta)),
        (cv.agnostic_sample_size, lambda m: is_uniform_sufficient(d, m, eps / 2, delta)),
        (cv.paper_sample_size, lambda m: is_paper_sufficient(d, m, eps, delta)),
        (cv.occam_sample_size, lambda m: 2**d * to_mpf(1 - eps) ** m <= to_mpf(delta) * (1 + mp.mpf(10) ** -100)),
    ]:
        m = size(d, eps, delta)
        assert is_sufficient(m) and not is_sufficient(m - 1), size


@given(dimensions, st.sampled_from([0, 1, 9, 100, 5000, 10**6, 10**40]), probabilities)
def test_error_bounds_are_safe_and_tight(d, m, delta):
    for bound, is_sufficient in [
        (cv.error_bound, is_consistent_sufficient),
        (cv.deviation_bound, is_uniform_sufficient),
        (cv.paper_error_bound, is_paper_sufficient),
    ]:
        eps = bound(d, m, delta)
        assert eps == 1 or is_sufficient(d, m, eps, delta), bound
        assert not is_sufficient(d, m, eps * SHRINK_FACTOR, delta), bound


def test_sample_size_is_minimal_for_large_dimension():
    eps, delta = Fraction(1, 10), Fraction(1, 20)
    m = cv.sample_size(1500, eps, delta)
    assert is_consistent_sufficient(1500, m, eps, delta) and not is_consistent_sufficient(1500, m - 1, eps, delta)


def test_equality_counts_as_sufficient():
    delta = Fraction(2 * compute_growth(2, 64), 2**16)  # the failure probability at m = 64 and ε = 1/2
    assert cv.sample_size(2, "1/2", delta) == 64
    assert cv.sample_size(2, "1/2", delta - TINY) == 65
    assert cv.holdout_bound(1, 3, compute_tail(1, 3, Fraction(7, 10))) == Fraction(7, 10)
    assert cv.occam_sample_size(0, "0.1", "0.81") == 2


def test_paper_risk_bound_matches_formula():
    for n, m in product([0, 1, 30, 10**9], [1, 3, 2**17, 10**30]):
        rate, bound = (30 * (n + 2) * mp.log(2 * m, 2) + 1) / m, cv.paper_risk_bound(n, m)
        assert to_mpf(bound * SHRINK_FACTOR) < rate <= to_mpf(bound) * (1 + mp.mpf(10) ** -100)


@pytest.mark.parametrize("delta", [0.1, 0.3])
def test_a_float_is_safe_as_a_double_and_as_a_decimal(delta):
    m = cv.agnostic_sample_size(3, TINY, delta)
    assert all(is_uniform_sufficient(3, m, TINY / 2, reading) for reading in (Fraction(delta), Fraction(str(delta))))


def test_flints_precision_is_neither_used_nor_changed():
    expected = cv.sample_size(7, TINY, TINY)
    with flint.ctx.workprec(5):
        assert cv.sample_size(7, TINY, TINY) == expected
        with pytest.raises(cv.Undecided), cv.time_limit(0.002):
            cv.holdout_bound(10**8, 10**9, "0.05")
        assert flint.ctx.prec == 5


@pytest.mark.parametrize("bad", [0, 1, -0.1, "3/2", "nan", float("inf"), None, "1e-101"])
def test_eps_and_delta_must_be_probabilities(bad):
    for call in (cv.sample_size, cv.agnostic_sample_size, cv.paper_sample_size, cv.occam_sample_size):
        with pytest.raises(cv.InputError, match="eps"):
            call(3, bad, "0.1")
    for call in (cv.holdout_bound, cv.error_bound, cv.deviation_bound, cv.paper_error_bound):
        with pytest.raises(cv.InputError, match="delta"):
            call(3, 10, bad)


@pytest.mark.parametrize(
    ("errors", "trials", "message"),
    [(4, 3, "cannot be"), (-1, 3, "whole"), (1, 2.5, "whole"), (10**9, 10**10, "limit"), (0, 10**401, "limit")],
    ids=lambda value: str(value)[:12],
)
def test_invalid_counts_are_rejected(errors, trials, message):
    with pytest.raises(cv.InputError, match=message):
        cv.holdout_bound(errors, trials, "0.05")
