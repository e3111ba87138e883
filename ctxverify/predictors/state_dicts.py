"""The predictor in the named arrays of one linear layer: a PyTorch `state_dict`, or scikit-learn's attributes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import get_precision, is_array_like
from ctxverify.predictors.decisions import Threshold
from ctxverify.predictors.enclosures import NetworkArithmetic
from ctxverify.predictors.folding import fold_to_halfspace
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.layers import build_affine_layer
from ctxverify.predictors.network import NetworkPredictor


class LayerKeys(NamedTuple):
    """The keys of a layer's weight matrix, which has one row for each output, and of its bias, which may be absent."""

    weight: str
    bias: str


def find_layer_keys(state: Any) -> LayerKeys | None:
    """Return the keys if `state` holds a matrix named weight, perhaps after a prefix as in "fc.weight", or coef_.

    Return None for anything else. Raises InputError if `state` holds more than one linear layer's arrays.
    """
    if not isinstance(state, Mapping):
        return None
    names = [key for key, value in state.items() if isinstance(key, str) and _is_matrix(value)]
    if "coef_" in names:
        keys, allowed = LayerKeys("coef_", "intercept_"), {"coef_", "intercept_", "classes_"}
    elif weight_names := [name for name in names if name.rpartition(".")[2].startswith("weight") and name != "weights"]:
        prefix = weight_names[0].rpartition("weight")[0]
        keys = LayerKeys(f"{prefix}weight", f"{prefix}bias")
        allowed = set(keys)
    else:
        return None
    if not state.keys() <= allowed:
        raise InputError(
            f"expected the arrays of one linear layer, {keys.weight} and {keys.bias}, but got "
            f"{quote_value(list(state), 120)}. A state_dict does not record activations or pruning: load it into its "
            "torch.nn.Sequential and certify that. For other models, grade takes their predictions"
        )
    return keys


def build_layer_network(state: Mapping[str, Any], keys: LayerKeys, precision: str | None = None) -> NetworkPredictor:
    """Return the layer with its library's tie rule. `precision` is by default that of the weights."""
    weight, bias = state[keys.weight], state.get(keys.bias)
    is_scalar_bias = bias is not None and not is_array_like(bias) and not getattr(bias, "ndim", 0)
    layer = build_affine_layer(weight, np.full(len(weight), bias) if is_scalar_bias else bias, keys.weight)
    is_pytorch = keys.weight != "coef_"
    network = NetworkPredictor([layer], state.get("classes_"), ties=None if is_pytorch else "first")
    precision = precision or get_precision(weight)
    return network.replace(arithmetic=precision and NetworkArithmetic(precision, has_wide_accumulator=is_pytorch))


def _is_matrix(value: Any) -> bool:
    if hasattr(value, "ndim"):
        return value.ndim == 2
    return is_array_like(value) and len(value) > 0 and is_array_like(value[0])


def simplify_layer_network(network: NetworkPredictor) -> HalfspacePredictor | NetworkPredictor:
    """Return a layer with one output and the classes 0 and 1 as a halfspace in the same format. Keep any other."""
    is_binary = isinstance(network.decision, Threshold) and network.classes == (0, 1)
    if not is_binary or (halfspace := fold_to_halfspace(network)) is None:
        return network
    is_wide = network.arithmetic is not None and network.arithmetic.has_wide_accumulator
    return halfspace.replace(precision=network.precision, has_wide_accumulator=is_wide)
