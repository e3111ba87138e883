"""Writes the test file of `ctxverify steps init`: a placeholder test for each unit that no test claims."""

import json
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from ctxverify._util.formatting import escape_control_characters
from ctxverify.errors import InputError
from ctxverify.steps.model import Document, Unit, to_identifier

#: The plugin does not count a test function that contains this string as a claim on its unit.
PLACEHOLDER_REASON = "ctxverify: this test is not written yet"

_LINE_WIDTH = 100
_INDENT = "    "
_MODULE_HEADER = '''\
"""Tests for the units of a paper. A unit is reported as missing until its pytest.skip line is replaced."""

import pytest
'''


def find_unused_path(document: Document) -> Path:
    """Return `tests/test_NAME.py`, with a numeric suffix if a module of that name exists."""
    stem = "test_" + (to_identifier(document.path.resolve().stem) or "paper")
    paths = (Path("tests", f"{stem}_{number}.py" if number > 1 else f"{stem}.py") for number in count(1))
    return next(path for path in paths if not path.exists(follow_symlinks=False))


def write_placeholder_tests(document: Document, units: Sequence[Unit], path: Path) -> None:
    """Create the test module at `path`. Raise `InputError` if the file exists."""
    identifier_counts = Counter(map(to_identifier, document.units))
    function_names: set[str] = set()
    functions = []
    for unit in units:
        name = _choose_function_name(unit, function_names)
        function_names.add(name)
        is_claimed_by_name = name.startswith(unit.test_prefix) and identifier_counts[to_identifier(unit.id)] == 1
        mark = "" if is_claimed_by_name else f"@pytest.mark.step({json.dumps(unit.id, ensure_ascii=False)})\n"
        body = f'{_format_docstring(_get_statement(unit, document))}\n{_INDENT}pytest.skip("{PLACEHOLDER_REASON}")'
        functions.append(f"{mark}def {name}():\n{body}\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as stream:
            stream.write("\n\n".join([_MODULE_HEADER, *functions]))
    except FileExistsError:
        raise InputError(f"{path}: the file exists; choose another with --output") from None


def _choose_function_name(unit: Unit, used_names: Collection[str]) -> str:
    prefix = unit.test_prefix
    # Python rejects or normalises some characters. Substituting others could claim a different unit.
    if not prefix.isidentifier() or not unicodedata.is_normalized("NFKC", prefix):
        prefix = "test_"
    names = (f"{prefix}statement_{number}" if number > 1 else f"{prefix}statement" for number in count(1))
    return next(name for name in names if name not in used_names)


def _get_statement(unit: Unit, document: Document) -> str:
    """Return the unit's statement. A QED step has that of the step or theorem which it concludes."""
    if unit.statement or not unit.is_qed:
        return unit.statement or unit.id
    goal = document.units[unit.parent] if unit.parent else document.theorems[unit.theorem]
    return f"Q.E.D. {goal.statement}".strip()


def _format_docstring(statement: str) -> str:
    """Return an indented raw string literal. A statement cannot terminate it."""
    text = escape_control_characters(statement)
    paragraphs = [
        textwrap.fill(paragraph, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
        for paragraph in text.split("\n\n")
    ]
    text = re.sub('"(?="")', '" ', "\n\n".join(paragraphs))
    if "\n" in text or text.endswith(('"', "\\")):
        text += "\n"
    return textwrap.indent(f'r"""{text}"""', _INDENT)
