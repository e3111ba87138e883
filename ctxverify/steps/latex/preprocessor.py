"""Turns a paper into one stream of tokens: includes its files, expands its macros and evaluates its conditionals."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ctxverify.errors import InputError, quote_value
from ctxverify.steps import limits
from ctxverify.steps.latex import dialect
from ctxverify.steps.latex.conditionals import Conditionals
from ctxverify.steps.latex.environments import EnvironmentTable
from ctxverify.steps.latex.files import find_file, is_auxiliary_file, read_source
from ctxverify.steps.latex.macros import DEFINERS, Macro, MacroTable
from ctxverify.steps.latex.tokenizer import MalformedArgumentError, Token, TokenStream, to_source, tokenize_source
from ctxverify.steps.model import SourceLocation

_PACKAGE_SUFFIXES = {r"\usepackage": ".sty", r"\RequirePackage": ".sty", r"\documentclass": ".cls"}
_END_OF_INPUT = re.compile(r"^\\endinput\b", re.MULTILINE)


@dataclass(frozen=True)
class _IncludedFile:
    #: The real paths of the files that led to it, with itself last.
    chain: tuple[str, ...]
    #: The directory of the innermost \import, or else that of the main file.
    import_directory: Path


class Preprocessor:
    """`can_omit_file` returns whether a file included at the current position cannot contain a unit."""

    def __init__(self, warnings: list[str], can_omit_file: Callable[[], bool]) -> None:
        self.stream = TokenStream()
        self.macros = MacroTable()
        self.environments = EnvironmentTable(self.macros)
        self.has_document_class = False
        self._warnings = warnings
        self._can_omit_file = can_omit_file
        self._conditionals = Conditionals(warnings)
        self._main_directory = Path()
        self._included_files: dict[str, _IncludedFile] = {}
        self._real_paths: set[str] = set()
        self._inclusion_count = 0
        self._character_count = 0
        self._malformed_argument_count = 0
        self._expansion_budget = limits.MAX_EXPANSION
        self._handlers: dict[str, Callable[[Token], None]] = {}
        self._handlers[r"\IfFileExists"] = self._select_file_branch
        self._handlers |= dict.fromkeys(DEFINERS, lambda token: self.macros.read_definition(token, self.stream))
        self._handlers |= dict.fromkeys(dialect.INCLUDE_MACROS, self._include_file)
        self._handlers |= dict.fromkeys(dialect.IMPORT_MACROS, self._import_file)
        self._handlers |= dict.fromkeys(_PACKAGE_SUFFIXES, lambda token: self._load_packages(token, self.stream))
        self._handlers |= dict.fromkeys(
            dialect.THEOREM_DECLARATIONS, lambda token: self.environments.read_declaration(token, self.stream)
        )

    def read_tokens(self, main_file: Path) -> Iterator[Token]:
        self._main_directory = main_file.parent
        self._conditionals = Conditionals(self._warnings)
        stream = self.stream = TokenStream(self._load_file(main_file, _IncludedFile((), main_file.parent)))
        expandable = self.macros.expandable
        while stream:
            token = stream.pop()
            if token.text[0] == "\\":
                try:
                    if macro := expandable.get(token.text):
                        stream.push(self.expand_macro(macro, token, stream))
                        continue
                    if handler := self._handlers.get(token.text):
                        handler(token)
                        continue
                    if self._conditionals.process_token(token, stream):
                        continue
                except MalformedArgumentError as error:
                    self.report_malformed_argument(error)
            yield token

    def report_malformed_argument(self, error: MalformedArgumentError) -> None:
        """Record the error as a warning: the macro stays unexpanded, and its text is still read."""
        self._malformed_argument_count += 1
        if self._malformed_argument_count > limits.MAX_MALFORMED_ARGUMENTS:
            raise InputError(f"{error}; more than {limits.MAX_MALFORMED_ARGUMENTS} arguments are malformed")
        self._warnings.append(str(error))

    def expand_macro(self, macro: Macro, call: Token, stream: TokenStream) -> list[Token]:
        """Read the macro's arguments from `stream`, and return its expansion by one level."""
        return self._substitute_arguments(macro, call, macro.read_arguments(call, stream))

    def expand_arguments(self, macro: Macro, call: Token, arguments: dict[str, list[Token]]) -> list[Token]:
        """Return the full expansion of a macro whose arguments have been read."""
        return self.expand_tokens(self._substitute_arguments(macro, call, arguments))

    def _substitute_arguments(self, macro: Macro, call: Token, arguments: dict[str, list[Token]]) -> list[Token]:
        self._count_characters(len(call.text) + macro.compute_expansion_size(arguments), call.location, is_new=False)
        return macro.expand(call, arguments)

    def expand_tokens(self, tokens: list[Token]) -> list[Token]:
        """Return `tokens` with every simple macro expanded."""
        stream = TokenStream(tokens)
        expanded = []
        while stream:
            token = stream.pop()
            if macro := self.macros.expandable.get(token.text):
                with suppress(MalformedArgumentError):
                    stream.push(self.expand_macro(macro, token, stream))
                    continue
            expanded.append(token)
        return expanded

    def read_argument_source(self, macro: Token) -> str:
        return to_source(self.expand_tokens(self.stream.read_argument(macro)))

    def read_name(self, macro: Token) -> str:
        """Read an argument that is a label, or the name of a file or an environment."""
        return check_name_length(self.read_argument_source(macro), macro.location)

    def _count_characters(self, count: int, location: SourceLocation | Path, *, is_new: bool) -> None:
        """Bound the total work by a multiple of the size of the files. `is_new` is false for an expansion."""
        self._character_count += count
        self._expansion_budget += limits.MAX_EXPANSION_RATIO * count if is_new else -count
        if self._expansion_budget < 0:
            raise InputError(
                f"{location}: macros and repeated files expand past the limit of {limits.MAX_EXPANSION:,} characters"
                f" plus {limits.MAX_EXPANSION_RATIO} times the paper's size; is a macro defined in terms of itself?"
            )
        if self._character_count > limits.MAX_CHARACTERS:
            limit = f"{limits.MAX_CHARACTERS:,} characters"
            raise InputError(f"{location}: with its files and macros the paper passes the limit of {limit}")

    def _load_file(self, path: Path, parent: _IncludedFile) -> list[Token]:
        real_path = os.path.realpath(path)
        self._inclusion_count += 1
        if real_path in parent.chain:
            raise InputError(f"{path} includes itself")
        if len(parent.chain) >= limits.MAX_FILE_DEPTH:
            raise InputError(f"files are included more than {limits.MAX_FILE_DEPTH} deep")
        if self._inclusion_count > limits.MAX_FILES:
            raise InputError(f"more than {limits.MAX_FILES:,} files are included")
        source = read_source(path)
        self._count_characters(len(source), path, is_new=real_path not in self._real_paths)
        self._real_paths.add(real_path)
        self._included_files[str(path)] = _IncludedFile((*parent.chain, real_path), parent.import_directory)
        if (index := source.find("\ufffd")) >= 0 and path.suffix not in _PACKAGE_SUFFIXES.values():
            line = source.count("\n", 0, index) + 1
            self._warnings.append(f"{path}:{line}: not UTF-8; each invalid byte is read as \ufffd")
        return tokenize_source(_END_OF_INPUT.split(source, maxsplit=1)[0], str(path))

    def _include_file(self, macro: Token) -> None:
        parent = self._included_files[macro.location.file]
        self._push_file(macro, self._read_file_name(macro), self._get_search_path(macro), parent)

    def _get_search_path(self, macro: Token) -> list[Path]:
        """LaTeX searches beside the main file, and the subfiles package also beside the including file."""
        import_directory = self._included_files[macro.location.file].import_directory
        return [import_directory, self._main_directory, Path(macro.location.file).parent]

    def _select_file_branch(self, macro: Token) -> None:
        path = find_file(self.read_name(macro), self._get_search_path(macro))
        if_exists, if_missing = self.stream.read_argument(macro), self.stream.read_argument(macro)
        self.stream.push(if_exists if path else if_missing)

    def _import_file(self, macro: Token) -> None:
        parent = self._included_files[macro.location.file]
        self.stream.skip_character("*")
        base_directory = parent.import_directory if macro.text.startswith(r"\sub") else self._main_directory
        directory = base_directory / self.read_name(macro)
        self._push_file(macro, self.read_name(macro), [directory], _IncludedFile(parent.chain, directory))

    def _push_file(self, macro: Token, name: str, directories: list[Path], parent: _IncludedFile) -> None:
        if path := find_file(name, directories):
            try:
                self.stream.push(self._load_file(path, parent))
            except InputError as error:
                raise macro.location.build_error(str(error)) from None
        elif macro.text != r"\InputIfFileExists":
            message = f"{macro.text} names {quote_value(name, 100)}, and there is no such file"
            if self._conditionals.is_branch_certain and not is_auxiliary_file(name) and not self._can_omit_file():
                raise macro.location.build_error(message)
            self._warnings.append(f"{macro.location}: {message}")

    def _read_file_name(self, macro: Token) -> str:
        if self.stream.peek_after_space(1) in ([], ["{"]):
            return self.read_name(macro).strip('"')
        # Plain TeX's syntax, in which a space ends the name.
        text, location = self.stream.pop()
        name, *remainder = text.split(maxsplit=1)
        self.stream.push([Token(text, location) for text in remainder])
        return name.strip('"')

    def _load_packages(self, macro: Token, stream: TokenStream) -> None:
        """Read the definitions in each named package or class that is beside the paper."""
        self.has_document_class |= macro.text == r"\documentclass"
        stream.read_optional_argument()
        for name in to_source(self.expand_tokens(stream.read_argument(macro))).split(","):
            path = self._main_directory / (name.strip() + _PACKAGE_SUFFIXES[macro.text])
            if str(path) not in self._included_files and os.path.isfile(path):
                # A package is an arbitrary TeX program and has no units. What cannot be parsed stays unexpanded.
                with suppress(InputError):
                    tokens = self._load_file(path, self._included_files[macro.location.file])
                    self._read_package(TokenStream(tokens), is_class=path.suffix == ".cls")

    def _read_package(self, stream: TokenStream, *, is_class: bool) -> None:
        # The macros of a class are about layout, and redefine much of LaTeX: only its theorems are of use.
        macros = MacroTable() if is_class else self.macros
        while stream:
            token = stream.pop()
            try:
                if token.text in DEFINERS:
                    macros.read_definition(token, stream)
                elif token.text in dialect.THEOREM_DECLARATIONS:
                    self.environments.read_declaration(token, stream)
                elif token.text in _PACKAGE_SUFFIXES:
                    self._load_packages(token, stream)
            except MalformedArgumentError:
                self._malformed_argument_count += 1
                if self._malformed_argument_count > limits.MAX_MALFORMED_ARGUMENTS // 2:
                    raise


def check_name_length(name: str, location: SourceLocation) -> str:
    if len(name) > limits.MAX_NAME_LENGTH:
        limit = f"{limits.MAX_NAME_LENGTH} characters"
        raise location.build_error(f"the name {quote_value(name)} is longer than the limit of {limit}")
    return name
