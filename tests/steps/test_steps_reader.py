"""Reading both dialects of structured proofs, and refusing what cannot be read."""

import re

import pytest

from ctxverify.errors import InputError
from ctxverify.steps import limits
from ctxverify.steps.latex import read_document


def format_lemma(body, label="t"):
    return rf"\begin{{lemma}}\label{{{label}}} True. \end{{lemma}}\begin{{proof}}{body}\end{{proof}}"


def get_dependencies(document):
    return {step.id: list(step.dependencies) for step in document.units.values()}


def get_statements(document):
    return [step.statement for step in document.units.values()]


def test_numbered_steps_are_parsed(read_paper):
    document = read_paper(r"""
        \begin{theorem}[Big]\label{thm:x} $x > 0$. \end{theorem}
        \begin{lemma}\label{other} Unrelated. \end{lemma}
        \begin{proof}[Proof of \cref{thm:x}]
        \begin{steps}
        \step{1}{1} First, on $[0,1)$.
        \pf Plain.
        \step{1}{2} Second.
          \begin{steps}
          \step{2}{1} Inner. \pf By \sref{1}{1}, and the assumption of \sref{1}{2}.
          \qedstep{2}{2} \pf By \sref{2}{1}.
          \end{steps}
        \qedstep{1}{3}
        \end{steps}
        Afterword.
        \end{proof}
    """)
    assert get_dependencies(document) == {
        "other": [],
        "thm:x/1.1": [],
        "thm:x/1.2": ["thm:x/1.2/2.1", "thm:x/1.2/2.2"],
        "thm:x/1.2/2.1": ["thm:x/1.1"],
        "thm:x/1.2/2.2": ["thm:x/1.2/2.1"],
        "thm:x/1.3": ["thm:x/1.1", "thm:x/1.2"],
    }
    assert get_statements(document) == ["Unrelated.", "First, on $[0,1)$.", "Second.", "Inner.", "", ""]
    first = document.units["thm:x/1.1"]
    assert (first.proof, first.location.line, first.test_prefix) == ("Plain.", 6, "test_thm_x_1_1__")
    assert (document.theorems["thm:x"].title, document.theorems["thm:x"].statement) == ("Big", "$x > 0$.")


@pytest.mark.parametrize("environment", ["proof", "pproof", "beweis"])
def test_pf2_numbers_come_from_position_and_labels_from_the_nearest_scope(read_paper, environment):
    text = r"""
        \begin{theorem}\label{t} True. \end{theorem}
        \begin{ENV}
          \step{7}{First {\em one}.}
          \begin{ENV} \step{a}{A.} \step{b}{B.} \begin{ENV} \pf\ By \stepref{a}. \end{ENV} \end{ENV}
          \nostep{hidden}
          \begin{step+}{long} Long. \end{step+}
          \begin{ENV} Sketch: \stepref{a}. \step{a}{A again.} \qedstep \begin{ENV} \stepref{a}, \stepref{7} \end{ENV}
          \end{ENV}
        \end{ENV}
    """
    document = read_paper(text.replace("ENV", environment))
    assert get_dependencies(document) == {
        "t/1.1": ["t/1.1/2.1", "t/1.1/2.2"],
        "t/1.1/2.1": [],
        "t/1.1/2.2": ["t/1.1/2.1"],
        "t/1.3": ["t/1.3/2.1", "t/1.3/2.2"],
        "t/1.3/2.1": [],
        "t/1.3/2.2": ["t/1.3/2.1", "t/1.1"],
    }
    assert get_statements(document) == [r"First {\em one}.", "A.", "B.", "Long.", "A again.", ""]
    assert document.units["t/1.3/2.2"].step_numbers == {"a": "⟨2⟩1", "7": "⟨1⟩1"}


def test_a_label_used_twice_in_one_scope_is_a_warning(read_paper):
    document = read_paper(format_lemma("\\step{a}{One.}\n\\step{a}{Two.}\\step{b}{By \\stepref{a}.}"))
    assert get_dependencies(document)["t/1.3"] == ["t/1.2"]
    assert re.fullmatch(r".*main.tex:2: the step at .*main.tex:1 has the label 'a' too", *document.warnings)


def test_references_resolve_to_theorems_and_steps(read_paper):
    first = format_lemma(
        r"\step{a}{By \cref{u,fact:elsewhere}.} \step{b}{$x$ \label{eq}} \step{c}{\eqref{eq}, \ref{t}, \sref{intro}}"
    )
    document = read_paper(first + format_lemma(r"\step{a}{A.}\begin{proof}\step{b}{B.}\end{proof}\qedstep", "u"))
    assert [get_dependencies(document)[step] for step in ("t/1.1", "t/1.3")] == [["u/1.1", "u/1.2"], ["t/1.2"]]
    assert document.warnings == []


def test_a_complete_document_is_warned_of_an_unknown_label(read_paper):
    document = read_paper(
        "\\begin{document}\n" + format_lemma(r"\step{a}{By \cref{typo}.}") + r"\end{document} \step{ }}"
    )
    assert re.fullmatch(r".*main.tex:2: broken reference: there is no label 'typo'", *document.warnings)


def test_structured_proofs_are_attached_to_theorems(read_paper):
    document = read_paper(r"""
        \newtheorem{satz}{Satz}
        \begin{restatable}[Main]{theorem}{again}\label{restated} A. \end{restatable}
        \begin{satz} B. \begin{equation}\label{eq} x \end{equation} \label{custom} \end{satz}
        \begin{remark}\label{remark} Aside. \end{remark}
        \begin{proof} \begin{claim}\label{inner} C. \end{claim} \begin{steps}\step{1}{1} b \end{steps} \end{proof}
        \again*
        \begin{proof} \step{1}{1} a \end{proof}
        \begin{proof}[Proof of Lemma~\ref{unstated}] \begin{pproof} \step{a}{c} \end{pproof} \end{proof}
        \begin{proof} \step{1}{1} d \end{proof}
    """)
    assert list(document.theorems) == ["restated", "custom", "inner", "unstated", "proof:main"]


def test_a_theorem_without_a_label_keeps_its_name(read_paper):
    def format_unlabelled(statement):
        return rf"\begin{{lemma}}{statement}\end{{lemma}}\begin{{proof}}\step{{a}}{{A.}}\end{{proof}}"

    [name] = read_paper(format_unlabelled("All is well.")).theorems
    later = read_paper(
        format_unlabelled("New.") + format_unlabelled("[Union bound] Old.") + format_unlabelled("All is\n  well.")
    )
    assert list(later.theorems)[1:] == ["lemma:union-bound", name]


def test_comments_and_verbatim_blocks_are_skipped(read_paper):
    body = r"""
        % \step{no}{comment}
        \iffalse \step{no}{$a \iff b$} \ifx ab \fi { \else \step{yes}{50\% \verb|%}| \url{a%20b}} \fi
        \begin{verbatim} \step{no}{verbatim} \end{verbatim}
        \begin{comment} \step{no}{block} \end{comment}
        \newenvironment{mine}[1]{\step{no}{definition}}{} \let\old\step \renewcommand{\step}[2]{#2}
        \step{also}{two\\% comment
          lines}
    """
    assert get_statements(read_paper(format_lemma(body))) == [r"50\% \texttt{\%\}} \texttt{a\%20b}", r"two\\lines"]


@pytest.mark.parametrize(
    ("definition", "use", "expansion"),
    [
        (r"\newcommand{\R}{\mathbb R}", r"\R^n", r"\mathbb R^n"),
        (r"\newcommand*\ip[2]{\langle#1,#2\rangle}", r"\ip{a}b", r"\langle a,b\rangle"),
        (r"\newcommand{\n}[2][2]{|#2|_#1}", r"\n{x} \n[1]{\n{y}}", "|x|_2 ||y|_2|_1"),
        (r"\def\sq#1{#1^2}\let\square=\sq", r"\square x", "x^2"),
        (r"\DeclareMathOperator*{\amin}{argmin}", r"\amin", r"\operatorname*{argmin}"),
        (r"\DeclarePairedDelimiter\abs{|}{|}", r"\abs*{x}", r"\left| x\right|"),
        (r"\newcommand{\a}{1}\providecommand{\a}{2}", r"\a", "1"),
        (r"\newcommand{\a}{\ifmmode 1\else 2\fi}", r"\a", r"\a"),
        (r"\def\a{x\a}", r"\a", r"\a"),
        (r"\def\a#1.{#1}", r"\a x.", r"\a x."),
        (r"\def\a{1}\def\a@b{2}", r"\a", "1"),
    ],
)
def test_simple_macros_are_expanded_and_programs_are_not(read_paper, definition, use, expansion):
    assert get_statements(read_paper(definition + format_lemma(rf"\step{{a}}{{{use}}}"))) == [expansion]


def test_macros_from_a_local_package_are_expanded(read_paper, tmp_path):
    (tmp_path / "mine.sty").write_text(r"\newcommand{\by}[1]{By \stepref{#1}.} \newcommand{\broken}{")
    document = read_paper(r"\usepackage[x]{amsmath, mine}" + format_lemma(r"\step{a}{A.} \step{b}{\by{a}}"))
    assert get_dependencies(document)["t/1.2"] == ["t/1.1"]


def test_inputs_are_followed_and_a_directory_is_read_from_its_main_file(read_paper, tmp_path):
    document = read_paper(
        "\\documentclass{article} %\\input{gone}\n" + format_lemma(r"\input{one}\input two.tex \step{c}{C.}"),
        one="\\step{a}{A.}\n\\endinput\n\\step{no}{No.}",
        two="\n\\step{b}{B.}",
        draft=format_lemma(r"\step{a}{Unused.}"),
    )
    assert get_statements(document) == ["A.", "B.", "C."]
    assert document.units["t/1.2"].location == (str(tmp_path / "two.tex"), 2)
    assert read_document(tmp_path).units == document.units


DOUBLING = "".join(rf"\def\{'m' * (n + 1)}{{\{'m' * n}\{'m' * n}}}" for n in range(1, 40))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("\\step{1}{1} By\n\\sref{1}{7}.", r"main.tex:2: broken reference: \sref names '1.7'"),
        ("\\step{a}{}\\begin{pf}\\step{b}{}\\end{pf}\n\\step{c}{\\stepref{b}}", "main.tex:2: broken reference"),
        ("\\step{1}{1} A.\n\\step{1}{1} B.", "main.tex:2: duplicate step ID t/1.1, first used at"),
        ("\\step{1}{1} A.\n\\step{3}{1} B.", "main.tex:2: this step of level 3 is not below"),
        ("\n\\step{a}{A.", "main.tex:2: this { is never closed"),
        ("\n\\begin{steps}\\step{1}{1} A.", r"main.tex:2: \begin{steps} is never ended"),
        ("\\step{1}{1} A.\n\\end{steps}", r"main.tex:2: \end{steps} has no \begin"),
        ("\n\\input{gone}", r"main.tex:2: \input names 'gone', and there is no such file"),
        ("\n\\input{main}", "main.tex includes itself"),
        ("\n\\iffalse", r"main.tex:2: this \iffalse has no \fi"),
        pytest.param("{" * 10_000, "braces are nested more than", id="braces"),
        pytest.param(r"\begin{a}" * 1000, "environments are nested more than", id="environments"),
        pytest.param(r"\label{" + "x" * 201 + "}", "longer than the limit", id="label"),
        pytest.param(DOUBLING + "\n\\" + "m" * 40, "main.tex:2: macros and repeated files expand", id="doubling"),
        pytest.param(r"\def\a#1{\b{#1#1}}\def\b#1{\a{#1#1}}\a{some words}", "expand past the limit", id="growing"),
    ],
)
def test_errors_name_the_file_and_line(read_paper, body, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_paper(format_lemma(body))


@pytest.mark.parametrize(
    ("last", "message"),
    [("", "more than 2,000 files"), ("word " * 999, "expand past the limit")],
    ids=["empty", "long"],
)
def test_exponential_inclusion_is_rejected(read_paper, last, message):
    files = {f"f{n}": rf"\input{{f{n + 1}}}" * 2 for n in range(30)}
    with pytest.raises(InputError, match=message):
        read_paper(r"\input{f0}", **files, f30=last)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_CHARACTERS", 150, "passes the limit of 150 characters"),
        ("MAX_FILE_DEPTH", 1, "more than 1 deep"),
        ("MAX_STEPS", 2, "more than 2 steps"),
        ("MAX_DEPENDENCIES", 1, "more than 1 dependencies"),
    ],
)
def test_size_limits_are_enforced(read_paper, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read_paper(format_lemma(r"\input{part}"), part=r"\step{a}{A.} \step{b}{B.} \qedstep" + " " * 80)


@pytest.mark.parametrize(
    ("separator", "numbers"),
    [("--", "123"), ("~through\n", "123"), (" -- ", "123"), (" and ", "13"), ("-- unlike ", "13")],
)
@pytest.mark.parametrize(
    ("step", "reference"), [(r"\step{1}{N} So.", r"\sref{1}{N}"), (r"\step{sN}{So.}", r"\stepref{sN}")]
)
def test_reference_range_includes_interior_steps(read_paper, step, reference, separator, numbers):
    steps = "".join(step.replace("N", number) for number in "12345")
    document = read_paper(
        format_lemma(rf"{steps} \pf By {separator.join(reference.replace('N', number) for number in '13')}.")
    )
    assert get_dependencies(document)["t/1.5"] == [f"t/1.{number}" for number in numbers]
