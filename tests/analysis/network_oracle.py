"""A forward pass in plain `Fraction`s, on the JSON of a network."""

from fractions import Fraction


def compute_scores(layers, row):
    values = list(map(Fraction, row))
    for layer in layers:
        if layer["type"] == "affine":
            values = [
                sum(Fraction(weight) * value for weight, value in zip(weights, values, strict=True)) + Fraction(bias)
                for weights, bias in zip(layer["weights"], layer["bias"], strict=True)
            ]
        elif layer["type"] == "featurewise":
            triples = zip(layer["scale"], values, layer["shift"], strict=True)
            values = [Fraction(scale) * value + Fraction(shift) for scale, value, shift in triples]
        else:
            values = [value if value >= 0 else Fraction(layer.get("slope", 0)) * value for value in values]
    return values
