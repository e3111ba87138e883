"""Repairing a binary linear pipeline: its transformers stay, and its last step, the head, gets new weights.

The head is repaired on the transformed inputs as float64 gives them. That is only a proposal: the rebuilt pipeline is
certified on the raw inputs.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from ctxverify.adapters.loading import LoadedModel, load_model
from ctxverify.adapters.network_loading import LoadedNetwork
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.errors import InputError, Undecided
from ctxverify.learners.float_weights import FloatWeightSearch
from ctxverify.learners.perturbation import PerturbationProblem
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.decisions import Threshold
from ctxverify.predictors.formats import FORMATS
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.network_evaluation import apply_in_float

_MARGIN_GROWTH = 8  # each attempt solves a linear program, so few large steps are better than many small ones
_FIRST_MARGIN_ROOT = 6  # the first margin is 2^(bits / 6) roundings: 256 in float64, and only 2 in 16-bit formats


class HeadRepair(NamedTuple):
    """The rebuilt `model`, its exact `predictor` on the raw inputs, and the new `head` on the transformed inputs."""

    model: Any
    predictor: HalfspacePredictor
    head: LinearPredictor


def load_head(pipeline: LoadedNetwork) -> LoadedModel:
    """Return the pipeline's head, applied to the transformed inputs."""
    adapter, evaluation = pipeline.adapter, pipeline.own_evaluation
    if (head := adapter.get_head()) is None:
        raise InputError(
            f"repair cannot write new weights into this {adapter.name}. Give a linear classifier or a torch.nn.Linear, "
            'or use dtype="exact" (--dtype exact) for an exact predictor'
        )
    layers = evaluation.layers[: head.preceding_layer_count]
    with np.errstate(all="ignore"):
        features = apply_in_float(layers, evaluation.inputs) if layers else evaluation.inputs
    loaded = _load_like(pipeline, HalfspaceContext(features, pipeline.context.y, "affine"), head.model)
    assert isinstance(loaded, LoadedModel), "a head is a bare binary linear model"
    return loaded


def repair_head(
    pipeline: LoadedNetwork, head: LoadedModel, problem: PerturbationProblem, feasible_point: Vector, precision: str
) -> HeadRepair:
    """Return a pipeline with no error and no fragile example. Raise `Undecided` if none is found.

    The head's own error bound omits the roundings of the other steps, so its margins grow until they cover those too.
    """
    arithmetic = head.adapter.get_arithmetic(precision)
    head_bits = FORMATS[arithmetic.compute_precision or precision].bits
    pipeline_bits = min(head_bits, FORMATS[pipeline.own_evaluation.precision or precision].bits)
    margin = 1 << (head_bits - pipeline_bits + pipeline_bits // _FIRST_MARGIN_ROOT)
    while margin < 1 << head_bits:
        widened = dataclasses.replace(arithmetic, extra_rounding_count=arithmetic.extra_rounding_count + margin)
        predictor = FloatWeightSearch(problem, widened, feasible_point).find_nearest()
        model = pipeline.adapter.replace_head(head.adapter.build_model(predictor, precision))
        if (folded := _certify_rebuilt_model(pipeline, model)) is not None:
            return HeadRepair(model, folded, predictor)
        margin *= _MARGIN_GROWTH
    raise Undecided(
        f"no {precision} weights were found for the last step of this {pipeline.adapter.name} that leave no example "
        'fragile. Use dtype="exact" for an exact predictor on the raw inputs'
    )


def is_robustly_consistent(pipeline: LoadedNetwork) -> bool:
    """Return whether the pipeline has no error and no fragile example."""
    return not pipeline.evaluation.find_errors(pipeline.context.y) and pipeline.own_evaluation.find_fragile() == []


def _certify_rebuilt_model(original: LoadedNetwork, model: Any) -> HalfspacePredictor | None:
    rebuilt = _load_like(original, original.context, model)
    assert isinstance(rebuilt, LoadedNetwork), "only the weights have changed"
    assert isinstance(rebuilt.predictor, HalfspacePredictor), "only the weights have changed"
    return rebuilt.predictor if is_robustly_consistent(rebuilt) else None


def _load_like(pipeline: LoadedNetwork, context: Context, model: Any) -> LoadedModel | LoadedNetwork:
    """Load `model` with the positive class or the tie rule that `pipeline` was loaded with."""
    decision = pipeline.own_evaluation.decision
    if pipeline.adapter.has_class_names:
        return load_model(context, model, positive=pipeline.adapter.predictor.classes[decision.classes.index(1)])
    return load_model(context, model, strict=not decision.prefers_last if isinstance(decision, Threshold) else None)
