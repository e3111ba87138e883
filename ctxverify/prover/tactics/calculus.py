"""Tactics that remove a real variable x from f(x) >= 0, by the sign of a derivative."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from ctxverify.prover.context import Context
from ctxverify.prover.goals import Goal, Step
from ctxverify.prover.numerics.evaluation import Point
from ctxverify.prover.symbolic.domains import build_smoothness_condition, differentiate_term, is_differentiable
from ctxverify.prover.symbolic.formulas import compare
from ctxverify.prover.symbolic.functions import build_log, create_variable, substitute
from ctxverify.prover.symbolic.polynomials import collect_powers, factorize, is_identically_zero, split_linear
from ctxverify.prover.symbolic.terms import (
    DISCRETE_KINDS,
    ONE,
    ZERO,
    Atom,
    Formula,
    Term,
    build_exp,
    iterate_atoms,
    sort_nodes,
    to_term,
)


@dataclass(frozen=True)
class Bound:
    value: Term
    is_strict: bool


@dataclass(frozen=True)
class Range:
    """Consequences of the hypotheses: bounds on `variable`, and `parameters`, the formulas without it."""

    variable: Atom
    lower: list[Bound]
    upper: list[Bound]
    parameters: list[Formula]

    def restrict(self, start: Term | None, end: Term | None) -> list[Formula]:
        """Return hypotheses for the open interval from `start` to `end`. None stands for the variable's own bounds."""
        lower = [bound.value for bound in self.lower] if start is None else [start]
        upper = [bound.value for bound in self.upper] if end is None else [end]
        x = self.variable.term
        return [*self.parameters, *(compare(x, ">", a) for a in lower), *(compare(x, "<", b) for b in upper)]


def find_range(goal: Goal, context: Context, variable: Atom) -> Range:
    """Project the hypotheses that are linear in `variable`. The other hypotheses that contain it are dropped."""
    lower: list[Bound] = []
    upper: list[Bound] = []
    parameters = [hypothesis for hypothesis in goal.hypotheses if variable not in hypothesis.variables]
    for hypothesis in goal.hypotheses:
        linear = _split_numerator(hypothesis.term, variable, context) if hypothesis.is_inequality else None
        if linear and (sign := context.get_sign(linear[0])) is not None:
            (lower if sign > 0 else upper).append(Bound(-linear[1] / linear[0], hypothesis.kind == ">"))
    for start in lower:
        parameters += [
            compare(start.value, "<" if start.is_strict or end.is_strict else "<=", end.value) for end in upper
        ]
    return Range(variable, _drop_weaker_bounds(lower, 1, context), _drop_weaker_bounds(upper, -1, context), parameters)


def relax_integers(goal: Goal, context: Context) -> Iterator[Step]:
    """Prove the goal for real values of the integer variables that occur only in smooth functions."""
    if goal.conclusion.is_inequality and not any(
        atom.kind in DISCRETE_KINDS for atom in iterate_atoms(goal.conclusion)
    ):
        smooth = [v for v in goal.variables if v.is_integer and is_differentiable(goal.conclusion.term, v)]
        if not goal.conclusion.variables.isdisjoint(smooth):
            relaxed = goal.substitute({variable: create_variable(variable.name).term for variable in smooth})
            yield Step("extending the integer variables to real values", (relaxed,), cost=0.3)


def apply_derivative_test(goal: Goal, context: Context) -> Iterator[Step]:
    """If f' <= 0 to the left of a point a and f' >= 0 to its right, then f(x) >= f(a): the mean value theorem."""
    for variable in _get_smooth_variables(goal):
        x_range = find_range(goal, context, variable)
        samples = list(context.iterate_samples(goal.conclusion.variables))
        for function in _generate_scalings(goal.conclusion.term, variable, context):
            derivative = differentiate_term(function, variable)
            for anchor in _generate_anchors(function, derivative, x_range, goal):
                if all(_is_plausible(point, derivative, variable.term - anchor) for point in samples):
                    yield from _build_derivative_steps(goal, context, x_range, function, derivative, anchor)


def apply_concavity(goal: Goal, context: Context) -> Iterator[Step]:
    """A concave function on an interval is at least the smaller of its values at the endpoints."""
    function = goal.conclusion.term if goal.conclusion.is_inequality else ZERO
    for variable in _get_smooth_variables(goal):
        x_range = find_range(goal, context, variable)
        if not (x_range.lower and x_range.upper):
            continue
        is_concave = compare(differentiate_term(differentiate_term(function, variable), variable), "<=")
        start, end = x_range.lower[0].value, x_range.upper[0].value
        if not context.is_falsified(is_concave):
            interior = x_range.restrict(start, end)
            values = [_evaluate_at_anchor(function, x_range, anchor) for anchor in (start, end)]
            subgoals = [Goal.create(x_range.parameters, compare(value, goal.conclusion.kind)) for value, _ in values]
            subgoals += [Goal.create(interior, is_concave), *(continuity for _, continuity in values)]
            subgoals.append(Goal.create(interior, build_smoothness_condition(function, variable)))
            yield Step("concavity in {}", tuple(subgoals), (variable.term,))


def split_on_coefficients(goal: Goal, context: Context) -> Iterator[Step]:
    """Split on the sign of a factor of a logarithm's coefficient, so that each case can divide by it."""
    if goal.conclusion.is_inequality:
        term = goal.conclusion.term
        coefficients = [
            linear[0] for atom in term.args if atom.kind in ("log", "exp") and (linear := split_linear(term, atom))
        ]
        for factor in dict.fromkeys(f for coefficient in coefficients for f in factorize(coefficient).factors):
            if all(atom.kind == "variable" for atom in factor.args) and context.get_sign(factor) is None:
                cases = [goal.assume(compare(factor, operator)) for operator in (">", "<", "==")]
                if context.implies_defined(factor):
                    cost = 1.5 if context.get_interval_sign(factor) is None else 0.3
                    yield Step("cases on the sign of {}", tuple(cases), (factor,), cost)


def _get_smooth_variables(goal: Goal) -> list[Atom]:
    if not goal.conclusion.is_inequality:
        return []
    term = goal.conclusion.term
    return [v for v in sort_nodes(term.variables) if not v.is_integer and is_differentiable(term, v)]


def _split_numerator(term: Term, variable: Atom, context: Context) -> tuple[Term, Term] | None:
    """Return (a, b) such that a * variable + b has the sign of `term`, or None."""
    if variable not in term.variables or split_linear(term, variable):
        return split_linear(term, variable)
    factorization = factorize(term)
    numerator = to_term(factorization.coefficient)
    for factor, exponent in factorization.factors.items():
        sign = context.get_sign(factor)
        if sign is None and exponent != 1:
            return None
        numerator *= factor if sign is None else sign if exponent % 2 == 1 else 1
    return split_linear(numerator, variable)


def _drop_weaker_bounds(bounds: list[Bound], direction: int, context: Context) -> list[Bound]:
    remaining = list(bounds)
    for bound in bounds:
        differences = [(other.value - bound.value) * direction for other in remaining if other is not bound]
        if any(context.implies_by_intervals(compare(d, ">" if bound.is_strict else ">=")) for d in differences):
            remaining.remove(bound)
    return remaining


def _generate_scalings(term: Term, variable: Atom, context: Context) -> Iterator[Term]:
    """Yield positive multiples of `term`, scaled so that differentiation removes a logarithm or an exponential."""
    divisors: dict[Term, None] = {}
    for atom in term.args:
        if variable in atom.variables and atom.kind in ("log", "exp") and (powers := collect_powers(term, atom)):
            divisors[powers[max(powers)] * (atom.term if atom.kind == "exp" else ONE)] = None
    yield term
    for divisor in divisors:
        if variable in divisor.variables and (sign := context.get_sign(divisor)) is not None:
            factorization = factorize(divisor)
            yield _divide(term, factorization.factors, factorization.coefficient * sign)


def _divide(term: Term, factors: dict[Term, int | Fraction], coefficient: Fraction) -> Term:
    """Divide by a factored term, cancelling within the coefficient of each product of logarithms and exponentials."""
    groups: dict[tuple[object, ...], Term] = {}
    for summand in term.split_summands():
        [monomial] = summand.coefficients
        key = tuple(pair for pair in monomial if pair[0].kind in ("log", "exp"))
        groups[key] = groups.get(key, ZERO) + summand
    result = ZERO
    for group in groups.values():
        factorization = factorize(group)
        quotient = to_term(factorization.coefficient / coefficient)
        for factor in factorization.factors | factors:
            quotient *= factor ** (factorization.factors.get(factor, 0) - factors.get(factor, 0))
        result += quotient
    return result


def _generate_anchors(function: Term, derivative: Term, x_range: Range, goal: Goal) -> list[Term]:
    """Return candidates for the minimiser: the bounds, and guesses at which the derivative vanishes."""
    variable = x_range.variable
    equations = list(factorize(derivative).factors)
    atoms = [atom for atom in iterate_atoms(function) if variable in atom.variables]
    arguments = [ONE] + [atom.args[0] for atom in iterate_atoms(function) if atom.kind == "log"]
    equations += [left - right for left, right in combinations(arguments, 2)]
    equations += [atom.args[0] for atom in atoms if atom.kind == "exp"]
    guesses = [root for equation in equations if (root := _solve_equation(equation, variable)) is not None]
    guesses += [to_term(value) for value in (0, 1, -1, Fraction(1, 2))]
    guesses += [other.term for other in sort_nodes(goal.conclusion.variables) if other is not variable]
    roots = [guess for guess in dict.fromkeys(guesses) if _vanishes_at(derivative, variable, guess)]
    return list(dict.fromkeys([*(bound.value for bound in x_range.lower + x_range.upper), *roots]))


def _solve_equation(term: Term, variable: Atom) -> Term | None:
    """Guess a solution of term = 0, if the variable occurs in one atom and with one exponent."""
    atoms = [atom for atom in term.args if variable in atom.variables]
    if len(atoms) != 1 or (powers := collect_powers(term, atoms[0])) is None or len(powers.keys() - {0}) != 1:
        return None
    [atom], [exponent] = atoms, powers.keys() - {0}
    value = factorize(-powers.get(0, ZERO) / powers[exponent]).expand() ** (1 / Fraction(exponent))
    if atom is variable:
        return value
    inverse = {"exp": build_log, "log": build_exp}.get(atom.kind, to_term)
    return _solve_equation(atom.args[0] - inverse(value), variable)


def _vanishes_at(term: Term, variable: Atom, value: Term) -> bool:
    """A numerical test at two arbitrary points, which only selects candidates."""
    result = substitute(term, {variable: value})
    for base in (Fraction(3, 17), Fraction(31, 13)):
        point = Point(
            {v: Point({}).evaluate(to_term(base + Fraction(i, 19))) for i, v in enumerate(sort_nodes(result.variables))}
        )
        if (number := point.evaluate(result)) is not None:
            return not (number > 0 or number < 0)
    return bool(result.variables)


def _is_plausible(point: Point, derivative: Term, displacement: Term) -> bool:
    slope, distance = point.evaluate(derivative), point.evaluate(displacement)
    return distance is not None and (slope is None or not slope * distance < 0)


def _evaluate_at_anchor(function: Term, x_range: Range, anchor: Term) -> tuple[Term, Goal]:
    """Return the limit of `function` at the anchor, and a goal under which that limit is correct.

    A summand c(x) * log(u(x))**k tends to 0 if u is linear, c is a polynomial, and both vanish at the anchor.
    """
    variable = x_range.variable
    for atom in function.args:
        is_singular = atom.kind == "log" and split_linear(atom.args[0], variable)
        if is_singular and is_identically_zero(substitute(atom.args[0], {variable: anchor})):
            powers = collect_powers(function, atom) or {}
            if powers and all(
                k == 0 or (k > 0 and _has_polynomial_root(c, variable, anchor)) for k, c in powers.items()
            ):
                function = powers.get(0, ZERO)
    condition = substitute(build_smoothness_condition(function, variable, allow_zero_roots=True), {variable: anchor})
    return substitute(function, {variable: anchor}), Goal.create(x_range.parameters, condition)


def _has_polynomial_root(term: Term, variable: Atom, root: Term) -> bool:
    powers = collect_powers(term, variable)
    return powers is not None and min(powers) >= 0 and is_identically_zero(substitute(term, {variable: root}))


def _build_derivative_steps(
    goal: Goal, context: Context, x_range: Range, function: Term, derivative: Term, anchor: Term
) -> Iterator[Step]:
    variable, kind = x_range.variable, goal.conclusion.kind
    is_lower, is_upper = (any(b.value is anchor for b in bounds) for bounds in (x_range.lower, x_range.upper))
    if not (is_lower or is_upper or context.implies_defined(anchor)):
        return
    value, continuity = _evaluate_at_anchor(function, x_range, anchor)
    if not context.implies(continuity.conclusion):
        return
    operators = [(kind, ">=")]
    if kind == ">" and context.implies(compare(variable.term, "!=", anchor)):
        operators.append((">=", ">"))
    for value_operator, slope_operator in operators:
        subgoals = [Goal.create(x_range.parameters, compare(value, value_operator))]
        for direction, is_empty in ((1, is_upper), (-1, is_lower)):
            if not is_empty:
                interior = x_range.restrict(anchor, None) if direction > 0 else x_range.restrict(None, anchor)
                if not context.session.get_context(interior).implies(build_smoothness_condition(function, variable)):
                    return
                subgoals.append(Goal.create(interior, compare(derivative * direction, slope_operator)))
        rule = "the sign of the derivative of {} in {}, which has its minimum {} at {}"
        # A claim that is tight at the anchor rarely has a proof that avoids the derivative.
        is_tight = is_identically_zero(value)
        yield Step(rule, tuple(subgoals), (function, variable.term, value, anchor), 0.5 if is_tight else 1.0, is_tight)
