"""How long the bounds and the exact risk take. The target is well under a second for each bound."""

from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

import ctxverify as cv

REPEATS, TINY = 3, "1e-30"


def measure_median_seconds(call: Callable[[], Any]) -> float:
    times = []
    for _ in range(REPEATS):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return median(times)


def print_slowest_case(function: Callable[..., Any], cases: list[tuple[Any, ...]]) -> None:
    max_seconds = max(measure_median_seconds(partial(function, *case)) for case in cases)
    print(
        f"{function.__name__}: the slowest of {len(cases)} cases takes {max_seconds * 1000:.1f} ms (target: 1,000 ms)"
    )


def time_bounds() -> None:
    dimensions, probabilities = (1, 30, 1000, 10**6, 10**30), ("0.5", "0.05", TINY)
    for size in (cv.sample_size, cv.agnostic_sample_size, cv.paper_sample_size, cv.occam_sample_size):
        print_slowest_case(size, [(d, probability, probability) for d in dimensions for probability in probabilities])
    for bound in (cv.error_bound, cv.deviation_bound, cv.paper_error_bound):
        print_slowest_case(bound, [(d, d * ratio, TINY) for d in dimensions for ratio in (2, 1000, 10**30)])
    results = [(errors, 10**6) for errors in (0, 1, 1000, 30_000, 500_000, 900_000, 999_999)]
    print_slowest_case(
        cv.holdout_bound, [(*result, probability) for result in results for probability in probabilities]
    )
    print_slowest_case(cv.occam_bound, [(*result, n, "0.05") for result in results for n in (30, 10**5)])


def time_exact_risk() -> None:
    rng = np.random.default_rng(0)
    general = [("bp", 20, 20), ("bp", 36, 36), ("bp", 40, 40), ("ld", 1000, 3)]
    signs = [("bp", 1000, 1000), ("bp", 100_000, 100_000), ("bp", 10**6, 7), ("ld", 10**6, 1000)]
    for name, draw, cases in (("float", rng.normal, general), ("±1", partial(rng.choice, [-1, 1]), signs)):
        for family, n, r in cases:
            elapsed = measure_median_seconds(
                partial(cv.exact_risk, draw(size=n), rng.choice([-1, 1], n), r, family=family)
            )
            print(f"exact_risk: {name} weights, {family}, n = {n:,}, r = {r:,}: {elapsed * 1000:.1f} ms")
    episode = cv.sample_episode("local", 20, 500, 3, seed=0)
    elapsed = measure_median_seconds(partial(cv.exact_risk, cv.learn(episode.context).predictor, episode.task, 3))
    print(f"exact_risk: local tables, N = 20, κ = 3: {elapsed * 1000:.1f} ms")
    elapsed = measure_median_seconds(partial(assert_refused, rng.normal(size=1000)))
    print(f"exact_risk: n = r = 1,000 is refused in {elapsed * 1000:.1f} ms")


def assert_refused(weights: Any) -> None:
    try:
        cv.exact_risk(weights, np.ones(len(weights)), len(weights), family="bp")
    except cv.InputError:
        return
    raise RuntimeError("this case was meant to be past the limit")


def main() -> None:
    time_bounds()
    time_exact_risk()


if __name__ == "__main__":
    main()
