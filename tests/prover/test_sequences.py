"""Induction by name, and claims about sequences."""

import pytest
from sympy import Abs, Eq, Function, IndexedBase, Or, Piecewise, Product, Sum, log, sqrt, symbols

import ctxverify as cv

n, j = symbols("n j", integer=True, nonnegative=True)
m = symbols("m", integer=True)
q = symbols("q")
a, b = IndexedBase("a"), IndexedBase("b")
s, t, r = symbols("s t r", cls=Function)
TERNARY = [Or(Eq(a[j], -1), Eq(a[j], 0), Eq(a[j], 1)), Or(Eq(b[j], -1), Eq(b[j], 1))]


def count_agreements(index):
    return Piecewise((1, Eq(a[index], b[index])), (0, True))


def test_induction_needs_the_base_case():
    result = cv.prove_by_induction(Eq(Sum(2 * j, (j, 1, n)), n * (n + 1) + 1), n, time_limit=None)
    assert result.counterexample == {n: 0}


def test_induction_needs_the_step():
    assert cv.prove_by_induction(2**m >= m**2, m, start=0, time_limit=None).counterexample == {m: 3}
    result = cv.prove_by_induction(2**m >= m**2, m, start=4, time_limit=None)
    assert result and "induction on m from 4" in str(result)


def test_induction_with_upper_bound_and_symbolic_start():
    assert cv.prove_by_induction(Sum(1 / j, (j, n + 1, m)) <= log(m / n), m, [n >= 1, m <= 10 * n], None, start=n)


@pytest.mark.parametrize(("variable", "start"), [(q, 0), (n + 1, 0), (n, q), (n, n), (n, 0.5)])
def test_induction_rejects_non_integer_variable_or_start(variable, start):
    with pytest.raises(cv.InputError, match="must be"):
        cv.prove_by_induction(q >= n, variable, start=start)


def test_one_more_coordinate_with_sums():
    def add_up(term):
        return Sum(term, (j, 1, n))

    product, agreements, support = add_up(a[j] * b[j]), add_up(count_agreements(j)), add_up(Abs(a[j]))
    assert cv.prove_by_induction(Eq(product, 2 * agreements - support), n, time_limit=None, for_all={j: TERNARY})
    result = cv.prove_by_induction(Eq(product, 2 * agreements - n), n, time_limit=None, for_all={j: TERNARY})
    assert (result.counterexample[n], result.counterexample[a[1]]) == (1, 0)


def test_one_more_coordinate_with_recurrences():
    steps = [Eq(s(j + 1), s(j) + a[j] * b[j]), Eq(t(j + 1), t(j) + count_agreements(j)), Eq(r(j + 1), r(j) + a[j] ** 2)]
    arguments = {"assumptions": [Eq(f(0), 0) for f in (s, t, r)], "for_all": {j: steps + TERNARY}, "time_limit": None}
    assert cv.prove_by_induction(Eq(s(n), 2 * t(n) - r(n)), n, **arguments)
    assert cv.prove_by_induction(Eq(s(n), 2 * t(n) - n), n, **arguments).counterexample[a[0]] == 0


def test_linear_convergence():
    contraction = {j: [s(j + 1) <= q * s(j)]}
    assert cv.prove(s(n) <= q**n * s(0), [q >= 0], None, for_all=contraction)


def test_ordinary_assumption_is_about_one_entry():
    assert not cv.prove(Sum(a[j], (j, 1, n)) >= 0, [a[j] >= 0], None)
    assert cv.prove(Sum(a[j], (j, 1, n)) >= 0, time_limit=None, for_all={j: [a[j] >= 0]})


def test_declared_assumptions_of_sequence_apply_to_each_entry():
    weight = IndexedBase("w", positive=True)
    assert cv.prove(Product(1 + weight[j], (j, 1, n)) >= 1 + Sum(weight[j], (j, 1, n)), time_limit=None)
    assert cv.prove(Sum(weight[j], (j, 1, n)) >= n, time_limit=None).counterexample[weight[1]] > 0


def test_cauchy_schwarz():
    assert cv.prove(Sum(a[j], (j, 1, n)) <= sqrt(n * Sum(a[j] ** 2, (j, 1, n))), time_limit=None)


def test_finite_counterexample_that_does_not_extend_is_not_reported():
    # s(0) = 0 satisfies the first 50 instances, but no whole sequence starts with it.
    result = cv.prove(
        s(0) > 0, time_limit=None, for_all={j: [Eq(s(j + 1), s(j)), s(j) >= Piecewise((1, j > 50), (0, True))]}
    )
    assert result.status != "refuted"


def test_reports_contradictory_recurrence():
    result = cv.prove(s(n) > 5, [Eq(s(0), 0)], None, for_all={j: [s(j) >= 1]})
    assert result.reason == "the assumptions are contradictory"
