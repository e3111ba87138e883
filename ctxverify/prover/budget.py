"""Deterministic work accounting. Scheduling depends on work units only; the clock can only abort the whole call."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from ctxverify._util.deadline import check_deadline


class WorkLimitError(Exception):
    """The innermost `limit_work` block has used its budget, or a term exceeds a size limit."""


@dataclass
class WorkMeter:
    limit: float
    used: float = 0.0


_meter: ContextVar[WorkMeter | None] = ContextVar("work_meter", default=None)


@contextmanager
def limit_work(units: float) -> Iterator[WorkMeter]:
    """Raise `WorkLimitError` in the block once it has used `units`. One unit is roughly 5 microseconds."""
    outer = _meter.get()
    meter = WorkMeter(units if outer is None else min(units, outer.limit - outer.used))
    token = _meter.set(meter)
    try:
        yield meter
    finally:
        _meter.reset(token)
        if outer is not None:
            outer.used += meter.used


def charge_work(units: float = 1) -> None:
    """Raise `Undecided` if the deadline has passed, or `WorkLimitError` if the work budget is used up."""
    check_deadline("proving a claim")
    if (meter := _meter.get()) is not None:
        meter.used += units
        if meter.used > meter.limit:
            raise WorkLimitError("the work limit was reached")
