"""Systems of linear equations of any shape and rank."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ctxverify.certificates.algebra import NoSolutionCertificate, SolutionCertificate
from ctxverify.certificates.certificate import Certificate
from ctxverify.errors import InputError
from ctxverify.linalg.display import BriefRepr
from ctxverify.linalg.elimination import Elimination
from ctxverify.linalg.inputs import as_matrix, as_vector
from ctxverify.linalg.matrix import Matrix, Sparse
from ctxverify.linalg.product import multiply_vector
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.problem import FeasibilityResult, solve_by_row_generation

_FARKAS_CANDIDATE_COUNT = 3  # each costs a solve, and the one with the smallest support is returned

# A system with more rows than this is solved from a sample of about n + _SAMPLE_EXTRA_ROWS, and a row for each column.
_SAMPLING_MIN_ROWS_PER_COLUMN = 4
_SAMPLING_MIN_EXTRA_ROWS = 1_000
_SAMPLE_EXTRA_ROWS = 300


def solve_equations(matrix: Sparse, rhs: Vector) -> FeasibilityResult:
    """Return an x with matrix · x = rhs, or multipliers y of minimal support with y · matrix = 0 and y · rhs > 0."""
    m, n = matrix.shape
    initial_rows = np.arange(m)
    if m > _SAMPLING_MIN_ROWS_PER_COLUMN * n + _SAMPLING_MIN_EXTRA_ROWS:
        row_by_column = np.zeros(n, dtype=np.int64)
        row_by_column[matrix.indices] = matrix.row_indices
        initial_rows = np.union1d(row_by_column, initial_rows[:: m // (n + _SAMPLE_EXTRA_ROWS)])

    def solve_subsystem(submatrix: Matrix, rows: Array) -> FeasibilityResult:
        result = _solve_factorized(Elimination(submatrix, prove_rank=False), rhs[rows])
        if result.point is None and not _is_left_null_vector(result.farkas_vector, submatrix):
            return _solve_factorized(Elimination(submatrix), rhs[rows])
        return result

    def find_violated_rows(x: Vector) -> Array:
        return (multiply_vector(matrix, x) - rhs).get_support()

    return solve_by_row_generation(matrix, initial_rows, solve_subsystem, find_violated_rows)


def _is_left_null_vector(multipliers: Vector, matrix: Matrix) -> bool:
    rows = multipliers.get_support()
    return not multiply_vector(matrix.take(rows).transposed, multipliers[rows]).numerators.any()


def _solve_factorized(elimination: Elimination, rhs: Vector) -> FeasibilityResult:
    """Return a verified solution, or multipliers that are a Farkas vector if `elimination` has the true rank."""
    matrix, x = elimination.matrix, elimination.solve(rhs)
    residual_signs = (rhs - multiply_vector(matrix, x)).get_signs()
    if not residual_signs.any():
        return FeasibilityResult(point=x)

    def build_farkas_vector(row: int) -> Vector:
        combination = elimination.solve_transposed(matrix.get_row(row))
        return (Vector.from_unit(row, len(rhs)) - combination) * int(residual_signs[row])

    violated_rows = [row for row in elimination.dependent_rows if residual_signs[row]]
    violated_rows = violated_rows or np.flatnonzero(residual_signs).tolist()
    candidates = map(build_farkas_vector, violated_rows[:_FARKAS_CANDIDATE_COUNT])
    sparsest = min(candidates, key=lambda multipliers: len(multipliers.get_support()))
    return FeasibilityResult(multipliers=sparsest.to_primitive())


@dataclass(frozen=True, repr=False)
class Solution(BriefRepr):
    """The result of `solve`.

    Attributes
    ----------
    x : tuple of Fraction or None
        A solution whose free variables are 0, or None if there is none.
    rank : int
        The rank of A.
    combination : dict of int to Fraction, or None
        If there is no solution, multipliers of rows whose sum is 0 on the left and positive on the right.
    certificate : Certificate
        Proves `x` or `combination`, but not `rank`.

    Examples
    --------
    >>> solve([[1, 1], [2, 2]], [1, 2]).rank
    1
    """

    x: tuple[Fraction, ...] | None
    rank: int
    combination: dict[int, Fraction] | None
    certificate: Certificate


def solve(A: Any, b: Any) -> Solution:
    """Solve A x = b exactly, for A of any shape and rank.

    Parameters
    ----------
    A : array_like, sparse array, tensor or data frame
        The matrix. A row may also be a mapping from column to number. A float means its binary value.
    b : array_like
        One number for each row.

    Returns
    -------
    Solution
        A solution or a proof that there is none, and the rank.

    Raises
    ------
    InputError
        If an entry is not a finite number, or the shapes do not match.
    Undecided
        If an enclosing `time_limit` passes.

    Examples
    --------
    >>> solve([[3, 1], [6, 2]], [1, 2])
    Solution(x=[1/3, 0], rank=1, certificate=Certificate(claim='solution'))
    >>> solve([[3, 1], [6, 2]], [1, 3]).combination
    {0: Fraction(-2, 1), 1: Fraction(1, 1)}
    """
    matrix, rhs = as_matrix(A, "A").to_compact_layout(), as_vector(b, "b")
    if len(rhs) != matrix.shape[0]:
        raise InputError(f"A has {matrix.shape[0]} rows, but b has {len(rhs)} entries")
    system, elimination = _LinearSystem(matrix, rhs), Elimination(matrix)
    result = _solve_factorized(elimination, rhs)
    if result.point is not None:
        return Solution(result.point.to_fractions(), elimination.rank, None, SolutionCertificate(system, result.point))
    multipliers = result.farkas_vector
    rows = multipliers.get_support()
    combination = dict(zip(rows.tolist(), multipliers[rows].to_fractions(), strict=True))
    return Solution(None, elimination.rank, combination, NoSolutionCertificate(system, multipliers))


@dataclass(frozen=True)
class _LinearSystem:
    matrix: Matrix
    rhs: Vector

    def to_json(self) -> dict[str, Any]:
        return {"n": self.matrix.shape[1], "A": self.matrix.to_json(), "b": self.rhs.to_json()}
