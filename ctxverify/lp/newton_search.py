"""The fast path for matrix · v >= rhs: Newton's method in float64, rounded to an exact answer.

It looks for a point that satisfies every row with a margin, and rounds that to short numbers. If the interior is
empty, it solves the implicit equalities exactly. If the system is infeasible, the violations yield a Farkas vector.
"""

import math
from collections.abc import Iterator

import numpy as np

from ctxverify.linalg.elimination import Elimination
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.product import compute_signs, multiply_vector
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.farkas import round_to_farkas_vector, solve_for_farkas_vector
from ctxverify.lp.preconditioning import PreconditionedMatrix
from ctxverify.lp.problem import FeasibilityResult
from ctxverify.numeric import infeasible_subsystem, newton_feasibility
from ctxverify.numeric.newton_feasibility import COARSE, FINE_DIRECT, FINE_ITERATIVE, Accuracy, Iterate
from ctxverify.numeric.normal_equations import MAX_DENSE_COLUMNS

_MAX_ATTEMPTS = 12
_SCALABLE_MARGIN = 1.0  # any margin will do where a solution can be scaled up
_BOUNDED_MARGIN = 0.125  # otherwise it must be small beside the integers of rhs
_MARGIN_DIVISOR = 4
_ATTEMPTS_WITH_FULL_MARGINS = 2  # after so many, implicit equalities are not the only obstacle
_MAX_MARGIN_SHORTFALL = 0.6  # the rest of a margin absorbs the rounding of the point
_FEASIBILITY_TOLERANCE = 1e-7
_EQUALITY_TOLERANCE = 1e-4  # a row without a margin whose slack is smaller is solved as an equation
_SUPPORT_TOLERANCE = 1e-6  # relative to the largest multiplier
_INFEASIBILITY_TOLERANCE = 0.03  # a normalised y · rhs that is nearer to 0 is taken for 0
_ROUNDING_BITS = (*range(1, 13), 16, 20, 26, 34, 44, 53)  # fine steps first, where a bit shortens the answer most
_CARATHEODORY_MAX_SPARSE_COLUMNS = 800  # HiGHS finds a vertex of a wider system of small integers sooner

# A subsystem of a few rows per column is usually infeasible already, and costs less to reduce to a vertex.
_MOST_VIOLATED_ROWS_PER_COLUMN = (1.1, 1.5)  # the first often fails, but is worth trying where HiGHS reduces the rows
_SAMPLED_ROWS_PER_COLUMN = 2.3  # over 2n random points around the origin almost surely enclose it (Wendel, 1962)
_SUBSYSTEM_EXTRA_ROWS = 20


class NewtonSearch:
    """Searches for an answer to matrix · v >= rhs. The arguments are those of `solve_inequalities`."""

    def __init__(self, matrix: Matrix, rhs: Array, prefer_signs: bool = False) -> None:
        self._matrix, self._rhs, self._prefer_signs = matrix, rhs, prefer_signs
        self._scaled = PreconditionedMatrix(matrix)
        self._is_scalable = bool((rhs >= 0).all())  # then every multiple above 1 of a solution is a solution
        self._margins = np.full(len(rhs), _SCALABLE_MARGIN if self._is_scalable else _BOUNDED_MARGIN)
        self._restart()

    def _restart(self) -> None:
        row_count, column_count = self._scaled.floats.shape
        self._iterate = Iterate(np.zeros(column_count), np.zeros(row_count))

    def run(self) -> FeasibilityResult | None:
        """Return an exactly verified answer, or None if the heuristics find none."""
        if not self._matrix.data.size:
            return None
        if self._minimize(COARSE):
            return self._round_point()
        if result := self._refute_opposite_rows() or self._refute_subsystem():
            return result
        if self._precondition() and self._minimize(COARSE):
            return self._round_point()
        for attempt in range(_MAX_ATTEMPTS):
            if self._seems_infeasible():
                if self._minimize(self._get_fine_accuracy()):
                    return self._round_point()
                if self._seems_infeasible():
                    return self._refute_violated_rows()
            self._reduce_margins(attempt)
            if self._minimize(COARSE):
                return self._round_point()
            if result := self._refute_subsystem():
                return result
        return None

    def find_refutation(self) -> FeasibilityResult | None:
        """Return a Farkas vector. Give up as soon as the system does not seem clearly infeasible."""
        self._precondition()
        for accuracy in (COARSE, self._get_fine_accuracy()):
            if self._minimize(accuracy) or not self._seems_infeasible():
                return None
        return self._refute_violated_rows()

    def _precondition(self) -> bool:
        """Replace nearly dependent columns. If there are any, restart from 0 and return True."""
        if has_changed := self._scaled.replace_dependent_columns():
            self._prefer_signs = False
            self._restart()
        return has_changed

    def _get_fine_accuracy(self) -> Accuracy:
        """Carathéodory's reduction needs multipliers that are more accurate than conjugate gradients give."""
        return FINE_DIRECT if self._uses_dense_algebra() else FINE_ITERATIVE

    def _minimize(self, accuracy: Accuracy) -> bool:
        """Run Newton's method from the current iterate. Return whether it reaches one that is worth rounding."""
        iterates = newton_feasibility.minimize_violations(
            self._scaled.floats, self._rhs + self._margins, self._iterate.point, accuracy
        )
        max_residual = _MAX_MARGIN_SHORTFALL * self._margins + _FEASIBILITY_TOLERANCE
        for self._iterate in iterates:
            if (self._iterate.residual <= max_residual).all() or self._round_to_signs() is not None:
                return True
        return False

    def _uses_dense_algebra(self) -> bool:
        column_limit = _CARATHEODORY_MAX_SPARSE_COLUMNS if self._scaled.has_small_integers else MAX_DENSE_COLUMNS
        return self._scaled.is_dense or self._matrix.shape[1] <= column_limit

    def _get_violations(self) -> tuple[Array, Array]:
        """Return the rows that miss their margins, and by how much. At a minimum these are the multipliers y."""
        residual = self._iterate.residual
        rows = np.flatnonzero(residual > _SUPPORT_TOLERANCE * residual.max(initial=0))
        return rows, residual[rows]

    def _estimate_infeasibility(self) -> float:
        """Return y · rhs / y · y: positive if infeasible, 0 for implicit equalities, negative for excess margins."""
        rows, multipliers = self._get_violations()
        return float(multipliers @ self._rhs[rows] / (multipliers @ multipliers))

    def _seems_infeasible(self) -> bool:
        return self._estimate_infeasibility() >= _INFEASIBILITY_TOLERANCE

    def _reduce_margins(self, attempt: int) -> None:
        has_implicit_equalities = self._estimate_infeasibility() >= -_INFEASIBILITY_TOLERANCE
        if has_implicit_equalities:
            self._margins[self._get_violations()[0]] = 0
        if not has_implicit_equalities or attempt >= _ATTEMPTS_WITH_FULL_MARGINS:
            self._margins /= _MARGIN_DIVISOR

    def _is_feasible(self, point: Vector) -> bool:
        return bool((compute_signs(self._matrix, point, -self._rhs) >= 0).all())

    def _round_to_signs(self) -> Vector | None:
        """Return the signs of the current iterate, if they are preferred and seem feasible."""
        if not self._prefer_signs:
            return None
        signs = np.where(self._iterate.point < 0, -1.0, 1.0)
        is_feasible = (self._scaled.floats @ self._scaled.to_scaled_point(signs) >= self._rhs).all()
        return Vector.from_array(signs) if is_feasible else None

    def _round_point(self) -> FeasibilityResult | None:
        """Return the coarsest rounding of the current iterate that is feasible."""
        if (signs := self._round_to_signs()) is not None and self._is_feasible(signs):
            return FeasibilityResult(signs)
        is_equality = (self._margins == 0) & (self._iterate.residual > -_EQUALITY_TOLERANCE)
        equality_rows = np.flatnonzero(is_equality)
        equations = Elimination(self._matrix.take(equality_rows), prove_rank=False) if len(equality_rows) else None
        for rounded in self._iterate_roundings():
            if not (is_equality | (self._scaled.floats @ rounded >= self._rhs)).all() or not np.isfinite(rounded).all():
                continue
            point = self._scaled.to_original_point(rounded)
            if equations:
                residual = Vector.from_array(self._rhs[equality_rows]) - multiply_vector(equations.matrix, point)
                point += equations.solve(residual)
            if self._is_feasible(point):
                return FeasibilityResult(point)
        return None

    def _iterate_roundings(self) -> Iterator[Array]:
        """Yield the current point with ever more significant bits: as integers, if it can be scaled."""
        point = self._iterate.point
        exponent = math.frexp(np.abs(point).max(initial=0))[1]
        for bits in _ROUNDING_BITS:
            integers = np.rint(np.ldexp(point, bits - exponent))
            yield integers if self._is_scalable else np.ldexp(integers, exponent - bits)

    def _refute_opposite_rows(self) -> FeasibilityResult | None:
        rows = infeasible_subsystem.find_opposite_rows(self._scaled.floats, self._rhs)
        farkas_vector = solve_for_farkas_vector(self._matrix, self._rhs, rows)
        return None if farkas_vector is None else FeasibilityResult(multipliers=farkas_vector)

    def _refute_subsystem(self) -> FeasibilityResult | None:
        """Search a few of the violated rows, if the system seems infeasible and has many."""
        if not self._seems_infeasible():
            return None
        for rows in self._propose_subsystems():
            if result := NewtonSearch(self._matrix.take(rows), self._rhs[rows]).find_refutation():
                return result.scatter_rows(rows, len(self._rhs))
        return None

    def _propose_subsystems(self) -> Iterator[Array]:
        """Yield subsets of the violated rows, smallest first."""
        rows, multipliers = self._get_violations()
        column_count = self._matrix.shape[1]
        # With real inputs the most violated rows are all misclassified, and so the negated point satisfies them.
        if self._scaled.has_small_integers and not (self._is_scalable and self._scaled.is_dense):
            ratios = _MOST_VIOLATED_ROWS_PER_COLUMN
            for rows_per_column in ratios[-1:] if self._uses_dense_algebra() else ratios:
                if (row_count := int(rows_per_column * column_count) + _SUBSYSTEM_EXTRA_ROWS) < len(rows):
                    yield rows[np.argsort(-multipliers)[:row_count]]
        if (row_count := int(_SAMPLED_ROWS_PER_COLUMN * column_count) + _SUBSYSTEM_EXTRA_ROWS) < len(rows):
            sampling_keys = np.random.default_rng(0).exponential(size=len(rows)) / multipliers
            yield rows[np.argsort(sampling_keys)[:row_count]]

    def _refute_violated_rows(self) -> FeasibilityResult | None:
        rows, multipliers = self._get_violations()
        farkas_vector = None
        if self._uses_dense_algebra():
            farkas_vector = round_to_farkas_vector(self._scaled, self._rhs, rows, multipliers)
        if farkas_vector is None:
            farkas_vector = solve_for_farkas_vector(self._matrix, self._rhs, rows)
        return None if farkas_vector is None else FeasibilityResult(multipliers=farkas_vector)
