"""Run a model's own prediction code, and refuse the model if the extracted predictor does not describe it."""

import dataclasses
import random
from typing import Any

import numpy as np

from ctxverify.adapters.base import Adapter, NetworkAdapter
from ctxverify.adapters.errors import UnsupportedModelError
from ctxverify.errors import InputError
from ctxverify.linalg.display import format_brief
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.vector import Array
from ctxverify.predictors.linear import LinearRule
from ctxverify.predictors.network_evaluation import NetworkEvaluation
from ctxverify.predictors.rounding import FORMATS

# A long sum in a 16-bit format has so large a worst-case error that it would excuse any disagreement. Libraries
# accumulate such sums in float32, so allow at most the relative error 2^-6. A refusal is never a wrong verdict.
_MAX_RELATIVE_ERROR_BITS = 6


def run_model(adapter: Adapter | NetworkAdapter, model: Any, inputs: Matrix) -> Array | None:
    """Return the model's own labels, or None if it has no code. Raise `InputError` if its code fails."""
    if not inputs.shape[0]:
        return None
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        return adapter.predict_labels(model, inputs)
    except MemoryError, UnsupportedModelError:
        raise
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"{adapter.name} failed to predict on the context: {type(error).__name__}: {error}") from error
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def require_agreement(adapter: Adapter, rule: LinearRule) -> None:
    """Raise `InputError` if the model and `rule` give an example different labels, and rounding cannot explain it."""
    labels = run_model(adapter, adapter.model, rule.design.matrix)
    if labels is None or not len(mismatches := np.flatnonzero(labels != rule.predict_labels())):
        return
    if (error_model := adapter.build_error_model(rule)) is not None:
        max_count = 1 << (FORMATS[error_model.precision].bits - _MAX_RELATIVE_ERROR_BITS)
        error_model = dataclasses.replace(error_model, rounding_count=min(error_model.rounding_count, max_count))
        mismatches = np.setdiff1d(mismatches, error_model.find_fragile(rule))
    _reject_mismatches(adapter.name, mismatches, len(labels))


def require_network_agreement(adapter: NetworkAdapter, evaluation: NetworkEvaluation) -> None:
    """The same for a network. `evaluation` has the model's column order."""
    indices = run_model(adapter, adapter.model, evaluation.inputs)
    if indices is not None and len(mismatches := np.flatnonzero(indices != evaluation.choices.indices)):
        unexplained = np.setdiff1d(mismatches, evaluation.find_fragile(mismatches) or [])
        _reject_mismatches(adapter.name, unexplained, len(indices))


def _reject_mismatches(name: str, mismatches: Array, example_count: int) -> None:
    if len(mismatches):
        raise InputError(
            f"{name} does not predict what its weights and bias say: the labels disagree on {len(mismatches):,} of "
            f"{example_count:,} examples, {format_brief(mismatches.tolist())}, by more than rounding can explain. A "
            "hook, an overridden predict or forward, or a term outside the weights can cause this. Give the rule that "
            "it really uses as a HalfspacePredictor or NetworkPredictor, or give its predictions to grade"
        )
