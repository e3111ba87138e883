"""Recognising, from its weights, a predictor that is exactly one of a family's tasks."""

import math
from fractions import Fraction

from ctxverify.families.base import Family
from ctxverify.families.registry import get_family
from ctxverify.families.ternary import TernaryFamily
from ctxverify.linalg.rationals import to_fraction
from ctxverify.linalg.vector import Array
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.local import LocalPredictor


def find_sign_vector(predictor: LinearPredictor, family: str) -> Array | None:
    """Return the σ for which a halfspace predictor equals h_σ of `family` on every input, if its weights show one."""
    task_family = get_family(family)
    magnitudes = set(abs(predictor.vector).numerators.tolist())
    if not isinstance(task_family, TernaryFamily) or len(magnitudes) != 1 or 0 in magnitudes:
        return None
    scale = abs(to_fraction(predictor.vector.get_entry(0)))
    if _has_offset(task_family):  # which does not scale with the weights
        is_same_score = predictor.family == task_family.name and scale == 1
    else:
        is_same_score = not _has_offset(get_family(predictor.family))
    # Before the bias, a positive example scores at least 0.
    max_negative_score = -task_family.negative_margin * scale
    is_task = is_same_score and _is_threshold_between(predictor, max_negative_score, 0)
    return predictor.vector.get_signs() if is_task else None


def is_local_task(predictor: LocalPredictor, n_bits: int, kappa: int) -> bool:
    """Return whether a local predictor equals some h_w on every input of at most κ bits: its weights are Φ(w)."""
    weights = {members: weight for members, weight in predictor.weights.items() if len(members) <= kappa}
    return (
        len(weights) == sum(math.comb(n_bits, size) for size in range(min(kappa, n_bits) + 1))
        and all(weight in (1, -1) for weight in weights.values())
        and all(weight == math.prod(weights[bit,] for bit in members) for members, weight in weights.items())
        and _is_threshold_between(predictor, 0, 1)
    )


def _has_offset(family: Family) -> bool:
    return isinstance(family, TernaryFamily) and family.get_offset(0) != 0


def _is_threshold_between(predictor: LinearPredictor, negative_score: Fraction | int, positive_score: int) -> bool:
    """Return whether these two scores, before the bias, get the labels 0 and 1."""
    threshold = predictor.threshold - predictor.bias
    if predictor.strict:
        return negative_score <= threshold < positive_score
    return negative_score < threshold <= positive_score
