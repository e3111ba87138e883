"""Draws seeded rational points that satisfy a list of hypotheses. Points guide the search and prove nothing."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random

from ctxverify.prover.budget import charge_work
from ctxverify.prover.numerics.evaluation import EvaluationError, Point, Value, to_fmpq, to_fraction
from ctxverify.prover.numerics.intervals import Box, Interval, is_finite
from ctxverify.prover.symbolic.polynomials import split_linear
from ctxverify.prover.symbolic.terms import Atom, Formula, Term, sort_nodes

_ATTEMPTS_PER_VARIABLE = 4
_MAX_ANCHORS = 4  # values are also drawn near those of the variables that were assigned last
_SIMPLE_VALUES = [Fraction(text) for text in ("0", "1", "-1", "2", "1/2", "-1/2", "-2", "3", "1/3", "1/4", "3/4", "4")]


class Sampler:
    """Assigns the variables in a random order, each within the bounds that the earlier ones imply."""

    def __init__(self, hypotheses: Sequence[Formula], variables: frozenset[Atom], box: Box, max_terms: int) -> None:
        self._variables = sort_nodes(variables)
        self._hypotheses = hypotheses
        self._occurrences = {v: [h for h in hypotheses if v in h.variables] for v in variables}
        self._box = box
        self._max_terms = max_terms
        self._linear_forms = {
            (hypothesis, variable): split_linear(hypothesis.term, variable)
            for hypothesis in hypotheses
            if hypothesis.is_relation and hypothesis.kind != "!="
            for variable in hypothesis.variables
        }

    def generate_points(self, attempt_count: int, seed: int = 0, max_decades: float = 2.5) -> Iterator[Point]:
        """Yield distinct points at which each hypothesis is certainly true. Scales vary by `max_decades` each way."""
        random = Random(seed)
        visited = set()
        constants = [hypothesis for hypothesis in self._hypotheses if not hypothesis.variables]
        if not all(Point({}).decide(hypothesis) for hypothesis in constants):
            return
        for attempt in range(attempt_count if self._variables else 1):
            charge_work(5)
            simplicity = 1.0 if attempt < 3 else 0.25
            values: dict[Atom, Value] = {}
            for variable in random.sample(self._variables, len(self._variables)):
                if not self._assign_variable(variable, values, random, simplicity, max_decades):
                    break
            else:
                if (key := tuple(str(values[variable]) for variable in self._variables)) not in visited:
                    visited.add(key)
                    yield Point(values, max_terms=self._max_terms)

    def _assign_variable(
        self, variable: Atom, values: dict[Atom, Value], random: Random, simplicity: float, max_decades: float
    ) -> bool:
        decidable = [h for h in self._occurrences[variable] if all(v is variable or v in values for v in h.variables)]
        interval = self._box.enclose_atom(variable)
        point = Point(values, max_terms=self._max_terms)
        for hypothesis in decidable:
            if linear := self._linear_forms.get((hypothesis, variable)):
                interval &= _solve_linear(hypothesis, *linear, point)
        if interval.lower > interval.upper:
            return False
        anchors = [to_fraction(value) for value in list(values.values())[-_MAX_ANCHORS:]]
        for _ in range(_ATTEMPTS_PER_VARIABLE):
            value = _draw_value(interval, anchors, random, simplicity, max_decades)
            if variable.is_integer:
                value = Fraction(math.floor(value) if math.floor(value) >= interval.lower else math.ceil(value))
            values[variable] = to_fmpq(value)
            point = Point(values, max_terms=self._max_terms)
            if all(point.decide(hypothesis) for hypothesis in decidable):
                return True
            simplicity /= 2
        return False


def find_simplest_rational(lower: Fraction, upper: Fraction) -> Fraction:
    """Return the rational with the least denominator in [lower, upper], by continued fractions."""
    if lower <= 0 <= upper:
        return Fraction(0)
    if upper < 0:
        return -find_simplest_rational(-upper, -lower)
    if math.ceil(lower) <= upper:
        return Fraction(math.ceil(lower))
    integer_part = math.floor(lower)
    return integer_part + 1 / find_simplest_rational(1 / (upper - integer_part), 1 / (lower - integer_part))


def _solve_linear(hypothesis: Formula, slope: Term, offset: Term, point: Point) -> Interval:
    """Approximate the solutions x of `slope * x + offset` compared with 0."""
    values = point.evaluate(slope), point.evaluate(offset)
    if values[0] is None or values[1] is None:
        return Interval()
    try:
        slope_value, offset_value = map(to_fraction, values)
    except EvaluationError:
        return Interval()
    if not slope_value:
        return Interval()
    root = -offset_value / slope_value
    if hypothesis.kind == "==":
        return Interval(root, root)
    is_open = hypothesis.kind == ">" or root.denominator.bit_length() > 48
    return Interval(root, is_lower_open=is_open) if slope_value > 0 else Interval(upper=root, is_upper_open=is_open)


def _draw_value(
    interval: Interval, anchors: list[Fraction], random: Random, simplicity: float, decades: float
) -> Fraction:
    """Draw a simple value, an endpoint, a value near an endpoint or an anchor, or one from the interior."""
    lower, upper = interval.lower, interval.upper
    if lower == upper:
        return Fraction(lower)
    ends = [(lower, interval.is_lower_open, 1), (upper, interval.is_upper_open, -1)]
    ends = [(Fraction(end), is_open, direction) for end, is_open, direction in ends if is_finite(end)]
    if random.random() < simplicity:
        choices = [value for value in (*_SIMPLE_VALUES, *anchors) if lower < value < upper]
        choices += [end for end, is_open, _ in ends if not is_open and end.denominator.bit_length() < 48] * 2
        if choices:
            return random.choice(choices)
    distance = Fraction(10 ** (random.uniform(-decades, decades) * random.choice((0.4, 1))))
    centres = [value for value in (Fraction(0), Fraction(1), *anchors) if lower < value < upper]
    if not ends or (centres and random.random() < 0.3):
        centre, direction = random.choice(centres), random.choice((1, -1))
        available = (upper - centre if direction > 0 else centre - lower) if interval.is_bounded else None
    else:
        centre, _, direction = random.choice(ends)
        available = upper - lower if interval.is_bounded else None
    if available is not None:
        distance = available * distance / (1 + distance)
    return _round_to_decimal(
        centre + direction * distance, min(distance, available - distance if available else distance)
    )


def _round_to_decimal(value: Fraction, margin: Fraction) -> Fraction:
    """Round to a short decimal that differs from `value` by less than `margin`."""
    digit_count = (margin.denominator.bit_length() - margin.numerator.bit_length()) * 3 // 10 + 2
    return round(value, digit_count)
