"""Real-valued contexts get checked answers without the slow exact simplex method."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
from flint import fmpq

import ctxverify as cv
from ctxverify.linalg.inputs import as_matrix, as_vector
from ctxverify.lp import farkas, inequalities, max_norm
from ctxverify.numeric import interior_point, near_dependence


def append_rounded_sums(x):
    return np.c_[x, x[:, :3] + x[:, 3:6]]


def sample_sparse_proportions(rng):
    counts = rng.integers(1, 10**6, (1200, 70)) * (rng.random((1200, 70)) < 0.03)
    counts[:, :2] += rng.integers(1, 10**6, (1200, 2))  # so that no two rows are equal
    return scipy.sparse.csr_array(counts / counts.sum(axis=1, keepdims=True))


DEPENDENT_INPUTS = {
    "rounded sums": lambda rng: append_rounded_sums(rng.standard_normal((300, 42))),
    "float32 sums": lambda rng: append_rounded_sums(rng.standard_normal((200, 8)).astype(np.float32)),
    "decimal sums": lambda rng: append_rounded_sums(rng.standard_normal((150, 8))).astype(str).tolist(),
    "proportions": lambda rng: rng.dirichlet(np.ones(12), 200),
    "sparse proportions": sample_sparse_proportions,
    "low rank": lambda rng: rng.standard_normal((200, 3)) @ rng.standard_normal((3, 15)),
    "powers": lambda rng: np.vander(rng.random(200), 12),
    "one-hot": lambda rng: np.c_[rng.standard_normal((200, 4)), np.eye(5)[rng.integers(0, 5, 200)]],
    "exact thirds": lambda rng: rng.integers(-999, 999, (200, 4)) @ np.c_[3 * np.eye(4, dtype=int), [1, 1, 0, 1]],
}


@pytest.fixture
def forbid_simplex(monkeypatch):
    for module in (farkas, inequalities, max_norm):
        monkeypatch.delattr(module, "solve_program")


@pytest.mark.usefixtures("forbid_simplex")
@pytest.mark.parametrize("name", DEPENDENT_INPUTS)
def test_random_labels_on_dependent_columns_are_refuted(name):
    rng = np.random.default_rng(0)
    x = DEPENDENT_INPUTS[name](rng)
    context = cv.HalfspaceContext(x, rng.integers(0, 2, np.shape(x)[0]), "affine")
    fit = cv.learn(context)
    assert fit.status == "unrealizable" and len(fit.core) <= context.n + 2
    assert cv.check(fit.certificate, context).valid


@pytest.mark.usefixtures("forbid_simplex")
def test_labels_that_depend_on_rounding_error_are_learned():
    a, b = np.random.default_rng(0).standard_normal((2, 200))
    labels = [Fraction(p + q) > Fraction(p) + Fraction(q) for p, q in zip(a, b, strict=True)]
    fit = cv.learn(cv.HalfspaceContext(np.c_[a, b, a + b], labels, "affine"))
    assert fit.status == "consistent" and cv.check(fit.certificate).valid


def test_wrong_dependence_does_not_change_the_verdict(monkeypatch):
    rng = np.random.default_rng(0)
    context = cv.sample_episode("affine", 4, 40, eta=0.3, seed=0).context

    def invent_dependence(matrix, _):
        return near_dependence.NearDependence(np.array([0]), rng.integers(-1, 2, (matrix.shape[1], 1)).astype(float))

    monkeypatch.setattr(near_dependence, "find_near_dependence", invent_dependence)
    fit = cv.learn(context)
    assert fit.status == "unrealizable" and cv.check(fit.certificate).valid


def sample_max_norm_problem(shape):
    rng = np.random.default_rng(0)
    entries = rng.integers(-9, 10, shape)
    return as_matrix(entries, "A"), as_vector(
        rng.integers(1, 30, shape[0]) - entries @ rng.integers(-3, 4, shape[1]), "s"
    )


@pytest.mark.parametrize("shape", [(250, 25), (30, 200)])
def test_interior_point_norm_is_within_tolerance_of_simplex(shape, monkeypatch):
    matrix, slacks = sample_max_norm_problem(shape)
    optimum, tolerance = max_norm._solve_by_simplex(matrix, slacks).norm_max(), fmpq(1, 2**22)
    monkeypatch.delattr(max_norm, "solve_program")
    point = max_norm.minimize_max_norm(matrix, slacks, tolerance)
    assert optimum <= point.norm_max() <= optimum * (1 + tolerance)
    assert min(matrix.data.astype(object) @ point.to_fractions() + slacks.to_fractions()) >= 0


@pytest.mark.parametrize("fault", ["infeasible", "not optimal"])
def test_wrong_interior_point_candidate_is_rejected(fault, monkeypatch):
    matrix, slacks = sample_max_norm_problem((250, 25))
    iterate_near_optima = interior_point.iterate_near_optima

    def propose_wrong_candidate(floats, float_slacks, gap):
        point, multipliers = next(iterate_near_optima(floats, float_slacks - 0.001 * (fault == "not optimal"), gap))
        yield interior_point.Candidate(point * (0.99 if fault == "infeasible" else 1), multipliers)

    monkeypatch.setattr(interior_point, "iterate_near_optima", propose_wrong_candidate)
    point = max_norm.minimize_max_norm(matrix, slacks, fmpq(1, 2**22))
    assert point.norm_max() == max_norm._solve_by_simplex(matrix, slacks).norm_max()


@pytest.mark.usefixtures("forbid_simplex")
@pytest.mark.parametrize("dtype", ["float32", "exact"])
def test_large_repair_is_consistent_and_no_farther_than_the_task(dtype):
    rng = np.random.default_rng(0)
    x, task = rng.standard_normal((400, 60)).astype(np.float32), rng.standard_normal(60)
    context = cv.HalfspaceContext(x, x @ task > 0, "affine")
    fit = cv.repair(context, task + rng.uniform(-0.5, 0.5, 60), dtype=dtype)
    assert 0 < fit.distance < 0.5 and cv.check(fit.certificate).valid


@pytest.mark.parametrize("learner", ["lin", "l1"])
def test_dense_bp_is_solved_if_small_and_refused_if_large(learner):
    fit = cv.learn(cv.sample_episode("bp", 9, 20, seed=0).context, learner)
    assert not fit.errors and cv.check(fit.certificate).valid
    with pytest.raises(cv.InputError, match=rf"learner='{learner}' expands.*m=500.*Use learner 'lp'"):
        cv.learn(cv.sample_episode("bp", 16, 500, seed=0).context, learner)
