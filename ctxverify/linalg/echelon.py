"""Which rows are independent of the rows before them. `Elimination` reorders rows, and so cannot tell."""

from collections.abc import Iterator

from flint import fmpq

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.matrix import Sparse


def iterate_rank_increases(matrix: Sparse) -> Iterator[bool]:
    """Yield for each row whether it increases the rank. It is quickest if the later columns are the sparser ones."""
    pivot_rows: dict[int, dict[int, fmpq]] = {}  # by their last column, where they have a 1 that is not stored
    for row in matrix.to_row_mappings():
        check_deadline("eliminating")
        while row and (last_column := max(row)) in pivot_rows:
            multiplier = row.pop(last_column)
            for column, value in pivot_rows[last_column].items():
                if updated := row.get(column, 0) - multiplier * value:
                    row[column] = updated
                else:
                    del row[column]
        is_independent = bool(row)
        if is_independent:
            pivot = row.pop(last_column)
            pivot_rows[last_column] = {column: value / pivot for column, value in row.items()}
        yield is_independent
