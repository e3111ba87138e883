"""The notation of proofs/proofs.tex in sympy, and the assertion that a claim is proved.

A vector is a sequence indexed from 0. A probability is a sum over outcomes i with weights p[i].
"""

from sympy import Eq, IndexedBase, Or, Piecewise, Sum, Symbol, ceiling, log, symbols
from sympy.logic.boolalg import BooleanAtom

import ctxverify as cv

# Each claim takes a few CPU seconds at most. The prover counts its work, so a slow machine only needs more time.
TIMEOUT_SECONDS = 600
C_B = 30

i, j, k, m, n = symbols("i j k m n", integer=True, nonnegative=True)
N, kappa = symbols("N kappa", integer=True, positive=True)
outcome_count = Symbol("omega", integer=True, nonnegative=True)
eps, delta = symbols("epsilon delta", positive=True)
p = IndexedBase("p", nonnegative=True)


def assert_proved(claim, assumptions=(), *, for_all=None, induction_on=None, start=0):
    """Prove `claim`, and return it for use as a lemma. A claim that assumes it inherits its premises."""
    __tracebackhide__ = True
    if isinstance(claim, BooleanAtom):
        raise TypeError(f"sympy evaluated the claim to {claim} before the prover saw it; pass evaluate=False")
    if induction_on is None:
        result = cv.prove(claim, assumptions, TIMEOUT_SECONDS, for_all=for_all)
    else:
        result = cv.prove_by_induction(claim, induction_on, assumptions, TIMEOUT_SECONDS, start=start, for_all=for_all)
    assert result, str(result)
    return claim


def build_indicator(condition):
    """Return 1[condition]."""
    return Piecewise((1, condition), (0, True))


def build_sum(term, index, count):
    """Return the sum of `term` over 0 ≤ index < count."""
    return Sum(term, (index, 0, count - 1))


def build_count(condition, index, count):
    """Return the number of indices below `count` that satisfy `condition`."""
    return build_sum(build_indicator(condition), index, count)


def build_mean(variable):
    """Return the expectation of a random variable, which is an expression in the outcome i."""
    return build_sum(p[i] * variable, i, outcome_count)


def build_probability(event):
    return build_mean(build_indicator(event))


def build_membership(value, *members):
    return Or(*(Eq(value, member) for member in members))


def build_log2(value):
    return log(value) / log(2)


def build_m_vc(d, eps, delta, c_b=C_B):
    return ceiling(c_b / eps * (d * build_log2(2 / eps) + build_log2(2 / delta)))


IS_DISTRIBUTION = Eq(build_mean(1), 1)
