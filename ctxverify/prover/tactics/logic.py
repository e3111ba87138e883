"""Case analysis."""

from collections.abc import Iterator
from math import lcm

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.numerics.intervals import is_finite
from ctxverify.prover.symbolic.formulas import compare, negate
from ctxverify.prover.symbolic.functions import create_fresh_variable
from ctxverify.prover.symbolic.terms import Atom, iterate_atoms, sort_nodes, to_term

_MAX_ENUMERATED_VALUES = 128
_MAX_MODULUS = 12


def split_cases(goal: Goal, context: Context) -> Iterator[Step]:
    """Split on a disjunctive hypothesis, on the condition of a conditional, or on whether a base is 0."""
    for hypothesis in goal.hypotheses:
        if hypothesis.kind == "or":
            others = Goal.create((h for h in goal.hypotheses if h is not hypothesis), goal.conclusion)
            yield Step("cases of a disjunction", tuple(others.assume(case) for case in hypothesis.args), cost=0.5)
            break
        if hypothesis.kind == "!=":
            others = Goal.create((h for h in goal.hypotheses if h is not hypothesis), goal.conclusion)
            cases = tuple(others.assume(compare(hypothesis.term, operator)) for operator in "><")
            yield Step("cases on the sign of {}", cases, (hypothesis.term,))
    required = goal.get_required_atoms()
    for atom in [atom for atom in reversed(required) if atom.kind == "conditional"][:1]:
        condition, if_true, if_false = atom.args
        cases = (
            goal.substitute({atom: if_true}).assume(condition),
            goal.substitute({atom: if_false}).assume(negate(condition)),
        )
        yield Step("cases of {}", cases, (atom.term,), cost=0.3)
    bases = [atom.args[0] for atom in iterate_atoms(*goal.formulas, enter_binders=True) if atom.kind == "power"]
    for base in dict.fromkeys(bases):
        if (
            base.variables <= set(goal.variables)
            and context.implies(compare(base, ">="))
            and context.implies_defined(base)
        ):
            cases = goal.assume(compare(base, ">")), goal.assume(compare(base, "=="))
            yield Step("cases on whether {} is 0", cases, (base,), cost=0.3)
            break


def split_equation(goal: Goal, context: Context) -> Iterator[Step]:
    conclusion = goal.conclusion
    if conclusion.kind == "==":
        yield Step(
            "both inequalities", tuple(goal.conclude(compare(conclusion.term, op)) for op in (">=", "<=")), cost=2
        )
    elif conclusion.kind == "!=":
        for operator in "><":
            yield Step("a strict inequality", (goal.conclude(compare(conclusion.term, operator)),), cost=0.3)


def enumerate_integers(goal: Goal, context: Context) -> Iterator[Step]:
    """Check each value of a bounded integer."""
    for variable, start in _get_integer_starts(goal, context):
        if (end := context.box.enclose_atom(variable).upper) < start + _MAX_ENUMERATED_VALUES:
            cases = [goal.substitute({variable: to_term(value)}) for value in range(start, int(end) + 1)]
            yield Step("each value of {}", tuple(cases), (variable.term,), cost=0.3)


def separate_least_value(goal: Goal, context: Context) -> Iterator[Step]:
    yield from _separate_values(goal, context, count=1, cost=1.5)


def separate_small_values(goal: Goal, context: Context) -> Iterator[Step]:
    yield from _separate_values(goal, context, count=4, cost=2.5)
    yield from _separate_values(goal, context, count=32, cost=3.5)


def _get_integer_starts(goal: Goal, context: Context) -> list[tuple[Atom, int]]:
    bounds = {v: context.box.enclose_atom(v).lower for v in sort_nodes(goal.conclusion.variables) if v.is_integer}
    return [(variable, int(lower)) for variable, lower in bounds.items() if is_finite(lower)]


def _separate_values(goal: Goal, context: Context, count: int, cost: float) -> Iterator[Step]:
    """Check the least `count` values of an integer one by one, which leaves a goal with a larger lower bound."""
    for variable, start in _get_integer_starts(goal, context):
        remainder = goal.assume(compare(variable.term, ">=", start + count))
        separated = goal.assume(compare(variable.term, "<", start + count))
        yield Step("cases {} >= {} and below", (remainder, separated), (variable.term, to_term(start + count)), cost)


def split_residues(goal: Goal, context: Context) -> Iterator[Step]:
    """Write an integer as m * q + r for each r, where m is a denominator under floor, or 2 for a negative base."""
    for atom in goal.get_required_atoms():
        if atom.kind == "floor":
            modulus = lcm(*(coefficient.denominator for coefficient in atom.args[0].coefficients.values()))
        else:
            modulus = 2 if atom.kind == "power" and context.box.enclose(atom.args[0]).lower < 0 else 1
        integers = [variable for variable in sort_nodes(atom.variables) if variable.is_integer]
        for variable in integers if 1 < modulus <= _MAX_MODULUS else ():
            multiple = create_fresh_variable("q", *goal.formulas, is_integer=True).term * modulus
            cases = tuple(goal.substitute({variable: multiple + residue}) for residue in range(modulus))
            yield Step("each residue of {} modulo {}", cases, (variable.term, to_term(modulus)), 0.5, is_promising=True)


def generalize_floors(goal: Goal, context: Context) -> Iterator[Step]:
    """Replace floor(u) by an integer variable k with u - 1 < k <= u."""
    for atom in [atom for atom in goal.get_required_atoms() if atom.kind == "floor"][:1]:
        variable = create_fresh_variable("k", *goal.formulas, is_integer=True).term
        bounds = compare(variable, "<=", atom.args[0]), compare(variable, ">", atom.args[0] - 1)
        yield Step(
            "writing {} for {}", (goal.substitute({atom: variable}).assume(*bounds),), (variable, atom.term), 0.5
        )
