"""Time limits and progress reports. A long loop serves both by calling `check_deadline`."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ctxverify.errors import InputError, Undecided, quote_value

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Limit the total time of the solvers that run in a `with` block.

    Parameters
    ----------
    seconds : float or None
        The wall-clock time from entering the block. None is no limit. Of nested limits, the earliest applies.

    Returns
    -------
    context manager
        It applies to the current thread.

    Raises
    ------
    InputError
        If `seconds` is negative or not a number.
    Undecided
        From a solver in the block that is still running when the time has passed.

    Examples
    --------
    >>> import ctxverify as cv
    >>> with time_limit(60):
    ...     cv.solve([[2]], [1]).x
    (Fraction(1, 2),)
    """
    if seconds is not None and not (isinstance(seconds, int | float) and seconds >= 0):
        raise InputError(f"the time limit must be a number of seconds, 0 or more, not {quote_value(seconds)}")
    token = _deadline.set(min(_deadline.get(), math.inf if seconds is None else time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def report_progress_to(listener: Callable[[str], None]) -> Iterator[None]:
    """Call `listener` with the stage of each `check_deadline` in the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def get_remaining_seconds() -> float:
    return _deadline.get() - time.monotonic()


def raise_if_expired(stage: str) -> None:
    if get_remaining_seconds() <= 0:
        raise Undecided(f"the time limit ran out while {stage}")


def check_deadline(stage: str) -> None:
    """Raise `Undecided` if the time limit has passed, and otherwise report `stage` as progress."""
    raise_if_expired(stage)
    if listener := _listener.get():
        listener(stage)
