"""Bounds on a learner's risk, which is its mean error over contexts."""

from fractions import Fraction
from typing import NamedTuple

from ctxverify.bounds.classes import HypothesisClass
from ctxverify.bounds.holdout import occam_bound
from ctxverify.bounds.paper import paper_risk_bound
from ctxverify.bounds.vc import deviation_bound, error_bound
from ctxverify.learners.registry import get_learner


class RiskBounds(NamedTuple):
    """The bound of proofs/proofs.tex, and the least that applies. A value of 1 or more is vacuous."""

    paper: Fraction
    tightest: Fraction


def compute_risk_bounds(
    learner: str, hypothesis_class: HypothesisClass, m: int, eta: Fraction = Fraction(0)
) -> RiskBounds | None:
    """Return None if no theorem applies: with no examples, or with noise and a learner that is not agnostic.

    An error that is at most ε except with probability δ has a mean of at most ε + δ.
    """
    algorithm = get_learner(learner)
    if m == 0 or (eta and not algorithm.is_agnostic):
        return None
    d, delta = hypothesis_class.vc_dimension, Fraction(1, m + 1)
    if algorithm.is_agnostic:
        bound = eta + 2 * deviation_bound(d, m, delta) + delta
        return RiskBounds(bound, bound)
    # The last step of thm:lp uses only consistency and the VC dimension, so it holds for every consistent learner.
    paper = paper_risk_bound(hypothesis_class.paper_dimension - 1, m)
    bounds = [paper]
    if algorithm.uses_local_form:
        # Leave-one-out: `lin` errs only on a query outside the span of the others, as at most D of m + 1 inputs are.
        bounds.append(Fraction(d - 1, m + 1))
    else:
        bounds.append(error_bound(d, m, delta) + delta)
    if algorithm.is_proper and hypothesis_class.task_bits is not None:
        bounds.append(occam_bound(0, m, hypothesis_class.task_bits, delta) + delta)
    return RiskBounds(paper, min(bounds))
