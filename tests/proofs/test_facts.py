"""The three facts that proofs.tex takes from the literature. They are reported as cited, not as verified."""

import pytest
from citations import CONSISTENT_IS_PAC, POLYNOMIAL_TIME, UNIFORM_CONVERGENCE

evidence = pytest.mark.evidence


@evidence("cited", CONSISTENT_IS_PAC)
def test_fact_consistent__cited():
    """Except with probability δ, no consistent member of the class has error above ε."""


@evidence("cited", UNIFORM_CONVERGENCE)
def test_fact_uniform__cited():
    """Except with probability δ, each member's error is within α of its empirical error."""


@evidence("cited", POLYNOMIAL_TIME)
def test_fact_polynomial__cited():
    """Rational linear equations and linear programs can be solved exactly in polynomial time."""
