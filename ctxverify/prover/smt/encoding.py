"""Encodes formulas as polynomial SMT-LIB assertions, with one variable for each atom and for each root.

A relation that is true at a point is encoded by an assertion that is true there. Formulas are in negation normal form,
so if the assertions are unsatisfiable, the formulas are nowhere all true.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

from ctxverify.prover.budget import WorkLimitError, charge_work
from ctxverify.prover.symbolic.domains import build_domain_condition, collect_required_terms
from ctxverify.prover.symbolic.formulas import TRUE, compare, conjoin, imply
from ctxverify.prover.symbolic.functions import create_variable
from ctxverify.prover.symbolic.polynomials import factorize
from ctxverify.prover.symbolic.printing import format_rational
from ctxverify.prover.symbolic.terms import Atom, Formula, Rational, Term

_MAX_DEGREE = 64
_MAX_ROOT_ORDER = 12
_MAX_RELATED_EXPONENTIALS = 12


class Encoding:
    """The assertions for `formulas`, and the SMT variable of each atom."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self.names: dict[Atom, str] = {}
        self._roots: dict[tuple[Term, int], Atom] = {}
        self._required = set(collect_required_terms(*formulas))
        self._required |= {atom.term for term in self._required for atom in term.args}
        self._assertions: list[str] = []
        self._cache: dict[Formula, str] = {}
        for formula in formulas:
            self._assertions.append(self._encode_formula(formula))
        self._relate_exponentials()

    def get_constant_name(self, atom: Atom, use_integers: bool) -> str:
        """Return the name of the declared constant. It starts with "i" if its sort is Int."""
        return f"i{self.names[atom]}" if use_integers and atom.is_integer else self.names[atom]

    def build_script(self, use_integers: bool) -> str:
        """Return the SMT-LIB text. Without `use_integers`, integer atoms are relaxed to reals."""
        lines = []
        for atom, name in self.names.items():
            if use_integers and atom.is_integer:
                lines.append(f"(declare-const i{name} Int)(define-fun {name} () Real (to_real i{name}))")
            else:
                lines.append(f"(declare-const {name} Real)")
        return "\n".join([*lines, *(f"(assert {assertion})" for assertion in self._assertions)])

    def _encode_formula(self, formula: Formula) -> str:
        if formula not in self._cache:
            if formula.is_relation:
                self._cache[formula] = self._encode_relation(formula)
            else:
                identity = "true" if formula.kind == "and" else "false"
                self._cache[formula] = (
                    f"({formula.kind} {identity} {' '.join(map(self._encode_formula, formula.args))})"
                )
        return self._cache[formula]

    def _encode_relation(self, relation: Formula) -> str:
        term = relation.term
        if any(e < 0 or (atom.kind == "group" and e.denominator == 1) for m in term.coefficients for atom, e in m):
            value = self._encode_sign(term)
        else:
            value = self._encode_polynomial(term)
        if relation.kind == "!=":
            return (
                f"(or (>= {value} 1.0) (<= {value} (- 1.0)))" if self._is_integral(term) else f"(not (= {value} 0.0))"
            )
        return f"({'=' if relation.kind == '==' else relation.kind} {value} 0.0)"

    @staticmethod
    def _is_integral(term: Term) -> bool:
        return term.is_integer and all(atom.kind != "group" for atom in term.args)

    def _encode_sign(self, term: Term) -> str:
        """Return a polynomial that has the sign of `term` wherever that is defined."""
        factorization = factorize(term)
        factors = [_encode_number((factorization.coefficient > 0) - (factorization.coefficient < 0))]
        for factor, exponent in factorization.factors.items():
            if exponent.denominator == 1:
                factors += [self._encode_polynomial(factor)] * (1 if exponent % 2 else 2 if exponent > 0 else 0)
            elif exponent > 0:
                factors.append(self._encode_sign(factor))
        return f"(* 1.0 {' '.join(factors)})"

    def _encode_polynomial(self, term: Term) -> str:
        charge_work(len(term.coefficients))
        summands = []
        for monomial, coefficient in term.coefficients.items():
            factors = [_encode_number(coefficient)]
            for atom, exponent in monomial:
                if not 0 < exponent.numerator <= _MAX_DEGREE:
                    raise WorkLimitError(f"an exponent exceeds {_MAX_DEGREE}")
                if exponent.denominator != 1 or atom.kind == "group":
                    atom = self._get_root(atom.term, exponent.denominator)
                factors += [self.names.setdefault(atom, f"v{len(self.names)}")] * exponent.numerator
            summands.append(f"(* {' '.join(factors)})" if monomial else factors[0])
        return f"(+ 0.0 {' '.join(summands)})"

    def _get_root(self, base: Term, order: int) -> Atom:
        if (base, order) not in self._roots:
            root = self._roots[base, order] = create_variable(f"#root{len(self._roots)}")
            domain = TRUE if base in self._required else build_domain_condition(base)
            definition = [compare(root.term, ">=")] if order > 1 else []
            if order <= _MAX_ROOT_ORDER:
                definition.append(compare(root.term**order, "==", base))
            if domain.variables <= base.variables:
                premise = conjoin([domain, compare(base, ">=") if order > 1 else TRUE])
                self._assertions.append(self._encode_formula(imply(premise, conjoin(definition))))
        return self._roots[base, order]

    def _relate_exponentials(self) -> None:
        """Assert exp(u) * exp(v) = exp(u + v) and exp(k * u) = exp(u)**k between the variables of exponentials."""
        atoms = [atom for atom in self.names if atom.kind == "exp" and atom.term in self._required]
        names = {atom.args[0]: self.names[atom] for atom in atoms[:_MAX_RELATED_EXPONENTIALS]}
        for u, v in combinations_with_replacement(names, 2):
            if (total := u + v) in names or total.constant == 0:
                self._assertions.append(f"(= (* {names[u]} {names[v]}) {names.get(total, '1.0')})")
            ratio = Fraction(u.content * u.leading_sign) / (v.content * v.leading_sign)
            if abs(ratio) != 1 and max(abs(ratio.numerator), ratio.denominator) <= 6 and u is v * ratio:
                left, right = f" {names[u]}" * ratio.denominator, f" {names[v]}" * abs(ratio.numerator)
                self._assertions.append(
                    f"(= (* 1.0{left}) (* 1.0{right}))" if ratio > 0 else f"(= (*{left}{right}) 1.0)"
                )


def _encode_number(value: Rational) -> str:
    text = f"{format_rational(abs(value.numerator))}.0"
    text = text if value.denominator == 1 else f"(/ {text} {format_rational(value.denominator)}.0)"
    return f"(- {text})" if value < 0 else text
