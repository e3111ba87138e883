"""Generalised Newton's method on the squared violations of matrix · v >= target (Han, 1980; Mangasarian, 2002).

If the inequalities are feasible, it finds a short solution v. If not, the violations at the minimum are multipliers
y >= 0 with y · matrix = 0: an approximate Farkas vector.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.numeric.arrays import FloatMatrix, Floats
from ctxverify.numeric.normal_equations import compute_gram_matrix, solve_dense


class Accuracy(NamedTuple):
    min_decrease: float  # of the loss in one step, relative; the iteration stops at a smaller one
    initial_damping: float  # Levenberg-Marquardt; it keeps early steps short, and so the solution too
    damping_divisor: float  # per step
    max_cg_iterations: int  # of the conjugate gradient method, for each step with a sparse matrix; 0 solves directly


COARSE = Accuracy(min_decrease=0.05, initial_damping=0.1, damping_divisor=5, max_cg_iterations=25)
FINE_ITERATIVE = Accuracy(min_decrease=1e-4, initial_damping=1e-4, damping_divisor=5, max_cg_iterations=200)
FINE_DIRECT = Accuracy(min_decrease=1e-10, initial_damping=1e-4, damping_divisor=100, max_cg_iterations=0)

_MAX_STEPS = 80
_MIN_DAMPING = 1e-12  # above the rounding error of a Gram matrix
_ZERO_MATRIX_DAMPING = 1e-30
_CG_RELATIVE_TOLERANCE = 0.03  # the active set changes with each step, so an accurate step is wasted
_MAX_LINE_SEARCH_STEPS = 12
_LINE_SEARCH_RELATIVE_TOLERANCE = 1e-3


class Iterate(NamedTuple):
    point: Floats
    residual: Floats  # target - matrix · point, which is positive in a violated row


def minimize_violations(matrix: FloatMatrix, target: Floats, point: Floats, accuracy: Accuracy) -> Iterator[Iterate]:
    """Yield iterates, starting after `point`, until the loss is zero or stops decreasing."""
    is_direct = isinstance(matrix, np.ndarray) or accuracy.max_cg_iterations == 0
    residual = target - matrix @ point
    previous_loss, damping = np.inf, accuracy.initial_damping
    for _ in range(_MAX_STEPS):
        check_deadline("searching for weights")
        is_active = residual > 0
        violations = residual[is_active]
        loss = violations @ violations
        if not 0 < loss < previous_loss * (1 - accuracy.min_decrease):
            return
        if is_direct:
            direction = _solve_directly(matrix[is_active], violations, damping)
        else:
            direction = _solve_iteratively(matrix[is_active], violations, damping, accuracy.max_cg_iterations)
        score_change = matrix @ direction
        step_length = _find_step_length(residual, score_change)
        point, residual = point + step_length * direction, residual - step_length * score_change
        previous_loss, damping = loss, max(damping / accuracy.damping_divisor, _MIN_DAMPING)
        yield Iterate(point, residual)


def _solve_directly(rows: FloatMatrix, residual: Floats, damping: float) -> Floats:
    """Solve the damped least-squares problem rows · d = residual, through the smaller Gram matrix."""
    is_wide = rows.shape[0] < rows.shape[1]
    gram = compute_gram_matrix(rows.T if is_wide else rows)
    gram.flat[:: len(gram) + 1] += damping * gram.trace() / max(rows.shape) + _ZERO_MATRIX_DAMPING
    try:
        return solve_dense(gram, residual) @ rows if is_wide else solve_dense(gram, residual @ rows)
    except np.linalg.LinAlgError:
        return residual @ rows


def _solve_iteratively(rows: FloatMatrix, residual: Floats, damping: float, max_iterations: int) -> Floats:
    """Solve the same problem by conjugate gradients with a Jacobi preconditioner.

    scipy's `cg` has no deadline, and its operator wrappers cost more than the products of a small matrix.
    """
    columns = rows.T
    diagonal = np.bincount(rows.indices, rows.data**2, rows.shape[1]) + damping
    gradient = columns @ residual
    max_squared_norm = _CG_RELATIVE_TOLERANCE**2 * (gradient @ gradient)
    solution, direction, previous_product = np.zeros(len(gradient)), np.zeros(len(gradient)), 1.0
    for _ in range(max_iterations):
        if not gradient @ gradient > max_squared_norm:
            break
        check_deadline("searching for weights")
        preconditioned = gradient / diagonal
        product = gradient @ preconditioned
        direction = preconditioned + product / previous_product * direction
        curvature = columns @ (rows @ direction) + damping * direction
        step_length = product / (direction @ curvature)
        solution += step_length * direction
        gradient -= step_length * curvature
        previous_product = product
    return solution


def _find_step_length(residual: Floats, score_change: Floats) -> float:
    """Minimise the loss along a line. It is piecewise quadratic, so safeguarded Newton steps converge quickly."""
    length, lower, upper = 1.0, 0.0, np.inf
    for _ in range(_MAX_LINE_SEARCH_STEPS):
        moved_residual = residual - length * score_change
        active_change = score_change * (moved_residual > 0)
        descent, curvature = float(moved_residual @ active_change), float(active_change @ active_change)
        if not curvature > 0 or abs(descent) < _LINE_SEARCH_RELATIVE_TOLERANCE * length * curvature:
            break
        lower, upper = (length, upper) if descent > 0 else (lower, length)
        length += descent / curvature
        if not lower < length < upper:
            length = (lower + upper) / 2
    return length
