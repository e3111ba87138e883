"""The parameter names in the manual's signatures are the functions' own."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import ctxverify as cv

DOCS = Path(__file__).parents[2] / "docs"
SIGNATURES = [
    (name, parameters)
    for page in ("bounds.md", "algebra.md", "curves.md", "grading.md")
    for name, parameters in re.findall(r"`(?:cv\.)?(\w+)\(([^`]+)\)`", (DOCS / page).read_text("utf-8"))
    if name in cv.__all__
]


@pytest.mark.parametrize(("name", "parameters"), SIGNATURES)
def test_documented_parameters_match_signature(name, parameters):
    call = ast.parse(f"f({parameters.replace('*, ', '')})", mode="eval").body
    actual_names = list(inspect.signature(getattr(cv, name)).parameters)
    for index, argument in enumerate(call.args):
        if isinstance(argument, ast.Name):
            assert argument.id == actual_names[index]
    assert {keyword.arg for keyword in call.keywords} <= set(actual_names)
