"""The entry point: choose the adapter for a model, apply it to a context, and cross-check it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ctxverify.adapters.base import Adapter, NetworkAdapter
from ctxverify.adapters.cross_check import require_agreement, run_model
from ctxverify.adapters.network_loading import LoadedNetwork, load_network
from ctxverify.adapters.selection import create_adapter, create_network_adapter
from ctxverify.adapters.weights import WeightsAdapter
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.contexts.names import match_columns
from ctxverify.errors import InputError
from ctxverify.linalg.display import format_brief
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.base import Predictor
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.linear import LinearPredictor, LinearRule
from ctxverify.predictors.rounding import FORMATS, FragilityAnalysis, get_parameters


@dataclass(frozen=True)
class LoadedModel:
    """A binary linear model applied to a context. `predictor` and `rule` have the context's column order."""

    adapter: Adapter
    context: Context
    predictor: LinearPredictor
    rule: LinearRule
    own_rule: LinearRule  # the same rule in the model's column order

    @property
    def evaluation(self) -> LinearRule:
        return self.rule

    def prepare_fragility_analysis(self) -> FragilityAnalysis:
        """Return the rounding analysis of the model as given."""
        if (error_model := self.adapter.build_error_model(self.own_rule)) is None:
            return FragilityAnalysis(self.adapter.precision, None, self.own_rule)
        is_half_precision = FORMATS[error_model.precision].bits < FORMATS["float32"].bits
        network = self.adapter.build_network() if is_half_precision else None
        as_network = network.apply_to(self.own_rule.design.matrix) if network and network.precision in FORMATS else None
        return FragilityAnalysis(error_model.precision, error_model, self.own_rule, as_network)


def load_model(
    context: Context, model: Any, positive: Any = None, strict: bool | None = None
) -> LoadedModel | LoadedNetwork:
    """Extract the exact predictor of `model`, and verify on `context` that the model predicts with it.

    The result's `predictor` is the one that a certificate holds. `positive` and `strict` are as in `certify`. Raises
    `InputError` if the model is unsupported or disagrees.
    """
    adapter = create_adapter(context, model, positive, strict)
    if isinstance(adapter, NetworkAdapter):
        return load_network(context, adapter, positive)
    context = adapter.predictor.coerce_context(context)
    predictor = adapter.predictor.align_to(context)
    own_rule = rule = predictor.evaluate(context)
    if (order := _match_model_columns(adapter, predictor)) is not None:
        design = replace(rule.design, matrix=rule.design.matrix.take_columns(np.array(order)).to_compact_layout())
        own_rule = replace(rule, design=design, weights=adapter.predictor.vector)
    require_agreement(adapter, own_rule)
    return LoadedModel(adapter, context, predictor, rule, own_rule)


def extract_predictor(
    context: Context | None, model: Any, positive: Any = None, strict: bool | None = None
) -> Predictor:
    """Return the exact predictor that a certificate about `model` holds.

    Without a `context` nothing is cross-checked, the columns keep the model's order, bare weights are refused, and a
    model with two classes counts as binary if they are labels such as 0 and 1, or `positive` is given.
    """
    if context is not None:
        return load_model(context, model, positive, strict).predictor
    if isinstance(model, LinearPredictor):
        return model if strict is None else model.replace(strict=strict)
    adapter = create_network_adapter(None, model, strict)
    n, classes = adapter.predictor.n, adapter.predictor.classes
    is_binary = positive is not None or classes in ((0, 1), (-1, 1))
    empty_context = HalfspaceContext([], [], "affine", n=n) if is_binary else MulticlassContext([], [], n=n)
    return load_network(empty_context, adapter, positive).predictor


def _match_model_columns(adapter: Adapter, aligned: LinearPredictor) -> list[int] | None:
    """Return the index in `aligned` of each of the model's columns, or None if the order is the same."""
    return match_columns(aligned.columns, adapter.predictor.columns, "the data", adapter.name)


def export_model(loaded: LoadedModel, predictor: LinearPredictor, precision: str | None) -> Any:
    """Return a copy of the loaded model with the parameters of `predictor`, which is consistent with the context.

    `precision` is the format of those parameters, or None if they are rationals. Raises `InputError` unless the copy
    holds them exactly and its own code makes no error on the context.
    """
    adapter = loaded.adapter
    if isinstance(adapter, WeightsAdapter):
        return adapter.build_model(predictor, precision)
    precision = precision or adapter.precision
    parameters = get_parameters(predictor.evaluate(loaded.context))
    if precision not in FORMATS or not _can_store(adapter, parameters, precision):
        raise InputError(f'{adapter.name} cannot hold these exact weights in {precision}; repair without dtype="exact"')
    if (order := _match_model_columns(adapter, predictor)) is not None:
        predictor = HalfspacePredictor(predictor.vector[order], "affine", bias=predictor.bias)
    model = adapter.build_model(predictor, precision)
    labels = run_model(adapter, model, loaded.own_rule.design.matrix)
    if labels is not None and len(errors := np.flatnonzero(labels != loaded.context.y)):
        raise InputError(
            f"with the new weights, {adapter.name} still misclassifies examples "
            f"{format_brief(errors.tolist())}: it does not "
            "predict from its weights and bias alone, or it rounds them. Use fit.predictor"
        )
    return model


def _can_store(adapter: Adapter, parameters: Vector, precision: str) -> bool:
    if adapter.is_frozen is not None and parameters.numerators[adapter.is_frozen].any():
        return False
    try:
        return not (adapter.get_arithmetic(precision).round_parameters(parameters) - parameters).numerators.any()
    except OverflowError:
        return False
