"""Long integers as arrays of limbs, which are digits of a few bytes, so that BLAS can multiply them exactly.

Integers below 2^53 add and multiply in float64 without rounding, in any order of summation.
"""

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.linalg.vector import Array, get_max_bit_length, to_object_array

_WORD_BYTES = 8
_INTEGERS_PER_DEADLINE_CHECK = 1 << 16
_HORNER_MAX_LIMBS = 12  # with more limbs than this, converting each row from bytes is quicker


def split_into_limbs(integers: Array, limb_bytes: int) -> Array:
    """Return float64 limbs on a new last axis, least significant first. Each has the sign of its integer."""
    limb_count = max(1, -(-get_max_bit_length(integers) // (8 * limb_bytes)))
    flat = integers.ravel()
    limbs = np.empty((len(flat), limb_count))
    for start in range(0, len(flat), _INTEGERS_PER_DEADLINE_CHECK):
        if start:
            check_deadline("multiplying exactly")
        block = slice(start, start + _INTEGERS_PER_DEADLINE_CHECK)
        magnitudes = b"".join(
            [abs(value).to_bytes(limb_count * limb_bytes, "little") for value in flat[block].tolist()]
        )
        digits = np.frombuffer(magnitudes, dtype=np.uint8).reshape(-1, limb_bytes)
        limbs[block] = (digits @ 256.0 ** np.arange(limb_bytes)).reshape(-1, limb_count)
        limbs[block] *= np.where(flat[block] < 0, -1.0, 1.0)[:, None]
    return limbs.reshape(*integers.shape, limb_count)


def join_limbs(limbs: Array, limb_bytes: int) -> Array:
    """Return the sum of limbs[:, k] · 256^(k · limb_bytes) as Python ints. A limb may be any int64."""
    if limbs.shape[1] > _HORNER_MAX_LIMBS:
        return _join_through_bytes(limbs, limb_bytes)
    total = limbs[:, -1].astype(object)
    for column in limbs.T[-2::-1]:
        total = (total << 8 * limb_bytes) + column.astype(object)
    return total


def _join_through_bytes(limbs: Array, limb_bytes: int) -> Array:
    """Join in linear time: add up the bytes of overlapping limbs, and convert the sums as two strings of bytes."""
    # Adding 2^63 makes every limb unsigned. The extra row of zeros yields the total of these offsets.
    padded = np.vstack([limbs, np.zeros(limbs.shape[1], dtype=np.int64)])
    unsigned = (padded.view(np.uint64) ^ np.uint64(1 << 63)).astype("<u8", order="C", copy=False)
    digits = unsigned.view(np.uint8).reshape(*unsigned.shape, _WORD_BYTES)
    byte_count = limbs.shape[1] * limb_bytes
    sums = np.zeros((len(padded), byte_count + _WORD_BYTES), dtype=np.uint16)
    for position in range(_WORD_BYTES):
        sums[:, position : position + byte_count : limb_bytes] += digits[..., position]
    low, carries = (
        to_object_array(int.from_bytes(row.tobytes(), "little") for row in part.astype(np.uint8))
        for part in (sums, sums >> 8)
    )
    totals = low + (carries << 8)
    return totals[:-1] - totals[-1]
