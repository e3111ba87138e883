"""Thread-safe access to the working precision of python-flint's ball arithmetic, which is global to the process."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_precision_lock = threading.RLock()


@contextmanager
def use_ball_precision(bits: int) -> Iterator[None]:
    """Set the working precision for a block, and restore the previous value afterwards.

    Blocks may nest. A block in another thread waits until this one ends, so keep each block short.

    Parameters
    ----------
    bits : int
        The precision of `arb` operations in the block.

    Examples
    --------
    >>> from flint import ctx
    >>> with use_ball_precision(200):
    ...     ctx.prec
    200
    """
    from flint import ctx

    with _precision_lock, ctx.workprec(bits):
        yield


def _replace_lock() -> None:
    """Give a forked process a new lock: the thread that held the inherited one does not exist there."""
    global _precision_lock
    _precision_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_lock)
