"""`strategies.points`: each point is checked by sympy's own substitution."""

from fractions import Fraction

import pytest
from hypothesis import find, given, settings
from sympy import Abs, Eq, Function, Ne, Or, Rational, Symbol, exp, log, sin, sqrt, symbols

import ctxverify as cv
from ctxverify import strategies

x, y, z = symbols("x y z", real=True)
m, n = symbols("m n", integer=True)
TINY = Rational(1, 10**12)
REGIONS = {
    "triangle": [x > 0, y > 0, x + y < 1],
    "thin diagonal": [Abs(x - y) < TINY, Ne(x, y)],
    "small distant disc": [(x - 1000) ** 2 + (y + 77) ** 2 < TINY],
    "thin annulus": [x**2 + y**2 > 2, x**2 + y**2 < 2 + TINY],
    "narrow transcendental": [exp(x) > 2, exp(x) < 2 + TINY],
    "large sample size": [m >= 10**6 * log(m) / x, m > 2, x > 0, x < 1],
    "undefined outside": [log(x) + sqrt(y) < 1],
    "simplex": [Eq(x + y + z, 1), x > 0, y > 0, z > 0],
    "linear system": [Eq(x + y + z, 1), Eq(x - 2 * y + 5 * z, 7)],
    "hyperbola": [Eq(x * y, 3), x > 1],
    "circle": [Eq(x**2 + y**2, 1)],
    "integer equation": [Eq(97 * m + 89 * n, 1)],
    "disjunction": [Or(Eq(x, y + 1), Eq(x, -y)), y > 10**9],
}


def generate_points(strategy):
    points = []

    @settings(max_examples=40)
    @given(point=strategy)
    def record_point(point):
        points.append(point)

    record_point()
    return points


@pytest.mark.parametrize("name", REGIONS)
def test_points_satisfy_assumptions_and_vary(name):
    distinct_points = {tuple(point.items()) for point in generate_points(strategies.points(REGIONS[name]))}
    for point in map(dict, distinct_points):
        assert all(assumption.subs(point) for assumption in REGIONS[name])
        assert all(value.denominator == 1 for symbol, value in point.items() if symbol.is_integer)
    assert len(distinct_points) >= 8


def test_declared_assumptions_apply_to_listed_symbols():
    k, eps = Symbol("k", even=True, negative=True), Symbol("eps", positive=True)
    for point in generate_points(strategies.points([eps < 1], symbols=[k])):
        assert 0 < point[eps] < 1 and point[k] < 0 == point[k] % 2


def test_single_point_region_is_generated():
    expected = {x: Fraction(2, 3), y: Fraction(1, 3)}
    assert all(point == expected for point in generate_points(strategies.points([Eq(x + y, 1), Eq(x, 2 * y)])))


def test_closed_boundary_is_reached():
    assert find(strategies.points([x >= Rational(1, 7), x <= 5]), lambda point: point[x] <= Fraction(1, 7))


@pytest.mark.parametrize(
    ("assumptions", "message"),
    [
        ([x > 1, x < 0], "contradictory"),
        ([sin(x) > 0], "sin"),
        ([x > 0.5], "float"),
        ([Function("f")(n) > 0], "sequence"),
        (["x > 0"], "sympy relation"),
    ],
)
def test_invalid_assumptions_are_rejected(assumptions, message):
    with pytest.raises(cv.InputError, match=message):
        strategies.points(assumptions)
