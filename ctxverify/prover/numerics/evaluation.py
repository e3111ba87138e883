"""Evaluates terms at a point: exactly while values are rational, and otherwise in ball arithmetic."""

import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from flint import arb, fmpq, fmpz

from ctxverify._util.ball_precision import use_ball_precision
from ctxverify.prover.budget import charge_work
from ctxverify.prover.symbolic.domains import is_differentiable
from ctxverify.prover.symbolic.terms import Atom, Formula, Rational, Term

type Value = Any  # an fmpq, or an arb that contains the value

DEFAULT_PRECISION = 128
_MAX_EXACT_BITS = 20_000
_BLOCK_SIZE = 256


class EvaluationError(Exception):
    """The term is undefined at the point, or could not be shown to be defined within the limits."""


class Point:
    """An assignment of values to variables, with a cache of the atoms evaluated at it."""

    def __init__(self, values: Mapping[Atom, Value], precision: int = DEFAULT_PRECISION, max_terms: int = 200) -> None:
        self.values = dict(values)
        self.precision = precision
        self.max_terms = max_terms  # the longest sum or product that is evaluated
        self._cache = dict(values)

    def evaluate(self, term: Term) -> Value | None:
        """Return the value of `term`, or None unless it is certainly defined."""
        with use_ball_precision(self.precision):
            try:
                return self._evaluate_term(term)
            except EvaluationError:
                return None

    def decide(self, formula: Formula) -> bool | None:
        """Return the truth value of `formula`, or None if it is undefined or the balls are too wide."""
        if formula.is_relation:
            value = self.evaluate(formula.term)
            return None if value is None else _compare_with_zero(value, formula.kind)
        if formula.kind == "forall":
            return None
        absorbing = formula.kind == "or"
        result: bool | None = not absorbing
        for operand in formula.args:
            if (truth := self.decide(operand)) is absorbing:
                return absorbing
            if truth is None:
                result = None
        return result

    def _evaluate_term(self, term: Term) -> Value:
        charge_work(len(term.coefficients) / 2)
        total = fmpq()
        for monomial, coefficient in term.coefficients.items():
            product = fmpq(coefficient.numerator, coefficient.denominator)
            for atom, exponent in monomial:
                if (value := self._cache.get(atom)) is None:
                    value = self._cache[atom] = self._evaluate_atom(atom)
                product = _multiply(product, value if exponent == 1 else _raise_to_rational(value, exponent))
            total = total + product
        if isinstance(total, arb) and not total.is_finite():
            raise EvaluationError
        return total

    def _evaluate_atom(self, atom: Atom) -> Value:
        if atom.kind in ("variable", "application"):
            raise EvaluationError
        if atom.kind == "conditional":
            return self._evaluate_conditional(*atom.args)
        if atom.kind in ("sum", "product"):
            return self._evaluate_iterated(atom)
        value = _FUNCTIONS[atom.kind](*map(self._evaluate_term, atom.args))
        if isinstance(value, arb) and not value.is_finite():
            raise EvaluationError
        return value

    def _evaluate_conditional(self, condition: Formula, if_true: Term, if_false: Term) -> Value:
        if (truth := self.decide(condition)) is not None:
            return self._evaluate_term(if_true if truth else if_false)
        if not condition.is_relation:
            raise EvaluationError
        self._evaluate_term(condition.term)  # raises if the condition is undefined
        return arb(self._evaluate_term(if_true)).union(arb(self._evaluate_term(if_false)))

    def _evaluate_iterated(self, atom: Atom) -> Value:
        index, body, *limits = atom.args
        lower, upper = (_require_integer(self._evaluate_term(limit)) for limit in limits)
        if not 0 <= upper - lower + 1 <= self.max_terms:
            raise EvaluationError
        if atom.kind == "sum" and upper - lower > _BLOCK_SIZE and is_differentiable(body, index):
            blocks = (
                range(start, min(start + _BLOCK_SIZE, upper + 1)) for start in range(lower, upper + 1, _BLOCK_SIZE)
            )
            return sum(sum(self._evaluate_block(body, index, list(map(arb, block)))) for block in blocks)
        result = fmpq(0 if atom.kind == "sum" else 1)
        for position in range(lower, upper + 1):
            value = Point({**self.values, index: fmpq(position)}, self.precision, self.max_terms)._evaluate_term(body)
            result = result + value if atom.kind == "sum" else _multiply(result, value)
            if isinstance(result, fmpq) and result.height_bits() > _MAX_EXACT_BITS:
                result = arb(result)
        return result

    def _evaluate_block(self, term: Term, index: Atom, positions: list[Value]) -> list[Value]:
        """Evaluate a smooth term at many values of the index at once, which is about ten times faster."""
        totals = [arb()] * len(positions)
        for monomial, coefficient in term.coefficients.items():
            fixed = Term.create({tuple(pair for pair in monomial if index not in pair[0].variables): coefficient})
            products = [arb(self._evaluate_term(fixed))] * len(positions)
            for atom, exponent in monomial:
                if index in atom.variables:
                    charge_work(len(positions) / 6)
                    values = positions if atom is index else self._evaluate_block(atom.args[0], index, positions)
                    if atom.kind in ("exp", "log"):
                        values = list(map(getattr(arb, atom.kind), values))
                    power = arb(to_fmpq(exponent))
                    products = [product * value**power for product, value in zip(products, values, strict=True)]
            totals = list(map(operator.add, totals, products, strict=True))
        if not all(map(arb.is_finite, totals)):  # an undefined operation gives a ball of infinite radius
            raise EvaluationError
        return totals


def to_fmpq(value: Rational) -> Value:
    return fmpq(value.numerator, value.denominator)


def to_fraction(value: Value) -> Fraction:
    """Return an exact value, or the midpoint of a ball."""
    if isinstance(value, arb):
        mantissa, exponent = value.mid().man_exp()
        if abs(exponent) > _MAX_EXACT_BITS:
            raise EvaluationError
        return int(mantissa) * Fraction(2) ** int(exponent)
    return Fraction(int(value.p), int(value.q))


def _compare_with_zero(value: Value, kind: str) -> bool | None:
    """A comparison of balls is True only if it holds for all their points."""
    if kind == ">=":
        return True if value >= 0 else False if value < 0 else None
    if kind == ">":
        return True if value > 0 else False if value <= 0 else None
    is_zero = True if value == 0 else False if value > 0 or value < 0 else None
    return is_zero if is_zero is None or kind == "==" else not is_zero


def _multiply(left: Value, right: Value) -> Value:
    return fmpq() if left == 0 or right == 0 else left * right


def _require_integer(value: Value) -> int:
    if not isinstance(value, fmpq) or value.q != 1:
        raise EvaluationError
    return int(value.p)


def _raise_to_rational(base: Value, exponent: Rational) -> Value:
    if base == 0 and exponent >= 0:
        return fmpq(int(exponent == 0))
    if not (base > 0 or (exponent.denominator == 1 and (exponent >= 0 or base < 0))):
        raise EvaluationError
    if isinstance(base, fmpq) and base.height_bits() * abs(exponent.numerator) <= _MAX_EXACT_BITS:
        if exponent.denominator == 1:
            return base ** int(exponent)
        if exponent.denominator <= 64:
            root = fmpq(base.p.root(exponent.denominator), base.q.root(exponent.denominator))
            if root**exponent.denominator == base:
                return root**exponent.numerator
    if base > 0:
        return arb(base) ** arb(to_fmpq(exponent))
    if base < 0:
        return _raise_to_rational(-base, exponent) * (-1 if exponent % 2 else 1)
    radius = abs(base).upper() ** int(exponent)  # the ball contains 0
    return radius.union(-radius)


def _evaluate_power(base: Value, exponent: Value) -> Value:
    if isinstance(exponent, fmpq):
        return _raise_to_rational(base, to_fraction(exponent))
    if base == 0 and exponent > 0:
        return fmpq()
    return _evaluate_exp(_multiply(exponent, _evaluate_log(base)))


def _evaluate_exp(argument: Value) -> Value:
    return fmpq(1) if argument == 0 else arb(argument).exp()


def _evaluate_log(argument: Value) -> Value:
    if not argument > 0:
        raise EvaluationError
    return fmpq() if argument == 1 else arb(argument).log()


def _evaluate_floor(argument: Value) -> Value:
    if isinstance(argument, fmpq):
        return fmpq(argument.floor())
    ball = argument.floor()
    integer = ball.unique_fmpz() if abs(ball) < 2**256 else None
    return ball if integer is None else fmpq(integer)


def _evaluate_factorial(argument: Value) -> Value:
    if (n := _require_integer(argument)) < 0:
        raise EvaluationError
    return fmpq(fmpz.fac_ui(n)) if n <= 2000 else arb(n + 1).gamma()


def _evaluate_binomial(upper: Value, lower: Value) -> Value:
    n, k = _require_integer(upper), _require_integer(lower)
    if n < 0:
        raise EvaluationError
    if not 0 <= k <= n:
        return fmpq()
    if n <= _MAX_EXACT_BITS:
        return fmpq(fmpz.bin_uiui(n, k))
    return arb(n + 1).gamma() / (arb(k + 1).gamma() * arb(n - k + 1).gamma())


_FUNCTIONS: dict[str, Any] = {
    "pi": arb.pi,
    "group": lambda base: base,
    "exp": _evaluate_exp,
    "log": _evaluate_log,
    "power": _evaluate_power,
    "floor": _evaluate_floor,
    "factorial": _evaluate_factorial,
    "binomial": _evaluate_binomial,
}
