"""Exact products of matrices and vectors, and their signs, for entries of any size."""

from collections.abc import Iterator

import numpy as np
from flint import fmpq, fmpz_mat

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.limbs import join_limbs, split_into_limbs
from ctxverify.linalg.matrix import Dense, Matrix, Sparse
from ctxverify.linalg.rationals import FLOAT64_BITS, round_to_float
from ctxverify.linalg.vector import INT64_SAFE_BITS, Array, Vector, get_max_bit_length, to_object_array

_ZERO = fmpq(0)
_BLOCK_BITS = 1 << 28  # of intermediate products at one time: 32 MB, and a fraction of a second
_OBJECT_BITS = 512  # the overhead of a Python int, in time and memory, is that of about this many bits

# Both factors are split into limbs if that takes fewer operations than multiplying Python ints.
_LIMB_PRODUCT_MIN_VECTOR_BITS = 1_000
_LIMB_PRODUCT_MIN_DENSITY = 0.1
_MATRIX_LIMB_BYTES, _VECTOR_LIMB_BYTES = 3, 2
_LIMB_PRODUCT_MAX_COLUMNS = 1 << (FLOAT64_BITS - 8 * (_MATRIX_LIMB_BYTES + _VECTOR_LIMB_BYTES))
_LIMB_PRODUCT_MAX_MATRIX_BITS = 1 << 12  # so that sums over the limbs of the matrix fit in int64
_ROWS_PER_BLOCK = 64  # enough for BLAS and FLINT to reach full speed
_MAX_FLINT_MULTIPLICATIONS = 1 << 23  # in one call, which cannot be interrupted

_CONVERSION_BLOCK_ENTRIES = 1 << 17  # of floats or fractions that are turned into integers at one time
_FLOAT_PLANE_MIN_ENTRIES = 2_000  # fewer floats are converted to Python ints sooner
_FLOAT_PLANE_BITS = 21  # leaves a byte for a limb of the vector, even at the limit of 10,000,000 columns
_FLOAT_PLANE_MAX_SPAN_BITS = 300

_UNDERFLOW_GUARD = 2.0**-500  # its square exceeds every error of underflow
_OVERFLOW_GUARD = 2.0**1000


def _get_growth_bits(matrix: Matrix) -> int:
    """Return the bits by which a partial sum of a row's products can exceed the vector's largest entry."""
    return (int(matrix.max_abs_entry) * matrix.shape[1]).bit_length()


def multiply_integer_vector(matrix: Matrix, integers: Array) -> Array:
    """Return the product of an integer matrix and vector: int64 below 2^62, or else Python ints."""
    vector_bits, growth_bits = get_max_bit_length(integers), _get_growth_bits(matrix)
    if isinstance(matrix, Dense) and (limb_bytes := (FLOAT64_BITS - growth_bits) // 8) > 0:
        if vector_bits + growth_bits <= FLOAT64_BITS:
            return matrix.multiply_floats(integers.astype(np.float64)).astype(np.int64)
        products = matrix.multiply_floats(split_into_limbs(integers, limb_bytes))
        return join_limbs(products.astype(np.int64), limb_bytes)
    sparse = matrix.to_sparse()
    if vector_bits + growth_bits <= INT64_SAFE_BITS:
        return _sum_products(sparse, integers, np.int64)
    if (
        vector_bits >= _LIMB_PRODUCT_MIN_VECTOR_BITS
        and _is_filled(sparse)
        and sparse.shape[1] <= _LIMB_PRODUCT_MAX_COLUMNS
        and growth_bits <= _LIMB_PRODUCT_MAX_MATRIX_BITS
    ):
        return _multiply_by_limbs(sparse, integers)
    blocks = _iterate_row_blocks(sparse, _BLOCK_BITS // (vector_bits + growth_bits + _OBJECT_BITS) + 1)
    return np.concatenate([_sum_products(block.to_sparse(), integers, object) for block in blocks])


def _is_filled(matrix: Sparse) -> bool:
    return len(matrix.data) > _LIMB_PRODUCT_MIN_DENSITY * matrix.shape[0] * matrix.shape[1]


def _sum_products(matrix: Sparse, integers: Array, dtype: type) -> Array:
    return matrix.sum_rows(matrix.data.astype(dtype, copy=False) * integers.astype(dtype, copy=False)[matrix.indices])


def _iterate_row_blocks(matrix: Matrix, block_entries: int) -> Iterator[Matrix]:
    """Yield consecutive rows that store about `block_entries` entries, and check the time limit between them."""
    if matrix.data.size <= block_entries:
        yield matrix
        return
    rows = np.arange(matrix.shape[0])
    row_starts = matrix.indptr[:-1] if isinstance(matrix, Sparse) else rows * matrix.shape[1]
    for block_rows in np.split(rows, np.flatnonzero(np.diff(row_starts // block_entries)) + 1):
        check_deadline("multiplying exactly")
        yield matrix.take(block_rows)


def _multiply_by_limbs(matrix: Sparse, integers: Array) -> Array:
    """Multiply every limb of the matrix by every limb of the vector, and add the products at their byte offsets."""
    vector_limbs = split_into_limbs(integers, _VECTOR_LIMB_BYTES)
    vector_offsets = _VECTOR_LIMB_BYTES * vector_limbs.shape[1]
    results = []
    for block in _iterate_row_blocks(matrix, _ROWS_PER_BLOCK * matrix.shape[1]):
        planes = np.moveaxis(split_into_limbs(block.to_array(), _MATRIX_LIMB_BYTES), -1, 0)
        sums = np.zeros((block.shape[0], _MATRIX_LIMB_BYTES * len(planes) + vector_offsets), dtype=np.int64)
        for index, plane in enumerate(planes):
            offset = _MATRIX_LIMB_BYTES * index
            products = np.ascontiguousarray(plane) @ vector_limbs
            sums[:, offset : offset + vector_offsets : _VECTOR_LIMB_BYTES] += products.astype(np.int64)
        results.append(join_limbs(sums, limb_bytes=1))
    return np.concatenate(results)


def multiply_integer_matrices(left: Sparse, right: Array) -> Array:
    """Return the product of a matrix and a two-dimensional array of integers, as Python ints."""
    if right.shape[1] == 1 or not _is_filled(left):
        columns = []
        for column in right.T:
            check_deadline("multiplying exactly")
            columns.append(multiply_integer_vector(left, column).astype(object))
        return np.column_stack(columns)
    factor = fmpz_mat(right.tolist())
    blocks = _iterate_row_blocks(
        left, min(_ROWS_PER_BLOCK * left.shape[1], _MAX_FLINT_MULTIPLICATIONS // right.shape[1])
    )
    products = (fmpz_mat(block.to_array().tolist()) * factor for block in blocks)
    entries = to_object_array(int(entry) for product in products for entry in product.entries())
    return entries.reshape(left.shape[0], right.shape[1])


def multiply_vector(matrix: Matrix, vector: Vector) -> Vector:
    if matrix.is_integer:
        return Vector(multiply_integer_vector(matrix, vector.numerators).astype(object), vector.denominator)
    return Vector.from_ratios(*_multiply_by_rows(matrix, vector.numerators)) * fmpq(1, vector.denominator)


def _multiply_by_rows(matrix: Matrix, integers: Array) -> tuple[Array, Array]:
    """Return the numerator and the denominator of each entry of the product, as Python ints."""
    parts = [_multiply_block(block, integers) for block in _iterate_row_blocks(matrix, _CONVERSION_BLOCK_ENTRIES)]
    numerators, denominators = map(np.concatenate, zip(*parts, strict=True))
    return numerators.astype(object), denominators.astype(object)


def _multiply_block(matrix: Matrix, integers: Array) -> tuple[Array, Array]:
    is_large_float = (
        isinstance(matrix, Dense) and not matrix.is_integer and matrix.data.size >= _FLOAT_PLANE_MIN_ENTRIES
    )
    if is_large_float and (product := _multiply_float_planes(matrix.to_floats(), integers)) is not None:
        return product.numerators, np.full(len(product), product.denominator, dtype=object)
    integer_rows, row_scales = matrix.scale_to_integer_rows()
    return multiply_integer_vector(integer_rows, integers), row_scales


def _multiply_float_planes(floats: Array, integers: Array) -> Vector | None:
    """Cut the floats into planes of short fixed-point numbers, and multiply each (Ozaki's error-free splitting).

    Return None if their exponents span too many planes.
    """
    exponents = np.frexp(floats)[1]  # 0 for a zero, which only widens the span
    max_exponent = int(exponents.max())
    if max_exponent - int(exponents.min()) > _FLOAT_PLANE_MAX_SPAN_BITS:
        return None
    remainder, exponent = np.ldexp(floats, -max_exponent), max_exponent
    numerators = np.zeros(len(floats), dtype=object)
    while remainder.any():
        remainder *= 2.0**_FLOAT_PLANE_BITS
        plane = np.rint(remainder)
        remainder -= plane
        products = multiply_integer_vector(Dense(plane), integers).astype(object)
        numerators, exponent = (numerators << _FLOAT_PLANE_BITS) + products, exponent - _FLOAT_PLANE_BITS
    return Vector(numerators) * fmpq(2) ** exponent


def compute_signs(matrix: Matrix, vector: Vector, offsets: Array, shift: fmpq = _ZERO) -> Array:
    """Return the exact sign of each entry of matrix · vector + offsets + shift. The offsets are int64."""
    # Multiplying by this common denominator makes every term an integer.
    shift_denominator = int(shift.q)
    denominator, constant = vector.denominator * shift_denominator, int(shift.p) * vector.denominator
    constant_bits = max(denominator.bit_length() + get_max_bit_length(offsets), constant.bit_length())
    if matrix.is_integer and constant_bits < INT64_SAFE_BITS - 1:
        numerators = vector.numerators * shift_denominator if shift else vector.numerators
        if get_max_bit_length(numerators) + _get_growth_bits(matrix) <= FLOAT64_BITS:
            totals = multiply_integer_vector(matrix, numerators) + offsets * denominator + constant
            return np.sign(totals).astype(np.int8)
    signs = _filter_signs_in_float(matrix, vector, offsets, shift)
    if len(rows := np.flatnonzero(signs == 0)):
        products, row_scales = _multiply_by_rows(matrix.take(rows), vector.numerators)
        constants = (offsets[rows].astype(object) * denominator + constant) * row_scales
        signs[rows] = Vector(products * shift_denominator + constants).get_signs()
    return signs


def _filter_signs_in_float(matrix: Matrix, vector: Vector, offsets: Array, shift: fmpq) -> Array:
    """A floating-point filter (Shewchuk): return the signs that a product in float64 proves, and 0 for the rest.

    Each of the n + 2 terms goes through at most n + 5 roundings in any order of summation. So the error of the sum is
    at most ((1 + 2^-53)^(n+5) - 1) times the sum of the terms' magnitudes, plus 2^-1022 for each underflow times its
    later factors. `error_bound` is over twice that, which covers its own rounding.
    """
    weights, constant = vector.to_floats(), round_to_float(int(shift.p), int(shift.q))
    max_entry = round_to_float(*_to_integer_ratio(matrix.max_abs_entry)) + _UNDERFLOW_GUARD
    with np.errstate(all="ignore"):
        weight_norm = float(np.abs(weights).sum()) + _UNDERFLOW_GUARD
        magnitude = max_entry * weight_norm + float(np.abs(offsets).max(initial=0)) + abs(constant)
        if not magnitude < _OVERFLOW_GUARD:
            return np.zeros(matrix.shape[0], dtype=np.int8)
        error_bound = (matrix.shape[1] + 5) * 2.0**-51 * magnitude
        scores = matrix.multiply_floats(weights)
        scores += offsets
        scores += constant
    return (scores > error_bound).astype(np.int8) - (scores < -error_bound)


def _to_integer_ratio(value: float | fmpq) -> tuple[int, int]:
    return (int(value.p), int(value.q)) if isinstance(value, fmpq) else value.as_integer_ratio()
