"""Circular proofs are errors, and a mention of a result is not."""

import pytest

from ctxverify.errors import InputError

pytest_plugins = ["pytester"]

DIGRESSION = "This sentence makes the proof long. " * 20
CONCLUSION = r"Let $n > 0$. Then \begin{equation}\label{eq:%s} x = y. \end{equation}"
HYPOTHESIS = r"Assume \[ a_{1} + a_{2} + a_{3} < 1 \] and that we have \[ x > 0 \label{eq:t} \] Then T."


def format_paper(lemma_proof, theorem_proof=r"By \cref{l}.", lemma=CONCLUSION % "l", theorem=CONCLUSION % "t"):
    return rf"""
        \begin{{lemma}}\label{{l}} {lemma} \end{{lemma}}
        \begin{{proof}} {lemma_proof} \end{{proof}}
        \begin{{theorem}}\label{{t}} {theorem} \end{{theorem}}
        \begin{{proof}} {theorem_proof} \end{{proof}}
    """


CIRCULAR_PAPERS = {
    "short proofs": format_paper(r"It is a special case of \cref{t}.", r"This is part of \cref{l}."),
    "long proofs": format_paper(DIGRESSION + r"\Cref{t} gives it.", DIGRESSION + r"\Cref{l} implies it."),
    "stated in": format_paper(r"The bound is given in Theorem~\ref{t}."),
    "pointers only": format_paper(r"As in the proof of \cref{t}.", r"Similar to \cref{l}."),
    "equations": format_paper(r"By \eqref{eq:t}.", r"Square \eqref{eq:l}."),
    "equations in long proofs": format_paper(DIGRESSION + r"By \eqref{eq:t}.", DIGRESSION + r"By \eqref{eq:l}."),
    "equation and lemma": format_paper(r"Rearrange \eqref{eq:t}."),
    "blueprint": format_paper(r"\uses{t}", r"\step{1}{1} A. \pf By \cref{l}."),
    "steps": format_paper("P.", r"\step{1}{1} A. \pf As in \sref{1}{2}. \step{1}{2} B. \pf By \sref{1}{1}."),
    "itself": format_paper(r"The claim is immediate by \cref{l}."),
    "step cites its theorem": format_paper("P.", r"\step{1}{1} A. \pf By \cref{t}."),
    "claim cites its theorem": format_paper(
        "P.", r"\begin{claim}\label{c} C. \end{claim} \begin{proof} By \cref{t}. \end{proof}"
    ),
    "headings": r"""
        \begin{lemma}\label{l} L. \end{lemma} \begin{theorem}\label{t} T. \end{theorem}
        \section{Proof of \cref{l}} By \cref{t}. \section{Proof of \cref{t}} See \cref{l}.""",
    "proof of an equation": r"""
        \begin{equation}\label{eq:a} x = y \end{equation}
        \begin{lemma}\label{l} L. \end{lemma} \begin{proof} By \eqref{eq:a}. \end{proof}
        \begin{proof}[Proof of \eqref{eq:a}] By \cref{l}. \end{proof}""",
}


@pytest.mark.parametrize("source", CIRCULAR_PAPERS.values(), ids=CIRCULAR_PAPERS)
def test_circular_proofs_are_error(read_paper, source):
    with pytest.raises(InputError, match=r"main.tex:\d+: circular references: (\S+) -> (\S+ -> )?\1;"):
        read_paper(source)


@pytest.mark.parametrize(
    ("source", "warning_count", "possible_cycle_count"),
    [
        (format_paper("P.", lemma=r"In the setting of Theorem~\ref{t}, A."), 0, 0),
        (format_paper(r"This gives \ref*{t}."), 0, 0),
        (format_paper(r"By condition (ii) of \cref{t}."), 0, 0),
        (format_paper(r"By assumption \eqref{eq:t}."), 0, 0),
        (format_paper("P.", lemma=r"By \cref{t}, A."), 1, 0),
        (format_paper(r"By \eqref{eq:t}.", theorem=HYPOTHESIS), 1, 0),
        (format_paper(DIGRESSION + r"By \eqref{eq:t}."), 1, 1),
        (format_paper(r"Argue as in the proof of \cref{t}."), 1, 1),
        (format_paper(r"This completes the proof of \cref{l} and thus \cref{t}."), 1, 1),
        (format_paper(r"By \eqref{eq:p}.", r"By \cref{l}, \[ x = 1 \label{eq:p} \]"), 1, 1),
    ],
)
def test_mention_does_not_close_cycle(read_paper, source, warning_count, possible_cycle_count):
    document = read_paper(source)
    assert [document.units[label].dependencies for label in ("l", "t")] == [(), ("l",)]
    assert (len(document.warnings), len(document.possible_cycles)) == (warning_count, possible_cycle_count)


def test_equation_depends_on_what_its_proof_uses(read_paper):
    units = read_paper(CIRCULAR_PAPERS["proof of an equation"].replace(r"By \eqref{eq:a}.", "P.")).units
    assert units["eq:a"].dependencies == ("l",)


@pytest.mark.parametrize(("reference", "exit_code"), [(r"\ref{t}", 1), (r"\ref*{t}", 0)])
def test_possible_cycle_fails_strict_mode(project, run_steps, reference, exit_code):
    (project.path / "proofs/paper.tex").write_text(format_paper(f"As in the proof of Theorem {reference}."))
    run = run_steps("@pytest.mark.step('l', 't')\ndef test_both(): assert 1 < 2", "--steps-strict")
    assert (run.statuses, run.result.ret) == (["passed", "passed"], exit_code)
