"""Systems matrix · v >= rhs with no objective: a heuristic search first, and the simplex method for the rest."""

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.matrix import Dense, Matrix, vstack
from ctxverify.linalg.product import compute_signs
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.newton_search import NewtonSearch
from ctxverify.lp.problem import Bounds, FeasibilityResult, LinearProgram, solve_by_row_generation
from ctxverify.lp.simplex import solve_program
from ctxverify.numeric.threads import limit_blas_threads

# A sample of this many rows usually implies the others, or is infeasible.
_SAMPLE_ROWS_PER_COLUMN = 12
_SAMPLE_EXTRA_ROWS = 1_000
_MIN_SAMPLING_STRIDE = 3  # a denser sample saves less than further rounds cost
_CENTERING_BLOCK_ROWS = 256  # the first block usually rules out every column
_CENTERING_MAX_DEVIATION = 0.25  # relative. Floats within a factor of 2 of each other subtract exactly (Sterbenz)


def solve_inequalities(matrix: Matrix, rhs: Array, *, prefer_signs: bool = False) -> FeasibilityResult:
    """Return a short v with matrix · v >= rhs, or multipliers y >= 0 with y · matrix = 0 and y · rhs > 0.

    `rhs` holds small integers. With `prefer_signs`, a v of ±1 is returned whenever the search meets one.
    """
    matrix, centers = center_columns(matrix.to_compact_layout())
    row_count, column_count = matrix.shape

    def solve_subsystem(submatrix: Matrix, rows: Array) -> FeasibilityResult:
        check_deadline("searching for weights")
        with limit_blas_threads(submatrix.data.size), np.errstate(all="ignore"):
            result = NewtonSearch(submatrix, rhs[rows], prefer_signs).run()
        return result or _solve_by_simplex(submatrix, rhs[rows])

    def find_violated_rows(point: Vector) -> Array:
        return np.flatnonzero(compute_signs(matrix, point, -rhs) < 0)

    stride = row_count // (_SAMPLE_ROWS_PER_COLUMN * column_count + _SAMPLE_EXTRA_ROWS)
    initial_rows = np.arange(0, row_count, stride if stride >= _MIN_SAMPLING_STRIDE else 1)
    result = solve_by_row_generation(matrix, initial_rows, solve_subsystem, find_violated_rows)
    if result.point is None or centers is None:
        return result
    bias_shift = Vector.from_unit(column_count - 1, column_count) * result.point[:-1].dot(centers)
    return FeasibilityResult(result.point - bias_shift)


def center_columns(matrix: Matrix) -> tuple[Matrix, Vector | None]:
    """Subtract a multiple of the last column, if that is a bias column of ±1, from each nearly constant column.

    In float64 such a column, a date for example, is parallel to the bias. Return the multiples too, or None.
    """
    if not (isinstance(matrix, Dense) and matrix.max_abs_entry > 1):
        return matrix, None
    signs = matrix.data[:, -1:]
    if not (np.abs(signs) == 1).all():
        return matrix, None
    first_row = matrix.data[0, :-1] * signs[0]
    is_nearly_constant = np.ones(len(first_row), dtype=bool)
    for start in range(0, len(signs), _CENTERING_BLOCK_ROWS):
        block = slice(start, start + _CENTERING_BLOCK_ROWS)
        with np.errstate(over="ignore"):
            deviations = np.abs(matrix.data[block, :-1] * signs[block] - first_row.astype(np.float64))
        is_nearly_constant &= (deviations < _CENTERING_MAX_DEVIATION * np.abs(first_row)).all(axis=0)
        if not is_nearly_constant.any():
            return matrix, None
    centers = first_row * is_nearly_constant
    return Dense(matrix.data - signs * np.pad(centers, (0, 1))), Vector.from_array(centers)


def _solve_by_simplex(matrix: Matrix, rhs: Array) -> FeasibilityResult:
    """Maximise y · rhs over y >= 0 with y · matrix = 0 and a sum of at most 1. If that is 0, the dual is a point.

    This program always has an optimum. On the system itself, with free variables and no cost, HiGHS can take minutes.
    """
    m, n = matrix.shape
    cost = -Vector.from_array(rhs)
    table = vstack(matrix.transposed, Dense(np.ones((1, m), dtype=np.int8)))
    lower = Bounds.concatenate(Bounds.from_constant(0, m + n), Bounds.from_infinity(1))
    upper = Bounds.concatenate(Bounds.from_infinity(m), Bounds.from_constant(0, n), Bounds.from_constant(1, 1))
    result = solve_program(LinearProgram(cost, table, lower, upper))
    if cost.dot(result.point):
        return FeasibilityResult(multipliers=result.point.to_primitive())
    return FeasibilityResult(-result.multipliers[:n])
