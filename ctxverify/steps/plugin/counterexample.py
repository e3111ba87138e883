"""Formats the failure of a test as a counterexample for the report."""

import re
from inspect import ismodule, isroutine
from pathlib import Path

import pytest

from ctxverify._util.formatting import escape_control_characters

_MAX_LINES = 30
_MAX_WIDTH = 240
# pytest's explanation of each subexpression, and the `self` argument in Hypothesis's example.
_IRRELEVANT_LINE = re.compile(r" \+ +(where|and) | +self=<")
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")


def format_counterexample(error: BaseException, test_file: Path) -> str:
    """Return the failing statement and its error, with Hypothesis's example or else the test's local variables."""
    # Hypothesis groups the failures if it finds several.
    while isinstance(error, BaseExceptionGroup) and error.exceptions[0].__traceback__:
        error = error.exceptions[0]
    exception_info = pytest.ExceptionInfo.from_exception(error)
    message = exception_info.exconly()
    if isinstance(error, AssertionError):
        message = message.removeprefix("AssertionError: ")
    lines = [line for line in _MEMORY_ADDRESS.sub("", message).splitlines() if not _IRRELEVANT_LINE.match(line)]
    if frames := [entry for entry in exception_info.traceback if entry.path == test_file]:
        frame = frames[-1]
        if frame.frame.code.fullsource:
            lines.insert(0, f"{test_file.name}:{frame.lineno + 1}: {' '.join(str(frame.statement).split())}")
        if not getattr(error, "__notes__", None):
            variables = {
                name: _MEMORY_ADDRESS.sub("", frame.frame.repr(value))
                for name, value in frame.locals.items()
                if name.isidentifier() and name not in ("self", "_") and not (isroutine(value) or ismodule(value))
            }
            lines += [f"{name} = {text}" for name, text in variables.items() if text != name]
    lines = [line if len(line) <= _MAX_WIDTH else line[:_MAX_WIDTH] + "..." for line in lines]
    if len(lines) > _MAX_LINES:  # keep the end, which holds Hypothesis's example
        lines[_MAX_LINES // 3 : -2 * _MAX_LINES // 3] = ["..."]
    return escape_control_characters("\n".join(lines))
