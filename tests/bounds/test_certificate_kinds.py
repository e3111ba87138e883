"""Bounds for the certificates of format ctxverify/2: tasks, packed arrays and networks."""

import base64
import json
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner

import ctxverify as cv
from ctxverify.bounds.classes import get_hypothesis_class
from ctxverify.bounds.rates import compute_risk_bounds
from ctxverify.cli import main

DELTA = Fraction(1, 20)
FINITE_FAMILIES = [("bp", 6, 6), ("ld", 6, 6), ("local", 6, 43), ("conjunction", 12, 7), ("disjunction", 12, 7)]
NETWORK_CERTIFICATE = {
    "format": "ctxverify/2",
    "claim": "inconsistent",
    "context": {"family": "multiclass", "n": 1, "x": [[1], [-1], [2]] * 400, "y": ["a", "b", "b"] * 400},
    "predictor": {
        "family": "network",
        "n": 1,
        "layers": [{"type": "affine", "weights": [[1], [-1]], "bias": [0, 0]}, {"type": "relu"}],
        "output": {"type": "argmax", "ties": "first", "classes": ["a", "b"]},
    },
    "errors": list(range(2, 1200, 3)),
}


def pack_int8(values):
    return {"dtype": "int8", "base64": base64.b64encode(np.array(values, dtype=np.int8).tobytes()).decode()}


@pytest.mark.parametrize(("family", "task_bits", "vc_dimension"), FINITE_FAMILIES)
def test_proper_learner_gets_occam_bound(family, task_bits, vc_dimension, tmp_path):
    fit = cv.learn(cv.sample_episode(family, 6, 900, 3, seed=1).context, "proper")
    fit.certificate.save(tmp_path / "fit.json")
    result = cv.guarantee(tmp_path / "fit.json")
    assert len(fit.task) == task_bits
    assert {bound.name: bound.value for bound in result.candidates} == {
        "Occam": cv.occam_bound(0, 900, task_bits, DELTA / 3),
        "consistent learner": cv.error_bound(vc_dimension, 900, DELTA / 3),
        "uniform convergence": cv.deviation_bound(vc_dimension, 900, DELTA / 3),
    }
    planned = cv.tightest_bound(family=family, n=6, kappa=3, learner="proper", eps="0.1")
    assert planned.tightest.value == cv.occam_sample_size(task_bits, "0.1", DELTA)
    risk_bounds = compute_risk_bounds("proper", get_hypothesis_class("proper", family, 6, 3), 999)
    assert risk_bounds.tightest == cv.occam_bound(0, 999, task_bits, "0.001") + Fraction(1, 1000)


@pytest.mark.parametrize(("family", "learner"), [("affine", "proper"), ("conjunction", "lp")])
def test_affine_predictor_gets_no_occam_bound(family, learner):
    fit = cv.learn(cv.sample_episode(family, 3, 300, seed=1).context, learner)
    for result in (cv.guarantee(fit.certificate), cv.tightest_bound(family=family, n=3, m=300, learner=learner)):
        assert "Occam" not in [bound.name for bound in result.candidates]
        assert result.tightest.value == cv.error_bound(4, 300, result.tightest.delta)


def test_packed_certificate_gives_same_bounds():
    episode = cv.sample_episode("bp", 5, 200, seed=1)
    certificate = cv.certify(episode.context, episode.task).certificate
    packed = certificate.to_json() | {"format": "ctxverify/2"}
    packed["context"] |= {"x": {"values": pack_int8(episode.context.x)}, "y": pack_int8(episode.context.y)}
    packed["predictor"]["weights"] = pack_int8(episode.task)
    assert cv.guarantee(packed) == cv.guarantee(certificate)


def test_network_gets_only_holdout_bound():
    result = cv.guarantee(NETWORK_CERTIFICATE, holdout=(30, 100))
    assert [(bound.name, bound.value) for bound in result.candidates] == [
        ("hold-out", cv.holdout_bound(30, 100, DELTA))
    ]
    assert result.paper is None
    assert set(result.withheld) == {"paper", "consistent learner", "uniform convergence", "Occam"}
    assert all("network" in reason for reason in result.withheld.values())


def test_network_context_is_not_assumed_to_be_held_out():
    result = cv.guarantee(NETWORK_CERTIFICATE)
    assert result.tightest.vacuous
    assert "--holdout 400 1200" in result.withheld["hold-out on the context"]


def test_command_prints_json_of_tightest_bound():
    arguments = "bounds --family ld -n 9 -m 700 --errors 2 --task --holdout 1 300 --delta 0.01 --json"
    result = cv.tightest_bound(family="ld", n=9, m=700, errors=2, task=True, holdout=(1, 300), delta="0.01")
    assert result.tightest.value == cv.occam_bound(2, 700, 9, Fraction(1, 400))
    assert result.to_json().items() <= json.loads(CliRunner().invoke(main, arguments.split()).stdout).items()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no class"),
        ({"family": "conjunction", "n": 3, "kappa": 2, "m": 9, "learner": "lin"}, "does not apply"),
        ({"family": "local", "n": 3, "kappa": 2, "m": 9, "learner": "lp"}, "does not apply"),
        ({"family": "bp", "n": 3, "m": 9, "learner": "svm"}, "learner must be"),
        ({"family": "tree", "n": 3, "m": 9}, "family must be"),
        ({"vc_dimension": 3, "m": 9, "eps": "0.1"}, "m=9 cannot be combined with eps"),
    ],
)
def test_tightest_bound_rejects_invalid_options(options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.tightest_bound(**options)
