"""The result of a run, from which the terminal table, the JSON file and the HTML page are rendered."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ctxverify._util.formatting import format_count
from ctxverify.steps.model import Document, Unit
from ctxverify.steps.status import UnitResult

FORMAT = "ctxverify-steps/1"
#: The values of `UnitResult.display_status`, most severe first.
DISPLAY_STATUSES = ("failed", "false as printed", "stale", "missing", "skipped", "cited", "passed")


@dataclass(frozen=True)
class TheoremSummary:
    """The results of the units of one theorem, or of one equation outside every theorem."""

    name: str
    results: Sequence[UnitResult]
    #: Whether --steps-only excluded some of its units.
    is_partial: bool

    @property
    def status_counts(self) -> dict[str, int]:
        return count_statuses(self.results)

    @property
    def display_status(self) -> str:
        """The most severe status of its units. A few selected steps do not make it passed."""
        status = next(iter(self.status_counts))
        return "partial" if self.is_partial and status in ("passed", "cited") else status

    @property
    def external_gaps(self) -> list[str]:
        """The inherited gaps that are outside this theorem."""
        own_ids = {result.unit.id for result in self.results}
        return list(
            dict.fromkeys(gap for result in self.results for gap in result.inherited_gaps if gap not in own_ids)
        )


@dataclass(frozen=True, kw_only=True)
class Report:
    document: Document
    #: The selected units, by ID.
    results: Mapping[str, UnitResult]
    #: Errors in the claims of the tests, such as a name that matches no unit.
    problems: list[str]
    #: About the paper and its lock file.
    warnings: list[str]
    #: Changes to mathematics outside every unit that have not been accepted.
    text_changes: list[str]
    #: The units that have a placeholder test.
    placeholder_ids: list[str]

    @property
    def status_counts(self) -> dict[str, int]:
        return count_statuses(self.results.values())

    @property
    def partly_cited_count(self) -> int:
        """The number of units that are checked in part, and take the rest from the literature."""
        return sum(bool(result.cited_facts) and not result.is_cited_only for result in self.results.values())

    @property
    def declared_only_count(self) -> int:
        """The number of passed units for which no proved claim and no Hypothesis example was observed."""
        passed = (result for result in self.results.values() if result.display_status == "passed")
        return sum(not result.proved_claims and not result.example_count for result in passed)

    @cached_property
    def theorems(self) -> list[TheoremSummary]:
        results_by_theorem = defaultdict(list)
        for result in self.results.values():
            results_by_theorem[result.unit.theorem].append(result)
        units = self.document.units.values()
        partial = {unit.theorem for unit in units if unit.kind != "equation" and unit.id not in self.results}
        return [TheoremSummary(name, results, name in partial) for name, results in results_by_theorem.items()]

    @property
    def unpassed_results(self) -> list[UnitResult]:
        """The results whose status is not "passed", most severe first."""
        results = (result for result in self.results.values() if result.status != "passed")
        return sorted(results, key=lambda result: DISPLAY_STATUSES.index(result.status))

    def find_strict_failure(self) -> str | None:
        """Return why --steps-strict fails, or None if it passes."""
        reasons = []
        if not self.results:
            reasons.append("no unit is selected or claimed")
        if unpassed := [result.unit for result in self.unpassed_results]:
            reasons.append(f"{format_unit_count(unpassed)} did not pass")
        if self.problems:
            reasons.append(f"{format_count(len(self.problems), 'problem')} with the claims of the tests")
        if self.text_changes:
            reasons.append("mathematics outside any unit has changed")
        if self.document.possible_cycles:
            reasons.append("some proofs are possibly circular")
        return "; ".join(reasons) or None

    def to_json(self) -> dict[str, object]:
        return {
            "format": FORMAT,
            "steps": [result.to_json() for result in self.results.values()],
            "problems": self.problems,
            "warnings": self.warnings,
            "text_changes": self.text_changes,
            "placeholders": self.placeholder_ids,
        }


def count_statuses(results: Iterable[UnitResult]) -> dict[str, int]:
    """Return the nonzero count of each display status, most severe first."""
    counts = Counter(result.display_status for result in results)
    return {status: counts[status] for status in DISPLAY_STATUSES if counts[status]}


def format_unit_count(units: Iterable[Unit]) -> str:
    """Return a phrase such as "23 steps, 3 theorems"."""
    counts = Counter(unit.kind for unit in units)
    return (
        ", ".join(format_count(counts[kind], kind) for kind in ("step", "theorem", "equation") if counts[kind])
        or "0 units"
    )
