"""The error of any predictor against a task σ, by evaluating it on every input with r nonzeros."""

import math
from collections.abc import Iterator
from itertools import batched, combinations

import numpy as np
from flint import fmpq

from ctxverify._util.deadline import check_deadline
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.families.ternary import TernaryFamily
from ctxverify.linalg.matrix import Dense
from ctxverify.linalg.vector import Array
from ctxverify.predictors.base import Predictor
from ctxverify.risk.counting import COUNTING, RiskLimitError

MAX_INPUT_ENTRIES = 2**27  # over all inputs: the cube up to n = 22
_ENTRIES_PER_BLOCK = 2**18


def compute_error_by_enumeration(predictor: Predictor, sigma: Array, r: int, family: TernaryFamily) -> fmpq:
    n = len(sigma)
    if r >= MAX_INPUT_ENTRIES.bit_length() or (input_count := math.comb(n, r) << r) * n > MAX_INPUT_ENTRIES:
        raise RiskLimitError(f"for a network, n={n:,} and r={r:,} need over {MAX_INPUT_ENTRIES:,} input entries")
    error_count = 0
    for x in _enumerate_inputs(n, r):
        check_deadline(COUNTING)
        context = HalfspaceContext(x, family.compute_labels(sigma, Dense(x)), family.name)
        error_count += len(predictor.evaluate(context).find_errors(context.y))
    return fmpq(error_count, input_count)


def _enumerate_inputs(n: int, r: int) -> Iterator[Array]:
    """Yield every vector of {-1, 0, 1}^n with `r` nonzeros, in blocks of rows."""
    rows_per_block = max(1, _ENTRIES_PER_BLOCK // max(n, 1))
    for start in range(0, 1 << r, rows_per_block):
        patterns = np.arange(start, min(start + rows_per_block, 1 << r))
        signs = 1 - 2 * (patterns[:, None] >> np.arange(r) & 1)
        for supports in batched(combinations(range(n), r), rows_per_block // len(signs), strict=False):
            x = np.zeros((len(supports), len(signs), n), dtype=np.int8)
            np.put_along_axis(x, np.array(supports, dtype=np.int64)[:, None, :], signs, axis=2)
            yield x.reshape(len(supports) * len(signs), n)
