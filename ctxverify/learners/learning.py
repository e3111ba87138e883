"""`learn`: the learner that a name or a family stands for."""

import dataclasses

from ctxverify._util import deadline
from ctxverify.contexts.base import Context, require_context
from ctxverify.contexts.decimal_ambiguity import reparse_as_decimal, run_with_ambiguity_check
from ctxverify.errors import InputError
from ctxverify.learners.fit import Fit, build_consistent_fit
from ctxverify.learners.float_weights import FloatWeightSearch
from ctxverify.learners.perturbation import PerturbationProblem
from ctxverify.learners.registry import get_learner
from ctxverify.predictors.rounding import EXACT, FloatArithmetic, parse_dtype


def learn(
    context: Context, learner: str | None = None, *, dtype: object = None, time_limit: float | None = None
) -> Fit:
    """Learn a predictor exactly, or prove that no task fits.

    Parameters
    ----------
    context : HalfspaceContext or LocalContext
        The examples.
    learner : {"lp", "lin", "l1", "proper"}, optional
        The default is `lp` for halfspaces, `lin` for a local context, and `proper` for conjunctions and disjunctions.
        Only `proper` returns one of the family's tasks, as `fit.task`. `l1` is for noisy labels. `lin` and `l1` take a
        bp or ld context in its local form.
    dtype : str or dtype, optional
        "float16", "bfloat16", "float32" or "float64" for weights of that format that leave no example fragile.
        The default, like "exact", gives rationals.
    time_limit : float, optional
        In seconds.

    Returns
    -------
    Fit

    Raises
    ------
    InputError
        If the learner does not apply to the context or the dtype.
    Undecided
        If the time limit passes, if `proper` reaches its work limit, or if an exact solution exists but none was found
        in `dtype`.

    Examples
    --------
    >>> from ctxverify import HalfspaceContext
    >>> learn(HalfspaceContext([[1, 0], [0, 1]], [1, 0], family="bp")).predictor
    HalfspacePredictor(family='bp', weights=[1, -1], threshold=0)
    >>> learn(HalfspaceContext([[1, 0], [0, 1], [1, 0]], [1, 1, 0], family="bp")).core
    [0, 2]
    """
    context = require_context(context)
    algorithm = get_learner(context.family_definition.default_learner if learner is None else learner)
    precision = parse_dtype(dtype) or EXACT
    if algorithm.is_agnostic and precision != EXACT:
        raise InputError(f"dtype={precision!r} cannot be combined with {learner=}: rounding would lose the optimum")
    if algorithm.is_proper and precision != EXACT:
        raise InputError(f"dtype={precision!r} cannot be combined with learner='proper', which returns a task; use lp")

    def is_robust(fit: Fit) -> bool:
        if fit.predictor:
            return fit.predictor.evaluate(context).is_robust_to_rounding()
        return fit.core is not None and algorithm.run(reparse_as_decimal(context[fit.core])).status == fit.status

    with deadline.time_limit(time_limit):
        deadline.check_deadline("starting")
        fit = run_with_ambiguity_check(algorithm.run, lambda fit: fit.status, context, is_robust=is_robust)
        if fit.predictor is None or (precision == EXACT and fit.predictor.columns == context.columns):
            return fit
        predictor = fit.predictor.replace(columns=context.columns)
        if precision == EXACT:
            return dataclasses.replace(fit, predictor=predictor)
        problem = PerturbationProblem(predictor.coerce_context(context), predictor)
        predictor = FloatWeightSearch(problem, FloatArithmetic(precision), problem.start).find_any()
        return build_consistent_fit(problem.context, predictor)
