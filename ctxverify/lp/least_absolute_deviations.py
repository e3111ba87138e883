"""Least absolute deviations, through the dual: it has a row for each weight, where the primal has one per example."""

import numpy as np

from ctxverify.linalg.elimination import Elimination
from ctxverify.linalg.markowitz import is_dense
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.product import multiply_integer_vector, multiply_vector
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.problem import Bounds, LinearProgram
from ctxverify.lp.simplex import solve_program

_WIDE_MIN_COLUMNS_PER_ROW = 2  # HiGHS is slow to discard so many redundant equations
_HASH_COEFFICIENT_LIMIT = 1 << 36  # collisions are rare, and the hashes of short rows fit in int64


def solve_least_absolute_deviations(matrix: Matrix, target: Array) -> tuple[Vector, Vector]:
    """Return a v that minimises |matrix · v - target|_1, and a dual solution u that proves it.

    The entries are integers. u lies in [-1, 1], u · matrix = 0, and u · target is the minimum.
    """
    row_count, column_count = matrix.shape
    if column_count > _WIDE_MIN_COLUMNS_PER_ROW * row_count and is_dense(matrix):
        # A basis of the column space gives the same optimum. The dual solution shows whether it is a whole basis.
        columns = np.array(Elimination(matrix, prove_rank=False).columns, dtype=int)
        weights, dual = _solve_dual_program(matrix.take_columns(columns), target)
        if not multiply_vector(matrix.transposed, dual).numerators.any():
            return weights.scatter(columns, column_count), dual
    return _solve_dual_program(matrix, target)


def _solve_dual_program(matrix: Matrix, target: Array) -> tuple[Vector, Vector]:
    # Equal examples share one dual variable, which is the sum of their u.
    distinct_rows, group_indices = _group_equal_rows(matrix, target)
    group_sizes, zeros = np.bincount(group_indices), Bounds.from_constant(0, matrix.shape[1])
    lower = Bounds.concatenate(Bounds.from_values(Vector.from_array(-group_sizes)), zeros)
    upper = Bounds.concatenate(Bounds.from_values(Vector.from_array(group_sizes)), zeros)
    cost = -Vector.from_array(target[distinct_rows])
    result = solve_program(LinearProgram(cost, matrix.take(distinct_rows).transposed, lower, upper), solver="ipm")
    return -result.multipliers, _disaggregate_duals(result.point, group_indices, group_sizes)


def _group_equal_rows(matrix: Matrix, target: Array) -> tuple[Array, Array]:
    """Return one row of each group of equal examples, and the group of each row. A hash collision groups none."""
    coefficients = np.random.default_rng(0).integers(1, _HASH_COEFFICIENT_LIMIT, matrix.shape[1] + 1)
    hashes = multiply_integer_vector(matrix, coefficients[1:]) + coefficients[0] * target
    _, distinct_rows, group_indices = np.unique(hashes, return_index=True, return_inverse=True)
    representatives = distinct_rows[group_indices]
    if np.array_equal(target[representatives], target) and matrix.take(representatives).equals(matrix):
        return distinct_rows, group_indices
    return np.arange(len(target)), np.arange(len(target))


def _disaggregate_duals(group_totals: Vector, group_indices: Array, group_sizes: Array) -> Vector:
    """Return numbers in [-1, 1] with these totals: in each group 1s, then the remainder, then -1s."""
    order = np.argsort(group_indices, kind="stable")
    group_starts = np.cumsum(group_sizes) - group_sizes
    index_in_group = np.empty_like(group_indices)
    index_in_group[order] = np.arange(len(order)) - group_starts[group_indices[order]]
    later_minus_earlier = (group_sizes[group_indices] - 2 * index_in_group - 1).astype(object)
    remainders = group_totals.numerators[group_indices] + later_minus_earlier * group_totals.denominator
    one = np.array(group_totals.denominator, dtype=object)
    minus_one = np.array(-group_totals.denominator, dtype=object)
    return Vector(np.minimum(np.maximum(remainders, minus_one), one), group_totals.denominator)
