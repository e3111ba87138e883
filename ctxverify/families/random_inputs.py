"""Uniform random signs, subsets and ternary vectors."""

import numpy as np

from ctxverify.linalg.matrix import Dense, Matrix, Sparse
from ctxverify.linalg.vector import Array

_FLOYD_MAX_SIZE = 32  # Floyd's algorithm is quadratic in the size of a subset
_SPARSE_MIN_COLUMNS_PER_NONZERO = 12  # from here on, compressed rows take less memory than dense ones


def sample_signs(rng: np.random.Generator, *shape: int) -> Array:
    return 2 * rng.integers(0, 2, shape, dtype=np.int8) - 1


def sample_subsets(rng: np.random.Generator, n: int, count: int, size: int) -> Array:
    """Return `count` sorted rows, each a uniform subset of range(n) with `size` members."""
    if size > _FLOYD_MAX_SIZE:
        return np.sort([rng.choice(n, size, replace=False) for _ in range(count)], axis=1)
    subsets = np.zeros((count, size), dtype=np.int64)
    for position, highest in enumerate(range(n - size, n)):
        candidates = rng.integers(0, highest + 1, count)
        is_member = (subsets[:, :position] == candidates[:, None]).any(axis=1)
        subsets[:, position] = np.where(is_member, highest, candidates)
    return np.sort(subsets, axis=1)


def sample_ternary_rows(rng: np.random.Generator, n: int, count: int, r: int) -> Matrix:
    """Return `count` uniform vectors in {-1, 0, 1}^n with `r` nonzeros each."""
    signs = sample_signs(rng, count, r)
    if r == n:
        return Dense(signs)
    if n > _SPARSE_MIN_COLUMNS_PER_NONZERO * r:
        indices = sample_subsets(rng, n, count, r).ravel()
        return Sparse(np.arange(count + 1) * r, indices, signs.ravel().astype(np.int64), n)
    return Dense(rng.permuted(np.pad(signs, [(0, 0), (0, n - r)]), axis=1))
