"""Parses the nesting of braces and environments."""

from ctxverify.steps.latex.environments import STATEMENT_ROLES, EnvironmentType, Role
from ctxverify.steps.latex.formulas import format_equations
from ctxverify.steps.latex.parser.references import parse_title
from ctxverify.steps.latex.parser.state import OpenBrace, OpenEnvironment, ParserState
from ctxverify.steps.latex.parser.statements import begin_proof, begin_statement
from ctxverify.steps.latex.parser.steps import add_step, end_unenclosed_steps
from ctxverify.steps.latex.syntax import Text
from ctxverify.steps.latex.tokenizer import Token

_DISPLAY_MATH = r"\["


def open_brace(state: ParserState, token: Token) -> None:
    state.braces.append(OpenBrace(token.location, len(state.environments)))
    state.text.tokens.append(token)


def close_brace(state: ParserState, token: Token) -> None:
    if not state.braces:
        state.add_warning(token.location, "this } closes nothing")
    elif step := state.braces.pop().step:
        state.step, state.text = step, step.proof
        return
    state.text.tokens.append(token)


def discard_braces(state: ParserState, environment_depth: int) -> None:
    """Report the braces that are still open at the end of the environment with this index."""
    while state.braces and state.braces[-1].environment_depth > environment_depth:
        brace = state.braces.pop()
        if brace.step:  # the end of the step's statement is unknown
            raise brace.location.build_error("this { is never closed")
        state.add_warning(brace.location, "this { is never closed")


def parse_begin(state: ParserState, token: Token) -> None:
    name = state.input.read_name(token)
    if name == "step+":  # pf2's long form of \step
        add_step(state, token, state.input.read_name(token))
        return
    if name == "document" and len(state.environments) == 1:
        state.paper.is_complete = True
        state.top_level_blocks[:] = [block for block in state.top_level_blocks if not isinstance(block, Text)]
        state.start_running_text()
    if name.rstrip("*") == "restatable":
        environment_type = EnvironmentType(Role.RESULT)
    else:
        environment_type = state.input.environments.classify_environment(name, state.input.stream)
    role = environment_type.role
    if role in STATEMENT_ROLES:
        end_unenclosed_steps(state)
        # Whatever a step contains is part of that step, and a remark in a proof is part of that proof.
        if not state.step and (role is Role.RESULT or state.is_in_running_text()):
            begin_statement(state, token, name, environment_type)
            return
    if role is Role.PROOF:
        begin_proof(state, token, name)
        return
    state.push_environment(name, token.location, role if role is Role.EQUATION else Role.PLAIN)
    state.text.tokens.append(Token(f"\\begin{{{name}}}", token.location))


def parse_end(state: ParserState, token: Token) -> None:
    end_environment(state, token, state.input.read_name(token))


def end_environment(state: ParserState, token: Token, name: str) -> None:
    if name == "step+":
        state.text = state.step.proof if state.step else state.text
        return
    indices = range(len(state.environments) - 1, 0, -1)
    index = next((index for index in indices if state.environments[index].name == name), None)
    if index is None:  # a macro that is not expanded may have begun it
        if name == "steps":
            raise token.location.build_error(f"\\end{{{name}}} has no \\begin")
        if (named_type := state.input.environments.classify_name(name)) and named_type.role in (
            Role.PROOF,
            Role.RESULT,
        ):
            state.add_warning(token.location, f"\\end{{{name}}} has no \\begin, so it is read as running text")
        return
    environment, *unended = state.environments[index:]
    check_unended(unended)
    if environment.is_structural or environment.role is Role.EQUATION:
        discard_braces(state, index)
    del state.environments[index:]
    if name == "document" and index == 1:
        state.environments.clear()
    elif environment.is_structural:
        state.resume_outer_text(environment)
    else:
        state.text.tokens.append(token if name == _DISPLAY_MATH else Token(f"\\end{{{name}}}", token.location))
        _complete_equations(state, environment)
        if environment.labelled_list:
            environment.labelled_list.body = parse_title(
                environment.outer_text.tokens[environment.outer_token_count :]
            )[0]


def check_unended(environments: list[OpenEnvironment]) -> None:
    r"""Raise if a missing \end makes the structure ambiguous."""
    for environment in reversed(environments):
        if environment.is_structural and environment.name != "document":
            raise environment.location.build_error(f"\\begin{{{environment.name}}} is never ended")


def begin_display_math(state: ParserState, token: Token) -> None:
    if state.environments[-1].name == _DISPLAY_MATH:  # the previous one was never closed
        state.environments.pop()
    state.push_environment(_DISPLAY_MATH, token.location, Role.EQUATION)
    state.text.tokens.append(token)


def end_display_math(state: ParserState, token: Token) -> None:
    if any(environment.name == _DISPLAY_MATH for environment in state.environments):
        end_environment(state, token, _DISPLAY_MATH)
    else:
        state.text.tokens.append(token)


def _complete_equations(state: ParserState, environment: OpenEnvironment) -> None:
    start = environment.outer_token_count
    tokens = environment.outer_text.tokens[start:]
    if environment.equations and tokens:
        statements = format_equations(tokens, [index - start for _, index in environment.equations])
        text = parse_title(tokens)[0]
        for (equation, _), statement in zip(environment.equations, statements, strict=True):
            equation.statement = statement
            equation.environment = text
            equation.token_index = start
