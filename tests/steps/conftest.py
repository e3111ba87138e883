"""Small papers, and pytest runs on them."""

import json
from dataclasses import dataclass
from textwrap import dedent

import pytest

# pytester unloads the modules that an inner run imports, so importing them here saves time in every run.
import ctxverify.steps.plugin.session
import ctxverify.steps.report.page  # noqa: F401
from ctxverify.steps.latex import read_document

PAPER = r"""
\begin{theorem}\label{thm:a} All is well. \end{theorem}
\begin{proof}
\begin{steps}
\step{1}{1} One is odd.
\pf Clear.
\step{1}{2} Two is even.
  \begin{steps}
  \step{2}{1} $2 = 1 + 1$.
  \pf By \sref{1}{1}.
  \end{steps}
\end{steps}
\end{proof}
"""


@dataclass
class StepsRun:
    result: pytest.RunResult
    report: dict

    def __getitem__(self, path):
        """Return the entry of a unit, by its ID or by its path in thm:a."""
        return next(unit for unit in self.report["steps"] if unit["id"] in (path, f"thm:a/{path}"))

    @property
    def statuses(self):
        return [step["status"] for step in self.report["steps"]]


@pytest.fixture
def read_paper(tmp_path):
    """Write main.tex and any other files, and read the paper."""

    def write_and_read(main, **others):
        for name, text in {"main": main, **others}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / f"{name}.tex").write_text(dedent(text), encoding="utf-8")
        return read_document(tmp_path / "main.tex")

    return write_and_read


@pytest.fixture
def project(pytester, monkeypatch):
    """A project with a paper of three steps, whose pytest loads only this plugin and Hypothesis's."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makeini("[pytest]\naddopts = -p ctxverify.steps.plugin -p _hypothesis_pytestplugin --strict-markers")
    (pytester.mkdir("proofs") / "paper.tex").write_text(PAPER)
    return pytester


@pytest.fixture
def run_steps(project):
    """Write a test module, and run it with --steps."""

    def write_and_run(tests, *options):
        project.makepyfile(test_paper="import pytest\n" + dedent(tests))
        result = project.runpytest("--steps=proofs", "--steps-json=report.json", *options)
        return StepsRun(result, json.loads((project.path / "report.json").read_text()))

    return write_and_run
