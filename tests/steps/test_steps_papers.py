"""Reading ordinary papers: results, the owners of prose proofs, equations, dependencies and warnings."""

import re
from contextlib import suppress
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxverify.errors import InputError
from ctxverify.steps.latex import read_document
from ctxverify.steps.latex.components import find_strong_components


def format_statement(label, environment="lemma", text=None):
    return rf"\begin{{{environment}}}\label{{{label}}} {text or f'Statement of {label}.'} \end{{{environment}}}" + "\n"


def format_proof(text="P.", title=""):
    return rf"\begin{{proof}}{f'[{title}]' if title else ''} {text} \end{{proof}}" + "\n"


def get_proofs(document):
    return {unit.id: unit.proof for unit in document.units.values() if unit.kind == "theorem"}


THEOREM, LEMMA, PROOF = format_statement("t", "theorem"), format_statement("l"), format_proof()
HEADING = r"\section{Proof of Theorem~\ref{t}}"


@pytest.mark.parametrize(
    ("source", "ids"),
    [
        (r"\newtheorem{foo}[theorem]{Main Theorem}" + format_statement("a", "foo"), ["a"]),
        (r"\newtheorem{prop}{Property}" + format_statement("a", "prop"), ["a"]),
        (r"\newtheorem{pty}{Property}" + format_statement("a", "pty"), []),
        (r"\newtheorem{ass}{Assumption}" + format_statement("a", "ass"), []),
        (r"\declaretheorem[style=plain]{foo, bar}" + format_statement("a", "bar"), ["a"]),
        (r"\declaretheorem[name=Remark, sibling=x]{foo}" + format_statement("a", "foo"), []),
        (r"\spnewtheorem*{foo}{Claim}{\bf}{\it}" + format_statement("a", "foo*"), ["a"]),
        (r"\newtcbtheorem[auto counter]{foo}{Lemma}{}{lm}\begin{foo}{Title}{a} A. \end{foo}", ["lm:a"]),
        (
            r"\newenvironment{foo}{\begin{mybox}\begin{lemma}}{\end{lemma}\end{mybox}}" + format_statement("a", "foo"),
            ["a"],
        ),
        (r"\newenvironment{foo}{\par\textbf{Theorem.}\it}{}" + format_statement("a", "foo"), ["a"]),
        (r"\newcommand{\bl}{\begin{lemma}}\newcommand{\el}{\end{lemma}}\bl\label{a} A. \el", ["a"]),
        (r"\begin{lemma}[name=Key, label=a] A. \end{lemma}", ["a"]),
        (r"\begin{lemma}[Key\label{a}] A. \end{lemma}", ["a"]),
        (r"\begin{mylemma}\begin{lemma}\label{a} A. \end{lemma}\end{mylemma}", ["a"]),
        (r"\begin{restatable}{definition}{again}\label{a} A. \end{restatable}", []),
        (
            r"\begin{lem}\begin{leftbar}\begin{itemize}\label{i}\end{itemize}\label{a}\end{leftbar}\end{lem}",
            ["a"],
        ),
        (format_statement("b") + format_statement("a", "property") + PROOF, ["b", "a"]),
        (format_statement("thm:a", "foo"), ["thm:a"]),
        (format_statement("a", "foo") + PROOF, ["a"]),
        (format_statement("fig:a", "foo"), []),
        (format_statement("a", "conjecture"), []),
        (format_statement("a", "conjecture") + PROOF, ["a"]),
        (r"\newif\iffull \fulltrue \iffull" + format_statement("a") + r"\else Short. \fi", ["a"]),
        (r"\newif\iffull \ifdefined\x\fulltrue\fi \iffull" + format_statement("a") + r"\fi", ["a"]),
        (r"\newcommand{\step}{\eta}\newcommand{\pf}{\mathrm{Pf}}" + format_statement("a", text=r"$\step \pf$"), ["a"]),
        (r"\newcommand{\step}[2]{#1 \to #2}" + format_statement("a", text=r"$\step{e}{f}$"), ["a"]),
    ],
)
def test_environment_is_classified(read_paper, source, ids):
    document = read_paper(source + format_statement("last"))
    assert (list(document.units), document.warnings) == ([*ids, "last"], [])


def test_theorems_are_declared_by_local_class(read_paper, tmp_path):
    (tmp_path / "venue.cls").write_text(r"\RequirePackage{venuethm}")
    (tmp_path / "venuethm.sty").write_text(r"\newtheorem{foo}{Proposition}")
    assert list(read_paper(r"\documentclass{venue}" + format_statement("a", "foo")).units) == ["a"]


@pytest.mark.parametrize(
    ("source", "theorem_proof", "lemma_proof"),
    [
        (PROOF, "", "P."),
        (r"A comment. \begin{remark} R. \end{remark}" + PROOF, "", "P."),
        (format_proof(title=r"Using \cref{t}"), "", "P."),
        (format_proof(title=r"Proof of \cref{t} using \cref{l}"), "P.", ""),
        (format_proof(title=r"Proof of the lower bound in \cref{t}"), "P.", ""),
        (format_proof(title=r"of Theorem~\ref{t} and Lemma~\ref{l}"), "P.", "P."),
        (format_proof(title="Proof of Theorem 1"), "P.", ""),
        (format_proof(r"\proves{t}P."), "P.", ""),
        (format_proof(r"(of \theoremref{t}) P."), r"(of \theoremref{t}) P.", ""),
        (format_proof("A.", "Proof of (a)") + format_proof("B.", "Proof of (b)"), "", "A.\n\nB."),
        (format_proof("S.", "Proof sketch") + PROOF, "", "S.\n\nP."),
        (r"We are now ready to prove Theorem~\ref{t}." + PROOF, "P.", ""),
        (
            r"\newenvironment{pfof}[1]{\begin{proof}[Proof of \cref{#1}]}{\end{proof}}\begin{pfof}{t}P.\end{pfof}",
            "P.",
            "",
        ),
        (r"\begin{proofof}{t}P.\end{proofof}", "{t}P.", ""),
        (r"{\renewcommand{\proofname}{Proof of \ref{t}}" + PROOF + "}", "P.", ""),
        (r"\appendix" + HEADING + PROOF, "P.", ""),
        (HEADING + r"\subsection{Main argument}" + PROOF, "P.", ""),
        (HEADING + r"P. \subsection{Details} Q. \section{Experiments} E.", "P. Q.", ""),
        (HEADING + format_statement("h") + "A comment." + format_proof("H.") + PROOF, "P.", ""),
        (r"\paragraph{Proof of \cref{t}.} P. \paragraph{Discussion} D.", "P.", ""),
        (r"\noindent\textbf{Proof.} P. \qed Afterword.", "", r"P. \qed"),
        (r"{\it Proof of Theorem~\ref{t}.} P. $\square$ Afterword.", r"P. $\square$", ""),
        (r"\emph{Proof.} See Appendix~A.\par We discuss \cref{t}.", "", ""),
        (r"\proof{Proof.} P. \endproof Afterword.", "", r"P. \endproof"),
        (r"\section{A}\begin{theorem*}[Restatement of \cref{t}] Again. \end{theorem*}" + PROOF, "P.", ""),
        (r"\section{A}\begin{reptheorem}{t} Again. \end{reptheorem}" + PROOF, "P.", ""),
        (HEADING + r"\begin{theorem*} Statement of t. \end{theorem*}" + PROOF, "P.", ""),
        (r"\section{Analysis of the algorithm with noise: proof of \cref{t}}" + PROOF, "P.", ""),
        (r"\noindent\textbf{Theorem~\ref{t}.} \emph{Again.}" + PROOF, "P.", ""),
        (r"Compare with \textbf{Theorem~\ref{t}}." + PROOF, "", "P."),
        (r"We next use this to prove \cref{t}." + format_proof("L.") + r"We now prove \cref{t}." + PROOF, "P.", "L."),
        (r"\newtheorem*{again}{Theorem~\ref{t}}\section{A}\begin{again} Again. \end{again}" + PROOF, "P.", ""),
        (r"\section{A}" + THEOREM + PROOF, "P.", ""),
    ],
)
def test_proof_is_attached_to_its_owner(read_paper, source, theorem_proof, lemma_proof):
    document = read_paper(THEOREM + LEMMA + source)
    proofs = get_proofs(document)
    assert proofs.keys() <= {"t", "l", "h"}
    assert (proofs["t"], proofs["l"], document.warnings) == (theorem_proof, lemma_proof, [])


def test_restatable_macro_selects_owner(read_paper):
    source = r"\begin{restatable}[Main]{theorem}{main}\label{t} A. \end{restatable}" + LEMMA
    assert get_proofs(read_paper(source + r"\section{Proofs} \main*" + PROOF)) == {"t": "P.", "l": ""}


@pytest.mark.parametrize(
    "source",
    [
        r"\section{Proofs}" + PROOF,
        format_proof("Q.") + PROOF,
        format_statement("m") + format_proof(title="Proof of Lemma 1"),
        format_statement("m") + r"\section{Proof of Lemma 1} P.",
        format_proof(title=r"Proof of \ref{typo}"),
        format_statement("e", "example") + PROOF,
        format_proof("Q.") + format_statement("e", "remark") + PROOF,
        r"\begin{lemma}[\cite{K}] Known. \end{lemma} The rest is short." + PROOF,
        "We now prove the main theorem." + PROOF,
        HEADING + format_statement("h") + "This is well known. The rest is short." + PROOF,
        r"\section{Proofs of \cref{t,l}}" + PROOF + r"\section{End}",
    ],
)
def test_uncertain_proof_is_reported_and_not_attached(read_paper, source):
    document = read_paper(THEOREM + LEMMA + source)
    assert not any("P." in proof for proof in get_proofs(document).values())
    [warning] = document.warnings
    assert re.match(r".*main.tex:\d+: this pro", warning)


def test_dependencies_come_from_references_uses_and_nested_claims(read_paper):
    claim = format_statement("c", "claim") + format_proof(r"By \lemmaref{b} and the assumptions of \cref{t}.")
    document = read_paper(
        format_statement("d", "definition")
        + format_statement("a", text=r"\begin{equation}\label{eq:a} x \end{equation}")
        + "".join(map(format_statement, "bef"))
        + format_statement("t", "theorem", r"\uses{d, f}\leanok\lean{Foo.bar} T.")
        + format_proof(rf"By \eqref{{eq:a}}, {claim} and \crefrange{{b}}{{f}}.")
    )
    assert set(document.units["t"].dependencies) == {"a", "b", "c", "e", "f"}
    assert (document.units["t"].statement, document.units["c"].dependencies) == ("T.", ("b",))


@given(st.lists(st.lists(st.integers(0, 5), max_size=3), min_size=6, max_size=6))
def test_strong_components_match_transitive_closure(successors):
    reachable = [{node, *targets} for node, targets in enumerate(successors)]
    for _ in successors:
        reachable = [set().union(*(reachable[target] for target in targets)) for targets in reachable]
    visited = set()
    for component in find_strong_components(range(6), successors.__getitem__):
        assert set(component) == {node for node in reachable[component[0]] if component[0] in reachable[node]}
        visited.update(component)
        assert reachable[component[0]] <= visited
    assert len(visited) == 6


def test_inserting_theorem_moves_no_id(read_paper):
    lemmas = [r"[Key] $a$.\end{lemma}", r"[Key] $b$.\end{lemma}", r"[Key] $b$.\end{lemma}" + PROOF, r"$b$.\end{lemma}"]
    contents_by_id = {}
    for count in (1, 2, 4):
        for selection in permutations(lemmas, count):
            units = read_paper("".join(rf"\begin{{lemma}}{lemma}" for lemma in selection)).units
            assert len(units) == count
            if count == 4:
                for unit in units.values():
                    content = (unit.statement, unit.proof)
                    assert contents_by_id.setdefault(unit.id, content) == content
            elif "lemma:key" in units:
                assert sum(lemma.startswith("[Key]") for lemma in selection) == 1


def test_equation_is_its_own_rows(read_paper):
    document = read_paper(r"""
        \begin{align} a &= b \label{first} \\ c &= \begin{cases} 1 \\ 2 \end{cases} \nonumber \\ &\le d \label{chain} \\
        e &= f \end{align} \[ g \label{bracket} \]""")
    assert {unit.id: unit.statement for unit in document.units.values()} == {
        "first": r"\begin{align} a &= b \end{align}",
        "chain": r"\begin{align} c &= \begin{cases} 1 \\ 2 \end{cases} \nonumber \\ &\le d \end{align}",
        "bracket": r"\[ g \]",
    }


def test_import_and_subimport_resolve_relative_directories(read_paper):
    files = {
        "parts/one": r"\subimport*{deep/}{two}\input{three}",
        "parts/deep/two": format_statement("two") + r"\input{four}",
        "parts/deep/four": format_statement("four"),
        "parts/three": format_statement("three"),
    }
    assert list(read_paper(r"\import{parts/}{one}", **files).units) == ["two", "four", "three"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (r"\input{figures/plot}", "no such file"),
        (r"\begin{table}\input{results}\end{table}", "no such file"),
        (r"\IfFileExists{extra}{\input{extra}}{$}", "never closed"),
        (format_statement("a", text=r"$\frac{a}{b$"), "never closed"),
        (format_statement("a", text=r"$a}$"), "closes nothing"),
        (r"\newcommand{\norm}[1]{|#1|}" + format_statement("a", text=r"$\norm{a$"), "never closed"),
        (format_statement("a", text="$a"), "formula is never closed"),
        (r"\begin{lemma}[0, 1) is bounded. \end{lemma}", "never closed"),
        (r"\newif\iffull \iffull" + THEOREM + r"\fi", "not typeset"),
        (format_statement("l", text=r"\[x + 1 = \sum_i y_i\]"), "defined more than once"),
    ],
)
def test_harmless_fault_is_warning(read_paper, source, message):
    document = read_paper(source + "\n\n" + format_statement("last") + PROOF + LEMMA)
    assert document.units["last"].proof == "P."
    assert any(message in warning for warning in document.warnings)


def test_invalid_utf8_is_warning(tmp_path):
    (tmp_path / "main.tex").write_bytes(b"\n% R\xe9nyi\n" + LEMMA.encode())
    assert "main.tex:2: not UTF-8" in read_document(tmp_path).warnings[0]


FRAGMENTS = [
    *(
        rf"\{side}{{{name}}}"
        for side in ("begin", "end")
        for name in ("lemma", "proof", "align", "steps", "remark", "x")
    ),
    *(THEOREM, LEMMA, PROOF, HEADING, r"\step{1}{1}", r"\step{a}", r"\qedstep", r"\nostep{b}", r"\pf", r"\stepref{a}"),
    *(
        r"\label{l}",
        r"\label{e}",
        r"\ref{t}",
        r"\eqref{e}",
        r"\textbf{Proof.}",
        r"\qed",
        r"\[",
        r"\]",
        r"\\",
        r"\def\a",
    ),
    *(r"\a", r"\begin{document}", r"\end{document}", r"\proves{e}", r"{\bf Proof}", r"\section", *"{}[]$ x", "\n\n"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14))
def test_any_source_gives_consistent_document_or_input_error(tmp_path_factory, fragments):
    path = tmp_path_factory.getbasetemp() / "fragments.tex"
    path.write_text("".join(fragments))
    with suppress(InputError):
        units = read_document(path).units
        assert all({*unit.dependencies, *unit.equations} <= units.keys() for unit in units.values())


@pytest.mark.parametrize("title", [r"[Lemma~\ref{l} in main paper]", r"\textbf{[Lemma~\ref{l} in the main text]}"])
def test_restatement_that_names_main_paper_is_merged(read_paper, title):
    document = read_paper(LEMMA + THEOREM + rf"\begin{{lemma}}{title} Reworded. \end{{lemma}}" + format_proof())
    assert get_proofs(document) == {"l": "P.", "t": ""}
