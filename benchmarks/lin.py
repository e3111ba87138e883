"""Learner lin, from arrays to a certificate, in seconds. Target: 2x the faster peer in the geometric mean.

The peers are QSopt_ex and sympy's sparse DomainMatrix.rref, both given Ψ ready made with large sets first.
"""

from multiprocessing import Pool, TimeoutError
from typing import Any

from sympy import QQ
from sympy.polys.matrices import DomainMatrix

import ctxverify as cv
from benchmarks import peers
from benchmarks.l1 import order_large_sets_first
from benchmarks.measure import (
    AtLeast,
    measure_time,
    print_header,
    print_row,
    print_summary,
    require_valid_certificate,
    sample_local_arrays,
)
from ctxverify.linalg.matrix import build_column, hstack
from ctxverify.linalg.vector import Vector
from ctxverify.lp.problem import Bounds, LinearProgram

SYMPY_TIMEOUT_SECONDS = 15
WORKLOADS = [(30, 3, 6_000), (50, 3, 30_000), (14, 4, 2_000)]
OTHER_WORKLOADS = [
    (30, 3, 6_000, 0, "clauses"),
    (30, 3, 6_000, 0, "parities"),
    (30, 3, 6_000, 0.3, "tables"),
    (30, 3, 4_500, 0, "tables"),
    (14, 4, 1_500, 0, "tables"),
    (1_000, 3, 10_000, 0, "tables"),
    (30, 3, 60_000, 0, "tables"),
    (50, 3, 300_000, 0, "tables"),
    (14, 4, 20_000, 0, "tables"),
]


def measure_peers(context: Any, fit: cv.Fit) -> tuple[float | None, float]:
    psi, y = order_large_sets_first(context), Vector.from_array(context.y) * context.features.scale
    bounds = Bounds.concatenate(Bounds.from_infinity(psi.shape[1]), Bounds.from_values(y))
    program = LinearProgram(Vector.zeros(psi.shape[1]), psi, bounds, bounds)
    qsopt = peers.time_fastest_solver([program], "optimal" if fit.predictor else "infeasible", ["QSopt_ex"])
    table = hstack(psi, build_column(y))
    rows = {i: {j: int(v) for j, v in r.items()} for i, r in enumerate(table.to_sparse().to_row_mappings()) if r}
    with Pool(1) as pool:  # so that it can be stopped
        try:
            return qsopt, pool.apply_async(time_rref, (rows, table.shape)).get(SYMPY_TIMEOUT_SECONDS + 2)
        except TimeoutError:
            return qsopt, AtLeast(SYMPY_TIMEOUT_SECONDS)


def time_rref(rows: dict[int, dict[int, int]], shape: tuple[int, int]) -> float:
    matrix = DomainMatrix({i: {j: QQ(value) for j, value in row.items()} for i, row in rows.items()}, shape, QQ)
    return measure_time(lambda: matrix.rref(method="GJ"))[0]


def measure_workload(workload: tuple[Any, ...], with_peers: bool) -> tuple[float, float, float]:
    arrays = sample_local_arrays(*workload)
    learn_time, fit = measure_time(lambda: cv.learn(cv.LocalContext(*arrays)))
    checked_time, _ = measure_time(lambda: require_valid_certificate(cv.learn(cv.LocalContext(*arrays))))
    qsopt, sympy = measure_peers(cv.LocalContext(*arrays), fit) if with_peers else (None, None)
    print_row(workload, fit.status, learn_time, checked_time, qsopt or "not run", sympy or "not run")
    return learn_time, checked_time, min(filter(None, (qsopt, sympy)), default=0)


def main() -> None:
    print_header("(N, κ, m, η)", "Verdict", "learn", "With the checker", "QSopt_ex", "sympy")
    times = [measure_workload(workload, with_peers=True) for workload in WORKLOADS]
    for workload in OTHER_WORKLOADS:
        measure_workload(workload, with_peers=False)
    print_summary(
        "First three, peer over learn with the checker", (peer / checked_time for _, checked_time, peer in times)
    )
    print_summary("First three, peer over learn", (peer / learn_time for learn_time, _, peer in times))
