"""The set of rational points that satisfy sympy assumptions: membership, and a search for some of its points."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice
from random import Random
from typing import Any

import sympy

from ctxverify._util.deadline import time_limit
from ctxverify.errors import InputError, Undecided, quote_value
from ctxverify.prover.budget import WorkLimitError
from ctxverify.prover.context import Session
from ctxverify.prover.decision import Decision, NoVerdictError
from ctxverify.prover.numerics.evaluation import Point, to_fmpq, to_fraction
from ctxverify.prover.numerics.sampling import Sampler
from ctxverify.prover.problem import Premise, Problem, Statement
from ctxverify.prover.results import ProofResult
from ctxverify.prover.symbolic.formulas import compare, conjoin, get_conjuncts
from ctxverify.prover.symbolic.polynomials import split_linear
from ctxverify.prover.symbolic.terms import Formula, Term, to_term
from ctxverify.prover.translation import UnsupportedError

type Coordinates = tuple[Fraction, ...]

_SAMPLER_ATTEMPTS = 120
_MAX_SAMPLED_ANCHORS = 40
_MAX_SUM_TERMS = 200
# z3 supplements the sampler if that finds fewer points than this.
_MIN_SAMPLED_ANCHORS = 10
_SOLVER_ATTEMPTS = 24
_SOLVER_RESOURCE_LIMIT = 20_000  # deterministic, and some milliseconds
_SAMPLES_PER_RELAXATION = 6
_MAX_BISECTION_STEPS = 120  # the prover's balls have 128 bits
_SEARCH_TIMEOUT_SECONDS = 60


class Region:
    """The points at which the assumptions are defined and certainly true. Coordinates are in the order of `symbols`."""

    def __init__(self, assumptions: Iterable[Any], symbols: Iterable[Any]) -> None:
        self._statement = Statement.parse(sympy.false, assumptions, None)
        try:
            self._problem = problem = Problem(self._statement)
        except UnsupportedError as error:
            raise InputError(f"cannot generate points for these assumptions: {error}") from None
        if problem.translator.sequences:
            raise InputError("the assumptions contain a sequence; points generates values for symbols only")
        for symbol in [symbols] if isinstance(symbols, sympy.Basic) else symbols:
            if not isinstance(symbol, sympy.Symbol):
                raise InputError(f"symbols must hold sympy Symbols, got {quote_value(symbol)}")
            problem.translator.translate_term(symbol, {})
        # A point at which an assumption is undefined is outside the region.
        definedness = [obligation.condition for premise in problem.premises for obligation in premise.obligations]
        self._hypotheses = get_conjuncts(conjoin([*problem.hypotheses, *definedness]))
        problem.premises = [Premise(conjoin(self._hypotheses), [])]
        self.symbols = sorted(problem.translator.variables, key=sympy.default_sort_key)
        self._variables = [problem.translator.variables[symbol] for symbol in self.symbols]
        self.is_integer = [variable.is_integer for variable in self._variables]
        self.equations = [hypothesis.term for hypothesis in self._hypotheses if hypothesis.kind == "=="]
        self._linear_forms = [
            [split_linear(equation, variable) for variable in self._variables] for equation in self.equations
        ]

    def contains(self, coordinates: Coordinates) -> bool:
        if any(
            is_integer and value.denominator != 1
            for is_integer, value in zip(self.is_integer, coordinates, strict=True)
        ):
            return False
        point = self._build_point(coordinates)
        if not all(point.decide(hypothesis) for hypothesis in self._hypotheses):
            return False
        return self._problem.is_admissible(dict(zip(self._variables, map(to_term, coordinates), strict=True)))

    def evaluate(self, term: Term, coordinates: Coordinates) -> Fraction | None:
        """Return the value of `term`, or None unless it is an exact rational."""
        value = self._build_point(coordinates).evaluate(term)
        return to_fraction(value) if hasattr(value, "denominator") else None

    def restore_equations(self, coordinates: Coordinates, fixed_index: int) -> Coordinates:
        """Solve each violated equation for a coordinate in which it is linear, changing none twice.

        The coordinate at `fixed_index` stays. The result may still violate an equation.
        """
        values, used_indices = list(coordinates), {fixed_index}
        for _ in self.equations:  # a change can violate an earlier equation
            for equation, forms in zip(self.equations, self._linear_forms, strict=True):
                if self.evaluate(equation, tuple(values)) == 0:
                    continue
                for index in sorted(set(range(len(values))) - used_indices, key=self.is_integer.__getitem__):
                    slope, offset = (self.evaluate(term, tuple(values)) for term in forms[index] or (to_term(0),) * 2)
                    if slope and offset is not None:
                        values[index] = -offset / slope
                        used_indices.add(index)
                        break
        return tuple(values)

    def find_anchors(self) -> list[Coordinates]:
        """Return some points of the region, simplest first. Raise InputError if none is found."""
        with Session() as session:
            anchors = set(
                islice(filter(self.contains, self._generate_samples(session, self._hypotheses)), _MAX_SAMPLED_ANCHORS)
            )
            if len(anchors) < _MIN_SAMPLED_ANCHORS and self._variables:
                anchors.update(filter(self.contains, self._generate_models(session)))
            if not anchors:
                anchors.update(islice(self._generate_boundary_points(session), _MIN_SAMPLED_ANCHORS))
            if not anchors:
                anchors.add(self._search_for_point(session))
        return sorted(anchors, key=lambda point: (sum(abs(v.numerator) + v.denominator for v in point), point))

    def _build_point(self, coordinates: Coordinates) -> Point:
        return Point(dict(zip(self._variables, map(to_fmpq, coordinates), strict=True)), max_terms=_MAX_SUM_TERMS)

    def _generate_samples(self, session: Session, hypotheses: Sequence[Formula]) -> Iterator[Coordinates]:
        box = session.get_context(hypotheses).box
        sampler = Sampler(hypotheses, frozenset(self._variables), box, _MAX_SUM_TERMS)
        for point in sampler.generate_points(_SAMPLER_ATTEMPTS):
            yield tuple(to_fraction(point.values[variable]) for variable in self._variables)

    def _generate_models(self, session: Session) -> Iterator[Coordinates]:
        """Yield z3's models. After the first, each is on a random side of an earlier one in one coordinate."""
        random = Random(0)
        models: list[Coordinates] = []
        for _ in range(_SOLVER_ATTEMPTS):
            constraints = list(self._hypotheses)
            if models:
                index = random.randrange(len(self._variables))
                variable = self._problem.translator.translate_term(self.symbols[index], {})[0]
                direction = random.choice((1, -1))
                distance = random.choice((0, 0, 1, 100))
                constraints.append(compare((variable - random.choice(models)[index]) * direction, ">", distance))
            result = session.solver.check(constraints, _SOLVER_RESOURCE_LIMIT)
            if result.status == "sat":
                models.append(tuple(result.model.get(variable, Fraction(0)) for variable in self._variables))
                yield models[-1]
            elif not models:
                return

    def _generate_boundary_points(self, session: Session) -> Iterator[Coordinates]:
        """Yield points of a thin region, by bisection between points that each violate only one hypothesis."""
        relaxed_samples = {}
        for omitted in self._hypotheses:
            others = [hypothesis for hypothesis in self._hypotheses if hypothesis is not omitted]
            relaxed_samples[omitted] = list(islice(self._generate_samples(session, others), _SAMPLES_PER_RELAXATION))
        for hypothesis, outside_points in relaxed_samples.items():
            inside_points = (p for p in chain(*relaxed_samples.values()) if self._build_point(p).decide(hypothesis))
            for inside, outside in zip(inside_points, outside_points, strict=False):
                if point := self._bisect_to_boundary(hypothesis, inside, outside):
                    yield point

    def _bisect_to_boundary(self, hypothesis: Formula, inside: Coordinates, outside: Coordinates) -> Coordinates | None:
        for _ in range(_MAX_BISECTION_STEPS):
            middle = tuple(
                Fraction((first + second) // 2) if is_integer else (first + second) / 2
                for first, second, is_integer in zip(inside, outside, self.is_integer, strict=True)
            )
            if self.contains(middle):
                return middle
            if self._build_point(middle).decide(hypothesis):
                inside = middle
            else:
                outside = middle
        return None

    def _search_for_point(self, session: Session) -> Coordinates:
        """Return the prover's counterexample to the claim "false"."""
        template = ProofResult("undecided", self._statement.claim, self._statement.assumptions)
        reason = "their solutions may all be irrational"
        try:
            with time_limit(_SEARCH_TIMEOUT_SECONDS):
                values = Decision(self._problem, template, session).decide().counterexample or {}
            coordinates = tuple(values.get(symbol, Fraction(0)) for symbol in self.symbols)
            if self.contains(coordinates):
                return coordinates
        except (NoVerdictError, WorkLimitError, Undecided) as error:
            reason = str(error)
        raise InputError(f"no rational point was found for assumptions={list(self._statement.assumptions)}: {reason}")
