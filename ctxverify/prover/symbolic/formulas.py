"""Constructors for formulas in negation normal form."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import ceil, floor
from typing import Literal

from ctxverify.prover.symbolic.terms import Formula, FormulaKind, Rational, Term, to_term

TRUE = Formula.create("and")
FALSE = Formula.create("or")


@lru_cache(maxsize=4096)
def compare(left: Term | Rational, operator: str, right: Term | Rational = 0) -> Formula:
    """Return the relation `left operator right`. `operator` is one of <, <=, ==, !=, >= and >."""
    term = to_term(left) - right
    if operator in ("<", "<="):
        term, operator = -term, operator.replace("<", ">")
    if (value := term.constant) is not None:
        return TRUE if {">=": value >= 0, ">": value > 0, "==": value == 0, "!=": value != 0}[operator] else FALSE
    if operator in (">=", ">"):
        term, operator = _tighten_integer_inequality(term, operator)
    scale = term.content * (term.leading_sign if operator in ("==", "!=") else 1)
    kind: FormulaKind = operator  # type: ignore[assignment]
    return Formula.create(kind, term if scale == 1 else term * (1 / scale))


def conjoin(formulas: Iterable[Formula]) -> Formula:
    return _connect("and", formulas, absorbing=FALSE)


def disjoin(formulas: Iterable[Formula]) -> Formula:
    return _connect("or", formulas, absorbing=TRUE)


def imply(premise: Formula, conclusion: Formula) -> Formula:
    return TRUE if conclusion is TRUE else disjoin([negate(premise), conclusion])


def negate(formula: Formula) -> Formula:
    if formula.kind == "and":
        return disjoin(map(negate, formula.args))
    if formula.kind == "or":
        return conjoin(map(negate, formula.args))
    return compare(formula.term, {">=": "<", ">": "<=", "==": "!=", "!=": "=="}[formula.kind])


def get_conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.args if formula.kind == "and" else (formula,)


def iterate_relations(*formulas: Formula) -> Iterator[Formula]:
    """Yield the relations under the connectives of `formulas`, except those under forall."""
    for formula in formulas:
        if formula.is_relation:
            yield formula
        elif formula.kind != "forall":
            yield from iterate_relations(*formula.args)


def _tighten_integer_inequality(term: Term, operator: str) -> tuple[Term, str]:
    """Round the constant if the rest of `term` is integer-valued: 2*n > 1 becomes n >= 1."""
    if not all(atom.is_integer for atom in term.args):
        return term, operator
    variable_part = term - term.constant_part
    offset = term.constant_part / variable_part.content
    variable_part = variable_part * (1 / variable_part.content)
    if not variable_part.is_integer:
        return term, operator
    return variable_part + (floor(offset) if operator == ">=" else ceil(offset) - 1), ">="


def _connect(kind: Literal["and", "or"], formulas: Iterable[Formula], absorbing: Formula) -> Formula:
    operands: dict[Formula, None] = {}
    for formula in formulas:
        if formula is absorbing:
            return absorbing
        operands.update(dict.fromkeys(formula.args if formula.kind == kind else [formula]))
    return next(iter(operands)) if len(operands) == 1 else Formula.create(kind, *operands)
