"""Candidates for an irreducible infeasible subsystem (IIS) of matrix · v >= rhs."""

from typing import NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.numeric.arrays import FloatMatrix, Floats, Indices

_HASH_COEFFICIENT_LIMIT = 1 << 40  # hashes of rows of small integers are then exact in float64
_PIVOT_TOLERANCE = 1e-7
_MIN_BLOCK_SIZE = 32  # rows whose pivots update the inverse in one matrix product
_COLUMNS_PER_BLOCK_ROW = 16  # a larger inverse leaves the cache, and so needs a larger block


class Subsystem(NamedTuple):
    """The indices of a square submatrix that seems nonsingular."""

    rows: Indices
    columns: Indices


def find_opposite_rows(matrix: FloatMatrix, rhs: Floats) -> Indices:
    """Return a zero row or two opposite rows that are infeasible, found by hashing, or no rows."""
    hashes = matrix @ np.random.default_rng(0).integers(1, _HASH_COEFFICIENT_LIMIT, matrix.shape[1]).astype(np.float64)
    order = np.lexsort((rhs, hashes))
    opposites = order[np.searchsorted(hashes[order], -hashes, side="right") - 1]
    first_match = np.flatnonzero((hashes[opposites] == -hashes) & (rhs + rhs[opposites] > 0))[:1]
    return np.union1d(first_match, opposites[first_match])


def reduce_caratheodory(rows: Floats, multipliers: Floats) -> Subsystem:
    """Carathéodory's reduction: return independent rows that have the same sum with other nonnegative multipliers.

    Rows enter a basis, which starts as the unit vectors, in order of decreasing multiplier.
    """
    size = rows.shape[1]
    block_size = max(_MIN_BLOCK_SIZE, size // _COLUMNS_PER_BLOCK_ROW)
    basis = _CaratheodoryBasis(size)
    for block in np.split(np.argsort(-multipliers), range(block_size, len(rows), block_size)):
        check_deadline("looking for a small contradiction")
        basis.add_rows(block, rows[block], multipliers[block])
    columns = np.flatnonzero(basis.row_indices >= 0)
    return Subsystem(basis.row_indices[columns], columns)


class _CaratheodoryBasis:
    """Position j of the basis holds row `row_indices[j]` with `multipliers[j]`, or unit vector j if that is -1."""

    def __init__(self, size: int) -> None:
        self.row_indices = np.full(size, -1)
        self.multipliers = np.zeros(size)
        self._unit_positions = np.arange(size)
        self._inverse = np.eye(size)

    def add_rows(self, row_indices: Indices, rows: Floats, multipliers: Floats) -> None:
        """Pivot in product form, and update the inverse once at the end.

        After k pivots, the coordinates c of a row have become c - c[positions[:k]] @ coupling[:k, :k] @ etas[:k].
        """
        positions = np.zeros(len(rows), dtype=np.intp)
        etas, coupling = np.zeros(rows.shape), np.eye(len(rows))
        k = 0
        for row_index, coordinates, multiplier in zip(row_indices, rows @ self._inverse, multipliers, strict=True):
            coordinates -= coordinates[positions[:k]] @ coupling[:k, :k] @ etas[:k]
            if (position := self._enter_row(coordinates, multiplier)) is None:
                continue
            self.row_indices[position] = row_index
            positions[k] = position
            np.divide(coordinates, coordinates[position], out=etas[k])
            etas[k, position] -= 1 / coordinates[position]
            coupling[:k, k] = coupling[:k, :k] @ -etas[:k, position]
            k += 1
        self._inverse -= self._inverse[:, positions[:k]] @ coupling[:k, :k] @ etas[:k]

    def _enter_row(self, coordinates: Floats, multiplier: float) -> int | None:
        """Update the multipliers for a new row. Return the position that it takes, or None if it is not needed."""
        if len(self._unit_positions):
            magnitudes = np.abs(coordinates[self._unit_positions])
            if magnitudes[best := magnitudes.argmax()] >= _PIVOT_TOLERANCE:
                position = int(self._unit_positions[best])
                self._unit_positions[best] = self._unit_positions[-1]
                self._unit_positions = self._unit_positions[:-1]
                self.multipliers[position] = multiplier
                return position
        # The row depends on the basis. Ratio test: shift its multiplier onto the basic rows until one reaches 0.
        ratios = np.where(coordinates < -_PIVOT_TOLERANCE, self.multipliers / coordinates, -np.inf)
        position = int(ratios.argmax())
        shift = min(-ratios[position], multiplier)
        self.multipliers += shift * coordinates
        if shift == multiplier:
            return None
        self.multipliers[position] = multiplier - shift
        return position
