import tracemalloc
from fractions import Fraction
from itertools import product

import oracles
import pytest
from hypothesis import given, settings
from strategies import halfspace_contexts, local_contexts

import ctxverify as cv

more = settings(max_examples=2 * settings().max_examples)


def compute_scores(predictor, supports, tables):
    rows = map(oracles.compute_psi, supports, tables, strict=False)
    return [sum(predictor.weights[members] * value for members, value in row.items()) for row in rows]


@given(local_contexts(max_bits=5))
def test_features_match_their_definition(case):
    n_bits, supports, tables, _ = case
    features = cv.LocalContext(*case).features
    expected = list(map(oracles.compute_psi, supports, tables, strict=False))
    rows = features.matrix.to_array().tolist()
    assert [
        {T: Fraction(a, features.scale) for T, a in zip(features.sets, row, strict=True) if a} for row in rows
    ] == expected
    assert list(map(cv.psi, supports, tables, strict=False)) == expected
    w = [bit % 2 for bit in range(n_bits)]
    phi = cv.phi(w, n_bits)
    for support, table, row in zip(supports, tables, expected, strict=True):
        assert sum(phi[T] * value for T, value in row.items()) == oracles.compute_local_label(support, table, w)


@more
@given(local_contexts())
def test_lin_agrees_with_z3(case):
    _, supports, tables, y = case
    fit = cv.learn(cv.LocalContext(*case))
    assert (fit.status == "consistent") == oracles.are_equations_solvable(supports, tables, y)
    assert cv.check(fit.certificate).valid
    if fit.predictor:
        assert compute_scores(fit.predictor, supports, tables) == y == fit.predictor.predict(supports, tables).tolist()
    else:
        assert not oracles.are_equations_solvable(*([part[i] for i in fit.core] for part in (supports, tables, y)))


@more
@given(local_contexts())
def test_l1_agrees_with_z3_and_brute_force(case):
    _, supports, tables, y = case
    fit = cv.learn(cv.LocalContext(*case), "l1")
    z = compute_scores(fit.predictor, supports, tables)
    assert (
        fit.loss
        == oracles.find_least_l1_loss(supports, tables, y)
        == sum(abs(a - b) for a, b in zip(z, y, strict=True))
    )
    assert fit.errors == [i for i, label in enumerate(y) if (z[i] >= fit.predictor.threshold) != label]
    assert len(fit.errors) <= fit.loss <= oracles.count_fewest_errors(*case)
    assert cv.check(fit.certificate).valid


@pytest.mark.parametrize("kind", ["tables", "clauses", "parities", "majorities"])
@pytest.mark.parametrize(("m", "eta"), [(150, 0), (1500, 0), (150, 0.3), (600, 0.3), (6000, 0.1)])
def test_sampled_contexts(kind, m, eta):
    episode = cv.sample_episode("local", 9, m, 3, eta, kind=kind, seed=m)
    context = episode.context
    clean = [
        oracles.compute_local_label(*example, episode.task)
        for example in zip(context.supports, context.tables, strict=True)
    ]
    flipped = int((context.y != clean).sum())
    assert abs(flipped - eta * m) <= 4 * (eta * m) ** 0.5
    lin, l1 = cv.learn(context, "lin"), cv.learn(context, "l1")
    assert (lin.status == "consistent") == (l1.loss == 0)
    assert l1.loss <= flipped
    assert cv.check(lin.certificate).valid
    assert cv.check(l1.certificate).valid


@given(halfspace_contexts(families=("bp", "ld")))
def test_local_form_of_a_halfspace_context(case):
    family, n, x, y = case
    local = cv.to_local(cv.HalfspaceContext(x, y, family, n=n))
    for w in product((0, 1), repeat=n):
        sigma = [(-1) ** bit for bit in w]
        labels = [
            oracles.compute_local_label(*example, w) for example in zip(local.supports, local.tables, strict=True)
        ]
        assert labels == [oracles.compute_task_label(family, row, sigma) for row in x]


def test_features_have_only_the_sets_that_occur():
    context = cv.sample_episode("local", 1000, 10_000, 3, seed=0).context
    tracemalloc.start()
    fit = cv.learn(context)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.status == "consistent"
    assert peak < 200 << 20


@pytest.mark.parametrize(
    ("support", "table", "message"),
    [
        ([0, 1], "010", "a table on 2 bits has 4 entries, not 3"),
        ([1, 1], "0101", "bit 1 is repeated"),
        ([70], "01", "70 is not one of the 70 bits"),
        ([-1], "01", "-1 is not one"),
        ([0.5], "01", "0.5 is not one"),
        ([0], "0x", "only 0 and 1"),
        ([0], [0, 2], "0s and 1s"),
        (list(range(60)), lambda *bits: 1, "past the limit of κ = 16"),
    ],
)
def test_invalid_example_is_located(support, table, message):
    with pytest.raises(cv.InputError, match=f"example 1: .*{message}"):
        cv.LocalContext(70, [[0], support], ["01", table], [0, 1])


@pytest.mark.parametrize("kind", ["tables", "clauses"])
def test_one_wrong_label_among_many_examples_is_found(kind):
    context = cv.sample_episode("local", 8, 4000, kind=kind, seed=3).context
    assert cv.check(cv.learn(context).certificate).valid
    y = context.y.copy()
    y[1234] ^= 1
    noisy = cv.LocalContext(8, context.supports, context.tables, y)
    fit, best = cv.learn(noisy), cv.learn(noisy, "l1")
    assert 1234 in fit.core and cv.check(fit.certificate).valid
    assert (best.errors, best.loss) == ([1234], 1) and cv.check(best.certificate).valid
