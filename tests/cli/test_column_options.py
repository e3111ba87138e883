"""The label, inputs and dropped columns of a table are the user's, or the command refuses and names the option."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import ctxverify as cv

XOR = ["0,0,0", "0,1,1", "1,0,1", "1,1,0"]
TUMOURS = "id,size,ward,kind\n71,1.5,east,benign\n35,4.5,west,malign\n90,2.5,east,benign\n12,6.5,east,malign\n"
TUMOUR_OPTIONS = "--family affine --positive malign --ignore ward"


def number_rows(header, numbers):
    return header + "\n" + "".join(f"{number},{row}\n" for number, row in zip(numbers, XOR, strict=True))


# The table, the error without options, the options, and then the status, label, input count and dropped columns.
AMBIGUOUS = {
    "counter": (
        number_rows("case,p,q,label", [5, 6, 7, 8]),
        "--ignore 'case'",
        "--ignore case",
        ("unrealizable", "label", 2, ["case"]),
    ),
    "shuffled counter": (
        number_rows("case,p,q,label", [2, 4, 3, 1]),
        "--ignore",
        "--ignore 1",
        ("unrealizable", "label", 2, ["case"]),
    ),
    "identifier": (
        number_rows("user_id,p,q,label", [10, 90, 80, 20]),
        "--ignore",
        "--ignore USER_ID",
        ("unrealizable", "label", 2, ["user_id"]),
    ),
    "feature named index": (
        number_rows("index,p,q,label", [2, 8, 8, 2]),
        "--ignore none",
        "--ignore none",
        ("consistent", "label", 3, []),
    ),
    "label first": (
        "sick,age,male\n0,20,0\n1,60,0\n1,70,1\n0,25,1\n",
        "--label",
        "--label sick",
        ("consistent", "sick", 2, []),
    ),
    "coordinate y": ("x,y,inside\n" + "\n".join(XOR), "--label", "--label inside", ("unrealizable", "inside", 2, [])),
    "labels 1 and 2": ("0.5,1\n1.5,2\n", "--positive", "--positive 2", ("consistent", "column 2", 1, [])),
    "labels y and n": (
        "0,0,y\n0,1,n\n1,0,n\n1,1,y\n",
        "--positive",
        "--positive y",
        ("unrealizable", "column 3", 2, []),
    ),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_ambiguous_table_needs_option(run, case):
    text, advice, options, (status, label, input_count, dropped) = AMBIGUOUS[case]
    Path("data.csv").write_text(text)
    assert advice in run("learn data.csv --family affine", 2).stderr
    result = run(f"learn data.csv --family affine {options} --json", int(status != "consistent"))
    assert result["status"] == status
    assert result["table"] == {"label": label, "inputs": input_count, "dropped": dropped}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("p;q;label\n1;1;0\n0,1,1\n1,0,1\n0,0,0\n", "", "row 2"),
        ("1 1 0\n0,1,1\n1,0,1\n", "", "row 1"),
        ("p,q,label\n1,1,0\n0,1,\n1,0,1\n", "", "row 3, column 3 ('label'): the cell is empty"),
        ("p,label\n1,yes\n2,NA\n", "--positive yes", "row 3, column 2 ('label'): 'NA' is a missing label"),
        ("p,label\n1,yes\n2,no\n3,maybe\n", "--positive yes", "row 4, column 2 ('label'): 'maybe' is a third"),
        ("p,label\n1,1\n", "--ignore q", "--ignore 'q' is not a column"),
        ("p,city,label\n1,Oslo,1\n", "", "--ignore drops a column"),
        ("p,label\n1,1\n", "--label 3", "--label '3' is not a column"),
        ("p,q,label\n1,1,1\n", "--label p --ignore p", "both --label and --ignore"),
    ],
)
def test_error_names_location(run, text, options, message):
    Path("data.csv").write_text(text)
    assert message in run(f"learn data.csv --family affine {options}", 2).stderr


def test_every_command_reports_columns(run):
    Path("data.csv").write_text(TUMOURS)
    Path("query.csv").write_text("ward,size\nwest,9\n")
    Path("predictions.csv").write_text("0,1,0,1\n")
    for command in [
        "learn data.csv -o fit.json",
        "certify data.csv fit.json",
        "repair data.csv fit.json",
        "predict data.csv fit.json",
        "forced data.csv query.csv",
        "grade data.csv predictions.csv",
        "check fit.json --context data.csv",
    ]:
        assert "label: kind; inputs: 1 column; dropped: id, ward" in run(f"{command} {TUMOUR_OPTIONS}").output
        source = run(f"{command} {TUMOUR_OPTIONS} --json")["table"]
        assert source == {"label": "kind", "inputs": 1, "dropped": ["id", "ward"]}


def test_python_options(run):
    Path("data.csv").write_text(TUMOURS)
    options = {"label": "kind", "positive": "benign", "ignore": "ward"}
    context = cv.read_context("data.csv", "affine", **options)
    assert (context.x.tolist(), context.y.tolist()) == ([[1.5], [4.5], [2.5], [6.5]], [1, 0, 1, 0])
    assert cv.read_episodes("data.csv", "affine", **options) == [context]
    certificate = cv.learn(context).certificate
    assert cv.check(certificate, "data.csv", **options).valid
    assert not cv.check(certificate, "data.csv", **options | {"positive": "malign"}).valid


def test_ignored_column_may_be_mostly_empty(run):
    Path("data.csv").write_text("size,label,remark\n1.5,0,\n2.5,1,remeasured\n3.5,1,\n")
    context = cv.read_context("data.csv", "affine", ignore="remark")
    assert (context.x.tolist(), context.y.tolist()) == ([[1.5], [2.5], [3.5]], [0, 1, 1])


def test_dtype_option(run):
    Path("data.csv").write_text("size,label\n0.3,0\n0.7,1\n")
    predictor = run("learn data.csv --family affine --dtype float16 --json")["predictor"]
    for value in map(Fraction, [*predictor["weights"], predictor["bias"]]):
        assert Fraction(float(np.float16(float(value)))) == value


def test_written_counter_is_an_input(run):
    context = cv.HalfspaceContext([[0, 1], [1, 0], [2, 0], [3, 1]], [0, 0, 1, 1], "affine")
    cv.write_context(context, "data.csv")
    assert cv.read_context("data.csv", "affine") == context


def test_libsvm(run):
    Path("data.libsvm").write_text("2 1:0.5 3:1\n4 2:-1\n")
    context = cv.read_context("data.libsvm", "affine", positive=4)
    assert (context.x.tolist(), context.y.tolist()) == ([[0.5, 0, 1], [0, -1, 0]], [0, 1])
    run("learn data.libsvm --family affine --positive 4 -o fit.json")
    assert run("predict data.libsvm fit.json --json")["predictions"] == [0, 1]
    Path("query.libsvm").write_text("0 2:1\n")
    assert "start at 0 or 1" in run("predict query.libsvm fit.json", 2).stderr
