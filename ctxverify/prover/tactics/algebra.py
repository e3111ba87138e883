"""Tactics that rearrange an inequality: cancelling factors, taking logarithms, and changing variables."""

from collections.abc import Iterator
from fractions import Fraction

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.smt.instantiation import instantiate_universals
from ctxverify.prover.symbolic.domains import collect_required_terms, is_differentiable
from ctxverify.prover.symbolic.formulas import compare
from ctxverify.prover.symbolic.functions import build_log, create_fresh_variable
from ctxverify.prover.symbolic.polynomials import factorize, split_by_exponent, split_linear
from ctxverify.prover.symbolic.terms import (
    DISCRETE_KINDS,
    ONE,
    ZERO,
    Atom,
    Formula,
    Term,
    build_exp,
    build_monomial,
    iterate_atoms,
    sort_nodes,
)


def cancel_factors(goal: Goal, context: Context) -> Iterator[Step]:
    """Clear denominators, and divide by the factors whose sign is known."""
    conclusion = goal.conclusion
    if not conclusion.is_inequality or not (factorization := factorize(conclusion.term)).coefficient:
        return
    remainder = ONE if factorization.coefficient > 0 else -ONE
    unknown, nonzero = [], []
    largest = max((f for f, e in factorization.factors.items() if e > 0), key=lambda term: term.size, default=None)
    for factor, exponent in factorization.factors.items():
        if exponent % 2 != 1:
            sign: int | None = 1
        elif factor is largest and any(atom.kind != "variable" for atom in factor.args):
            sign = context.get_interval_sign(factor)  # anything harder is the goal itself, which other tactics prove
        else:
            sign = context.get_sign(factor, is_strict=False)
        if sign is not None and exponent > 0 and not context.implies(compare(factor, "!=")):
            if conclusion.kind == ">":
                return
            nonzero.append(compare(factor * sign, ">" if exponent % 2 else "!="))
        if sign is None:
            unknown.append(factor)
        remainder *= factor if sign is None else sign
    if (reduced := compare(remainder, conclusion.kind)) is not conclusion:
        subgoal = goal.conclude(reduced).assume(*nonzero)
        yield Step("the signs of the factors of {}", (subgoal,), (factorization,), cost=0.2)
    if len(unknown) > 1:
        factor = min(unknown, key=lambda term: term.size)
        cases = [goal.assume(compare(factor, operator)) for operator in (">", "<", "==")]
        yield Step("cases on the sign of {}", tuple(cases), (factor,), cost=0.7)


def take_logarithms(goal: Goal, context: Context) -> Iterator[Step]:
    """Isolate an exponential or a root, and apply log or a power to both sides."""
    conclusion = goal.conclusion
    if conclusion.is_relation and any(atom.kind in DISCRETE_KINDS for atom in conclusion.term.args):
        return
    hypotheses = [_take_hypothesis_logarithm(hypothesis, context) for hypothesis in goal.hypotheses]
    if (rewritten := Goal.create(hypotheses, conclusion)) != goal:
        yield Step("taking logarithms in the hypotheses", (rewritten,), cost=0.4)
    if not conclusion.is_inequality:
        return
    for atom, order, isolated, other, sign in _isolate_atoms(conclusion.term, context):
        if atom.kind == "exp":
            rule, difference = "taking logarithms", build_log(isolated) - build_log(other)
        else:
            rule, difference = f"raising both sides to the power {order}", isolated**order - other**order
        transformed = goal.conclude(compare(difference * sign, conclusion.kind))
        # The claim is isolated >= other if sign is 1, which needs no proof where other < 0.
        is_positive = compare(other, ">" if atom.kind == "exp" else ">=")
        if context.implies(is_positive):
            yield Step(rule, (transformed,), cost=0.4)
        elif sign > 0:
            yield Step(f"{rule} where both sides are positive", (transformed.assume(is_positive),), cost=1.2)
        else:
            yield Step(rule, (goal.conclude(is_positive), transformed), cost=1.2)


def remove_variable_power(goal: Goal, context: Context) -> Step | None:
    """Take logarithms of a comparison of two products, one of which has a variable base and a variable exponent."""
    conclusion = goal.conclusion
    if not conclusion.is_inequality or any(atom.kind in DISCRETE_KINDS for atom in conclusion.term.args):
        return None
    for atom, _, isolated, other, sign in _isolate_atoms(conclusion.term, context):
        has_variable_base = atom.kind == "exp" and any(a.kind == "log" and a.variables for a in atom.args[0].args)
        is_product = has_variable_base and not any(
            len(factor.coefficients) > 1 and any(a.kind == "exp" and a.variables for a in factor.args)
            for factor in factorize(other).factors
        )
        if is_product and context.implies(compare(other, ">")):
            difference = (build_log(isolated) - build_log(other)) * sign
            return Step("taking logarithms", (goal.conclude(compare(difference, conclusion.kind)),))
    return None


def eliminate_by_hypothesis(goal: Goal, context: Context) -> Iterator[Step]:
    """Subtract the multiple of a hypothesis that cancels an atom, as in Fourier-Motzkin elimination."""
    conclusion = goal.conclusion
    if not conclusion.is_relation or conclusion.kind == "!=":
        return
    for hypothesis in goal.hypotheses:
        if not (hypothesis.kind == "==" or (hypothesis.is_inequality and conclusion.is_inequality)):
            continue
        for atom in hypothesis.term.args:
            if atom.kind == "variable" or not atom.variables or atom not in conclusion.term.args:
                continue
            known, target = (split_by_exponent(formula.term, atom) for formula in (hypothesis, conclusion))
            if len(exponents := (known.keys() | target.keys()) - {0}) != 1:
                continue
            [exponent] = exponents
            multiplier = target[exponent] / known[exponent]
            if not context.implies(compare(known[exponent], "!=")):
                continue
            if hypothesis.kind != "==" and not context.implies(compare(multiplier, ">=")):
                continue
            is_strict = hypothesis.kind == ">" and context.implies(compare(multiplier, ">"))
            remainder = target.get(0, ZERO) - multiplier * known.get(0, ZERO)
            reduced = goal.conclude(compare(remainder, ">=" if is_strict else conclusion.kind))
            without = Goal.create((h for h in goal.hypotheses if h is not hypothesis), reduced.conclusion)
            yield Step("eliminating {} with a hypothesis", (without,), (atom.term,), cost=0.5)
            yield Step("eliminating {} with a hypothesis", (reduced,), (atom.term,), cost=2.5)


def instantiate_hypotheses(goal: Goal, context: Context) -> Iterator[Step]:
    """Replace universal hypotheses by their relevant instances, which the other tactics can use."""
    if any(hypothesis.kind == "forall" for hypothesis in goal.hypotheses):
        instances = [formula for formula in instantiate_universals(goal.formulas) if formula is not goal.conclusion]
        yield Step("instances of the universal hypotheses", (Goal.create(instances, goal.conclusion),), cost=0.5)


def generalize_atoms(goal: Goal, context: Context) -> Iterator[Step]:
    """Replace the entries of sequences by variables."""
    atoms = [atom for atom in goal.get_required_atoms() if atom.kind == "application"]
    if atoms and not any(formula.kind == "forall" or formula.binder_depth for formula in goal.formulas):
        replacements: dict[Atom, Term] = {}
        for atom in atoms:
            avoided = *goal.formulas, *replacements.values()
            replacements[atom] = create_fresh_variable(
                atom.name.strip("[]@#") + "_", *avoided, is_integer=atom.is_integer
            ).term
        yield Step("treating sequence entries as variables", (goal.substitute(replacements),), cost=0.2)


def change_variable(goal: Goal, context: Context) -> Iterator[Step]:
    """Introduce a variable t for a subterm, and eliminate one of the subterm's variables."""
    if not goal.conclusion.is_inequality:
        return
    t = create_fresh_variable("t", *goal.formulas).term
    size = sum(formula.size for formula in goal.formulas)
    for subterm, variable, value, constraints in _propose_substitutions(goal, context, t):
        if is_differentiable(goal.conclusion.term, variable):
            subgoal = goal.substitute({variable: value}).assume(*constraints)
            is_smaller = sum(formula.size for formula in subgoal.formulas) < size or len(goal.conclusion.variables) == 1
            yield Step("substituting {} = {}", (subgoal,), (t, subterm), cost=1.0 if is_smaller else 2.0)


def _isolate_atoms(term: Term, context: Context) -> Iterator[tuple[Atom, int, Term, Term, int]]:
    """Yield (atom, root order, isolated, other, sign) with term = sign * (isolated - other).

    `isolated` is positive if the atom is an exponential, and nonnegative if it is under a root.
    """
    for atom in term.args:
        powers = split_by_exponent(term, atom)
        if not atom.variables or len(powers) != 2 or 0 not in powers:
            continue
        [exponent] = powers.keys() - {0}
        if atom.kind != "exp" and not 1 < exponent.denominator <= 4:
            continue
        if (sign := context.get_sign(powers[exponent], is_strict=atom.kind == "exp")) is not None:
            isolated = powers[exponent] * build_monomial([(atom, exponent)]) * sign
            yield atom, exponent.denominator, isolated, -powers[0] * sign, sign


def _take_hypothesis_logarithm(hypothesis: Formula, context: Context) -> Formula:
    if hypothesis.is_inequality:
        for atom, _, isolated, other, sign in _isolate_atoms(hypothesis.term, context):
            if atom.kind == "exp" and context.implies(compare(other, ">")):
                return compare((build_log(isolated) - build_log(other)) * sign, hypothesis.kind)
    return hypothesis


def _propose_substitutions(goal: Goal, context: Context, t: Term) -> Iterator[tuple[Term, Atom, Term, list[Formula]]]:
    """Yield (subterm, x, value, constraints): if t = subterm, then x = value and the constraints are true."""
    variables = sort_nodes(goal.conclusion.variables)
    targets: dict[Term, tuple[Term, Term, list[Formula]]] = {}  # subterm -> (u, u in terms of t, constraints)
    for term in collect_required_terms(*goal.formulas):
        for monomial in term.coefficients:
            for atom, exponent in monomial:
                if exponent.denominator > 1:
                    root = atom.term ** Fraction(1, exponent.denominator)
                    targets[root] = atom.term, t**exponent.denominator, [compare(t, ">=")]
                if atom.kind == "exp":
                    targets[atom.term] = atom.args[0], build_log(t), [compare(t, ">")]
                if atom.kind == "log":
                    targets[atom.term] = atom.args[0], build_exp(t), []
                if atom.kind in ("exp", "log") and len(atom.variables) > 1:
                    targets[atom.args[0]] = atom.args[0], t, []
    for subterm, (argument, replacement, constraints) in targets.items():
        for variable in sort_nodes(argument.variables):
            if (value := _solve_for_variable(argument, variable, replacement, context)) is not None:
                yield subterm, variable, value, constraints
    logarithms = [atom for atom in iterate_atoms(goal.conclusion) if atom.kind == "log"]
    for variable in variables:
        if context.implies(compare(variable.term, ">")):
            if not context.box.enclose_atom(variable).is_bounded:
                yield 1 / variable.term, variable, 1 / t, [compare(t, ">")]
            for other in variables:
                if other is not variable and any(other in atom.variables for atom in logarithms):
                    yield other.term / variable.term, other, t * variable.term, []


def _solve_for_variable(term: Term, variable: Atom, value: Term, context: Context) -> Term | None:
    """Solve term = value, if `term` is linear in the variable with a nonzero slope."""
    if (linear := split_linear(term, variable)) and context.implies(compare(linear[0], "!=")):
        return (value - linear[1]) / linear[0]
    return None
