"""Searches for a simple rational point at which a list of formulas is true. Each candidate is confirmed rigorously."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from itertools import islice, product

from flint import arb

from ctxverify._util.ball_precision import use_ball_precision
from ctxverify.prover.budget import WorkLimitError, limit_work
from ctxverify.prover.context import SIDE_CONDITION_RESOURCES, Context
from ctxverify.prover.numerics.evaluation import Point, to_fmpq, to_fraction
from ctxverify.prover.numerics.sampling import Sampler, find_simplest_rational
from ctxverify.prover.smt.instantiation import Effort
from ctxverify.prover.symbolic.formulas import iterate_relations, negate
from ctxverify.prover.symbolic.functions import substitute
from ctxverify.prover.symbolic.polynomials import is_identically_zero
from ctxverify.prover.symbolic.terms import Atom, Formula, Term, sort_nodes, to_term

type Assignment = dict[Atom, Fraction]

MAX_EVALUATED_TERMS = 300_000
_MAX_OPTIMIZED_TERMS = 100
_DESCENT_STARTS = 4
_DESCENT_SWEEPS = 45
_WORK_PER_STRATEGY = 25_000


class Stage(IntEnum):
    """Groups of strategies, from the cheapest. They are interleaved with the proof search."""

    SAMPLES = 0
    MODEL = 1
    OPTIMIZATION = 2
    EXHAUSTIVE = 3


class CounterexampleSearch:
    """Finds points where the hypotheses of `context` are true, `claim` is false and `is_admissible` accepts."""

    def __init__(
        self, context: Context, claim: Formula, variables: frozenset[Atom], is_admissible: Callable[[Assignment], bool]
    ) -> None:
        self._context = context
        self._claim = claim
        self._variables = context.variables | claim.variables | variables
        self._is_admissible = is_admissible

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._context.hypotheses, self._variables, self._context.box, _MAX_OPTIMIZED_TERMS)

    def find(self, stage: Stage) -> Assignment | None:
        strategies: dict[Stage, list[Callable[[], Iterator[Assignment]]]] = {
            Stage.SAMPLES: [self._propose_samples],
            Stage.MODEL: [self._propose_model],
            Stage.OPTIMIZATION: [self._propose_extremes, self._propose_minima, self._propose_grid],
            Stage.EXHAUSTIVE: [self._propose_long_sums, self._propose_refined_model, self._propose_more_minima],
        }
        for strategy in strategies[stage]:
            try:
                with limit_work(_WORK_PER_STRATEGY * (4 if stage is Stage.EXHAUSTIVE else 1)):
                    candidate = next(filter(self._confirm, strategy()), None)
            except WorkLimitError:
                continue
            if candidate is not None:
                return candidate
        return None

    def _confirm(self, assignment: Assignment) -> bool:
        if any(variable.is_integer and value.denominator != 1 for variable, value in assignment.items()):
            return False
        required = [*self._context.hypotheses, negate(self._claim)]
        return all(_decide_at(formula, assignment) for formula in required) and self._is_admissible(assignment)

    def _propose_samples(self) -> Iterator[Assignment]:
        points = self._context.iterate_samples(self._variables)
        return (_get_assignment(point) for point in points if point.decide(self._claim) is not True)

    def _propose_model(
        self, effort: Effort = Effort.SIGNS, resources: int = SIDE_CONDITION_RESOURCES
    ) -> Iterator[Assignment]:
        result = self._context.find_violation(self._claim, effort, resources)
        if result.status == "sat":
            yield {variable: result.model.get(variable, Fraction(0)) for variable in self._variables}

    def _propose_refined_model(self) -> Iterator[Assignment]:
        return self._propose_model(Effort.TANGENTS, 400_000)

    def _propose_extremes(self) -> Iterator[Assignment]:
        for max_decades, attempt_count in ((1.5, 60), (4.5, 60), (14, 25), (120, 25)):
            for point in self._sampler.generate_points(attempt_count, seed=1, max_decades=max_decades):
                if point.decide(self._claim) is False:
                    yield _get_assignment(point)

    def _propose_grid(self) -> Iterator[Assignment]:
        variables = sort_nodes(self._variables)
        if 0 < len(variables) <= 3:
            values = sorted(range(-2, (130, 14, 6)[len(variables) - 1]), key=abs)
            for combination in product(map(Fraction, values), repeat=len(variables)):
                yield dict(zip(variables, combination, strict=True))

    def _propose_long_sums(self) -> Iterator[Assignment]:
        """Propose geometrically growing values of each integer variable, since a sum may diverge slowly."""
        starts = list(islice(self._context.iterate_samples(self._variables), 2 if self._claim.binder_depth else 0))
        for size in (300, 2000, 15_000, 100_000, MAX_EVALUATED_TERMS - 10):
            for start in map(_get_assignment, starts[: len(self._variables)]):
                yield from (start | {variable: Fraction(size)} for variable in sort_nodes(start) if variable.is_integer)

    def _propose_minima(self) -> Iterator[Assignment]:
        return self._minimize_margin(self._context.iterate_samples(self._variables))

    def _propose_more_minima(self) -> Iterator[Assignment]:
        return self._minimize_margin(self._sampler.generate_points(150, seed=2, max_decades=4))

    def _minimize_margin(self, points: Iterable[Point]) -> Iterator[Assignment]:
        """Run a pattern search on the relative margin of the claim, from the points with the least margins."""
        starts = list(map(_get_assignment, points))
        relations = [relation for relation in iterate_relations(self._claim) if relation.is_inequality]
        for relation in sorted(relations, key=lambda formula: -formula.size)[:2]:
            summands = relation.term.split_summands()
            scored = [(self._measure_margin(summands, start), position) for position, start in enumerate(starts)]
            ranked = [position for margin, position in sorted(scored) if margin < math.inf]
            # The least margins often lead to a tight point, so some starts are spread over the rest.
            for position in ranked[:2] + ranked[2 :: max(1, len(ranked) // _DESCENT_STARTS)]:
                yield self._descend(summands, starts[position])

    def _measure_margin(self, summands: list[Term], assignment: Assignment) -> float:
        point = create_point(assignment, max_terms=_MAX_OPTIMIZED_TERMS)
        if not all(point.decide(hypothesis) for hypothesis in self._context.hypotheses):
            return math.inf
        values = [point.evaluate(summand) for summand in summands]
        if any(value is None for value in values):
            return math.inf
        with use_ball_precision(point.precision):
            margin = arb(sum(values)) / arb(sum(abs(value) for value in values))  # type: ignore[arg-type]
            return float(margin) if margin > 0 or margin < 0 else math.inf

    def _descend(self, summands: list[Term], assignment: Assignment) -> Assignment:
        margin = self._measure_margin(summands, assignment)
        steps = {variable: (abs(assignment[variable]) or Fraction(1)) / 4 for variable in sort_nodes(assignment)}
        for _ in range(_DESCENT_SWEEPS):
            for variable, step in steps.items():
                for signed in (step, -step):
                    target = assignment[variable] + signed
                    if variable.is_integer:
                        target = Fraction(math.ceil(target) if signed > 0 else math.floor(target))
                    else:
                        target = find_simplest_rational(target - abs(step) / 8, target + abs(step) / 8)
                    if (candidate_margin := self._measure_margin(summands, assignment | {variable: target})) < margin:
                        assignment, margin, steps[variable] = (
                            assignment | {variable: target},
                            candidate_margin,
                            signed * 2,
                        )
                        break
                else:
                    steps[variable] = step / 3
            if margin < 0:
                break
        return assignment

    def simplify(self, assignment: Assignment) -> Assignment:
        """Replace each value by a simpler one, while the point remains a counterexample."""
        try:
            with limit_work(_WORK_PER_STRATEGY):
                for variable in sort_nodes(assignment) * min(2, len(assignment)):
                    candidates = (assignment | {variable: v} for v in _generate_simpler_values(assignment[variable]))
                    assignment = next(filter(self._confirm, candidates), assignment)
        except WorkLimitError:
            pass
        return assignment


def create_point(
    assignment: Mapping[Atom, Fraction], precision: int = 128, max_terms: int = MAX_EVALUATED_TERMS
) -> Point:
    return Point({variable: to_fmpq(value) for variable, value in assignment.items()}, precision, max_terms)


def decide_constant(formula: Formula) -> bool | None:
    """Decide a formula without variables by balls of increasing precision, and exact ties by cancellation."""
    for precision in (128, 2048):
        if (truth := create_point({}, precision).decide(formula)) is not None:
            return truth
    if formula.kind in ("and", "or"):
        truths, absorbing = list(map(decide_constant, formula.args)), formula.kind == "or"
        return absorbing if absorbing in truths else None if None in truths else not absorbing
    if (
        formula.is_relation
        and create_point({}).evaluate(formula.term) is not None
        and is_identically_zero(formula.term)
    ):
        return formula.kind in ("==", ">=")
    return None


def _decide_at(formula: Formula, assignment: Assignment) -> bool | None:
    point = create_point(assignment)
    if (truth := point.decide(formula)) is not None:
        return truth
    if any(point.evaluate(relation.term) is None for relation in iterate_relations(formula)) or formula.binder_depth:
        return None
    return decide_constant(substitute(formula, {variable: to_term(value) for variable, value in assignment.items()}))


def _get_assignment(point: Point) -> Assignment:
    return {variable: to_fraction(value) for variable, value in point.values.items()}


def _get_height(value: Fraction) -> int:
    return abs(value.numerator) + value.denominator + (value < 0)


def _generate_simpler_values(value: Fraction) -> list[Fraction]:
    candidates = {Fraction(text) for text in ("0", "1", "-1", "2", "1/2", "-2", "3", "-1/2", "1/3", "4", "5", "10")}
    for bit_count in (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32):
        tolerance = abs(value) / 2**bit_count * Fraction(7, 8)
        candidates.add(find_simplest_rational(value - tolerance, value + tolerance))
    simpler = [candidate for candidate in candidates if _get_height(candidate) < _get_height(value)]
    return sorted(simpler, key=lambda candidate: (_get_height(candidate), candidate))
