"""The revised primal simplex method over Q, with bounded variables, from any starting basis.

Variables 0..n-1 are the program's, and the logical variable n + i is the value of row i. While some are out of bounds
(phase 1), the cost is their total violation. The method terminates: a nondegenerate pivot lowers that cost or the true
one and never violates a bound that held, and after a run of degenerate pivots Bland's rule takes over.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.product import multiply_vector
from ctxverify.linalg.square_system import SingularMatrixError, SquareSystem
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.problem import Bounds, LinearProgram, SimplexResult
from ctxverify.numeric import highs
from ctxverify.numeric.arrays import CompressedRows
from ctxverify.numeric.highs import AT_LOWER, AT_UPPER, BASIC, Basis

_DEGENERATE_PIVOTS_BEFORE_BLAND = 30  # Dantzig's rule needs fewer pivots, but can cycle


def solve_program(program: LinearProgram, **highs_options: object) -> SimplexResult:
    """Solve exactly, starting from the bases that HiGHS suggests."""
    m, n = program.matrix.shape
    lower, upper = program.lower, program.upper
    if (lower.finite & upper.finite & ((upper.values - lower.values).get_signs() < 0)).any():
        return SimplexResult("infeasible", Vector.zeros(n), Vector.zeros(m))
    return _solve_from_bases(program, _suggest_bases(program, highs_options))


def _suggest_bases(program: LinearProgram, options: dict[str, object]) -> Iterator[Basis]:
    matrix = program.matrix.to_sparse()
    if len(matrix.data):
        rows = CompressedRows(matrix.indptr, matrix.indices, matrix.float_data)
        lower, upper = program.lower.to_floats(-np.inf), program.upper.to_floats(np.inf)
        yield from highs.suggest_bases(program.cost.to_floats(), rows, lower, upper, **options)


def _solve_from_bases(program: LinearProgram, bases: Iterable[Basis]) -> SimplexResult:
    """Pivot from the last basis if none is final already. A basis may be singular or malformed."""
    simplex = None
    for basis in bases:
        simplex = _Simplex(program, basis)
        if result := simplex.verify_basis():
            return result
    return (simplex or _Simplex(program, None)).run()


class _Duals(NamedTuple):
    multipliers: Vector  # of the rows
    reduced_costs: Vector  # of all n + m variables


class _BasicSolution(NamedTuple):
    point: Vector  # all n + m variables
    lower_signs: Array  # of point - lower, and 1 where there is no bound
    upper_signs: Array  # of point - upper, and -1 where there is no bound
    is_feasible: bool
    duals: _Duals  # for the true cost if feasible, and otherwise for that of phase 1
    entering_candidates: Array  # the nonbasic variables whose move would lower that cost


class _BlockingBound(NamedTuple):
    variable: int
    is_upper: bool
    is_degenerate: bool


class _Simplex:
    def __init__(self, program: LinearProgram, basis: Basis | None) -> None:
        self.m, self.n = program.matrix.shape
        if basis is None or np.shape(basis.variable_status) != (self.n + self.m,):
            basis = Basis(np.repeat(np.array([AT_LOWER, BASIC], dtype=np.int8), [self.n, self.m]))
        integer_rows, self.row_scales = program.matrix.scale_to_integer_rows()
        self.matrix = integer_rows.to_compact_layout()
        variable_scales = np.concatenate([np.ones(self.n, dtype=np.int64), self.row_scales])
        self.lower = Bounds(program.lower.values * variable_scales, program.lower.finite)
        self.upper = Bounds(program.upper.values * variable_scales, program.upper.finite)
        self.cost = Vector.concatenate(program.cost, Vector.zeros(self.m))
        self.is_basic = basis.variable_status == BASIC
        # Any other nonbasic variable is at its lower bound, or at 0 if it has none.
        self.is_at_upper = self.upper.finite & ((basis.variable_status == AT_UPPER) | ~self.lower.finite)
        self.is_suspected_infeasible = np.arange(self.n + self.m) == basis.infeasible_basic_index
        self._factorize_basis()

    def _factorize_basis(self) -> None:
        """The rows at a bound determine the basic columns. The other rows follow by a product."""
        self.basic_columns = np.flatnonzero(self.is_basic[: self.n])
        self.active_rows = np.flatnonzero(~self.is_basic[self.n :])
        self.active_matrix = self.matrix.take(self.active_rows)
        self.basis_factorization = SquareSystem(self.active_matrix.take_columns(self.basic_columns))

    def _repair_basis(self) -> None:
        """Keep a largest independent part of the basis, and complete it with logical variables."""
        elimination = self.basis_factorization.elimination
        if elimination.rank == len(self.active_rows) == len(self.basic_columns):
            return
        self.is_basic = np.arange(self.n + self.m) >= self.n
        self.is_basic[self.basic_columns[elimination.columns]] = True
        self.is_basic[self.n + self.active_rows[elimination.rows]] = False
        self._factorize_basis()

    def verify_basis(self) -> SimplexResult | None:
        """Return the result if the basis needs no pivot. The rank of the basis matrix is not computed."""
        if len(self.active_rows) != len(self.basic_columns):
            return None
        try:
            if result := self._check_farkas_row():
                return result
            solution = self._compute_basic_solution()
        except SingularMatrixError:
            return None
        return None if len(solution.entering_candidates) else self._build_result(solution)

    def run(self) -> SimplexResult:
        self._repair_basis()
        degenerate_pivot_count = 0
        while True:
            check_deadline("pivoting exactly")
            solution = self._compute_basic_solution()
            candidates, reduced_costs = solution.entering_candidates, solution.duals.reduced_costs.numerators
            if not len(candidates):
                return self._build_result(solution)
            if degenerate_pivot_count > _DEGENERATE_PIVOTS_BEFORE_BLAND:
                entering = candidates[0]
            else:
                entering = candidates[np.abs(reduced_costs[candidates]).argmax()]
            step = Vector.from_unit(entering, self.n + self.m) * (1 if reduced_costs[entering] < 0 else -1)
            direction = self._solve_basic_variables(step)
            if (leaving := self._run_ratio_test(solution, direction)) is None:
                return SimplexResult("unbounded", solution.point[: self.n], Vector.zeros(self.m), direction[: self.n])
            degenerate_pivot_count = degenerate_pivot_count + 1 if leaving.is_degenerate else 0
            self.is_basic[entering] = True
            self.is_basic[leaving.variable] = False
            self.is_at_upper[leaving.variable] = leaving.is_upper
            if leaving.variable != entering:
                self._factorize_basis()

    def _check_farkas_row(self) -> SimplexResult | None:
        """Return the proof of infeasibility in the suspected variable's row of the basis inverse, if it has one."""
        if not (self.is_suspected_infeasible & self.is_basic).any():
            return None
        cost = Vector.from_array(self.is_suspected_infeasible.astype(np.int8))
        multipliers, reduced_costs = self._compute_duals(cost)
        tableau_row = cost - reduced_costs  # its product with the variables of any point is 0
        for sign in (1, -1):
            is_positive, is_negative = sign * tableau_row.get_signs() > 0, sign * tableau_row.get_signs() < 0
            if self.upper.finite[is_positive].all() and self.lower.finite[is_negative].all():
                maximizer = self.upper.values * is_positive + self.lower.values * is_negative
                if sign * tableau_row.dot(maximizer) < 0:
                    return SimplexResult("infeasible", Vector.zeros(self.n), multipliers * sign * self.row_scales)
        return None

    def _build_result(self, solution: _BasicSolution) -> SimplexResult:
        multipliers = solution.duals.multipliers * self.row_scales
        return SimplexResult("optimal" if solution.is_feasible else "infeasible", solution.point[: self.n], multipliers)

    def _solve_basic_variables(self, nonbasic_values: Vector) -> Vector:
        """Return all n + m variables, given a vector that is 0 at the basic ones."""
        x = nonbasic_values[: self.n]
        residual = nonbasic_values[self.n + self.active_rows] - multiply_vector(self.active_matrix, x)
        x += self.basis_factorization.solve(residual).scatter(self.basic_columns, self.n)
        return Vector.concatenate(x, multiply_vector(self.matrix, x))

    def _compute_duals(self, cost: Vector) -> _Duals:
        # First substitute the rows for the logical variables that have a cost.
        logical_multipliers, column_cost = -cost[self.n :], cost[: self.n]
        if len(rows := logical_multipliers.get_support()):
            column_cost -= multiply_vector(self.matrix.take(rows).transposed, logical_multipliers[rows])
        active_multipliers = self.basis_factorization.solve_transposed(column_cost[self.basic_columns])
        column_reduced_costs = column_cost - multiply_vector(self.active_matrix.transposed, active_multipliers)
        row_reduced_costs = active_multipliers.scatter(self.active_rows, self.m)
        reduced_costs = Vector.concatenate(column_reduced_costs, row_reduced_costs)
        return _Duals(logical_multipliers + row_reduced_costs, reduced_costs)

    def _compute_basic_solution(self) -> _BasicSolution:
        is_nonbasic = ~self.is_basic
        lower_values = self.lower.values * (is_nonbasic & ~self.is_at_upper)
        upper_values = self.upper.values * (is_nonbasic & self.is_at_upper)
        point = self._solve_basic_variables(lower_values + upper_values)
        lower_signs = np.where(self.lower.finite, (point - self.lower.values).get_signs(), 1)
        upper_signs = np.where(self.upper.finite, (point - self.upper.values).get_signs(), -1)

        phase_one_cost = (upper_signs > 0).astype(np.int8) - (lower_signs < 0)
        if phase_one_cost[self.is_suspected_infeasible].any():
            phase_one_cost *= self.is_suspected_infeasible
        is_feasible = not phase_one_cost.any()
        duals = self._compute_duals(self.cost if is_feasible else Vector.from_array(phase_one_cost))

        cost_signs = duals.reduced_costs.get_signs()
        can_improve = ((cost_signs < 0) & (upper_signs < 0)) | ((cost_signs > 0) & (lower_signs > 0))
        candidates = np.flatnonzero(is_nonbasic & can_improve)
        return _BasicSolution(point, lower_signs, upper_signs, is_feasible, duals, candidates)

    def _run_ratio_test(self, solution: _BasicSolution, direction: Vector) -> _BlockingBound | None:
        """Return the first bound that is reached along `direction`: on a tie, that of the lowest index."""
        is_rising, is_falling = direction.get_signs() > 0, direction.get_signs() < 0
        is_below, is_above = solution.lower_signs < 0, solution.upper_signs > 0
        reaches_lower = self.lower.finite & np.where(is_below, is_rising, is_falling & ~is_above)
        reaches_upper = self.upper.finite & np.where(is_above, is_falling, is_rising & ~is_below)
        blocking = np.flatnonzero(reaches_lower | reaches_upper)
        if not len(blocking):
            return None
        lower_bounds = self.lower.values[blocking] * reaches_lower[blocking]
        upper_bounds = self.upper.values[blocking] * reaches_upper[blocking]
        distances = np.abs((lower_bounds + upper_bounds - solution.point[blocking]).numerators)
        rates = np.abs(direction.numerators[blocking])
        best = 0
        for index in range(1, len(blocking)):
            if distances[index] * rates[best] < distances[best] * rates[index]:
                best = index
        return _BlockingBound(int(blocking[best]), bool(reaches_upper[blocking[best]]), distances[best] == 0)
