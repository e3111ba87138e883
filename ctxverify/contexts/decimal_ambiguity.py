"""A decimal in a text file can mean the nearest double or its exact value. No verdict may depend on which."""

from collections.abc import Callable
from typing import Any

from ctxverify.errors import InputError


def reparse_as_decimal[Value](value: Value) -> Value:
    """Return a context or predictor with its file's decimals parsed exactly. Any other value is returned as it is."""
    reader = getattr(value, "decimal_reader", None)
    return reader(None) if reader else value


def run_with_ambiguity_check[Result](
    run: Callable[..., Result],
    get_verdict: Callable[[Result], object],
    *inputs: Any,
    is_robust: Callable[[Result], bool] = lambda _: False,
) -> Result:
    """Return `run(*inputs)`, or raise InputError if parsing the decimals exactly gives another verdict.

    `is_robust` may prove that the verdict is the same either way, which saves the second run.
    """
    result = run(*inputs)
    if not any(getattr(value, "decimal_reader", None) for value in inputs) or is_robust(result):
        return result
    float_verdict = get_verdict(result)
    decimal_verdict = get_verdict(run(*map(reparse_as_decimal, inputs)))
    if float_verdict == decimal_verdict:
        return result
    if isinstance(float_verdict, list) and isinstance(decimal_verdict, list):
        index = next(index for index, verdict in enumerate(float_verdict) if verdict != decimal_verdict[index])
        float_verdict, decimal_verdict = f"{float_verdict[index]} for example {index}", decimal_verdict[index]
    raise InputError(
        f"the verdict depends on how decimals are read: as doubles it is {float_verdict}, and as written it is "
        f"{decimal_verdict}. Choose with --numbers float64 or --numbers decimal (numbers= in Python)"
    )
