"""Contexts with any number of classes. They have no family of tasks, so they serve only to certify a predictor."""

import math
import numbers
from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np

from ctxverify.contexts.base import Context
from ctxverify.contexts.labels import flatten_labels
from ctxverify.contexts.matrix import MatrixContext
from ctxverify.contexts.names import parse_column_names, split_column_names
from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import EntryError, as_matrix, convert_to_numpy
from ctxverify.linalg.matrix import Matrix
from ctxverify.linalg.rationals import parse_integer, to_rational
from ctxverify.linalg.vector import Array, downcast_to_int64, to_object_array

type Label = int | str


class MulticlassContext(MatrixContext):
    """Vectors labelled with any number of classes, for `certify`.

    Parameters
    ----------
    x : array_like, sparse array, tensor or data frame
        One input in each row. It is copied without rounding. An array or tensor with more than two axes, such as a
        batch of images, is flattened in row-major order, as `torch.nn.Flatten` does.
    y : array_like
        One integer or string for each row. 2.0 means 2, and True means 1.
    n : int, optional
        The number of columns, if the rows do not show it.
    columns : sequence of str, optional
        The names of the columns; by default those of a data frame.

    Attributes
    ----------
    x : numpy.ndarray
        The inputs, read-only: machine numbers where those are exact, and otherwise Fractions.
    y : numpy.ndarray
        The labels as given, read-only.
    n : int
        The number of columns. `Context` has the other attributes; `family` is "multiclass".

    Raises
    ------
    InputError
        If an entry is not a finite number, or a label is not an integer or a string. It names the row.

    Examples
    --------
    >>> context = MulticlassContext([[0.5, 1], [2, 0], [1, 1]], ["cat", "dog", "fox"])
    >>> context, context[1:].y.tolist()
    (MulticlassContext(m=3, n=2), ['dog', 'fox'])
    """

    family = "multiclass"

    def __init__(self, x: Any, y: Any, *, n: int | None = None, columns: Sequence[str] | None = None) -> None:
        x, names = (x, None) if isinstance(x, Matrix) else split_column_names(flatten_images(x))
        matrix = as_matrix(x, "x", None if n is None else parse_integer(n, "n"))
        row_count, n = matrix.shape
        if columns is not None:
            names = parse_column_names(columns, n)
        labels = parse_class_labels(y, "y")
        if len(labels) != row_count:
            raise InputError(f"there are {row_count:,} examples, but y has {len(labels):,} labels")
        self._initialize(matrix=matrix, n=n, columns=names, y=labels)

    def refuse_operation(self, operation: str = "this operation") -> NoReturn:
        """Raise the InputError for an operation that needs two classes or a family of tasks."""
        raise InputError(
            f"{operation} needs a binary context, but got a multiclass one, which is for certify, predict and check. "
            'For one class against the rest, use HalfspaceContext(x, y == label, family="affine")'
        )

    @property
    def family_definition(self) -> NoReturn:
        self.refuse_operation()

    @property
    def design(self) -> NoReturn:
        self.refuse_operation()

    def build_functions(self) -> NoReturn:
        self.refuse_operation()

    def flip_labels(self) -> NoReturn:
        self.refuse_operation()

    def append_example(self, query: Any, label: int) -> NoReturn:
        self.refuse_operation()

    def _take_rows(self, rows: Array) -> Self:
        return type(self)(self.matrix.take(rows), self.y[rows])

    def _has_same_inputs(self, other: Context) -> bool:
        return isinstance(other, MulticlassContext) and self.matrix.equals(other.matrix)

    def __repr__(self) -> str:
        return f"MulticlassContext(m={self.m}, n={self.n})"


def flatten_images(x: Any) -> Any:
    """Return an array or tensor of more than two axes with one row for each index of its first axis."""
    if getattr(x, "ndim", 0) <= 2:
        return x
    return convert_to_numpy(x).reshape(x.shape[0], math.prod(x.shape[1:]))


def parse_class_labels(values: Any, name: str) -> Array:
    """Return a read-only array of labels: int64 if that holds them all, and otherwise Python integers and strings."""
    if not isinstance(values, list | tuple):  # numpy would round a list that mixes very large and negative integers
        values = flatten_labels(values, name)
    if isinstance(values, np.ndarray) and values.dtype.kind in "bi":
        labels = values.astype(np.int64)
    else:
        labels = to_object_array(_parse_label(value, name, row) for row, value in enumerate(values))
        if not any(isinstance(label, str) for label in labels):
            labels = downcast_to_int64(labels)
    labels.flags.writeable = False
    return labels


def _parse_label(value: Any, name: str, row: int) -> Label:
    if isinstance(value, list | tuple) and len(value) == 1:  # a row of a column vector
        value = value[0]
    if getattr(value, "shape", None) in ((), (1,)):
        value = value.item()
    if isinstance(value, str):
        return str(value)
    if isinstance(value, numbers.Real) and value % 1 == 0:
        return int(to_rational(value).p)
    raise EntryError(name, row, None, f"{quote_value(value)} is not a label; expected an integer or a string")
