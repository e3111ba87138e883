"""certify of a 784-128-10 ReLU network on 10,000 examples, from arrays, with the cross-check counted.

Target: at most 5x the time of the model's own float64 prediction. The checker runs on the first 500 examples.
"""

import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ctxverify as cv
from benchmarks.measure import SEED, measure_time, print_header, print_row, require_valid_certificate

EXAMPLE_COUNT, INPUT_COUNT, HIDDEN_COUNT, CLASS_COUNT = 10_000, 784, 128, 10
TRAINING_COUNT = 2_000
CHECKED_COUNT = 500


def measure_model(name: str, model: Any, predict: Callable[[], Any], x: Any, y: Any) -> None:
    predict_seconds, _ = measure_time(predict)
    certify_seconds, audit = measure_time(lambda: cv.certify(cv.MulticlassContext(x, y), model), 3)
    sample_audit = cv.certify(cv.MulticlassContext(x[:CHECKED_COUNT], y[:CHECKED_COUNT]), model)
    check_seconds, _ = measure_time(lambda: require_valid_certificate(sample_audit))
    ratio = certify_seconds / predict_seconds
    print_row(name, len(audit.errors), certify_seconds, predict_seconds, ratio, check_seconds)


def measure_sequential(mlp: MLPClassifier, x: Any, y: Any) -> None:
    import torch

    layers = [torch.nn.Linear(*weights.shape, dtype=torch.float64) for weights in mlp.coefs_]
    for layer, weights, bias in zip(layers, mlp.coefs_, mlp.intercepts_, strict=True):
        layer.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(bias)})
    model, inputs = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1]), torch.tensor(x)
    with torch.no_grad():
        measure_model("torch.nn.Sequential", model, lambda: model(inputs).argmax(dim=1), inputs, y)


def main() -> None:
    rng = np.random.default_rng(SEED)
    y = rng.integers(CLASS_COUNT, size=EXAMPLE_COUNT)
    x = rng.standard_normal((CLASS_COUNT, INPUT_COUNT))[y] / 6 + rng.standard_normal((EXAMPLE_COUNT, INPUT_COUNT))
    mlp, scaled_mlp = (MLPClassifier((HIDDEN_COUNT,), max_iter=5, random_state=SEED) for _ in range(2))
    pipeline = make_pipeline(StandardScaler(), scaled_mlp)
    with warnings.catch_warnings(action="ignore"):  # training stops before it converges
        for model in (mlp, pipeline):
            model.fit(x[:TRAINING_COUNT], y[:TRAINING_COUNT])
    print_header("Model", "Errors", "certify", "predict", "Time ratio", f"check of {CHECKED_COUNT} examples")
    measure_model("MLPClassifier", mlp, lambda: mlp.predict(x), x, y)
    measure_model("StandardScaler and MLPClassifier", pipeline, lambda: pipeline.predict(x), x, y)
    if find_spec("torch"):
        measure_sequential(mlp, x, y)
