"""Helpers that the methods of counting misclassified inputs share."""

from flint import fmpq, fmpz

from ctxverify.errors import InputError

COUNTING = "counting the inputs that the predictor misclassifies"


class RiskLimitError(InputError):
    """The count would pass a limit of time or memory."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the exact risk is past its limit: {reason}. Test on fresh examples and use holdout_bound")


def count_subsets(n: int, k: int) -> fmpz:
    """Return the binomial coefficient C(n, k)."""
    return fmpz.bin_uiui(n, k)


def compute_integer_threshold(threshold: fmpq, strict: bool, max_abs_score: int) -> int:
    """Return the least integer score with label 1, clamped to the range from -max_abs_score to max_abs_score + 1."""
    least_score = int(threshold.floor() + 1 if strict else threshold.ceil())
    return min(max(least_score, -max_abs_score), max_abs_score + 1)
