"""Validation of the arguments that the bounds share."""

from typing import NamedTuple

from flint import fmpq

from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.rationals import parse_integer, to_rational

# Decimal exponents. They keep each bisection under a second, and the largest m is enough for the other two limits.
MIN_PROBABILITY_EXPONENT = -100
MIN_SPLIT_DELTA_EXPONENT = MIN_PROBABILITY_EXPONENT + 1  # each of up to ten shares is then within the limit
MAX_DIMENSION_EXPONENT = 140
MAX_EXAMPLE_COUNT_EXPONENT = 400


class ErrorCount(NamedTuple):
    """A predictor misclassified `errors` of `trials` examples."""

    errors: int
    trials: int


def as_probability(value: object, name: str, min_exponent: int = MIN_PROBABILITY_EXPONENT) -> fmpq:
    """Return ε or δ. For a float, return the smaller of its binary and its decimal value, which is safe for both.

    >>> as_probability(0.05, "delta"), as_probability("1e-3", "eps")
    (1/20, 1/1000)
    """
    exact = to_rational(value, name)
    if not 0 < exact < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {quote_value(value)}")
    if exact * 10**-min_exponent < 1:
        raise InputError(f"{name}={quote_value(value)} is below the limit of 1e{min_exponent}")
    return min(exact, to_rational(str(value))) if isinstance(value, float) else exact


def parse_dimension(value: object, name: str = "the VC dimension") -> int:
    return _parse_count(value, name, MAX_DIMENSION_EXPONENT)


def parse_example_count(value: object, name: str = "m") -> int:
    return _parse_count(value, name, MAX_EXAMPLE_COUNT_EXPONENT)


def parse_error_count(errors: object, trials: object) -> ErrorCount:
    count = ErrorCount(parse_example_count(errors, "errors"), parse_example_count(trials, "the number of examples"))
    if count.errors > count.trials:
        raise InputError(f"there cannot be {count.errors:,} errors on {count.trials:,} examples")
    return count


def parse_holdout(holdout: object) -> ErrorCount | None:
    if holdout is None:
        return None
    if not (isinstance(holdout, tuple | list) and len(holdout) == 2):
        raise InputError(f"holdout must be a pair (errors, trials), not {quote_value(holdout)}")
    return parse_error_count(*holdout)


def reject_options(reason: str, **options: object) -> None:
    """Raise InputError if one of `options` is set: a user would assume that the bound accounts for it."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise InputError(f"{name}={quote_value(value)} cannot be combined with {reason}")


def _parse_count(value: object, name: str, max_exponent: int) -> int:
    if (count := parse_integer(value, name)) > 10**max_exponent:
        raise InputError(f"{name} is past the limit of 1e{max_exponent}")
    return count
