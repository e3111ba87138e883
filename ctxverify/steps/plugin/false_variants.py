"""False variants: a test runs again on a false claim, and must fail an assertion.

These hooks are active without --steps, so that a surviving variant fails any run. They do nothing to other tests.
"""

from collections import Counter, defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from inspect import getfile, unwrap
from pathlib import Path
from traceback import walk_tb
from types import FrameType
from typing import Literal, NamedTuple, NoReturn, TypedDict

import pytest

from ctxverify._util.formatting import escape_control_characters
from ctxverify._util.proof_events import ProofEvent, observe_proofs
from ctxverify.errors import Undecided
from ctxverify.steps.plugin.counterexample import format_counterexample

#: The mark on each test case that runs a false variant. Its arguments are the fields of `Variant`.
VARIANT_CASE_MARK = "false_variant_case"

_CRASH_NOTE = (
    "This ran a false variant. Only one of the test's own assertions refutes it; a crash does not, nor does an"
    " assertion in the code under test. An assertion helper in another file must set __tracebackhide__ = True."
)
_UNDECIDED_NOTE = "This ran a false variant, and a result was undecided. An undecided claim is not refuted."

type CaseResult = Literal["refuted", "survived", "crashed", "skipped"]


class Variant(NamedTuple):
    description: str
    #: Whether it comes from a `false_as_printed` mark.
    is_printed_claim: bool


class VariantReport(TypedDict):
    """The result of one case of a variant. Plain data, because xdist serialises it with the test report."""

    function_id: str
    description: str
    is_printed_claim: bool
    case_count: int
    result: CaseResult
    counterexample: str


@dataclass
class _VariantRun:
    """The state of one case of a variant, while it runs."""

    is_in_test_body: bool = True
    counterexample: str | None = None
    has_crashed_subtest: bool = False
    #: The results of `prove` since the last subtest ended.
    last_refuted_proof: ProofEvent | None = None
    has_undecided_proof: bool = False

    def record_proof(self, event: ProofEvent) -> None:
        if event.status == "refuted":
            self.last_refuted_proof = event
        self.has_undecided_proof |= event.status == "undecided"

    def record_failure(self, error: BaseException, test: pytest.Function) -> bool:
        """Return whether `error` refutes the variant. Keep the first counterexample, or add a note on why not."""
        # `assert prove(...).status == "proved"` raises AssertionError for an undecided claim too.
        if _is_caused_by_undecided(error) or (self.has_undecided_proof and not self.last_refuted_proof):
            error.add_note(_UNDECIDED_NOTE)
            return False
        if not _is_own_assertion(error, test):
            error.add_note(_CRASH_NOTE)
            return False
        if self.counterexample is None:
            self.counterexample = self._format_refuted_proof() + format_counterexample(error, test.path)
        return True

    def _format_refuted_proof(self) -> str:
        if self.last_refuted_proof is None:
            return ""
        values = ", ".join(f"{name} = {value}" for name, value in self.last_refuted_proof.counterexample)
        lines = f"refuted: {self.last_refuted_proof.text}\n" + (f"counterexample: {values}\n" if values else "")
        return escape_control_characters(lines)


_CASE_COUNT = pytest.StashKey[int]()
_RUN = pytest.StashKey[_VariantRun]()


def get_variant(item: pytest.Item) -> Variant | None:
    """Return the false variant that a test case runs, if any."""
    mark = item.get_closest_marker(VARIANT_CASE_MARK)
    return Variant(*mark.args) if mark else None


def get_function_id(item: pytest.Item) -> str:
    """Return the node ID without parameters, which the cases of a parametrized test share."""
    if isinstance(item, pytest.Function) and item.parent:
        return f"{item.parent.nodeid}::{item.originalname}"
    return item.nodeid


def get_variant_report(report: pytest.TestReport) -> VariantReport | None:
    return getattr(report, "false_variant", None)


class FalseVariantsPlugin:
    def __init__(self) -> None:
        #: For each (function ID, description), the result of each case by node ID.
        self._results: dict[tuple[str, str], dict[str, CaseResult]] = defaultdict(dict)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        true_values, overrides_by_variant = _parse_marks(metafunc)
        if not true_values:
            return
        names = list(true_values)
        # Hypothesis looks for this mark before it gives each case its own examples and lets cases differ in `self`.
        parametrize_mark = pytest.mark.parametrize(names, [])
        cases = [pytest.param(*true_values.values(), id="true", marks=parametrize_mark)]
        for variant, overrides in overrides_by_variant.items():
            marks = [parametrize_mark, getattr(pytest.mark, VARIANT_CASE_MARK)(*variant)]
            case_id = f"{'as printed' if variant.is_printed_claim else 'false'}: {variant.description}"
            cases.append(pytest.param(*(true_values | overrides).values(), id=case_id, marks=marks))
        metafunc.parametrize(names, cases)

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, object, object]:
        """Count the cases of each variant, before any is deselected."""
        nodes = yield
        if isinstance(nodes, list):
            variants = [(node, get_variant(node)) for node in nodes if isinstance(node, pytest.Function)]
            case_counts = Counter(variant for _, variant in variants)
            for item, variant in variants:
                if variant:
                    item.stash[_CASE_COUNT] = case_counts[variant]
        return nodes

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        __tracebackhide__ = True
        if _CASE_COUNT not in pyfuncitem.stash:
            return (yield)
        run = pyfuncitem.stash[_RUN] = _VariantRun()
        try:
            with observe_proofs(run.record_proof):
                yield
        except Exception as error:
            if not run.record_failure(error, pyfuncitem):
                raise
        finally:
            run.is_in_test_body = False
        # Otherwise Hypothesis offers a patch that adds the counterexample to the test.
        vars(pyfuncitem).pop("_hypothesis_failing_examples", None)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        variant = get_variant(item) if _CASE_COUNT in item.stash else None
        if variant is None or report.when == "teardown" or (report.when == "setup" and report.passed):
            return report
        run = item.stash.get(_RUN, None) or _VariantRun(is_in_test_body=False)
        if run.is_in_test_body and isinstance(item, pytest.Function):  # only a subtest is reported this early
            _process_subtest_report(run, item, call, report)
            return report
        vars(report)["false_variant"] = VariantReport(
            function_id=get_function_id(item),
            description=variant.description,
            is_printed_claim=variant.is_printed_claim,
            case_count=item.stash[_CASE_COUNT],
            result=_get_case_result(run, report),
            counterexample=run.counterexample or "",
        )
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        """Fail the last case of a variant if no case refuted it. Under xdist, only this hook sees every case."""
        if variant := get_variant_report(report):
            results = self._results[variant["function_id"], variant["description"]]
            results[report.nodeid] = variant["result"]
            if len(results) == variant["case_count"] and set(results.values()) - {"skipped"} == {"survived"}:
                noun = "printed claim" if variant["is_printed_claim"] else "false variant"
                report.outcome = "failed"
                report.longrepr = f"The {noun} '{variant['description']}' survived: this test does not refute it."
                vars(report).pop("wasxfail", None)
        return (yield)


def _process_subtest_report(
    run: _VariantRun, test: pytest.Function, call: pytest.CallInfo[None], report: pytest.TestReport
) -> None:
    """Turn a subtest that refutes the variant into a pass, as `pytest_pyfunc_call` does for a whole test."""
    if report.failed and call.excinfo and run.record_failure(call.excinfo.value, test):
        report.outcome = "passed"
        report.longrepr = None
        call.excinfo = None  # or --pdb would stop here
    elif report.failed:
        run.has_crashed_subtest = True
    run.last_refuted_proof = None
    run.has_undecided_proof = False


def _get_case_result(run: _VariantRun, report: pytest.TestReport) -> CaseResult:
    if report.failed or run.has_crashed_subtest:
        return "crashed"
    if report.skipped:
        return "skipped"
    return "survived" if run.counterexample is None else "refuted"


def _is_caused_by_undecided(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(map(_is_caused_by_undecided, error.exceptions))
    return any(isinstance(cause, Undecided) for cause in (error, error.__cause__, error.__context__))


def _is_own_assertion(error: BaseException, test: pytest.Function) -> bool:
    # Hypothesis groups distinct failures. Its subclass of the group means a flaky test, which refutes nothing.
    if type(error) is ExceptionGroup:
        return all(_is_own_assertion(member, test) for member in error.exceptions)
    if not isinstance(error, AssertionError):
        return False
    # Code under test may reject the variant's values before any check has run, which would hide a surviving variant.
    frames = [frame for frame, _ in walk_tb(error.__traceback__) if not _is_assertion_helper(frame)]
    if not frames:  # the test's whole module is hidden
        return True
    raising_file = Path(frames[-1].f_code.co_filename)
    # An inherited test is defined in another file than the one it is collected from.
    return raising_file.name == "conftest.py" or raising_file in (test.path, Path(getfile(unwrap(test.function))))


def _is_assertion_helper(frame: FrameType) -> bool:
    """Apply the conventions of pytest, which numpy.testing follows, and of unittest."""
    is_hidden = any(scope.get("__tracebackhide__") for scope in (frame.f_locals, frame.f_globals))
    return is_hidden or "__unittest" in frame.f_globals


def _parse_marks(metafunc: pytest.Metafunc) -> tuple[dict[str, object], dict[Variant, dict[str, object]]]:
    """Return the argument values of the true claim, and those that each variant overrides."""

    def fail_collection(message: str) -> NoReturn:
        pytest.fail(f"{metafunc.definition.nodeid}: {message}", pytrace=False)

    true_values: dict[str, object] = {}
    for mark in metafunc.definition.iter_markers("true_claim"):
        if mark.args or not mark.kwargs:
            fail_collection("true_claim takes keyword arguments only, as in true_claim(margin=1)")
        true_values = dict(mark.kwargs) | true_values
    overrides_by_variant: dict[Variant, dict[str, object]] = {}
    for mark in reversed(list(metafunc.definition.iter_markers())):
        if mark.name not in ("false_variant", "false_as_printed"):
            continue
        if len(mark.args) != 1 or not isinstance(mark.args[0], str) or not mark.args[0] or not mark.kwargs:
            fail_collection(f'{mark.name} takes a description and the values, as in {mark.name}("wider", margin=2)')
        description = escape_control_characters(mark.args[0])
        if unknown_names := sorted(mark.kwargs.keys() - true_values.keys()):
            fail_collection(f"{mark.name} '{description}' sets {unknown_names[0]}, which no true_claim mark sets")
        if any(variant.description == description for variant in overrides_by_variant):
            fail_collection(f"two false variants have the description '{description}'")
        overrides_by_variant[Variant(description, mark.name == "false_as_printed")] = dict(mark.kwargs)
    return true_values, overrides_by_variant
