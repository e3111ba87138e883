"""Tactics that compare sums termwise, or rearrange them."""

from collections.abc import Iterator

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.symbolic.domains import build_range_condition, require_ordered_limits
from ctxverify.prover.symbolic.formulas import compare
from ctxverify.prover.symbolic.functions import (
    build_binomial,
    build_iterated,
    open_binder,
    substitute,
)
from ctxverify.prover.symbolic.polynomials import factorize, split_linear
from ctxverify.prover.symbolic.terms import ZERO, add_terms, iterate_atoms


def compare_termwise(goal: Goal, context: Context) -> Iterator[Step]:
    """Merge the sums over one range, and prove the claim for each index."""
    conclusion = goal.conclusion
    if conclusion.kind not in (">=", ">", "=="):
        return
    sums = [atom for atom in conclusion.term.args if atom.kind == "sum"]
    for limits in dict.fromkeys(atom.args[2:] for atom in sums):
        members = [atom for atom in sums if atom.args[2:] == limits]
        index = open_binder(members[0], *goal.formulas)[0]
        remainder, body = conclusion.term, ZERO
        for atom in members:
            if (linear := split_linear(remainder, atom)) and not any(other in linear[0].args for other in members):
                body += linear[0] * substitute(atom.args[1], {atom.args[0]: index.term})
                remainder = linear[1]
        if body is ZERO:
            continue
        in_range = goal.assume(build_range_condition(index, *limits))
        weak_kind = "==" if conclusion.kind == "==" else ">="
        rest = goal.conclude(compare(remainder, conclusion.kind))
        yield Step("comparing sums termwise", (in_range.conclude(compare(body, weak_kind)), rest), cost=0.5)
        if remainder is not ZERO or conclusion.kind == ">":
            count = limits[1] - limits[0] + 1
            each = in_range.conclude(compare(body * count + remainder, conclusion.kind))
            yield Step(
                "comparing each term with the mean, or an empty sum",
                (each, rest.assume(compare(count, "=="))),
                cost=0.7,
            )


def introduce_assumed_sums(goal: Goal, context: Context) -> Iterator[Step]:
    """Subtract the multiple of a hypothesis on sums that cancels summands outside the sums, as in c = c * Sum(p)."""
    conclusion = goal.conclusion
    if conclusion.kind not in (">=", ">", "==") or not conclusion.binder_depth:
        return
    targets = [summand for summand in conclusion.term.split_summands() if not summand.binder_depth]
    for hypothesis in goal.hypotheses:
        if not hypothesis.binder_depth or not (
            hypothesis.kind == "==" or (hypothesis.is_inequality and conclusion.is_inequality)
        ):
            continue
        offset = add_terms(summand for summand in hypothesis.term.split_summands() if not summand.binder_depth)
        for target in dict.fromkeys([add_terms(targets), *targets]) if targets and offset is not ZERO else ():
            multiplier = factorize(target / offset).expand()
            if context.implies_defined(multiplier) and (
                hypothesis.kind == "==" or context.implies(compare(multiplier, ">="))
            ):
                reduced = compare(conclusion.term - multiplier * hypothesis.term, conclusion.kind)
                subgoal = Goal.create((h for h in goal.hypotheses if h is not hypothesis), reduced)
                yield Step("subtracting {} times a hypothesis", (subgoal,), (multiplier,), 0.3, is_promising=True)


def reindex_sums(goal: Goal, context: Context) -> Iterator[Step]:
    """Shift or reflect the index of a sum so that an argument becomes the index, or apply Pascal's rule in a sum."""
    required = [atom for atom in goal.get_required_atoms(include_hypotheses=False) if atom.kind == "sum"]
    for atom in required:
        index, body, lower, upper = open_binder(atom, *goal.formulas)
        inner = [other for other in iterate_atoms(body) if other.kind not in ("variable", "exp", "sum", "product")]
        arguments = [other.args[-1] for other in inner if index in other.args[-1].variables]
        for argument in [] if index.term in arguments else arguments[:1]:
            linear = split_linear(argument, index)
            if linear and linear[0].constant in (1, -1) and linear[1].is_integer and context.implies_defined(linear[1]):
                slope, offset = linear
                limits = [limit * slope + offset for limit in (lower, upper)][:: int(slope.constant_part)]
                shifted = build_iterated(
                    "sum", index, substitute(body, {index: (index.term - offset) * slope}), *limits
                )
                yield Step("reindexing {}", (goal.substitute({atom: shifted}),), (atom.term,), cost=0.3)
        for binomial in body.args:
            n, k = binomial.args if binomial.kind == "binomial" else (ZERO, ZERO)
            if n.constant_part > 0 and index not in n.variables and context.implies(compare(n, ">=", 1)):
                pascal = substitute(body, {binomial: build_binomial(n - 1, k) + build_binomial(n - 1, k - 1)})
                expanded = build_iterated("sum", index, pascal, lower, upper)
                yield Step("Pascal's rule in {}", (goal.substitute({atom: expanded}),), (atom.term,), cost=0.1)


def exchange_sums(goal: Goal, context: Context) -> Iterator[Step]:
    """Exchange the order of a double sum whose inner limits do not depend on the outer index."""
    for atom in goal.get_required_atoms(include_hypotheses=False):
        if atom.kind != "sum":
            continue
        index, body, lower, upper = open_binder(atom, *goal.formulas)
        for inner in body.args:
            linear = split_linear(body, inner) if inner.kind == "sum" else None
            if linear is None or linear[1] is not ZERO or any(index in limit.variables for limit in inner.args[2:]):
                continue
            inner_index, inner_body, *limits = open_binder(inner, index, *goal.formulas)
            # If the outer range is empty, the original sum is defined even where the inner limits are not.
            if context.implies_defined(*limits) and context.implies(require_ordered_limits(*limits)):
                swapped = build_iterated("sum", index, linear[0] * inner_body, lower, upper)
                exchanged = build_iterated("sum", inner_index, swapped, *limits)
                yield Step("exchanging the order of summation", (goal.substitute({atom: exchanged}),), cost=0.5)
