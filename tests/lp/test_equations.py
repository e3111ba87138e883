from unittest.mock import patch

import numpy as np
import oracles
import pytest
import sympy
from flint import fmpz_mat
from hypothesis import given
from hypothesis import strategies as st
from strategies import extreme_numbers, vectors

import ctxverify as cv
from ctxverify.linalg import elimination, matrix
from ctxverify.linalg.inputs import as_matrix, as_vector
from ctxverify.linalg.iterative_refinement import RefinementSolver
from ctxverify.linalg.modular import iterate_primes
from ctxverify.lp.equations import solve_equations


def assert_solved(A, b, rank, solvable):
    result = cv.solve(A, b)
    assert (result.rank, result.x is not None) == (rank, solvable)
    if solvable:
        assert [oracles.compute_dot_product(row, result.x) for row in np.asarray(A, dtype=object)] == list(b)
    assert cv.check(result.certificate).valid


@given(st.data())
def test_any_shape_and_rank(data):
    m, n = data.draw(st.integers(0, 5)), data.draw(st.integers(0, 5))
    A, b = data.draw(vectors(m, vectors(n, st.just(0) | extreme_numbers))), data.draw(vectors(m))
    exact = sympy.Matrix(m, n, [sympy.Rational(a) for row in A for a in row])
    rank = exact.rank()
    assert_solved(A, b, rank, exact.row_join(sympy.Matrix(m, 1, b)).rank() == rank)


@pytest.mark.parametrize(("m", "n", "rank", "density"), [(30, 20, 12, 1), (20, 30, 20, 1), (90, 90, 70, 0.1)])
def test_large_systems_of_known_rank(m, n, rank, density):
    rng = np.random.default_rng(m)
    left, right = (rng.integers(-4, 5, shape) * (rng.random(shape) < density) for shape in [(m, rank), (rank, n)])
    left[:rank], right[:, :rank] = np.tril(left[:rank], -1) + np.eye(rank), np.triu(right[:, :rank], 1) + np.eye(rank)
    A = left @ right
    b = A @ rng.integers(-9, 9, n)
    assert_solved(A.tolist(), b.tolist(), rank, solvable=True)
    b[-1] += 1
    assert_solved(A.tolist(), b.tolist(), rank, solvable=rank == m)


@given(st.integers(0, 2**32), st.integers(30, 120), st.integers(30, 120), st.booleans())
def test_singleton_elimination_agrees_with_flint(seed, m, n, consistent):
    rng = np.random.default_rng(seed)
    A = rng.integers(-4, 5, (m, n)) * (rng.random((m, n)) < rng.uniform(0.01, 0.05))
    b = A @ rng.integers(-9, 9, n) + (0 if consistent else rng.random(m) < 0.03)
    rank = fmpz_mat(A.tolist()).rank()
    with (
        patch.object(elimination, "_SINGLETON_PASS_MIN_ENTRIES", 0),
        patch.object(matrix, "_is_sparse", lambda *_: True),
    ):
        assert_solved(A.tolist(), b.tolist(), rank, fmpz_mat(np.c_[A, b].tolist()).rank() == rank)


def test_a_prime_does_not_hide_rank():
    A = np.ones((8, 8), dtype=np.int64) + np.diag([0] + [next(iterate_primes())] * 7)
    assert_solved(A.tolist(), list(range(8)), 8, solvable=True)


@pytest.mark.parametrize(("max_entry", "scale"), [(1, 1), (1000, 10**200), (2**50, 1), (2**61, 7)])
def test_refinement_finds_solutions_with_long_denominators(max_entry, scale):
    rng = np.random.default_rng(5)
    A, b = (
        rng.integers(-max_entry, max_entry + 1, (25, 25)),
        [scale * value for value in rng.integers(-9, 9, 25).tolist()],
    )
    x = RefinementSolver(as_matrix(A, "A")).solve(as_vector(b, "b")).to_fractions()
    assert [oracles.compute_dot_product(row, x) for row in A.tolist()] == b


def test_mismatched_lengths_are_refused():
    with pytest.raises(cv.InputError, match="A has 1 rows, but b has 2"):
        cv.solve([[1]], [1, 2])


def test_unproved_rank_does_not_yield_false_infeasibility():
    entries = np.ones((8, 8), dtype=np.int64) + np.diag([0] + [next(iterate_primes())] * 7)
    x = solve_equations(as_matrix(entries, "A").to_sparse(), as_vector(range(8), "b")).point.to_fractions()
    assert (entries.astype(object) @ x).tolist() == list(range(8))
