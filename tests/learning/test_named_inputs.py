"""Column names, data frames, label values and immutability."""

from collections import namedtuple
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ctxverify as cv

COLUMNS = {"a": [1, -1, 0, 1], "b": [0, 1, 1, -1], "c": [-1, 0, 1, 1]}
WEIGHTS = {"a": 3, "b": -2, "c": 1}
SCORES = [sum(WEIGHTS[name] * COLUMNS[name][row] for name in COLUMNS) for row in range(4)]


def build_records(columns):
    return pd.DataFrame(columns).to_records(index=False)


def build_row_mappings(columns):
    return pd.DataFrame(columns).to_dict("records")


FRAME_BUILDERS = [pd.DataFrame, pl.DataFrame, pa.table, build_records, build_row_mappings]


def reorder_columns(order):
    return {name: COLUMNS[name] for name in order}


@pytest.mark.parametrize("build_frame", FRAME_BUILDERS)
@pytest.mark.parametrize("order", ["abc", "cab", "bca"])
@pytest.mark.parametrize("build_weights", [dict, pd.Series, lambda weights: pd.DataFrame([weights])])
def test_scores_match_columns_by_name(build_frame, order, build_weights):
    predictor = cv.HalfspacePredictor(build_weights({"const": -1} | WEIGHTS), "affine")
    assert list(predictor.scores(build_frame(reorder_columns(order)))) == [score - 1 for score in SCORES]


@pytest.mark.parametrize("build_row", [dict, pd.Series, lambda row: namedtuple("Row", row)(**row)])
def test_single_row_is_matched_by_name(build_row):
    assert cv.HalfspacePredictor(WEIGHTS, "bp").scores(build_row({"c": 1, "a": -1, "b": 0})) == -2


def test_bias_entry_is_a_weight_if_the_data_has_that_column():
    predictor = cv.HalfspacePredictor(pd.Series({"const": 5} | WEIGHTS), "affine")
    assert list(predictor.scores(pd.DataFrame(COLUMNS | {"const": 2}))) == [score + 10 for score in SCORES]


@pytest.mark.parametrize("build_frame", FRAME_BUILDERS)
def test_different_names_are_refused(build_frame):
    frame = build_frame({"a": [1], "b": [1], "d": [1]})
    with pytest.raises(cv.InputError, match=r"only the predictor has \['c'\], and only the data has \['d'\]"):
        cv.HalfspacePredictor(WEIGHTS, "bp").predict(frame)


def test_unnamed_side_is_matched_by_position():
    x = np.array(list(COLUMNS.values())).T
    for data in (x, pd.DataFrame(x)):
        assert list(cv.HalfspacePredictor(WEIGHTS, "bp").scores(data)) == SCORES
    assert list(cv.HalfspacePredictor(pd.Series([3, -2, 1]), "bp").scores(pd.DataFrame(COLUMNS))) == SCORES


@pytest.mark.parametrize("query", [pd.Series({"b": 0, "a": -1}), pl.DataFrame({"b": [0], "a": [-1]})])
def test_forced_matches_the_query_by_name(query):
    context = cv.HalfspaceContext(pd.DataFrame({"a": [1], "b": [0]}), [0], "bp")
    assert cv.forced(context, query).label == 1


@pytest.mark.parametrize("build_frame", FRAME_BUILDERS)
def test_int64_beside_a_float_column_is_not_rounded(build_frame):
    context = cv.HalfspaceContext(build_frame({"id": [2**60, 2**60 + 1], "value": [0.5, 0.5]}), [0, 1], "affine")
    assert context.x.tolist() == [[2**60, Fraction(1, 2)], [2**60 + 1, Fraction(1, 2)]]
    assert cv.learn(context).status == "consistent"


@pytest.mark.parametrize("build_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_null_entry_is_located(build_frame):
    with pytest.raises(cv.InputError, match="row 1, column 0"):
        cv.HalfspaceContext(build_frame({"a": [1, None], "b": [1, 2]}), [0, 1], "affine")


def test_masked_row_in_a_list_is_refused():
    rows = list(np.ma.array([[1, 2], [3, 4]], mask=[[0, 0], [0, 1]]))
    with pytest.raises(cv.InputError, match=r"row 1.*masked"):
        cv.HalfspaceContext(rows, [0, 1], "affine")


@pytest.mark.parametrize(
    ("y", "positive"), [(["M", "B", "M"], "M"), ([2, 1, 2], 2), (np.array([2.0, 1, 2]), "2"), ([0, 1, 0], 0)]
)
def test_positive_names_the_label_one(y, positive):
    context = cv.HalfspaceContext([[1], [2], [3]], y, "affine", positive=positive)
    assert context.y.tolist() == [1, 0, 1]
    assert context[1:].classes == (y[1], y[0])


@pytest.mark.parametrize(
    ("y", "positive", "message"),
    [
        (["M", "B", "M"], None, "--positive"),
        ([1, 2, 1], None, "--positive"),
        (["M", "B", "M"], "m", "positive='m' is not one of"),
        (["M", "B", "X"], "M", "row 2 .*third label"),
        (["M", None, "M"], "M", "row 1 .*no label"),
    ],
)
def test_ambiguous_labels_are_refused(y, positive, message):
    with pytest.raises(cv.InputError, match=message):
        cv.HalfspaceContext([[1], [2], [3]], y, "affine", positive=positive)


@pytest.mark.parametrize(
    ("weights", "precision"),
    [
        (np.ones(2, dtype=np.float32), "float32"),
        (list(np.ones(2, dtype=np.float16)), "float16"),
        (pl.Series([1, 2], dtype=pl.Float32), "float32"),
        ([0.5, 1], "float64"),
        (["1/2", 1], None),
    ],
)
def test_predictor_keeps_the_format_of_its_weights(weights, precision):
    assert cv.HalfspacePredictor(weights, "affine").precision == precision


def test_certificate_does_not_change_after_it_is_issued():
    context = cv.HalfspaceContext([[1], [-1]], [1, 1], "bp")
    audit = cv.certify(context, cv.HalfspacePredictor([1], "bp"))
    issued = audit.certificate.to_text()
    for owner, name in [(audit.predictor, "threshold"), (context, "family"), (audit.certificate, "claim")]:
        with pytest.raises(AttributeError, match="cannot assign"):
            setattr(owner, name, 5)
    audit.errors.append(0)
    audit.certificate.to_json()["errors"].clear()
    assert audit.certificate.to_text() == issued


def test_predict_refuses_a_label_that_depends_on_how_decimals_are_read(tmp_path):
    path = tmp_path / "weights.json"
    path.write_text('{"family": "bp", "weights": [0.1, 0.2, 0.3]}')
    assert cv.read_predictor(path).predict([1, 1, 1]) == 1
    with pytest.raises(cv.InputError, match="how decimals are read"):
        cv.read_predictor(path).predict([-1, -1, 1])
    assert cv.read_predictor(path, numbers="decimal").predict([-1, -1, 1]) == 1
