"""Learner `proper`: one of the family's own tasks that fits the context, or a proof that none does."""

from ctxverify.certificates.tasks import NoTaskFitsCertificate, TaskFitsCertificate
from ctxverify.contexts.base import Context
from ctxverify.errors import Undecided
from ctxverify.learners.fit import Fit
from ctxverify.learners.realizability import Unrealizable, decide_realizability
from ctxverify.learners.registry import Learner


def learn_proper(context: Context) -> Fit:
    result = decide_realizability(context)
    if result is None:
        raise Undecided(
            "learner proper reached its work limit with neither a task nor a refutation. "
            "To search for longer, give --time-limit (time_limit= in Python)"
        )
    if isinstance(result, Unrealizable):
        return Fit("unrealizable", NoTaskFitsCertificate(context, result.proof), core=result.core)
    return Fit("consistent", TaskFitsCertificate(context, result.proof), result.predictor, task=result.entries)


LEARNER = Learner("proper", learn_proper, is_proper=True)
