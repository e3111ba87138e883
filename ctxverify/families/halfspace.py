"""Families whose inputs are vectors x, and whose labels are 1[⟨v,x⟩ + c(x) ≥ 0] for some weights v and offset c."""

from typing import NamedTuple

import numpy as np

from ctxverify.families.base import Design, Family, SamplingPlan, append_bias_column, check_sample_size
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.product import compute_signs
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.inequalities import solve_inequalities
from ctxverify.lp.problem import FeasibilityResult
from ctxverify.search.functions import ThresholdFunctions

MAX_SAMPLED_ENTRIES = 2**28


class Inequalities(NamedTuple):
    """The system matrix · v >= rhs."""

    matrix: Matrix
    rhs: Array


class HalfspaceFamily(Family):
    """The defaults describe a family with dense inputs and no offset.

    Attributes
    ----------
    has_bias
        Whether a bias is learned with the weights.
    has_real_inputs
        Whether an input may hold any number. Its predictors then apply to the inputs of every halfspace family.
    """

    default_learner = "lp"
    has_bias: bool = False
    has_real_inputs: bool = False

    def validate_inputs(self, matrix: Matrix) -> Matrix:
        """Return the inputs in the form that this family stores, or raise EntryError at the first invalid entry."""
        return matrix

    @property
    def predictor_family(self) -> str:
        """The family of the linear predictors for these contexts."""
        return self.name

    def build_functions(self, matrix: Matrix) -> ThresholdFunctions:
        """Return the label of each row as a function of the hidden bits, in a family that `has_hidden_bits`."""
        raise NotImplementedError(f"a task of family {self.name} has no hidden bits")

    def convert_task_to_weights(self, task: Array, matrix: Matrix) -> Vector:
        """Return the weights, and with `has_bias` the bias, of the predictor that is `task` on inputs like `matrix`."""
        return Vector.from_array(task)

    def compute_offsets(self, matrix: Matrix) -> Array:
        """Return c(x) for each row x, as int64."""
        return np.zeros(matrix.shape[0], dtype=np.int64)

    def build_design(self, matrix: Matrix) -> Design:
        return Design(matrix, self.compute_offsets(matrix))

    def build_inequalities(self, design: Design, labels: Array) -> Inequalities:
        """Return the program of thm:lp: a score of at least 0 for a positive example, and at most -1 for a negative.

        With `has_bias`, the last variable is the bias.
        """
        matrix = design.matrix.to_compact_layout()
        if self.has_bias:
            matrix = append_bias_column(matrix)
        return Inequalities(matrix.scale_rows(2 * labels - 1), np.where(labels, -design.offsets, 1 + design.offsets))

    def solve_relaxation(self, design: Design, labels: Array) -> FeasibilityResult:
        return solve_inequalities(*self.build_inequalities(design, labels))

    def compute_labels(self, task: Array, matrix: Matrix) -> Array:
        """Return the exact label that `task` gives each row of `matrix`."""
        return (compute_signs(matrix, Vector.from_array(task), self.compute_offsets(matrix)) >= 0).astype(np.int8)

    def get_default_r(self, n: int) -> int:
        return n

    def validate_plan(self, plan: SamplingPlan) -> None:
        self.validate_kind(plan.kind)
        check_sample_size(plan.example_count * max(plan.r, 1), MAX_SAMPLED_ENTRIES)
