"""Validates the arguments of `prove`, and translates them to a `Problem`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from ctxverify._util.proof_events import ProofEvent
from ctxverify.errors import InputError, quote_value
from ctxverify.prover.results import ProofResult, format_expression
from ctxverify.prover.symbolic.formulas import conjoin, get_conjuncts
from ctxverify.prover.symbolic.printing import format_rational
from ctxverify.prover.symbolic.terms import Atom, Formula, Term
from ctxverify.prover.translation import (
    Obligation,
    Translator,
    conjoin_translated,
    get_declared_assumptions,
    satisfies_untranslated_assumptions,
)

MAX_NESTING_DEPTH = 60


@dataclass(frozen=True)
class _Notation:
    """How a statement is printed in a `ProofEvent`."""

    printer: Callable[..., str]
    declaration: str
    universal: str
    given: str
    separator: str


_TEXT = _Notation(sympy.sstr, "{name} {facts}", "for all {names}: {formula}", ", given ", "; ")
_LATEX = _Notation(
    sympy.latex, r"{name} \text{{ {facts}}}", r"\forall {names}\colon {formula}", r"\quad\text{given}\quad ", r";\ "
)


@dataclass(frozen=True)
class Statement:
    """The validated sympy input. Each entry of `universals` is (quantified symbols, formula)."""

    claim: Any
    assumptions: tuple[Any, ...]
    universals: tuple[tuple[tuple[Any, ...], Any], ...]

    @classmethod
    def parse(cls, claim: object, assumptions: object, for_all: object) -> Statement:
        if for_all is not None and not isinstance(for_all, Mapping):
            raise InputError(f"for_all must map a symbol to its assumptions, got {quote_value(for_all)}")
        universals = []
        for key, formulas in (for_all or {}).items():
            symbols = key if isinstance(key, tuple) else (key,)
            if not all(isinstance(symbol, sympy.Symbol | sympy.Idx) for symbol in symbols):
                raise InputError(
                    f"each key of for_all must be a sympy Symbol or a tuple of them, got {quote_value(key)}"
                )
            universals += [(symbols, formula) for formula in _parse_formulas(formulas, f"for_all[{key}]")]
        return cls(_parse_formula(claim, "claim"), _parse_formulas(assumptions, "assumptions"), tuple(universals))

    def build_event(self, result: ProofResult) -> ProofEvent:
        counterexample = tuple(
            (str(key), format_rational(value)) for key, value in (result.counterexample or {}).items()
        )
        return ProofEvent(result.status, self._format(_TEXT), self._format(_LATEX), counterexample)

    def _format(self, notation: _Notation) -> str:
        printer = partial(format_expression, printer=notation.printer)
        formulas = [self.claim, *self.assumptions, *(formula for _, formula in self.universals)]
        symbols = {
            symbol
            for formula in formulas
            for symbol in formula.free_symbols
            if isinstance(symbol, sympy.Symbol | sympy.Idx)
        }
        symbols |= {entry.func for formula in formulas for entry in formula.atoms(sympy.core.function.AppliedUndef)}
        premises = [
            notation.declaration.format(name=printer(symbol), facts=facts)
            for symbol in sorted(symbols, key=str)
            if (facts := _describe_assumptions(symbol))
        ]
        premises += map(printer, self.assumptions)
        premises += [
            notation.universal.format(names=", ".join(map(printer, s)), formula=printer(f)) for s, f in self.universals
        ]
        return printer(self.claim) + (notation.given + notation.separator.join(premises) if premises else "")


@dataclass(frozen=True)
class Premise:
    """A hypothesis, and the conditions under which it is defined."""

    formula: Formula
    obligations: list[Obligation]


class Problem:
    """A translated statement. A premise's obligations may be proved from the declarations and the earlier premises."""

    def __init__(self, statement: Statement) -> None:
        self.translator = translator = Translator()
        self.claim, self.obligations = translator.translate_formula(statement.claim, {})
        self.sides: list[Term] = []
        if isinstance(statement.claim, Relational):
            self.sides = [translator.translate_term(side, {})[0] for side in statement.claim.args]
        assumed = Premise(*conjoin_translated([translator.translate_formula(a, {}) for a in statement.assumptions]))
        universals = [Premise(*translator.translate_universal(*universal)) for universal in statement.universals]
        self.premises = [
            *(u for u in universals if not u.obligations),
            assumed,
            *(u for u in universals if u.obligations),
        ]

    @property
    def hypotheses(self) -> tuple[Formula, ...]:
        return get_conjuncts(conjoin([*self.translator.declarations, *(premise.formula for premise in self.premises)]))

    @property
    def variables(self) -> frozenset[Atom]:
        return frozenset(self.translator.variables.values())

    def is_admissible(self, assignment: Mapping[Atom, Term]) -> bool:
        """Check the declared assumptions that have no translation, such as prime."""
        heads = {atom: self._get_symbol(atom) for atom in assignment}
        return all(
            head is None or satisfies_untranslated_assumptions(head, assignment[a].constant)
            for a, head in heads.items()
        )

    def convert_assignment(self, assignment: Mapping[Atom, Fraction]) -> dict[Any, Fraction]:
        """Key the values by sympy objects: the symbols by name, and then the sequence entries by index."""
        point = {}
        for atom in sorted(assignment, key=lambda a: (len(a.args), a.name, [term.constant_part for term in a.args])):
            head = self._get_symbol(atom)
            if atom.kind == "application":
                indices = tuple(sympy.Rational(*term.constant_part.as_integer_ratio()) for term in atom.args)
                head = head[indices] if isinstance(head, sympy.IndexedBase) else head(*indices)
            point[sympy.Symbol(atom.name.lstrip("@")) if head is None else head] = assignment[atom]
        return point

    def _get_symbol(self, atom: Atom) -> Any:
        if atom.kind == "application":
            return self.translator.sequences[atom.name]
        return next((symbol for symbol, variable in self.translator.variables.items() if variable is atom), None)


def _describe_assumptions(symbol: Any) -> str:
    """Return a short list of assumptions that implies all of the symbol's own, given that it is real."""
    facts = get_declared_assumptions(symbol)
    chosen = {"real": True}
    preferred = ["zero", "prime", "positive", "negative", "nonnegative", "nonpositive", "even", "odd", "integer"]
    ordered = [name for name in preferred if facts.get(name)] + sorted(facts, key=lambda n: (not facts[n], len(n), n))
    for name in ordered:
        if name not in sympy.Symbol("_", **chosen).assumptions0:
            chosen[name] = facts[name]
    return " ".join(name if value else f"not {name}" for name, value in chosen.items() if name != "real")


def _parse_formulas(formulas: object, name: str) -> tuple[Any, ...]:
    if isinstance(formulas, sympy.Tuple | sympy.FiniteSet):
        formulas = formulas.args
    if isinstance(formulas, str | sympy.Basic) or not isinstance(formulas, Iterable):
        return (_parse_formula(formulas, name),)
    return tuple(_parse_formula(formula, f"{name}[{index}]") for index, formula in enumerate(formulas))


def _parse_formula(formula: object, name: str) -> Any:
    if isinstance(formula, bool):
        raise InputError(
            f"{name} is the Python bool {formula}. On sympy expressions == and != compare the expression trees: "
            "write sympy.Eq(a, b) or sympy.Ne(a, b). To compare two Python numbers, write sympy.Le(a, b) or the like"
        )
    if not isinstance(formula, Boolean) or isinstance(formula, sympy.Symbol):
        raise InputError(
            f"{name} must be a sympy relation, such as x <= y or sympy.Eq(x, y), got {quote_value(formula)}"
        )
    level = {formula}
    for _ in range(MAX_NESTING_DEPTH):
        for number in level:
            if isinstance(number, sympy.Float):
                text = repr(float(number))
                raise InputError(
                    f"{name} contains the float {text}, which is not exact: write sympy.Rational({text!r}), "
                    "or sympy.Rational(p, q) for a quotient p / q of Python integers"
                )
        level = {operand for node in level for operand in node.args}
        if not level:
            return formula
    raise InputError(f"{name} is nested more than {MAX_NESTING_DEPTH} levels deep")
