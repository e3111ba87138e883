"""Constructors for atoms, and capture-avoiding substitution. Each simplification here needs no hypothesis."""

import itertools
import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, Literal

from ctxverify.prover.symbolic.formulas import FALSE, TRUE, compare, conjoin, disjoin
from ctxverify.prover.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    Formula,
    Monomial,
    Node,
    Rational,
    Term,
    add_terms,
    build_exp,
    factor_rational,
    multiply_terms,
    to_term,
)

_MAX_UNROLLED_TERMS = 64
_MAX_EXACT_FACTORIAL = 5000


def create_variable(name: str, is_integer: bool = False) -> Atom:
    return Atom.create("variable", name=name, is_integer=is_integer)


def create_fresh_variable(prefix: str, *nodes: Node, is_integer: bool = False) -> Atom:
    """Return a variable whose name is not free in any of `nodes`."""
    names = {variable.name for node in nodes for variable in node.variables}
    candidates = (f"{prefix}{suffix or ''}" for suffix in itertools.count())
    return create_variable(next(name for name in candidates if name not in names), is_integer)


def build_pi() -> Term:
    return Atom.create("pi").term


def build_log(argument: Term) -> Term:
    if (value := argument.constant) is not None and value > 0:
        return add_terms(Atom.create("log", to_term(base)).term * count for base, count in factor_rational(value))
    if (atom := argument.atom) is not None and atom.kind == "exp":
        return atom.args[0]
    return Atom.create("log", argument).term


def build_power(base: Term, exponent: Term) -> Term:
    """Return base ** exponent, where 0 ** 0 = 1 and a negative base requires an integer exponent."""
    if (value := exponent.constant) is not None:
        return base**value
    if base is ONE:
        return ONE
    if (atom := base.atom) is not None and atom.kind == "exp":
        return build_exp(atom.args[0] * exponent)
    return Atom.create("power", base, exponent).term


def build_conditional(condition: Formula, if_true: Term, if_false: Term) -> Term:
    if condition is TRUE or if_true is if_false:
        return if_true
    if condition is FALSE:
        return if_false
    is_integer = if_true.is_integer and if_false.is_integer
    return Atom.create("conditional", condition, if_true, if_false, is_integer=is_integer).term


def build_max(left: Term, right: Term) -> Term:
    return build_conditional(compare(left, ">=", right), left, right)


def build_min(left: Term, right: Term) -> Term:
    return build_conditional(compare(left, "<=", right), left, right)


def build_abs(argument: Term) -> Term:
    argument = argument * argument.leading_sign
    return build_max(argument, -argument)


def build_floor(argument: Term) -> Term:
    if (value := argument.constant) is not None:
        return to_term(math.floor(value))
    integer_part = add_terms(summand for summand in argument.split_summands() if summand.is_integer)
    if integer_part is argument:
        return argument
    if integer_part is not ZERO:
        return integer_part + build_floor(argument - integer_part)
    return Atom.create("floor", argument, is_integer=True).term


def build_factorial(argument: Term) -> Term:
    """Return argument!, which is defined for natural numbers only."""
    value = argument.constant
    if value is not None and value.denominator == 1 and 0 <= value <= _MAX_EXACT_FACTORIAL:
        return to_term(math.factorial(int(value)))
    return Atom.create("factorial", argument, is_integer=True).term


def build_binomial(n: Term, k: Term) -> Term:
    """Return C(n, k), which is defined for natural n and integer k, and is 0 unless 0 <= k <= n."""
    top, bottom = n.constant, k.constant
    if top is not None and bottom is not None and n.is_integer and k.is_integer and 0 <= top <= _MAX_EXACT_FACTORIAL:
        return to_term(math.comb(int(top), int(bottom)) if bottom >= 0 else 0)
    for lower in (k.constant, (n - k).constant):
        if lower is not None and lower.denominator == 1 and lower <= 12:
            return build_falling_binomial(n, int(lower))
    return Atom.create("binomial", n, k, is_integer=True).term


def build_falling_binomial(n: Term, k: int) -> Term:
    """Return the polynomial n (n - 1) ... (n - k + 1) / k!, or 0 if k < 0."""
    return ZERO if k < 0 else multiply_terms(n - i for i in range(k)) * Fraction(1, math.factorial(k))


def build_iterated(kind: Literal["sum", "product"], index: Atom, body: Term, lower: Term, upper: Term) -> Term:
    """Return the sum or product of `body` over the integers lower <= index <= upper. Requires upper >= lower - 1."""
    count = (upper - lower + 1).constant
    if count is not None and count.denominator == 1 and 0 <= count <= _MAX_UNROLLED_TERMS:
        values = [substitute(body, {index: lower + offset}) for offset in range(int(count))]
        return add_terms(values) if kind == "sum" else multiply_terms(values)
    if kind == "sum" and body is ZERO:
        return ZERO
    # Naming the index by nesting depth makes alpha-equivalent sums identical, and distinct from every inner index.
    bound = create_variable(f"#{body.binder_depth}", is_integer=True)
    body = substitute(body, {index: bound.term})
    return Atom.create(kind, bound, body, lower, upper, is_integer=body.is_integer).term


def open_binder(atom: Atom, *avoided: Node) -> tuple[Atom, Term, Term, Term]:
    """Return (index, body, lower, upper) of a sum or product, with an index that is not free in `avoided`."""
    bound, body, lower, upper = atom.args
    index = create_fresh_variable("j", atom, *avoided, is_integer=True)
    return index, substitute(body, {bound: index.term}), lower, upper


def rebuild_atom(atom: Atom, args: list[Any]) -> Term:
    """Apply the function of `atom` to new arguments."""
    if atom.kind == "application":
        return Atom.create("application", *args, name=atom.name, is_integer=atom.is_integer).term
    if atom.kind in ("sum", "product"):
        return build_iterated(atom.kind, *args)
    if atom.kind == "group":
        return args[0]
    return _CONSTRUCTORS[atom.kind](*args) if args else atom.term


def map_factors[N: (Term, Formula)](node: N, transform: Callable[[Atom, Rational], Term]) -> N:
    """Replace each top-level factor atom ** exponent in `node` by transform(atom, exponent)."""
    if isinstance(node, Term):
        result: dict[Monomial, Rational] = {}
        for monomial, coefficient in node.coefficients.items():
            product = multiply_terms(transform(atom, exponent) for atom, exponent in monomial)
            for expanded, scale in product.coefficients.items():
                result[expanded] = result.get(expanded, 0) + coefficient * scale
        return Term.create(result)
    if node.is_relation:
        return compare(map_factors(node.term, transform), node.kind)
    if node.kind == "forall":
        return Formula.create("forall", map_factors(node.args[0], transform), *node.args[1:])
    return (conjoin if node.kind == "and" else disjoin)(map_factors(operand, transform) for operand in node.args)


def substitute[N: (Term, Formula)](node: N, replacements: Mapping[Atom, Term]) -> N:
    """Replace the free occurrences of atoms, simultaneously."""
    cache = dict(replacements)
    only_variables = all(atom.kind == "variable" for atom in replacements)

    def replace_atom(atom: Atom) -> Term:
        if atom not in cache:
            if only_variables and atom.variables.isdisjoint(replacements):
                cache[atom] = atom.term
            elif atom.kind in ("sum", "product"):
                index, *operands = open_binder(atom, *replacements, *replacements.values())
                cache[atom] = rebuild_atom(atom, [index, *map(replace_node, operands)])
            else:
                cache[atom] = rebuild_atom(atom, [replace_node(argument) for argument in atom.args])
        return cache[atom]

    def replace_node(operand: Any) -> Any:
        if only_variables and operand.variables.isdisjoint(replacements):
            return operand
        return map_factors(operand, lambda atom, exponent: replace_atom(atom) ** exponent)

    return replace_node(node)


_CONSTRUCTORS: dict[str, Callable[..., Term]] = {
    "exp": build_exp,
    "log": build_log,
    "power": build_power,
    "conditional": build_conditional,
    "floor": build_floor,
    "factorial": build_factorial,
    "binomial": build_binomial,
}
