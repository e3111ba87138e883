"""Mehrotra's predictor-corrector method for the d of least max norm with matrix · d + slacks >= 0.

As a linear program: minimise t subject to G x + h >= 0, where x = (d, t) and G stacks the rows of the matrix, t + d
and t - d. Each iteration solves dense normal equations with BLAS, which HiGHS does not use.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.numeric.arrays import FloatMatrix, Floats, Solver
from ctxverify.numeric.normal_equations import compute_gram_matrix, factorize_cholesky

_MAX_ITERATIONS = 60
_WOODBURY_MIN_COLUMNS_PER_ROW = 2  # it is less accurate, so it must be much quicker
_WOODBURY_REFINEMENT_STEPS = 3
_STEP_FRACTION = 0.995  # of the step to the boundary
_MARGIN_GAP_FRACTION = 0.25
_MAX_SLACK = 1e9  # times the worst violation; such a row is as good as absent, and a larger number costs accuracy


class Candidate(NamedTuple):
    point: Floats  # d
    multipliers: Floats  # of the rows of the matrix; nonnegative


class _Step(NamedTuple):
    x: Floats
    slacks: Floats
    duals: Floats


def iterate_near_optima(matrix: FloatMatrix, slacks: Floats, relative_gap: float) -> Iterator[Candidate]:
    """Yield the iterates that seem strictly feasible, and within `relative_gap` of the optimum.

    The least of `slacks` must be -1.
    """
    method = _InteriorPointMethod(matrix, np.minimum(slacks, _MAX_SLACK))
    margin = 0.0
    for _ in range(_MAX_ITERATIONS):
        check_deadline("searching for the nearest weights")
        try:
            method.take_step(margin)
        except np.linalg.LinAlgError:
            return
        point, multipliers = method.x[:-1], method.duals[: len(slacks)]
        if not (np.isfinite(point).all() and np.isfinite(multipliers).all()):
            return
        # Iterates approach the feasible set from outside, so aim inside it. That adds margin · sum(y) to the optimum.
        margin = _MARGIN_GAP_FRACTION * relative_gap * np.abs(point).max() / multipliers.sum()
        dual_bound = -(multipliers @ slacks) / np.abs(multipliers @ matrix).sum()
        if (matrix @ point + slacks > 0).all() and np.abs(point).max() <= dual_bound * (1 + relative_gap):
            yield Candidate(point.copy(), multipliers.copy())


class _InteriorPointMethod:
    """An infeasible primal-dual method: `slacks` and `duals` stay positive, and `slacks` tends to G x + h."""

    def __init__(self, matrix: FloatMatrix, constants: Floats) -> None:
        self._matrix, (row_count, n) = matrix, matrix.shape
        self._boundaries = [row_count, row_count + n]
        self._constants = np.concatenate([constants, np.zeros(2 * n)])
        self._cost = np.append(np.zeros(n), 1)
        self.x = self._cost.copy()
        self.slacks = np.abs(self._constants) + 1
        self.duals = 1 / (2 * n * self.slacks)

    def _multiply(self, x: Floats) -> Floats:
        point, norm = x[:-1], x[-1]
        return np.concatenate([self._matrix @ point, norm + point, norm - point])

    def _multiply_transposed(self, values: Floats) -> Floats:
        rows, lower, upper = np.split(values, self._boundaries)
        return np.append(rows @ self._matrix + lower - upper, lower.sum() + upper.sum())

    def _factorize_normal_matrix(self, weights: Floats) -> Solver:
        """Return a solver for G^T diag(weights) G, which eliminates t by a Schur complement."""
        rows, lower, upper = np.split(weights, self._boundaries)
        solve_block = _factorize_regularized_gram(self._matrix * np.sqrt(rows)[:, None], lower + upper)
        coupling = solve_block(lower - upper)
        complement = (lower + upper).sum() - (lower - upper) @ coupling

        def solve(rhs: Floats) -> Floats:
            norm_step = (rhs[-1] - coupling @ rhs[:-1]) / complement
            return np.append(solve_block(rhs[:-1]) - norm_step * coupling, norm_step)

        return solve

    def take_step(self, margin: float) -> None:
        """Take one step for the program whose rows of the matrix need a slack of `margin`."""
        weights = self.duals / self.slacks
        solve = self._factorize_normal_matrix(weights)
        primal_residual = self._multiply(self.x) + self._constants - self.slacks
        primal_residual[: self._matrix.shape[0]] -= margin

        def compute_step(complementarity: Floats) -> _Step:
            """Return the Newton step towards slacks * duals = complementarity."""
            dual_target = complementarity / self.slacks - weights * primal_residual
            x_step = solve(self._multiply_transposed(dual_target) - self._cost)
            product = self._multiply(x_step)
            return _Step(x_step, product + primal_residual, dual_target - weights * product - self.duals)

        predictor = compute_step(np.zeros(len(weights)))
        predicted_slacks = self.slacks + _find_max_step(self.slacks, predictor.slacks) * predictor.slacks
        predicted_duals = self.duals + _find_max_step(self.duals, predictor.duals) * predictor.duals
        gap = self.slacks @ self.duals
        centering = (predicted_slacks @ predicted_duals / gap) ** 3
        step = compute_step(centering * gap / len(weights) - predictor.slacks * predictor.duals)

        primal_length = _find_max_step(_STEP_FRACTION * self.slacks, step.slacks)
        self.x += primal_length * step.x
        self.slacks += primal_length * step.slacks
        self.duals += _find_max_step(_STEP_FRACTION * self.duals, step.duals) * step.duals


def _factorize_regularized_gram(matrix: FloatMatrix, diagonal: Floats) -> Solver:
    """Return a solver for matrix.T @ matrix + diag(diagonal): by Woodbury's identity, if the matrix is wide."""
    if matrix.shape[0] * _WOODBURY_MIN_COLUMNS_PER_ROW > matrix.shape[1]:
        gram = compute_gram_matrix(matrix)
        gram[np.diag_indices_from(gram)] += diagonal
        return factorize_cholesky(gram)
    gram = compute_gram_matrix((matrix * diagonal**-0.5).T)
    gram[np.diag_indices_from(gram)] += 1
    solve_capacitance = factorize_cholesky(gram)

    def solve_with_refinement(rhs: Floats) -> Floats:
        solution = np.zeros(len(rhs))
        for _ in range(_WOODBURY_REFINEMENT_STEPS):
            residual = rhs - (matrix @ solution) @ matrix - diagonal * solution
            solution += (residual - solve_capacitance(matrix @ (residual / diagonal)) @ matrix) / diagonal
        return solution

    return solve_with_refinement


def _find_max_step(values: Floats, direction: Floats) -> float:
    """Return the longest step, up to 1, that keeps the positive `values` nonnegative."""
    return 1 / max(1.0, float((-direction / values).max()))
