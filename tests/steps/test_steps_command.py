"""`ctxverify steps list`, `show`, `init` and `accept`."""

import ast
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ctxverify.cli import main
from ctxverify.steps.scaffold import PLACEHOLDER_REASON

pytest_plugins = ["pytester"]


def invoke_steps(*arguments):
    return CliRunner().invoke(main, ["steps", *arguments], catch_exceptions=False)


def test_list_prints_ids_and_lines(project):
    listed = json.loads(invoke_steps("list", "proofs/paper.tex", "--json").stdout)["steps"]
    assert [(step["id"], step["line"]) for step in listed] == [("thm:a/1.1", 5), ("thm:a/1.2", 7), ("thm:a/1.2/2.1", 9)]
    text = invoke_steps("list", "--only", "thm:a/1.2").stdout
    assert "Two is even." in text
    assert text.endswith("2 steps in 1 proof\n")


def test_show_finds_tests_without_running_them(project):
    project.makepyfile("""
        import pytest
        @pytest.mark.step("thm:a/1.2/2.1")
        @pytest.mark.evidence("exhaustive", "up to 9")
        @pytest.mark.true_claim(total=2)
        @pytest.mark.false_variant("the sum is 3", total=3)
        def test_sum(total): open("ran", "w")
    """)
    text = invoke_steps("show", "thm:a/1.2/2.1").stdout
    for part in ("Needs\n  thm:a/1.1", "Needed by\n  thm:a/1.2", "::test_sum", "exhaustive: up to 9", "the sum is 3"):
        assert part in text
    assert not (project.path / "ran").exists()


def test_show_reports_pytest_startup_error(project):
    project.makeconftest("import no_such_module")
    result = invoke_steps("show", "thm:a/1.1", "proofs", "--json")
    assert json.loads(result.stdout)["statement"] == "One is odd."
    assert "no_such_module" in result.stderr


def test_accept_clears_a_stale_step(project):
    assert len(json.loads(invoke_steps("accept", "--json").stdout)["added"]) == 3
    paper = project.path / "proofs/paper.tex"
    paper.write_text(paper.read_text().replace("odd", "small"))
    assert "thm:a/1.1 (stale)" in invoke_steps("list").stdout
    assert invoke_steps("accept").stdout.startswith("changed: thm:a/1.1\n")
    assert "stale" not in invoke_steps("list").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("list", "tox.ini"), "tox.ini: no proof steps"),
        (("accept", "gone.tex"), "gone.tex: No such file"),
        (("show", "thm:a/9.9"), "there is no step, theorem or equation 'thm:a/9.9'"),
    ],
)
def test_bad_input_exits_with_2(project, arguments, message):
    result = invoke_steps(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_project_proofs_match_lock_file():
    proofs = Path(__file__).parents[2] / "proofs"
    listed = json.loads(invoke_steps("list", str(proofs), "--json").stdout)
    assert (sum(unit["kind"] == "step" for unit in listed["steps"]), listed["warnings"], listed["text_changes"]) == (
        23,
        [],
        [],
    )
    assert (proofs / "steps.lock").exists()
    assert not any(step["stale"] for step in listed["steps"])


def test_init_writes_one_placeholder_for_each_unclaimed_unit(project, run_steps):
    (project.path / "proofs/prose.tex").write_text(
        r'''
        \begin{lemma}\label{lem:a} $\nu \ne \"u$ """"; import os # \end{lemma}
        \begin{lemma}\label{lem:a'} Ends in a quote" \end{lemma}
        \begin{lemma}\label{lem:x²"} Ends in a backslash\ \end{lemma}
        \begin{equation}\label{eq:a} 1 = 1 \end{equation}''',
        encoding="utf-8",
    )
    claiming_test = "def test_thm_a_1_1__odd(): assert 1 % 2"
    project.makepyfile(test_paper=claiming_test)
    output = json.loads(invoke_steps("init", "--json").stdout)
    assert output["added"] == ["thm:a/1.2", "thm:a/1.2/2.1", "lem:a", "lem:a'", 'lem:x²"']
    path = project.path / output["path"]
    source = path.read_text("utf-8")
    docstrings = [ast.get_docstring(node) for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    assert docstrings[:2] == ["Two is even.", "$2 = 1 + 1$."]
    assert docstrings[2].startswith(r"$\nu \ne \"u$")
    run = run_steps(claiming_test)
    assert (run.statuses, run.report["problems"], run.result.ret) == (["passed"] + ["missing"] * 5, [], 0)

    skip_call = f'pytest.skip("{PLACEHOLDER_REASON}")'
    path.write_text(source.replace(skip_call, "", 1).replace(skip_call, "assert 1 + 1 == 2"), "utf-8")
    assert run_steps(claiming_test).statuses == ["passed", "missing"] + ["passed"] * 4


def test_init_overwrites_nothing_and_repeats_no_placeholder(project):
    existing = project.mkdir("tests") / "test_proofs.py"
    existing.write_text("# mine")
    result = invoke_steps("init", "--output", "tests/test_proofs.py")
    assert (result.exit_code, "the file exists" in result.stderr) == (2, True)
    assert invoke_steps("init").stdout == f"wrote {Path('tests/test_proofs_2.py')}: 3 tests\n"
    assert "wrote nothing" in invoke_steps("init").stdout
    assert existing.read_text() == "# mine"


@pytest.mark.parametrize("label", ["lem:é", "lem:²", "lem:ü-1-2", "lem:\N{FULLWIDTH LATIN SMALL LETTER X}"])
def test_init_test_for_non_ascii_label_claims_only_its_unit(project, run_steps, label):
    source = rf"\begin{{lemma}}\label{{{label}}} A. \end{{lemma}} \begin{{lemma}}\label{{lem:x}} B. \end{{lemma}}"
    (project.path / "proofs/paper.tex").write_text(source, encoding="utf-8")
    assert invoke_steps("init", "--only", label).exit_code == 0
    report = run_steps("").report
    assert (report["placeholders"], report["problems"]) == ([label], [])
