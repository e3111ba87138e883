"""The features Ψ of many inputs as one sparse matrix. Only sets with a nonzero coefficient get a column."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.boolean.truth_tables import TruthTables
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.matrix import Sparse
from ctxverify.linalg.rationals import parse_integer
from ctxverify.linalg.vector import Array

type BitSet = tuple[int, ...]

_BLOCK_ENTRIES = 1 << 18  # of tables that are transformed at one time, within the processor's cache
_DEDUPLICATION_MIN_SUPPORT_SIZE = 7  # indexing the subsets of a smaller support costs less than finding its repeats
_COUNTING_SORT_MAX_RANGE_PER_KEY = 8  # keys that are more spread out are quicker to sort than to count


def parse_bit_set(members: object, n_bits: int) -> BitSet:
    """Return distinct bits below `n_bits` as a sorted tuple."""
    if not isinstance(members, Iterable) or isinstance(members, str):
        raise InputError(f"a set of bits is a tuple such as (0, 2), not {quote_value(members)}")
    bits = sorted(parse_integer(bit, f"a bit of the set {quote_value(members)}", 0, n_bits - 1) for bit in members)
    if len(set(bits)) < len(bits):
        raise InputError(f"the set {quote_value(members)} repeats a bit")
    return tuple(bits)


def compute_walsh_hadamard(tables: Array) -> Array:
    """Return the fast Walsh-Hadamard transform of each row f: the sums of f(β) χ_T(β), with T in binary order.

    A row of 2^k entries takes k 2^k additions, in the dtype of `tables`.
    """
    result = tables.T.copy()
    half = 1
    while half < len(result):
        pairs = result.reshape(len(result) // (2 * half), 2, half * len(tables))
        pairs[:, 0], pairs[:, 1] = pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]
        half *= 2
    return result.T


@dataclass(frozen=True, eq=False)
class Features:
    """Ψ_T(x_i) = matrix[i, j] / scale for T = sets[j]. `sets_by_size[k]` has a row for each set of k bits."""

    matrix: Sparse
    scale: int
    sets_by_size: list[Array]

    @cached_property
    def sets(self) -> list[BitSet]:
        return list(chain.from_iterable(map(tuple, sets.tolist()) for sets in self.sets_by_size))


def compute_features(tables: TruthTables, n_bits: int) -> Features:
    kappa = int(tables.sizes.max(initial=0))
    groups = list(tables.group_by_size())
    distinct_supports = [_find_distinct_supports(group.supports) for group in groups]
    subset_indices, sets_by_size = _index_subsets([supports for supports, _ in distinct_supports], kappa, n_bits)

    empty = np.zeros(0, dtype=np.int64)
    block_rows, row_lengths, entry_sets, entry_values = [empty], [empty], [empty], [empty]
    for group, indices, (_, support_indices) in zip(groups, subset_indices, distinct_supports, strict=True):
        # Sets are indexed by size and then lexicographically, so one permutation sorts the subsets of every support.
        subset_order = np.argsort(indices[0])
        block_height = max(1, _BLOCK_ENTRIES // len(subset_order))
        for start in range(0, len(group.rows), block_height):
            check_deadline("computing Fourier features")
            block = slice(start, start + block_height)
            coefficients = _transform_tables(group.supports[block], group.values[block], subset_order)
            is_nonzero = coefficients != 0
            block_rows.append(group.rows[block])
            row_lengths.append(np.count_nonzero(is_nonzero, axis=1))
            entry_sets.append(indices[support_indices[block]][:, subset_order][is_nonzero])
            entry_values.append(coefficients[is_nonzero] << (kappa - group.supports.shape[1]))

    set_counts, set_indices = [len(sets) for sets in sets_by_size], np.concatenate(entry_sets)
    is_used = np.bincount(set_indices, minlength=sum(set_counts)) > 0
    columns = (np.cumsum(is_used) - 1)[set_indices]
    indptr = np.append(0, np.cumsum(np.concatenate(row_lengths)))
    matrix = Sparse(indptr, columns, np.concatenate(entry_values), int(is_used.sum()))
    if len(groups) > 1:
        matrix = matrix.take(np.argsort(np.concatenate(block_rows)))
    masks = _split_by_lengths(is_used, set_counts)
    return Features(matrix, 1 << kappa, [sets[mask] for sets, mask in zip(sets_by_size, masks, strict=True)])


def _find_distinct_supports(supports: Array) -> tuple[Array, Array]:
    """Return sorted supports, without repeats if they are large, and for each example the index of its own."""
    supports = np.sort(supports, axis=1)
    if supports.shape[1] < _DEDUPLICATION_MIN_SUPPORT_SIZE:
        return supports, np.arange(len(supports))
    return np.unique(supports, axis=0, return_inverse=True)


def _transform_tables(supports: Array, tables: Array, subset_order: Array) -> Array:
    """Return the transform of each table. Column j is the subset of the sorted support with mask subset_order[j]."""
    transforms = compute_walsh_hadamard(tables.astype(np.int32))
    if (supports[:, 1:] > supports[:, :-1]).all():
        return transforms[:, subset_order]
    masks = np.zeros((len(supports), 1), dtype=np.int64)
    for position in np.argsort(supports, axis=1).T:
        masks = np.hstack([masks, masks + (1 << position)[:, None]])
    return np.take_along_axis(transforms, masks[:, subset_order], axis=1)


def _index_subsets(support_groups: list[Array], kappa: int, n_bits: int) -> tuple[list[Array], list[Array]]:
    """Give each distinct subset of any support an index, in order of size.

    Return for each group the indices of its subsets in binary order, and the distinct sets of each size. The key of a
    set is the index of the set without its highest bit, together with that bit, so a key fits in one integer.
    """
    indices = [np.zeros((len(supports), 1 << supports.shape[1]), dtype=np.int64) for supports in support_groups]
    sets_by_size = [np.zeros((1, 0), dtype=np.int64)]
    first_index = 0  # of the sets in sets_by_size[-1]
    for size in range(1, kappa + 1):
        check_deadline("computing Fourier features")
        masks = [np.flatnonzero(np.bitwise_count(np.arange(table.shape[1])) == size) for table in indices]
        keys = []
        for supports, table, mask in zip(support_groups, indices, masks, strict=True):
            highest = np.frexp(mask)[1].astype(np.int64) - 1
            keys.append((table[:, mask - (1 << highest)] - first_index) * n_bits + supports[:, highest])
        smaller_sets = sets_by_size[-1]
        distinct, inverse = _find_unique(np.concatenate([key.ravel() for key in keys]), len(smaller_sets) * n_bits)
        first_index += len(smaller_sets)
        sets_by_size.append(np.column_stack([smaller_sets[distinct // n_bits], distinct % n_bits]))
        parts = _split_by_lengths(inverse + first_index, [key.size for key in keys])
        for table, mask, key, part in zip(indices, masks, keys, parts, strict=True):
            table[:, mask] = part.reshape(key.shape)
    return indices, sets_by_size


def _split_by_lengths(values: Array, lengths: list[int]) -> list[Array]:
    return np.split(values, np.cumsum(lengths[:-1], dtype=int))


def _find_unique(keys: Array, key_limit: int) -> tuple[Array, Array]:
    """Return np.unique(keys, return_inverse=True), for keys below `key_limit`."""
    if key_limit > _COUNTING_SORT_MAX_RANGE_PER_KEY * len(keys):
        return np.unique(keys, return_inverse=True)
    is_present = np.bincount(keys, minlength=key_limit) > 0
    return np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[keys]
