"""Approximate solvers of square systems, which drive iterative refinement."""

from typing import NamedTuple

import numpy as np

from ctxverify.numeric.arrays import FloatMatrix, Floats, Solver
from ctxverify.numeric.worker_thread import call_interruptibly

# In units of one entry of a dense matrix-vector product.
_SPARSE_SOLVE_COST = 4  # for each entry of SuperLU's factors
_INVERSION_COST = 0.25  # times size^3


class ApproximateInverse(NamedTuple):
    solve: Solver
    solve_transposed: Solver


def factorize_square(matrix: FloatMatrix, solve_count: int) -> ApproximateInverse | None:
    """Factorise a numpy or scipy array for about `solve_count` solves. Return None if it is singular in float64."""

    def factorize() -> ApproximateInverse:
        return _invert_dense(matrix) if isinstance(matrix, np.ndarray) else _factorize_sparse(matrix, solve_count)

    try:
        return call_interruptibly(factorize, operation_count=2 * matrix.shape[0] ** 3)
    except np.linalg.LinAlgError:
        return None


def _invert_dense(matrix: Floats) -> ApproximateInverse:
    inverse = np.linalg.inv(matrix)
    return ApproximateInverse(inverse.__matmul__, inverse.__rmatmul__)


def _factorize_sparse(matrix: FloatMatrix, solve_count: int) -> ApproximateInverse:
    from scipy.sparse.linalg import splu

    rows = matrix.tocsr()
    # SuperLU's fill-in grows with the squares of the row lengths, so it gets the orientation with the shorter rows.
    is_transposed = (np.diff(rows.indptr) ** 2.0).sum() > (np.bincount(rows.indices) ** 2.0).sum()
    try:
        factors = splu(rows.T if is_transposed else rows.tocsc())
    except RuntimeError as error:
        raise np.linalg.LinAlgError(str(error)) from None
    size = rows.shape[0]
    if solve_count * (_SPARSE_SOLVE_COST * factors.nnz - size**2) > _INVERSION_COST * size**3:
        return _invert_dense(rows.toarray())
    direct_mode, transposed_mode = ("T", "N") if is_transposed else ("N", "T")
    return ApproximateInverse(
        lambda rhs: factors.solve(rhs, direct_mode), lambda rhs: factors.solve(rhs, transposed_mode)
    )
