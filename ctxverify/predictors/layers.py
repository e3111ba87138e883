"""The layers of a network. Each applies to a block of inputs, one in each row, exactly or in float64.

An exact block is an object array of `fmpq`. docs/certificates.md defines the JSON of a layer.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from ctxverify._util.formatting import format_choices
from ctxverify.certificates.encoding import decode_matrix, decode_vector, encode_matrix
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import as_matrix, convert_to_numpy, is_array_like
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.rationals import rational_to_json, round_to_float, to_rational
from ctxverify.linalg.vector import Array, to_object_array

_ZERO = fmpq(0)
_FIELDS_BY_LAYER_TYPE = {
    "affine": ("weights", "bias"),
    "featurewise": ("scale", "shift"),
    "relu": (),
    "leaky-relu": ("slope",),
}


class LayerNorms(NamedTuple):
    """An output is a sum of `term_count` terms, whose absolute values total at most gain · max|input| + offset."""

    gain: float
    offset: float
    term_count: int


class Layer(ABC):
    """An immutable piecewise-linear map."""

    @abstractmethod
    def apply_exactly(self, block: Array) -> Array: ...

    @abstractmethod
    def apply_in_float(self, block: Array) -> Array: ...

    @abstractmethod
    def compute_norms(self) -> LayerNorms:
        """Return the norms of the parameters, computed in float64."""

    @abstractmethod
    def take_inputs(self, columns: Array) -> Layer:
        """Return the layer on these input columns only, in this order."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...


@dataclass(frozen=True, eq=False)
class Affine(Layer):
    """weights · input + bias, with one row of `weights` for each output.

    The last two fields describe a model that computes this map by a longer formula: its terms have the coefficients
    `magnitudes` in place of |weights|, and go through `extra_rounding_count` more roundings.
    """

    weights: Matrix
    bias: Array
    magnitudes: Array | None = None
    extra_rounding_count: int = 0

    @cached_property
    def float_weights(self) -> Array:
        return convert_to_floats(self.weights)

    @cached_property
    def float_bias(self) -> Array:
        return round_to_floats(self.bias)

    @cached_property
    def rational_weights(self) -> Array:
        return convert_to_rationals(self.weights)

    def apply_exactly(self, block: Array) -> Array:
        return multiply_rationals(block, self.rational_weights.T) + self.bias

    def apply_in_float(self, block: Array) -> Array:
        outputs = block @ self.float_weights.T
        outputs += self.float_bias
        return outputs

    def compute_norms(self) -> LayerNorms:
        row_norms = np.abs(self.float_weights).sum(axis=1)
        return LayerNorms(_get_max_abs(row_norms), _get_max_abs(self.float_bias), self.weights.shape[1] + 1)

    def take_inputs(self, columns: Array) -> Affine:
        magnitudes = None if self.magnitudes is None else self.magnitudes[:, columns]
        return dataclasses.replace(self, weights=self.weights.take_columns(columns), magnitudes=magnitudes)

    def to_json(self) -> dict[str, Any]:
        return {"type": "affine", "weights": encode_matrix(self.weights), "bias": _encode_numbers(self.bias)}


@dataclass(frozen=True, eq=False)
class Featurewise(Layer):
    """scale[j] · input[j] + shift[j]. `extra_rounding_count` is as in `Affine`."""

    scale: Array
    shift: Array
    extra_rounding_count: int = 0

    @cached_property
    def float_scale(self) -> Array:
        return round_to_floats(self.scale)

    @cached_property
    def float_shift(self) -> Array:
        return round_to_floats(self.shift)

    @cached_property
    def has_shift(self) -> bool:
        return any(self.shift)

    def apply_exactly(self, block: Array) -> Array:
        return block * self.scale + self.shift

    def apply_in_float(self, block: Array) -> Array:
        outputs = block * self.float_scale
        outputs += self.float_shift
        return outputs

    def compute_norms(self) -> LayerNorms:
        return LayerNorms(_get_max_abs(self.float_scale), _get_max_abs(self.float_shift), term_count=2)

    def take_inputs(self, columns: Array) -> Featurewise:
        layer = dataclasses.replace(self, scale=self.scale[columns], shift=self.shift[columns])
        # Fill the cached properties: a sparse context takes other columns for each block, and rounding is slow.
        vars(layer).update(float_scale=self.float_scale[columns], float_shift=self.float_shift[columns])
        return layer

    def to_json(self) -> dict[str, Any]:
        return {"type": "featurewise", "scale": _encode_numbers(self.scale), "shift": _encode_numbers(self.shift)}


@dataclass(frozen=True, eq=False)
class Rectifier(Layer):
    """ReLU, or with a nonzero `slope` leaky ReLU: a negative input is multiplied by `slope`."""

    slope: fmpq = _ZERO

    @property
    def float_slope(self) -> float:
        return round_to_float(int(self.slope.p), int(self.slope.q))

    def apply_exactly(self, block: Array) -> Array:
        outputs, is_negative = block.copy(), block < 0
        outputs[is_negative] *= np.array(self.slope, dtype=object)
        return outputs

    def apply_in_float(self, block: Array) -> Array:
        return np.where(block < 0, block * self.float_slope, block) if self.slope else np.maximum(block, 0)

    def compute_norms(self) -> LayerNorms:
        return LayerNorms(gain=max(1, abs(self.float_slope)), offset=0, term_count=1)

    def take_inputs(self, columns: Array) -> Rectifier:
        return self

    def to_json(self) -> dict[str, Any]:
        return {"type": "leaky-relu", "slope": rational_to_json(self.slope)} if self.slope else {"type": "relu"}


def build_affine_layer(weights: Any, bias: Any = None, name: str = "weights", n: int | None = None) -> Affine:
    """Return the layer with a user's weights and bias. `name` locates the weights in error messages."""
    if "float8" in str(getattr(weights, "dtype", "")):
        raise InputError(f"{name} has dtype={weights.dtype}, which is not supported; convert the model to float32")
    matrix = as_matrix(weights, name, n)
    output_count = matrix.shape[0]
    offsets = np.full(output_count, _ZERO) if bias is None else parse_numbers(bias, f"the bias of {name}")
    if len(offsets) != output_count:
        raise InputError(f"{name} has {output_count:,} rows, one for each output, but its bias has {len(offsets):,}")
    return Affine(matrix, offsets)


def parse_layer(document: Any, name: str, input_count: int | None) -> Layer:
    """Return the layer that a mapping describes. `input_count` is None if the layer is to determine it."""
    layer_type = document.get("type") if isinstance(document, Mapping) else None
    if not (isinstance(layer_type, str) and layer_type in _FIELDS_BY_LAYER_TYPE):
        choices = format_choices(tuple(_FIELDS_BY_LAYER_TYPE))
        raise InputError(f'{name} must be a mapping whose "type" is {choices}, got {quote_value(document)}')
    expected_fields = ["type", *_FIELDS_BY_LAYER_TYPE[layer_type]]
    if set(document) != set(expected_fields):
        raise InputError(f"{name} must have the fields {expected_fields}, got {quote_value(list(document), 80)}")
    match layer_type:
        case "affine":
            bias = parse_numbers(document["bias"], f"{name}.bias")
            weights = decode_matrix(document["weights"], f"{name}.weights", len(bias), input_count)
            return build_affine_layer(weights, bias, f"{name}.weights", input_count)
        case "featurewise":
            scale, shift = (parse_numbers(document[field], f"{name}.{field}") for field in ("scale", "shift"))
            if len(scale) != len(shift):
                raise InputError(f"{name} has {len(scale):,} entries in scale, but {len(shift):,} in shift")
            return Featurewise(scale, shift)
        case _:
            return Rectifier(to_rational(document.get("slope", 0), f"{name}.slope"))


def parse_numbers(values: Any, name: str) -> Array:
    """Return an object array of `fmpq`. Unlike a `Vector` it has no common denominator, which 1/scale makes huge."""
    values = convert_to_numpy(decode_vector(values, name))
    if not is_array_like(values):
        raise InputError(f"{name} must be a list of numbers, not {quote_value(values)}")
    if isinstance(values, np.ndarray) and values.dtype.kind == "f" and values.ndim == 1 and np.isfinite(values).all():
        return to_object_array(fmpq(*value.as_integer_ratio()) for value in values.tolist())  # ten times as fast
    return to_object_array(to_rational(value, f"{name}[{index}]") for index, value in enumerate(values))


def get_shape(layer: Layer) -> tuple[int, int] | None:
    """Return the numbers of outputs and inputs, or None if the layer applies to any width."""
    if isinstance(layer, Featurewise):
        return len(layer.scale), len(layer.scale)
    return layer.weights.shape if isinstance(layer, Affine) else None


def take_network_inputs(layers: Sequence[Layer], columns: Array) -> list[Layer]:
    """Return the layers on these input columns, in this order. One of the layers must be `Affine`."""
    end = 1 + next(index for index, layer in enumerate(layers) if isinstance(layer, Affine))
    return [*(layer.take_inputs(columns) for layer in layers[:end]), *layers[end:]]


def preserves_sparsity(layers: Sequence[Layer]) -> bool:
    """Return whether a zero input is still zero at the first `Affine` layer, so that its column can be dropped."""
    for layer in layers:
        if isinstance(layer, Affine):
            return True
        if isinstance(layer, Featurewise) and layer.has_shift:
            break
    return False


def multiply_rationals(left: Array, right: Array) -> Array:
    """Return the product of two matrices of `fmpq`."""
    product = fmpq_mat(*left.shape, left.ravel().tolist()) * fmpq_mat(*right.shape, right.ravel().tolist())
    return to_object_array(product.entries()).reshape(len(left), right.shape[1])


def convert_to_floats(matrix: Matrix) -> Array:
    """Return the nearest doubles as a dense array."""
    floats = matrix.to_floats()
    return floats if isinstance(floats, np.ndarray) else floats.toarray()


def convert_to_rationals(matrix: Matrix) -> Array:
    """Return a dense object array of `fmpq`."""
    entries, rationals = matrix.to_sparse(), np.full(matrix.shape, _ZERO)
    rationals[entries.row_indices, entries.indices] = to_object_array(entries.to_rationals())
    return rationals


def round_to_floats(rationals: Array) -> Array:
    return np.array([round_to_float(int(value.p), int(value.q)) for value in rationals], dtype=np.float64)


def _encode_numbers(rationals: Array) -> list[int | str]:
    return list(map(rational_to_json, rationals))


def _get_max_abs(values: Array) -> float:
    return float(np.abs(values).max(initial=0))
