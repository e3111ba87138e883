"""Induction on an integer variable."""

from collections.abc import Iterator

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.numerics.intervals import is_finite
from ctxverify.prover.symbolic.domains import build_domain_condition
from ctxverify.prover.symbolic.formulas import TRUE, compare, conjoin, imply
from ctxverify.prover.symbolic.functions import open_binder, substitute
from ctxverify.prover.symbolic.polynomials import split_linear
from ctxverify.prover.symbolic.terms import Atom, Term, iterate_atoms, sort_nodes, to_term

_SECOND_BASE_CASE_COST = 3.0


def apply_induction(goal: Goal, context: Context) -> Iterator[Step]:
    """Try induction on each integer variable under a sum, a factorial, a sequence or an exponent."""
    atoms = list(iterate_atoms(goal.conclusion))
    for variable in sort_nodes(goal.conclusion.variables):
        kinds = {atom.kind for atom in atoms if variable in atom.variables}
        if not variable.is_integer or _is_induction_step(goal, variable):
            continue
        if kinds & {"sum", "product", "factorial", "binomial", "application", "power", "exp"}:
            cost = 2.0 if kinds <= {"variable", "group", "log", "exp"} else 0.6 * len(goal.conclusion.variables)
            for start in _find_starts(goal, context, variable):
                yield from build_induction_steps(goal, variable, start, cost)


def build_induction_steps(goal: Goal, variable: Atom, start: Term, cost: float = 0.0) -> Iterator[Step]:
    """Yield induction from `start`, with one base case and with two. The hypotheses must imply variable >= start.

    The induction hypothesis is "the hypotheses that contain the variable imply the conclusion". It must be true, not
    merely not false, so its definedness is a subgoal.
    """
    n = variable.term
    in_range = compare(n, ">=", start)
    fixed = [hypothesis for hypothesis in goal.hypotheses if variable not in hypothesis.variables]
    varying = [h for h in goal.hypotheses if variable in h.variables and h is not in_range]
    if any(hypothesis.kind == "forall" for hypothesis in varying):
        return
    statement = imply(conjoin(varying), goal.conclusion)
    conditions = [build_domain_condition(hypothesis, *goal.formulas) for hypothesis in varying]
    conditions.append(imply(conjoin(varying), build_domain_condition(goal.conclusion, *goal.formulas)))
    obligations = [Goal.create([*fixed, in_range], condition) for condition in conditions if condition is not TRUE]

    def build_instance(value: Term) -> Goal:
        return Goal.create(varying, goal.conclusion).substitute({variable: value}).assume(*fixed)

    subgoals = build_instance(start), build_instance(n + 1).assume(in_range, statement), *obligations
    rule = "induction on {} from {}: the base case and the step"
    yield Step(rule, subgoals, (n, start), cost, prints_all_subgoals=True)
    if any(atom.kind == "application" for atom in iterate_atoms(goal.conclusion)):
        step = build_instance(n + 2).assume(in_range, statement, substitute(statement, {variable: n + 1}))
        subgoals = build_instance(start), build_instance(start + 1), step, *obligations
        rule = "induction on {} from {}: two base cases and the step"
        yield Step(rule, subgoals, (n, start), cost + _SECOND_BASE_CASE_COST, prints_all_subgoals=True)


def strengthen_by_tail(goal: Goal, context: Context) -> Iterator[Step]:
    """To bound a convergent sum, add a multiple of n * (last term), an estimate of its tail that induction can keep."""
    if not goal.conclusion.is_inequality:
        return
    term = goal.conclusion.term
    for atom in term.args:
        if atom.kind == "sum" and (linear := split_linear(term, atom)) and atom.args[3].variables:
            index, body, _, upper = open_binder(atom)
            if upper.variables.isdisjoint(linear[0].variables | linear[1].variables | body.variables):
                last = -linear[0] * substitute(body, {index: upper})
                for tail in (last * upper, last * upper * 2, last * upper / 2, last):
                    if context.implies_defined(tail) and context.implies(compare(tail, ">=")):
                        kind = ">=" if context.implies(compare(tail, ">")) else goal.conclusion.kind
                        stronger = goal.conclude(compare(term - tail, kind))
                        yield Step("the stronger claim with the margin {}", (stronger,), (tail,))


def _find_starts(goal: Goal, context: Context, variable: Atom) -> list[Term]:
    starts = []
    if is_finite(lower := context.box.enclose_atom(variable).lower):
        starts.append(to_term(lower))
    for hypothesis in goal.hypotheses:
        linear = split_linear(hypothesis.term, variable) if hypothesis.kind == ">=" else None
        if linear and linear[0].constant == 1 and linear[1].variables and linear[1].is_integer:
            starts.insert(0, -linear[1])
    return starts


def _is_induction_step(goal: Goal, variable: Atom) -> bool:
    """Return whether a hypothesis has a sum or a factorial of the variable. Nested induction on it rarely helps."""
    return any(
        atom.kind in ("sum", "product", "factorial", "binomial", "exp", "power") and variable in atom.variables
        for atom in iterate_atoms(*goal.hypotheses)
    )
