"""Timers, seeds and tables that the benchmarks share."""

import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterable
from statistics import geometric_mean, median
from time import perf_counter
from typing import Any

import ctxverify as cv

# New in each run, so that nothing can be tuned to it. Set SEED to repeat a run.
SEED = int(os.environ.get("SEED") or secrets.randbelow(10**6))


class AtLeast(float):
    """The time of a run that was stopped."""


def measure_time(work: Callable[[], Any], budget: float = 1.0) -> tuple[float, Any]:
    """Return the median time of up to five runs, as many as start within `budget` seconds, and the result."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < budget:
        start = perf_counter()
        result = work()
        times.append(perf_counter() - start)
    return median(times), result


def require_valid_certificate(result: Any) -> Any:
    """Return the result, once the independent checker has accepted its certificate."""
    if not (verdict := cv.check(result.certificate)).valid:
        raise RuntimeError(f"the checker refused a certificate: {verdict.message}")
    return result


def measure_command(*arguments: object) -> float:
    """Return the time of a whole ctxverify process, with its bytecode cached as in an installed package."""
    argv = [sys.executable, "-m", "ctxverify", *map(str, arguments)]

    def run_process() -> None:
        process = subprocess.run(argv, capture_output=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""})
        if process.returncode > 1 or b"Traceback" in process.stderr:
            raise RuntimeError(process.stderr.decode())

    return measure_time(run_process)[0]


def sample_local_arrays(n_bits: int, kappa: int, m: int, eta: float = 0, kind: str = "tables") -> tuple[Any, ...]:
    """Return the arguments of a sampled LocalContext."""
    context = cv.sample_episode("local", n_bits, m, kappa, eta, kind=kind, seed=SEED).context
    return n_bits, context.truth_tables.bits.reshape(m, -1), context.truth_tables.values.reshape(m, -1), context.y


def print_row(*cells: object) -> None:
    def format_cell(cell: object) -> str:
        return f"{'>' * isinstance(cell, AtLeast)}{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell)

    print(f"| {' | '.join(map(format_cell, cells))} |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def print_summary(title: str, ratios: Iterable[float | None]) -> None:
    if known := [ratio for ratio in ratios if ratio is not None]:
        print(f"\n{title}: geometric mean {geometric_mean(known):.1f}x, least {min(known):.1f}x (seed {SEED})")
