"""Interval arithmetic with rational or infinite endpoints, each open or closed.

An interval encloses the values that a term takes where it is defined.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb

from ctxverify._util.ball_precision import use_ball_precision
from ctxverify.prover.budget import charge_work
from ctxverify.prover.numerics.evaluation import to_fmpq, to_fraction
from ctxverify.prover.symbolic.terms import Atom, Formula, Rational, Term

type Endpoint = Any  # a Rational, or a float infinity

_PRECISION = 64
_MAX_EXP_ARGUMENT = 500
_MAX_EXACT_BITS = 2000


@dataclass(frozen=True, slots=True)
class Interval:
    lower: Endpoint = -math.inf
    upper: Endpoint = math.inf
    is_lower_open: bool = False
    is_upper_open: bool = False

    @property
    def is_positive(self) -> bool:
        return self.lower > 0 or (self.lower == 0 and self.is_lower_open)

    @property
    def is_negative(self) -> bool:
        return self.upper < 0 or (self.upper == 0 and self.is_upper_open)

    @property
    def is_empty(self) -> bool:
        return self.lower > self.upper or (self.lower == self.upper and (self.is_lower_open or self.is_upper_open))

    @property
    def is_bounded(self) -> bool:
        return is_finite(self.lower) and is_finite(self.upper)

    def __neg__(self) -> Interval:
        return Interval(-self.upper, -self.lower, self.is_upper_open, self.is_lower_open)

    def __add__(self, other: Interval) -> Interval:
        return Interval(
            self.lower + other.lower if is_finite(self.lower) and is_finite(other.lower) else -math.inf,
            self.upper + other.upper if is_finite(self.upper) and is_finite(other.upper) else math.inf,
            self.is_lower_open or other.is_lower_open,
            self.is_upper_open or other.is_upper_open,
        )

    def __mul__(self, other: Interval) -> Interval:
        corners = [_multiply_endpoints(*left, *right) for left in self._endpoints for right in other._endpoints]
        lower, is_lower_open = min(corners)
        upper, is_upper_open = max(corners, key=lambda corner: (corner[0], not corner[1]))
        return Interval(lower, upper, is_lower_open, is_upper_open)

    def __and__(self, other: Interval) -> Interval:
        lower, is_lower_open = max(self._endpoints[0], other._endpoints[0])
        upper, is_upper_open = min(self._endpoints[1], other._endpoints[1], key=lambda end: (end[0], not end[1]))
        return Interval(lower, upper, is_lower_open, is_upper_open)

    def __or__(self, other: Interval) -> Interval:
        lower, is_lower_open = min(self._endpoints[0], other._endpoints[0])
        upper, is_upper_open = max(self._endpoints[1], other._endpoints[1], key=lambda end: (end[0], not end[1]))
        return Interval(lower, upper, is_lower_open, is_upper_open)

    def __pow__(self, exponent: Rational) -> Interval:
        if exponent == 1:
            return self
        parts = []
        if self.upper > 0:
            parts.append(_raise_nonnegative(self & NONNEGATIVE, exponent))
        if self.lower < 0 and exponent.denominator == 1:
            magnitude = _raise_nonnegative(-self & NONNEGATIVE, exponent)
            parts.append(-magnitude if exponent % 2 else magnitude)
        if exponent > 0 and not (self.is_positive or self.is_negative):
            parts.append(Interval(0, 0))
        result = parts[0] if parts else Interval()
        for part in parts[1:]:
            result |= part
        return result

    @property
    def _endpoints(self) -> tuple[tuple[Endpoint, bool], tuple[Endpoint, bool]]:
        return (self.lower, self.is_lower_open), (self.upper, self.is_upper_open)


NONNEGATIVE = Interval(0)
POSITIVE = Interval(0, is_lower_open=True)


class Box:
    """Ranges of atoms, with a cache of the enclosures that follow from them."""

    def __init__(self, ranges: Mapping[Atom, Interval]) -> None:
        self.ranges = ranges
        self._cache: dict[Atom, Interval] = {}

    def enclose(self, term: Term) -> Interval:
        charge_work(3 * len(term.coefficients))
        total = Interval(0, 0)
        for monomial, coefficient in term.coefficients.items():
            product = Interval(coefficient, coefficient)
            for atom, exponent in monomial:
                product *= self.enclose_atom(atom) ** exponent
            total += product
        return total

    def enclose_atom(self, atom: Atom) -> Interval:
        if atom not in self._cache:
            self._cache[atom] = self._compute_enclosure(atom) & self.ranges.get(atom, Interval())
        return self._cache[atom]

    def implies(self, formula: Formula) -> bool:
        """Return True only if `formula` is false nowhere in the box."""
        if not formula.is_relation:
            return formula.kind != "forall" and (all if formula.kind == "and" else any)(map(self.implies, formula.args))
        interval = self.enclose(formula.term)
        if formula.kind == "==":
            return interval.lower == interval.upper == 0
        if formula.kind == "!=":
            return interval.is_positive or interval.is_negative
        return interval.is_positive if formula.kind == ">" else interval.lower >= 0

    def _compute_enclosure(self, atom: Atom) -> Interval:
        match atom.kind:
            case "pi":
                with use_ball_precision(_PRECISION):
                    return Interval(*_get_endpoints(arb.pi()))
            case "group":
                return self.enclose(atom.args[0])
            case "exp":
                return _enclose_exp(self.enclose(atom.args[0]))
            case "log":
                return _enclose_log(self.enclose(atom.args[0]))
            case "power":
                base, exponent = map(self.enclose, atom.args)
                if base.is_positive:
                    return _enclose_exp(exponent * _enclose_log(base))
                return NONNEGATIVE if base.lower >= 0 else Interval()
            case "conditional":
                return self.enclose(atom.args[1]) | self.enclose(atom.args[2])
            case "floor":
                interval = self.enclose(atom.args[0])
                return Interval(*(math.floor(e) if is_finite(e) else e for e in (interval.lower, interval.upper)))
            case "factorial":
                return Interval(1)
            case "binomial":
                return NONNEGATIVE
        return Interval()


def is_finite(endpoint: Endpoint) -> bool:
    return not isinstance(endpoint, float)


def _multiply_endpoints(left: Endpoint, is_left_open: bool, right: Endpoint, is_right_open: bool) -> tuple[Any, bool]:
    if left == 0 or right == 0:
        return 0, not ((left == 0 and not is_left_open) or (right == 0 and not is_right_open))
    if is_finite(left) and is_finite(right):
        return left * right, is_left_open or is_right_open
    return (math.inf if (left > 0) == (right > 0) else -math.inf), True


def _get_endpoints(ball: Any) -> tuple[Fraction, Fraction]:
    return to_fraction(ball.lower()), to_fraction(ball.upper())


def _bound_exp(argument: Endpoint) -> tuple[Endpoint, Endpoint]:
    if argument == 0:
        return 1, 1
    clamped = max(-_MAX_EXP_ARGUMENT, min(argument, _MAX_EXP_ARGUMENT))
    with use_ball_precision(_PRECISION):
        lower, upper = _get_endpoints(arb(to_fmpq(clamped)).exp())
    return (0 if argument < clamped else lower), (math.inf if argument > clamped else upper)


def _bound_log(argument: Endpoint) -> tuple[Endpoint, Endpoint]:
    if argument <= 0 or not is_finite(argument):
        return (-math.inf, -math.inf) if argument <= 0 else (math.inf, math.inf)
    with use_ball_precision(_PRECISION):
        return _get_endpoints(arb(to_fmpq(argument)).log())


def _enclose_exp(argument: Interval) -> Interval:
    lower, upper = _bound_exp(argument.lower)[0], _bound_exp(argument.upper)[1]
    return Interval(lower, upper, argument.is_lower_open, argument.is_upper_open) & POSITIVE


def _enclose_log(argument: Interval) -> Interval:
    if argument.upper <= 0:
        return Interval()
    lower, upper = _bound_log(argument.lower)[0], _bound_log(argument.upper)[1]
    return Interval(lower, upper, argument.is_lower_open, argument.is_upper_open)


def _bound_power(base: Endpoint, exponent: Rational) -> tuple[Endpoint, Endpoint]:
    if base == 0 or not is_finite(base):
        return (0, 0) if (base == 0) == (exponent > 0) else (math.inf, math.inf)
    bit_count = max(base.numerator.bit_length(), base.denominator.bit_length())
    if exponent.denominator == 1 and bit_count * abs(exponent) <= _MAX_EXACT_BITS:
        return (Fraction(base) ** int(exponent),) * 2
    lower, upper = sorted(bound * exponent for bound in _bound_log(base))
    return _bound_exp(lower)[0], _bound_exp(upper)[1]


def _raise_nonnegative(base: Interval, exponent: Rational) -> Interval:
    """Enclose x ** exponent over the positive points x of `base`."""
    (first, is_first_open), (second, is_second_open) = base._endpoints[:: 1 if exponent > 0 else -1]
    lower, upper = _bound_power(first, exponent)[0], _bound_power(second, exponent)[1]
    return Interval(lower, upper, is_first_open, is_second_open) & POSITIVE
