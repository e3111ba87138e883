"""The identity of a batch: a hash of everything that its results depend on.

Output directories store the hash, so it must not change between releases. An option or attribute that has its default
value is therefore left out, which lets new ones be added.
"""

import hashlib
import json
import pickle
import secrets
from collections.abc import Iterable, Mapping

from ctxverify.contexts.base import Context
from ctxverify.contexts.episodes import Failure
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.linalg.matrix import Dense
from ctxverify.predictors.base import Predictor


def compute_batch_hash(options: object, inputs: Iterable[object] = (), **optional_settings: object) -> str:
    """Return the SHA-256 of `options`, which are JSON, and of `inputs`: contexts, predictors, models or failures.

    Each of `optional_settings` counts unless it is None.
    """
    digest = hashlib.sha256(_encode_line(options))
    for setting in _describe_settings(optional_settings):
        digest.update(_encode_line(setting))
    for value in inputs:
        decimal_reader = getattr(value, "decimal_reader", None)
        decimal_value = decimal_reader and Failure.catch_input_error(decimal_reader, None)
        digest.update(_encode_line([_describe_input(value), _describe_input(decimal_value)]))
    return digest.hexdigest()


def _encode_line(document: object) -> bytes:
    return json.dumps(document).encode() + b"\n"


def _describe_settings(settings: Mapping[str, object]) -> list[str]:
    return [f"{name}={value!r}" for name, value in settings.items() if value is not None]


def _describe_input(value: object) -> object:
    if value is None or isinstance(value, Failure):
        return None
    if not isinstance(value, Context | Predictor):
        return _hash_foreign_object(value)
    # Weights are matched to inputs by column name, and a model's classes to labels by class name.
    names = _describe_settings({"columns": value.columns, "classes": getattr(value, "classes", None)})
    if isinstance(value, HalfspaceContext) and isinstance(value.matrix, Dense):  # much faster than its JSON
        digest = hashlib.sha256(value.x.tobytes() + value.y.tobytes()).hexdigest()
        return [value.family, value.x.dtype.str, value.x.shape, digest, *names]
    return [value.to_json(), getattr(value, "precision", None), *names]


def _hash_foreign_object(value: object) -> str:
    """Return a hash of a user's model or weights. One that cannot be serialised matches no earlier batch."""
    import joblib

    try:
        return joblib.hash(value, hash_name="sha1")
    except pickle.PicklingError, TypeError, AttributeError:
        return secrets.token_hex()
