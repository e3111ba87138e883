"""Every example in the manual and in the docstrings runs.

The blocks of a page run in order in one empty directory:
- `python` is executed, as a doctest if it has prompts;
- in `console`, each `$` line runs. It must exit with 0, or the N of a trailing `# exit N`, and print the lines shown
  under it, where `...` stands for anything;
- a block under the line `<!-- file: NAME -->` is written to that file;
- a block that imports torch ends the page, as skipped, if that is not installed;
- any other block, such as `sh`, is only shown.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

from ctxverify.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES_WITH_EXAMPLES = sorted(path for path in ROOT.glob("ctxverify/**/*.py") if ">>> " in path.read_text("utf-8"))
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_python(code, namespace, page):
    if "import torch" in code or "from torch" in code:
        pytest.importorskip("torch")
    if ">>> " not in code:
        exec(compile(code, page.name, "exec"), namespace)
        return
    examples = doctest.DocTestParser().get_doctest(code, namespace, page.name, page.name, 0)
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(examples, clear_globs=False).failed
    namespace.update(examples.globs)


def run_command(line):
    arguments = shlex.split(line, comments=True)
    if arguments[0] == "ctxverify" and not {"|", ">", "&&"} & set(arguments):  # in this process, which is much quicker
        result = CliRunner().invoke(main, arguments[1:], catch_exceptions=False, prog_name="ctxverify")
        return result.exit_code, result.output
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")} | {"PATH": path}
    process = subprocess.run(line, shell=True, env=environment, text=True, capture_output=True)
    return process.returncode, process.stdout + process.stderr


def run_console(session):
    for entry in re.split(r"^\$ ", session.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, _, expected_output = entry.partition("\n")
        status, output = run_command(line)
        expected = re.search(r"# exit (\d+)", line)
        assert status == (int(expected[1]) if expected else 0), f"{line}\n{output}"
        pattern = ".*".join(re.escape(part.strip()) for part in " ".join(expected_output.split()).split("..."))
        assert re.search(pattern, " ".join(output.split())), f"{line}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    text, namespace = page.read_text("utf-8"), {}
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", text)):
        assert (page.parent / target).exists(), f"broken link to {target}"
    for name, language, body in BLOCK.findall(text):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(body, "utf-8")
        elif language == "python":
            run_python(body, namespace, page)
        elif language == "console":
            run_console(body)


@pytest.mark.parametrize("path", MODULES_WITH_EXAMPLES, ids=lambda path: str(path.relative_to(ROOT)))
def test_docstring_examples_run(path):
    results = doctest.testmod(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)), optionflags=FLAGS)
    assert results.attempted and not results.failed
