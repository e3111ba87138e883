"""Parses headings, and the beginning and end of a proof that has no environment."""

import re

from ctxverify.steps.latex import dialect
from ctxverify.steps.latex.environments import Role
from ctxverify.steps.latex.parser.references import parse_title
from ctxverify.steps.latex.parser.state import ParserState
from ctxverify.steps.latex.parser.steps import end_unenclosed_steps
from ctxverify.steps.latex.parser.structure import end_environment
from ctxverify.steps.latex.syntax import (
    EndOfProofMark,
    Heading,
)
from ctxverify.steps.latex.tokenizer import Token

_RUN_IN_PROOF_HEADING = re.compile(r"\s*(?:Sketch of (?:the )?[pP]roof|Proof)\b\s*(?:[.:(}]|of\b|[sS]ketch|$)")
_RUN_IN_RESTATEMENT = re.compile(r"\s*(?:(?:Theorem|Lemma|Proposition|Corollary)[\s~]*\\ref|\\[cC]ref|\\autoref)\b")
_PARAGRAPH_START = re.compile(r"(?:^|\n[ \t]*\n|\\noindent|\\par)[\s{]*$")
_PARAGRAPH_START_TOKENS = 6


def parse_heading(state: ParserState, token: Token) -> None:
    level = dialect.HEADING_LEVELS[token.text]
    if level < dialect.PARAGRAPH_LEVEL:
        end_unenclosed_steps(state)
    if not state.is_in_running_text():
        state.text.tokens.append(token)
    elif token.text == r"\appendix":
        _add_heading(state, token, level, [])
    else:
        state.input.stream.skip_character("*")
        state.input.stream.read_optional_argument()
        has_title = state.input.stream.peek_after_space(1) == ["{"]  # not in \titleformat{\section}
        _add_heading(state, token, level, state.input.stream.read_argument(token) if has_title else [])


def parse_font_change(state: ParserState, token: Token) -> None:
    r"""Read `\textbf{Proof.}`, `{\it Proof of ...}` and `\textbf{Theorem~\ref{a}.}` in running text as headings."""
    stream = state.input.stream
    tokens = state.text.tokens
    is_command = token.text in dialect.FONT_COMMANDS
    is_group = stream.peek(1) == ["{"] if is_command else bool(tokens) and tokens[-1].text == "{"
    if not is_group or not state.is_in_running_text() or not _is_run_in_heading(tokens, "".join(stream.peek(4))):
        tokens.append(token)
        return
    if not is_command:
        state.braces.pop()
        stream.push([tokens.pop()])
    _add_heading(state, token, dialect.PARAGRAPH_LEVEL, stream.read_argument(token))


def _is_run_in_heading(preceding_tokens: list[Token], following_text: str) -> bool:
    title = following_text.removeprefix("{")
    if _RUN_IN_PROOF_HEADING.match(title):
        return True
    if not _RUN_IN_RESTATEMENT.match(title):
        return False
    # In a sentence, a bold reference is not a heading.
    preceding_text = "".join(token.text for token in preceding_tokens[-_PARAGRAPH_START_TOKENS:])
    return bool(_PARAGRAPH_START.search(preceding_text))


def parse_proof_command(state: ParserState, token: Token) -> None:
    if not state.is_in_running_text():
        state.text.tokens.append(token)
        return
    stream = state.input.stream
    title = stream.read_argument(token) if stream.peek(1) == ["{"] else stream.read_optional_argument()
    _add_heading(state, token, dialect.PARAGRAPH_LEVEL, title or [Token("Proof", token.location)])


def parse_end_of_proof(state: ParserState, token: Token) -> None:
    if token.text == r"\endproof" and state.environments[-1].name == "proof":
        end_environment(state, token, "proof")
        return
    stream = state.input.stream
    is_command = token.text in (r"\qed", r"\endproof")
    # A symbol counts only as a formula of its own, as in `\hfill$\square$`.
    preceding = [text for text, _ in state.text.tokens[-2:] if text != r"\hfill"]
    is_lone_symbol = preceding[-1:] == ["$"] and stream.peek(1) == ["$"]
    state.text.tokens.append(token)
    if state.is_in_running_text() and state.environments[-1].role is Role.PLAIN and (is_command or is_lone_symbol):
        if is_lone_symbol:
            state.text.tokens.append(stream.pop())
        state.top_level_blocks.append(EndOfProofMark())
        state.start_running_text()


def _add_heading(state: ParserState, token: Token, level: int, title_tokens: list[Token]) -> None:
    title, labels = parse_title(state.input.expand_tokens(title_tokens))
    for label in labels:
        state.paper.labels.setdefault(label, None)
    state.top_level_blocks.append(Heading(token.location, level, title))
    state.start_running_text()
