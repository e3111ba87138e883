"""Learner lp where it is hardest: solutions with no interior, and m near 2n. Seconds, with the peers of `lp`."""

import numpy as np

import ctxverify as cv
from benchmarks.lp import compare_solvers, sample_workloads
from benchmarks.measure import SEED

WORKLOADS = [
    ("bp", 100, 3_000, 4, 0),
    ("bp", 500, 5_000, 2, 0),
    ("bp", 500, 1_500, 4, 0),
    ("bp", 200, 400, 200, 0.5),
    ("bp", 200, 370, 200, 0.5),
    ("bp", 500, 900, 7, 0.5),
    ("affine", 100, 200, 100, 0.5),
    ("affine", 100, 1_000, 100, 0.05),
]


def append_opposite_rows(n: int, m: int) -> cv.HalfspaceContext:
    """Each input that ties comes with its negative, which pins every solution to a face."""
    episode = cv.sample_episode("bp", n, m, seed=SEED)
    x, y = episode.context.x, episode.context.y
    ties = x[x @ np.array(episode.task) == 0]
    return cv.HalfspaceContext(np.vstack([x, -ties]), np.append(y, np.ones(len(ties), dtype=int)), "bp")


def main() -> None:
    opposites = {
        f"bp n={n} m={m}, x and -x positive": append_opposite_rows(n, m) for n, m in [(200, 600), (200, 2_000)]
    }
    compare_solvers(opposites | sample_workloads(WORKLOADS))
