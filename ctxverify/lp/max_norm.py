"""The vector d of least max norm with matrix · d + slacks >= 0."""

import numpy as np
from flint import fmpq

from ctxverify.linalg.matrix import Dense, Matrix, Sparse, build_column, hstack, vstack
from ctxverify.linalg.product import multiply_vector
from ctxverify.linalg.vector import Vector
from ctxverify.lp.problem import Bounds, LinearProgram
from ctxverify.lp.simplex import solve_program
from ctxverify.numeric import interior_point
from ctxverify.numeric.normal_equations import MAX_DENSE_COLUMNS
from ctxverify.numeric.threads import limit_blas_threads

_INTERIOR_POINT_MIN_ENTRIES = 5_000  # with fewer, the simplex method is as quick and gives an exact vertex


def minimize_max_norm(matrix: Matrix, slacks: Vector, relative_tolerance: fmpq) -> Vector | None:
    """Return a feasible d whose norm is proved to be at most 1 + `relative_tolerance` times the least, or None."""
    # In units of the worst violation, so that float64 can see violations of 1e-16.
    unit = fmpq(-slacks.numerators.min(), slacks.denominator)
    if unit <= 0:
        return Vector.zeros(matrix.shape[1])
    slacks, point = slacks * (1 / unit), None
    if matrix.data.size >= _INTERIOR_POINT_MIN_ENTRIES and min(matrix.shape) <= MAX_DENSE_COLUMNS:
        with limit_blas_threads(matrix.data.size), np.errstate(all="ignore"):
            point = _solve_by_interior_point(matrix, slacks, relative_tolerance)
    if point is None:
        point = _solve_by_simplex(matrix, slacks)
    return None if point is None else point * unit


def _solve_by_interior_point(matrix: Matrix, slacks: Vector, relative_tolerance: fmpq) -> Vector | None:
    """Return the first float64 iterate that is verified exactly, or None.

    For any y >= 0, a feasible d has 0 <= y · (matrix · d + slacks) <= |y · matrix|_1 |d|_max + y · slacks. That bounds
    the norm from below, with no equation to solve.
    """
    candidates = interior_point.iterate_near_optima(matrix.to_floats(), slacks.to_floats(), float(relative_tolerance))
    for candidate in candidates:
        point, multipliers = Vector.from_array(candidate.point), abs(Vector.from_array(candidate.multipliers))
        if ((multiply_vector(matrix, point) + slacks).numerators < 0).any():
            continue
        dual_norm, violation = multiply_vector(matrix.transposed, multipliers).norm_l1(), -multipliers.dot(slacks)
        if violation > 0 and point.norm_max() * dual_norm <= violation * (1 + relative_tolerance):
            return point
    return None


def _solve_by_simplex(matrix: Matrix, slacks: Vector) -> Vector | None:
    """Minimise t over the variables (d, t), with t + d >= 0 and t - d >= 0."""
    row_count, n = matrix.shape
    ones, identity = Dense(np.ones((n, 1), dtype=np.int8)), Sparse.identity(n)
    table = vstack(
        hstack(matrix, build_column(Vector.zeros(row_count))),
        hstack(identity, ones),
        hstack(identity.scale_rows(np.full(n, -1)), ones),
    )
    lower = Bounds.concatenate(Bounds.from_infinity(n + 1), Bounds.from_values(-slacks), Bounds.from_constant(0, 2 * n))
    upper = Bounds.from_infinity(len(lower.finite))
    result = solve_program(LinearProgram(Vector.from_unit(n, n + 1), table, lower, upper), solver="ipm")
    return result.point[:n] if result.status == "optimal" else None
