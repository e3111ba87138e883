"""Bounds state that the features must be fixed, and are withheld if the hold-out result refutes them."""

import json
import math
from fractions import Fraction

import pytest
from click.testing import CliRunner

import ctxverify as cv
from ctxverify.bounds.holdout import is_error_bound_refuted
from ctxverify.cli import main

# The one feature is the label itself, as after a network has memorised its training set.
LABELS = [0, 1] * 300
CERTIFICATE = cv.learn(cv.HalfspaceContext([[label] for label in LABELS], LABELS, "affine")).certificate


def run_bounds(*arguments):
    return CliRunner().invoke(main, ["bounds", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.mark.parametrize("bound", [Fraction(1, 100), Fraction(1, 5), Fraction(1, 2), Fraction(9, 10), Fraction(1)])
@pytest.mark.parametrize("trials", [0, 1, 7, 40])
def test_refutation_matches_binomial_test(bound, trials):
    for errors in range(trials + 1):
        p_value = sum(math.comb(trials, j) * bound**j * (1 - bound) ** (trials - j) for j in range(errors, trials + 1))
        assert is_error_bound_refuted(bound, errors, trials, Fraction(1, 20)) == (p_value <= Fraction(1, 20))


@pytest.mark.parametrize("delta", ["0.05", "1e-12"])
@pytest.mark.parametrize("holdout", [(971, 2000), (15, 30), (10**6, 10**6)])
def test_refuted_context_leaves_only_holdout_bound(holdout, delta):
    result = cv.guarantee(CERTIFICATE, delta, holdout=holdout)
    assert [bound.name for bound in result.candidates] == ["hold-out"]
    assert result.tightest.value == cv.holdout_bound(*holdout, Fraction(delta) / 3)
    assert result.paper is None
    assert set(result.withheld) == {"paper", "consistent learner", "uniform convergence"}


def test_compatible_holdout_withholds_nothing():
    result = cv.guarantee(CERTIFICATE, holdout=(1, 10))
    assert result.tightest.name == "consistent learner"
    assert result.withheld == {}


def test_command_withholds_refuted_bounds(tmp_path):
    CERTIFICATE.save(path := tmp_path / "fit.json")
    for arguments in ([path], ["-d", 2, "-m", 600], ["--family", "bp", "-n", 5, "-m", 600, "--task"]):
        result = json.loads(run_bounds(*arguments, "--holdout", 971, 2000, "--json"))
        assert result["tightest"]["name"] == "hold-out"
        assert "971 errors in 2,000, refutes it" in " ".join(run_bounds(*arguments, "--holdout", 971, 2000).split())


def test_context_bounds_state_that_features_are_not_learned():
    result = cv.guarantee(CERTIFICATE)
    for bound in (*result.candidates, result.paper):
        assert any("features were not learned" in assumption for assumption in bound.assumptions)
    assert "features were not learned" in " ".join(run_bounds("-d", 2, "-m", 600).split())
    assert "features" not in run_bounds("--holdout", 3, 1000)
