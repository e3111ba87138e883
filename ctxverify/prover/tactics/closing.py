"""Tactics that prove a goal outright."""

from collections.abc import Iterator
from fractions import Fraction

from ctxverify.prover.context import SIDE_CONDITION_RESOURCES, Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.numerics.evaluation import EvaluationError, Point, to_fmpq, to_fraction
from ctxverify.prover.numerics.intervals import Box
from ctxverify.prover.numerics.sampling import find_simplest_rational
from ctxverify.prover.smt.instantiation import Effort, round_outward
from ctxverify.prover.symbolic.formulas import FALSE, TRUE, compare, imply
from ctxverify.prover.symbolic.functions import build_log
from ctxverify.prover.symbolic.polynomials import is_identically_zero
from ctxverify.prover.symbolic.terms import Atom, Formula, Term, build_exp, iterate_atoms, to_term

_REFINEMENT_ROUNDS = 6
_MAX_EVALUATED_TERMS = 100_000


def close_by_arithmetic(goal: Goal, context: Context) -> Iterator[Step]:
    conclusion = goal.conclusion
    if conclusion is TRUE:
        yield Step("arithmetic")
    elif FALSE in goal.hypotheses or context.has_empty_range:
        yield Step("a contradiction in the hypotheses of this case")
    elif context.implies_by_intervals(conclusion):
        yield Step("interval arithmetic" if conclusion not in goal.hypotheses else "a hypothesis")
    elif conclusion.kind in ("==", ">=") and is_identically_zero(conclusion.term):
        yield Step("an identity of rational functions")
    elif not conclusion.variables and any(
        Point({}, precision, _MAX_EVALUATED_TERMS).decide(conclusion) for precision in (128, 2048)
    ):
        yield Step("ball arithmetic")


def close_by_algebra(goal: Goal, context: Context) -> Iterator[Step]:
    """Call z3 early if the conclusion has no transcendental function, since it then usually decides the goal."""
    if not any(atom.kind in ("exp", "log") and atom.variables for atom in iterate_atoms(goal.conclusion)):
        yield from close_by_signs(goal, context)
        if all(atom.kind in ("variable", "group") for atom in iterate_atoms(*goal.formulas)):
            yield from close_by_tangents(goal, context)


def close_by_signs(goal: Goal, context: Context) -> Iterator[Step]:
    if (
        context.implies(goal.conclusion)
        or context.find_violation(goal.conclusion, Effort.SIGNS, SIDE_CONDITION_RESOURCES).is_unsat
    ):
        yield Step(_describe_smt_rule(goal))


def close_by_tangents(goal: Goal, context: Context) -> Iterator[Step]:
    if context.find_violation(goal.conclusion, Effort.TANGENTS, 250_000).is_unsat:
        yield Step(_describe_smt_rule(goal))


def close_by_refinement(goal: Goal, context: Context) -> Iterator[Step]:
    """Incremental linearisation: exclude each spurious model by tangents and secants at the model's arguments."""
    atoms = [atom for atom in goal.get_required_atoms() if atom.kind in ("exp", "log") and atom.variables]
    lemmas: list[Formula] = []
    for _ in range(_REFINEMENT_ROUNDS):
        result = context.find_violation(goal.conclusion, Effort.TANGENTS, 200_000, lemmas)
        if result.is_unsat:
            yield Step(_describe_smt_rule(goal))
        if result.status != "sat" or not atoms:
            return
        point = Point({atom: to_fmpq(value) for atom, value in result.model.items()})
        lemmas += [lemma for atom in atoms for lemma in _linearize(atom, point)]


def close_by_curvature(goal: Goal, context: Context) -> Iterator[Step]:
    if context.find_violation(goal.conclusion, Effort.CURVATURE, 1_000_000).is_unsat:
        yield Step(_describe_smt_rule(goal))


def _describe_smt_rule(goal: Goal) -> str:
    kinds = {atom.kind for atom in iterate_atoms(*goal.formulas)} - {"variable", "group", "application", "conditional"}
    return "real arithmetic" + (f" with the laws of {', '.join(sorted(kinds))}" if kinds else "")


def _linearize(atom: Atom, point: Point) -> Iterator[Formula]:
    """Yield rational bounds on exp(u) or log(u) from the tangent and from monotonicity at a value near u."""
    argument = atom.args[0]
    if (value := point.evaluate(argument)) is None or not abs(value) < (200 if atom.kind == "exp" else 10**30):
        return
    try:
        approximation = to_fraction(value)
    except EvaluationError:
        return
    tolerance = abs(approximation) / 64 + Fraction(atom.kind == "exp", 256)
    centre = to_term(find_simplest_rational(approximation - tolerance, approximation + tolerance))
    if atom.kind == "log" and centre.constant_part <= 0:
        return
    enclosure = Box({}).enclose(build_exp(centre) if atom.kind == "exp" else build_log(centre))
    if not enclosure.is_bounded:
        return
    lower, upper = round_outward(enclosure.lower, False, 16), round_outward(enclosure.upper, True, 16)
    yield from build_linear_bounds(atom, centre, lower, upper)


def build_linear_bounds(atom: Atom, centre: Term, lower: Fraction | int, upper: Fraction | int) -> list[Formula]:
    """Bound exp(u) or log(u), given that its value at u = centre lies in [lower, upper]."""
    value, shift = atom.term, atom.args[0] - centre
    if atom.kind == "exp":
        tangent = imply(compare(shift, ">=", -1), compare(value, ">=", (1 + shift) * lower))
        return [tangent, compare(value * (1 - shift), "<=", upper)]
    return [compare(value, "<=", shift / centre + upper), compare((value - lower) * atom.args[0], ">=", shift)]
