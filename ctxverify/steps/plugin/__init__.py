"""The pytest entry point: options and marks.

It loads in every pytest run of an environment that has ctxverify, so everything else is imported only for --steps.
"""

from pathlib import Path

import pytest

from ctxverify._util.formatting import escape_control_characters
from ctxverify.errors import InputError
from ctxverify.steps.plugin.false_variants import VARIANT_CASE_MARK, FalseVariantsPlugin

_MARKS = (
    "step(id, ...): the test checks these steps, theorems or equations, besides the one in its name",
    "evidence(kind, note): how strongly the test checks its unit: all, exhaustive, property or cited",
    "true_claim(**values): the test's arguments that state the true claim",
    "false_variant(description, **values): other values, which state a false claim that the test must refute",
    "false_as_printed(description, **values): the paper's values, which the test refutes; true_claim corrects them",
    f"{VARIANT_CASE_MARK}(description): set by ctxverify on each test case that runs a false variant",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    add_option = parser.getgroup("steps", "proof steps").addoption
    add_option("--steps", metavar="PROOFS", type=Path, help="report on the paper in this .tex file or directory")
    add_option("--steps-only", metavar="ID", action="append", default=[], help="run only this unit (repeatable)")
    add_option("--steps-json", metavar="FILE", type=Path, help="write the report as JSON")
    add_option("--steps-html", metavar="FILE", type=Path, help="write the report as one HTML page")
    add_option("--steps-strict", action="store_true", help="fail unless every unit has passed")
    parser.addini("steps_require", "what a unit needs besides a passing test: evidence, variant, observed", type="args")


def pytest_configure(config: pytest.Config) -> None:
    for mark in _MARKS:
        config.addinivalue_line("markers", mark)
    config.pluginmanager.register(FalseVariantsPlugin(), "ctxverify-false-variants")
    if config.option.steps is None:
        for option in ("--steps-only", "--steps-json", "--steps-html", "--steps-strict"):
            if config.getoption(option):
                raise pytest.UsageError(f"{option} needs --steps PROOFS")
        return

    from ctxverify.steps.plugin.session import StepsPlugin

    try:
        config.pluginmanager.register(StepsPlugin(config), "ctxverify-steps-run")
    except InputError as error:
        raise pytest.UsageError(escape_control_characters(str(error))) from None
