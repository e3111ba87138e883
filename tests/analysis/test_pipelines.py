"""scikit-learn pipelines, searches and networks, against their own predictions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, PolynomialFeatures, RobustScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import ctxverify as cv
from ctxverify.adapters.loading import extract_predictor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

STANDARD_INPUTS = np.random.default_rng(0).standard_normal((90, 4))
X = pd.DataFrame(STANDARD_INPUTS * [1, 10, 0.1, 3] + [0, 50, 1, -2], columns=list("abcd"))
LABELS = np.array(["x", "z", "y"])[STANDARD_INPUTS[:, :3].argmax(axis=1)]
SEPARABLE_LABELS = np.where(STANDARD_INPUTS.sum(axis=1) > 0.5, "ham", "spam")


def build_mlp(**options):
    return MLPClassifier((5, 4), max_iter=15, learning_rate_init=0.05, random_state=0, **options)


MODELS = {
    "bare": RidgeClassifier(),
    "one step": make_pipeline(LinearDiscriminantAnalysis()),
    "standard": make_pipeline(StandardScaler(copy=False), LogisticRegression()),
    "no mean": make_pipeline(StandardScaler(with_mean=False), "passthrough", SGDClassifier(random_state=0)),
    "no std": make_pipeline(StandardScaler(with_std=False), RidgeClassifier()),
    "nested": make_pipeline("passthrough", make_pipeline(RobustScaler(), PCA(3)), make_pipeline(LinearSVC())),
    "whiten": make_pipeline(PCA(whiten=True), RidgeClassifier()).set_output(transform="pandas"),
    "svd": make_pipeline(MaxAbsScaler(), TruncatedSVD(3, random_state=0), RidgeClassifier(fit_intercept=False)),
    "clip": make_pipeline(MinMaxScaler((-1, 2), clip=True), RidgeClassifier()),
    "search": GridSearchCV(make_pipeline(MinMaxScaler(), RidgeClassifier()), {"ridgeclassifier__alpha": [9, 1]}, cv=2),
    "one vs rest": make_pipeline(StandardScaler(), OneVsRestClassifier(SVC(kernel="linear"))),
    "mlp": make_pipeline(StandardScaler(), build_mlp()),
    "linear mlp": make_pipeline(StandardScaler(), build_mlp(activation="identity")),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("kind", ["multiclass", "two classes", "binary"])
def test_model_is_certified_on_raw_inputs(name, kind):
    labels = LABELS if kind == "multiclass" else SEPARABLE_LABELS
    model = MODELS[name].fit(X[:40].copy(), labels[:40])
    x = X + 2 * (X - X.mean())  # beyond the range of the training data, so that clipping matters
    if kind == "binary":
        context = cv.HalfspaceContext(x[list("cadb")], labels, "affine", positive="ham")
    else:
        context = cv.MulticlassContext(x[list("cadb")], labels)
    audit = cv.certify(context, model)
    assert audit.errors == np.flatnonzero(model.predict(x.copy()) != labels).tolist()
    assert (audit.precision, audit.fragile) == ("float64", [])
    assert cv.check(audit.certificate, context=context, predictor=model).valid
    if kind != "binary" and hasattr(model, "decision_function"):
        scores = np.array(audit.predictor.scores(context[:5]), dtype=float)
        np.testing.assert_allclose(scores, model.decision_function(x[:5].copy()), rtol=1e-9, atol=1e-9)


def test_sparse_inputs_are_densified_only_where_needed():
    x = sparse.random_array((100, 700), density=0.02, rng=0, format="csr")
    y = np.arange(100) % 3
    for scaler, training_inputs in (("passthrough", x), (MaxAbsScaler(), x), (StandardScaler(), x.toarray())):
        model = make_pipeline(scaler, RidgeClassifier()).fit(training_inputs[:50], y[:50])
        expected = np.flatnonzero(model.predict(training_inputs) != y).tolist()
        assert cv.certify(cv.MulticlassContext(x, y), model).errors == expected != []


@pytest.mark.parametrize("classifier", [RidgeClassifier(), SVC(kernel="linear"), build_mlp()])
@pytest.mark.parametrize("positive", ["a", "b"])
def test_tie_rule_and_class_order_are_the_models_own(classifier, positive):
    model = make_pipeline(MaxAbsScaler(), classifier).fit([[-2], [2]], ["a", "b"])
    for bias in getattr(classifier, "intercepts_", None) or [classifier.intercept_]:
        bias *= 0
    audit = cv.certify(cv.HalfspaceContext([[0]], model.predict([[0]]) == positive, "affine"), model, positive=positive)
    assert (audit.consistent, audit.ties, cv.check(audit.certificate).valid) == (True, [0], True)


@pytest.mark.parametrize("class_count", [2, 3])
def test_one_vs_rest_keeps_its_tie_rule(class_count):
    model = OneVsRestClassifier(LinearSVC(fit_intercept=False)).fit(np.eye(class_count), np.arange(class_count))
    x = np.zeros((1, class_count))
    audit = cv.certify(cv.MulticlassContext(x, model.predict(x)), model)
    assert (audit.consistent, audit.ties) == (True, [0])


@pytest.mark.parametrize("class_count", [2, 3])
def test_tie_made_by_the_output_function_is_fragile(class_count):
    model = MLPClassifier((), max_iter=1).fit(np.arange(class_count)[:, None], np.arange(class_count))
    model.coefs_[0][:], model.intercepts_[0][:] = [1] if class_count == 2 else [0, 1, 0], 0
    x = [[1e-18], [1.0]]
    assert model.predict(x).tolist() == [0, 1]
    audit = cv.certify(cv.MulticlassContext(x, [1, 1]), model)
    assert (audit.consistent, audit.ties, audit.fragile) == (True, [], [0])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("transformer", [StandardScaler(), PCA(whiten=True), MinMaxScaler(clip=True)])
@pytest.mark.parametrize("classifier", [RidgeClassifier(), SVC(kernel="linear")])
def test_rounding_changes_only_fragile_examples(dtype, transformer, classifier):
    x = (STANDARD_INPUTS + 100).astype(dtype)
    model = make_pipeline(transformer, classifier).fit(x, SEPARABLE_LABELS)
    is_ham = model.predict(x) == "ham"
    ham, spam = x[is_ham][:25], x[~is_ham][:25]
    for _ in range(55):  # bisect towards the decision boundary
        middle = (ham + spam) / 2
        is_ham = (model.predict(middle) == "ham")[:, None]
        ham, spam = np.where(is_ham, middle, ham), np.where(is_ham, spam, middle)
    points = np.concatenate([ham, spam, x])
    audit = cv.certify(cv.MulticlassContext(points, model.predict(points)), model)
    assert audit.precision == dtype.__name__
    assert set(audit.errors) <= set(range(50)) <= set(audit.fragile)
    assert len(audit.fragile) < 55


class ShiftedScaler(StandardScaler):
    def transform(self, x):
        return super().transform(x) + 1


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            make_pipeline(make_pipeline(PolynomialFeatures()), RidgeClassifier()),
            r"'pipeline__polynomialfeatures' \(Poly",
        ),
        (make_pipeline(ShiftedScaler(), RidgeClassifier()), "ShiftedScaler.*overrides StandardScaler.transform"),
        (make_pipeline(StandardScaler(), DecisionTreeClassifier()), "DecisionTreeClassifier"),
        (SVC(kernel="linear"), "SVC.*one-vs-one"),
        (build_mlp(activation="tanh"), "activation='tanh'"),
        (GridSearchCV(RidgeClassifier(), {"alpha": [1]}, refit=False, cv=2), "refit=True"),
    ],
)
def test_unsupported_step_is_refused_by_name(model, message):
    with pytest.raises(cv.InputError, match=f"{message}.*grade"):
        cv.certify(cv.MulticlassContext(X, LABELS), model.fit(X, LABELS))


def test_unfitted_and_multilabel_models_are_refused():
    context = cv.MulticlassContext(X, LABELS)
    with pytest.raises(cv.InputError, match=r"StandardScaler.*not fitted"):
        cv.certify(context, make_pipeline(StandardScaler(), RidgeClassifier()))
    with pytest.raises(cv.InputError, match="multi-label"):
        cv.certify(context, RidgeClassifier().fit(X, (STANDARD_INPUTS > 0).astype(int)))


def test_overridden_multiclass_predict_fails_the_cross_check():
    class Reversed(RidgeClassifier):
        def predict(self, x):
            return super().predict(x)[::-1]

    with pytest.raises(cv.InputError, match="does not predict what its weights"):
        cv.certify(cv.MulticlassContext(X, LABELS), Reversed().fit(X, LABELS))


def test_predictor_is_extracted_without_a_context():
    model = make_pipeline(StandardScaler(), RidgeClassifier())
    for context in (cv.MulticlassContext(X, LABELS), cv.HalfspaceContext(X, LABELS == "x", "affine")):
        model.fit(X, context.y)
        assert extract_predictor(None, model) == cv.certify(context, model).predictor


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), RidgeClassifier(alpha=500)),
        make_pipeline(make_pipeline(MinMaxScaler(), PCA(whiten=True)), SVC(kernel="linear", C=0.01)),
        GridSearchCV(RidgeClassifier(), {"alpha": [500]}, cv=2),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_binary_pipeline_is_repaired(model, dtype):
    x = X.astype(dtype)
    context = cv.HalfspaceContext(x[list("dcba")], SEPARABLE_LABELS, "affine", positive="ham")
    fit = pickle.loads(pickle.dumps(cv.repair(context, model.fit(x, SEPARABLE_LABELS))))
    repaired = fit.to_model()
    assert (type(repaired), fit.distance > 0) == (type(model), True)
    assert (repaired.predict(x) == SEPARABLE_LABELS).all()
    assert (model.predict(x) != SEPARABLE_LABELS).any()
    assert cv.certify(context, repaired).fragile == []
    assert cv.check(fit.certificate, context=context, predictor=repaired).valid
    assert not cv.check(fit.certificate, context=context, predictor=model).valid
    assert cv.repair(context, repaired).distance == 0


def test_pipeline_that_cannot_be_repaired_says_why():
    y = SEPARABLE_LABELS == "ham"
    context, model = cv.HalfspaceContext(X, y, "affine"), make_pipeline(PCA(1), RidgeClassifier()).fit(X, y)
    with pytest.raises(cv.InputError, match="a halfspace fits the raw"):
        cv.repair(context, model)
    exact_fit = cv.repair(context, model, dtype="exact")
    assert cv.certify(context, exact_fit.predictor).consistent
    with pytest.raises(cv.InputError, match="cannot hold"):
        exact_fit.to_model()
    noisy_fit = cv.repair(cv.HalfspaceContext(X, np.arange(90) % 2, "affine"), model)
    assert (noisy_fit.status, cv.check(noisy_fit.certificate).valid) == ("unrealizable", True)
    with pytest.raises(cv.InputError, match="has a ReLU"):
        cv.repair(context, build_mlp().fit(X, y))
