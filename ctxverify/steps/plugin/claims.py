"""Determines which units each test claims, and which evidence it declares."""

import ast
import dis
import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import CodeType

import pytest

from ctxverify._util.formatting import escape_control_characters
from ctxverify.errors import quote_value
from ctxverify.steps.model import Document, to_identifier
from ctxverify.steps.plugin.false_variants import get_function_id, get_variant
from ctxverify.steps.scaffold import PLACEHOLDER_REASON
from ctxverify.steps.status import EVIDENCE_NAMES, CaseRecord

_STEP_IDENTIFIER = re.compile(r"(?P<theorem>.+?)_[0-9]{1,6}_[0-9]{1,6}")
#: The bytecode of a function whose body is only a docstring, `pass` or `...`.
_NO_OP_INSTRUCTIONS = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE"}


@dataclass
class ClaimIndex:
    """The test cases that claim units, and the errors in their claims."""

    #: By node ID.
    cases: dict[str, CaseRecord] = field(default_factory=dict)
    #: The IDs of the units that have a placeholder test.
    placeholder_unit_ids: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def merge(self, other: ClaimIndex) -> None:
        self.cases |= other.cases
        self.placeholder_unit_ids += other.placeholder_unit_ids
        self.problems += other.problems


class ClaimResolver:
    """Resolves test names and `step` marks to the IDs of a document's units."""

    def __init__(self, document: Document) -> None:
        self._units = document.units
        self._theorem_identifiers = {to_identifier(name) for name in document.theorems}
        self._ids_by_identifier: dict[str, list[str]] = defaultdict(list)
        for unit_id in document.units:
            self._ids_by_identifier[to_identifier(unit_id)].append(unit_id)
        self._prefixes_by_lowercase = {
            to_identifier(unit.id).lower(): unit.test_prefix for unit in self._units.values()
        }
        #: Such as "lem_" and "eq_". A test name with one of these and `__` is meant to claim a unit.
        self._label_prefixes = tuple(
            {to_identifier(unit_id.partition(":")[0]) + "_" for unit_id in self._units if ":" in unit_id}
        )

    def index_items(self, items: Iterable[pytest.Item]) -> ClaimIndex:
        index = ClaimIndex()
        for item in items:
            problems: list[str] = []
            marked_ids = [unit_id for mark in item.iter_markers("step") for unit_id in mark.args or [None]]
            unit_ids = self._resolve_claims(getattr(item, "originalname", item.name), marked_ids, problems)
            if unit_ids and _is_placeholder(item):
                index.placeholder_unit_ids += unit_ids
            elif unit_ids:
                variant = get_variant(item)
                index.cases[item.nodeid] = CaseRecord(
                    id=item.nodeid,
                    function_id=get_function_id(item),
                    unit_ids=unit_ids,
                    declared_evidence=_parse_evidence_marks(item, problems),
                    variant=variant.description if variant else None,
                    is_printed_claim=bool(variant and variant.is_printed_claim),
                )
            index.problems += [f"{get_function_id(item)} {problem}" for problem in problems]
        return index

    def index_skipped_module(self, path: Path, module_id: str, reason: str) -> ClaimIndex:
        """Find the claims of a module that was skipped at import, and so has no items, by parsing its source."""
        index = ClaimIndex()
        try:
            module = ast.parse(path.read_bytes())
        except (OSError, SyntaxError, ValueError) as error:
            index.problems.append(f"{module_id} was skipped and cannot be parsed: {error}")
            return index
        for node_id, function, marked_ids in _find_test_functions(module, module_id, []):
            problems: list[str] = []
            if unit_ids := self._resolve_claims(function.name, marked_ids, problems):
                if PLACEHOLDER_REASON in (node.value for node in ast.walk(function) if isinstance(node, ast.Constant)):
                    index.placeholder_unit_ids += unit_ids
                else:
                    index.cases[node_id] = CaseRecord(node_id, node_id, unit_ids, outcome="skipped", detail=reason)
            index.problems += [f"{node_id} {problem}" for problem in problems]
        if any(not isinstance(argument, ast.Constant) for argument in _find_step_mark_arguments([module])):
            index.problems.append(f"{module_id} was skipped, and has a step mark whose ID is not a string literal")
        return index

    def _resolve_claims(self, function_name: str, marked_ids: Sequence[object], problems: list[str]) -> list[str]:
        unit_ids = []
        for unit_id in marked_ids:
            if isinstance(unit_id, str) and unit_id in self._units:
                unit_ids.append(str(unit_id))
            else:
                problems.append(f"is marked with {quote_value(unit_id, 100)}, which is no existing step or theorem")
        unit_ids += self._resolve_name(function_name, bool(marked_ids), problems)
        return list(dict.fromkeys(unit_ids))

    def _resolve_name(self, function_name: str, has_step_mark: bool, problems: list[str]) -> list[str]:
        identifier, separator, _ = function_name.removeprefix("test_").partition("__")
        # Without the separator, `test_main` is not a claim on a theorem labelled `main`.
        unit_ids = [
            unit_id
            for unit_id in self._ids_by_identifier.get(identifier, [])
            if separator or ":" in unit_id or self._units[unit_id].kind == "step"
        ]
        if len(unit_ids) == 1:
            return unit_ids
        if unit_ids:
            if not has_step_mark:
                problems.append(f"could mean {' or '.join(unit_ids)}; select one with @pytest.mark.step")
            return []
        if step_match := _STEP_IDENTIFIER.fullmatch(identifier):
            is_claim = bool(separator) or step_match["theorem"] in self._theorem_identifiers
        else:
            is_claim = bool(separator) and identifier.startswith(self._label_prefixes) and not has_step_mark
            is_claim &= identifier not in self._theorem_identifiers
        if is_claim:
            similar_prefix = self._prefixes_by_lowercase.get(identifier.lower())
            hint = f"; did you mean {similar_prefix}?" if similar_prefix else ""
            problems.append(f"names no existing {'step' if step_match else 'theorem or equation'}{hint}")
        return []


def _is_placeholder(item: pytest.Item) -> bool:
    """Return whether the test is as `steps init` wrote it, or has only its docstring left and declares no evidence."""
    function = inspect.unwrap(item.function) if isinstance(item, pytest.Function) else None
    code = getattr(function, "__code__", None)
    if not isinstance(code, CodeType):
        return False
    if any(isinstance(constant, str) and constant == PLACEHOLDER_REASON for constant in code.co_consts):
        return True
    return bool(function.__doc__) and not item.get_closest_marker("evidence") and _is_no_op(code)


@cache
def _is_no_op(code: CodeType) -> bool:
    return all(instruction.opname in _NO_OP_INSTRUCTIONS for instruction in dis.get_instructions(code))


def _parse_evidence_marks(item: pytest.Item, problems: list[str]) -> list[tuple[str, str]]:
    evidence = []
    for mark in reversed(list(item.iter_markers("evidence"))):
        match (*mark.args, *mark.kwargs.values()):
            case ("cited",) | ("cited", ""):
                problems.append('cites no source; write evidence("cited", "the fact and where it is proved")')
                evidence.append(("cited", ""))
            case (str(kind),) if kind in EVIDENCE_NAMES:
                evidence.append((kind, ""))
            case (str(kind), str(note)) if kind in EVIDENCE_NAMES:
                evidence.append((kind, escape_control_characters(note)))
            case arguments:
                kinds = ", ".join(EVIDENCE_NAMES)
                problems.append(f"has the evidence {quote_value(arguments)}; expected one of {kinds}, then a note")
    return evidence


def _find_test_functions(
    scope: ast.AST, scope_id: str, inherited_ids: list[object]
) -> Iterator[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef, list[object]]]:
    """Yield the node ID, the definition and the IDs in the `step` marks of each test function in `scope`."""
    children = list(ast.iter_child_nodes(scope))
    pytestmarks = [
        child
        for child in children
        if isinstance(child, ast.Assign) and any(ast.unparse(target) == "pytestmark" for target in child.targets)
    ]
    scope_ids = inherited_ids + _find_marked_ids(pytestmarks)
    for child in children:
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            if child.name.startswith("test"):
                yield f"{scope_id}::{child.name}", child, scope_ids + _find_marked_ids(child.decorator_list)
        elif isinstance(child, ast.ClassDef):
            class_ids = scope_ids + _find_marked_ids(child.decorator_list)
            yield from _find_test_functions(child, f"{scope_id}::{child.name}", class_ids)
        elif isinstance(child, ast.stmt | ast.ExceptHandler):  # such as `if` and `try`
            yield from _find_test_functions(child, scope_id, scope_ids)


def _find_marked_ids(nodes: Iterable[ast.AST]) -> list[object]:
    return [argument.value for argument in _find_step_mark_arguments(nodes) if isinstance(argument, ast.Constant)]


def _find_step_mark_arguments(nodes: Iterable[ast.AST]) -> Iterator[ast.expr]:
    """Yield the arguments of each call of `mark.step` below `nodes`, or of its conventional alias `step`."""
    for node in nodes:
        is_module = isinstance(node, ast.Module)
        for call in ast.walk(node):
            if isinstance(call, ast.Call):
                callee = ast.unparse(call.func)
                # Outside a decorator or `pytestmark`, a bare `step(...)` is probably an unrelated function.
                if callee.endswith("mark.step") or (callee == "step" and not is_module):
                    yield from call.args
