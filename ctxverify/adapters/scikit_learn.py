"""Fitted binary linear classifiers with scikit-learn's interface, which is recognised without importing it."""

import copy
import dataclasses
import warnings
from typing import Any

import numpy as np

from ctxverify.adapters.base import Adapter
from ctxverify.adapters.classes import find_positive_index
from ctxverify.contexts.base import Context
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import as_matrix, as_vector
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.product import multiply_vector
from ctxverify.linalg.vector import Array
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.linear import LinearPredictor, LinearRule
from ctxverify.predictors.rounding import FloatArithmetic, RoundingErrorModel


def is_estimator(model: Any) -> bool:
    """Return whether `model` has scikit-learn's interface."""
    return hasattr(type(model), "get_params") or (hasattr(model, "coef_") and not hasattr(model, "to_numpy"))


def is_linear_classifier(model: Any) -> bool:
    """Return whether `model` has the attributes of a fitted linear classifier."""
    return all(hasattr(model, attribute) for attribute in ("coef_", "intercept_", "classes_"))


def is_support_vector_classifier(model: Any) -> bool:
    """Return whether `model` predicts with libsvm."""
    return hasattr(model, "support_vectors_")


def run_predict(model: Any, inputs: Any) -> Array:
    """Return the index in `classes_` of each prediction of a copy of `model`."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "X does not have valid feature names")  # the columns are aligned
        predicted = np.asarray(copy.deepcopy(model).predict(inputs)).reshape(inputs.shape[0])
    classes, indices = np.asarray(model.classes_).tolist(), np.full(len(predicted), -1)
    for index, label in enumerate(classes):
        indices[predicted == label] = index
    if (indices < 0).any():
        raise ValueError(f"predict returned a value that is not in classes_={quote_value(classes)}")
    return indices


def convert_inputs(inputs: Matrix) -> Any:
    """Return the nearest doubles, in a form that scikit-learn takes and through which it cannot change `inputs`."""
    floats = inputs.to_floats()
    if isinstance(floats, np.ndarray):
        floats = floats.view()
        floats.flags.writeable = False  # a step with copy=False then makes a copy after all
    else:
        floats.indices, floats.indptr = floats.indices.astype(np.int32), floats.indptr.astype(np.int32)
    return floats


class EstimatorAdapter(Adapter):
    """A binary linear classifier. `positive` is its class for label 1, if `context` does not say."""

    def __init__(self, context: Context, model: Any, positive: Any) -> None:
        self.name = type(model).__name__
        self._classes = np.asarray(model.classes_).tolist()
        self.model = copy.deepcopy(model)
        self._positive_index = find_positive_index(self._classes, positive, context.classes)

        coefficients = convert_to_dense(model.coef_)
        self.precision = coefficients.dtype.name if coefficients.dtype.kind == "f" else "float64"
        bias = as_vector(np.ravel(model.intercept_), "intercept_").get_entry(0)
        if not (bias or getattr(model, "fit_intercept", True)):
            self.is_frozen = np.append(np.zeros(coefficients.size, dtype=bool), True)
        names = getattr(model, "feature_names_in_", None)
        self.predictor = HalfspacePredictor(
            as_vector(coefficients, "coef_") * self._sign,
            "affine",
            bias=bias * self._sign,
            strict=self._get_tie_index() != self._positive_index,
            columns=None if names is None else list(names),
            precision=self.precision,
        )

    @property
    def _sign(self) -> int:
        """A positive score of the model means its second class."""
        return 1 if self._positive_index == 1 else -1

    def _get_tie_index(self) -> int:
        """Return the index in `classes_` that a score of exactly 0 gives."""
        return 0

    def predict_labels(self, model: Any, inputs: Matrix) -> Array | None:
        if not hasattr(model, "predict"):
            return None
        return run_predict(model, self._convert_inputs(inputs)) == self._positive_index

    def _convert_inputs(self, inputs: Matrix) -> Any:
        return convert_inputs(inputs).copy()  # an overridden predict may write to its argument

    def build_model(self, predictor: LinearPredictor, precision: str | None) -> Any:
        model = copy.deepcopy(self.model)
        # scikit-learn computes in float32 or float64, and float32 holds the narrower formats exactly.
        dtype = np.float64 if precision == "float64" else np.float32
        weights = (predictor.vector * self._sign).to_floats().astype(dtype)
        try:
            self._set_parameters(model, weights, np.array([float(predictor.bias * self._sign)], dtype=dtype))
        except AttributeError as error:
            raise InputError(f"to_model() cannot set the weights of {self.name} ({error}); use fit.predictor") from None
        return model

    def _set_parameters(self, model: Any, weights: Array, bias: Array) -> None:
        is_sparse = hasattr(model.coef_, "toarray")
        model.coef_ = type(model.coef_)(weights[None]) if is_sparse else weights.reshape(np.shape(model.coef_))
        model.intercept_ = bias if np.ndim(model.intercept_) else bias[0]


class SupportVectorAdapter(EstimatorAdapter):
    """`SVC` and `NuSVC` with a linear kernel. libsvm predicts by a sum over the support vectors, not from `coef_`."""

    _BUILT_VECTOR_COUNT = 2  # in the result of build_model: the zero vector and the weights

    def _get_tie_index(self) -> int:
        return 1

    def get_arithmetic(self, precision: str) -> FloatArithmetic:
        count = self._BUILT_VECTOR_COUNT
        return FloatArithmetic(precision, extra_rounding_count=2 * count + 2, growth_factor=1 + count)

    def build_error_model(self, rule: LinearRule) -> RoundingErrorModel:
        duals = as_matrix(self.model.dual_coef_, "dual_coef_").absolute().get_row(0)
        vectors = as_matrix(self.model.support_vectors_, "support_vectors_").absolute()
        # Each support vector adds a rounding to libsvm's sum, and one to the sum that gives coef_.
        error_model = FloatArithmetic("float64", extra_rounding_count=2 * len(duals) + 2).build_error_model(rule)
        return dataclasses.replace(
            error_model, magnitudes=multiply_vector(vectors.transposed, duals), growth_factor=1 + duals.norm_l1()
        )

    def _convert_inputs(self, inputs: Matrix) -> Any:
        floats = super()._convert_inputs(inputs)
        return floats if hasattr(self.model.support_vectors_, "toarray") else convert_to_dense(floats)

    def _set_parameters(self, model: Any, weights: Array, bias: Array) -> None:
        convert = type(model.support_vectors_) if hasattr(model.support_vectors_, "toarray") else np.asarray
        model.support_vectors_ = convert(np.stack([np.zeros(len(weights)), weights]))
        model.dual_coef_, model.intercept_ = convert(np.array([[-1.0, 1.0]])), bias.astype(np.float64)
        model.support_ = np.arange(self._BUILT_VECTOR_COUNT, dtype=np.int32)
        # libsvm reads private copies, with the opposite sign.
        model._dual_coef_, model._intercept_ = -model.dual_coef_, -model.intercept_
        model._n_support = np.ones(self._BUILT_VECTOR_COUNT, dtype=np.int32)


def convert_to_dense(values: Any) -> Array:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)
