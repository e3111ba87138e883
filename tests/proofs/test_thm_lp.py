"""thm:lp. `lp` can run in polynomial time, is PAC from m_VC(n + 1, ε, δ) examples, and has risk O(n log m / m)."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import count, pairwise, product
from math import comb

import oracles
import pytest
import z3
from balls import compute_log2, is_at_most, to_ball
from citations import CONSISTENT_IS_PAC, POLYNOMIAL_TIME
from domains import (
    MAX_N,
    RANDOM_HALFSPACES,
    dimensions,
    families,
    list_inputs,
    list_tasks,
    probabilities,
    select_by_profile,
    slow_cases,
    tasks_with_inputs,
    tiny_probabilities,
    unit_fractions,
)
from hypothesis import assume, example, given
from hypothesis import strategies as st
from lemmas import (
    IS_ERROR_RATE,
    error,
    prove_consistent_learner_is_pac,
    prove_mean_bound,
)
from notation import (
    FAMILIES,
    compute_labels,
    count_nonzeros,
    find_impossible_labelling,
    list_subsets,
    satisfies_constraint,
    sum_binomials,
)
from oracles import compute_dot_product
from strategies import halfspace_contexts, rationals, vectors
from symbolic import (
    C_B,
    IS_DISTRIBUTION,
    assert_proved,
    build_count,
    build_indicator,
    build_log2,
    build_m_vc,
    build_mean,
    build_membership,
    build_probability,
    build_sum,
    delta,
    eps,
    i,
    j,
    k,
    m,
    n,
    outcome_count,
)
from sympy import (
    Abs,
    And,
    Eq,
    Equivalent,
    Implies,
    IndexedBase,
    Ne,
    Or,
    Symbol,
    symbols,
)
from under_test import get_program_rows, get_scores_and_predictions

import ctxverify as cv
from ctxverify import strategies
from ctxverify.bounds.classes import get_hypothesis_class
from ctxverify.bounds.paper import paper_risk_bound, paper_sample_size
from ctxverify.bounds.rates import compute_risk_bounds
from ctxverify.bounds.vc import sample_size
from ctxverify.risk.exact_risk import exact_risk

evidence, true_claim, false_variant = pytest.mark.evidence, pytest.mark.true_claim, pytest.mark.false_variant

SCORE, LABEL = IndexedBase("s"), IndexedBase("y")
contexts = halfspace_contexts(FAMILIES, max_n=select_by_profile(4, 6), max_m=select_by_profile(10, 24))


def build_constraint(negative_bound):
    """Return constraint i of the program, on the score s[i]."""
    return And(Implies(Eq(LABEL[i], 1), SCORE[i] >= 0), Implies(Eq(LABEL[i], 0), SCORE[i] <= negative_bound))


def run_learner(family, n, inputs, y):
    return cv.learn(cv.HalfspaceContext(inputs, y, family, n=n), "lp")


def is_realizable(family, n, inputs, y):
    return any(compute_labels(family, sigma, inputs) == y for sigma in list_tasks(n))


def is_lp_feasible(*context):
    return run_learner(*context).status == "consistent"


class TestTaskIsASolution:
    """1.1. When y_i = h_σ(x_i) for all i, σ solves the program."""

    @evidence("all", "from prop:halfspace, for any example i")
    @true_claim(negative_bound=-1)
    @false_variant("σ also meets constraints with -2 for -1", negative_bound=-2)
    def test_thm_lp_1_1__every_constraint(self, negative_bound):
        proposition = [
            Eq(LABEL[i], build_indicator(SCORE[i] >= 0)),
            Implies(Eq(LABEL[i], 0), Or(SCORE[i] <= -1, Eq(SCORE[i], -2))),
        ]
        assert_proved(build_constraint(negative_bound), proposition)

    @evidence("exhaustive", f"the row that lp builds, for every σ and x with n ≤ {MAX_N}")
    @true_claim(slack=0)
    @false_variant("σ meets every constraint with a slack of 1", slack=1)
    def test_thm_lp_1_1__every_row(self, slack):
        for family, column_count in product(FAMILIES, range(1, MAX_N + 1)):
            for sigma in list_tasks(column_count):
                for row, rhs in get_program_rows(
                    family, list_inputs(column_count), compute_labels(family, sigma, list_inputs(column_count))
                ):
                    assert compute_dot_product(row, sigma) >= rhs + slack

    @evidence("property", "lp against a search through every σ")
    @true_claim(premise=is_realizable, conclusion=is_lp_feasible)
    @false_variant("the converse", premise=is_lp_feasible, conclusion=is_realizable)
    @slow_cases
    @given(context=contexts)
    @example(context=("bp", 1, [[1], [-1]], [1, 1]))
    def test_thm_lp_1_1__solvable_if_a_task_fits(self, premise, conclusion, context):
        assert conclusion(*context) or not premise(*context)


@st.composite
def weights_with_inputs(draw):
    n = draw(st.integers(1, 6))
    return draw(vectors(n, rationals)), draw(st.lists(strategies.ternary_vectors(n=n), min_size=1, max_size=8))


class TestSolutionsAreConsistent:
    """1.2. If v solves the program, then g_v is consistent."""

    claim = true_claim(negative_bound=-1)
    variant = false_variant("a score ≤ 0 would do for label 0", negative_bound=0)

    @evidence("all", "by induction on m: the scores of a solution give no error")
    @claim
    @variant
    def test_thm_lp_1_2__no_error(self, negative_bound):
        is_solution = {i: [build_membership(LABEL[i], 0, 1), build_constraint(negative_bound)]}
        error_count = build_count(Ne(build_indicator(SCORE[i] >= 0), LABEL[i]), i, m)
        assert_proved(Eq(error_count, 0), for_all=is_solution, induction_on=m)

    @evidence("property", "any v, against the rows that lp builds")
    @claim
    @variant
    @given(family=families, case=weights_with_inputs())
    @example(family="bp", case=([0], [(1,)]))
    def test_thm_lp_1_2__any_solution(self, negative_bound, family, case):
        v, inputs = case
        predictions = cv.HalfspacePredictor(v, family).predict(inputs).tolist()
        for label in (0, 1):
            rows = get_program_rows(family, inputs, [label] * len(inputs))
            for x, predicted, (row, rhs) in zip(inputs, predictions, rows, strict=True):
                is_met = satisfies_constraint(oracles.compute_score(family, x, v), label, negative_bound)
                assert predicted == label or not is_met
                assert (compute_dot_product(row, v) >= rhs) == is_met

    @evidence("property", "the solution that lp returns; z3 says whether there is one")
    @slow_cases
    @given(context=contexts)
    def test_thm_lp_1_2__returned_solution(self, context):
        family, _, inputs, y = context
        predictor = run_learner(*context).predictor
        assert (predictor is not None) == oracles.is_program_feasible(*context)
        for x, label in zip(inputs, y, strict=True) if predictor else ():
            assert satisfies_constraint(oracles.compute_score(family, x, predictor.weights), label)
            assert predictor.predict([x])[0] == label


@st.composite
def inputs_to_shatter(draw):
    n = draw(st.integers(1, select_by_profile(5, 9)))
    return draw(vectors(n + 2, strategies.ternary_vectors(n=n)))


class TestDimension:
    """1.3. The class of the g_v includes all the h_σ, and its VC dimension is at most n + 1."""

    @evidence("all", "a score is a linear form on R^(n+1)")
    def test_thm_lp_1_3__linear_form(self):
        v, x, offset = IndexedBase("v"), IndexedBase("x"), Symbol("c")
        linear_form, score = build_sum(v[j] * x[j], j, n + 1), build_sum(v[j] * x[j], j, n) + offset
        assert_proved(Eq(linear_form, score), [Eq(v[n], 1), Eq(x[n], offset)])

    @pytest.mark.step("thm:regression/1.1")
    @evidence("all", "linear forms do not shatter linearly dependent points, in any dimension")
    @true_claim(is_positive_entry=lambda entry: entry > 0)
    @false_variant("the relation may be 0", is_positive_entry=lambda entry: entry >= 0)
    def test_thm_lp_1_3__dependent_points(self, is_positive_entry):
        a, v, points = map(IndexedBase, ("a", "v", "X"))
        # If the scores s give the label 0 exactly where a[i] > 0, then Σ a[i] s[i] < 0.
        has_labelling = {i: [Equivalent(SCORE[i] < 0, a[i] > 0)]}
        assert_proved(build_sum(a[i] * SCORE[i], i, m) < 0, [k < m, is_positive_entry(a[k])], for_all=has_labelling)
        # But if a is a linear relation among the points X[i, ·], the scores of every v make that sum 0.
        is_relation = {j: [Eq(build_sum(a[i] * points[i, j], i, m), 0)]}
        score = build_sum(v[j] * points[i, j], j, n)
        assert_proved(Eq(build_sum(a[i] * score, i, m), 0), for_all=is_relation, induction_on=n)

    @evidence("property", RANDOM_HALFSPACES)
    @given(family=families, case=tasks_with_inputs())
    def test_thm_lp_1_3__includes_every_task(self, family, case):
        assert [predicted for _, predicted in get_scores_and_predictions(family, *case)] == compute_labels(
            family, *case
        )

    @evidence("property", "a Farkas vector gives an impossible labelling, confirmed by z3; n in place of n + 1 too")
    @true_claim(dimensions=lambda n: [n + 1, n])
    @false_variant("the VC dimension is at most n - 1", dimensions=lambda n: [n - 1])
    @slow_cases
    @given(family=families, inputs=inputs_to_shatter())
    @example(family="bp", inputs=[(1, 0), (0, 1), (1, 1), (1, -1)])
    def test_thm_lp_1_3__no_more_are_shattered(self, dimensions, family, inputs):
        n = len(inputs[0])
        for dimension in dimensions(n):
            points = inputs[: dimension + 1]
            y = find_impossible_labelling(points, [oracles.compute_offset(family, x) for x in points])
            assert y is not None, f"{points} is shattered"
            assert run_learner(family, n, points, y).status == "unrealizable"


@true_claim(limit=lambda n: n + 2)
@false_variant("no right side is larger than n - 2", limit=lambda n: n - 2)
class TestProgramSize:
    """1.4. Coefficients are in {-1, 0, 1} and right sides are integers of size ≤ n + 2, so the time is polynomial."""

    def check_claim(self, limit, family, inputs, label):
        # lp negates a constraint for label 0, to turn its ≤ into ≥.
        sign, n = 2 * label - 1, len(inputs[0])
        for x, (row, rhs) in zip(inputs, get_program_rows(family, inputs, [label] * len(inputs)), strict=True):
            assert [sign * entry for entry in row] == list(x)
            assert sign * rhs == label - 1 - oracles.compute_offset(family, x)
            assert abs(rhs) <= limit(n)
            assert abs(rhs) <= max(2, n - 1)

    @evidence("all", "0 ≤ r ≤ n by induction on n; then both offsets and both labels")
    @evidence("cited", POLYNOMIAL_TIME)
    def test_thm_lp_1_4__right_sides(self, limit):
        r = build_count(Ne(IndexedBase("x")[j], 0), j, n)
        lemma = assert_proved(And(r >= 0, r <= n), induction_on=n)
        offset, rhs = symbols("c b", integer=True)
        definitions = [build_membership(offset, 0, r - 2), build_membership(rhs, -offset, -1 - offset)]
        assert_proved(Abs(rhs) <= limit(n), [lemma, *definitions])

    @evidence("exhaustive", f"the row that lp builds, for every x and label with n ≤ {MAX_N}")
    def test_thm_lp_1_4__small_n(self, limit):
        for column_count, family, label in product(range(MAX_N, 0, -1), FAMILIES, (0, 1)):
            self.check_claim(limit, family, list_inputs(column_count), label)

    @evidence("property", RANDOM_HALFSPACES)
    @given(family=families, case=tasks_with_inputs(), label=st.integers(0, 1))
    @example(family="ld", case=((1, 1, 1, 1), [(-1, -1, -1, -1)]), label=0)
    def test_thm_lp_1_4__any_n(self, limit, family, case, label):
        self.check_claim(limit, family, case[1], label)


def compute_unrounded_m_vc(d, eps, delta, c_b=C_B):
    """m_VC before the ceiling is taken, as a ball."""
    return c_b * (d * compute_log2(2 / eps) + compute_log2(2 / delta)) / to_ball(eps)


def compute_m_vc(n, eps, delta):
    return paper_sample_size(n + 1, eps, delta)


def compute_union_bound_size(n, eps, delta):
    """The least m with 2^n (1 - ε)^m ≤ δ. It would do for a learner that returns one of the 2^n tasks."""
    return next(m for m in count(1) if is_at_most(2**n * to_ball(1 - eps) ** m, delta))


@cache
def list_planar_predictors(family):
    """For n = 2, each predictor in the class as a map from inputs to labels. z3 confirms that none is left out."""
    inputs, grid = list_inputs(2), [Fraction(k, 2) for k in range(-4, 5)]
    results = {tuple(cv.HalfspacePredictor(v, family).predict(inputs).tolist()) for v in product(grid, repeat=2)}
    scores = [
        oracles.build_linear_form(x, oracles.create_variables(2)) + oracles.compute_offset(family, x) for x in inputs
    ]
    differs = [z3.Or([(s >= 0) != bool(label) for s, label in zip(scores, y, strict=True)]) for y in results]
    assert not oracles.is_satisfiable(differs)
    return [dict(zip(inputs, y, strict=True)) for y in results]


def count_planar_failing_samples(family, sigma, inputs, eps):
    """By size, how many subsets of the inputs leave consistent a predictor with error above ε."""
    y = compute_labels(family, sigma, inputs)
    error_sets = [{i for i, x in enumerate(inputs) if g[x] != y[i]} for g in list_planar_predictors(family)]
    large_error_sets = [errors for errors in error_sets if len(errors) > eps * len(inputs)]
    sizes = Counter(
        len(sample)
        for sample in list_subsets(range(len(inputs)))
        if any(errors.isdisjoint(sample) for errors in large_error_sets)
    )
    return [sizes[size] for size in range(len(inputs) + 1)]


@cache
def count_slice_failing_samples():
    """The same for bp, σ = (1, ..., 1), ε < 1/210 and the 210 inputs with n = 7, r = 5 and sum 1.

    Every proper subset is bad: if it lacks x, then 4σ - x solves the program and gets x wrong.
    """
    inputs = [x for x in list_inputs(7) if count_nonzeros(x) == 5 and sum(x) == 1]
    context = cv.HalfspaceContext(inputs, compute_labels("bp", [1] * 7, inputs), "bp")
    for unseen, x in enumerate(inputs):
        assert cv.certify(context, [4 - entry for entry in x]).errors == [unseen]
    return [comb(len(inputs), size) for size in range(len(inputs))] + [0]


def compute_failure_probability(failing_sample_counts, m):
    """Of the worst consistent learner, after m uniform draws.

    The probability of seeing exactly k given inputs is the k-th difference at 0 of j ↦ (j / inputs)^m.
    """
    differences = [to_ball(Fraction(j, len(failing_sample_counts) - 1)) ** m for j in range(len(failing_sample_counts))]
    total = to_ball(0)
    for number in failing_sample_counts:
        total += number * differences[0]
        differences = [after - before for before, after in pairwise(differences)]
    return total


class TestPac:
    """1.5. From m_VC(n + 1, ε, δ) examples on, lp is (ε, δ)-PAC."""

    @evidence("all", "from the cited fact, for a consistent member (1.1, 1.2) of a class of dimension ≤ n + 1 (1.3)")
    @true_claim(sample_dimension=n + 1)
    @false_variant("m_VC(n, ε, δ) follows from the same premises", sample_dimension=n)
    def test_thm_lp_1_5__pac(self, sample_dimension):
        prove_consistent_learner_is_pac(n + 1, sample_dimension)

    @evidence("all", "m_VC meets both conditions in the usual form of the cited bound")
    @true_claim(c_b=C_B)
    @false_variant("C_B = 8 would do", c_b=8)
    def test_thm_lp_1_5__usual_form(self, c_b):
        conditions = And(m >= 4 / eps * build_log2(2 / delta), m >= 8 * (n + 1) / eps * build_log2(13 / eps))
        assert_proved(conditions, [eps < 1, delta <= 1, m >= build_m_vc(n + 1, eps, delta, c_b)])

    @evidence("cited", CONSISTENT_IS_PAC)
    @evidence("exhaustive", "the worst consistent learner's failure probability: every σ at n = 2, and a case at n = 7")
    @true_claim(examples=compute_m_vc)
    @false_variant("it fails with probability at most 2^n (1 - ε)^m", examples=compute_union_bound_size)
    def test_thm_lp_1_5__worst_consistent_learner(self, examples):
        delta = Fraction(1, 100)
        cases = [(7, Fraction(1, 211), count_slice_failing_samples())]
        for family, sigma, ninths in product(FAMILIES, list_tasks(2), range(9)):
            eps = Fraction(2 * ninths + 1, 18)
            cases.append((2, eps, count_planar_failing_samples(family, sigma, list_inputs(2), eps)))
        for column_count, eps, failing_sample_counts in cases:
            m = examples(column_count, eps, delta)
            assert is_at_most(compute_failure_probability(failing_sample_counts, m), delta), (
                f"n = {column_count}, ε = {eps}, m = {m}"
            )

    @evidence("property", "the same at n = 2, on other distributions, and for the smaller size of cv.sample_size")
    @true_claim(sizes=(paper_sample_size, sample_size))
    @false_variant("d examples are enough", sizes=[lambda d, eps, delta: d])
    @given(
        family=families,
        sigma=st.sampled_from(list_tasks(2)),
        inputs=st.lists(strategies.ternary_vectors(n=2), min_size=1, max_size=9),
        eps=probabilities,
        delta=unit_fractions,
    )
    @example(family="bp", sigma=(1, 1), inputs=list_inputs(2), eps=Fraction(1, 10), delta=Fraction(1, 10))
    def test_thm_lp_1_5__any_distribution(self, sizes, family, sigma, inputs, eps, delta):
        failing_sample_counts = count_planar_failing_samples(family, sigma, inputs, eps)
        for size in sizes:
            assert is_at_most(compute_failure_probability(failing_sample_counts, size(3, eps, delta)), delta)

    @evidence("property", "the exact error of lp itself, at δ = 2^-40")
    @true_claim(examples=compute_m_vc)
    @false_variant("no examples are needed", examples=lambda n, eps, delta: 0)
    @slow_cases
    @given(family=families, n=st.integers(2, 5), zeros=st.integers(0, 1), seed=st.integers(0, 2**32))
    @example(family="ld", n=2, zeros=1, seed=0)
    def test_thm_lp_1_5__error_of_lp(self, examples, family, n, zeros, seed):
        eps, r = Fraction(1, 4), n - zeros
        episode = cv.sample_episode(family, n, examples(n, eps, Fraction(1, 2**40)), r, seed=seed)
        predictor = cv.learn(episode.context, "lp").predictor
        queries = [x for x in list_inputs(n) if count_nonzeros(x) == r]
        errors = sum(predictor.predict(queries) != compute_labels(family, episode.task, queries))
        assert exact_risk(predictor, episode.task, r) == Fraction(int(errors), len(queries)) <= eps

    @evidence("property", "ctxverify's m_VC against its definition, by balls")
    @true_claim(c_b=30)
    @false_variant("ctxverify has C_B = 29", c_b=29)
    @given(d=dimensions, eps=unit_fractions | tiny_probabilities, delta=unit_fractions | tiny_probabilities)
    @example(d=10**140, eps=Fraction(1, 10**100), delta=Fraction(1, 10**100))
    @example(d=10, eps=Fraction(1, 2), delta=Fraction(1, 2))
    def test_thm_lp_1_5__sample_size(self, c_b, d, eps, delta):
        m, unrounded_size = paper_sample_size(d, eps, delta), compute_unrounded_m_vc(d, eps, delta, c_b)
        assert is_at_most(unrounded_size, m) and not is_at_most(unrounded_size, m - 1)

    @evidence("property", "the bounds that ctxverify gives for lp against their definitions, with d = n + 1 in m_VC")
    @slow_cases
    @given(family=families, n=st.integers(1, 60), eps=probabilities, delta=probabilities | tiny_probabilities)
    def test_thm_lp_1_5__reported_bounds(self, family, n, eps, delta):
        def is_sufficient(m, eps):
            failure = 2 * sum_binomials(n, 2 * m) * to_ball(2) ** to_ball(-eps * m / 2)
            return m * eps >= 8 and is_at_most(failure, delta)

        sizes = cv.tightest_bound(family=family, n=n, eps=eps, delta=delta)
        m, unrounded_size = sizes.tightest.value, compute_unrounded_m_vc(n + 1, eps, delta)
        assert is_sufficient(m, eps) and not is_sufficient(m - 1, eps)
        assert is_at_most(unrounded_size, sizes.paper.value) and not is_at_most(unrounded_size, sizes.paper.value - 1)

        m, delta = sizes.paper.value, max(delta, Fraction(1, 10**99))
        errors = cv.tightest_bound(family=family, n=n, m=m, delta=delta)
        assert is_sufficient(m, errors.tightest.value)
        assert is_at_most(compute_unrounded_m_vc(n + 1, errors.paper.value, delta), m)
        assert errors.paper.value <= eps * (1 + Fraction(1, 10**8))

    @evidence("property", "m_VC meets both conditions in the usual form of the cited bound, by balls")
    @true_claim(c_b=C_B)
    @false_variant("C_B = 29 would do", c_b=29)
    @given(d=st.integers(1, 10**6), eps=probabilities | unit_fractions, delta=probabilities | unit_fractions)
    @example(d=1000, eps=Fraction(999, 1000), delta=Fraction(1, 2))
    def test_thm_lp_1_5__constant(self, c_b, d, eps, delta):
        assert is_at_most(to_ball(4 / eps) * compute_log2(2 / delta), compute_unrounded_m_vc(d, eps, delta, c_b))
        assert is_at_most(to_ball(8 * d / eps) * compute_log2(13 / eps), compute_unrounded_m_vc(d, eps, delta, c_b))


class TestRisk:
    """1.6. With ε_m = C_B (n + 2) lg(2m) / m and δ_m = 1/m, m ≥ m_VC(n + 1, ε_m, δ_m), and risk ≤ ε_m + δ_m."""

    claim = true_claim(factor=lambda n: n + 2)
    variant = false_variant("n + 1 in place of n + 2 in ε_m", factor=lambda n: n + 1)
    MAX_EXPONENT = select_by_profile(40, 200)

    @evidence("all", "from step 1.5 at ε_m and δ_m, for any distribution of the error")
    @claim
    @variant
    def test_thm_lp_1_6__risk(self, factor):
        m = Symbol("m", integer=True, positive=True)
        has_sample = m >= build_m_vc(n + 1, eps, 1 / m)
        is_eps_m = Eq(eps, C_B * factor(n) * build_log2(2 * m) / m)
        risk, failure = build_mean(error[i]), build_probability(error[i] > eps)
        lemmas = [
            assert_proved(Implies(eps < 1, has_sample), [is_eps_m]),
            assert_proved(risk <= build_mean(1), for_all=IS_ERROR_RATE, induction_on=outcome_count),
            prove_mean_bound(eps),
        ]
        pac = Implies(And(eps < 1, has_sample), failure <= 1 / m)
        assert_proved(risk <= eps + 1 / m, [IS_DISTRIBUTION, pac, *lemmas])

    @evidence("all", "the constant in O(n log m / m)")
    @true_claim(constant=6 * C_B + 1)
    @false_variant("the bound is at most C_B n lg(m) / m", constant=C_B)
    def test_thm_lp_1_6__rate(self, constant):
        bound = (C_B * (n + 2) * build_log2(2 * m) + 1) / m
        assert_proved(bound <= constant * n * build_log2(m) / m, [n >= 1, m >= 2])

    @evidence("exhaustive", f"by balls, for C_B = 13 and 30, n ≤ 12 and m = 2^k with k ≤ {MAX_EXPONENT}")
    @claim
    @variant
    def test_thm_lp_1_6__grid(self, factor):
        for c_b, column_count, exponent in product((13, C_B), range(1, 13), range(self.MAX_EXPONENT + 1)):
            m = 2**exponent
            eps = Fraction(c_b * factor(column_count) * (exponent + 1), m)
            assert eps >= 1 or is_at_most(compute_unrounded_m_vc(column_count + 1, eps, Fraction(1, m), c_b), m)

    @evidence("property", "ctxverify's risk bound and m_VC, by balls")
    @claim
    @variant
    @given(n=st.integers(1, 1000), m=st.integers(2, 10**6) | st.integers(10**6, 10**30))
    @example(n=10**90, m=10**99)
    @example(n=1, m=2**20)
    def test_thm_lp_1_6__any_size(self, factor, n, m):
        m_times_eps = C_B * factor(n) * compute_log2(2 * m)
        assume(is_at_most(m_times_eps, m - 1))
        eps_rounded_up = Fraction(int((m_times_eps * 2**64).ceil().unique_fmpz()), m * 2**64)
        assert paper_sample_size(n + 1, eps_rounded_up, Fraction(1, m)) <= m
        assert compute_risk_bounds("lp", get_hypothesis_class("lp", "bp", n, None), m).paper == paper_risk_bound(n, m)
        m_times_bound = m * paper_risk_bound(n, m)
        assert is_at_most(m_times_eps + 1, m_times_bound)
        assert is_at_most(m_times_bound * (1 - Fraction(1, 10**8)), m_times_eps + 1)
