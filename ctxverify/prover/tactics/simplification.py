"""Brings a goal to normal form. The other tactics run only on goals in normal form."""

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.normalization import Normalizer
from ctxverify.prover.numerics.intervals import Box
from ctxverify.prover.symbolic.formulas import TRUE, compare, conjoin, disjoin, negate
from ctxverify.prover.symbolic.functions import build_log
from ctxverify.prover.symbolic.polynomials import is_identically_zero, split_by_exponent, split_linear
from ctxverify.prover.symbolic.terms import ZERO, Atom, Formula, Term, build_exp, to_term
from ctxverify.prover.tactics.algebra import cancel_factors, remove_variable_power
from ctxverify.prover.tactics.alignment import align_atoms


def simplify_goal(goal: Goal, context: Context) -> Step | None:
    """Return the first applicable step that loses no information, or None if the goal is in normal form."""
    conclusion = goal.conclusion
    if conclusion.kind == "and":
        return Step("each conjunct", tuple(map(goal.conclude, conclusion.args)))
    if conclusion.kind == "or" and conclusion.args:
        target = max(conclusion.args, key=lambda formula: (formula.kind != "!=", formula.size))
        others = [negate(formula) for formula in conclusion.args if formula is not target]
        return Step("assuming that the other disjuncts are false", (goal.assume(*others).conclude(target),))
    if definition := find_definition(context):
        variable, value = definition
        return Step("substituting {} for {}", (apply_definition(goal, variable, value),), (value, variable.term))
    normalizer = Normalizer(context)
    hypotheses = []
    for hypothesis in goal.hypotheses:
        rewritten = normalizer.normalize(hypothesis)
        # An equation such as floor(u) == u can normalise to true, and is then the only record that u is an integer.
        is_lost = rewritten is TRUE and hypothesis.kind == "=="
        hypotheses.append(hypothesis if is_lost else _simplify_hypothesis(rewritten, context))
    if (normalized := Goal.create(hypotheses, normalizer.normalize(conclusion))) != goal:
        return Step("rewriting", (normalized,))
    if (aligned := align_atoms(goal, context)) != goal:
        return Step("a recurrence of a sum, binomial, factorial or power", (aligned,))
    cancellation = next(cancel_factors(goal, context), None)
    if cancellation and all(subgoal.conclusion.size < conclusion.size for subgoal in cancellation.subgoals):
        return cancellation
    if any(hypothesis.kind == "forall" or hypothesis.binder_depth for hypothesis in goal.hypotheses):
        return None
    return remove_variable_power(goal, context)


def find_definition(context: Context) -> tuple[Atom, Term] | None:
    """Find an equation that determines a variable, preferring one that keeps integer variables integer."""
    for hypothesis in context.hypotheses:
        if hypothesis.kind == "==":
            for variable in sorted(hypothesis.term.args, key=lambda atom: atom.is_integer):
                linear = split_linear(hypothesis.term, variable) if variable.kind == "variable" else None
                if linear and context.implies(compare(linear[0], "!=")):
                    value = -linear[1] / linear[0]
                    if value.is_integer or not variable.is_integer:
                        return variable, value
    for variable, interval in context.box.ranges.items():
        if variable.kind == "variable" and interval.lower == interval.upper:
            return variable, to_term(interval.lower)
    return None


def apply_definition(goal: Goal, variable: Atom, value: Term) -> Goal:
    """Substitute the value, and drop the equations that this turns into identities."""
    goal = goal.substitute({variable: value})
    return Goal.create(
        (h for h in goal.hypotheses if h.kind != "==" or not is_identically_zero(h.term)), goal.conclusion
    )


def _simplify_hypothesis(hypothesis: Formula, context: Context) -> Formula:
    """Solve a bound on one atom for the atom's argument, so that intervals can use it, and drop false disjuncts."""
    atoms = [atom for atom in hypothesis.term.args if atom.variables] if hypothesis.is_inequality else []
    if len(atoms) == 1:
        return _invert_bound(hypothesis, atoms[0], context)
    if hypothesis.kind != "or":
        return hypothesis
    others = context.session.get_context(h for h in context.hypotheses if h.kind != "or")
    return disjoin(case for case in hypothesis.args if not others.implies(negate(case)))


def _invert_bound(hypothesis: Formula, atom: Atom, context: Context) -> Formula:
    """Rewrite an inequality that contains `atom` and otherwise only constants."""
    powers = split_by_exponent(hypothesis.term, atom)
    if atom.kind == "variable" and min(powers) < 0 and compare(atom.term, ">") in context.hypotheses:
        return compare(hypothesis.term * atom.term ** -min(powers), hypothesis.kind)
    if atom.kind not in ("exp", "log") or not powers.keys() <= {0, 1} or not (slope := powers[1].constant):
        return hypothesis
    argument, bound, sign = atom.args[0], -powers.get(0, ZERO) / slope, 1 if slope > 0 else -1
    if atom.kind == "log":
        return conjoin([compare(argument, ">"), compare((argument - build_exp(bound)) * sign, hypothesis.kind)])
    if Box({}).enclose(bound).is_positive:
        return compare((argument - build_log(bound)) * sign, hypothesis.kind)
    return hypothesis
