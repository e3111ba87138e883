"""The laws that are trusted. Each takes terms, and returns a formula that is true wherever those terms are defined.

tests/prover/test_laws.py checks every function in `LAWS` against ball arithmetic.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from ctxverify.prover.symbolic.domains import require_integer, require_natural
from ctxverify.prover.symbolic.formulas import compare, conjoin, imply, negate
from ctxverify.prover.symbolic.functions import (
    build_binomial,
    build_conditional,
    build_factorial,
    build_floor,
    build_log,
    build_pi,
    build_power,
)
from ctxverify.prover.symbolic.terms import Formula, Term, build_exp

LAWS: list[Callable[..., Formula]] = []


def _register_law(law: Callable[..., Formula]) -> Callable[..., Formula]:
    LAWS.append(law)
    return lru_cache(maxsize=256)(law)


def _require_same_sign(left: Term, right: Term) -> Formula:
    pairs = [(compare(left, operator), compare(right, operator)) for operator in (">", "<")]
    return conjoin([*(imply(a, b) for a, b in pairs), *(imply(b, a) for a, b in pairs)])


def _assume(*premises: Formula, then: Formula) -> Formula:
    return imply(conjoin(premises), then)


@_register_law
def state_exp_sign(u: Term) -> Formula:
    """exp(u) > 0, and exp(u) - 1 has the sign of u."""
    return conjoin([compare(build_exp(u), ">"), _require_same_sign(u, build_exp(u) - 1)])


@_register_law
def state_exp_tangent(u: Term, v: Term) -> Formula:
    """exp(u) >= exp(v) (1 + u - v), strictly unless u = v."""
    difference = build_exp(u) - build_exp(v) * (1 + u - v)
    return conjoin([compare(difference, ">="), imply(compare(u, "!=", v), compare(difference, ">"))])


@_register_law
def state_exp_taylor(u: Term) -> Formula:
    """exp(u) is at least its cubic Taylor polynomial, and at most its quadratic one if u <= 0."""
    remainder = build_exp(u) - (1 + u + u**2 / 2)
    return conjoin([compare(remainder, ">=", u**3 / 6), imply(compare(u, "<="), compare(remainder, "<="))])


@_register_law
def state_exp_monotonicity(u: Term, v: Term) -> Formula:
    """exp(u) - exp(v) has the sign of u - v."""
    return _require_same_sign(u - v, build_exp(u) - build_exp(v))


@_register_law
def state_log_sign(u: Term) -> Formula:
    """log(u) has the sign of u - 1, for u > 0."""
    return _assume(compare(u, ">"), then=_require_same_sign(u - 1, build_log(u)))


@_register_law
def state_log_tangent(u: Term, v: Term) -> Formula:
    """v (log(u) - log(v)) <= u - v for u, v > 0, strictly unless u = v."""
    difference = u - v - v * (build_log(u) - build_log(v))
    bound = conjoin([compare(difference, ">="), imply(compare(u, "!=", v), compare(difference, ">"))])
    return _assume(compare(u, ">"), compare(v, ">"), then=bound)


@_register_law
def state_log_pade(u: Term) -> Formula:
    """log(u) lies between 2 (u - 1) / (u + 1) and (u - 1/u) / 2, for u > 0."""
    first, second = (u + 1) * build_log(u) - 2 * (u - 1), u**2 - 1 - 2 * u * build_log(u)
    return _assume(compare(u, ">"), then=conjoin([_require_same_sign(u - 1, first), _require_same_sign(u - 1, second)]))


@_register_law
def state_log_monotonicity(u: Term, v: Term) -> Formula:
    """log(u) - log(v) has the sign of u - v, for u, v > 0."""
    return _assume(compare(u, ">"), compare(v, ">"), then=_require_same_sign(u - v, build_log(u) - build_log(v)))


@_register_law
def state_exp_log_inversion(u: Term, v: Term) -> Formula:
    """u - log(v) has the sign of exp(u) - v, and u + log(v) has the sign of v exp(u) - 1, for v > 0."""
    direct = _require_same_sign(u - build_log(v), build_exp(u) - v)
    reciprocal = _require_same_sign(u + build_log(v), v * build_exp(u) - 1)
    return _assume(compare(v, ">"), then=conjoin([direct, reciprocal]))


@_register_law
def state_power_values(base: Term, exponent: Term) -> Formula:
    """The sign of a power, its value at exponents 0 and 1 and at base 0, and its position relative to 1."""
    power = build_power(base, exponent)
    is_positive = conjoin([compare(power, ">"), _require_same_sign(power - 1, (base - 1) * exponent)])
    return conjoin(
        [
            _assume(compare(base, ">"), then=is_positive),
            _assume(compare(base, "=="), compare(exponent, ">"), then=compare(power, "==")),
            _assume(compare(exponent, "=="), then=compare(power, "==", 1)),
            _assume(compare(exponent, "==", 1), then=compare(power, "==", base)),
        ]
    )


@_register_law
def state_power_parity(base: Term, exponent: Term) -> Formula:
    """For a negative base, the power is positive at even exponents and negative at odd ones. (-1)**n is 1 or -1."""
    power, sign = build_power(base, exponent), 1 - 2 * (exponent - 2 * build_floor(exponent / 2))
    values = conjoin([compare(power * sign, ">"), imply(compare(base, "==", -1), compare(power, "==", sign))])
    return _assume(compare(base, "<"), require_integer(exponent), then=values)


@_register_law
def state_bernoulli_inequality(base: Term, exponent: Term) -> Formula:
    """base**r >= 1 + r (base - 1) for base >= 0 and r >= 1. The reverse holds for 0 <= r <= 1."""
    difference = build_power(base, exponent) - 1 - exponent * (base - 1)
    convex = _assume(compare(exponent, ">=", 1), then=compare(difference, ">="))
    concave = _assume(compare(exponent, ">="), compare(exponent, "<=", 1), then=compare(difference, "<="))
    return _assume(compare(base, ">="), then=conjoin([convex, concave]))


@_register_law
def state_power_monotonicity(u: Term, v: Term, exponent: Term) -> Formula:
    """u**r - v**r has the sign of u - v, for u, v >= 0 and r > 0."""
    same_sign = _require_same_sign(u - v, build_power(u, exponent) - build_power(v, exponent))
    return _assume(compare(u, ">="), compare(v, ">="), compare(exponent, ">"), then=same_sign)


@_register_law
def state_floor_bounds(u: Term) -> Formula:
    """u - 1 < floor(u) <= u."""
    return conjoin([compare(build_floor(u), "<=", u), compare(build_floor(u), ">", u - 1)])


@_register_law
def state_factorial_growth(n: Term) -> Formula:
    """n! >= max(1, n), for natural n."""
    factorial = build_factorial(n)
    return _assume(require_natural(n), then=conjoin([compare(factorial, ">=", 1), compare(factorial, ">=", n)]))


@_register_law
def state_binomial_support(n: Term, k: Term) -> Formula:
    """C(n, k) is 1 at k = 0 and k = n, at least n between them, and 0 for k > n, for natural n and k."""
    binomial = build_binomial(n, k)
    cases = [
        _assume(compare(k * (n - k), "=="), then=compare(binomial, "==", 1)),
        _assume(compare(k, ">"), compare(k, "<", n), then=compare(binomial, ">=", n)),
        _assume(compare(k, ">", n), then=compare(binomial, "==")),
    ]
    return _assume(require_natural(n), require_natural(k), then=conjoin(cases))


def state_conditional_value(condition: Formula, if_true: Term, if_false: Term) -> Formula:
    """A conditional equals the branch that its condition selects. True wherever the conditional is defined."""
    value = build_conditional(condition, if_true, if_false)
    return conjoin(
        [imply(condition, compare(value, "==", if_true)), imply(negate(condition), compare(value, "==", if_false))]
    )


def build_factorial_bounds(n: Term) -> tuple[list[Term], list[Term]]:
    """Return lower and upper bounds on n! for integer n >= 1: Stirling's formula, with Robbins's error terms."""
    leading = build_exp(n * build_log(n) - n)
    stirling = leading * (2 * build_pi() * n) ** Fraction(1, 2)
    lower = [leading * build_exp(n**0), stirling * build_exp(1 / (12 * n + 1))]
    upper = [leading * build_exp(n**0) * n ** Fraction(1, 2), stirling * build_exp(1 / (12 * n))]
    return lower, upper


def build_binomial_bounds(n: Term, k: Term) -> tuple[list[Term], list[Term]]:
    """Return lower and upper bounds on C(n, k) for integers 1 <= k <= n."""
    entropy = build_power(n / k, k) * build_power(n, n - k) / build_power(n - k, n - k)
    lower = [build_power(n / k, k), entropy / (n + 1)]
    upper = [build_power(n, k) / build_factorial(k), entropy, build_power(n**0 * 2, n - 1)]
    return lower, upper


def build_binomial_tail_bound(n: Term, k: Term, ratio: Term, tilt: Term) -> Term:
    """Return Chernoff's bound (1 + ratio * tilt)**n / tilt**k on a sum of C(n, j) * ratio**j over j >= 0.

    It holds for ratio >= 0, if 0 < tilt <= 1 and all j <= k, or if tilt >= 1 and all j >= k.
    """
    return build_power(1 + ratio * tilt, n) * build_power(tilt, -k)
