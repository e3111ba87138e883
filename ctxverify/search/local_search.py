"""Tabu search for tasks that fit wide threshold functions, on which clause learning is weak.

It can find a task but never exclude one. Many problems on the same examples advance together, one flip a step, so that
each step is a matrix product. All numbers are small integers, which float32 holds exactly, so a run is reproducible.
"""

from itertools import batched
from typing import NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.vector import Array
from ctxverify.search.functions import ThresholdFunctions
from ctxverify.search.prefixes import PrefixFeasibility

# A flipped bit stays fixed for a number of steps drawn from this range, which keeps the search out of cycles.
_TABU_TENURES = (1, 6)
# The examples are held as three dense float32 matrices of this many entries at most.
_MAX_MATRIX_ENTRIES = 1 << 24
_BATCH_PROBLEMS = 64
# Up to this many multiplications a step, the overhead of numpy calls dominates. Larger searches get fewer steps.
_FULL_LENGTH_STEP_SIZE = 1 << 21


class _PrefixProblems(NamedTuple):
    """Problem k asks for a task that fits the first lengths[k] examples, the last one flipped if is_flipped[k]."""

    lengths: Array
    is_flipped: Array


def find_by_tabu_search(functions: ThresholdFunctions, labels: Array, step_count: int) -> Array | None:
    """Return the bits of a task that fits all examples, or None if about `step_count` flips find none."""
    problem = _PrefixProblems(np.array([len(labels)]), np.array([False]))
    return _run_tabu_search(functions, labels, problem, step_count).get(0)


def fit_prefixes(functions: ThresholdFunctions, labels: Array, known: PrefixFeasibility, step_count: int) -> None:
    """Search for witnesses of what `known` lacks, and record them in place.

    Prefixes are tried in batches of increasing length, until a whole batch fails.
    """
    if known.is_realizable is None and find_by_tabu_search(functions, labels, step_count) is not None:
        known.fitted_length = len(labels)
    pending = []
    for length, is_flip_feasible in enumerate(known.is_flip_feasible[: known.refuted_length], start=1):
        if is_flip_feasible is None:
            pending.append((length, True))
        if length > known.fitted_length:
            pending.append((length, False))
    for batch in batched(pending, _BATCH_PROBLEMS, strict=False):
        problems = _PrefixProblems(*map(np.array, zip(*batch, strict=True)))
        if not (solutions := _run_tabu_search(functions, labels, problems, step_count)):
            return
        for length, is_flipped in map(batch.__getitem__, solutions):
            if is_flipped:
                known.is_flip_feasible[length - 1] = True
            known.fitted_length = max(known.fitted_length, length - is_flipped)


def _run_tabu_search(
    functions: ThresholdFunctions, labels: Array, problems: _PrefixProblems, step_count: int
) -> dict[int, Array]:
    """Return the bits of a fitting task for each problem that is solved within `step_count` flips, by problem index.

    The objective is the sum of squared deficits, where an example's deficit is how many more of its literals would have
    to take the value that its label asks for.
    """
    example_count = int(problems.lengths.max())
    entry_count = example_count * functions.bit_count
    if not 0 < entry_count <= _MAX_MATRIX_ENTRIES:
        return {}
    # Reading the matrix from memory costs about as much as multiplying it by 8 vectors.
    step_size = entry_count * max(len(problems.lengths), 8)
    step_count = min(step_count, step_count * _FULL_LENGTH_STEP_SIZE // step_size + 1)
    functions = functions.take(np.arange(example_count))
    matrix = np.zeros((example_count, functions.bit_count), dtype=np.float32)
    matrix[np.repeat(np.arange(example_count), functions.support_sizes), functions.bits] = functions.key_weights
    columns, support = np.ascontiguousarray(matrix.T), np.abs(matrix)
    # For each problem and example: +1 for the label 1, -1 for the label 0, and 0 past the end of the prefix.
    directions = (2 * labels[:example_count].astype(np.float32) - 1) * (
        np.arange(example_count) < problems.lengths[:, None]
    )
    directions[np.flatnonzero(problems.is_flipped), problems.lengths[problems.is_flipped] - 1] *= -1
    tasks = (directions @ matrix > 0).astype(np.float32)  # Hebb's rule
    keys = tasks @ columns + (functions.key_offsets - functions.thresholds).astype(np.float32)
    deficits = (directions < 0) - directions * keys
    deficits[directions == 0] = -1
    unsolved = np.arange(len(tasks))
    tabu_until = np.zeros(tasks.shape, dtype=np.int64)
    rng = np.random.default_rng(0)
    solutions: dict[int, Array] = {}
    for step in range(step_count):
        check_deadline("running a local search")
        is_solved = deficits.max(axis=1) <= 0
        if is_solved.any():
            solutions |= dict(zip(unsolved[is_solved].tolist(), tasks[is_solved].astype(np.uint8), strict=True))
            state = unsolved, tasks, deficits, directions, tabu_until
            unsolved, tasks, deficits, directions, tabu_until = (array[~is_solved] for array in state)
            if not len(unsolved):
                break
        # A flip changes each deficit by 0 or ±1. These are twice the odd and the even part of the change in its cost.
        is_violated = (deficits > 0).astype(np.float32)
        is_tight = (deficits == 0).astype(np.float32)
        odd_part = 4 * deficits * is_violated + is_tight
        even_part = 2 * is_violated + is_tight
        flip_signs = 1 - 2 * tasks
        cost_changes = even_part @ support - flip_signs * ((odd_part * directions) @ matrix)
        cost_changes[tabu_until > step] = np.inf
        flipped = np.arange(len(tasks)), cost_changes.argmin(axis=1)
        deficits -= directions * columns[flipped[1]] * flip_signs[flipped][:, None]
        tasks[flipped] += flip_signs[flipped]
        tabu_until[flipped] = step + 1 + rng.integers(*_TABU_TENURES, len(tasks))
    return solutions
