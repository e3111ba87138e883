"""Each tactic proves a true claim, and cannot start a proof of false ones that miss a constant or a side condition."""

from unittest.mock import patch

import pytest
from sympy import (
    Abs,
    E,
    Eq,
    Function,
    IndexedBase,
    Mod,
    Ne,
    Rational,
    Sum,
    binomial,
    ceiling,
    exp,
    factorial,
    log,
    pi,
    sqrt,
    symbols,
)

import ctxverify as cv
from ctxverify.prover.context import Context, Session
from ctxverify.prover.goals import Goal
from ctxverify.prover.problem import Problem, Statement
from ctxverify.prover.search import TACTIC_DELAYS, Search
from ctxverify.prover.tactics.simplification import simplify_goal

x, y = symbols("x y")
n, k, j, i = symbols("n k j i", integer=True, nonnegative=True)
a, b, f = IndexedBase("a"), IndexedBase("b", positive=True), Function("f")
TINY = Rational(1, 1000)
UNIT = [x >= 0, x <= 1]
TRUE_CLAIM_WORK = 300_000
FALSE_CLAIM_WORK = 6000


class Case:
    """Each claim is a list: the conclusion, and then the assumptions."""

    def __init__(self, true_claim, *false_claims):
        self.true_claim, self.false_claims = true_claim, false_claims


def add_up(body, start=1, end=n):
    return Sum(body, (j, start, end))


CASES = {
    "close_by_algebra": Case([x * y <= x**2 + y**2], [x * y < x**2 + y**2], [sqrt(x**2 + y**2) <= x + y]),
    "close_by_signs": Case([exp(x) <= exp(y), x <= y], [exp(x) < exp(y), x <= y]),
    "close_by_tangents": Case([1 + x <= exp(x)], [1 + x < exp(x)]),
    "close_by_curvature": Case([1 + x + x**2 / 2 <= exp(x), x >= 0], [1 + x + x**2 / 2 <= exp(x)]),
    "close_by_refinement": Case([exp(x) >= 5 * x - 4], [exp(x) >= 5 * x - 3]),
    "cancel_factors": Case([1 / x <= 1, x >= 1], [1 / x <= 1, x < 1, Ne(x, 0)], [x**2 * y > 0, y > 0]),
    "take_logarithms": Case(
        [exp(x) * y >= 1, y > 0, x >= -log(y)], [exp(x) <= y, x <= 0], [sqrt(x) <= y, x >= 0, x <= y**2]
    ),
    "eliminate_by_hypothesis": Case(
        [y * exp(x) >= 2 * y, exp(x) >= 2 + y, y >= 0], [y * exp(x) >= 2 * y, exp(x) >= 3 + y]
    ),
    "change_variable": Case([log(1 + 1 / x) >= 1 / (1 + x), x > 0], [log(1 + 1 / x) >= 1 / x, x > 0]),
    "generalize_atoms": Case([f(x) + 1 <= exp(f(x))], [f(x) + 1 <= exp(f(y))]),
    "instantiate_hypotheses": Case([b[n] + 1 / b[n] >= 2], [b[n] + 1 / b[k] >= 2]),
    "split_cases": Case([Abs(x) <= exp(x) + exp(-x)], [Abs(x) <= exp(x)], [x**n > 0, x >= 0]),
    "split_equation": Case([Ne(exp(x), x)], [Ne(exp(x), x + 1)], [Eq(exp(x), x + 1)]),
    "split_residues": Case([Mod(n**2, 4) <= 1], [Mod(n**2, 4) <= 0], [Mod(n, 4) <= 2]),
    "generalize_floors": Case([ceiling(x) < 2 * x, x >= 1], [ceiling(x) < 2 * x, 2 * x >= 1]),
    "enumerate_integers": Case(
        [2**n <= n**2, n >= 2, n <= 4], [2**n <= n**2, n >= 2, n <= 5], [2**n <= n**2, n >= 1, n <= 4]
    ),
    "separate_least_value": Case([2**n >= n + 1], [2**n >= n + 2, n >= 1]),
    "separate_small_values": Case([2**n + 1 >= n**2], [2**n >= n**2]),
    "relax_integers": Case([log(n) <= n - 1, n >= 1], [log(n) < n - 1, n >= 1]),
    "apply_derivative_test": Case(
        [x * log(x) >= x - 1, x > 0],
        [x * log(x) > x - 1, x > 0],
        [-1 / x >= 1, x >= -1, Ne(x, 0)],  # increasing on each side of a pole
        [x * log(x) <= -TINY, x > 0, 4 * x <= 1],  # a limit at an open endpoint
        [log(x) >= 0, x > 0],
    ),
    "apply_concavity": Case(
        [exp(x) <= 1 + (E - 1) * x, *UNIT],
        [exp(x) <= 1 + (E - 1 - TINY) * x, *UNIT],
        [2 - 1 / x**2 >= 0, x >= -1, x <= 1, Ne(x, 0)],
    ),
    "split_on_coefficients": Case([x * log(1 + x) >= 0, x > -1], [x * log(1 + x) > 0, x > -1]),
    "bisect_domain": Case(
        [x * exp(-3 * x) <= Rational(123, 1000), *UNIT], [x * exp(-3 * x) <= Rational(122, 1000), *UNIT]
    ),
    "split_off_tail": Case([exp(x) >= x**2, x >= 0], [exp(x) >= 2 * x**2, x >= 0]),
    "apply_induction": Case([factorial(n) >= 2**n, n >= 4], [factorial(n) >= 2**n, n >= 3], [factorial(n) <= 2**n]),
    "strengthen_by_tail": Case([add_up(1 / j**2) <= 2, n >= 1], [add_up(1 / j**2) <= Rational(3, 2), n >= 1]),
    "apply_integral_test": Case(
        [add_up(1 / j) >= log(n + 1)], [add_up(1 / j) <= log(n + 1) + TINY], [add_up(sqrt(j)) <= 2 * n * sqrt(n) / 3]
    ),
    "compare_termwise": Case(
        [add_up(a[j] ** 2) >= add_up(2 * a[j]) - n], [add_up(b[j]) > 0], [add_up(a[j] ** 2) >= add_up(a[j])]
    ),
    "introduce_assumed_sums": Case(
        [add_up(b[j] * exp(b[j])) >= 1, add_up(b[j]) >= 1], [add_up(b[j] * exp(b[j])) >= 1, add_up(b[j]) <= 1]
    ),
    "reindex_sums": Case([Eq(add_up(a[n - j], 0), add_up(a[j], 0))], [Eq(add_up(a[n - j]), add_up(a[j]))]),
    "exchange_sums": Case(
        [Eq(add_up(Sum(a[i, j], (i, 1, k))), Sum(add_up(a[i, j]), (i, 1, k)))],
        [Eq(add_up(Sum(a[i, j], (i, 1, k))), Sum(add_up(a[j, i]), (i, 1, k)))],
    ),
    "expand_binomials": Case([Eq(binomial(n, k), binomial(n, n - k))], [binomial(n, k) >= 1]),
    "apply_known_bounds": Case(
        [add_up(binomial(n, j), 0, k) <= (E * n / k) ** k, k >= 1, k <= n],
        [add_up(binomial(n, j), 0, k) <= (E * n / k) ** k, k >= 1, n >= 1],
        [add_up(x**j / factorial(j), 0) <= exp(x)],
        [add_up(1 / j**2) <= pi**2 / 7],
        [factorial(n) <= sqrt(2 * pi * n) * (n / E) ** n, n >= 1],
    ),
}
TACTICS = {tactic.__name__: tactic for tactic in TACTIC_DELAYS}


def search_from_tactic(name, claim, max_work):
    """Return a derivation whose first step, after the rewriting that keeps the goal's shape, is the tactic's."""
    with Session() as session:
        problem = Problem(Statement.parse(claim[0], claim[1:], None))
        goal = Goal.create(problem.hypotheses, problem.claim)
        while (step := simplify_goal(goal, session.get_context(goal.hypotheses))) and step.rule == "rewriting":
            [goal] = step.subgoals
        steps = list(TACTICS[name](goal, session.get_context(goal.hypotheses)))
        return Search(session, goal, steps).run(max_work)


def test_each_tactic_has_a_case():
    assert CASES.keys() == TACTICS.keys()


@pytest.mark.parametrize("name", CASES)
def test_tactic_proves_true_claim(name):
    assert search_from_tactic(name, CASES[name].true_claim, TRUE_CLAIM_WORK)


@pytest.mark.parametrize("name", CASES)
def test_tactic_proves_no_false_claim_without_pruning(name):
    for claim in CASES[name].false_claims:
        assert cv.prove(claim[0], claim[1:], time_limit=None).status == "refuted", claim
        with patch.object(Context, "iterate_samples", return_value=[]):
            assert search_from_tactic(name, claim, FALSE_CLAIM_WORK) is None, claim
