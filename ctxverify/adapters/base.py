"""The interfaces of adapters: one for binary linear models, which can be repaired, and one for networks."""

import copy
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.vector import Array
from ctxverify.predictors.linear import LinearPredictor, LinearRule
from ctxverify.predictors.network import NetworkPredictor
from ctxverify.predictors.rounding import FORMATS, FloatArithmetic, RoundingErrorModel


class Adapter(ABC):
    """A user's model together with the exact predictor that it stands for.

    Attributes
    ----------
    name
        What error messages call the model.
    model
        A private copy of the model, which `build_model` starts from.
    predictor
        The exact predictor. Its columns are in the model's own order.
    precision
        The name of the model's floating-point format, which need not be in `FORMATS`, or None for exact weights.
    is_frozen
        A mask of the parameters (the weights, then the bias) that the model fixes at 0, or None if there are none.
    """

    name: str
    model: Any
    predictor: LinearPredictor
    precision: str | None
    is_frozen: Array | None = None

    def get_arithmetic(self, precision: str) -> FloatArithmetic:
        """Return how the model that `build_model` makes in `precision` computes."""
        # No library sums in bfloat16, but numpy's cumsum, for one, does in float16.
        has_wide_accumulator = precision == "bfloat16" or self.predictor.has_wide_accumulator
        return FloatArithmetic(precision, has_wide_accumulator=has_wide_accumulator)

    def build_network(self) -> NetworkPredictor | None:
        """Return the model as a network with its own arithmetic, or None if it is not one."""
        return None

    def build_error_model(self, rule: LinearRule) -> RoundingErrorModel | None:
        """Return the error model of the model as given, or None if it is exact or its format is unknown."""
        if self.precision not in FORMATS:
            return None
        return self.get_arithmetic(self.precision).build_error_model(rule)

    def predict_labels(self, model: Any, inputs: Matrix) -> Array | None:
        """Return the labels, 0 or 1, that a copy of `model` predicts. Return None if it has no code to run."""
        return None

    @abstractmethod
    def build_model(self, predictor: LinearPredictor, precision: str | None) -> Any:
        """Return a copy of the model with the parameters of `predictor`, stored in `precision`."""


class Head(NamedTuple):
    """A model's last linear step, and the number of layers of the exact network that come before it."""

    model: Any
    preceding_layer_count: int


class NetworkAdapter:
    """A user's model together with the exact network that it stands for. This base class serves one with no code.

    Attributes
    ----------
    name, model
        As in `Adapter`.
    predictor
        The exact network, with the model's own column order and classes.
    has_class_names
        Whether the classes are the labels that the model was fitted to, and not the indices of its outputs.
    """

    def __init__(self, name: str, model: Any, predictor: NetworkPredictor, has_class_names: bool) -> None:
        self.name, self.model, self.predictor, self.has_class_names = name, model, predictor, has_class_names

    def predict_labels(self, model: Any, inputs: Matrix) -> Array | None:
        """Return the index of each class that a copy of `model` predicts. Return None if it has no code to run."""
        return None

    def copy_model(self, model: Any) -> Any:
        """Return a deep copy of a model of this adapter's kind."""
        return copy.deepcopy(model)

    def get_head(self) -> Head | None:
        """Return the step that `repair` changes, or None if the model cannot be rebuilt."""
        return None

    def replace_head(self, head: Any) -> Any:
        """Return a copy of the model with `head` in place of the one that `get_head` returned."""
        raise NotImplementedError
