"""Selects the instances of `laws.py`, and of universal hypotheses, that are relevant to a set of formulas."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from fractions import Fraction
from itertools import combinations, islice, product
from math import ceil, floor

from ctxverify.prover import laws
from ctxverify.prover.numerics.intervals import Box, is_finite
from ctxverify.prover.symbolic.domains import build_domain_condition, collect_required_terms
from ctxverify.prover.symbolic.formulas import FALSE, TRUE, compare, conjoin, imply, iterate_relations
from ctxverify.prover.symbolic.functions import substitute
from ctxverify.prover.symbolic.polynomials import split_linear
from ctxverify.prover.symbolic.terms import ONE, ZERO, Atom, Formula, Rational, Term, iterate_atoms

_MAX_PAIRS = 15
_MAX_UNIVERSAL_INSTANCES = 60


class Effort(IntEnum):
    """How many laws are instantiated. More laws prove more, and slow z3 down."""

    SIGNS = 0
    TANGENTS = 1
    CURVATURE = 2


class Definedness:
    """Guards a law by the domain conditions of its atoms, unless the formulas already require them to be defined."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self._required = {atom for term in collect_required_terms(*formulas) for atom in term.args}

    def guard_law(self, law: Formula, *atoms: Atom) -> Formula:
        conditions = []
        for atom in atoms:
            if atom not in self._required:
                condition = build_domain_condition(atom.term)
                # A universal index variable cannot be negated, so such a law is dropped.
                conditions.append(condition if condition.variables <= atom.variables else FALSE)
        return imply(conjoin(conditions), law)


def instantiate_universals(formulas: Sequence[Formula]) -> list[Formula]:
    """Replace each universal formula by its instances at the sequence entries that occur in the other formulas."""
    ground = [formula for formula in formulas if formula.kind != "forall"]
    universals = [formula for formula in formulas if formula.kind == "forall"]
    instances: dict[Formula, None] = {}
    for _ in range(2 if universals else 0):
        entries = [
            atom for atom in iterate_atoms(*ground, *instances, enter_binders=True) if atom.kind == "application"
        ]
        for universal in universals:
            body, *variables = universal.args
            candidates = [_match_arguments(body, variable, entries) for variable in variables]
            for values in islice(product(*candidates), _MAX_UNIVERSAL_INSTANCES):
                instance = substitute(body, dict(zip(variables, values, strict=True)))
                instances[imply(conjoin(map(build_domain_condition, values)), instance)] = None
    return ground + list(instances)


def instantiate_laws(formulas: Sequence[Formula], box: Box, effort: Effort) -> list[Formula]:
    """Return formulas that are true wherever `formulas` are true. `box` must contain all such points."""
    atoms = list(iterate_atoms(*formulas))
    definedness = Definedness(formulas)
    instances = []
    for atom in atoms:
        if atom.kind != "group":
            instances += [definedness.guard_law(law, atom) for law in _instantiate_unary_laws(atom, box, effort)]
    pairs = ((pair, list(_instantiate_binary_laws(*pair, effort))) for pair in combinations(atoms, 2))
    transcendental_count = 0
    for pair, pair_laws in pairs:
        transcendental_count += bool(pair_laws) and pair[0].kind != "application"
        if pair[0].kind == "application" or transcendental_count <= _MAX_PAIRS:
            instances += [definedness.guard_law(law, *pair) for law in pair_laws]
    if effort >= Effort.TANGENTS:
        for relation in iterate_relations(*formulas):
            for members, law in _instantiate_combined_logs(relation.term):
                instances.append(definedness.guard_law(law, *members))
    return [instance for instance in dict.fromkeys(instances) if instance is not TRUE]


def round_outward(value: Rational, is_upper: bool, bit_count: int) -> Rational:
    """Round up or down to about `bit_count` significant bits, since z3 is slow on long numerals."""
    if value.denominator.bit_length() <= bit_count:
        return value
    scale = Fraction(2) ** (bit_count + min(value.denominator.bit_length() - value.numerator.bit_length(), 64))
    return (ceil if is_upper else floor)(value * scale) / scale


def _match_arguments(body: Formula, variable: Atom, entries: list[Atom]) -> list[Term]:
    """Return the values of `variable` that make an argument in `body` equal to an argument of an entry."""
    values: dict[Term, None] = {}
    for pattern in iterate_atoms(body, enter_binders=True):
        for entry in entries:
            if pattern.kind == "application" and entry.name == pattern.name:
                for parameter, argument in zip(pattern.args, entry.args, strict=False):
                    linear = split_linear(parameter, variable)
                    if linear and linear[0].constant and not any(v.name[0] == "@" for v in linear[1].variables):
                        values[(argument - linear[1]) / linear[0]] = None
    unbound = [value for value in values if not any(v.name.startswith("#") for v in value.variables)]
    return [value for value in unbound if (value.is_integer or not variable.is_integer) and not value.binder_depth]


def _instantiate_unary_laws(atom: Atom, box: Box, effort: Effort) -> Iterator[Formula]:
    if atom.kind not in ("variable", "application", "conditional"):
        interval = box.enclose_atom(atom)
        for endpoint, is_upper in ((interval.lower, False), (interval.upper, True)):
            if is_finite(endpoint):
                yield compare(atom.term, "<=" if is_upper else ">=", round_outward(endpoint, is_upper, 12 << effort))
    if not atom.variables and atom.kind in ("exp", "log") and atom.args[0].constant is not None:
        return
    match atom.kind:
        case "exp":
            yield laws.state_exp_sign(*atom.args)
            if effort >= Effort.TANGENTS:
                yield laws.state_exp_tangent(atom.args[0], ZERO)
                yield laws.state_exp_tangent(ZERO, atom.args[0])
            if effort >= Effort.CURVATURE:
                yield laws.state_exp_taylor(*atom.args)
        case "log":
            yield laws.state_log_sign(*atom.args)
            if effort >= Effort.TANGENTS:
                yield laws.state_log_tangent(atom.args[0], ONE)
                yield laws.state_log_tangent(ONE, atom.args[0])
            if effort >= Effort.CURVATURE:
                yield laws.state_log_pade(*atom.args)
        case "power":
            yield laws.state_power_values(*atom.args)
            if atom.args[1].is_integer and box.enclose(atom.args[0]).lower < 0:
                yield laws.state_power_parity(*atom.args)
            if effort >= Effort.TANGENTS:
                yield laws.state_bernoulli_inequality(*atom.args)
        case "conditional":
            yield laws.state_conditional_value(*atom.args)
        case "floor":
            yield laws.state_floor_bounds(*atom.args)
        case "factorial":
            yield laws.state_factorial_growth(*atom.args)
        case "binomial":
            yield laws.state_binomial_support(*atom.args)
        case "sum" | "product":
            yield imply(compare(atom.args[2], ">", atom.args[3]), compare(atom.term, "==", int(atom.kind == "product")))


def _instantiate_binary_laws(first: Atom, second: Atom, effort: Effort) -> Iterator[Formula]:
    kinds = {first.kind, second.kind}
    if kinds == {"application"} and first.name == second.name and len(first.args) == len(second.args):
        equal_arguments = conjoin(compare(u, "==", v) for u, v in zip(first.args, second.args, strict=True))
        if equal_arguments is not FALSE:
            yield imply(equal_arguments, compare(first.term, "==", second.term))
    if not (first.variables or second.variables) or not kinds <= {"exp", "log", "power"}:
        return
    u, v = first.args[0], second.args[0]
    if kinds == {"exp"}:
        yield laws.state_exp_monotonicity(u, v)
        if effort >= Effort.CURVATURE:
            yield from (laws.state_exp_tangent(u, v), laws.state_exp_tangent(v, u))
    elif kinds == {"log"}:
        yield laws.state_log_monotonicity(u, v)
        if effort >= Effort.CURVATURE:
            yield from (laws.state_log_tangent(u, v), laws.state_log_tangent(v, u))
    elif kinds == {"exp", "log"} and effort >= Effort.TANGENTS:
        yield laws.state_exp_log_inversion(*((u, v) if first.kind == "exp" else (v, u)))
    elif kinds == {"power"} and first.args[1] is second.args[1]:
        yield laws.state_power_monotonicity(u, v, first.args[1])


def _instantiate_combined_logs(term: Term) -> Iterator[tuple[list[Atom], Formula]]:
    """For logs with proportional coefficients, bound L = sum of k * log(u) by 1 - 1/U <= L <= U - 1, U = exp(L)."""
    groups: dict[Term, list[tuple[Atom, Fraction]]] = {}
    for atom in term.args:
        if atom.kind == "log" and (linear := split_linear(term, atom)):
            scale = linear[0].content * linear[0].leading_sign
            groups.setdefault(linear[0] / scale, []).append((atom, scale))
    for members in groups.values():
        if len(members) > 1 and any(atom.variables for atom, _ in members):
            yield from _bound_log_combination(members)


def _bound_log_combination(members: list[tuple[Atom, Fraction]]) -> Iterator[tuple[list[Atom], Formula]]:
    combination = sum((atom.term * scale for atom, scale in members), ZERO)
    numerator, denominator = ONE, ONE
    for atom, scale in members:
        if abs(count := scale / combination.content) > 4:
            return
        numerator, denominator = numerator * atom.args[0] ** max(count, 0), denominator * atom.args[0] ** max(-count, 0)
    combination = combination / combination.content
    bounds = [
        compare(combination * denominator, "<=", numerator - denominator),
        compare(combination * numerator, ">=", numerator - denominator),
    ]
    yield [atom for atom, _ in members], conjoin(bounds)
