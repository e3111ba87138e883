"""Exact numbers of fitting tasks: enumeration, after the examples have fixed as many hidden bits as possible."""

from typing import NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.vector import Array
from ctxverify.search.constraints import make_encoder
from ctxverify.search.enumeration import count_by_enumeration
from ctxverify.search.functions import BooleanFunctions, ThresholdFunctions
from ctxverify.search.propagation import Propagator

# Enumerating this many bits takes a second or two, and each further bit doubles that.
MAX_COUNTED_BITS = 32

_STAGE = "counting tasks"
# Up to here, enumeration takes a few milliseconds, and fixing bits first would gain nothing.
_MAX_DIRECT_BITS = 22
# Inclusion-exclusion holds each subset of the clauses as masks of one machine word: at most 70 MB.
_MAX_MASK_BITS = 64
_MAX_CLAUSES = 22


class _LeadingClauses(NamedTuple):
    """A clause for each leading example, or None if it always holds, and the literals that the next one fixes."""

    clauses: list[list[int] | None]
    fixed_literals: list[int]


def count_fitting_tasks(functions: BooleanFunctions, labels: Array) -> int | None:
    """Count the tasks that fit all examples.

    Parameters
    ----------
    functions : BooleanFunctions
        m functions.
    labels : array of shape (m,)
        The value, 0 or 1, that a task must give each function.

    Returns
    -------
    int or None
        None if the functions read more than `MAX_COUNTED_BITS` bits, not counting those that unit propagation on
        threshold functions fixes.
    """
    compact, _ = functions.drop_unused_bits()
    fixed_count = 0
    if isinstance(compact, ThresholdFunctions) and compact.bit_count > _MAX_DIRECT_BITS:
        encoder, propagator = make_encoder(compact), Propagator(compact.bit_count)
        for row, label in enumerate(labels.tolist()):
            check_deadline(_STAGE)
            (constraint,) = encoder.encode_example(row, label)
            if propagator.add_constraint(constraint) is not None:
                return 0
        fixed_count = len(propagator.trail)
        compact, _ = compact.fix_bits(propagator.trail).drop_unused_bits()
    if compact.bit_count > MAX_COUNTED_BITS:
        return None
    return count_by_enumeration(compact, labels)[-1] << (functions.bit_count - compact.bit_count - fixed_count)


def count_prefixes(functions: BooleanFunctions, labels: Array) -> list[int] | None:
    """Count the tasks that fit each prefix of the examples.

    Where the leading examples are a few clauses and then one that fixes bits, as in a conjunction or a disjunction,
    the clauses are counted by inclusion-exclusion, and the later prefixes have fewer bits to enumerate.

    Parameters
    ----------
    functions : BooleanFunctions
        m functions.
    labels : array of shape (m,)
        The value, 0 or 1, that a task must give each function.

    Returns
    -------
    list of int, or None
        m + 1 counts. Entry i counts the assignments, of the bits that some function reads, that fit examples 0..i-1.
        None if that would take an enumeration of more than `MAX_COUNTED_BITS` bits.
    """
    counts: list[int] = []
    functions, _ = functions.drop_unused_bits()
    while isinstance(functions, ThresholdFunctions) and _MAX_DIRECT_BITS < functions.bit_count <= _MAX_MASK_BITS:
        if (leading := _collect_leading_clauses(functions, labels)) is None:
            break
        counts += _count_by_inclusion_exclusion(functions.bit_count, leading.clauses)[len(counts) :]
        if len(counts) > len(labels):
            return counts
        functions, _ = functions.fix_bits(leading.fixed_literals).drop_unused_bits()
    if functions.bit_count > MAX_COUNTED_BITS:
        return None
    return counts + count_by_enumeration(functions, labels)[len(counts) :]


def _collect_leading_clauses(functions: ThresholdFunctions, labels: Array) -> _LeadingClauses | None:
    """Return the examples before the first that fixes bits, or None unless they are at most `_MAX_CLAUSES` clauses."""
    encoder = make_encoder(functions)
    clauses: list[list[int] | None] = []
    # One subset of the clauses costs about as much as enumerating 2**8 tasks.
    spare_clause_count = min(_MAX_CLAUSES, functions.bit_count - 8)
    for row, label in enumerate(labels.tolist()):
        ((literals, min_true),) = encoder.encode_example(row, label)
        if min_true <= 0:
            clauses.append(None)
        elif min_true == len(literals):
            return _LeadingClauses(clauses, literals)
        elif min_true == 1 and spare_clause_count:
            clauses.append(literals)
            spare_clause_count -= 1
        else:
            return None
    return _LeadingClauses(clauses, [])


def _count_by_inclusion_exclusion(bit_count: int, clauses: list[list[int] | None]) -> list[int]:
    """Return the number of assignments that satisfy each prefix of `clauses`, from the empty prefix on."""
    # For each subset of the clauses that can be false together: the bits that are then 0, those that are 1, its parity.
    zeros, ones, is_odd = np.zeros(1, dtype=np.uint64), np.zeros(1, dtype=np.uint64), np.zeros(1, dtype=bool)
    counts = [1 << bit_count]
    for clause in clauses:
        counts.append(counts[-1])
        if clause is None:
            continue
        check_deadline(_STAGE)
        new_zeros = zeros | np.uint64(sum(1 << (literal - 1) for literal in clause if literal > 0))
        new_ones = ones | np.uint64(sum(1 << (-literal - 1) for literal in clause if literal < 0))
        is_consistent = (new_zeros & new_ones) == 0
        new_zeros, new_ones, new_is_odd = new_zeros[is_consistent], new_ones[is_consistent], ~is_odd[is_consistent]
        fixed_counts = np.bitwise_count(new_zeros | new_ones)
        for sign, is_selected in ((-1, new_is_odd), (1, ~new_is_odd)):
            histogram = np.bincount(fixed_counts[is_selected]).tolist()
            counts[-1] += sign * sum(size << (bit_count - fixed_count) for fixed_count, size in enumerate(histogram))
        zeros, ones, is_odd = np.append(zeros, new_zeros), np.append(ones, new_ones), np.append(is_odd, new_is_odd)
    return counts
