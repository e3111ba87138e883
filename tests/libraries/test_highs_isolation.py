"""ctxverify and the application share highspy, and a HiGHS error never passes for a suggestion."""

import signal
import subprocess
import sys
from fractions import Fraction
from threading import Event

import highspy
import numpy as np
import pytest

import ctxverify as cv
from ctxverify.numeric import highs, worker_thread
from ctxverify.numeric.worker_thread import call_on_worker_thread, has_abandoned_calls

PRELUDE = """
import highspy
import ctxverify as cv
from ctxverify.numeric import highs, incremental_lp

def reject_fallback(error):
    raise error

highs.log_fallback = incremental_lp.log_fallback = reject_fallback

def solve_with_ctxverify():
    assert cv.linprog([-1, -2], [[1, 3], [2, 1]], [5, 4]).fun * 5 == -19
    assert cv.linprog([1, 1], [[1, 1], [-1, -1]], [1, -2]).status == "infeasible"
    context = cv.HalfspaceContext([[0], [2], [3]], [0, 1, 1], "affine")
    assert cv.grade(context, [1, 1, 1]).outcomes == [["open", "open", "right"]]

def solve_with_highspy(thread_count, callback=None):
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("threads", thread_count)
    solver.setOptionValue("presolve", "off")
    items = [solver.addBinary() for _ in range(12)]
    solver.addConstr(sum((7 * index % 11 + 3) * item for index, item in enumerate(items)) <= 31)
    if callback:
        solver.cbMipImprovingSolution.subscribe(callback)
    status = solver.maximize(sum((5 * index % 13 + 2) * item for index, item in enumerate(items)))
    assert status == highspy.HighsStatus.kOk
"""


@pytest.mark.parametrize(
    "program",
    [
        "solve_with_ctxverify(); solve_with_highspy(3); solve_with_ctxverify(); solve_with_highspy(3)",
        "calls = []; solve_with_highspy(1, lambda _: calls.append(solve_with_ctxverify())); assert calls",
    ],
    ids=["alternating", "in a callback"],
)
def test_application_solves_and_ctxverify_solves_both_succeed(program):
    result = subprocess.run([sys.executable, "-c", PRELUDE + program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def return_error(*_):
    return highspy.HighsStatus.kError


@pytest.mark.parametrize("method", ["setOptionValue", "passModel", "run"])
def test_linprog_reports_highs_error_and_stays_exact(method, monkeypatch, caplog):
    monkeypatch.setattr(highspy.Highs, method, return_error)
    assert cv.linprog([-1, -2], [[1, 3], [2, 1]], [5, 4]).fun == Fraction(-19, 5)
    assert f"kError from {method}" in caplog.text


@pytest.mark.parametrize("method", ["run", "addRow", "changeCoeff", "changeRowBounds"])
def test_grade_recovers_from_highs_error(method, monkeypatch, caplog):
    x = np.random.default_rng(0).integers(-9, 10, (40, 2))
    context = cv.HalfspaceContext(x, x @ [2, -1] > 0, "affine")
    expected = cv.grade(context, context.y).outcomes
    original, calls = getattr(highspy.Highs, method), []

    def fail_tenth_call(*arguments):
        calls.append(method)
        return return_error() if len(calls) == 10 else original(*arguments)

    monkeypatch.setattr(highspy.Highs, method, fail_tenth_call)
    assert cv.grade(context, context.y).outcomes == expected
    assert f"kError from {method}" in caplog.text


def test_unknown_option_raises():
    no_rows = np.zeros(1, dtype=int), np.zeros(0, dtype=int), np.zeros(0)
    with pytest.raises(highs.HighsError, match="no_such_option"):
        highs.Model(np.ones(1), no_rows, np.zeros(1), np.ones(1), no_such_option=1)


def test_sigint_delivered_to_worker_thread_cancels_call(monkeypatch):
    monkeypatch.setattr(worker_thread, "_CANCEL_TIMEOUT_SECONDS", 60)
    cancelled, observations = Event(), []

    def wait_for_cancellation():
        signal.raise_signal(signal.SIGINT)
        observations.append(cancelled.wait(timeout=60))

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            call_on_worker_thread(wait_for_cancellation, cancel=cancelled.set)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert observations == [True]


def test_time_limit_abandons_call_that_cannot_be_cancelled():
    released, finished = Event(), Event()
    with cv.time_limit(0), pytest.raises(cv.Undecided):
        call_on_worker_thread(lambda: (released.wait(timeout=60), finished.set()))
    assert has_abandoned_calls() and not finished.is_set()
    released.set()
    assert finished.wait(timeout=60)
