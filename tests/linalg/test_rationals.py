import sys
from decimal import Decimal
from fractions import Fraction

import flint
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy

import ctxverify as cv


def convert_round_trip(value):
    return cv.solve([[1]], [value]).x[0]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (True, 1),
        ("3/7", Fraction(3, 7)),
        (" -1e-400", Fraction(-1, 10**400)),
        ("+.50E1", 5),
        (Decimal("0.1"), Fraction(1, 10)),
        (sympy.Rational(2, 3), Fraction(2, 3)),
        (flint.fmpq(2, 3), Fraction(2, 3)),
        (0.1, Fraction(3602879701896397, 2**55)),
        (np.float32(0.7), Fraction(11744051, 16777216)),
        (np.float16(0.1), Fraction(819, 8192)),
        (np.int64(-(2**63)), -(2**63)),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (5e-324, Fraction(1, 2**1074)),
    ],
)
def test_each_type_keeps_its_exact_value(value, expected):
    found = convert_round_trip(value)
    assert found == expected
    assert (type(found), type(found.numerator)) == (Fraction, int)


@pytest.mark.parametrize(
    "value", [np.nan, np.inf, "nan", "1/0", "", ".", "1e999999999", Decimal("1e999999999"), None, 1j, "__import__"]
)
def test_invalid_number_is_refused_with_its_location(value):
    with pytest.raises(cv.InputError, match="row 1, column 0"):
        cv.solve([[1.5], [value]], [0, 0])


def test_integers_beside_floats_are_not_rounded():
    big = 2**60 + 1
    for rows in ([[big, 0.5]], pd.DataFrame({"a": [big], "b": [0.5]})):
        assert cv.HalfspaceContext(rows, [1], "affine").x.tolist() == [[big, Fraction(1, 2)]]


def test_every_layout_gives_the_same_context():
    rows = [[0, -1, 1], [1, 0, 0]]
    layouts = [
        np.array(rows, dtype=np.float32),
        scipy.sparse.coo_matrix(rows),
        [{1: -1, "2": "1"}, {0: 1.0}],
        sympy.Matrix(rows),
    ]
    assert all(cv.HalfspaceContext(x, [1, 0], "bp") == cv.HalfspaceContext(rows, [1, 0], "bp") for x in layouts)


def test_lowest_int8_survives_negation():
    fit = cv.learn(cv.HalfspaceContext(np.array([[-128], [127]], dtype=np.int8), [0, 1], "affine"))
    assert cv.check(fit.certificate).valid


def test_numbers_of_over_4300_digits_load_print_and_check(tmp_path):
    limit = sys.get_int_max_str_digits()
    result = cv.linprog([-1], [["1" + "0" * 5000]], ["3" * 6000])
    assert result.fun == Fraction(-(10**6000 - 1) // 3, 10**5000)
    assert "≈-3.33333e+999" in repr(result)
    result.certificate.save(tmp_path / "big.json")
    assert cv.check(tmp_path / "big.json").valid
    assert sys.get_int_max_str_digits() == limit
