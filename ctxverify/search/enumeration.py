"""Bit-parallel enumeration of all tasks, for up to about 36 hidden bits.

A task is an integer whose binary digits are a permutation of the hidden bits. Its lowest 6 digits select a bit of a
64-bit word, and the others select the column and the row of that word. A bit stays set while its task fits the examples
so far. Each block of rows goes through the examples in up to three representations, as its survivors become fewer:

1. whole rows of words, stored once for all rows that the examples so far do not distinguish;
2. the nonzero words with their coordinates, pooled over blocks so that numpy calls stay large;
3. single tasks, evaluated on many examples at once.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.vector import Array
from ctxverify.search.functions import BooleanFunctions
from ctxverify.search.grid import LookupGrid, split_key
from ctxverify.search.refutations import Refutation

_STAGE = "enumerating tasks"
_WORD_INDEX_BITS = 6
# 2 MB if all its rows differ. Few do while they are dense, so a block stays in the L2 cache.
_BLOCK_WORDS = 1 << 18
# A word with coordinates costs about three times as much as a word in a whole row.
_MIN_ROW_DENSITY = 1 / 3
# Below this many words, the overhead of a numpy call exceeds its work.
_MIN_BATCH_WORDS = 1 << 12
# Evaluating this many tasks on an example costs about as much as building the example's grid.
_MAX_SINGLE_TASKS = 128
_SINGLE_TASK_CHUNK_EXAMPLES = 256
# Bits and rows are sorted by this many leading examples. After them, nearly all rows differ or are sparse.
_SORT_EXAMPLES = 10
# With fewer hidden bits, sorting costs more than it saves.
_MIN_SORTED_BITS = 20
_MAX_GRID_CACHE_BYTES = 1 << 28


class _Words(NamedTuple):
    """Nonzero words of surviving tasks, with their coordinates."""

    words: Array
    rows: Array
    columns: Array

    def concatenate(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, other, strict=True)))


def _count_set_bits(words: Array) -> int:
    return int(np.bitwise_count(words).sum(dtype=np.uint32))


def _rank_bits(functions: BooleanFunctions, example_count: int) -> Array:
    """Return a new index for each hidden bit, so that few rows differ on the first `example_count` examples.

    Bits whose key weights are equal, or all opposite, are interchangeable and get adjacent indices. Bits that are read
    earlier get higher indices, which select the row.
    """
    if not example_count:
        return np.arange(functions.bit_count)
    entries = slice(functions.indptr[example_count])
    examples = np.repeat(np.arange(example_count), functions.support_sizes[:example_count])
    # The extra example reads every bit, so each bit has a first nonzero weight.
    weights = np.zeros((example_count + 1, functions.bit_count), dtype=np.int64)
    weights[examples, functions.bits[entries]] = functions.key_weights[entries]
    weights[-1] = 1
    first_examples = np.argmax(weights != 0, axis=0)
    weights *= np.sign(weights[first_examples, np.arange(functions.bit_count)])
    return np.argsort(np.lexsort([*weights[::-1], -first_examples]))


class _Enumeration:
    """One pass over all tasks. At its end, counts[i] is the number of tasks that fit examples 0..i-1."""

    def __init__(self, functions: BooleanFunctions, labels: Array) -> None:
        self.counts = [1 << functions.bit_count] + [0] * len(functions)
        self._sort_example_count = min(len(functions), _SORT_EXAMPLES) if functions.bit_count >= _MIN_SORTED_BITS else 0
        # Hidden bit j is binary digit digit_indices[j] of a task.
        self.digit_indices = _rank_bits(functions, self._sort_example_count)
        self._functions = replace(functions, bits=self.digit_indices[functions.bits])
        self._labels = labels.astype(bool)
        self._word_bits = min(functions.bit_count, _WORD_INDEX_BITS)
        self._row_bits = min(functions.bit_count // 2, functions.bit_count - self._word_bits)
        self._column_bits = functions.bit_count - self._word_bits - self._row_bits
        self._grids: dict[int, LookupGrid] = {}
        self._grid_cache_bytes = 0
        # Small batches by the index of their next example. The next batch to reach that example absorbs them.
        self._deferred: dict[int, _Words] = {}

    def iterate_fitting_tasks(self) -> Iterator[int]:
        """Run the pass, and yield one task from each batch in which some task fits all examples."""
        rows = self._sort_rows()
        block_rows = _BLOCK_WORDS >> self._column_bits
        for block_number, start in enumerate(range(0, len(rows), block_rows), start=1):
            yield from self._filter_words(*self._filter_rows(rows[start : start + block_rows]))
            # Flush after blocks 1, 2, 4, ...: a witness is found early, and the last block is one of these.
            while block_number.bit_count() == 1 and self._deferred:
                position = min(self._deferred)
                yield from self._filter_words(self._deferred.pop(position), position, may_defer=False)

    def _get_grid(self, position: int) -> LookupGrid:
        """Return the words of the tasks that fit example `position`."""
        if position in self._grids:
            return self._grids[position]
        group_sizes = self._word_bits, self._column_bits, self._row_bits
        (word_keys, column_keys, row_keys), values = split_key(self._functions, position, group_sizes)
        outer_keys = np.arange(len(values) - word_keys.max())
        is_fitting = np.zeros((len(outer_keys), 1 << _WORD_INDEX_BITS), dtype=bool)
        is_fitting[:, : len(word_keys)] = (values == self._labels[position])[outer_keys[:, None] + word_keys]
        table = np.packbits(is_fitting, bitorder="little").view("<u8")
        grid = LookupGrid(table, row_keys, column_keys)
        if self._grid_cache_bytes + grid.max_bytes <= _MAX_GRID_CACHE_BYTES:
            self._grids[position] = grid
            self._grid_cache_bytes += grid.max_bytes
        return grid

    def _sort_rows(self) -> Array:
        """Return the row indices in the lexicographic order of their keys on the leading examples."""
        positions = range(self._sort_example_count)
        if not positions:
            return np.arange(1 << self._row_bits)
        # numpy uses radix sort for 16-bit keys.
        return np.lexsort([self._get_grid(position).row_keys.astype(np.uint16) for position in reversed(positions)])

    def _filter_rows(self, rows: Array) -> tuple[_Words, int]:
        """Apply examples to whole rows while they are dense. Return the survivors and the next example's index.

        Consecutive rows with equal keys on all examples so far are equal, so `block` holds one row for each such run.
        """
        full_word = (1 << (1 << self._word_bits)) - 1
        block = np.full((1, 1 << self._column_bits), full_word, dtype=np.uint64)
        run_indices = np.zeros(len(rows), dtype=np.intp)
        is_run_start = np.arange(len(rows)) == 0
        position = 0
        while position < len(self._labels) and self._functions.bit_count > _WORD_INDEX_BITS:
            check_deadline(_STAGE)
            grid = self._get_grid(position)
            keys = grid.row_keys.take(rows)
            is_run_start[1:] |= keys[1:] != keys[:-1]
            block = block.take(run_indices[is_run_start], axis=0)
            block &= grid.get_rows(rows[is_run_start])
            run_indices = is_run_start.cumsum() - 1
            position += 1
            word_counts = np.bitwise_count(block)
            self.counts[position] += int(word_counts.sum(axis=1, dtype=np.uint32).take(run_indices).sum())
            survivor_estimate = np.count_nonzero(word_counts) * len(rows) / len(block)
            if survivor_estimate < _MIN_ROW_DENSITY * block.size or survivor_estimate <= _MAX_SINGLE_TASKS:
                break
        indices = np.flatnonzero((block != 0).take(run_indices, axis=0))
        row_offsets, columns = indices >> self._column_bits, indices & (block.shape[1] - 1)
        words = block.take(run_indices.take(row_offsets) << self._column_bits | columns)
        return _Words(words, rows.take(row_offsets), columns), position

    def _filter_words(self, batch: _Words, position: int, *, may_defer: bool = True) -> Iterator[int]:
        """Apply the examples from `position` on to `batch`, and yield a task that fits them all, if there is one."""
        while len(batch.words) and position < len(self._labels):
            check_deadline(_STAGE)
            if position in self._deferred:
                batch = batch.concatenate(self._deferred.pop(position))
            if may_defer and len(batch.words) < _MIN_BATCH_WORDS:
                self._deferred[position] = batch
                return
            if len(batch.words) <= _MAX_SINGLE_TASKS and _count_set_bits(batch.words) <= _MAX_SINGLE_TASKS:
                yield from self._filter_tasks(self._unpack_tasks(batch), position)
                return
            words = self._get_grid(position).get_entries(batch.rows, batch.columns)
            words &= batch.words
            position += 1
            self.counts[position] += _count_set_bits(words)
            nonzero = np.flatnonzero(words != 0)
            batch = _Words(words.take(nonzero), batch.rows.take(nonzero), batch.columns.take(nonzero))
        if len(batch.words):
            yield int(self._unpack_tasks(_Words(*(array[:1] for array in batch)))[0])

    def _unpack_tasks(self, batch: _Words) -> Array:
        is_set = batch.words[:, None] >> np.arange(1 << self._word_bits, dtype=np.uint64) & np.uint64(1)
        indices, low_bits = np.nonzero(is_set)
        return (batch.rows[indices] << self._column_bits | batch.columns[indices]) << self._word_bits | low_bits

    def _filter_tasks(self, tasks: Array, position: int) -> Iterator[int]:
        """Apply the examples from `position` on to single tasks, and yield one that fits them all, if there is one."""
        for start in range(position, len(self._labels), _SINGLE_TASK_CHUNK_EXAMPLES):
            check_deadline(_STAGE)
            stop = start + _SINGLE_TASK_CHUNK_EXAMPLES
            values = self._functions.evaluate(_unpack_bits(tasks, self._functions.bit_count), start, stop)
            fits_prefix = np.logical_and.accumulate(values == self._labels[start:stop], axis=1)
            for prefix_length, count in enumerate(fits_prefix.sum(axis=0).tolist(), start=start + 1):
                self.counts[prefix_length] += count
            tasks = tasks[fits_prefix[:, -1]]
            if not len(tasks):
                return
        yield int(tasks[0])


def _unpack_bits(tasks: Array, bit_count: int) -> Array:
    return (tasks[..., None] >> np.arange(bit_count) & 1).astype(np.uint8)


def count_by_enumeration(functions: BooleanFunctions, labels: Array) -> list[int]:
    """Count the tasks that fit each prefix of the examples.

    Parameters
    ----------
    functions : BooleanFunctions
        m functions of at most 36 bits.
    labels : array of shape (m,)
        The value, 0 or 1, that a task must give each function.

    Returns
    -------
    list of int
        m + 1 counts. Entry i is the number of tasks that fit examples 0..i-1.
    """
    enumeration = _Enumeration(functions, labels)
    for _ in enumeration.iterate_fitting_tasks():
        pass
    return enumeration.counts


def find_by_enumeration(functions: BooleanFunctions, labels: Array) -> Array | Refutation:
    """Return the bits of a task that fits all examples, or a refutation of the shortest prefix that none fits."""
    enumeration = _Enumeration(functions, labels)
    for task in enumeration.iterate_fitting_tasks():
        return _unpack_bits(np.array(task), functions.bit_count)[enumeration.digit_indices]
    return Refutation(core=list(range(enumeration.counts.index(0))))
