"""Verdicts on seeded random claims agree with an independent evaluator."""

from collections import Counter
from fractions import Fraction

from prover.random_claims import check_rules_alone, check_seed, classify_point, x
from prover.random_sequence_claims import check_sequence_seed
from sympy import log


def test_verdicts_agree_with_mpmath():
    statuses = Counter(map(check_seed, range(120)))
    assert min(statuses[status] for status in ("proved", "refuted", "undefined")) >= 10


def test_rules_prove_no_false_claim_without_pruning():
    assert Counter(check_rules_alone(seed, work_units=15_000) for seed in range(100))["not proved"] >= 15


def test_verdicts_on_sequences_agree_with_direct_evaluation():
    assert Counter(check_sequence_seed(seed, work_units=8000) for seed in range(20))["refuted"] >= 5


def test_reference_evaluator_distinguishes_outcomes():
    outcomes = [classify_point(log(x) < x - 1, [x <= 2], {x: Fraction(value)}) for value in range(4)]
    assert outcomes == ["undefined", "false", "true", "outside"]
