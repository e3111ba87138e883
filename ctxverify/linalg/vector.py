"""Rational vectors as integers over one denominator, so that numpy can do the looping."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from ctxverify.linalg.rationals import FLOAT64_BITS, rational_to_json, round_to_float, to_fraction

Array = NDArray[Any]

INT64_SAFE_BITS = 62  # two such integers add without overflow
_INT8_SAFE_BITS = 7
_SHORT_ARRAY_MAX_SIZE = 64  # Python scans so few entries in less time than numpy takes to start


def to_object_array(values: Iterable[Any]) -> Array:
    return np.fromiter(values, dtype=object)


def get_max_bit_length(integers: Array) -> int:
    """Return the bit length of the largest absolute value."""
    if integers.size <= _SHORT_ARRAY_MAX_SIZE:
        return int(max(map(abs, integers.ravel().tolist()), default=0)).bit_length()
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0))).bit_length()


def get_bit_lengths(integers: Array) -> Array:
    return np.fromiter(map(int.bit_length, integers.tolist()), dtype=np.int64, count=len(integers))


def downcast_to_int64(integers: Array) -> Array:
    """Return the integers as int64 if they have at most INT64_SAFE_BITS bits, and otherwise as Python ints."""
    return integers.astype(np.int64 if get_max_bit_length(integers) <= INT64_SAFE_BITS else object, copy=False)


def downcast_to_int8(integers: Array) -> Array:
    """Return machine integers as int8 if their negations fit too, and otherwise as int64."""
    return integers.astype(np.int8 if get_max_bit_length(integers) <= _INT8_SAFE_BITS else np.int64, copy=False)


def decompose_floats(floats: Array) -> tuple[Array, Array]:
    """Return integers m, odd or zero, and e with floats = m · 2^e."""
    significands, exponents = np.frexp(floats.astype(np.float64, copy=False))
    integers = np.ldexp(significands, FLOAT64_BITS).astype(np.int64)
    trailing_zeros = np.maximum(np.frexp(integers & -integers)[1] - 1, 0)
    return integers >> trailing_zeros, np.where(integers, exponents - FLOAT64_BITS + trailing_zeros, 0)


@dataclass(frozen=True, eq=False)
class Vector:
    numerators: Array  # Python ints, which cannot overflow
    denominator: int = 1  # positive

    @staticmethod
    def zeros(length: int) -> Vector:
        return Vector(np.zeros(length, dtype=object))

    @staticmethod
    def from_unit(index: int, length: int) -> Vector:
        """Return the vector with a 1 at `index`, and zeros elsewhere."""
        numerators = np.zeros(length, dtype=object)
        numerators[index] = 1
        return Vector(numerators)

    @staticmethod
    def from_rationals(values: Iterable[fmpq]) -> Vector:
        values = list(values)
        common = fmpz(1)
        for denominator in {value.q for value in values}:
            common = common.lcm(denominator)
        return Vector(
            to_object_array(int(value.p * (common // value.q)) if value else 0 for value in values), int(common)
        )

    @staticmethod
    def from_ratios(numerators: Array, denominators: Array) -> Vector:
        """Return numerators[i] / denominators[i], for Python ints and positive denominators."""
        return Vector.from_rationals(map(fmpq, numerators, denominators, strict=True))

    @staticmethod
    def from_array(values: Array) -> Vector:
        """Return the exact values of an array of integers or finite floats."""
        if values.dtype.kind != "f":
            return Vector(values.astype(object))
        if (values == np.rint(values)).all() and get_max_bit_length(values) <= INT64_SAFE_BITS:
            return Vector(values.astype(np.int64).astype(object))
        odd_parts, exponents = decompose_floats(values)
        min_exponent = int(exponents.min(initial=0))
        return Vector(odd_parts.astype(object) << (exponents - min_exponent).astype(object), 1 << -min_exponent)

    @staticmethod
    def concatenate(*parts: Vector) -> Vector:
        common = math.lcm(*(part.denominator for part in parts))
        return Vector(np.concatenate([part._scale_numerators(common) for part in parts]), common)

    def _scale_numerators(self, denominator: int) -> Array:
        """Return the numerators over `denominator`, a multiple of this vector's."""
        if denominator == self.denominator:
            return self.numerators
        return self.numerators * (denominator // self.denominator)

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, indices: Array | slice | list[int]) -> Vector:
        return Vector(self.numerators[indices], self.denominator)

    def __neg__(self) -> Vector:
        return Vector(-self.numerators, self.denominator)

    def __add__(self, other: Vector) -> Vector:
        """A vector of length 1 is added to every entry."""
        common = math.lcm(self.denominator, other.denominator)
        return Vector(self._scale_numerators(common) + other._scale_numerators(common), common)

    def __sub__(self, other: Vector) -> Vector:
        return self + -other

    def __mul__(self, factor: fmpq | int | Array) -> Vector:
        """Multiply by a number, or elementwise by an array of integers."""
        if isinstance(factor, fmpq):
            return Vector(self.numerators * int(factor.p), self.denominator * int(factor.q))
        return Vector(self.numerators * factor, self.denominator)

    def scale_by_powers_of_two(self, exponents: Array) -> Vector:
        """Return self[j] · 2^exponents[j], with no factor of two common to the numerators and the denominator."""
        min_exponent = int(exponents.min(initial=0))
        numerators = self.numerators << (exponents - min_exponent).astype(object)
        denominator = self.denominator << -min_exponent
        set_bits = np.bitwise_or.reduce(numerators, initial=denominator)
        trailing_zeros = (set_bits & -set_bits).bit_length() - 1
        return Vector(numerators >> trailing_zeros, denominator >> trailing_zeros)

    def dot(self, other: Vector) -> fmpq:
        return fmpq(int(self.numerators @ other.numerators), self.denominator * other.denominator)

    def __abs__(self) -> Vector:
        return Vector(np.abs(self.numerators), self.denominator)

    def norm_l1(self) -> fmpq:
        return fmpq(int(np.abs(self.numerators).sum()), self.denominator)

    def norm_max(self) -> fmpq:
        return fmpq(np.abs(self.numerators).max(initial=0), self.denominator)

    def get_entry(self, index: int) -> fmpq:
        return fmpq(self.numerators[index], self.denominator)

    def get_signs(self) -> Array:
        return (self.numerators > 0).astype(np.int8) - (self.numerators < 0)

    def get_support(self) -> Array:
        return np.flatnonzero(self.numerators)

    def scatter(self, positions: Array | list[int], length: int) -> Vector:
        """Return a longer vector with these entries at `positions`, and zeros elsewhere."""
        result = np.zeros(length, dtype=object)
        result[positions] = self.numerators
        return Vector(result, self.denominator)

    def to_primitive(self) -> Vector:
        """Return the shortest integer vector in the same direction."""
        divisor = fmpz(0)  # FLINT's gcd is subquadratic
        for numerator in filter(None, self.numerators.tolist()):
            if (divisor := divisor.gcd(numerator)) == 1:
                return Vector(self.numerators)
        return Vector(self.numerators // (int(divisor) or 1))

    def to_lowest_terms(self) -> Vector:
        """Return the same values over their least common denominator."""
        common = math.gcd(self.denominator, *self.numerators)
        return self if common == 1 else Vector(self.numerators // common, self.denominator // common)

    def to_floats(self) -> Array:
        floats = [round_to_float(numerator, self.denominator) for numerator in self.numerators.tolist()]
        return np.array(floats, dtype=np.float64)

    def _convert_entries[Entry](self, convert: Callable[[fmpq], Entry]) -> list[Entry]:
        """Convert each distinct value once: most vectors repeat a few."""
        numerators, denominator = self.numerators.tolist(), fmpz(self.denominator)
        converted = {numerator: convert(fmpq(numerator, denominator)) for numerator in set(numerators)}
        return list(map(converted.__getitem__, numerators))

    def to_rationals(self) -> list[fmpq]:
        return self._convert_entries(lambda value: value)

    def to_fractions(self) -> tuple[Fraction, ...]:
        return tuple(self._convert_entries(to_fraction))

    def to_json(self) -> list[int | str]:
        return self._convert_entries(rational_to_json)

    def to_sparse_json(self) -> dict[str, int | str]:
        support = self.get_support()
        return dict(zip(map(str, support.tolist()), self[support].to_json(), strict=True))
