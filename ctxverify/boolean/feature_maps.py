"""The feature maps Φ and Ψ of thm:linear, for one task or one input."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, combinations
from typing import Any

from ctxverify.boolean.fourier import BitSet, compute_features, parse_bit_set
from ctxverify.boolean.truth_tables import MAX_BITS, parse_truth_tables
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import convert_to_numpy, is_array_like
from ctxverify.linalg.rationals import parse_integer

MAX_PHI_ENTRIES = 10_000_000


def psi(support: Any, table: Any) -> dict[BitSet, Fraction]:
    """Return the features Ψ(x) of one input: the Fourier coefficients of its function.

    Parameters
    ----------
    support : sequence of int
        The bits that the input reads.
    table : str, sequence or callable
        Its function, as in `LocalContext`.

    Returns
    -------
    dict
        The nonzero entries, by sorted tuple of bits.

    Raises
    ------
    InputError
        If the support or the table is malformed.

    Examples
    --------
    >>> psi([3, 1], "0110")
    {(): Fraction(1, 2), (1, 3): Fraction(-1, 2)}
    """
    features = compute_features(parse_truth_tables(MAX_BITS, [support], [table]), MAX_BITS)
    values = (Fraction(numerator, features.scale) for numerator in features.matrix.data.tolist())
    return dict(zip(features.sets, values, strict=True))


def phi(w: Any, sets: int | Iterable[Iterable[int]]) -> dict[BitSet, int]:
    """Return the features Φ_T(w) = (-1)^(sum of w over T) of a task.

    Parameters
    ----------
    w : sequence of int
        The hidden bits, each 0 or 1.
    sets : int or iterable of sets of bits
        The sets T, or a number κ for all sets of at most κ bits.

    Returns
    -------
    dict
        The entries, by sorted tuple of bits.

    Raises
    ------
    InputError
        If `w` or a set is malformed, or there would be more than 10,000,000 entries.

    Examples
    --------
    >>> phi([0, 1], 1)
    {(): 1, (0,): 1, (1,): -1}
    """
    w = convert_to_numpy(w)
    if not is_array_like(w) or any(is_array_like(bit) or bit not in (0, 1) for bit in w):
        raise InputError(f"w must be a list of 0s and 1s, not {quote_value(w)}")
    bits = list(map(int, w))
    if isinstance(sets, Iterable):
        bit_sets: Iterator[BitSet] = (parse_bit_set(members, len(bits)) for members in sets)
    else:
        bit_sets = _iterate_small_sets(len(bits), parse_integer(sets, "κ"))
    return {members: 1 - 2 * (sum(map(bits.__getitem__, members)) % 2) for members in bit_sets}


def _iterate_small_sets(n_bits: int, kappa: int) -> Iterator[BitSet]:
    sizes = range(min(kappa, n_bits) + 1)
    # There are at least 2^κ sets, so a large κ is refused without computing the binomial coefficients.
    if len(sizes) > MAX_PHI_ENTRIES.bit_length() or sum(math.comb(n_bits, size) for size in sizes) > MAX_PHI_ENTRIES:
        raise InputError(f"Φ would have more than the limit of {MAX_PHI_ENTRIES:,} entries; name the sets you need")
    return chain.from_iterable(combinations(range(n_bits), size) for size in sizes)
