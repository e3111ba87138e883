"""What `bp` and `ld` share: inputs in {-1, 0, 1}^n, and a hidden task σ in {±1}^n."""

from abc import abstractmethod

import numpy as np

from ctxverify.families.base import Design, Sample, SamplingPlan
from ctxverify.families.halfspace import HalfspaceFamily
from ctxverify.families.random_inputs import sample_signs, sample_ternary_rows
from ctxverify.linalg.inputs import EntryError
from ctxverify.linalg.matrix import Matrix, Sparse, vstack
from ctxverify.linalg.rationals import format_rational
from ctxverify.linalg.vector import Array
from ctxverify.lp.inequalities import solve_inequalities
from ctxverify.lp.problem import FeasibilityResult
from ctxverify.search.functions import ThresholdFunctions


class TernaryFamily(HalfspaceFamily):
    """The offset of an input depends only on its number r of nonzeros.

    Attributes
    ----------
    negative_margin
        Under σ, a negative example scores at most minus this (prop:halfspace).
    """

    task_values = (-1, 1)
    negative_margin: int

    @abstractmethod
    def get_offset(self, r: int) -> int:
        """Return c(x) for an input with `r` nonzeros."""

    def validate_inputs(self, matrix: Matrix) -> Matrix:
        if matrix.is_integer and matrix.max_abs_entry <= 1:
            return matrix
        entries = matrix.to_sparse()
        invalid = np.flatnonzero((entries.data != 1) & (entries.data != -1))
        if len(invalid):
            first = invalid[0]
            value = entries.data[first]
            text = repr(float(value)) if isinstance(value, float) else format_rational(value)
            problem = f"{text} is not -1, 0 or 1, as family {self.name} requires (affine takes any number)"
            raise EntryError("x", int(entries.row_indices[first]), int(entries.indices[first]), problem)
        return entries.with_data(entries.float_data.astype(np.int64))

    def build_functions(self, matrix: Matrix) -> ThresholdFunctions:
        """Hidden bit j is 1 if σ_j = 1. If t of the r literals of x are true, the score is 2t - r + c(x)."""
        entries = matrix.to_sparse()
        thresholds = (entries.count_row_nonzeros() - self.compute_offsets(entries) + 1) // 2
        return ThresholdFunctions(matrix.shape[1], entries.indptr, entries.indices, entries.data > 0, thresholds)

    def solve_relaxation(self, design: Design, labels: Array) -> FeasibilityResult:
        """Solve the program within the box [-1, 1]^n, which holds every σ."""
        matrix, rhs = self.build_inequalities(design, labels)
        example_count, n = matrix.shape
        identity, minus_ones = Sparse.identity(n), np.full(n, -1)
        boxed_matrix = vstack(matrix, identity, identity.scale_rows(minus_ones))
        boxed_rhs = np.concatenate([rhs, minus_ones, minus_ones])
        result = solve_inequalities(boxed_matrix, boxed_rhs, prefer_signs=True)
        if result.point is not None:
            return result
        return FeasibilityResult(multipliers=result.farkas_vector[:example_count])

    def sample(self, rng: np.random.Generator, plan: SamplingPlan) -> Sample:
        sigma = sample_signs(rng, plan.n)
        inputs = sample_ternary_rows(rng, plan.n, plan.example_count, plan.r)
        return Sample(sigma, inputs, self.compute_labels(sigma, inputs))
