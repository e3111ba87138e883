"""Parses the beginning of a statement or a proof: its title, its label and its other arguments."""

import re

from ctxverify.steps.latex.environments import STATEMENT_ROLES, EnvironmentType, Role
from ctxverify.steps.latex.parser.references import parse_title
from ctxverify.steps.latex.parser.state import ParserState
from ctxverify.steps.latex.preprocessor import check_name_length
from ctxverify.steps.latex.syntax import (
    Proof,
    Statement,
)
from ctxverify.steps.latex.tokenizer import MalformedArgumentError, Token, to_source

_THMTOOLS_OPTION = re.compile(r"(?:^|,)\s*(name|note|label|restate)\s*=\s*(\{[^{}]*\}|[^,]*)")


def begin_statement(state: ParserState, token: Token, name: str, environment_type: EnvironmentType) -> None:
    title_tokens, begin_code = _read_title(state, token, name)
    statement = Statement(token.location, name.rstrip("*"), environment_type.role, environment_type.printed_name)
    labels = []
    if statement.environment == "restatable":
        _read_restatable_arguments(state, token, statement)
    elif environment_type.label_prefix is not None:  # tcolorbox: \begin{theorem}{title}{label}
        title_tokens = state.input.expand_tokens(state.input.stream.read_argument(token))
        if not name.endswith("*") and (suffix := state.input.read_name(token)):
            labels.append(":".join(filter(None, (environment_type.label_prefix, suffix))))
    elif environment_type.restated_label:
        title_tokens = [_build_reference(environment_type.restated_label, token)]
    elif name.startswith("rep") and not begin_code and state.input.stream.peek_after_space(1) == ["{"]:
        # The \newreptheorem idiom: \begin{reptheorem}{label}.
        title_tokens = [_build_reference(state.input.read_name(token), token)]
    elif options := _parse_thmtools_options(title_tokens):
        if "label" in options:
            labels.append(options["label"])
        if "restate" in options:
            state.restatable_macros["\\" + options["restate"]] = statement
        title = options.get("name") or options.get("note")
        title_tokens = [Token(title, token.location)] if title else []
    statement.title, title_labels = parse_title(title_tokens)
    begin_text, begin_code_labels = parse_title(begin_code)
    if begin_text.references and not statement.title.references:  # the argument is the label that it restates
        statement.title, _ = parse_title([_build_reference(begin_text.references[0].label, token)])
    for label in labels + title_labels + begin_code_labels:
        statement.label = statement.label or check_name_length(label, token.location)
        state.paper.labels.setdefault(label, statement)
    state.add_block(statement)
    state.paper.nodes.append(statement)
    state.push_environment(name, token.location, statement.role).node = statement
    state.text = statement.body


def _read_restatable_arguments(state: ParserState, token: Token, statement: Statement) -> None:
    r"""Read the two arguments of `\begin{restatable}{environment}{macro}`."""
    statement.environment = statement.printed_name = state.input.read_name(token)
    wrapped_type = state.input.environments.classify_name(statement.environment)
    if wrapped_type and wrapped_type.role in STATEMENT_ROLES:
        statement.role = wrapped_type.role
        statement.printed_name = wrapped_type.printed_name
    state.restatable_macros["\\" + state.input.read_name(token).lstrip("\\")] = statement


def _parse_thmtools_options(title_tokens: list[Token]) -> dict[str, str]:
    """Parse a title such as `[name=Union bound, label=lem:union]`. Return nothing for an ordinary title."""
    return {key: value.strip("{} ") for key, value in _THMTOOLS_OPTION.findall(to_source(title_tokens))}


def _build_reference(label: str, token: Token) -> Token:
    return Token(f"\\ref{{{label}}}", token.location)


def begin_proof(state: ParserState, token: Token, name: str) -> None:
    title_tokens, begin_code = _read_title(state, token, name)
    if state.step:
        state.push_environment(name, token.location, Role.PROOF)
        state.text = state.step.proof
        return
    proof = Proof(token.location, title=parse_title(title_tokens)[0])
    if not proof.title.references:
        # \renewcommand{\proofname}{Proof of \ref{...}} is local to a group, so it applies to one proof.
        proof_name = state.input.expand_tokens([Token(r"\proofname", token.location)])
        state.paper.macros.expandable.pop(r"\proofname", None)
        titles = (parse_title(tokens)[0] for tokens in (begin_code, proof_name))
        proof.title = next((title for title in titles if title.references), proof.title)
    state.add_block(proof)
    state.push_environment(name, token.location, Role.PROOF).node = proof
    state.text = proof.body


def parse_proves(state: ParserState, token: Token) -> None:
    if isinstance(proof := state.get_container(), Proof) and state.input.stream.peek(1) == ["{"]:
        proof.proved_labels += [label.strip() for label in state.input.read_argument_source(token).split(",")]
    else:
        state.text.tokens.append(token)


def _read_title(state: ParserState, token: Token, name: str) -> tuple[list[Token], list[Token]]:
    """Read the arguments of a statement or proof. Return its title, and its expanded begin code, if it has any."""
    stream = state.input.stream
    try:
        begin_code = state.paper.macros.environments.get(name)
        if begin_code is None or begin_code.arity == 0:
            return state.input.expand_tokens(stream.read_optional_argument() or []), []
        arguments = begin_code.read_arguments(token, stream)
        title = [part for argument in arguments.values() for part in (*argument, Token(" ", token.location))]
        if begin_code.default is None:
            title += stream.read_optional_argument() or []
        return state.input.expand_tokens(title), state.input.expand_arguments(begin_code, token, arguments)
    except MalformedArgumentError as error:
        state.input.report_malformed_argument(error)
        return [], []
