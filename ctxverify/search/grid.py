"""The values of one function on all tasks, as a two-dimensional array that is never stored whole.

Split the hidden bits into row bits and column bits. The key of a function is affine in the bits, so it is a row key
plus a column key, and rows with equal keys are equal (meet in the middle).
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ctxverify.linalg.vector import Array
from ctxverify.search.functions import BooleanFunctions

# Copying a stored row is about five times faster than looking up its entries. A threshold function has at most 19
# distinct rows, but a truth table can have thousands, which would not fit in memory.
_MAX_STORED_ROWS = 32
# Up to here one matrix product lists the subset sums faster than an outer sum of two halves.
_MAX_PRODUCT_BITS = 11


class KeyParts(NamedTuple):
    """The key of one function as a sum, with a term for each group of consecutive hidden bits.

    terms[g][a] is the term of group g when its bits spell the integer a. The least value of each term is 0.
    """

    terms: list[Array]
    values: Array


@cache
def _list_assignments(bit_count: int) -> Array:
    """Return the 0/1 matrix whose row a holds the bits of a. It is float32 for BLAS: keys are far below 2**24."""
    return (np.arange(1 << bit_count)[:, None] >> np.arange(bit_count) & 1).astype(np.float32)


def _list_subset_sums(weights: Array) -> Array:
    """Return, for each integer a, the sum of the `weights` that its bits select, minus the least such sum."""
    if len(weights) > _MAX_PRODUCT_BITS:
        middle = len(weights) // 2
        return np.add.outer(_list_subset_sums(weights[middle:]), _list_subset_sums(weights[:middle])).ravel()
    sums = (_list_assignments(len(weights)) @ weights).astype(np.intp)
    return sums - sums.min()


def split_key(functions: BooleanFunctions, row: int, group_sizes: tuple[int, ...]) -> KeyParts:
    """Split the key of function `row` over groups of `group_sizes` bits, from the lowest bit up."""
    entries = slice(functions.indptr[row], functions.indptr[row + 1])
    weights = np.zeros(sum(group_sizes), dtype=np.float32)
    weights[functions.bits[entries]] = functions.key_weights[entries]
    terms = []
    start = 0
    for size in group_sizes:
        terms.append(_list_subset_sums(weights[start : start + size]))
        start += size
    # The least key is 0, so the shifts above add up to the function's key offset.
    return KeyParts(terms, functions.look_up(row, np.arange(functions.count_keys(row))))


class LookupGrid:
    """The array whose entry (row, column) is table[row_keys[row] + column_keys[column]]."""

    def __init__(self, table: Array, row_keys: Array, column_keys: Array) -> None:
        self._table = table
        self.row_keys = row_keys
        self._column_keys = column_keys
        is_key_used = np.bincount(row_keys) > 0
        self._distinct_row_keys = np.flatnonzero(is_key_used)
        self._key_ranks = np.cumsum(is_key_used) - 1

    @property
    def max_bytes(self) -> int:
        """An upper bound on the memory that this object will hold."""
        stored_row_count = min(len(self._distinct_row_keys), _MAX_STORED_ROWS)
        arrays = self._table, self.row_keys, self._column_keys, self._distinct_row_keys, self._key_ranks
        return sum(array.nbytes for array in arrays) + stored_row_count * len(self._column_keys) * self._table.itemsize

    @cached_property
    def _distinct_rows(self) -> Array:
        return self._table.take(self._distinct_row_keys[:, None] + self._column_keys)

    def get_rows(self, rows: Array | slice) -> Array:
        """Return a new two-dimensional array of the given rows."""
        keys = self.row_keys[rows]
        if len(self._distinct_row_keys) > _MAX_STORED_ROWS:
            return self._table.take(keys[:, None] + self._column_keys)
        return self._distinct_rows.take(self._key_ranks.take(keys), axis=0)

    def get_entries(self, rows: Array, columns: Array) -> Array:
        """Return the entries at the pairs (rows[k], columns[k])."""
        keys = self.row_keys.take(rows)
        keys += self._column_keys.take(columns)
        return self._table.take(keys)
