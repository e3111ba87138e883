"""Builds the syntax tree of a paper from its tokens. References are collected here and resolved later."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ctxverify.steps.latex import dialect
from ctxverify.steps.latex.parser import headings, inline, statements, steps, structure
from ctxverify.steps.latex.parser.state import ParserState
from ctxverify.steps.latex.syntax import Paper
from ctxverify.steps.latex.tokenizer import MalformedArgumentError, Token

_HANDLERS: dict[str, Callable[[ParserState, Token], None]] = {
    "{": structure.open_brace,
    "}": structure.close_brace,
    r"\begin": structure.parse_begin,
    r"\end": structure.parse_end,
    r"\[": structure.begin_display_math,
    r"\]": structure.end_display_math,
    r"\proves": statements.parse_proves,
    r"\proof": headings.parse_proof_command,
    **dict.fromkeys(dialect.HEADING_LEVELS, headings.parse_heading),
    **dict.fromkeys(dialect.FONT_COMMANDS | dialect.FONT_DECLARATIONS, headings.parse_font_change),
    **dict.fromkeys(dialect.END_OF_PROOF_MACROS, headings.parse_end_of_proof),
    **dict.fromkeys(dialect.STEP_MACROS, steps.parse_step),
    **dict.fromkeys(dialect.STEP_PROOF_MACROS, steps.begin_step_proof),
    **dict.fromkeys(dialect.STEP_REFERENCES, steps.parse_step_reference),
    **dict.fromkeys(dialect.LABEL_MACROS, inline.parse_label),
}


def parse_paper(main_files: Iterable[Path]) -> Paper:
    state = ParserState()
    for main_file in main_files:
        _parse_file(state, main_file)
    return state.paper


def _parse_file(state: ParserState, main_file: Path) -> None:
    state.start_file(main_file)
    for token in state.input.read_tokens(main_file):
        if token.text[0] not in "\\{}":
            state.text.tokens += (token, *state.input.stream.pop_plain_text())
            continue
        try:
            _HANDLERS.get(token.text, inline.parse_other_macro)(state, token)
        except MalformedArgumentError as error:
            state.input.report_malformed_argument(error)
            state.text.tokens.append(token)
        if not state.environments:  # after \end{document}
            break
    structure.discard_braces(state, 0)
    structure.check_unended(state.environments[1:])
