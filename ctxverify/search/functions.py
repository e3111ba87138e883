"""The input of a search: one Boolean function of the hidden bits for each example."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ctxverify.linalg.vector import Array


def gather_segments(indptr: Array, rows: Array) -> Array:
    """Return the concatenation of range(indptr[row], indptr[row + 1]) over `rows`."""
    sizes = indptr[rows + 1] - indptr[rows]
    return np.repeat(indptr[rows + 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())


def compute_indptr(sizes: Array) -> Array:
    """Return the CSR index pointer of consecutive segments with the given sizes."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


@dataclass(frozen=True, eq=False)
class BooleanFunctions(ABC):
    """A sequence of functions of `bit_count` hidden bits. Function i reads the distinct bits[indptr[i]:indptr[i + 1]].

    Each function is a table lookup at an integer key that is affine in the bits: `key_offsets[i]` plus the sum of the
    `key_weights` of its bits that are 1. Enumeration needs no more than that, so it serves both subclasses.
    """

    bit_count: int
    indptr: Array
    bits: Array

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def support_sizes(self) -> Array:
        """The number of bits that each function reads."""
        return np.diff(self.indptr)

    @property
    @abstractmethod
    def key_weights(self) -> Array:
        """For each entry of `bits`, what the key gains if that bit is 1."""

    @property
    @abstractmethod
    def key_offsets(self) -> Array:
        """For each function, the key at w = 0."""

    @abstractmethod
    def look_up(self, rows: Array | int, keys: Array) -> Array:
        """Return the values of the functions `rows` at `keys`, as booleans. The two arguments are broadcast."""

    @abstractmethod
    def count_keys(self, row: int) -> int:
        """Return the number of keys of function `row`. They count from 0."""

    @abstractmethod
    def find_constant_functions(self) -> Array:
        """Return a mask of the functions to which all tasks give the same value."""

    @abstractmethod
    def take(self, rows: Array) -> Self:
        """Return the functions at the indices `rows`."""

    def evaluate(self, tasks: Array, start: int = 0, stop: int | None = None) -> Array:
        """Return the values of functions start..stop-1 on 0/1 `tasks` of shape (..., bit_count), as booleans."""
        rows = np.arange(len(self))[start:stop]
        indptr = self.indptr[start : start + len(rows) + 1]
        entries = slice(indptr[0], indptr[-1])
        sums = np.zeros((*tasks.shape[:-1], indptr[-1] - indptr[0] + 1), dtype=np.int64)
        np.cumsum(tasks[..., self.bits[entries]] * self.key_weights[entries], axis=-1, out=sums[..., 1:])
        return self.look_up(rows, np.diff(sums[..., indptr - indptr[0]]) + self.key_offsets[rows])

    def drop_unused_bits(self) -> tuple[Self, Array]:
        """Return the same functions over only the bits that they read, and the original index of each such bit.

        The bit that is read first gets the highest index. Enumeration splits on the highest bits, so the first
        examples then eliminate whole blocks.
        """
        used_bits, first_entries, inverse = np.unique(self.bits, return_index=True, return_inverse=True)
        order = np.argsort(-first_entries)
        return replace(self, bit_count=len(used_bits), bits=np.argsort(order)[inverse]), used_bits[order]


@dataclass(frozen=True, eq=False)
class ThresholdFunctions(BooleanFunctions):
    """Function i is 1 if at least thresholds[i] of its literals are true. Its key is the number of true literals.

    Literal k is true if w[bits[k]] == polarities[k], a boolean.

    Examples
    --------
    >>> clause = ThresholdFunctions(2, np.array([0, 2]), np.array([0, 1]), np.array([True, False]), np.array([1]))
    >>> clause.evaluate(np.array([[0, 0], [0, 1]])).tolist()
    [[True], [False]]
    """

    polarities: Array
    thresholds: Array

    @cached_property
    def key_weights(self) -> Array:
        return np.where(self.polarities, 1, -1)

    @cached_property
    def key_offsets(self) -> Array:
        return np.diff(compute_indptr(~self.polarities)[self.indptr])

    def look_up(self, rows: Array | int, keys: Array) -> Array:
        return keys >= self.thresholds[rows]

    def count_keys(self, row: int) -> int:
        return int(self.support_sizes[row]) + 1

    def find_constant_functions(self) -> Array:
        return (self.thresholds <= 0) | (self.thresholds > self.support_sizes)

    def take(self, rows: Array) -> Self:
        entries = gather_segments(self.indptr, rows)
        indptr = compute_indptr(self.support_sizes[rows])
        return type(self)(self.bit_count, indptr, self.bits[entries], self.polarities[entries], self.thresholds[rows])

    def fix_bits(self, true_literals: list[int]) -> Self:
        """Return the functions that remain when the DIMACS `true_literals` are substituted. No bit is renumbered."""
        literals = (self.bits + 1) * self.key_weights
        is_true = np.isin(literals, true_literals)
        is_free = ~(is_true | np.isin(-literals, true_literals))
        thresholds = self.thresholds - np.diff(compute_indptr(is_true)[self.indptr])
        indptr = compute_indptr(is_free)[self.indptr]
        return type(self)(self.bit_count, indptr, self.bits[is_free], self.polarities[is_free], thresholds)


@dataclass(frozen=True, eq=False)
class TableFunctions(BooleanFunctions):
    """Truth tables, concatenated in `values`. Bit j of the key of a function is the j-th hidden bit that it reads.

    Examples
    --------
    >>> parity = TableFunctions(2, np.array([0, 2]), np.array([0, 1]), np.array([0, 1, 1, 0]))
    >>> parity.evaluate(np.array([[0, 1], [1, 1]])).tolist()
    [[True], [False]]
    """

    values: Array

    @cached_property
    def value_indptr(self) -> Array:
        """The truth table of function i is values[value_indptr[i]:value_indptr[i + 1]]."""
        return compute_indptr(1 << self.support_sizes)

    @cached_property
    def key_weights(self) -> Array:
        return 1 << (np.arange(len(self.bits)) - np.repeat(self.indptr[:-1], self.support_sizes))

    @cached_property
    def key_offsets(self) -> Array:
        return np.zeros(len(self), dtype=np.int64)

    def look_up(self, rows: Array | int, keys: Array) -> Array:
        return self.values[self.value_indptr[rows] + keys] != 0

    def count_keys(self, row: int) -> int:
        return 1 << int(self.support_sizes[row])

    def find_constant_functions(self) -> Array:
        one_counts = np.diff(compute_indptr(self.values)[self.value_indptr])
        return (one_counts == 0) | (one_counts == 1 << self.support_sizes)

    def take(self, rows: Array) -> Self:
        bits = self.bits[gather_segments(self.indptr, rows)]
        values = self.values[gather_segments(self.value_indptr, rows)]
        return type(self)(self.bit_count, compute_indptr(self.support_sizes[rows]), bits, values)
