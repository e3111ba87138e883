"""An affine predictor whose weights have no short common denominator is classified exactly."""

import random
from fractions import Fraction

import pytest

from ctxverify import checker

WIDTH = 120


@pytest.mark.parametrize("is_strict", [False, True])
@pytest.mark.parametrize("distance", [0, Fraction(1, 2**200), Fraction(1, 2**52), Fraction(1, 2**40), 1])
@pytest.mark.parametrize("side", [-1, 1])
def test_score_near_the_threshold(is_strict, distance, side):
    rng = random.Random(0)
    weights = [Fraction(rng.getrandbits(53), rng.getrandbits(53) | 1) for _ in range(WIDTH)]
    row = [side * Fraction(rng.randint(1, 1000), 3) for _ in range(WIDTH)]
    score = sum(weight * entry for weight, entry in zip(weights, row, strict=True))
    predictor = {"family": "affine", "weights": list(map(str, weights)), "bias": 1, "strict": is_strict}
    predictor["threshold"] = str(score + 1 - side * distance)
    expected_label = int(side > 0 if distance else not is_strict)
    for label in (0, 1):
        context = {"family": "affine", "n": WIDTH, "x": [list(map(str, row))], "y": [label]}
        certificate = {"format": "ctxverify/1", "claim": "consistent", "context": context, "predictor": predictor}
        assert checker.check(certificate).valid == (label == expected_label)
