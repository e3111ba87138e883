r"""Evaluates \iffalse, \iftrue and the flags that \newif declares. Both branches of any other conditional are read."""

import re

from ctxverify.steps.latex.tokenizer import Token, TokenStream

# \iff is a symbol. The conditionals of ifthen and etoolbox take arguments, and have no \fi.
_CONDITIONAL = re.compile(
    r"\\if(?!f$|thenelse$|toggle$|bool(expr)?$|(un)?def(empty)?$|cs(un)?def$|str[a-z]+$|blank$|num(equal|comp)$)[a-zA-Z]*"
)
_MAY_CONTAIN_UNIT = re.compile(
    r"\\(?:step|input|include|(?:sub)?import)\b|\\begin\{(?:th|lem|pro[po]|cor|claim|fact|restat)"
)


class Conditionals:
    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        #: The value of each flag, by its conditional. None if it was set in a branch that may not be taken.
        self._values: dict[str, bool | None] = {r"\iftrue": True, r"\iffalse": False}
        #: The conditional and value that each macro such as \fulltrue sets.
        self._setters: dict[str, tuple[str, bool]] = {}
        #: For each open conditional, whether its value is known.
        self._is_known_stack: list[bool] = []

    @property
    def is_branch_certain(self) -> bool:
        """Whether LaTeX certainly reads the current position."""
        return all(self._is_known_stack)

    def process_token(self, token: Token, stream: TokenStream) -> bool:
        """Evaluate `token` if it is part of a conditional. Return whether it was consumed."""
        name = token.text
        if name in self._setters:
            conditional, value = self._setters[name]
            self._values[conditional] = value if self.is_branch_certain else None
            return True
        if name.startswith(r"\if"):
            return self._open_conditional(token, stream)
        if name == r"\newif":
            self._declare_flag(stream.read_argument(token))
            return True
        if name == r"\fi" and self._is_known_stack:
            return self._is_known_stack.pop()
        if name == r"\else" and self._is_known_stack[-1:] == [True]:
            self._skip_branch(token, stream)
            self._is_known_stack.pop()
            return True
        return False

    def _declare_flag(self, argument: list[Token]) -> None:
        if len(argument) == 1 and argument[0].text.startswith(r"\if") and argument[0].text != r"\if":
            conditional = argument[0].text
            stem = "\\" + conditional.removeprefix(r"\if")
            self._values[conditional] = False
            self._setters |= {f"{stem}true": (conditional, True), f"{stem}false": (conditional, False)}

    def _open_conditional(self, token: Token, stream: TokenStream) -> bool:
        value = self._values.get(token.text)
        if token.text == r"\if" and [text.strip() for text in stream.peek(1)] == ["0"]:  # an idiom for \iffalse
            value = False
        if value is None:
            if _CONDITIONAL.fullmatch(token.text):
                self._is_known_stack.append(False)
            return False
        if value or self._skip_branch(token, stream) == r"\else":
            self._is_known_stack.append(True)
        return True

    def _skip_branch(self, opening: Token, stream: TokenStream) -> str:
        r"""Discard tokens through the matching \else or \fi, and return which it was."""
        skipped = []
        depth = 1
        while stream:
            text = stream.pop().text
            skipped.append(text)
            if text == r"\newif":
                stream.read_argument(opening)
            depth += bool(_CONDITIONAL.fullmatch(text)) - (text == r"\fi")
            if depth == 0 or (depth == 1 and text == r"\else"):
                # \iffalse is a comment, but a flag often selects a short version that omits the proofs.
                if opening.text not in (r"\iffalse", r"\if") and _MAY_CONTAIN_UNIT.search("".join(skipped)):
                    message = f"the branch after {opening.text} is not typeset, so its theorems and files are not read"
                    self._warnings.append(f"{opening.location}: {message}")
                return text
        raise opening.location.build_error(rf"this {opening.text} has no \fi")
