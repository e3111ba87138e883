"""`linprog`: scipy's interface, with exact answers and certificates."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from ctxverify._util import deadline
from ctxverify.certificates.algebra import InfeasibleCertificate, OptimalCertificate, UnboundedCertificate
from ctxverify.certificates.certificate import Certificate
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.display import BriefRepr
from ctxverify.linalg.inputs import as_matrix, as_vector, convert_to_numpy, is_array_like
from ctxverify.linalg.matrix import Dense, Matrix, vstack
from ctxverify.linalg.product import multiply_vector
from ctxverify.linalg.rationals import to_fraction
from ctxverify.linalg.vector import Vector
from ctxverify.lp.problem import Bounds, LinearProgram, SimplexResult
from ctxverify.lp.simplex import solve_program

_MESSAGES = {
    "optimal": "An exact optimum was found.",
    "infeasible": "The problem is infeasible.",
    "unbounded": "The problem is unbounded.",
}
_DEFAULT_BOUNDS = (0, None)


@dataclass(frozen=True, repr=False)
class LinprogResult(BriefRepr):
    """The result of `linprog`. An attribute that does not apply to its status is None.

    Attributes
    ----------
    status : {"optimal", "infeasible", "unbounded"}
        A string, where scipy has a number. `success` says whether it is "optimal", and `message` is a sentence.
    certificate : Certificate
        Proves the status.
    x : tuple of Fraction
        An optimal point, or a feasible one if the program is unbounded.
    fun : Fraction
        The optimal value.
    slack, con : tuple of Fraction
        b_ub - A_ub x, and b_eq - A_eq x, which is 0.
    dual : tuple of Fraction
        At an optimum, scipy's marginals for the rows of A_ub and then of A_eq.
    farkas : tuple of Fraction
        If infeasible, multipliers of those rows, with the same signs, that prove it.
    ray : tuple of Fraction
        If unbounded, a feasible direction in which the objective decreases.

    Examples
    --------
    >>> result = linprog([-1], A_ub=[[2], [1]], b_ub=[1, 1])
    >>> result.success, result.slack, result.message
    (True, (Fraction(0, 1), Fraction(1, 2)), 'An exact optimum was found.')
    """

    status: Literal["optimal", "infeasible", "unbounded"]
    certificate: Certificate
    x: tuple[Fraction, ...] | None = None
    fun: Fraction | None = None
    dual: tuple[Fraction, ...] | None = None
    farkas: tuple[Fraction, ...] | None = None
    ray: tuple[Fraction, ...] | None = None
    _problem: Problem = field(kw_only=True, repr=False, compare=False)

    @cached_property
    def slack(self) -> tuple[Fraction, ...] | None:
        """b_ub - A_ub x."""
        return self._compute_residuals(self._problem.A_ub, self._problem.b_ub)

    @cached_property
    def con(self) -> tuple[Fraction, ...] | None:
        """b_eq - A_eq x, which is 0."""
        return self._compute_residuals(self._problem.A_eq, self._problem.b_eq)

    def _compute_residuals(self, matrix: Matrix, rhs: Vector) -> tuple[Fraction, ...] | None:
        return None if self.x is None else (rhs - multiply_vector(matrix, as_vector(self.x, "x"))).to_fractions()

    @property
    def success(self) -> bool:
        """Whether an optimum was found."""
        return self.status == "optimal"

    @property
    def message(self) -> str:
        """The status as a sentence."""
        return _MESSAGES[self.status]


def linprog(
    c: Any,
    A_ub: Any = None,
    b_ub: Any = None,
    A_eq: Any = None,
    b_eq: Any = None,
    bounds: Any = _DEFAULT_BOUNDS,
    *,
    time_limit: float | None = None,
) -> LinprogResult:
    """Minimise c · x subject to A_ub x <= b_ub, A_eq x = b_eq and `bounds`, exactly.

    Parameters
    ----------
    c : array_like
        The cost of each variable. Here and below, a float means its binary value.
    A_ub, A_eq : array_like or sparse array, optional
        One constraint in each row. A row may also be a mapping from column to number.
    b_ub, b_eq : array_like, optional
        One number for each row.
    bounds : pair or sequence of pairs, optional
        One (lower, upper) for all variables, or one for each. None or an infinity is no bound. The default is x >= 0.
    time_limit : float, optional
        In seconds.

    Returns
    -------
    LinprogResult
        The status, exact values as Fractions, and a certificate.

    Raises
    ------
    InputError
        If an entry is not a finite number, or the shapes do not match.
    Undecided
        If the time limit passes.

    Examples
    --------
    >>> linprog([1, 2], A_eq=[[3, 7]], b_eq=[5]).fun
    Fraction(10, 7)
    >>> linprog([1], A_ub=[[1]], b_ub=["-1e-400"]).status
    'infeasible'
    """
    problem = Problem.from_arguments(c, A_ub, b_ub, A_eq, b_eq, bounds)
    with deadline.time_limit(time_limit):
        return _build_result(problem, solve_program(problem.to_program()))


def _build_result(problem: Problem, result: SimplexResult) -> LinprogResult:
    point, multipliers = result.point, result.multipliers
    # A certificate writes every inequality with >=, so that its multiplier is never negative.
    certified_multipliers = multipliers * np.repeat([-1, 1], [len(problem.b_ub), len(problem.b_eq)])
    build = partial(LinprogResult, _problem=problem)
    if result.status == "infeasible":
        return build(
            "infeasible", InfeasibleCertificate(problem, certified_multipliers), farkas=multipliers.to_fractions()
        )
    if result.ray is not None:
        ray = result.ray.to_primitive()
        return build(
            "unbounded", UnboundedCertificate(problem, point, ray), point.to_fractions(), ray=ray.to_fractions()
        )
    objective = problem.c.dot(point)
    certificate = OptimalCertificate(problem, point, str(objective), certified_multipliers)
    return build("optimal", certificate, point.to_fractions(), to_fraction(objective), multipliers.to_fractions())


@dataclass(frozen=True)
class Problem:
    """The arguments of `linprog`, validated and exact."""

    c: Vector
    A_ub: Matrix
    b_ub: Vector
    A_eq: Matrix
    b_eq: Vector
    lower: Bounds
    upper: Bounds

    @staticmethod
    def from_arguments(c: Any, A_ub: Any, b_ub: Any, A_eq: Any, b_eq: Any, bounds: Any) -> Problem:
        cost = as_vector(c, "c")
        inequalities = _parse_constraints(A_ub, b_ub, "ub", len(cost))
        equations = _parse_constraints(A_eq, b_eq, "eq", len(cost))
        return Problem(cost, *inequalities, *equations, *_parse_bounds(bounds, len(cost)))

    def to_program(self) -> LinearProgram:
        lower = Bounds.concatenate(self.lower, Bounds.from_infinity(len(self.b_ub)), Bounds.from_values(self.b_eq))
        upper = Bounds.concatenate(self.upper, Bounds.from_values(self.b_ub), Bounds.from_values(self.b_eq))
        return LinearProgram(self.c, vstack(self.A_ub, self.A_eq), lower, upper)

    def to_json(self) -> dict[str, Any]:
        lower, upper = (
            [value if finite else None for value, finite in zip(side.values.to_json(), side.finite, strict=True)]
            for side in (self.lower, self.upper)
        )
        parts = {name: getattr(self, name).to_json() for name in ("c", "A_ub", "b_ub", "A_eq", "b_eq")}
        return parts | {"bounds": [list(pair) for pair in zip(lower, upper, strict=True)]}


def _parse_constraints(A: Any, b: Any, suffix: str, width: int) -> tuple[Matrix, Vector]:
    if A is None and b is None:
        return Dense(np.zeros((0, width), dtype=np.int8)), Vector.zeros(0)
    matrix = as_matrix([] if A is None else A, f"A_{suffix}", width)
    b = convert_to_numpy([] if b is None else b)
    rhs = as_vector(b if is_array_like(b) else [b], f"b_{suffix}")
    if len(rhs) != matrix.shape[0]:
        raise InputError(f"A_{suffix} has {matrix.shape[0]} rows, but b_{suffix} has {len(rhs)} entries")
    return matrix, rhs


def _parse_bounds(bounds: Any, n: int) -> tuple[Bounds, Bounds]:
    pairs = convert_to_numpy(_DEFAULT_BOUNDS if bounds is None else bounds)
    if not is_array_like(pairs):
        raise InputError(f"bounds must be a pair (lower, upper) or a list of pairs, not {quote_value(bounds)}")
    if len(pairs) == 2 and not is_array_like(pairs[0]):
        pairs = [pairs]
    pairs = list(pairs) or [_DEFAULT_BOUNDS]
    if len(pairs) == 1:
        pairs *= n
    if len(pairs) != n or not all(is_array_like(pair) and len(pair) == 2 for pair in pairs):
        raise InputError(f"bounds must be one pair (lower, upper), or one for each of the {n} variables")

    def parse_side(index: int, infinity: float, name: str) -> Bounds:
        values = [pair[index] for pair in pairs]
        finite = [not (value is None or value == infinity) for value in values]
        exact = as_vector([value if is_finite else 0 for value, is_finite in zip(values, finite, strict=True)], name)
        return Bounds(exact, np.array(finite, dtype=bool))

    return parse_side(0, -math.inf, "lower bounds"), parse_side(1, math.inf, "upper bounds")
