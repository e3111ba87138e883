"""Learner `lp` of thm:lp: any solution of a linear program with one row for each example."""

from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.errors import InputError
from ctxverify.learners.fit import Fit, build_consistent_fit, build_unrealizable_fit
from ctxverify.learners.registry import Learner, get_learner
from ctxverify.lp.inequalities import solve_inequalities
from ctxverify.predictors.halfspace import build_predictor_from_weights


def learn_lp(context: Context) -> Fit:
    if not isinstance(context, HalfspaceContext):
        raise InputError(f"learner lp is for halfspaces; a {context.family} context takes lin, l1 or proper")
    has_sign_tasks = context.family_definition.task_values == (-1, 1)
    result = solve_inequalities(*context.build_inequalities(), prefer_signs=has_sign_tasks)
    if result.point is None and not context.family_definition.has_relaxation:
        # Every task is a halfspace, so none fits. Learner proper proves that in a form that the checker verifies.
        return get_learner("proper").run(context)
    if result.point is None:
        return build_unrealizable_fit(context, result.farkas_vector)
    return build_consistent_fit(context, build_predictor_from_weights(result.point, context.family, context.n))


LEARNER = Learner("lp", learn_lp)
