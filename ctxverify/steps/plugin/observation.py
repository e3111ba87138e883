"""Observes what a test does: the claims that it proves, and the Hypothesis examples that it runs."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from ctxverify._util.formatting import escape_control_characters
from ctxverify._util.proof_events import ProofEvent, observe_proofs


@dataclass
class Observations:
    #: The LaTeX of each proved claim, by its text.
    proved_claims: dict[str, str] = field(default_factory=dict)
    #: The text of the first claim that was refuted or undecided.
    unproved_claim: str | None = None
    example_count: int = 0

    def record_proof(self, event: ProofEvent) -> None:
        if event.status != "proved":
            self.unproved_claim = self.unproved_claim or escape_control_characters(event.text)
        elif not _is_trivial(event.text):
            self.proved_claims[escape_control_characters(event.text)] = escape_control_characters(event.latex)

    def record_statistics(self, statistics: Mapping[str, Any]) -> None:
        """Count the generated and replayed examples that ran to completion: those that `assume` rejected do not."""
        for phase in ("reuse-phase", "generate-phase"):
            test_cases = statistics.get(phase, {}).get("test-cases", [])
            self.example_count += sum(test_case.get("status") == "valid" for test_case in test_cases)


def _is_trivial(text: str) -> bool:
    """Return whether the claim is one of its own assumptions, or sympy evaluated it before `prove` received it."""
    claim, _, assumptions = text.partition(", given ")
    return claim == "True" or claim in assumptions.split("; ")


@contextmanager
def observe_test(observations: Observations) -> Iterator[None]:
    """Record in `observations` what happens in the block."""
    with ExitStack() as stack:
        stack.enter_context(observe_proofs(observations.record_proof))
        # Hypothesis is optional, and a module that uses it has imported it by now. It passes the statistics of each
        # run to one callback, so the callback of its own pytest plugin has to be chained.
        if collector := getattr(sys.modules.get("hypothesis.statistics"), "collector", None):
            previous_callback = collector.value

            def forward_statistics(statistics: Mapping[str, Any]) -> None:
                observations.record_statistics(statistics)
                if previous_callback is not None:
                    previous_callback(statistics)

            stack.enter_context(collector.with_value(forward_statistics))
        yield
