"""The linear programs that move a predictor's parameters until it is consistent."""

import numpy as np
from flint import fmpq

from ctxverify.contexts.base import Context
from ctxverify.families.base import append_bias_column
from ctxverify.linalg.matrix import Dense, Matrix, Sparse, build_column, hstack, vstack
from ctxverify.linalg.product import compute_signs, multiply_vector
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.inequalities import solve_inequalities
from ctxverify.lp.max_norm import minimize_max_norm
from ctxverify.lp.problem import FeasibilityResult
from ctxverify.predictors.linear import LinearPredictor

# An exact repair may exceed the infimum of the distance by a factor of 1 + 2^-20. Two steps share that allowance.
_OPTIMALITY_TOLERANCE = fmpq(1, 1 << 22)  # of the nearest point
_RELATIVE_TOLERANCE = fmpq(1, 1 << 21)  # of the step from there into the interior
_ABSOLUTE_TOLERANCE = fmpq(1, 1 << 60)  # of that step, if the infimum is 0
_MARGIN_OPTIMALITY_TOLERANCE = fmpq(1, 1 << 14)  # margins are estimates, so a nearer point is not worth iterations
_INITIAL_ROWS_PER_COLUMN = 2  # in row generation


def compute_max_norm(vector: Vector) -> fmpq:
    """Return the largest absolute value."""
    return vector.norm_max()


class PerturbationProblem:
    """At a point v, example i has the slack matrix[i] · v + constants[i].

    The example is classified correctly if its slack is positive, or is 0 and `is_strict[i]` is false. A point holds the
    weights and, in an affine predictor, the bias minus the threshold. `start` is the point of the given predictor.

    `is_frozen` marks the parameters (the weights, then the bias) that are 0 and must stay 0. A point omits them.
    """

    def __init__(self, context: Context, predictor: LinearPredictor, is_frozen: Array | None = None) -> None:
        self.context, self.predictor = context, predictor
        self.rule = rule = predictor.evaluate(context)
        self.is_strict = context.y == rule.strict
        label_signs, design = 2 * context.y - 1, rule.design

        self._all_values = Vector.concatenate(rule.weights, Vector.from_rationals([rule.bias - rule.threshold]))
        self._all_columns = append_bias_column(design.matrix, design.scale).scale_rows(label_signs).to_compact_layout()
        self._offsets = design.offsets * label_signs

        is_free = np.append(np.ones(len(rule.weights), dtype=bool), predictor.family == "affine")
        if is_frozen is not None:
            is_free &= ~is_frozen
        self.free_indices = np.flatnonzero(is_free)
        self.matrix = self._all_columns if is_free.all() else self._all_columns.take_columns(self.free_indices)
        self.start = self._all_values[self.free_indices]
        fixed_shift = Vector.zeros(1) if is_free[-1] else self._all_values[-1:] * design.scale
        self.constants = (Vector.from_array(design.offsets) + fixed_shift) * label_signs
        self._active_rows = np.zeros(0, dtype=int)  # kept between solves, as a warm start

    @property
    def is_homogeneous(self) -> bool:
        """Whether positive multiples of a consistent point are consistent."""
        return not self.constants.numerators.any()

    def compute_change(self, point: Vector) -> Vector:
        """Return what moving to `point` adds to the parameters: to every weight, and then to the bias."""
        return (point - self.start).scatter(self.free_indices, len(self._all_values))

    def find_feasible_point(self, is_strict: Array) -> FeasibilityResult:
        """Return a point with no negative slack and a positive one where `is_strict`, or a Farkas vector."""
        return solve_strict_inequalities(self.matrix, self.constants, is_strict)

    def find_exact_repair(self, feasible_point: Vector) -> Vector:
        """Return a consistent point whose distance from `start` is within the tolerances of the infimum."""
        point = self.find_nearest_point()
        assert point is not None, "the program is feasible, since feasible_point solves it"
        if self.compute_slack_signs(point)[self.is_strict].all():
            return point
        direction = feasible_point - point
        allowed = compute_max_norm(point - self.start) * _RELATIVE_TOLERANCE or _ABSOLUTE_TOLERANCE
        halving_count = int((compute_max_norm(direction) / allowed).ceil()).bit_length()
        return point + direction * fmpq(1, 1 << halving_count)

    def find_nearest_point(self, margins: Array | None = None) -> Vector | None:
        """Return the point nearest to `start` in the max norm with slacks of at least `margins` (default 0), if any.

        It is optimal to within a tolerance. Row generation keeps most examples out of the linear program.
        """
        columns = self._all_columns if margins is None else hstack(self._all_columns, Dense(margins[:, None]))
        tolerance = _OPTIMALITY_TOLERANCE if margins is None else _MARGIN_OPTIMALITY_TOLERANCE
        margins = np.zeros(self.context.m) if margins is None else margins
        float_constants = self.constants.to_floats() - margins
        point, rows = self.start, self._active_rows
        while ((slack_signs := self.compute_slack_signs(point, columns)) < 0).any():
            if point is not self.start or not len(rows):
                with np.errstate(all="ignore"):
                    float_slacks = self.matrix.multiply_floats(point.to_floats()) + float_constants
                worst_first = np.lexsort((float_slacks, slack_signs))
                rows = np.union1d(rows, worst_first[: max(_INITIAL_ROWS_PER_COLUMN * len(point), len(rows), 1)])
                if 2 * len(rows) > self.context.m:  # the other rows cost less than another round
                    rows = np.arange(self.context.m)
            chosen = self.matrix.take(rows)
            slacks = multiply_vector(chosen, self.start) + self.constants[rows] - Vector.from_array(margins[rows])
            if (change := minimize_max_norm(chosen, slacks, tolerance)) is None:
                return None
            point, self._active_rows = self.start + change, rows
        return point

    def compute_slack_signs(self, point: Vector, columns: Matrix | None = None) -> Array:
        """Return the sign of each slack. `columns` has all parameters' columns, then perhaps margins to subtract."""
        columns = columns or self._all_columns
        margin_weights = Vector.from_array(np.full(columns.shape[1] - len(self._all_values), -1))
        values = Vector.concatenate(self._all_values + self.compute_change(point), margin_weights)
        return compute_signs(columns, values, self._offsets)


def solve_strict_inequalities(matrix: Matrix, constants: Vector, is_strict: Array) -> FeasibilityResult:
    """Solve matrix · v + constants >= 0, with > 0 where `is_strict`. Scaling (v, 1) up turns > 0 into >= 1."""
    row_count, column_count = matrix.shape
    if not constants.numerators.any():
        return solve_inequalities(matrix, is_strict.astype(np.int64))
    scale_row = Sparse(np.array([0, 1]), np.array([column_count]), np.array([1]), column_count + 1)
    answer = solve_inequalities(vstack(hstack(matrix, build_column(constants)), scale_row), np.append(is_strict, 1))
    if answer.point is None:
        return FeasibilityResult(multipliers=answer.farkas_vector[:row_count])
    return FeasibilityResult(answer.point[:column_count] * (1 / answer.point.get_entry(column_count)))
