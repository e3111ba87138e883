"""Where terms are defined and where they are differentiable, and their derivatives."""

from ctxverify.prover.symbolic.formulas import FALSE, TRUE, compare, conjoin, disjoin, imply, negate
from ctxverify.prover.symbolic.functions import build_floor, open_binder
from ctxverify.prover.symbolic.polynomials import split_by_exponent
from ctxverify.prover.symbolic.terms import (
    ONE,
    Atom,
    Formula,
    Node,
    Rational,
    Term,
    add_terms,
    build_monomial,
    iterate_atoms,
)

_SMOOTH_KINDS = ("variable", "group", "exp", "log")


def build_domain_condition(node: Term | Formula, *avoided: Node) -> Formula:
    """Return a condition that is never undefined, and that implies that `node` is defined.

    For a term or a relation the converse holds too, unless it has a conditional with a compound condition. The
    condition for the body of a sum has a universal index variable, which is not free in `node` or `avoided`.
    """
    if isinstance(node, Formula):
        if node.kind == "forall":
            return FALSE
        return conjoin(build_domain_condition(operand, node, *avoided) for operand in node.args)
    conditions = [_build_atom_condition(atom, node, *avoided) for atom in node.args]
    conditions += [_build_exponent_condition(*factor) for monomial in node.coefficients for factor in monomial]
    return conjoin(conditions)


def collect_required_terms(*formulas: Formula) -> list[Term]:
    """Return subterms that are defined wherever each of `formulas` is defined."""
    terms = [formula.term for formula in formulas if formula.is_relation]
    visited = set(terms)
    for term in terms:
        for atom in term.args:
            operands = atom.args[2:] if atom.kind in ("sum", "product") else atom.args
            if atom.kind == "conditional":
                operands = atom.args[0].args if atom.args[0].is_relation else ()
            terms += [operand for operand in operands if operand not in visited]
            visited.update(operands)
    return terms


def collect_domain_facts(*formulas: Formula) -> list[Formula]:
    """Return conditions that are true wherever each of `formulas` is defined."""
    facts = []
    for term in collect_required_terms(*formulas):
        facts += [_build_exponent_condition(*factor) for monomial in term.coefficients for factor in monomial]
        facts += [_build_argument_condition(atom) for atom in term.args]
    return [fact for fact in dict.fromkeys(facts) if fact is not TRUE]


def is_differentiable(term: Term, variable: Atom) -> bool:
    """Return whether `variable` occurs only under arithmetic, roots, exp and log."""
    return all(atom.kind in _SMOOTH_KINDS for atom in iterate_atoms(term) if variable in atom.variables)


def build_smoothness_condition(term: Term, variable: Atom, allow_zero_roots: bool = False) -> Formula:
    """Return the condition under which `term` is smooth in `variable`, if its other subterms are defined.

    With `allow_zero_roots`, return the weaker condition under which it is defined and continuous.
    """
    conditions = []
    for monomial in term.coefficients:
        for atom, exponent in monomial:
            if variable in atom.variables:
                conditions += [build_smoothness_condition(operand, variable, allow_zero_roots) for operand in atom.args]
                conditions += [_build_argument_condition(atom), _build_exponent_condition(atom, exponent)]
                if exponent.denominator != 1 and not allow_zero_roots:
                    conditions.append(compare(atom.term, ">"))
    return conjoin(conditions)


def differentiate_term(term: Term, variable: Atom) -> Term:
    """Return the derivative, which is valid under `build_smoothness_condition`. Requires `is_differentiable`."""
    summands = []
    for atom in term.args:
        if variable in atom.variables:
            inner = ONE if atom is variable else differentiate_term(atom.args[0], variable)
            if atom.kind in ("exp", "log"):
                inner = inner * atom.term if atom.kind == "exp" else inner / atom.args[0]
            for exponent, coefficient in split_by_exponent(term, atom).items():
                if exponent:
                    summands.append(coefficient * build_monomial([(atom, exponent - 1)]) * inner * exponent)
    return add_terms(summands)


def require_integer(term: Term) -> Formula:
    return compare(build_floor(term), "==", term)


def require_natural(term: Term) -> Formula:
    return conjoin([require_integer(term), compare(term, ">=")])


def require_real_power(base: Term, exponent: Term) -> Formula:
    is_real = disjoin([compare(base, ">="), require_integer(exponent)])
    return conjoin([is_real, disjoin([compare(base, "!="), compare(exponent, ">=")])])


def require_ordered_limits(lower: Term, upper: Term) -> Formula:
    """sympy negates a sum with upper < lower - 1, and papers treat it as empty, so it is left undefined."""
    return conjoin([require_integer(lower), require_integer(upper), compare(upper, ">=", lower - 1)])


def build_range_condition(index: Atom, lower: Term, upper: Term) -> Formula:
    return conjoin([compare(index.term, ">=", lower), compare(index.term, "<=", upper)])


def _build_exponent_condition(atom: Atom, exponent: Rational) -> Formula:
    if exponent.denominator == 1:
        return TRUE if exponent > 0 else compare(atom.term, "!=")
    return compare(atom.term, ">=" if exponent > 0 else ">")


def _build_argument_condition(atom: Atom) -> Formula:
    match atom.kind:
        case "log":
            return compare(atom.args[0], ">")
        case "power":
            return require_real_power(*atom.args)
        case "factorial":
            return require_natural(atom.args[0])
        case "binomial":
            return conjoin([require_natural(atom.args[0]), require_integer(atom.args[1])])
        case "sum" | "product":
            return require_ordered_limits(*atom.args[2:])
    return TRUE


def _build_atom_condition(atom: Atom, *avoided: Node) -> Formula:
    if atom.kind == "conditional":
        test, if_true, if_false = (build_domain_condition(operand, *avoided) for operand in atom.args)
        return conjoin([test, imply(atom.args[0], if_true), imply(negate(atom.args[0]), if_false)])
    operands = atom.args[2:] if atom.kind in ("sum", "product") else atom.args
    conditions = [*(build_domain_condition(operand, *avoided) for operand in operands), _build_argument_condition(atom)]
    if atom.kind in ("sum", "product"):
        index, body, lower, upper = open_binder(atom, *avoided)
        conditions.append(
            imply(build_range_condition(index, lower, upper), build_domain_condition(body, index, *avoided))
        )
    return conjoin(conditions)
