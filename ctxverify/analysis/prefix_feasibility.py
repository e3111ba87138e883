"""Whether the linear relaxation of examples 0..i-1 allows example i the opposite label, for each i.

For `affine` the relaxation is exact. In the other families it can refute a label, but never show that a task gives it.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpz_mat

from ctxverify._util.deadline import get_remaining_seconds
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.linalg.echelon import iterate_rank_increases
from ctxverify.linalg.product import compute_signs, multiply_integer_vector
from ctxverify.linalg.vector import Array, Vector
from ctxverify.lp.inequalities import center_columns
from ctxverify.numeric import incremental_lp
from ctxverify.search.prefixes import PrefixFeasibility

_DENOMINATOR = 720720 << 10  # a multiple of all numbers to 16, so that simple vertices round to themselves
_MAX_DENOMINATOR = 1 << 20  # doubles do not determine larger denominators
_VERTEX_ACCURACY = 1e-10  # affects only which point is proposed
_MAX_SCALE_EXPONENT = 900  # so that scaled numerators neither overflow nor underflow
# The work limit, on m * n**2 for a design matrix with n columns. The programs of all prefixes then take some seconds.
_MAX_UNTIMED_SIZE = 20_000_000


def decide_affine_prefixes(context: Context) -> PrefixFeasibility:
    """Decide every prefix of an affine context, unless no hyperplane fits the whole of it."""
    if context.solve_relaxation().point is None:
        return PrefixFeasibility([None] * context.m, refuted_length=context.m)
    is_flip_feasible: list[bool | None] = [
        _solve_flipped_prefix(context, row) if is_feasible is None else is_feasible
        for row, is_feasible in enumerate(iterate_flip_feasibility(context))
    ]
    return PrefixFeasibility(is_flip_feasible, fitted_length=context.m)


def apply_relaxation(context: Context, known: PrefixFeasibility) -> None:
    """Record in `known` what the relaxation refutes: the whole context, or opposite labels within the fitted prefix."""
    if not context.family_definition.has_relaxation or known.is_realizable is False:
        return
    if known.is_realizable is None and context.solve_relaxation().point is None:
        known.refuted_length = context.m
        return
    pending_rows = [row for row in range(known.fitted_length) if known.is_flip_feasible[row] is None]
    if not pending_rows:
        return
    prefix = context[: pending_rows[-1] + 1]
    if prefix.m * prefix.design.matrix.shape[1] ** 2 > _MAX_UNTIMED_SIZE and get_remaining_seconds() == math.inf:
        return
    for row, is_feasible in enumerate(iterate_flip_feasibility(prefix)):
        if known.is_flip_feasible[row] is not None or is_feasible:
            continue
        if is_feasible is False or not _solve_flipped_prefix(context, row):
            known.is_flip_feasible[row] = False


def _solve_flipped_prefix(context: Context, row: int) -> bool:
    return context[:row].append_example(context[row], 1 - context.y[row]).solve_relaxation().point is not None


def iterate_flip_feasibility(context: Context) -> Iterator[bool | None]:
    """Yield, for each example, a proved answer or None, much sooner than by a separate program for each.

    The relaxation of all examples but the last must be feasible.
    """
    if not isinstance(context, HalfspaceContext):
        return _iterate_by_rank(context)
    return _iterate_in_box(context) if context.family_definition.has_hidden_bits else _iterate_in_cone(context)


def _iterate_by_rank(context: Context) -> Iterator[bool | None]:
    """An equation in the span of earlier ones keeps its own label. The last one may have the wrong label already."""
    for row, increases_rank in enumerate(iterate_rank_increases(context.design.matrix.to_sparse())):
        yield increases_rank if increases_rank or row < context.m - 1 else None


def _iterate_in_box(context: HalfspaceContext) -> Iterator[bool | None]:
    """Round HiGHS's point in [-1, 1]^n and its duals, and test in integers whether either one is a proof."""
    matrix, rhs = context.build_inequalities()
    entries = matrix.to_sparse()

    def flips_label(row: int, point: Array, denominator: int) -> bool:
        slacks = multiply_integer_vector(matrix, _round_to_numerators(point, -1, denominator)) - rhs * denominator
        return bool((slacks[:row] >= 0).all() and slacks[row] <= -denominator)

    csr_arrays = entries.indptr, entries.indices, entries.float_data
    for row, (point, duals) in enumerate(incremental_lp.solve_flipped_prefixes(csr_arrays, rhs, 1, context.n)):
        if np.shape(point) != (context.n,) or np.shape(duals) != (row + 1,):
            yield None
            continue
        if flips_label(row, point, _DENOMINATOR):
            yield True
            continue
        multipliers = np.zeros(context.m, dtype=np.int64)
        multipliers[: row + 1] = _round_to_numerators(duals, 0)
        multipliers[row] *= -1
        # The rows add up to ⟨g, v⟩ >= combined_rhs, and in the box the left side is at most |g|_1.
        combined_rhs = multipliers.astype(object) @ rhs - int(multipliers[row])
        if combined_rhs > sum(np.abs(multiply_integer_vector(matrix.transposed, multipliers)).tolist()):
            yield False
        else:
            yield flips_label(row, point, _guess_common_denominator(point)) or None


def _iterate_in_cone(context: HalfspaceContext) -> Iterator[bool | None]:
    """With a bias, labels are separable unless a positive combination of the signed rows is zero (Gordan's theorem)."""
    matrix = center_columns(context.build_inequalities().matrix)[0]
    zeros: Array = np.zeros(context.m, dtype=np.int64)
    entries, integer_rows = matrix.to_sparse(), matrix.scale_to_integer_rows()[0].to_sparse()
    column_maxima = np.zeros(context.n + 1)
    np.maximum.at(column_maxima, entries.indices, np.abs(entries.float_data))
    exponents = np.clip(-np.frexp(column_maxima)[1], -_MAX_SCALE_EXPONENT, _MAX_SCALE_EXPONENT)
    scales = np.ldexp(1.0, exponents)
    csr_arrays = entries.indptr, entries.indices, np.clip(entries.float_data * scales[entries.indices], -1, 1)
    for row, (point, duals) in enumerate(incremental_lp.solve_flipped_prefixes(csr_arrays, zeros, 0, len(scales))):
        if np.shape(point) != scales.shape or np.shape(duals) != (row + 1,):
            yield None
            continue
        support = np.flatnonzero(duals > 0)
        if len(support) > 1 and _has_positive_dependency(integer_rows.take(support).to_array(), support == row):
            yield False
        else:
            signs = compute_signs(matrix, Vector.from_array(_round_to_numerators(point, -1) * scales), zeros)
            yield True if (signs[:row] > 0).all() and signs[row] < 0 else None


def _has_positive_dependency(rows: Array, is_negated: Array) -> bool:
    """Return whether the first linear dependency among these rows, some negated, has multipliers of one sign."""
    basis, nullity = fmpz_mat(np.where(is_negated, -rows.T, rows.T).tolist()).nullspace()
    multipliers = [basis[index, 0] for index in range(len(rows))]
    return nullity > 0 and (min(multipliers) >= 0 or max(multipliers) <= 0)


def _round_to_numerators(values: Array, lower_bound: int, denominator: int = _DENOMINATOR) -> Array:
    """Return the nearest numerators over `denominator`, after clipping `values` to [lower_bound, 1]."""
    return np.rint(np.fmin(np.fmax(values, lower_bound), 1) * denominator).astype(np.int64)


def _guess_common_denominator(vertex: Array) -> int:
    """Return the likely denominator of `vertex`. If the feasible set has no interior, no other one stays feasible."""
    denominator = 1
    for value in vertex[np.abs(vertex) < 1].tolist():
        scaled = value * denominator
        if abs(scaled - round(scaled)) > _VERTEX_ACCURACY * denominator:
            denominator *= Fraction(scaled).limit_denominator(_MAX_DENOMINATOR // denominator).denominator
    return denominator
