"""One number at a time: from users' types to FLINT's rationals, and back to Fractions and text.

Digits pass through FLINT, which has neither Python's limit of 4,300 nor its quadratic cost.
"""

import math
import numbers
import re
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from ctxverify.errors import InputError, quote_value

MAX_DIGITS = 10_000_000
MAX_EXPONENT = 10_000
_MAX_BINARY_EXPONENT = math.ceil((MAX_EXPONENT + 1) * math.log2(10))
MAX_DISPLAY_BITS = 70  # a longer number is displayed as a decimal
_DISPLAY_DIGITS = 6
_DISPLAY_CONTEXT = Context(prec=_DISPLAY_DIGITS, Emax=10**9, Emin=-(10**9))
FLOAT64_BITS = 53  # of the significand

_RATIO = re.compile(r"([+-]?)([0-9]+)(?: */ *([0-9]+))?")
_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([+-]?)([0-9]+))?")


def to_rational(value: Any, name: str | None = None) -> fmpq:
    """Return the exact value of a number of any supported type. A float means its binary value.

    >>> to_rational("1e-2"), to_rational(0.5), to_rational("6/4")
    (1/100, 1/2, 3/2)
    """
    try:
        return _convert_number(value)
    except InputError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from None


def _convert_number(value: Any) -> fmpq:
    if isinstance(value, str):
        return _parse_number(value)
    if isinstance(value, int | fmpz | fmpq):
        return fmpq(value)
    if isinstance(value, Decimal):
        return _parse_number(str(value))
    if isinstance(value, numbers.Rational):  # int() first: numpy's integers overflow
        return fmpq(int(value.numerator), int(value.denominator))
    # mpmath's constants, such as pi, are callable. They have no fixed binary value.
    if hasattr(value, "_mpf_") and not callable(value):
        return _convert_multiprecision_float(value)
    if hasattr(value, "as_integer_ratio") and not callable(value):
        try:
            return fmpq(*map(int, value.as_integer_ratio()))
        except ValueError, OverflowError:
            raise InputError(f"{value} is not a finite number") from None
    if getattr(value, "shape", None) == ():
        if getattr(value, "mask", False):  # item() would return the data under the mask
            raise InputError("a masked value is a missing entry, not a number")
        if type(item := value.item()) is not type(value):
            return _convert_number(item)
    raise InputError(f"{quote_value(value)} is not a number")


def _convert_multiprecision_float(value: Any) -> fmpq:
    """Return the exact binary value of a `sympy.Float` or an `mpmath.mpf`."""
    is_negative, mantissa, exponent, bit_count = map(int, value._mpf_)
    if mantissa == 0 and exponent != 0:  # mpmath's encoding of infinities and NaN
        raise InputError(f"{value} is not a finite number")
    if abs(exponent + bit_count) > _MAX_BINARY_EXPONENT:
        raise InputError(f"a {type(value).__name__} has an exponent past the limit of ±{MAX_EXPONENT:,}")
    magnitude = mantissa * fmpq(2) ** exponent
    return -magnitude if is_negative else magnitude


def _parse_number(text: str) -> fmpq:
    if len(text) > MAX_DIGITS:
        raise InputError(f"a number has more than the limit of {MAX_DIGITS:,} digits")
    if match := _RATIO.fullmatch(text.strip()):
        sign, numerator, denominator = match.groups("1")
        if not denominator.strip("0"):
            raise InputError(f"{quote_value(text)} has a zero denominator")
        value = fmpq(fmpz(numerator), fmpz(denominator))
    elif match := _DECIMAL.fullmatch(text.strip()):
        sign, integer_digits, decimals, exponent_sign, digits = match.groups("")
        exponent = int(digits.lstrip("0")[:9] or 0)
        if exponent > MAX_EXPONENT:
            raise InputError(f"{quote_value(text)} has an exponent past the limit of ±{MAX_EXPONENT:,}")
        signed_exponent = -exponent if exponent_sign == "-" else exponent
        value = fmpz(integer_digits + decimals) * fmpq(10) ** (signed_exponent - len(decimals))
    else:
        raise InputError(f"{quote_value(text)} is not a finite number")
    return -value if sign == "-" else value


def parse_integer(value: Any, name: str, minimum: int = 0, maximum: int | None = None) -> int:
    """Return `value` as an int from `minimum` to `maximum`, or raise InputError."""
    if isinstance(value, numbers.Integral) and minimum <= int(value) <= (math.inf if maximum is None else maximum):
        return int(value)
    expected_range = f"{minimum:,} or more" if maximum is None else f"from {minimum:,} to {maximum:,}"
    raise InputError(f"{name} must be a whole number {expected_range}, not {quote_value(value)}")


@numbers.Rational.register
class _LowestTerms(NamedTuple):
    """Fraction() trusts a Rational to be in lowest terms, and so skips Python's quadratic gcd."""

    numerator: int
    denominator: int


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(_LowestTerms(int(value.p), int(value.q)))  # type: ignore[call-overload]


def rational_to_json(value: Any) -> int | str:
    """Return a JSON integer if every JSON reader keeps it exact, and otherwise the string "p" or "p/q"."""
    exact = _convert_number(value)
    return int(exact.p) if exact.q == 1 and exact.height_bits() <= FLOAT64_BITS else str(exact)


def float_to_json(value: float) -> int | str:
    """Return `rational_to_json` of a finite float, ten times as fast."""
    numerator, denominator = value.as_integer_ratio()
    if denominator > 1:
        return f"{numerator}/{denominator}"
    return numerator if abs(numerator) < 2**FLOAT64_BITS else str(numerator)


def format_rational(value: Any, bits: int = MAX_DISPLAY_BITS) -> str:
    """Return "p/q" if both have at most `bits` bits, and otherwise "≈" and six significant digits."""
    exact = _convert_number(value)
    if exact.height_bits() <= bits:
        return str(exact)
    exponent = int((exact.p.bit_length() - exact.q.bit_length()) * math.log10(2)) - 2 * _DISPLAY_DIGITS
    leading_digits = int((exact / fmpq(10) ** exponent).floor())
    return f"≈{_DISPLAY_CONTEXT.scaleb(Decimal(leading_digits), exponent):g}"


def round_to_float(numerator: int, denominator: int = 1) -> float:
    """Return the correctly rounded quotient, or an infinity on overflow."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf
