"""Splits LaTeX source into tokens, without comments and verbatim blocks."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ctxverify.errors import InputError
from ctxverify.steps.limits import MAX_NESTING
from ctxverify.steps.model import SourceLocation

# A run of text is short because an argument without braces splits one character off it, which copies the run.
_TOKEN = re.compile(
    r"""
    (?P<text>[^\\%{}\[\]\#$\n]{1,200}\n?)
    | (?P<comment>%[^\n]*(?:\n(?![ \t]*\n)[ \t]*)?)
    | \\begin\s*\{(?P<verbatim_block>comment|[BL]?[vV]erbatim\*?|lstlisting|minted|filecontents\*?|CCSXML)\}
    | \\(?:url|href|lstinline)\{(?P<braced_verbatim>[^{}\n]{0,2000})\}
    | \\(?:verb\*?|lstinline)(?P<delimiter>[^\w\s\[{])(?P<delimited_verbatim>[^\n]{0,2000}?)(?P=delimiter)
    | \\[a-zA-Z]+ | \\. | \#[1-9] | \$\$ | .
    """,
    re.VERBOSE | re.DOTALL,
)
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*\n")
_VERBATIM_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


class Token(NamedTuple):
    """A control sequence, a brace, a bracket, `$`, `$$`, a parameter such as `#1`, or a run of text."""

    text: str
    location: SourceLocation


class MalformedArgumentError(InputError):
    """A macro's argument is missing or is never closed."""


def tokenize_source(source: str, file: str) -> list[Token]:
    tokens = []
    position = brace_depth = 0
    location = SourceLocation(file, 1)
    unended_blocks = set()
    while match := _TOKEN.match(source, position):
        text, end, group = match[0], match.end(), match.lastgroup
        if group is None or group == "text":
            tokens.append(Token(text, location))
            if text == "{":
                brace_depth += 1
                if brace_depth > MAX_NESTING:
                    raise location.build_error(f"braces are nested more than {MAX_NESTING} deep")
            elif text == "}" and brace_depth:
                brace_depth -= 1
        elif group == "verbatim_block":
            closing = f"\\end{{{match[group]}}}"
            # A block with no end is in the definition of an environment.
            if closing not in unended_blocks and (closing_index := source.find(closing, end)) >= 0:
                end = closing_index + len(closing)
                text = source[position:end]
            else:
                unended_blocks.add(closing)
        elif group != "comment":
            tokens.append(Token(f"\\texttt{{{match[group].translate(_VERBATIM_ESCAPES)}}}", location))
        if "\n" in text:
            location = SourceLocation(file, location.line + text.count("\n"))
        position = end
    return tokens


def to_source(tokens: Iterable[Token]) -> str:
    """Return the tokens as LaTeX, with one line for each paragraph."""
    pieces = []
    follows_control_word = False
    for text, _ in tokens:
        pieces.append(" " + text if follows_control_word and text[0].isalpha() else text)
        follows_control_word = text[0] == "\\" and text[-1].isalpha()
    paragraphs = (" ".join(paragraph.split()) for paragraph in _PARAGRAPH_BREAK.split("".join(pieces)))
    return "\n\n".join(filter(None, paragraphs))


class TokenStream:
    """A queue of tokens with push-back, and TeX's rules for reading arguments."""

    def __init__(self, tokens: Iterable[Token] = ()) -> None:
        #: The next token is last.
        self._stack = list(tokens)[::-1]

    def __bool__(self) -> bool:
        return bool(self._stack)

    def push(self, tokens: list[Token]) -> None:
        self._stack.extend(reversed(tokens))

    def pop(self) -> Token:
        return self._stack.pop()

    def pop_plain_text(self) -> list[Token]:
        """Remove and return the tokens before the next control sequence or brace."""
        stack = self._stack
        start = len(stack)
        while start and stack[start - 1].text[0] not in "\\{}":
            start -= 1
        tokens = stack[start:]
        del stack[start:]
        tokens.reverse()
        return tokens

    def peek(self, count: int) -> list[str]:
        """Return the text of the next `count` tokens."""
        return [token.text for token in self._stack[: -count - 1 : -1]]

    def peek_after_space(self, count: int) -> list[str]:
        """Discard leading white space, and return the text of the next `count` tokens."""
        while self._stack and self._stack[-1].text.isspace():
            self._stack.pop()
        return self.peek(count)

    def skip_character(self, character: str) -> bool:
        """Discard `character` if it is next, and return whether it was."""
        is_next = any(text.lstrip().startswith(character) for text in self.peek_after_space(1))
        if is_next:
            self._split_character()
        return is_next

    def read_argument(self, macro: Token) -> list[Token]:
        """Return a group without its braces, or else one control sequence or character."""
        match self.peek_after_space(1):
            case [] | ["}"]:
                raise MalformedArgumentError(f"{macro.location}: {macro.text} lacks an argument")
            case ["{"]:
                return self._read_group("}")
            case [text] if text[0] in "\\#":
                return [self.pop()]
        return [self._split_character()]

    def read_optional_argument(self) -> list[Token] | None:
        return self._read_group("]") if self.peek_after_space(1) == ["["] else None

    def _split_character(self) -> Token:
        text, location = self.pop()
        text = text.lstrip()
        if text[1:]:
            self._stack.append(Token(text[1:], location))
        return Token(text[0], location)

    def _read_group(self, closing: str) -> list[Token]:
        """Read from the opening delimiter to `closing`. If the group is never closed, consume nothing and raise."""
        stack = self._stack
        depth = 0
        for index in range(len(stack) - 2, -1, -1):
            text = stack[index].text
            if depth == 0 and text == closing:
                group = stack[-2:index:-1]
                del stack[index:]
                return group
            depth += (text == "{") - (text == "}")
            if depth < 0:
                break
        raise MalformedArgumentError(f"{stack[-1].location}: this {stack[-1].text} is never closed")
