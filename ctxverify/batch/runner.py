"""Run one function over many episodes: in this process, on this machine's cores with joblib, or on a Dask cluster."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import partial

from ctxverify._util.deadline import check_deadline, get_remaining_seconds, time_limit
from ctxverify.batch.journal import Journal
from ctxverify.batch.progress import show_progress
from ctxverify.batch.workers import Indexed, ResultStream, run_on_dask, run_on_joblib
from ctxverify.contexts.base import Context, require_context
from ctxverify.contexts.episodes import Failure
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.rationals import parse_integer

MAX_JOBS = 1024


@dataclass(frozen=True)
class ExecutionOptions:
    """The options that all batch functions share. `learn_many` documents them."""

    jobs: int = 1
    scheduler: str | None = None
    time_limit: float | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs != -1:
            parse_integer(self.jobs, "jobs (or -1 for every core)", 1, MAX_JOBS)
        with time_limit(self.time_limit):  # validates it
            pass


def parse_contexts(contexts: object) -> list[Context | Failure]:
    """Return `contexts` as a list, with a Failure in place of each entry that is not a context."""
    if not isinstance(contexts, Iterable):
        raise InputError(f"expected a list of contexts, such as `episodes` gives, not {quote_value(contexts)}")
    return [
        item if isinstance(item, Failure) else Failure.catch_input_error(require_context, item) for item in contexts
    ]


def run_batch[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item | Failure],
    options: ExecutionOptions,
    journal: Journal[Result] | None = None,
    *,
    on_result: Callable[[int, Result], Result] = lambda _, result: result,
    is_partial: Callable[[Result], bool] = lambda _: False,
) -> list[Result | Failure]:
    """Return `function(item)` for each item, or a Failure where it raised. An item that is a Failure is passed on.

    `on_result` runs in this process on each index and result as it arrives, and returns the value to keep. A result
    that `is_partial` could improve with more time, so it is not journalled.
    """
    results: dict[int, Result | Failure] = {**journal.read_results()} if journal else {}
    resumed_count = len(results)
    results |= {index: item for index, item in enumerate(items) if isinstance(item, Failure)}
    pending = [
        Indexed(index, item)
        for index, item in enumerate(items)
        if index not in results and not isinstance(item, Failure)
    ]
    undecided_count = 0
    progress = show_progress(len(results), len(items), resumed_count) if options.progress else nullcontext(lambda: None)
    with progress as count_episode, closing(_dispatch_tasks(function, pending, options)) as stream:
        for index, result in stream:
            if isinstance(result, Failure):
                undecided_count += result.status == "undecided"
            elif is_partial(result := on_result(index, result)):
                undecided_count += 1
            elif journal:
                journal.append_result(index, result)
            results[index] = result
            count_episode()
    if journal and undecided_count in (0, len(items)):  # otherwise a run with more time can reuse the other results
        journal.delete_file()
    return [results[index] for index in range(len(items))]


def _dispatch_tasks[Item, Result](
    function: Callable[[Item], Result], tasks: list[Indexed[Item]], options: ExecutionOptions
) -> ResultStream[Result]:
    # Pass an enclosing deadline as a time.time() timestamp: time.monotonic() is not comparable across hosts.
    run_task = partial(_run_task, function, options.time_limit, time.time() + get_remaining_seconds())
    if options.scheduler is not None:
        return run_on_dask(run_task, tasks, options.scheduler)
    if options.jobs == 1:
        return (run_task(task) for task in tasks)
    return run_on_joblib(run_task, tasks, options.jobs)


def _run_task[Item, Result](
    function: Callable[[Item], Result], seconds: float | None, deadline: float, task: Indexed[Item]
) -> Indexed[Result | Failure]:
    try:
        with time_limit(seconds), time_limit(max(deadline - time.time(), 0)):
            check_deadline("starting")
            return Indexed(task.episode_index, function(task.value))
    except Exception as error:
        return Indexed(task.episode_index, Failure.from_error(error))
