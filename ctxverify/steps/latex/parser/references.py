"""Parses references, and titles, which contain only text, references and labels."""

import re
from collections.abc import Callable, Iterable

from ctxverify.steps.latex import dialect
from ctxverify.steps.latex.syntax import Reference, Text
from ctxverify.steps.latex.tokenizer import MalformedArgumentError, Token, TokenStream, to_source

#: How much of the text before a reference is kept: about one clause.
_CONTEXT_TOKENS = 16
_CONTEXT_LENGTH = 120
_OPEN_RANGE = re.compile(r"\\(?:sref|stepref)(?:\{[^{}]*\})+[\s~]*(?:-{1,3}|–|through)[\s~]*$")
#: A reference that has been parsed is one token.
_PARSED_REFERENCE = re.compile(r"(\\[a-zA-Z]*[rR]ef)\{([^{}]*)\}")


def get_preceding_text(text: Text) -> str:
    return "".join(token.text for token in text.tokens[-_CONTEXT_TOKENS:])[-_CONTEXT_LENGTH:]


def ends_in_open_range(preceding_text: str) -> bool:
    """Return whether the text ends with a reference to a step and a dash or "through"."""
    return bool(_OPEN_RANGE.search(preceding_text))


def read_reference(macro: Token, stream: TokenStream, text: Text, read_argument: Callable[[Token], str]) -> bool:
    """If `macro` is a reference, consume its arguments from `stream`, append it to `text` and return True."""
    name = macro.text
    is_starred = ends_range = False
    if name in dialect.LABEL_REFERENCES:
        is_starred = stream.skip_character("*")
        labels = read_argument(macro)
    elif name == r"\hyperref" and stream.peek(1) == ["["]:
        labels = to_source(stream.read_optional_argument() or [])
    elif name in dialect.RANGE_REFERENCES:
        labels = f"{read_argument(macro)},{read_argument(macro)}"
        ends_range = True
    elif (name == r"\uses" or dialect.is_reference_macro(name)) and stream.peek(1) == ["{"]:
        labels = read_argument(macro)
    else:
        return False
    preceding_text = get_preceding_text(text)
    # Only cleveref's commands take a list. A label of \ref may contain a comma.
    for index, label in enumerate([labels] if name in (r"\ref", r"\eqref") else labels.split(",")):
        if label := label.strip():
            is_range_end = ends_range and index == 1
            text.references.append(
                Reference(macro, label, preceding_text, ends_range=is_range_end, is_starred=is_starred)
            )
    if name not in (r"\uses", r"\hyperref"):
        text.tokens.append(Token(f"{name}{{{labels}}}", macro.location))
    return True


def parse_title(tokens: Iterable[Token]) -> tuple[Text, list[str]]:
    """Return the text of tokens whose macros are expanded, and the labels in it."""
    stream = TokenStream(tokens)
    text = Text()
    labels = []

    def read_argument(macro: Token) -> str:
        return to_source(stream.read_argument(macro))

    while stream:
        token = stream.pop()
        try:
            if token.text in dialect.LABEL_MACROS:
                labels.append(read_argument(token))
                continue
            if token.text[0] == "\\" and read_reference(token, stream, text, read_argument):
                continue
        except MalformedArgumentError:
            text.tokens.append(token)
            while stream:
                text.tokens.append(stream.pop())
            break
        if (match := _PARSED_REFERENCE.fullmatch(token.text)) and match[1] not in dialect.STEP_REFERENCES:
            text.references += [Reference(token, label.strip()) for label in match[2].split(",")]
        text.tokens.append(token)
    return text, labels
