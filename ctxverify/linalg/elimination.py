"""Sparse Gaussian elimination over Q, for any shape and rank.

A singleton, which is the only entry of its row or column, is a pivot that needs no arithmetic. Eliminating all of
them at once, repeatedly, permutes the matrix to block triangular form: diagonal blocks of row singletons, a nucleus,
and diagonal blocks of column singletons in reverse order. The nucleus is left to `MarkowitzLU`.
"""

import math
from typing import NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.markowitz import MarkowitzLU, is_dense
from ctxverify.linalg.matrix import Matrix, Sparse
from ctxverify.linalg.product import multiply_vector
from ctxverify.linalg.vector import Array, Vector

_SINGLETON_PASS_MIN_ENTRIES = 1_000  # a smaller matrix is eliminated sooner one pivot at a time
_SINGLETON_PASS_MIN_FRACTION = 1 / 300  # of the entries, which a pass over all of them must remove to be worth its cost


class _DiagonalSolver:
    def __init__(self, diagonal: Array) -> None:
        self._denominator = math.lcm(*np.unique(diagonal).tolist())
        self._inverse_numerators = self._denominator // diagonal.astype(object)

    def solve(self, rhs: Vector) -> Vector:
        return Vector(rhs.numerators * self._inverse_numerators, rhs.denominator * self._denominator).to_lowest_terms()

    solve_transposed = solve


class _DiagonalBlock(NamedTuple):
    rows: Array
    columns: Array
    solver: _DiagonalSolver | MarkowitzLU


class Elimination:
    """An LU factorisation.

    Without `prove_rank` it is quicker, but `rank` is then too small if a prime near 2^23 divides every largest minor.

    Attributes
    ----------
    rows, columns
        The indices of a nonsingular square submatrix whose size is `rank`.
    dependent_rows
        Rows that became zero, in the order in which they did. The earliest depend on the fewest other rows.
    """

    def __init__(self, matrix: Matrix, *, prove_rank: bool = True) -> None:
        self.matrix, self._prove_rank = matrix, prove_rank
        self.rows: list[int] = []
        self.columns: list[int] = []
        self.dependent_rows: list[int] = []
        self._blocks: list[_DiagonalBlock] = []
        is_large = isinstance(matrix, Sparse) and len(matrix.data) >= _SINGLETON_PASS_MIN_ENTRIES
        if is_large and matrix.is_integer and not is_dense(matrix):
            self._nucleus = self._eliminate_singletons(matrix.to_sparse())
        else:
            self._nucleus = nucleus = MarkowitzLU(matrix, prove_rank)
            self.rows, self.columns, self.dependent_rows = nucleus.rows, nucleus.columns, nucleus.dependent_rows
        self.rank = len(self.rows)

    def _eliminate_singletons(self, matrix: Sparse) -> MarkowitzLU:
        """Fill in `_blocks`, and return the factorisation of the nucleus."""
        self.dependent_rows += np.flatnonzero(matrix.count_row_nonzeros() == 0).tolist()
        row_blocks, entries = self._find_singleton_blocks(matrix, np.arange(len(matrix.data)), by_rows=True)
        column_blocks, entries = self._find_singleton_blocks(matrix, entries, by_rows=False)

        rows, entry_rows = np.unique(matrix.row_indices[entries], return_inverse=True)
        columns, entry_columns = np.unique(matrix.indices[entries], return_inverse=True)
        shape = (len(rows), len(columns))
        submatrix = Sparse.from_sorted_entries(entry_rows, entry_columns, matrix.data[entries], shape)
        nucleus = MarkowitzLU(submatrix, self._prove_rank)
        self.rows += rows[nucleus.rows].tolist()
        self.columns += columns[nucleus.columns].tolist()
        self.dependent_rows += rows[nucleus.dependent_rows].tolist()
        self._blocks = [*row_blocks, _DiagonalBlock(rows, columns, nucleus), *reversed(column_blocks)]
        return nucleus

    def _find_singleton_blocks(
        self, matrix: Sparse, entries: Array, by_rows: bool
    ) -> tuple[list[_DiagonalBlock], Array]:
        """Pivot on the row (or column) singletons among `entries`, which removes their columns (or rows), and repeat.

        Return the blocks and the remaining entries. An entry is an index into `matrix.data`.
        """
        major, minor = (matrix.row_indices, matrix.indices) if by_rows else (matrix.indices, matrix.row_indices)
        blocks = []
        while len(entries):
            check_deadline("eliminating")
            entry_majors = major[entries]
            singletons = entries[np.bincount(entry_majors)[entry_majors] == 1]
            pivot_minors, first_indices = np.unique(minor[singletons], return_index=True)
            is_removed = np.isin(minor[entries], pivot_minors, kind="table")
            if np.count_nonzero(is_removed) < _SINGLETON_PASS_MIN_FRACTION * len(matrix.data):
                break
            pivots, entries = singletons[first_indices], entries[~is_removed]
            pivot_rows, pivot_columns = matrix.row_indices[pivots], matrix.indices[pivots]
            blocks.append(_DiagonalBlock(pivot_rows, pivot_columns, _DiagonalSolver(matrix.data[pivots])))
            self.rows += pivot_rows.tolist()
            self.columns += pivot_columns.tolist()
            if by_rows:
                became_zero = np.zeros(matrix.shape[0], dtype=bool)
                became_zero[entry_majors[is_removed]] = True
                became_zero[major[entries]] = False
                became_zero[pivot_rows] = False
                self.dependent_rows += np.flatnonzero(became_zero).tolist()
        return blocks, entries

    def solve(self, rhs: Vector) -> Vector:
        """Return the x that satisfies the equations of `rows` and is zero outside `columns`."""
        if not self._blocks:
            return self._nucleus.solve(rhs)
        x = Vector.zeros(self.matrix.shape[1])
        for rows, columns, solver in self._blocks:
            residual = rhs[rows] - multiply_vector(self.matrix.take(rows), x)
            x += solver.solve(residual).scatter(columns, len(x))
        return x

    def solve_transposed(self, target: Vector) -> Vector:
        """Return the multipliers, zero outside `rows`, whose combination of rows equals `target` on `columns`."""
        if not self._blocks:
            return self._nucleus.solve_transposed(target)
        multipliers, residual = Vector.zeros(self.matrix.shape[0]), target
        for rows, columns, solver in reversed(self._blocks):
            if residual[columns].numerators.any():
                block_multipliers = solver.solve_transposed(residual[columns])
                support = block_multipliers.get_support()
                multipliers += block_multipliers.scatter(rows, len(multipliers))
                residual -= multiply_vector(self.matrix.take(rows[support]).transposed, block_multipliers[support])
        return multipliers
