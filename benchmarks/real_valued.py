"""learn and repair on real-valued data, in seconds, each in a process of its own.

Targets: with dependent columns at most 3x the time of inexact HiGHS, and on the large contexts 5x quicker than release
0.1.0. Set BASELINE to a checkout of that release to run it too. "Overrun" is how late a run returns when `time_limit`
is half its time, and must be below 1. HiGHS solves only the feasibility problem, also in the row for repair.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array, issparse, save_npz
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

import ctxverify as cv
from benchmarks import peers
from benchmarks.measure import SEED, AtLeast, print_header, print_row
from ctxverify.linalg.vector import Vector
from ctxverify.lp.problem import Bounds, LinearProgram

HIGHS_TIMEOUT_SECONDS = 3
PEER_TIMEOUT_SECONDS = 2
PEER_MAX_ENTRIES = 10**6  # writing a larger MPS file takes longer than the timeout
BASELINE_TIMEOUT_FACTOR = 6  # times our time: enough to show the target
BASELINE_MIN_TIMEOUT_SECONDS = 3
BASELINE_MAX_TIMEOUT_SECONDS = 50  # a run that would need longer to show the target is skipped
STARTUP_SECONDS = 3  # allowed to a process for its imports

# Uses only what release 0.1.0 has too. Arguments: the directory of the inputs, and "ours" or "baseline".
WORKER_SOURCE = """
import json, pathlib, sys, time
import numpy as np, scipy.linalg, scipy.sparse
import ctxverify as cv

directory = pathlib.Path(sys.argv[1])
arrays = dict(np.load(directory / "arrays.npz"))
x = arrays["x"] if "x" in arrays else scipy.sparse.load_npz(directory / "x.npz")
cv.learn(cv.sample_episode("affine", 3, 30, eta=0.3, seed=0).context)  # loads the modules

def solve(**options):
    context = cv.HalfspaceContext(x, arrays["y"], "affine")
    return cv.repair(context, arrays["weights"], **options) if "weights" in arrays else cv.learn(context, **options)

start = time.perf_counter()
fit = solve()
report = {"status": fit.status, "seconds": time.perf_counter() - start}
status = pathlib.Path("/proc/self/status")  # ru_maxrss would include the peak of the parent
report["megabytes"] = int(status.read_text().split("VmHWM:")[1].split()[0]) // 1024 if status.exists() else "unknown"
if sys.argv[2] == "ours":
    start = time.perf_counter()
    try:
        solve(time_limit=report["seconds"] / 2)
    except cv.Undecided:
        pass
    report["overrun"] = time.perf_counter() - start - report["seconds"] / 2
    start = time.perf_counter()
    if not cv.check(fit.certificate).valid:
        sys.exit("the checker rejected the certificate")
    report["check_seconds"] = time.perf_counter() - start
print(json.dumps(report))
"""

type Examples = tuple[Any, np.ndarray]


class Workload(NamedTuple):
    name: str
    sample: Callable[[np.random.Generator], Examples]
    is_repair: bool = False


def label_by_random_hyperplane(x: Any, flip_rate: float, rng: np.random.Generator) -> Examples:
    scores = x @ rng.normal(size=x.shape[1])
    y = (scores > np.median(scores)).astype(np.int8)
    flipped = rng.choice(len(y), round(flip_rate * len(y)), replace=False)
    y[flipped] ^= 1
    return x, y


def sample_with_totals(rng: np.random.Generator) -> Examples:
    """Ninety columns, and the rounded sums of ten pairs of them."""
    parts = rng.normal(size=(2_000, 90))
    pairs = rng.choice(90, (10, 2), replace=False)
    return label_by_random_hyperplane(np.hstack([parts, parts[:, pairs].sum(axis=2)]), 0.05, rng)


def sample_proportions(rng: np.random.Generator) -> Examples:
    amounts = rng.exponential(size=(2_000, 100))
    return label_by_random_hyperplane(amounts / amounts.sum(axis=1, keepdims=True), 0.05, rng)


def sample_scikit_learn_default(rng: np.random.Generator) -> Examples:
    return make_classification(3_000, 200, random_state=int(rng.integers(2**31)))


def sample_gaussian(rng: np.random.Generator) -> Examples:
    return label_by_random_hyperplane(rng.normal(size=(3_000, 768)), 0.1, rng)


def sample_tfidf(document_count: int, vocabulary_size: int, rng: np.random.Generator) -> Examples:
    """Documents of 50 words, whose ranks are log-uniform as in Zipf's law."""
    words = ((vocabulary_size + 1) ** rng.random((document_count, 50))).astype(np.int32) - 1
    documents = np.indices(words.shape, dtype=np.int32)[0]
    counts = coo_array((np.ones(words.size), (documents.ravel(), words.ravel())), (document_count, vocabulary_size))
    return label_by_random_hyperplane(TfidfTransformer().fit_transform(counts.tocsr()), 0.1, rng)


def sample_embeddings(rng: np.random.Generator) -> Examples:
    """Unit float32 vectors whose covariance has a power-law spectrum."""
    mixing = rng.normal(size=(768, 768)) * np.arange(1, 769)[:, None] ** -0.5
    vectors = (rng.normal(size=(2_000, 768)) + rng.normal(size=768) / 2) @ mixing
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return label_by_random_hyperplane(vectors.astype(np.float32), 0.02, rng)


WORKLOADS = [
    Workload("Sums of columns, 2,000 × 100", sample_with_totals),
    Workload("Proportions, 2,000 × 100", sample_proportions),
    Workload("make_classification, 3,000 × 200", sample_scikit_learn_default),
    Workload("Noisy Gaussian, 3,000 × 768", sample_gaussian),
    Workload("Noisy TF-IDF, 4,000 × 800", partial(sample_tfidf, 4_000, 800)),
    Workload("Noisy TF-IDF, 10,000 × 2,000", partial(sample_tfidf, 10_000, 2_000)),
    Workload("repair of a probe, 2,000 × 768", sample_embeddings, is_repair=True),
]


def save_inputs(directory: Path, x: Any, y: np.ndarray, is_repair: bool) -> None:
    arrays = {"y": y}
    if issparse(x):
        save_npz(directory / "x.npz", x)
    else:
        arrays["x"] = x
    if is_repair:
        probe = LogisticRegression().fit(x, y)
        arrays["weights"] = np.append(probe.coef_, probe.intercept_).astype(x.dtype)
    np.savez(directory / "arrays.npz", **arrays)


def run_worker(directory: Path, checkout: Path, role: str, timeout: float | None = None) -> dict[str, Any]:
    command = [sys.executable, "-c", WORKER_SOURCE, directory, role]  # -c imports from the working directory
    process = subprocess.run(command, cwd=checkout, stdout=subprocess.PIPE, timeout=timeout, check=True)
    return json.loads(process.stdout)


def time_baseline(directory: Path, our_seconds: float) -> float | None:
    timeout = max(BASELINE_TIMEOUT_FACTOR * our_seconds, BASELINE_MIN_TIMEOUT_SECONDS)
    if not (checkout := os.environ.get("BASELINE")) or timeout > BASELINE_MAX_TIMEOUT_SECONDS:
        return None
    try:
        return run_worker(directory, Path(checkout), "baseline", timeout + STARTUP_SECONDS)["seconds"]
    except subprocess.TimeoutExpired:
        return AtLeast(timeout)


def time_highs(context: cv.HalfspaceContext) -> float:
    matrix, rhs = context.build_inequalities()
    negated, options = -matrix.to_floats(), {"time_limit": HIGHS_TIMEOUT_SECONDS}
    start = perf_counter()
    result = linprog(np.zeros(matrix.shape[1]), negated, -rhs, bounds=(None, None), options=options)
    seconds = perf_counter() - start
    return seconds if result.status in (0, 2) else AtLeast(seconds)  # optimal or infeasible


def time_exact_peers(context: cv.HalfspaceContext, status: str) -> float | None:
    if context.m * context.n > PEER_MAX_ENTRIES:
        return None
    matrix, rhs = context.build_inequalities()
    m, n = matrix.shape
    lower = Bounds.concatenate(Bounds.from_infinity(n), Bounds.from_values(Vector.from_array(rhs)))
    program = LinearProgram(Vector.zeros(n), matrix, lower, Bounds.from_infinity(n + m))
    expected = "optimal" if status == "consistent" else "infeasible"
    return peers.time_fastest_solver([program], expected, timeout=PEER_TIMEOUT_SECONDS)


def main() -> None:
    print_header("Context", "Verdict", "Ours", "MB", "Overrun", "Checker", "HiGHS, inexact", "Exact peer", "Baseline")
    for index, workload in enumerate(WORKLOADS):
        x, y = workload.sample(np.random.default_rng([SEED, index]))
        with TemporaryDirectory() as directory:
            save_inputs(Path(directory), x, y, workload.is_repair)
            report = run_worker(Path(directory), Path(cv.__file__).parents[1], "ours")
            baseline = time_baseline(Path(directory), report["seconds"])
        context = cv.HalfspaceContext(x, y, "affine")
        ours = (report[key] for key in ("status", "seconds", "megabytes", "overrun", "check_seconds"))
        others = time_highs(context), time_exact_peers(context, report["status"]), baseline
        print_row(workload.name, *ours, *(seconds or "not run" for seconds in others))
    print(f"\nSeed {SEED}")
