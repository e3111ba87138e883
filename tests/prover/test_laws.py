"""Each trusted law and rewrite, checked in ball arithmetic at seeded points."""

import inspect
from fractions import Fraction
from itertools import product
from math import comb, factorial
from random import Random

import pytest
import sympy
from flint import arb, fmpq
from prover import random_claims

from ctxverify.prover import laws
from ctxverify.prover.context import Session
from ctxverify.prover.counterexamples import create_point
from ctxverify.prover.goals import Goal
from ctxverify.prover.normalization import Normalizer
from ctxverify.prover.numerics.evaluation import to_fmpq, to_fraction
from ctxverify.prover.numerics.intervals import Box, Interval
from ctxverify.prover.symbolic.domains import (
    build_domain_condition,
    build_smoothness_condition,
    differentiate_term,
    is_differentiable,
)
from ctxverify.prover.symbolic.formulas import compare, conjoin
from ctxverify.prover.symbolic.functions import build_iterated, build_log, create_variable
from ctxverify.prover.symbolic.polynomials import factorize
from ctxverify.prover.symbolic.terms import build_exp, to_term
from ctxverify.prover.tactics.alignment import align_atoms
from ctxverify.prover.tactics.closing import build_linear_bounds
from ctxverify.prover.translation import Translator, UnsupportedError

VALUES = [
    Fraction(text) for text in ("-7", "-2", "-1", "-1/3", "0", "1/1000", "1/2", "999/1000", "1", "3/2", "2", "5", "40")
]
U, V, W = VARIABLES = [create_variable(name) for name in "uvw"]
N, K, J = (create_variable(name, is_integer=True) for name in "nkj")


def assert_never_false(formula, variables, values=VALUES):
    """Balls cannot confirm a tie between irrational values, so most points must be decided, not all."""
    truths = []
    for point in product(values, repeat=len(variables)):
        truths.append(create_point(dict(zip(variables, point, strict=True))).decide(formula))
        assert truths[-1] is not False, point
    assert truths.count(True) > len(truths) / 2


@pytest.mark.parametrize("law", laws.LAWS, ids=lambda law: law.__name__)
def test_law_holds(law):
    variables = VARIABLES[: len(inspect.signature(law).parameters)]
    assert_never_false(law(*(variable.term for variable in variables)), variables, VALUES[:: 1 + len(variables) // 3])


def test_law_check_rejects_a_false_law():
    with pytest.raises(AssertionError):
        assert_never_false(compare(build_exp(U.term), ">=", 1 + U.term + U.term**2 / 2), [U])


def test_conditional_law_holds():
    assert_never_false(laws.state_conditional_value(compare(U.term, ">"), U.term, V.term), [U, V])


def test_linearization_holds():
    centre = to_term(2)
    assert_never_false(conjoin(build_linear_bounds(build_exp(U.term).atom, centre, 7, 8)), [U])
    assert_never_false(
        conjoin(build_linear_bounds(build_log(U.term).atom, centre, Fraction(69, 100), Fraction(7, 10))), [U]
    )


def assert_bounded(value, bounds, point):
    lower, upper = ([create_point(point).evaluate(bound) for bound in side] for side in bounds)
    assert not any(bound > value for bound in lower) and not any(bound < value for bound in upper), point


def test_factorial_bounds_hold():
    for n in [*range(1, 30), 500]:
        assert_bounded(factorial(n), laws.build_factorial_bounds(N.term), {N: n})


def test_binomial_bounds_hold():
    bounds = laws.build_binomial_bounds(N.term, K.term)
    for n, k in product([*range(1, 14), 90], range(1, 14)):
        if k <= n:
            assert_bounded(comb(n, k), bounds, {N: n, K: k})


def test_binomial_tail_bound_holds():
    bound = laws.build_binomial_tail_bound(N.term, K.term, U.term, V.term)
    for n, k, ratio, tilt in product((0, 1, 7), range(9), VALUES[4::3], VALUES[5::2]):
        tail = sum(comb(n, j) * ratio**j for j in (range(k + 1) if tilt <= 1 else range(k, n + 1)))
        assert_bounded(to_fmpq(Fraction(tail)), ([], [bound]), {N: n, K: k, U: ratio, V: tilt})


def generate_defined_cases(count):
    """Yield (term, hypotheses, assignment, value) for random terms, with the value from the independent evaluator."""
    random = Random(0)
    symbols = [random_claims.x, random_claims.y, random_claims.n, random_claims.k]
    for _ in range(count):
        translator = Translator()
        try:
            source = random_claims.draw_term(random, symbols[:2], 3)
            if random.random() < 0.4:
                source = random_claims.draw_discrete_term(random) - random_claims.draw_discrete_term(random)
            term, _ = translator.translate_term(source, {})
        except UnsupportedError, TypeError, ValueError:  # sympy produced a complex or infinite value
            continue
        variables = [translator.translate_term(symbol, {})[0].atom for symbol in symbols]
        for point in random_claims.draw_points(random, symbols, 2):
            if random_claims.classify_point(sympy.Le(source, 0, evaluate=False), [], point) in ("true", "false"):
                assignment = dict(zip(variables, point.values(), strict=True))
                hypotheses = [
                    compare(v.term, random.choice([">", ">="]) if c > 0 else ">=" if c == 0 else "<")
                    for v, c in assignment.items()
                ]
                with random_claims.mpmath.workdps(60):
                    value = random_claims.convert_to_mpf(random_claims.evaluate_term(source, point))
                    yield term, hypotheses, assignment, Fraction(random_claims.mpmath.nstr(value, 50))


@pytest.fixture(scope="module")
def cases():
    return list(generate_defined_cases(160))


def assert_value(term, assignment, expected):
    value = create_point(assignment, precision=400).evaluate(term)
    assert value is not None, (assignment, expected)
    assert abs(to_fraction(value) - expected) <= (1 + abs(expected)) / 10**20, assignment


def test_translation_and_factorization_preserve_values(cases):
    assert len(cases) > 100
    for term, _, assignment, expected in cases:
        assert_value(term, assignment, expected)
        assert_value(factorize(term).expand(), assignment, expected)


def test_normalization_and_recurrences_preserve_values(cases):
    with Session() as session:
        for term, hypotheses, assignment, expected in cases:
            context = session.get_context(hypotheses)
            normalized = Normalizer(context).normalize(term)
            assert_value(normalized, assignment, expected)
            equation = align_atoms(Goal.create(hypotheses, compare(normalized, "==", W.term)), context).conclusion
            assert_value(equation.term / equation.term.coefficients[((W, 1),)], assignment | {W: expected}, Fraction(0))


def test_intervals_enclose_values(cases):
    for term, _, assignment, expected in cases:
        for ranges in (
            {v: Interval(c, c + 1, is_upper_open=True) for v, c in assignment.items()},
            {v: Interval(upper=c) for v, c in assignment.items()},
            {v: Interval(c, c) for v, c in assignment.items()},
        ):
            enclosure, tolerance = Box(ranges).enclose(term), (1 + abs(expected)) / 10**30
            assert enclosure.lower <= expected + tolerance and expected - tolerance <= enclosure.upper


def test_domain_conditions_hold_where_terms_are_defined(cases):
    for term, _, assignment, _ in cases:
        assert create_point(assignment).decide(build_domain_condition(term)) is not False


def test_derivatives_match_difference_quotients(cases):
    step, checked_count = Fraction(1, 10**45), 0
    for term, _, assignment, _ in cases:
        x = next(iter(assignment))
        if is_differentiable(term, x) and create_point(assignment).decide(build_smoothness_condition(term, x)):
            values = [
                create_point(assignment | {x: assignment[x] + offset}, 600).evaluate(term) for offset in (0, step)
            ]
            assert_value(
                differentiate_term(term, x), assignment, (to_fraction(values[1]) - to_fraction(values[0])) / step
            )
            checked_count += 1
    assert checked_count > 50


def test_long_sums_match_exact_values_and_detect_poles():
    def evaluate_sum(body):
        return create_point({N: 700}).evaluate(build_iterated("sum", J, body, to_term(1), N.term))

    assert evaluate_sum(1 / J.term).overlaps(arb(fmpq.harmonic(700)))
    assert evaluate_sum(build_log(J.term)).overlaps(arb(factorial(700)).log())
    assert evaluate_sum((J.term - 600) ** 3).contains(sum((j - 600) ** 3 for j in range(1, 701)))
    for undefined in (1 / (J.term - 600), build_exp(-((J.term - 600) ** -2)), (600 - J.term) ** Fraction(1, 2)):
        assert evaluate_sum(undefined) is None
