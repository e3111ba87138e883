"""Closed forms of finite sums: polynomial, geometric and binomial."""

from dataclasses import dataclass
from fractions import Fraction
from math import comb

from flint import fmpq_poly, fmpz

from ctxverify.prover.context import Context
from ctxverify.prover.symbolic.formulas import compare
from ctxverify.prover.symbolic.functions import build_factorial, build_power
from ctxverify.prover.symbolic.polynomials import split_linear
from ctxverify.prover.symbolic.terms import ONE, ZERO, Atom, Term, add_terms, build_exp, multiply_terms

_MAX_DEGREE = 12


@dataclass
class Summand:
    """j**degree * ratio**j * C(n, j) * complement**(n - j) / j!, where the last three factors are optional."""

    degree: int = 0
    ratio: Term = ONE
    n: Term | None = None
    complement: Term = ONE
    has_inverse_factorial: bool = False


def parse_summand(body: Term, index: Atom) -> Summand | None:
    """Match a monomial with coefficient 1, each of whose factors contains `index`."""
    if list(body.coefficients.values()) != [1]:
        return None
    summand = Summand()
    factors = dict(next(iter(body.coefficients)))
    for atom, exponent in factors.items():
        if atom.kind == "binomial" and exponent == 1 and atom.args[1] is index.term and summand.n is None:
            summand.n = atom.args[0]
            del factors[atom]
            break
    if summand.n is not None and index in summand.n.variables:
        return None
    for atom, exponent in factors.items():
        linear = split_linear(atom.args[-1], index) if atom.kind in ("exp", "power") else None
        if atom is index and exponent.denominator == 1 and 0 < exponent <= _MAX_DEGREE:
            summand.degree = int(exponent)
        elif atom is build_factorial(index.term).atom and exponent == -1:
            summand.has_inverse_factorial = True
        elif linear is None or exponent != 1 or (atom.kind == "power" and index in atom.args[0].variables):
            return None
        elif atom.kind == "exp" and linear[1] is ZERO:
            summand.ratio *= build_exp(linear[0])
        elif atom.kind == "power" and linear == (ONE, ZERO):
            summand.ratio *= atom.args[0]
        elif atom.kind == "power" and linear == (-ONE, summand.n):
            summand.complement *= atom.args[0]
        else:
            return None
    return summand


def find_closed_form(summand: Summand, lower: Term, upper: Term, context: Context) -> Term | None:
    """Return a term that equals the sum over lower <= j <= upper wherever the sum is defined, or None."""
    if summand.has_inverse_factorial:
        return None
    if summand.n is not None:
        is_complete = lower.constant == 0 or (lower.constant == 1 and summand.degree > 0)
        is_complete = is_complete and upper is summand.n and context.implies(compare(upper, ">="))
        result = _sum_binomial(summand, upper) if is_complete else None
    elif summand.ratio is ONE:
        result = _sum_powers(summand.degree, upper + 1) - _sum_powers(summand.degree, lower)
    elif context.implies(compare(summand.ratio, "!=", 1)):
        result = _sum_geometric(summand, upper + 1) - _sum_geometric(summand, lower)
    else:
        return None
    return result if result is not None and context.implies_defined(result, summand.ratio) else None


def _sum_powers(degree: int, end: Term) -> Term:
    """Faulhaber's formula: an antidifference of j**degree at j = end."""
    coefficients = fmpq_poly.bernoulli_poly(degree + 1).coeffs()
    return add_terms(end**k * Fraction(int(c.p), int(c.q)) for k, c in enumerate(coefficients)) / (degree + 1)


def _sum_geometric(summand: Summand, end: Term) -> Term:
    """An antidifference p(j) * r**j of j**degree * r**j at j = end, where r * p(j + 1) - p(j) = j**degree."""
    ratio, degree = summand.ratio, summand.degree
    coefficients = {degree: 1 / (ratio - 1)}
    for k in reversed(range(degree)):
        coefficients[k] = add_terms(c * comb(i, k) for i, c in coefficients.items()) * ratio / (1 - ratio)
    return add_terms(c * end**k for k, c in coefficients.items()) * build_power(ratio, end)


def _sum_binomial(summand: Summand, n: Term) -> Term:
    """The binomial theorem, with j**degree expanded in falling factorials by Stirling numbers."""
    return add_terms(
        multiply_terms(n - offset for offset in range(k))
        * summand.ratio**k
        * build_power(summand.ratio + summand.complement, n - k)
        * count
        for k in range(summand.degree + 1)
        if (count := int(fmpz.stirling_s2(summand.degree, k)))
    )
