"""An exact change of variables after which float64 can solve matrix · v >= rhs.

Columns are scaled by powers of two. Where a column nearly equals a combination of others, as a rounded sum does, the
system may hinge on their difference, which float64 cannot see. So the column is replaced by that difference, computed
exactly and then rounded. A change of variables keeps every Farkas vector.
"""

from typing import NamedTuple

import numpy as np

from ctxverify.linalg.matrix import Matrix, Sparse, hstack
from ctxverify.linalg.product import multiply_integer_matrices
from ctxverify.linalg.vector import Array, Vector
from ctxverify.numeric import near_dependence
from ctxverify.numeric.arrays import to_dense
from ctxverify.numeric.normal_equations import MAX_DENSE_COLUMNS

_SMALL_INTEGER_LIMIT = 1 << 7  # columns of such integers are either exactly dependent or far from it
_MAX_DENSE_ENTRIES = 1 << 26  # of a sparse matrix, whose replaced columns make it dense
_MAX_ROUNDS = 8  # each exposes at least 10 more bits
_COEFFICIENT_BITS = 56
_NEGLIGIBLE_MAGNITUDE = 2.0**-85  # of a difference, relative to its column: so far below rounding that it is likely 0


class IntegerRows(NamedTuple):
    """Some rows of a matrix, each multiplied by its entry of `scales`."""

    matrix: Matrix
    scales: Array


class PreconditionedMatrix:
    """Column j of `floats` approximates exact column `columns[j]` times a power of two.

    The exact columns are those of `original`, followed by the integer combinations that replaced some of them.
    """

    def __init__(self, original: Matrix) -> None:
        self.original, self.floats = original, original.to_floats()
        self.columns = np.arange(original.shape[1])
        self._exponents = np.zeros(original.shape[1], dtype=np.int64)
        self._combinations: list[Array] = []  # for each round, a column of coefficients for each new exact column
        self._integer_rows: IntegerRows | None = None
        if original.max_abs_entry != 1 and original.data.size:
            self._scale_columns()

    @property
    def is_dense(self) -> bool:
        return isinstance(self.floats, np.ndarray)

    @property
    def has_small_integers(self) -> bool:
        return self.original.is_integer and self.original.max_abs_entry < _SMALL_INTEGER_LIMIT

    def _scale_columns(self) -> None:
        maxima = to_dense(abs(self.floats).max(axis=0))
        self._exponents = -np.frexp(maxima)[1].astype(np.int64)
        if self.is_dense:
            self.floats = np.ldexp(self.floats, self._exponents.astype(np.int32))
        else:
            self.floats.data = np.ldexp(self.floats.data, self._exponents[self.floats.indices])

    def to_scaled_point(self, point: Array) -> Array:
        """Return a point in the variables of `floats`. No column may have been replaced."""
        return np.ldexp(point, -self._exponents)

    def to_original_point(self, scaled_point: Array) -> Vector:
        """Return exactly the point of the original system that a point of `floats` stands for."""
        point = Vector.from_array(scaled_point)
        if self._exponents.any():
            point = point.scale_by_powers_of_two(self._exponents)
        if not (self._combinations or len(point) < self.original.shape[1]):
            return point
        exact_column_count = self.original.shape[1] + sum(block.shape[1] for block in self._combinations)
        numerators = point.scatter(self.columns, exact_column_count).numerators
        for block in reversed(self._combinations):
            numerators = numerators[: len(block)] + block @ numerators[len(block) :]
        return Vector(numerators, point.denominator)

    def take_integer_rows(self, rows: Array) -> IntegerRows:
        """Return all exact columns of these rows."""
        if self._integer_rows is None:
            return IntegerRows(*self.original.take(rows).scale_to_integer_rows())
        return IntegerRows(self._integer_rows.matrix.take(rows), self._integer_rows.scales[rows])

    def replace_dependent_columns(self) -> bool:
        """Replace the nearly dependent columns, and drop those that seem exactly so. Return whether there were any."""
        row_count, column_count = self.original.shape
        is_too_large = column_count > MAX_DENSE_COLUMNS or (
            not self.is_dense and row_count * column_count > _MAX_DENSE_ENTRIES
        )
        if self.has_small_integers or is_too_large:
            return False
        magnitudes = np.ones(column_count)  # of each column, relative to the original one that it replaced
        for round_index in range(_MAX_ROUNDS):
            if (dependence := near_dependence.find_near_dependence(self.floats, magnitudes**2)) is None:
                return round_index > 0
            self.floats = to_dense(self.floats).copy()
            columns, combinations = dependence
            estimates = magnitudes[columns] * np.abs(self.floats @ combinations).max(axis=0)
            # A zero in float64 may hide a difference at the level of rounding, unless that is negligible too.
            is_needed = estimates + magnitudes[columns] * np.finfo(np.float64).eps >= _NEGLIGIBLE_MAGNITUDE
            magnitudes[columns[~is_needed]] = 0
            if is_needed.any():
                magnitudes[columns[is_needed]] *= self._replace_columns(columns[is_needed], combinations[:, is_needed])
            kept = np.flatnonzero(magnitudes >= _NEGLIGIBLE_MAGNITUDE)
            self.floats, self.columns, self._exponents = self.floats[:, kept], self.columns[kept], self._exponents[kept]
            magnitudes = magnitudes[kept]
        return True

    def _replace_columns(self, columns: Array, combinations: Array) -> Array:
        """Set `columns` of `floats` to the exact products floats @ combinations, rescaled. Return their magnitudes."""
        integers, row_scales = self._integer_rows or self.original.scale_to_integer_rows()
        shift = -min(int(self._exponents.min()), 0)
        coefficients = np.zeros((integers.shape[1], len(columns)), dtype=object)
        coefficients[self.columns] = np.frompyfunc(int, 1, 1)(np.rint(np.ldexp(combinations, _COEFFICIENT_BITS)))
        coefficients[self.columns] <<= (self._exponents + shift).astype(object)[:, None]
        products = multiply_integer_matrices(integers.to_sparse(), coefficients)

        denominators = row_scales.astype(object)[:, None] << (shift + _COEFFICIENT_BITS)
        differences = (products / denominators).astype(np.float64)
        magnitudes = np.abs(differences).max(axis=0)
        exponents = -np.frexp(magnitudes)[1]
        self.floats[:, columns] = np.ldexp(differences, exponents)
        self._exponents[columns] = exponents - (shift + _COEFFICIENT_BITS)
        self.columns[columns] = integers.shape[1] + np.arange(len(columns))
        self._combinations.append(coefficients)
        self._integer_rows = IntegerRows(hstack(integers, Sparse.from_array(products)), row_scales)
        return magnitudes
