"""The search for floating-point weights that are consistent and leave no example fragile.

Heuristics propose candidates. `FloatWeightSearch._accept` rounds each one and verifies it exactly.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np
from flint import fmpq

from ctxverify._util import deadline
from ctxverify.errors import Undecided
from ctxverify.learners.perturbation import PerturbationProblem, compute_max_norm, solve_strict_inequalities
from ctxverify.linalg.matrix import Sparse, hstack, vstack
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.linear import LinearPredictor, LinearRule
from ctxverify.predictors.rounding import FORMATS, FloatArithmetic, get_parameters, is_representable

_MARGIN_ROUND_COUNT = 4  # the margins depend on the weights; if they converge at all, two rounds usually suffice
_MARGIN_HEADROOM = 1.0625  # lets the weights grow a little without another round
_SCALE_EXPONENTS = (1, 2, 4, 8)  # larger weights outgrow a fixed threshold, a baseline and underflow


class FloatWeightSearch:
    """Searches the points of `problem` for one that works in `arithmetic`. `feasible_point` is a consistent point."""

    def __init__(self, problem: PerturbationProblem, arithmetic: FloatArithmetic, feasible_point: Vector) -> None:
        self.problem, self.arithmetic, self.feasible_point = problem, arithmetic, feasible_point
        self.error_model = arithmetic.build_error_model(problem.rule)

    def find_any(self) -> LinearPredictor:
        """Return a predictor that works, preferring the problem's own. Raise `Undecided` if none is found."""
        return self._accept_first(self._propose_any())

    def find_nearest(self) -> LinearPredictor:
        """Return a predictor that works and is near the problem's own. Raise `Undecided` if none is found."""
        return self._accept_first(self._propose_nearest())

    def _accept_first(self, candidates: Iterator[Vector]) -> LinearPredictor:
        for point in candidates if self.error_model.is_bounded else ():
            deadline.check_deadline("searching for floating-point weights")
            if (predictor := self._accept(point)) is not None:
                return predictor
        tie_advice = "" if self.arithmetic.has_tie_rule else ", or if an example must tie, state the rule with strict="
        raise Undecided(
            f"an exact solution exists, but no {self.arithmetic.precision} weights were found that leave no example "
            f'fragile. Use dtype="exact" (--dtype exact) for rational weights, or a wider dtype{tie_advice}'
        )

    def _accept(self, point: Vector) -> LinearPredictor | None:
        """Return the predictor at `point`, rounded, if it is consistent and leaves no example fragile."""
        problem, precision = self.problem, self.arithmetic.precision
        try:
            parameters = self.arithmetic.round_parameters(self._compute_parameters(point))
        except OverflowError:
            return None
        rule = self._build_rule(parameters)
        if rule.find_errors(problem.context.y) or self.arithmetic.build_error_model(rule).find_fragile(rule):
            return None
        change = parameters - get_parameters(problem.rule)
        predictor = problem.predictor.add_weight_delta(problem.context, change[:-1], change.get_entry(-1))
        # The difference of two outputs need not be a number of their format.
        is_stored = is_representable(parameters, precision)
        return predictor.replace(precision=precision if is_stored else None, columns=problem.predictor.columns)

    def _compute_parameters(self, point: Vector) -> Vector:
        return get_parameters(self.problem.rule) + self.problem.compute_change(point)

    def _build_rule(self, parameters: Vector) -> LinearRule:
        return dataclasses.replace(self.problem.rule, weights=parameters[:-1], bias=parameters.get_entry(-1))

    def _propose_any(self) -> Iterator[Vector]:
        yield self.problem.start
        for anchor in self._find_anchors(self._find_interior_point(), fmpq(1)):
            yield from self._propose_multiples(anchor)

    def _propose_nearest(self) -> Iterator[Vector]:
        yield self.problem.start
        if (interior_point := self._find_interior_point()) is not None:
            yield from self._propose_with_margins()
        nearest = self.problem.find_nearest_point()
        assert nearest is not None, "the program is feasible, since feasible_point solves it"
        # The points that work form a convex set but for rounding, so search the segment from the nearest to an anchor.
        for anchor in self._find_anchors(interior_point, compute_max_norm(self.problem.start) or fmpq(1)):
            for exponent in range(FORMATS[self.error_model.precision].bits, 0, -1):
                point = nearest + (anchor - nearest) * fmpq(1, 1 << exponent)
                yield point
                yield from self._propose_fixed_point(point)
            yield from self._propose_multiples(anchor)

    def _propose_with_margins(self) -> Iterator[Vector]:
        """Yield the nearest point whose slacks exceed the error bounds at the previous points."""
        # Storing the weights is one more rounding.
        factor = (1 + 1 / self.error_model.rounding_count) * _MARGIN_HEADROOM
        point, margins = self.problem.start, np.zeros(self.problem.context.m)
        for _ in range(_MARGIN_ROUND_COUNT):
            rule = self._build_rule(self._compute_parameters(point))
            error_model = self.arithmetic.build_error_model(rule)
            if not error_model.is_bounded:
                return
            margins = np.maximum(margins, factor * error_model.estimate_errors(rule))
            if not np.isfinite(margins).all() or (nearest := self.problem.find_nearest_point(margins)) is None:
                return
            yield (point := nearest)
            factor *= _MARGIN_HEADROOM

    def _propose_fixed_point(self, point: Vector) -> Iterator[Vector]:
        """Yield `point` in fixed-point numbers so short that sums over integer inputs are exact, which allows ties."""
        matrix = self.problem.matrix
        if not matrix.is_integer:
            return
        with np.errstate(all="ignore"):
            values = point.to_floats()
            totals = matrix.absolute().multiply_floats(np.abs(values)) + np.abs(self.problem.constants.to_floats())
            last_bit = int(np.frexp(totals.max(initial=0))[1]) + 2 - FORMATS[self.error_model.precision].bits
            rounded = np.ldexp(np.rint(np.ldexp(values, -last_bit)), last_bit)
        if np.isfinite(rounded).all():
            yield Vector.from_array(rounded)

    def _propose_multiples(self, point: Vector) -> Iterator[Vector]:
        yield point
        yield from self._propose_fixed_point(point)
        if self.problem.is_homogeneous:
            yield from (point * (1 << exponent) for exponent in _SCALE_EXPONENTS)

    def _find_interior_point(self) -> Vector | None:
        """Return a point at which no example ties, or None if there is none."""
        problem = self.problem
        if problem.is_homogeneous and (problem.compute_slack_signs(self.feasible_point) > 0).all():
            return self.feasible_point
        return problem.find_feasible_point(np.ones(problem.context.m, dtype=bool)).point

    def _find_anchors(self, interior_point: Vector | None, norm: fmpq) -> Iterator[Vector]:
        """Yield consistent points, cheapest first. If they can be scaled, their max norm is about `norm`."""
        if interior_point is not None:
            yield self._rescale(interior_point, norm)
        if interior_point is not self.feasible_point:
            yield self._rescale(self.feasible_point, norm)
        if interior_point is not None and (robust_point := self._find_robust_point()) is not None:
            yield self._rescale(robust_point, norm)

    def _rescale(self, point: Vector, norm: fmpq) -> Vector:
        """Scale to integers, and then by a power of two, so that short numbers stay short."""
        if not (self.problem.is_homogeneous and point.numerators.any()):
            return point
        point = point.to_primitive()
        ratio = norm / compute_max_norm(point)
        return point * fmpq(2) ** (ratio.p.bit_length() - ratio.q.bit_length())

    def _find_robust_point(self) -> Vector | None:
        """Return a v with slacks above g⟨|x|, |v|⟩ for the relative error g. With v = p - q this is linear."""
        problem, relative_error = self.problem, self.error_model.relative_error
        factor = float(relative_error) * (1 + 1 / self.error_model.rounding_count) * _MARGIN_HEADROOM
        entries = problem.matrix.to_sparse()
        values, size = entries.float_data, len(problem.start)
        if factor >= 1 or not np.isfinite(2 * values).all():
            return None
        halves = (entries.with_data(sign * values - factor * np.abs(values)).to_compact_layout() for sign in (1, -1))
        matrix = vstack(hstack(*halves), Sparse.identity(2 * size))
        constants = Vector.concatenate(problem.constants, Vector.zeros(2 * size))
        point = solve_strict_inequalities(matrix, constants, np.ones(len(constants), dtype=bool)).point
        return None if point is None else point[:size] - point[size:]
