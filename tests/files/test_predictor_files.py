"""Predictors, and the rule on decimals."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import ctxverify as cv
from ctxverify.files.predictions import read_predictions
from ctxverify.files.predictors import read_predictors

W = [0.5, -1.25, 3]
NAMES = ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "content", "bias"),
    [
        ("w.npy", np.float32(W), 0),
        ("w.npy", [W], 0),
        ("w.npy", [[w] for w in [*W, 2]], 2),
        ("w.npz", {"coef_": [W], "intercept_": [2.0]}, 2),
        ("w.npz", {"w": W, "b": 2, "family": "affine"}, 2),
        ("w.json", W, 0),
        ("w.json", [[w] for w in W], 0),
        ("w.json", {"weights": ["1/2", "-5/4", 3]}, 0),
        ("w.json", {"weight": [W], "bias": [2]}, 2),
        ("w.txt", "0.5 -1.25 3 2", 2),
        ("w.txt", "# fitted\n5e-01\n-1.25e+00\n3.0\n", 0),
        ("w.csv", "1/2,-5/4,+3\n", 0),
        ("w.csv", "\ufeffconst;a;b;c\r\n2;0,5;-1,25;3\r\n", 2),
        ("w.csv", "bias,a,b,c\n-,kg,kg,m/s\n2,0.5,-1.25,3\n", 2),
        ("w.csv", pd.Series(W).to_csv(), 0),
        ("w.csv", pd.Series(W, name="weight").to_csv(index=False), 0),
        ("w.csv", pd.Series([2, *W], ["(Intercept)", *NAMES]).to_csv(header=False), 2),
        ("w.csv", pd.DataFrame([W]).to_csv(), 0),
    ],
)
def test_forms_of_weights(saved, name, content, bias):
    predictor = cv.read_predictor(saved(content, name), "affine", n=3, columns=NAMES)
    assert (list(predictor.weights), predictor.bias) == (W, bias)


@pytest.mark.parametrize("text", ["0,1,2", "0\n1\n2", "a,0\nb,1\nc,2"])
def test_weights_that_look_like_a_header(saved, text):
    assert cv.read_predictor(saved(text), "bp", n=3).weights == (0, 1, 2)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("w.csv", pd.Series(W).to_csv(index=False), "header that pandas writes"),
        ("w.csv", "name,weight\na,\nb,1\nc,2\nbias,3", "row 2, column 2"),
        ("w.csv", "a,1\nb,1\nc,2\nTotal,4", "none is named bias"),
        ("w.csv", "0,5\n1,25\n3,5", "decimal marks"),
        ("w.json", {"weights": W, "offset": 1}, "no 'offset'"),
        ("w.json", {"w": W, "weights": W}, "has weights"),
        ("w.npy", [1, np.nan, 2], r"weights\[1\]"),
        ("w.npy", np.eye(3), "not a number"),
    ],
)
def test_refused_weights(saved, name, content, message):
    with pytest.raises(cv.InputError, match=message):
        cv.read_predictor(saved(content, name), "affine", n=3, columns=NAMES)


@pytest.mark.parametrize("name", ["w.pkl", "w.pt", "w.npy", "w.npz", "w.json", "w.txt"])
def test_a_pickle_is_never_loaded(saved, tmp_path, name):
    class CreatesFileOnLoad:
        def __reduce__(self):
            return open, (str(tmp_path / "trace"), "w")

    contents = {"w.npy": np.array([CreatesFileOnLoad()]), "w.npz": {"w": np.array([CreatesFileOnLoad()])}}
    with pytest.raises(cv.InputError):
        cv.read_predictor(saved(contents.get(name, pickle.dumps(CreatesFileOnLoad())), name), "bp")
    assert not (tmp_path / "trace").exists()


@pytest.mark.parametrize("text", ["c,const,b,a\n3,2,-1.25,0.5", "b,-1.25\nc,3\nbias,2\na,0.5"])
def test_named_weights_are_matched_by_name(saved, text):
    context = cv.HalfspaceContext(pd.DataFrame(np.eye(3), columns=NAMES), [1, 1, 1], "affine")
    predictor = cv.read_predictor(saved(text, "w.csv"), "affine", n=3, columns=NAMES)
    assert list(predictor.scores(context)) == [2.5, 0.75, 5]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("w.npz", {"coef_": [[1.0, 1, 1]], "intercept_": [0.5]}),
        ("w.json", {"coef_": [[1.0, 1, 1]], "intercept_": [0.5]}),
        ("w.npz", {"weight": [[1.0, 1, 1]], "bias": [0.5]}),
        ("w.json", {"weight": [[1.0, 1, 1]]}),
    ],
)
def test_exported_models_get_no_ld_offset(saved, name, content):
    context = cv.HalfspaceContext([[-1, -1, 1]], [0], "ld")
    assert cv.certify(context, cv.read_predictor(saved(content, name), "ld", n=3)).consistent


def test_a_local_predictor(saved):
    predictor = cv.read_predictor(saved({"weights": [[[2, 0], "1/2"]], "threshold": 1}, "w.json"))
    assert (predictor.weights, predictor.threshold) == ({(0, 2): Fraction(1, 2)}, 1)
    for path in (saved(np.zeros((0, 2)), "w.npy"), saved("1 2")):
        with pytest.raises(cv.InputError, match="a local predictor is a JSON file"):
            cv.read_predictor(path, "local")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("w.npy", [[1, 5], [2, 6]]),
        ("w.npz", {"weights": [[1], [2]], "bias": [5, 6], "family": "affine"}),
        ("w.json", [{"weights": [1], "bias": 5}, [2, 6]]),
        ("w.csv", "bias,a\n5,1\n6,2\n"),
    ],
)
def test_a_predictor_for_each_episode(saved, name, content):
    contexts = [cv.HalfspaceContext([[1]], [1], "affine")] * 2
    predictors = read_predictors(saved(content, name), contexts, None)
    assert [(each.weights, each.bias) for each in predictors] == [((1,), 5), ((2,), 6)]


# As written -0.1 - 0.2 + 0.3 is 0, and in doubles it is negative.
TIE = cv.HalfspaceContext([[-1, -1, 1]], [1], "bp")


@pytest.mark.parametrize("name", ["w.csv", "w.json", "batch.csv", "batch.json"])
def test_a_verdict_that_depends_on_decimal_weights(saved, name):
    path = saved({"w.json": [0.1, 0.2, 0.3], "batch.json": [[0.1, 0.2, 0.3]]}.get(name, "0.1,0.2,0.3"), name)

    def read_weights(numbers):
        is_batch = name.startswith("batch")
        return read_predictors(path, [TIE], numbers)[0] if is_batch else cv.read_predictor(path, "bp", numbers=numbers)

    assert cv.certify(TIE, read_weights("decimal")).consistent
    assert not cv.certify(TIE, read_weights("float64")).consistent
    assert cv.certify(cv.HalfspaceContext([[1, 1, 1]], [1], "bp"), read_weights(None)).consistent
    with pytest.raises(cv.InputError, match="--numbers"):
        cv.certify(TIE, read_weights(None))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "0.1,1\n0.10000000000000000001,0\n"),
        ("a.json", '{"x": [[0.1], [0.10000000000000000001]], "y": [1, 0]}'),
    ],
)
def test_a_verdict_that_depends_on_decimal_inputs(saved, name, text):
    path = saved(text, name)
    assert cv.learn(cv.read_context(path, "affine", numbers="decimal")).status == "consistent"
    assert cv.learn(cv.read_context(path, "affine", numbers="float64")).status == "unrealizable"
    with pytest.raises(cv.InputError, match="--numbers"):
        cv.learn(cv.read_context(path, "affine"))


def test_scores_and_their_threshold_are_read_alike(saved):
    scores, threshold = read_predictions(saved("0.3,0.2\n"), None, "0.3")
    assert (scores >= threshold).tolist() == [[True, False]]
    with pytest.raises(cv.InputError, match="--numbers"):
        read_predictions(saved("2.999999999999999889e-01,0.2\n"), None, "0.3")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", pd.DataFrame([[True, False], [False, True]]).to_csv()),
        ("p.npy", [[1, 0], [0, 1]]),
        ("p.npz", {"out": [[1, 0], [0, 1]]}),
        ("p.npz", {"x": [7], "predictions": [[1, 0], [0, 1]]}),
        ("p.json", {"predictions": [[1, 0], [0, 1]], "model": "small"}),
    ],
)
def test_forms_of_predictions(saved, name, content):
    assert np.asarray(read_predictions(saved(content, name), None, None)[0]).tolist() == [[1, 0], [0, 1]]
