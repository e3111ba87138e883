import tracemalloc
import warnings
from fractions import Fraction

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import discriminant_analysis, linear_model, pipeline, preprocessing, svm
from strategies import extreme_numbers, halfspace_contexts, local_contexts, vectors

import ctxverify as cv


@given(halfspace_contexts(), st.data())
def test_errors_ties_and_scores(case, data):
    family, n, x, y = case
    weights, bias = data.draw(vectors(n, extreme_numbers)), data.draw(extreme_numbers) if family == "affine" else None
    audit = cv.certify(cv.HalfspaceContext(x, y, family, n=n), weights if bias is None else [*weights, bias])
    scores = [oracles.compute_score(family, row, weights, bias or 0) for row in x]
    assert audit.scores == {i: score for i, score in enumerate(scores) if (score >= 0) != y[i]}
    assert (audit.errors, audit.consistent) == (list(audit.scores), not audit.scores)
    assert audit.ties == [i for i, score in enumerate(scores) if score == 0]
    assert cv.check(audit.certificate).valid


@given(local_contexts(), st.data())
def test_phi_of_a_task_has_the_errors_of_the_task(case, data):
    n_bits, supports, tables, y = case
    w = data.draw(vectors(n_bits, st.integers(0, 1)))
    audit = cv.certify(cv.LocalContext(*case), cv.phi(w, n_bits))
    assert audit.errors == [
        i for i, label in enumerate(y) if oracles.compute_local_label(supports[i], tables[i], w) != label
    ]
    assert cv.check(audit.certificate).valid


def test_memory_stays_near_the_size_of_the_input():
    rng = np.random.default_rng(0)
    x, v = rng.integers(-1, 2, (100_000, 100), dtype=np.int8), rng.standard_normal(100)
    y = x @ v >= 0
    tracemalloc.start()
    audit = cv.certify(cv.HalfspaceContext(x, y, "bp"), v)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert audit.consistent
    assert peak < 2 * x.nbytes


X = np.array([[-2.0, 0], [-1, 0], [1, 0], [2, 0]])
MODELS = [
    linear_model.LogisticRegression(),
    linear_model.Perceptron(),
    linear_model.RidgeClassifier(),
    linear_model.SGDClassifier(random_state=0),
    discriminant_analysis.LinearDiscriminantAnalysis(),
    svm.LinearSVC(),
    svm.SVC(kernel="linear"),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(
    ("classes", "positive"), [([0, 1], None), ([1, -1], None), (["a", "b"], "a"), (["a", "b"], "b")]
)
def test_models_keep_their_intercept_class_order_and_tie_rule(model, classes, positive):
    model.fit(X + 1, np.repeat(classes, 2))
    points = np.array([[a, 1.0] for a in np.arange(-3.1, 4, 0.5)])
    model_labels = model.predict(points) == (positive or 1)
    assert cv.certify(cv.HalfspaceContext(points, model_labels, "affine"), model, positive=positive).consistent
    model.fit(X, np.repeat(classes, 2))
    model.intercept_ = model.intercept_ * 0
    model_labels = model.predict([[0, 0]]) == (positive or 1)
    audit = cv.certify(cv.HalfspaceContext([[0, 0]], model_labels, "ld"), model, positive=positive)
    assert (audit.consistent, audit.ties) == (True, [0])
    assert cv.check(audit.certificate).valid


@pytest.mark.parametrize(
    ("model", "labels", "message"),
    [
        (svm.SVC(), [0, 0, 1, 1], "not a fitted linear classifier"),
        (linear_model.LinearRegression(), [0, 0, 1, 1], "not a fitted linear classifier"),
        (pipeline.make_pipeline(preprocessing.Normalizer(), svm.LinearSVC()), [0, 0, 1, 1], "Normalizer.*grade"),
        (svm.LinearSVC(), [0, 1, 2, 2], "3 classes"),
        (svm.LinearSVC(), [1, 1, 2, 2], "positive="),
    ],
)
def test_models_that_cannot_be_read_safely_are_refused(model, labels, message):
    with pytest.raises(cv.InputError, match=message):
        cv.certify(cv.HalfspaceContext(X, [0, 0, 1, 1], "affine"), model.fit(X, labels))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("scale", ["tiny", "normal", "huge"])
def test_rounding_changes_only_fragile_examples(dtype, scale):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    weights = rng.standard_normal(8).astype(dtype)
    x = rng.standard_normal((600, 8))
    x[:300, 0] = -(x[:300, 1:] @ weights[1:].astype(float)) / float(weights[0])
    x = (
        x
        / np.abs(x).max()
        * 4
        * {"tiny": float(limits.smallest_subnormal), "normal": 1, "huge": float(limits.max) / 4}[scale]
    )
    x *= 1 if scale != "huge" else 0.999
    with warnings.catch_warnings(action="ignore"):
        model_labels = np.cumsum(x.astype(dtype) * weights, axis=1, dtype=dtype)[:, -1] >= 0
    audit = cv.certify(cv.HalfspaceContext(x, model_labels, "affine"), weights)
    assert audit.precision == dtype.__name__
    assert audit.errors
    assert set(audit.errors) <= set(audit.fragile)
    assert scale != "normal" or len(audit.fragile) < 320


def test_exact_weights_have_no_rounding():
    assert cv.certify(cv.HalfspaceContext([[1, -1]], [1], "bp"), [Fraction(1, 3), "1/3"]).fragile == []
