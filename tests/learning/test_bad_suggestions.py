"""With every float helper returning invalid values, the answers stay the same."""

import numpy as np
import pytest

import ctxverify as cv
from ctxverify.linalg import square_system
from ctxverify.numeric import highs, incremental_lp, infeasible_subsystem, inverse, newton_feasibility

INVALID_OUTPUTS = {
    "random": lambda rng, size: rng.standard_normal(size),
    "nan": lambda rng, size: np.full(size, np.nan),
    "infinite": lambda rng, size: rng.choice([np.inf, -np.inf, 1e308], size),
    "zero": lambda rng, size: np.zeros(size),
}


def compute_answers():
    results, outcomes = [], []
    for family, r, eta in [
        ("bp", 4, 0),
        ("bp", 5, 0.2),
        ("ld", 3, 0),
        ("ld", 2, 0.2),
        ("affine", 5, 0),
        ("affine", 5, 0.3),
    ]:
        episode = cv.sample_episode(family, 5, 24, r, eta, seed=2)
        results += [
            cv.learn(episode.context),
            cv.repair(episode.context, [0.5] * 5),
            cv.forced(episode.context, episode.query),
        ]
        outcomes.append(cv.grade(episode.context[:12], [1] * 12).outcomes)
    for eta in (0, 0.2):
        context = cv.sample_episode("local", 4, 30, 2, eta, seed=2).context
        results += [cv.learn(context, "lin"), cv.learn(context, "l1")]
    assert all(cv.check(result.certificate).valid for result in results if result.certificate)
    return outcomes + [
        (result.status, getattr(result, "loss", None), getattr(result, "label", None)) for result in results
    ]


@pytest.fixture(scope="module")
def expected():
    return compute_answers()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", INVALID_OUTPUTS)
def test_answers_do_not_depend_on_floats(kind, expected, monkeypatch):
    rng = np.random.default_rng(0)

    def sample_noise(size):
        return INVALID_OUTPUTS[kind](rng, size)

    def sample_basis(size):
        return highs.Basis(rng.integers(0, 3, size).astype(np.int8), int(rng.integers(size)))

    def choose_subsystem(rows, multipliers):
        size = rng.integers(min(rows.shape) + 1)
        return infeasible_subsystem.Subsystem(*(np.sort(rng.permutation(count)[:size]) for count in rows.shape))

    monkeypatch.setattr(highs, "suggest_bases", lambda cost, rows, lower, *_, **__: [sample_basis(len(lower))])
    monkeypatch.setattr(
        newton_feasibility,
        "minimize_violations",
        lambda matrix, target, point, _: [
            newton_feasibility.Iterate(sample_noise(len(point)), sample_noise(len(target)))
        ],
    )
    monkeypatch.setattr(infeasible_subsystem, "reduce_caratheodory", choose_subsystem)
    monkeypatch.setattr(
        infeasible_subsystem, "find_opposite_rows", lambda matrix, rhs: np.unique(rng.integers(0, len(rhs), 2))
    )
    monkeypatch.setattr(
        inverse,
        "factorize_square",
        lambda matrix, _: inverse.ApproximateInverse(*[lambda rhs: sample_noise(len(rhs))] * 2),
    )
    monkeypatch.setattr(
        incremental_lp,
        "solve_flipped_prefixes",
        lambda rows, rhs, gap, n: [(sample_noise(n), sample_noise(i + 1)) for i in range(len(rhs))],
    )
    monkeypatch.setattr(square_system, "MIN_REFINEMENT_SIZE", 1)
    assert compute_answers() == expected
