"""`sympy.Float` and `mpmath.mpf` mean their exact binary values."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

import ctxverify as cv


@pytest.mark.parametrize("float_type", [sympy.Float, mpmath.mpf])
@pytest.mark.parametrize("value", [0.0, 0.1, -2.5, 1e300, -5e-324])
def test_value_equals_that_of_float(float_type, value):
    assert list(cv.solve([[1]], [float_type(value)]).x) == [Fraction(value)]


def test_extra_precision_is_kept():
    value = sympy.Float("0.1", 60)
    expected = Fraction(str(sympy.Rational(value)))
    assert expected != Fraction(0.1)
    assert list(cv.solve(sympy.Matrix([[1.0, 0], [0, 1]]), [1.0, value]).x) == [1, expected]


@pytest.mark.parametrize(
    "value", [mpmath.inf, mpmath.nan, mpmath.pi, mpmath.mpc(1, 1), mpmath.mpf(2) ** 10**12, sympy.oo, sympy.pi], ids=str
)
def test_infinite_symbolic_and_huge_values_are_refused(value):
    with pytest.raises(cv.InputError):
        cv.solve([[1]], [value])


def test_infinite_bounds_of_any_type():
    assert cv.linprog([1], A_ub=[[-1]], b_ub=[2], bounds=(-sympy.oo, mpmath.inf)).fun == -2


def test_masked_entry_in_a_row_is_located():
    with pytest.raises(cv.InputError, match="row 0, column 1"):
        cv.solve([[1, np.ma.array(3, mask=True)]], [1])
