"""The exact network against a plain `Fraction` forward pass, and multi-class contexts."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from network_oracle import compute_scores
from scipy import sparse

import ctxverify as cv
from ctxverify.predictors.serialization import predictor_from_json

# Small integers give ties and dead units. The others cancel, underflow and overflow in float64.
SMALL_NUMBERS = st.integers(-2, 2)
EXTREME_NUMBERS = st.sampled_from(
    [0, 1, -1, 0.1, 0.2, -0.3, "1/3", "-2/3", 1 + 2**-52, 2**53 + 1, -(2**53), 1e-200, 5e-324, -1e200, 10**400]
)
LAYER = {"type": "affine", "weights": [[1, 0], [0, 1], [1, 1]], "bias": [0, 0, -1]}


@st.composite
def draw_network_and_inputs(draw):
    numbers = draw(st.sampled_from([SMALL_NUMBERS, EXTREME_NUMBERS, SMALL_NUMBERS | st.floats(-4, 4)]))

    def draw_vector(length):
        return [draw(numbers) for _ in range(length)]

    layers, width = [], draw(st.integers(1, 4))
    x = [draw_vector(width) for _ in range(draw(st.integers(1, 5)))]
    for layer_type in draw(
        st.lists(st.sampled_from(["affine", "affine", "featurewise", "relu", "leaky-relu"]), max_size=5)
    ):
        if layer_type == "affine":
            weights = [draw_vector(width) for _ in range(draw(st.integers(1, 4)))]
            fields, width = {"weights": weights, "bias": draw_vector(len(weights))}, len(weights)
        elif layer_type == "featurewise":
            fields = {"scale": draw_vector(width), "shift": draw_vector(width)}
        else:
            fields = {"slope": draw(numbers)} if layer_type == "leaky-relu" else {}
        layers.append({"type": layer_type, **fields})
    return layers, x, draw(numbers) if width == 1 else None


@settings(max_examples=3 * settings().max_examples)
@given(draw_network_and_inputs(), st.sampled_from(["first", "last"]), st.booleans(), st.data())
def test_audit_agrees_with_fraction_forward_pass(case, ties, is_multiclass, data):
    layers, x, threshold = case
    outputs = [compute_scores(layers, row) for row in x]
    class_scores = outputs if threshold is None else [[Fraction(threshold), *row] for row in outputs]
    class_count = len(class_scores[0])
    is_binary = class_count == 2 and not is_multiclass
    classes = data.draw(st.permutations([0, 1] if is_binary else ["a", 1, "1", -7][:class_count]))
    y = [data.draw(st.sampled_from(classes)) for _ in x]
    context = cv.HalfspaceContext(x, y, "affine") if is_binary else cv.MulticlassContext(x, y)
    network = cv.NetworkPredictor(layers, classes, ties=ties, threshold=threshold, n=len(x[0]))
    audit = cv.certify(context, network)

    winners = [[label for label, score in zip(classes, row, strict=True) if score == max(row)] for row in class_scores]
    labels = [tied[0 if ties == "first" else -1] for tied in winners]
    assert network.predict(x).tolist() == audit.predictor.predict(context).tolist() == labels
    assert audit.errors == [index for index, label in enumerate(labels) if label != y[index]]
    assert audit.ties == [index for index, tied in enumerate(winners) if len(tied) > 1]
    assert list(network.scores(x)) == [tuple(row) if threshold is None else row[0] for row in outputs]
    for margin, label, row in zip(audit.margins, y, class_scores, strict=True):
        rivals = [score for other, score in zip(classes, row, strict=True) if other != label]
        assert margin == row[classes.index(label)] - max(rivals)
    assert cv.check(audit.certificate, context=context, predictor=network).valid
    assert predictor_from_json(network.to_json()) == network


@pytest.mark.parametrize("shift", [0, 1])
def test_wide_sparse_inputs_agree_with_fraction_forward_pass(shift):
    rng, n = np.random.default_rng(0), 2000
    x = sparse.random_array((40, n), density=0.001, rng=rng, data_sampler=lambda size: rng.integers(1, 3, size))
    layers = [
        {"type": "featurewise", "scale": ["1/3"] * n, "shift": [shift] + [0] * (n - 1)},
        {"type": "affine", "weights": rng.integers(-1, 2, (3, n)).tolist(), "bias": [0, 0, 0]},
    ]
    network, context = cv.NetworkPredictor(layers), cv.MulticlassContext(x, np.zeros(40))
    rows = [0, 17, 39]
    expected = [tuple(compute_scores(layers, row)) for row in x.toarray()[rows].tolist()]
    scores = network.scores(context)
    assert [scores[row] for row in rows] == expected
    audit = cv.certify(context, network)
    assert audit.errors == [index for index, row in enumerate(scores) if row[0] < max(row)]
    assert audit.ties == [index for index, row in enumerate(scores) if row.count(max(row)) > 1] != []


@pytest.mark.parametrize("layers", [[LAYER], [{"type": "featurewise", "scale": [1, 2], "shift": [0, 0]}]])
def test_columns_are_matched_by_name(layers):
    network, frame = cv.NetworkPredictor(layers, columns=["a", "b"]), pd.DataFrame({"b": [0, 3, 1], "a": [1, 0, 2]})
    context = cv.MulticlassContext(frame, network.predict(frame[["a", "b"]].to_numpy()))
    audit = cv.certify(context, network)
    assert audit.consistent
    assert cv.check(audit.certificate).valid
    with pytest.raises(cv.InputError, match="column names differ"):
        network.predict(frame.rename(columns={"a": "c"}))


def test_audit_has_json_and_survives_pickling():
    audit = cv.certify(cv.MulticlassContext([[1, 0], ["1/2", 0]], [0, 9]), cv.NetworkPredictor([LAYER]))
    audit = pickle.loads(pickle.dumps(audit))
    assert audit.margins == (1, None)
    assert audit.to_json() == {
        "status": "inconsistent",
        "consistent": False,
        "errors": [1],
        "ties": [],
        "precision": None,
        "fragile": [],
        "scores": {"1": ["1/2", 0, "-1/2"]},
    }


def test_empty_context_is_consistent():
    audit = cv.certify(cv.MulticlassContext([], []), cv.NetworkPredictor([LAYER], precision="float32"))
    assert (audit.consistent, audit.margins, audit.fragile, cv.check(audit.certificate).valid) == (True, (), [], True)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (np.array([2.0, -1.0]), [2, -1]),
        (np.array([[True], [False]]), [1, 0]),
        (pd.Series(["b", "a"], dtype="category"), ["b", "a"]),
        ([1, "1"], [1, "1"]),
        ([2**63 + 1, -1], [2**63 + 1, -1]),
    ],
)
def test_labels_are_integers_or_strings(labels, expected):
    y = cv.MulticlassContext(np.zeros((2, 3, 4)), labels).y.tolist()
    assert (y, list(map(type, y))) == (expected, list(map(type, expected)))


@pytest.mark.parametrize("label", [0.5, float("nan"), float("inf"), None, b"a", [1, 0]])
def test_invalid_label_is_located(label):
    with pytest.raises(cv.InputError, match=r"y, row 1.*is not a label"):
        cv.MulticlassContext([[1], [2]], [1, label])


@pytest.mark.parametrize(
    ("layers", "options", "message"),
    [
        ([LAYER, LAYER], {}, r"layers\[1\].weights.* 3"),
        ([LAYER | {"bias": [0]}], {}, "its bias has 1"),
        ([{"type": "tanh"}], {"n": 2}, "leaky-relu"),
        ([{"type": "relu", "slope": 1}], {"n": 2}, "must have the fields"),
        ([{"type": "relu"}], {}, "give n"),
        ([LAYER], {"classes": [0, 1]}, "3 outputs, but there are 2 classes"),
        ([LAYER], {"threshold": 1}, "one output"),
    ],
)
def test_malformed_network_is_refused(layers, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.NetworkPredictor(layers, **options)


@pytest.mark.parametrize(
    "operation",
    [
        cv.learn,
        *(lambda context, name=name: cv.learn(context, learner=name) for name in ("lp", "lin", "l1", "proper")),
        lambda context: cv.repair(context, cv.NetworkPredictor([LAYER])),
        lambda context: cv.forced(context, [1, 0]),
        lambda context: cv.grade([context], [[0, 1]]),
        cv.count_tasks,
        cv.predict_bayes,
        cv.to_local,
    ],
)
def test_binary_operations_refuse_multiclass_context(operation):
    with pytest.raises(cv.InputError, match="multiclass"):
        operation(cv.MulticlassContext([[1, 0], [0, 1]], [0, 1]))


def test_labels_of_another_type_than_the_classes_are_refused():
    with pytest.raises(cv.InputError, match="Encode the labels"):
        cv.certify(cv.MulticlassContext([[1, 0]], ["cat"]), cv.NetworkPredictor([LAYER]))
    assert cv.certify(cv.MulticlassContext([[0, 1]], ["1"]), cv.NetworkPredictor([LAYER])).consistent
