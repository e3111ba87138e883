"""The costly steps of solving normal equations, each of which Ctrl-C and the time limit can interrupt."""

import numpy as np

from ctxverify.numeric.arrays import FloatMatrix, Floats, Solver, to_dense
from ctxverify.numeric.worker_thread import call_interruptibly

MAX_DENSE_COLUMNS = 5_000  # of a sparse matrix whose normal equations are solved densely: 200 MB, 2 s each

_SPARSE_OPERATION_COST = 100  # in operations of BLAS
_CHOLESKY_REGULARIZATION = 1e-14  # relative to the diagonal: offsets the rounding of a nearly singular Gram matrix


def compute_gram_matrix(matrix: FloatMatrix) -> Floats:
    """Return matrix.T @ matrix as a numpy array."""
    if isinstance(matrix, np.ndarray):
        operation_count = matrix.size * matrix.shape[1]
    else:
        matrix = matrix.tocsr()
        operation_count = _SPARSE_OPERATION_COST * (np.diff(matrix.indptr) ** 2.0).sum()
    return call_interruptibly(lambda: to_dense(matrix.T @ matrix), operation_count)


def solve_dense(matrix: Floats, rhs: Floats) -> Floats:
    """Return `np.linalg.solve(matrix, rhs)`."""
    return call_interruptibly(lambda: np.linalg.solve(matrix, rhs), operation_count=len(matrix) ** 3)


def factorize_cholesky(matrix: Floats) -> Solver:
    """Return a solver for a positive definite matrix, which is overwritten. Raise `LinAlgError` if it is not one."""
    from scipy.linalg import cho_solve

    matrix[np.diag_indices_from(matrix)] *= 1 + _CHOLESKY_REGULARIZATION
    factor = call_interruptibly(lambda: np.linalg.cholesky(matrix), operation_count=len(matrix) ** 3)
    return lambda rhs: cho_solve((factor.T, False), rhs, check_finite=False)
