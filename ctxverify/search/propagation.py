"""Unit propagation on cardinality constraints, with the reason for each assignment."""

from collections import defaultdict
from collections.abc import Iterable

from ctxverify.search.constraints import Constraint


class Propagator:
    """Constraints, numbered in the order in which they are added, and a trail of the literals that are true.

    A constraint with `min_true` = k watches its first k + 1 literals, and is visited only when one of them turns false.

    Attributes
    ----------
    trail : list of int
        The true literals, in the order of their assignment.
    """

    def __init__(self, variable_count: int) -> None:
        self.trail: list[int] = []
        self._constraints: list[Constraint] = []
        # Indexed by literal: a negative one counts from the end.
        self._is_true = [False] * (2 * variable_count + 1)
        self._reasons: dict[int, int | None] = {}
        self._watches: defaultdict[int, list[int]] = defaultdict(list)
        self._propagated_count = 0

    def add_constraint(self, constraint: Constraint) -> int | None:
        """Add a constraint and propagate. Return the index of a violated constraint, or None."""
        index = len(self._constraints)
        is_true, min_true = self._is_true, constraint.min_true
        literals = sorted(constraint.literals, key=lambda literal: is_true[-literal])
        self._constraints.append(Constraint(literals, min_true))
        if min_true <= 0:
            return None
        for literal in literals[: min_true + 1]:
            self._watches[literal].append(index)
        if min_true > len(literals) or is_true[-literals[min_true - 1]]:
            return index
        if min_true == len(literals) or is_true[-literals[min_true]]:
            self._assign(literals[:min_true], index)
        return self._propagate()

    def remove_last_constraint(self) -> None:
        """Remove the constraint that was added last. Backtrack past its consequences first."""
        literals, min_true = self._constraints.pop()
        for literal in literals[: min_true + 1]:
            self._watches[literal].remove(len(self._constraints))

    def truncate_trail(self, trail_length: int) -> None:
        """Undo assignments until `trail_length` remain. Propagation must have been complete at that length."""
        for literal in self.trail[trail_length:]:
            self._is_true[literal] = False
        del self.trail[trail_length:]
        self._propagated_count = trail_length

    def explain_clause(self, clause: list[int]) -> set[int] | None:
        """Return the constraints that imply `clause` by reverse unit propagation, or None if they do not."""
        for literal in clause:
            if self._is_true[literal]:
                return self._collect_reasons([literal])
        trail_length = len(self.trail)
        self._assign((-literal for literal in clause), None)
        conflict = self._propagate()
        reasons = None if conflict is None else self.explain_conflict(conflict)
        self.truncate_trail(trail_length)
        return reasons

    def explain_conflict(self, conflict: int) -> set[int]:
        """Return the constraints from which the violation of constraint `conflict` was propagated, and itself."""
        return {conflict} | self._collect_reasons(self._list_antecedents(conflict))

    def _list_antecedents(self, index: int) -> list[int]:
        return [-literal for literal in self._constraints[index].literals if self._is_true[-literal]]

    def _collect_reasons(self, true_literals: list[int]) -> set[int]:
        reasons = set()
        while true_literals:
            reason = self._reasons[true_literals.pop()]
            if reason is not None and reason not in reasons:
                reasons.add(reason)
                true_literals += self._list_antecedents(reason)
        return reasons

    def _assign(self, literals: Iterable[int], reason: int | None) -> None:
        for literal in literals:
            if not self._is_true[literal]:
                self._is_true[literal] = True
                self._reasons[literal] = reason
                self.trail.append(literal)

    def _propagate(self) -> int | None:
        """Propagate the new part of the trail. Return the index of a violated constraint, or None."""
        is_true, watches, constraints = self._is_true, self._watches, self._constraints
        while self._propagated_count < len(self.trail):
            false_literal = -self.trail[self._propagated_count]
            self._propagated_count += 1
            unvisited, watches[false_literal] = iter(watches[false_literal]), (kept := [])
            for index in unvisited:
                literals, min_true = constraints[index]
                if min_true == 1 and len(literals) > 1 and (is_true[literals[0]] or is_true[literals[1]]):
                    kept.append(index)
                    continue
                for position in range(min_true + 1, len(literals)):
                    replacement = literals[position]
                    if not is_true[-replacement]:
                        literals[literals.index(false_literal)] = replacement
                        literals[position] = false_literal
                        watches[replacement].append(index)
                        break
                else:
                    kept.append(index)
                    implied = [literal for literal in literals[: min_true + 1] if not is_true[-literal]]
                    if len(implied) < min_true:
                        kept.extend(unvisited)
                        return index
                    self._assign(implied, index)
        return None
