"""Floating-point weights: rounding to a format, and where its arithmetic can differ from exact arithmetic.

The error bound is the usual one for inner products (Higham, Accuracy and Stability of Numerical Algorithms, 3.1).
"""

import math
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.matrix import hstack
from ctxverify.linalg.product import compute_signs
from ctxverify.linalg.rationals import round_to_float
from ctxverify.linalg.vector import Array, Vector
from ctxverify.predictors.formats import FORMATS as FORMATS
from ctxverify.predictors.formats import round_floats
from ctxverify.predictors.linear import LinearRule
from ctxverify.predictors.network_evaluation import NetworkEvaluation

EXACT = "exact"

# An input is cast, multiplied, goes through at most n + 1 additions, and the total may be cast: n + 4 roundings.
_ROUNDINGS_BESIDES_COLUMNS = 4
_SINGLE = FORMATS["float32"]
_ONE = Vector.from_rationals([fmpq(1)])


def parse_dtype(dtype: object) -> str | None:
    """Return the key in `FORMATS` for a name, a numpy dtype or a PyTorch dtype. None and "exact" pass through."""
    if dtype is None:
        return None
    name = "float64" if dtype is float else getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
    if name not in (*FORMATS, EXACT):
        raise InputError(f"dtype={quote_value(dtype)} is not one of {', '.join(FORMATS)} or {EXACT}")
    return name


def round_to_format(values: Vector, precision: str) -> Vector:
    """Round to the nearest numbers of a format. Raise OverflowError if one is out of its range."""
    rounded = round_floats(values.to_floats(), FORMATS[precision])
    if not np.isfinite(rounded).all() or (np.frexp(rounded)[1] > 2 - FORMATS[precision].min_exponent).any():
        raise OverflowError(f"a weight is out of the range of {precision}")
    return Vector.from_array(rounded)


def is_representable(values: Vector, precision: str) -> bool:
    """Return whether every value is a number of the format."""
    try:
        return not (round_to_format(values, precision) - values).numerators.any()
    except OverflowError:
        return False


def get_parameters(rule: LinearRule) -> Vector:
    """Return the weights followed by the bias."""
    return Vector.concatenate(rule.weights, Vector.from_rationals([rule.bias]))


@dataclass(frozen=True)
class RoundingErrorModel:
    """A score computed as a sum of terms whose absolute values total at most ⟨magnitudes, |x|⟩ + constant.

    Attributes
    ----------
    precision
        The key in `FORMATS` of the arithmetic.
    rounding_count
        The most roundings that any term goes through.
    growth_factor
        At least 1. Bounds the factor by which an intermediate result is multiplied later.
    quantum
        A power of two that divides every coefficient and constant of the sum, or None if none is known.
    has_tie_rule
        False if the model does not say which label a score equal to the threshold gets.
    extra_underflow_count
        Operations that can underflow although `rounding_count` omits them.
    """

    precision: str
    magnitudes: Vector
    constant: fmpq
    rounding_count: int
    growth_factor: fmpq
    quantum: fmpq | None = None
    has_tie_rule: bool = True
    extra_underflow_count: int = 0

    @property
    def is_bounded(self) -> bool:
        """Whether the format has enough bits for the bound to hold."""
        return self.rounding_count < 1 << FORMATS[self.precision].bits

    @property
    def relative_error(self) -> fmpq:
        """k roundings of relative size u, in any order, change a term by a factor within ku / (1 - ku) of 1."""
        return fmpq(self.rounding_count, (1 << FORMATS[self.precision].bits) - self.rounding_count)

    def _compute_error_bound(self) -> tuple[Vector, fmpq]:
        """Return (slopes, intercept) such that the error of a score is at most ⟨slopes, |x|⟩ + intercept.

        An underflow, even if flushed to zero, loses at most the smallest normal number, times its later factors.
        """
        relative = self.relative_error
        underflow = (1 + relative) * self.growth_factor * fmpq(2) ** FORMATS[self.precision].min_exponent
        slopes = self.magnitudes * relative + _ONE * underflow
        underflow_count = 4 * (self.rounding_count + self.extra_underflow_count)
        intercept = relative * self.constant + underflow * (self.magnitudes.norm_l1() + underflow_count)
        return slopes, intercept

    def estimate_errors(self, rule: LinearRule) -> Array:
        """Return the error bound of each example in doubles, times the design's scale. It decides nothing."""
        slopes, intercept = self._compute_error_bound()
        with np.errstate(all="ignore"):
            variable = rule.design.matrix.absolute().multiply_floats(slopes.to_floats())
        return variable + round_to_float(int(intercept.p) * rule.design.scale, int(intercept.q))

    def find_fragile(self, rule: LinearRule) -> list[int]:
        """Return the examples on which floating-point arithmetic is not proved to give the exact label."""
        matrix, offsets, scale = rule.design.matrix, rule.design.offsets, rule.design.scale
        if not self.is_bounded:
            return list(range(matrix.shape[0]))
        absolute, no_offsets = matrix.absolute(), np.zeros_like(offsets)
        bits, min_exponent = FORMATS[self.precision]

        def compare_total(magnitudes: Vector, limit: fmpq) -> Array:
            return compute_signs(absolute, magnitudes, no_offsets, (self.constant - limit) * scale)

        slopes, intercept = self._compute_error_bound()
        both, shift = hstack(matrix, absolute), rule.bias - rule.threshold
        is_safe = (
            compute_signs(both, Vector.concatenate(rule.weights, -slopes), offsets, (shift - intercept) * scale) > 0
        )
        is_safe |= (
            compute_signs(both, Vector.concatenate(rule.weights, slopes), offsets, (shift + intercept) * scale) < 0
        )

        if not is_safe.all():
            # Nothing rounds if all terms are 0, or all partial sums are multiples of the quantum that fit the format.
            is_exact = compare_total(self.magnitudes, fmpq(0)) == 0
            if self.quantum and matrix.is_integer and self.quantum / scale >= fmpq(2) ** min_exponent:
                is_exact |= compare_total(self.magnitudes, self.quantum * 2**bits / scale) <= 0
            is_safe |= is_exact & (self.has_tie_rule | (rule.margin_signs != 0))

        overflow_limit = fmpq(2) ** (1 - min_exponent) / (1 + self.relative_error)
        is_safe &= compare_total(self.magnitudes + _ONE, overflow_limit) < 0
        return np.flatnonzero(~is_safe).tolist()


@dataclass(frozen=True)
class FloatArithmetic:
    """How a model stores its parameters (the weights, then the bias) and computes a score from them.

    Attributes
    ----------
    precision
        The key in `FORMATS` of the stored parameters.
    compute_precision
        The format of the arithmetic if it is another, as under autocast.
    baseline
        For a model with two outputs, the parameters of the first. The second has `baseline + parameters`.
    extra_rounding_count
        Roundings beyond those of one inner product.
    growth_factor, has_tie_rule
        As in `RoundingErrorModel`.
    has_wide_accumulator
        As in `NetworkArithmetic`.
    """

    precision: str
    compute_precision: str | None = None
    baseline: Vector | None = None
    extra_rounding_count: int = 0
    growth_factor: int = 1
    has_tie_rule: bool = True
    has_wide_accumulator: bool = False

    def round_parameters(self, parameters: Vector) -> Vector:
        """Return the nearest parameters that the model can store. Raise OverflowError if there are none."""
        if self.baseline is None:
            return round_to_format(parameters, self.precision)
        return round_to_format(self.baseline + parameters, self.precision) - self.baseline

    def build_error_model(self, rule: LinearRule) -> RoundingErrorModel:
        """Return the error model of this arithmetic with the parameters of `rule`."""
        parameters = get_parameters(rule)
        summands = [parameters] if self.baseline is None else [self.baseline, self.baseline + parameters]
        if rule.design.offsets.any():  # c(x) = r - 2 is one more term, of magnitude at most ⟨1, |x|⟩ + 2
            summands.append(Vector.from_array(np.append(np.ones(len(rule.weights), dtype=int), 2)))
        magnitudes = sum(map(abs, summands), Vector.zeros(len(parameters)))
        coefficients = Vector.concatenate(*summands, Vector.from_rationals([rule.threshold]))
        precision = self.compute_precision or self.precision
        float_format, accumulation_count, extra_underflow_count = FORMATS[precision], len(rule.weights), 0
        if self.has_wide_accumulator and float_format.bits < _SINGLE.bits:
            # Express the float32 additions, which may truncate, as a number of roundings in the narrow format.
            addition_count = accumulation_count + _ROUNDINGS_BESIDES_COLUMNS
            accumulation_count = math.ceil(2 * addition_count * _SINGLE.unit_roundoff / float_format.unit_roundoff)
            extra_underflow_count = math.ceil(addition_count * _SINGLE.min_normal / float_format.min_normal)
        rounding_count = accumulation_count + _ROUNDINGS_BESIDES_COLUMNS + self.extra_rounding_count
        if self.compute_precision and np.abs(coefficients.to_floats()).max() > float_format.max_safe_magnitude:
            rounding_count = 1 << FORMATS[precision].bits  # the cast of a weight may overflow, so no bound holds
        return RoundingErrorModel(
            precision,
            magnitudes=magnitudes[:-1],
            constant=magnitudes.get_entry(-1) + abs(rule.threshold),
            rounding_count=rounding_count,
            growth_factor=fmpq(self.growth_factor),
            quantum=None if self.extra_rounding_count else _find_quantum(coefficients),
            has_tie_rule=self.has_tie_rule,
            extra_underflow_count=extra_underflow_count,
        )


def _find_quantum(values: Vector) -> fmpq | None:
    """Return the largest power of two of which all values are integer multiples, or None if there is none."""
    values = values.to_lowest_terms()
    union = int(np.bitwise_or.reduce(np.abs(values.numerators)))
    if values.denominator.bit_count() != 1 or not union:
        return None
    return fmpq(union & -union, values.denominator)


@dataclass(frozen=True)
class FragilityAnalysis:
    """What is needed to find a model's fragile examples later, without the model.

    `precision` is None for exact weights. `error_model` is None for those and for an unknown format.
    `as_network` is the same model for a second analysis, which is tighter in 16-bit formats.
    """

    precision: str | None
    error_model: RoundingErrorModel | None
    rule: LinearRule
    as_network: NetworkEvaluation | None = None

    def find_fragile(self) -> list[int] | None:
        """Return the examples whose label rounding could change, or None if the format is unknown."""
        if self.error_model is None:
            return [] if self.precision is None else None
        fragile = self.error_model.find_fragile(self.rule)
        return self.as_network.find_fragile(np.array(fragile)) if self.as_network and fragile else fragile
