"""Bisection for the least value at which an inequality is proved in ball arithmetic.

An `arb` is a ball that contains the true value, and a comparison of two is True only if it holds for all their points.
So rounding can leave a comparison undecided, but cannot make it wrong.
"""

from collections.abc import Callable

from flint import arb, fmpq

from ctxverify._util.ball_precision import use_ball_precision
from ctxverify._util.deadline import check_deadline

SIGNIFICANT_DIGITS = 9
_MIN_EXPONENT = -420  # 10^-420 is below every error bound that the largest supported m gives
_GUARD_BITS = 96  # covers the significant digits and the rounding errors of a long sum
_PRECISION_FACTORS = (1, 2, 8)  # a comparison that the last leaves undecided is almost surely an equality


def decide_less_equal(left: arb, right: arb) -> bool | None:
    """Return whether left ≤ right, or None if the balls overlap."""
    if left <= right:
        return True
    return False if left > right else None


def decide_with_adaptive_precision(
    inequality: Callable[[], bool | None], magnitude: int, fallback: Callable[[], bool] = lambda: False
) -> bool:
    """Evaluate `inequality`, on numbers up to `magnitude`, at rising precision. If it stays None, call `fallback`."""
    check_deadline("computing a bound")
    for factor in _PRECISION_FACTORS:
        with use_ball_precision(factor * (_GUARD_BITS + magnitude.bit_length())):
            if (result := inequality()) is not None:
                return result
    return fallback()


def find_least_integer(predicate: Callable[[int], bool], exclusive_minimum: int = 0) -> int:
    """Return the least integer above `exclusive_minimum` that satisfies the monotone `predicate`."""
    low, high = exclusive_minimum, 2 * exclusive_minimum + 1
    while not predicate(high):  # exponential search, with a growth factor that rises for very large results
        low = high
        high <<= 1 + high.bit_length() // 8
    return _bisect_integers(predicate, low, high)


def find_least_decimal(
    predicate: Callable[[fmpq], bool], digits: int = SIGNIFICANT_DIGITS, max_exponent: int = 0
) -> fmpq:
    """Return the least decimal of `digits` significant digits that satisfies `predicate`, or 10^`max_exponent`.

    >>> find_least_decimal(lambda x: 300 * x >= 1, digits=3)
    167/50000
    """
    min_significand = 10 ** (digits - 1)
    values_per_decade = 9 * min_significand

    def decode_index(index: int) -> fmpq:
        exponent, offset = divmod(index, values_per_decade)
        return fmpq(min_significand + offset, min_significand) * fmpq(10) ** exponent

    low, high = _MIN_EXPONENT * values_per_decade, max_exponent * values_per_decade
    return decode_index(_bisect_integers(lambda index: predicate(decode_index(index)), low, high))


def _bisect_integers(predicate: Callable[[int], bool], low: int, high: int) -> int:
    while high - low > 1:  # the standard library's bisect is limited to 2^63
        middle = (low + high) // 2
        if predicate(middle):
            high = middle
        else:
            low = middle
    return high
