"""Boolean functions of a few bits each, validated and packed into flat arrays."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import convert_to_numpy, is_array_like
from ctxverify.linalg.vector import Array

MAX_KAPPA = 16
MAX_TABLE_ENTRIES = 2**26  # over all examples
MAX_BITS = 2**31
_INVALID_VALUE = 2


class TableGroup(NamedTuple):
    """The examples `rows` that read k bits, with their `supports` (k columns) and table `values` (2^k columns)."""

    rows: Array
    supports: Array
    values: Array


@dataclass(frozen=True, eq=False)
class TruthTables:
    """Example i has the next sizes[i] of `bits` as its support, and the next 2^sizes[i] of `values` as its table."""

    sizes: Array
    bits: Array
    values: Array

    @cached_property
    def bit_indptr(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def value_indptr(self) -> Array:
        return np.concatenate([[0], np.cumsum(1 << self.sizes)])

    def group_by_size(self) -> Iterator[TableGroup]:
        for size in np.flatnonzero(np.bincount(self.sizes)).tolist():
            rows = np.flatnonzero(self.sizes == size)
            if len(rows) == len(self.sizes):
                yield TableGroup(rows, self.bits.reshape(len(rows), size), self.values.reshape(len(rows), -1))
            else:
                supports = self.bits[self.bit_indptr[rows, None] + np.arange(size)]
                values = self.values[self.value_indptr[rows, None] + np.arange(1 << size)]
                yield TableGroup(rows, supports, values)

    def take(self, rows: Array) -> TruthTables:
        def gather_segments(flat: Array, indptr: Array) -> Array:
            lengths = indptr[rows + 1] - indptr[rows]
            return flat[np.repeat(indptr[rows + 1] - np.cumsum(lengths), lengths) + np.arange(lengths.sum())]

        bits = gather_segments(self.bits, self.bit_indptr)
        return TruthTables(self.sizes[rows], bits, gather_segments(self.values, self.value_indptr))

    def concatenate(self, other: TruthTables) -> TruthTables:
        return TruthTables(*map(np.concatenate, zip(self.get_arrays(), other.get_arrays(), strict=True)))

    def get_arrays(self) -> tuple[Array, Array, Array]:
        return self.sizes, self.bits, self.values

    def to_support_lists(self) -> list[list[int]]:
        bits = self.bits.tolist()
        return [bits[start:end] for start, end in pairwise(self.bit_indptr.tolist())]

    def to_strings(self) -> list[str]:
        text = (self.values + ord("0")).tobytes().decode()
        return [text[start:end] for start, end in pairwise(self.value_indptr.tolist())]

    def evaluate(self, w: Array) -> Array:
        """Return the value of each function at the hidden bits `w`."""
        result = np.zeros(len(self.sizes), dtype=np.int8)
        for rows, supports, values in self.group_by_size():
            table_indices = w[supports] @ (1 << np.arange(supports.shape[1]))
            result[rows] = values[np.arange(len(rows)), table_indices]
        return result


def check_table_size(sizes: Array) -> None:
    """Raise InputError if supports of these sizes pass MAX_KAPPA, or their tables MAX_TABLE_ENTRIES."""
    if len(too_large := np.flatnonzero(sizes > MAX_KAPPA)):
        raise InputError(f"example {too_large[0]}: {sizes[too_large[0]]} bits, past the limit of κ = {MAX_KAPPA}")
    if (1 << sizes).sum() > MAX_TABLE_ENTRIES:
        raise InputError(f"the tables hold more than the limit of {MAX_TABLE_ENTRIES:,} entries in all")


def parse_truth_tables(n_bits: int, supports: Any, tables: Any) -> TruthTables:
    supports, tables = convert_to_numpy(supports), convert_to_numpy(tables)
    if callable(tables) and is_array_like(supports):
        tables = [tables] * len(supports)
    if not (is_array_like(supports) and is_array_like(tables)):
        raise InputError("supports and tables must be lists, with one entry for each example")
    if len(supports) != len(tables):
        raise InputError(f"there are {len(supports):,} supports, but {len(tables):,} tables")
    sizes, bits = _flatten_supports(supports, n_bits)
    check_table_size(sizes)
    result = TruthTables(sizes, bits, _flatten_tables(tables, sizes))
    for group in result.group_by_size():
        ordered = np.sort(group.supports, axis=1)
        if len(repeats := np.argwhere(ordered[:, 1:] == ordered[:, :-1])):
            row, position = repeats[0]
            raise InputError(f"example {group.rows[row]}: bit {ordered[row, position]} is repeated in the support")
    return result


def _flatten_supports(supports: Any, n_bits: int) -> tuple[Array, Array]:
    """Return the size of each support, and all their bits. Valid arrays and lists of ints skip the slow validation."""
    if isinstance(supports, np.ndarray) and supports.ndim == 2 and supports.dtype.kind in "iu":
        if ((supports >= 0) & (supports < n_bits)).all():
            return np.full(len(supports), supports.shape[1]), supports.astype(np.int64).ravel()
    elif set(map(type, supports)) <= {list, tuple}:
        bits = list(chain.from_iterable(supports))
        if set(map(type, bits)) <= {int} and min(bits, default=0) >= 0 and max(bits, default=-1) < n_bits:
            return np.fromiter(map(len, supports), dtype=np.int64), np.array(bits, dtype=np.int64)
    validated = [_parse_support(convert_to_numpy(support), index, n_bits) for index, support in enumerate(supports)]
    return _flatten_supports(validated, n_bits)


def _parse_support(support: Any, index: int, n_bits: int) -> list[int]:
    if not is_array_like(support):
        raise InputError(f"example {index}: a support is a list of bits, not {quote_value(support)}")
    for bit in support:
        if isinstance(bit, bool) or not isinstance(bit, numbers.Integral) or not 0 <= int(bit) < n_bits:
            problem = f"{quote_value(bit)} is not one of the {n_bits:,} bits, which count from 0"
            raise InputError(f"example {index}: {problem}")
    return list(map(int, support))


def _flatten_tables(tables: Any, sizes: Array) -> Array:
    if isinstance(tables, np.ndarray) and tables.ndim == 2 and tables.dtype.kind in "biuf":
        lengths = np.full(len(tables), tables.shape[1])
        values = np.select([tables == 0, tables == 1], [0, 1], _INVALID_VALUE).ravel()
    else:
        if set(map(type, tables)) - {str}:
            tables = [_format_table(table, int(sizes[index]), index) for index, table in enumerate(tables)]
        lengths = np.fromiter(map(len, tables), dtype=np.int64)
        values = np.frombuffer("".join(tables).encode("ascii", "replace"), dtype=np.uint8) - np.uint8(ord("0"))
    if len(invalid := np.flatnonzero(lengths != 1 << sizes)):
        index = invalid[0]
        size = sizes[index]
        raise InputError(f"example {index}: a table on {size} bits has {1 << size} entries, not {lengths[index]}")
    if len(invalid := np.flatnonzero(values >= _INVALID_VALUE)):
        index = np.searchsorted(np.cumsum(lengths), invalid[0], side="right")
        raise InputError(f"example {index}: a table holds only 0 and 1, not {quote_value(tables[index])}")
    return values.astype(np.uint8)


def _format_table(table: Any, size: int, index: int) -> str:
    """Return a function of `size` bits, or a list of its values, as a string of 0s and 1s."""
    if callable(table):
        table = [table(*bits[::-1]) for bits in product((0, 1), repeat=size)]
    if isinstance(table, str):
        return str(table)
    table = convert_to_numpy(table)
    if not is_array_like(table) or any(is_array_like(value) or value not in (0, 1) for value in table):
        raise InputError(f"example {index}: a table is a string or list of 0s and 1s, not {quote_value(table)}")
    return "".join("1" if value else "0" for value in table)
