"""Gaussian elimination modulo a prime, in float64 so that BLAS does the work and the time limit is checked."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from flint import fmpz, fmpz_mat, nmod_mat

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.vector import Array

# Residues are at most p/2 + 1 in magnitude, so a sum of _BLOCK_SIZE products is below 2^53 and exact.
_PRIME_LIMIT = 1 << 23
_BLOCK_SIZE = 256
_UNBLOCKED_SIZE = 16
_FLINT_MAX_SIZE = 100  # FLINT confirms sooner that a smaller square matrix is nonsingular


class RankProfile(NamedTuple):
    """The sorted indices of a square submatrix that is nonsingular modulo a prime, and so over Q."""

    rows: list[int]
    columns: list[int]


def iterate_primes() -> Iterator[int]:
    """Yield the odd primes that `find_rank_profile` takes, largest first."""
    return (candidate for candidate in range(_PRIME_LIMIT - 1, 2, -2) if fmpz(candidate).is_prime())


def find_rank_profile(integers: Array, prime: int) -> RankProfile:
    """Return the earliest rows and columns of a largest submatrix that is nonsingular modulo `prime`."""
    size = len(integers)
    if integers.shape[1] == size <= _FLINT_MAX_SIZE and nmod_mat(fmpz_mat(integers.tolist()), prime).rank() == size:
        return RankProfile(list(range(size)), list(range(size)))
    residues = (integers % np.array(prime)).astype(np.float64)
    _reduce_modulo(residues, prime)
    pivots = _eliminate_rows(residues, prime, _BLOCK_SIZE, keep_echelon_form=False)
    return RankProfile([row for row, _ in pivots], sorted(column for _, column in pivots))


def _reduce_modulo(values: Array, prime: int) -> None:
    quotients = values * (1 / prime)
    np.rint(quotients, out=quotients)
    quotients *= prime
    values -= quotients


def _eliminate_rows(rows: Array, prime: int, block_size: int, keep_echelon_form: bool) -> list[tuple[int, int]]:
    """Eliminate in place, block by block, and return the row and column of each pivot.

    With `keep_echelon_form`, each pivot ends as the only nonzero of its column, and equals 1.
    """
    pivots: list[tuple[int, int]] = []
    for start in range(0, len(rows), block_size):
        check_deadline("eliminating")
        end = start + block_size
        block = rows[start:end]
        if block_size == _UNBLOCKED_SIZE:
            block_pivots = _eliminate_unblocked(block, prime)
        else:
            block_pivots = _eliminate_rows(block, prime, _UNBLOCKED_SIZE, keep_echelon_form=True)
        if not block_pivots:
            continue
        pivots += [(start + row, column) for row, column in block_pivots]
        if len(pivots) == rows.shape[1] and not keep_echelon_form:
            break
        pivot_rows, pivot_columns = map(list, zip(*block_pivots, strict=True))
        echelon_rows = block[pivot_rows]
        others = [rows[index : index + _BLOCK_SIZE] for index in range(end, len(rows), _BLOCK_SIZE)]
        for other in [*others, rows[:start]] if keep_echelon_form else others:
            check_deadline("eliminating")
            other -= other[:, pivot_columns] @ echelon_rows
            _reduce_modulo(other, prime)
    return pivots


def _eliminate_unblocked(rows: Array, prime: int) -> list[tuple[int, int]]:
    """Gauss-Jordan elimination in place. A row is reduced only when it is needed, since the sums stay exact."""
    pivots = []
    for index, row in enumerate(rows):
        _reduce_modulo(row, prime)
        if not row[column := int((row != 0).argmax())]:
            continue
        row *= pow(int(row[column]), -1, prime)
        _reduce_modulo(row, prime)
        multipliers = rows[:, column] % prime
        multipliers[index] = 0
        rows -= multipliers[:, None] * row
        pivots.append((index, column))
    _reduce_modulo(rows, prime)
    return pivots
