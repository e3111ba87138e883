"""`proper`, `count_tasks`, `predict_bayes` and the families of literals, against brute force over all tasks."""

import json
import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from task_oracle import BOOLEAN_FAMILIES, compute_label, iterate_episodes

import ctxverify as cv
from ctxverify.analysis.grading import analyze_episode

LITERAL_FAMILIES = ("conjunction", "disjunction")


@pytest.mark.parametrize("family", BOOLEAN_FAMILIES)
def test_proper_learner_and_count_match_brute_force(family):
    for episode in iterate_episodes(family):
        context = episode.context
        fitting_tasks = episode.list_fitting_tasks(context.m)
        fit, counted = cv.learn(context, learner="proper"), cv.count_tasks(context)
        assert counted.count == len(fitting_tasks)
        assert cv.check(fit.certificate, context).valid
        assert cv.check(counted.certificate, context).valid
        if fitting_tasks:
            assert (fit.status, fit.task in fitting_tasks) == ("consistent", True)
            assert cv.check(cv.certify(context, fit.predictor).certificate).valid
            assert fit.predictor.predict(context).tolist() == context.y.tolist()
        else:
            assert (fit.status, fit.task) == ("unrealizable", None)
            assert all((np.array(labels) != context.y)[fit.core].any() for labels in episode.labels_by_task.values())


@pytest.mark.parametrize("family", BOOLEAN_FAMILIES)
@pytest.mark.parametrize("eta", [0, Fraction(1, 5), 1])
def test_posteriors_follow_bayes_rule(family, eta):
    for context, labels_by_task in iterate_episodes(family):
        weighted = [(labels, Fraction(1)) for labels in labels_by_task.values()]
        expected, expected_forced_labels = [], []
        for row, observed in enumerate(context.y.tolist()):
            total = sum(weight for _, weight in weighted)
            expected.append(sum(weight for labels, weight in weighted if labels[row]) / total if total else None)
            expected_forced_labels.append(expected[-1] if expected[-1] in (0, 1) else None)
            weighted = [(labels, weight * (1 - eta if labels[row] == observed else eta)) for labels, weight in weighted]
        assert cv.predict_bayes(context, eta) == expected
        analysis = analyze_episode(context, eta)
        assert analysis.is_realizable == any(weight for _, weight in weighted)
        if analysis.is_realizable:
            assert (analysis.posteriors, analysis.forced_labels) == (expected, expected_forced_labels)


@pytest.mark.parametrize(("family", "values"), list(product(LITERAL_FAMILIES, [(0, 1), (-1, 1)])))
def test_predictor_of_a_literal_task_equals_it_on_unseen_inputs(family, values):
    inputs = list(product(values, repeat=3))
    for task in product((0, 1), repeat=6):
        context = cv.HalfspaceContext(inputs[1:5], [compute_label(family, x, task) for x in inputs[1:5]], family)
        fit = cv.learn(context)
        assert fit.predictor.family == "affine"
        assert fit.predictor.predict(inputs).tolist() == [compute_label(family, x, fit.task) for x in inputs]


@pytest.mark.parametrize("n_bits", [6, 300])
def test_predictor_of_a_local_task_equals_it_on_unseen_supports(n_bits):
    fit = cv.learn(cv.sample_episode("local", n_bits, 40, seed=1).context, learner="proper")
    unseen = cv.sample_episode("local", n_bits, 30, r=4, seed=2).context
    expected = [compute_label("local", pair, fit.task) for pair in zip(unseen.supports, unseen.tables, strict=True)]
    assert fit.predictor.predict(unseen).tolist() == expected
    assert pickle.loads(pickle.dumps(fit)).predictor.predict(unseen.supports, unseen.tables).tolist() == expected
    assert cv.check(cv.certify(unseen, fit.predictor).certificate).valid
    assert json.loads(json.dumps(fit.to_json()))["task"] == list(fit.task)


@pytest.mark.parametrize(("eta", "status"), [(0, "consistent"), (0.5, "unrealizable")])
def test_proper_learner_takes_any_halfspace_as_an_affine_task(eta, status):
    context = cv.sample_episode("affine", 4, 40, eta=eta, seed=1).context
    fit = cv.learn(context, learner="proper")
    assert cv.check(fit.certificate, context).valid
    assert fit.status == status
    assert fit.task == (fit.predictor and (*fit.predictor.weights, fit.predictor.bias))


def test_lp_fits_where_no_task_does():
    context = cv.HalfspaceContext([[1, 0, 0], [0, 1, 0], [1, 1, 1], [1, -1, 0]], [1, 1, 0, 0], "bp")
    assert cv.learn(context).status == "consistent"
    assert cv.learn(context, learner="proper").status == "unrealizable"


@pytest.mark.parametrize("family", LITERAL_FAMILIES)
def test_sampled_literal_task_gives_the_labels(family):
    episode = cv.sample_episode(family, 9, 60, r=2, seed=3)
    assert (len(episode.task), sum(episode.task)) == (18, 2)
    assert episode.context.y.tolist() == [compute_label(family, x, episode.task) for x in episode.context.x]


@pytest.mark.parametrize("family", LITERAL_FAMILIES)
def test_literal_families_are_counted_at_twenty_four_variables(family):
    context = cv.sample_episode(family, 24, 30, r=2, seed=5).context
    counted = cv.count_tasks(context)
    assert cv.check(counted.certificate).valid
    evidence = Fraction(1)
    for posterior, label in zip(cv.predict_bayes(context), context.y, strict=True):
        evidence *= posterior if label else 1 - posterior
    assert evidence * 4**24 == counted.count


@pytest.mark.parametrize("family", LITERAL_FAMILIES)
def test_lp_and_repair_refute_a_parity_with_a_valid_certificate(family):
    context = cv.HalfspaceContext([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], family)
    for fit in cv.learn(context, learner="lp"), cv.repair(context, [1, 1, 0]):
        assert fit.status == "unrealizable"
        assert cv.check(fit.certificate, context).valid


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[1, 2]], "2 is not 0/1 or -1/\\+1"),
        ([[1, 0], [1, -1]], "-1 is mixed with 0"),
        ([[-1, 0]], "0 is mixed with -1"),
    ],
)
def test_literal_families_reject_other_inputs(x, message):
    with pytest.raises(cv.InputError, match=message):
        cv.HalfspaceContext(x, [1] * len(x), "conjunction")


@pytest.mark.parametrize(
    ("operation", "family", "n", "message"),
    [
        (cv.count_tasks, "bp", 33, "33 hidden bits, past the limit of 32"),
        (cv.predict_bayes, "bp", 33, "33 hidden bits, past the limit of 32"),
        (lambda context: cv.predict_bayes(context, eta="0.1"), "bp", 27, "27 hidden bits, past the limit of 26"),
        (cv.count_tasks, "affine", 2, "infinitely many"),
        (cv.count_tasks, "ld", 10_001, "at most 10,000 bits"),
        (lambda context: cv.predict_bayes(context, eta=2), "bp", 3, "eta must be between 0 and 1"),
        (lambda context: cv.learn(context, "proper", dtype="float32"), "bp", 3, "cannot be combined"),
    ],
)
def test_requests_past_the_limits_are_refused(operation, family, n, message):
    with pytest.raises(cv.InputError, match=message):
        operation(cv.sample_episode(family, n, 5, seed=1).context)


def test_bits_that_no_example_reads_are_counted_without_enumeration():
    counted = cv.count_tasks(cv.LocalContext(500, [[3, 400]], ["0111"], [1]))
    assert counted.count == 3 << 498
    assert cv.check(counted.certificate).valid
