"""An incremental SAT solver over cardinality constraints, with a deterministic work limit.

The solver is MiniCard: MiniSat with native cardinality constraints, so a wide threshold function needs no auxiliary
variables. Its cost for each call is a fraction of CaDiCaL's, and unlike Glucose it keeps to a conflict budget.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from pysat.solvers import Gluecard4, Minicard

from ctxverify._util.deadline import check_deadline
from ctxverify.search.constraints import Constraint

_STAGE = "running the SAT solver"
_FIRST_SLICE_CONFLICTS = 100


@dataclass
class WorkBudget:
    """The conflicts that solver calls may still spend, and the most that one may spend without returning to Python."""

    conflicts: float
    max_slice_conflicts: int = 10_000

    def iterate_slices(self, share: float = 1) -> Iterator[int]:
        """Yield doubling conflict limits for one problem, until they exceed the fraction `share` of the budget.

        Time limits and Ctrl-C act between slices. There is always a first slice. A slice is charged when the caller
        asks for the next one, so a problem that is solved in its first slice is free.
        """
        reserve = self.conflicts * (1 - share) if share < 1 else 0
        slice_conflicts = min(_FIRST_SLICE_CONFLICTS, self.max_slice_conflicts)
        while True:
            check_deadline(_STAGE)
            yield slice_conflicts
            self.conflicts -= slice_conflicts
            if self.conflicts <= reserve:
                return
            slice_conflicts = min(2 * slice_conflicts, self.max_slice_conflicts)


def add_constraints(backend: Minicard | Gluecard4, constraints: list[Constraint]) -> None:
    """Add constraints to a solver of python-sat, as clauses where they are equivalent to a few."""
    for literals, min_true in constraints:
        if min_true == 1:
            backend.add_clause(literals)
        elif min_true > len(literals):
            backend.add_clause([])
        elif min_true == len(literals):
            for literal in literals:
                backend.add_clause([literal])
        elif min_true > 0:
            backend.add_atmost([-literal for literal in literals], len(literals) - min_true)


class Solver:
    """A growing set of constraints on `variable_count` variables. Use it as a context manager."""

    def __init__(self, variable_count: int) -> None:
        self._backend = Minicard()
        self._variable_count = variable_count
        self._last_variable = variable_count
        # Literals that switch off the last query's constraints. Adding them at once would discard its model.
        self._pending_units: list[int] = []
        if variable_count:
            self._backend.add_clause([variable_count, -variable_count])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._backend.delete()

    def add_constraints(self, constraints: list[Constraint]) -> bool:
        """Add constraints permanently. Before any query, False means that unit propagation has refuted them."""
        add_constraints(self._backend, constraints)
        return self._backend.get_status() is not False

    def solve(self, query: list[Constraint], budget: WorkBudget, share: float = 1) -> bool | None:
        """Return whether the constraints and the temporary `query` are satisfiable, or None if the work ran out.

        The call may spend the fraction `share` of `budget`, and subtracts what it spends.
        """
        for literal in self._pending_units:
            self._backend.add_clause([literal])
        first_selector = self._last_variable + 1
        assumptions = self._add_query(query)
        self._pending_units = list(range(first_selector, self._last_variable + 1))
        for slice_conflicts in budget.iterate_slices(share):
            self._backend.conf_budget(slice_conflicts)
            # Without expect_interrupt, python-sat replaces the SIGINT handler with one that corrupts the solver.
            status = self._backend.solve_limited(assumptions, expect_interrupt=True)
            if status is not None:
                return status
        return None

    def _add_query(self, query: list[Constraint]) -> list[int]:
        """Add constraints that hold only under the returned assumptions.

        Each gets `min_true` fresh selector literals, which are assumed false. Setting them true later satisfies it.
        """
        assumptions = []
        first_selector = self._last_variable + 1
        for literals, min_true in query:
            if min_true == len(literals):
                assumptions += literals
            elif min_true > 0:
                selectors = range(first_selector, first_selector + min_true)
                self._last_variable = max(self._last_variable, selectors[-1])
                self.add_constraints([Constraint([*literals, *selectors], min_true)])
        return [*range(-self._last_variable, -first_selector + 1), *assumptions]

    def get_model(self) -> list[int]:
        """Return the true literal of each variable, after `solve` has returned True."""
        return self._backend.get_model()[: self._variable_count]
