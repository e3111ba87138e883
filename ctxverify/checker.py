"""Check a ctxverify certificate: python checker.py fit.json. Exit status: 0 valid, 1 invalid, 2 unreadable.

This file uses the standard library alone (Python 3.11 or later) and shares no code with the solvers. Every verdict
comes from exact arithmetic on integers and fractions. docs/certificates.md specifies the format.

1. Mathematics: exact linear algebra, weak duality, Boolean formulas, unit propagation and model counting.
2. Definitions: what a context, a task and a predictor mean.
3. Claims: one verify_* function per claim, whose docstring says why its checks imply the claim.
4. Parsing: from JSON to the types above, the table of claims, and `check`, the only accepting exit.

A failed check raises Invalid. Code marked "Optimisation" computes the same value as the plain code beside it.
"""

from __future__ import annotations

import base64
import hashlib
import json
import math
import re
import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate, chain, compress, islice, pairwise, repeat
from operator import add, ge, lt, mul, ne, sub
from typing import Any, Literal, NamedTuple


class Invalid(ValueError):
    """The certificate is malformed, or does not prove its claim."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Invalid(reason)


def have_types(items: Iterable[object], *types: type) -> bool:
    """Return whether each item has exactly one of `types`. Unlike with isinstance, True is not an int."""
    return set(map(type, items)) <= set(types)


# ======================================================================================================================
# 1. Mathematics
# ======================================================================================================================

# ----------------------------------------------------------------------------------------------------------------------
# Exact vectors and matrices

Rational = int | Fraction
Variable = int | tuple[int, ...]  # A column index or, in the family local, a sorted tuple of bits.

# The inner product of two sequences of rationals. Optimisation: Python 3.12 and later have it built in.
sum_products: Callable[[Iterable[Any], Iterable[Any]], Any]
sum_products = getattr(math, "sumprod", lambda left, right: sum(map(mul, left, right)))


class Vector(NamedTuple):
    """Entry j is numerators[j] / denominator, with denominator > 0."""

    numerators: Any  # A list by column index, or a defaultdict(int) by tuple of bits.
    denominator: int


class Row(NamedTuple):
    """The linear form whose coefficient of variables[k] is numerators[k] / denominator, with denominator > 0."""

    variables: Sequence[Any]  # Distinct. A range means that the row is dense: it lists every column, in order.
    numerators: Sequence[Rational]
    denominator: int

    def multiply_numerators(self, vector: Vector) -> Rational:
        """Return (self . vector) * self.denominator * vector.denominator."""
        if isinstance(self.variables, range):
            return sum_products(self.numerators, vector.numerators)
        return sum_products(self.numerators, map(vector.numerators.__getitem__, self.variables))

    def sum_absolute_numerators(self) -> Rational:
        numerators: Sequence[Any] = self.numerators
        return sum(map(abs, numerators))

    def get_nonzero_entries(self) -> dict[Any, Rational]:
        pairs = zip(self.variables, self.numerators, strict=True)
        return {variable: divide(numerator, self.denominator) for variable, numerator in pairs if numerator}


def divide(numerator: Rational, denominator: int) -> Rational:
    return numerator if denominator == 1 else Fraction(numerator) / denominator


def clear_denominators(values: Sequence[Rational], *, always: bool = False) -> Vector:
    """Return `values` as integers over their least common denominator.

    Unless `always` is set, return Vector(values, 1) if that denominator is far longer than the average one, so that
    memory stays linear in the input. Both results denote the same vector.
    """
    if have_types(values, int):  # Optimisation.
        return Vector(list(values), 1)
    denominators = [value.denominator for value in values]
    max_bits = 2000 + 8 * sum(map(int.bit_length, denominators)) // max(len(values), 1)
    common = 1
    for denominator in set(denominators):
        common = math.lcm(common, denominator)
        if common.bit_length() > max_bits and not always:
            return Vector(list(values), 1)
    return Vector([value.numerator * (common // value.denominator) for value in values], common)


def clear_float_denominators(values: array[float]) -> Vector:
    """Return the exact values of finite floats as integers over a common denominator.

    A float with a p-bit significand and frexp exponent e is a multiple of 2**(e - p), and so is every larger float.
    Scaling a float up by a power of two is exact unless it overflows, and then ldexp raises.
    """
    significand_bits = 24 if values.typecode == "f" else 53
    smallest = min(map(abs, filter(None, values)), default=1.0)
    shift = max(0, significand_bits - math.frexp(smallest)[1])
    try:
        return Vector(list(map(math.trunc, map(math.ldexp, values, repeat(shift)))), 1 << shift)
    except OverflowError:
        return clear_denominators(list(map(Fraction, values)))


class Matrix(NamedTuple):
    """Compressed sparse rows: row i has values[k] in column_indices[k], for k from row_offsets[i] up to the next."""

    row_offsets: Sequence[int]
    column_indices: Sequence[int] | None  # None if every row is dense.
    values: Any  # A list of rationals, or an array of integers or of finite floats.
    value_type: type  # int if all values are integers, float for an array of floats, else Fraction.

    def get_row(self, index: int) -> Row:
        start, stop = self.row_offsets[index], self.row_offsets[index + 1]
        variables = range(stop - start) if self.column_indices is None else self.column_indices[start:stop]
        values = self.values[start:stop]
        if self.value_type is int:
            return Row(variables, values, 1)
        if self.value_type is float:
            return Row(variables, *clear_float_denominators(values))
        return Row(variables, *clear_denominators(values))

    def get_rows(self) -> Iterable[Row]:
        return map(self.get_row, range(len(self.row_offsets) - 1))

    def get_row_lengths(self) -> Iterable[int]:
        return map(sub, self.row_offsets[1:], self.row_offsets)

    def count_nonzeros_by_row(self) -> Iterable[int]:
        if 0 not in self.values:  # Optimisation.
            return self.get_row_lengths()
        return [stop - start - self.values[start:stop].count(0) for start, stop in pairwise(self.row_offsets)]

    def multiply(self, vector: Vector) -> Vector:
        """Return the matrix-vector product."""
        if self.value_type is int and self.column_indices is not None:  # Optimisation: one pass over all entries.
            terms = map(mul, self.values, map(vector.numerators.__getitem__, self.column_indices))
            products = [sum(islice(terms, length)) for length in self.get_row_lengths()]
        else:
            products = [divide(row.multiply_numerators(vector), row.denominator) for row in self.get_rows()]
        return Vector(products, vector.denominator)


def expand_row(row: Row, width: int) -> Sequence[Rational]:
    """Return the numerators of all `width` entries of `row`."""
    if isinstance(row.variables, range):
        return row.numerators
    numerators: list[Rational] = [0] * width
    for column, numerator in zip(row.variables, row.numerators, strict=True):
        numerators[column] = numerator
    return numerators


# ----------------------------------------------------------------------------------------------------------------------
# Linear constraints and weak duality


class Constraint(NamedTuple):
    """row . v >= right_side, or <=, or ==."""

    row: Row
    relation: Literal[">=", "<=", "=="]
    right_side: Rational

    def get_sign(self) -> int:
        """Return the factor that turns the constraint into the form >= or ==."""
        return -1 if self.relation == "<=" else 1

    def is_satisfied_by(self, vector: Vector) -> bool:
        scaled_right_side = self.right_side * self.row.denominator * vector.denominator
        slack = self.get_sign() * (self.row.multiply_numerators(vector) - scaled_right_side)
        return slack == 0 if self.relation == "==" else slack >= 0


class Interval(NamedTuple):
    """None is an infinite end."""

    lower: Rational | None = None
    upper: Rational | None = None

    def contains(self, value: Rational) -> bool:
        return (self.lower is None or self.lower <= value) and (self.upper is None or value <= self.upper)

    def is_empty(self) -> bool:
        return self.lower is not None and self.upper is not None and self.lower > self.upper


class VariableBounds(NamedTuple):
    """The interval of each variable: its entry in `intervals`, or else `default`."""

    default: Interval
    intervals: Mapping[Variable, Interval]

    def get_interval(self, variable: Variable) -> Interval:
        return self.intervals.get(variable, self.default)


NO_BOUNDS = VariableBounds(Interval(), {})
UNIT_BOX = VariableBounds(Interval(-1, 1), {})

Multipliers = dict[int, Rational]  # The nonzero multipliers, by the index of their constraint.
Constraints = Sequence[Constraint] | Mapping[int, Constraint]  # A mapping may omit those with no multiplier.


def check_constraints(constraints: Iterable[Constraint], vector: Vector, name: str) -> None:
    for index, constraint in enumerate(constraints):
        require(constraint.is_satisfied_by(vector), f"{name} violates row {index}")


def check_bounds(bounds: VariableBounds, values: Sequence[Rational], name: str) -> None:
    for index, value in enumerate(values):
        if not bounds.get_interval(index).contains(value):
            raise Invalid(f"{name}[{index}] is out of bounds: it is {quote(value)}")


def compute_dual_bound(
    constraints: Constraints, multipliers: Multipliers, bounds: VariableBounds, cost: Sequence[Rational] = ()
) -> Rational:
    """Return a bound L such that cost . v >= L for every v that satisfies `constraints` and `bounds`.

    This is weak duality. Write constraint i as g_i . v >= h_i or g_i . v == h_i, let u_i be its multiplier, and let
    d = cost - sum(u_i g_i) be the reduced costs. If u_i >= 0 for every inequality, then

        cost . v = sum(u_i g_i . v) + d . v >= sum(u_i h_i) + d . v,

    and each term d_j v_j is least at the lower bound of v_j if d_j > 0, and at its upper bound if d_j < 0.
    Raises Invalid if an inequality has a negative multiplier, or a nonzero reduced cost needs an infinite bound.
    """
    used = [constraints[index] for index in multipliers]
    row_factors = []
    for (index, multiplier), constraint in zip(multipliers.items(), used, strict=True):
        if multiplier < 0 and constraint.relation != "==":
            raise Invalid(f"the multiplier of inequality {index} is negative: {quote(multiplier)}")
        row_factors.append(divide(constraint.get_sign() * multiplier, constraint.row.denominator))

    # From here on, the bound and the reduced costs are multiplied by `scale`.
    row_factors, scale = clear_denominators(row_factors)
    bound: Rational = 0
    reduced_costs: dict[Variable, Rational] = defaultdict(int, enumerate(value * scale for value in cost))
    for factor, (row, _, right_side) in zip(row_factors, used, strict=True):
        bound += factor * row.denominator * right_side
        for variable, numerator in zip(row.variables, row.numerators, strict=True):
            reduced_costs[variable] -= factor * numerator

    for variable, reduced_cost in reduced_costs.items():
        if reduced_cost != 0:
            interval = bounds.get_interval(variable)
            minimiser = interval.lower if reduced_cost > 0 else interval.upper
            if minimiser is None:
                raise Invalid("the multipliers leave a variable uncancelled")
            bound += reduced_cost * minimiser
    return divide(bound, scale)


def check_farkas_proof(constraints: Constraints, multipliers: Multipliers, bounds: VariableBounds, name: str) -> None:
    """Check that no v satisfies `constraints` and `bounds`. With cost 0, such a v would give 0 >= dual bound > 0."""
    bound = compute_dual_bound(constraints, multipliers, bounds)
    require(bound > 0, f"{name} give no contradiction: their dual bound is {quote(bound)}, expected above 0")


# ----------------------------------------------------------------------------------------------------------------------
# Boolean formulas
#
# Boolean variables count from 1. As in DIMACS, the literal j says that variable j is true, and -j that it is false.
# An assignment, which may be partial, is the set of its true literals.

Assignment = set[int]


class Cube(NamedTuple):
    """All assignments to some variables. A set of them is a bitset: an integer with one bit per assignment."""

    everything: int
    literal_bitsets: dict[int, int]  # The assignments in which each literal is true.


def build_cube(variables: Sequence[int]) -> Cube:
    """Return the cube whose assignment k makes variables[j] true if bit j of k is 1."""
    size = 1
    bitsets: dict[int, int] = {}
    for variable in variables:  # Double the cube: the new variable is false in the low half and true in the high half.
        low_half = (1 << size) - 1
        bitsets = {literal: bitset | bitset << size for literal, bitset in bitsets.items()}
        bitsets[-variable] = low_half
        bitsets[variable] = low_half << size
        size *= 2
    return Cube((1 << size) - 1, bitsets)


class AtLeast(NamedTuple):
    """A cardinality constraint: at least `minimum` of the distinct `literals` are true. A clause has minimum 1."""

    literals: Sequence[int]
    minimum: int

    def negate(self) -> AtLeast:
        return AtLeast([-literal for literal in self.literals], len(self.literals) - self.minimum + 1)

    def restrict(self, assignment: Assignment) -> AtLeast:
        """Return the formula on the unassigned variables that is equivalent to this one under `assignment`."""
        not_false = [literal for literal in self.literals if -literal not in assignment]
        unassigned = [literal for literal in not_false if literal not in assignment]
        return AtLeast(unassigned, self.minimum - (len(not_false) - len(unassigned)))

    def find_models(self, cube: Cube) -> int:
        """Return the bitset of the satisfying assignments in `cube`, which has all the formula's variables."""
        if self.minimum <= 0:
            return cube.everything
        at_least = [cube.everything] + [0] * self.minimum  # Entry k: at least k of the literals so far are true.
        for literal in self.literals:
            for count in range(self.minimum, 0, -1):
                at_least[count] |= at_least[count - 1] & cube.literal_bitsets[literal]
        return at_least[self.minimum]


class TruthTable(NamedTuple):
    """True if table[k] is "1", where bit j of k is the value of literals[j]. The literals are distinct and positive."""

    literals: Sequence[int]
    table: str

    def negate(self) -> TruthTable:
        return TruthTable(self.literals, self.table.translate(str.maketrans("01", "10")))

    def restrict(self, assignment: Assignment) -> TruthTable:
        """Return the formula on the unassigned variables that is equivalent to this one under `assignment`."""
        unassigned = []
        offset = 0
        indices = [0]
        for position, literal in enumerate(self.literals):
            if literal in assignment:
                offset += 1 << position
            elif -literal not in assignment:
                unassigned.append(literal)
                indices += [index + (1 << position) for index in indices]
        return TruthTable(unassigned, "".join([self.table[offset + index] for index in indices]))

    def find_models(self, cube: Cube) -> int:
        """Return the bitset of the satisfying assignments in `cube`, by Shannon expansion on each variable."""
        cofactors = [cube.everything if value == "1" else 0 for value in self.table]
        for literal in self.literals:
            is_false, is_true = cube.literal_bitsets[-literal], cube.literal_bitsets[literal]
            pairs = zip(cofactors[::2], cofactors[1::2], strict=True)
            cofactors = [(if_false & is_false) | (if_true & is_true) for if_false, if_true in pairs]
        return cofactors[0]


Formula = AtLeast | TruthTable
EMPTY_CUBE = build_cube([])


def evaluate_formula(formula: Formula, total_assignment: Assignment) -> bool:
    return formula.restrict(total_assignment).find_models(EMPTY_CUBE) == 1


# ----------------------------------------------------------------------------------------------------------------------
# Unit propagation

FALSE = 0  # The literal that is never true. To imply it is a conflict.


class TableConstraint(NamedTuple):
    """A truth table as the bitset of its models, in the cube of its own variables."""

    models: int
    cube: Cube

    def find_implied_literals(self, assignment: Assignment) -> list[int]:
        """Return the literals that are true in all models that agree with `assignment`, or FALSE if none agrees."""
        models = self.models
        bitsets = self.cube.literal_bitsets
        for literal in assignment.intersection(bitsets):
            models &= bitsets[literal]
        return [-literal for literal, bitset in bitsets.items() if not models & bitset] if models else [FALSE]


class Propagator:
    """Unit propagation over a growing list of formulas.

    Invariant: every model of the formulas makes all of `assignment` true, and if `has_conflict` there is no model.
    """

    def __init__(self, formulas: Iterable[Formula]) -> None:
        self.assignment: Assignment = set()
        self.has_conflict = False
        self.tables_by_variable: dict[int, list[TableConstraint]] = defaultdict(list)
        # A cardinality constraint with minimum k is a pair of lists: k + 1 watched literals, and the other literals.
        # It implies nothing until a watched literal is false, so it is listed under those alone.
        self.watchers: dict[int, list[tuple[list[int], list[int]]]] = defaultdict(list)
        for formula in formulas:
            self.add_formula(formula)

    def add_formula(self, formula: Formula) -> None:
        if self.has_conflict:
            return
        if isinstance(formula, TruthTable):
            table = TableConstraint(int(formula.table[::-1], base=2), build_cube(formula.literals))
            for variable in formula.literals:
                self.tables_by_variable[variable].append(table)
            implied = table.find_implied_literals(self.assignment)
        else:
            implied = self.watch_constraint(formula.restrict(self.assignment))
        self.has_conflict = self.assign_literals(implied, trail=[])

    def is_implied(self, clause: Sequence[int]) -> bool:
        """Return True if assuming that `clause` is false propagates to a conflict, so that every model satisfies it."""
        if self.has_conflict:
            return True
        trail: list[int] = []
        is_conflict = self.assign_literals([-literal for literal in clause], trail)
        self.assignment.difference_update(trail)
        return is_conflict

    def assign_literals(self, queue: list[int], trail: list[int]) -> bool:
        """Assign `queue` and all that it implies, record each new literal in `trail`, and return True on a conflict."""
        for literal in queue:  # The queue grows during the loop.
            if literal == FALSE or -literal in self.assignment:
                return True
            if literal not in self.assignment:
                self.assignment.add(literal)
                trail.append(literal)
                queue += self.propagate_watchers(-literal)
                for table in self.tables_by_variable[abs(literal)]:
                    queue += table.find_implied_literals(self.assignment)
        return False

    def watch_constraint(self, constraint: AtLeast) -> list[int]:
        """Start to watch a constraint on unassigned variables, or return the literals that it implies already."""
        literals, minimum = list(constraint.literals), constraint.minimum
        if minimum > len(literals):
            return [FALSE]
        if minimum == len(literals):
            return literals
        if minimum > 0:
            watched, unwatched = literals[: minimum + 1], literals[minimum + 1 :]
            for literal in watched:
                self.watchers[literal].append((watched, unwatched))
        return []

    def propagate_watchers(self, false_literal: int) -> list[int]:
        """Return the literals implied by the constraints that watch `false_literal`, which has just become false."""
        assignment = self.assignment
        implied = []
        still_watching = []
        for watcher in self.watchers[false_literal]:
            watched, unwatched = watcher
            watched.remove(false_literal)  # This leaves `minimum` watched literals.
            replacement = false_literal
            if not assignment.issuperset(watched):
                for index, literal in enumerate(unwatched):
                    if -literal not in assignment:
                        replacement, unwatched[index] = literal, false_literal
                        break
                else:  # Every other literal is false, so these must all be true.
                    implied += watched
            watched.append(replacement)
            if replacement == false_literal:
                still_watching.append(watcher)
            else:
                self.watchers[replacement].append(watcher)
        self.watchers[false_literal] = still_watching
        return implied


def check_rup_proof(formulas: Iterable[Formula], clauses: Sequence[Sequence[int]]) -> None:
    """Check by reverse unit propagation that `formulas` have no model.

    Each clause is implied by the formulas and the clauses before it, so adding it loses no model.
    """
    propagator = Propagator(formulas)
    for index, clause in enumerate(clauses):
        require(propagator.is_implied(clause), f"refutation.clauses[{index}] does not follow by unit propagation")
        propagator.add_formula(AtLeast(list(dict.fromkeys(clause)), 1))
    require(propagator.has_conflict, "refutation.clauses: unit propagation finds no conflict after the last clause")


# ----------------------------------------------------------------------------------------------------------------------
# Model counting

MAX_ENUMERATED_VARIABLES = 36
MAX_INNER_VARIABLES = 16  # A bitset is then 8 KiB, so that one AND costs more than the Python code around it.


class ModelCount(NamedTuple):
    """The formulas have count * 2**(n - constrained_variable_count) models on n variables."""

    model_count: int
    constrained_variable_count: int


def count_models(formulas: Sequence[Formula]) -> ModelCount:
    """Count the models by exhaustive search over the variables that occur and that unit propagation leaves unassigned.

    The inner variables are enumerated in parallel, as the bits of a bitset, and the outer ones by depth-first search.
    Bit j of `outer_values` is the value of outer variable j. A formula applies once its outer variables are assigned.
    """
    propagator = Propagator(formulas)
    if propagator.has_conflict:
        return ModelCount(0, 0)
    formulas = [formula.restrict(propagator.assignment) for formula in formulas]
    variables = list(dict.fromkeys(abs(literal) for formula in formulas for literal in formula.literals))
    require(
        len(variables) <= MAX_ENUMERATED_VARIABLES,
        f"the enumeration has {len(variables)} variables, above the limit of {MAX_ENUMERATED_VARIABLES}",
    )

    # Each formula caches bitsets, so from 1,024 formulas on they are made shorter.
    inner_count = min(MAX_INNER_VARIABLES, max(8, 26 - len(formulas).bit_length()))
    cube = build_cube(variables[:inner_count])
    outer_masks = {variable: 1 << position for position, variable in enumerate(variables[inner_count:])}
    filters_by_depth: dict[int, list[Callable[[int], int]]] = defaultdict(list)
    for formula in formulas:
        depth = max((outer_masks.get(abs(literal), 0).bit_length() for literal in formula.literals), default=0)
        filters_by_depth[depth].append(build_model_filter(formula, cube, outer_masks))

    def count_completions(depth: int, outer_values: int, candidates: int) -> int:
        for find_inner_models in filters_by_depth[depth]:
            candidates &= find_inner_models(outer_values)
            if not candidates:
                return 0
        if depth == len(outer_masks):
            return candidates.bit_count()
        count_if_false = count_completions(depth + 1, outer_values, candidates)
        count_if_true = count_completions(depth + 1, outer_values | 1 << depth, candidates)
        return count_if_false + count_if_true

    return ModelCount(count_completions(0, 0, cube.everything), len(propagator.assignment) + len(variables))


def build_model_filter(formula: Formula, cube: Cube, outer_masks: dict[int, int]) -> Callable[[int], int]:
    """Return the memoised function from the values of the outer variables to the formula's models in `cube`."""
    positive_mask = sum(outer_masks.get(literal, 0) for literal in formula.literals)
    negative_mask = sum(outer_masks.get(-literal, 0) for literal in formula.literals)
    occurrence_mask = positive_mask | negative_mask
    is_cardinality = isinstance(formula, AtLeast)
    cache: dict[int, int] = {}

    def find_inner_models(outer_values: int) -> int:
        # The result depends only on which outer literals are true, or for a cardinality constraint on how many.
        true_literal_mask = (outer_values ^ negative_mask) & occurrence_mask
        key = true_literal_mask.bit_count() if is_cardinality else true_literal_mask
        if key not in cache:
            assignment = {variable if outer_values & mask else -variable for variable, mask in outer_masks.items()}
            cache[key] = formula.restrict(assignment).find_models(cube)
        return cache[key]

    return find_inner_models


# ======================================================================================================================
# 2. Definitions
# ======================================================================================================================

# ----------------------------------------------------------------------------------------------------------------------
# Inputs of the family local


def list_subsets(support: Iterable[int]) -> list[tuple[int, ...]]:
    """Return the subsets as sorted tuples. Subset k has support[j] if bit j of k is 1."""
    subsets: list[tuple[int, ...]] = [()]
    for bit in support:
        subsets += [tuple(sorted((*subset, bit))) for subset in subsets]
    return subsets


@lru_cache(maxsize=1 << 10)
def compute_walsh_hadamard(table: str) -> tuple[int, ...]:
    """Return the transform whose entry t is the sum over k of table[k] * (-1)**popcount(k & t)."""
    if len(table) == 1:
        return (int(table),)
    low = compute_walsh_hadamard(table[: len(table) // 2])
    high = compute_walsh_hadamard(table[len(table) // 2 :])
    return (*map(add, low, high), *map(sub, low, high))


class LocalInputs(NamedTuple):
    """Input i is the Boolean function tables[i] of the bits supports[i]. Its features are its Fourier coefficients."""

    supports: list[list[int]]
    tables: list[str]

    def get_row(self, index: int) -> Row:
        table = self.tables[index]
        return Row(list_subsets(self.supports[index]), compute_walsh_hadamard(table), len(table))

    def multiply(self, vector: Vector) -> Vector:
        """Return the product of the feature matrix and `vector`."""
        table_lengths = set(map(len, self.tables))
        scale = max(table_lengths, default=1)  # A multiple of every row's denominator: they are powers of 2.
        bit_columns = list(zip(*self.supports, strict=False))
        if len(table_lengths) == 1 and all(all(map(lt, left, right)) for left, right in pairwise(bit_columns)):
            # Optimisation for sorted supports of one size: look up subset k of all the supports in one pass.
            weight_columns: list[Iterable[Rational]] = [repeat(vector.numerators[()])]
            for positions in list_subsets(range(len(bit_columns)))[1:]:
                subsets = zip(*(bit_columns[position] for position in positions), strict=True)
                weight_columns.append(map(vector.numerators.__getitem__, subsets))
            weight_rows = zip(*weight_columns, strict=False)
            products = list(map(sum_products, map(compute_walsh_hadamard, self.tables), weight_rows))
        else:
            rows = map(self.get_row, range(len(self.tables)))
            products = [row.multiply_numerators(vector) * (scale // row.denominator) for row in rows]
        return Vector(products, scale * vector.denominator)


# ----------------------------------------------------------------------------------------------------------------------
# Families and contexts

Label = int | str


class BooleanTasks(NamedTuple):
    """A task is a list of `entries_per_dimension * n` entries. Boolean variable j + 1 says that entry j is 1."""

    false_value: int  # The other value of an entry.
    entries_per_dimension: int
    define_label: Callable[[Context, int], Formula]  # The formula "the task gives example i the label 1".


class Relaxation(NamedTuple):
    """The linear program on the features, which has a solution within `bounds` for each task that fits.

    The score of an example is features . v + offset. If `is_exact`, it must equal the label. Otherwise it must be
    >= 0 for the label 1 and <= -1 for the label 0.
    """

    bounds: VariableBounds = NO_BOUNDS
    has_bias: bool = False  # The features are x followed by a 1.
    is_exact: bool = False
    compute_offsets: Callable[[Context], list[int]] = lambda context: [0] * len(context.labels)


class Family(NamedTuple):
    name: str
    task_noun: str
    predictor_families: Sequence[str]
    alphabets: Sequence[Sequence[int]] = ()  # If there are any, one of them contains every entry of x.
    boolean_tasks: BooleanTasks | None = None
    relaxation: Relaxation | None = None


def list_agreeing_literals(context: Context, index: int) -> list[int]:
    """Return the literals "sigma_j == x_j", for each nonzero entry x_j of a ternary input."""
    entries = context.inputs.get_row(index).get_nonzero_entries()
    return [column + 1 if value == 1 else -(column + 1) for column, value in entries.items()]


def list_inclusion_variables(context: Context, index: int, truth_value: bool) -> list[int]:
    """Return the variables "the task includes this literal of x", for the n literals that have `truth_value`."""
    entries = context.inputs.get_row(index).get_nonzero_entries()
    n = context.dimension
    return [column + 1 if (entries.get(column) == 1) == truth_value else n + column + 1 for column in range(n)]


def define_bp_label(context: Context, index: int) -> Formula:
    """sigma . x >= 0: sigma agrees with at least half of the nonzero entries of x."""
    literals = list_agreeing_literals(context, index)
    return AtLeast(literals, (len(literals) + 1) // 2)


def define_ld_label(context: Context, index: int) -> Formula:
    """sigma agrees with some nonzero entry of x."""
    return AtLeast(list_agreeing_literals(context, index), 1)


def compute_ld_offsets(context: Context) -> list[int]:
    """If sigma agrees with a of the r nonzero entries, sigma . x + (r - 2) is 2a - 2, which is >= 0 iff a >= 1."""
    return [count - 2 for count in context.inputs.count_nonzeros_by_row()]


def define_local_label(context: Context, index: int) -> Formula:
    """The example's table is 1 at the task's bits."""
    return TruthTable([bit + 1 for bit in context.inputs.supports[index]], context.inputs.tables[index])


def define_disjunction_label(context: Context, index: int) -> Formula:
    """The task includes some literal that is true."""
    return AtLeast(list_inclusion_variables(context, index, True), 1)


def define_conjunction_label(context: Context, index: int) -> Formula:
    """The task includes no literal that is false."""
    return AtLeast(list_inclusion_variables(context, index, False), 1).negate()


TERNARY = [(-1, 0, 1)]
BOOLEAN = [(0, 1), (-1, 1)]

FAMILY_DEFINITIONS = [
    # The relaxation's solution is v = sigma. Scores are integers, so a negative one is <= -1.
    Family(
        name="bp",
        task_noun="bp task sigma",
        predictor_families=["bp", "affine", "network"],
        alphabets=TERNARY,
        boolean_tasks=BooleanTasks(-1, 1, define_bp_label),
        relaxation=Relaxation(UNIT_BOX),
    ),
    Family(
        name="ld",
        task_noun="ld task sigma",
        predictor_families=["ld", "affine", "network"],
        alphabets=TERNARY,
        boolean_tasks=BooleanTasks(-1, 1, define_ld_label),
        relaxation=Relaxation(UNIT_BOX, compute_offsets=compute_ld_offsets),
    ),
    # A task is any halfspace. The solution is its weights and bias, scaled until every negative score is <= -1.
    Family(
        name="affine",
        task_noun="affine halfspace",
        predictor_families=["affine", "network"],
        relaxation=Relaxation(has_bias=True),
    ),
    # The solution is v[T] = (-1)**(sum of w over T). By Fourier inversion, each score is then the table's value at w.
    Family(
        name="local",
        task_noun="hidden w",
        predictor_families=["local"],
        boolean_tasks=BooleanTasks(0, 1, define_local_label),
        relaxation=Relaxation(is_exact=True),
    ),
    # Entry j of a task includes the literal "x_j is 1", and entry n + j includes its negation.
    Family(
        name="conjunction",
        task_noun="conjunction of literals",
        predictor_families=["affine", "network"],
        alphabets=BOOLEAN,
        boolean_tasks=BooleanTasks(0, 2, define_conjunction_label),
    ),
    Family(
        name="disjunction",
        task_noun="disjunction of literals",
        predictor_families=["affine", "network"],
        alphabets=BOOLEAN,
        boolean_tasks=BooleanTasks(0, 2, define_disjunction_label),
    ),
    # Labelled data with no task class.
    Family(name="multiclass", task_noun="task", predictor_families=["network"]),
]
FAMILIES = {family.name: family for family in FAMILY_DEFINITIONS}


@dataclass(frozen=True)
class Context:
    """Labelled examples. A query is a context with one example."""

    family: Family
    dimension: int
    inputs: Any  # LocalInputs in the family local, else a Matrix.
    labels: Sequence[Label]  # Each is 0 or 1, except in the family multiclass.
    column_names: list[str] | None

    @cached_property
    def relaxation(self) -> Relaxation:
        if self.family.relaxation is None:
            raise Invalid(f"context.family: {self.family.name} has no linear program for multipliers to refute")
        return self.family.relaxation

    @cached_property
    def boolean_tasks(self) -> BooleanTasks:
        if self.family.boolean_tasks is None:
            raise Invalid(f"context.family: the tasks of {self.family.name} are not vectors of Boolean values")
        return self.family.boolean_tasks

    @cached_property
    def offsets(self) -> list[int]:
        return self.relaxation.compute_offsets(self)

    def count_task_entries(self) -> int:
        return self.boolean_tasks.entries_per_dimension * self.dimension

    def get_features(self, index: int) -> Row:
        row: Row = self.inputs.get_row(index)
        if self.relaxation.has_bias:
            return Row([*row.variables, self.dimension], [*row.numerators, row.denominator], row.denominator)
        return row

    def build_constraint(self, index: int) -> Constraint:
        """Return the constraint of the relaxation for example `index`."""
        features, offset = self.get_features(index), self.offsets[index]
        if self.relaxation.is_exact:
            return Constraint(features, "==", int(self.labels[index]) - offset)
        if self.labels[index] == 1:
            return Constraint(features, ">=", -offset)
        return Constraint(features, "<=", -1 - offset)

    def build_constraints(self) -> list[Constraint]:
        return [self.build_constraint(index) for index in range(len(self.labels))]

    def build_formulas(self) -> list[Formula]:
        """Return, for each example, the formula "the task gives this example its label"."""
        define_label = self.boolean_tasks.define_label
        return [
            define_label(self, index) if label == 1 else define_label(self, index).negate()
            for index, label in enumerate(self.labels)
        ]

    def replace_label(self, label: int) -> Context:
        """Return this query with another label."""
        return replace(self, labels=[label])

    def negate_label(self) -> Context:
        return self.replace_label(1 - int(self.labels[0]))


# ----------------------------------------------------------------------------------------------------------------------
# Predictors and tasks


class Threshold(NamedTuple):
    """Selects classes[1] for a score above `threshold`, or equal to it unless `is_strict`, and otherwise classes[0]."""

    threshold: Rational
    is_strict: bool
    classes: Sequence[Label] = (0, 1)

    def classify_scores(self, scores: Vector) -> list[Label]:
        numerator, denominator = (self.threshold * scores.denominator).as_integer_ratio()
        if self.is_strict:
            return [self.classes[score * denominator > numerator] for score in scores.numerators]
        return [self.classes[score * denominator >= numerator] for score in scores.numerators]

    def select_class(self, outputs: Vector) -> Label:
        return self.classify_scores(outputs)[0]

    def compute_margin(self, outputs: Vector) -> Rational:
        """Return a distance such that moving the score by less keeps the class."""
        return abs(Fraction(outputs.numerators[0], outputs.denominator) - self.threshold)


class Argmax(NamedTuple):
    """Selects the class with the highest score: among equals the first, or if `prefers_last` the last."""

    prefers_last: bool
    classes: Sequence[Label]

    def select_class(self, outputs: Vector) -> Label:
        highest = max(outputs.numerators)
        winners = [label for label, score in zip(self.classes, outputs.numerators, strict=True) if score == highest]
        return winners[-1] if self.prefers_last else winners[0]

    def compute_margin(self, outputs: Vector) -> Rational:
        """Return a distance such that moving each score by less keeps the class."""
        top_two = sorted(outputs.numerators)[-2:]
        return Fraction(top_two[-1] - top_two[0], 2 * outputs.denominator)


ROUNDING_DENOMINATOR = 2**56  # Affects speed only. A standardised feature then fits two of CPython's 30-bit digits.


class LinearPredictor(NamedTuple):
    """Thresholds the score weights . input + offset + bias, with the offset of the predictor's own family."""

    family: Family
    weights: Any  # A list by column index or, in the family local, a dict by sorted tuple of bits.
    bias: Rational
    rule: Threshold

    def get_weight_vector(self) -> Vector:
        if isinstance(self.weights, list):
            return clear_denominators(self.weights)
        numerators, denominator = clear_denominators(list(self.weights.values()))
        return Vector(defaultdict(int, zip(self.weights, numerators, strict=True)), denominator)

    def compute_scores_without_bias(self, context: Context) -> Vector:
        products, denominator = context.inputs.multiply(self.get_weight_vector())
        offsets = replace(context, family=self.family).offsets
        if any(offsets):
            products = [product + offset * denominator for product, offset in zip(products, offsets, strict=True)]
        return Vector(products, denominator)

    def predict_labels(self, context: Context) -> list[Label]:
        rule = self.rule._replace(threshold=self.rule.threshold - self.bias)
        if self.family.name == "affine" and not have_types(self.get_weight_vector().numerators, int):
            return self.classify_by_rounded_weights(context.inputs, rule)
        return rule.classify_scores(self.compute_scores_without_bias(context))

    def classify_by_rounded_weights(self, inputs: Matrix, rule: Threshold) -> list[Label]:
        """Optimisation for weights with no short common denominator, as after a scaler, in a family without offsets.

        Rounding each weight down to a multiple of 1 / ROUNDING_DENOMINATOR moves a score by at most
        sum(|x|) / ROUNDING_DENOMINATOR. A score that close to the threshold is computed again exactly.
        """
        rounded = Vector([math.floor(weight * ROUNDING_DENOMINATOR) for weight in self.weights], ROUNDING_DENOMINATOR)
        labels = []
        for row in inputs.get_rows():
            denominator = row.denominator * ROUNDING_DENOMINATOR
            score = Vector([row.multiply_numerators(rounded)], denominator)
            if rule.compute_margin(score) <= divide(row.sum_absolute_numerators(), denominator):
                score = Vector([row.multiply_numerators(Vector(self.weights, 1))], row.denominator)
            labels.append(rule.select_class(score))
        return labels


# Each layer of a network maps a Vector with integer numerators to another. If no input changes by more than e, no
# output changes by more than e times the layer's Lipschitz constant.


class LeakyRelu(NamedTuple):
    """Maps each value v to v if v >= 0, and to slope * v otherwise. ReLU has slope 0."""

    slope: Rational

    def apply(self, inputs: Vector) -> Vector:
        numerator, denominator = self.slope.as_integer_ratio()
        outputs = [value * (denominator if value >= 0 else numerator) for value in inputs.numerators]
        return Vector(outputs, denominator * inputs.denominator)

    def compute_lipschitz_constant(self) -> Rational:
        return max(Fraction(1), abs(Fraction(self.slope)))


class FeaturewiseLayer:
    """Maps each value v_j to scale[j] * v_j + shift[j]."""

    def __init__(self, scale: list[Rational], shift: list[Rational]) -> None:
        self.scale = scale
        self.shift = shift
        self.features = [clear_denominators(pair, always=True) for pair in zip(scale, shift, strict=True)]
        self.common_denominator = math.lcm(*(feature.denominator for feature in self.features))

    def apply(self, inputs: Vector) -> Vector:
        """Return the exact outputs: each is a multiple of the unit given here, so none is rounded."""
        return self.apply_rounded(inputs, self.common_denominator * inputs.denominator)

    def apply_rounded(self, inputs: Vector, output_denominator: int) -> Vector:
        """Return the outputs, each rounded down to a multiple of 1 / output_denominator."""
        outputs = [
            (scale * value + shift * inputs.denominator) * output_denominator // (denominator * inputs.denominator)
            for ((scale, shift), denominator), value in zip(self.features, inputs.numerators, strict=True)
        ]
        return Vector(outputs, output_denominator)

    def compute_lipschitz_constant(self) -> Rational:
        return max((abs(Fraction(scale)) for scale in self.scale), default=Fraction(0))


class AffineLayer:
    """Output i is rows[i] . (inputs, 1): each row ends in its bias."""

    MAX_PACKED_INPUT_BITS = 256  # Above this, the packed product is slower than the plain one.

    def __init__(self, rows: list[list[Rational]]) -> None:
        self.rows = rows
        numerators, self.denominator = clear_denominators(list(chain.from_iterable(rows)), always=True)
        entries = iter(numerators)
        self.integer_rows = [list(islice(entries, len(row))) for row in rows]
        self.max_row_norm: int = max(sum(map(abs, row)) for row in self.integer_rows)
        self.packed_columns_by_field_size: dict[int, list[int]] = {}

    def apply(self, inputs: Vector) -> Vector:
        values = [*inputs.numerators, inputs.denominator]
        max_value = max(map(abs, values))
        if max_value.bit_length() <= self.MAX_PACKED_INPUT_BITS:
            outputs = self.multiply_packed(values, max_output=max_value * self.max_row_norm)
        else:
            outputs = [sum_products(row, values) for row in self.integer_rows]
        return Vector(outputs, self.denominator * inputs.denominator)

    def compute_lipschitz_constant(self) -> Rational:
        return divide(self.max_row_norm, self.denominator)

    def multiply_packed(self, values: list[int], max_output: int) -> list[int]:
        """Optimisation: return integer_rows . values by Kronecker substitution, with one multiplication per input.

        Let B = 256**field_size, and pack a column c as sum(c[i] * B**i). The same combination of the packed columns is
        sum(output[i] * B**i). As |output[i]| <= max_output < B/2, adding B/2 to each output makes it a base-B digit.
        """
        field_size = 4 * (max_output.bit_length() // 32 + 1)
        if field_size not in self.packed_columns_by_field_size:
            columns = zip(*self.integer_rows, strict=True)
            self.packed_columns_by_field_size[field_size] = [pack_integers(column, field_size) for column in columns]
        packed_columns = self.packed_columns_by_field_size[field_size]
        half_base = 1 << (8 * field_size - 1)
        total = int.from_bytes(half_base.to_bytes(field_size, "little") * len(self.rows), "little")
        total += sum_products(filter(None, values), compress(packed_columns, values))
        digits = total.to_bytes(field_size * len(self.rows), "little")
        starts = range(0, len(digits), field_size)
        return [int.from_bytes(digits[start : start + field_size], "little") - half_base for start in starts]


def pack_integers(values: Sequence[int], field_size: int) -> int:
    """Return sum(values[i] * 256**(field_size * i))."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    high = pack_integers(values[half:], field_size)
    return pack_integers(values[:half], field_size) + (high << 8 * field_size * half)


Layer = LeakyRelu | FeaturewiseLayer | AffineLayer


class Network(NamedTuple):
    """Applies the layers in order to x, and selects a class from the outputs."""

    dimension: int
    layers: Sequence[Layer]
    rule: Threshold | Argmax

    def compute_outputs(self, row: Row, *, is_exact: bool) -> Vector:
        """Return the scores of the input `row`: exactly, or else each within compute_rounding_error() of its value."""
        numerators, denominator = clear_denominators(expand_row(row, self.dimension), always=True)
        values = Vector(numerators, denominator * row.denominator)
        for layer in self.layers:
            if isinstance(layer, FeaturewiseLayer) and not is_exact:
                values = layer.apply_rounded(values, ROUNDING_DENOMINATOR)
            else:
                values = layer.apply(values)
        return values

    def compute_rounding_error(self) -> Rational:
        error: Rational = 0
        for layer in self.layers:
            error *= layer.compute_lipschitz_constant()
            if isinstance(layer, FeaturewiseLayer):
                error += Fraction(1, ROUNDING_DENOMINATOR)
        return error

    def predict_labels(self, context: Context) -> list[Label]:
        """Return the class that the exact scores select, for each example.

        Optimisation: a scaler divides each feature by another number, so its exact outputs have a common denominator
        of thousands of digits. Rounded outputs are tried first. They decide if the margin exceeds their error bound.
        """
        rounding_error = self.compute_rounding_error()
        labels = []
        for row in context.inputs.get_rows():
            outputs = self.compute_outputs(row, is_exact=False)
            if rounding_error > 0 and self.rule.compute_margin(outputs) <= rounding_error:
                outputs = self.compute_outputs(row, is_exact=True)
            labels.append(self.rule.select_class(outputs))
        return labels


Predictor = LinearPredictor | Network


class BooleanTask(NamedTuple):
    assignment: Assignment  # Total.

    def predict_labels(self, context: Context) -> list[Label]:
        formulas = (context.boolean_tasks.define_label(context, index) for index in range(len(context.labels)))
        return [int(evaluate_formula(formula, self.assignment)) for formula in formulas]


# A task of the family affine is given as an affine predictor. On finitely many examples, any threshold and tie rule
# can be absorbed into the bias.
Task = BooleanTask | LinearPredictor


def find_errors(classifier: Predictor | Task, context: Context) -> list[int]:
    """Return the indices of the examples whose label `classifier` does not predict."""
    predictions = classifier.predict_labels(context)
    return list(compress(range(len(context.labels)), map(ne, predictions, context.labels)))


def check_no_errors(classifier: Predictor | Task, context: Context, name: str, context_name: str) -> None:
    if errors := find_errors(classifier, context):
        raise Invalid(f"{name} misclassifies {len(errors)} of the {context_name}'s examples, first example {errors[0]}")


def check_error_indices(predictor: Predictor, context: Context, claimed_errors: list[int]) -> None:
    errors = find_errors(predictor, context)
    require(errors == claimed_errors, f"errors: the predictor's {len(errors)} errors are not those claimed")


# ----------------------------------------------------------------------------------------------------------------------
# Refutations: proofs that no task fits the examples of some contexts of one family


def join_formulas(contexts: Sequence[Context]) -> list[Formula]:
    return [formula for context in contexts for formula in context.build_formulas()]


class FarkasRefutation(NamedTuple):
    """A task that fits would give a solution of the relaxation within its bounds."""

    multipliers: Multipliers

    def check(self, *contexts: Context, name: str = "refutation.multipliers") -> None:
        constraints = [constraint for context in contexts for constraint in context.build_constraints()]
        check_farkas_proof(constraints, self.multipliers, contexts[0].relaxation.bounds, name)


class EnumerationRefutation(NamedTuple):
    """A task that fits all the examples would fit the selected ones."""

    example_indices: Sequence[int]

    def check(self, *contexts: Context) -> None:
        formulas = join_formulas(contexts)
        model_count = count_models([formulas[index] for index in self.example_indices]).model_count
        require(model_count == 0, "refutation: the enumeration finds a task that fits the selected examples")


class RupRefutation(NamedTuple):
    """A task that fits would be a model of the examples' formulas."""

    clauses: Sequence[Sequence[int]]

    def check(self, *contexts: Context) -> None:
        check_rup_proof(join_formulas(contexts), self.clauses)


Refutation = FarkasRefutation | EnumerationRefutation | RupRefutation


class LinearProgram(NamedTuple):
    """Minimise cost . x subject to the constraints and bounds. A system of equations has no cost and no bounds."""

    dimension: int
    constraints: list[Constraint]
    bounds: VariableBounds = NO_BOUNDS
    cost: Sequence[Rational] = ()

    def check_feasibility(self, values: Sequence[Rational], name: str) -> None:
        check_constraints(self.constraints, clear_denominators(values), name)
        check_bounds(self.bounds, values, name)


# ======================================================================================================================
# 3. Claims. Each function raises Invalid, or returns the statement that it has proved.
# ======================================================================================================================

# ----------------------------------------------------------------------------------------------------------------------
# Claims about a predictor


def verify_consistent(context: Context, predictor: Predictor) -> str:
    """The predictor gives every example its label: each prediction is computed exactly."""
    check_no_errors(predictor, context, "the predictor", "context")
    return (
        f"the predictor classifies all {len(context.labels)} examples of this {context.family.name} context correctly"
        f". {describe_predictor(predictor)}"
    )


def verify_inconsistent(context: Context, predictor: Predictor, errors: list[int]) -> str:
    """The predictor misclassifies the listed examples and no others: each prediction is computed exactly."""
    check_error_indices(predictor, context, errors)
    require(errors, "errors is empty: the predictor makes no error")
    return (
        f"the predictor misclassifies exactly the {len(errors)} listed of the {len(context.labels)} examples"
        f". {describe_predictor(predictor)}"
    )


def verify_inseparable(context: Context, predictor: LinearPredictor, multipliers: Multipliers) -> str:
    """No weights (or, in an affine predictor, weights and bias) make the predictor consistent.

    Consistent weights put each score on its label's side of the threshold, and strictly so where a tie would be an
    error. A positive dual bound contradicts even the non-strict constraints. If a strict constraint has a nonzero
    multiplier, weak duality holds strictly, so a dual bound of 0 gives the contradiction 0 > 0.
    """
    context = replace(context, family=predictor.family)
    fixed_bias = 0 if context.relaxation.has_bias else predictor.bias
    constraints = {}
    is_strict = False
    for index in multipliers:
        is_positive = context.labels[index] == 1
        right_side = predictor.rule.threshold - fixed_bias - context.offsets[index]
        constraints[index] = Constraint(context.get_features(index), ">=" if is_positive else "<=", right_side)
        is_strict |= is_positive == predictor.rule.is_strict
    bound = compute_dual_bound(constraints, multipliers, NO_BOUNDS)
    require(
        bound >= 0 if is_strict else bound > 0,
        f"the multipliers give no contradiction: their dual bound is {quote(bound)}",
    )
    return (
        f"no weights make this {predictor.family.name} predictor, with its threshold and tie rule, fit all the examples"
        f". {describe_predictor(predictor)}"
    )


def verify_l1_optimal(
    context: Context, predictor: LinearPredictor, errors: list[int], loss: Rational, dual: Multipliers
) -> str:
    """The weights minimise sum(|score - label|), and the predictor makes no more errors than any hidden w.

    With no bounds, the dual must cancel every feature, so for any weights
    loss = sum(dual * label) = sum(dual * (label - score)) <= sum(|label - score|), because |dual| <= 1.
    The scores of a hidden w are its labels, so its L1 loss is its number of errors.
    """
    require(context.family.name == "local", f"context.family: expected local, got {context.family.name}")
    for index, multiplier in dual.items():
        require(-1 <= multiplier <= 1, f"dual[{index}]: expected a dual in [-1, 1], got {quote(multiplier)}")
    scores, denominator = predictor.compute_scores_without_bias(context)
    residuals = (score - label * denominator for score, label in zip(scores, context.labels, strict=True))
    actual_loss = divide(sum(map(abs, residuals)), denominator)
    require(actual_loss == loss, f"loss: the weights do not have the stated loss, but {quote(actual_loss)}")
    bound = compute_dual_bound({index: context.build_constraint(index) for index in dual}, dual, NO_BOUNDS)
    require(bound == loss, f"dual: its bound is {quote(bound)}, which does not prove the loss {quote(loss)} minimal")
    check_error_indices(predictor, context, errors)
    require(len(errors) <= loss, f"the predictor makes more errors than its loss: {len(errors)} > {quote(loss)}")
    return (
        f"errors of the predictor ({len(errors)}) <= the L1 optimum ({format_stated(loss)}) <= errors of every hidden w"
        f". {describe_predictor(predictor)}"
    )


# ----------------------------------------------------------------------------------------------------------------------
# Claims about the tasks, proved through the relaxation


def verify_unrealizable(context: Context, multipliers: Multipliers) -> str:
    """The relaxation has no solution even without its bounds, and a task that fits would give one."""
    constraints = {index: context.build_constraint(index) for index in multipliers}
    check_farkas_proof(constraints, multipliers, NO_BOUNDS, "the multipliers")
    return (
        f"no {context.family.task_noun} fits these {len(context.labels)} examples: "
        "those with a multiplier contradict each other"
    )


def verify_forced(context: Context, query: Context, witness: LinearPredictor, multipliers: Multipliers) -> str:
    """Every task that fits gives the query its stated label, because with the other label the relaxation is infeasible.

    The witness shows that the relaxation is feasible with the stated label. It need not be a task.
    """
    require(
        witness.family == context.family,
        f"witness.family: expected the context's, {context.family.name}, got {witness.family.name}",
    )
    check_no_errors(witness, context, "witness", "context")
    check_no_errors(witness, query, "witness", "query")
    solution = witness._replace(weights=[*witness.weights, witness.bias]) if context.relaxation.has_bias else witness
    check_constraints(context.build_constraints() + query.build_constraints(), solution.get_weight_vector(), "witness")
    if context.relaxation.bounds != NO_BOUNDS:
        check_bounds(context.relaxation.bounds, solution.weights, "witness")
    FarkasRefutation(multipliers).check(context, query.negate_label(), name="the multipliers")
    return (
        f"the context's program has a solution; every {context.family.task_noun} that fits "
        f"labels the query {query.labels[0]}. {describe_query(query)}"
    )


def verify_contradictory(context: Context, query: Context, cases: list[Multipliers]) -> str:
    """No task fits: it would give the query the label 0 or 1, and cases[label] refutes each."""
    for label in (0, 1):
        name = f"the multipliers of cases[{label}]"
        FarkasRefutation(cases[label]).check(context, query.replace_label(label), name=name)
    return (
        f"no {context.family.task_noun} fits the context: it could give the query neither label"
        f". {describe_query(query)}"
    )


# ----------------------------------------------------------------------------------------------------------------------
# Claims about the tasks themselves


def verify_task_fits(context: Context, task: Task) -> str:
    """The task gives every example its label: each label is computed from the family's definition."""
    check_no_errors(task, context, "task", "context")
    return f"this {context.family.task_noun} fits all {len(context.labels)} examples. {describe_task(task, context)}"


def verify_no_task_fits(context: Context, refutation: Refutation) -> str:
    """No task fits, which is what a refutation proves."""
    refutation.check(context)
    return f"no {context.family.task_noun} fits these {len(context.labels)} examples"


def verify_task_count(context: Context, count: Rational) -> str:
    """Exactly `count` tasks fit: they are the models of the examples' formulas."""
    model_count, constrained_variable_count = count_models(context.build_formulas())
    free_count = context.count_task_entries() - constrained_variable_count
    # The first condition refuses a count that is too short before the shift builds a huge integer.
    require(
        (model_count == 0 or free_count < count.numerator.bit_length()) and count == model_count << free_count,
        f"count: expected {model_count} * 2**{free_count}, got {quote(count)}",
    )
    return (
        f"the number of {context.family.name} tasks that fit these {len(context.labels)} examples "
        f"is {format_stated(count)}"
    )


def verify_task_forced(context: Context, query: Context, task: Task, refutation: Refutation) -> str:
    """Some task fits, and all that fit give the query its stated label: none fits with the other label."""
    check_no_errors(task, context, "task", "context")
    check_no_errors(task, query, "task", "query")
    refutation.check(context, query.negate_label())
    return (
        f"some {context.family.task_noun} fits the context, and every {context.family.task_noun} that fits "
        f"labels the query {query.labels[0]}. {describe_query(query)}"
    )


def verify_task_open(context: Context, query: Context, tasks: list[Task]) -> str:
    """The context does not determine the query's label: tasks[label] fits, and gives the query that label."""
    for label in (0, 1):
        check_no_errors(tasks[label], context, f"tasks[{label}]", "context")
        check_no_errors(tasks[label], query.replace_label(label), f"tasks[{label}]", "query")
    return (
        f"two {context.family.name} tasks fit all {len(context.labels)} examples and give the query different labels"
        f". {describe_query(query)}"
    )


# ----------------------------------------------------------------------------------------------------------------------
# Claims about equations and linear programs


def verify_solution(system: LinearProgram, x: list[Rational]) -> str:
    """A x = b: each equation is evaluated exactly."""
    system.check_feasibility(x, "x")
    return "x solves A x = b"


def verify_no_solution(system: LinearProgram, multipliers: Multipliers) -> str:
    """A x = b has no solution: a combination of its equations reads 0 = a positive number."""
    check_farkas_proof(system.constraints, multipliers, NO_BOUNDS, "the multipliers")
    return "A x = b has no solution"


def verify_lp_optimal(program: LinearProgram, x: list[Rational], objective: Rational, multipliers: Multipliers) -> str:
    """x is optimal: it is feasible, and its objective equals a lower bound on that of every feasible point."""
    program.check_feasibility(x, "x")
    value = sum_products(program.cost, x)
    require(value == objective, f"objective: x does not have the stated objective, but {quote(value)}")
    bound = compute_dual_bound(program.constraints, multipliers, program.bounds, program.cost)
    require(bound == objective, f"x is not shown to be optimal: the dual bound is {quote(bound)}, not {quote(value)}")
    return f"x is feasible and optimal, with objective {format_stated(objective)}"


def verify_lp_infeasible(program: LinearProgram, multipliers: Multipliers) -> str:
    """No x is feasible: a variable's interval is empty, or with cost 0 a feasible x would give 0 >= dual bound > 0."""
    bound = compute_dual_bound(program.constraints, multipliers, program.bounds)
    require(
        bound > 0 or any(interval.is_empty() for interval in program.bounds.intervals.values()),
        f"the multipliers give no contradiction: their dual bound is {quote(bound)}, expected above 0",
    )
    return "no x satisfies the constraints"


def verify_lp_unbounded(program: LinearProgram, x: list[Rational], ray: list[Rational]) -> str:
    """The objective has no lower bound: x + t * ray is feasible for all t >= 0, and cost . ray < 0.

    The ray must lie in the recession cone: the program with every right side and every finite bound set to 0.
    """
    program.check_feasibility(x, "x")
    cone_constraints = [constraint._replace(right_side=0) for constraint in program.constraints]
    cone_intervals = {
        variable: Interval(None if lower is None else 0, None if upper is None else 0)
        for variable, (lower, upper) in program.bounds.intervals.items()
    }
    cone = program._replace(constraints=cone_constraints, bounds=VariableBounds(Interval(), cone_intervals))
    cone.check_feasibility(ray, "ray")
    slope = sum_products(program.cost, ray)
    require(slope < 0, f"the objective does not fall along the ray: c . ray is {quote(slope)}")
    return "x is feasible, and along the ray the objective falls without bound"


# ----------------------------------------------------------------------------------------------------------------------
# Naming what a statement is about. No verdict depends on this part.

MAX_SHOWN_VALUES = 16
MAX_SHOWN_DIGITS = 40


def is_short(value: Rational) -> bool:
    return max(abs(value.numerator), value.denominator) < 10**MAX_SHOWN_DIGITS


def format_stated(value: Rational) -> str:
    return str(value) if is_short(value) else "as stated"


def quote(value: object) -> str:
    """Return a short ASCII description of any value."""
    if isinstance(value, bool | float | None):
        return json.dumps(value)
    if isinstance(value, int | Fraction):
        return str(value) if is_short(value) else "a long number"
    if isinstance(value, str):
        return json.dumps(value if len(value) <= MAX_SHOWN_DIGITS else value[:MAX_SHOWN_DIGITS] + "...")
    if isinstance(value, list):
        return f"a list of length {len(value)}"
    return "an object" if isinstance(value, dict) else f"a Python {type(value).__name__}"


def format_values(values: Sequence[Rational | str]) -> str:
    if len(values) > MAX_SHOWN_VALUES:
        return f"[{len(values)} values]"
    return f"[{', '.join(map(quote, values))}]"


def encode_numbers(values: Iterable[Rational]) -> list[str]:
    """Return each number in lowest terms, in hexadecimal, which unlike decimal has no length limit in Python."""
    return [
        f"{value.numerator:x}" if value.denominator == 1 else f"{value.numerator:x}/{value.denominator:x}"
        for value in values
    ]


def hash_json(canonical_form: object) -> str:
    return hashlib.sha256(json.dumps(canonical_form, separators=(",", ":")).encode()).hexdigest()


def encode_rule(rule: Threshold | Argmax) -> list[object]:
    classes = [label if isinstance(label, str) else encode_numbers([label]) for label in rule.classes]
    if isinstance(rule, Argmax):
        return ["argmax", "last" if rule.prefers_last else "first", classes]
    return ["threshold", *encode_numbers([rule.threshold]), rule.is_strict, classes]


def encode_layer(layer: Layer) -> list[object]:
    if isinstance(layer, AffineLayer):
        return ["affine", list(map(encode_numbers, layer.rows))]
    if isinstance(layer, FeaturewiseLayer):
        return ["featurewise", encode_numbers(layer.scale), encode_numbers(layer.shift)]
    return ["leaky-relu", *encode_numbers([layer.slope])]


def hash_predictor(predictor: Predictor) -> str:
    if isinstance(predictor, Network):
        layers = list(map(encode_layer, predictor.layers))
        return hash_json(["network", predictor.dimension, layers, encode_rule(predictor.rule)])
    subsets, weights = [], predictor.weights
    if isinstance(weights, dict):
        subsets = sorted(compress(weights, weights.values()))
        weights = map(weights.get, subsets)
    numbers = encode_numbers([*weights, predictor.bias])
    return hash_json([predictor.family.name, subsets, numbers, encode_rule(predictor.rule)])


def describe_rule(rule: Threshold | Argmax) -> str:
    if isinstance(rule, Argmax):
        return f"argmax over {format_values(rule.classes)}, ties to the {'last' if rule.prefers_last else 'first'}"
    return f"{quote(rule.classes[1])} if score {'>' if rule.is_strict else '>='} {quote(rule.threshold)}"


def describe_predictor(predictor: Predictor, noun: str = "Predictor") -> str:
    if isinstance(predictor, Network):
        widths = [predictor.dimension] + [
            len(layer.rows) for layer in predictor.layers if isinstance(layer, AffineLayer)
        ]
        summary = f"network of widths {format_values(widths)}"
    elif isinstance(predictor.weights, list):
        summary = f"{predictor.family.name}, weights {format_values(predictor.weights)}, bias {quote(predictor.bias)}"
    else:
        subsets = list(compress(predictor.weights, predictor.weights.values()))
        summary = f"local, {len(subsets)} nonzero weights"
        if len(subsets) <= MAX_SHOWN_VALUES // 2:
            pairs = (f"{format_values(subset)}: {quote(predictor.weights[subset])}" for subset in sorted(subsets))
            summary = f"local, weights {{{', '.join(pairs)}}}"
    return f"{noun}: {summary}, {describe_rule(predictor.rule)}, sha256 {hash_predictor(predictor)}"


def describe_task(task: Task, context: Context) -> str:
    if isinstance(task, LinearPredictor):
        return describe_predictor(task, "Task")
    false_value = context.boolean_tasks.false_value
    entries = [1 if literal > 0 else false_value for literal in sorted(task.assignment, key=abs)]
    return f"Task: {format_values(entries)}, sha256 {hash_json([context.family.name, entries])}"


def describe_query(query: Context) -> str:
    """Describe the query's input. Its label is not part of the description."""
    if isinstance(query.inputs, LocalInputs):
        indices, table = query.inputs.supports[0], query.inputs.tables[0]
        values = [table]
        summary = f"support {format_values(indices)}, table {quote(table)}"
    else:
        entries = query.inputs.get_row(0).get_nonzero_entries()
        indices = sorted(entries)
        values = encode_numbers(entries[column] for column in indices)
        summary = f"{len(entries)} nonzero of {query.dimension} entries"
        if query.dimension <= MAX_SHOWN_VALUES:
            summary = format_values([entries.get(column, 0) for column in range(query.dimension)])
    return f"Query: {summary}, sha256 {hash_json([query.family.name, query.dimension, indices, values])}"


# ======================================================================================================================
# 4. Parsing. Each function takes a JSON value and its `name` in the certificate, and raises Invalid if it is malformed.
# ======================================================================================================================

Json = Any
DIMENSION_LIMIT = 10**18
DENSE_DIMENSION_LIMIT = 2**24  # Where the checker must expand sparse rows.
NUMBER_PATTERN = re.compile("(-?)([0-9]+)(?:/([1-9][0-9]*))?")
INDEX_PATTERN = re.compile("0|[1-9][0-9]{0,17}")
ARRAY_TYPECODES = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float32": "f", "float64": "d"}

# ----------------------------------------------------------------------------------------------------------------------
# Values. Types are compared with `is`, because isinstance would take true and false for integers.


def make_error(name: str, expected: str, value: Json) -> Invalid:
    return Invalid(f"{name}: expected {expected}, got {quote(value)}")


def parse_object(value: Json, name: str, keys: Sequence[str], optional_keys: Sequence[str] = ()) -> dict[str, Json]:
    if type(value) is not dict:
        raise make_error(name, "an object", value)
    for key in keys:
        require(key in value, f"{name}: the field {quote(key)} is missing")
    for key in value:
        require(key in keys or key in optional_keys, f"{name}: the field {quote(key)} is not allowed")
    return value


def parse_choice(value: Json, name: str, choices: Iterable[str]) -> str:
    if type(value) is not str or value not in choices:
        raise make_error(name, f"one of {', '.join(choices)}", value)
    return value


def parse_tag(value: Json, name: str, key: str, choices: Iterable[str]) -> str:
    """Return the field of an object that determines which other fields it has."""
    if type(value) is not dict:
        raise make_error(name, "an object", value)
    return parse_choice(value.get(key), f"{name}.{key}", choices)


def parse_list(value: Json, name: str, length: int | None = None) -> list[Json]:
    if type(value) is not list or length not in (None, len(value)):
        raise make_error(name, "a list" if length is None else f"a list of length {length}", value)
    return value


def check_items(items: Sequence[Json], are_valid: Callable[[Sequence[Json]], bool], name: str, expected: str) -> None:
    """Apply `are_valid` to all the items at once, and on failure to each in turn, to name the first that is invalid."""
    if not are_valid(items):
        index = next(index for index, item in enumerate(items) if not are_valid([item]))
        raise make_error(f"{name}[{index}]", expected, items[index])


def parse_boolean(value: Json, name: str) -> bool:
    if type(value) is not bool:
        raise make_error(name, "true or false", value)
    return value


def parse_dimension(value: Json, name: str, limit: int = DIMENSION_LIMIT) -> int:
    if type(value) is not int or not 0 <= value < limit:
        raise make_error(name, f"a dimension in [0, {limit})", value)
    return value


def parse_digits(digits: str) -> int:
    """Return int(digits), in halves if need be: Python can be set to refuse strings of over 640 digits."""
    if len(digits) < 600:
        return int(digits)
    half = len(digits) // 2
    return parse_digits(digits[:-half]) * 10**half + parse_digits(digits[-half:])


def parse_number(value: Json, name: str) -> Rational:
    if type(value) is int:
        return value
    match = NUMBER_PATTERN.fullmatch(value) if type(value) is str else None
    if match is None:
        raise make_error(name, 'an integer or a string "p/q" with q > 0', value)
    sign, numerator_digits, denominator_digits = match.groups()
    numerator = -parse_digits(numerator_digits) if sign else parse_digits(numerator_digits)
    return numerator if denominator_digits is None else Fraction(numerator, parse_digits(denominator_digits))


def parse_numbers(value: Json, name: str, length: int | None = None) -> list[Rational]:
    items = parse_list(value, name, length)
    if have_types(items, int):  # Optimisation.
        return items
    return [parse_number(item, f"{name}[{index}]") for index, item in enumerate(items)]


def are_index_sets(items: Sequence[Json], limit: int) -> bool:
    """Return whether each item is a list of distinct integers in [0, limit)."""
    if not have_types(items, list):
        return False
    indices = list(chain.from_iterable(items))
    if not have_types(indices, int):
        return False
    return all(0 <= index < limit for index in set(indices)) and sum(map(len, map(set, items))) == len(indices)


def parse_index_set(value: Json, name: str, limit: int) -> list[int]:
    if not are_index_sets([value], limit):
        raise make_error(name, f"a list of distinct integers in [0, {limit})", value)
    return value


def unpack_array(value: Json, name: str) -> array[Any]:
    """Return the entries of a packed array: base64 of little-endian machine integers or finite floats."""
    fields = parse_object(value, name, ["dtype", "base64"])
    dtype = parse_choice(fields["dtype"], f"{name}.dtype", ARRAY_TYPECODES)
    if type(fields["base64"]) is not str:
        raise make_error(f"{name}.base64", "a string", fields["base64"])
    try:
        entries = array(ARRAY_TYPECODES[dtype], base64.b64decode(fields["base64"], validate=True))
    except ValueError:
        raise make_error(f"{name}.base64", f"base64 of whole {dtype} values", fields["base64"]) from None
    if sys.byteorder == "big":
        entries.byteswap()
    if is_float_array(entries):
        check_items(entries, lambda items: all(map(math.isfinite, items)), name, "a finite number")
    return entries


def is_float_array(entries: array[Any]) -> bool:
    return entries.typecode in "fd"


def unpack_integers(value: Json, name: str) -> list[int]:
    entries = unpack_array(value, name)
    require(not is_float_array(entries), f"{name}.dtype: expected an integer type, got {value['dtype']}")
    return entries.tolist()


def parse_vector(value: Json, name: str, length: int | None = None) -> list[Rational]:
    """Parse a list of numbers, or a packed array."""
    if type(value) is not dict:
        return parse_numbers(value, name, length)
    entries = unpack_array(value, name)
    return parse_list(list(map(Fraction, entries)) if is_float_array(entries) else entries.tolist(), name, length)


def is_index_key(key: object, width: int) -> bool:
    return type(key) is str and INDEX_PATTERN.fullmatch(key) is not None and int(key) < width


def are_rows(items: Sequence[Json], width: int) -> bool:
    """Return whether each item is a list of `width` entries, or an object from index to entry."""
    keys = set(chain.from_iterable(item for item in items if type(item) is dict))
    has_row_types = all(type(item) is dict or (type(item) is list and len(item) == width) for item in items)
    return has_row_types and all(is_index_key(key, width) for key in keys)


def describe_row(width: int) -> str:
    return f"a list of length {width}, or an object with indices in [0, {width}) as keys"


def parse_matrix(value: Json, name: str, height: int, width: int) -> Matrix:
    """Parse a list of rows, or a packed matrix."""
    if type(value) is dict:
        return unpack_matrix(value, name, height, width)
    rows = parse_list(value, name, height)
    check_items(rows, lambda items: are_rows(items, width), name, describe_row(width))
    row_offsets = list(accumulate(map(len, rows), initial=0))
    column_indices = None
    if not have_types(rows, list):
        column_indices = list(map(int, chain.from_iterable(range(width) if type(row) is list else row for row in rows)))
        rows = [row if type(row) is list else row.values() for row in rows]
    values = list(chain.from_iterable(rows))
    if have_types(values, int):
        return Matrix(row_offsets, column_indices, values, int)
    values = [parse_number(entry, f"{name}[{index}]") for index, row in enumerate(rows) for entry in row]
    return Matrix(row_offsets, column_indices, values, Fraction)


def unpack_matrix(value: dict[str, Json], name: str, height: int, width: int) -> Matrix:
    is_sparse = "row_offsets" in value
    parse_object(value, name, ["row_offsets", "column_indices", "values"] if is_sparse else ["values"])
    values = unpack_array(value["values"], f"{name}.values")
    value_type = float if is_float_array(values) else int
    if not is_sparse:
        require(len(values) == height * width, f"{name}.values: expected {height * width} entries, got {len(values)}")
        return Matrix([index * width for index in range(height + 1)], None, values, value_type)

    offsets = parse_list(
        unpack_integers(value["row_offsets"], f"{name}.row_offsets"), f"{name}.row_offsets", height + 1
    )
    require(
        offsets[0] == 0 and offsets[-1] == len(values) and offsets == sorted(offsets),
        f"{name}.row_offsets: expected a nondecreasing sequence from 0 to {len(values)}",
    )
    name = f"{name}.column_indices"
    columns = parse_list(unpack_integers(value["column_indices"], name), name, len(values))
    require(all(0 <= column < width for column in set(columns)), f"{name}: expected indices in [0, {width})")
    descent_positions = compress(range(1, len(columns)), map(ge, columns, columns[1:]))
    require(set(offsets).issuperset(descent_positions), f"{name}: expected increasing indices within each row")
    return Matrix(offsets, columns, values, value_type)


# ----------------------------------------------------------------------------------------------------------------------
# Contexts


def parse_labels(value: Json, name: str, length: int | None = None) -> list[Label]:
    labels = parse_list(unpack_integers(value, name) if type(value) is dict else value, name, length)
    check_items(labels, lambda items: have_types(items, int, str), name, "an integer or a string")
    return labels


def is_within_alphabet(matrix: Matrix, width: int, alphabet: Sequence[int]) -> bool:
    has_omitted_zeros = len(matrix.values) < (len(matrix.row_offsets) - 1) * width
    if has_omitted_zeros and 0 not in alphabet:
        return False
    if isinstance(matrix.values, array) and matrix.values.typecode == "b":  # Optimisation: delete the allowed bytes.
        return not matrix.values.tobytes().translate(None, array("b", alphabet).tobytes())
    return set(matrix.values) <= set(alphabet)


def check_alphabets(matrix: Matrix, name: str, width: int, alphabets: Sequence[Sequence[int]]) -> None:
    if alphabets and not any(is_within_alphabet(matrix, width, alphabet) for alphabet in alphabets):
        expected = "all entries in " + " or all in ".join(map(format_values, alphabets))
        for index, row in enumerate(matrix.get_rows()):
            for column, entry in row.get_nonzero_entries().items():
                if not any(entry in alphabet for alphabet in alphabets):
                    raise make_error(f"{name}[{index}][{column}]", expected, entry)
        raise Invalid(f"{name}: expected {expected}, got a mixture")


def parse_local_inputs(fields: dict[str, Json], name: str, example_count: int, bit_count: int) -> LocalInputs:
    supports = parse_list(fields["supports"], f"{name}.supports", example_count)
    expected = f"a list of distinct integers in [0, {bit_count})"
    check_items(supports, lambda items: are_index_sets(items, bit_count), f"{name}.supports", expected)
    tables = parse_list(fields["tables"], f"{name}.tables", example_count)
    check_items(tables, are_bit_strings, f"{name}.tables", "a string of 0s and 1s")
    for index, (support, table) in enumerate(zip(supports, tables, strict=True)):
        if len(table) != 1 << len(support):
            raise make_error(f"{name}.tables[{index}]", f"a string of length 2**{len(support)}", table)
    return LocalInputs(supports, tables)


def are_bit_strings(items: Sequence[Json]) -> bool:
    return have_types(items, str) and not "".join(set(items)).strip("01")


def parse_context(value: Json, name: str, example_count: int | None = None) -> Context:
    family = FAMILIES[parse_tag(value, name, "family", FAMILIES)]
    dimension_key, *input_keys = ["n_bits", "supports", "tables"] if family.name == "local" else ["n", "x"]
    fields = parse_object(value, name, ["family", dimension_key, *input_keys, "y"], optional_keys=["columns"])
    limit = DENSE_DIMENSION_LIMIT if family.alphabets == BOOLEAN else DIMENSION_LIMIT
    dimension = parse_dimension(fields[dimension_key], f"{name}.{dimension_key}", limit)

    labels = parse_labels(fields["y"], f"{name}.y", example_count)
    if family.name != "multiclass":
        check_items(labels, lambda items: set(items) <= {0, 1}, f"{name}.y", "0 or 1")

    inputs: LocalInputs | Matrix
    if family.name == "local":
        inputs = parse_local_inputs(fields, name, len(labels), dimension)
    else:
        inputs = parse_matrix(fields["x"], f"{name}.x", len(labels), dimension)
        check_alphabets(inputs, f"{name}.x", dimension, family.alphabets)

    column_names = None
    if "columns" in fields:
        column_names = parse_list(fields["columns"], f"{name}.columns", dimension)
        check_items(column_names, lambda items: have_types(items, str), f"{name}.columns", "a string")
    return Context(family, dimension, inputs, labels, column_names)


def parse_constraints(
    fields: dict[str, Json], name: str, suffix: str, relation: Literal["<=", "=="], dimension: int
) -> list[Constraint]:
    """Parse the fields A and b, each with `suffix` appended to its key."""
    right_sides = parse_vector(fields[f"b{suffix}"], f"{name}.b{suffix}")
    matrix = parse_matrix(fields[f"A{suffix}"], f"{name}.A{suffix}", len(right_sides), dimension)
    return [Constraint(matrix.get_row(index), relation, right_side) for index, right_side in enumerate(right_sides)]


def parse_system(value: Json, name: str) -> LinearProgram:
    fields = parse_object(value, name, ["n", "A", "b"])
    dimension = parse_dimension(fields["n"], f"{name}.n")
    return LinearProgram(dimension, parse_constraints(fields, name, "", "==", dimension))


def parse_interval(value: Json, name: str) -> Interval:
    return Interval(*(None if end is None else parse_number(end, name) for end in parse_list(value, name, 2)))


def parse_linear_program(value: Json, name: str) -> LinearProgram:
    fields = parse_object(value, name, ["c", "A_ub", "b_ub", "A_eq", "b_eq", "bounds"])
    cost = parse_vector(fields["c"], f"{name}.c")
    inequalities = parse_constraints(fields, name, "_ub", "<=", len(cost))
    equations = parse_constraints(fields, name, "_eq", "==", len(cost))
    intervals: dict[Variable, Interval] = {}
    for index, pair in enumerate(parse_list(fields["bounds"], f"{name}.bounds", len(cost))):
        intervals[index] = parse_interval(pair, f"{name}.bounds[{index}]")
    return LinearProgram(len(cost), inequalities + equations, VariableBounds(Interval(), intervals), cost)


# ----------------------------------------------------------------------------------------------------------------------
# Predictors


def parse_threshold(fields: dict[str, Json], name: str) -> Threshold:
    threshold = parse_number(fields["threshold"], f"{name}.threshold")
    return Threshold(threshold, parse_boolean(fields["strict"], f"{name}.strict"))


def are_pairs(items: Sequence[Json]) -> bool:
    return have_types(items, list) and set(map(len, items)) <= {2}


def parse_local_weights(value: Json, name: str, bit_count: int) -> dict[tuple[int, ...], Rational]:
    pairs = parse_list(value, name)
    check_items(pairs, are_pairs, name, "a pair [bits, weight]")
    bit_lists = [bits for bits, _ in pairs]
    check_items(bit_lists, lambda items: are_index_sets(items, bit_count), name, f"distinct bits in [0, {bit_count})")
    subsets = map(tuple, map(sorted, bit_lists))
    weights = dict(zip(subsets, parse_numbers([weight for _, weight in pairs], name), strict=True))
    require(len(weights) == len(pairs), f"{name}: a set of bits is repeated")
    return weights


def parse_layer(value: Json, name: str, width: int) -> Layer:
    layer_type = parse_tag(value, name, "type", ["affine", "featurewise", "relu", "leaky-relu"])
    if layer_type == "affine":
        fields = parse_object(value, name, ["type", "weights", "bias"])
        biases = parse_vector(fields["bias"], f"{name}.bias")
        require(biases, f"{name}.bias: expected at least one output, got none")
        matrix = parse_matrix(fields["weights"], f"{name}.weights", len(biases), width)
        rows = [[divide(entry, row.denominator) for entry in expand_row(row, width)] for row in matrix.get_rows()]
        return AffineLayer([[*row, bias] for row, bias in zip(rows, biases, strict=True)])
    if layer_type == "featurewise":
        fields = parse_object(value, name, ["type", "scale", "shift"])
        scale = parse_vector(fields["scale"], f"{name}.scale", width)
        return FeaturewiseLayer(scale, parse_vector(fields["shift"], f"{name}.shift", width))
    if layer_type == "leaky-relu":
        fields = parse_object(value, name, ["type", "slope"])
        return LeakyRelu(parse_number(fields["slope"], f"{name}.slope"))
    parse_object(value, name, ["type"])
    return LeakyRelu(0)


def parse_output_rule(value: Json, name: str, width: int) -> Threshold | Argmax:
    if parse_tag(value, name, "type", ["argmax", "threshold"]) == "argmax":
        fields = parse_object(value, name, ["type", "ties", "classes"])
        require(width >= 1, f"{name}: argmax needs at least one score, got none")
        ties = parse_choice(fields["ties"], f"{name}.ties", ["first", "last"])
        return Argmax(ties == "last", parse_labels(fields["classes"], f"{name}.classes", width))
    fields = parse_object(value, name, ["type", "threshold", "strict", "classes"])
    require(width == 1, f"{name}: a threshold needs exactly one score, got {width}")
    return parse_threshold(fields, name)._replace(classes=parse_labels(fields["classes"], f"{name}.classes", 2))


def parse_network(value: Json, name: str, dimension: int | None) -> Network:
    fields = parse_object(value, name, ["family", "n", "layers", "output"])
    width = input_width = parse_dimension(fields["n"], f"{name}.n", DENSE_DIMENSION_LIMIT)
    require(dimension in (None, width), f"{name}.n: expected the context's dimension, {dimension}, got {width}")
    layers = []
    for index, item in enumerate(parse_list(fields["layers"], f"{name}.layers")):
        layer = parse_layer(item, f"{name}.layers[{index}]", width)
        layers.append(layer)
        if isinstance(layer, AffineLayer):
            width = len(layer.rows)
    return Network(input_width, layers, parse_output_rule(fields["output"], f"{name}.output", width))


def parse_predictor_of(value: Json, name: str, families: Iterable[str], dimension: int | None) -> Predictor:
    """Parse a predictor of one of `families`, for inputs of `dimension`, or if that is None of any dimension."""
    family_name = parse_tag(value, name, "family", families)
    if family_name == "network":
        return parse_network(value, name, dimension)
    if family_name == "local":
        fields = parse_object(value, name, ["family", "weights", "threshold", "strict"])
        bit_count = DIMENSION_LIMIT if dimension is None else dimension
        local_weights = parse_local_weights(fields["weights"], f"{name}.weights", bit_count)
        return LinearPredictor(FAMILIES["local"], local_weights, 0, parse_threshold(fields, name))
    fields = parse_object(value, name, ["family", "weights", "bias", "threshold", "strict"])
    weights = parse_vector(fields["weights"], f"{name}.weights", dimension)
    bias = parse_number(fields["bias"], f"{name}.bias")
    return LinearPredictor(FAMILIES[family_name], weights, bias, parse_threshold(fields, name))


def compute_predictor_fingerprint(value: Json) -> str:
    """Return the SHA-256 fingerprint that a verdict shows for this predictor. Raises Invalid if it is malformed."""
    families = sorted({name for family in FAMILY_DEFINITIONS for name in family.predictor_families})
    return hash_predictor(parse_predictor_of(value, "predictor", families, None))


# ----------------------------------------------------------------------------------------------------------------------
# The other fields of a claim


class Scope(NamedTuple):
    """What the other fields are parsed against."""

    context: Any  # A Context, or a LinearProgram in the claims about equations and linear programs.
    row_count: int  # The number of examples, with the query if there is one, or of constraints.


def parse_query(value: Json, name: str, scope: Scope) -> Context:
    query, context = parse_context(value, name, example_count=1), scope.context
    require(query.family == context.family, f"{name}.family: expected {context.family.name}, got {query.family.name}")
    require(
        query.dimension == context.dimension,
        f"{name}: expected the context's dimension, {context.dimension}, got {query.dimension}",
    )
    require(query.column_names in (None, context.column_names), f"{name}.columns differs from context.columns")
    return query


def parse_predictor(value: Json, name: str, scope: Scope) -> Predictor:
    return parse_predictor_of(value, name, scope.context.family.predictor_families, scope.context.dimension)


def parse_linear_predictor(value: Json, name: str, scope: Scope) -> Predictor:
    predictor = parse_predictor(value, name, scope)
    require(isinstance(predictor, LinearPredictor), f"{name}.family: expected a linear predictor, got network")
    return predictor


def parse_task(value: Json, name: str, scope: Scope) -> Task | Predictor:
    context = scope.context
    if context.family.name == "affine":
        return parse_predictor_of(value, name, ["affine"], context.dimension)
    entries = parse_list(value, name, context.count_task_entries())
    allowed = {context.boolean_tasks.false_value, 1}
    expected = f"{context.boolean_tasks.false_value} or 1"
    check_items(entries, lambda items: have_types(items, int) and set(items) <= allowed, name, expected)
    return BooleanTask({variable if entry == 1 else -variable for variable, entry in enumerate(entries, start=1)})


def parse_task_pair(value: Json, name: str, scope: Scope) -> list[Task | Predictor]:
    return [parse_task(item, f"{name}[{index}]", scope) for index, item in enumerate(parse_list(value, name, 2))]


def parse_errors(value: Json, name: str, scope: Scope) -> list[int]:
    return parse_index_set(value, name, scope.row_count)


def parse_scalar(value: Json, name: str, scope: Scope) -> Rational:
    return parse_number(value, name)


def parse_point(value: Json, name: str, scope: Scope) -> list[Rational]:
    return parse_vector(value, name, scope.context.dimension)


def parse_multipliers(value: Json, name: str, scope: Scope) -> Multipliers:
    if not are_rows([value], scope.row_count):
        raise make_error(name, describe_row(scope.row_count), value)
    entries = enumerate(value) if type(value) is list else value.items()
    multipliers = {int(index): parse_number(entry, f"{name}[{index}]") for index, entry in entries}
    return {index: multiplier for index, multiplier in multipliers.items() if multiplier != 0}


def parse_dual(value: Json, name: str, scope: Scope) -> Multipliers:
    return parse_multipliers(parse_list(value, name), name, scope)


def parse_cases(value: Json, name: str, scope: Scope) -> list[Multipliers]:
    cases = parse_list(value, name, 2)
    return [parse_multipliers(item, f"{name}[{index}]", scope) for index, item in enumerate(cases)]


def are_clauses(items: Sequence[Json], variable_count: int) -> bool:
    if not (have_types(items, list) and have_types(chain.from_iterable(items), int)):
        return False
    return all(1 <= abs(literal) <= variable_count for literal in set(chain.from_iterable(items)))


def parse_refutation(value: Json, name: str, scope: Scope) -> Refutation:
    method = parse_tag(value, name, "method", ["multipliers", "enumeration", "rup"])
    if method == "multipliers":
        fields = parse_object(value, name, ["method", "multipliers"])
        return FarkasRefutation(parse_multipliers(fields["multipliers"], f"{name}.multipliers", scope))
    if method == "enumeration":
        fields = parse_object(value, name, ["method"], optional_keys=["examples"])
        if "examples" not in fields:
            return EnumerationRefutation(range(scope.row_count))
        return EnumerationRefutation(parse_index_set(fields["examples"], f"{name}.examples", scope.row_count))
    fields = parse_object(value, name, ["method", "clauses"])
    clauses = parse_list(fields["clauses"], f"{name}.clauses")
    variable_count = scope.context.count_task_entries()
    expected = f"a list of literals of the variables 1 to {variable_count}"
    check_items(clauses, lambda items: are_clauses(items, variable_count), f"{name}.clauses", expected)
    return RupRefutation(clauses)


# ----------------------------------------------------------------------------------------------------------------------
# Certificates


class Claim(NamedTuple):
    verify: Callable[..., str]  # Takes the parsed context, then the parsed fields in the order of `field_parsers`.
    parse_context: Callable[[Json, str], Context | LinearProgram]
    field_parsers: dict[str, Callable[[Json, str, Scope], object]]  # By the field's key in the certificate.


VERSION_1_CLAIMS = {
    "consistent": Claim(verify_consistent, parse_context, {"predictor": parse_predictor}),
    "inconsistent": Claim(verify_inconsistent, parse_context, {"predictor": parse_predictor, "errors": parse_errors}),
    "inseparable": Claim(
        verify_inseparable, parse_context, {"predictor": parse_linear_predictor, "multipliers": parse_multipliers}
    ),
    "l1-optimal": Claim(
        verify_l1_optimal,
        parse_context,
        {"predictor": parse_linear_predictor, "errors": parse_errors, "loss": parse_scalar, "dual": parse_dual},
    ),
    "unrealizable": Claim(verify_unrealizable, parse_context, {"multipliers": parse_multipliers}),
    "forced": Claim(
        verify_forced,
        parse_context,
        {"query": parse_query, "witness": parse_linear_predictor, "multipliers": parse_multipliers},
    ),
    "contradictory": Claim(verify_contradictory, parse_context, {"query": parse_query, "cases": parse_cases}),
    "solution": Claim(verify_solution, parse_system, {"x": parse_point}),
    "no-solution": Claim(verify_no_solution, parse_system, {"multipliers": parse_multipliers}),
    "lp-optimal": Claim(
        verify_lp_optimal,
        parse_linear_program,
        {"x": parse_point, "objective": parse_scalar, "multipliers": parse_multipliers},
    ),
    "lp-infeasible": Claim(verify_lp_infeasible, parse_linear_program, {"multipliers": parse_multipliers}),
    "lp-unbounded": Claim(verify_lp_unbounded, parse_linear_program, {"x": parse_point, "ray": parse_point}),
}
CLAIMS = VERSION_1_CLAIMS | {
    "task-fits": Claim(verify_task_fits, parse_context, {"task": parse_task}),
    "no-task-fits": Claim(verify_no_task_fits, parse_context, {"refutation": parse_refutation}),
    "task-count": Claim(verify_task_count, parse_context, {"count": parse_scalar}),
    "task-forced": Claim(
        verify_task_forced, parse_context, {"query": parse_query, "task": parse_task, "refutation": parse_refutation}
    ),
    "task-open": Claim(verify_task_open, parse_context, {"query": parse_query, "tasks": parse_task_pair}),
}
VERSION_1_FAMILIES = ["bp", "ld", "affine", "local"]
VERSION_2_KEYS = ["base64", "columns"]


def find_version_2_feature(certificate: dict[str, Json]) -> str | None:
    """Return the name of something in `certificate` that ctxverify/1 lacks, or None if there is nothing."""
    if certificate["claim"] not in VERSION_1_CLAIMS:
        return f"the claim {certificate['claim']}"
    objects = [certificate]
    for _ in range(3):  # The deepest such object is context.x.values.
        objects = [child for parent in objects for child in parent.values() if type(child) is dict]
        for value in objects:
            if "family" in value and value["family"] not in VERSION_1_FAMILIES:
                return f"the family {quote(value['family'])}"
            for key in VERSION_2_KEYS:
                if key in value:
                    return f"the field {quote(key)}"
    return None


def verify_certificate(certificate: Json) -> str:
    version = parse_tag(certificate, "certificate", "format", ["ctxverify/1", "ctxverify/2"])
    claim = CLAIMS[parse_tag(certificate, "certificate", "claim", CLAIMS)]
    parse_object(certificate, "certificate", ["format", "claim", "context", *claim.field_parsers])
    if version == "ctxverify/1" and (feature := find_version_2_feature(certificate)):
        raise Invalid(f"the format ctxverify/1 does not have {feature}")

    context = claim.parse_context(certificate["context"], "context")
    row_count = len(context.labels) if isinstance(context, Context) else len(context.constraints)
    scope = Scope(context, row_count + 1 if "query" in claim.field_parsers else row_count)
    fields = [parse(certificate[key], key, scope) for key, parse in claim.field_parsers.items()]
    return claim.verify(context, *fields)


class Verdict(NamedTuple):
    """The result of checking a certificate.

    Attributes
    ----------
    valid : bool
        Whether the proof holds. False does not mean that the claim is false.
    message : str
        Why the proof fails, or a sentence with what it proves. A second sentence names any predictor, task or query.

    Examples
    --------
    >>> system = {"n": 1, "A": [[2]], "b": [1]}
    >>> check({"format": "ctxverify/1", "claim": "solution", "context": system, "x": ["1/2"]})
    Verdict(valid=True, message='x solves A x = b')
    """

    valid: bool
    message: str


def check(certificate: Json) -> Verdict:
    """Return the verdict on a certificate that has been parsed as JSON."""
    try:
        return Verdict(True, verify_certificate(certificate))
    except Invalid as reason:
        return Verdict(False, str(reason))


def reject_duplicate_keys(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """Build a JSON object. A repeated key is refused, because another program might read the other copy."""
    result = dict(pairs)
    require(len(result) == len(pairs), "a key is repeated")
    return result


def main(arguments: list[str]) -> int:
    try:
        require(len(arguments) == 1, f"expected one file as argument, got {len(arguments)}")
        with open(arguments[0], encoding="utf-8-sig") as file:
            verdict = check(json.load(file, object_pairs_hook=reject_duplicate_keys))
    except (OSError, ValueError, RecursionError, MemoryError) as error:
        print(f"cannot check: {str(error) or 'out of memory'}", file=sys.stderr)
        return 2
    print(f"{'valid' if verdict.valid else 'invalid'}: {verdict.message}")
    return 0 if verdict.valid else 1


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)  # A JSON integer may be of any length.
    sys.exit(main(sys.argv[1:]))
