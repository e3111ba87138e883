"""Observed evidence, claims that are false as printed, and tests that are skipped at import."""

from textwrap import dedent

import hypothesis.strategies  # noqa: F401  (imported once here, not in each inner run)
import pytest

import ctxverify.prover.api  # noqa: F401  (pytester would unload it, and z3 and flint cannot be imported twice)
from ctxverify.steps.latex import read_document
from ctxverify.steps.lock import accept_changes

pytest_plugins = ["pytester"]

# Publishes the events of `cv.prove`, with any status and at no cost.
PRELUDE = """
from hypothesis import assume, given, settings, strategies as st
from ctxverify._util.proof_events import ProofEvent, publish_proof_event
from ctxverify.errors import Undecided

def prove(text, status="proved"):
    publish_proof_event(lambda: ProofEvent(status, text, text.replace(">=", r"\\ge "), (("x", "-1/2"),)))
    return status == "proved"
"""
XDIST = ("-p", "xdist.plugin", "-n", "2")


@pytest.fixture
def run_with_prelude(run_steps):
    return lambda tests, *options: run_steps(PRELUDE + dedent(tests), *options)


@pytest.mark.parametrize("options", [(), XDIST], ids=["one process", "xdist"])
def test_claims_and_examples_are_recorded(run_with_prelude, project, options):
    project.makepyfile(test_skipped="import pytest\npytest.importorskip('absent')\ndef test_thm_a_1_2_2_1__x(): pass")
    tests = """
        @pytest.mark.evidence("all")
        @pytest.mark.true_claim(bound=0)
        @pytest.mark.false_variant("positive", bound=1)
        def test_thm_a_1_1__square(bound):
            assert prove(f"lemma for {bound}") and prove(f"lemma for {bound}")
            assert not prove("x < 0", "refuted")
            assert prove(f"x^2 >= {bound}", "refuted" if bound else "proved")

        @pytest.mark.evidence("property")
        @settings(max_examples=17, database=None)
        @given(st.integers())
        def test_thm_a_1_2__even(n):
            assume(n % 3)
            assert 2 * n % 2 == 0
    """
    run = run_with_prelude(tests, "-o", "steps_require=observed", "--steps-html=report.html", *options)
    assert run.statuses == ["passed", "passed", "skipped"]
    assert run["1.1"]["proved_claims"] == ["lemma for 0", "x^2 >= 0"]
    assert run["1.1"]["evidence"] == [{"kind": "all", "note": "", "observed": True}]
    assert "counterexample: x = -1/2" in run["1.1"]["variants"][0]["counterexample"]
    assert (run["1.2"]["hypothesis_examples"], run["1.2"]["proved_claims"]) == (17, [])
    run.result.stdout.fnmatch_lines(["thm:a/1.1 * 2 proved *"])
    page = (project.path / "report.html").read_text("utf-8")
    assert "≥" in page and "17 Hypothesis examples" in page and "declared by the author" not in page


def test_hypothesis_statistics_still_print(run_with_prelude):
    tests = "@given(st.booleans())\ndef test_thm_a_1_1__x(b): assert b in (0, 1)"
    run_with_prelude(tests, "--hypothesis-show-statistics").result.stdout.fnmatch_lines(["*2 passing*"])


def test_claims_of_unpassed_tests_are_not_evidence(run_with_prelude):
    run = run_with_prelude("""
        def test_thm_a_1_1__fails(): assert prove("a") and 0
        def test_thm_a_1_1__skips(): prove("b"); pytest.skip()
        @pytest.mark.xfail
        def test_thm_a_1_1__xfails(): prove("c")
        @pytest.fixture
        def broken():
            yield
            raise OSError
        def test_thm_a_1_1__teardown_fails(broken): prove("d")
        def test_thm_a_1_1__subtest_fails(subtests):
            with subtests.test(): assert prove("e") and 0
        @pytest.mark.parametrize("n", [0, 1])
        def test_thm_a_1_1__one_case_fails(n): assert prove("f") and n
        def test_unrelated(): prove("g")
        def test_thm_a_1_2__undecided(): prove("h", "undecided")
    """)
    assert [unit["proved_claims"] for unit in run.report["steps"]] == [[], [], []]


def test_unobserved_evidence_is_declared_and_fails_requirement(run_with_prelude, project):
    tests = """
        @pytest.mark.evidence("all")
        def test_thm_a_1_1__declared(): assert 1
        def test_thm_a_1_1__other(): assert prove("a")
        @pytest.mark.evidence("property")
        def test_thm_a_1_2__declared(): assert 1
        @pytest.mark.evidence("exhaustive")
        def test_thm_a_1_2_2_1__declared(): assert 1
    """
    run = run_with_prelude(tests, "--steps-html=report.html")
    assert run.statuses == ["passed"] * 3
    run.result.stdout.fnmatch_lines(["*1 proved, all sizes (declared)*", "*property (declared)*"])
    assert "All sizes, declared by the author" in (project.path / "report.html").read_text("utf-8")
    run = run_with_prelude(tests, "-o", "steps_require=observed")
    assert run.statuses == ["missing"] * 3
    assert run["1.1"]["reason"] == "test_thm_a_1_1__declared declares 'all' but proved no claim"


def test_cited_theorem_needs_no_observation_or_variant(run_steps, project):
    (project.path / "proofs/facts.tex").write_text(r"\begin{fact}\label{fact:primes} Infinitely many. \end{fact}")
    tests = "@pytest.mark.evidence('cited', 'Euclid')\ndef test_fact_primes__source():\n 'Elements IX.20.'"
    fact = run_steps(tests, "-o", "steps_require=evidence variant observed")["fact:primes"]
    assert (fact["status"], fact["cited_only"]) == ("passed", True)


@pytest.mark.parametrize(
    "check",
    [
        "raise Undecided('time limit')",
        "assert prove('x', 'undecided')",
        "prove('x', 'undecided'); assert not prove('y')",
        "try: raise Undecided('time limit')\n  except Undecided: assert False",
        "with subtests.test(): assert prove('x', 'undecided')",
    ],
)
def test_undecided_result_refutes_no_variant(run_with_prelude, check):
    marks = "@pytest.mark.true_claim(bound=0)\n@pytest.mark.false_variant('positive', bound=1)\n"
    run = run_with_prelude(f"{marks}def test_thm_a_1_1__x(bound, subtests):\n if bound:\n  {check}")
    assert (run.result.ret, run["1.1"]["variants"][0]["outcome"]) == (1, "failed")


@pytest.mark.parametrize(
    ("check", "expected_outcome"),
    [("n < bound", "refuted"), ("n < 9", "survived"), ("n < 1 / (bound - 3) + 9", "failed")],
)
def test_variant_outcome_includes_subtests(run_steps, check, expected_outcome):
    run = run_steps(f"""
        @pytest.mark.true_claim(bound=10)
        @pytest.mark.false_variant("below 3", bound=3)
        def test_thm_a_1_1__small(bound, subtests):
            for n in (1, 5, 2):
                with subtests.test(n=n):
                    assert {check}
    """)
    [variant] = run["1.1"]["variants"]
    assert (variant["outcome"], run.result.ret) == (expected_outcome, int(expected_outcome != "refuted"))
    assert expected_outcome != "refuted" or "n = 5" in variant["counterexample"]


ERRATUM = """
    @pytest.mark.true_claim(bound={corrected})
    @pytest.mark.false_as_printed("the bound is 0, not 1", bound={printed})
    def test_thm_a_1_1__square(bound): assert prove(f"x^2 >= {{bound}}", "refuted" if bound > 0 else "proved")
    @pytest.mark.step("thm:a/1.2/2.1")
    def test_thm_a_1_2__even(): assert 1
"""


def test_false_as_printed_is_never_passed(run_with_prelude, project):
    run = run_with_prelude(ERRATUM.format(corrected=0, printed=1), "--steps-strict", "--steps-html=report.html")
    run.result.assert_outcomes(passed=3)
    assert (run.statuses, run.result.ret) == (["false as printed", "passed", "passed"], 1)
    [erratum] = run["1.1"]["false_as_printed"]
    assert erratum["corrected_claims"] == ["x^2 >= 0"]
    assert erratum["counterexample"].startswith("refuted: x^2 >= 1\ncounterexample: x = -1/2")
    assert run["1.2"]["inherited_gaps"] == ["thm:a/1.1"]
    assert "Corrected claim, proved" in (project.path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("corrected", "printed", "options", "status"),
    [
        (0, -1, (), "failed"),
        (2, 1, (), "failed"),
        (0, 1, ("-m", "not false_variant_case"), "skipped"),
        (0, 1, ("-m", "false_variant_case"), "skipped"),
    ],
)
def test_false_as_printed_needs_refutation_and_correction(run_with_prelude, corrected, printed, options, status):
    step = run_with_prelude(ERRATUM.format(corrected=corrected, printed=printed), *options)["1.1"]
    assert (step["status"], step["false_as_printed"]) == (status, [])


PASSING_TEST = "@pytest.mark.step('thm:a/1.2', 'thm:a/1.2/2.1')\ndef test_thm_a_1_1__all(): assert 1"


@pytest.mark.parametrize(
    "test",
    [
        "def test_thm_a_1_2__x(): pass",
        "class TestA:\n def test_thm_a_1_2__x(self): pass",
        "@pytest.mark.step('thm:a/1.2')\nclass TestA:\n def test_x(self): pass",
        "pytestmark = [pytest.mark.step('thm:a/1.2')]\nif True:\n def test_x(): pass",
    ],
)
def test_module_skipped_at_import_makes_its_steps_skipped(run_steps, project, test):
    project.makepyfile(test_optional=f"import pytest\npytest.importorskip('absent')\n{test}")
    run = run_steps(PASSING_TEST, "--steps-strict")
    assert (run.statuses, run.result.ret) == (["passed", "skipped", "passed"], 1)
    assert any("absent" in test["detail"] for test in run["1.2"]["tests"])


def test_directory_skipped_by_conftest_makes_its_steps_skipped(run_steps, project):
    directory = project.mkdir("optional")
    (directory / "conftest.py").write_text("import pytest\npytest.importorskip('absent')")
    (directory / "test_optional.py").write_text("def test_thm_a_1_2__x(): pass")
    assert run_steps(PASSING_TEST).statuses == ["passed", "skipped", "passed"]


def test_changed_running_text_fails_strict_mode(run_steps, project):
    paper = project.path / "proofs/paper.tex"
    paper.write_text("Let $C = 30$." + paper.read_text())
    accept_changes(read_document(paper))
    paper.write_text(paper.read_text().replace("30", "3"))
    run = run_steps(PASSING_TEST, "--steps-strict")
    assert (run.statuses, run.result.ret) == (["passed"] * 3, 1)
    run.result.stdout.fnmatch_lines(["*paper.tex:1: changed outside any unit: $C = 3$"])


def test_theorem_needs_test_and_equation_is_reported_only_if_claimed(run_steps, project):
    (project.path / "proofs/prose.tex").write_text(r"""
        \begin{align} a &= b \label{eq:a} \\ c &= d \label{eq:c} \end{align}
        \begin{lemma}\label{lem:key} $1=2$. \end{lemma} \begin{proof} By \eqref{eq:a} and \eqref{eq:c}. \end{proof}
    """)
    run = run_steps(PASSING_TEST + "\ndef test_eq_a__x(): assert 0\ndef test_lem_removed__x(): pass")
    assert [(unit["id"], unit["kind"], unit["status"]) for unit in run.report["steps"][3:]] == [
        ("eq:a", "equation", "failed"),
        ("lem:key", "theorem", "missing"),
    ]
    assert run["lem:key"]["needs"] == run["lem:key"]["inherited_gaps"] == ["eq:a"]
    assert run.report["problems"] == ["test_paper.py::test_lem_removed__x names no existing theorem or equation"]


def test_large_report_is_summarised(run_steps, project):
    steps = "".join(rf"\step{{1}}{{{number}}} Claim." for number in range(1, 15))
    lemmas = (rf"\begin{{lemma}}\label{{l{n}}}\end{{lemma}}\begin{{proof}}{steps}\end{{proof}}" for n in range(50))
    (project.path / "proofs/paper.tex").write_text("".join(lemmas))
    run = run_steps("def test_l49_1_14__x(): assert 0", "--tb=no")
    assert len(run.result.stdout.lines) < 55
    run.result.stdout.fnmatch_lines(
        [
            "theorem *",
            "l49 * failed * 1 failed, 13 missing",
            "step *",
            "l49/1.14 * failed *",
            "700 steps: 1 failed, 699 missing",
        ]
    )


def test_real_prover_is_observed_and_undecided_is_no_refutation(run_steps):
    run = run_steps("""
        import ctxverify as cv
        from sympy import Symbol, log
        x = Symbol("x")

        @pytest.mark.true_claim(bound=0)
        @pytest.mark.false_variant("positive", bound=1)
        def test_thm_a_1_1__square(bound): assert cv.prove(x**2 >= bound)

        @pytest.mark.true_claim(side=x**2)
        @pytest.mark.false_variant("undefined at 0", side=log(x) ** 2)
        def test_thm_a_1_2__square(side): assert cv.prove(side >= 0, [x >= 0]).status == "proved"
    """)
    assert run.statuses == ["passed", "failed", "missing"]
    [claim] = run["1.1"]["proved_claims"]
    assert claim.startswith("x**2 >= 0")
    assert run["1.2"]["variants"][0]["outcome"] == "failed"


def test_trivial_claims_are_not_evidence(run_steps):
    tests = """
        import sympy
        import ctxverify as cv

        pytestmark = pytest.mark.evidence("all")
        x = sympy.Symbol("x")

        def test_thm_a_1_1__evaluated(): assert cv.prove(sympy.Eq(x, x))
        def test_thm_a_1_2__assumed(): assert cv.prove(x > 5, [x < 9, x > 5])
        def test_thm_a_1_2_2_1__derived(): assert cv.prove(x > 4, [x > 5])
    """
    assert run_steps(tests, "-o", "steps_require=observed").statuses == ["missing", "missing", "passed"]


def test_refuted_claim_without_assert_is_reported(run_with_prelude):
    run = run_with_prelude("def test_thm_a_1_1__sign(): prove('x > 0', 'refuted')")
    assert run.report["warnings"] == ["test_paper.py::test_thm_a_1_1__sign passed, but its claim was not proved: x > 0"]
