"""Predictors from the JSON that `Predictor.to_json` writes."""

from collections.abc import Mapping
from typing import Any

from ctxverify.boolean.fourier import parse_bit_set
from ctxverify.boolean.truth_tables import MAX_BITS
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import is_array_like
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.local import LocalPredictor
from ctxverify.predictors.network import NetworkPredictor, network_from_json

_RULE_FIELDS = ("bias", "threshold", "strict")


def predictor_from_json(document: Mapping[str, Any], family: str | None = None) -> LinearPredictor | NetworkPredictor:
    """Return the network or linear predictor in `document`. `family` applies if it names none."""
    return network_from_json(document) if is_network_json(document) else linear_predictor_from_json(document, family)


def is_network_json(document: Any) -> bool:
    """Return whether `document` claims to be the JSON of a network."""
    family = document.get("family") if isinstance(document, Mapping) else None
    return isinstance(family, str) and family == NetworkPredictor.family


def linear_predictor_from_json(document: Mapping[str, Any], family: str | None = None) -> LinearPredictor:
    """Return the predictor in `document`. Only its weights are required; `family` applies if it names none."""
    if unknown := set(document) - {"family", "weights", *_RULE_FIELDS}:
        field = quote_value(min(unknown))
        raise InputError(f"a predictor has weights, family, bias, threshold and strict, but no {field}")
    weights: Any = document.get("weights")
    family = document.get("family", family)
    options = {name: document[name] for name in _RULE_FIELDS if name in document}
    if not is_array_like(weights):
        raise InputError(f'"weights" must be a list, not {quote_value(weights)}')
    has_pairs = all(is_array_like(pair) and len(pair) == 2 and is_array_like(pair[0]) for pair in weights)
    if family != LocalPredictor.family and not (has_pairs and len(weights)):
        return HalfspacePredictor(weights, family, **options)
    if not has_pairs or "bias" in options:
        raise InputError('a local predictor has no bias, and its weights are pairs such as [[0, 2], "1/2"]')
    weights_by_set = {parse_bit_set(members, MAX_BITS): weight for members, weight in weights}
    if len(weights_by_set) < len(weights):
        raise InputError("the weights name the same set of bits twice")
    return LocalPredictor(weights_by_set, **options)
