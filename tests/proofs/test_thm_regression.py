"""thm:regression. (a) `lin` is PAC. (b) `l1` has error at most opt + ε. (c) Both can run in time poly(N, D, m)."""

from fractions import Fraction
from itertools import combinations_with_replacement, pairwise, product

import numpy as np
import oracles
import pytest
import sympy
from balls import compute_log2, is_at_most, to_ball
from citations import CONSISTENT_IS_PAC, POLYNOMIAL_TIME, UNIFORM_CONVERGENCE
from domains import (
    MAX_BITS,
    RANDOM_SAMPLES,
    bits,
    large_cases,
    list_bit_strings,
    list_local_classes,
    list_local_inputs,
    local_classes,
    local_inputs,
    local_samples,
    local_tasks_with_inputs,
    probabilities,
    select_by_profile,
    slow_cases,
    tiny_probabilities,
)
from flint import fmpq
from hypothesis import example, given
from hypothesis import strategies as st
from lemmas import (
    error,
    prove_consistent_learner_is_pac,
    prove_mean_bound,
)
from notation import (
    compute_fitted_values,
    compute_loss,
    count_errors,
    count_task_errors,
    find_impossible_labelling,
    sum_binomials,
)
from strategies import vectors
from symbolic import (
    IS_DISTRIBUTION,
    N,
    assert_proved,
    build_count,
    build_indicator,
    build_log2,
    build_mean,
    build_membership,
    build_probability,
    build_sum,
    delta,
    eps,
    i,
    j,
    kappa,
    m,
    outcome_count,
)
from sympy import (
    Abs,
    And,
    Eq,
    Equivalent,
    Implies,
    IndexedBase,
    Max,
    Min,
    Ne,
    Sum,
    Symbol,
    binomial,
    symbols,
)
from under_test import build_local_context, get_psi_rows

import ctxverify as cv
from ctxverify import strategies
from ctxverify.bounds.classes import get_hypothesis_class
from ctxverify.bounds.rates import compute_risk_bounds
from ctxverify.bounds.vc import agnostic_sample_size, deviation_bound
from ctxverify.learners.l1 import find_best_threshold
from ctxverify.linalg.vector import Vector
from ctxverify.risk.exact_risk import exact_risk

evidence, true_claim, false_variant = pytest.mark.evidence, pytest.mark.true_claim, pytest.mark.false_variant

HALF = Fraction(1, 2)
FITTED, LABEL, TASK_LABEL = map(IndexedBase, ("z", "y", "h"))
ARE_LABELS = [build_membership(LABEL[i], 0, 1), build_membership(TASK_LABEL[i], 0, 1)]
DIMENSION = Symbol("D", integer=True, nonnegative=True)
ZERO, ONE, FIRST_BIT, SECOND_BIT = ((), "0"), ((), "1"), ((0,), "01"), ((1,), "01")
CONTRADICTORY_DUPLICATES = (1, [FIRST_BIT, FIRST_BIT], [0, 1])


def build_error_count(theta):
    """Return M(θ), for the fitted values z."""
    return build_count(Ne(build_indicator(FITTED[i] >= theta), LABEL[i]), i, m)


def build_clipped(value):
    return Min(Max(value, 0), 1)


def satisfies_uniform_convergence(d, m, alpha, delta):
    return is_at_most(4 * sum_binomials(d, 2 * m) * to_ball(-m * alpha**2 / 8).exp(), delta)


def run_learner(learner, n_bits, inputs, y):
    return cv.learn(build_local_context(n_bits, inputs, y), learner)


def count_predictor_errors(predictor, inputs, y):
    """Counted from its weights and threshold, by the definitions."""
    return count_errors(compute_fitted_values(predictor.weights, inputs), predictor.threshold, y)


def count_min_task_errors(n_bits, inputs, y):
    return min(count_task_errors(w, inputs, y) for w in list_bit_strings(n_bits))


@st.composite
def inputs_to_shatter(draw):
    """(N, κ, D + 2 inputs)"""
    n_bits, kappa = draw(local_classes(select_by_profile(3, 4), 3))
    return n_bits, kappa, draw(vectors(sum_binomials(kappa, n_bits) + 2, local_inputs(n_bits, kappa)))


class TestDimension:
    """1.1. The class of the g_{v,θ} includes all the h_w, and its VC dimension is at most D + 1."""

    @evidence("all", "θ = 1/2 gives h_w, by thm:linear, and θ is one more weight of a linear form")
    @true_claim(theta=HALF)
    @false_variant("θ = 0 gives h_w", theta=0)
    def test_thm_regression_1_1__linear_form(self, theta):
        is_task_score = [build_membership(TASK_LABEL[i], 0, 1), Eq(FITTED[i], TASK_LABEL[i])]
        assert_proved(Eq(build_indicator(FITTED[i] >= theta), TASK_LABEL[i]), is_task_score)
        v, psi, any_theta = IndexedBase("v"), IndexedBase("Psi"), Symbol("theta")
        score, linear_form = (build_sum(v[j] * psi[j], j, length) for length in (DIMENSION, DIMENSION + 1))
        assert_proved(
            Equivalent(score >= any_theta, linear_form >= 0), [Eq(v[DIMENSION], any_theta), Eq(psi[DIMENSION], -1)]
        )

    @evidence("exhaustive", f"g with v = Φ(w) and θ = 1/2 is h_w, for every w and x with κ ≤ 3 and N ≤ {MAX_BITS}")
    @true_claim(theta=HALF)
    @false_variant("θ = 0 gives h_w", theta=0)
    def test_thm_regression_1_1__includes_every_task(self, theta):
        for n_bits, support_size in list_local_classes():
            inputs = list_local_inputs(n_bits, support_size)
            context = build_local_context(n_bits, inputs)
            for w in list_bit_strings(n_bits):
                predictions = cv.LocalPredictor(cv.phi(w, support_size), threshold=theta).predict(context).tolist()
                for x, predicted in zip(inputs, predictions, strict=True):
                    assert predicted == oracles.compute_local_label(*x, w)

    @evidence("property", "a Farkas vector gives an impossible labelling, confirmed by z3")
    @true_claim(dimension=lambda d: d + 1)
    @false_variant("the VC dimension is at most D", dimension=lambda d: d)
    @slow_cases
    @given(case=inputs_to_shatter())
    @example(case=(2, 2, [ZERO, ONE, FIRST_BIT, SECOND_BIT, ((0, 1), "0001"), ZERO]))
    def test_thm_regression_1_1__no_more_are_shattered(self, dimension, case):
        n_bits, kappa, inputs = case
        sets = list(cv.phi([0] * n_bits, kappa))
        points = inputs[: dimension(len(sets)) + 1]
        # θ is one more weight, on a constant -1.
        rows = [[*(psi.get(members, 0) for members in sets), -1] for psi in get_psi_rows(n_bits, points)]
        assert find_impossible_labelling(rows, [0] * len(rows)) is not None, f"{points} is shattered"


@true_claim(theta=HALF)
@false_variant("the threshold could be 0", theta=0)
class TestLin:
    """1.2. When y_i = h_w(x_i) for all i, lin returns a consistent predictor. Hence it is PAC."""

    @evidence("all", "any solution predicts each label; then the cited fact, with step 1.1")
    def test_thm_regression_1_2__pac(self, theta):
        is_solution = [build_membership(LABEL[i], 0, 1), Eq(FITTED[i], LABEL[i])]
        assert_proved(Eq(build_indicator(FITTED[i] >= theta), LABEL[i]), is_solution)
        prove_consistent_learner_is_pac(DIMENSION + 1, DIMENSION + 1)

    @evidence("property", RANDOM_SAMPLES)
    @evidence("cited", CONSISTENT_IS_PAC)
    @slow_cases
    @given(sample=local_samples(noisy=False))
    @example(sample=(1, [FIRST_BIT], [0]))
    def test_thm_regression_1_2__consistent(self, theta, sample):
        n_bits, inputs, y = sample
        fit = run_learner("lin", *sample)
        assert fit.status == "consistent"
        z = compute_fitted_values(fit.predictor.weights, inputs)
        assert z == y
        assert count_errors(z, theta, y) == 0
        assert fit.predictor.threshold == theta
        assert fit.predictor.predict(build_local_context(n_bits, inputs)).tolist() == y


@pytest.mark.step("thm:regression/1.3")
@evidence("property", "both learners on inputs of 8 to 10 bits, whose Fourier sums overflow int8")
@large_cases
@given(data=st.data(), kappa=st.integers(8, 10))
def test_thm_regression_1_2__large_supports(data, kappa):
    w = data.draw(vectors(kappa, bits))
    tables = ["1" * 2**kappa, *data.draw(vectors(3, strategies.truth_tables(n_bits=kappa)))]
    inputs = [(tuple(range(kappa)), table) for table in tables]
    y = [oracles.compute_local_label(*x, w) for x in inputs]
    points = np.arange(2**kappa)
    for learner in ("lin", "l1"):
        weights = run_learner(learner, kappa, inputs, y).predictor.weights
        # ⟨v,Ψ(x)⟩, with each Ψ_T from its defining sum.
        parities = {members: np.bitwise_count(points & sum(1 << bit for bit in members)) % 2 for members in weights}
        for table, label in zip(tables, y, strict=True):
            is_one = np.array(list(table)) == "1"
            sums = {members: int(is_one.sum()) - 2 * int(parity[is_one].sum()) for members, parity in parities.items()}
            assert sum(weight * sums[members] for members, weight in weights.items()) == label * 2**kappa


class TestL1:
    """1.3. l1 satisfies the bounds in (b). On the context, it does as well as the best task."""

    @evidence("property", "l1 against every w on the context, with its certificate checked")
    @evidence("cited", UNIFORM_CONVERGENCE)
    @true_claim(error_limit=lambda best: best)
    @false_variant("l1 is always consistent", error_limit=lambda best: 0)
    @slow_cases
    @given(sample=local_samples(noisy=True))
    @example(sample=CONTRADICTORY_DUPLICATES)
    def test_thm_regression_1_3__as_good_as_the_best_task(self, error_limit, sample):
        n_bits, inputs, y = sample
        fit = run_learner("l1", *sample)
        predictions = fit.predictor.predict(build_local_context(n_bits, inputs)).tolist()
        assert fit.errors == [i for i, label in enumerate(y) if predictions[i] != label]
        assert (
            count_predictor_errors(fit.predictor, inputs, y)
            == len(fit.errors)
            <= error_limit(count_min_task_errors(*sample))
        )
        assert cv.check(fit.certificate).valid


def fit_least_deviations(n_bits, inputs, y):
    return compute_fitted_values(run_learner("l1", n_bits, inputs, y).predictor.weights, inputs)


def fit_least_squares(n_bits, inputs, y):
    rows = [oracles.compute_psi(*x) for x in inputs]
    matrix = sympy.Matrix([[row.get(members, 0) for members in set().union(*rows)] for row in rows])
    return [Fraction(value) for value in matrix * matrix.pinv() * sympy.Matrix(y)]


class TestLeastLoss:
    """2.1. For every w, the least loss is at most the number of mistakes of h_w."""

    claim = true_claim(fitted=fit_least_deviations)
    variant = false_variant("least squares would do", fitted=fit_least_squares)
    WITNESS = (1, [ONE, ONE, ONE], [0, 1, 1])

    @evidence("all", "the loss of Φ(w) counts the errors of h_w, by thm:linear and induction on m")
    def test_thm_regression_1_3_2_1__loss_of_task(self):
        task_loss = build_sum(Abs(FITTED[i] - LABEL[i]), i, m)
        task_errors = build_count(Ne(TASK_LABEL[i], LABEL[i]), i, m)
        is_task_score = {i: [*ARE_LABELS, Eq(FITTED[i], TASK_LABEL[i])]}
        lemma = assert_proved(Eq(task_loss, task_errors), for_all=is_task_score, induction_on=m)
        min_loss = Symbol("L")
        assert_proved(min_loss <= task_errors, [min_loss <= task_loss, lemma])

    @evidence("property", "against every w")
    @claim
    @variant
    @slow_cases
    @given(sample=local_samples(noisy=True))
    @example(sample=WITNESS)
    def test_thm_regression_1_3_2_1__every_task(self, fitted, sample):
        n_bits, inputs, y = sample
        min_loss, rows = compute_loss(fitted(*sample), y), get_psi_rows(n_bits, inputs)
        for w in list_bit_strings(n_bits):
            phi = cv.phi(w, n_bits)
            z = [sum(phi[members] * value for members, value in psi.items()) for psi in rows]
            assert min_loss <= compute_loss(z, y) == count_task_errors(w, inputs, y)

    @evidence("property", "the dual solution proves that the loss of l1 is the least")
    @claim
    @variant
    @slow_cases
    @given(sample=local_samples(noisy=True))
    @example(sample=WITNESS)
    def test_thm_regression_1_3_2_1__dual(self, fitted, sample):
        _, inputs, y = sample
        fit, rows = run_learner("l1", *sample), [oracles.compute_psi(*x) for x in inputs]
        u = list(map(Fraction, fit.certificate.to_json()["dual"]))
        # For such a u and any v, the loss is at least ⟨u, y - z⟩ = ⟨u, y⟩.
        assert all(abs(entry) <= 1 for entry in u)
        assert all(
            oracles.compute_dot_product(u, [row.get(members, 0) for row in rows]) == 0 for members in set().union(*rows)
        )
        assert compute_loss(fitted(*sample), y) == oracles.compute_dot_product(u, y) == fit.loss


@true_claim(probability=lambda z, nearest, y: abs(nearest - y))
@false_variant("the probability is |z - y|, unclipped", probability=lambda z, nearest, y: abs(z - y))
class TestRandomThreshold:
    """2.2. With θ uniform in [0, 1], 1[z ≥ θ] ≠ y has probability |z̄ - y| ≤ |z - y|, for z̄ nearest z in [0, 1]."""

    @evidence("all", "the wrong thresholds form an interval, whose length is |z̄ - y| ≤ |z - y|")
    def test_thm_regression_1_3_2_2__interval(self, probability):
        z, y, theta = symbols("z y theta", real=True)
        is_label, nearest = build_membership(y, 0, 1), build_clipped(z)
        low, high = Min(y, nearest), Max(y, nearest)
        is_error = Ne(build_indicator(z >= theta), y)
        assert_proved(Equivalent(is_error, And(low < theta, theta <= high)), [is_label, theta > 0, theta <= 1])
        assert_proved(And(Eq(high - low, probability(z, nearest, y)), high - low <= Abs(z - y)), [is_label])

    @evidence("property", "a predictor's own answers, on a grid of θ that z does not split")
    @given(z=st.fractions(-2, 3, max_denominator=8), y=bits)
    @example(z=Fraction(2), y=1)
    def test_thm_regression_1_3_2_2__random_threshold(self, probability, z, y):
        context = build_local_context(1, [ONE])
        midpoints = [Fraction(2 * k + 1, 2 * z.denominator) for k in range(z.denominator)]
        errors = [theta for theta in midpoints if cv.LocalPredictor({(): z}, threshold=theta).predict(context)[0] != y]
        assert Fraction(len(errors), len(midpoints)) == probability(z, min(max(z, 0), 1), y) <= abs(z - y)


class TestThresholdSearch:
    """2.3. On the context, g makes no more mistakes than the least loss, and so no more than any h_w."""

    claim = true_claim(threshold=lambda selected: selected)
    variant = false_variant("θ = 1/2 would do, with no search", threshold=lambda selected: HALF)
    MAX_M = select_by_profile(3, 5)

    def check_claim(self, threshold, z, selected, y):
        assert count_errors(z, threshold(selected), y) <= compute_loss(z, y)
        candidates = sorted({0, 1, *(value for value in z if 0 <= value <= 1)})
        # M(θ) is constant between neighbouring candidates, so these are all the values that it takes on [0, 1].
        midpoints = [Fraction(low + high, 2) for low, high in pairwise(candidates)]
        counts = {other: count_errors(z, other, y) for other in candidates + midpoints}
        best = [other for other in candidates if counts[other] == min(counts.values())]
        assert selected in best
        assert abs(selected - HALF) == min(abs(other - HALF) for other in best)

    @evidence("all", "M(θ) is constant up to the next candidate, and its minimum ≤ its mean ≤ the loss (step 2.2)")
    def test_thm_regression_1_3_2_3__minimum_below_mean(self):
        theta, candidate = symbols("theta c", real=True)
        is_next_candidate = {i: [Implies(FITTED[i] >= theta, FITTED[i] >= candidate)]}
        claim = Eq(build_error_count(theta), build_error_count(candidate))
        assert_proved(claim, [theta <= candidate], for_all=is_next_candidate, induction_on=m)

        # Outcome i is an interval between candidates, and W[i, j] is 1 if its thresholds misclassify example j.
        is_wrong, minimum = IndexedBase("W")[i, j], Symbol("M")
        error_count, error_probability = build_sum(is_wrong, j, m), build_mean(is_wrong)
        mean, total_probability = build_mean(error_count), build_sum(error_probability, j, m)
        loss = build_sum(Abs(FITTED[j] - LABEL[j]), j, m)
        is_minimum = {i: [minimum <= error_count]}
        step_2_2 = {j: [error_probability <= Abs(FITTED[j] - LABEL[j])]}
        lemmas = [
            assert_proved(minimum * build_mean(1) <= mean, for_all=is_minimum, induction_on=outcome_count),
            assert_proved(Eq(mean, total_probability)),
            assert_proved(total_probability <= loss, for_all=step_2_2, induction_on=m),
        ]
        assert_proved(minimum <= loss, [IS_DISTRIBUTION, *lemmas])

    @evidence("exhaustive", f"every order of 0, 1 and up to {MAX_M} labelled fitted values, with ties")
    @claim
    @variant
    def test_thm_regression_1_3_2_3__order_patterns(self, threshold):
        scale = self.MAX_M + 1
        for example_count in range(1, self.MAX_M + 1):
            for pattern in combinations_with_replacement(product(range(-1, scale + 2), (0, 1)), example_count):
                z, y = [Fraction(numerator, scale) for numerator, _ in pattern], [label for _, label in pattern]
                scores = Vector.from_rationals(fmpq(numerator, scale) for numerator, _ in pattern)
                selected = find_best_threshold(scores, build_local_context(1, [ONE] * example_count, y).y)
                self.check_claim(threshold, z, Fraction(str(selected)), y)

    @evidence("property", RANDOM_SAMPLES)
    @claim
    @variant
    @slow_cases
    @given(sample=local_samples(noisy=True))
    @example(sample=(2, [((0, 1), f) for f in ("1100", "1010", "0110", "1000", "0100", "0010")], [1, 1, 1, 0, 0, 0]))
    def test_thm_regression_1_3_2_3__any_context(self, threshold, sample):
        _, inputs, y = sample
        fit = run_learner("l1", *sample)
        z, selected = compute_fitted_values(fit.predictor.weights, inputs), fit.predictor.threshold
        assert count_errors(z, threshold(selected), y) <= count_min_task_errors(*sample)
        self.check_claim(threshold, z, selected, y)
        assert len(fit.errors) == count_errors(z, selected, y)


@st.composite
def populations_with_samples(draw):
    """Labelled pairs that are equally likely, and the indices of those drawn."""
    population = draw(local_samples(noisy=True))
    return population, draw(st.lists(st.integers(0, len(population[1]) - 1), min_size=1, max_size=12))


@true_claim(deviation_ratio=HALF)
@false_variant("deviations of α = ε are small enough", deviation_ratio=Fraction(1))
class TestExcessError:
    """2.4. If every error is within α = ε/2 of its value on the context, then err(g) ≤ opt + ε."""

    @evidence("all", "in each outcome, an excess error above ε needs a deviation above α; then the cited fact")
    @evidence("cited", UNIFORM_CONVERGENCE)
    def test_thm_regression_1_3_2_4__excess_error(self, deviation_ratio):
        opt = Symbol("opt")
        training_error, task_training_error, deviation = map(IndexedBase, ("errhat_g", "errhat_h", "deviation"))
        premises = [
            Abs(error[i] - training_error[i]) <= deviation[i],
            training_error[i] <= task_training_error[i],  # step 2.3
            Abs(opt - task_training_error[i]) <= deviation[i],
        ]
        failure = build_probability(error[i] > opt + eps)
        large_deviation = build_probability(deviation[i] > deviation_ratio * eps)
        inclusion = assert_proved(failure <= large_deviation, for_all={i: premises}, induction_on=outcome_count)
        assert_proved(failure <= delta, [large_deviation <= delta, inclusion])

    @evidence("property", "l1 on a sample from a finite distribution, with the deviations that occur")
    @slow_cases
    @given(case=populations_with_samples())
    # The sample is a tie, which l1 may break either way.
    @example(case=((1, [FIRST_BIT] * 4, [0, 1, 1, 1]), [0, 1]))
    @example(case=((1, [FIRST_BIT] * 4, [0, 1, 0, 0]), [0, 1]))
    def test_thm_regression_1_3_2_4__any_distribution(self, deviation_ratio, case):
        (n_bits, *population), sample_indices = case
        sample = [[column[i] for i in sample_indices] for column in population]
        g = run_learner("l1", n_bits, *sample).predictor
        w = min(list_bit_strings(n_bits), key=lambda w: count_task_errors(w, *population))
        error, training_error = (
            Fraction(count_predictor_errors(g, *pairs), len(pairs[0])) for pairs in (population, sample)
        )
        opt, training_opt = (Fraction(count_task_errors(w, *pairs), len(pairs[0])) for pairs in (population, sample))
        alpha = max(abs(error - training_error), abs(opt - training_opt))
        assert error <= opt + alpha / deviation_ratio

    @evidence("property", "ctxverify's m_UC(d, ε/2, δ) and its inverse against the definition, by balls")
    @slow_cases
    @given(d=st.integers(1, 40), eps=probabilities | tiny_probabilities, delta=probabilities | tiny_probabilities)
    @example(d=10, eps=Fraction(1, 10), delta=Fraction(1, 20))
    def test_thm_regression_1_3_2_4__sample_size(self, deviation_ratio, d, eps, delta):
        m = agnostic_sample_size(d, eps, delta)
        assert satisfies_uniform_convergence(d, m, deviation_ratio * eps, delta)
        assert not satisfies_uniform_convergence(d, m - 1, deviation_ratio * eps, delta)
        alpha = deviation_bound(d, m, delta)
        assert satisfies_uniform_convergence(d, m, alpha, delta)
        assert alpha <= deviation_ratio * eps * (1 + Fraction(1, 10**8))


@true_claim(bound=lambda eta, eps, delta: eta + eps + delta)
@false_variant("the risk is at most ε + δ", bound=lambda eta, eps, delta: eps + delta)
class TestNoisyRisk:
    """2.5. With noise η, opt ≤ η. The error is at most opt + ε except with probability δ, so risk ≤ η + ε + δ."""

    @evidence("all", "from step 2.4 and opt ≤ η, for any distribution of the error")
    def test_thm_regression_1_3_2_5__mean(self, bound):
        opt, eta = symbols("opt eta", nonnegative=True)
        step_2_4 = build_probability(error[i] > opt + eps) <= delta
        premises = [opt <= eta, step_2_4, prove_mean_bound(opt + eps)]
        assert_proved(build_mean(error[i]) <= bound(eta, eps, delta), premises)

    @evidence("property", "the bounds that ctxverify gives for l1, against the definitions with d = D + 1")
    @slow_cases
    @given(sizes=local_classes(8, 3), m=st.integers(10**5, 10**30), eta=probabilities)
    @example(sizes=(3, 2), m=10**6, eta=Fraction(1, 4))
    def test_thm_regression_1_3_2_5__reported_bounds(self, bound, sizes, m, eta):
        n_bits, kappa = sizes
        delta = Fraction(1, m + 1)
        eps = cv.tightest_bound(family="local", n=n_bits, kappa=kappa, learner="l1", m=m, delta=delta).paper.value
        assert satisfies_uniform_convergence(sum_binomials(kappa, n_bits) + 1, m, eps / 2, delta)
        risk_bounds = compute_risk_bounds("l1", get_hypothesis_class("l1", "local", n_bits, kappa), m, eta)
        assert risk_bounds.paper == risk_bounds.tightest == bound(eta, eps, delta)

    @evidence("property", "from the exact risk of the hidden task")
    @given(w=vectors(3, bits), kappa=st.integers(1, 2), eta=probabilities, eps=probabilities, delta=probabilities)
    @example(w=[0, 1, 1], kappa=2, eta=Fraction(1, 4), eps=Fraction(1, 10), delta=Fraction(1, 10))
    def test_thm_regression_1_3_2_5__any_noise(self, bound, w, kappa, eta, eps, delta):
        task_error = exact_risk(cv.LocalPredictor(cv.phi(w, kappa)), w, kappa, eta)
        assert task_error == eta
        assert (1 - delta) * min(task_error + eps, 1) + delta * 1 <= bound(eta, eps, delta)


class TestRunningTime:
    """1.4. Both learners can run in time poly(N, D, m), and 2^κ ≤ D ≤ 2^(κ lg(eN/κ))."""

    @evidence("all", "2^κ ≤ D by induction on N; the upper bound from thm:linear")
    @evidence("cited", POLYNOMIAL_TIME)
    @true_claim(exponent=kappa * build_log2(sympy.E * N / kappa))
    @false_variant("the exponent is κ lg N", exponent=kappa * build_log2(N))
    def test_thm_regression_1_4__exponent(self, exponent):
        dimension = Sum(binomial(N, j), (j, 0, kappa))
        assert_proved(dimension <= 2**exponent, [kappa <= N, dimension <= (sympy.E * N / kappa) ** kappa])
        assert_proved(2**kappa <= dimension, induction_on=N, start=kappa)

    @evidence("property", "both bounds on D, by balls")
    @true_claim(limit=lambda n, kappa: 2 ** (kappa * compute_log2(to_ball(sympy.E) * n / kappa)))
    @false_variant("D ≤ N^κ", limit=lambda n, kappa: n**kappa)
    @given(sizes=local_classes(10**6, select_by_profile(100, 400)) | local_classes(30, 30))
    @example(sizes=(5, 1))
    def test_thm_regression_1_4__dimension(self, limit, sizes):
        n_bits, kappa = sizes
        dimension = sum_binomials(kappa, n_bits)
        assert 2**kappa <= dimension
        assert is_at_most(dimension, limit(n_bits, kappa))

    @evidence("property", "the learners' matrix has m rows, at most D columns, and entries of O(κ) bits")
    @slow_cases
    @given(case=local_tasks_with_inputs())
    def test_thm_regression_1_4__problem_size(self, case):
        kappa, w, inputs = case
        features = build_local_context(len(w), inputs).features
        rows, columns = features.matrix.shape
        assert rows == len(inputs)
        assert columns <= len(cv.phi(w, kappa)) == sum_binomials(kappa, len(w))
        assert features.matrix.is_integer and features.matrix.max_abs_entry <= features.scale <= 2**kappa


class TestTheorem:
    """1.5. The three parts together: lin for labels without noise, and l1 for any labels."""

    @evidence("property", "each learner does as well as the best task, on the contexts that its part allows")
    @evidence("cited", CONSISTENT_IS_PAC)
    @evidence("cited", UNIFORM_CONVERGENCE)
    @evidence("cited", POLYNOMIAL_TIME)
    @true_claim(agnostic_learner="l1")
    @false_variant("lin tolerates noise", agnostic_learner="lin")
    @slow_cases
    @given(sample=local_samples(noisy=False) | local_samples(noisy=True))
    @example(sample=CONTRADICTORY_DUPLICATES)
    def test_thm_regression_1_5__both_learners(self, agnostic_learner, sample):
        best = count_min_task_errors(*sample)
        for learner in [agnostic_learner] if best else ["lin", "l1"]:
            fit = run_learner(learner, *sample)
            assert fit.status != "unrealizable"
            assert count_predictor_errors(fit.predictor, *sample[1:]) <= best
