"""scikit-learn models as networks: pipelines, fitted searches, multi-class linear classifiers and `MLPClassifier`."""

import copy
import dataclasses
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from ctxverify.adapters.base import Head, NetworkAdapter
from ctxverify.adapters.errors import UnsupportedModelError
from ctxverify.adapters.scikit_learn import (
    convert_inputs,
    convert_to_dense,
    is_linear_classifier,
    is_support_vector_classifier,
    run_predict,
)
from ctxverify.adapters.transformers import convert_transformer, is_instance_of
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.linalg.matrix import Matrix, vstack
from ctxverify.linalg.vector import Array
from ctxverify.predictors.enclosures import NetworkArithmetic, OutputFunction
from ctxverify.predictors.formats import find_narrowest_precision
from ctxverify.predictors.layers import Affine, Layer, Rectifier, build_affine_layer, preserves_sparsity
from ctxverify.predictors.network import NetworkPredictor

_DENSE_BATCH_ENTRY_COUNT = 1 << 24  # bounds the memory that a sparse context takes where a step needs dense inputs
_OUTPUT_FUNCTIONS: dict[str, OutputFunction] = {"logistic": "sigmoid", "softmax": "softmax"}


class _Step(NamedTuple):
    """An estimator that is neither a pipeline nor a search, and what error messages call it."""

    estimator: Any
    name: str


class _Classifier(NamedTuple):
    """The last step as layers, with its tie rule and the function that it applies to the scores before it decides."""

    layers: list[Layer]
    ties: Literal["first", "last"] = "first"
    output_function: OutputFunction | None = None


class PipelineAdapter(NetworkAdapter):
    """Affine transformers, perhaps none, and then a classifier. `context` shows the dtype that the steps compute in."""

    def __init__(self, context: Context | None, model: Any) -> None:
        model = copy.deepcopy(model)
        steps = list(_iterate_steps(model, path=""))
        if not steps:
            raise UnsupportedModelError(type(model).__name__, "it has no classifier")
        *transformers, last_step = steps
        layers = [layer for step in transformers for layer in convert_transformer(step.estimator, step.name)]
        classifier = _convert_classifier(last_step)
        self._head = Head(last_step.estimator, len(layers))
        columns = getattr(steps[0].estimator, "feature_names_in_", None)
        network = NetworkPredictor(
            [*layers, *classifier.layers], last_step.estimator.classes_, ties=classifier.ties, columns=columns
        )
        arrays = [array for step in steps for array in _iterate_parameters(step.estimator)]
        if transformers and isinstance(context, HalfspaceContext | MulticlassContext):
            arrays.append(context.matrix.data)  # a scaler computes in the dtype of its input
        precision = find_narrowest_precision(array.dtype.name for array in arrays if array.dtype.kind == "f")
        arithmetic = NetworkArithmetic(precision or "float64", output_function=classifier.output_function)
        super().__init__(type(model).__name__, model, network.replace(arithmetic=arithmetic), has_class_names=True)

    def predict_labels(self, model: Any, inputs: Matrix) -> Array | None:
        if not hasattr(model, "predict"):
            return None
        floats = convert_inputs(inputs)
        classifiers = getattr(self._head.model, "estimators_", [self._head.model])
        takes_sparse = preserves_sparsity(self.predictor.layers) and not any(
            map(is_support_vector_classifier, classifiers)
        )
        if takes_sparse or isinstance(floats, np.ndarray):
            return run_predict(model, floats)
        row_count, column_count = inputs.shape
        height = max(1, _DENSE_BATCH_ENTRY_COUNT // column_count)
        batches = (floats[start : start + height].toarray() for start in range(0, row_count, height))
        return np.concatenate([run_predict(model, batch) for batch in batches])

    def get_head(self) -> Head | None:
        return self._head if is_linear_classifier(self._head.model) else None

    def replace_head(self, head: Any) -> Any:
        return copy.deepcopy(self.model, {id(self._head.model): head})


def _iterate_steps(model: Any, path: str) -> Iterator[_Step]:
    """Yield the steps that `model.predict` runs. `path` names `model` as `set_params` does, or is empty at the top."""
    name = f"step {path!r} ({type(model).__name__})" if path else type(model).__name__
    if is_instance_of(model, "sklearn.pipeline", "Pipeline"):
        for step_name, step in model.steps:
            if step is not None and not isinstance(step, str):  # the only valid string is "passthrough"
                yield from _iterate_steps(step, f"{path}__{step_name}" if path else step_name)
    elif is_instance_of(model, "sklearn.model_selection._search", "BaseSearchCV"):
        if not hasattr(model, "best_estimator_"):
            raise UnsupportedModelError(name, "it has no best_estimator_; fit it with refit=True")
        yield from _iterate_steps(model.best_estimator_, path)
    elif is_instance_of(model, "sklearn.frozen", "FrozenEstimator"):
        yield from _iterate_steps(model.estimator, path)
    else:
        yield _Step(model, name)


def _iterate_parameters(estimator: Any) -> Iterator[Any]:
    """Yield the fitted arrays whose dtype shows what the estimator computes in."""
    yield from getattr(estimator, "coefs_", [])
    for member in getattr(estimator, "estimators_", []):
        yield from _iterate_parameters(member)
    for attribute in ("coef_", "components_", "scale_"):
        if hasattr(array := getattr(estimator, attribute, None), "dtype"):
            yield array


def _convert_classifier(step: _Step) -> _Classifier:
    model = step.estimator
    binarizer = getattr(model, "_label_binarizer", None) or getattr(model, "label_binarizer_", None)
    if getattr(binarizer, "y_type_", "").startswith("multilabel"):
        raise UnsupportedModelError(step.name, "it is multi-label, but an example has one class")
    if is_instance_of(model, "sklearn.neural_network", "MLPClassifier") and hasattr(model, "coefs_"):
        return _convert_perceptron(step)
    if is_instance_of(model, "sklearn.multiclass", "OneVsRestClassifier") and hasattr(model, "estimators_"):
        return _convert_one_vs_rest(step)
    if not is_linear_classifier(model):
        raise UnsupportedModelError(
            step.name, "it is not a fitted linear classifier, with coef_, intercept_ and classes_, or MLPClassifier"
        )
    if is_support_vector_classifier(model):
        return _convert_support_vector_classifier(step)
    return _Classifier([_convert_linear_classifier(model)])


def _convert_linear_classifier(model: Any) -> Affine:
    weights = np.atleast_2d(convert_to_dense(model.coef_))
    return build_affine_layer(weights, np.broadcast_to(np.ravel(model.intercept_), len(weights)), "coef_")


def _convert_support_vector_classifier(step: _Step) -> _Classifier:
    model = step.estimator
    if len(model.classes_) > 2:
        raise UnsupportedModelError(
            step.name,
            f"with {len(model.classes_):,} classes it predicts by a one-vs-one vote, which is not an argmax of linear "
            "scores, as LinearSVC's prediction is",
        )
    return _Classifier([_convert_support_vectors(model)], ties="last")


def _convert_support_vectors(model: Any) -> Affine:
    # libsvm sums over the support vectors. Each adds a rounding to that sum, and one to the sum that gives coef_.
    duals = np.abs(convert_to_dense(model.dual_coef_))
    magnitudes = np.asarray(duals @ abs(model.support_vectors_))
    layer = _convert_linear_classifier(model)
    return dataclasses.replace(layer, magnitudes=magnitudes, extra_rounding_count=2 * duals.size + 2)


def _convert_one_vs_rest(step: _Step) -> _Classifier:
    """Stack the members' decision functions. Their own tie rules do not count."""
    rows = []
    for member in step.estimator.estimators_:
        if not (is_linear_classifier(member) and hasattr(member, "decision_function")):
            raise UnsupportedModelError(step.name, f"its member {type(member).__name__} is not a linear classifier")
        is_libsvm = is_support_vector_classifier(member)
        rows.append(_convert_support_vectors(member) if is_libsvm else _convert_linear_classifier(member))
    layer = Affine(
        vstack(*(row.weights for row in rows)),
        np.concatenate([row.bias for row in rows]),
        np.vstack([np.abs(row.float_weights) if row.magnitudes is None else row.magnitudes for row in rows]),
        max(row.extra_rounding_count for row in rows),
    )
    return _Classifier([layer], ties="first" if len(rows) == 1 else _find_one_vs_rest_tie_rule(step.estimator))


def _find_one_vs_rest_tie_rule(model: Any) -> Literal["first", "last"]:
    """Run a copy in which all members are the same, since the rule differs between versions of scikit-learn."""
    tied_model = copy.copy(model)
    tied_model.estimators_ = [model.estimators_[0]] * len(model.estimators_)
    zeros = np.zeros((1, model.estimators_[0].coef_.shape[-1]))
    return "first" if run_predict(tied_model, zeros)[0] == 0 else "last"


def _convert_perceptron(step: _Step) -> _Classifier:
    model, layers = step.estimator, list[Layer]()
    if model.activation not in ("relu", "identity") and len(model.coefs_) > 1:
        raise UnsupportedModelError(step.name, f"it has activation={model.activation!r}, not 'relu' or 'identity'")
    if len(model.classes_) < 2:
        raise UnsupportedModelError(step.name, "it was fitted to a single class")
    for index, (weights, bias) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        if index and model.activation == "relu":
            layers.append(Rectifier())
        layers.append(build_affine_layer(np.transpose(weights), bias, f"coefs_[{index}]"))
    return _Classifier(layers, output_function=_OUTPUT_FUNCTIONS[model.out_activation_])
