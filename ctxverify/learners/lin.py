"""Learner `lin` of thm:regression(a): solve ⟨v,Ψ(x_i)⟩ = y_i over Q, and threshold at 1/2."""

from ctxverify.contexts.base import Context
from ctxverify.contexts.local import expand_for_learner
from ctxverify.learners.fit import Fit, build_consistent_fit, build_unrealizable_fit
from ctxverify.learners.registry import Learner
from ctxverify.predictors.local import LocalPredictor


def learn_lin(context: Context) -> Fit:
    context = expand_for_learner(context, "lin")
    result = context.solve_relaxation()
    if result.point is None:
        return build_unrealizable_fit(context, result.farkas_vector)
    return build_consistent_fit(context, LocalPredictor.from_vector(context.features.sets, result.point))


LEARNER = Learner("lin", learn_lin, uses_local_form=True)
