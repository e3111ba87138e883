"""Networks, linear layers and multi-class contexts in files."""

import numpy as np
import pytest

import ctxverify as cv
from ctxverify.files.predictors import read_predictor_for
from ctxverify.files.queries import read_predictor_and_inputs

WEIGHTS, BIAS = np.float32([[1, 0], [0, 1], [-1, -1]]), np.float32([0, 0.5, 0])
CLASSES = ["cat", "dog", "fox"]
TABLE = "a,b,animal\n2,0.5,cat\n0,1,dog\n-1,-2,fox\n3,1,fox\n"


@pytest.mark.parametrize("name", ["w.npz", "w.json"])
def test_exported_classifier_is_certified_checked_and_applied(saved, tmp_path, name):
    arrays = {"coef_": WEIGHTS.tolist(), "intercept_": BIAS.tolist(), "classes_": CLASSES}
    table_path, model_path, certificate_path = saved(TABLE, "a.csv"), saved(arrays, name), tmp_path / "audit.json"
    context = cv.read_context(table_path, "multiclass")
    audit = cv.certify(context, cv.read_predictor(model_path))
    assert audit.errors == [3]
    audit.certificate.save(certificate_path)
    assert cv.read_context(certificate_path) == context
    swapped_path = saved("b,a,animal\n0.5,2,cat\n1,0,dog\n-2,-1,fox\n1,3,fox\n", "b.csv")
    for path in (table_path, swapped_path):
        assert cv.check(certificate_path, context=path, predictor=model_path).valid
        predictor, inputs = read_predictor_and_inputs(certificate_path, path, None, None)
        assert predictor.predict(inputs).tolist() == [*CLASSES, "cat"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "1,0,7\n0,1,-2.0\n"),
        ("a.svm", "7 1:1\n-2 2:1\n"),
        ("a.json", {"x": [[1, 0], [0, 1]], "y": [7, -2]}),
        ("a.npz", {"x": [[[1], [0]], [[0], [1]]], "y": [7, -2]}),
    ],
)
def test_forms_of_multiclass_contexts(saved, name, content):
    assert cv.read_context(saved(content, name), "multiclass") == cv.MulticlassContext(np.eye(2), [7, -2])


def test_fractional_class_is_located(saved):
    with pytest.raises(cv.InputError, match=r"row 3.*not a label"):
        cv.read_context(saved("a,label\n1,2\n1,2.5\n", "a.csv"), "multiclass")


def test_safetensors_layer(tmp_path):
    save_file = pytest.importorskip("safetensors.numpy").save_file
    save_file({"fc.weight": WEIGHTS, "fc.bias": BIAS}, path := tmp_path / "w.safetensors")
    predictor = cv.read_predictor(path)
    assert (predictor.scores([1, 2]), predictor.precision) == ((1, 2.5, -3), "float32")
    save_file({"0.weight": WEIGHTS, "2.weight": WEIGHTS}, path)
    with pytest.raises(cv.InputError, match="does not record activations"):
        cv.read_predictor(path)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(cv.InputError, match="not a usable safetensors file"):
        cv.read_predictor(path)
    with pytest.raises(cv.InputError, match=r"pickle.*safetensors"):
        cv.read_predictor(tmp_path / "w.pt")


def test_verdict_that_depends_on_decimals_of_a_network(saved):
    layer = {"type": "affine", "weights": [[0.1, 0.2, -0.3], [0, 0, 0]], "bias": [0, 0]}
    output = {"type": "argmax", "ties": "last", "classes": [0, 1]}
    path = saved({"family": "network", "n": 3, "layers": [layer], "output": output}, "w.json")
    context = cv.MulticlassContext([[1, 1, 1]], [1])
    assert cv.certify(context, cv.read_predictor(path, numbers="decimal")).consistent
    with pytest.raises(cv.InputError, match="--numbers"):
        cv.certify(context, cv.read_predictor(path))


@pytest.mark.parametrize("family", ["bp", "conjunction", "affine", "local"])
def test_certificate_of_a_task_is_a_predictor(tmp_path, family):
    context = cv.sample_episode(family, 5, 12, seed=1).context
    cv.learn(context, learner="proper").certificate.save(path := tmp_path / "fit.json")
    assert cv.certify(context, cv.read_predictor(path)).consistent


def test_weights_that_share_no_name_with_the_data_are_refused(saved):
    context = cv.HalfspaceContext([[1, 0]], [1], "bp", columns=["a", "b"])
    with pytest.raises(cv.InputError, match="column names differ"):
        cv.certify(context, read_predictor_for(saved("c,d\n1,2\n", "w.csv"), context, None))


def test_extra_weight_is_ambiguous_for_libsvm_inputs(saved):
    context = cv.read_context(saved("1 1:1\n-1 2:1\n", "a.svm"), "affine")
    with pytest.raises(cv.InputError, match="a weight or the bias"):
        read_predictor_for(saved("1 2 3", "w.txt"), context, None)


def test_weights_in_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    import pandas as pd

    pd.DataFrame({"a": [0.5], "bias": [2.0]}).to_parquet(path := tmp_path / "w.parquet")
    assert cv.read_predictor(path).scores({"a": 1}) == 2.5
