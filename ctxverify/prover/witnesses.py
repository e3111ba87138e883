"""Finds points that falsify a goal of a `Problem`, after eliminating its sequences and its defining equations."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ctxverify.prover.context import Context, Session
from ctxverify.prover.counterexamples import Assignment, CounterexampleSearch, Stage, create_point, decide_constant
from ctxverify.prover.goals import Goal
from ctxverify.prover.numerics.evaluation import Point, Value
from ctxverify.prover.problem import Problem
from ctxverify.prover.sequences import FiniteInstance, contains_sequences, generate_finite_instances
from ctxverify.prover.smt.instantiation import Effort
from ctxverify.prover.symbolic.domains import build_smoothness_condition, is_differentiable
from ctxverify.prover.symbolic.formulas import FALSE, compare, conjoin, negate
from ctxverify.prover.symbolic.functions import build_pi, substitute
from ctxverify.prover.symbolic.polynomials import split_linear
from ctxverify.prover.symbolic.terms import Atom, Formula, Term, iterate_atoms, sort_nodes, to_term
from ctxverify.prover.tactics.simplification import apply_definition, find_definition

# For a claim about sequences, each stage tries this many sizes with this stage's strategies. z3's models suit the
# many variables of such a claim better than optimisation does.
_SEQUENCE_PLANS = {
    Stage.SAMPLES: (2, Stage.SAMPLES),
    Stage.MODEL: (5, Stage.MODEL),
    Stage.OPTIMIZATION: (20, Stage.MODEL),
    Stage.EXHAUSTIVE: (3, Stage.OPTIMIZATION),
}
_REPORTED_PRECISION = 256
_MODEL_RESOURCES = 200_000


@dataclass(frozen=True)
class Witness:
    """A point, as constant terms. A variable that an equation defines may have an irrational value."""

    values: dict[Atom, Term]

    @property
    def rational_values(self) -> Assignment:
        return {atom: term.constant for atom, term in self.values.items() if term.constant is not None}

    def substitute[N: (Term, Formula)](self, node: N) -> N:
        """Substitute the variables, which makes the indices of sequence entries constant, and then the entries."""
        variables = {atom: value for atom, value in self.values.items() if atom.kind == "variable"}
        return substitute(substitute(node, variables), self.values)

    def evaluate(self, term: Term) -> Value | None:
        value = create_point(self.rational_values, _REPORTED_PRECISION).evaluate(term)
        return create_point({}, _REPORTED_PRECISION).evaluate(self.substitute(term)) if value is None else value


def find_witnesses(
    problem: Problem, session: Session, goal: Goal, stage: Stage, simplify: bool = True
) -> Iterator[Witness]:
    """Yield points at which the hypotheses are true and the conclusion is false.

    Universal hypotheses are checked only at the indices that the point assigns.
    """
    instances = iter([FiniteInstance(goal, {}, {})])
    if contains_sequences(*goal.formulas):
        instance_count, stage = _SEQUENCE_PLANS[stage]
        instances = islice(generate_finite_instances(goal, session), instance_count)
    for instance in instances:
        reduction = _Reduction(problem, session, instance)
        context = session.get_context(reduction.goal.hypotheses)
        search = CounterexampleSearch(
            context, reduction.goal.conclusion, reduction.free_variables, reduction.is_admissible
        )
        if (assignment := search.find(stage)) is not None:
            yield reduction.complete_witness(search.simplify(assignment) if simplify else assignment)


def has_irrational_solution(problem: Problem, context: Context) -> bool:
    """Try to show that the hypotheses are satisfiable, for equations whose solutions may all be irrational."""
    allows_irrationals = problem.is_admissible(dict.fromkeys(problem.variables, build_pi()))
    if not allows_irrationals or contains_sequences(*context.hypotheses):
        return False
    if all(atom.kind in ("variable", "group") and not atom.is_integer for atom in iterate_atoms(*context.hypotheses)):
        return context.find_violation(FALSE, Effort.SIGNS, _MODEL_RESOURCES).status == "sat"
    return _has_sign_change(context)


def _has_sign_change(context: Context) -> bool:
    """The intermediate value theorem, for one equation and a variable that the other hypotheses bound linearly."""
    equations = [hypothesis for hypothesis in context.hypotheses if hypothesis.kind == "=="]
    if len(equations) != 1:
        return False
    function = equations[0].term
    others = context.session.get_context(h for h in context.hypotheses if h is not equations[0])
    points = list(others.iterate_samples(function.variables))
    for x in sort_nodes(function.variables):
        is_convex = all(h.is_inequality and split_linear(h.term, x) for h in others.hypotheses if x in h.variables)
        if x.is_integer or not is_convex or not is_differentiable(function, x):
            continue
        if not others.implies(build_smoothness_condition(function, x, allow_zero_roots=True)):
            continue
        for base in points:
            line = [Point(base.values | {x: point.values[x]}) for point in points]
            feasible = [point for point in line if point.decide(conjoin(others.hypotheses))]
            if all(any(point.decide(compare(function, operator)) for point in feasible) for operator in "<>"):
                return True
    return False


class _Reduction:
    """A finite instance without the variables that its equations define, and the way back to a full point."""

    def __init__(self, problem: Problem, session: Session, instance: FiniteInstance) -> None:
        self._problem = problem
        self._instance = instance
        self._definitions: dict[Atom, Term] = {}
        self.goal = instance.goal
        while definition := find_definition(session.get_context(self.goal.hypotheses)):
            variable, value = definition
            self._definitions = {v: substitute(term, {variable: value}) for v, term in self._definitions.items()}
            self._definitions[variable] = value
            self.goal = apply_definition(self.goal, variable, value)
        variables = problem.variables.union(instance.goal.variables, instance.entries)
        self.free_variables = variables.difference(instance.fixed, self._definitions)

    def complete_witness(self, assignment: Assignment) -> Witness:
        entries = self._instance.entries
        return Witness({entries.get(variable, variable): term for variable, term in self._extend(assignment).items()})

    def is_admissible(self, assignment: Assignment) -> bool:
        if not self._problem.is_admissible(self.complete_witness(assignment).values):
            return False
        # Substituting a definition may enlarge a domain, so the point is then checked against the original formulas.
        original = self._instance.goal
        required = [*original.hypotheses, negate(original.conclusion)] if self._definitions else []
        values = self._extend(assignment)
        return all(decide_constant(substitute(formula, values)) for formula in required)

    def _extend(self, assignment: Assignment) -> dict[Atom, Term]:
        values = {variable: to_term(value) for variable, value in (assignment | self._instance.fixed).items()}
        return values | {variable: substitute(term, values) for variable, term in self._definitions.items()}
