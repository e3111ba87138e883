"""Runs z3 in a worker process, under a deterministic resource limit.

z3 can ignore an interrupt for a long time, and can crash after one. In a separate process, neither affects the caller.
"""

import atexit
import importlib.util
import io
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

from ctxverify._util.deadline import get_remaining_seconds
from ctxverify.prover.budget import charge_work
from ctxverify.prover.smt.encoding import Encoding
from ctxverify.prover.symbolic.terms import Atom, Formula

type Engine = Literal["nlsat", "smt"]

_WORK_PER_CALL = 300
_RESOURCES_PER_WORK_UNIT = 30
_MIN_RETRIED_RESOURCES = 100_000
# nlsat charges too few resources for algebraic numbers, so each check also has a limit on its CPU time.
_CPU_SECONDS_PER_RESOURCE = 5e-6


@dataclass(frozen=True)
class SmtResult:
    status: Literal["sat", "unsat", "unknown"]
    model: dict[Atom, Fraction] = field(default_factory=dict)  # approximate where z3's value is irrational

    @property
    def is_unsat(self) -> bool:
        return self.status == "unsat"


class SmtSolver:
    """Borrows a worker from its first check until `close`. An instance must be used by one thread at a time."""

    def __init__(self) -> None:
        self._worker: _Worker | None = None

    def check(self, formulas: Sequence[Formula], resource_limit: int) -> SmtResult:
        """Check the polynomial abstraction of `formulas`. Only "unsat" carries over to the formulas themselves."""
        encoding = Encoding(formulas)
        result = self._run_engine(encoding, "nlsat", resource_limit)
        is_fractional = any(atom.is_integer and value.denominator != 1 for atom, value in result.model.items())
        if is_fractional or (result.status == "unknown" and resource_limit >= _MIN_RETRIED_RESOURCES):
            second = self._run_engine(encoding, "smt", resource_limit // 4)
            return result if second.status == "unknown" else second
        return result

    def close(self) -> None:
        """Keep the worker for the next call to the prover, unless one is idle already or the deadline has passed."""
        worker, self._worker = self._worker, None
        if worker is not None and (_idle_workers or get_remaining_seconds() <= 0):
            worker.stop()
        elif worker is not None:
            _idle_workers.append(worker)

    def _run_engine(self, encoding: Encoding, engine: Engine, resource_limit: int) -> SmtResult:
        charge_work(_WORK_PER_CALL)
        use_integers = engine == "smt"
        atoms = [atom for atom in encoding.names if atom.kind == "variable" or atom.is_integer]
        request = {
            "script": encoding.build_script(use_integers),
            "constants": [encoding.get_constant_name(atom, use_integers) for atom in atoms],
            "engine": engine,
            "resource_limit": resource_limit,
            "cpu_seconds": resource_limit * _CPU_SECONDS_PER_RESOURCE,
            "is_new_session": self._worker is None,
        }
        worker, self._worker = self._worker or _acquire_worker(), None
        response = None
        try:
            response = worker.send_request(request | {"timeout_seconds": get_remaining_seconds()})
        finally:
            if response is None:
                worker.stop()
            else:
                self._worker = worker
        if response is None or response["status"] == "unknown":
            charge_work(resource_limit / _RESOURCES_PER_WORK_UNIT)
            return SmtResult("unknown")
        return SmtResult(response["status"], dict(zip(atoms, map(Fraction, response["values"]), strict=False)))


class _Worker:
    """A running z3_worker.py."""

    def __init__(self) -> None:
        specification = importlib.util.find_spec("z3")
        if specification is None or specification.origin is None:
            raise ModuleNotFoundError("the prover needs the z3-solver package", name="z3")
        script, z3_parent = Path(__file__).with_name("z3_worker.py"), Path(specification.origin).parents[1]
        self.process: Any = subprocess.Popen(
            [sys.executable, "-I", "-S", script, z3_parent],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self._responses = io.BufferedReader(self.process.stdout)  # type: ignore[type-var]
        self._is_ready = False

    def send_request(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """Return the response, or None if the worker has exited."""
        if not self._is_ready and self._responses.readline().strip() != b"ready":
            raise RuntimeError(f"z3 failed to start: run {' '.join(map(str, self.process.args))} to see why")
        self._is_ready = True
        unsent = memoryview(json.dumps(request).encode() + b"\n")
        with suppress(OSError):
            while unsent:
                unsent = unsent[self.process.stdin.write(unsent) :]
        line = self._responses.readline()
        return json.loads(line) if line.endswith(b"\n") else None

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close_pipes()

    def close_pipes(self) -> None:
        self.process.stdin.close()
        self._responses.close()


_idle_workers: list[_Worker] = []


def _acquire_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle_workers.pop()).process.poll() is not None:
            worker.stop()
        return worker
    return _Worker()


@atexit.register
def stop_idle_workers() -> None:
    with suppress(IndexError):
        while True:
            _idle_workers.pop().stop()


def _forget_inherited_workers() -> None:
    """A forked child must not share its parent's workers, nor keep their standard input open."""
    while _idle_workers:
        worker = _idle_workers.pop()
        worker.close_pipes()
        worker.process.poll()  # records that it is not this process's child


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_inherited_workers)
