"""The interface of a family: a class of hidden tasks, and the inputs that they label."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ctxverify.boolean.truth_tables import TruthTables
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.matrix import Matrix, build_column, hstack
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.problem import FeasibilityResult


@dataclass(frozen=True)
class Design:
    """A design matrix: under weights v, example i scores (matrix[i] · v + offsets[i]) / scale."""

    matrix: Matrix
    offsets: Array
    scale: int = 1


def append_bias_column(matrix: Matrix, scale: int = 1) -> Matrix:
    """Return `matrix` with a last column whose entries all equal `scale`."""
    return hstack(matrix, build_column(Vector.from_array(np.full(matrix.shape[0], scale))))


class SamplingPlan(NamedTuple):
    """The size of a sample: `example_count` inputs in `n` dimensions, each with `r` nonzeros or bits, of a `kind`."""

    n: int
    example_count: int
    r: int
    kind: str | None


class Sample(NamedTuple):
    """A random task, random inputs, and the labels that the task gives them."""

    task: Array
    inputs: Matrix | TruthTables
    labels: Array


class Family(ABC):
    """A class of hidden tasks. Each subclass has one instance, which `registry` finds by name.

    Attributes
    ----------
    name
        The value of `context.family`.
    task_description
        What messages call one task.
    task_values
        The two values of an entry of a task, for a hidden bit of 0 and 1, or None if it is any real number.
    default_learner
        The name of the learner that `learn` uses if none is given.
    local_kind
        The kind of Boolean function that an input is in the local form, or None if there is no local form.
    kinds
        The values that `kind` may have in sampling.
    has_relaxation
        Whether a certificate may refute this family's tasks by a Farkas vector of `solve_relaxation`.
    """

    name: str
    task_description: str
    task_values: tuple[int, int] | None
    default_learner: str
    local_kind: str | None = None
    kinds: tuple[str, ...] = ()
    has_relaxation: bool = True

    @property
    def has_hidden_bits(self) -> bool:
        """Whether a task is a vector of bits, and so can be searched for and counted."""
        return self.task_values is not None

    @abstractmethod
    def solve_relaxation(self, design: Design, labels: Array) -> FeasibilityResult:
        """Solve the linear constraints that every task which gives these labels satisfies.

        A Farkas vector has one multiplier for each example, and proves that no task fits.
        """

    @abstractmethod
    def get_default_r(self, n: int) -> int:
        """Return the number of nonzeros or bits in a sampled input, if the user gives none."""

    @abstractmethod
    def validate_plan(self, plan: SamplingPlan) -> None:
        """Raise InputError if `sample` cannot draw this, or it would pass a size limit."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, plan: SamplingPlan) -> Sample:
        """Draw a task and inputs. The order of the draws must not change, since users record seeds."""

    def format_formula(self, task: Sequence[object], columns: Sequence[str] | None) -> str | None:
        """Return `task` as a formula in the names `columns`, or None if its entries are the clearest form."""
        return None

    def validate_kind(self, kind: str | None) -> None:
        """Raise InputError unless `kind` is None or one of this family's `kinds`."""
        if kind is None or kind in self.kinds:
            return
        if not self.kinds:
            raise InputError(f"kind={quote_value(kind)} does not apply to the {self.name} family")
        raise InputError(f"kind must be one of {', '.join(self.kinds)}, not {quote_value(kind)}")


def check_sample_size(entry_count: int, limit: int) -> None:
    """Raise InputError if a sample of `entry_count` numbers would pass `limit`."""
    if entry_count > limit:
        raise InputError(f"this episode would hold more than the limit of {limit:,} entries")
