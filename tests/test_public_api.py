"""Every public name has a numpydoc docstring and an entry in the API reference."""

import inspect
import re
from pathlib import Path

import pytest

import ctxverify as cv

API_PAGE = Path(__file__).parents[1] / "docs" / "api.md"
PUBLIC_OBJECTS = {name: getattr(cv, name) for name in cv.__all__ if not inspect.ismodule(getattr(cv, name))}


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_docstring_has_the_standard_sections(name):
    public_object = PUBLIC_OBJECTS[name]
    sections = set(re.findall(r"^(\w+)\n-+$", inspect.getdoc(public_object), re.MULTILINE))
    expected = {"Examples"} if inspect.isclass(public_object) else {"Parameters", "Returns", "Raises", "Examples"}
    assert expected <= {"Returns" if section == "Yields" else section for section in sections}


def test_api_reference_lists_every_public_name():
    listed = set(re.findall(r"^::: (\S+)$", API_PAGE.read_text("utf-8"), re.MULTILINE))
    assert {f"{value.__module__}.{name}" for name, value in PUBLIC_OBJECTS.items()} <= listed
