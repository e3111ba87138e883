"""Learner lp, seconds from arrays to a certificate. Targets: 60x the exact peer (geometric mean), none under 5x.

Each peer, and HiGHS through scipy, gets the quicker of two forms: free weights, or weights in [-1, 1].
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.optimize import linprog

import ctxverify as cv
from benchmarks import peers
from benchmarks.measure import (
    SEED,
    AtLeast,
    measure_command,
    measure_time,
    print_header,
    print_row,
    print_summary,
    require_valid_certificate,
)
from ctxverify.linalg.vector import Vector
from ctxverify.lp.problem import Bounds, LinearProgram

WORKLOADS = [
    ("bp", 200, 2_000, 200, 0),
    ("bp", 200, 2_000, 200, 0.02),
    ("bp", 200, 500, 200, 0),
    ("bp", 200, 440, 200, 0.5),
    ("bp", 500, 5_000, 7, 0),
    ("bp", 500, 5_000, 7, 0.02),
    ("ld", 1_000, 10_000, 3, 0),
    ("ld", 1_000, 10_000, 3, 0.03),
    ("ld", 1_000, 5_000, 3, 0),
]


def measure_exact_peer(context: Any, fit: cv.Fit) -> float | None:
    matrix, rhs = context.build_inequalities()
    rows, n = Bounds.from_values(Vector.from_array(rhs)), matrix.shape[1]
    bounds_forms = [(Bounds.from_infinity(n), Bounds.from_infinity(n))]
    if context.family != "affine" and _is_box_equivalent(context, fit):
        bounds_forms.insert(0, (Bounds.from_constant(-1, n), Bounds.from_constant(1, n)))
    forms = [
        LinearProgram(
            Vector.zeros(n),
            matrix,
            Bounds.concatenate(low, rows),
            Bounds.concatenate(high, Bounds.from_infinity(context.m)),
        )
        for low, high in bounds_forms
    ]
    return peers.time_fastest_solver(forms, "optimal" if fit.predictor else "infeasible")


def _is_box_equivalent(context: Any, fit: cv.Fit) -> bool:
    """The box can cut off every solution of a noisy context, and then it is another problem."""
    return fit.predictor is None or cv.forced(context, [0] * context.n).status != "contradictory"


def measure_highs(context: Any) -> float:
    matrix, rhs = context.build_inequalities()
    a, cost, best = -matrix.to_floats(), np.zeros(matrix.shape[1]), AtLeast(10)
    for bounds in [(-1, 1), (None, None)][context.family == "affine" :]:
        limit = {"time_limit": best}
        best = min(best, measure_time(lambda: linprog(cost, a, -rhs, bounds=bounds, options=limit))[0])  # noqa: B023
    return best


def compare_solvers(cases: dict[str, Any]) -> None:
    print_header("Context", "Verdict", "learn", "With the checker", "Command", "HiGHS, inexact", "Exact peer", "Ratio")
    times = []
    for name, context in cases.items():
        x, y, family = np.array(context.x), np.array(context.y), context.family
        learn_time, fit = measure_time(lambda: cv.learn(cv.HalfspaceContext(x, y, family)))  # noqa: B023
        checked_time, _ = measure_time(lambda: require_valid_certificate(cv.learn(cv.HalfspaceContext(x, y, family))))  # noqa: B023
        with TemporaryDirectory() as directory:
            np.savez(file := Path(directory, "context.npz"), x=x, y=y)
            command_time = measure_command("learn", file, "--family", family, "-o", Path(directory, "fit.json"))
        highs_time, peer = measure_highs(context), measure_exact_peer(context, fit)
        print_row(
            name,
            fit.status,
            learn_time,
            checked_time,
            command_time,
            highs_time,
            peer or "no answer",
            peer and peer / checked_time,
        )
        times.append((learn_time, checked_time, highs_time, peer))
    print_summary(
        "Exact peer over learn with the checker", (peer and peer / checked_time for _, checked_time, _, peer in times)
    )
    print_summary("Exact peer over learn", (peer and peer / learn_time for learn_time, _, _, peer in times))
    print_summary("HiGHS over learn", (highs_time / learn_time for learn_time, _, highs_time, _ in times))


def sample_workloads(workloads: list[tuple[str, int, int, int, float]]) -> dict[str, Any]:
    return {
        f"{family} n={n} m={m} r={r} η={eta}": cv.sample_episode(family, n, m, r, eta, seed=[SEED, n, m]).context
        for family, n, m, r, eta in workloads
    }


def main() -> None:
    compare_solvers(sample_workloads(WORKLOADS))
