"""The binary floating-point formats that models compute in."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ctxverify.linalg.vector import Array


class FloatFormat(NamedTuple):
    """A binary floating-point format: its significand bits, and the exponent of its smallest normal number."""

    bits: int
    min_exponent: int

    @property
    def unit_roundoff(self) -> float:
        """The largest relative error of rounding to nearest, in the normal range."""
        return 2.0**-self.bits

    @property
    def min_normal(self) -> float:
        return 2.0**self.min_exponent

    @property
    def max_safe_magnitude(self) -> float:
        """The largest power of two. It is about half the largest number, so nothing near it overflows."""
        return 2.0 ** (1 - self.min_exponent)


FORMATS = {
    "float16": FloatFormat(11, -14),
    "bfloat16": FloatFormat(8, -126),
    "float32": FloatFormat(24, -126),
    "float64": FloatFormat(53, -1022),
}


def round_floats(doubles: Array, float_format: FloatFormat) -> Array:
    """Round to nearest, ties to even, as if the format had no largest exponent."""
    last_bit = np.maximum(np.frexp(doubles)[1], float_format.min_exponent + 1) - float_format.bits
    with np.errstate(all="ignore"):
        return np.ldexp(np.rint(np.ldexp(doubles, -last_bit)), last_bit)


def find_narrowest_precision(precisions: Iterable[str | None]) -> str | None:
    """Return the name with the fewest bits, ignoring None. A name that is not in `FORMATS` comes before all others."""
    return min(filter(None, precisions), key=lambda name: FORMATS[name].bits if name in FORMATS else 0, default=None)
