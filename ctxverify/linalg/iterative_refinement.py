"""Exact solutions of square systems by numeric-symbolic iterative refinement (Wan, 2006).

A float64 solve gives the next 40 or so bits of the solution. The residual is then updated exactly and scaled up.
With enough bits, rational reconstruction yields a candidate, which is verified by an exact product. So a poor
float64 solver can only make this fail.
"""

import math
from functools import cached_property

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.limbs import split_into_limbs
from ctxverify.linalg.matrix import Dense, Matrix, Sparse
from ctxverify.linalg.product import multiply_integer_vector
from ctxverify.linalg.rational_reconstruction import BinaryExpansion
from ctxverify.linalg.vector import Array, Vector, get_bit_lengths, get_max_bit_length
from ctxverify.numeric import inverse
from ctxverify.numeric.arrays import FloatMatrix, Solver

MIN_REFINEMENT_SIZE = 40  # a smaller system is eliminated in less time than refinement takes to set up

# A plane holds 4 bytes of every entry, and is multiplied by the single bytes of a block of digits. That leaves 14 of
# the 53 bits of a float64 for the sum of a row. If a longer row rounds, the final verification fails.
_PLANE_BYTES = 4
_PLANE_BITS = 8 * _PLANE_BYTES
_DIGIT_BYTES = 6  # taken from each float64 solve; the next solve corrects those that were wrong
_DIGIT_BITS = 8 * _DIGIT_BYTES - 2
_DIGIT_OFFSET = int.from_bytes(b"\x80" * _DIGIT_BYTES)  # makes each byte of a digit signed
_LEADING_LIMB_FRACTION_BYTES = 5  # the leading limb of a residual counts units of 256^-5
_MIN_GAIN_BITS = 4  # per step; with less, the matrix is too ill-conditioned
_SPARE_BITS = 200  # beyond the bound at which reconstruction must have succeeded


class RefinementSolver:
    """Solves systems with a square integer matrix or its transpose."""

    def __init__(self, matrix: Matrix) -> None:
        self._direct = _EquilibratedMatrix.from_matrix(matrix)
        step_count = self._direct.get_determinant_bits() // _DIGIT_BITS
        self._inverse = inverse.factorize_square(self._direct.to_floats(), step_count)

    @cached_property
    def _transposed(self) -> _EquilibratedMatrix:
        return self._direct.transpose()

    def solve(self, rhs: Vector, *, transposed: bool = False) -> Vector | None:
        """Return a verified solution, or None if float64 is not accurate enough to find one."""
        if self._inverse is None:
            return None
        with np.errstate(all="ignore"):
            if transposed:
                return _refine(self._transposed, self._inverse.solve_transposed, rhs)
            return _refine(self._direct, self._inverse.solve, rhs)


class _EquilibratedMatrix:
    """The matrix original[i, j] · 2^-(row_exponents[i] + column_exponents[j]), whose entries are below 1.

    It equals the sum of planes[k] · 2^(-32 (k + 1)). A plane is a numpy or scipy array of integers in float64.
    """

    def __init__(
        self, original: Matrix, row_exponents: Array, column_exponents: Array, planes: list[FloatMatrix]
    ) -> None:
        self.original, self.planes = original, planes
        self.row_exponents, self.column_exponents = row_exponents, column_exponents

    @staticmethod
    def from_matrix(matrix: Matrix) -> _EquilibratedMatrix:
        size = matrix.shape[0]
        if (entry_bits := int(matrix.max_abs_entry).bit_length()) <= _PLANE_BITS:
            plane = matrix.to_floats() * 2.0 ** (_PLANE_BITS - entry_bits)
            return _EquilibratedMatrix(matrix, np.full(size, entry_bits), np.zeros(size, dtype=int), [plane])
        sparse = matrix.to_sparse()
        row_exponents, column_exponents = _equilibrate(sparse)
        exponents = row_exponents[sparse.row_indices] + column_exponents[sparse.indices]
        total_bits = _PLANE_BITS * -(-int(exponents.max()) // _PLANE_BITS)
        check_deadline("solving a linear system exactly")
        limbs = split_into_limbs(sparse.data.astype(object) << (total_bits - exponents).astype(object), _PLANE_BYTES)
        planes = [_build_plane(sparse, values) for values in limbs.T[::-1]]
        return _EquilibratedMatrix(sparse, row_exponents, column_exponents, planes)

    def transpose(self) -> _EquilibratedMatrix:
        planes = [plane.T for plane in self.planes]
        return _EquilibratedMatrix(self.original.transposed, self.column_exponents, self.row_exponents, planes)

    def to_floats(self) -> FloatMatrix:
        first, *others = (plane * 2.0 ** (-_PLANE_BITS * (k + 1)) for k, plane in enumerate(self.planes[:3]))
        return sum(others, first)

    def get_determinant_bits(self) -> int:
        """Return Hadamard's bound on the bit length of any minor of the original."""
        size = len(self.row_exponents)
        exponent_sum = np.maximum(self.row_exponents, 0).sum() + np.maximum(self.column_exponents, 0).sum()
        return int(exponent_sum + size * math.log2(size) / 2) + 1


def _equilibrate(matrix: Sparse) -> tuple[Array, Array]:
    """Return exponents of two by which to divide rows and columns, so that each has its largest entry in [1/2, 1).

    Scaling by geometric means comes first. It separates the units of the rows from those of the columns.
    """
    size, rows, columns = matrix.shape[0], matrix.row_indices, matrix.indices
    bits = get_bit_lengths(matrix.data)
    column_means = np.bincount(columns, bits, size) / np.maximum(np.bincount(columns, minlength=size), 1)
    row_exponents, column_exponents = np.full((2, size), -bits.max())
    np.maximum.at(row_exponents, rows, bits - np.rint(column_means).astype(np.int64)[columns])
    np.maximum.at(column_exponents, columns, bits - row_exponents[rows])
    return row_exponents, column_exponents


def _build_plane(pattern: Sparse, values: Array) -> FloatMatrix:
    """Return `values` at the positions of `pattern`, as a scipy array if few of them are nonzero."""
    kept = np.flatnonzero(values)
    plane = Sparse.from_sorted_entries(pattern.row_indices[kept], pattern.indices[kept], values[kept], pattern.shape)
    return plane.to_floats()


class _Residual:
    """An exact vector of dyadic rationals: the sum of limbs[k] · 256^-(5 + k). The limbs are int64 and may overlap."""

    def __init__(self, planes: list[FloatMatrix], fraction_bytes: Array) -> None:
        """Start at the vector whose byte k after the binary point is fraction_bytes[k]."""
        self._planes = planes
        limb_count = max(_PLANE_BYTES * len(planes), len(fraction_bytes))
        self._limbs = np.zeros((limb_count, fraction_bytes.shape[1]), dtype=np.int64)
        self._limbs[: len(fraction_bytes)] = fraction_bytes
        self._fold_leading_limbs(self._limbs, _LEADING_LIMB_FRACTION_BYTES)
        self._units = 256.0 ** -np.arange(_LEADING_LIMB_FRACTION_BYTES, _LEADING_LIMB_FRACTION_BYTES + 16)

    def _fold_leading_limbs(self, limbs: Array, count: int) -> None:
        """Merge the first `count` limbs. Partial sums may wrap around, but the total is small and so is right."""
        if len(limbs) < count:
            limbs = np.pad(limbs, ((0, count - len(limbs)), (0, 0)))
        limbs[count - 1] = (1 << 8 * np.arange(count)[::-1]) @ limbs[:count]
        self._limbs = limbs[count - 1 :]

    def to_floats(self) -> Array:
        leading = self._limbs[: len(self._units)]
        return self._units[: len(leading)] @ leading.astype(np.float64)

    def update(self, digits: Array, shift_bytes: int) -> None:
        """Set the residual r to r · 256^shift_bytes - matrix · digits."""
        unsigned = (digits + _DIGIT_OFFSET).astype("<i8", copy=False).view(np.uint8).reshape(len(digits), -1)
        digit_bytes = unsigned[:, _DIGIT_BYTES - 1 :: -1] - 128.0
        # Row k of `limbs` counts units of 256^(1 - k), which is the unit of the leading byte times the first plane.
        start = _LEADING_LIMB_FRACTION_BYTES + 1 - shift_bytes
        limb_count = max(start + len(self._limbs), _PLANE_BYTES * len(self._planes) + _DIGIT_BYTES)
        limbs = np.zeros((limb_count, len(digits)), dtype=np.int64)
        limbs[start : start + len(self._limbs)] = self._limbs
        for index, plane in enumerate(self._planes):
            products = Dense(plane).multiply_floats(digit_bytes) if type(plane) is np.ndarray else plane @ digit_bytes
            limbs[_PLANE_BYTES * index : _PLANE_BYTES * index + _DIGIT_BYTES] -= products.T.astype(np.int64)
        self._fold_leading_limbs(limbs, _LEADING_LIMB_FRACTION_BYTES + 2)


def _refine(matrix: _EquilibratedMatrix, solve: Solver, rhs: Vector) -> Vector | None:
    """Solve the equilibrated system, whose right-hand side is scaled to fractions below 1.

    Invariant: its solution is (X + error) / 2^bit_count, for the expansion X and matrix · error = residual.
    """
    max_exponent = int(matrix.row_exponents.max())
    scaled_rhs = rhs.numerators << (max_exponent - matrix.row_exponents).astype(object)
    rhs_bytes = split_into_limbs(scaled_rhs, limb_bytes=1).T[::-1].astype(np.int64)
    residual, expansion = _Residual(matrix.planes, rhs_bytes), BinaryExpansion(len(rhs))
    solution_exponents = 8 * len(rhs_bytes) - max_exponent - matrix.column_exponents
    denominator_bits = matrix.get_determinant_bits() + get_max_bit_length(rhs.numerators)
    max_bit_count = 3 * (denominator_bits + int(np.abs(solution_exponents).max())) + _SPARE_BITS
    accurate_bits = -math.inf
    while expansion.bit_count < max_bit_count:
        check_deadline("solving a linear system exactly")
        error = solve(residual.to_floats())
        max_error = np.abs(error).max()
        if not max_error < 2.0 ** (_DIGIT_BITS - 8):
            return None
        error_bits = max(math.frexp(max_error)[1], 0)
        if (candidate := expansion.reconstruct_vector(error_bits + 1)) is not None:
            solution = candidate.scale_by_powers_of_two(solution_exponents)
            product = multiply_integer_vector(matrix.original, solution.numerators)
            if np.array_equal(product, rhs.numerators * solution.denominator):
                return Vector(solution.numerators, solution.denominator * rhs.denominator)
        if expansion.bit_count - error_bits < accurate_bits + _MIN_GAIN_BITS:
            return None
        accurate_bits = expansion.bit_count - error_bits
        shift_bytes = (_DIGIT_BITS - error_bits) // 8
        digits = np.rint(error * 256.0**shift_bytes).astype(np.int64)
        residual.update(digits, shift_bytes)
        expansion.append(digits, shift_bytes)
    return None
