"""Tactics that replace factorials, binomial coefficients and their sums by identities and classical bounds."""

from collections.abc import Iterator

from ctxverify.prover import laws
from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.summation import parse_summand
from ctxverify.prover.symbolic.domains import build_domain_condition
from ctxverify.prover.symbolic.formulas import compare, conjoin, negate
from ctxverify.prover.symbolic.functions import (
    build_factorial,
    build_log,
    build_pi,
    build_power,
    open_binder,
    substitute,
)
from ctxverify.prover.symbolic.polynomials import collect_powers
from ctxverify.prover.symbolic.terms import ONE, ZERO, Atom, Formula, Term, build_exp


def expand_binomials(goal: Goal, context: Context) -> Iterator[Step]:
    """Write C(n, k) = n! / (k! (n - k)!) if 0 <= k <= n, and split into cases if that is not known."""
    replacements = {}
    for atom in goal.get_required_atoms():
        if atom.kind == "binomial":
            n, k = atom.args
            for margin in (k, n - k):
                if not context.implies(compare(margin, ">=")):
                    outside = goal.substitute({atom: ZERO}).assume(compare(margin, "<"))
                    yield Step(
                        "cases on whether {} is 0", (goal.assume(compare(margin, ">=")), outside), (atom.term,), 0.5
                    )
                    return
            replacements[atom] = build_factorial(n) / build_factorial(k) / build_factorial(n - k)
    if replacements:
        yield Step("writing binomial coefficients with factorials", (goal.substitute(replacements),), cost=0.5)


def apply_known_bounds(goal: Goal, context: Context) -> Iterator[Step]:
    """Replace a nonnegative atom or its logarithm, in which the conclusion is monotone, using `laws.py`."""
    conclusion = goal.conclusion
    for atom in conclusion.term.args if conclusion.is_inequality else ():
        bounded = (atom.args[0].atom or atom) if atom.kind == "log" else atom
        kinds = ("factorial", "binomial", "sum") if bounded is atom else ("factorial", "binomial")
        if bounded.kind not in kinds or not (powers := collect_powers(conclusion.term, atom)):
            continue
        if (bounded is not atom and powers.keys() - {0, 1}) or (atom.kind == "sum" and min(powers) < 0):
            continue
        slopes = [coefficient * exponent for exponent, coefficient in powers.items() if exponent]
        for direction in (1, -1):
            if all(context.implies(compare(slope * direction, ">=")) for slope in slopes):
                for name, condition, bound in _generate_bounds(bounded, is_lower=direction > 0, goal=goal):
                    replacement = bound if bounded is atom else build_log(bound)
                    # A factorial or a binomial may need its boundary values as a separate case.
                    is_implied = context.implies(condition)
                    if (is_implied or atom.kind != "sum") and context.extend(condition).implies_defined(bound):
                        subgoals = [goal.assume(condition).conclude(substitute(conclusion, {atom: replacement}))]
                        subgoals += [] if is_implied else [goal.assume(negate(condition))]
                        rule = f"{name} {{}} {'>=' if direction > 0 else '<='} {{}}"
                        yield Step(rule, tuple(subgoals), (bounded.term, bound), cost=0.6 if is_implied else 1.0)


def _generate_bounds(atom: Atom, is_lower: bool, goal: Goal) -> Iterator[tuple[str, Formula, Term]]:
    """Yield (name, condition, bound). Under the condition, a sum is nonnegative, and the others are positive."""
    if atom.kind == "factorial":
        for bound in laws.build_factorial_bounds(*atom.args)[not is_lower]:
            yield "Stirling's bound", compare(atom.args[0], ">=", 1), bound
    elif atom.kind == "binomial":
        n, k = atom.args
        for bound in laws.build_binomial_bounds(n, k)[not is_lower]:
            yield "the bound", conjoin([compare(k, ">=", 1), compare(k, "<=", n)]), bound
    elif not is_lower:
        index, body, lower, upper = open_binder(atom, *goal.formulas)
        if body is index.term**-2:
            yield "Euler's series", compare(lower, ">=", 1), build_pi() ** 2 / 6
        if (summand := parse_summand(body, index)) is None or summand.degree or summand.complement is not ONE:
            return
        n, ratio = summand.n, summand.ratio
        is_nonnegative = conjoin([compare(lower, ">="), compare(ratio, ">=")])
        if n is None and summand.has_inverse_factorial:
            yield "the exponential series", is_nonnegative, build_exp(ratio)
        elif n is not None and not summand.has_inverse_factorial:
            yield "the binomial theorem", is_nonnegative, build_power(1 + ratio, n)
            for k, operator in ((upper, "<="), (lower, ">=")):
                for tilt in (k / n / ratio, k / (n - k) / ratio):
                    is_defined = build_domain_condition(tilt, *goal.formulas)
                    condition = conjoin([is_nonnegative, is_defined, compare(tilt, ">"), compare(tilt, operator, 1)])
                    yield "Chernoff's bound", condition, laws.build_binomial_tail_bound(n, k, ratio, tilt)
