"""Weights with no code of their own: our predictors, lists, arrays, tensors, series and mappings."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ctxverify.adapters.base import Adapter
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.names import ColumnNames, get_entry_names
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import get_precision
from ctxverify.linalg.rationals import to_rational
from ctxverify.linalg.vector import Array, Vector
from ctxverify.predictors.enclosures import NetworkArithmetic
from ctxverify.predictors.folding import convert_to_network
from ctxverify.predictors.halfspace import (
    BIAS_NAMES,
    HalfspacePredictor,
    build_predictor_from_weights,
    parse_named_weights,
)
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.local import LocalPredictor
from ctxverify.predictors.network import NetworkPredictor
from ctxverify.predictors.rounding import FORMATS
from ctxverify.predictors.serialization import linear_predictor_from_json
from ctxverify.predictors.state_dicts import LayerKeys
from ctxverify.predictors.tasks import build_task_predictor


class WeightsAdapter(Adapter):
    """Bare weights, read in the family of `context`. `strict` overrides their tie rule."""

    def __init__(self, context: Context, weights: Any, strict: bool | None) -> None:
        self.name, self.model = type(weights).__name__, weights
        self._names: ColumnNames | None = None
        self._entry_count: int | None = None  # None unless the weights are a sequence of numbers, named or not
        predictor = self._parse_weights(context, weights).align_to(context)
        if hasattr(weights, "detach"):
            predictor = predictor.replace(has_wide_accumulator=True)
        self.predictor = predictor if strict is None else predictor.replace(strict=strict)
        self.precision = self.predictor.precision

    def _parse_weights(self, context: Context, weights: Any) -> LinearPredictor:
        if isinstance(weights, LinearPredictor):
            return weights
        is_halfspace = isinstance(context, HalfspaceContext)
        if isinstance(weights, Mapping) and "weights" in weights:
            return linear_predictor_from_json(weights, context.family)
        if isinstance(weights, Mapping) and not (is_halfspace and get_entry_names(weights)):
            return LocalPredictor(weights)
        if not isinstance(context, HalfspaceContext):
            raise InputError(
                f"weights for a local context map sets of bits to numbers; {quote_value(weights)} does not"
            )
        vector, names = parse_named_weights(weights)
        if names is None and _is_literal_task(context, vector):
            return build_task_predictor(context, vector.to_lowest_terms().numerators.tolist())
        self._entry_count = len(vector)
        if names is None or (len(names) != context.n and all(name.isdecimal() for name in names)):
            return build_predictor_from_weights(vector, context.family, context.n).replace(
                precision=get_precision(weights)
            )
        self._names = names
        if len(names) == context.n + 1:  # an exported model with its intercept, which has no offset of a family
            predictor = HalfspacePredictor(weights, "affine")
            if predictor.bias_entry is None:
                raise InputError(f"there are {len(names):,} weights for {context.n:,} columns, and none is named bias")
            return predictor
        if _has_bias_name(names):
            if context.columns is None:
                self._require_constant_column(context, names)
            if context.family_definition.has_bias:  # the context has the constant column, so a second bias is redundant
                self.is_frozen = np.arange(len(names) + 1) == len(names)
        return HalfspacePredictor(vector, context.family, columns=names, precision=get_precision(weights))

    @staticmethod
    def _require_constant_column(context: HalfspaceContext, names: ColumnNames) -> None:
        """Refuse to apply an intercept by position to a column that is not constant."""
        index = next(index for index, name in enumerate(names) if name.lower() in BIAS_NAMES)
        if len(names) != context.n:
            return
        values = context.design.matrix.take_columns(np.array([index])).transposed.get_row(0).numerators
        if (values != values[:1]).any():
            raise InputError(
                f"the weight {quote_value(names[index])} looks like the bias, but the inputs have "
                f"{context.n:,} unnamed "
                f"columns and column {index} is not constant. Name the columns, or pass an array to match by position"
            )

    def build_network(self) -> NetworkPredictor | None:
        predictor = self.predictor
        # A family's offset is a term that a network lacks.
        if not (isinstance(predictor, HalfspacePredictor) and predictor.family_definition.has_bias and self.precision):
            return None
        is_wide = self.get_arithmetic(self.precision).has_wide_accumulator
        return convert_to_network(predictor).replace(arithmetic=NetworkArithmetic(self.precision, is_wide))

    def build_model(self, predictor: LinearPredictor, precision: str | None) -> Any:
        if self._entry_count is None:
            return predictor
        values = Vector.concatenate(predictor.vector, Vector.from_rationals([to_rational(predictor.bias)]))
        if not predictor.bias and self._entry_count == len(predictor.vector):
            values = values[:-1]
        if self._names is not None:
            return self._build_named_weights(predictor, self._names, _convert_values(values, precision))
        weights, array = self.model, _convert_values(values, precision)
        if hasattr(weights, "iloc") and weights.ndim == 1:
            return type(weights)(array, name=weights.name)
        if precision not in FORMATS or not hasattr(weights, "shape"):
            return array.tolist() if precision in (None, "float64") else list(array)
        array = array.reshape(weights.shape if self._entry_count == len(values) else -1)
        return _convert_like(weights, array, precision)

    def _build_named_weights(self, predictor: LinearPredictor, names: ColumnNames, values: Any) -> Any:
        """Return a Series or a dict in the given order. `values` has the predictor's order, and then any bias."""
        columns = list(predictor.columns or ())
        if len(values) > len(names):
            if _has_bias_name(names):
                raise InputError(
                    f"the weights {quote_value(list(names))} have no entry for the new bias; use fit.predictor"
                )
            names = (*names, "bias")
        if len(set(names)) < len(names):
            raise InputError(f"the weights {quote_value(list(names))} repeat a name; use fit.predictor")
        indices = {name: index for index, name in enumerate(columns)}
        values = values[[indices.get(name, -1) for name in names]]
        if hasattr(self.model, "iloc") and self.model.ndim == 1:
            index = [*self.model.index, *names[len(self.model) :]]
            return type(self.model)(values, index=index, name=self.model.name)
        return dict(zip(names, values, strict=True))


class StateDictAdapter(WeightsAdapter):
    """The named arrays of a linear layer with one output. `predictor` is the halfspace that they hold."""

    def __init__(self, context: Context, state: Mapping[str, Any], keys: LayerKeys, predictor: LinearPredictor) -> None:
        super().__init__(context, predictor, strict=None)
        self.name, self.model, self._keys = "state_dict", dict(state), keys
        if keys.bias not in state:
            self.is_frozen = np.append(np.zeros(len(predictor.vector), dtype=bool), True)

    def build_model(self, predictor: LinearPredictor, precision: str | None) -> Any:
        bias = Vector.from_rationals([to_rational(predictor.bias)])
        if predictor.bias and self._keys.bias not in self.model:
            raise InputError(f"the state_dict has no entry {self._keys.bias!r} for the new bias; use fit.predictor")
        arrays = _convert_values(predictor.vector, precision)[None], _convert_values(bias, precision)
        updates = dict(zip(self._keys, arrays, strict=True))
        return {
            key: _convert_like(value, updates[key], precision) if key in updates else value
            for key, value in self.model.items()
        }


def _convert_like(original: Any, array: Array, precision: str | None) -> Any:
    """Return a tensor on the device of `original` if that is a tensor and `precision` a format, and else `array`."""
    if precision not in FORMATS or not hasattr(original, "detach"):
        return array
    import torch

    return torch.tensor(array, dtype=getattr(torch, precision), device=original.device)


def _is_literal_task(context: HalfspaceContext, vector: Vector) -> bool:
    """Return whether `vector` is the 2n bits of a conjunction or disjunction. At n = 1 it is a weight and a bias."""
    has_task_length = context.n > 1 and len(vector) == 2 * context.n
    return has_task_length and context.family_definition.task_values == (0, 1) and set(vector.to_fractions()) <= {0, 1}


def _has_bias_name(names: ColumnNames) -> bool:
    return any(name.lower() in BIAS_NAMES for name in names)


def _convert_values(values: Vector, precision: str | None) -> Any:
    """Return an array of floats, or of fractions if `precision` is None."""
    if precision not in FORMATS:
        return np.array(values.to_fractions(), dtype=object)
    return values.to_floats().astype("float32" if precision == "bfloat16" else precision)  # numpy has no bfloat16
