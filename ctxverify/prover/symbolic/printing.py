"""Formats terms and formulas in sympy's syntax, for derivations."""

from flint import fmpz

from ctxverify.prover.budget import charge_work
from ctxverify.prover.symbolic.formulas import compare
from ctxverify.prover.symbolic.functions import open_binder
from ctxverify.prover.symbolic.polynomials import Factorization
from ctxverify.prover.symbolic.terms import ONE, Atom, Formula, Monomial, Rational, Term


def format_rational(value: Rational) -> str:
    """Format through FLINT, which has no limit on the number of digits."""
    return str(fmpz(value.numerator)) + ("" if value.denominator == 1 else f"/{fmpz(value.denominator)}")


def format_term(term: Term) -> str:
    charge_work()
    text = ""
    for monomial, coefficient in sorted(term.coefficients.items(), key=lambda item: item[1] < 0):
        sign = (" - " if text else "-") if coefficient < 0 else " + " * bool(text)
        text += sign + _format_monomial(monomial, max(coefficient, -coefficient))
    return text or "0"


def format_factorization(factorization: Factorization) -> str:
    groups = tuple((factor.atom or Atom.create("group", factor), e) for factor, e in factorization.factors.items())
    return "-" * (factorization.coefficient < 0) + _format_monomial(groups, abs(factorization.coefficient))


def format_formula(formula: Formula) -> str:
    if formula.is_relation:
        left = Term.create({m: c for m, c in formula.term.coefficients.items() if c > 0})
        right = left - formula.term
        if left.constant is not None:
            return f"{format_term(right)} {formula.kind.replace('>', '<')} {format_term(left)}"
        return f"{format_term(left)} {formula.kind} {format_term(right)}"
    if formula.kind == "forall":
        return f"(for all {', '.join(map(format_atom, formula.args[1:]))}: {format_formula(formula.args[0])})"
    operands = [format_formula(f) if f.is_relation else f"({format_formula(f)})" for f in formula.args]
    return f" {formula.kind} ".join(operands) or str(formula.kind == "and")


def format_atom(atom: Atom) -> str:
    match atom.kind:
        case "variable":
            return atom.name.lstrip("@#")
        case "pi":
            return "pi"
        case "exp" if atom.args[0] is ONE:
            return "E"
        case "group":
            return _format_operand(atom.args[0])
        case "power":
            return "**".join(map(_format_operand, atom.args))
        case "conditional":
            return _format_conditional(*atom.args)
        case "sum" | "product":
            index, *operands = open_binder(atom)
            body, lower, upper = map(format_term, operands)
            return f"{atom.kind.capitalize()}({body}, ({index.name}, {lower}, {upper}))"
    arguments = ", ".join(map(format_term, atom.args))
    if atom.name.endswith("[]"):
        return f"{atom.name[:-2]}[{arguments}]"
    return f"{atom.name or atom.kind}({arguments})"


def _format_conditional(condition: Formula, if_true: Term, if_false: Term) -> str:
    first, second = format_term(if_true), format_term(if_false)
    if condition is compare(if_true, ">=", if_false):
        return f"Abs({first})" if if_true is -if_false else f"Max({first}, {second})"
    if condition is compare(if_true, "<=", if_false):
        return f"Min({first}, {second})"
    return f"Piecewise(({first}, {format_formula(condition)}), ({second}, True))"


def _format_operand(term: Term) -> str:
    text = format_term(term)
    return text if text.isalnum() else f"({text})"


def _format_factor(atom: Atom, exponent: Rational) -> str:
    text = format_atom(atom)
    if exponent == 1:
        return text
    if exponent * 2 == 1:
        return f"sqrt({format_term(atom.term)})"
    base = f"({text})" if atom.kind == "power" else text
    return f"{base}**{format_rational(exponent)}" if exponent.denominator == 1 else f"{base}**({exponent})"


def _format_monomial(monomial: Monomial, coefficient: Rational) -> str:
    numerator = [format_rational(coefficient.numerator)] * (coefficient.numerator != 1)
    denominator = [format_rational(coefficient.denominator)] * (coefficient.denominator != 1)
    for atom, exponent in monomial:
        (numerator if exponent > 0 else denominator).append(_format_factor(atom, max(exponent, -exponent)))
    text = "*".join(numerator) or "1"
    if len(denominator) > 1:
        return f"{text}/({'*'.join(denominator)})"
    return "/".join([text, *denominator])
