"""The public behaviour of `prove`: verdicts, evidence, definedness and input validation."""

from fractions import Fraction

import pytest
import sympy
from sympy import (
    Abs,
    And,
    E,
    Eq,
    Implies,
    Le,
    Max,
    Min,
    Mul,
    Ne,
    Not,
    Or,
    Piecewise,
    Pow,
    Product,
    Rational,
    Sum,
    Symbol,
    binomial,
    ceiling,
    exp,
    factorial,
    floor,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)

import ctxverify as cv
from ctxverify._util.proof_events import observe_proofs

x, y, p, q = symbols("x y p q")
n, k, j, i = symbols("n k j i", integer=True)
HALF = Rational(1, 2)


def decide(claim, assumptions=()):
    return cv.prove(claim, assumptions, time_limit=None)


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        (2 * x * y <= x**2 + y**2, []),
        (sqrt(x + y) <= sqrt(x) + sqrt(y), [x >= 0, y >= 0]),
        (Abs(Max(x, 0) - Max(y, 0)) <= Abs(x - y), []),
        (Eq(Min(x, y) + Max(x, y), x + y), []),
        (Eq(floor(n / 2) + ceiling(n / 2), n), []),
        (Piecewise((log(x), x > 0), (x - 1, True)) < x, []),
        (Implies(x > 0, log(x) < x), []),
        (Or(x <= 0, And(log(x) < x, Not(exp(x) < 1))), []),
        (Ne(exp(x), x), []),
        (Le(pi**E, E**pi, evaluate=False), []),
        ((1 + x / n) ** n <= exp(x), [n >= 1, x >= 0]),
        (exp(x) <= 1 + x + x**2, [x <= Rational(179, 100)]),
        (exp(p * x) <= 1 - p + p * exp(x), [p >= 0, p <= 1]),
        (p * log(p / q) >= p - q, [p > 0, q > 0]),
        (x * exp(-y * n) <= q, [x > 0, q > 0, y > 0, n >= log(x / q) / y]),
        (Eq(Sum(j**3, (j, 1, n)), Sum(j, (j, 1, n)) ** 2), [n >= 0]),
        (Eq(Sum(j * binomial(n, j), (j, 0, n)), n * 2 ** (n - 1)), [n >= 0]),
        (Sum(1 / sqrt(j), (j, 1, n)) <= 2 * sqrt(n), [n >= 0]),
        (Eq(Product(1 + 1 / j, (j, 1, n)), n + 1), [n >= 0]),
        (factorial(n) >= 2 ** (n - 1), [n >= 1]),
        (Eq(binomial(n, k), binomial(n, n - k)), [n >= 0]),
        (x < HALF + 1, [Eq(x**2, 2)]),
        (x > 0, [Eq(x + exp(x), 2)]),
        (Sum(sympy.IndexedBase("a")[sympy.Idx("m")] ** 2, (sympy.Idx("m"), 1, n)) >= -n, [n >= 0]),
    ],
    ids=str,
)
def test_proves_true_claim(claim, assumptions):
    result = decide(claim, assumptions)
    assert result.status == "proved", result
    assert result and result.counterexample is None and "by " in str(result)


@pytest.mark.parametrize(
    ("claim", "assumptions"),
    [
        (x**2 >= x, []),
        (1 + x < exp(x), []),
        (log(x * y) < log(x) + log(y), [x > 0, y > 0]),
        (exp(x) <= 1 + x + x**2, [x <= Rational(9, 5)]),
        ((x - Rational(1234567, 1000)) ** 2 > 0, []),
        (log(x) <= 25, [x > 0]),
        (exp(x) >= 1 + x + Rational(1, 10**40), []),
        (Eq(sqrt(x**2), x), []),
        (2**n >= n**2, [n >= 1]),
        (Sum(1 / j, (j, 1, n)) <= 5, [n >= 1]),
        (Implies(x > y, x**2 > y**2), []),
    ],
    ids=str,
)
def test_refutes_false_claim_with_point_that_sympy_confirms(claim, assumptions):
    result = decide(claim, assumptions)
    assert result.status == "refuted" and not result
    assert all(isinstance(value, Fraction) for value in result.counterexample.values())
    point = {symbol: Rational(value) for symbol, value in result.counterexample.items()}
    assert And(*assumptions).subs(point) is sympy.true
    assert claim.subs(point).doit() is sympy.false


def test_reports_both_sides_exactly_or_as_balls():
    result = decide(x >= 2 * E * log(x), [Eq(x, 14)])
    left, right = result.sides
    assert left == 14 and isinstance(left, Fraction)
    assert 14.3473 < right < 14.3475 and right.rad() < 1e-30
    assert "x = 14" in repr(result)


def test_counterexample_omits_symbol_with_irrational_defined_value():
    result = decide(y <= 1, [x >= 3, Eq(y, log(x))])
    assert result.counterexample == {x: 3}


@pytest.mark.parametrize(
    ("claim", "assumptions", "source"),
    [
        (log(x) <= x, [x >= 0], log(x)),
        (sqrt(x) <= x**2 + 1, [], sqrt(x)),
        (1 / x**2 >= -1, [], 1 / x**2),
        (Eq(Mul(x, Pow(x, -1), evaluate=False), 1, evaluate=False), [], 1 / x),
        (Eq(exp(log(x), evaluate=False), x, evaluate=False), [], log(x)),
        (Abs(x) ** y >= -1, [], Abs(x) ** y),
        (x ** Rational(1, 3) <= x**2 + 1, [], x ** Rational(1, 3)),
        (Piecewise((x, x > 0)) >= -1, [], Piecewise((x, x > 0))),
        (factorial(n) >= -(n**2), [], factorial(n)),
        (Sum(1 / j**2, (j, 0, n)) >= -n, [n >= 0], 1 / j**2),
        (Le(Sum(j**2, (j, 3, n)), n**3 + 9, evaluate=False), [n >= 0], Sum(j**2, (j, 3, n))),
        (x > -1, [sqrt(x) <= 2], sqrt(x)),
    ],
    ids=str,
)
def test_claim_undefined_on_its_domain_is_undecided(claim, assumptions, source):
    result = decide(claim, assumptions)
    assert result.status == "undecided"
    assert "is undefined at" in result.reason and str(source) in result.reason
    assert claim.free_symbols <= result.undefined_at.keys()


def test_unevaluated_division_by_zero_is_reported_and_printed():
    claim = Le(sympy.Add(x, Pow(0, -1, evaluate=False), evaluate=False), x + 1, evaluate=False)
    with observe_proofs(lambda event: None), pytest.raises(cv.Undecided, match="undefined"):
        bool(decide(claim))


def test_zero_to_the_zero_is_one():
    assert decide(x**n <= 1, [x >= 0, x <= 1, n >= 0])
    assert decide(x**n < 1, [Eq(x, 0), n >= 0]).counterexample == {n: 0, x: 0}


def test_negative_base_with_integer_exponent():
    assert decide(x**n >= 0, [n >= 1]).counterexample == {n: 1, x: -1}


def test_empty_sum_has_no_closed_form_error():
    claim = Eq(Sum(binomial(n, j), (j, 0, n)), 2**n)
    assert decide(claim, [n >= -1]).counterexample == {n: -1}


def test_sum_index_is_distinct_from_free_symbol_of_same_name():
    assert decide(Eq(Sum(j, (j, 1, j)), j * (j + 1) / 2), [j >= 0])
    assert decide(Eq(Sum(Sum(j, (i, 1, j)), (j, 1, n)), Sum(i**2, (i, 1, n))), [n >= 0])
    assert not decide(Sum(j, (j, 1, n)) <= n * j, [n >= 0, j >= 1])


@pytest.mark.parametrize(
    ("facts", "implied", "not_implied"),
    [
        ({"positive": True}, lambda s: s > 0, lambda s: s >= 1),
        ({"positive": True, "integer": True}, lambda s: s >= 1, lambda s: s > 1),
        ({"nonnegative": True}, lambda s: s >= 0, lambda s: s > 0),
        ({"positive": False}, lambda s: s <= 0, lambda s: s < 0),
        ({"nonzero": True}, lambda s: s**2 > 0, lambda s: s > 0),
        ({"odd": True}, lambda s: s**2 >= 1, lambda s: s**2 > 1),
        ({"even": True, "positive": True}, lambda s: s >= 2, lambda s: s > 2),
        ({"integer": False}, lambda s: floor(s) < s, lambda s: s > 0),
        ({"prime": True}, lambda s: s >= 1, lambda s: s >= 3),
    ],
)
def test_respects_declared_assumptions(facts, implied, not_implied):
    symbol = Symbol("x", **facts)
    with_plain_symbol = implied(x), not_implied(x)
    true_claim, false_claim = (c.func(*(a.subs(x, symbol) for a in c.args), evaluate=False) for c in with_plain_symbol)
    assert decide(true_claim)
    value = Rational(decide(false_claim).counterexample[symbol])
    assert all(getattr(value, f"is_{name}") == fact for name, fact in facts.items())


@pytest.mark.parametrize(
    "assumptions",
    [[x > 1, x < 0], [exp(x) <= x], [n > 0, n < 1], [Eq(2 * n, 2 * k + 1)], [sympy.false], [y > 0, log(y) > y]],
    ids=str,
)
def test_reports_contradictory_assumptions(assumptions):
    assert decide(x > 5, assumptions).reason == "the assumptions are contradictory"


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        (sympy.sin(x) <= 2, "sin"),
        (Sum(x / j**2, (j, 1, oo)) <= 2, "finite limits"),
        (Le(x, oo, evaluate=False), "oo"),
        (Eq(sympy.I * x, 1), "I"),
        (sympy.Integral(x, (x, 0, y)) >= 0, "Integral"),
    ],
    ids=str,
)
def test_unsupported_claim_is_undecided_and_raises_in_boolean_context(claim, expected):
    result = decide(claim)
    assert result.status == "undecided" and expected in result.reason
    with pytest.raises(cv.Undecided, match=expected):
        bool(result)


def test_claim_that_sympy_has_evaluated():
    assert "sympy evaluated" in str(decide(sympy.true))
    assert decide(sympy.false, [x >= 2]).counterexample == {x: 2}
    assert decide(sympy.true, [x > 1, x < 0]).status == "undecided"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((x == x + 0,), "sympy.Eq"),
        ((x > 0, [x == 1]), r"assumptions\[0\] is the Python bool False"),
        (("x > 0",), "must be a sympy relation"),
        ((x + 1,), "must be a sympy relation"),
        ((x > 0, "x > 1"), "must be a sympy relation"),
        ((x <= 0.25,), r"sympy.Rational\('0.25'\)"),
        ((x > 0, [x ** (1 / 2) > 1]), "float 0.5"),
        ((x > Symbol("x", positive=True),), "two symbols"),
        ((Eq(Symbol("z", imaginary=True) ** 2, x),), "finite real"),
        ((x > 0, [], -1), "time limit"),
    ],
)
def test_rejects_invalid_input(arguments, message):
    with pytest.raises(cv.InputError, match=message):
        cv.prove(*arguments)


def test_rejects_deep_nesting():
    term = x
    for _ in range(70):
        term = exp(term, evaluate=False)
    with pytest.raises(cv.InputError, match="nested more than 60"):
        cv.prove(Le(x, term, evaluate=False))


def test_accepts_one_assumption_or_a_generator():
    assert decide(x > 0, x > 1)
    assert decide(x > 0, (x > bound for bound in (1, 2)))


def test_publishes_one_event_per_call_with_all_assumptions():
    size, events = Symbol("N", integer=True, positive=True), []
    with observe_proofs(events.append):
        decide((1 + x / size) ** size <= exp(x), [x >= 0])
        decide(x**2 >= x)
        decide(sympy.sin(x) <= 2)
    assert [event.status for event in events] == ["proved", "refuted", "undecided"]
    assert events[0].text == "(1 + x/N)**N <= exp(x), given N positive integer; x >= 0"
    assert r"x \geq 0" in events[0].latex and "positive integer" in events[0].latex
    assert events[1].counterexample == (("x", "1/2"),)
