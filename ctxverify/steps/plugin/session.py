"""The hooks that --steps adds to a pytest run: record the claims and results of the tests, then report."""

import json
from collections.abc import Generator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pytest

from ctxverify._util.atomic_write import write_text_atomic
from ctxverify._util.formatting import escape_control_characters
from ctxverify.errors import InputError, quote_value
from ctxverify.steps.latex import read_document
from ctxverify.steps.lock import compute_staleness
from ctxverify.steps.plugin.claims import ClaimIndex, ClaimResolver
from ctxverify.steps.plugin.counterexample import format_counterexample
from ctxverify.steps.plugin.false_variants import get_variant_report
from ctxverify.steps.plugin.observation import Observations, observe_test
from ctxverify.steps.report.summary import Report
from ctxverify.steps.report.terminal import write_terminal_report
from ctxverify.steps.status import REQUIREMENTS, CaseRecord, Outcome, ProvedClaim, compute_unit_results

_WORKER_OUTPUT_KEY = "ctxverify_steps"
_OBSERVATIONS = pytest.StashKey[Observations]()


class StepsPlugin:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._requirements: list[str] = config.getini("steps_require")
        if unknown := sorted(set(self._requirements) - set(REQUIREMENTS)):
            raise InputError(f"steps_require: expected any of {', '.join(REQUIREMENTS)}, got {quote_value(unknown[0])}")
        self._document = read_document(config.option.steps)
        self._staleness = compute_staleness(self._document)
        self._selected_ids = [unit.id for unit in self._document.select_units(config.option.steps_only)]
        self._resolver = ClaimResolver(self._document)
        self._collected_items: list[pytest.Item] = []
        self._claims = ClaimIndex()
        #: By node ID: the outcome and its detail, and what was observed.
        self._outcomes: dict[str, tuple[Outcome, str]] = {}
        self._observations: dict[str, Observations] = {}
        self._report: Report | None = None
        self._closing_lines: list[str] = []

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """Record the tests before deselection: a unit has not passed if one of its tests did not run."""
        report = yield
        self._collected_items += [node for node in report.result if isinstance(node, pytest.Item)]
        if report.skipped:
            self._index_skipped_collector(collector, _get_skip_reason(report))
        return report

    def _index_skipped_collector(self, collector: pytest.Collector, reason: str) -> None:
        """Count the tests of a module, or of a directory whose conftest.py skips it, as skipped."""
        if isinstance(collector, pytest.Module):
            self._claims.merge(self._resolver.index_skipped_module(collector.path, collector.nodeid, reason))
        elif isinstance(collector, pytest.Directory):
            patterns = self._config.getini("python_files")
            for path in sorted({path for pattern in patterns for path in collector.path.rglob(pattern)}):
                module_id = f"{collector.nodeid}/{path.relative_to(collector.path).as_posix()}"
                self._claims.merge(self._resolver.index_skipped_module(path, module_id, reason))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._claims.problems.append(f"{report.nodeid} could not be collected, so its tests are not counted")

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self._config.option.steps_only:
            selected_ids = set(self._selected_ids)
            cases = self._resolver.index_items(items).cases.values()
            node_ids = {case.id for case in cases if not selected_ids.isdisjoint(case.unit_ids)}
            self._config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in node_ids])
            items[:] = [item for item in items if item.nodeid in node_ids]

    def pytest_collection_finish(self) -> None:
        self._claims.merge(self._resolver.index_items(self._collected_items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Receive the claims from an xdist worker. The controller collects nothing, and each worker everything."""
        if output := getattr(node, "workeroutput", {}).get(_WORKER_OUTPUT_KEY):
            cases = {node_id: CaseRecord(**fields) for node_id, fields in output["cases"].items()}
            self._claims.merge(ClaimIndex(cases, output["placeholder_unit_ids"], output["problems"]))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        """Observe the test body. `trylast` nests this inside the hook in which Hypothesis installs its callback."""
        __tracebackhide__ = True
        case = self._claims.cases.get(item.nodeid)
        if case is None or case.variant:
            return (yield)
        observations = Observations()
        with observe_test(observations):
            yield
        item.stash[_OBSERVATIONS] = observations
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Attach plain data to the report, which xdist sends to the controller."""
        report = yield
        if report.failed and call.excinfo and item.nodeid in self._claims.cases:
            vars(report)["step_failure"] = format_counterexample(call.excinfo.value, item.path)
        if report.when == "call" and _OBSERVATIONS in item.stash:
            vars(report)["step_observations"] = asdict(item.stash[_OBSERVATIONS])
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if observations := getattr(report, "step_observations", None):
            self._observations[report.nodeid] = Observations(**observations)
        previous_outcome, _ = self._outcomes.get(report.nodeid, ("not run", ""))
        # A failure in any phase or subtest is final. A skip is final unless a failure follows.
        is_final = previous_outcome == "failed" or (previous_outcome == "skipped" and not report.failed)
        if not is_final and (outcome := _get_outcome(report)):
            self._outcomes[report.nodeid] = outcome

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_WORKER_OUTPUT_KEY] = asdict(self._claims)
            return
        if session.exitstatus == pytest.ExitCode.USAGE_ERROR:  # nothing ran, so an earlier report is still the latest
            return
        report = self._report = self._build_report()
        if self._config.option.steps_strict and (reason := report.find_strict_failure()):
            self._closing_lines.append(f"--steps-strict: {reason}")
            if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
        try:
            self._write_report_files(report)
        except OSError as error:
            self._closing_lines.append(f"error: {error.filename}: {error.strerror}")
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report:
            write_terminal_report(self._report, terminalreporter, verbose=self._config.get_verbosity() > 0)
        for line in self._closing_lines:
            terminalreporter.line(escape_control_characters(line))

    def _build_report(self) -> Report:
        cases = map(self._add_results, self._claims.cases.values())
        results = compute_unit_results(self._document, cases, self._staleness.reasons, self._requirements)
        placeholder_ids = list(dict.fromkeys(self._claims.placeholder_unit_ids))
        for unit_id in placeholder_ids:
            if unit_id in results and not results[unit_id].functions:
                results[unit_id].reason = "its test is a placeholder"
        return Report(
            document=self._document,
            results={unit_id: results[unit_id] for unit_id in self._selected_ids if unit_id in results},
            problems=list(dict.fromkeys(self._claims.problems)),
            warnings=self._document.warnings + self._staleness.warnings + self._describe_unproved_claims(),
            text_changes=self._staleness.text_changes,
            placeholder_ids=placeholder_ids,
        )

    def _describe_unproved_claims(self) -> list[str]:
        """Describe the tests that passed although each call of `prove` failed, as happens if `assert` is left out."""
        return [
            f"{node_id} passed, but its claim was not proved: {observations.unproved_claim}"
            for node_id, observations in sorted(self._observations.items())
            if observations.unproved_claim and not observations.proved_claims
        ]

    def _add_results(self, case: CaseRecord) -> CaseRecord:
        outcome, detail = self._outcomes.get(case.id, (case.outcome, case.detail))
        observations = self._observations.get(case.id)
        if outcome != "passed" or observations is None:
            return replace(case, outcome=outcome, detail=detail)
        proved_claims = [ProvedClaim(text, latex) for text, latex in observations.proved_claims.items()]
        return replace(case, outcome=outcome, proved_claims=proved_claims, example_count=observations.example_count)

    def _write_report_files(self, report: Report) -> None:
        if path := self._config.option.steps_json:
            self._write_file(path, json.dumps(report.to_json(), indent=2) + "\n")
        if path := self._config.option.steps_html:
            from ctxverify.steps.report.page import render_page

            self._write_file(path, render_page(report))

    def _write_file(self, path: Path, text: str) -> None:
        absolute_path = self._config.invocation_params.dir / path  # a test may have changed the working directory
        absolute_path.parent.mkdir(parents=True, exist_ok=True)
        write_text_atomic(absolute_path, text)
        self._closing_lines.append(f"wrote {path}")


def _get_outcome(report: pytest.TestReport) -> tuple[Outcome, str] | None:
    """Return the outcome and detail that the report of one phase implies for its test, if any."""
    variant = get_variant_report(report)
    if variant and variant["result"] == "survived":
        return "survived", ""
    if report.failed:
        return "failed", getattr(report, "step_failure", None) or escape_control_characters(report.longreprtext)
    if hasattr(report, "wasxfail"):
        return "skipped", escape_control_characters(f"marked as an expected failure. {report.wasxfail}".strip())
    if report.skipped:
        return "skipped", _get_skip_reason(report)
    if variant:
        return "refuted", variant["counterexample"]
    is_subtest = type(report) is not pytest.TestReport
    return ("passed", "") if report.when == "call" and report.passed and not is_subtest else None


def _get_skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    return escape_control_characters(report.longrepr[2]) if isinstance(report.longrepr, tuple | list) else ""
