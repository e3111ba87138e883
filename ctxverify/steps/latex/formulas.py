"""Finds formulas in a sequence of tokens, and the rows of a labelled equation."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from ctxverify.steps.latex.environments import EQUATION_NAME
from ctxverify.steps.latex.tokenizer import Token, to_source

_CLOSING_DELIMITERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]", r"\ensuremath": "}"}
_DISPLAY_BEGIN = re.compile(rf"\\begin\{{(?:{EQUATION_NAME.pattern}|displaymath|math)\*?\}}")
_ALIGNMENT_BEGIN = re.compile(r"\\begin\{(?:align|flalign|eqnarray|gather)\*?\}")
#: A row that begins like this has no left-hand side, and so continues the row above.
_CONTINUATION = re.compile(
    r"(?:\[[^\]]*\]|[&\s~]|\\q?quad|\\nonumber|\\notag|\\[,;! ]|\{\})*"
    r"(?:[=<>+\-]|\\(?:[lg]eq?(?:slant)?|(?:less|gtr)sim|approx|equiv|times|cdot|(?:over|under)set|stackrel)(?![a-zA-Z])|$)"
)
#: Keeps the total length linear for a chain in which every row has a label.
_MAX_PRECEDING_ROWS = 30
#: Bounds the backward search for the start of a paragraph.
_MAX_PARAGRAPH_TOKENS = 2_000


class Formula(NamedTuple):
    #: The index of its first token.
    start: int
    #: With its delimiters.
    tokens: Sequence[Token]
    #: If false, the formula extends to the end of its paragraph.
    is_closed: bool


def begins_formula(source: str) -> bool:
    """Return whether `source`, such as the definition of an environment, has the opening delimiter of a formula."""
    return bool(_DISPLAY_BEGIN.search(source) or re.search(r"(?<!\\)(?:\\[\[(]|\$|\\(?:equation|align)\b)", source))


def find_formulas(tokens: Sequence[Token], custom_delimiters: Container[str] = ()) -> Iterator[Formula]:
    r"""Yield the formulas in order. `custom_delimiters` has `\begin{name}` for the paper's own formula environments."""
    start = depth = 0
    closing = ""
    for index, (text, _) in enumerate(tokens):
        if not closing:
            is_display = text.startswith(r"\begin") and (text in custom_delimiters or _DISPLAY_BEGIN.match(text))
            if is_display or text in _CLOSING_DELIMITERS:
                closing = _CLOSING_DELIMITERS.get(text) or text.replace(r"\begin", r"\end")
                start, depth = index, 0
            continue
        depth += (text == "{") - (text == "}")
        # A `$` inside braces belongs to a nested formula, as in \text{if $x$}. Other delimiters do not nest.
        if text == closing and (depth <= 0 or closing not in ("$", "}")):
            yield Formula(start, tokens[start : index + 1], is_closed=True)
            closing = ""
        elif closing == "$" and text == "$$" and depth <= 0:  # one formula ends and the next begins
            yield Formula(start, tokens[start : index + 1], is_closed=True)
            start = index
        elif closing == "$" and _is_paragraph_break(tokens, index):
            yield Formula(start, tokens[start:index], is_closed=False)
            closing = ""
    if closing:
        yield Formula(start, tokens[start:], is_closed=closing == "}")


def ends_in_formula(tokens: Sequence[Token]) -> bool:
    """Return whether a formula is open after the last token."""
    start = len(tokens)
    while start > max(0, len(tokens) - _MAX_PARAGRAPH_TOKENS) and not _is_paragraph_break(tokens, start - 1):
        start -= 1
    return any(not formula.is_closed for formula in find_formulas(tokens[start:]))


def _is_paragraph_break(tokens: Sequence[Token], index: int) -> bool:
    text = tokens[index].text
    return text[-1] == "\n" and text.isspace() and tokens[index - 1].text[-1] == "\n"


def format_equations(tokens: Sequence[Token], label_indices: Sequence[int]) -> list[str]:
    """Return the part of an equation environment that each label names. A label precedes `tokens[label_index]`.

    In an alignment that is the label's row, with the rows that it continues and the unlabelled ones that continue it.
    """
    if not _ALIGNMENT_BEGIN.match(tokens[0].text):
        return [to_source(tokens)] * len(label_indices)
    row_starts = [1]
    depth = 0
    for index in range(1, len(tokens) - 1):
        text = tokens[index].text
        depth += (text == "{" or text.startswith(r"\begin{")) - (text == "}" or text.startswith(r"\end{"))
        if text == r"\\" and depth == 0:
            row_starts.append(index + 1)
    row_ends = [start - 1 for start in row_starts[1:]] + [len(tokens) - 1]
    rows = [to_source(tokens[start:end]) for start, end in zip(row_starts, row_ends, strict=True)]
    label_rows = [bisect_right(row_starts, index) - 1 for index in label_indices]
    labelled_rows = set(label_rows)
    statements = []
    for row in label_rows:
        first = last = row
        while first > max(0, row - _MAX_PRECEDING_ROWS) and _CONTINUATION.match(rows[first]):
            first -= 1
        while last + 1 < len(rows) and last + 1 not in labelled_rows and _CONTINUATION.match(rows[last + 1]):
            last += 1
        body = r" \\ ".join(filter(None, rows[first : last + 1]))
        statements.append(f"{tokens[0].text} {body} {tokens[-1].text}")
    return statements
