"""What `conjunction` and `disjunction` share: Boolean inputs, and a task that is a set of literals.

A task is 2n bits. Bit j says whether it includes the literal x_j, and bit n + j whether it includes the negation. An
input is true where it is 1, and all inputs of a context are 0/1 or all are -1/+1.
"""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ctxverify.errors import InputError
from ctxverify.families.base import Sample, SamplingPlan, check_sample_size
from ctxverify.families.halfspace import MAX_SAMPLED_ENTRIES, HalfspaceFamily
from ctxverify.families.random_inputs import sample_subsets
from ctxverify.linalg.inputs import EntryError
from ctxverify.linalg.matrix import Dense, Matrix
from ctxverify.linalg.rationals import format_rational
from ctxverify.linalg.vector import Array, Vector
from ctxverify.search.functions import ThresholdFunctions

# Every example constrains n literals, however sparse x is, and the search holds about 100 bytes for each.
MAX_SEARCHED_ENTRIES = 2**25
# A uniform task would almost surely be constant. With 3 literals, one uniform input in 8 has the rarer label.
_DEFAULT_LITERAL_COUNT = 3


class LiteralSetFamily(HalfspaceFamily):
    """A task gives the label 1 if enough of its literals are true, so it is an affine halfspace on x.

    Attributes
    ----------
    decisive_value
        An included literal with this truth value decides the label, which is then the same value.
    """

    task_values = (0, 1)
    default_learner = "proper"
    has_bias = True
    has_relaxation = False
    decisive_value: bool

    @abstractmethod
    def get_min_true_count(self, literal_count: int) -> int:
        """Return how many of a task's `literal_count` literals must be true for the label 1."""

    @property
    def predictor_family(self) -> str:
        return "affine"

    def validate_inputs(self, matrix: Matrix) -> Matrix:
        entries = matrix.to_sparse()
        is_negative = entries.data == -1
        if len(invalid := np.flatnonzero((entries.data != 1) & ~is_negative)):
            value = entries.data[invalid[0]]
            text = repr(float(value)) if isinstance(value, float) else format_rational(value)
            problem = f"{text} is not 0/1 or -1/+1, as family {self.name} requires"
            raise EntryError("x", int(entries.row_indices[invalid[0]]), int(entries.indices[invalid[0]]), problem)
        rows_with_zero = np.flatnonzero(entries.count_row_nonzeros() < matrix.shape[1])
        if is_negative.any() and len(rows_with_zero):
            first_negative_row = int(entries.row_indices[is_negative][0])
            raise self._build_mixed_encoding_error(matrix, first_negative_row, int(rows_with_zero[0]))
        return matrix if matrix.is_integer else entries.with_data(entries.float_data.astype(np.int64))

    def _build_mixed_encoding_error(self, matrix: Matrix, first_negative_row: int, first_zero_row: int) -> EntryError:
        """Return the error for the first row at which x has shown both 0 and -1."""
        row = max(first_negative_row, first_zero_row)
        value, other_value = (0, -1) if row == first_zero_row else (-1, 0)
        column = int(np.argmax(matrix.take(np.array([row])).to_sparse().to_array()[0] == value))
        problem = f"{value} is mixed with {other_value}, but family {self.name} requires all 0/1 or all -1/+1"
        return EntryError("x", row, column, problem)

    def build_functions(self, matrix: Matrix) -> ThresholdFunctions:
        """The label is `decisive_value` if the task includes one of the n literals with that value: a clause."""
        example_count, n = matrix.shape
        if example_count * n > MAX_SEARCHED_ENTRIES:
            raise InputError(f"m * n = {example_count * n:,} is past the limit of {MAX_SEARCHED_ENTRIES:,} entries")
        is_true = matrix.to_sparse().to_array() == 1
        bits = (np.arange(n) + np.where(is_true == self.decisive_value, 0, n)).ravel()
        polarities = np.full(len(bits), self.decisive_value)
        thresholds = np.full(example_count, self.get_min_true_count(n))
        return ThresholdFunctions(2 * n, np.arange(example_count + 1) * n, bits, polarities, thresholds)

    def convert_task_to_weights(self, task: Array, matrix: Matrix) -> Vector:
        """The score is the number of true literals less the number needed, doubled if x is -1/+1."""
        plain, negated = np.split(task.astype(np.int64), 2)
        min_true_count = self.get_min_true_count(int(task.sum()))
        is_signed = (matrix.to_sparse().data < 0).any()
        bias = task.sum() - 2 * min_true_count if is_signed else negated.sum() - min_true_count
        return Vector.from_array(np.append(plain - negated, np.int64(bias)))

    def format_formula(self, task: Sequence[object], columns: Sequence[str] | None) -> str:
        n = len(task) // 2
        literals = []
        for index in range(n):
            name = columns[index] if columns else f"x[{index}]"
            if task[index]:
                literals.append(name)
            if task[n + index]:
                literals.append(f"not {name}")
        if not literals:
            return f"always {int(not self.decisive_value)}"
        return (" or " if self.decisive_value else " and ").join(literals)

    def get_default_r(self, n: int) -> int:
        return min(_DEFAULT_LITERAL_COUNT, n)

    def validate_plan(self, plan: SamplingPlan) -> None:
        self.validate_kind(plan.kind)
        check_sample_size(plan.example_count * max(plan.n, 1), MAX_SAMPLED_ENTRIES)

    def sample(self, rng: np.random.Generator, plan: SamplingPlan) -> Sample:
        variables = sample_subsets(rng, plan.n, 1, plan.r)[0]
        is_negated = rng.integers(0, 2, plan.r)
        task = np.zeros(2 * plan.n, dtype=np.int64)
        task[variables + plan.n * is_negated] = 1
        x = rng.integers(0, 2, (plan.example_count, plan.n), dtype=np.int8)
        labels = (x[:, variables] != is_negated).sum(axis=1) >= self.get_min_true_count(plan.r)
        return Sample(task, Dense(x), labels.astype(np.int8))
