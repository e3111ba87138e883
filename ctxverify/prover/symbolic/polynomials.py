"""Treats terms as rational functions of their atoms: factorisation and collection of coefficients."""

from dataclasses import dataclass
from fractions import Fraction
from math import lcm, prod

from flint import fmpz_mpoly_ctx

from ctxverify.prover.budget import charge_work
from ctxverify.prover.symbolic.terms import (
    ZERO,
    Atom,
    Monomial,
    Rational,
    Term,
    add_terms,
    build_monomial,
    iterate_atoms,
    multiply_terms,
)

# FLINT cannot be interrupted, so larger polynomials are left unfactored.
_MAX_FACTORED_MONOMIALS = 150
_MAX_FACTORED_DEGREE = 24
_MAX_FACTORED_DENSE_SIZE = 10**6
_MAX_FACTORED_BITS = 512


@dataclass(frozen=True)
class Factorization:
    """coefficient * product of factor ** exponent. Wherever the factored term is defined, so is each power."""

    coefficient: Fraction
    factors: dict[Term, Rational]

    def expand(self) -> Term:
        return multiply_terms(factor**exponent for factor, exponent in self.factors.items()) * self.coefficient


def factorize(term: Term) -> Factorization:
    """Put `term` over a common denominator, and factor the numerator and the denominator over the rationals."""
    if (cached := term.__dict__.get("factorization")) is None:
        cached = term.__dict__["factorization"] = _compute_factorization(term)
    return cached


def is_identically_zero(term: Term) -> bool:
    return factorize(term).coefficient == 0


def collect_powers(term: Term, atom: Atom) -> dict[Rational, Term] | None:
    """Return {e: c} with term = sum of c * atom**e, or None if `atom` also occurs inside another atom."""
    if atom.kind == "variable":
        if any(other is not atom and atom in other.variables for other in term.args):
            return None
    elif any(other is not atom and atom in iterate_atoms(other, enter_binders=True) for other in term.args):
        return None
    return split_by_exponent(term, atom)


def split_by_exponent(term: Term, atom: Atom) -> dict[Rational, Term]:
    """Return {e: c} with term = sum of c * atom**e. Occurrences inside other atoms stay in the coefficients."""
    groups: dict[Rational, dict[Monomial, Rational]] = {}
    for monomial, coefficient in term.coefficients.items():
        remainder = tuple(pair for pair in monomial if pair[0] is not atom)
        groups.setdefault(dict(monomial).get(atom, 0), {})[remainder] = coefficient
    return {exponent: Term.create(group) for exponent, group in groups.items()}


def split_linear(term: Term, atom: Atom) -> tuple[Term, Term] | None:
    """Return (a, b) with term = a * atom + b, where a is not ZERO and neither contains `atom`, or None."""
    powers = collect_powers(term, atom)
    if powers is None or 1 not in powers or not powers.keys() <= {0, 1}:
        return None
    return powers[1], powers.get(0, ZERO)


def _compute_factorization(term: Term) -> Factorization:
    coefficient = Fraction(1)
    factors: dict[Term, Rational] = {}

    def include_factor(factor: Term, exponent: Rational) -> None:
        factors[factor] = factors.get(factor, 0) + exponent

    while common := _find_common_factor(term):
        inverse = tuple((atom, -exponent) for atom, exponent in common)
        term = add_terms(build_monomial(monomial + inverse) * c for monomial, c in term.coefficients.items())
        for atom, exponent in common:
            if atom.kind == "group" and exponent.denominator == 1 and (inner := factorize(atom.term)).coefficient:
                coefficient *= (Term.create({(): inner.coefficient}) ** exponent).constant_part
                for factor, multiplicity in inner.factors.items():
                    include_factor(factor, multiplicity * exponent)
            else:
                include_factor(atom.term, exponent)
    if term is ZERO:
        return Factorization(Fraction(0), {})
    coefficient *= term.content
    sign, irreducibles = _factor_polynomial(term * (1 / term.content))
    coefficient *= sign
    for factor, multiplicity in irreducibles:
        coefficient *= factor.leading_sign**multiplicity
        include_factor(factor * factor.leading_sign, multiplicity)
    return Factorization(coefficient, {factor: exponent for factor, exponent in factors.items() if exponent})


def _find_common_factor(term: Term) -> Monomial:
    """Return each atom with its least exponent over the monomials, if that is not 0."""
    rows = [dict(monomial) for monomial in term.coefficients]
    minima = ((atom, min(row.get(atom, 0) for row in rows)) for atom in term.args)
    return tuple((atom, exponent) for atom, exponent in minima if exponent)


def _factor_polynomial(term: Term) -> tuple[int, list[tuple[Term, int]]]:
    """Factor a term with integer coefficients and positive exponents. A root of an atom is one indeterminate."""
    if term.constant is not None:
        return int(term.constant), []
    rows = [dict(monomial) for monomial in term.coefficients]
    root_orders = {atom: lcm(*(row.get(atom, 0).denominator for row in rows)) for atom in term.args}
    vectors = [tuple(int(row.get(atom, 0) * order) for atom, order in root_orders.items()) for row in rows]
    degrees = [max(column) for column in zip(*vectors, strict=True)]
    if (
        max(map(sum, vectors)) == 1
        or len(rows) > _MAX_FACTORED_MONOMIALS
        or max(degrees) > _MAX_FACTORED_DEGREE
        or prod(degree + 1 for degree in degrees) > _MAX_FACTORED_DENSE_SIZE
        or max(int(c).bit_length() for c in term.coefficients.values()) > _MAX_FACTORED_BITS
    ):
        return 1, [(term, 1)]
    charge_work(10 + len(rows))
    ring = fmpz_mpoly_ctx.get(("x", len(root_orders)), "lex")
    try:
        unit, factors = ring.from_dict(dict(zip(vectors, map(int, term.coefficients.values()), strict=True))).factor()
    except OverflowError:  # python-flint 0.9 cannot sort factors that differ only in coefficients over 64 bits
        return 1, [(term, 1)]

    def convert_monomial(vector: tuple[int, ...]) -> Term:
        return build_monomial((a, Fraction(int(e), n)) for (a, n), e in zip(root_orders.items(), vector, strict=True))

    return int(unit), [
        (add_terms(convert_monomial(vector) * int(c) for vector, c in factor.terms()), int(multiplicity))
        for factor, multiplicity in factors
    ]
