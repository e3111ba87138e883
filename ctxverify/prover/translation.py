"""Translates sympy objects to terms and formulas, and records where they are defined.

The translation reads the expression tree and the declared assumptions of its symbols. It calls none of sympy's
simplification, substitution or evaluation, so unevaluated expressions keep their domain.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from ctxverify.errors import InputError
from ctxverify.prover.budget import charge_work
from ctxverify.prover.symbolic import functions
from ctxverify.prover.symbolic.domains import (
    build_range_condition,
    require_integer,
    require_natural,
    require_ordered_limits,
    require_real_power,
)
from ctxverify.prover.symbolic.formulas import FALSE, TRUE, compare, conjoin, disjoin, imply, negate
from ctxverify.prover.symbolic.functions import build_conditional, build_floor, build_log, create_variable
from ctxverify.prover.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    Formula,
    Term,
    add_terms,
    build_exp,
    multiply_terms,
    to_term,
)


class UnsupportedError(Exception):
    """The input contains a function or a constant that the prover has no semantics for."""


@dataclass(frozen=True)
class Obligation:
    """`condition` must hold for the sympy object `source` to be defined. Its index variables are universal."""

    condition: Formula
    source: Any


type Scope = Mapping[Any, Atom]
type Translated[N] = tuple[N, list[Obligation]]

_SIGNS_BY_ASSUMPTION = {
    "positive": {1},
    "nonnegative": {0, 1},
    "negative": {-1},
    "nonpositive": {-1, 0},
    "zero": {0},
    "nonzero": {-1, 1},
}
_OPERATORS_BY_SIGNS = {(1,): ">", (0, 1): ">=", (-1,): "<", (-1, 0): "<=", (0,): "==", (-1, 1): "!="}
# The translation states these exactly, given that each symbol is a real number.
_TRANSLATED_ASSUMPTIONS = {
    *_SIGNS_BY_ASSUMPTION,
    *(f"extended_{name}" for name in (*_SIGNS_BY_ASSUMPTION, "real")),
    *("integer", "real", "complex", "finite", "infinite", "commutative", "hermitian", "imaginary"),
}


class Translator:
    """Translates the formulas of one problem, with one variable for each free symbol."""

    def __init__(self) -> None:
        self.variables: dict[Any, Atom] = {}
        self.sequences: dict[str, Any] = {}  # application name -> sympy Function class or IndexedBase
        self.declarations: list[Formula] = []  # the symbols' own assumptions
        self._names: set[str] = set()

    def translate_formula(self, formula: Any, scope: Scope) -> Translated[Formula]:
        if formula is sympy.true or formula is sympy.false:
            return (TRUE if formula is sympy.true else FALSE), []
        if isinstance(formula, Relational):
            (left, right), obligations = self._translate_operands(formula.args, scope)
            return compare(left, formula.rel_op, right), obligations
        connectives = (sympy.And, sympy.Or, sympy.Not, sympy.Implies, sympy.Equivalent, sympy.Xor, sympy.ITE)
        if not isinstance(formula, connectives):
            raise UnsupportedError(f"{type(formula).__name__} is not supported as a condition")
        operands = [self.translate_formula(operand, scope) for operand in formula.args]
        if isinstance(formula, sympy.And):
            return conjoin_translated(operands)
        if isinstance(formula, sympy.Not):
            return _negate_translated(operands[0])
        if isinstance(formula, sympy.Or):
            return _negate_translated(conjoin_translated([_negate_translated(operand) for operand in operands]))
        if isinstance(formula, sympy.Implies):
            return _negate_translated(conjoin_translated([operands[0], _negate_translated(operands[1])]))
        values = [value for value, _ in operands]
        if isinstance(formula, sympy.ITE):
            obligations = operands[0][1] + _guard(values[0], operands[1][1]) + _guard(negate(values[0]), operands[2][1])
            return _select_formula(*values), obligations
        obligations = [obligation for _, required in operands for obligation in required]
        if isinstance(formula, sympy.Xor):
            return reduce(lambda left, right: _select_formula(left, negate(right), right), values), obligations
        return disjoin([conjoin(values), conjoin(map(negate, values))]), obligations

    def translate_universal(self, symbols: tuple[Any, ...], formula: Any) -> Translated[Formula]:
        """Translate "`formula` holds for all values of `symbols` that their own assumptions allow"."""
        scope = {symbol: self._allocate_variable(f"@{symbol.name}", bool(symbol.is_integer)) for symbol in symbols}
        domain = conjoin(_translate_assumptions(symbol, scope[symbol].term) for symbol in symbols)
        body, obligations = self.translate_formula(formula, scope)
        return Formula.create("forall", imply(domain, body), *scope.values()), _guard(domain, obligations)

    def translate_term(self, expression: Any, scope: Scope) -> Translated[Term]:
        charge_work()
        if isinstance(expression, sympy.Rational):
            return to_term(Fraction(int(expression.p), int(expression.q))), []
        if _is_symbol(expression):
            return (scope[expression] if expression in scope else self._declare_symbol(expression)).term, []
        if expression is sympy.E or expression is sympy.pi:
            return (build_exp(ONE) if expression is sympy.E else functions.build_pi()), []
        if isinstance(expression, sympy.Piecewise):
            return self._translate_piecewise(expression, expression.args, scope)
        if isinstance(expression, sympy.Sum | sympy.Product):
            return self._translate_iterated(expression, expression.limits, scope)
        if isinstance(expression, sympy.Indexed | AppliedUndef):
            return self._translate_application(expression, scope)
        if (translate := _FUNCTIONS.get(type(expression))) is None:
            name = type(expression).__name__ if expression.args else str(expression)
            raise UnsupportedError(f"{name} is not supported")
        operands, obligations = self._translate_operands(expression.args, scope)
        term, condition = translate(*operands)
        return term, obligations + _require(condition, expression)

    def _translate_operands(self, operands: Iterable[Any], scope: Scope) -> Translated[list[Term]]:
        pairs = [self.translate_term(operand, scope) for operand in operands]
        return [term for term, _ in pairs], [obligation for _, required in pairs for obligation in required]

    def _translate_piecewise(self, source: Any, branches: tuple[Any, ...], scope: Scope) -> Translated[Term]:
        if not branches:
            return ZERO, [Obligation(FALSE, source)]
        condition, obligations = self.translate_formula(branches[0].args[1], scope)
        if_true, true_obligations = self.translate_term(branches[0].args[0], scope)
        if_false, false_obligations = self._translate_piecewise(source, branches[1:], scope)
        obligations = obligations + _guard(condition, true_obligations) + _guard(negate(condition), false_obligations)
        return build_conditional(condition, if_true, if_false), obligations

    def _translate_iterated(self, source: Any, limits: tuple[Any, ...], scope: Scope) -> Translated[Term]:
        """Translate a Sum or Product. sympy lists the innermost limit first."""
        if not limits:
            return self.translate_term(source.function, scope)
        symbol, *endpoints = limits[-1]
        if len(endpoints) != 2 or any(endpoint.has(sympy.oo, -sympy.oo) for endpoint in endpoints):
            raise UnsupportedError(f"{type(source).__name__} is supported with finite limits only")
        if not _is_symbol(symbol):
            raise UnsupportedError(
                f"the index of a {type(source).__name__} must be a Symbol, or an Idx without a range"
            )
        (lower, upper), obligations = self._translate_operands(endpoints, scope)
        index = self._allocate_variable(f"@{symbol.name}", is_integer=True)
        body, body_obligations = self._translate_iterated(source, limits[:-1], {**scope, symbol: index})
        # sympy may have simplified the body using the index's own assumptions, so they must hold in the range.
        body_obligations = _require(_translate_assumptions(symbol, index.term), source) + body_obligations
        well_formed, in_range = require_ordered_limits(lower, upper), build_range_condition(index, lower, upper)
        term = functions.build_iterated(
            "sum" if isinstance(source, sympy.Sum) else "product", index, body, lower, upper
        )
        return term, obligations + _require(well_formed, source) + _guard(in_range, body_obligations)

    def _translate_application(self, expression: Any, scope: Scope) -> Translated[Term]:
        is_indexed = isinstance(expression, sympy.Indexed)
        head = expression.base if is_indexed else expression.func
        operands, obligations = self._translate_operands(expression.indices if is_indexed else expression.args, scope)
        name = head.name + "[]" * is_indexed
        if self.sequences.setdefault(name, head) != head:
            raise InputError(f"two different sequences are named {head.name!r}: create each of them once")
        parameters = [create_variable(f"@#i{position or ''}") for position in range(len(operands))]
        generic = Atom.create("application", *(p.term for p in parameters), name=name, is_integer=_is_integer(head))
        if (declaration := _translate_assumptions(head, generic.term)) is not TRUE:
            self.declarations.append(Formula.create("forall", declaration, *parameters))
        return functions.rebuild_atom(generic, operands), obligations

    def _declare_symbol(self, symbol: Any) -> Atom:
        if symbol not in self.variables:
            if not isinstance(symbol, sympy.Dummy) and any(
                other.name == symbol.name and not isinstance(other, sympy.Dummy) for other in self.variables
            ):
                raise InputError(f"two symbols with different assumptions are named {symbol.name!r}: create it once")
            variable = self._allocate_variable(symbol.name.lstrip("#@") or "_", _is_integer(symbol))
            self.variables[symbol] = variable
            self.declarations.append(_translate_assumptions(symbol, variable.term))
        return self.variables[symbol]

    def _allocate_variable(self, name: str, is_integer: bool) -> Atom:
        """Return a new variable. Names of bound variables start with "@", which is not printed."""
        while name in self._names:
            name = f"@{name}" if name.startswith("@") else f"{name}'"
        self._names.add(name)
        return create_variable(name, is_integer)


def get_declared_assumptions(symbol: Any) -> dict[str, bool]:
    """Return the assumptions of a Symbol, an IndexedBase or an undefined Function, with their logical consequences."""
    if isinstance(symbol, sympy.Idx):
        symbol = symbol.label
    facts = symbol.default_assumptions if isinstance(symbol, sympy.FunctionClass) else symbol.assumptions0
    return {name: value for name, value in facts.items() if value is not None}


def satisfies_untranslated_assumptions(symbol: Any, value: Fraction | None) -> bool:
    """Check the assumptions, such as prime or irrational, that proofs ignore and that counterexamples must respect.

    A `value` of None stands for an arbitrary real number.
    """
    number = sympy.Symbol("_", real=True) if value is None else sympy.Rational(value.numerator, value.denominator)
    facts = get_declared_assumptions(symbol)
    return all(getattr(number, f"is_{name}", None) == facts[name] for name in facts.keys() - _TRANSLATED_ASSUMPTIONS)


def conjoin_translated(operands: list[Translated[Formula]]) -> Translated[Formula]:
    """Kleene conjunction: an operand may be undefined where another operand is defined and false."""
    obligations = []
    for position, (_, required) in enumerate(operands):
        if required:
            others = operands[:position] + operands[position + 1 :]
            is_false = disjoin(conjoin([*(o.condition for o in needed), negate(value)]) for value, needed in others)
            obligations += [Obligation(disjoin([is_false, o.condition]), o.source) for o in required]
    return conjoin(value for value, _ in operands), obligations


def _is_symbol(expression: Any) -> bool:
    if isinstance(expression, sympy.Idx):
        return len(expression.args) == 1 and isinstance(expression.label, sympy.Symbol)
    return isinstance(expression, sympy.Symbol)


def _is_integer(symbol: Any) -> bool:
    return get_declared_assumptions(symbol).get("integer", False)


def _translate_assumptions(symbol: Any, value: Term) -> Formula:
    facts = get_declared_assumptions(symbol)
    if any(facts.get(name) is False for name in ("real", "extended_real", "finite", "commutative")):
        raise InputError(f"{symbol.name!r} is declared not to be a finite real number: only those are supported")
    signs = {-1, 0, 1}
    for name, fact in facts.items():
        if (stated := _SIGNS_BY_ASSUMPTION.get(name.removeprefix("extended_"))) is not None:
            signs = signs & stated if fact else signs - stated
    conditions = []
    if len(signs) < 3:
        conditions.append(compare(value, _OPERATORS_BY_SIGNS[tuple(sorted(signs))]) if signs else FALSE)
    if facts.get("integer") is False:
        conditions.append(negate(require_integer(value)))
    if facts.get("even") or facts.get("odd"):
        conditions.append(require_integer((value if facts.get("even") else value + 1) / 2))
    return conjoin(conditions)


def _negate_translated(operand: Translated[Formula]) -> Translated[Formula]:
    return negate(operand[0]), operand[1]


def _select_formula(condition: Formula, if_true: Formula, if_false: Formula) -> Formula:
    return disjoin([conjoin([condition, if_true]), conjoin([negate(condition), if_false])])


def _require(condition: Formula, source: Any) -> list[Obligation]:
    return [] if condition is TRUE else [Obligation(condition, source)]


def _guard(premise: Formula, obligations: list[Obligation]) -> list[Obligation]:
    return [guarded for o in obligations for guarded in _require(imply(premise, o.condition), o.source)]


def _translate_power(base: Term, exponent: Term) -> tuple[Term, Formula]:
    if (value := exponent.constant) is None:
        condition = require_real_power(base, exponent)
    elif value.denominator == 1:
        condition = TRUE if value >= 0 else compare(base, "!=")
    else:
        condition = compare(base, ">=" if value > 0 else ">")
    return functions.build_power(base, exponent), condition


def _translate_log(argument: Term, base: Term | None = None) -> tuple[Term, Formula]:
    if base is None:
        return build_log(argument), compare(argument, ">")
    condition = conjoin([compare(argument, ">"), compare(base, ">"), compare(base, "!=", 1)])
    return build_log(argument) / build_log(base), condition


def _translate_binomial(n: Term, k: Term) -> tuple[Term, Formula]:
    if k.constant is not None and k.is_integer and k.constant <= 12:
        return functions.build_falling_binomial(n, int(k.constant)), TRUE
    return functions.build_binomial(n, k), conjoin([require_natural(n), require_integer(k)])


def _translate_harmonic(n: Term, order: Term = ONE) -> tuple[Term, Formula]:
    index = functions.create_fresh_variable("j", n, order, is_integer=True)
    return functions.build_iterated("sum", index, functions.build_power(index.term, -order), ONE, n), require_natural(n)


def _translate_mod(dividend: Term, modulus: Term) -> tuple[Term, Formula]:
    return dividend - modulus * build_floor(dividend / modulus), compare(modulus, "!=")


def _translate_delta(left: Term, right: Term, *index_range: Term) -> tuple[Term, Formula]:
    return build_conditional(compare(left, "==", right), ONE, ZERO), TRUE


def _build_sign(x: Term) -> Term:
    return build_conditional(compare(x, ">"), ONE, build_conditional(compare(x, "<"), -ONE, ZERO))


def _mark_total(function: Callable[..., Term]) -> Callable[..., tuple[Term, Formula]]:
    return lambda *operands: (function(*operands), TRUE)


# Each entry maps the translated arguments to (value, condition for being defined).
_FUNCTIONS: dict[type, Callable[..., tuple[Term, Formula]]] = {
    sympy.Add: _mark_total(lambda *operands: add_terms(operands)),
    sympy.Mul: _mark_total(lambda *operands: multiply_terms(operands)),
    sympy.Pow: _translate_power,
    sympy.exp: _mark_total(build_exp),
    sympy.log: _translate_log,
    sympy.cosh: _mark_total(lambda x: (build_exp(x) + build_exp(-x)) / 2),
    sympy.sinh: _mark_total(lambda x: (build_exp(x) - build_exp(-x)) / 2),
    sympy.tanh: _mark_total(lambda x: 1 - 2 / (build_exp(2 * x) + 1)),
    sympy.Abs: _mark_total(functions.build_abs),
    sympy.sign: _mark_total(_build_sign),
    sympy.Max: _mark_total(lambda *operands: reduce(functions.build_max, operands)),
    sympy.Min: _mark_total(lambda *operands: reduce(functions.build_min, operands)),
    sympy.floor: _mark_total(build_floor),
    sympy.ceiling: _mark_total(lambda x: -build_floor(-x)),
    sympy.frac: _mark_total(lambda x: x - build_floor(x)),
    sympy.Mod: _translate_mod,
    sympy.factorial: lambda n: (functions.build_factorial(n), require_natural(n)),
    sympy.binomial: _translate_binomial,
    sympy.harmonic: _translate_harmonic,
    sympy.KroneckerDelta: _translate_delta,
    sympy.UnevaluatedExpr: _mark_total(lambda x: x),
    # sympy introduces these for symbols that are not declared real, as in Abs(exp(x)) = exp(re(x)).
    sympy.re: _mark_total(lambda x: x),
    sympy.im: _mark_total(lambda x: ZERO),
    sympy.conjugate: _mark_total(lambda x: x),
}
