"""Interval branch and bound on compact domains, and the splits that isolate tight points and unbounded tails."""

from collections.abc import Iterator
from fractions import Fraction

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.numerics.evaluation import Point, to_fmpq
from ctxverify.prover.numerics.intervals import Box, Interval, is_finite
from ctxverify.prover.numerics.sampling import find_simplest_rational
from ctxverify.prover.symbolic.domains import build_smoothness_condition, differentiate_term, is_differentiable
from ctxverify.prover.symbolic.formulas import compare, negate
from ctxverify.prover.symbolic.terms import Atom, Formula, sort_nodes, to_term

_MAX_VARIABLES = 3
_MAX_BOXES = 600
_SIMPLE_POINTS = [Fraction(text) for text in ("0", "1", "1/2", "-1", "2")]
_MAX_DEPTH_PER_VARIABLE = 22

type Ranges = dict[Atom, Interval]


def bisect_domain(goal: Goal, context: Context) -> Iterator[Step]:
    variables = sort_nodes(goal.conclusion.variables)
    if not goal.conclusion.is_inequality or not 0 < len(variables) <= _MAX_VARIABLES:
        return
    ranges = {variable: context.box.enclose_atom(variable) for variable in variables}
    if not all(interval.is_bounded for interval in ranges.values()):
        return
    x = _get_only_variable(goal)
    tight_points = [] if x is None else _find_tight_points(goal, x, ranges[x])
    unresolved = None if tight_points else _find_unresolved_box(goal, context, ranges)
    if not tight_points and unresolved is None:
        yield Step("interval arithmetic with bisection")
    elif x is not None:
        location = tight_points[0] if unresolved is None else _get_midpoint(unresolved[x])
        yield from _split_near_tight_point(goal, x, ranges[x], location)


def split_off_tail(goal: Goal, context: Context) -> Iterator[Step]:
    """Split an unbounded range at a zero of the conclusion, or into a compact part and a tail."""
    if (x := _get_only_variable(goal)) is None or (interval := context.box.enclose_atom(x)).is_bounded:
        return
    zeros = [value for value in _find_tight_points(goal, x, interval) if interval.lower < value < interval.upper]
    if zeros or not (is_finite(interval.lower) or is_finite(interval.upper)):
        yield _split_at(goal, x, zeros[0] if zeros else Fraction(0), 0.1, True)
        return
    direction, end = (1, interval.lower) if is_finite(interval.lower) else (-1, interval.upper)
    for scale, cost in ((2, 1.0), (16, 1.5), (1024, 2.5)):
        yield _split_at(goal, x, Fraction(direction * scale * (int(abs(end)) + 1)), cost, direction > 0)


def _get_only_variable(goal: Goal) -> Atom | None:
    """Return the variable of a smooth inequality in one real variable, or None."""
    if not goal.conclusion.is_inequality or len(goal.conclusion.variables) != 1:
        return None
    [variable] = goal.conclusion.variables
    return variable if not variable.is_integer and is_differentiable(goal.conclusion.term, variable) else None


def _find_tight_points(goal: Goal, variable: Atom, interval: Interval) -> list[Fraction]:
    """Return simple interior points, and then endpoints, at which the conclusion has no slack or is undefined."""
    candidates = [value for value in _SIMPLE_POINTS if interval.lower < value < interval.upper]
    candidates += [Fraction(end) for end in (interval.lower, interval.upper) if is_finite(end)]
    values = {point: Point({variable: to_fmpq(point)}).evaluate(goal.conclusion.term) for point in candidates}
    return [point for point, value in values.items() if value is None or not value > 0]


def _find_unresolved_box(goal: Goal, context: Context, domain: Ranges) -> Ranges | None:
    """Return a box on which the conclusion could not be verified, or None if it holds on all of `domain`."""
    checker = _MeanValueForm(goal.conclusion, list(domain))
    exclusions = [negate(h) for h in goal.hypotheses if h.is_inequality and len(h.variables) > 1]
    stack = [(domain, 0)]
    for _ in range(_MAX_BOXES):
        if not stack:
            return None
        ranges, depth = stack.pop()
        box = Box({**context.box.ranges, **ranges})
        if any(map(box.implies, [goal.conclusion, *exclusions])) or checker.verify_ranges(ranges):
            continue
        if depth >= _MAX_DEPTH_PER_VARIABLE * len(domain):
            return ranges
        variable = list(domain)[depth % len(domain)]
        middle = _get_midpoint(ranges[variable])
        stack += [
            (ranges | {variable: ranges[variable] & half}, depth + 1)
            for half in (Interval(middle), Interval(upper=middle))
        ]
    return stack[-1][0] if stack else None


class _MeanValueForm:
    """Encloses f on a box by f(centre) + gradient(box) * (box - centre), whose excess is quadratic in the width."""

    def __init__(self, inequality: Formula, variables: list[Atom]) -> None:
        self._term = term = inequality.term
        self._is_smooth = all(is_differentiable(term, variable) for variable in variables)
        self._gradient = {variable: differentiate_term(term, variable) for variable in variables if self._is_smooth}
        self._conditions = [build_smoothness_condition(term, variable) for variable in self._gradient]
        self._is_smooth &= not any(variable.is_integer for variable in variables)

    def verify_ranges(self, ranges: Ranges) -> bool:
        box = Box(ranges)
        if not self._is_smooth or not all(map(box.implies, self._conditions)):
            return False
        centre = {variable: _get_midpoint(interval) for variable, interval in ranges.items()}
        enclosure = Box({variable: Interval(value, value) for variable, value in centre.items()}).enclose(self._term)
        for variable, derivative in self._gradient.items():
            enclosure += box.enclose(derivative) * (ranges[variable] + Interval(-centre[variable], -centre[variable]))
        return enclosure.is_positive


def _get_midpoint(interval: Interval) -> Fraction:
    return Fraction(interval.lower + interval.upper) / 2


def _split_at(goal: Goal, variable: Atom, value: Fraction, cost: float, is_upper_first: bool) -> Step:
    cases = [goal.assume(compare(variable.term, operator, value)) for operator in (">=", "<=")]
    return Step(
        "splitting the range of {} at {}",
        tuple(cases[:: 1 if is_upper_first else -1]),
        (variable.term, to_term(value)),
        cost,
    )


def _split_near_tight_point(goal: Goal, variable: Atom, interval: Interval, location: Fraction) -> Iterator[Step]:
    """Split at an interior zero near `location`, or shrink the range around an endpoint near it."""
    width = Fraction(interval.upper - interval.lower)
    for end, direction in ((interval.lower, 1), (interval.upper, -1)):
        if abs(location - end) < width / 1024:
            for divisor, cost in ((2, 1.0), (8, 1.3), (64, 2.0)) if width > Fraction(1, 64) else ():
                distances = sorted(end + direction * width / divisor * scale for scale in (Fraction(3, 4), 1))
                yield _split_at(goal, variable, find_simplest_rational(*distances), cost, direction < 0)
            return
    zero = find_simplest_rational(location - width / 2048, location + width / 2048)
    value = Point({variable: to_fmpq(zero)}).evaluate(goal.conclusion.term)
    if value is None or not value > 0:
        yield _split_at(goal, variable, zero, 0.3, True)
