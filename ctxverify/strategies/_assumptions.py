"""`points`: values that satisfy sympy assumptions.

Rejection sampling fails on a narrow region or an equation. So some points of the region, the anchors, are found once.
Each example starts at an anchor and makes a few random moves, as in hit-and-run sampling. A move that leaves the region
is shortened or dropped, so no example is rejected.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from ctxverify.strategies._region import Coordinates, Region
from ctxverify.strategies._values import rationals

type Curve = Callable[[Fraction], Coordinates]

_MAX_HALVINGS = 256  # a step is shortened to at least 2^-256 of its length
_STEP_SIZES = rationals(min_value=-16, max_value=16) | rationals()
_LINE_POSITIONS = rationals(min_value=0, max_value=1) | _STEP_SIZES | st.integers(-100, 100).map(Fraction)
_DIRECTION_ENTRIES = st.integers(-30, 30)
_IS_MOVED = st.sampled_from([False, True, True, True])  # a coordinate that stays can remain on the boundary
_SECANT_MOVE_COUNT = 3  # the inequalities often exclude the other end of a secant


def points(assumptions: Iterable[Any] = (), *, symbols: Iterable[Any] = ()) -> st.SearchStrategy[dict[Any, Fraction]]:
    """Generate rational values for sympy symbols that satisfy assumptions, including narrow ones and equations.

    Parameters
    ----------
    assumptions : iterable of sympy relations
        As for `prove`, without sequences. The symbols' own assumptions (`integer`, `positive`) apply too.
    symbols : iterable of sympy.Symbol, optional
        Further symbols to generate. sympy turns `n > 0` into `true` if `n` is declared positive, so such a symbol
        must be listed here.

    Returns
    -------
    SearchStrategy of dict
        From each symbol to a Fraction. Every assumption is confirmed at the point, exactly or in ball arithmetic.

    Raises
    ------
    InputError
        If an assumption is not supported, or no rational point is found, as when the assumptions are contradictory.

    Examples
    --------
    >>> from hypothesis import find
    >>> from sympy import Eq, symbols
    >>> p, q = symbols("p q", positive=True)
    >>> point = find(points([Eq(p + q, 1), p**2 < q / 10**6]), lambda point: True)
    >>> point[p] + point[q], point[p] < 0.001
    (Fraction(1, 1), True)
    """
    region = Region(assumptions, symbols)
    anchors = region.find_anchors()

    @st.composite
    def draw_point(draw: st.DrawFn) -> dict[Any, Fraction]:
        point = draw(st.sampled_from(anchors))
        if other_anchors := [anchor for anchor in anchors if anchor != point]:
            point = _move_along_line(region, point, draw(st.sampled_from(other_anchors)), draw(_LINE_POSITIONS))
        for index in range(len(point)):
            if draw(_IS_MOVED):
                point = _move_coordinate(region, point, index, draw(_STEP_SIZES))
        for _ in range(_SECANT_MOVE_COUNT if region.equations else 0):
            point = _move_along_secant(region, point, [draw(_DIRECTION_ENTRIES) for _ in point])
        return dict(zip(region.symbols, point, strict=True))

    return draw_point()


def _move_along_line(region: Region, start: Coordinates, end: Coordinates, position: Fraction) -> Coordinates:
    """Move on the line through two points, which preserves every linear equation and follows a thin convex region."""
    direction = [after - before for before, after in zip(start, end, strict=True)]
    integer_differences = [
        int(entry) for entry, is_integer in zip(direction, region.is_integer, strict=True) if is_integer
    ]
    lattice_step_count = math.gcd(*integer_differences)

    def get_point(step: Fraction) -> Coordinates:
        if lattice_step_count:
            step = Fraction(int(step * lattice_step_count), lattice_step_count)
        return _translate_point(start, direction, step)

    return _backtrack_into_region(region, get_point, position) or start


def _move_coordinate(region: Region, start: Coordinates, index: int, step: Fraction) -> Coordinates:
    """Change one coordinate, and solve the equations for others."""

    def get_point(step: Fraction) -> Coordinates:
        value = start[index] + (int(step) if region.is_integer[index] else step)
        return region.restore_equations((*start[:index], value, *start[index + 1 :]), index)

    return _backtrack_into_region(region, get_point, step) or start


def _move_along_secant(region: Region, start: Coordinates, direction: list[int]) -> Coordinates:
    """Move to the second intersection of a line with a quadric, which is rational since the first is."""
    for equation in region.equations:
        # On the line, a quadratic equation is a t² + b t = 0.
        at_one = region.evaluate(equation, _translate_point(start, direction, Fraction(1)))
        at_minus_one = region.evaluate(equation, _translate_point(start, direction, Fraction(-1)))
        if at_one is None or at_minus_one is None or at_one + at_minus_one == 0:
            continue
        end = _translate_point(start, direction, (at_minus_one - at_one) / (at_one + at_minus_one))
        if region.contains(end):
            return end
    return start


def _translate_point(start: Coordinates, direction: Iterable[Fraction | int], step: Fraction) -> Coordinates:
    return tuple(value + step * entry for value, entry in zip(start, direction, strict=True))


def _backtrack_into_region(region: Region, curve: Curve, step: Fraction) -> Coordinates | None:
    """Return curve(step / 2^k) in the region for a small k, by exponential search and bisection on k; or None."""
    outside_exponent, inside_exponent = -1, 0
    while not region.contains(point := curve(step / 2**inside_exponent)):
        if inside_exponent >= _MAX_HALVINGS:
            return None
        outside_exponent, inside_exponent = inside_exponent, max(1, 4 * inside_exponent)
    while inside_exponent - outside_exponent > 1:
        exponent = (outside_exponent + inside_exponent) // 2
        if region.contains(candidate := curve(step / 2**exponent)):
            point, inside_exponent = candidate, exponent
        else:
            outside_exponent = exponent
    return point
