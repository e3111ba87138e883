"""The progress of a batch, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOG_INTERVAL_SECONDS = 10


@contextmanager
def show_progress(finished_count: int, total_count: int, resumed_count: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each episode. A terminal or notebook gets a bar, and a log a periodic line."""
    if resumed_count:
        message = f"resuming an earlier run, which finished {resumed_count:,} of {total_count:,} episodes"
        print(message, file=sys.stderr)
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("episodes", total=total_count, completed=finished_count)
            yield lambda: bar.advance(task)
        return
    last_log_time = time.monotonic()

    def count_episode() -> None:
        nonlocal finished_count, last_log_time
        finished_count += 1
        if time.monotonic() - last_log_time >= _LOG_INTERVAL_SECONDS:
            last_log_time = time.monotonic()
            print(f"{finished_count:,} of {total_count:,} episodes", file=sys.stderr)

    yield count_episode
