"""Worker processes: this machine's through joblib, or a Dask cluster's. Any of them may crash."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from itertools import batched
from typing import NamedTuple

from ctxverify.contexts.episodes import Failure
from ctxverify.errors import InputError, Undecided, quote_value


class Indexed[Value](NamedTuple):
    """An episode's input or result, with its index in the batch."""

    episode_index: int
    value: Value


type TaskRunner[Item, Result] = Callable[[Indexed[Item]], Indexed[Result | Failure]]
type ResultStream[Result] = Generator[Indexed[Result | Failure]]

_CONNECT_TIMEOUT_SECONDS = 10
_PARENT_POLL_SECONDS = 0.2
# Chunks amortise Dask's overhead for each task. Several for each thread keep the load balanced.
_MAX_CHUNK_SIZE = 32
_CHUNKS_PER_THREAD = 8
_WORKER_CRASHED = Failure("undecided", "the worker process crashed on this episode, perhaps for lack of memory")


def run_on_joblib[Item, Result](
    run_task: TaskRunner[Item, Result], tasks: list[Indexed[Item]], jobs: int
) -> ResultStream[Result]:
    """Yield the results of `tasks` from `jobs` local processes, in order of completion."""
    from concurrent.futures.process import BrokenProcessPool

    from joblib import Parallel, delayed

    def run_until_crash(tasks: list[Indexed[Item]]) -> ResultStream[Result]:
        options = {"max_nbytes": None, "initializer": _initialize_worker, "initargs": (os.getpid(),)}
        parallel = Parallel(jobs, backend="loky", return_as="generator_unordered", **options)
        with suppress(BrokenProcessPool), ExitStack() as stack:
            with _block_sigint():
                results = parallel(map(delayed(run_task), tasks))
                stack.callback(_close_without_warning, results)
            for result in results:  # noqa: UP028 (`yield from` would close it, with a warning)
                yield result

    return _retry_on_worker_crash(run_until_crash, tasks)


def _close_without_warning(results: Generator[object]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib warns that results were left unused
        results.close()


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Workers started in the block inherit the signal mask, so Ctrl-C during their startup prints no traceback."""
    if os.name != "posix":
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_resource_tracker

    # Start both trackers first, since each unblocks SIGINT when it starts.
    resource_tracker.ensure_running()
    loky_resource_tracker.ensure_running()
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker(parent_pid: int) -> None:
    """Ignore SIGINT, which the parent handles, and exit when the parent does."""

    def exit_with_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_PARENT_POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=exit_with_parent, daemon=True).start()


def run_on_dask[Item, Result](
    run_task: TaskRunner[Item, Result], tasks: list[Indexed[Item]], address: str
) -> ResultStream[Result]:
    """Yield the results of `tasks` from the Dask scheduler at `address`, in order of completion."""
    from concurrent.futures import CancelledError

    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("a scheduler needs Dask: install ctxverify with its dask extra") from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {quote_value(address)}: {error}") from None

    def run_in_chunks(tasks: list[Indexed[Item]]) -> ResultStream[Result]:
        thread_count = max(1, sum(client.nthreads().values()))
        chunk_size = max(1, min(_MAX_CHUNK_SIZE, len(tasks) // (_CHUNKS_PER_THREAD * thread_count)))
        chunks = batched(tasks, chunk_size, strict=False)
        futures = (client.submit(partial(_run_chunk, run_task, chunk), pure=False) for chunk in chunks)
        for future in as_completed(futures, loop=client.loop):
            try:
                yield from future.result()
            except KilledWorker:  # Dask has already tried the chunk on several workers
                continue

    try:
        with client:
            yield from _retry_on_worker_crash(run_in_chunks, tasks)
    except CancelledError, OSError:
        raise Undecided(f"the connection to the Dask scheduler at {quote_value(address)} was lost") from None
    except Exception as error:
        raise InputError(f"the Dask cluster at {quote_value(address)} failed: {error}") from None


def _run_chunk[Item, Result](
    run_task: TaskRunner[Item, Result], chunk: tuple[Indexed[Item], ...]
) -> list[Indexed[Result | Failure]]:
    return list(map(run_task, chunk))


def _retry_on_worker_crash[Item, Result](
    run_tasks: Callable[[list[Indexed[Item]]], ResultStream[Result]], tasks: list[Indexed[Item]]
) -> ResultStream[Result]:
    """Retry the tasks lost in a worker crash, bisecting until the crashing task is isolated. It gets a Failure."""
    groups = [tasks]
    while groups:
        if not (group := groups.pop()):
            continue
        unfinished = {task.episode_index: task for task in group}
        with closing(run_tasks(group)) as results:
            for result in results:
                del unfinished[result.episode_index]
                yield result
        lost_tasks = list(unfinished.values())
        if lost_tasks and len(group) == 1:
            yield Indexed(lost_tasks[0].episode_index, _WORKER_CRASHED)
        else:
            middle = len(lost_tasks) // 2
            groups += [lost_tasks[middle:], lost_tasks[:middle]]
