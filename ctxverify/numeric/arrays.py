"""The array types of the floating-point heuristics."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type FloatMatrix = Any  # a numpy array, or a scipy array in CSR format
type Solver = Callable[[Floats], Floats]  # of a linear system, given its right-hand side


class CompressedRows(NamedTuple):
    """A matrix in CSR format, without the cost of importing scipy."""

    indptr: Indices
    indices: Indices
    data: Floats


def to_dense(matrix: FloatMatrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
