"""Immutable, hash-consed terms and formulas: structurally equal nodes are the same object.

A `Term` is a sum of monomials with rational coefficients. A monomial is a product of atoms with rational exponents, in
which a negative exponent requires a nonzero atom and a fractional exponent requires a nonnegative atom.
"""

import threading
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache
from hashlib import blake2b
from math import comb, floor, gcd, lcm
from typing import Any, Literal, Self
from weakref import WeakValueDictionary

from flint import fmpz

from ctxverify.prover.budget import WorkLimitError, charge_work

type Rational = int | Fraction
type Monomial = tuple[tuple[Atom, Rational], ...]
type AtomKind = Literal[
    "variable",  # no arguments
    "pi",  # no arguments
    "application",  # an uninterpreted function `name` at the arguments
    "group",  # (base,): a parenthesised base of a power that is not expanded
    "exp",  # (argument,): at most one per monomial, with exponent 1
    "log",  # (argument,)
    "power",  # (base, exponent), where the exponent is not constant
    "conditional",  # (formula, value if true, value if false)
    "floor",  # (argument,)
    "factorial",  # (argument,)
    "binomial",  # (n, k)
    "sum",  # (index variable, body, lower limit, upper limit)
    "product",  # as "sum"
]
type FormulaKind = Literal[">=", ">", "==", "!=", "and", "or", "forall"]

DISCRETE_KINDS = ("sum", "product", "factorial", "binomial")

_MAX_KEY_LENGTH = 160
_MAX_EXPANDED_EXPONENT = 16
_MAX_EXPANDED_MONOMIALS = 1000
_MAX_PRODUCT_SIZE = 50_000
MAX_CONSTANT_BITS = 200_000

_nodes: WeakValueDictionary[str, Any] = WeakValueDictionary()
_nodes_lock = threading.Lock()


class Node:
    """Base class. `key` orders nodes independently of hash seeds and of earlier calls."""

    key: str
    args: tuple[Any, ...]
    variables: frozenset[Atom]  # the free variables
    size: int
    binder_depth: int  # the nesting depth of sums and products

    @classmethod
    def _intern(cls, key: str, args: tuple[Any, ...], **fields: object) -> Self:
        if len(key) > _MAX_KEY_LENGTH:
            key = key[:24] + blake2b(key.encode(), digest_size=24).hexdigest()
        if (node := _nodes.get(key)) is not None:
            return node
        node = cls()
        node.__dict__.update(fields, key=key, args=args)
        node.variables = frozenset().union(*(argument.variables for argument in args))
        node.size = 1 + sum(argument.size for argument in args)
        node.binder_depth = max((argument.binder_depth for argument in args), default=0)
        node._finish()
        with _nodes_lock:
            return _nodes.setdefault(key, node)

    def _finish(self) -> None:
        """Compute the fields that depend on the node's class."""


class Atom(Node):
    """A factor that is not a sum or a product. `AtomKind` lists the arguments of each kind."""

    kind: AtomKind
    name: str
    is_integer: bool  # True only if the value is an integer wherever it is defined

    @classmethod
    def create(cls, kind: AtomKind, *args: Node, name: str = "", is_integer: bool = False) -> Atom:
        key = f"A{kind}{int(is_integer)}{name!r}({','.join(argument.key for argument in args)})"
        return cls._intern(key, args, kind=kind, name=name, is_integer=is_integer)

    def _finish(self) -> None:
        if self.kind == "variable":
            self.variables = frozenset([self])
        elif self.kind in ("sum", "product"):
            index, body, lower, upper = self.args
            self.variables = (body.variables - {index}) | lower.variables | upper.variables
            self.binder_depth += 1

    @cached_property
    def term(self) -> Term:
        return self.args[0] if self.kind == "group" else Term.create({((self, 1),): 1})


class Term(Node):
    """A real-valued expression. Supports +, -, *, / and ** with a rational exponent."""

    coefficients: dict[Monomial, Rational]

    @classmethod
    def create(cls, coefficients: Mapping[Monomial, Rational]) -> Term:
        """Build a term from monomials that are already canonical."""
        charge_work(1 + len(coefficients))
        # Integer coefficients are stored as int, whose arithmetic is much faster than that of Fraction.
        entries = sorted(
            (_get_monomial_key(m), m, c.numerator if c.denominator == 1 else c) for m, c in coefficients.items() if c
        )
        key = "T" + "+".join(f"{c.numerator:x}/{c.denominator:x}{text}" for text, _, c in entries) + ";"
        if (existing := _nodes.get(key)) is not None:
            return existing
        atoms = tuple(dict.fromkeys(atom for _, monomial, _ in entries for atom, _ in monomial))
        return cls._intern(key, atoms, coefficients={monomial: c for _, monomial, c in entries})

    def _finish(self) -> None:
        self.size += len(self.coefficients) - 1

    @property
    def constant(self) -> Fraction | None:
        """The value if the term is a rational constant, else None."""
        return None if self.args else self.constant_part

    @property
    def constant_part(self) -> Fraction:
        return Fraction(self.coefficients.get((), 0))

    @property
    def atom(self) -> Atom | None:
        """The atom if the term is exactly one atom, else None."""
        return self.args[0] if len(self.args) == 1 and self.coefficients == {((self.args[0], 1),): 1} else None

    @cached_property
    def is_integer(self) -> bool:
        return all(
            coefficient.denominator == 1 and all(a.is_integer and e > 0 and e.denominator == 1 for a, e in monomial)
            for monomial, coefficient in self.coefficients.items()
        )

    @cached_property
    def content(self) -> Fraction:
        """The positive rational c such that term / c has coprime integer coefficients."""
        values = self.coefficients.values()
        return Fraction(gcd(*(c.numerator for c in values)) or 1, lcm(*(c.denominator for c in values)))

    @property
    def leading_sign(self) -> int:
        return -1 if next(reversed(self.coefficients.values()), 1) < 0 else 1

    def split_summands(self) -> list[Term]:
        return [Term.create({monomial: coefficient}) for monomial, coefficient in self.coefficients.items()]

    def __add__(self, other: Term | Rational) -> Term:
        return self if other is ZERO or other == 0 else add_terms([self, to_term(other)])

    __radd__ = __add__

    def __neg__(self) -> Term:
        return self * -1

    def __sub__(self, other: Term | Rational) -> Term:
        return self + -other

    def __rsub__(self, other: Rational) -> Term:
        return -self + other

    def __mul__(self, other: Term | Rational) -> Term:
        if other is ONE or other == 1:
            return self
        if not isinstance(other, Term):
            return Term.create({monomial: c * other for monomial, c in self.coefficients.items()})
        if len(self.coefficients) * len(other.coefficients) > _MAX_PRODUCT_SIZE:
            raise WorkLimitError(f"a product expands to more than {_MAX_PRODUCT_SIZE} monomials")
        result: dict[Monomial, Rational] = {}
        for left, left_coefficient in self.coefficients.items():
            charge_work(len(other.coefficients))
            for right, right_coefficient in other.coefficients.items():
                for monomial, scale in _expand_factors(left + right).items():
                    result[monomial] = result.get(monomial, 0) + left_coefficient * right_coefficient * scale
        return Term.create(result)

    __rmul__ = __mul__

    def __truediv__(self, other: Term | Rational) -> Term:
        return self * to_term(other) ** -1

    def __rtruediv__(self, other: Rational) -> Term:
        return self**-1 * other

    def __pow__(self, exponent: Rational) -> Term:
        if exponent == 1:
            return self
        if exponent == 0:
            return ONE
        if self is ZERO:
            return ZERO if exponent > 0 else build_monomial([(Atom.create("group", ZERO), -1)])
        if exponent.denominator != 1:
            return _take_root(self, exponent)
        if len(self.coefficients) == 1:
            [(monomial, coefficient)] = self.coefficients.items()
            return build_monomial((a, e * exponent) for a, e in monomial) * _raise_constant(coefficient, int(exponent))
        if _is_expanded(self, exponent):
            return multiply_terms([self] * int(exponent))
        scale = self.content * self.leading_sign
        return build_monomial([(_create_group(self * (1 / scale)), exponent)]) * _raise_constant(scale, int(exponent))


class Formula(Node):
    """A formula in negation normal form.

    A relation has args (term,) and compares the term with 0. "forall" has args (body, *variables), and occurs only as
    a top-level hypothesis.
    """

    kind: FormulaKind

    @classmethod
    def create(cls, kind: FormulaKind, *args: Node) -> Formula:
        return cls._intern(f"F{kind}({','.join(argument.key for argument in args)})", args, kind=kind)

    def _finish(self) -> None:
        if self.kind == "forall":
            self.variables -= set(self.args[1:])

    @property
    def is_relation(self) -> bool:
        return self.kind in (">=", ">", "==", "!=")

    @property
    def is_inequality(self) -> bool:
        return self.kind in (">=", ">")

    @property
    def term(self) -> Term:
        """The term of a relation."""
        return self.args[0]


def to_term(value: Term | Rational) -> Term:
    return value if isinstance(value, Term) else Term.create({(): value})


def add_terms(terms: Iterable[Term]) -> Term:
    summands = list(terms)
    if len(summands) == 1:
        return summands[0]
    result: dict[Monomial, Rational] = {}
    for term in summands:
        for monomial, coefficient in term.coefficients.items():
            result[monomial] = result.get(monomial, 0) + coefficient
    return Term.create(result)


def multiply_terms(terms: Iterable[Term]) -> Term:
    result = ONE
    for term in terms:
        result = term if result is ONE else result * term
    return result


def build_monomial(factors: Iterable[tuple[Atom, Rational]]) -> Term:
    """Return the product of atom ** exponent over `factors`."""
    return Term.create(_expand_factors(tuple(factors)))


def build_exp(argument: Term) -> Term:
    """Return exp(argument), with exp(c*log(u)) rewritten as u**c for rational c."""
    powers, remainder = [], {}
    for monomial, coefficient in argument.coefficients.items():
        is_logarithm = len(monomial) == 1 and monomial[0][0].kind == "log" and monomial[0][1] == 1
        if is_logarithm and -64 <= coefficient <= 64 and coefficient.denominator <= 12:
            powers.append(monomial[0][0].args[0] ** coefficient)
        else:
            remainder[monomial] = coefficient
    if remainder:
        powers.append(Atom.create("exp", Term.create(remainder)).term)
    return multiply_terms(powers)


def factor_rational(value: Rational) -> list[tuple[int, int]]:
    """Return (base, exponent) pairs whose product is the positive `value`. Bases over 64 bits may be composite."""
    factors: list[tuple[int, int]] = []
    for part, sign in ((value.numerator, 1), (value.denominator, -1)):
        pairs = fmpz(part).factor() if part.bit_length() <= 64 else [(part, 1)]
        factors += [(int(base), sign * exponent) for base, exponent in pairs]
    return factors


def iterate_atoms(*nodes: Node, enter_binders: bool = False) -> Iterator[Atom]:
    """Yield each atom in `nodes` once, inner atoms first. By default, skip the bodies of sums, products and forall."""
    visited: set[Node] = set()

    def visit_node(node: Node) -> Iterator[Atom]:
        if node not in visited:
            visited.add(node)
            kind = None if enter_binders else getattr(node, "kind", None)
            for argument in () if kind == "forall" else node.args[2:] if kind in ("sum", "product") else node.args:
                yield from visit_node(argument)
            if isinstance(node, Atom):
                yield node

    for node in nodes:
        yield from visit_node(node)


def sort_nodes[N: Node](nodes: Iterable[N]) -> list[N]:
    return sorted(nodes, key=lambda node: node.key)


@lru_cache(maxsize=4096)
def _get_monomial_key(monomial: Monomial) -> str:
    return "".join([f"*{atom.key}^{e.numerator:x}/{e.denominator:x}" for atom, e in monomial])


def _is_expanded(base: Term, exponent: Rational) -> bool:
    """Return whether base ** exponent is multiplied out. Larger powers stay as one atom."""
    if exponent.denominator != 1 or not 0 < exponent <= _MAX_EXPANDED_EXPONENT:
        return False
    return exponent <= 2 or comb(len(base.coefficients) + int(exponent) - 1, int(exponent)) <= _MAX_EXPANDED_MONOMIALS


def _create_group(base: Term) -> Atom:
    return Atom.create("group", base, is_integer=base.is_integer)


def _raise_constant(base: Rational, exponent: int) -> Fraction:
    if (max(abs(base.numerator), base.denominator).bit_length() - 1) * abs(exponent) > MAX_CONSTANT_BITS:
        raise WorkLimitError(f"a constant has more than {MAX_CONSTANT_BITS} bits")
    return Fraction(base) ** exponent


@lru_cache(maxsize=4096)
def _expand_factors(factors: Monomial) -> Mapping[Monomial, Rational]:
    """Multiply atom powers: add the exponents, merge exponentials, and expand groups with small natural exponents."""
    exponents: dict[Atom, Rational] = {}
    for atom, exponent in factors:
        exponents[atom] = exponents.get(atom, 0) + exponent
    exponentials = [(atom, exponent) for atom, exponent in exponents.items() if atom.kind == "exp"]
    expansions = []
    if len(exponentials) > 1 or (exponentials and exponentials[0][1] != 1):
        expansions.append(build_exp(add_terms(atom.args[0] * exponents.pop(atom) for atom, _ in exponentials)))
    for atom, exponent in exponents.items():
        if atom.kind == "group" and exponent:
            base = atom.args[0]
            if base.constant and floor(exponent):
                expansions.append(base ** floor(exponent))
                exponents[atom] = exponent - floor(exponent)
            elif _is_expanded(base, exponent):
                expansions.append(base**exponent)
                exponents[atom] = 0
    pairs = [(atom, e.numerator if e.denominator == 1 else e) for atom, e in exponents.items() if e]
    result = {tuple(sorted(pairs, key=lambda pair: pair[0].key)): 1}
    if expansions and pairs:
        expansions.append(Term.create(result))
    return multiply_terms(expansions).coefficients if expansions else result


def _take_root(base: Term, exponent: Rational) -> Term:
    """Return base ** exponent for a fractional exponent. Only factors that are always positive leave the root."""
    factors = [(_create_group(to_term(prime)), count * exponent) for prime, count in factor_rational(base.content)]
    base = base * (1 / base.content)
    if len(base.coefficients) == 1:
        [(monomial, sign)] = base.coefficients.items()
        remainder = []
        for atom, inner in monomial:
            if atom.kind in ("exp", "pi") or (atom.kind == "group" and (atom.args[0].constant or 0) > 0):
                factors.append((atom, inner * exponent))
            else:
                remainder.append((atom, inner))
        # (a**k)**q = a**(k*q) fails only if k is an even integer and a < 0.
        if sign > 0 and len(remainder) <= 1 and all(inner % 2 != 0 for _, inner in remainder):
            return build_monomial(factors + [(atom, inner * exponent) for atom, inner in remainder])
        base = Term.create({tuple(remainder): sign})
    return build_monomial([*factors, (_create_group(base), exponent)])


# Interned directly: importing this module must not depend on the caller's deadline.
ZERO = Term._intern("T;", (), coefficients={})
ONE = Term._intern("T1/1;", (), coefficients={(): 1})
