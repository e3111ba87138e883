"""Forced labels at every position of an episode, beside one incremental CaDiCaL solver that finds only those.

Targets: 50x at n = 28, m = 40 and 20x at n = 21, m = 60, where ours includes every posterior; 0.5x on the sparse
contexts; under 1 GB at n = 32; and checking a certificate within ten times the time to find it, or under a second.
"""

import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from pysat.card import CardEnc, EncType
from pysat.solvers import Cadical195

import ctxverify as cv
from benchmarks.measure import SEED, measure_time, print_header, print_row
from ctxverify.analysis.grading import analyze_episode

# A constraint on up to this many literals is written out as clauses, and a wider one as a sequential counter.
MAX_DIRECT_LITERALS = 7


def encode_at_least(literals: list[int], min_true: int, last_variable: int) -> tuple[list[list[int]], int]:
    """Return clauses which say that `min_true` of `literals` are true, and the last variable in use."""
    if len(literals) <= MAX_DIRECT_LITERALS:
        return list(map(list, combinations(literals, len(literals) - min_true + 1))), last_variable
    encoding = CardEnc.atleast(literals, min_true, top_id=last_variable, encoding=EncType.seqcounter)
    return encoding.clauses, max(last_variable, encoding.nv)


def find_forced_with_cadical(x: Any, y: Any, family: str) -> list[bool]:
    """Return, for each example of a realizable episode, whether the earlier ones rule out its other label."""
    rows, columns = np.nonzero(x)
    literal_rows = ((columns + 1) * x[rows, columns]).reshape(len(x), -1).tolist()
    last_variable = x.shape[1]
    is_forced = []
    with Cadical195() as solver:
        for literals, label in zip(literal_rows, y.tolist(), strict=True):
            threshold = 1 if family == "ld" else (len(literals) + 1) // 2
            by_label = ([-literal for literal in literals], len(literals) - threshold + 1), (literals, threshold)
            assumptions, min_true = by_label[1 - label]
            if min_true < len(literals):
                clauses, last_variable = encode_at_least(assumptions, min_true, last_variable)
                last_variable += 1
                solver.append_formula([*clause, -last_variable] for clause in clauses)
                is_forced.append(not solver.solve([last_variable]))
                solver.add_clause([-last_variable])
            else:
                is_forced.append(not solver.solve(assumptions))
            clauses, last_variable = encode_at_least(*by_label[label], last_variable)
            solver.append_formula(clauses)
    return is_forced


def analyze_arrays(x: Any, y: Any, family: str) -> Any:
    return analyze_episode(cv.HalfspaceContext(x, y, family))


def compare_episodes(family: str, n: int, m: int, r: int, episode_count: int) -> None:
    our_seconds = peer_seconds = 0.0
    forced_count = 0
    for episode in range(episode_count):
        context = cv.sample_episode(family, n, m, r, seed=[SEED, episode]).context
        arguments = context.x, context.y, family
        seconds, analysis = measure_time(partial(analyze_arrays, *arguments), 0.2)
        our_seconds += seconds
        seconds, is_forced = measure_time(partial(find_forced_with_cadical, *arguments), 0.2)
        peer_seconds += seconds
        if analysis.statuses != ["forced" if flag else "open" for flag in is_forced]:
            raise RuntimeError(f"the forced labels differ from CaDiCaL's in episode {episode} of seed {SEED}")
        forced_count += sum(is_forced)
    means = (total / episode_count for total in (forced_count, our_seconds, peer_seconds))
    print_row(f"{family}, n = {n}, r = {r}, m = {m}", *means, peer_seconds / our_seconds)


def compare_checking(name: str, find: Callable[[], Any]) -> None:
    find_seconds, certificate = measure_time(lambda: find().certificate)
    check_seconds, verdict = measure_time(partial(cv.check, certificate))
    if not verdict.valid:
        raise RuntimeError(f"the checker refused a certificate: {verdict.message}")
    print_row(name, find_seconds, check_seconds, check_seconds / find_seconds)


def main() -> None:
    print_header("Episode", "Forced labels", "ctxverify", "CaDiCaL", "Speed-up")
    compare_episodes("bp", 21, 60, 21, episode_count=5)
    compare_episodes("bp", 28, 40, 28, episode_count=2)
    compare_episodes("ld", 200, 1_500, 3, episode_count=5)
    compare_episodes("ld", 1_000, 8_000, 3, episode_count=3)
    compare_episodes("bp", 100, 600, 5, episode_count=5)

    dense = cv.sample_episode("bp", 32, 80, seed=SEED)
    sparse = cv.sample_episode("ld", 1_000, 8_000, seed=SEED)
    noisy = cv.sample_episode("bp", 100, 600, 5, eta=0.1, seed=SEED)
    print()
    print_header("Certificate", "Find", "Check", "Check over find")
    compare_checking("count_tasks, bp, n = 32, m = 80", partial(cv.count_tasks, dense.context))
    compare_checking("forced, bp, n = 32, m = 80", partial(cv.forced, dense.context, dense.query))
    compare_checking("forced, ld, n = 1000, m = 8000", partial(cv.forced, sparse.context, sparse.query))
    compare_checking("proper, noisy bp, n = 100, r = 5, m = 600", partial(cv.learn, noisy.context, "proper"))

    tracemalloc.start()
    cv.predict_bayes(dense.context)
    print(f"\nPeak memory of predict_bayes at n = 32: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    tracemalloc.stop()
