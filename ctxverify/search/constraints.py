"""Labelled examples as cardinality constraints on DIMACS literals, with no auxiliary variables.

Literal j + 1 is true if hidden bit j is 1, and literal -(j + 1) if it is 0.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from ctxverify.search.functions import BooleanFunctions, TableFunctions, ThresholdFunctions

type Cube = tuple[int, ...]

# Covers on this few variables recur throughout the recursion on a wide truth table.
_MAX_CACHED_VARIABLES = 4


class Constraint(NamedTuple):
    """At least `min_true` of `literals` are true. A clause has min_true = 1."""

    literals: list[int]
    min_true: int


class Encoder(Protocol):
    """Access to single examples in plain Python, where numpy's overhead for each call would dominate."""

    def encode_example(self, row: int, label: int) -> list[Constraint]:
        """Return constraints that all hold if and only if function `row` has the value `label`."""

    def evaluate_example(self, row: int, model: Sequence[int]) -> int:
        """Return the value of function `row`, where model[j] is the true literal of hidden bit j."""


class _ThresholdEncoder:
    def __init__(self, functions: ThresholdFunctions) -> None:
        self._indptr: list[int] = functions.indptr.tolist()
        self._literals: list[int] = ((functions.bits + 1) * functions.key_weights).tolist()
        self._thresholds: list[int] = functions.thresholds.tolist()

    def encode_example(self, row: int, label: int) -> list[Constraint]:
        literals = self._literals[self._indptr[row] : self._indptr[row + 1]]
        if label:
            return [Constraint(literals, self._thresholds[row])]
        return [Constraint([-literal for literal in literals], len(literals) - self._thresholds[row] + 1)]

    def evaluate_example(self, row: int, model: Sequence[int]) -> int:
        true_count = 0
        for literal in self._literals[self._indptr[row] : self._indptr[row + 1]]:
            true_count += model[abs(literal) - 1] == literal
        return true_count >= self._thresholds[row]


class _TableEncoder:
    def __init__(self, functions: TableFunctions) -> None:
        self._indptr: list[int] = functions.indptr.tolist()
        self._variables: list[int] = (functions.bits + 1).tolist()
        self._value_indptr: list[int] = functions.value_indptr.tolist()
        self._digits = (functions.values.astype(np.uint8) + ord("0")).tobytes()

    def encode_example(self, row: int, label: int) -> list[Constraint]:
        variables = self._variables[self._indptr[row] : self._indptr[row + 1]]
        digits = self._digits[self._value_indptr[row] : self._value_indptr[row + 1]]
        # Index -(j + 1) of this list counts from its end, and so gives the negation of index j + 1.
        negated_literals = [0, *(-variable for variable in variables), *reversed(variables)]
        cubes = _cover_other_value(digits, label)
        return [Constraint([negated_literals[literal] for literal in cube], 1) for cube in cubes]

    def evaluate_example(self, row: int, model: Sequence[int]) -> int:
        key = 0
        for shift, variable in enumerate(self._variables[self._indptr[row] : self._indptr[row + 1]]):
            key |= (model[variable - 1] > 0) << shift
        return self._digits[self._value_indptr[row] + key] - ord("0")


def make_encoder(functions: BooleanFunctions) -> Encoder:
    """Return the encoder for this kind of function."""
    if isinstance(functions, ThresholdFunctions):
        return _ThresholdEncoder(functions)
    assert isinstance(functions, TableFunctions)
    return _TableEncoder(functions)


@lru_cache(maxsize=256)
def _cover_other_value(digits: bytes, label: int) -> list[Cube]:
    """Return cubes whose union is the set of keys at which the truth table `digits` differs from `label`."""
    ones = int(digits[::-1], 2)
    other_keys = ones ^ ((1 << len(digits)) - 1) if label else ones
    return _compute_irredundant_cover(other_keys, other_keys, len(digits).bit_length() - 1)[0]


def _compute_irredundant_cover(lower: int, upper: int, variable_count: int) -> tuple[list[Cube], int]:
    """Return cubes whose union contains `lower` and is contained in `upper`, and that union (Minato-Morreale).

    The three sets are bitsets over the keys of `variable_count` variables.
    """
    if not lower:
        return [], 0
    if upper == (1 << (1 << variable_count)) - 1:
        return [()], upper
    split = _split_cover_cached if variable_count <= _MAX_CACHED_VARIABLES else _split_cover
    return split(lower, upper, variable_count)


def _split_cover(lower: int, upper: int, variable_count: int) -> tuple[list[Cube], int]:
    """Cover the keys that need the last variable to be 0, those that need it to be 1, and then the others."""
    half = 1 << (variable_count - 1)
    lower_0, lower_1 = lower & ((1 << half) - 1), lower >> half
    upper_0, upper_1 = upper & ((1 << half) - 1), upper >> half
    cubes_0, union_0 = _compute_irredundant_cover(lower_0 & ~upper_1, upper_0, variable_count - 1)
    cubes_1, union_1 = _compute_irredundant_cover(lower_1 & ~upper_0, upper_1, variable_count - 1)
    uncovered = lower_0 & ~union_0 | lower_1 & ~union_1
    shared_cubes, shared_union = _compute_irredundant_cover(uncovered, upper_0 & upper_1, variable_count - 1)
    cubes = [(*cube, -variable_count) for cube in cubes_0] + [(*cube, variable_count) for cube in cubes_1]
    return cubes + shared_cubes, union_0 | shared_union | (union_1 | shared_union) << half


_split_cover_cached = lru_cache(maxsize=1 << 16)(_split_cover)
