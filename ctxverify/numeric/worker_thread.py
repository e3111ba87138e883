"""Compiled solvers on a temporary thread, for two reasons.

Interruption. Python sees neither Ctrl-C nor the clock during a call of LAPACK, SuperLU or HiGHS. They release the
interpreter lock, so the caller can wait for them on another thread, and abandon a call that cannot be cancelled.

Isolation. HiGHS starts a task scheduler at the first run on a thread, and keeps it. A later run on that thread fails
with `kError` if its `threads` option asks for another thread count, which would break the application's own use of
highspy. `resetGlobalScheduler` is no remedy: within a callback of the application's solve it crashes the process.
"""

import threading
from collections.abc import Callable
from contextvars import copy_context

from ctxverify._util.deadline import raise_if_expired

_POLL_SECONDS = 0.02  # a signal that is delivered to another thread does not end a wait, so the caller polls
_CANCEL_TIMEOUT_SECONDS = 0.2  # then the call is abandoned, and finishes in the background
_MIN_THREADED_OPERATIONS = 10**9  # fewer floating-point operations take well under 0.1 s


class _WorkerThread[Result](threading.Thread):
    """Calls a function in a copy of the creator's context, and so under its time limit."""

    result: Result

    def __init__(self, function: Callable[[], Result]) -> None:
        super().__init__(name="ctxverify-worker")
        self._function, self._creator_context = function, copy_context()
        self.error: BaseException | None = None

    def run(self) -> None:
        try:
            self.result = self._creator_context.run(self._function)
        except BaseException as error:
            self.error = error


def call_on_worker_thread[Result](function: Callable[[], Result], cancel: Callable[[], None] | None = None) -> Result:
    """Call `function` on a temporary thread, and return its result. Nested calls share the thread.

    If Ctrl-C or the time limit ends the wait, `cancel` is called and the exception propagates.
    """
    if isinstance(threading.current_thread(), _WorkerThread):
        return function()
    thread = _WorkerThread(function)
    try:
        thread.start()
        thread.join(_POLL_SECONDS)
        while thread.is_alive():
            raise_if_expired("waiting for a floating-point solver")
            thread.join(_POLL_SECONDS)
    except BaseException:
        if cancel:
            cancel()
            if thread.is_alive():
                thread.join(_CANCEL_TIMEOUT_SECONDS)
        raise
    if thread.error is not None:
        raise thread.error
    return thread.result


def call_interruptibly[Result](function: Callable[[], Result], operation_count: float) -> Result:
    """Call `function`, which releases the interpreter lock, so that Ctrl-C and the time limit act promptly."""
    return function() if operation_count < _MIN_THREADED_OPERATIONS else call_on_worker_thread(function)


def has_abandoned_calls() -> bool:
    """Return whether a worker thread is still running. The interpreter would wait for it before exiting."""
    return any(isinstance(thread, _WorkerThread) for thread in threading.enumerate())
