"""Bounds a sum of a monotone function by integrals."""

from collections.abc import Iterator

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.symbolic.domains import build_smoothness_condition, differentiate_term, is_differentiable
from ctxverify.prover.symbolic.formulas import compare, conjoin
from ctxverify.prover.symbolic.functions import (
    build_iterated,
    build_log,
    create_fresh_variable,
    open_binder,
    substitute,
)
from ctxverify.prover.symbolic.polynomials import factorize, is_identically_zero, split_linear
from ctxverify.prover.symbolic.terms import ZERO, Atom, Term, iterate_atoms

# The numbers of leading terms that are kept exactly, with the cost of each choice.
_EXACT_TERM_COSTS = {0: 0.6, 1: 0.8, 3: 1.4, 10: 2.2}


def apply_integral_test(goal: Goal, context: Context) -> Iterator[Step]:
    """If g decreases, then the integral of g over [j, j + 1] <= g(j) <= the integral over [j - 1, j]."""
    conclusion = goal.conclusion
    for atom in conclusion.term.args if conclusion.is_inequality else ():
        linear = split_linear(conclusion.term, atom) if atom.kind == "sum" else None
        if linear is None or (sign := context.get_sign(linear[0], is_strict=False)) is None:
            continue
        index, body, lower, upper = open_binder(atom, *goal.formulas)
        x = create_fresh_variable("x", *goal.formulas, index)
        integrand = substitute(body, {index: x.term})
        antiderivative = find_antiderivative(integrand, x)
        if antiderivative is None or not is_identically_zero(differentiate_term(antiderivative, x) - integrand):
            continue
        outer = Goal.create((h for h in goal.hypotheses if not h.binder_depth), conclusion)
        is_smooth = conjoin(build_smoothness_condition(term, x) for term in (integrand, antiderivative))
        for count, cost in _EXACT_TERM_COSTS.items():
            for shift in (0, 1):
                start, end = lower + count - 1 + shift, upper + shift
                is_long = compare(end, ">=", start)
                interval = outer.assume(compare(x.term, ">=", start), compare(x.term, "<=", end))
                ends = [substitute(antiderivative, {x: limit}) for limit in (start, end)]
                bound = build_iterated("sum", index, body, lower, lower + count - 1) + ends[1] - ends[0]
                if not context.extend(is_long).implies_defined(bound, *ends, *_get_parameters(antiderivative, x)):
                    continue
                # A lower bound from [j, j + 1] and an upper bound from [j - 1, j] both need a decreasing integrand.
                is_monotone = compare(differentiate_term(integrand, x) * sign * (2 * shift - 1), "<=")
                subgoals = [
                    goal.assume(is_long).conclude(compare(linear[0] * bound + linear[1], conclusion.kind)),
                    interval.conclude(is_monotone),
                    interval.conclude(is_smooth),
                    goal.assume(compare(end, "<", start)),
                ]
                rule = f"the integral test {{}} {'>=' if sign > 0 else '<='} {{}}"
                yield Step(rule, tuple(subgoals), (atom.term, bound), cost)


def find_antiderivative(integrand: Term, x: Atom, depth: int = 2) -> Term | None:
    """Guess G with G' = integrand, by the power rule, substitution or integration by parts."""
    if not is_differentiable(integrand, x):
        return None
    inner = [x.term, *(atom.term for atom in iterate_atoms(integrand) if x in atom.variables)]
    slopes = {u: factorize(differentiate_term(u, x)).expand() for u in inner}
    guesses = [integrand * u / slope for u, slope in slopes.items() if slope is not ZERO] + list(map(build_log, slopes))
    for guess in guesses:
        ratio = factorize(differentiate_term(guess, x) / integrand).expand()
        if ratio is not ZERO and x not in ratio.variables:
            return factorize(guess / ratio).expand()
    # Integration by parts, for a factor log(u) whose cofactor has an antiderivative.
    for atom in integrand.args if depth else ():
        if atom.kind == "log" and x in atom.variables and (linear := split_linear(integrand, atom)):
            first = find_antiderivative(linear[0], x, 0) if linear[1] is ZERO else None
            second = first and find_antiderivative(first * differentiate_term(atom.term, x), x, depth - 1)
            if first and second:
                return first * atom.term - second
    return None


def _get_parameters(term: Term, x: Atom) -> list[Term]:
    """Return the factors of `term` and of its subterms that do not contain x."""
    operands = [term, *(operand for atom in iterate_atoms(term) if x in atom.variables for operand in atom.args)]
    factors = [factor for operand in operands for monomial in operand.coefficients for factor in monomial]
    return [atom.term**exponent for atom, exponent in factors if x not in atom.variables]
