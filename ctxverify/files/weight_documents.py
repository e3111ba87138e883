"""Predictors in JSON, numpy and safetensors files, and in certificates."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from ctxverify._util.paths import StrPath
from ctxverify.certificates.encoding import decode_vector
from ctxverify.contexts.base import Context
from ctxverify.contexts.local import LocalContext
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.contexts.names import parse_column_names
from ctxverify.errors import InputError, quote_value
from ctxverify.families.registry import get_halfspace_family
from ctxverify.files.arrays import UNNAMED_ARRAY, read_arrays
from ctxverify.files.decimals import build_with_decimal_reader, read_document
from ctxverify.files.documents import context_from_json
from ctxverify.files.formats import get_file_format
from ctxverify.files.safetensors_arrays import read_safetensors
from ctxverify.linalg.inputs import as_vector, get_precision, is_array_like
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.halfspace import BIAS_NAMES, HalfspacePredictor, build_predictor_from_weights
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.local import LocalPredictor
from ctxverify.predictors.network import NetworkPredictor, network_from_json
from ctxverify.predictors.serialization import is_network_json, linear_predictor_from_json
from ctxverify.predictors.state_dicts import build_layer_network, find_layer_keys, simplify_layer_network
from ctxverify.predictors.tasks import build_task_predictor

LOCAL_FORMAT_MESSAGE = "a local predictor is a JSON file or a certificate"
_CANONICAL_FIELD_NAMES = {
    **dict.fromkeys(("w", "v", "coef", "coef_", "weight", "arr_0", UNNAMED_ARRAY), "weights"),
    **dict.fromkeys((*BIAS_NAMES, "b"), "bias"),
}


class ExpectedInputs(NamedTuple):
    """What is known of the inputs that a predictor is for. With `has_inferred_width`, `n` is only a lower bound."""

    family: str | None
    n: int | None
    columns: Sequence[str] | None
    has_inferred_width: bool = False

    @classmethod
    def from_context(cls, context: Context) -> Self:
        has_inferred_width = context.source is not None and context.source.has_inferred_width
        return cls(context.family, getattr(context, "n", None), context.columns, has_inferred_width)


def read_stored_predictor(
    path: StrPath, expected: ExpectedInputs, numbers: str | None
) -> LinearPredictor | NetworkPredictor:
    """Return the one predictor in a file that is not a table."""
    if get_file_format(path) == "safetensors":
        arrays, precision = read_safetensors(path)
        if find_layer_keys(arrays):
            return _build_layer(arrays, precision)
        predictor = build_linear_predictor(_normalize_fields(arrays), expected)
        return predictor.replace(precision=precision, has_wide_accumulator=True)
    document = _read_file(path, numbers)
    if isinstance(document, dict) and "claim" in document:
        return _build_certified_predictor(document, expected)
    return _build_predictor(document, expected)


def read_episode_documents(path: StrPath, numbers: str | None) -> Sequence[Any]:
    """Return what `build_linear_predictor` takes for each episode, or nothing if the file has no rows."""
    is_safetensors = get_file_format(path) == "safetensors"
    document = _normalize_fields(read_safetensors(path).arrays if is_safetensors else _read_file(path, numbers))
    if not isinstance(document, dict):
        return document if is_array_like(document) else []
    if not is_array_like(document.get("weights")):
        return []
    episodes = [document | {"weights": row} for row in document["weights"]]
    biases: Any = document.get("bias")
    if not is_array_like(biases):
        return episodes
    if len(biases) != len(episodes):
        raise InputError(f"there must be a bias for each of the {len(episodes):,} rows of weights, got {len(biases):,}")
    return [episode | {"bias": bias} for episode, bias in zip(episodes, biases, strict=True)]


def build_linear_predictor(document: Any, expected: ExpectedInputs) -> LinearPredictor:
    """Return the predictor of bare weights, or of a mapping with the fields of `Predictor.to_json`."""
    predictor: LinearPredictor = build_with_decimal_reader(partial(_parse_linear_document, expected=expected), document)
    weights = _flatten_vector(document.get("weights") if isinstance(document, dict) else document)
    if isinstance(weights, np.ndarray):
        if isinstance(predictor, LocalPredictor):
            raise InputError(LOCAL_FORMAT_MESSAGE)
        return predictor.replace(precision=get_precision(weights))
    if is_array_like(weights) and any(isinstance(weight, float) for weight in weights):
        return predictor.replace(precision="float64")
    return predictor


def build_bare_predictor(weights: Vector, expected: ExpectedInputs) -> HalfspacePredictor:
    """Return the predictor of a list of numbers. Raises InputError unless it is clear whether the last is a bias."""
    _require_binary_family(expected)
    family, n = expected.family, expected.n
    may_be_wider = n is None or (expected.has_inferred_width and len(weights) == n + 1)
    if get_halfspace_family(family).has_bias and may_be_wider:
        advice = 'give JSON such as {"weights": [1, 2], "bias": 0}'
        raise InputError(f"the last number may be a weight or the bias; {advice}")
    return build_predictor_from_weights(weights, family, n)


def _require_binary_family(expected: ExpectedInputs) -> None:
    if expected.family == MulticlassContext.family:
        raise InputError(
            "a predictor for a multiclass context is a certificate, the JSON of a network, or a safetensors, NPZ or "
            "JSON file with weight and bias, or with coef_, intercept_ and classes_"
        )


def _read_file(path: StrPath, numbers: str | None) -> Any:
    return read_arrays(path) if get_file_format(path) == "numpy" else read_document(path, numbers)


def _build_predictor(document: Any, expected: ExpectedInputs) -> LinearPredictor | NetworkPredictor:
    if isinstance(document, dict) and "status" in document and isinstance(document.get("predictor"), dict):
        document = document["predictor"]  # as --json prints it
    if is_network_json(document):
        return build_with_decimal_reader(network_from_json, document)
    if not _has_single_weight_vector(document) and find_layer_keys(document):
        return build_with_decimal_reader(_build_layer, document)
    return build_linear_predictor(_normalize_fields(document), expected)


def _build_certified_predictor(
    certificate: dict[str, Any], expected: ExpectedInputs
) -> LinearPredictor | NetworkPredictor:
    """Return the predictor or task that a certificate is about, with the column names of its context."""
    claim, context = str(certificate["claim"]), certificate.get("context")
    document = certificate.get("task" if claim == "task-fits" else "predictor")
    if claim == "inseparable" or document is None:
        raise InputError(
            f"this certificate, of the claim {quote_value(certificate['claim'])}, holds no predictor to use"
        )
    predictor: LinearPredictor | NetworkPredictor
    if claim == "task-fits" and not isinstance(document, dict):
        predictor = _build_task(context_from_json(context), document)
    else:
        predictor = _build_predictor(document, expected)
    if not (isinstance(context, dict) and isinstance(columns := context.get("columns"), list)):
        return predictor
    if isinstance(predictor, LocalPredictor):
        return predictor.replace(columns=parse_column_names(columns, len(columns)))
    input_count = predictor.n if isinstance(predictor, NetworkPredictor) else len(predictor.vector)
    return predictor.replace(columns=parse_column_names(columns, input_count))


def _build_task(context: Context, task: Any) -> LinearPredictor:
    values = context.family_definition.task_values or ()
    if not (isinstance(task, list) and all(type(entry) is int and entry in values for entry in task)):
        raise InputError(f"task must be a list with entries in {list(values)}, got {quote_value(task)}")
    bit_count = context.build_functions().bit_count
    if len(task) != bit_count:
        raise InputError(f"task must have {bit_count:,} entries, got {len(task):,}")
    return build_task_predictor(context, task)


def _build_layer(state: dict[str, Any], precision: str | None = None) -> HalfspacePredictor | NetworkPredictor:
    keys = find_layer_keys(state)
    assert keys is not None, "the caller has found them"
    return simplify_layer_network(build_layer_network(state, keys, precision))


def _has_single_weight_vector(document: Any) -> bool:
    """Return whether the document's weights are one row or one column, and it does not name their classes."""
    if not isinstance(document, dict) or "classes_" in document:
        return False
    weights = document.get("coef_", document.get("weight"))
    return 1 in weights.shape if isinstance(weights, np.ndarray) else _flatten_vector(weights) is not weights


def _normalize_fields(document: Any) -> Any:
    """Return the document with the field names of `Predictor.to_json`, or its weights if it has nothing else."""
    if not isinstance(document, dict):
        return document
    renamed = {_CANONICAL_FIELD_NAMES.get(key, key): value for key, value in document.items()}
    if "weights" not in renamed or len(renamed) < len(document):
        raise InputError(f"a predictor has weights, and perhaps a bias; this has {quote_value(list(document), 80)}")
    renamed = _get_export_conventions(document) | renamed
    return renamed["weights"] if len(renamed) == 1 else renamed


def _get_export_conventions(document: dict[str, Any]) -> dict[str, Any]:
    """Return the family and tie rule of the library whose attribute names `document` has, if any."""
    if "family" in document:
        return {}
    if "coef_" in document:  # scikit-learn gives a score of 0 to the first class
        return {"family": "affine", "strict": True}
    weight = document.get("weight")
    is_matrix = getattr(weight, "ndim", 0) == 2 or _flatten_vector(weight) is not weight
    is_layer = weight is not None and (is_matrix or "bias" in document)
    return {"family": "affine"} if is_layer or document.keys() & {"intercept", "intercept_"} else {}


def _flatten_vector(weights: Any) -> Any:
    """Return nested lists of one row or one column as a flat list. A local predictor's pairs stay as they are."""
    if isinstance(weights, list) and weights and all(map(is_array_like, weights)):
        values = [value for row in weights for value in row]
        if (len(weights) == 1 or set(map(len, weights)) == {1}) and not any(map(is_array_like, values)):
            return values
    return weights


def _parse_linear_document(document: Any, expected: ExpectedInputs) -> LinearPredictor:
    if not isinstance(document, dict):
        if expected.family == LocalContext.family:
            return linear_predictor_from_json({"weights": document}, expected.family)
        _require_binary_family(expected)
        return build_bare_predictor(as_vector(_flatten_vector(document), "weights"), expected)
    if "family" not in document:
        _require_binary_family(expected)
    elif not isinstance(document["family"], str):
        raise InputError(f"the family must be a name, not {quote_value(document['family'])}")
    if is_array_like(document.get("bias")) and len(document["bias"]) == 1:  # as scikit-learn and PyTorch keep it
        document = document | {"bias": document["bias"][0]}
    weights = _flatten_vector(decode_vector(document.get("weights"), "weights"))
    return linear_predictor_from_json(document | {"weights": weights}, expected.family)
