import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from strategies import halfspace_contexts

import ctxverify as cv
from ctxverify.lp import inequalities


@settings(max_examples=4 * settings().max_examples)
@given(halfspace_contexts())
def test_agrees_with_z3(case):
    family, n, x, y = case
    fit = cv.learn(cv.HalfspaceContext(x, y, family, n=n))
    assert (fit.status == "consistent") == oracles.is_program_feasible(family, n, x, y)
    assert cv.check(fit.certificate).valid
    if fit.predictor:
        scores = [oracles.compute_score(family, row, fit.predictor.weights, fit.predictor.bias) for row in x]
        assert all(score >= 0 if label else score <= -1 for score, label in zip(scores, y, strict=True))
        return
    for omitted_row in [None, *fit.core]:
        rows = [i for i in fit.core if i != omitted_row]
        assert oracles.is_program_feasible(family, n, [x[i] for i in rows], [y[i] for i in rows]) == (
            omitted_row is not None
        )


@pytest.mark.parametrize(
    ("episode", "status"),
    [
        (("bp", 60, 150, 60, 0), "consistent"),
        (("bp", 60, 600, 60, 0.1), "unrealizable"),
        (("bp", 200, 1200, 5, 0.2), "unrealizable"),
        (("bp", 300, 900, 2, 0), "consistent"),
        (("ld", 300, 1500, 3, 0), "consistent"),
        (("ld", 200, 2000, 3, 0.05), "unrealizable"),
        (("affine", 5, 5000, 5, 0), "consistent"),
        (("affine", 45, 5000, 45, 0.01), "unrealizable"),
    ],
)
def test_large_context_is_solved_without_simplex_fallback(episode, status, monkeypatch):
    monkeypatch.delattr(inequalities, "_solve_by_simplex")
    context = cv.sample_episode(*episode, seed=3).context
    fit = cv.learn(context)
    assert fit.status == status
    assert cv.check(fit.certificate, context).valid
    assert len(fit.core or []) <= context.n + 2


def test_implicit_equalities_are_solved_exactly(monkeypatch):
    monkeypatch.delattr(inequalities, "_solve_by_simplex")
    rng = np.random.default_rng(1)
    hidden, x = rng.integers(-3, 4, 30), rng.integers(-1, 2, (400, 30))
    x = np.vstack([x[:80], x[x @ hidden == 0][:10], -x[x @ hidden == 0][:10]])
    fit = cv.learn(cv.HalfspaceContext(x, x @ hidden >= 0, "bp"))
    assert set(fit.predictor.scores(x[80:])) == {0}
    assert cv.check(fit.certificate).valid


def test_large_sample_recovers_the_task():
    episode = cv.sample_episode("bp", 21, 600, seed=0)
    assert cv.learn(episode.context).predictor.weights == episode.task


def test_certificate_is_deterministic():
    texts = {
        cv.learn(cv.sample_episode("bp", 50, 300, eta=0.1, seed=7).context).certificate.to_text() for _ in range(2)
    }
    assert len(texts) == 1


@pytest.mark.parametrize(
    ("name", "positive", "separable"), [("breast_cancer", 1, True), ("iris", 1, False), ("digits", 8, False)]
)
def test_scikit_learn_datasets(name, positive, separable):
    from sklearn import datasets

    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    fit = cv.learn(cv.HalfspaceContext(x, y == positive, "affine"))
    assert (fit.status == "consistent") == separable
    assert cv.check(fit.certificate).valid


@pytest.mark.parametrize("eta", [0, 0.1])
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_nearly_constant_columns_need_no_simplex_fallback(eta, dtype, monkeypatch):
    monkeypatch.delattr(inequalities, "_solve_by_simplex")
    sampled = cv.sample_episode("affine", 8, 120, eta=eta, seed=2).context
    dates = (sampled.x * 1000 + 1e15 * np.array([1, -1, 0, 1] * 2)).astype(dtype)
    fit = cv.learn(cv.HalfspaceContext(dates, sampled.y, "affine"))
    assert fit.status == ("unrealizable" if eta else "consistent")
    assert cv.check(fit.certificate).valid


def test_time_limit_raises_undecided():
    context = cv.sample_episode("bp", 300, 3000, eta=0.1, seed=0).context
    with pytest.raises(cv.Undecided):
        cv.learn(context, time_limit=0.005)
