"""Which edits make a unit stale, and the formats of the lock file."""

import json
import shutil
import textwrap
from pathlib import Path

import pytest

from ctxverify.errors import InputError
from ctxverify.steps.latex import read_document
from ctxverify.steps.lock import accept_changes, compute_staleness

PAPER = r"""
\newcommand{\bound}{n+1} \newcommand{\rate}{\ifmmode\inner\else r\fi} \newcommand{\inner}{0.5}
\begin{document}
We study sizes, with the constant $C_B = 30$ and the offset $c = 2$.
\begin{definition}\label{def:set} A set is finite; see \cref{def:size}. \end{definition}
\begin{definition}\label{def:size} The size of a set (\cref{def:set}) counts elements. \end{definition}
\begin{remark} Sizes are useful. \end{remark}
\begin{equation}\label{eq:sum} s = x + z \end{equation}
\begin{fact}\label{fact} Sizes add up. \end{fact}
\begin{lemma}\label{lem} The rate is $\rate$. \end{lemma}
\begin{proof} Apply \cref{fact} twice. \end{proof}
\begin{theorem}\label{t} The goal. \end{theorem}
\begin{proof} Fix a basis.
\step{1}{1} The size (\cref{def:size}) is at most $\bound$. \pf Count.
\step{1}{2} It is a part of $x+y$.
\step{2}{1} Inner. \pf By \eqref{eq:sum} and \cref{lem}.
\qedstep{1}{3} \pf Combine.
\end{proof}
\end{document}
"""
ALL_STEPS = ["t/1.1", "t/1.2", "t/1.2/2.1", "t/1.3"]


@pytest.mark.parametrize(
    ("old", "new", "stale_ids", "changes_running_text"),
    [
        ("is at most", "is\n   at % really\n most", [], False),
        ("x+y", "x +\ny", [], False),
        ("We study", "This paper studies", [], False),
        ("with the constant", "\n\nwith the constant", [], False),
        ("Count.", "Count again.", ["t/1.1"], False),
        ("at most", "at least", ["t/1.1"], False),
        ("a part", "apart", ["t/1.2", "t/1.2/2.1"], False),
        ("n+1", "n+2", ["t/1.1"], False),
        ("The goal", "Another goal", ALL_STEPS, False),
        ("Fix a basis", "Fix a vector", ALL_STEPS, False),
        ("Combine", "Guess", ["t/1.3"], False),
        ("Combine.", r"Combine. \step{1}{4} New.", ["t/1.4"], False),
        ("add up", "do not add up", ["fact", "lem"], False),
        ("twice", "once", ["lem"], False),
        ("0.5", "0.6", ["lem", "t/1.2/2.1"], False),
        ("is finite", "is infinite", ["t/1.1"], True),
        ("x + z", "x - z", ["eq:sum", "t/1.2/2.1"], True),
        ("are useful", "are useless", [], True),
        ("C_B = 30", "C_B = 3", [], True),
        (" and the offset $c = 2$", "", [], True),
        ("$C_B = 30$ and the offset $c = 2$", "$c = 2$ and the offset $C_B = 30$", [], True),
    ],
)
def test_edit_makes_exactly_its_dependents_stale(read_paper, old, new, stale_ids, changes_running_text):
    accept_changes(read_paper(PAPER))
    document = read_paper(PAPER.replace(old, new))
    staleness = compute_staleness(document)
    assert (list(staleness.reasons), bool(staleness.text_changes)) == (stale_ids, changes_running_text)
    accept_changes(document)
    staleness = compute_staleness(document)
    assert not staleness.reasons and not staleness.text_changes


def test_rewrapping_project_proofs_changes_nothing(read_paper):
    source = (Path(__file__).parents[2] / "proofs/proofs.tex").read_text("utf-8")
    accept_changes(read_paper(source))
    lines = [line for line in source.splitlines() if not line.startswith("%")]
    paragraphs = "\n".join(lines).split("\n\n")
    wrapped = (textwrap.fill(text, 31, break_long_words=False, break_on_hyphens=False) for text in paragraphs)
    staleness = compute_staleness(read_paper("\n\n".join(wrapped)))
    assert (staleness.reasons, staleness.text_changes) == ({}, [])


def test_messages_name_what_changed(read_paper):
    accept_changes(read_paper(PAPER))
    staleness = compute_staleness(read_paper(PAPER.replace("add up", "cancel").replace("= 30", "= 3")))
    assert staleness.reasons == {"fact": "changed: its statement", "lem": "changed: fact"}
    [message] = staleness.text_changes
    assert message.endswith("main.tex:4: changed outside any unit: $C_B = 3$")


def test_nothing_is_stale_without_lock_file(read_paper):
    assert compute_staleness(read_paper(PAPER)).reasons == {}


def test_partial_accept_leaves_other_changes_pending(read_paper):
    accept_changes(read_paper(PAPER))
    document = read_paper(PAPER.replace("Count", "Sum").replace("Combine", "Join").replace("= 30", "= 3"))
    assert accept_changes(document, ["t/1.3"]).changed == ["t/1.3"]
    assert compute_staleness(document).text_changes
    assert len(accept_changes(document, running_text=True).text_changes) == 1
    staleness = compute_staleness(document)
    assert (list(staleness.reasons), staleness.text_changes) == (["t/1.1"], [])


def test_only_accepting_directory_removes_entries(read_paper, tmp_path):
    accept_changes(read_paper(PAPER))
    assert accept_changes(read_paper(PAPER.replace(r"\qedstep{1}{3}", ""))).removed == []
    assert accept_changes(read_document(tmp_path)).removed == ["t/1.3"]


@pytest.fixture
def legacy_paper(tmp_path):
    """A paper with the lock file that release 0.1.0 wrote for it."""
    return shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "proofs") / "paper.tex"


def get_stale_steps(path):
    return [unit_id for unit_id in compute_staleness(read_document(path)).reasons if "/" in unit_id]


def test_format_1_matches_unchanged_paper_and_migrates(legacy_paper):
    assert compute_staleness(read_document(legacy_paper)).reasons == {}
    assert "format 1" in compute_staleness(read_document(legacy_paper)).warnings[0]
    changes = accept_changes(read_document(legacy_paper))
    assert (changes.added, changes.changed, changes.removed) == (["eq:sum"], [], [])
    assert json.loads(legacy_paper.with_name("steps.lock").read_text())["format"] == "ctxverify-steps-lock/2"
    legacy_paper.write_text(legacy_paper.read_text().replace("Count", "Guess"))
    assert get_stale_steps(legacy_paper) == ["t/1.1"]


@pytest.mark.parametrize(
    ("old", "new", "stale_id"),
    [("n+1", "n+2", "t/1.1"), ("The goal", "No goal", "t/1.3"), ("Combine", "Guess", "t/1.3")],
)
def test_migration_keeps_change_that_format_1_detects(legacy_paper, old, new, stale_id):
    legacy_paper.write_text(legacy_paper.read_text().replace(old, new))
    assert get_stale_steps(legacy_paper) == [stale_id]
    accept_changes(read_document(legacy_paper), ["t/1.2"])
    assert get_stale_steps(legacy_paper) == [stale_id]
    assert accept_changes(read_document(legacy_paper)).changed == [stale_id]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n<<<<<<< HEAD", "steps.lock:2: not JSON"),
        ('{"format": "ctxverify-steps-lock/3"}', "expected 'ctxverify-steps-lock/2'"),
        ('{"format": "ctxverify-steps-lock/1", "steps": {"t/1.1": 1}}', "not a lock file"),
        ('{"format": "ctxverify-steps-lock/2", "steps": {}, "running_text": {"a": 1}}', "not a lock file"),
        pytest.param("[" * 100_000, "not a lock file", id="deep"),
    ],
)
def test_corrupt_lock_file_is_rejected_and_kept(read_paper, tmp_path, text, message):
    (tmp_path / "steps.lock").write_text(text)
    for operation in (compute_staleness, accept_changes):
        with pytest.raises(InputError, match=message):
            operation(read_paper(PAPER))
    assert (tmp_path / "steps.lock").read_text() == text


@pytest.mark.parametrize(
    ("source", "is_stale"),
    [
        (r"\begin{lemma}[For $n > VALUE$]\label{t} T. \end{lemma}", True),
        (r"\begin{lemma}\label{t} T. \end{lemma} \begin{proof}[The case $n = VALUE$] P. \end{proof}", True),
        (r"\begin{assumption}\label{a} VALUE \end{assumption} \begin{lemma}[Under \ref{a}]\label{t}\end{lemma}", True),
        (r"\begin{definition} If $n > VALUE$, \[ x = 1 \label{used} \] \end{definition}", True),
        (r"\begin{enumerate} \item\label{used} The function is of class CVALUE. \end{enumerate}", True),
        (r"\pgfmathsetmacro{\size}{VALUE} \begin{lemma}\label{t} $\size$ \end{lemma}", True),
        (r"\newcommandx{\size}[1][1=n]{VALUE} \begin{lemma}\label{t} $\size$ \end{lemma}", True),
        (r"\begin{definition}[$C^VALUE$ functions] D. \end{definition}", False),
        (r"\paragraph{Let $C = x_VALUE$.}", False),
        (r"\newcommand{\size}{VALUE} The constant is \size.", False),
        (r"\begin{tabular}{cc} $C$ & 0.VALUE \end{tabular}", False),
        (r"\begin{empheq}{align} C = x_VALUE \end{empheq}", False),
        (r"\newenvironment{eqn}{\[}{\]} \begin{eqn} C = x_VALUE \end{eqn}", False),
    ],
)
def test_change_outside_bodies_and_standard_formulas_is_detected(read_paper, source, is_stale):
    if r"\label{t}" not in source:
        source += r" \begin{lemma}\label{t} By \ref{used}. \end{lemma}"
    accept_changes(read_paper(source.replace("VALUE", "1")))
    staleness = compute_staleness(read_paper(source.replace("VALUE", "2")))
    assert ("t" in staleness.reasons) if is_stale else (staleness.text_changes and not staleness.reasons)


def test_digits_in_keys_and_lengths_are_not_tracked(read_paper):
    source = r"See \cite{smith2020, 2020}, \ref{sec:2020} \vspace{2020pt} \vskip 2020pt." + PAPER.replace(
        "document", "x"
    )
    accept_changes(read_paper(source))
    assert compute_staleness(read_paper(source.replace("2020", "2021"))).text_changes == []
