"""A thread that ends the process if a compiled solver keeps Python from acting on Ctrl-C or the time limit."""

import math
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ctxverify.cli.output import INTERRUPTED, UNDECIDED, report_failure
from ctxverify.numeric.worker_thread import has_abandoned_calls

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.8  # for an orderly stop, which reports more and cleans up
_MAX_SIGNALS_PER_READ = 64
_RESET_PROGRESS_LINE = b"\r\x1b[K\x1b[?25h"  # clears the line, and shows the cursor again

_deadline = math.inf


@contextmanager
def enforce_time_limit(time_limit: float | None) -> Iterator[None]:
    """Have the watchdog end the process if the block overruns `time_limit` seconds by the grace period."""
    global _deadline
    _deadline = math.inf if time_limit is None else time.monotonic() + time_limit + _GRACE_SECONDS
    try:
        yield
    finally:
        _deadline = math.inf


@contextmanager
def watch_for_interrupts(as_json: bool) -> Iterator[None]:
    """Run the watchdog during the block. Only for the main thread of a process that is the command's own."""
    read_socket, write_socket = socket.socketpair()
    write_socket.setblocking(False)
    read_socket.settimeout(_POLL_SECONDS)
    previous_wakeup_fd, finished = signal.set_wakeup_fd(write_socket.fileno()), threading.Event()
    threading.Thread(target=_watch_process, args=(read_socket, finished, as_json), daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        signal.set_wakeup_fd(previous_wakeup_fd)
        write_socket.close()
        # The command has flushed its output. A normal exit would wait for the abandoned call.
        if isinstance(error := sys.exception(), SystemExit) and isinstance(error.code, int) and has_abandoned_calls():
            os._exit(error.code)


def _watch_process(read_socket: socket.socket, finished: threading.Event, as_json: bool) -> None:
    with read_socket:
        while not finished.is_set():
            if time.monotonic() > _deadline:
                _terminate_process("the time limit ran out", UNDECIDED, "undecided", as_json)
            with suppress(TimeoutError):
                if signal.SIGINT in read_socket.recv(_MAX_SIGNALS_PER_READ) and not finished.wait(_GRACE_SECONDS):
                    _terminate_process("stopped by Ctrl-C", INTERRUPTED, "interrupted", as_json)


def _terminate_process(message: str, exit_status: int, status: str, as_json: bool) -> None:
    try:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # rich replaces them while it shows progress
        if os.isatty(2):
            os.write(2, _RESET_PROGRESS_LINE)
        report_failure(message, status, as_json)
    finally:
        os._exit(exit_status)
