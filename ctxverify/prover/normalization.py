"""Rewrites that depend on the hypotheses. Where those are true, each preserves the value of a defined term."""

from ctxverify.prover.context import Context
from ctxverify.prover.summation import find_closed_form, parse_summand
from ctxverify.prover.symbolic.domains import require_integer
from ctxverify.prover.symbolic.formulas import compare, negate
from ctxverify.prover.symbolic.functions import (
    build_conditional,
    build_iterated,
    build_log,
    build_power,
    map_factors,
    open_binder,
    rebuild_atom,
)
from ctxverify.prover.symbolic.polynomials import factorize, split_linear
from ctxverify.prover.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    Formula,
    Monomial,
    Rational,
    Term,
    add_terms,
    build_exp,
    build_monomial,
    multiply_terms,
    to_term,
)


class Normalizer:
    """Splits logarithms and roots, writes powers as exponentials, selects branches and expands sums by linearity."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._cache: dict[Atom, Term] = {}

    def normalize[N: (Term, Formula)](self, node: N) -> N:
        if isinstance(node, Formula) and node.kind == "forall":
            return node
        return map_factors(node, self._normalize_factor)

    def _normalize_factor(self, atom: Atom, exponent: Rational) -> Term:
        if atom not in self._cache:
            self._cache[atom] = self._normalize_atom(atom)
        base = self._cache[atom]
        if exponent.denominator != 1:
            factors, remainder = self._split_nonnegative_factors(base)
            return multiply_terms(factor ** (count * exponent) for factor, count in factors) * remainder**exponent
        return base**exponent

    def _normalize_atom(self, atom: Atom) -> Term:
        if atom.kind in ("sum", "product"):
            return self._normalize_iterated(atom)
        if atom.kind == "conditional":
            condition = self.normalize(atom.args[0])
            if self._context.implies(condition):
                return self.normalize(atom.args[1])
            if self._context.implies(negate(condition)):
                return self.normalize(atom.args[2])
            return build_conditional(condition, self.normalize(atom.args[1]), self.normalize(atom.args[2]))
        operands = [self.normalize(operand) for operand in atom.args]
        if atom.kind == "log":
            return self._split_log(operands[0])
        if atom.kind == "power" and operands[1].constant is None:
            if self._context.implies(compare(operands[0], ">")):
                return build_exp(operands[1] * self._split_log(operands[0]))
            if operands[0] is ZERO:
                return self.normalize(build_conditional(compare(operands[1], "=="), ONE, ZERO))
        if atom.kind == "binomial" and self._context.implies(compare(operands[1], ">", operands[0])):
            return ZERO
        if atom.kind == "floor" and self._is_integer(operands[0]):
            return operands[0]
        if atom.kind in ("exp", "floor") and any(e < 0 for monomial in operands[0].coefficients for _, e in monomial):
            operands[0] = min(operands[0], factorize(operands[0]).expand(), key=lambda term: term.size)
        return rebuild_atom(atom, operands)

    def _is_integer(self, term: Term) -> bool:
        """Extend `Term.is_integer` to natural powers of integers, and to sums of integers."""
        return all(
            coefficient.denominator == 1
            and all(e > 0 and e.denominator == 1 and self._is_integer_atom(atom) for atom, e in monomial)
            for monomial, coefficient in term.coefficients.items()
        )

    def _is_integer_atom(self, atom: Atom) -> bool:
        if atom.is_integer:
            return True
        if atom.kind in ("sum", "product"):
            index, body, lower, upper = open_binder(atom, *self._context.hypotheses)
            return self._context.enter_range(index, lower, upper).implies(require_integer(body))
        powers = [atom.args] if atom.kind == "power" else _split_exponential(atom) if atom.kind == "exp" else []
        return bool(powers) and all(
            base.is_integer and exponent.is_integer and self._context.implies(compare(exponent, ">="))
            for base, exponent in powers
        )

    def _split_log(self, argument: Term) -> Term:
        """The argument is positive, so each of its nonnegative factors is positive, and so is the remainder."""
        factors, remainder = self._split_nonnegative_factors(argument)
        return add_terms(build_log(factor) * count for factor, count in factors) + build_log(remainder)

    def _split_nonnegative_factors(self, term: Term) -> tuple[list[tuple[Term, Rational]], Term]:
        """Write `term` as a product of powers of nonnegative factors, times a remainder that has their zeros' sign."""
        factorization = factorize(term)
        if not factorization.coefficient:
            return [], term
        factors: list[tuple[Term, Rational]] = [(to_term(abs(factorization.coefficient)), 1)]
        remainder = ONE if factorization.coefficient > 0 else -ONE
        for factor, count in factorization.factors.items():
            sign = 1 if count.denominator != 1 else self._context.get_sign(factor, is_strict=False)
            if sign is None:
                remainder *= factor**count
            else:
                factors.append((factor * sign, count))
                remainder *= sign if count % 2 == 1 else 1
        # At a zero of a factor, the remainder of a nonnegative term could be negative.
        may_vanish = (count > 0 and not self._context.implies(compare(factor, ">")) for factor, count in factors)
        if not self._context.implies(compare(remainder, ">=")) and any(may_vanish):
            return [], term
        return factors, remainder

    def _normalize_iterated(self, atom: Atom) -> Term:
        index, body, lower, upper = open_binder(atom, *self._context.hypotheses)
        lower, upper = self.normalize(lower), self.normalize(upper)
        body = Normalizer(self._context.enter_range(index, lower, upper)).normalize(body)
        if atom.kind == "product":
            if index not in body.variables and self._context.implies_defined(body):
                return self.normalize(build_power(body, upper - lower + 1))
            return build_iterated("product", index, body, lower, upper)
        summands = []
        for monomial, coefficient in body.coefficients.items():
            scale, varying = _separate_index(monomial, index)
            # An empty sum is defined even where its body is not.
            if not self._context.implies_defined(scale):
                scale, varying = ONE, build_monomial(monomial)
            summand = parse_summand(varying, index)
            total = None if summand is None else find_closed_form(summand, lower, upper, self._context)
            total = build_iterated("sum", index, varying, lower, upper) if total is None else self.normalize(total)
            summands.append(scale * total * coefficient)
        return add_terms(summands)


def _split_exponential(atom: Atom) -> list[tuple[Term, ...]]:
    """Return the (base, exponent) pairs of powers whose product is the exponential, or an empty list."""
    powers: list[tuple[Term, ...]] = []
    remainder = atom.args[0]
    for logarithm in atom.args[0].args:
        if logarithm.kind == "log" and (linear := split_linear(remainder, logarithm)):
            powers.append((logarithm.args[0], linear[0]))
            remainder = linear[1]
    return powers if remainder is ZERO else []


def _separate_index(monomial: Monomial, index: Atom) -> tuple[Term, Term]:
    """Return (a, b) with monomial = a * b, where a does not contain `index`."""
    fixed, varying = ONE, ONE
    for atom, exponent in monomial:
        if atom.kind == "exp":
            part = add_terms(summand for summand in atom.args[0].split_summands() if index not in summand.variables)
            fixed, varying = fixed * build_exp(part), varying * build_exp(atom.args[0] - part)
        elif index in atom.variables:
            varying *= build_monomial([(atom, exponent)])
        else:
            fixed *= build_monomial([(atom, exponent)])
    return fixed, varying
