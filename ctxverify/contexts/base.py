"""What the contexts of all families share: immutable labelled examples with a design matrix."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ctxverify._util.formatting import format_count
from ctxverify._util.immutable import Immutable
from ctxverify.contexts.labels import Classes
from ctxverify.contexts.names import ColumnNames
from ctxverify.errors import InputError, quote_value
from ctxverify.families.base import Design, Family
from ctxverify.families.registry import get_family
from ctxverify.linalg.vector import Array
from ctxverify.lp.problem import FeasibilityResult
from ctxverify.search.functions import BooleanFunctions

_METADATA_ATTRIBUTES = ("classes", "columns", "source", "decimal_reader")


@dataclass(frozen=True)
class TableSource:
    """How a table was read: its `label` column, the number of input columns, and the `dropped` columns."""

    label: str | None
    input_count: int
    dropped: tuple[str, ...] = ()
    has_inferred_width: bool = False  # in a sparse file, trailing columns of zeros leave no trace

    def to_json(self) -> dict[str, Any]:
        return {"label": self.label, "inputs": self.input_count, "dropped": list(self.dropped)}

    def describe(self) -> str:
        dropped = ", ".join(self.dropped) or "none"
        return f"label: {self.label or 'none'}; inputs: {format_count(self.input_count, 'column')}; dropped: {dropped}"


class Context(Immutable, ABC):
    """A list of labelled examples. Make one with `HalfspaceContext`, `LocalContext` or `read_context`.

    A context is immutable. Indexing it with a slice, a list of indices or a mask gives a new one.

    Attributes
    ----------
    family : str
        The name of the class of hidden tasks.
    y : numpy.ndarray
        The labels, as 0 and 1.
    m : int
        The number of examples.
    classes : tuple or None
        The original values of the labels 0 and 1, if `positive` was given.
    columns : tuple of str or None
        The names of the input columns, if they had any.
    source : TableSource or None
        For a context read from a table: its label column, the number of input columns, and those that were dropped.

    Examples
    --------
    >>> import ctxverify as cv
    >>> context = cv.HalfspaceContext([[1], [0], [-1]], [1, 1, 0], family="bp")
    >>> isinstance(context, cv.Context), context[1:].y.tolist()
    (True, [1, 0])
    """

    family: str
    y: Array
    classes: Classes | None = None
    columns: ColumnNames | None = None
    source: TableSource | None = None
    # Set by a file reader that parsed decimals as doubles. It returns the given rows (None for all) parsed exactly.
    decimal_reader: Callable[[Array | None], Self] | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def m(self) -> int:
        return len(self.y)

    @property
    def family_definition(self) -> Family:
        return get_family(self.family)

    @property
    @abstractmethod
    def design(self) -> Design: ...

    def __getitem__(self, selection: int | slice | list[int] | Array) -> Self:
        rows = np.atleast_1d(np.arange(self.m)[selection])
        decimal_reader = _SubsetReader(self.decimal_reader, rows) if self.decimal_reader else None
        return self._take_rows(rows).replace(
            classes=self.classes, columns=self.columns, source=self.source, decimal_reader=decimal_reader
        )

    def replace(self, **changes: object) -> Self:
        """Return the same examples with other `classes`, `columns`, `source` or `decimal_reader`."""
        if unknown := changes.keys() - _METADATA_ATTRIBUTES:
            raise TypeError(f"cannot replace {min(unknown)} of a context")
        return self._copy_with(**changes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and self.describe_difference(other) is None

    def describe_difference(self, other: Context) -> str | None:
        """Return the first difference between two contexts in words, or None if they are equal."""
        if self.family != other.family:
            return f"the family is {self.family} in one and {other.family} in the other"
        if self.m != other.m:
            return f"one has {self.m:,} examples and the other {other.m:,}"
        if len(rows := np.flatnonzero(self.y != other.y)):
            return f"the label of example {rows[0]} differs"
        return None if self._has_same_inputs(other) else "the inputs differ"

    def solve_relaxation(self) -> FeasibilityResult:
        """Solve the linear constraints that every task which fits this context satisfies."""
        return self.family_definition.solve_relaxation(self.design, self.y)

    def flip_labels(self) -> Self:
        """Return the same inputs with the opposite labels. A file's decimals keep their present reading."""
        return self._copy_with(y=1 - self.y, decimal_reader=None)

    @abstractmethod
    def build_functions(self) -> BooleanFunctions:
        """Return the label of each example as a function of the hidden bits, if the family `has_hidden_bits`."""

    @abstractmethod
    def append_example(self, query: Any, label: int) -> Self:
        """Return this context and one more example: a row of x, a pair (support, table), or a one-example context."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return the context as a JSON context file holds it."""

    @abstractmethod
    def _take_rows(self, rows: Array) -> Self: ...

    @abstractmethod
    def _has_same_inputs(self, other: Context) -> bool: ...


@dataclass(frozen=True)
class _SubsetReader[ContextType]:
    """The `decimal_reader` of some `rows` of a context. Unlike a closure, it can be sent to a worker process."""

    parent_reader: Callable[[Array], ContextType]
    rows: Array

    def __call__(self, rows: Array | None) -> ContextType:
        return self.parent_reader(self.rows if rows is None else self.rows[rows])


def require_context(context: object) -> Context:
    if not isinstance(context, Context):
        raise InputError(f"expected a HalfspaceContext, LocalContext or MulticlassContext, not {quote_value(context)}")
    return context
