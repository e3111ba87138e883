"""Exact matrices in two layouts. An entry that is a float means its binary value.

scipy's sparse arrays cannot hold big numbers and take longer to import than most problems take to solve,
so `Sparse` keeps its own compressed rows and hands scipy a copy when floats are wanted.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
from flint import fmpq

from ctxverify.linalg.rationals import FLOAT64_BITS, float_to_json, rational_to_json, round_to_float
from ctxverify.linalg.vector import (
    Array,
    Vector,
    decompose_floats,
    downcast_to_int8,
    downcast_to_int64,
    to_object_array,
)

_BLOCK_ENTRIES = 1 << 16  # in float64, a block of this size stays in the processor's cache
_MIN_BLOCK_ROWS = 16
_SPARSE_MIN_SIZE = 1 << 16  # in a smaller matrix, multiplying by zeros costs less than skipping them
_SPARSE_MAX_DENSITY = 0.08  # per entry, BLAS is about 12 times as fast as a sparse product
_JSON_LIST_MIN_DENSITY = 0.25  # below this, a mapping from column to number is the shorter row
_RADIX_SORT_MAX_KEY = 1 << 16  # numpy sorts 16-bit keys by radix, several times faster


def _is_sparse(nonzero_count: int, shape: tuple[int, int]) -> bool:
    size = shape[0] * shape[1]
    return size > _SPARSE_MIN_SIZE and nonzero_count < _SPARSE_MAX_DENSITY * size


class Matrix(ABC):
    shape: tuple[int, int]
    data: Array  # machine integers, floats, Python ints or fmpq; never a mix

    @property
    def is_integer(self) -> bool:
        kind = self.data.dtype.kind
        return kind == "i" or not self.data.size or (kind == "O" and isinstance(self.data[0], int))

    @cached_property
    def max_abs_entry(self) -> Any:
        extremes = self.data.max(initial=0, keepdims=True), self.data.min(initial=0, keepdims=True)
        return max(abs(extreme.item()) for extreme in extremes)

    @cached_property
    def transposed(self) -> Matrix:
        return self._transpose()

    @abstractmethod
    def _transpose(self) -> Matrix: ...

    @abstractmethod
    def take(self, rows: Array) -> Matrix: ...

    @abstractmethod
    def take_columns(self, columns: Array) -> Matrix: ...

    @abstractmethod
    def scale_rows(self, signs: Array) -> Matrix:
        """Return each row times its sign, +1 or -1."""

    @abstractmethod
    def absolute(self) -> Matrix: ...

    @abstractmethod
    def to_sparse(self) -> Sparse: ...

    @abstractmethod
    def to_array(self) -> Array:
        """Return all entries, zeros included, in the dtype of `data`."""

    @abstractmethod
    def to_compact_layout(self) -> Matrix:
        """Return the same matrix in the layout that is quicker to multiply by."""

    @abstractmethod
    def to_floats(self) -> Any:
        """Return the nearest float64 values, as a numpy or scipy array."""

    @abstractmethod
    def multiply_floats(self, floats: Array) -> Array: ...

    @abstractmethod
    def count_row_nonzeros(self) -> Array: ...

    def scale_to_integer_rows(self) -> tuple[Matrix, Array]:
        """Return each row times the least positive integer that clears its denominators, and those integers."""
        if self.is_integer:
            return self, np.ones(self.shape[0], dtype=np.int64)
        return self.to_sparse().clear_denominators()

    def get_row(self, index: int) -> Vector:
        row = self.take(np.array([index])).to_sparse()
        values = Vector.from_array(row.data) if row.is_integer else Vector.from_rationals(row.to_rationals())
        return values.scatter(row.indices, self.shape[1])

    def to_json(self) -> list[Any]:
        """Return the rows as lists, or as mappings from column to number if most entries are zero."""
        sparse, width = self.to_sparse(), self.shape[1]
        if sparse.data.dtype.kind == "f":
            values = to_object_array(map(float_to_json, sparse.data.tolist()))
        elif sparse.is_integer and sparse.max_abs_entry < 2**FLOAT64_BITS:
            values = sparse.data
        else:
            values = to_object_array(map(rational_to_json, sparse.to_rationals()))
        if len(values) >= _JSON_LIST_MIN_DENSITY * self.shape[0] * width:
            return sparse.with_data(values).to_array().tolist()
        return sparse.group_by_row(map(cache(str), sparse.indices.tolist()), values.tolist())

    def equals(self, other: Matrix) -> bool:
        left, right = self.to_sparse(), other.to_sparse()
        if self.shape != other.shape or not np.array_equal(left.indptr, right.indptr):
            return False
        if not np.array_equal(left.indices, right.indices):
            return False
        if left.data.dtype == right.data.dtype != object:
            return np.array_equal(left.data, right.data)
        return left.to_rationals() == right.to_rationals()


class Dense(Matrix):
    """Machine numbers only. No integer is the lowest of its type, so negating is safe."""

    def __init__(self, data: Array) -> None:
        self.data, self.shape = data, (data.shape[0], data.shape[1])

    def _transpose(self) -> Matrix:
        return Dense(self.data.T)

    def take(self, rows: Array) -> Matrix:
        return Dense(self.data[rows])

    def take_columns(self, columns: Array) -> Matrix:
        return Dense(self.data[:, columns])

    def scale_rows(self, signs: Array) -> Matrix:
        return Dense(self.data * signs.astype(np.int8)[:, None])

    def absolute(self) -> Matrix:
        return Dense(np.abs(self.data))

    def to_sparse(self) -> Sparse:
        sparse = Sparse.from_array(self.data)
        return sparse.with_data(sparse.data.astype(np.int64 if self.is_integer else np.float64, copy=False))

    def to_array(self) -> Array:
        return self.data

    def to_compact_layout(self) -> Matrix:
        return self._sparse_layout or self

    @cached_property
    def _sparse_layout(self) -> Sparse | None:
        return self.to_sparse() if _is_sparse(int(np.count_nonzero(self.data)), self.shape) else None

    def to_floats(self) -> Array:
        return self.data.astype(np.float64, copy=False)

    def _iterate_row_blocks(self) -> Iterator[slice]:
        height = max(_MIN_BLOCK_ROWS, _BLOCK_ENTRIES // max(self.shape[1], 1))
        return (slice(start, start + height) for start in range(0, self.shape[0], height))

    def multiply_floats(self, floats: Array) -> Array:
        result = np.empty((self.shape[0], *floats.shape[1:]))
        for block in self._iterate_row_blocks():
            np.matmul(self.data[block].astype(np.float64, copy=False), floats, out=result[block])
        return result

    def count_row_nonzeros(self) -> Array:
        result = np.empty(self.shape[0], dtype=np.int64)
        for block in self._iterate_row_blocks():
            result[block] = (self.data[block] != 0).view(np.uint8).sum(axis=1, dtype=np.int32)
        return result

    def to_json(self) -> list[Any]:
        if self._sparse_layout:
            return self._sparse_layout.to_json()
        has_json_integers = self.is_integer and self.max_abs_entry < 2**FLOAT64_BITS
        if has_json_integers and np.count_nonzero(self.data) >= _JSON_LIST_MIN_DENSITY * self.data.size:
            return self.data.tolist()
        return super().to_json()


class Sparse(Matrix):
    """Compressed rows: row i has the nonzero `data[k]` in column `indices[k]`, for indptr[i] <= k < indptr[i + 1]."""

    def __init__(self, indptr: Array, indices: Array, data: Array, width: int) -> None:
        self.indptr, self.indices, self.data, self.shape = indptr, indices, data, (len(indptr) - 1, width)

    @staticmethod
    def from_sorted_entries(rows: Array, columns: Array, data: Array, shape: tuple[int, int]) -> Sparse:
        """Build a matrix from nonzero entries in row-major order."""
        return Sparse(_build_indptr(np.bincount(rows, minlength=shape[0])), columns, data, shape[1])

    @staticmethod
    def from_entries(rows: Array, columns: Array, data: Array, shape: tuple[int, int]) -> Sparse:
        """Build a matrix from nonzero entries in any order."""
        order = np.argsort(rows * shape[1] + columns, kind="stable")
        return Sparse.from_sorted_entries(rows, columns[order], data[order], shape)

    @staticmethod
    def from_rows(rows: Sequence[dict[int, fmpq]], width: int) -> Sparse:
        """Build a matrix from mappings of column to nonzero value."""
        values = list(chain.from_iterable(row.values() for row in rows))
        if all(value.q == 1 for value in values):
            data = downcast_to_int64(to_object_array(int(value.p) for value in values))
        else:
            data = to_object_array(values)
        entry_rows = np.repeat(np.arange(len(rows)), np.fromiter(map(len, rows), dtype=np.int64))
        return Sparse.from_entries(entry_rows, np.fromiter(chain(*rows), dtype=np.int64), data, (len(rows), width))

    @staticmethod
    def from_array(array: Array) -> Sparse:
        rows, columns = np.divmod(np.flatnonzero(array != 0), max(array.shape[1], 1))
        return Sparse.from_sorted_entries(rows, columns, array[rows, columns], (array.shape[0], array.shape[1]))

    @staticmethod
    def identity(size: int) -> Sparse:
        return Sparse(np.arange(size + 1), np.arange(size), np.ones(size, dtype=np.int64), size)

    @cached_property
    def row_indices(self) -> Array:
        """The row of each entry."""
        return np.repeat(np.arange(self.shape[0]), self.count_row_nonzeros())

    def with_data(self, data: Array) -> Sparse:
        return Sparse(self.indptr, self.indices, data, self.shape[1])

    def count_row_nonzeros(self) -> Array:
        return self.indptr[1:] - self.indptr[:-1]

    def sum_rows(self, entries: Array) -> Array:
        """Return the sum over each row of `entries`, which are in the order of `data`."""
        result = np.zeros(self.shape[0], dtype=entries.dtype)
        is_nonempty = self.count_row_nonzeros() > 0
        result[is_nonempty] = np.add.reduceat(entries, self.indptr[:-1][is_nonempty])
        return result

    def _transpose(self) -> Matrix:
        keys = self.indices.astype(np.uint16) if self.shape[1] <= _RADIX_SORT_MAX_KEY else self.indices
        order = np.argsort(keys, kind="stable")
        return Sparse.from_sorted_entries(
            self.indices, self.row_indices[order], self.data[order], (self.shape[1], self.shape[0])
        )

    def take(self, rows: Array) -> Sparse:
        counts = self.count_row_nonzeros()[rows]
        indptr = _build_indptr(counts)
        entries = np.repeat(self.indptr[rows] - indptr[:-1], counts) + np.arange(indptr[-1])
        return Sparse(indptr, self.indices[entries], self.data[entries], self.shape[1])

    def take_columns(self, columns: Array) -> Sparse:
        position = np.full(self.shape[1], -1)
        position[columns] = np.arange(len(columns))
        kept = np.flatnonzero(position[self.indices] >= 0)
        shape = (self.shape[0], len(columns))
        return Sparse.from_entries(self.row_indices[kept], position[self.indices[kept]], self.data[kept], shape)

    def scale_rows(self, signs: Array) -> Matrix:
        return self.with_data(self.data * signs[self.row_indices].astype(self.data.dtype))

    def absolute(self) -> Matrix:
        return self.with_data(np.abs(self.data))

    def to_sparse(self) -> Sparse:
        return self

    def to_array(self) -> Array:
        result = np.zeros(self.shape, dtype=self.data.dtype)
        result[self.row_indices, self.indices] = self.data
        return result

    def to_compact_layout(self) -> Matrix:
        return self if self.data.dtype == object or _is_sparse(len(self.data), self.shape) else Dense(self.to_array())

    @cached_property
    def float_data(self) -> Array:
        if self.data.dtype != object:
            return self.data.astype(np.float64, copy=False)
        return np.array([round_to_float(int(value.numerator), int(value.denominator)) for value in self.data.tolist()])

    def to_floats(self) -> Any:
        if not _is_sparse(len(self.data), self.shape):
            return self.with_data(self.float_data).to_array()
        from scipy.sparse import csr_array

        return csr_array((self.float_data, self.indices, self.indptr), shape=self.shape, copy=True)

    def multiply_floats(self, floats: Array) -> Array:
        return self.sum_rows(self.float_data * floats[self.indices])

    def to_rationals(self) -> list[fmpq]:
        """Return the entries, in the order of `data`."""
        values = self.data.tolist()
        if self.data.dtype == object:
            return list(map(fmpq, values)) if self.is_integer else values
        exact = {value: fmpq(*value.as_integer_ratio()) for value in set(values)}
        return list(map(exact.__getitem__, values))

    def to_row_mappings(self) -> list[dict[int, fmpq]]:
        return self.group_by_row(self.indices.tolist(), self.to_rationals())

    def group_by_row(self, keys: Iterable[Any], values: Iterable[Any]) -> list[dict[Any, Any]]:
        """Return a mapping for each row, from a key and a value for each entry."""
        pairs = zip(keys, values, strict=True)
        return [dict(islice(pairs, count)) for count in self.count_row_nonzeros().tolist()]

    def clear_denominators(self) -> tuple[Sparse, Array]:
        """Implement `scale_to_integer_rows` for entries that are floats or fmpq."""
        if self.data.dtype.kind == "f":
            odd_parts, exponents = decompose_floats(self.data)
            min_exponents = np.zeros(self.shape[0], dtype=np.int64)
            np.minimum.at(min_exponents, self.row_indices, exponents)
            integers = odd_parts.astype(object) << (exponents - min_exponents[self.row_indices]).astype(object)
            return self.with_data(downcast_to_int64(integers)), 1 << (-min_exponents).astype(object)
        numerators = to_object_array(int(value.p) for value in self.data)
        denominators = [int(value.q) for value in self.data]
        scales = to_object_array(math.lcm(*denominators[start:end]) for start, end in pairwise(self.indptr.tolist()))
        integers = numerators * (scales[self.row_indices] // to_object_array(denominators))
        return self.with_data(downcast_to_int64(integers)), scales


def _build_indptr(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _share_machine_dtype(parts: Sequence[Matrix]) -> bool:
    """Return whether numpy can put these entries in one array of machine numbers without rounding."""
    if any(part.data.dtype == object for part in parts):
        return False
    integer_parts = [part for part in parts if part.is_integer]
    return len(integer_parts) == len(parts) or all(part.max_abs_entry <= 2**FLOAT64_BITS for part in integer_parts)


def vstack(*parts: Matrix) -> Matrix:
    if all(isinstance(part, Dense) for part in parts) and _share_machine_dtype(parts):
        return Dense(np.concatenate([part.data for part in parts]))
    blocks = [part.to_sparse() for part in parts]
    if _share_machine_dtype(blocks) or all(block.is_integer for block in blocks):
        data = np.concatenate([block.data for block in blocks if block.data.size] or [np.zeros(0, dtype=np.int64)])
    else:
        data = to_object_array(chain.from_iterable(block.to_rationals() for block in blocks))
    indptr = _build_indptr(np.concatenate([block.count_row_nonzeros() for block in blocks]))
    return Sparse(indptr, np.concatenate([block.indices for block in blocks]), data, parts[0].shape[1])


def hstack(*parts: Matrix) -> Matrix:
    if all(isinstance(part, Dense) for part in parts) and _share_machine_dtype(parts):
        return Dense(np.concatenate([part.data for part in parts], axis=1))
    return vstack(*(part.transposed for part in parts)).transposed


def build_column(values: Vector) -> Matrix:
    integers = downcast_to_int64(values.numerators)
    if values.denominator == 1 and integers.dtype != object:
        return Dense(downcast_to_int8(integers)[:, None])
    return Sparse.from_rows([{0: value} if value else {} for value in values.to_rationals()], 1)
