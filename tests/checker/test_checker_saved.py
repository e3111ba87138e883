"""Saved certificates must stay valid in every release. Never regenerate these files."""

import re
from fractions import Fraction

import pytest
from certificate_samples import SAVED_DIRECTORY, load_saved
from claim_oracle import find_errors, is_claim_true

import ctxverify as cv
from ctxverify import checker

STATEMENTS = {
    "consistent": (
        "the predictor classifies all 4 examples of this ld context correctly. "
        "Predictor: ld, weights [1, 1, -1], bias 0, 1 if score >= 0"
    ),
    "inconsistent": (
        "the predictor misclassifies exactly the 1 listed of the 3 examples. "
        "Predictor: affine, weights [1/3, 1], bias -1, 1 if score > 0"
    ),
    "unrealizable": "no bp task sigma fits these 4 examples: those with a multiplier contradict each other",
    "inseparable": (
        "no weights make this bp predictor, with its threshold and tie rule, fit all the examples. "
        "Predictor: bp, weights [1, 2], bias 0, 1 if score >= 0"
    ),
    "l1-optimal": (
        "errors of the predictor (0) <= the L1 optimum (3/2) <= errors of every hidden w. "
        "Predictor: local, weights {[]: 2}, 1 if score >= 1"
    ),
    "forced": "the context's program has a solution; every bp task sigma that fits labels the query 1. Query: [-1, 0]",
    "contradictory": "no bp task sigma fits the context: it could give the query neither label. Query: [0, 1, 0]",
    "solution": "x solves A x = b",
    "no-solution": "A x = b has no solution",
    "lp-optimal": "x is feasible and optimal, with objective 10/7",
    "lp-infeasible": "no x satisfies the constraints",
    "lp-unbounded": "x is feasible, and along the ray the objective falls without bound",
    "task-fits": "this disjunction of literals fits all 3 examples. Task: [1, 0, 0, 1]",
    "no-task-fits": "no ld task sigma fits these 4 examples",
    "task-count": "the number of local tasks that fit these 2 examples is 6",
    "task-forced": (
        "some bp task sigma fits the context, and every bp task sigma that fits labels the query 0. Query: [1, 0, 0]"
    ),
    "task-open": "two conjunction tasks fit all 2 examples and give the query different labels. Query: [0, 1]",
    "network": (
        "the predictor classifies all 3 examples of this multiclass context correctly. "
        'Predictor: network of widths [2, 3], argmax over ["a", "b", "c"], ties to the first'
    ),
    "packed": (
        "the predictor classifies all 2 examples of this affine context correctly. "
        "Predictor: affine, weights [1/4, 3/2], bias 0, 1 if score >= 0"
    ),
}


def test_every_claim_has_a_saved_certificate():
    assert {path.stem for path in SAVED_DIRECTORY.iterdir()} == set(STATEMENTS)
    assert {load_saved(name)["claim"] for name in STATEMENTS} == set(checker.CLAIMS)


@pytest.mark.parametrize("name", STATEMENTS)
def test_saved_certificate_is_valid(name):
    verdict = cv.check(SAVED_DIRECTORY / f"{name}.json")
    assert verdict.valid and re.sub(", sha256 [0-9a-f]{64}$", "", verdict.message) == STATEMENTS[name]


@pytest.mark.parametrize("name", [name for name in STATEMENTS if name != "packed"])
def test_saved_claim_is_true(name):
    assert is_claim_true(load_saved(name))


@pytest.mark.parametrize("claim", ["consistent", "inconsistent", "l1-optimal"])
def test_the_predictor_and_context_can_be_read_back(claim):
    stored, path = load_saved(claim), SAVED_DIRECTORY / f"{claim}.json"
    predictor = cv.read_predictor(path)
    weights = stored["predictor"]["weights"]
    if claim == "l1-optimal":
        assert predictor.weights == {tuple(bits): Fraction(weight) for bits, weight in weights}
    else:
        assert predictor.weights == tuple(map(Fraction, weights))
    assert cv.certify(cv.read_context(path), predictor).errors == find_errors(stored["context"], stored["predictor"])


@pytest.mark.parametrize("claim", ["unrealizable", "inseparable", "solution"])
def test_other_claims_hold_no_predictor(claim):
    with pytest.raises(cv.InputError, match="holds no predictor"):
        cv.read_predictor(SAVED_DIRECTORY / f"{claim}.json")
