from fractions import Fraction

import numpy as np
import oracles
import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from strategies import halfspace_contexts, local_contexts, rationals, vectors

import ctxverify as cv


def assert_distance_is_near_optimal(case, old, threshold, strict):
    family, n, x, y = case
    predictor = cv.HalfspacePredictor(old[:n], family, bias=old[n], threshold=threshold, strict=strict)
    fit = cv.repair(cv.HalfspaceContext(x, y, family, n=n), predictor, dtype="exact")
    assert cv.check(fit.certificate).valid
    v, t = oracles.create_variables(n + 1), z3.Real("t")
    fixed = [] if family == "affine" else [v[n] == oracles.to_z3_real(old[n])]
    scores = [
        oracles.build_linear_form([*row, 1], v) + oracles.to_z3_real(oracles.compute_offset(family, row) - threshold)
        for row in x
    ]
    labelled = list(zip(scores, map(bool, y), strict=True))
    exists = oracles.is_satisfiable(fixed + [(s > 0 if strict else s >= 0) == label for s, label in labelled])
    assert (fit.status == "consistent") == exists
    if exists:
        near = [
            z3.And(w - oracles.to_z3_real(a) <= t, oracles.to_z3_real(a) - w <= t) for w, a in zip(v, old, strict=True)
        ]
        infimum = oracles.find_optimum(t, fixed + near + [s >= 0 if label else s <= 0 for s, label in labelled])
        new = [*fit.predictor.weights, fit.predictor.bias]
        assert fit.distance == max(abs(a - b) for a, b in zip(new, old, strict=True))
        assert infimum <= fit.distance <= (infimum * (1 + Fraction(1, 2**20)) or Fraction(1, 2**60))


@settings(max_examples=2 * settings().max_examples)
@given(halfspace_contexts(), st.data(), st.booleans())
def test_distance_is_within_tolerance_of_the_infimum(case, data, strict):
    assert_distance_is_near_optimal(case, data.draw(vectors(case[1] + 1)), data.draw(st.just(0) | rationals), strict)


@pytest.mark.parametrize("size", [Fraction(1, 10**400), 1, 10**400], ids=["tiny", "normal", "huge"])
@pytest.mark.parametrize("family", ["bp", "ld", "affine"])
def test_tall_context_is_repaired_when_weights_overflow_or_underflow_float64(family, size):
    context = cv.sample_episode(family, 4, 60, seed=3).context
    case = family, 4, np.array(context.x).tolist(), context.y.tolist()
    assert_distance_is_near_optimal(case, [size * k for k in (3, -1, 2, -5)] + [0], 0, strict=False)


@given(local_contexts())
def test_local_repair_is_consistent_iff_feasible(case):
    _, supports, tables, y = case
    fit = cv.repair(cv.LocalContext(*case), {(): "1/3"})
    pairs = zip(oracles.compute_local_scores(supports, tables), y, strict=True)
    assert (fit.status == "consistent") == oracles.is_satisfiable([(2 * z >= 1) == bool(label) for z, label in pairs])
    assert cv.check(fit.certificate).valid


@pytest.mark.parametrize("episode", [("bp", 30, 150, 30), ("ld", 40, 300, 3), ("bp", 20, 200, 4)])
def test_repair_of_a_float_lp_solution_is_small_and_idempotent(episode):
    context = cv.sample_episode(*episode, seed=4).context
    matrix, rhs = context.build_inequalities()
    fit = cv.repair(context, linprog(np.zeros(context.n), -matrix.to_floats(), -rhs, bounds=(None, None)).x)
    assert fit.distance < 1e-9
    again = cv.repair(context, fit.predictor)
    assert (again.distance, again.predictor) == (0, fit.predictor)
