import pytest
from flint import ctx

# Enough for an alternating sum over 210 inputs, and for m_VC at d = 1e140 and ε = 1e-100.
BALL_PRECISION_BITS = 1024


@pytest.fixture(scope="module", autouse=True)
def set_ball_precision():
    with ctx.workprec(BALL_PRECISION_BITS):
        yield
