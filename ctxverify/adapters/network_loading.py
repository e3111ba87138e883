"""Applying a network adapter to a context: matching its classes and columns, and cross-checking it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ctxverify.adapters.base import NetworkAdapter
from ctxverify.adapters.classes import find_positive_index, match_class_labels
from ctxverify.adapters.cross_check import require_network_agreement
from ctxverify.contexts.base import Context
from ctxverify.contexts.multiclass import Label, MulticlassContext
from ctxverify.contexts.names import match_columns
from ctxverify.errors import InputError, quote_value
from ctxverify.predictors.base import Evaluation
from ctxverify.predictors.folding import fold_to_halfspace
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.network import MatrixContext, NetworkPredictor
from ctxverify.predictors.network_evaluation import NetworkEvaluation


@dataclass(frozen=True)
class LoadedNetwork:
    """A network applied to a context. `predictor` and `evaluation` have the context's column order.

    On a binary context, `predictor` is a halfspace if the network folds to one.
    """

    adapter: NetworkAdapter
    context: MatrixContext
    predictor: NetworkPredictor | HalfspacePredictor
    evaluation: Evaluation
    own_evaluation: NetworkEvaluation  # layer by layer, in the model's column order, with the context's labels

    def prepare_fragility_analysis(self) -> NetworkEvaluation:
        return self.own_evaluation


def load_network(context: Context, adapter: NetworkAdapter, positive: Any) -> LoadedNetwork:
    """Return the adapter's network on `context`. Raises `InputError` if it does not apply, or the model disagrees."""
    own_network = adapter.predictor.rename_classes(_match_classes(context, adapter, positive))
    network = own_network.align_to(context)
    context = network.coerce_context(context)
    order = match_columns(context.columns, own_network.columns, "the data", adapter.name)
    own_inputs = context.matrix if order is None else context.matrix.take_columns(np.array(order))
    own_evaluation = own_network.apply_to(own_inputs)
    require_network_agreement(adapter, own_evaluation)
    halfspace = None if isinstance(context, MulticlassContext) else fold_to_halfspace(network)
    if halfspace is None:
        return LoadedNetwork(adapter, context, network, own_evaluation, own_evaluation)
    return LoadedNetwork(adapter, context, halfspace, halfspace.evaluate(context), own_evaluation)


def _match_classes(context: Context, adapter: NetworkAdapter, positive: Any) -> list[Label]:
    """Return the context's label for each of the model's classes."""
    classes = list(adapter.predictor.classes)
    if isinstance(context, MulticlassContext):
        if positive is not None:
            raise InputError(f"positive={quote_value(positive)} does not apply to a MulticlassContext")
        return match_class_labels(classes, context)
    if set(classes) <= {0, 1} and not adapter.has_class_names and positive is None:
        return classes
    if len(classes) != 2:
        raise InputError(
            f"{adapter.name} has {len(classes):,} classes, but this context has two. Use MulticlassContext(x, y), or "
            "--family multiclass"
        )
    return [0, 1] if find_positive_index(classes, positive, context.classes) == 1 else [1, 0]
