"""A false variant goes through the same check as its step, and must be refuted."""

from textwrap import dedent, indent

import hypothesis.strategies  # noqa: F401  (imported once here, not in each inner run_steps)
import pytest

pytest_plugins = ["pytester"]

MARKS = """
@pytest.mark.true_claim(bound=10, factor=1)
@pytest.mark.false_variant("below 3", bound=3)
"""
PARAMETRIZED = """
@pytest.mark.parametrize("n", [1, 2, 5, 0])
@pytest.mark.true_claim(bound=10)
@pytest.mark.false_variant("below 3", bound=3)
def test_thm_a_1_1__refuted_by_one_case(n, bound): assert n < bound

@pytest.mark.parametrize("n", [1, 2, 0])
@pytest.mark.true_claim(bound=10)
@pytest.mark.false_variant("below 3", bound=3)
def test_thm_a_1_2__refuted_by_no_case(n, bound): assert n < bound
"""


def test_a_refuted_variant_passes_and_keeps_its_counterexample(run_steps):
    run = run_steps(MARKS + "def test_thm_a_1_1__small(bound, factor):\n for n in range(9): assert factor * n < bound")
    run.result.assert_outcomes(passed=2)
    [variant] = run["1.1"]["variants"]
    assert (run["1.1"]["status"], variant["description"], variant["outcome"]) == ("passed", "below 3", "refuted")
    assert "n = 3" in variant["counterexample"]


def test_a_counterexample_quotes_the_assertion_and_is_the_same_in_every_run(run_steps):
    run = run_steps(MARKS + "def test_thm_a_1_1__small(bound, factor):\n key = object()\n assert abs(-5) < bound")
    lines = run["1.1"]["variants"][0]["counterexample"].splitlines()
    assert lines[:2] == ["test_paper.py:7: assert abs(-5) < bound", "assert 5 < 3"]
    assert sorted(lines[2:]) == ["bound = 3", "factor = 1", "key = <object object>"]


def test_a_surviving_variant_fails_the_suite_without_steps(project):
    project.makepyfile("import pytest" + MARKS + "def test_anything(bound, factor): assert factor < bound")
    result = project.runpytest()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["The false variant 'below 3' survived*"])
    assert result.ret == 1


@pytest.mark.parametrize("crash", ["1 / 0", "pytest.fail('timeout')", "raise ExceptionGroup('', [KeyError()])"])
def test_a_crash_refutes_nothing(run_steps, crash):
    run = run_steps(MARKS + f"def test_thm_a_1_1__small(bound, factor):\n if bound == 3: {crash}")
    run.result.assert_outcomes(passed=1, failed=1)
    assert (run["1.1"]["status"], run["1.1"]["variants"][0]["outcome"]) == ("failed", "failed")


@pytest.mark.parametrize("decorator", ["", "@given(n=st.booleans())\n"], ids=["plain", "hypothesis"])
def test_assertion_in_code_under_test_is_crash(project, run_steps, decorator):
    project.makepyfile(solver="def solve(bound):\n assert bound > 3, 'unsupported'\n return 0")
    imports = "import solver\nfrom hypothesis import given, strategies as st"
    test = f"def test_thm_a_1_1__small(bound, factor{', n' * bool(decorator)}): assert solver.solve(bound) < bound"
    run = run_steps(imports + MARKS + decorator + test)
    run.result.assert_outcomes(passed=1, failed=1)
    run.result.stdout.fnmatch_lines(["*Only one of the test's own assertions refutes it*"])
    assert run["1.1"]["variants"][0]["outcome"] == "failed"


@pytest.mark.parametrize("check", ["helpers.below", "unittest.TestCase().assertLess", "local", "shared"])
def test_an_assertion_helper_refutes(project, run_steps, check):
    project.makepyfile(helpers="def below(a, b):\n __tracebackhide__ = True\n assert a < b")
    project.makeconftest("import pytest\ndef below(a, b): assert a < b\n@pytest.fixture\ndef shared(): return below")
    head = "import helpers, unittest\ndef local(a, b): assert a < b"
    run = run_steps(head + MARKS + f"def test_thm_a_1_1__small(shared, bound, factor): {check}(5, bound)")
    run.result.assert_outcomes(passed=2)
    assert run["1.1"]["variants"][0]["outcome"] == "refuted"


def test_an_inherited_test_refutes(project, run_steps):
    method = indent(MARKS + "def test_thm_a_1_1__small(self, bound, factor): assert 5 < bound", " ")
    project.makepyfile(base="import pytest\nclass Base:" + method)
    run_steps("import base\nclass TestDerived(base.Base): pass").result.assert_outcomes(passed=2)


def test_an_assertion_in_set_up_refutes_nothing(run_steps):
    fixture = "@pytest.fixture\ndef guard(bound): assert bound > 3"
    run = run_steps(fixture + MARKS + "def test_thm_a_1_1__small(guard, bound, factor): assert factor < bound")
    run.result.assert_outcomes(passed=1, errors=1)
    assert run["1.1"]["status"] == "failed"


def test_skipped_variant_makes_step_skipped(run_steps):
    run = run_steps(MARKS + "def test_thm_a_1_1__small(bound, factor):\n if bound == 3: pytest.skip()")
    assert run["1.1"]["status"] == "skipped"


@pytest.mark.parametrize("options", [(), ("-p", "xdist.plugin", "-n", "2")], ids=["one process", "xdist"])
def test_one_case_of_a_parametrized_test_must_refute(run_steps, options):
    run = run_steps(PARAMETRIZED + "def test_thm_a_1_9__gone(): pass", *options)
    run.result.assert_outcomes(passed=14, failed=1)
    assert run.result.ret == 1
    assert run.statuses == ["passed", "failed", "missing"]
    assert "n = 5" in run["1.1"]["variants"][0]["counterexample"]
    assert run["1.2"]["reason"] == "false variant 'below 3' survived"
    assert run.report["problems"] == ["test_paper.py::test_thm_a_1_9__gone names no existing step"]


def test_deselecting_refuting_case_is_skip(run_steps):
    run = run_steps(PARAMETRIZED, "-k", "one_case and not (false and 5)")
    assert (run.result.ret, run["1.1"]["status"]) == (0, "skipped")


def test_hypothesis_method_refutes_several_variants(run_steps):
    run = run_steps("""
        from hypothesis import example, given, settings, Phase, strategies as st

        class TestBounds:
            @pytest.mark.true_claim(low=0, high=100)
            @pytest.mark.false_variant("below 7", high=6)
            @pytest.mark.false_variant("two faults", low=5, high=6)
            @pytest.mark.false_variant("not 100", high=99)
            @settings(max_examples=20, derandomize=True, deadline=None, phases=set(Phase) - {Phase.explain})
            @example(n=0).via("an edge")
            @given(n=st.integers(0, 50) | st.just(100))
            def test_thm_a_1_1__range(self, low, high, n):
                assert n >= low
                assert n <= high
    """)
    run.result.assert_outcomes(passed=4)
    run.result.stdout.no_fnmatch_line("*git apply*")
    found = [variant["counterexample"] for variant in run["1.1"]["variants"]]
    assert all(example in text for example, text in zip(("high=6", "n=0", "n=100"), found, strict=True))


def test_a_flaky_hypothesis_test_refutes_nothing(run_steps):
    run = run_steps(
        "from hypothesis import given, strategies as st\ncalls = []"
        + MARKS
        + dedent("""\
            @given(n=st.booleans())
            def test_thm_a_1_1__flaky(bound, factor, n):
                calls.append(bound)
                assert bound == 10 or calls.count(3) > 1
        """)
    )
    assert run["1.1"]["variants"][0]["outcome"] == "failed"


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ("false_variant('other', typo=1)", "sets typo, which no true_claim mark sets"),
        ("false_variant(bound=1)", "takes a description"),
        ("false_variant('below 3', bound=2)", "two false variants have the description"),
        ("true_claim(3)", "keyword arguments only"),
    ],
)
def test_a_malformed_mark_is_an_error(project, mark, message):
    project.makepyfile(f"import pytest\n@pytest.mark.{mark}{MARKS}def test_x(bound, factor): assert bound > 3")
    result = project.runpytest()
    result.assert_outcomes(errors=1)
    assert message in result.stdout.str()
