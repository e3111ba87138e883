"""Parses labels, references and the other macros inside a text."""

from itertools import takewhile

from ctxverify.steps.latex.environments import FLOAT_NAME, LIST_NAME, Role
from ctxverify.steps.latex.parser.references import read_reference
from ctxverify.steps.latex.parser.state import OpenEnvironment, ParserState
from ctxverify.steps.latex.syntax import Equation, Restatement, Statement
from ctxverify.steps.latex.tokenizer import Token


def parse_label(state: ParserState, token: Token) -> None:
    state.input.stream.read_optional_argument()
    label = state.input.read_name(token)
    for environment in reversed(state.environments):
        if environment.role is Role.EQUATION and environment.outer_text is state.text:
            _add_equation(state, Equation(label, token.location, state.text), environment)
            return
    if state.is_in_running_text() and LIST_NAME.fullmatch(state.environments[-1].name):
        _add_list_label(state, label, state.environments[-1])
        return
    container = state.get_container()
    # A label in a list or a figure inside a statement names that item, though a reference to it uses the statement.
    if isinstance(container, Statement) and not state.step and not _is_in_list_or_float(state):
        container.label = container.label or label
    state.paper.labels.setdefault(label, state.step or container)


def _is_in_list_or_float(state: ParserState) -> bool:
    """Return whether such an environment is open inside the innermost statement or proof."""
    environments = takewhile(lambda environment: environment.node is None, reversed(state.environments))
    return any(LIST_NAME.fullmatch(entry.name) or FLOAT_NAME.fullmatch(entry.name) for entry in environments)


def _add_list_label(state: ParserState, label: str, environment: OpenEnvironment) -> None:
    """Make the list a target of references, since papers often state their assumptions as labelled items."""
    if environment.labelled_list is None:
        environment.labelled_list = Statement(environment.location, environment.name, Role.CONTEXT, "list")
        state.paper.nodes.append(environment.labelled_list)
    state.paper.labels.setdefault(label, environment.labelled_list)


def _add_equation(state: ParserState, equation: Equation, environment: OpenEnvironment) -> None:
    environment.equations.append((equation, len(state.text.tokens)))
    state.text.equations.append(equation)
    state.paper.nodes.append(equation)
    state.paper.labels.setdefault(equation.label, equation)


def parse_other_macro(state: ParserState, token: Token) -> None:
    if token.text in state.restatable_macros and not state.step:
        state.input.stream.skip_character("*")
        is_in_running_text = state.is_in_running_text()
        state.add_block(Restatement(state.restatable_macros[token.text]))
        if is_in_running_text:
            state.start_running_text()
    elif not read_reference(token, state.input.stream, state.text, state.input.read_argument_source):
        state.text.tokens.append(token)
