"""`check(predictor=...)` accepts exactly the predictor that a certificate is about."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression

import ctxverify as cv
from ctxverify.cli import main

X = pd.DataFrame({"a": [0.0, 1, 2, 3, 2.5], "b": [1.0, 0, 1, 0, 0.5]})
Y = ["ham", "ham", "spam", "spam", "ham"]


def test_repair_certificate_is_about_the_repaired_model_only():
    context = cv.HalfspaceContext(X[:4], ["ham", "spam", "spam", "spam"], "affine", positive="spam")
    model = LogisticRegression(class_weight={"ham": 100}).fit(X, Y)
    fit = cv.repair(context, model)
    assert cv.check(fit.certificate, context, predictor=fit.to_model()).valid
    assert cv.check(fit.certificate, predictor=fit.to_model(), positive="spam").valid
    verdict = cv.check(fit.certificate, context, predictor=model)
    assert not verdict.valid
    assert "about another predictor" in verdict.message


@pytest.mark.parametrize(
    "changes", [{"weights": [1, "-1/2"]}, {"bias": "1e-400"}, {"threshold": 1}, {"strict": True}, {"family": "ld"}]
)
def test_any_changed_parameter_is_another_predictor(changes):
    parameters = {"weights": [1, -1], "family": "affine"}
    audit = cv.certify(cv.HalfspaceContext([[1, 0]], [1], "ld"), cv.HalfspacePredictor(**parameters))
    assert cv.check(audit.certificate, predictor=cv.HalfspacePredictor(**parameters)).valid
    assert not cv.check(audit.certificate, predictor=cv.HalfspacePredictor(**parameters | changes)).valid


def test_claim_without_a_predictor_matches_none():
    fit = cv.learn(cv.HalfspaceContext([[1], [1]], [0, 1], "bp"))
    assert cv.check(fit.certificate, predictor=[1]) == (
        False,
        "the certificate's claim, unrealizable, is not about a predictor",
    )


@pytest.mark.parametrize(("text", "exit_code"), [("0.1 -0.5", 0), ("1/10 -1/2", 0), ("0.1 -0.25", 1), ("x", 2)])
def test_command_compares_a_predictor_file(tmp_path, text, exit_code):
    context = cv.HalfspaceContext(np.eye(2), [1, 0], "bp")
    cv.certify(context, ["0.1", "-0.5"]).certificate.save(tmp_path / "fit.json")
    (tmp_path / "weights.txt").write_text(text)
    result = CliRunner().invoke(main, ["check", f"{tmp_path}/fit.json", "--predictor", f"{tmp_path}/weights.txt"])
    assert result.exit_code == exit_code, result.output


@pytest.mark.parametrize("family", ["bp", "ld", "local", "conjunction", "affine"])
def test_task_certificate_is_about_that_task(family):
    fit, other_fit = (cv.learn(cv.sample_episode(family, 7, 60, seed=seed).context, "proper") for seed in (1, 2))
    assert cv.check(fit.certificate, predictor=fit.predictor).valid
    assert not cv.check(fit.certificate, predictor=other_fit.predictor).valid
