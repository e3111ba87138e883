"""PyTorch linear layers. This module is imported only when the user has passed a module, so torch is already loaded."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ctxverify.adapters.base import Adapter
from ctxverify.adapters.errors import UnsupportedModelError
from ctxverify.errors import InputError
from ctxverify.linalg.inputs import as_vector
from ctxverify.linalg.matrix import Dense, Matrix
from ctxverify.linalg.rationals import to_rational
from ctxverify.linalg.vector import Array, Vector
from ctxverify.predictors.enclosures import NetworkArithmetic
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.layers import build_affine_layer, convert_to_floats
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.network import NetworkPredictor
from ctxverify.predictors.rounding import FloatArithmetic, round_to_format

_BATCH_ENTRY_COUNT = 1 << 18  # a batch stays in the cache, and a sparse context is never dense as a whole
_PARAMETER_NAMES = ("weight", "bias")
# Cutting both operands of a float32 product to b bits, even by truncation, costs as much as 2 · 2^(25 - b) roundings.
_ROUNDING_COUNT_BY_MATMUL_PRECISION = {"tf32": 2 << (25 - 11), "bf16": 2 << (25 - 8)}


class LinearLayerAdapter(Adapter):
    """A layer with one output, read by its sign, or with two, read by argmax. `strict` is as in `certify`."""

    def __init__(self, layer: Any, strict: bool | None) -> None:
        self.name = type(layer).__name__
        self.model = copy_module(layer)
        weight, bias = self._read_effective_parameters()
        self._output_count = len(weight)
        if self._output_count not in (1, 2):
            raise InputError(
                f"the layer has {self._output_count} outputs, but a binary classifier has one or two. "
                "Use a MulticlassContext"
            )
        if self._output_count == 2 and strict is not None:
            raise InputError("strict= is for a layer with one output; with two, argmax gives a tie to label 0")
        self.precision = get_dtype_name(weight.dtype)
        self._has_tie_rule = self._output_count == 2 or strict is not None
        self._autocast_precision = _get_autocast_precision(weight.device)
        self._matmul_rounding_count = _count_matmul_roundings(weight.device)
        self._has_wide_accumulator = _has_wide_accumulator(weight.device)
        self._layer = build_affine_layer(weight, bias, "weight")
        self._network_arithmetic = get_network_arithmetic(weight)

        weights = self._layer.weights
        biases = Vector.zeros(len(weight)) if bias is None else as_vector(bias, "bias")
        self._rows = [Vector.concatenate(weights.get_row(index), biases[[index]]) for index in range(len(weight))]
        self._is_stored = np.column_stack([self._get_mask("weight", weight.shape), self._get_mask("bias", len(weight))])
        self.is_frozen = None if (is_free := self._is_stored.any(axis=0)).all() else ~is_free
        parameters = self._rows[0] if self._output_count == 1 else self._rows[1] - self._rows[0]
        is_strict = self._output_count == 2 or bool(strict)
        self.predictor = HalfspacePredictor(parameters[:-1], "affine", bias=parameters.get_entry(-1), strict=is_strict)
        if self._output_count == 1:  # the difference of two outputs need not be a number of their format
            self.predictor = self.predictor.replace(
                precision=self.precision, has_wide_accumulator=self._has_wide_accumulator
            )

    def _read_effective_parameters(self) -> tuple[Any, Any]:
        """Return the weight and bias of a forward pass. Pruning and weight_norm recompute them only then."""
        layer = copy_module(self.model).eval()
        with torch.no_grad():
            weight = getattr(layer, "weight", None)
            if not isinstance(weight, torch.Tensor) or torch.nn.parameter.is_lazy(weight) or weight.ndim != 2:
                raise UnsupportedModelError(self.name, "it is not a torch.nn.Linear with initialised weights")
            example = np.zeros((1, weight.shape[1]))
            try:
                run_forward(layer, example)
            except Exception as error:  # the user's code may raise anything
                raise UnsupportedModelError(self.name, f"it cannot be run as a torch.nn.Linear: {error}") from error
            return layer.weight, getattr(layer, "bias", None)

    def _get_mask(self, name: str, shape: Any) -> Array:
        """Return which entries of a parameter can be nonzero: none if it is absent, and not those that are pruned."""
        if (mask := getattr(self.model, f"{name}_mask", None)) is not None:
            return (mask != 0).cpu().numpy()
        return np.full(shape, getattr(self.model, name, None) is not None)

    def _get_baseline(self, precision: str) -> Vector | None:
        """Return the parameters of output 0 that a repair keeps. Where output 1 is pruned, it changes output 0."""
        if self._output_count == 1:
            return None
        return round_to_format(self._rows[0] * self._is_stored[1].astype(int), precision)

    def get_arithmetic(self, precision: str) -> FloatArithmetic:
        is_cast = precision != "float64" and self._autocast_precision not in (None, precision)
        matmul_rounding_count = self._matmul_rounding_count if precision == "float32" else 0
        try:
            baseline = self._get_baseline(precision)
        except OverflowError as error:
            raise InputError(f"dtype={precision!r}: {error}") from None
        return FloatArithmetic(
            precision,
            compute_precision=self._autocast_precision if is_cast else None,
            baseline=baseline,
            extra_rounding_count=1 if is_cast else matmul_rounding_count,
            growth_factor=self._output_count,
            has_tie_rule=self._has_tie_rule,
            has_wide_accumulator=self._has_wide_accumulator,
        )

    def build_network(self) -> NetworkPredictor:
        return NetworkPredictor([self._layer]).replace(arithmetic=self._network_arithmetic)

    def predict_labels(self, model: Any, inputs: Matrix) -> Array:
        layer = copy_module(model).eval()
        outputs = (
            run_forward(layer, batch).reshape(len(batch), self._output_count) for batch in iterate_batches(inputs)
        )
        return np.concatenate([choose_classes(scores, 0, self.predictor.strict) for scores in outputs])

    def build_model(self, predictor: LinearPredictor, precision: str | None) -> Any:
        assert precision is not None, "a layer always has a floating-point format"
        parameters = Vector.concatenate(predictor.vector, Vector.from_rationals([to_rational(predictor.bias)]))
        if (baseline := self._get_baseline(precision)) is None:
            rows = parameters.to_floats()[None]
        else:
            rows = np.stack([baseline.to_floats(), (baseline + parameters).to_floats()])
            rows = np.where(self._is_stored[1], rows, rows - rows[1])
        can_set = all(_can_set_parameter(self.model, name) for name in _PARAMETER_NAMES)
        layer = copy_module(self.model) if can_set else _build_plain_layer(*self._read_effective_parameters())
        layer.to(getattr(torch, precision))
        _set_parameter(layer, "weight", rows[:, :-1])
        _set_parameter(layer, "bias", rows[:, -1])
        return layer if can_set else layer.train(self.model.training)


def iterate_batches(inputs: Matrix) -> Iterator[Array]:
    """Yield the rows in order, as dense arrays of doubles."""
    row_count, column_count = inputs.shape
    batch_size = max(1, _BATCH_ENTRY_COUNT // max(column_count, 1))
    for start in range(0, row_count, batch_size):
        end = min(start + batch_size, row_count)
        is_dense = isinstance(inputs, Dense)  # then a view saves a copy
        yield convert_to_floats(Dense(inputs.data[start:end]) if is_dense else inputs.take(np.arange(start, end)))


def choose_classes(outputs: Any, threshold: float, is_strict: bool) -> Array:
    """Return the argmax of each row of a tensor, or if it has one column whether that passes `threshold`."""
    if outputs.shape[1] > 1:
        return outputs.argmax(dim=1).cpu().numpy()
    return (outputs[:, 0] > threshold if is_strict else outputs[:, 0] >= threshold).cpu().numpy()


def get_network_arithmetic(weight: Any) -> NetworkArithmetic:
    """Return how PyTorch multiplies by this tensor under the present settings."""
    precision = get_dtype_name(weight.dtype)
    autocast_precision = _get_autocast_precision(weight.device)
    if precision != "float64" and autocast_precision not in (None, precision):
        # A 16-bit model under the other 16-bit autocast rounds to both formats, which the bound does not describe.
        precision = str(autocast_precision) if precision == "float32" else f"{precision} and {autocast_precision}"
    matmul_rounding_count = _count_matmul_roundings(weight.device) if precision == "float32" else 0
    return NetworkArithmetic(precision, _has_wide_accumulator(weight.device), matmul_rounding_count)


def _has_wide_accumulator(device: Any) -> bool:
    """Return False if PyTorch's settings allow cuBLAS to round partial sums to 16 bits."""
    flags = ("fp16_reduced_precision_reduction", "bf16_reduced_precision_reduction", "fp16_accumulation")
    return device.type != "cuda" or not any(getattr(torch.backends.cuda.matmul, f"allow_{flag}") for flag in flags)


def get_dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _get_autocast_precision(device: Any) -> str | None:
    """Return the format that an enclosing `torch.autocast` block computes in, if there is one."""
    if torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type):
        return get_dtype_name(torch.get_autocast_dtype(device.type))
    return None


def _count_matmul_roundings(device: Any) -> int:
    """Return the extra roundings if PyTorch's settings allow TF32 or bfloat16 inside a float32 product."""
    backend: Any = torch.backends.cuda if device.type == "cuda" else torch.backends.mkldnn
    setting = getattr(getattr(backend, "matmul", None), "fp32_precision", None)
    if setting is None:  # before PyTorch 2.9
        setting = {"high": "tf32", "medium": "bf16"}.get(torch.get_float32_matmul_precision(), "ieee")
    return _ROUNDING_COUNT_BY_MATMUL_PRECISION.get(setting, 0)


def copy_module(module: Any) -> Any:
    """Return a deep copy. `deepcopy` rejects the computed tensors that pruning and weight_norm leave as attributes."""
    attributes = (value for submodule in module.modules() for value in vars(submodule).values())
    computed = (value for value in attributes if isinstance(value, torch.Tensor) and not value.is_leaf)
    try:
        return copy.deepcopy(module, {id(tensor): tensor.detach().clone() for tensor in computed})
    except Exception as error:  # the user's attributes may raise anything
        raise InputError(f"{type(module).__name__} cannot be copied, so it cannot be run safely: {error}") from error


def run_forward(module: Any, inputs: Array) -> Any:
    """Call the module with its hooks, without gradients, and restore the state of the random number generators."""
    tensor = convert_to_input_tensor(module, inputs)
    with torch.no_grad(), torch.random.fork_rng([tensor.device] if tensor.is_cuda else []):
        return module(tensor)


def convert_to_input_tensor(module: Any, inputs: Array) -> Any:
    """Return a copy of `inputs` with the dtype and device of the module's parameters."""
    # After module.to(), a computed weight keeps its old dtype and device until the next forward pass.
    stored = next(module.parameters(), None)
    stored = module.weight if stored is None else stored
    return torch.tensor(inputs, dtype=stored.dtype, device=stored.device)


def _can_set_parameter(layer: Any, name: str) -> bool:
    """Return whether the parameter is absent, stored as it is, or pruned, and so not computed by a formula."""
    stored_names = dict(layer.named_parameters(recurse=False))
    is_pruned = f"{name}_orig" in stored_names and hasattr(layer, f"{name}_mask")
    return name in stored_names or is_pruned or getattr(layer, name, None) is None


def _set_parameter(layer: Any, name: str, values: Array) -> None:
    if getattr(layer, name, None) is None:
        return
    with torch.no_grad():
        stored = getattr(layer, f"{name}_orig", getattr(layer, name))
        stored.copy_(torch.tensor(values))
    if (mask := getattr(layer, f"{name}_mask", None)) is not None:
        setattr(layer, name, stored * mask)


def _build_plain_layer(weight: Any, bias: Any) -> Any:
    """Return an uninitialised `Linear` of the same shape. A reparametrised layer cannot hold given weights exactly."""
    output_count, input_count = weight.shape
    options = {"bias": bias is not None, "device": weight.device, "dtype": weight.dtype}
    return torch.nn.utils.skip_init(torch.nn.Linear, input_count, output_count, **options)
