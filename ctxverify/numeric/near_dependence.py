"""Columns that are nearly linear combinations of the others, by Cholesky factorisation with pivoting."""

from typing import NamedTuple

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.numeric.arrays import FloatMatrix, Floats, Indices
from ctxverify.numeric.normal_equations import compute_gram_matrix, solve_dense
from ctxverify.numeric.worker_thread import call_interruptibly

# A column is nearly dependent within this relative distance of the others' span. Normal equations square it.
_MIN_RELATIVE_DISTANCE = 1e-3


class NearDependence(NamedTuple):
    """matrix @ combinations is small. Combination k has a 1 at columns[k], and 0 at the other `columns`."""

    columns: Indices
    combinations: Floats


def find_near_dependence(matrix: FloatMatrix, priorities: Floats) -> NearDependence | None:
    """Return the nearly dependent nonzero columns, if any. Those with high `priorities` stay independent."""
    gram = compute_gram_matrix(matrix)
    norms = np.sqrt(gram.diagonal())
    if not np.isfinite(norms).all():
        return None
    is_nonzero = norms > 0
    norms[~is_nonzero] = 1
    correlations = gram / norms / norms[:, None]
    np.fill_diagonal(correlations, 1)
    if _is_well_conditioned(correlations):
        return None
    is_independent = _select_independent_columns(correlations, priorities)
    independent, dependent = np.flatnonzero(is_independent), np.flatnonzero(~is_independent)
    if not len(dependent):
        return None
    combinations = np.zeros((len(gram), len(dependent)))
    combinations[dependent, np.arange(len(dependent))] = 1
    block, scales = correlations[np.ix_(independent, independent)], norms[independent, None]
    for _ in range(2):  # least squares, and one step of iterative refinement
        products = call_interruptibly(
            lambda: matrix.T @ (matrix @ combinations), operation_count=4 * matrix.size * len(dependent)
        )
        combinations[independent] -= solve_dense(block, products[independent] / scales) / scales
    return NearDependence(dependent, combinations) if np.isfinite(combinations).all() else None


def _is_well_conditioned(correlations: Floats) -> bool:
    """A quick test without pivoting."""
    try:
        factor = call_interruptibly(lambda: np.linalg.cholesky(correlations), len(correlations) ** 3)
    except np.linalg.LinAlgError:
        return False
    return bool((factor.diagonal() > _MIN_RELATIVE_DISTANCE).all())


def _select_independent_columns(correlations: Floats, priorities: Floats) -> np.typing.NDArray[np.bool_]:
    factor = np.zeros_like(correlations)
    squared_distances = np.ones(len(correlations))  # from the span of the selected columns
    is_selected = np.zeros(len(correlations), dtype=bool)
    for step in range(len(correlations)):
        check_deadline("looking for dependent columns")
        is_candidate = ~is_selected & (squared_distances > _MIN_RELATIVE_DISTANCE**2)
        if not is_candidate.any():
            break
        pivot = np.where(is_candidate, squared_distances * priorities, -1).argmax()
        factor[step] = (correlations[pivot] - factor[:step, pivot] @ factor[:step]) / np.sqrt(squared_distances[pivot])
        squared_distances -= factor[step] ** 2
        is_selected[pivot] = True
    return is_selected
