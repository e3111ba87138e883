"""Learner l1, from arrays to a certificate, in seconds. Targets: 5x the exact peer in the geometric mean, none slower.

Each peer gets the quicker of the dual and the primal, with large sets first. HiGHS gets the dual.
"""

from typing import Any

import numpy as np
from scipy.optimize import linprog

import ctxverify as cv
from benchmarks import peers
from benchmarks.measure import (
    measure_time,
    print_header,
    print_row,
    print_summary,
    require_valid_certificate,
    sample_local_arrays,
)
from ctxverify.linalg.matrix import Matrix, Sparse, hstack
from ctxverify.linalg.vector import Vector
from ctxverify.lp.problem import Bounds, LinearProgram

WORKLOADS = [(16, 3, 3_000, 0.1), (20, 3, 8_000, 0.1), (30, 2, 8_000, 0.1), (12, 4, 4_000, 0.1)]
OTHER_WORKLOADS = [
    (16, 3, 3_000, 0.1, "clauses"),
    (16, 3, 3_000, 0.1, "parities"),
    (16, 3, 3_000, 0.3, "tables"),
    (16, 3, 750, 0.1, "tables"),
    (12, 4, 900, 0.1, "tables"),
    (16, 3, 30_000, 0.1, "tables"),
    (20, 3, 80_000, 0.1, "tables"),
    (30, 2, 80_000, 0.1, "tables"),
    (12, 4, 40_000, 0.1, "tables"),
]


def order_large_sets_first(context: Any) -> Matrix:
    return context.features.matrix.take_columns(np.arange(context.features.matrix.shape[1])[::-1])


def build_formulations(context: Any) -> list[LinearProgram]:
    psi, y = order_large_sets_first(context), Vector.from_array(context.y)
    m, d = psi.shape
    dual = LinearProgram(
        -y,
        psi.transposed,
        *(Bounds.concatenate(Bounds.from_constant(e, m), Bounds.from_constant(0, d)) for e in (-1, 1)),
    )
    table = hstack(psi, Sparse.identity(m), Sparse.identity(m).scale_rows(np.full(m, -1)))
    lower = Bounds.concatenate(Bounds.from_infinity(d), Bounds.from_constant(0, 2 * m), Bounds.from_values(y))
    upper = Bounds.concatenate(Bounds.from_infinity(d + 2 * m), Bounds.from_values(y))
    return [dual, LinearProgram(Vector.from_array(np.repeat([0, 1], [d, 2 * m])), table, lower, upper)]


def measure_workload(workload: tuple[Any, ...], with_peers: bool) -> tuple[float, float, float | None]:
    arrays = sample_local_arrays(*workload)
    learn_time, fit = measure_time(lambda: cv.learn(cv.LocalContext(*arrays), "l1"))
    checked_time, _ = measure_time(lambda: require_valid_certificate(cv.learn(cv.LocalContext(*arrays), "l1")))
    context = cv.LocalContext(*arrays)
    psi, options = context.features.matrix.transposed.to_floats(), {"time_limit": peers.TIMEOUT_SECONDS}
    highs_time, _ = measure_time(
        lambda: linprog(-context.y, None, None, psi, np.zeros(psi.shape[0]), (-1, 1), options=options)
    )
    peer = peers.time_fastest_solver(build_formulations(context), "optimal") if with_peers else None
    digits = len(str(fit.loss.denominator))
    print_row(
        workload, digits, learn_time, checked_time, highs_time, peer or "not run", peer / checked_time if peer else ""
    )
    return learn_time, checked_time, peer


def main() -> None:
    names = "(N, κ, m, η)", "Digits in the denominator", "learn", "With the checker", "HiGHS, inexact", "Exact peer"
    print_header(*names, "Ratio")
    times = [measure_workload(workload, with_peers=True) for workload in WORKLOADS]
    for workload in OTHER_WORKLOADS:
        measure_workload(workload, with_peers=workload[2] < 10_000)
    print_summary(
        "First four, exact peer over learn with the checker", (p and p / checked_time for _, checked_time, p in times)
    )
    print_summary("First four, exact peer over learn", (p and p / learn_time for learn_time, _, p in times))
