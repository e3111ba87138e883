"""The z3 process: `python -I -S z3_worker.py Z3_PARENT_DIRECTORY`. It imports nothing of ctxverify.

It reads one JSON request a line and writes one JSON response a line. It exits when its standard input closes, and
each check has a CPU limit, so it ends soon after its parent does.
"""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_UNKNOWN = {"status": "unknown", "values": []}
_POLL_SECONDS = 0.02
_GRACE_CPU_SECONDS = 0.1
_MAX_MEMORY_MEGABYTES = 2048
_MAX_NUMERAL_LENGTH = 1000


def check_script(z3: Any, context: Any, request: dict[str, Any]) -> dict[str, Any]:
    """Return the status, and for "sat" the requested constants' values, rounded if they are irrational."""
    try:
        solver = z3.SimpleSolver(context) if request["engine"] == "smt" else z3.Tactic("qfnra-nlsat", context).solver()
        solver.set("rlimit", request["resource_limit"], "ctrl_c", False)
        solver.from_string(request["script"])
        status = str(solver.check())
        values = []
        if status == "sat":
            model = solver.model()
            for name in request["constants"]:
                value = model.eval((z3.Int if name.startswith("i") else z3.Real)(name, context), model_completion=True)
                value = value.approx(12) if z3.is_algebraic_value(value) else value
                text = value.as_string() if z3.is_rational_value(value) or z3.is_int_value(value) else "0"
                values.append(text if len(text) < _MAX_NUMERAL_LENGTH else "0")
    except z3.Z3Exception:  # raised on an interrupt and at the resource and memory limits
        return _UNKNOWN
    return _UNKNOWN if status == "unknown" else {"status": status, "values": values}


class Watchdog(threading.Thread):
    """Interrupts a check at its CPU limit. Ends the process if z3 ignores that, or at the check's timeout."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._is_checking = threading.Event()
        self._lock = threading.Lock()
        self._z3_context: Any = None
        self._cpu_limit = self._deadline = 0.0
        self.has_interrupted = False

    @contextmanager
    def watch_request(self, context: Any, request: dict[str, Any]) -> Iterator[None]:
        self._z3_context, self.has_interrupted = context, False
        self._cpu_limit = time.process_time() + request["cpu_seconds"]
        self._deadline = time.monotonic() + request["timeout_seconds"]
        self._is_checking.set()
        yield
        with self._lock:
            self._is_checking.clear()

    def run(self) -> None:
        while self._is_checking.wait():
            time.sleep(_POLL_SECONDS)
            with self._lock:
                if not self._is_checking.is_set():
                    continue
                if time.monotonic() > self._deadline or time.process_time() > self._cpu_limit + _GRACE_CPU_SECONDS:
                    os._exit(1)
                if time.process_time() > self._cpu_limit:
                    self.has_interrupted = True
                    self._z3_context.interrupt()


def serve_requests(z3: Any) -> None:
    z3.set_param("memory_max_size", _MAX_MEMORY_MEGABYTES)
    watchdog = Watchdog()
    watchdog.start()
    context = None
    responses = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # z3's own diagnostics must not enter the protocol
    print("ready", file=responses, flush=True)
    for request in map(json.loads, sys.stdin):
        if context is None or request["is_new_session"]:  # z3's search depends on the terms that its context has seen
            context = z3.Context()
        with watchdog.watch_request(context, request):
            response = check_script(z3, context, request)
        if watchdog.has_interrupted:  # no answer is trusted from a context that was interrupted
            context, response = None, _UNKNOWN
        elif response is _UNKNOWN:
            context = None
        print(json.dumps(response), file=responses, flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    sys.path.append(sys.argv[1])
    import z3

    serve_requests(z3)
