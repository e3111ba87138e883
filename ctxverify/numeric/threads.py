"""BLAS threads slow the many small products here, and make their rounding depend on the machine's load."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from typing import Any

# BLAS runs a smaller matrix on one thread anyway, and a larger one gains from more threads.
_SINGLE_THREAD_ENTRY_COUNTS = range(5_000, 4_000_000)


@cache
def _get_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SharedBlasLimit:
    """A reference-counted limit of one BLAS thread.

    The limit is global to the process. If overlapping threads each restored the value that they found, the last one
    could restore 1 permanently. So the first to enter sets the limit, and the last to exit restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reference_count = 0
        self._active_limit = ExitStack()

    @contextmanager
    def acquire(self) -> Iterator[None]:
        with self._lock:
            if self._reference_count == 0:
                self._active_limit.enter_context(_get_controller().limit(limits=1, user_api="blas"))
            self._reference_count += 1
        try:
            yield
        finally:
            with self._lock:
                self._reference_count -= 1
                if self._reference_count == 0:
                    self._active_limit.close()


_blas_limit = _SharedBlasLimit()


def limit_blas_threads(entry_count: int) -> AbstractContextManager[None]:
    """Limit BLAS to one thread for a block, if a matrix with `entry_count` entries gains from that."""
    return _blas_limit.acquire() if entry_count in _SINGLE_THREAD_ENTRY_COUNTS else nullcontext()
