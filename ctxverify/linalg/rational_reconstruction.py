"""Rational vectors from their binary expansions, by simultaneous Diophantine approximation.

Continued fractions need 2N bits of one number to find a denominator of N bits. Lattice reduction (LLL) on k numbers
with the same denominator needs only (1 + 1/k) N bits of each (Bright and Storjohann, "Vector rational number
reconstruction", 2011). A result is a candidate, which the caller must verify.
"""

from fractions import Fraction

import numpy as np
from flint import fmpz, fmpz_mat

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.limbs import join_limbs
from ctxverify.linalg.vector import Array, Vector, to_object_array

_PROJECTION_COUNT = 4  # k. More save few bits, and slow the lattice reduction
_PROJECTION_BITS = 6  # of the coefficients of the random projections
_MIN_GAP_BITS = 12  # a lattice vector that is this much shorter than the next one is unlikely to be chance
_MAX_BITS_PER_REDUCTION = 3_000  # keeps each call of FLINT short, and the expansion from running far past its need
_GUARD_BITS = 64  # beyond the denominator's, when rounding to numerators
_FRACTION_BITS = 48  # of those, how many are kept
_MIN_ACCURATE_FRACTION_BITS = 24
_MAX_MISSING_FACTOR = 1 << 10  # of the denominator, which all projections can lack by chance
_MAX_MISSING_FACTOR_COUNT = 8
_HALF_WORD_BITS = 24
_FLINT_MIN_BITS = 4_000  # FLINT multiplies longer numbers faster than Python, conversions included
_JOIN_BLOCK_ENTRIES = 1 << 21  # 16 MB of limbs at a time


class BinaryExpansion:
    """The approximation X / 2^bit_count of a rational vector, which grows by one block of digits at a time."""

    def __init__(self, length: int) -> None:
        self.bit_count = 0
        self._blocks: list[Array] = []
        self._block_ends: list[int] = []  # the bit_count after each block
        rng = np.random.default_rng(0)
        self._projection = rng.integers(1, 1 << _PROJECTION_BITS, (length, _PROJECTION_COUNT)).astype(np.float64)
        # A row is (q, q·v_1 - p_1·2^b, ..., q·v_k - p_k·2^b), for the projections v of X when it had b bits.
        self._lattice = fmpz_mat(np.eye(_PROJECTION_COUNT + 1, dtype=int).tolist())
        self._reduced_block_count = 0
        self._reduced_bit_count = 0

    def append(self, digits: Array, shift_bytes: int) -> None:
        """Set X to X · 256^shift_bytes + digits. The digits are int64 below 2^48, and may overlap earlier ones."""
        self.bit_count += 8 * shift_bytes
        self._blocks.append(digits)
        self._block_ends.append(self.bit_count)

    def reconstruct_vector(self, error_bits: int) -> Vector | None:
        """Return a candidate for the vector if X, whose entries are within 2^error_bits, seems to determine it.

        It tries only once X has grown by a quarter, or by _MAX_BITS_PER_REDUCTION, since the last attempt.
        """
        new_bit_count = self.bit_count - self._reduced_bit_count
        if new_bit_count <= min(self._reduced_bit_count // 4, _MAX_BITS_PER_REDUCTION):
            return None
        denominator = self._find_denominator()
        if not denominator or self.bit_count < denominator.bit_length() + error_bits + _MIN_ACCURATE_FRACTION_BITS:
            return None
        return self._round_to_numerators(denominator, error_bits)

    def _find_denominator(self) -> int:
        """Feed the new digits into the reduced lattice. Return the q of a clearly shortest vector, or 0."""
        transition = np.eye(_PROJECTION_COUNT + 1, dtype=object) << (self.bit_count - self._reduced_bit_count)
        transition[0] = [1, *self._project_new_blocks()]
        self._lattice = (self._lattice * fmpz_mat(transition.tolist())).lll()
        self._reduced_block_count, self._reduced_bit_count = len(self._blocks), self.bit_count
        shortest, second = self._lattice.tolist()[:2]
        shortest_bits, second_bits = (max(entry.bit_length() for entry in row) for row in (shortest, second))
        return abs(int(shortest[0])) if shortest_bits + _MIN_GAP_BITS <= second_bits else 0

    def _project_new_blocks(self) -> Array:
        blocks = np.array(self._blocks[self._reduced_block_count :])
        shifts = to_object_array(self.bit_count - end for end in self._block_ends[self._reduced_block_count :])
        # Each half of a digit is short enough for an exact product in float64.
        high, low = (
            (half.astype(np.float64) @ self._projection).astype(np.int64).astype(object)
            for half in np.divmod(blocks, 1 << _HALF_WORD_BITS)
        )
        return (((high << _HALF_WORD_BITS) + low) << shifts[:, None]).sum(axis=0)

    def _round_to_numerators(self, denominator: int, error_bits: int) -> Vector | None:
        approximations, bit_count = self._join_leading_blocks(denominator.bit_length() + error_bits + _GUARD_BITS)
        scaled = _multiply_and_truncate(approximations, denominator, bit_count - _FRACTION_BITS)
        for _ in range(_MAX_MISSING_FACTOR_COUNT):
            numerators = (scaled + (1 << _FRACTION_BITS - 1)) >> _FRACTION_BITS
            distance = Fraction(np.abs(scaled - (numerators << _FRACTION_BITS)).max(), 1 << _FRACTION_BITS)
            factor = distance.limit_denominator(_MAX_MISSING_FACTOR).denominator
            if factor == 1:
                return Vector(numerators, denominator)
            scaled, denominator = scaled * factor, denominator * factor
        return None

    def _join_leading_blocks(self, min_bit_count: int) -> tuple[Array, int]:
        """Return X as it was when it first had `min_bit_count` bits beyond a block's overlap, and its bit count."""
        block_count = int(np.searchsorted(self._block_ends, min_bit_count + 2 * _HALF_WORD_BITS)) + 1
        ends = np.array(self._block_ends[:block_count])
        byte_offsets = (ends[-1] - ends) // 8
        blocks = np.array(self._blocks[:block_count]).T
        parts = []
        for rows in np.array_split(blocks, len(blocks) * byte_offsets[0] // _JOIN_BLOCK_ENTRIES + 1):
            check_deadline("solving a linear system exactly")
            limbs = np.zeros((len(rows), byte_offsets[0] + 1), dtype=np.int64)
            limbs[:, byte_offsets] = rows
            parts.append(join_limbs(limbs, limb_bytes=1))
        return np.concatenate(parts), int(ends[-1])


def _multiply_and_truncate(integers: Array, factor: int, shift: int) -> Array:
    """Return floor(integers · factor / 2^shift)."""
    if factor.bit_length() < _FLINT_MIN_BITS:
        return (integers * (factor << max(-shift, 0))) >> max(shift, 0)
    flint_factor, results = fmpz(factor), []
    for integer in integers:
        check_deadline("solving a linear system exactly")
        results.append(int((flint_factor * integer) >> shift))
    return to_object_array(results)
