import signal
import threading
from fractions import Fraction
from unittest import mock

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import extreme_numbers, linear_programs, vectors

import ctxverify as cv
from ctxverify.lp import simplex
from ctxverify.numeric import highs, worker_thread

FREE, POSITIVE = (None, None), (0, None)
NUMERICALLY_HARD_PROGRAMS = {
    "tiny coefficient": ([1, 0], [], [], [[1, Fraction(-1, 10**13)]], [2], [POSITIVE, (10**14, None)]),
    "infeasible by 1e-15": ([1], [[1], [-1]], [1, -1 - Fraction(1, 10**15)], [], [], [POSITIVE]),
    "feasible by 1e-15": ([-1], [[1], [-1]], [1, -1 + Fraction(1, 10**15)], [], [], [POSITIVE]),
    "beyond doubles": ([-1, -1], [[10**400, 1], [Fraction(1, 10**400), 0]], [10**401, 1], [], [], [POSITIVE] * 2),
    "huge bound": ([-1], [], [], [], [], [(0, 10**30)]),
    "crossed bounds": ([0, 1], [[1, 1]], [5], [], [], [FREE, (2, 1)]),
    "empty row": ([1], [[0]], [-1], [], [], [FREE]),
    "no rows": ([1, -1], [], [], [], [], [POSITIVE] * 2),
    "infeasible with an improving ray": ([-1, 0], [[0, 1], [0, -1]], [0, -1], [], [], [FREE] * 2),
    "repeated equations": ([1, 2], [], [], [[1, 1], [2, 2], [3, 3]], [1, 2, 3], [POSITIVE] * 2),
    "Hilbert": (
        [1] * 11,
        [],
        [],
        [[Fraction(1, i + j + 1) for j in range(11)] for i in range(11)],
        [1] * 11,
        [FREE] * 11,
    ),
    "Klee-Minty": (
        [-(2 ** (5 - j)) for j in range(6)],
        [[2 ** (i - j + 1) if j < i else int(i == j) for j in range(6)] for i in range(6)],
        [5 ** (i + 1) for i in range(6)],
        [],
        [],
        [POSITIVE] * 6,
    ),
    # Kuhn's example, on which the steepest-cost rule can cycle.
    "cycling": (
        [-2, -3, 1, 12],
        [[-2, -9, 1, 9], [Fraction(1, 3), 1, Fraction(-1, 3), -2], [2, 3, -1, -12]],
        [0, 0, 2],
        [],
        [],
        [POSITIVE] * 4,
    ),
}


def assert_solved(program):
    result, expected = cv.linprog(*program, time_limit=20), oracles.find_lp_optimum(*program)
    assert (result.fun if result.status == "optimal" else result.status) == expected
    assert cv.check(result.certificate).valid


def patch_suggested_basis(basis):
    return mock.patch.object(highs, "suggest_bases", lambda *_, **__: [basis] if basis else [])


@given(linear_programs() | linear_programs(extreme_numbers))
def test_agrees_with_z3(program):
    assert_solved(program)


@given(linear_programs(), st.sampled_from([-1, 30]))
def test_result_is_correct_without_initial_basis(program, degenerate_pivot_limit):
    with (
        patch_suggested_basis(None),
        mock.patch.object(simplex, "_DEGENERATE_PIVOTS_BEFORE_BLAND", degenerate_pivot_limit),
    ):
        assert_solved(program)


@given(linear_programs(), st.data())
def test_result_is_correct_from_any_initial_basis(program, data):
    size = len(program[0]) + len(program[1]) + len(program[3])
    statuses = data.draw(vectors(size, st.integers(0, 3)))
    with patch_suggested_basis(
        highs.Basis(np.array(statuses, dtype=np.int8), data.draw(st.none() | st.integers(-1, size)))
    ):
        assert_solved(program)


@pytest.mark.parametrize("name", NUMERICALLY_HARD_PROGRAMS)
def test_numerically_hard_program_matches_z3(name):
    assert_solved(NUMERICALLY_HARD_PROGRAMS[name])
    with patch_suggested_basis(None):
        assert_solved(NUMERICALLY_HARD_PROGRAMS[name])


def test_large_basis_is_solved_by_iterative_refinement():
    rng = np.random.default_rng(0)
    A, x = rng.integers(-9, 10, (50, 50)), rng.integers(1, 9, 50)
    # Every row is tight at x, and the cost is a positive combination of the rows.
    cost = -rng.integers(1, 9, 50) @ A
    result = cv.linprog(cost, 7 * A, A @ x, bounds=FREE)
    assert result.x == tuple(Fraction(value, 7) for value in x.tolist())
    assert cv.check(result.certificate).valid


def test_dual_has_scipys_signs():
    from scipy.optimize import linprog

    program = {
        "c": [-1, -2, 1],
        "A_ub": [[1, 1, 0]],
        "b_ub": [4],
        "A_eq": [[0, 1, -2]],
        "b_eq": [1],
        "bounds": (0, np.inf),
    }
    inexact = linprog(**program)
    assert list(cv.linprog(**program).dual) == [*inexact.ineqlin.marginals, *inexact.eqlin.marginals]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"A_ub": [[1, 2, 3]], "b_ub": [1]}, "3 columns, but 2"),
        ({"A_ub": [[1, 2]]}, "b_ub has 0 entries"),
        ({"A_eq": [{2: 1}], "b_eq": [1]}, "only 2 columns"),
        ({"bounds": [(0, 1)] * 3}, "each of the 2 variables"),
        ({"bounds": (np.inf, None)}, "not a finite number"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, message):
    with pytest.raises(cv.InputError, match=message):
        cv.linprog([1, 1], **arguments)


@pytest.mark.parametrize("solver", ["Ipm", "Simplex"])
def test_ctrl_c_inside_highs_is_not_lost(solver, monkeypatch):
    m = n = 150
    data = np.random.default_rng(0).random(m * n)
    rows = np.arange(m + 1) * n, np.tile(np.arange(n), m), data
    model = highs.Model(-np.ones(n), rows, np.zeros(n + m), np.ones(n + m), solver=solver.lower())
    has_signalled = threading.Event()

    def interrupt_and_wait_for_cancellation(_):
        if not has_signalled.is_set():
            has_signalled.set()
            signal.raise_signal(signal.SIGINT)
            model.cancelled.wait(timeout=60)

    getattr(model.highs, f"cb{solver}Interrupt").subscribe(interrupt_and_wait_for_cancellation)
    monkeypatch.setattr(worker_thread, "_CANCEL_TIMEOUT_SECONDS", 60)
    previous_handler = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # a background job starts out ignoring it
    try:
        with pytest.raises(KeyboardInterrupt):
            model.run()
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert model.get_status() == "kInterrupt"


def test_slack_con_and_message_follow_the_status():
    optimal = cv.linprog([-1, -1], [[3, 0], [1, 1]], [1, 5], [[0, 7]], [2])
    assert (optimal.slack, optimal.con) == ((0, 5 - Fraction(1, 3) - Fraction(2, 7)), (0,))
    unbounded = cv.linprog([-1, 0], [[0, 1]], [3])
    assert (unbounded.slack, unbounded.con) == ((3 - unbounded.x[1],), ())
    infeasible = cv.linprog([1], [[1]], [-1])
    assert infeasible.slack is infeasible.con is None
    assert "optimum" in optimal.message and "unbounded" in unbounded.message and "infeasible" in infeasible.message
