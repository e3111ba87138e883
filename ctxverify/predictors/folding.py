"""A binary network without a ReLU is a halfspace. Folding its layers makes `repair` and the VC bounds apply to it."""

import numpy as np
from flint import fmpq

from ctxverify.linalg.matrix import build_column
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.decisions import Threshold
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.layers import Affine, Featurewise, build_affine_layer, multiply_rationals
from ctxverify.predictors.network import NetworkPredictor

# Folded weights share a denominator, which is the product of all the divisors of a scaler, so their size is quadratic
# in the number of columns. This limit on the total is 32 MiB, or about 2,200 columns after a StandardScaler.
_MAX_FOLDED_BITS = 1 << 28


def fold_to_halfspace(network: NetworkPredictor) -> HalfspacePredictor | None:
    """Return the affine predictor that equals `network` on every input.

    Return None if the network has a ReLU, its classes are not 0 and 1, or the result would be too large.
    """
    layers = [layer for layer in network.layers if isinstance(layer, Affine | Featurewise)]
    if len(layers) < len(network.layers) or network.classes not in ((0, 1), (1, 0)):
        return None
    divisors = {value.q for layer in layers if isinstance(layer, Featurewise) for value in layer.scale}
    if network.n * sum(divisor.bit_length() for divisor in divisors) > _MAX_FOLDED_BITS:
        return None

    # The score is that of label 1 minus that of label 0. Express it in the inputs of each layer, from the last back.
    decision, sign = network.decision, fmpq(1 if network.classes[1] == 1 else -1)
    weights = np.array([sign] if isinstance(decision, Threshold) else [-sign, sign], dtype=object)
    bias = fmpq(0)
    for layer in reversed(layers):
        if isinstance(layer, Affine):
            bias += sum(weights * layer.bias)
            weights = multiply_rationals(weights[None], layer.rational_weights)[0]
        else:
            bias += sum(weights * layer.shift)
            weights = weights * layer.scale
    return HalfspacePredictor(
        Vector.from_rationals(weights),
        "affine",
        bias=bias,
        threshold=sign * decision.threshold if isinstance(decision, Threshold) else 0,
        strict=network.classes[decision.prefers_last] == 0,
        columns=network.columns,
    )


def convert_to_network(halfspace: HalfspacePredictor) -> NetworkPredictor:
    """Return the network of one layer that equals an affine predictor."""
    return NetworkPredictor(
        [build_affine_layer(build_column(halfspace.vector).transposed, [halfspace.bias])],
        ties="first" if halfspace.strict else "last",
        threshold=halfspace.threshold,
        columns=halfspace.columns,
        precision=halfspace.precision,
    )
