"""Arguments that several steps share. Each step proves them again, so that its report lists all its claims."""

from symbolic import (
    IS_DISTRIBUTION,
    assert_proved,
    build_m_vc,
    build_mean,
    build_probability,
    delta,
    eps,
    i,
    m,
    outcome_count,
)
from sympy import Implies, IndexedBase, Symbol

# In outcome i, the error of the learner's predictor, and the largest error of a consistent member of the class.
error, worst_error = IndexedBase("err"), IndexedBase("worst")
IS_ERROR_RATE = {i: [error[i] >= 0, error[i] <= 1]}


def prove_consistent_learner_is_pac(dimension_bound, sample_dimension):
    """Given fact:consistent for a class of VC dimension d ≤ `dimension_bound`, m_VC(`sample_dimension`) examples do."""
    __tracebackhide__ = True
    d = Symbol("d", integer=True, nonnegative=True)
    failure, worst_failure = build_probability(error[i] > eps), build_probability(worst_error[i] > eps)
    is_consistent_member = {i: [error[i] <= worst_error[i]]}
    inclusion = assert_proved(failure <= worst_failure, for_all=is_consistent_member, induction_on=outcome_count)
    premises = [eps < 1, delta <= 1, d <= dimension_bound, m >= build_m_vc(sample_dimension, eps, delta)]
    has_sample = assert_proved(m >= build_m_vc(d, eps, delta), premises)
    fact = Implies(has_sample, worst_failure <= delta)
    assert_proved(failure <= delta, [has_sample, fact, inclusion])


def prove_mean_bound(level):
    """Return the lemma that an error in [0, 1] has a mean of at most `level` + Pr[error > level], for level ≥ 0."""
    __tracebackhide__ = True
    tail = build_probability(error[i] > level)
    unnormalized = assert_proved(
        build_mean(error[i]) <= level * build_mean(1) + tail, for_all=IS_ERROR_RATE, induction_on=outcome_count
    )
    return assert_proved(build_mean(error[i]) <= level + tail, [unnormalized, IS_DISTRIBUTION])
