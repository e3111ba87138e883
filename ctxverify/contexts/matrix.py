"""What halfspace and multiclass contexts share: their inputs are the rows of a matrix."""

from typing import Any

import numpy as np

from ctxverify.contexts.base import Context
from ctxverify.linalg.matrix import Dense, Matrix
from ctxverify.linalg.rationals import to_fraction
from ctxverify.linalg.vector import Array, to_object_array


class MatrixContext(Context):
    matrix: Matrix
    n: int

    @property
    def x(self) -> Array:
        array = convert_to_array(self.matrix)
        array.flags.writeable = False
        return array

    def to_json(self) -> dict[str, Any]:
        return {"family": self.family, "n": self.n, "x": self.matrix.to_json(), "y": self.y.tolist()}


def convert_to_array(matrix: Matrix) -> Array:
    if isinstance(matrix, Dense):
        return matrix.data.view()
    entries = matrix.to_sparse()
    if entries.data.dtype == object:
        entries = entries.with_data(to_object_array(map(to_fraction, entries.to_rationals())))
    elif entries.is_integer and entries.max_abs_entry == 1:
        entries = entries.with_data(entries.data.astype(np.int8))
    return entries.to_array()
