"""Seconds for each function and command on a tiny, a usual and a tenfold input. Commands are whole processes."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

import ctxverify as cv
from benchmarks.measure import SEED, AtLeast, measure_command, measure_time, print_header, print_row

type Jobs = dict[str, Callable[[], Any]]


class Size(NamedTuple):
    n: int
    m: int


SIZES = [Size(5, 20), Size(50, 1_000), Size(50, 10_000)]
MAX_LOCAL_BITS = 16
MAX_COUNTED_BITS = 20
TIME_LIMIT_SECONDS = 10


def build_family_jobs(family: str, size: Size, directory: Path) -> Jobs:
    n, m = (min(size.n, MAX_LOCAL_BITS) if family == "local" else size.n), size.m
    episode = cv.sample_episode(family, n, m, seed=SEED)
    context, noisy_context = episode.context, cv.sample_episode(family, n, m, eta=0.05, seed=SEED).context
    fit, rough_predictor = cv.learn(context), cv.learn(context[: m // 4]).predictor
    context_path = directory / f"{family}.{'json' if family == 'local' else 'csv'}"
    certificate_path = directory / f"{family}-fit.json"
    # `context[:]` is a copy without the cached features.
    return {
        "sample_episode": lambda: cv.sample_episode(family, n, m, seed=SEED),
        "write_context": lambda: cv.write_context(context, context_path),
        "read_context": lambda: cv.read_context(context_path, family=family),
        "learn": lambda: cv.learn(context[:]),
        "learn, η = 0.05": lambda: cv.learn(noisy_context[:]),
        "certify": lambda: cv.certify(context[:], rough_predictor).scores,
        "predict": lambda: rough_predictor.predict(context[:]),
        "repair": lambda: cv.repair(context, rough_predictor),
        "forced": lambda: cv.forced(context, episode.query),
        "grade, a tenth of m": lambda: cv.grade(context[: m // 10], context.y[: m // 10]),
        "save": lambda: fit.certificate.save(certificate_path),
        "check": lambda: cv.check(certificate_path),
        "check, with context and predictor": lambda: cv.check(certificate_path, context_path, predictor=fit.predictor),
    }


def build_task_jobs(family: str, size: Size) -> Jobs:
    context = cv.sample_episode(family, size.n, size.m, seed=SEED).context
    countable_context = cv.sample_episode(family, min(size.n, MAX_COUNTED_BITS), size.m, seed=SEED).context
    return {
        "learn, proper": lambda: cv.learn(context, "proper"),
        f"count_tasks, n ≤ {MAX_COUNTED_BITS}": lambda: cv.count_tasks(countable_context),
        f"predict_bayes, n ≤ {MAX_COUNTED_BITS}": lambda: cv.predict_bayes(countable_context),
    }


def build_algebra_jobs(size: Size) -> Jobs:
    n, m = size
    rng = np.random.default_rng(SEED)
    side = round((n * m) ** 0.5)
    tall, square, floats = rng.integers(-9, 10, (m, n)), rng.integers(-9, 10, (side, side)), rng.standard_normal((m, n))
    return {
        "solve, m × n": lambda: cv.solve(tall, tall @ np.arange(n)),
        "solve, square with as many entries": lambda: cv.solve(square, np.arange(side)),
        "solve, m × n floats": lambda: cv.solve(floats, np.ones(m)),
        "linprog, integers": lambda: cv.linprog(-np.ones(n), tall, np.full(m, 100)),
        "linprog, floats": lambda: cv.linprog(-np.ones(n), floats, np.ones(m)),
    }


def build_command_arguments(size: Size, directory: Path) -> dict[str, list[object]]:
    n, m = size
    data, fit, rough, query, batch = (directory / name for name in ("c.csv", "fit.json", "r.json", "q.csv", "b.npz"))
    episode, family = cv.sample_episode("bp", n, m, seed=SEED), ["--family", "bp"]
    cv.write_context(episode.query, query)
    cv.learn(episode.context[: m // 4]).certificate.save(rough)
    x = np.random.default_rng(SEED).choice([-1, 1], (m // 20, 20, 11))
    np.savez(batch, x=x, y=np.sign(x.sum(axis=2)), predictions=x[:, :, 1])
    return {
        "--help": [],
        "demo": [],
        "sample": [*family, "-n", n, "-m", m, "--seed", SEED, "-o", data],
        "learn": [data, *family, "-o", fit],
        "certify": [data, rough, *family],
        "repair": [data, rough, *family],
        "predict": [data, fit, *family],
        "forced": [data, query, *family],
        "grade": [batch, *family],
        "check": [fit],
        "bounds": [fit],
    }


def measure_job(job: Callable[[], Any]) -> float:
    try:
        with cv.time_limit(TIME_LIMIT_SECONDS):
            return measure_time(job, 0.2)[0]
    except cv.Undecided:
        return AtLeast(TIME_LIMIT_SECONDS)


def measure_size(size: Size, directory: Path) -> dict[str, float]:
    jobs = build_algebra_jobs(size)
    for family in ("bp", "ld", "affine", "local", "conjunction"):
        family_jobs = build_family_jobs(family, size, directory)
        if family in ("bp", "ld"):
            family_jobs |= build_task_jobs(family, size)
        jobs |= {f"{name} ({family})": job for name, job in family_jobs.items()}
    seconds = {name: measure_job(job) for name, job in jobs.items()}
    for name, arguments in build_command_arguments(size, directory).items():
        seconds[f"ctxverify {name}"] = measure_command(name, *arguments)
    return seconds


def main() -> None:
    columns = []
    for size in SIZES:
        with TemporaryDirectory() as directory:
            columns.append(measure_size(size, Path(directory)))
    print_header("Job", *(f"n = {n}, m = {m:,}" for n, m in SIZES))
    for name in columns[0]:
        print_row(name, *(column[name] for column in columns))
