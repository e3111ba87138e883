"""Finds the statements that repeat another statement, usually in an appendix."""

import re
from collections.abc import Mapping, Sequence

from ctxverify.steps.latex.attachment.wording import get_words
from ctxverify.steps.latex.environments import find_kind
from ctxverify.steps.latex.syntax import LabelTarget, Statement, Text

_RESTATEMENT_WORDS = {"of", "in", "from", "the", "main", "text", "paper", "body", "again", "recall", "repeated", "copy"}
#: A title that is typed at the start of the body, as in `\textbf{[Lemma \ref{a} in the main paper]}`.
_TYPED_TITLE = re.compile(r"\\(?:text\w\w|emph)\{[\[(]([^\[\]()]{1,200})[\])]\}")
#: The Jaccard similarity, of words and symbols, that a lightly edited copy of a statement has.
_MIN_SIMILARITY = 0.7
#: Two shorter statements may be identical by coincidence.
_MIN_COPY_LENGTH = 60


def find_restatements(statements: Sequence[Statement], labels: Mapping[str, LabelTarget]) -> dict[Statement, Statement]:
    """Return the original of each statement that repeats a label, names the original in its title, or is a copy."""
    labelled_by_text = {_strip_spaces(statement): statement for statement in reversed(statements) if statement.label}
    originals = {}
    for statement in statements:
        if statement.label:
            original = labels[statement.label]
        elif statement.title.references and _is_restatement_title(statement.title.source):
            original = labels.get(statement.title.references[0].label)
        elif label := _find_label_in_typed_title(statement.body):
            original = labels.get(label)
        else:
            text = _strip_spaces(statement)
            original = labelled_by_text.get(text) if len(text) >= _MIN_COPY_LENGTH else None
        if not isinstance(original, Statement) or original is statement or original.role is not statement.role:
            continue
        if original.label and (not statement.label or are_similar(statement, original)):
            originals[statement] = original
    return {statement: originals.get(original, original) for statement, original in originals.items()}


def are_similar(first: Statement, second: Statement) -> bool:
    first_words, second_words = (set(re.findall(r"\w+|\S", statement.body.source)) for statement in (first, second))
    return len(first_words & second_words) >= _MIN_SIMILARITY * len(first_words | second_words)


def _strip_spaces(statement: Statement) -> str:
    return "".join(statement.body.source.split())


def _find_label_in_typed_title(body: Text) -> str | None:
    if not body.references or not (match := _TYPED_TITLE.match(body.source)):
        return None
    label = body.references[0].label
    return label if f"{{{label}}}" in match[1] and _is_restatement_title(match[1]) else None


def _is_restatement_title(title: str) -> bool:
    words = get_words(title).split()
    if any(word.startswith("restat") for word in words):
        return True
    is_consequence = bool(words) and find_kind(words[0]) is not None and "of" in words  # "Corollary of \ref{...}"
    return not is_consequence and all(word in _RESTATEMENT_WORDS or find_kind(word) for word in words)
