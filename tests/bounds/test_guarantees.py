"""Which bound is given for which certificate, at what share of δ, and `ctxverify bounds`."""

import json
import math
import subprocess
import sys
from fractions import Fraction
from itertools import combinations, product

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import ctxverify as cv
from ctxverify.bounds.classes import build_local_class
from ctxverify.cli import main

DELTA = Fraction(1, 20)
EPISODE = cv.sample_episode("bp", 7, 2000, 5, seed=1)
NOISY = cv.sample_episode("local", 4, 3000, 2, "0.1", seed=1)


def get_candidate_values(result):
    return {bound.name: bound.value for bound in result.candidates}


def compute_guarantee(context, predictor, **options):
    return cv.guarantee(cv.certify(context, predictor).certificate, **options)


def run_bounds(*arguments):
    return CliRunner().invoke(main, ["bounds", *map(str, arguments)], catch_exceptions=False)


def run_bounds_json(*arguments):
    result = run_bounds(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_a_task_gets_every_bound_at_a_third_of_delta():
    result = compute_guarantee(EPISODE.context, EPISODE.task)
    assert get_candidate_values(result) == {
        "consistent learner": cv.error_bound(7, 2000, DELTA / 3),
        "uniform convergence": cv.deviation_bound(7, 2000, DELTA / 3),
        "Occam": cv.occam_bound(0, 2000, 7, DELTA / 3),
    }
    assert result.tightest.name == "Occam" and sum(bound.delta for bound in result.candidates) == DELTA
    assert result.paper.value == cv.paper_error_bound(8, 2000, DELTA)


def test_other_consistent_weights_get_neither_occam_nor_its_share():
    result = compute_guarantee(EPISODE.context, [EPISODE.task[0] * 101, *(100 * sign for sign in EPISODE.task[1:])])
    assert list(result.withheld) == ["Occam"] and "Occam" not in get_candidate_values(result)
    assert result.tightest.value == cv.error_bound(7, 2000, DELTA / 3)


def test_an_inconsistent_predictor_gets_no_realizable_bound():
    audit = cv.certify(EPISODE.context, [-EPISODE.task[0], *EPISODE.task[1:]])
    result, k = cv.guarantee(audit.certificate), len(audit.errors)
    assert k > 0 and result.paper is None and set(result.withheld) == {"paper", "consistent learner"}
    assert get_candidate_values(result) == {
        "uniform convergence": Fraction(k, 2000) + cv.deviation_bound(7, 2000, DELTA / 3),
        "Occam": cv.occam_bound(k, 2000, 7, DELTA / 3),
    }
    assert cv.exact_risk(audit.predictor, EPISODE.task, 5) < result.tightest.value < 1


@pytest.mark.parametrize(("family", "shares"), [("bp", 3), ("affine", 2)])
def test_a_free_threshold_adds_a_dimension(family, shares):
    result = compute_guarantee(EPISODE.context, cv.HalfspacePredictor(EPISODE.task, family, bias="1/2"))
    assert get_candidate_values(result)["consistent learner"] == cv.error_bound(8, 2000, DELTA / shares)
    assert ("Occam" in get_candidate_values(result)) == (family == "bp")


@pytest.mark.parametrize("family", ["bp", "ld"])
def test_occam_is_given_only_to_a_halfspace_that_labels_as_a_task_does(family):
    x = list(product((-1, 0, 1), repeat=2))
    tasks = [cv.HalfspacePredictor(sigma, family).predict(x).tolist() for sigma in product((-1, 1), repeat=2)]
    context, occam_count = cv.HalfspaceContext(x, tasks[0], family), 0
    for weights, bias, strict in product(
        [(1, -1), (2, 2), ("1/2", "1/2"), (1, 0), (3, 1)], range(-2, 5), (False, True)
    ):
        predictor = cv.HalfspacePredictor(weights, family, bias=Fraction(bias, 2), strict=strict)
        if "Occam" in get_candidate_values(compute_guarantee(context, predictor)):
            occam_count += 1
            assert predictor.predict(x).tolist() in tasks
    assert occam_count >= 4


@given(st.lists(st.sampled_from([-1, 1, 1, 0]), min_size=4, max_size=4), st.sampled_from([0, "1/2", 1]), st.booleans())
def test_occam_is_given_only_to_a_local_predictor_that_labels_as_a_task_does(weights, threshold, strict):
    tables = ["".join(table) for table in product("01", repeat=4)]
    context = cv.LocalContext(2, [[0, 1]] * 16, tables, [0] * 16)
    named = dict(zip([(), (0,), (1,), (0, 1)], weights, strict=True))
    predictor = cv.LocalPredictor(named, threshold=threshold, strict=strict)
    is_task = predictor.predict(context).tolist() in [[int(table[w]) for table in tables] for w in range(4)]
    assert "Occam" in compute_guarantee(context, predictor).withheld or is_task


def test_l1_has_the_papers_excess_error_and_a_plain_bound():
    fit = cv.learn(NOISY.context, "l1")
    result, d = cv.guarantee(fit.certificate), 1 + 4 + 6 + 1
    assert (result.paper.quantity, result.paper.value) == (
        "excess error",
        min(1, 2 * cv.deviation_bound(d, 3000, DELTA)),
    )
    assert result.tightest.value == cv.occam_bound(len(fit.errors), 3000, 4, DELTA / 3)
    assert cv.exact_risk(fit.predictor, NOISY.task, 2, "0.1") < result.tightest.value
    # On inputs of three bits these weights are no task's, and the class is larger.
    wider = get_candidate_values(cv.guarantee(fit.certificate, kappa=3))
    assert wider == {
        "uniform convergence": Fraction(len(fit.errors), 3000) + cv.deviation_bound(d + 4, 3000, DELTA / 3)
    }
    with pytest.raises(cv.InputError, match="kappa"):
        cv.guarantee(fit.certificate, kappa=1)


@pytest.mark.parametrize(("n", "kappa"), [(0, 0), (5, 0), (6, 2), (4, 10**9)])
def test_local_class_dimension_matches_subset_count(n, kappa):
    sets = [members for size in range(n + 1) for members in combinations(range(n), size) if size <= kappa]
    assert build_local_class(n, kappa).vc_dimension == len(sets) + 1


def test_holdout_bound_gets_share_of_delta():
    result = compute_guarantee(EPISODE.context, EPISODE.task, holdout=(0, 10**5))
    assert result.tightest.value == cv.holdout_bound(0, 10**5, DELTA / 4)
    assert [bound.delta for bound in result.candidates] == [DELTA / 4] * 4


def test_empty_context_gives_vacuous_bounds():
    result = cv.guarantee(cv.learn(cv.HalfspaceContext([], [], "bp", n=3)).certificate)
    assert result.paper.vacuous and all(bound.vacuous for bound in result.candidates)


@pytest.mark.parametrize(
    ("certificate", "options", "message"),
    [
        (cv.learn(NOISY.context, "lin").certificate, {}, "no predictor"),
        (cv.solve([[1]], [1]).certificate, {}, "no predictor"),
        ("fit.json", {}, "fit.json"),
        (None, {}, "expected a result"),
        ({}, {}, "checker"),
        (cv.learn(EPISODE.context[:5]).certificate, {"holdout": 3}, "pair"),
        (cv.learn(EPISODE.context[:5]).certificate, {"kappa": 3}, "local"),
    ],
)
def test_guarantee_rejects_invalid_arguments(certificate, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.guarantee(certificate, **options)


def test_the_command_reads_a_certificate_and_rejects_a_corrupted_one(tmp_path):
    certificate, path = cv.certify(EPISODE.context, EPISODE.task).certificate, tmp_path / "fit.json"
    certificate.save(path)
    tightest, exact = (
        run_bounds_json(path, "--delta", "1e-30")["tightest"],
        cv.occam_bound(0, 2000, 7, Fraction(1, 3 * 10**30)),
    )
    assert Fraction(tightest["value"]) == exact <= tightest["rounded_up"] < exact * (1 + 1e-15)
    assert all(
        words in run_bounds(path).stdout for words in ("Occam", "m_VC", "0.05 / 3", "independent", "does not show")
    )
    assert run_bounds(path, "-m", 10**6).exit_code == 2
    corrupted = certificate.to_json()
    corrupted["context"]["y"][0] ^= 1
    path.write_text(json.dumps(corrupted))
    result = run_bounds(path, "--json")
    assert result.exit_code == run_bounds(path).exit_code == 1 and json.loads(result.stdout)["valid"] is False


def test_the_command_gives_sample_sizes():
    result = run_bounds_json("-d", 10, "--eps", "0.1")
    assert result["tightest"]["value"] == 2075
    assert result["paper"]["value"] == math.ceil(300 * (10 * math.log2(20) + math.log2(40)))
    assert run_bounds_json("--family", "ld", "-n", 10, "--eps", "0.1", "--task")["tightest"]["value"] == 95
    noisy = run_bounds_json("--family", "bp", "-n", 4, "-r", 2, "--learner", "l1", "--eps", "0.1")
    assert noisy["tightest"]["value"] == cv.agnostic_sample_size(12, "0.1", DELTA)


@pytest.mark.parametrize(
    ("arguments", "shares"),
    [
        ("-m 900", {"consistent learner": "1/20"}),
        ("-m 900 --task", {"consistent learner": "1/40", "Occam": "1/40"}),
        ("-m 900 --errors 0", {"consistent learner": "1/60", "uniform convergence": "1/60"}),
        ("-m 900 --errors 1 --holdout 1 50", {"uniform convergence": "1/80", "hold-out": "1/80"}),
        ("-m 900 --learner l1 -r 2", {"paper": "1/20"}),
    ],
)
def test_the_command_splits_delta(arguments, shares):
    result = run_bounds_json("--family", "bp", "-n", 5, *arguments.split())
    assert {bound["name"]: bound["delta"] for bound in result["candidates"]} == shares


def test_command_rounds_up_and_reports_vacuous_bounds():
    assert "at most 0.00773525," in run_bounds("--holdout", 3, 1000).stdout  # 0.007735244...
    assert run_bounds("-d", 100, "-m", 50).stdout.startswith("vacuous")
    assert run_bounds_json("-d", 100, "-m", 50)["tightest"]["vacuous"]
    assert "coin" in run_bounds("--holdout", 60, 100).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"-d 3 --eps {bad}" for bad in (0, 1, -1, "nan", "x")),
        *(f"-d 3 -m 9 --delta {bad}" for bad in (0, 1, 2, "1e-999999999")),
        *("", "-d 3", "-d -1 -m 5", "-d 3 -m -5", "-d 3 -m 5 --eps 0.1", "-d 3 -m 5 --errors 6", "-d 3 -m 5 --task"),
        *("-n 3 -m 5", "-d 3 -n 3 -m 5", "--holdout 5 4", "--holdout 1 4 -m 9", "--family local -n 3 -m 5"),
        *("--family affine -n 3 -m 5 --learner l1", "--family local -n 1000000 -r 1000000 -m 5", "missing.json"),
    ],
)
def test_bad_arguments_exit_2(arguments):
    result = run_bounds(*arguments.split(), "--json")
    assert result.exit_code == 2 and json.loads(result.stdout)["status"] == "error"


def test_parameters_need_no_numpy():
    program = "import sys; sys.modules['numpy'] = None; from ctxverify.cli import main; main()"
    command = [sys.executable, "-c", program, "bounds", "-d", "10", "--eps", "0.1"]
    assert "2,075 examples" in subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
