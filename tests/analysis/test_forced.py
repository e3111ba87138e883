"""`forced` and the grading of one episode: against brute force over all tasks, and against z3 for `affine`."""

import numpy as np
import oracles
import pytest
from click.testing import CliRunner
from hypothesis import assume, given
from strategies import halfspace_contexts
from task_oracle import BOOLEAN_FAMILIES, iterate_episodes

import ctxverify as cv
from ctxverify.analysis.grading import analyze_episode
from ctxverify.analysis.prefix_feasibility import apply_relaxation, iterate_flip_feasibility
from ctxverify.cli import main
from ctxverify.search import selection
from ctxverify.search.prefixes import PrefixFeasibility

STATUS_BY_LABEL_COUNT = ["contradictory", "forced", "open"]


def check_episode(context, feasible_labels):
    """`feasible_labels[i]` lists the labels of example i that the earlier examples allow."""
    statuses = [STATUS_BY_LABEL_COUNT[len(labels)] for labels in feasible_labels]
    forced_labels = [labels[0] if len(labels) == 1 else None for labels in feasible_labels]
    for row in range(context.m):
        result = cv.forced(context[:row], context[row])
        assert (result.status, result.label) == (statuses[row], forced_labels[row])
        assert cv.check(result.certificate, context[:row]).valid
    analysis = analyze_episode(context)
    if all(label in labels for label, labels in zip(context.y, feasible_labels, strict=True)):
        assert (analysis.statuses, analysis.forced_labels, analysis.is_realizable) == (statuses, forced_labels, True)
    else:
        assert (analysis.grade(context.y), analysis.is_realizable) == (["contradictory"] * context.m, False)


@pytest.fixture
def small_work_limit(monkeypatch):
    for name, value in {"_FULL_WORK": 1e7, "_TRIAL_WORK": 1e6, "_TRIAL_FLIPS": 20, "_FULL_FLIPS": 20}.items():
        monkeypatch.setattr(selection, name, value)


@pytest.mark.parametrize("family", BOOLEAN_FAMILIES)
def test_boolean_families_match_brute_force(family):
    for episode in iterate_episodes(family):
        check_episode(episode.context, list(map(episode.list_feasible_labels, range(episode.context.m))))


@given(halfspace_contexts())
def test_affine_family_matches_z3(case):
    _, n, x, y = case
    assume(n)
    feasible_labels = [
        [label for label in (0, 1) if oracles.is_program_feasible("affine", n, x[: row + 1], [*y[:row], label])]
        for row in range(len(y))
    ]
    check_episode(cv.HalfspaceContext(x, y, "affine", n=n), feasible_labels)


@pytest.mark.parametrize("family", ["bp", "ld", "local"])
def test_relaxation_refutes_only_labels_that_no_task_gives(family):
    refuted_count = 0
    for episode in iterate_episodes(family):
        context = episode.context
        if context.m and context.design.matrix.shape[1] and episode.list_fitting_tasks(context.m):
            known = PrefixFeasibility([None] * context.m, fitted_length=context.m)
            apply_relaxation(context, known)
            refuted_rows = [row for row, is_feasible in enumerate(known.is_flip_feasible) if is_feasible is not None]
            assert all(episode.list_feasible_labels(row) == [context.y[row]] for row in refuted_rows)
            refuted_count += len(refuted_rows)
    assert refuted_count > 10


@pytest.mark.parametrize(
    ("family", "n", "m", "r"),
    [("bp", 27, 44, None), ("bp", 60, 300, 5), ("ld", 80, 500, 3), ("local", 60, 150, 4), ("conjunction", 200, 80, 2)],
)
def test_large_episodes_are_graded_as_the_checker_confirms(family, n, m, r):
    context = cv.sample_episode(family, n, m, r, seed=4).context
    statuses = analyze_episode(context).statuses
    assert set(statuses) == {"open", "forced"}
    for row in range(m - 1, 0, -m // 8):
        result = cv.forced(context[:row], context[row])
        assert result.status == statuses[row]
        assert cv.check(result.certificate).valid


def test_relaxation_forces_a_label_where_search_cannot(small_work_limit):
    episode = cv.sample_episode("bp", 61, 400, seed=1)
    result = cv.forced(episode.context, episode.query)
    assert (result.label, result.certificate.to_json()["refutation"]["method"]) == (episode.query.y[0], "multipliers")
    assert cv.check(result.certificate).valid


def test_unfinished_search_is_undecided_and_never_open(small_work_limit):
    episode = cv.sample_episode("bp", 101, 150, eta=0.1, seed=1)
    assert cv.forced(episode.context, episode.query) == cv.Forcing("undecided")
    assert analyze_episode(episode.context).statuses[-1] == "undecided"
    with pytest.raises(cv.Undecided, match="work limit"):
        cv.learn(episode.context, learner="proper")


def test_query_may_be_the_first_to_show_the_encoding():
    assert cv.forced(cv.HalfspaceContext([[1, 1]], [1], "conjunction"), [-1, 1]).status == "open"


def test_query_of_the_wrong_shape_is_refused():
    with pytest.raises(cv.InputError, match="the query has 3 columns, but 2"):
        cv.forced(cv.HalfspaceContext([[1, 0]], [1], "bp"), [1, 0, 1])


def test_vertex_without_interior_needs_no_second_solve():
    # The pairs of opposite rows tie v_1..v_17 to v_0, and v_18 to -17 times that. Then v_18 = -1 leaves v_0 = 1/17.
    unit = np.eye(19, dtype=int)
    ties = [unit[0] - unit[k] for k in range(1, 18)] + [unit[1:].sum(axis=0)]
    context = cv.HalfspaceContext([*ties, *np.negative(ties), unit[18]], [1] * 37, "bp")
    assert list(iterate_flip_feasibility(context))[-1] is True


def test_forced_command_exits_with_three_when_undecided(small_work_limit, tmp_path):
    episode = cv.sample_episode("bp", 101, 150, eta=0.1, seed=1)
    paths = [str(tmp_path / name) for name in ("context.json", "query.json", "certificate.json")]
    cv.write_context(episode.context, paths[0])
    cv.write_context(episode.query, paths[1])
    result = CliRunner().invoke(main, ["forced", *paths[:2], "-o", paths[2]])
    assert (result.exit_code, result.stdout.partition(":")[0]) == (3, "undecided")
    assert not (tmp_path / "certificate.json").exists()
