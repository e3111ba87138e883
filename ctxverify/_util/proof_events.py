"""Reports each result of `prove` to observers, so that the pytest plugin and the prover need not import each other."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ProofEvent:
    """One result of `prove`, as strings.

    `text` and `latex` state the claim with all its assumptions, including those of its symbols.
    `counterexample` holds (symbol name, rational value) pairs if `status` is "refuted".
    """

    status: Literal["proved", "refuted", "undecided"]
    text: str
    latex: str
    counterexample: tuple[tuple[str, str], ...] = ()


_observers: list[Callable[[ProofEvent], None]] = []


@contextmanager
def observe_proofs(observer: Callable[[ProofEvent], None]) -> Iterator[None]:
    """Call `observer` for each result of `prove` in the block, from any thread."""
    _observers.append(observer)
    try:
        yield
    finally:
        _observers.remove(observer)


def publish_proof_event(build_event: Callable[[], ProofEvent]) -> None:
    """Notify the observers. `build_event` runs only if there is one, since printing a claim takes time."""
    if _observers:
        event = build_event()
        for observer in tuple(_observers):
            observer(event)
