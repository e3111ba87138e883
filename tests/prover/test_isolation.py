"""Time limits, threads and the z3 worker process."""

import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy
from sympy import exp, log

import ctxverify as cv
from ctxverify.prover.smt import solver

x, y = sympy.symbols("x y")
# True, as sums of squares, but far beyond cylindrical algebraic decomposition.
UNKNOWNS = sympy.symbols("u:9")
HARD_POLYNOMIAL = sympy.expand(
    sum((a * b * c - a - 2 * b + c**2 - 1) ** 2 for a, b, c in zip(UNKNOWNS, UNKNOWNS[1:], UNKNOWNS[2:], strict=False))
)


@pytest.fixture
def workers(monkeypatch):
    """The z3 workers that the test starts."""
    solver.stop_idle_workers()
    started, create_worker = [], solver._Worker

    def record_worker():
        started.append(create_worker())
        return started[-1]

    monkeypatch.setattr(solver, "_Worker", record_worker)
    return started


def test_time_limit_stops_z3_and_leaves_no_process(workers, monkeypatch):
    monkeypatch.setattr(solver, "_CPU_SECONDS_PER_RESOURCE", math.inf)
    run_engine = solver.SmtSolver._run_engine
    monkeypatch.setattr(solver.SmtSolver, "_run_engine", lambda *arguments: run_engine(*arguments[:-1], 2**31))
    result = cv.prove(HARD_POLYNOMIAL >= 0, time_limit=1)
    assert result.status == "undecided" and "time limit" in result.reason
    assert all(worker.process.poll() is not None for worker in workers)


def test_enclosing_time_limit_applies():
    with cv.time_limit(0):
        assert "time limit" in cv.prove(x <= x**2 + 1, time_limit=None).reason


def test_worker_is_reused_and_replaced_after_it_dies(workers):
    claim = 2 * x * y <= x**2 + 2 * y**2
    assert cv.prove(claim, time_limit=None) and cv.prove(claim, time_limit=None)
    [worker] = workers
    worker.process.kill()
    worker.process.wait()
    assert cv.prove(claim, time_limit=None)
    assert len(workers) == 2


def test_worker_exits_when_its_parent_closes_the_pipe():
    worker = solver._Worker()
    worker.process.stdin.close()
    assert worker.process.wait(timeout=120) == 0
    worker.close_pipes()


def test_threads_give_the_same_results_as_sequential_calls(workers):
    claims = [log(1 + x**2) <= x**2, exp(x) >= 1 + x + x**2, x * y <= x**2 + y**2, exp(x) > x]

    def describe_result(claim):
        return str(cv.prove(claim, time_limit=None))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(describe_result, claims)) == list(map(describe_result, claims))
    solver.stop_idle_workers()
    assert all(worker.process.poll() is not None for worker in workers)


def test_importing_the_package_does_not_load_the_prover():
    code = "import sys, ctxverify; sys.exit('sympy' in sys.modules or 'z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "claim",
    [
        (1 + x + y) ** 10**9 >= x,
        sympy.Le(sympy.Pow(3, 10**12, evaluate=False), x, evaluate=False),
        sympy.Le(sympy.factorial(10**9, evaluate=False), x, evaluate=False),
        x ** sympy.Rational(1, 10**30) <= x**2 + sympy.Rational(10**5000 + 1, 10**5000),
    ],
    ids=["power", "constant", "factorial", "root"],
)
def test_huge_constants_end_without_an_exception(claim):
    assert cv.prove(claim, [x > 0, y > 0], time_limit=0.3).status in ("proved", "refuted", "undecided")
