"""`grade`: its inputs, its numbers against brute force over all tasks, and its reports."""

import csv
import json
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure

import ctxverify as cv
from ctxverify.analysis.grading import EpisodeAnalysis, analyze_episode
from ctxverify.batch import grading

# After the first example σ = -1, so each later label is the opposite of x.
SHORT = cv.HalfspaceContext([[1], [-1]], [0, 1], "bp")
LONG = cv.HalfspaceContext([[1], [1], [-1]], [0, 0, 1], "bp")


def test_counts_by_position_with_a_bad_episode():
    grades = cv.grade([SHORT, LONG, SHORT], [[1, 1], [0, 1, 1], [1]])
    unused = {"undecided": [0, 0, 0], "contradictory": [0, 0, 0]}
    assert grades.counts == {"right": [0, 1, 1], "wrong": [0, 1, 0], "open": [2, 0, 0]} | unused
    assert list(grades.failures) == [2] and grades.to_json()["outcomes"][2]["status"] == "error"
    assert grades.table().splitlines()[2].split() == ["1", "1", "1", "0", "0", "0", "0.5000", "1.0000", "0.5000"]


def test_a_threshold_is_reached_exactly():
    scores = np.float32([[0, 0.7]])  # as a float32, 0.7 is below 7/10
    assert cv.grade([SHORT], scores, threshold="0.7").outcomes == [["open", "wrong"]]
    assert cv.grade([SHORT], scores, threshold=np.float32(0.7)).outcomes == [["open", "right"]]


@pytest.mark.parametrize("predictions", [[[1, 1]], [[0.2, 0.9]] * 2, [[1, 1, 1]] * 2, 1])
def test_predictions_of_wrong_shape_are_refused(predictions):
    with pytest.raises(cv.InputError, match="prediction"):
        cv.grade([SHORT, SHORT], predictions)


def test_a_true_task_is_never_provably_wrong():
    contexts = [cv.sample_episode("ld", 4, 25, seed=seed).context for seed in range(4)]
    true_totals = cv.grade(contexts, [context.y for context in contexts]).totals
    flipped_totals = cv.grade(contexts, [1 - context.y for context in contexts]).totals
    assert true_totals["wrong"] == flipped_totals["right"] == 0 < true_totals["right"] == flipped_totals["wrong"]


def test_outcome_plot_lists_only_occurring_outcomes(tmp_path):
    cv.grade([SHORT], [[1, 0]]).plot(tmp_path / "a.svg", kind="outcomes")
    svg = (tmp_path / "a.svg").read_text()
    assert "provably wrong" in svg and "provably right" not in svg


@pytest.mark.parametrize(
    ("predictions", "threshold"),
    [
        ([[0, 1], [1, 1]], 0),
        ([[0, 0], [0, 0]], 0),
        (np.array([[True, False], [False, False]]), 0),
        (np.float32([[0.2, 0.9], [0.6, 0.1]]), 0),
        ([["0.2", "0.9"], ["1", "0"]], "-1/2"),
        ([[0.2, 0.9], [0.6, 0.1]], 50),
        ([[-1, 1], [1, 1]], -1),
        ([[-1, 1], [1, 1]], 2),
    ],
)
def test_threshold_outside_range_of_predictions_is_refused(predictions, threshold):
    with pytest.raises(cv.InputError, match=f"threshold={threshold} would turn every one into label"):
        cv.grade([SHORT, SHORT], predictions, threshold=threshold)


@pytest.mark.parametrize(
    ("predictions", "threshold", "expected_labels"),
    [
        ([[0, 1], [1, 0]], 0.5, [[0, 1], [1, 0]]),
        ([[-1, 1], [1, -1]], 0, [[0, 1], [1, 0]]),
        ([[1, 1], [1, 1]], 0, [[1, 1], [1, 1]]),
        ([[0.2, 0.9], [0.6, -3.0]], 0, [[1, 1], [1, 0]]),
        ([[2.5, 0.9], [0.6, 3.0]], 0, [[1, 1], [1, 1]]),
    ],
)
def test_threshold_is_accepted_for_scores(predictions, threshold, expected_labels):
    assert cv.grade([SHORT, SHORT], predictions, threshold=threshold) == cv.grade([SHORT, SHORT], expected_labels)


def compute_label_probability(context, position, eta):
    """Return the probability that the observed label at `position` is 1, by summing over all tasks."""
    tasks = np.array(list(product([-1, 1], repeat=context.n)))
    x = context.x.astype(int)
    labels = tasks @ x.T >= 0 if context.family == "bp" else (tasks[:, None] * x == 1).any(axis=2)
    mismatch_counts = (labels != context.y)[:, :position].sum(axis=1).tolist()
    weights = [eta**count * (1 - eta) ** (position - count) for count in mismatch_counts]
    likelihoods = [1 - eta if label else eta for label in labels[:, position]]
    return sum(weight * likelihood for weight, likelihood in zip(weights, likelihoods, strict=True)) / sum(weights)


@pytest.mark.parametrize("family", ["bp", "ld"])
@pytest.mark.parametrize("eta", [Fraction(eta) for eta in ("0", "1/10", "1/2", "3/4", "1")], ids=str)
def test_report_matches_brute_force(family, eta):
    contexts = [cv.sample_episode(family, 4, 5 + seed % 2, 2, eta, seed=seed).context for seed in range(6)]
    rng = np.random.default_rng(0)
    predictions = [rng.integers(0, 2, context.m) for context in contexts]
    grades = cv.grade(contexts, predictions, eta=eta)
    for position, row in enumerate(grades.to_frame().itertuples()):
        cases = [
            (compute_label_probability(context, position, eta), labels[position], context.y[position])
            for context, labels in zip(contexts, predictions, strict=True)
            if position < context.m
        ]
        gap = sum((1 - q if label else q) - min(q, 1 - q) for q, label, _ in cases) / len(cases)
        assert grades.bayes_gap[position] == gap and row.bayes_gap == pytest.approx(gap)
        assert row.episodes == row.bayes_episodes == len(cases)
        assert row.accuracy == np.mean([label == y for _, label, y in cases])
        assert row.bayes_accuracy == np.mean([0.5 if 2 * q == 1 else (2 * q > 1) == y for q, _, y in cases])
        assert row.bayes_expected_accuracy == pytest.approx(sum(max(q, 1 - q) for q, _, _ in cases) / len(cases))
        assert row.accuracy_low <= row.accuracy <= row.accuracy_high
        assert row.bayes_gap_low <= gap <= row.bayes_gap_high


def test_band_covers_known_accuracy():
    from scipy.stats import binom

    size = 30
    predictions = np.tri(size, size + 1, dtype=int)  # position i has size - i predictions of 1
    frame = cv.grade([cv.HalfspaceContext([[1]] * (size + 1), [1] * (size + 1), "bp")] * size, predictions).to_frame()
    for accuracy in np.linspace(0, 1, 41):
        is_covered = (frame["accuracy_low"] <= accuracy) & (accuracy <= frame["accuracy_high"])
        assert binom.pmf(size - frame["position"], size, accuracy)[is_covered].sum() >= 0.95
    assert (frame["accuracy_high"] - frame["accuracy_low"]).max() < 0.6


def test_several_models_share_one_search(monkeypatch):
    calls = []
    monkeypatch.setattr(grading, "analyze_episode", lambda *args: calls.append(args) or analyze_episode(*args))
    models = {"labels": [[0, 1], [0, 0, 1]], "logits": [[-2, -3], [5]]}
    comparison = cv.grade([SHORT, LONG], models, threshold={"logits": 0})
    assert len(calls) == 2 and list(comparison) == ["labels", "logits"]
    assert comparison["labels"].outcomes == [["open", "right"], ["open", "right", "right"]]
    assert comparison["logits"].outcomes[0] == ["open", "wrong"] and list(comparison["logits"].failures) == [1]
    assert comparison.to_frame("polars")["model"].to_list() == ["labels"] * 3 + ["logits"] * 2
    assert json.loads(json.dumps(comparison.to_json()))["models"]["logits"]["totals"]["wrong"] == 1
    with pytest.raises(cv.InputError, match="model 'logits'"):
        cv.grade([SHORT, LONG], models)


def test_learners_are_graded_on_each_prefix():
    contexts = [cv.sample_episode("bp", 5, 12, seed=seed).context for seed in range(3)]
    grades = cv.grade(contexts, [context.y for context in contexts], learners=["lp", "proper"])
    for name, learner_grades in grades.learners.items():
        rows = [[cv.learn(c[:i], name).predictor.predict(c.x[i]) for i in range(c.m)] for c in contexts]
        assert learner_grades.outcomes == cv.grade(contexts, rows).outcomes
        assert learner_grades.bayes_gap == cv.grade(contexts, rows).bayes_gap
    assert grades.learners["proper"].totals["wrong"] == 0 < grades.learners["proper"].totals["right"]
    with pytest.raises(cv.InputError, match="learner lin does not apply"):
        cv.grade(cv.HalfspaceContext([[0.5]], [1], "affine"), [1], learners="lin")


def test_learner_without_predictor_counts_as_coin_toss():
    context = cv.HalfspaceContext([[1]] * 4, [1, 0, 1, 1], "bp")
    learner_grades = cv.grade(context, context.y, eta="1/4", learners="proper").learners["proper"]
    # After labels 1, 0, 1 the posterior is 3/4, so q = 5/8, and a coin toss loses half of |2q - 1|.
    assert learner_grades.bayes_gap[3] == Fraction(1, 8) and learner_grades.to_frame()["accuracy"][3] == 0.5


def test_contradictory_episode_refutes_family_only():
    context = cv.HalfspaceContext([[1]] * 3, [1, 0, 0], "bp")
    grades = cv.grade(context, context.y)
    assert grades.outcomes == [["contradictory"] * 3] and grades.contradictory_episodes == [0]
    assert "refutes the family" in grades.notes[0] and grades.bayes_gap == [None] * 3


def test_report_without_posteriors_keeps_other_columns():
    grades = cv.grade(cv.HalfspaceContext([[0.5], [0.5]], [1, 1], "affine"), [1, 0])
    frame = grades.to_frame()
    assert frame["wrong"].tolist() == [0, 1] and frame["accuracy"].tolist() == [1, 0]
    assert frame["bayes_gap"].dtype == float and frame["bayes_gap"].isna().all()
    assert "too many tasks" in grades.notes[0]


def test_model_names_stay_text(tmp_path):
    names = ["<script>alert(1)</script>", "=1+1", r"$\invalid$", "_private", "\x1b[2J"]
    comparison = cv.grade(SHORT, dict.fromkeys(names, SHORT.y))
    assert "<script>" not in comparison._repr_html_() and "&lt;script&gt;" in comparison._repr_html_()
    assert "\x1b" not in comparison.summary()
    comparison.save(tmp_path / "grades.csv")
    assert "'=1+1" in {row["model"] for row in csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())}
    legend = comparison.plot(tmp_path / "grades.svg").get_legend()
    assert [text.get_text() for text in legend.get_texts()][1:5] == names[:4]


def test_plot_draws_model_beside_bayes_curve_on_given_axes():
    grades, axes = cv.grade(LONG, [0, 1, 1]), Figure().add_subplot()
    assert grades.plot(axes) is axes and len(axes.collections) == 2
    heights = {line.get_label(): line.get_ydata().tolist() for line in axes.lines}
    assert (heights["Bayes-optimal"], heights["model"]) == ([0.5, 1, 1], [1, 0, 1])
    assert grades.plot(ax=Figure().add_subplot(), kind="gap").lines[0].get_ydata().tolist() == [0, 1, 0]


@pytest.mark.parametrize(("classes", "positive"), [(["ham", "spam"], "spam"), ([1, 2], 2), ([1, 0], 0)])
def test_predictions_may_use_class_names(classes, positive):
    context = cv.HalfspaceContext(LONG.x, [classes[label] for label in LONG.y], "bp", positive=positive)
    assert cv.grade(context, [classes[0]] * 3).outcomes == [["open", "right", "wrong"]]


def test_resumed_run_repeats_only_undecided_episodes(tmp_path, monkeypatch):
    calls = []

    def analyze_with_first_undecided(context, eta):
        calls.append(context)
        return (
            EpisodeAnalysis(["undecided"] * 2, [None] * 2, None) if len(calls) == 1 else analyze_episode(context, eta)
        )

    arguments = [SHORT, LONG], [[0, 0], [1, 1, 1]]
    expected = cv.grade(*arguments, eta=0.1, learners="lp")
    monkeypatch.setattr(grading, "analyze_episode", analyze_with_first_undecided)
    assert cv.grade(*arguments, eta=0.1, learners="lp", resume=tmp_path).totals["undecided"] == 2
    assert cv.grade(*arguments, eta=0.1, learners="lp", resume=tmp_path) == expected
    assert calls == [SHORT, LONG, SHORT] and not list(tmp_path.iterdir())


def test_checkpoint_numbers_serve_as_names():
    comparison = cv.grade(SHORT, dict.fromkeys(range(8), SHORT.y))
    assert comparison[7].totals["right"] == 1 and list(comparison.to_json()["models"])[-1] == "7"
    lines = comparison.plot(Figure().add_subplot()).lines
    assert len({line.get_color() for line in lines}) == 1 + 8


def test_failed_learner_does_not_affect_model():
    wide = cv.HalfspaceContext([[1] * 20], [1], "bp")  # too many nonzeros for the local form
    grades = cv.grade([SHORT, wide[[0, 0]]], [[0, 1], [1, 1]], learners="lin")
    assert not grades.failures and list(grades.learners["lin"].failures) == [1]


def test_multiclass_context_is_refused():
    with pytest.raises(cv.InputError, match="grade needs a binary context"):
        cv.grade(cv.MulticlassContext([[0], [1], [2]], [0, 1, 2]), [0, 1, 2])


def test_logits_of_two_classes_are_refused_with_their_shape():
    contexts = cv.episodes([[[1], [-1], [1]]], [[1, 0, 1]], family="bp")
    with pytest.raises(cv.InputError, match=r"shape \(3, 2\).*difference"):
        cv.grade(contexts, np.zeros((1, 3, 2)), threshold=0)
