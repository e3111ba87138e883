"""The tables at the end of a pytest run."""

from collections.abc import Iterator, Sequence

import pytest

from ctxverify._util.formatting import escape_control_characters, format_count
from ctxverify.steps.report.summary import DISPLAY_STATUSES, Report, TheoremSummary, format_unit_count
from ctxverify.steps.status import EVIDENCE_NAMES, UnitResult

#: Without -v, a longer report is summarised, and each of its lists is truncated to `_MAX_SUMMARY_ROWS`.
_MAX_UNIT_ROWS = 40
_MAX_SUMMARY_ROWS = 15
_MAX_LISTED_GAPS = 2
_UNIT_HEADINGS = ("step", "status", "tests", "evidence", "refuted", "gap")
_THEOREM_HEADINGS = ("theorem", "status", "units", "gap")
_STATUS_COLUMN = 1
_COLOURS = {"passed": "green", "failed": "red", "false as printed": "red", "cited": "blue"}

type Row = tuple[str, ...]


def write_terminal_report(report: Report, terminal: pytest.TerminalReporter, *, verbose: bool) -> None:
    terminal.section("proof steps")
    results = list(report.results.values())
    if verbose or len(results) <= _MAX_UNIT_ROWS:
        details = [list(_format_details(result)) for result in results] if verbose else None
        _write_table(terminal, _UNIT_HEADINGS, list(map(_format_unit_row, results)), details)
    else:
        _write_summary(report, terminal)
    for messages in (report.warnings, report.problems, report.text_changes):
        listed = messages if verbose else messages[:_MAX_SUMMARY_ROWS]
        for message in listed:
            terminal.line(escape_control_characters(message), yellow=True)
        _write_omitted_count(terminal, len(messages) - len(listed))
    citations = f" ({report.partly_cited_count:,} with a cited fact)" if report.partly_cited_count else ""
    unit_count = format_unit_count(result.unit for result in results)
    terminal.line(f"{unit_count}: {_format_counts(report.status_counts) or 'nothing to report'}{citations}", bold=True)
    if "stale" in report.status_counts or report.text_changes:
        command = f"ctxverify steps accept {report.document.path}"
        terminal.line(escape_control_characters(f"Compare each change with the tests, then run: {command}"))


def _write_summary(report: Report, terminal: pytest.TerminalReporter) -> None:
    """Write a row for each theorem of several units, then one for each unit that has not passed, most severe first."""
    severity = {status: index for index, status in enumerate((*DISPLAY_STATUSES, "partial"))}
    theorems = [theorem for theorem in report.theorems if len(theorem.results) > 1]
    theorems.sort(key=lambda theorem: severity[theorem.display_status])
    tables = (
        (_THEOREM_HEADINGS, list(map(_format_theorem_row, theorems))),
        (_UNIT_HEADINGS, list(map(_format_unit_row, report.unpassed_results))),
    )
    for headings, rows in tables:
        if rows:
            _write_table(terminal, headings, rows[:_MAX_SUMMARY_ROWS])
            _write_omitted_count(terminal, len(rows) - _MAX_SUMMARY_ROWS)
            terminal.line("")
    if report.declared_only_count:
        terminal.line(f"{format_count(report.declared_only_count, 'unit')} passed on declared evidence alone")


def _write_omitted_count(terminal: pytest.TerminalReporter, omitted_count: int) -> None:
    if omitted_count > 0:
        terminal.line(f"... and {omitted_count:,} more; -v and --steps-html list all")


def _write_table(
    terminal: pytest.TerminalReporter, headings: Row, rows: Sequence[Row], details: Sequence[list[str]] | None = None
) -> None:
    """Write aligned rows in the colour of their status. `details` has the lines to write under each row."""
    rows = [tuple(map(escape_control_characters, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]

    def format_row(row: Row) -> str:
        return "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()

    terminal.line(format_row(headings), bold=True)
    for index, row in enumerate(rows):
        terminal.line(format_row(row), **{_COLOURS.get(row[_STATUS_COLUMN], "yellow"): True})
        for line in details[index] if details else ():
            terminal.line(escape_control_characters(f"    {line}"))


def _format_unit_row(result: UnitResult) -> Row:
    gaps = [f"own: {result.reason}"] if result.reason else []
    if result.inherited_gaps:
        gaps.append(_format_inherited_gaps(result.inherited_gaps))
    return (
        result.unit.id,
        result.display_status,
        _format_ratio([case.outcome == "passed" for case in result.cases]),
        _format_evidence(result),
        _format_ratio([variant.outcome == "refuted" for variant in result.variants]),
        "; ".join(gaps),
    )


def _format_theorem_row(theorem: TheoremSummary) -> Row:
    gaps = _format_inherited_gaps(theorem.external_gaps) if theorem.external_gaps else ""
    return theorem.name, theorem.display_status, _format_counts(theorem.status_counts), gaps


def _format_evidence(result: UnitResult) -> str:
    names = [f"{len(result.proved_claims):,} proved"] if result.proved_claims else []
    observed_kinds = {evidence.kind for evidence in result.evidence if evidence.is_observed}
    for kind, _, is_observed in result.evidence:
        # "exhaustive" and "cited" cannot be observed, so they need no qualifier.
        if kind == "all" and not is_observed:
            names.append("all sizes (declared)")
        elif kind == "property" and kind not in observed_kinds:
            names.append("property (declared)")
        elif kind != "all":
            names.append(EVIDENCE_NAMES[kind])
    if result.example_count and "property" not in observed_kinds:
        names.append(format_count(result.example_count, "example"))
    return ", ".join(dict.fromkeys(names)) or "-"


def _format_details(result: UnitResult) -> Iterator[str]:
    for case in result.cases:
        examples = f" ({format_count(case.example_count, 'Hypothesis example')})" if case.example_count else ""
        yield f"{case.outcome}: {case.id}{examples}"
    for claim in result.proved_claims:
        yield f"proved: {claim.text}"
    for variant in result.variants:
        noun = "printed claim" if variant.is_printed_claim else "false variant"
        yield f"{variant.outcome}: {noun} '{variant.description}'"


def _format_inherited_gaps(gap_ids: Sequence[str]) -> str:
    return f"inherited: {', '.join(gap_ids[:_MAX_LISTED_GAPS])}{', ...' * (len(gap_ids) > _MAX_LISTED_GAPS)}"


def _format_counts(status_counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in status_counts.items())


def _format_ratio(successes: list[bool]) -> str:
    return f"{sum(successes)}/{len(successes)}" if successes else "-"
