"""A bound together with what it assumes, and the outcome of choosing among several."""

import math
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any, Literal

from ctxverify.linalg.display import BriefRepr
from ctxverify.linalg.rationals import rational_to_json


@dataclass(frozen=True, repr=False)
class Bound(BriefRepr):
    """An upper bound that holds under its assumptions, except with probability `delta`.

    Attributes
    ----------
    name : str
        "paper" (proofs/proofs.tex), "consistent learner", "uniform convergence", "Occam" or "hold-out".
    quantity : {"error", "excess error", "examples"}
        What is bounded: the error, the error minus that of the best task, or the examples that a learner needs.
    value : Fraction or int
        The bound.
    delta : Fraction
        The probability that the bound is false.
    assumptions : tuple of str
        The conditions under which it holds.

    Examples
    --------
    >>> import ctxverify as cv
    >>> bound = cv.tightest_bound(holdout=(0, 1)).tightest
    >>> bound.name, bound.value, bound.vacuous
    ('hold-out', Fraction(19, 20), False)
    """

    name: str
    quantity: Literal["error", "excess error", "examples"]
    value: Fraction | int
    delta: Fraction
    assumptions: tuple[str, ...] = field(repr=False)

    @property
    def vacuous(self) -> bool:
        """Whether this bounds an error by 1 or more."""
        return self.quantity != "examples" and self.value >= 1

    def to_json(self) -> dict[str, Any]:
        """Return the bound as JSON values. `value` is exact, and `rounded_up` is a float that is no smaller."""
        numbers: dict[str, Any] = {
            "value": rational_to_json(self.value),
            "delta": rational_to_json(self.delta),
            "vacuous": self.vacuous,
        }
        if self.quantity != "examples":
            numbers["rounded_up"] = round_up_to_float(self.value)
        return {"name": self.name, "quantity": self.quantity, **numbers, "assumptions": list(self.assumptions)}


@dataclass(frozen=True, repr=False)
class Guarantee(BriefRepr):
    """The result of `guarantee` and `tightest_bound`.

    Attributes
    ----------
    tightest : Bound
        The least of the `candidates`.
    paper : Bound or None
        The bound of proofs/proofs.tex, at the whole of `delta`, if it applies.
    delta : Fraction
        The probability that `tightest` is false.
    candidates : list of Bound
        The bounds that apply. Bounds on the error each have a share of `delta`.
    withheld : dict
        By name, the reason why each other bound does not apply.

    Examples
    --------
    >>> import ctxverify as cv
    >>> result = cv.tightest_bound(vc_dimension=3, m=5000, errors=2)
    >>> result.tightest.name, result.withheld["paper"]
    ('uniform convergence', 'the predictor misses 2 of the 5,000 examples')
    """

    tightest: Bound
    paper: Bound | None
    delta: Fraction
    candidates: list[Bound] = field(repr=False)
    withheld: dict[str, str] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """Return what `ctxverify bounds --json` prints."""
        return {
            "tightest": self.tightest.to_json(),
            "paper": self.paper and self.paper.to_json(),
            "delta": rational_to_json(self.delta),
            "candidates": [bound.to_json() for bound in self.candidates],
            "withheld": self.withheld,
        }


def round_up_to_float(value: Fraction | int) -> float:
    """Return the least double that is at least `value`, so that an upper bound stays one."""
    return nearest if (nearest := float(value)) >= value else math.nextafter(nearest, math.inf)


def format_decimal(value: Fraction | int, digits: int = 6, up: bool = True) -> str:
    """Format `value` to `digits` significant digits, rounded up or down.

    >>> format_decimal(Fraction(1, 3)), format_decimal(Fraction(2, 3), 2, up=False)
    ('0.333334', '0.66')
    >>> format_decimal(Fraction(1, 10**30)), format_decimal(1234, 2)
    ('1e-30', '1300')
    """
    context = Context(digits, ROUND_CEILING if up else ROUND_FLOOR)
    rounded = context.normalize(context.divide(value.numerator, value.denominator))
    return format(rounded, "f" if rounded >= 1 else "g")


def format_bound(value: Fraction | int, digits: int = 6) -> str:
    return format_decimal(value, digits) + " (vacuous)" * (value >= 1)
