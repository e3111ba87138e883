"""A linear program in the form that the simplex method takes, and the results of the exact solvers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.vector import Array, Vector


@dataclass(frozen=True)
class Bounds:
    """Bounds on one side. Where `finite` is false there is none, and the value is 0."""

    values: Vector
    finite: Array

    @staticmethod
    def from_infinity(length: int) -> Bounds:
        return Bounds(Vector.zeros(length), np.zeros(length, dtype=bool))

    @staticmethod
    def from_values(values: Vector) -> Bounds:
        return Bounds(values, np.ones(len(values), dtype=bool))

    @staticmethod
    def from_constant(value: int, length: int) -> Bounds:
        return Bounds.from_values(Vector(np.full(length, value, dtype=object)))

    @staticmethod
    def concatenate(*parts: Bounds) -> Bounds:
        values = Vector.concatenate(*(part.values for part in parts))
        return Bounds(values, np.concatenate([part.finite for part in parts]))

    def to_floats(self, infinity: float) -> Array:
        return np.where(self.finite, self.values.to_floats(), infinity)


@dataclass(frozen=True)
class LinearProgram:
    """Minimise cost · x. `lower` and `upper` bound the n variables and then the m entries of matrix · x."""

    cost: Vector
    matrix: Matrix
    lower: Bounds
    upper: Bounds


@dataclass(frozen=True)
class SimplexResult:
    """A positive multiplier uses its row's lower bound, and a negative one its upper bound.

    optimal: `point`, and `multipliers` that bound the cost from below by its value there.
    infeasible: `multipliers` that bound 0 from below by something positive, or zeros if two bounds cross.
    unbounded: a feasible `point`, and a `ray` from it along which the cost falls.
    """

    status: Literal["optimal", "infeasible", "unbounded"]
    point: Vector
    multipliers: Vector
    ray: Vector | None = None


@dataclass(frozen=True)
class FeasibilityResult:
    """Either a feasible `point`, or `multipliers` of the constraints that prove infeasibility (a Farkas vector)."""

    point: Vector | None = None
    multipliers: Vector | None = None

    @property
    def farkas_vector(self) -> Vector:
        if self.multipliers is None:
            raise ValueError("a feasible system has no Farkas vector")
        return self.multipliers

    def scatter_rows(self, rows: Array, row_count: int) -> FeasibilityResult:
        """Return this Farkas vector of the subsystem `rows` as one of the whole system of `row_count` rows."""
        return FeasibilityResult(multipliers=self.farkas_vector.scatter(rows, row_count))


def solve_by_row_generation(
    matrix: Matrix,
    rows: Array,
    solve_subsystem: Callable[[Matrix, Array], FeasibilityResult],
    find_violated_rows: Callable[[Vector], Array],
) -> FeasibilityResult:
    """Solve a tall system from the subset `rows`, adding violated rows until the solution violates none."""
    row_count = matrix.shape[0]
    while len(rows) < row_count:
        result = solve_subsystem(matrix.take(rows), rows)
        if result.point is None:
            return result.scatter_rows(rows, row_count)
        if not len(violated_rows := find_violated_rows(result.point)):
            return result
        stride = len(violated_rows) // len(rows) + 1  # at most doubles the subset
        rows = np.union1d(rows, violated_rows[::stride])
    return solve_subsystem(matrix, rows)
