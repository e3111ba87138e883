"""Choosing the adapter for a model. No framework is imported unless the model comes from it."""

import sys
from collections.abc import Mapping
from typing import Any

from ctxverify.adapters.base import Adapter, NetworkAdapter
from ctxverify.adapters.errors import UnsupportedModelError
from ctxverify.adapters.pipelines import PipelineAdapter
from ctxverify.adapters.scikit_learn import (
    EstimatorAdapter,
    SupportVectorAdapter,
    is_estimator,
    is_linear_classifier,
    is_support_vector_classifier,
)
from ctxverify.adapters.weights import StateDictAdapter, WeightsAdapter
from ctxverify.contexts.base import Context
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.errors import InputError, quote_value
from ctxverify.predictors.folding import convert_to_network
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.network import NetworkPredictor, network_from_json
from ctxverify.predictors.serialization import is_network_json
from ctxverify.predictors.state_dicts import build_layer_network, find_layer_keys, simplify_layer_network


def create_adapter(context: Context, model: Any, positive: Any, strict: bool | None) -> Adapter | NetworkAdapter:
    """Return an `Adapter` for a bare binary linear model on a binary context, and otherwise a `NetworkAdapter`."""
    if not (strict is None or isinstance(strict, bool)):
        raise InputError(f"strict={quote_value(strict)} is not True, False or None")
    if isinstance(context, MulticlassContext) or isinstance(model, NetworkPredictor) or is_network_json(model):
        return create_network_adapter(context, model, strict)
    if is_estimator(model):
        if not (is_linear_classifier(model) and len(model.classes_) == 2) or strict is not None:
            return create_network_adapter(context, model, strict)
        adapter_class = SupportVectorAdapter if is_support_vector_classifier(model) else EstimatorAdapter
        return adapter_class(context, model, positive)
    if keys := find_layer_keys(model):
        adapter = create_network_adapter(context, model, strict)
        predictor = simplify_layer_network(adapter.predictor)
        if isinstance(predictor, HalfspacePredictor) and positive is None and not adapter.has_class_names:
            return StateDictAdapter(context, model, keys, predictor)
        return adapter
    if positive is not None:
        raise InputError("positive= names a class of a scikit-learn model, and this predictor has none")
    if _is_torch_module(model):
        from ctxverify.adapters.pytorch import LinearLayerAdapter

        if not hasattr(model, "weight"):
            return create_network_adapter(context, model, strict)
        return LinearLayerAdapter(model, strict)
    _reject_unknown_model(model)
    return WeightsAdapter(context, model, strict)


def create_network_adapter(context: Context | None, model: Any, strict: bool | None) -> NetworkAdapter:
    """Return the adapter that reads `model` as a network, even if it has only one layer."""
    if is_estimator(model):
        if strict is not None:
            raise InputError(f"strict= does not apply to {type(model).__name__}, whose predict has its own tie rule")
        return PipelineAdapter(context, model)
    if _is_torch_module(model):
        from ctxverify.adapters.sequential import SequentialAdapter

        return SequentialAdapter(model, strict)
    network = _parse_network(model)
    network = network if strict is None else network.replace_tie_rule(strict)
    has_class_names = not set(network.classes) <= {0, 1} or (isinstance(model, Mapping) and "classes_" in model)
    return NetworkAdapter(type(model).__name__, model, network, has_class_names)


def _parse_network(model: Any) -> NetworkPredictor:
    if isinstance(model, NetworkPredictor):
        return model
    if is_network_json(model):
        return network_from_json(model)
    if keys := find_layer_keys(model):
        return build_layer_network(model, keys)
    if isinstance(model, HalfspacePredictor) and model.family_definition.has_bias:
        return convert_to_network(model)
    _reject_unknown_model(model)
    raise InputError(
        f"a {type(model).__name__} is read as bare weights, which need a binary context. For several classes, give a "
        'model, a NetworkPredictor, or {"weight": W, "bias": b} with one row of W for each class'
    )


def _is_torch_module(model: Any) -> bool:
    return (torch := sys.modules.get("torch")) is not None and isinstance(model, torch.nn.Module)


def _reject_unknown_model(model: Any) -> None:
    is_foreign = not type(model).__module__.startswith("ctxverify.")
    if is_foreign and (callable(model) or hasattr(model, "predict") or hasattr(model, "forward")):
        raise UnsupportedModelError(type(model).__name__, "it is neither a scikit-learn estimator nor a PyTorch module")
