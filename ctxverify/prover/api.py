"""The public functions of the prover."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import sympy

from ctxverify._util import deadline
from ctxverify._util.proof_events import publish_proof_event
from ctxverify.errors import InputError, Undecided, quote_value
from ctxverify.prover.budget import WorkLimitError
from ctxverify.prover.context import Session
from ctxverify.prover.decision import Decision, NoVerdictError
from ctxverify.prover.goals import Goal
from ctxverify.prover.problem import Problem, Statement
from ctxverify.prover.results import ProofResult
from ctxverify.prover.tactics.induction import build_induction_steps
from ctxverify.prover.translation import UnsupportedError


def prove(
    claim: Any,
    assumptions: Iterable[Any] = (),
    time_limit: float | None = 10,
    *,
    for_all: Mapping[Any, Iterable[Any]] | None = None,
) -> ProofResult:
    """Prove that `claim` holds for all values that satisfy `assumptions`, or find a counterexample.

    Parameters
    ----------
    claim : sympy relation
        Relations may be joined by And, Or, Not and Implies. Symbols are real, and their own assumptions (`integer`,
        `positive` and so on) apply.
    assumptions : iterable of sympy relations
    time_limit : float or None
        Seconds. An enclosing `ctxverify.time_limit` applies as well.
    for_all : dict, optional
        Maps an index symbol, or a tuple of them, to assumptions that hold for all its values, such as recurrences or
        bounds on the entries of a sequence. A sequence is a `sympy.IndexedBase` or an undefined `sympy.Function`.

    Returns
    -------
    ProofResult
        True if the claim is proved and false if it is refuted. `bool` raises `Undecided` otherwise.

    Raises
    ------
    InputError
        If an argument is not a sympy relation, or contains a float or a symbol that is declared not to be real.

    Examples
    --------
    >>> import sympy
    >>> import ctxverify as cv
    >>> x = sympy.Symbol("x")
    >>> cv.prove(sympy.log(1 + x) <= x, [x > -1]).status
    'proved'
    >>> cv.prove(sympy.log(1 + x) < x, [x > -1]).counterexample
    {x: Fraction(0, 1)}
    """
    return _decide(Statement.parse(claim, assumptions, for_all), time_limit, induction=None)


def prove_by_induction(
    claim: Any,
    variable: Any,
    assumptions: Iterable[Any] = (),
    time_limit: float | None = 10,
    *,
    start: Any = 0,
    for_all: Mapping[Any, Iterable[Any]] | None = None,
) -> ProofResult:
    """Prove `claim` for each integer `variable` >= `start`, by a base case and an induction step.

    The statement is that of `prove` with the added assumption `variable >= start`. It is proved only if both the base
    case and the step are, and refuted only by a counterexample to the claim itself.

    Parameters
    ----------
    claim : sympy relation
    variable : sympy.Symbol
        A symbol with `integer=True`.
    assumptions : iterable of sympy relations
        Those that contain `variable` restrict the values for which the claim is made. Recurrences go in `for_all`.
    time_limit : float or None
    start : int or sympy expression
        The first value. It must be an integer, and must not contain `variable`.
    for_all : dict, optional
        As for `prove`.

    Returns
    -------
    ProofResult

    Raises
    ------
    InputError
        As for `prove`, or if `variable` or `start` is not an integer.

    Examples
    --------
    >>> import sympy
    >>> import ctxverify as cv
    >>> n = sympy.Symbol("n", integer=True, nonnegative=True)
    >>> s = sympy.Function("s")
    >>> recurrence = sympy.Eq(s(n + 1), 2 * s(n) + 1)
    >>> cv.prove_by_induction(sympy.Eq(s(n), 2**n - 1), n, [sympy.Eq(s(0), 0)], for_all={n: [recurrence]}).status
    'proved'
    """
    if not isinstance(variable, sympy.Symbol) or not variable.is_integer:
        raise InputError(f"variable must be a sympy Symbol with integer=True, got {quote_value(variable)}")
    first = sympy.Integer(start) if isinstance(start, int) else start
    if not isinstance(first, sympy.Expr) or not first.is_integer or first.has(variable):
        raise InputError(f"start must be an integer that does not depend on {variable}, got {quote_value(start)}")
    statement = Statement.parse(claim, assumptions, for_all)
    statement = replace(statement, assumptions=(*statement.assumptions, sympy.Ge(variable, first, evaluate=False)))
    return _decide(statement, time_limit, induction=(variable, first))


def _decide(statement: Statement, time_limit: float | None, induction: tuple[Any, Any] | None) -> ProofResult:
    result = ProofResult("undecided", statement.claim, statement.assumptions)
    decision = None
    try:
        with deadline.time_limit(time_limit), Session() as session:
            problem = Problem(statement)
            decision = Decision(problem, result, session)
            first_steps = None
            if induction is not None:
                n, start = (problem.translator.translate_term(operand, {})[0] for operand in induction)
                first_steps = list(
                    build_induction_steps(Goal.create(problem.hypotheses, problem.claim), n.args[0], start)
                )
            result = decision.decide(first_steps)
    except NoVerdictError as error:
        result = replace(result, reason=str(error), undefined_at=error.undefined_at)
    except (UnsupportedError, WorkLimitError) as error:
        result = replace(result, reason=str(error))
    except Undecided:
        result = replace(
            result, reason=f"the time limit ran out while {decision.activity if decision else 'reading the claim'}"
        )
    except RecursionError:
        result = replace(result, reason="the search exceeded Python's recursion limit")
    publish_proof_event(lambda: statement.build_event(result))
    return result
