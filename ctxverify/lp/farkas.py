"""Exact Farkas vectors of matrix · v >= rhs: multipliers y >= 0 with y · matrix = 0 and y · rhs > 0.

Each function returns a vertex of {y >= 0 : y · matrix = 0, y · rhs = 1}, scaled to integers, or None. The support of a
vertex is an irreducible infeasible subsystem (Gleeson and Ryan, 1990).
"""

import numpy as np

from ctxverify.linalg.matrix import Matrix, build_column, vstack
from ctxverify.linalg.product import multiply_integer_vector
from ctxverify.linalg.square_system import SingularMatrixError, SquareSystem
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.preconditioning import PreconditionedMatrix
from ctxverify.lp.problem import Bounds, LinearProgram
from ctxverify.lp.simplex import solve_program
from ctxverify.numeric import infeasible_subsystem
from ctxverify.numeric.arrays import to_dense


def round_to_farkas_vector(matrix: PreconditionedMatrix, rhs: Array, rows: Array, multipliers: Array) -> Vector | None:
    """Reduce approximate positive `multipliers` of `rows` to a basis, and solve for its multipliers exactly."""
    floats = to_dense(matrix.floats[rows])
    used_columns = np.flatnonzero(floats.any(axis=0))
    table = np.column_stack([floats[:, used_columns], rhs[rows]])
    subsystem = infeasible_subsystem.reduce_caratheodory(table, multipliers)
    if len(used_columns) not in subsystem.columns:
        return None
    basic_rows = np.sort(rows[subsystem.rows])
    basic_columns = matrix.columns[used_columns[subsystem.columns[:-1]]]

    integers, row_scales = matrix.take_integer_rows(basic_rows)
    equations = integers.transposed
    normalization = build_column(Vector.from_array(rhs[basic_rows]) * row_scales).transposed
    try:
        system = SquareSystem(vstack(equations.take(basic_columns), normalization))
        solution = system.solve(Vector.from_unit(len(basic_columns), len(basic_rows)))
    except SingularMatrixError:
        return None
    other_equations = equations.take(np.setdiff1d(np.arange(matrix.original.shape[1]), basic_columns))
    if (solution.numerators < 0).any() or multiply_integer_vector(other_equations, solution.numerators).any():
        return None
    return (solution * row_scales).to_primitive().scatter(basic_rows, len(rhs))


def solve_for_farkas_vector(matrix: Matrix, rhs: Array, rows: Array) -> Vector | None:
    """Find a Farkas vector within `rows` by the simplex method."""
    if not len(rows):
        return None
    equations = matrix.take(rows).transposed
    equations = equations.take(np.flatnonzero(equations.count_row_nonzeros()))
    table = vstack(equations, build_column(Vector.from_array(rhs[rows])).transposed)
    totals = Bounds.from_values(Vector.from_unit(equations.shape[0], table.shape[0]))
    lower = Bounds.concatenate(Bounds.from_constant(0, len(rows)), totals)
    upper = Bounds.concatenate(Bounds.from_infinity(len(rows)), totals)
    result = solve_program(LinearProgram(Vector.zeros(len(rows)), table, lower, upper))
    return result.point.to_primitive().scatter(rows, len(rhs)) if result.status == "optimal" else None
