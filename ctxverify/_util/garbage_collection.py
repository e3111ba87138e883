"""Pausing the cyclic garbage collector while large JSON documents are built or parsed."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_garbage_collector() -> Iterator[None]:
    """A certificate is a tree of many small lists. Searching it for cycles can take longer than checking it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
