"""Parses the steps of a structured proof, in the numbered dialect and in pf2."""

import re

from ctxverify.errors import quote_value
from ctxverify.steps import limits
from ctxverify.steps.latex.environments import Role
from ctxverify.steps.latex.formulas import ends_in_formula
from ctxverify.steps.latex.parser.inline import parse_other_macro
from ctxverify.steps.latex.parser.references import ends_in_open_range, get_preceding_text
from ctxverify.steps.latex.parser.state import OpenBrace, OpenEnvironment, ParserState
from ctxverify.steps.latex.syntax import (
    Proof,
    Reference,
    StepNode,
    Text,
)
from ctxverify.steps.latex.tokenizer import Token
from ctxverify.steps.model import SourceLocation

_STEP_NUMBER = re.compile("[0-9]{1,6}")


def parse_step(state: ParserState, token: Token) -> None:
    if not state.step and _is_in_formula(state):  # such as a reduction relation
        _expand_shadowed_macro(state, token)
        return
    label = _read_step_number(state)
    if label is None and token.text in (r"\step", r"\nostep"):
        label = state.input.read_name(token)
    elif label is not None and (number := _read_step_number(state)) is not None:
        add_step(state, token, f"{int(label)}.{int(number)}", level=int(label), number=int(number))
        return
    step = add_step(state, token, label)
    if token.text != r"\step":
        state.text = step.proof
    elif state.input.stream.peek_after_space(1) == ["{"]:
        state.braces.append(OpenBrace(state.input.stream.pop().location, len(state.environments), step))


def begin_step_proof(state: ParserState, token: Token) -> None:
    if state.step:
        state.text = state.step.proof
    else:
        _expand_shadowed_macro(state, token)


def parse_step_reference(state: ParserState, token: Token) -> None:
    if not state.step:
        state.text.tokens.append(token)
        return
    if token.text != r"\sref":
        arguments = [state.input.read_name(token)]
    elif level := _read_step_number(state):
        arguments = [level, state.input.read_name(token)]
    else:  # many document classes have an \sref of their own, for sections
        parse_other_macro(state, token)
        return
    label = ".".join(arguments)
    preceding_text = get_preceding_text(state.text)
    reference = Reference(token, label, preceding_text, is_scoped=True, ends_range=ends_in_open_range(preceding_text))
    reference.visible_step = state.step.find_visible_step(label)
    state.text.references.append(reference)
    state.text.tokens.append(Token(token.text + "".join(f"{{{text}}}" for text in arguments), token.location))


def add_step(
    state: ParserState, token: Token, label: str | None, level: int | None = None, number: int = 0
) -> StepNode:
    """Add a step with the given `level` and `number`, or else with those of its position."""
    state.step_count += 1
    if state.step_count > limits.MAX_STEPS:
        raise token.location.build_error(f"more than {limits.MAX_STEPS:,} steps")
    environment = state.environments[-1]
    previous = environment.last_step or environment.outer_step
    proof = previous.enclosing_proof if previous else _get_or_create_proof(state, token)
    if not environment.last_step:
        _move_introduction(environment, environment.outer_step.proof if environment.outer_step else proof.body)
    if level is None:
        parent = environment.last_step.parent if environment.last_step else environment.outer_step
        scope = parent or proof
        level, number = parent.level + 1 if parent else 1, len(scope.children) + 1
        if label is not None and (other := scope.children_by_label.get(label)):
            state.add_warning(token.location, f"the step at {other.location} has the label {quote_value(label)} too")
    else:
        parent = _find_parent_step(level, previous, token.location)
        scope = parent or proof
    step = StepNode(
        token.location,
        enclosing_proof=proof,
        parent=parent,
        level=level,
        number=number,
        macro=token.text,
        index=len(scope.children),
    )
    if label is not None:
        scope.children_by_label[label] = step
    scope.children.append(step)
    state.paper.nodes.append(step)
    environment.last_step = state.step = step
    state.text = step.statement
    return step


def end_unenclosed_steps(state: ParserState) -> None:
    """End a list of steps that has no environment of its own, at the next statement or section."""
    environment = state.environments[-1]
    if environment.last_step and environment.name in ("", "document"):
        environment.last_step = None
        state.resume_outer_text(environment)


def _is_in_formula(state: ParserState) -> bool:
    if state.environments[-1].name == "steps" or "".join(state.input.stream.peek(3)) == "{1}":
        return False
    if any(environment.role is Role.EQUATION for environment in state.environments):
        return True
    return ends_in_formula(state.text.tokens)


def _expand_shadowed_macro(state: ParserState, token: Token) -> None:
    if macro := state.paper.macros.shadowed.get(token.text):
        state.input.stream.push(state.input.expand_macro(macro, token, state.input.stream))
    else:
        state.text.tokens.append(token)


def _read_step_number(state: ParserState) -> str | None:
    match state.input.stream.peek_after_space(3):
        case ["{", text, "}"] if _STEP_NUMBER.fullmatch(text.strip()):
            for _ in range(3):
                state.input.stream.pop()
            return text.strip()
    return None


def _get_or_create_proof(state: ParserState, token: Token) -> Proof:
    """Return the proof of a top-level step. An environment of any name is a proof once it contains a step."""
    if isinstance(container := state.get_container(), Proof):
        return container
    environment = state.environments[-1]
    proof = Proof(token.location if environment.name in ("", "document") else environment.location)
    state.add_block(proof)
    return proof


def _move_introduction(environment: OpenEnvironment, destination: Text) -> None:
    r"""Move the text before the first step of a plain environment into a proof, and drop its \begin."""
    if environment.role is Role.PLAIN and environment.name not in ("", "document"):
        tokens = environment.outer_text.tokens
        introduction = tokens[environment.outer_token_count + 1 :]
        del tokens[environment.outer_token_count :]
        destination.tokens += introduction


def _find_parent_step(level: int, previous: StepNode | None, location: SourceLocation) -> StepNode | None:
    if level > limits.MAX_NESTING:
        raise location.build_error(f"steps are nested more than {limits.MAX_NESTING} deep")
    ancestors = previous.get_ancestors() if previous else []
    parent = next((step for step in ancestors if step.level == level - 1), None)
    if parent is None and level != 1:
        raise location.build_error(f"this step of level {level} is not below a step of level {level - 1}")
    return parent
