"""prop:halfspace. In both families h_σ(x) = 1[s_σ(x) ≥ 0], and label 0 scores at most -1 in bp and -2 in ld."""

import numpy as np
import pytest
from domains import (
    LARGE_N,
    MAX_N,
    RANDOM_HALFSPACES,
    large_cases,
    list_inputs,
    list_tasks,
    tasks_with_inputs,
)
from hypothesis import example, given
from hypothesis import strategies as st
from notation import compute_labels, count_agreements, count_nonzeros
from oracles import compute_dot_product
from symbolic import assert_proved, build_count, build_indicator, build_membership, build_sum, j, n
from sympy import And, Eq, Equivalent, Implies, IndexedBase, Ne
from under_test import get_scores_and_predictions

evidence, true_claim, false_variant = pytest.mark.evidence, pytest.mark.true_claim, pytest.mark.false_variant

TASK, INPUT = IndexedBase("sigma", integer=True), IndexedBase("x", integer=True)
IS_TERNARY = {j: [build_membership(TASK[j], -1, 1), build_membership(INPUT[j], -1, 0, 1)]}
INNER_PRODUCT = build_sum(TASK[j] * INPUT[j], j, n)
AGREEMENT_COUNT = build_count(Eq(INPUT[j], TASK[j]), j, n)
NONZERO_COUNT = build_count(Ne(INPUT[j], 0), j, n)
SMALL_CASES = [(sigma, list_inputs(n)) for n in range(1, MAX_N + 1) for sigma in list_tasks(n)]


@true_claim(max_negative_score=-1)
@false_variant("label 0 scores at most -2", max_negative_score=-2)
class TestMargin:
    """1.1. In bp, label 1 means s_σ(x) ≥ 0 and label 0 means s_σ(x) ≤ -1."""

    def check_claim(self, max_negative_score, sigma, inputs):
        results = get_scores_and_predictions("bp", sigma, inputs)
        for x, label, (score, predicted) in zip(inputs, compute_labels("bp", sigma, inputs), results, strict=True):
            assert (score, predicted) == (compute_dot_product(sigma, x), label)
            assert score >= 0 if label else score <= max_negative_score

    @evidence("all", "the score is a sum of integers")
    def test_prop_halfspace_1_1__margin(self, max_negative_score):
        label = build_indicator(INNER_PRODUCT >= 0)
        claim = And(
            Implies(Eq(label, 1), INNER_PRODUCT >= 0), Implies(Eq(label, 0), max_negative_score >= INNER_PRODUCT)
        )
        assert_proved(claim, for_all=IS_TERNARY)

    @evidence("exhaustive", f"every σ and x with n ≤ {MAX_N}")
    def test_prop_halfspace_1_1__small_n(self, max_negative_score):
        for case in SMALL_CASES:
            self.check_claim(max_negative_score, *case)

    @evidence("property", RANDOM_HALFSPACES)
    @given(case=tasks_with_inputs())
    @example(case=((1,), [(-1,)]))
    def test_prop_halfspace_1_1__any_n(self, max_negative_score, case):
        self.check_claim(max_negative_score, *case)


@true_claim(formula=lambda t, r, n: 2 * t - r)
@false_variant("⟨σ,x⟩ = 2t - n", formula=lambda t, r, n: 2 * t - n)
class TestInnerProduct:
    """1.2. For all σ and x, ⟨σ,x⟩ = 2t - r."""

    @evidence("all", "by induction on n")
    def test_prop_halfspace_1_2__identity(self, formula):
        assert_proved(Eq(INNER_PRODUCT, formula(AGREEMENT_COUNT, NONZERO_COUNT, n)), for_all=IS_TERNARY, induction_on=n)

    @evidence("property", RANDOM_HALFSPACES)
    @given(case=tasks_with_inputs())
    @example(case=((1,), [(0,)]))
    def test_prop_halfspace_1_2__any_n(self, formula, case):
        sigma, inputs = case
        for x, (score, _) in zip(inputs, get_scores_and_predictions("bp", sigma, inputs), strict=True):
            assert (
                score == compute_dot_product(sigma, x) == formula(count_agreements(sigma, x), count_nonzeros(x), len(x))
            )


@true_claim(offset=lambda r: r - 2)
@false_variant("the offset is r", offset=lambda r: r)
class TestClauses:
    """1.3. In ld, s_σ(x) is nonnegative where t ≥ 1, and it is -2 where t = 0."""

    def check_claim(self, offset, sigma, inputs):
        results = get_scores_and_predictions("ld", sigma, inputs)
        for x, label, computed in zip(inputs, compute_labels("ld", sigma, inputs), results, strict=True):
            score = compute_dot_product(sigma, x) + offset(count_nonzeros(x))
            assert (score >= 0) == label
            assert label or score == -2
            assert computed == (score, label)

    @evidence("all", "from step 1.2, with t ≥ 0 by induction on n")
    def test_prop_halfspace_1_3__score(self, offset):
        t, r = AGREEMENT_COUNT, NONZERO_COUNT
        lemmas = [assert_proved(t >= 0, induction_on=n), Eq(INNER_PRODUCT, 2 * t - r)]
        score = INNER_PRODUCT + offset(r)
        assert_proved(And(Equivalent(t >= 1, score >= 0), Implies(t < 1, Eq(score, -2))), lemmas, for_all=IS_TERNARY)

    @evidence("exhaustive", f"every σ and x with n ≤ {MAX_N}")
    def test_prop_halfspace_1_3__small_n(self, offset):
        for case in SMALL_CASES:
            self.check_claim(offset, *case)

    @evidence("property", RANDOM_HALFSPACES)
    @given(case=tasks_with_inputs())
    @example(case=((1,), [(-1,)]))
    def test_prop_halfspace_1_3__any_n(self, offset, case):
        self.check_claim(offset, *case)


@pytest.mark.step("prop:halfspace/1.1")
@evidence("property", f"both families at n = {LARGE_N:,}, with the extreme inputs σ and -σ")
@large_cases
@given(seed=st.integers(0, 2**32))
def test_prop_halfspace_1_3__large_n(seed):
    rng = np.random.default_rng(seed)
    sigma = rng.choice([-1, 1], LARGE_N)
    inputs = np.array([sigma, -sigma, rng.integers(-1, 2, LARGE_N)])
    t, r = (inputs == sigma).sum(axis=1), (inputs != 0).sum(axis=1)
    for family, scores, labels in [("bp", 2 * t - r, 2 * t >= r), ("ld", 2 * t - 2, t >= 1)]:
        results = get_scores_and_predictions(family, sigma, inputs.astype(np.int8))
        assert results == list(zip(scores.tolist(), labels.tolist(), strict=True))
