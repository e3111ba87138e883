"""The choice of method, for one task that fits all examples and for the feasibility of every prefix.

Cheap methods run first. Each is exact in what it reports, so the choice affects only what stays undecided. With no time
limit, the work is limited by counts of conflicts and flips, and the result is the same on every machine.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ctxverify._util.deadline import get_remaining_seconds
from ctxverify.errors import Undecided
from ctxverify.linalg.vector import Array
from ctxverify.search.enumeration import count_by_enumeration, find_by_enumeration
from ctxverify.search.functions import BooleanFunctions, ThresholdFunctions
from ctxverify.search.local_search import find_by_tabu_search, fit_prefixes
from ctxverify.search.prefixes import PrefixFeasibility
from ctxverify.search.refutations import Refutation
from ctxverify.search.sat import find_by_sat, scan_prefixes
from ctxverify.search.solver import WorkBudget

# Enumeration takes about 10 ms here, which is less than a failed trial of the other methods.
_MAX_DIRECT_BITS = 26
# As the last resort it takes about 5 s here, and beats the SAT solver on any problem that has survived the trial.
_MAX_LAST_RESORT_BITS = 34
# Under a time limit it may take 20 s. The checker enumerates no more than this.
_MAX_TIMED_BITS = 36

# Work is measured in visits of literals, of which the SAT solver makes about 1.5e9 a second.
_TRIAL_WORK = 3e7
_FULL_WORK = 3e9
_SLICE_WORK = 3e8
_CONFLICT_OVERHEAD = 7_500
# Propagation in a sparse problem stays local: it visits about this many literals a conflict at most.
_MAX_SPARSE_VISITS = 50_000
# Enough to refute a few contradictory examples, which are a better core than a whole prefix.
_CORE_CONFLICTS = 200
# One position may spend this fraction of the remaining work, so that a hard one leaves some for the others.
_POSITION_SHARE = 1 / 16

_TRIAL_FLIPS = 1_000
_FULL_FLIPS = 20_000


def _make_budget(functions: BooleanFunctions, work: float) -> WorkBudget:
    """Return the number of conflicts that `work` pays for on these functions."""
    sizes = functions.support_sizes
    # Assigning a bit visits each constraint that watches it. A truth table is a clause for about every fourth key.
    visits_by_example = sizes**2 if isinstance(functions, ThresholdFunctions) else 4 * sizes << sizes
    dense_visits = int(visits_by_example.sum()) // max(functions.bit_count, 1)
    conflict_work = _CONFLICT_OVERHEAD + max(dense_visits, min(len(functions.bits), _MAX_SPARSE_VISITS))
    return WorkBudget(work / conflict_work, max_slice_conflicts=math.ceil(_SLICE_WORK / conflict_work))


def _has_time_limit() -> bool:
    return get_remaining_seconds() < math.inf


def _can_enumerate(functions: BooleanFunctions) -> bool:
    return functions.bit_count <= (_MAX_TIMED_BITS if _has_time_limit() else _MAX_LAST_RESORT_BITS)


def find_task[Proof](
    functions: BooleanFunctions, labels: Array, refute_relaxation: Callable[[], Proof | None] = lambda: None
) -> Array | Refutation | Proof | None:
    """Find a task that gives each function its label, or prove that there is none.

    Parameters
    ----------
    functions : BooleanFunctions
        m functions.
    labels : array of shape (m,)
        The labels, 0 or 1.
    refute_relaxation : callable, optional
        Returns a proof that no task fits, or None. It is called after the cheap methods and before the costly ones.

    Returns
    -------
    array, Refutation, a result of `refute_relaxation`, or None
        The `bit_count` bits of a task, or a proof, or None at the work limit. Under a time limit there is none.

    Raises
    ------
    Undecided
        If the time limit runs out.

    Examples
    --------
    >>> from ctxverify.search.functions import TableFunctions
    >>> twice_bit_1 = TableFunctions(2, np.array([0, 1, 2]), np.array([1, 1]), np.array([0, 1, 0, 1]))
    >>> find_task(twice_bit_1, np.array([1, 1])).tolist(), find_task(twice_bit_1, np.array([1, 0])).core
    ([0, 1], [0, 1])
    """
    compact, used_bits = functions.drop_unused_bits()
    result = _find_with_little_work(compact, labels)
    if result is None:
        if (proof := refute_relaxation()) is not None:
            return proof
        result = _find_with_full_work(compact, labels)
    if result is None:
        return None
    if isinstance(result, Refutation):
        return result.rename_bits(used_bits.tolist())
    task = np.zeros(functions.bit_count, dtype=np.uint8)
    task[used_bits] = result
    return task


def _find_with_little_work(functions: BooleanFunctions, labels: Array) -> Array | Refutation | None:
    if functions.bit_count <= _MAX_DIRECT_BITS:
        enumerated = find_by_enumeration(functions, labels)
        if not isinstance(enumerated, Refutation):
            return enumerated
        core = np.array(enumerated.core)
        return find_by_sat(functions.take(core), labels[core], WorkBudget(_CORE_CONFLICTS)) or enumerated
    result = find_by_sat(functions, labels, _make_budget(functions, _TRIAL_WORK))
    if result is None and isinstance(functions, ThresholdFunctions):
        return find_by_tabu_search(functions, labels, _TRIAL_FLIPS)
    return result


def _find_with_full_work(functions: BooleanFunctions, labels: Array) -> Array | Refutation | None:
    if _can_enumerate(functions):
        return find_by_enumeration(functions, labels)
    effort = 1
    while True:
        result = find_by_sat(functions, labels, _make_budget(functions, effort * _FULL_WORK))
        if result is None and isinstance(functions, ThresholdFunctions):
            result = find_by_tabu_search(functions, labels, effort * _FULL_FLIPS)
        if result is not None or not _has_time_limit():
            return result
        effort *= 4


def decide_prefixes(
    functions: BooleanFunctions,
    labels: Array,
    apply_relaxation: Callable[[PrefixFeasibility], None] = lambda known: None,
) -> PrefixFeasibility:
    """Decide, for each prefix of the examples, which labels of the next example some task allows.

    Where `counts.count_prefixes` has an answer, `PrefixFeasibility.from_counts` gives the same result.

    Parameters
    ----------
    functions : BooleanFunctions
        m functions.
    labels : array of shape (m,)
        The labels, 0 or 1.
    apply_relaxation : callable, optional
        Records, in place, what a relaxation refutes. It is called after the cheap methods and before the costly ones.

    Returns
    -------
    PrefixFeasibility
        What is known at the work limit or, under a time limit, when that runs out.
    """
    functions, _ = functions.drop_unused_bits()
    known = PrefixFeasibility([None] * len(labels))
    with suppress(Undecided):
        scan_prefixes(functions, labels, known, _make_budget(functions, _FULL_WORK), share=0)
        if not known.is_complete and isinstance(functions, ThresholdFunctions):
            fit_prefixes(functions, labels, known, _TRIAL_FLIPS)
        if not known.is_complete:
            apply_relaxation(known)
        effort = 1
        while not known.is_complete and (effort == 1 or _has_time_limit()):
            if _can_enumerate(functions):
                return PrefixFeasibility.from_counts(count_by_enumeration(functions, labels))
            scan_prefixes(functions, labels, known, _make_budget(functions, effort * _FULL_WORK), _POSITION_SHARE)
            if not known.is_complete and isinstance(functions, ThresholdFunctions):
                fit_prefixes(functions, labels, known, effort * 4 * _TRIAL_FLIPS)
            effort *= 4
    return known
