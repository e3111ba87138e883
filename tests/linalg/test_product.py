from fractions import Fraction

import numpy as np
import oracles
import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st
from strategies import extreme_numbers, small_integers, vectors

from ctxverify.linalg.inputs import as_matrix, as_vector
from ctxverify.linalg.product import compute_signs, multiply_vector

doubles = st.floats(allow_nan=False, allow_infinity=False)
ENTRIES = {
    "ternary": st.integers(-1, 1),
    "wide": st.integers(-(2**40), 2**40),
    "floats": doubles,
    "any": extreme_numbers,
}


@pytest.mark.parametrize("entries", ENTRIES)
@given(data=st.data(), sparse=st.booleans())
def test_product_and_signs_match_fractions(entries, data, sparse):
    n, m = data.draw(st.integers(0, 4)), data.draw(st.integers(0, 4))
    rows = data.draw(vectors(m, vectors(n, ENTRIES[entries])))
    weights = data.draw(vectors(n, doubles) | vectors(n, extreme_numbers) | vectors(n, st.integers(-(2**200), 2**200)))
    offsets, matrix = data.draw(vectors(m, small_integers)), as_matrix(rows, "A", n)
    matrix, vector = matrix.to_sparse() if sparse else matrix, as_vector(weights, "v")
    expected = [oracles.compute_dot_product(row, weights) for row in rows]
    assert list(multiply_vector(matrix, vector).to_fractions()) == expected
    # Put the first row on the threshold, or a hair to either side.
    shift = Fraction(data.draw(st.integers(-1, 1)), 2**1200) - (expected[0] + offsets[0] if m else 0)
    totals = [value + offset + shift for value, offset in zip(expected, offsets, strict=True)]
    found = compute_signs(matrix, vector, np.array(offsets, dtype=np.int64), fmpq(*shift.as_integer_ratio()))
    assert found.tolist() == [(total > 0) - (total < 0) for total in totals]


@pytest.mark.parametrize("bits", [*range(40, 66), 500])
def test_long_rows_of_full_weights_do_not_round(bits):
    rows, weights = np.ones((2, 1023), dtype=np.int8), [2**bits - 1] * 1023
    for matrix in (as_matrix(rows, "A"), as_matrix(rows, "A").to_sparse()):
        assert multiply_vector(matrix, as_vector(weights, "v")).to_fractions() == (sum(weights),) * 2
