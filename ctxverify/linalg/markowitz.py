"""Sparse LU factorisation over Q with Markowitz pivoting, which picks short rows and columns to limit fill-in.

Once the active submatrix has filled in, `DenseLU` takes it over.
"""

import heapq
from typing import NamedTuple

import numpy as np
from flint import fmpq

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.dense_lu import DenseLU
from ctxverify.linalg.matrix import Matrix, Sparse
from ctxverify.linalg.vector import Vector

_ZERO = fmpq(0)
_DENSE_MIN_SIZE = 7  # rows and columns; a smaller matrix is eliminated sooner than it is converted
_DENSE_MIN_DENSITY = 0.3
_DENSE_MIN_UPDATE_FRACTION = 0.01  # of the active submatrix: a pivot that updates more is slower than a dense one
_SHORT_ROW_MAX_LENGTH = 12  # a pivot in such a row is cheap, whatever the size of the matrix
_SHORT_PIVOTS_PER_DEADLINE_CHECK = 64
_REQUEUE_MAX_COUNT = 2  # a column that gets this short is queued again; longer ones are corrected when popped


class _Pivot(NamedTuple):
    row: int
    column: int
    value: fmpq
    row_entries: dict[int, fmpq]  # by column, without the pivot: a row of U
    multipliers: list[tuple[int, fmpq]]  # each row from which a multiple of the pivot row was subtracted: a column of L


def is_dense(matrix: Matrix) -> bool:
    return _exceeds_fraction(int(matrix.count_row_nonzeros().sum()), _DENSE_MIN_DENSITY, *matrix.shape)


def _exceeds_fraction(entry_count: int, fraction: float, row_count: int, column_count: int) -> bool:
    return min(row_count, column_count) >= _DENSE_MIN_SIZE and entry_count > fraction * row_count * column_count


class _ActiveSubmatrix:
    """The rows and columns that have no pivot yet."""

    def __init__(self, matrix: Sparse) -> None:
        self.rows = matrix.to_row_mappings()
        self.row_lengths = list(map(len, self.rows))  # 0 for a pivot row
        self.rows_by_column: list[set[int]] = [set() for _ in range(matrix.shape[1])]
        for index, row in enumerate(self.rows):
            for column in row:
                self.rows_by_column[column].add(index)
        self.pivots: list[_Pivot] = []
        self.dependent_rows = [index for index, row in enumerate(self.rows) if not row]
        self._singleton_rows = [index for index, row in enumerate(self.rows) if len(row) == 1]
        self._column_queue = [(len(rows), column) for column, rows in enumerate(self.rows_by_column) if rows]
        heapq.heapify(self._column_queue)

    def eliminate_while_sparse(self) -> None:
        while position := self._choose_pivot():
            row, column = position
            is_long = self.row_lengths[row] > _SHORT_ROW_MAX_LENGTH
            if is_long and self._is_update_dense(row, column):
                return
            if is_long or len(self.pivots) % _SHORT_PIVOTS_PER_DEADLINE_CHECK == 0:
                check_deadline("eliminating")
            self._eliminate_column(row, column)

    def _choose_pivot(self) -> tuple[int, int] | None:
        """Return a row singleton, or else the shortest row of a shortest column."""
        while self._column_queue and self._singleton_rows:
            if self.row_lengths[row := self._singleton_rows.pop()] == 1:
                return row, next(iter(self.rows[row]))
        while self._column_queue:
            queued_count, column = heapq.heappop(self._column_queue)
            rows = self.rows_by_column[column]
            if len(rows) > queued_count:
                heapq.heappush(self._column_queue, (len(rows), column))
            elif rows:
                return min(rows, key=self.row_lengths.__getitem__), column
        return None

    def _is_update_dense(self, row: int, column: int) -> bool:
        update_count = self.row_lengths[row] * len(self.rows_by_column[column])
        row_count = len(self.rows) - len(self.pivots) - len(self.dependent_rows)
        return _exceeds_fraction(update_count, _DENSE_MIN_UPDATE_FRACTION, row_count, 1 + len(self._column_queue))

    def _eliminate_column(self, pivot_row: int, pivot_column: int) -> None:
        rows_by_column, pivot_entries = self.rows_by_column, self.rows[pivot_row]
        pivot_value = pivot_entries.pop(pivot_column)
        rows_by_column[pivot_column].remove(pivot_row)
        self.row_lengths[pivot_row] = 0
        multipliers = []
        for index in rows_by_column[pivot_column]:
            row = self.rows[index]
            multiplier = row.pop(pivot_column) / pivot_value
            multipliers.append((index, multiplier))
            negated = -multiplier
            for column, value in pivot_entries.items():
                if column not in row:
                    row[column] = negated * value
                    rows_by_column[column].add(index)
                elif updated := row[column] + negated * value:
                    row[column] = updated
                else:
                    del row[column]
                    rows_by_column[column].remove(index)
            self.row_lengths[index] = len(row)
            if len(row) == 1:
                self._singleton_rows.append(index)
            elif not row:
                self.dependent_rows.append(index)
        rows_by_column[pivot_column].clear()
        for column in pivot_entries:
            rows_by_column[column].remove(pivot_row)
            if 0 < (count := len(rows_by_column[column])) <= _REQUEUE_MAX_COUNT:
                heapq.heappush(self._column_queue, (count, column))
        self.pivots.append(_Pivot(pivot_row, pivot_column, pivot_value, pivot_entries, multipliers))

    def factorize_remainder(self, prove_rank: bool) -> DenseLU | None:
        if not (rows := [index for index, length in enumerate(self.row_lengths) if length]):
            return None
        columns = [column for column, rows in enumerate(self.rows_by_column) if rows]
        remainder = Sparse.from_rows([self.rows[index] for index in rows], len(self.rows_by_column))
        return DenseLU(remainder.take_columns(np.array(columns, dtype=int)), rows, columns, prove_rank)


class MarkowitzLU:
    """A factorisation with the attributes and methods of `Elimination`."""

    def __init__(self, matrix: Matrix, prove_rank: bool) -> None:
        self.shape = matrix.shape
        self._pivots: list[_Pivot] = []
        self.dependent_rows: list[int] = []
        self._dense_block: DenseLU | None
        if is_dense(matrix):
            self._dense_block = DenseLU(matrix, range(matrix.shape[0]), range(matrix.shape[1]), prove_rank)
        else:
            active = _ActiveSubmatrix(matrix.to_sparse())
            active.eliminate_while_sparse()
            self._pivots, self.dependent_rows = active.pivots, active.dependent_rows
            self._dense_block = active.factorize_remainder(prove_rank)
        self.rows = [pivot.row for pivot in self._pivots]
        self.columns = [pivot.column for pivot in self._pivots]
        if self._dense_block:
            self.rows += self._dense_block.rows
            self.columns += self._dense_block.columns

    def solve(self, rhs: Vector) -> Vector:
        values, x = rhs.to_rationals(), [_ZERO] * self.shape[1]
        for pivot in self._pivots:
            if value := values[pivot.row]:
                for row, multiplier in pivot.multipliers:
                    values[row] -= multiplier * value
        if self._dense_block:
            self._dense_block.solve_into(x, values)
        for pivot in reversed(self._pivots):
            value = values[pivot.row]
            for column, entry in pivot.row_entries.items():
                if x[column]:
                    value -= entry * x[column]
            x[pivot.column] = value / pivot.value
        return Vector.from_rationals(x)

    def solve_transposed(self, target: Vector) -> Vector:
        values, y = target.to_rationals(), [_ZERO] * self.shape[0]
        for pivot in self._pivots:
            if values[pivot.column]:
                y[pivot.row] = value = values[pivot.column] / pivot.value
                for column, entry in pivot.row_entries.items():
                    values[column] -= entry * value
        if self._dense_block:
            self._dense_block.solve_transposed_into(y, values)
        for pivot in reversed(self._pivots):
            for row, multiplier in pivot.multipliers:
                if y[row]:
                    y[pivot.row] -= multiplier * y[row]
        return Vector.from_rationals(y)
