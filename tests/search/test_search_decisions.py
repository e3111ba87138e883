"""Witnesses, refutations and prefix verdicts against brute force over all tasks."""

import math

import numpy as np
import pytest
from search_cases import (
    KINDS,
    count_directly,
    evaluate_directly,
    iterate_small_cases,
    list_expected_verdicts,
    list_tasks,
    make_case,
)

from ctxverify._util import deadline
from ctxverify.errors import Undecided
from ctxverify.search import local_search, refutations, selection
from ctxverify.search.constraints import Constraint, make_encoder
from ctxverify.search.prefixes import PrefixFeasibility
from ctxverify.search.refutations import Refutation
from ctxverify.search.sat import find_by_sat
from ctxverify.search.solver import WorkBudget


def check_result(result, functions, labels):
    if isinstance(result, Refutation):
        core = np.array(result.core)
        assert count_directly(functions.take(core), labels[core])[-1] == 0
    else:
        assert evaluate_directly(functions, result[None]).tolist() == [labels.tolist()]


def propagates_to_conflict(functions, labels, clauses, assumptions):
    """Unit propagation by definition: a literal follows if all tasks that are left by one constraint share it."""
    tasks = list_tasks(functions.bit_count)
    literals = (2 * tasks - 1) * np.arange(1, functions.bit_count + 1)
    allowed = [*(evaluate_directly(functions, tasks) == labels).T]
    allowed += [np.isin(literals, clause).any(axis=1) for clause in clauses]
    is_left = ~np.isin(-literals, assumptions).any(axis=1)
    previous_count = None
    while is_left.sum() != previous_count:
        previous_count = is_left.sum()
        for is_allowed in allowed:
            left = tasks[is_left & is_allowed]
            if not len(left):
                return True
            is_fixed = (left == left[0]).all(axis=0)
            is_left &= (tasks[:, is_fixed] == left[0, is_fixed]).all(axis=1)
    return False


@pytest.mark.parametrize("kind", KINDS)
def test_find_task_gives_a_witness_or_a_contradictory_core(kind):
    for functions, labels in iterate_small_cases(kind):
        check_result(selection.find_task(functions, labels), functions, labels)


@pytest.mark.parametrize("kind", KINDS)
def test_sat_solver_gives_a_witness_or_a_contradictory_core(kind):
    for functions, labels in iterate_small_cases(kind):
        check_result(find_by_sat(functions, labels, WorkBudget(math.inf)), functions, labels)


@pytest.mark.parametrize("kind", ["majority", "table"])
def test_refutations_follow_by_reverse_unit_propagation(kind):
    lemma_count = 0
    for seed in range(6):
        functions, labels = make_case(seed, kind, 8, 30, support_size=5, flip_rate=0.5)
        proof = find_by_sat(functions, labels, WorkBudget(math.inf))
        core = np.array(proof.core)
        for index, clause in enumerate([*proof.clauses, []]):
            negation = [-literal for literal in clause]
            assert propagates_to_conflict(functions.take(core), labels[core], proof.clauses[:index], negation)
        lemma_count += len(proof.clauses)
    assert lemma_count > 6


def test_trimming_drops_what_the_conflict_does_not_need():
    examples = [[Constraint(clause, 1)] for clause in ([1, 2], [3, 4], [1, -2], [-1, 2], [-1, -2])]
    assert refutations.trim_proof(4, examples, [[3, 4, 1], [1], [3]]) == Refutation([0, 2, 3, 4], [[1]])


def test_trimming_rejects_a_lemma_that_does_not_follow():
    with pytest.raises(RuntimeError, match="lemma 0"):
        refutations.trim_proof(2, [[Constraint([-1, 2], 1)], [Constraint([-1, -2], 1)]], [[1]])


@pytest.mark.parametrize("kind", KINDS)
def test_prefix_verdicts_match_brute_force(kind):
    for functions, labels in iterate_small_cases(kind):
        expected = list_expected_verdicts(functions, labels)
        counts = count_directly(functions, labels)
        for known in selection.decide_prefixes(functions, labels), PrefixFeasibility.from_counts(counts):
            assert known.list_verdicts(labels.tolist()) == expected
            assert known.is_complete
            assert known.is_realizable == (counts[-1] > 0)


@pytest.mark.parametrize("kind", ["majority", "clause", "threshold"])
def test_local_search_reports_only_feasible_prefixes(kind):
    witness_count = 0
    for functions, labels in iterate_small_cases(kind):
        known = PrefixFeasibility([None] * len(labels))
        local_search.fit_prefixes(functions, labels, known, 30)
        expected = PrefixFeasibility.from_counts(count_directly(functions, labels))
        assert known.fitted_length <= expected.fitted_length
        assert all(expected.is_flip_feasible[row] for row, found in enumerate(known.is_flip_feasible) if found)
        witness_count += known.is_flip_feasible.count(True)
    assert witness_count > 50


def test_dense_problem_past_enumeration_is_fitted():
    functions, labels = make_case(0, "majority", 100, 80, support_size=100)
    check_result(selection.find_task(functions, labels), functions, labels)


def test_work_limit_leaves_a_hard_problem_undecided(monkeypatch):
    for name, value in {"_FULL_WORK": 1e7, "_TRIAL_FLIPS": 50, "_FULL_FLIPS": 50}.items():
        monkeypatch.setattr(selection, name, value)
    functions, labels = make_case(0, "majority", 100, 130, support_size=100, flip_rate=0.5)
    assert selection.find_task(functions, labels) is None
    assert selection.find_task(functions, labels, lambda: "proof") == "proof"
    known = selection.decide_prefixes(functions, labels)
    verdicts = known.list_verdicts(labels.tolist())
    assert (verdicts[0].status, verdicts[-1].status, known.is_realizable) == ("open", "undecided", None)


def test_time_limit_replaces_the_work_limit(monkeypatch):
    for name, value in {"_FULL_WORK": 1e5, "_TRIAL_WORK": 1e5, "_TRIAL_FLIPS": 1, "_FULL_FLIPS": 1}.items():
        monkeypatch.setattr(selection, name, value)
    case = make_case(0, "majority", 100, 130, support_size=100, flip_rate=0.5)
    with deadline.time_limit(0.2), pytest.raises(Undecided):
        selection.find_task(*case)


def test_time_limit_keeps_the_verdicts_of_the_first_stage(monkeypatch):
    monkeypatch.setattr(selection, "_TRIAL_FLIPS", 1)
    monkeypatch.setattr(selection, "_FULL_WORK", 1e6)

    def run_out_of_time(known):
        raise Undecided("the time limit ran out")

    functions, labels = make_case(0, "majority", 60, 50, support_size=60)
    verdicts = selection.decide_prefixes(functions, labels, run_out_of_time).list_verdicts(labels.tolist())
    assert (verdicts[0].status, verdicts[-1].status) == ("open", "undecided")


def test_proof_past_the_lemma_limit_is_given_up():
    functions, labels = make_case(0, "majority", 12, 30, support_size=11, flip_rate=0.5)
    encoder = make_encoder(functions)
    examples = [encoder.encode_example(row, label) for row, label in enumerate(labels)]
    assert len(refutations.refute_examples(12, examples, max_lemmas=10_000).clauses) > 3
    assert refutations.refute_examples(12, examples, max_lemmas=3) is None
