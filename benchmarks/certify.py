"""certify on 1,000,000 × 100 int8 examples, from arrays. Targets: 3x the time of x @ v, 3x the memory of x."""

import tracemalloc
from typing import Any

import numpy as np

import ctxverify as cv
from benchmarks.measure import SEED, measure_time, print_header, print_row


def measure_weights(name: str, x: Any, y: Any, family: str, weights: Any) -> None:
    def run_certify() -> cv.Audit:
        return cv.certify(cv.HalfspaceContext(x, y, family), weights)

    (float_seconds, _), (certify_seconds, audit) = measure_time(lambda: x @ weights, 3), measure_time(run_certify, 3)
    tracemalloc.start()
    run_certify()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print_row(
        name,
        len(audit.errors),
        len(audit.ties),
        certify_seconds,
        float_seconds,
        certify_seconds / float_seconds,
        1 + peak_bytes / x.nbytes,
    )


def main() -> None:
    rng = np.random.default_rng(SEED)
    x, sigma = rng.integers(-1, 2, (1_000_000, 100), dtype=np.int8), rng.choice([-1.0, 1.0], 100)
    y = x @ sigma >= 0
    print_header(
        "Weights", "Errors", "Ties", "certify", "x @ v", "Time ratio", "Peak memory with the input, over the input"
    )
    measure_weights("bp, Gaussian", x, y, "bp", rng.standard_normal(100))
    measure_weights("bp, σ", x, y, "bp", sigma)
    measure_weights("bp, σ/3 with noise of 1e-16", x, y, "bp", sigma / 3 + 1e-16 * rng.standard_normal(100))
    measure_weights("bp, sizes from 1e-30 to 1e30", x, y, "bp", sigma * 10 ** rng.uniform(-30, 30, 100))
    measure_weights("ld, Gaussian", x, y, "ld", rng.standard_normal(100))
