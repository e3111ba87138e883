"""Computes the status of each unit from the results of its tests."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ctxverify.steps.model import Document, Unit

type Status = Literal["passed", "failed", "skipped", "missing", "stale", "false as printed"]
#: A case of a false variant ends as `refuted` or `survived` where another test case ends as `passed`.
type Outcome = Literal["not run", "passed", "refuted", "survived", "skipped", "failed"]

#: The kinds of evidence, strongest first, with their names in reports.
EVIDENCE_NAMES = {"all": "all sizes", "exhaustive": "exhaustive", "property": "property", "cited": "cited"}
#: The values of the `steps_require` option.
REQUIREMENTS = ("evidence", "variant", "observed")
#: Listing every gap of every unit would take quadratic time.
MAX_INHERITED_GAPS = 20
#: The first of these among a variant's cases is its outcome. One refuting case is enough, unless another crashed.
#: A case that did not run might have refuted it.
_VARIANT_OUTCOME_PRECEDENCE = ("failed", "refuted", "not run", "survived", "skipped")


class ProvedClaim(NamedTuple):
    """A claim that `prove` proved, with its assumptions."""

    text: str
    latex: str


class Evidence(NamedTuple):
    kind: str
    note: str
    #: Whether the plugin observed it: proved claims for "all", Hypothesis examples for "property".
    is_observed: bool

    def to_json(self) -> dict[str, object]:
        return {"kind": self.kind, "note": self.note, "observed": self.is_observed}


@dataclass
class CaseRecord:
    """One pytest item that claims units. The fields up to `is_printed_claim` are known after collection."""

    id: str
    function_id: str
    unit_ids: list[str]
    #: (kind, note) pairs from the `evidence` marks.
    declared_evidence: list[tuple[str, str]] = field(default_factory=list)
    #: The description of the false variant that this case runs.
    variant: str | None = None
    #: Whether that variant is the claim as the paper prints it.
    is_printed_claim: bool = False
    outcome: Outcome = "not run"
    #: The counterexample, or the reason for a skip.
    detail: str = ""
    #: Empty, and `example_count` is 0, unless the outcome is "passed".
    proved_claims: Sequence[ProvedClaim] = ()
    example_count: int = 0

    @property
    def is_cited_only(self) -> bool:
        return {kind for kind, _ in self.declared_evidence} == {"cited"}


@dataclass(frozen=True)
class VariantResult:
    """The combined outcome of the cases of one false variant."""

    description: str
    #: The ID of the case that determined the outcome.
    case_id: str
    outcome: Outcome
    counterexample: str
    is_printed_claim: bool

    def to_json(self) -> dict[str, object]:
        return {
            "description": self.description,
            "test": self.case_id,
            "outcome": self.outcome,
            "counterexample": self.counterexample,
        }


@dataclass
class FunctionResult:
    """One test function: the cases of its true claim, and its false variants."""

    id: str
    cases: list[CaseRecord]
    variants: list[VariantResult]

    @property
    def name(self) -> str:
        return strip_module_path(self.id)

    @property
    def proved_claims(self) -> list[ProvedClaim]:
        """What it proved. If one case failed, the claims of its other cases are not evidence either."""
        if any(case.outcome == "failed" for case in self.cases):
            return []
        return list(dict.fromkeys(claim for case in self.cases for claim in case.proved_claims))

    @property
    def example_count(self) -> int:
        return sum(case.example_count for case in self.cases)

    @property
    def evidence(self) -> list[Evidence]:
        return self.get_evidence(self.cases)

    def get_evidence(self, cases: Iterable[CaseRecord]) -> list[Evidence]:
        """Return the evidence that `cases` declare, with whether any case of this function showed it."""
        is_observed = {"all": bool(self.proved_claims), "property": self.example_count > 0}
        declared = dict.fromkeys(pair for case in cases for pair in case.declared_evidence)
        return _sort_evidence(Evidence(kind, note, is_observed.get(kind, False)) for kind, note in declared)

    @property
    def errata(self) -> list[VariantResult]:
        """The printed claims that it refuted, provided that the corrected claim passed in every case."""
        if not self.cases or any(case.outcome != "passed" for case in self.cases):
            return []
        return [variant for variant in self.variants if variant.is_printed_claim and variant.outcome == "refuted"]

    def cases_to_json(self) -> list[dict[str, object]]:
        evidence_by_declaration = {(evidence.kind, evidence.note): evidence for evidence in self.evidence}
        has_proved_claims = bool(self.proved_claims)
        return [
            {
                "id": case.id,
                "outcome": case.outcome,
                "evidence": [evidence_by_declaration[pair].to_json() for pair in case.declared_evidence],
                "detail": case.detail,
                "proved_claims": [claim.text for claim in case.proved_claims if has_proved_claims],
                "hypothesis_examples": case.example_count,
            }
            for case in self.cases
        ]


@dataclass
class UnitResult:
    unit: Unit
    functions: list[FunctionResult]
    #: The unit's dependencies, with those of its equations that a test claims.
    dependencies: list[str]
    status: Status = "passed"
    reason: str = ""
    #: IDs of the nearest transitive dependencies that have not passed.
    inherited_gaps: list[str] = field(default_factory=list)

    @property
    def cases(self) -> list[CaseRecord]:
        return [case for function in self.functions for case in function.cases]

    @property
    def variants(self) -> list[VariantResult]:
        return [variant for function in self.functions for variant in function.variants]

    @property
    def evidence(self) -> list[Evidence]:
        return _sort_evidence(evidence for function in self.functions for evidence in function.evidence)

    @property
    def proved_claims(self) -> list[ProvedClaim]:
        return list(dict.fromkeys(claim for function in self.functions for claim in function.proved_claims))

    @property
    def example_count(self) -> int:
        return sum(function.example_count for function in self.functions)

    @property
    def is_cited_only(self) -> bool:
        return bool(self.cases) and all(case.is_cited_only for case in self.cases)

    @property
    def cited_facts(self) -> list[str]:
        return [evidence.note for evidence in self.evidence if evidence.kind == "cited"]

    @property
    def display_status(self) -> str:
        """The status, except that a unit which is only cited is not displayed as passed."""
        return "cited" if self.status == "passed" and self.is_cited_only else self.status

    def to_json(self) -> dict[str, object]:
        errata = [
            erratum.to_json() | {"corrected_claims": [claim.text for claim in function.proved_claims]}
            for function in self.functions
            for erratum in function.errata
        ]
        return self.unit.to_json() | {
            "needs": self.dependencies,
            "status": self.status,
            "reason": self.reason,
            "cited_only": self.is_cited_only,
            "inherited_gaps": self.inherited_gaps,
            "evidence": [evidence.to_json() for evidence in self.evidence],
            "proved_claims": [claim.text for claim in self.proved_claims],
            "hypothesis_examples": self.example_count,
            "tests": [case for function in self.functions for case in function.cases_to_json()],
            "variants": [variant.to_json() for variant in self.variants],
            "false_as_printed": errata,
        }


def strip_module_path(node_id: str) -> str:
    return node_id.split("::", 1)[-1]


def compute_unit_results(
    document: Document, cases: Iterable[CaseRecord], stale_reasons: Mapping[str, str], requirements: Collection[str]
) -> dict[str, UnitResult]:
    """Return the result of every step and theorem, and of each equation that a test claims, by ID."""
    cases_by_unit: dict[str, list[CaseRecord]] = defaultdict(list)
    for case in cases:
        for unit_id in case.unit_ids:
            cases_by_unit[unit_id].append(case)
    results = {}
    for unit in document.units.values():
        if unit.kind == "equation" and unit.id not in cases_by_unit:
            continue
        claimed_equations = [equation_id for equation_id in unit.equations if equation_id in cases_by_unit]
        functions = _group_by_function(cases_by_unit.get(unit.id, []))
        result = UnitResult(unit, functions, [*unit.dependencies, *claimed_equations])
        result.status, result.reason = _compute_status(result, stale_reasons.get(unit.id), requirements)
        results[unit.id] = result
    _propagate_gaps(results)
    return results


def _sort_evidence(evidence: Iterable[Evidence]) -> list[Evidence]:
    """Sort by strength, and remove duplicates."""
    kinds = list(EVIDENCE_NAMES)
    return sorted(dict.fromkeys(evidence), key=lambda entry: (kinds.index(entry.kind), not entry.is_observed))


def _group_by_function(cases: Iterable[CaseRecord]) -> list[FunctionResult]:
    functions: dict[str, FunctionResult] = {}
    cases_by_variant: dict[tuple[str, str], list[CaseRecord]] = defaultdict(list)
    for case in cases:
        function = functions.setdefault(case.function_id, FunctionResult(case.function_id, [], []))
        if case.variant:
            cases_by_variant[case.function_id, case.variant].append(case)
        else:
            function.cases.append(case)
    for (function_id, description), variant_cases in cases_by_variant.items():
        case = min(variant_cases, key=lambda case: _VARIANT_OUTCOME_PRECEDENCE.index(case.outcome))
        variant = VariantResult(description, case.id, case.outcome, case.detail, case.is_printed_claim)
        functions[function_id].variants.append(variant)
    return list(functions.values())


def _compute_status(result: UnitResult, stale_reason: str | None, requirements: Collection[str]) -> tuple[Status, str]:
    """Return the first status that applies, and the reason for it."""
    if reason := _find_outcome(result, "failed", "survived"):
        return "failed", reason
    if not result.cases:
        return "missing", "no test"
    if stale_reason:
        return "stale", stale_reason
    if errata := [erratum.description for function in result.functions for erratum in function.errata]:
        return "false as printed", "; ".join(errata)
    if reason := _find_outcome(result, "skipped", "not run"):
        return "skipped", reason
    if reason := _find_unmet_requirement(result, requirements):
        return "missing", reason
    return "passed", ""


def _find_outcome(result: UnitResult, *outcomes: Outcome) -> str | None:
    """Describe the first case or variant that has one of `outcomes`."""
    for case in result.cases:
        if case.outcome in outcomes:
            return f"{strip_module_path(case.id)} {case.outcome}"
    for variant in result.variants:
        if variant.outcome in outcomes:
            noun = "printed claim" if variant.is_printed_claim else "false variant"
            return f"{noun} '{variant.description}' {variant.outcome}"
    return None


def _find_unmet_requirement(result: UnitResult, requirements: Collection[str]) -> str | None:
    if "evidence" in requirements and not all(case.declared_evidence for case in result.cases):
        return "a test declares no evidence"
    is_cited_theorem = result.is_cited_only and result.unit.kind == "theorem"
    if "variant" in requirements and not result.variants and not is_cited_theorem:
        return "no false variant"
    if "observed" in requirements and not result.is_cited_only:
        for function in result.functions:
            unobserved_kinds = {evidence.kind for evidence in function.evidence if not evidence.is_observed}
            if "all" in unobserved_kinds:
                return f"{function.name} declares 'all' but proved no claim"
            if "property" in unobserved_kinds:
                return f"{function.name} declares 'property' but ran no Hypothesis example"
        if not result.proved_claims and not result.example_count:
            return "no proved claim and no Hypothesis example was observed"
    return None


def _propagate_gaps(results: Mapping[str, UnitResult]) -> None:
    """Fill in `inherited_gaps` by a breadth-first search from all units that have not passed."""
    dependents = defaultdict(list)
    for result in results.values():
        for dependency_id in result.dependencies:
            dependents[dependency_id].append(result)
    queue = deque((unit_id, unit_id) for unit_id, result in results.items() if result.status != "passed")
    while queue:
        unit_id, gap_id = queue.popleft()
        for dependent in dependents[unit_id]:
            gaps = dependent.inherited_gaps
            if len(gaps) < MAX_INHERITED_GAPS and gap_id != dependent.unit.id and gap_id not in gaps:
                gaps.append(gap_id)
                queue.append((dependent.unit.id, gap_id))
