"""Batches of episodes (n = 28, m = 40) on one core, in seconds, beside loops of scipy's inexact linprog.

Targets: learn_many no slower, grade 2x, and 1.6x from two jobs on a batch of 10 s. For grade, the loop makes one call
a position, which asks whether the relaxation allows the other label. That is an easier question: grade decides about
the tasks themselves, and counts them.
"""

import numpy as np
from joblib.externals.loky import get_reusable_executor
from scipy.optimize import linprog

import ctxverify as cv
from benchmarks.measure import SEED, measure_time, print_header, print_row, print_summary

DIMENSION = 28
EXAMPLE_COUNT = 40
LEARNED_EPISODE_COUNT = 1_280
GRADED_EPISODE_COUNT = 64
PARALLEL_BATCH_SECONDS = 10
PARALLEL_TURN_COUNT = 3


def sample_contexts(count: int, family: str, n: int, m: int, r: int | None, eta: float = 0) -> list[cv.Context]:
    return [cv.sample_episode(family, n, m, r, eta, seed=[SEED, index]).context for index in range(count)]


def solve_in_floats(x: np.ndarray, y: np.ndarray, family: str, is_boxed: bool = False) -> None:
    offsets = np.count_nonzero(x, axis=1) - 2 if family == "ld" else 0
    x = np.c_[x, np.ones(len(x))] if family == "affine" else x
    bounds = (-1, 1) if is_boxed and family != "affine" else (None, None)
    linprog(np.zeros(x.shape[1]), np.where(y, -1, 1)[:, None] * x, np.where(y, offsets, -1 - offsets), bounds=bounds)


def solve_each_flipped_prefix(x: np.ndarray, y: np.ndarray, family: str) -> None:
    for inputs, labels in zip(x, y, strict=True):
        for position in range(EXAMPLE_COUNT):
            flipped_labels = np.append(labels[:position], 1 - labels[position])
            solve_in_floats(inputs[: position + 1], flipped_labels, family, is_boxed=True)


def compare_with_linprog(family: str, r: int | None) -> None:
    contexts = sample_contexts(LEARNED_EPISODE_COUNT, family, DIMENSION, EXAMPLE_COUNT, r)
    x = np.array([context.x for context in contexts])
    y = np.array([context.y for context in contexts])
    exact_seconds, _ = measure_time(lambda: cv.learn_many(cv.episodes(x, y, family)))
    float_seconds, _ = measure_time(lambda: [solve_in_floats(*episode, family) for episode in zip(x, y, strict=True)])
    print_row(f"learn_many, {family}, {len(x):,} episodes", exact_seconds, float_seconds, float_seconds / exact_seconds)

    x, y = x[:GRADED_EPISODE_COUNT], y[:GRADED_EPISODE_COUNT]
    exact_seconds, _ = measure_time(lambda: cv.grade(cv.episodes(x, y, family), y))
    float_seconds, _ = measure_time(lambda: solve_each_flipped_prefix(x, y, family))
    print_row(f"grade, {family}, {len(x):,} episodes", exact_seconds, float_seconds, float_seconds / exact_seconds)


def compare_job_counts() -> None:
    """Alternate one job and two, since the speed of a shared machine drifts within a minute."""
    print_header("Batch", "One job", "Two jobs", "Ratio")
    calibration = sample_contexts(50, "bp", 200, 440, 200, 0.5)
    seconds_per_episode = measure_time(lambda: cv.learn_many(calibration))[0] / len(calibration)
    contexts = sample_contexts(int(PARALLEL_BATCH_SECONDS / seconds_per_episode), "bp", 200, 440, 200, 0.5)
    ratios = []
    for _ in range(PARALLEL_TURN_COUNT):
        serial_seconds, _ = measure_time(lambda: cv.learn_many(contexts))
        parallel_seconds, _ = measure_time(lambda: cv.learn_many(contexts, jobs=2))
        get_reusable_executor().shutdown()  # so that each turn pays for starting its workers
        ratios.append(serial_seconds / parallel_seconds)
        print_row(f"{len(contexts)} episodes of bp n=200 m=440 η=0.5", serial_seconds, parallel_seconds, ratios[-1])
    print_summary("One job over two", ratios)


def main() -> None:
    print_header("Job", "Exact", "Loop of linprog", "Ratio")
    compare_with_linprog("bp", DIMENSION)
    compare_with_linprog("ld", 3)
    compare_with_linprog("affine", None)
    print()
    compare_job_counts()
