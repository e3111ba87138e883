"""Binary contexts whose tasks are halfspaces."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from ctxverify.contexts.base import Context
from ctxverify.contexts.labels import parse_labels
from ctxverify.contexts.matrix import MatrixContext
from ctxverify.contexts.names import match_columns, parse_column_names, split_column_names
from ctxverify.contexts.rows import parse_input_rows
from ctxverify.errors import InputError
from ctxverify.families.base import Design
from ctxverify.families.halfspace import HalfspaceFamily, Inequalities
from ctxverify.families.registry import get_halfspace_family
from ctxverify.linalg.inputs import EntryError, as_matrix
from ctxverify.linalg.matrix import Matrix, vstack
from ctxverify.linalg.rationals import parse_integer
from ctxverify.linalg.vector import Array
from ctxverify.search.functions import ThresholdFunctions


class HalfspaceContext(MatrixContext):
    """Labelled vectors, for a predictor 1[⟨v,x⟩ + c(x) ≥ 0].

    Parameters
    ----------
    x : array_like, sparse array, tensor or data frame
        One input in each row. It is copied without rounding. A row may also be a mapping from column to number.
    y : array_like
        One label for each row: 0/1, -1/+1 or true/false, or with `positive` any two values.
    family : str
        In "bp", x has entries -1, 0 and 1, and c = 0. In "ld", x is a clause of r literals, and c = r - 2. In "affine",
        x is any rational vector, and c is a learned bias. In "conjunction" and "disjunction", x is all 0/1 or all
        -1/+1, and the predictors are affine. There is no default.
    n : int, optional
        The number of columns, if the rows do not show it.
    columns : sequence of str, optional
        The names of the columns; by default those of a data frame.
    positive : int or str, optional
        The value in `y` that means label 1.

    Attributes
    ----------
    x : numpy.ndarray
        The inputs, read-only: machine numbers where those are exact, and otherwise Fractions.
    n : int
        The number of columns. `Context` has the other attributes.

    Raises
    ------
    InputError
        If an entry is not a number that the family allows, or the labels are ambiguous. It names the row and column.

    Examples
    --------
    >>> HalfspaceContext([[1, 0], [-1, 1]], [1, -1], family="bp")
    HalfspaceContext(family='bp', m=2, n=2)
    >>> HalfspaceContext([[0.5], [2]], ["ham", "spam"], family="affine", positive="spam").y.tolist()
    [0, 1]
    """

    def __init__(
        self,
        x: Any,
        y: Any,
        family: str | None = None,
        *,
        n: int | None = None,
        columns: Sequence[str] | None = None,
        positive: object = None,
    ) -> None:
        definition = get_halfspace_family(family)
        x, names = (x, None) if isinstance(x, Matrix) else split_column_names(x)
        matrix = as_matrix(x, "x", None if n is None else parse_integer(n, "n"))
        row_count, n = matrix.shape
        if columns is not None:
            names = parse_column_names(columns, n)
        labels, classes = parse_labels(y, row_count, positive=positive)
        matrix = definition.validate_inputs(matrix)
        self._initialize(family=definition.name, matrix=matrix, n=n, columns=names, y=labels, classes=classes)

    @property
    def family_definition(self) -> HalfspaceFamily:
        return get_halfspace_family(self.family)

    @cached_property
    def design(self) -> Design:
        return self.family_definition.build_design(self.matrix)

    def build_inequalities(self) -> Inequalities:
        """Return the linear program of learner `lp`, with one row for each example."""
        return self.family_definition.build_inequalities(self.design, self.y)

    def build_functions(self) -> ThresholdFunctions:
        return self.family_definition.build_functions(self.matrix)

    def append_example(self, query: Any, label: int) -> Self:
        query_row = self._parse_query(query)
        matrix = vstack(self.matrix, query_row) if self.m else query_row
        try:
            extended = type(self)(matrix, np.append(self.y, [label]), self.family)
        except EntryError as error:
            raise EntryError("the query", 0, error.column, error.problem) from None
        return extended.replace(columns=self.columns)

    def _parse_query(self, query: Any) -> Matrix:
        """Return one row, with its entries in the order of this context's columns."""
        if isinstance(query, HalfspaceContext):
            rows, names = query.matrix, query.columns
        else:
            rows, names, _ = parse_input_rows(query)
        order = match_columns(names, self.columns, "the query", "the context")
        is_width_known = self.m > 0 or self.n > 0
        matrix = as_matrix(rows, "the query", self.n if is_width_known else None)
        if matrix.shape[0] != 1:
            raise InputError(f"the query must be one input, not {matrix.shape[0]}")
        return matrix if order is None else matrix.take_columns(np.array(order))

    def _take_rows(self, rows: Array) -> Self:
        return type(self)(self.matrix.take(rows), self.y[rows], self.family)

    def _has_same_inputs(self, other: Context) -> bool:
        return isinstance(other, HalfspaceContext) and self.matrix.equals(other.matrix)

    def __repr__(self) -> str:
        return f"HalfspaceContext(family={self.family!r}, m={self.m}, n={self.n})"
