"""Best-first search of the AND-OR graph of goals and steps. The order depends on costs only, never on the clock."""

import heapq
import itertools
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ctxverify.prover.budget import WorkLimitError, charge_work, limit_work
from ctxverify.prover.context import Session
from ctxverify.prover.goals import Derivation, Goal, Step, Tactic
from ctxverify.prover.symbolic.formulas import TRUE
from ctxverify.prover.symbolic.printing import format_factorization, format_term
from ctxverify.prover.symbolic.terms import Term
from ctxverify.prover.tactics import (
    algebra,
    bisection,
    calculus,
    closing,
    discrete,
    induction,
    integral_test,
    logic,
    sums,
)
from ctxverify.prover.tactics.simplification import simplify_goal

# Each tactic runs when the search reaches the cost of a goal plus the tactic's delay. Slow tactics have long delays.
TACTIC_DELAYS: dict[Tactic, float] = {
    closing.close_by_algebra: 0.0,
    algebra.cancel_factors: 0.0,
    algebra.generalize_atoms: 0.1,
    algebra.instantiate_hypotheses: 0.1,
    algebra.eliminate_by_hypothesis: 0.1,
    logic.split_cases: 0.1,
    logic.split_equation: 0.1,
    calculus.relax_integers: 0.2,
    algebra.take_logarithms: 0.2,
    sums.compare_termwise: 0.2,
    discrete.expand_binomials: 0.2,
    logic.generalize_floors: 0.3,
    logic.split_residues: 0.3,
    induction.apply_induction: 0.4,
    discrete.apply_known_bounds: 0.4,
    sums.reindex_sums: 0.4,
    sums.exchange_sums: 0.4,
    sums.introduce_assumed_sums: 0.4,
    calculus.apply_derivative_test: 0.5,
    integral_test.apply_integral_test: 0.5,
    logic.enumerate_integers: 0.6,
    closing.close_by_signs: 0.7,
    calculus.apply_concavity: 0.8,
    calculus.split_on_coefficients: 0.9,
    bisection.bisect_domain: 0.9,
    induction.strengthen_by_tail: 1.0,
    algebra.change_variable: 1.2,
    bisection.split_off_tail: 1.5,
    closing.close_by_tangents: 2.0,
    logic.separate_least_value: 2.0,
    logic.separate_small_values: 3.0,
    closing.close_by_refinement: 4.0,
    closing.close_by_curvature: 5.0,
}
# These apply to almost any goal, so each earlier use on the path makes them more expensive.
_SPECULATIVE_TACTICS = {
    algebra.change_variable,
    bisection.split_off_tail,
    calculus.split_on_coefficients,
    induction.apply_induction,
    logic.split_residues,
    logic.separate_least_value,
    logic.separate_small_values,
}
_REPETITION_COST = 1.0
_WORK_PER_TASK = 150_000  # keeps one tactic from using the whole time limit
_MAX_COST = 16.0  # ends a search that has no time limit
_MAX_GOAL_SIZE = 3000
_SIMPLIFICATION_COST = 0.01
_MIN_STEP_COST = 0.1  # positive, so that no chain of steps can starve the other tasks
_SCREENED_SUBGOAL_COUNT = 4
_GROWTH_PENALTY = 1.0  # for each doubling of the size of the conclusion


@dataclass(eq=False)
class _Node:
    goal: Goal
    cost: float = math.inf
    parents: list[_Edge] = field(default_factory=list)
    proof: _Edge | None = None
    completed: set[_Task] = field(default_factory=set)  # the tasks that have run
    is_expandable: bool = False
    history: tuple[Tactic | None, ...] = ()  # the speculative tactics on the cheapest path from the root


@dataclass(eq=False)
class _Edge:
    """A step of `parent`. Its subgoals are attempted in order, each after the previous one is proved."""

    parent: _Node
    step: Step
    cost: float
    history: tuple[Tactic | None, ...] = ()


type _Task = Tactic | _Edge | None


class Search:
    """A resumable search for a proof of one goal."""

    def __init__(self, session: Session, goal: Goal, first_steps: Iterable[Step] | None = None) -> None:
        """If `first_steps` is given, the proof must start with one of them."""
        self._session = session
        self._nodes: dict[Goal, _Node] = {}
        self._queue: list[tuple[float, int, _Node, _Task]] = []
        self._counter = itertools.count()
        self._root = _Node(goal, cost=0.0)
        if first_steps is None:
            self._nodes[goal] = self._root
            self._schedule(self._root, None)
        for step in first_steps or ():
            self._advance(_Edge(self._root, step, step.cost))

    def run(self, max_work: float) -> Derivation | None:
        """Continue until the goal is proved, no task is left, or `max_work` more units have been used."""
        used = 0.0
        while self._root.proof is None and self._queue and self._queue[0][0] <= _MAX_COST and used < max_work:
            charge_work()
            _, _, node, task = heapq.heappop(self._queue)
            if task not in node.completed and self._is_needed(node, set()):
                node.completed.add(task)
                with suppress(WorkLimitError), limit_work(_WORK_PER_TASK) as meter:
                    if isinstance(task, _Edge):
                        self._start_step(task)
                    else:
                        self._run_task(node, task)
                used += meter.used
        return None if self._root.proof is None else self._build_derivation(self._root, {})

    def _run_task(self, node: _Node, tactic: Tactic | None) -> None:
        """Run a tactic. The first task of each goal, None, simplifies it and schedules the others."""
        goal = node.goal
        context = self._session.get_context(goal.hypotheses)
        for step in (tactic or closing.close_by_arithmetic)(goal, context):
            self._add_step(node, step, tactic)
            if node.proof is not None:
                return
        if tactic is None and not context.is_falsified(goal.conclusion):
            if (simplification := simplify_goal(goal, context)) is not None:
                self._advance(_Edge(node, simplification, node.cost + _SIMPLIFICATION_COST, node.history))
                self._schedule(node, closing.close_by_tangents)
            else:
                node.is_expandable = True
                self._schedule_tactics(node)

    def _add_step(self, node: _Node, step: Step, tactic: Tactic | None) -> None:
        sizes = [subgoal.conclusion.size for subgoal in step.subgoals]
        if max(sizes, default=0) <= _MAX_GOAL_SIZE and node.goal not in step.subgoals:
            growth = math.log2((max(sizes, default=0) + 10) / (node.goal.conclusion.size + 10))
            cost = step.cost + _GROWTH_PENALTY * (min(growth, 0) if step.is_promising else growth)
            cost += _get_repetition_cost(node, tactic)
            history = (*node.history, tactic) if tactic in _SPECULATIVE_TACTICS else node.history
            edge = _Edge(node, step, node.cost + max(_MIN_STEP_COST, cost), history)
            if step.subgoals:
                heapq.heappush(self._queue, (edge.cost, next(self._counter), node, edge))
            else:
                self._advance(edge)

    def _start_step(self, edge: _Edge) -> None:
        """Attempt the subgoals, unless sample points falsify one of the first few."""
        subgoals = edge.step.subgoals[:_SCREENED_SUBGOAL_COUNT]
        if not any(self._session.get_context(goal.hypotheses).is_falsified(goal.conclusion) for goal in subgoals):
            self._advance(edge)

    def _advance(self, edge: _Edge) -> None:
        """Activate the first open subgoal of `edge`. If there is none, its parent is proved."""
        pending = [edge]
        while pending:
            edge = pending.pop()
            if edge.parent.proof is not None:
                continue
            for subgoal in edge.step.subgoals:
                node = self._nodes.setdefault(subgoal, _Node(subgoal))
                if node.proof is None:
                    node.parents.append(edge)
                    if edge.cost < node.cost:
                        node.cost, node.history = edge.cost, edge.history
                    self._schedule(node, None)
                    self._schedule_tactics(node)
                    break
            else:
                edge.parent.proof = edge
                pending += edge.parent.parents

    def _schedule_tactics(self, node: _Node) -> None:
        for tactic in TACTIC_DELAYS if node.is_expandable else ():
            self._schedule(node, tactic)

    def _schedule(self, node: _Node, tactic: Tactic | None) -> None:
        if tactic not in node.completed:
            priority = node.cost + (0.0 if tactic is None else TACTIC_DELAYS[tactic] + 2 * _SIMPLIFICATION_COST)
            priority += _get_repetition_cost(node, tactic)
            heapq.heappush(self._queue, (priority, next(self._counter), node, tactic))

    def _is_needed(self, node: _Node, visited: set[_Node]) -> bool:
        """Return whether a chain of open goals leads from `node` to the root."""
        if node.proof is not None or node in visited:
            return False
        visited.add(node)
        return node is self._root or any(self._is_needed(edge.parent, visited) for edge in node.parents)

    def _build_derivation(self, node: _Node, built: dict[_Node, Derivation]) -> Derivation:
        if node not in built:
            assert node.proof is not None
            step = node.proof.step
            subgoals = [goal for goal in step.subgoals if step.prints_all_subgoals or goal.conclusion is not TRUE]
            children = [self._build_derivation(self._nodes[subgoal], built) for subgoal in subgoals]
            operands = [format_term(o) if isinstance(o, Term) else format_factorization(o) for o in step.operands]
            built[node] = Derivation.from_goal(node.goal, step.rule.format(*operands), children)
        return built[node]


def _get_repetition_cost(node: _Node, tactic: Tactic | None) -> float:
    if tactic not in _SPECULATIVE_TACTICS:
        return 0.0
    return _REPETITION_COST * (node.history.count(tactic) + len(node.history) / 2)
