"""A paper's own macros and environments: parses their definitions, and expands the simple ones."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ctxverify.steps.latex import dialect
from ctxverify.steps.latex.tokenizer import MalformedArgumentError, Token, TokenStream, to_source

_XPARSE_VERBS = ("New", "Renew", "Provide", "Declare")
_LATEX_DEFINERS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand", r"\newrobustcmd"}
_TEX_DEFINERS = {r"\def", r"\gdef", r"\edef", r"\xdef"}
_XPARSE_DEFINERS = {rf"\{verb}DocumentCommand" for verb in _XPARSE_VERBS}
_XPARSE_ENVIRONMENT_DEFINERS = {rf"\{verb}DocumentEnvironment" for verb in _XPARSE_VERBS}
_ENVIRONMENT_DEFINERS = {r"\newenvironment", r"\renewenvironment", r"\NewEnviron", *_XPARSE_ENVIRONMENT_DEFINERS}
DEFINERS = {r"\let", r"\DeclareMathOperator", r"\DeclarePairedDelimiter", r"\DeclarePairedDelimiterX"}
#: Their definitions are recorded for staleness, and are not expanded.
_OPAQUE_DEFINERS = {r"\newcommandx", r"\renewcommandx", r"\pgfmathsetmacro", r"\pgfmathtruncatemacro"}
DEFINERS |= _OPAQUE_DEFINERS | _LATEX_DEFINERS | _TEX_DEFINERS | _XPARSE_DEFINERS | _ENVIRONMENT_DEFINERS

# A body with one of these is a TeX program, which substitution would evaluate wrongly.
_PROGRAMMING_TOKEN = re.compile(
    r"\\(if(?!f$).*|If.*|csname|expandafter|futurelet|the|mathchoice|mathpalette|@)|@.*", re.DOTALL
)
#: An optional argument, then mandatory ones. Optional arguments after those are left in the text.
_XPARSE_SIGNATURE = re.compile(r"(o|O\{[^{}]*\})?(m{0,8})(?:o|O\{[^{}]*\})*")
_PARAMETER = re.compile("#[1-9]")
_CONTROL_WORD = re.compile(r"\\\w+")
_CONTROL_SEQUENCE = re.compile(r"\\begin\{[^{}]*\}|\\[a-zA-Z]+|\\@")


@dataclass(frozen=True)
class Macro:
    #: The text of each token.
    body: list[str]
    arity: int = 0
    #: The value of the first argument, if that argument is optional.
    default: list[Token] | None = None
    accepts_star: bool = False

    def read_arguments(self, call: Token, stream: TokenStream) -> dict[str, list[Token]]:
        """Return the arguments by parameter. If one is malformed, push back the others and raise."""
        arguments = []
        if self.accepts_star and not stream.skip_character("*"):
            stream.read_optional_argument()
        if self.default is not None:
            optional_argument = stream.read_optional_argument()
            arguments.append(self.default if optional_argument is None else optional_argument)
        try:
            while len(arguments) < self.arity:
                arguments.append(stream.read_argument(call))
        except MalformedArgumentError:
            for argument in reversed(arguments):
                stream.push([Token("{", call.location), *argument, Token("}", call.location)])
            raise
        return {f"#{number}": argument for number, argument in enumerate(arguments, 1)}

    def compute_expansion_size(self, arguments: dict[str, list[Token]]) -> int:
        """Return the number of characters in the expansion, without building it. An empty argument counts as one."""
        sizes = {name: 1 + sum(len(token.text) for token in argument) for name, argument in arguments.items()}
        return sum(sizes.get(text, len(text)) for text in self.body)

    def expand(self, call: Token, arguments: dict[str, list[Token]]) -> list[Token]:
        tokens = []
        for text in self.body:
            if text in arguments:
                tokens += arguments[text]
            else:
                tokens.append(Token(text, call.location))
        return tokens


class MacroTable:
    def __init__(self) -> None:
        #: The macros that the preprocessor expands.
        self.expandable = {name: Macro([], arity) for name, arity in dialect.INVISIBLE_MACROS.items()}
        #: The paper's simple definitions of reserved names. The parser expands one where it has no structural meaning.
        self.shadowed: dict[str, Macro] = {}
        #: The begin code of each environment, by name.
        self.environments: dict[str, Macro] = {}
        #: The source of every definition, by control word or by `\begin{name}`.
        self._sources: dict[str, list[str]] = defaultdict(list)

    def read_definition(self, definer: Token, stream: TokenStream) -> None:
        """Consume one definition from `stream`, and record it."""
        is_starred = stream.skip_character("*")
        name = to_source(stream.read_argument(definer))
        # The tokenizer splits an internal name such as \a@b at the @. Its definition is recorded under the prefix.
        is_internal = stream.skip_character("@") or name == r"\@"
        reader = _DefinitionReader(definer, stream)
        if definer.text in _ENVIRONMENT_DEFINERS:
            if begin_code := reader.read_environment():
                self.environments[name] = begin_code
            self._sources[f"\\begin{{{name}}}"].append(reader.source)
            return
        macro = reader.read_alias(self.expandable) if definer.text == r"\let" else reader.read_macro(is_starred)
        if definer.text == r"\providecommand" and name in self.expandable:
            return
        if macro and any(text == name or text in DEFINERS or _PROGRAMMING_TOKEN.fullmatch(text) for text in macro.body):
            macro = None
        is_reserved = name in dialect.RESERVED
        if name in dialect.RESERVED_ARITIES:
            is_reserved = macro is None or macro.arity == dialect.RESERVED_ARITIES[name]
        if not is_reserved:
            self._sources[name].append(reader.source)
        if not is_internal and _CONTROL_WORD.fullmatch(name):
            self.expandable.pop(name, None)
            if macro:
                (self.shadowed if is_reserved else self.expandable)[name] = macro

    def find_defined_names(self, source: str) -> set[str]:
        """Return the macros and environments in `source` that the paper defines."""
        return {name for name in _CONTROL_SEQUENCE.findall(source) if name in self._sources}

    def get_defined_names(self) -> list[str]:
        return list(self._sources)

    def get_definitions(self, name: str) -> list[str]:
        return self._sources[name]


class _DefinitionReader:
    """Reads what follows the name in one definition. A method returns None if the definition is not simple."""

    def __init__(self, definer: Token, stream: TokenStream) -> None:
        self._definer = definer
        self._stream = stream
        self._source_parts = [definer.text]

    @property
    def source(self) -> str:
        return " ".join(self._source_parts)

    def read_alias(self, macros: dict[str, Macro]) -> Macro | None:
        self._stream.skip_character("=")
        if not any(text[0] == "\\" for text in self._stream.peek_after_space(1)):
            return None
        [target] = self._record([self._stream.pop()])
        # An alias of anything but the paper's own macro would change when its target is redefined.
        return macros.get(target)

    def read_macro(self, is_starred: bool) -> Macro | None:
        definer = self._definer.text
        if definer == r"\DeclareMathOperator":
            return Macro([r"\operatorname", *["*"] * is_starred, "{", *self._read_group(), "}"])
        if definer == r"\DeclarePairedDelimiter":
            left, right = self._read_group(), self._read_group()
            return Macro([r"\left", *left, " ", "#1", r"\right", *right, " "], arity=1, accepts_star=True)
        if definer == r"\DeclarePairedDelimiterX":
            self._stream.read_optional_argument()
            for _ in ("left", "right", "body"):
                self._read_group()
            return None
        if definer in _TEX_DEFINERS:
            parameters = []
            while self._stream.peek_after_space(1) not in ([], ["{"]):
                parameters += self._record([self._stream.pop()])
            macro = Macro(self._read_group(), len(parameters))
            return macro if all(map(_PARAMETER.fullmatch, parameters)) else None
        if definer in _XPARSE_DEFINERS:
            self._read_xparse_macro()
            return None
        if definer in _OPAQUE_DEFINERS:
            self._read_latex_macro()
            return None
        return self._read_latex_macro()

    def read_environment(self) -> Macro | None:
        is_xparse = self._definer.text in _XPARSE_ENVIRONMENT_DEFINERS
        begin_code = self._read_xparse_macro() if is_xparse else self._read_latex_macro()
        if self._definer.text != r"\NewEnviron":
            self._read_group()
        return begin_code

    def _read_latex_macro(self) -> Macro | None:
        arity = to_source(self._stream.read_optional_argument() or []) or "0"
        default = self._stream.read_optional_argument()
        self._record(default or [])
        body = self._read_group()
        return Macro(body, int(arity), default) if re.fullmatch("[0-9]", arity) else None

    def _read_xparse_macro(self) -> Macro | None:
        signature = "".join("".join(self._read_group()).split())
        body = self._read_group()
        if match := _XPARSE_SIGNATURE.fullmatch(signature):
            return Macro(body, bool(match[1]) + len(match[2]), [] if match[1] else None)
        return None

    def _read_group(self) -> list[str]:
        return self._record(self._stream.read_argument(self._definer))

    def _record(self, tokens: list[Token]) -> list[str]:
        self._source_parts.append(f"{{{to_source(tokens)}}}")
        return [token.text for token in tokens]
