"""A masked value is a missing entry, whatever data lies under the mask."""

import numpy as np
import pytest

import ctxverify as cv
from ctxverify.linalg.rationals import to_rational


@pytest.mark.parametrize("value", [np.ma.masked, np.ma.array(3, mask=True)], ids=["constant", "0-d array"])
def test_masked_scalar_is_refused(value):
    with pytest.raises(cv.InputError, match="missing entr"):
        to_rational(value)
    with pytest.raises(cv.InputError, match="missing entr"):
        cv.solve([["1/2", value]], [1])


def test_unmasked_scalar_is_accepted():
    assert to_rational(np.ma.array(3, mask=False)) == 3
