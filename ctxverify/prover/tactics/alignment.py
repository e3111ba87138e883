"""Applies recurrences, so that atoms whose arguments differ by constants, such as n! and (n + 1)!, become one atom."""

from itertools import permutations

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal
from ctxverify.prover.symbolic.formulas import compare
from ctxverify.prover.symbolic.functions import build_binomial, build_iterated, build_power, open_binder
from ctxverify.prover.symbolic.terms import Atom, Term, iterate_atoms, multiply_terms

_MAX_OFFSET = 8


def align_atoms(goal: Goal, context: Context) -> Goal:
    """Rewrite one atom in terms of another with a smaller argument or range. Return `goal` if there is none."""
    atoms = [atom for atom in iterate_atoms(*goal.formulas) if atom.kind in _ALIGNERS]
    for atom, other in permutations(atoms, 2):
        if other.kind == atom.kind and (replacement := _ALIGNERS[atom.kind](atom, other, context)) is not None:
            return goal.substitute({atom: replacement})
    return goal


def _get_offset(larger: Term, smaller: Term) -> int:
    """Return larger - smaller if that is a small positive integer, else 0."""
    difference = (larger - smaller).constant
    return int(difference) if difference and difference.denominator == 1 and 0 < difference <= _MAX_OFFSET else 0


def _align_factorial(atom: Atom, other: Atom, context: Context) -> Term | None:
    """(n + c)! = n! (n + 1) ... (n + c), for n >= 0."""
    n = other.args[0]
    if (offset := _get_offset(atom.args[0], n)) and context.implies(compare(n, ">=")):
        return other.term * multiply_terms(n + step for step in range(1, offset + 1))
    return None


def _align_binomial(atom: Atom, other: Atom, context: Context) -> Term | None:
    """Pascal's rule C(n + 1, k) = C(n, k) + C(n, k - 1), and the ratio C(n, k + 1) / C(n, k) = (n - k) / (k + 1)."""
    (n, k), (other_n, other_k) = atom.args, other.args
    can_divide = compare(k, ">=", 1)
    if _get_offset(n, other_n) and (k - other_k).constant is not None and context.implies(compare(n, ">=", 1)):
        if _get_offset(k, other_k) and context.implies(can_divide):
            return build_binomial(n - 1, k - 1) * n / k
        return build_binomial(n - 1, k) + build_binomial(n - 1, k - 1)
    if n is other_n and _get_offset(k, other_k) and context.implies(can_divide):
        return build_binomial(n, k - 1) * (n - k + 1) / k
    return None


def _align_power(atom: Atom, other: Atom, context: Context) -> Term | None:
    """b**(r + c) = b**r * b**c, for r >= 0."""
    base, exponent = other.args
    offset = _get_offset(atom.args[1], exponent)
    if atom.args[0] is base and offset and context.implies(compare(exponent, ">=")):
        return build_power(base, exponent) * base**offset
    return None


def _align_iterated(atom: Atom, other: Atom, context: Context) -> Term | None:
    """Split off the first or last terms of a range that extends beyond the range of `other`."""
    index, body, lower, upper = open_binder(atom)
    if offset := _get_offset(upper, other.args[3]):
        middle = upper - offset
    elif offset := _get_offset(other.args[2], lower):
        middle = lower + offset - 1
    else:
        return None
    if not context.implies(compare(upper - lower + 1, ">=", offset)):
        return None
    if atom.kind == "sum":
        return build_iterated("sum", index, body, lower, middle) + build_iterated("sum", index, body, middle + 1, upper)
    return build_iterated("product", index, body, lower, middle) * build_iterated(
        "product", index, body, middle + 1, upper
    )


_ALIGNERS = {
    "binomial": _align_binomial,
    "factorial": _align_factorial,
    "power": _align_power,
    "sum": _align_iterated,
    "product": _align_iterated,
}
