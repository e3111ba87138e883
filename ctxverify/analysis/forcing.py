"""`forced`: whether the tasks that fit a context all give a query the same label."""

from dataclasses import dataclass
from typing import Any, Literal

from ctxverify._util import deadline
from ctxverify.certificates.certificate import Certificate
from ctxverify.certificates.tasks import NoTaskFitsCertificate, TaskForcedCertificate, TaskOpenCertificate
from ctxverify.contexts.base import Context, require_context
from ctxverify.contexts.decimal_ambiguity import run_with_ambiguity_check
from ctxverify.learners.realizability import Unrealizable, decide_realizability
from ctxverify.linalg.display import BriefRepr


@dataclass(frozen=True, repr=False)
class Forcing(BriefRepr):
    """The result of `forced`.

    Attributes
    ----------
    status : {"forced", "open", "contradictory", "undecided"}
        "forced": some task fits the context, and all that do give the query `label`. "open": two tasks fit and give it
        different labels. "contradictory": no task fits. "undecided": the search reached its work limit.
    label : int or None
        The forced label.
    certificate : Certificate or None
        The proof, unless the status is "undecided".

    Examples
    --------
    >>> import ctxverify as cv
    >>> cv.forced(cv.HalfspaceContext([[1]], [0], family="bp"), [-1])
    Forcing(status='forced', label=1, certificate=Certificate(claim='task-forced'))
    """

    status: Literal["forced", "open", "contradictory", "undecided"]
    label: int | None = None
    certificate: Certificate | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the status and the label, without the certificate."""
        return {"status": self.status, "label": self.label}


def forced(context: Context, query: Any, *, time_limit: float | None = None) -> Forcing:
    """Decide whether all tasks that fit the context give the query the same label.

    Parameters
    ----------
    context : HalfspaceContext or LocalContext
        The examples.
    query : array_like, tuple or Context
        A row of x, a pair (support, table), or a context of one example, whose label is ignored.
    time_limit : float, optional
        In seconds. It replaces the work limit, which otherwise ends a hard search after some seconds.

    Returns
    -------
    Forcing

    Raises
    ------
    InputError
        If the query is not one input of the context's family and dimension.
    Undecided
        If the time limit passes.

    Examples
    --------
    >>> import ctxverify as cv
    >>> context = cv.HalfspaceContext([[1, 0]], [0], family="bp")
    >>> forced(context, [-1, 0]).label, forced(context, [0, 1]).status
    (1, 'open')
    """
    with deadline.time_limit(time_limit):
        deadline.check_deadline("starting")
        return run_with_ambiguity_check(_decide_label, _describe_verdict, require_context(context), query)


def _describe_verdict(result: Forcing) -> str:
    return result.status if result.label is None else f"forced to {result.label}"


def _decide_label(context: Context, query: Any) -> Forcing:
    """Find one task that fits the context, and then look for one that disagrees with it on the query."""
    cases = [context.append_example(query, label) for label in (0, 1)]
    context = cases[0][:-1]  # an empty context may have taken its dimension from the query
    first = decide_realizability(context)
    if first is None:
        return Forcing("undecided")
    if isinstance(first, Unrealizable):
        return Forcing("contradictory", None, NoTaskFitsCertificate(context, first.proof))
    label = first.predict_label(cases[0][-1])
    second = decide_realizability(cases[1 - label])
    if second is None:
        return Forcing("undecided")
    if isinstance(second, Unrealizable):
        return Forcing("forced", label, TaskForcedCertificate(context, cases[label][-1], first.proof, second.proof))
    tasks = (second.proof, first.proof) if label else (first.proof, second.proof)
    return Forcing("open", None, TaskOpenCertificate(context, cases[0][-1], tasks))
