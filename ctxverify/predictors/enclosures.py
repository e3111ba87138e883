"""Proved bounds on the rounding errors of a forward pass, in midpoint-radius interval arithmetic.

The midpoint is our own float64 forward pass. The radius covers the exact value and, if a `NetworkArithmetic` is given,
also the value that the user's model computes. Sums are bounded as in Higham, Accuracy and Stability of Numerical
Algorithms, 3.1, which holds for any order of summation. An overflow gives an infinite or NaN radius, which proves
nothing, because every test is a strict comparison. Callers suppress numpy's warnings about those.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ctxverify.linalg.vector import Array
from ctxverify.predictors.decisions import Decision, Threshold
from ctxverify.predictors.formats import FORMATS, FloatFormat, round_floats
from ctxverify.predictors.layers import Affine, Featurewise, Layer, Rectifier

type OutputFunction = Literal["sigmoid", "softmax", "log-softmax"]

_DOUBLE = FORMATS["float64"]
_SINGLE = FORMATS["float32"]
# Radii are computed in float64 too. This factor covers their own rounding, for sums of up to 2^30 terms.
_RADIUS_INFLATION = 1 + 2.0**-20
# Stands for every underflow in float64. It is far above 2^-1022 so that no product of radii is a slow subnormal.
_UNDERFLOW = 2.0**-500
_MAX_FILTERED_MAGNITUDE = 2.0**1000
# A scaler casts its two parameters and applies two operations, and the result may be cast.
_FEATUREWISE_ROUNDING_COUNT = 5
# The error that is allowed to a library's exp, log and division together, in units of its working precision.
_OUTPUT_FUNCTION_ROUNDING_COUNT = 16


@dataclass(frozen=True)
class NetworkArithmetic:
    """How a model computes its forward pass.

    Attributes
    ----------
    precision
        The format of its activations, to which it also casts inputs and parameters. It need not be in `FORMATS`.
    has_wide_accumulator
        Whether a 16-bit inner product is summed in float32, and rounded to `precision` only before and after the bias.
    matmul_rounding_count
        Further roundings of each term of a matrix product, as with TF32.
    output_function
        A monotone function that the model applies to its scores. Its rounding can create ties that the scores lack.
    """

    precision: str
    has_wide_accumulator: bool = False
    matmul_rounding_count: int = 0
    output_function: OutputFunction | None = None

    @property
    def format(self) -> FloatFormat:
        return FORMATS[self.precision]

    @property
    def accumulator(self) -> FloatFormat:
        return _SINGLE if self.has_wide_accumulator and self.format.bits < _SINGLE.bits else self.format


class Enclosure(NamedTuple):
    """The intervals midpoint ± radius, with one row for each example."""

    midpoint: Array
    radius: Array

    @property
    def magnitude(self) -> Array:
        return np.abs(self.midpoint) + self.radius


def bound_float_error(layers: Sequence[Layer], max_input: float) -> float:
    """Return one bound on the error of every float64 score, for inputs of absolute value at most `max_input`.

    It needs no pass over the data. It allows for the rounding of each input and parameter to float64.
    """
    magnitude = max_input + _UNDERFLOW
    error = magnitude * _DOUBLE.unit_roundoff + _UNDERFLOW
    for layer in layers:
        gain, offset, term_count = layer.compute_norms()
        magnitude = (gain + _UNDERFLOW) * magnitude + offset
        error = (gain + _UNDERFLOW) * error + _compute_relative_error(term_count + 2, _DOUBLE) * magnitude
        error = (error + term_count * _UNDERFLOW * (magnitude + 1)) * _RADIUS_INFLATION
        magnitude = (magnitude + error) * _RADIUS_INFLATION
        if not magnitude < _MAX_FILTERED_MAGNITUDE:
            return math.inf
    return error


def enclose_scores(layers: Sequence[Layer], inputs: Array, arithmetic: NetworkArithmetic | None) -> Enclosure:
    """Return an enclosure of the scores. `inputs` are the doubles nearest to the exact inputs."""
    radius = np.abs(inputs) * _DOUBLE.unit_roundoff + _UNDERFLOW
    values = Enclosure(inputs, radius + _bound_cast_error(inputs, arithmetic.format) if arithmetic else radius)
    for layer in layers:
        midpoint = layer.apply_in_float(values.midpoint)
        match layer:
            case Affine():
                radius = _bound_affine_error(layer, values, midpoint, arithmetic)
            case Featurewise():
                radius = _bound_featurewise_error(layer, values, arithmetic)
            case Rectifier():
                radius = _bound_rectifier_error(layer, values, arithmetic)
        values = Enclosure(midpoint, radius * _RADIUS_INFLATION + _UNDERFLOW)
    return values


def find_certain_classes(decision: Decision, scores: Enclosure, arithmetic: NetworkArithmetic | None = None) -> Array:
    """Return the index of the class that wins everywhere in each example's enclosure, or -1 if none is proved to."""
    midpoint = decision.compute_class_scores(scores.midpoint)
    radius = np.broadcast_to(scores.radius, scores.midpoint.shape)
    if isinstance(decision, Threshold):
        cast_error = _bound_cast_error(midpoint[:, :1], arithmetic.format if arithmetic else _DOUBLE)
        radius = np.hstack([cast_error + _UNDERFLOW, radius])
    # The last term covers the rounding of the threshold to float64, and that of midpoint ± radius.
    radius = radius * _RADIUS_INFLATION + 4 * _DOUBLE.unit_roundoff * np.abs(midpoint)
    rows, winners = np.arange(len(midpoint)), midpoint.argmax(axis=1)
    winner_lower, upper = (midpoint - radius)[rows, winners], midpoint + radius
    upper[rows, winners] = -np.inf
    rival_upper = upper.max(axis=1)
    is_certain = winner_lower > rival_upper
    if arithmetic and arithmetic.output_function:
        is_certain &= _is_order_preserved(winner_lower, rival_upper, len(decision.classes), arithmetic)
    return np.where(is_certain, winners, -1)


def _compute_relative_error(rounding_count: int, float_format: FloatFormat) -> float:
    """k roundings of relative size u change a term by a factor within ku / (1 - ku) of 1, if ku < 1."""
    total = rounding_count * float_format.unit_roundoff
    return total / (1 - total) if total < 1 else math.inf


def _bound_cast_error(values: Array, float_format: FloatFormat) -> Array:
    """Return how far a cast can move each double. It may round through float32, and may flush subnormal numbers."""
    if float_format == _DOUBLE:
        return np.zeros_like(values)  # a flushed double is within _UNDERFLOW
    magnitude, error = np.abs(values), np.abs(round_floats(values, float_format) - values)
    error += (error > 0) * (2 * _SINGLE.unit_roundoff * magnitude)
    error = np.where(magnitude < float_format.min_normal, np.maximum(error, magnitude), error)
    return _flag_overflow(error, magnitude, float_format)


def _flag_overflow(radius: Array, magnitude: Array, float_format: FloatFormat) -> Array:
    return np.where(magnitude < float_format.max_safe_magnitude, radius, np.inf)


def _bound_affine_error(
    layer: Affine, inputs: Enclosure, midpoint: Array, arithmetic: NetworkArithmetic | None
) -> Array:
    input_magnitude, weights = inputs.magnitude, np.abs(layer.float_weights)
    term_count = weights.shape[1] + 1
    coefficients = weights if layer.magnitudes is None else layer.magnitudes
    term_total = input_magnitude @ coefficients.T + np.abs(layer.float_bias)
    radius = inputs.radius @ weights.T + _compute_relative_error(term_count + 2, _DOUBLE) * term_total
    radius += _UNDERFLOW * (input_magnitude.sum(axis=1, keepdims=True) + term_count)
    if arithmetic is None:
        return radius

    output_format, accumulator = arithmetic.format, arithmetic.accumulator
    cast_error = _bound_cast_error(layer.float_bias, output_format)
    if (weight_error := _bound_cast_error(layer.float_weights, output_format)).any():
        cast_error = cast_error + input_magnitude @ weight_error.T
    term_total += cast_error
    rounding_count = term_count + 1 + layer.extra_rounding_count + arithmetic.matmul_rounding_count
    if accumulator != output_format:
        rounding_count *= 2  # matrix hardware may truncate, which costs two roundings
    relative_error = _compute_relative_error(rounding_count, accumulator)
    underflow = 2 * rounding_count * accumulator.min_normal * (1 + relative_error)
    radius += cast_error + relative_error * term_total + underflow
    radius = _flag_overflow(radius, term_total * (1 + relative_error), accumulator)
    if accumulator != output_format:
        for rounded_value in (midpoint - layer.float_bias, midpoint):
            magnitude = np.abs(rounded_value) + radius
            radius = radius + output_format.unit_roundoff * magnitude + output_format.min_normal
            radius = _flag_overflow(radius, magnitude, output_format)
    return radius


def _bound_featurewise_error(layer: Featurewise, inputs: Enclosure, arithmetic: NetworkArithmetic | None) -> Array:
    """Covers both formulas that scalers use: x · scale + shift, and (x - centre) / divisor."""
    scale, input_magnitude = np.abs(layer.float_scale), inputs.magnitude
    term_total = input_magnitude * scale + np.abs(layer.float_shift)
    radius = inputs.radius * scale + _UNDERFLOW * input_magnitude
    radius += _compute_relative_error(_FEATUREWISE_ROUNDING_COUNT, _DOUBLE) * term_total
    if arithmetic is None:
        return radius
    float_format, rounding_count = arithmetic.format, _FEATUREWISE_ROUNDING_COUNT + layer.extra_rounding_count
    radius += _compute_relative_error(rounding_count, float_format) * term_total
    radius += rounding_count * float_format.min_normal * (1 + scale)
    is_scale_normal = (scale >= float_format.min_normal) & (scale * float_format.min_normal <= 1)
    radius = np.where(is_scale_normal | (scale == 0), radius, np.inf)
    largest_intermediate = (term_total + radius) / np.where((scale > 0) & (scale < 1), scale, 1)
    return _flag_overflow(radius, largest_intermediate, float_format)


def _bound_rectifier_error(layer: Rectifier, inputs: Enclosure, arithmetic: NetworkArithmetic | None) -> Array:
    slope = abs(layer.float_slope)
    is_negative = inputs.midpoint < -inputs.radius
    radius = inputs.radius * np.where(is_negative, slope, max(1, slope))
    if not layer.slope:
        return radius
    # Only a negative input is multiplied. That rounds the slope and the product.
    negative_magnitude = np.where(inputs.midpoint > inputs.radius, 0, inputs.magnitude)
    radius += (_compute_relative_error(2, _DOUBLE) * slope + _UNDERFLOW) * negative_magnitude
    if arithmetic is None:
        return radius
    float_format = arithmetic.format
    slope_error = _bound_cast_error(np.array(slope), float_format) + _SINGLE.unit_roundoff * slope * (
        float_format != _DOUBLE
    )
    product = (slope + slope_error) * negative_magnitude
    radius += slope_error * negative_magnitude + float_format.unit_roundoff * product + float_format.min_normal
    return _flag_overflow(radius, product, float_format)


def _is_order_preserved(higher: Array, lower: Array, class_count: int, arithmetic: NetworkArithmetic) -> Array:
    """Return where the model's rounded output function is proved to keep the score `higher` above `lower`.

    Two probabilities stay distinct if their logarithms differ by more than their relative errors together.
    """
    float_format = arithmetic.format
    relative_error = _compute_relative_error(_OUTPUT_FUNCTION_ROUNDING_COUNT, arithmetic.accumulator)
    min_gap = 2 * (relative_error + _compute_relative_error(2, float_format))
    min_log_probability = math.log(4 * float_format.min_normal)
    if arithmetic.output_function == "sigmoid":  # it saturates: at 1 for high scores, and at 0 for low ones
        log_higher, log_lower = -np.logaddexp(0, -higher), -np.logaddexp(0, -lower)
        is_distinct = log_higher * _RADIUS_INFLATION - log_lower / _RADIUS_INFLATION > min_gap
        return is_distinct & (log_higher > min_log_probability)
    if arithmetic.output_function == "log-softmax":  # it may round max(scores) + log(sum) before it subtracts that
        return higher - lower > min_gap * (1 + math.log(class_count) + np.abs(higher))
    return (higher - lower > min_gap) & (-math.log(class_count) > min_log_probability)
