"""The HTML report: typeset mathematics, and nothing in it that a paper or a test could turn into markup."""

import re
from html.parser import HTMLParser

import pytest

from ctxverify.steps.report.typeset import typeset_claim, typeset_text

pytest_plugins = ["pytester"]

MARKUP = '<img src=x onerror="alert(1)"><script>alert(1)</script>'


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("latex", "text", "tag"),
    [
        (r"Let $x^2$$y$ cost \$5.", "Let x2y cost $5.", "msup"),
        (r"\(\mathbb R \mathcal{G} \mathbbm 1\)", "ℝ𝒢𝟙", "mi"),
        (r"\emph{So} \[\frac12\]", "So 12", "mfrac"),
        (r"\begin{align} a &= b \\ &< c \end{align}", "a=b<c", "mtable"),
        (r"\ensuremath{x_{1}} by \sref{1}{2}, \cref{thm:a}", "x1 by ⟨1⟩2, thm:a", "msub"),
        (r"\assume{$p$} \unknown{q} \cite[p.~2]{K}", "Assume: p \\unknown q [K, p.\xa02]", "math"),
        (r"Erd\H{o}s--R\'enyi \ldots{} 5\% $x$", "Erdős–Rényi … 5% x", "mi"),
        pytest.param(r"\sqrt[" * 50 + "$x$", "√()[" * 50 + "x", "mi", id="open brackets"),
        (r"$x$ solves \eqref{eq:a}", "x solves (eq:a)", "mi"),
        (r"$n\log m$", "nlogm", "mo"),
        (r"\begin{enumerate}[label=(\alph*)] \item $x$ \item[(ii)] y \end{enumerate}", "• x\n(ii) y", "mi"),
        (r"\[x \tag{$*$}\]", "x(*)", "mspace"),
        (r"\[\makebox[4em][l]{$G$} \text{if $x^{2}$}\]", "Gif\xa0x2", "msup"),
        (r"$a^b^c$", "a^b^c", "code"),
        (r"$\def\a{\a\a}\a$", r"\def\a{\a\a}\a", "code"),
    ],
)
def test_typeset_text_converts_latex(latex, text, tag):
    page = ParsedPage(typeset_text(latex))
    assert page.text == text
    assert tag in page.tags


@pytest.mark.parametrize(("latex", "is_unary"), [(r"$a \le -1$", True), ("$(a) - 1$", False)])
def test_a_sign_after_a_relation_is_unary(latex, is_unary):
    assert (("form", "prefix") in ParsedPage(typeset_text(latex)).attributes) == is_unary


@pytest.mark.parametrize(
    "latex",
    [
        MARKUP,
        f"${MARKUP}$",
        f"$a^b^c {MARKUP}$",
        rf"$\text{{{MARKUP}}}$",
        r"$\text{&#x3c;script&#x3e; &lt;img&gt;} \unicode{x3c}b\unicode{x3e}$",
        r"$\href{javascript:alert(1)}{x} \style{position:fixed}{y} \class{passed}{z} \color{red} w$",
        r'$\hspace{1em" onclick="alert(1)} \hspace{9999em}$',
        r"\href{https://example.org}{here} \url{https://example.org}",
    ],
)
def test_latex_never_becomes_markup(latex):
    page = ParsedPage(typeset_text(latex))
    assert page.tags <= {"code", "math", "mrow", "mi", "mo", "mn", "mtext", "mstyle", "mspace"}
    assert set(page.attributes) <= {
        ("display", "inline"),
        ("lspace", "0"),
        ("rspace", "0"),
        ("stretchy", "false"),
        ("width", "1em"),
    }


def test_page_escapes_user_text_and_has_no_external_resource(run_steps, project):
    label = "<b>\x1b"
    (project.path / "proofs/other.tex").write_text(
        rf"\newcommand{{\half}}{{\frac12}} \begin{{lemma}}[{MARKUP}]\label{{{label}}} {MARKUP} \end{{lemma}}"
        rf"\begin{{proof}}\step{{a}}{{$\half$ Part~two {MARKUP} \cref{{thm:a}}}}\end{{proof}}"
    )
    tests = f"""
        @pytest.mark.evidence("cited", {MARKUP!r})
        @pytest.mark.true_claim(n=1)
        @pytest.mark.false_variant({MARKUP!r}, n=2)
        def test_thm_a_1_1__odd(n): assert n % 2, "witness \\ud800" + {MARKUP!r}
        def test_thm_a_1_2__even(): assert 0, "broken " + {MARKUP!r}
    """
    run = run_steps(tests, "--steps-html=out/report.html")
    page = ParsedPage((project.path / "out/report.html").read_text(encoding="utf-8"))
    assert {"svg", "mfrac"} <= page.tags
    assert not {"script", "img", "b", "link"} & page.tags
    targets = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {value for name, value in page.attributes if name in ("href", "src")} <= targets
    classes = {value for name, value in page.attributes if name == "class"}
    assert {"node cited", "node failed inherits", "node missing"} <= classes
    for shown in (f"cited, not verified {MARKUP}", f"witness \\ud800{MARKUP}", f"broken {MARKUP}", r"<b>\x1b/1.1"):
        assert shown in page.text
    assert "Part\xa0two" in page.text
    assert "\x1b" not in run.result.stdout.str()


@pytest.mark.parametrize(("only", "status"), [("thm:a", "passed"), ("thm:a/1.1", "partial")])
def test_partly_selected_theorem_is_marked_partial(run_steps, project, only, status):
    tests = "@pytest.mark.step('thm:a/1.2', 'thm:a/1.2/2.1')\ndef test_thm_a_1_1__odd(): assert 1 % 2"
    run_steps(tests, f"--steps-only={only}", "--steps-html=report.html")
    summary = re.search(r"<h3>thm:a.*?</summary>", (project.path / "report.html").read_text("utf-8"), re.DOTALL)[0]
    assert re.findall(r'class="badge (\w+)"', summary)[0] == status


def test_page_shows_cited_facts_and_variants(run_steps, project):
    tests = """
        @pytest.mark.evidence("cited", "Euclid")
        @pytest.mark.evidence("exhaustive", "up to one")
        def test_thm_a_1_1__first(): assert 1 % 2

        @pytest.mark.true_claim(n=1)
        @pytest.mark.false_variant("two is odd", n=2)
        def test_thm_a_1_1__first_again(n):
            assert n % 2
    """
    run = run_steps(tests, "--steps-html=report.html")
    run.result.stdout.fnmatch_lines(["3 steps: 2 missing, 1 passed (1 with a cited fact)"])
    page = ParsedPage((project.path / "report.html").read_text(encoding="utf-8"))
    assert "circle" in page.tags
    shown = re.findall("1 with a cited fact|Euclid|up to one|__first_again|two is odd", page.text)
    assert shown == ["1 with a cited fact", "Euclid", "up to one", "__first_again", "two is odd"]


def test_page_merges_passed_cases(run_steps, project):
    run_steps(
        "@pytest.mark.parametrize('n', range(30))\ndef test_thm_a_1_1__x(n): assert n != 7", "--steps-html=report.html"
    )
    text = ParsedPage((project.path / "report.html").read_text(encoding="utf-8")).text
    assert "29 cases" in text
    assert set(re.findall(r"__x\[(\d+)\]", text)) == {"7"}


def test_claim_is_split_only_at_top_level_separators():
    html = typeset_claim(r"f\left(x, y\right) \ge 0 \quad \text{for } x \in [0, 1);\ y \; > 0", "fallback")
    assert (html.count("<math"), "fallback" in html) == (3, False)


def test_claim_falls_back_to_escaped_text():
    page = ParsedPage(typeset_claim("a^b^c", MARKUP))
    assert (page.tags, page.text) == ({"code"}, MARKUP)
