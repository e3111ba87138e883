"""Statuses, selection and strictness in `pytest --steps`."""

import pytest

from ctxverify.steps.latex import read_document
from ctxverify.steps.lock import accept_changes

pytest_plugins = ["pytester"]

ALL_PASS = """
def test_thm_a_1_1__odd(): assert 1 % 2
def test_thm_a_1_2__even(): assert not 2 % 2
def test_thm_a_1_2_2_1__sum(): assert 1 + 1 == 2
"""


def test_named_tests_pass_strict_mode(run_steps):
    run = run_steps(ALL_PASS, "--steps-strict", "-v")
    assert run.result.ret == 0
    assert run.statuses == ["passed"] * 3
    assert run["1.2"]["needs"] == ["thm:a/1.2/2.1"]
    run.result.stdout.fnmatch_lines(["thm:a/1.1 * passed * 1/1 *", "*passed: *__odd", "3 steps: 3 passed"])


@pytest.mark.parametrize(
    ("test", "status"),
    [
        ("def {}(): assert 1 == 2", "failed"),
        ("def {}(no_such_fixture): pass", "failed"),
        ("@pytest.fixture\ndef f():\n yield\n 1 / 0\ndef {}(f): pass", "failed"),
        ("@pytest.mark.parametrize('n', [0, 1])\ndef {}(n): assert n", "failed"),
        ("@pytest.mark.skip\ndef {}(): pass", "skipped"),
        ("@pytest.mark.xfail\ndef {}(): assert 1 == 2", "skipped"),
        ("@pytest.mark.xfail\ndef {}(): pass", "skipped"),
        ("@pytest.mark.parametrize('n', [])\ndef {}(n): pass", "skipped"),
        ("import unittest\nclass Odd(unittest.TestCase):\n def {}(self): self.assertTrue(0)", "failed"),
    ],
)
def test_worst_outcome_determines_status(run_steps, test, status):
    run = run_steps(ALL_PASS + test.format("test_thm_a_1_1__other"), "--steps-strict")
    assert run.statuses == [status, "passed", "passed"]
    assert run.result.ret == 1


def test_missing_step_is_inherited_gap_and_fails_only_strict_mode(run_steps):
    tests = ALL_PASS.replace("test_thm_a_1_1__odd", "test_unrelated")
    run = run_steps(tests)
    assert run.result.ret == 0
    assert run.statuses == ["missing", "passed", "passed"]
    assert [run[path]["inherited_gaps"] for path in ("1.1", "1.2")] == [[], ["thm:a/1.1"]]
    run.result.stdout.fnmatch_lines(["thm:a/1.1 *own: no test", "thm:a/1.2 *inherited: thm:a/1.1"])
    assert run_steps(tests, "--steps-strict").result.ret == 1


def test_a_failure_keeps_its_counterexample(run_steps):
    run = run_steps("def test_thm_a_1_1__odd():\n for size in range(9): assert size * size < 10")
    assert "size = 4" in run["1.1"]["tests"][0]["detail"]


def test_marks_claim_further_steps(run_steps):
    run = run_steps("""
        @pytest.mark.step("thm:a/1.2")
        class TestParts:
            @pytest.mark.parametrize("n", [1, pytest.param(2, marks=pytest.mark.step("thm:a/1.2/2.1"))])
            def test_thm_a_1_1__odd(self, n): assert n
    """)
    assert [len(step["tests"]) for step in run.report["steps"]] == [2, 2, 1]


@pytest.mark.parametrize(
    ("test", "problem"),
    [
        ("def test_thm_a_1_9__gone(): pass", "test_thm_a_1_9__gone names no existing step"),
        ("def test_thm_b_1_1__gone(): pass", "test_thm_b_1_1__gone names no existing step"),
        ("@pytest.mark.step('thm:a/7')\ndef test_x(): pass", "'thm:a/7', which is no existing step"),
        ("@pytest.mark.evidence('hunch')\ndef test_thm_a_1_1__x(): pass", "expected one of all, exhaustive"),
        ("@pytest.mark.evidence('cited')\ndef test_thm_a_1_1__x(): pass", "cites no source"),
    ],
)
def test_invalid_claim_is_reported_and_fails_strict_mode(run_steps, test, problem):
    run = run_steps(ALL_PASS + "def test_python_3_11(): pass\n" + test, "--steps-strict")
    [reported] = run.report["problems"]
    assert problem in reported
    assert reported in run.result.stdout.lines
    assert run.result.ret == 1


def test_ambiguous_name_claims_no_step(run_steps, project):
    (project.path / "proofs/twin.tex").write_text(r"\begin{proof}[\ref{thm-a}]\step{1}{1} Twin.\end{proof}")
    run = run_steps(ALL_PASS)
    assert run["1.1"]["status"] == "missing"
    assert "could mean thm:a/1.1 or thm-a/1.1" in run.report["problems"][0]


@pytest.mark.parametrize("selection", ["-k=odd", "test_paper.py::test_thm_a_1_1__odd"])
def test_deselected_test_makes_step_skipped(run_steps, selection):
    run = run_steps(ALL_PASS + "def test_thm_a_1_1__false(): assert 0", selection)
    assert (run["1.1"]["status"], run["1.1"]["reason"]) == ("skipped", "test_thm_a_1_1__false not run")


@pytest.mark.parametrize(("only", "count"), [("thm:a", 3), ("thm:a/1.2", 2), ("thm:a/1.1", 1)])
def test_steps_only_selects_theorem_or_step(run_steps, only, count):
    run = run_steps(ALL_PASS + "def test_unrelated(): assert 0", f"--steps-only={only}", "--steps-strict")
    run.result.assert_outcomes(passed=count, deselected=4 - count)
    assert run.statuses == ["passed"] * count
    assert run.result.ret == 0


def test_a_cited_fact_is_shown_as_cited(run_steps):
    run = run_steps("""
        @pytest.mark.evidence("cited", "Euclid")
        def test_thm_a_1_1__odd(): pass
        @pytest.mark.evidence("cited", "Euclid")
        @pytest.mark.evidence("all")
        def test_thm_a_1_2__even(): assert not 2 % 2
    """)
    assert [step["cited_only"] for step in run.report["steps"]] == [True, False, False]
    run.result.stdout.re_match_lines(
        [
            r"thm:a/1.1 +cited ",
            r"thm:a/1.2 +passed .*all sizes \(declared\), cited",
            "3 steps: 1 missing, 1 cited, 1 passed",
        ]
    )


def test_steps_require_enforces_evidence_and_variant(run_steps):
    tests = """
        def test_thm_a_1_1__odd(): assert 1 % 2
        @pytest.mark.evidence("all")
        def test_thm_a_1_2__even(): assert not 2 % 2
        @pytest.mark.evidence("all")
        @pytest.mark.true_claim(total=2)
        @pytest.mark.false_variant("three", total=3)
        def test_thm_a_1_2_2_1__sum(total): assert 1 + 1 == total
    """
    run = run_steps(tests, "-o", "steps_require=evidence variant")
    assert run.statuses == ["missing", "missing", "passed"]
    assert [run[path]["reason"] for path in ("1.1", "1.2")] == ["a test declares no evidence", "no false variant"]


def test_a_changed_step_is_stale_until_accepted(run_steps, project):
    paper = project.path / "proofs/paper.tex"
    accept_changes(read_document(paper))
    paper.write_text(paper.read_text().replace("One is odd", "One is prime"))
    run = run_steps(ALL_PASS, "--steps-strict")
    assert (run.statuses, run.result.ret) == (["stale", "passed", "passed"], 1)
    run.result.stdout.fnmatch_lines(["*ctxverify steps accept proofs"])
    accept_changes(read_document(paper))
    assert run_steps(ALL_PASS, "--steps-strict").result.ret == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--steps-strict"], "--steps-strict needs --steps"),
        (["--steps=nowhere.tex"], "nowhere.tex: No such file"),
        (["--steps=proofs", "--steps-only=thm:a/1.3"], "did you mean thm:a/1."),
        (["--steps=proofs", "-o", "steps_require=luck"], "got 'luck'"),
        (["--steps=proofs", "--steps-json=tox.ini/report.json"], "error: "),
    ],
)
def test_invalid_option_is_usage_error(project, options, message):
    result = project.runpytest(*options)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str() + result.stdout.str()


def test_plugin_imports_no_large_dependency_without_steps(pytester):
    pytester.makepyfile("""
        import sys
        def test_modules():
            assert "ctxverify.steps.plugin" in sys.modules
            assert not {"pylatexenc", "numpy", "sympy", "z3", "hypothesis", "jinja2"} & sys.modules.keys()
            assert "ctxverify.steps.model" not in sys.modules
    """)
    # Hypothesis's own plugin may import it.
    pytester.runpytest_subprocess("-p", "no:hypothesispytest").assert_outcomes(passed=1)


def test_a_name_in_the_wrong_case_gets_a_hint(run_steps):
    [problem] = run_steps("def test_thm_A_1_1__odd(): assert 1 % 2").report["problems"]
    assert problem.endswith("names no existing step; did you mean test_thm_a_1_1__?")
