"""The result of `prove`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import sympy
from flint import arb

from ctxverify._util.ball_precision import use_ball_precision
from ctxverify.errors import Undecided
from ctxverify.prover.goals import Derivation
from ctxverify.prover.numerics.evaluation import to_fmpq
from ctxverify.prover.symbolic.printing import format_rational

type Status = Literal["proved", "refuted", "undecided"]


@dataclass(frozen=True, repr=False)
class ProofResult:
    """Whether a claim was proved or refuted, with the evidence. `str` gives a readable report.

    Attributes
    ----------
    status : {"proved", "refuted", "undecided"}
    claim : sympy.Basic
    assumptions : tuple of sympy.Basic
    derivation : Derivation or None
        The proof tree, if the claim is proved.
    counterexample : dict or None
        If the claim is refuted, a `Fraction` for each symbol and for each relevant entry of a sequence. A symbol that
        an equation among the assumptions determines is left out if its value is irrational.
    sides : tuple of two values, or None
        The left and right side of a refuted relation at the counterexample: a `Fraction` where the value is known to
        be rational, and otherwise a `flint.arb` ball that contains it.
    reason : str or None
        Why the claim is undecided.
    undefined_at : dict or None
        A point at which the claim or an assumption is undefined, if that is the reason.

    Raises
    ------
    Undecided
        From `bool(result)`, if the claim is undecided. It then neither passes a test nor refutes a false variant.

    Examples
    --------
    >>> import sympy
    >>> import ctxverify as cv
    >>> x = sympy.Symbol("x")
    >>> result = cv.prove(x**2 >= x)
    >>> result.status, result.counterexample, result.sides
    ('refuted', {x: Fraction(1, 2)}, (Fraction(1, 4), Fraction(1, 2)))
    """

    status: Status
    claim: Any
    assumptions: tuple[Any, ...]
    derivation: Derivation | None = None
    counterexample: dict[Any, Fraction] | None = None
    sides: tuple[Any, Any] | None = None
    reason: str | None = None
    undefined_at: dict[Any, Fraction] | None = None

    def __bool__(self) -> bool:
        if self.status == "undecided":
            raise Undecided(f"{format_expression(self.claim)} is undecided: {self.reason}")
        return self.status == "proved"

    def __str__(self) -> str:
        lines = [self._summarize()]
        if self.claim is sympy.true or self.claim is sympy.false:
            lines.append("sympy evaluated the claim when it was built: pass evaluate=False to check the original")
        elif self.derivation is not None:
            lines.append(str(self.derivation))
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<ProofResult {self._summarize()}>"

    def _summarize(self) -> str:
        if self.status == "proved":
            return f"proved: {format_expression(self.claim)}"
        if self.status == "undecided":
            return f"undecided: {self.reason}"
        text = f"refuted: {format_expression(self.claim)} is false" + (
            f" at {format_point(self.counterexample)}" if self.counterexample else ""
        )
        if self.sides is not None:
            left, right = _format_sides(*self.sides)
            text += f", where the left side is {left} and the right side is {right}"
        return text


def format_expression(expression: Any, printer: Callable[..., str] = sympy.sstr) -> str:
    """Print a sympy object without evaluating it.

    sympy's printers evaluate constant subexpressions in order to sort terms, which can fail or take unbounded time.
    """
    nodes = sympy.preorder_traversal(expression) if isinstance(expression, sympy.Basic) else ()
    has_constants = any(node.args and node.is_number for node in nodes)
    try:
        return printer(expression, order="none" if has_constants else None)
    except ValueError:  # Python does not print an int of over 4,300 digits
        return "(an expression with a very long number)"


def format_point(point: Mapping[Any, Fraction]) -> str:
    return ", ".join(f"{symbol} = {format_rational(value)}" for symbol, value in point.items())


def _format_sides(left: Any, right: Any) -> tuple[str, str]:
    """Format both values, with enough digits to tell them apart."""
    for digit_count in (6, 12, 24, 48):
        texts = _format_value(left, digit_count), _format_value(right, digit_count)
        if _format_decimal(left, digit_count) != _format_decimal(right, digit_count):
            return texts
    return _format_value(left, 6), _format_value(right, 6)


def _format_value(value: Any, digit_count: int) -> str:
    if isinstance(value, Fraction) and len(text := format_rational(value)) <= 24:
        return text
    return f"about {_format_decimal(value, digit_count)}"


def _format_decimal(value: Any, digit_count: int) -> str:
    with use_ball_precision(256):
        return arb(to_fmpq(value) if isinstance(value, Fraction) else value).str(digit_count, radius=False)
