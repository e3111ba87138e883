"""`exact_risk` against sums over every input, written from the definitions."""

import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ctxverify as cv
from ctxverify.families.registry import get_family
from ctxverify.risk.enumeration import compute_error_by_enumeration

HUGE = 10**5000 + 7
signs = st.sampled_from([-1, 1])
small_integers = st.integers(-3, 3).map(Fraction)
perturbed_integers = st.builds(
    lambda a, b, q: a + Fraction(b, q), small_integers, st.integers(-1, 1), st.sampled_from([2, 2**70, HUGE])
)
weight_kinds = st.sampled_from(
    [signs, signs.map(lambda s: Fraction(s, 3)), small_integers, perturbed_integers, st.floats(-2, 2)]
)


def enumerate_inputs(n, r):
    for support in combinations(range(n), r):
        for values in product((-1, 1), repeat=r):
            yield dict(zip(support, values, strict=True))


def compute_label(family, sigma, x):
    agreeing = sum(sigma[j] == value for j, value in x.items())
    return agreeing >= 1 if family == "ld" else 2 * agreeing >= len(x)


def predict_label(predictor, score):
    return score > predictor.threshold if predictor.strict else score >= predictor.threshold


def compute_halfspace_risk(predictor, sigma, r, family):
    constant = predictor.bias + (r - 2 if predictor.family == "ld" else 0)
    errors = [
        predict_label(predictor, constant + sum(predictor.weights[j] * x[j] for j in x))
        != compute_label(family, sigma, x)
        for x in enumerate_inputs(len(sigma), r)
    ]
    return Fraction(sum(errors), len(errors))


@pytest.mark.parametrize("family", ["bp", "ld"])
@given(st.data())
def test_halfspaces_match_brute_force(family, data):
    n = data.draw(st.integers(0, 6))
    sigma, r = data.draw(st.lists(signs, min_size=n, max_size=n)), data.draw(st.integers(0, n))
    predictor = cv.HalfspacePredictor(
        data.draw(st.lists(data.draw(weight_kinds), min_size=n, max_size=n)),
        data.draw(st.sampled_from([family, "affine"])),
        bias=data.draw(st.just(0) | perturbed_integers | st.sampled_from([HUGE, -HUGE])),
        threshold=data.draw(st.just(0) | small_integers),
        strict=data.draw(st.booleans()),
    )
    assert cv.exact_risk(predictor, sigma, r, family=family) == compute_halfspace_risk(predictor, sigma, r, family)


@pytest.mark.parametrize("family", ["bp", "ld"])
@pytest.mark.parametrize(("bias", "strict"), [(0, False), (0, True), (1, False), (1, True), (2, False), (-1, False)])
def test_sign_vectors_at_every_distance_and_support(family, bias, strict):
    for n in range(1, 6):
        for distance, r in product(range(n + 1), repeat=2):
            predictor = cv.HalfspacePredictor([-1] * distance + [1] * (n - distance), family, bias=bias, strict=strict)
            assert cv.exact_risk(predictor, [1] * n, r) == compute_halfspace_risk(predictor, [1] * n, r, family)


@pytest.mark.parametrize("r", [4, 21, 22])
def test_counting_methods_agree_beyond_brute_force_sizes(r):
    sigma, weights = [1] * 22, [1] * 15 + [-1] * 7
    # Scores are integers, so with a margin of 1/2 the perturbation changes no prediction.
    perturbed = cv.HalfspacePredictor([Fraction(101, 100), *weights[1:]], "bp", bias="1/2")
    assert cv.exact_risk(weights, sigma, r, family="bp") == cv.exact_risk(perturbed, sigma, r)
    strict, lowered = (cv.HalfspacePredictor(v, "bp", bias=-0.5) for v in (weights, perturbed.weights))
    assert cv.exact_risk(strict, sigma, r) == cv.exact_risk(lowered, sigma, r)


def test_36_cube_matches_binomial_sum():
    expected = sum(
        math.comb(30, a) * math.comb(6, b)
        for a, b in product(range(31), range(7))
        if (a + b >= 18) != (2 * a - 30 + 3 * (2 * b - 6) >= 0)
    )
    assert cv.exact_risk([1] * 30 + [3] * 6, [1] * 36, 36, family="bp") == Fraction(expected, 2**36)


@pytest.mark.parametrize(("family", "n", "r"), [("ld", 1000, 3), ("bp", 2000, 2), ("bp", 60, 4)])
def test_sparse_inputs_match_binomial_sum(family, n, r):
    heavy, errors = n // 3, 0
    for j in range(r + 1):
        for z in product((-1, 1), repeat=r):
            is_positive = -5 * sum(z[:j]) + 2 * sum(z[j:]) + (r - 2 if family == "ld" else 0) >= 0
            multiplicity = math.comb(heavy, j) * math.comb(n - heavy, r - j)
            errors += multiplicity * (is_positive != compute_label(family, [1] * r, dict(enumerate(z))))
    weights = np.random.default_rng(0).permutation([-5] * heavy + [2] * (n - heavy))
    assert cv.exact_risk(weights, [1] * n, r, family=family) == Fraction(errors, math.comb(n, r) << r)


@pytest.mark.parametrize(("n", "distance", "r"), [(90, 50, 60), (90, 70, 41), (75, 38, 75)])
def test_sign_vectors_against_the_triple_sum(n, distance, r):
    errors = sum(
        math.comb(distance, j) * math.comb(n - distance, r - j) * math.comb(r - j, a) * math.comb(j, b)
        for j in range(max(0, r - n + distance), min(r, distance) + 1)
        for a, b in product(range(r - j + 1), range(j + 1))
        if (2 * (a + b) >= r) != (2 * (a + j - b) >= r)
    )
    weights = [-1] * distance + [1] * (n - distance)
    assert cv.exact_risk(weights, [1] * n, r, family="bp") == Fraction(errors, math.comb(n, r) << r)


def test_risk_of_one_flipped_sign_equals_its_influence():
    n = 20_001
    expected = Fraction(math.comb(n - 1, n // 2), 2 ** (n - 1))
    assert cv.exact_risk([-1] + [1] * (n - 1), [1] * n, n, family="bp") == expected


def test_noise_flips_correct_and_incorrect_predictions():
    clean, eta = cv.exact_risk([3, 1, -1], [1, 1, 1], 2, family="bp"), Fraction(1, 10)
    assert cv.exact_risk([3, 1, -1], [1, 1, 1], 2, "0.1", family="bp") == clean * (1 - eta) + (1 - clean) * eta


def enumerate_functions(kind, r):
    points = list(product((0, 1), repeat=r))
    if kind == "tables":
        return [dict(zip(points, values, strict=True)) for values in product((0, 1), repeat=len(points))]
    rule = {"clauses": any, "parities": lambda bits: sum(bits) % 2, "majorities": lambda bits: 2 * sum(bits) >= r}[kind]
    return [{p: rule([a ^ b for a, b in zip(p, mask, strict=True)]) for p in points} for mask in points]


def compute_local_risk(predictor, w, r, kind):
    errors = []
    for support, f in product(combinations(range(len(w)), r), enumerate_functions(kind, r)):
        score = sum(
            weight * sum(f[p] * (-1) ** sum(p[support.index(bit)] for bit in members) for p in f) / 2**r
            for members, weight in predictor.weights.items()
            if set(members) <= set(support)
        )
        errors.append(predict_label(predictor, score) != f[tuple(w[bit] for bit in support)])
    return Fraction(sum(errors), len(errors))


@given(st.data())
def test_local_predictors_match_brute_force(data):
    w = data.draw(st.lists(st.integers(0, 1), min_size=1, max_size=4))
    kind = data.draw(st.sampled_from(["tables", "clauses", "parities", "majorities"]))
    r = data.draw(st.integers(0, min(len(w), 2 if kind == "tables" else 3)))
    sets = st.frozensets(st.integers(0, len(w) - 1)).map(lambda members: tuple(sorted(members)))
    weights = data.draw(st.dictionaries(sets, data.draw(weight_kinds), max_size=6))
    predictor = cv.LocalPredictor(weights, threshold=data.draw(small_integers) / 4, strict=data.draw(st.booleans()))
    assert cv.exact_risk(predictor, w, r, kind=kind) == compute_local_risk(predictor, w, r, kind)


@pytest.mark.parametrize(("family", "r"), [("bp", 2), ("bp", 3), ("ld", 3)])
def test_a_local_predictor_against_a_halfspace_task(family, r):
    episode = cv.sample_episode(family, 5, 4, r, seed=1)
    predictor, all_inputs = cv.learn(episode.context, "lin").predictor, list(enumerate_inputs(5, r))
    context = cv.HalfspaceContext(all_inputs, [compute_label(family, episode.task, x) for x in all_inputs], family, n=5)
    expected = Fraction(len(cv.certify(context, predictor).errors), len(all_inputs))
    assert 0 < expected == cv.exact_risk(predictor, episode.task, r, family=family)


@pytest.mark.parametrize("kind", ["tables", "clauses", "parities", "majorities"])
def test_the_sampler_draws_from_the_distribution_that_is_counted(kind):
    episode = cv.sample_episode("local", 6, 20_000, 3, "0.1", kind=kind, seed=2)
    predictor = cv.learn(episode.context[:20], "l1").predictor
    observed = np.mean(predictor.predict(episode.context) != episode.context.y)
    assert abs(observed - cv.exact_risk(predictor, episode.task, 3, "0.1", kind=kind)) < 0.015


@pytest.mark.parametrize(
    ("predictor", "task", "r", "family"),
    [
        (list(range(60)), [1] * 60, 60, "bp"),
        (list(range(5000)), [1] * 5000, 3, "ld"),
        (cv.HalfspacePredictor([1, -1] * 5000, "bp", strict=True), [1] * 10_000, 5000, "bp"),
        ([1 + Fraction(1, HUGE)] * 2 + [1] * 32, [1] * 34, 34, "bp"),
        ({(): 1}, [0] * 9, 5, "local"),
        ({(): 1}, [0] * 500, 3, "local"),
    ],
)
def test_limit_error_names_holdout_bound(predictor, task, r, family):
    with pytest.raises(cv.InputError, match="holdout_bound"):
        cv.exact_risk(predictor, task, r, family=family)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, 1], [1, 1], 2), {}, "family="),
        ((cv.HalfspacePredictor([1], "affine"), [1], 1), {}, "family="),
        ((cv.HalfspacePredictor([1], "ld"), [1], 1), {"family": "bp"}, "of family ld"),
        (([1, 1], [1, 0], 2), {"family": "bp"}, "-1 or 1"),
        (([1, 1], [1], 1), {"family": "bp"}, "2 weights"),
        (([1, 1], [1, 1], 3), {"family": "bp"}, "r must be"),
        (([1], [1], 1, 2), {"family": "bp"}, "eta"),
        (([1], [1], 1), {"family": "bp", "kind": "tables"}, "kind"),
        (([1], [1], 1), {"family": "local"}, "local context"),
        ((cv.HalfspacePredictor([1], "bp"), [1], 1), {"family": "local"}, "local predictor"),
        (([1], [1, 0], 1), {"family": "conjunction"}, "bp, ld or local.*holdout_bound"),
        (({(3,): 1}, [0, 1], 1), {}, "bit 3"),
        (({(): 1}, [-1, 1], 1), {}, "0 or 1"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, options, message):
    with pytest.raises(cv.InputError, match=message):
        cv.exact_risk(*arguments, **options)


def test_a_time_limit_stops_the_count():
    with pytest.raises(cv.Undecided), cv.time_limit(0):
        cv.exact_risk(list(range(20)), [1] * 20, 20, family="bp")


@pytest.mark.parametrize("family", ["bp", "ld"])
def test_fitted_model_matches_its_own_predictions(family):
    from sklearn.linear_model import LogisticRegression

    episode = cv.sample_episode(family, 6, 20, 3, seed=1)
    model = LogisticRegression().fit(episode.context.x, np.where(episode.context.y, "yes", "no"))
    all_inputs = list(enumerate_inputs(6, 3))
    predictions = model.predict([[x.get(j, 0) for j in range(6)] for x in all_inputs]) == "yes"
    errors = predictions != [compute_label(family, episode.task, x) for x in all_inputs]
    risk = cv.exact_risk(model, episode.task, 3, family=family, positive="yes")
    assert 0 < risk == Fraction(int(errors.sum()), len(errors))


def test_predictor_json_and_tie_rule_are_accepted():
    predictor = cv.HalfspacePredictor([1, 1], "bp", strict=True)
    assert cv.exact_risk(predictor.to_json(), [1, 1], 2) == Fraction(1, 2)
    assert cv.exact_risk([1, 1], [1, 1], 2, family="bp", strict=True) == Fraction(1, 2)


@pytest.mark.parametrize(("n", "r"), [(0, 0), (3, 0), (5, 2), (15, 15), (40, 2)])
def test_enumeration_agrees_with_meet_in_the_middle(n, r):
    predictor = cv.HalfspacePredictor([j % 5 - 1 for j in range(n)], "affine", bias="-1/2")
    error = compute_error_by_enumeration(predictor, np.ones(n, dtype=np.int64), r, get_family("bp"))
    assert Fraction(str(error)) == cv.exact_risk(predictor, [1] * n, r, family="bp")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_network_matches_its_own_predictions():
    from sklearn.neural_network import MLPClassifier

    episode = cv.sample_episode("bp", 7, 30, 3, seed=1)
    model = MLPClassifier(hidden_layer_sizes=(4,), max_iter=5, random_state=0).fit(episode.context.x, episode.context.y)
    all_inputs = list(enumerate_inputs(7, 3))
    predictions = model.predict([[x.get(j, 0) for j in range(7)] for x in all_inputs])
    errors = predictions != [compute_label("bp", episode.task, x) for x in all_inputs]
    for predictor in (model, cv.certify(episode.context, model).predictor):
        assert 0 < cv.exact_risk(predictor, episode.task, 3, family="bp") == Fraction(int(errors.sum()), len(errors))


def test_multiclass_network_is_rejected():
    from sklearn.linear_model import RidgeClassifier

    x, y = [[1, 0], [0, 1], [-1, -1]], [0, 1, 2]
    model = RidgeClassifier().fit(x, y)
    for predictor in (model, cv.certify(cv.MulticlassContext(x, y), model).predictor):
        with pytest.raises(cv.InputError, match="class"):
            cv.exact_risk(predictor, [1, 1], 2, family="bp")


def test_learned_task_is_exact_on_supports_larger_than_those_of_its_context():
    fit = cv.learn(cv.sample_episode("local", 4, 60, 1, seed=1).context, "proper")
    assert cv.exact_risk(fit.predictor, fit.task, 3) == 0
