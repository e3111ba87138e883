"""Strategies for numbers, vectors and truth tables."""

import math
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from ctxverify.boolean.truth_tables import MAX_KAPPA
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.rationals import parse_integer, to_fraction, to_rational
from ctxverify.linalg.vector import Array

type Size = int | st.SearchStrategy[int]

DEFAULT_MAX_SIZE = 8
# Hypothesis discards an example of over 8,192 bytes. An array past this length comes from a drawn seed, so that an
# example can hold many; it then shrinks only in size.
_MAX_SHRINKABLE_LENGTH = 128
_SIMPLE_DENOMINATORS = st.integers(1, 12)
_IS_FINE_GRID = st.sampled_from([False, True, True, True])


def parse_size(size: Size | None, name: str, default: Size, maximum: int | None = None) -> st.SearchStrategy[int]:
    """Return a strategy for an argument that is a count, or a strategy for one."""
    size = default if size is None else size
    if isinstance(size, st.SearchStrategy):
        return size.map(lambda value: parse_integer(value, name, 0, maximum))
    return st.just(parse_integer(size, name, 0, maximum))


def draw_digits(draw: st.DrawFn, length: int, base: int) -> Array:
    """Draw integers in range(base), which shrink to 0. One draw for all is far faster than one for each."""
    if length <= _MAX_SHRINKABLE_LENGTH:
        raw = draw(st.binary(min_size=length, max_size=length))
        return np.frombuffer(raw, dtype=np.uint8).astype(np.int64) % base
    return draw_generator(draw).integers(0, base, length)


def draw_generator(draw: st.DrawFn) -> np.random.Generator:
    return np.random.default_rng(draw(st.integers(0, 2**32)))


def draw_subset(draw: st.DrawFn, n: int, size: int) -> list[int]:
    """Draw `size` distinct members of range(n), in any order."""
    if size > MAX_KAPPA:
        return draw_generator(draw).choice(n, size, replace=False).tolist()
    # A partial Fisher-Yates shuffle, which stores only the entries that it moves.
    moved: dict[int, int] = {}
    members = []
    for index in range(size):
        other_index = draw(st.integers(index, n - 1))
        members.append(moved.get(other_index, other_index))
        moved[other_index] = moved.get(index, index)
    return members


def draw_ternary_vector(draw: st.DrawFn, n: int, r: int | None) -> Array:
    """Draw a vector of {-1, 0, 1}^n, with exactly `r` nonzeros unless that is None."""
    if r is None:
        return np.array([0, 1, -1])[draw_digits(draw, n, 3)]
    if r > n:
        raise InputError(f"r={r} is larger than n={n}")
    vector = np.zeros(n, dtype=np.int64)
    vector[slice(None) if r == n else draw_subset(draw, n, r)] = 1 - 2 * draw_digits(draw, r, 2)
    return vector


def draw_truth_table(draw: st.DrawFn, n_bits: int) -> str:
    """Draw an arbitrary table, or a symmetric function of literals, which has extreme Fourier coefficients."""
    if draw(st.booleans()):
        negations = draw(st.integers(0, 2**n_bits - 1))
        true_literal_counts = np.bitwise_count(np.arange(2**n_bits) ^ negations)
        is_parity = draw(st.booleans())
        threshold = draw(st.integers(0, n_bits + 1))
        values = (true_literal_counts + threshold) % 2 if is_parity else true_literal_counts >= threshold
    else:
        values = draw_digits(draw, 2**n_bits, 2)
    return (values.astype(np.uint8) + ord("0")).tobytes().decode("ascii")


def rationals(
    *,
    min_value: object = None,
    max_value: object = None,
    exclude_min: bool = False,
    exclude_max: bool = False,
    max_denominator: int | None = None,
) -> st.SearchStrategy[Fraction]:
    """Generate fractions in an interval, with a bias to small denominators and to the neighbourhood of an endpoint.

    Parameters
    ----------
    min_value, max_value : number, optional
        The endpoints, such as 0, "1/3" or "1e-9". A float means its binary value.
    exclude_min, exclude_max : bool, optional
        Whether the interval is open at that endpoint.
    max_denominator : int, optional
        The largest denominator.

    Returns
    -------
    SearchStrategy of Fraction
        It shrinks to small denominators, and then towards 0.

    Raises
    ------
    InputError
        If no fraction satisfies the arguments.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(rationals(min_value=0, max_value=1, exclude_min=True, exclude_max=True), lambda eps: True)
    Fraction(1, 2)
    """
    lower = None if min_value is None else to_fraction(to_rational(min_value, "min_value"))
    upper = None if max_value is None else to_fraction(to_rational(max_value, "max_value"))
    limit = None if max_denominator is None else parse_integer(max_denominator, "max_denominator", 1)
    least_denominator = _find_least_denominator(lower, upper, exclude_min, exclude_max)
    if least_denominator is None or (limit is not None and least_denominator > limit):
        raise InputError(
            f"no fraction satisfies min_value={quote_value(min_value)}, max_value={quote_value(max_value)}, "
            f"{exclude_min=}, {exclude_max=} and {max_denominator=}"
        )

    # Multiples of 1/resolution are at most the width of the interval apart.
    resolution = least_denominator
    if lower is not None and upper is not None and lower < upper:
        resolution = max(resolution, math.ceil(1 / (upper - lower)))

    @st.composite
    def draw_rational(draw: st.DrawFn) -> Fraction:
        denominator = least_denominator - 1 + draw(_SIMPLE_DENOMINATORS | st.integers(min_value=1))
        if draw(_IS_FINE_GRID):
            denominator = (denominator - least_denominator + 2) * resolution
        if limit is not None and denominator > limit:
            denominator = least_denominator + denominator % (limit - least_denominator + 1)
        first, last = _get_numerator_range(lower, upper, exclude_min, exclude_max, denominator)
        if first is not None and last is not None and first > last:
            denominator -= denominator % least_denominator
            first, last = _get_numerator_range(lower, upper, exclude_min, exclude_max, denominator)
        return Fraction(draw(st.integers(first, last)), denominator)

    return draw_rational()


def _get_numerator_range(
    lower: Fraction | None, upper: Fraction | None, exclude_lower: bool, exclude_upper: bool, denominator: int
) -> tuple[int | None, int | None]:
    """Return the least and greatest numerator of a fraction in the interval; None where it is unbounded."""
    first = last = None
    if lower is not None:
        first = math.floor(lower * denominator) + 1 if exclude_lower else math.ceil(lower * denominator)
    if upper is not None:
        last = math.ceil(upper * denominator) - 1 if exclude_upper else math.floor(upper * denominator)
    return first, last


def _find_least_denominator(
    lower: Fraction | None, upper: Fraction | None, exclude_lower: bool, exclude_upper: bool
) -> int | None:
    """Return the least denominator of a fraction in the interval, by continued fractions; None if it is empty."""
    if (
        lower is not None
        and upper is not None
        and (lower > upper or (lower == upper and (exclude_lower or exclude_upper)))
    ):
        return None
    previous, denominator = 1, 0  # of the last two convergents
    while lower is not None:
        first, last = _get_numerator_range(lower, upper, exclude_lower, exclude_upper, 1)
        if first is None or upper is None or last is None or first <= last:
            return (first or 0) * denominator + previous
        quotient = math.floor(lower)
        previous, denominator = denominator, quotient * denominator + previous
        lower, upper = 1 / (upper - quotient), None if lower == quotient else 1 / (lower - quotient)
        exclude_lower, exclude_upper = exclude_upper, exclude_lower
    return 1


def sign_vectors(*, n: Size | None = None) -> st.SearchStrategy[tuple[int, ...]]:
    """Generate vectors in {-1, 1}^n, which are the tasks of `bp` and `ld`.

    Parameters
    ----------
    n : int or SearchStrategy of int, optional
        The length. By default from 0 to 8.

    Returns
    -------
    SearchStrategy of tuple of int

    Raises
    ------
    InputError
        If `n` is not a nonnegative integer.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(sign_vectors(n=3), lambda sigma: sum(sigma) < 3)
    (1, 1, -1)
    """
    lengths = parse_size(n, "n", st.integers(0, DEFAULT_MAX_SIZE))

    @st.composite
    def draw_vector(draw: st.DrawFn) -> tuple[int, ...]:
        return tuple((1 - 2 * draw_digits(draw, draw(lengths), 2)).tolist())

    return draw_vector()


def ternary_vectors(*, n: Size | None = None, r: int | None = None) -> st.SearchStrategy[tuple[int, ...]]:
    """Generate vectors in {-1, 0, 1}^n, which are the inputs of `bp` and `ld`.

    Parameters
    ----------
    n : int or SearchStrategy of int, optional
        The length. By default from `r` to `r` + 8.
    r : int, optional
        The number of nonzeros. By default any.

    Returns
    -------
    SearchStrategy of tuple of int

    Raises
    ------
    InputError
        If `n` or `r` is not a nonnegative integer, or `r` exceeds a length.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(ternary_vectors(n=4, r=2), lambda x: True)
    (1, 1, 0, 0)
    """
    min_length = 0 if r is None else parse_integer(r, "r")
    lengths = parse_size(n, "n", st.integers(min_length, min_length + DEFAULT_MAX_SIZE))

    @st.composite
    def draw_vector(draw: st.DrawFn) -> tuple[int, ...]:
        return tuple(draw_ternary_vector(draw, draw(lengths), r).tolist())

    return draw_vector()


def truth_tables(*, n_bits: Size | None = None) -> st.SearchStrategy[str]:
    """Generate Boolean functions as the strings that `LocalContext` and `psi` take.

    About half are constants, threshold functions or parities of literals, which uniform tables almost never are.

    Parameters
    ----------
    n_bits : int or SearchStrategy of int, optional
        The number of arguments, at most 16. By default from 0 to 4.

    Returns
    -------
    SearchStrategy of str
        Strings of 2^`n_bits` characters "0" and "1".

    Raises
    ------
    InputError
        If `n_bits` is out of range.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(truth_tables(n_bits=2), lambda table: table.count("1") == 1 == int(table[3]))
    '0001'
    """
    sizes = parse_size(n_bits, "n_bits", st.integers(0, DEFAULT_MAX_SIZE // 2), MAX_KAPPA)

    @st.composite
    def draw_table(draw: st.DrawFn) -> str:
        return draw_truth_table(draw, draw(sizes))

    return draw_table()
