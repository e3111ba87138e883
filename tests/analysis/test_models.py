"""The certified predictor is the one that predicts, and a repair works in the model's own arithmetic."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, svm

import ctxverify as cv

X = pd.DataFrame(np.random.default_rng(0).standard_normal((80, 3)), columns=["a", "b", "c"])
TRUE_WEIGHTS = pd.Series({"const": 0.5, "a": 1.0, "b": -2.0, "c": 3.0})
Y = (X @ TRUE_WEIGHTS[1:] + 0.5 >= 0).to_numpy()
CONTEXT = cv.HalfspaceContext(X[["c", "a", "b"]], Y, "affine")


@pytest.mark.parametrize("has_constant_column", [False, True])
def test_a_series_is_matched_by_name(has_constant_column):
    inputs = X.assign(const=1.0)
    context = cv.HalfspaceContext(inputs, Y, "affine") if has_constant_column else CONTEXT
    assert cv.certify(context, TRUE_WEIGHTS).consistent
    assert cv.certify(context, TRUE_WEIGHTS.to_dict()).consistent
    fit = cv.repair(context, TRUE_WEIGHTS + 1)
    repaired = fit.to_model()
    assert list(repaired.index) == list(TRUE_WEIGHTS.index)
    assert ((inputs @ repaired >= 0) == Y).all()
    assert cv.check(fit.certificate).valid


def test_an_intercept_is_not_applied_to_an_unnamed_feature():
    with pytest.raises(cv.InputError, match="looks like the bias"):
        cv.certify(cv.HalfspaceContext(X.to_numpy(), Y, "affine"), TRUE_WEIGHTS[:3])


@pytest.mark.parametrize("model", [linear_model.RidgeClassifier(alpha=500), svm.SVC(kernel="linear", C=0.01)])
def test_an_estimator_is_matched_by_name_and_repaired(model):
    labels = np.where(Y, "ham", "spam")
    context = cv.HalfspaceContext(X[["c", "a", "b"]], labels, "affine", positive="ham")
    audit = cv.certify(context, model.fit(X, labels))
    assert audit.errors == np.flatnonzero(model.predict(X) != labels).tolist() != []
    assert cv.check(audit.certificate).valid
    fit = pickle.loads(pickle.dumps(cv.repair(context, model)))
    assert (fit.to_model().predict(X) == labels).all()
    assert (model.predict(X) != labels).any()


def test_an_overridden_predict_is_refused():
    class Cautious(linear_model.LogisticRegression):
        def predict(self, inputs):
            return self.predict_proba(inputs)[:, 1] > 0.95

    with pytest.raises(cv.InputError, match="does not predict what its weights"):
        cv.certify(CONTEXT, Cautious().fit(X, Y))


@pytest.mark.filterwarnings("ignore:.*gblinear")
def test_a_term_outside_the_weights_is_refused():
    xgboost = pytest.importorskip("xgboost")
    model = xgboost.XGBClassifier(booster="gblinear", base_score=0.99, n_estimators=3, n_jobs=1)
    with pytest.raises(cv.InputError, match="does not predict what its weights"):
        cv.certify(cv.HalfspaceContext(X.to_numpy(), Y, "affine"), model.fit(X.to_numpy(), Y))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_repaired_and_learned_weights_work_in_their_dtype(dtype):
    inputs = X.assign(const=1.0).to_numpy().astype(dtype)
    context = cv.HalfspaceContext(inputs[:, :3], Y, "affine")
    learned = cv.learn(context, dtype=dtype).predictor
    repaired = cv.repair(context, np.ones(4, dtype=dtype)).to_model()
    assert repaired.dtype == dtype
    for weights in (repaired, np.array([*learned.weights, learned.bias], dtype=dtype)):
        assert ((inputs @ weights >= 0) == Y).all()
        assert cv.certify(context, weights).fragile == []


def test_no_repair_in_the_format_is_undecided():
    context = cv.HalfspaceContext([[1.0], [1 + 2**-40]], [0, 1], "affine")
    with pytest.raises(cv.Undecided, match='dtype="exact"'):
        cv.repair(context, np.float32([1, 0]))
    assert cv.repair(context, np.float32([1, 0]), dtype="exact").status == "consistent"


def test_a_tie_rule_alone_does_not_make_a_context_unrealizable():
    fit = cv.repair(cv.HalfspaceContext([[0]], [1], "bp"), [1], strict=True)
    assert (fit.status, cv.check(fit.certificate).valid) == ("inseparable", True)
    assert cv.repair(cv.HalfspaceContext([[1], [1]], [0, 1], "bp"), [1]).status == "unrealizable"


def test_float32_weights_are_analysed_in_any_container():
    weights, context = np.float32([0.1, 0.2, 0.3]), cv.HalfspaceContext([[-1, -1, 1]], [1], "bp")
    for predictor in (weights, list(weights), cv.HalfspacePredictor(weights, "bp")):
        assert cv.certify(context, predictor).fragile == [0]


def test_a_learned_predictor_has_the_column_names():
    assert (cv.learn(CONTEXT).predictor.predict(X) == Y).all()


@pytest.mark.skipif(np.finfo(np.longdouble).nmant == 52, reason="longdouble is float64 on this platform")
def test_fragile_is_none_for_an_unknown_format():
    audit = cv.certify(CONTEXT, np.ones(3, dtype=np.longdouble))
    assert (audit.precision, audit.fragile, audit.to_json()["fragile"]) == (np.dtype(np.longdouble).name, None, None)


def test_fragile_is_none_for_a_network_in_an_unknown_format():
    network = cv.NetworkPredictor([{"type": "relu"}], n=3, precision="float8_e4m3fn")
    assert cv.certify(cv.MulticlassContext(X, Y), network).fragile is None


def test_a_users_own_class_named_linear_is_refused():
    class Linear:
        weight, bias = np.ones((1, 3)), np.zeros(1)

        def __call__(self, inputs):
            return -inputs @ self.weight.T

    with pytest.raises(cv.InputError, match=r"cannot certify Linear.*grade"):
        cv.certify(CONTEXT, Linear())
