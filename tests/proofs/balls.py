"""Comparisons of numbers with e and logarithms in ball arithmetic, for the exhaustive and random tests."""

from fractions import Fraction

import sympy
from flint import arb, fmpq

import ctxverify as cv


def to_ball(number):
    """Return a ball that contains a rational, or e."""
    if number is sympy.E:
        return arb.const_e()
    return arb(fmpq(*number.as_integer_ratio())) if isinstance(number, int | Fraction) else number


def compute_log2(number):
    return to_ball(number).log_base(2)


def is_at_most(left, right):
    """Return whether left ≤ right. Overlapping balls raise, so that they neither pass a test nor refute a variant."""
    left, right = to_ball(left), to_ball(right)
    if left <= right:
        return True
    if left > right:
        return False
    raise cv.Undecided(f"the balls {left} and {right} overlap")
