"""Counts and posteriors against brute force over all tasks."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest
from search_cases import KINDS, count_directly, evaluate_directly, iterate_small_cases, list_tasks, make_case

from ctxverify.search import counts, enumeration, posterior
from ctxverify.search.functions import ThresholdFunctions


@pytest.mark.parametrize("kind", KINDS)
def test_enumeration_counts_every_prefix(kind):
    for functions, labels in iterate_small_cases(kind):
        assert enumeration.count_by_enumeration(functions, labels) == count_directly(functions, labels)


@pytest.mark.parametrize("kind", KINDS)
def test_enumeration_pools_many_small_blocks(kind, monkeypatch):
    limits = {"_BLOCK_WORDS": 64, "_MIN_BATCH_WORDS": 8, "_MAX_SINGLE_TASKS": 3, "_SINGLE_TASK_CHUNK_EXAMPLES": 4}
    for name, value in (limits | {"_MAX_GRID_CACHE_BYTES": 20_000}).items():
        monkeypatch.setattr(enumeration, name, value)
    for seed in range(4):
        functions, labels = make_case(seed, kind, 16, 60, support_size=3 + seed, flip_rate=0.05 * (seed % 2))
        assert enumeration.count_by_enumeration(functions, labels) == count_directly(functions, labels)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("block_words", [32, 1 << 18])
def test_sorted_bits_and_rows_keep_counts_and_witnesses(kind, block_words, monkeypatch):
    monkeypatch.setattr(enumeration, "_MIN_SORTED_BITS", 0)
    monkeypatch.setattr(enumeration, "_BLOCK_WORDS", block_words)
    monkeypatch.setattr(enumeration, "_MAX_SINGLE_TASKS", 3)
    dense_cases = [make_case(seed, kind, 15, 25, support_size=15) for seed in range(2)]
    for functions, labels in [*iterate_small_cases(kind), *dense_cases]:
        expected = count_directly(functions, labels)
        assert enumeration.count_by_enumeration(functions, labels) == expected
        if expected[-1]:
            task = enumeration.find_by_enumeration(functions, labels)
            assert evaluate_directly(functions, task[None])[0].tolist() == labels.tolist()


def test_enumeration_reads_tables_of_sixteen_bits():
    functions, labels = make_case(0, "table", 19, 6, support_size=16)
    assert enumeration.count_by_enumeration(functions, labels) == count_directly(functions, labels)


def test_counts_reach_thirty_two_bits():
    at_least_20_and_22 = ThresholdFunctions(
        32, np.array([0, 32, 64]), np.tile(np.arange(32), 2), np.ones(64, dtype=bool), np.array([20, 22])
    )
    expected = [2**32, sum(comb(32, k) for k in range(20, 33)), comb(32, 20) + comb(32, 21)]
    assert counts.count_prefixes(at_least_20_and_22, np.array([1, 0])) == expected


def test_counts_refuse_thirty_three_free_bits():
    case = make_case(0, "majority", 33, 5, support_size=33)
    assert counts.count_prefixes(*case) is None
    assert counts.count_fitting_tasks(*case) is None


@pytest.mark.parametrize("kind", ["clause", "threshold", "table"])
def test_fixing_bits_keeps_the_counts(kind, monkeypatch):
    monkeypatch.setattr(counts, "_MAX_DIRECT_BITS", 8)
    for seed in range(40):
        functions, labels = make_case(seed, kind, 14, 1 + seed, support_size=2 + seed % 3, flip_rate=0.05 * (seed % 2))
        expected = count_directly(functions, labels)
        unused_count = 14 - len(set(functions.bits))
        assert [count << unused_count for count in counts.count_prefixes(functions, labels)] == expected
        assert counts.count_fitting_tasks(functions, labels) == expected[-1]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("eta", [Fraction(1, 10), Fraction(5, 7), Fraction(0.1)])
def test_noisy_posteriors_follow_bayes_rule(kind, eta, monkeypatch):
    monkeypatch.setattr(posterior, "_BLOCK_TASKS", 4096)
    for functions, labels in iterate_small_cases(kind):
        values = evaluate_directly(functions, list_tasks(functions.bit_count))
        mismatch_counts = np.zeros(len(values), dtype=np.int64)
        expected = []
        for row, label in enumerate(labels):
            weights = [
                sum(size * eta**k * (1 - eta) ** (row - k) for k, size in enumerate(np.bincount(selected).tolist()))
                for selected in (mismatch_counts[values[:, row] == 1], mismatch_counts)
            ]
            expected.append(weights[0] / weights[1])
            mismatch_counts += values[:, row] != label
        assert posterior.compute_noisy_posteriors(functions, labels, eta) == expected
