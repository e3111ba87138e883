"""Contexts whose inputs are Boolean functions of a few hidden bits."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from ctxverify._util.deadline import check_deadline
from ctxverify.boolean.fourier import Features, compute_features
from ctxverify.boolean.truth_tables import MAX_BITS, MAX_KAPPA, TruthTables, check_table_size, parse_truth_tables
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.labels import parse_labels
from ctxverify.errors import InputError, quote_value
from ctxverify.families.base import Design
from ctxverify.linalg.rationals import parse_integer
from ctxverify.linalg.vector import Array
from ctxverify.search.functions import TableFunctions, compute_indptr

# A learner needs about 100 bytes for each feature of each example. A halfspace context may pass one of these limits.
_MAX_EXPANDED_ENTRIES = 1 << 22
_MAX_EXPANSION_PER_EXAMPLE = 1 << 7


class LocalContext(Context):
    """Examples labelled f(w restricted to R), for hidden bits w.

    Parameters
    ----------
    n_bits : int
        The number N of hidden bits.
    supports : sequence of sequences of int
        For each example, the bits R that it reads, counted from 0 and in any order.
    tables : sequence of str, of sequences or of callables
        For each example, its function f. Entry k of a string or list of 0s and 1s is f where bit `support[j]` equals
        bit j of k. A callable takes one argument for each bit of the support.
    y : array_like
        The labels: 0/1, -1/+1 or true/false, or with `positive` any two values.
    positive : int or str, optional
        The value in `y` that means label 1.

    Attributes
    ----------
    kappa : int
        The size of the largest support. `n_bits`, `supports` and `tables` (as strings) are attributes too.

    Raises
    ------
    InputError
        If a support or table is malformed, or passes the limits of 16 bits a support and 2^26 table entries in all.

    Examples
    --------
    >>> context = LocalContext(3, [[2, 0], [1]], [lambda a, b: a and not b, "10"], [1, 0])
    >>> context, context.tables
    (LocalContext(n_bits=3, m=2, kappa=2), ['0100', '10'])
    """

    family = "local"
    n_bits: int
    truth_tables: TruthTables
    kappa: int

    def __init__(self, n_bits: int, supports: Any, tables: Any, y: Any, *, positive: object = None) -> None:
        n_bits = parse_integer(n_bits, "n_bits", 0, MAX_BITS)
        if not isinstance(tables, TruthTables):
            tables = parse_truth_tables(n_bits, supports, tables)
        labels, classes = parse_labels(y, len(tables.sizes), positive=positive)
        kappa = int(tables.sizes.max(initial=0))
        self._initialize(n_bits=n_bits, truth_tables=tables, kappa=kappa, y=labels, classes=classes)

    @property
    def supports(self) -> list[list[int]]:
        return self.truth_tables.to_support_lists()

    @property
    def tables(self) -> list[str]:
        return self.truth_tables.to_strings()

    @cached_property
    def features(self) -> Features:
        return compute_features(self.truth_tables, self.n_bits)

    @property
    def design(self) -> Design:
        return Design(self.features.matrix, np.zeros(self.m, dtype=np.int64), self.features.scale)

    def build_functions(self) -> TableFunctions:
        tables = self.truth_tables
        return TableFunctions(self.n_bits, compute_indptr(tables.sizes), tables.bits, tables.values)

    def append_example(self, query: Any, label: int) -> Self:
        if isinstance(query, LocalContext) and query.m == 1:
            query = query.supports[0], query.tables[0]
        if not (isinstance(query, tuple | list) and len(query) == 2):
            raise InputError(f"the query must be a pair (support, table), not {quote_value(query)}")
        support, table = query
        try:
            query_tables = parse_truth_tables(self.n_bits, [support], [table])
        except InputError as error:
            raise InputError(str(error).replace("example 0", "the query")) from None
        tables = self.truth_tables.concatenate(query_tables)
        return type(self)(self.n_bits, None, tables, np.append(self.y, [label]))

    def to_json(self) -> dict[str, Any]:
        inputs = {"n_bits": self.n_bits, "supports": self.supports, "tables": self.tables}
        return {"family": self.family, **inputs, "y": self.y.tolist()}

    def _take_rows(self, rows: Array) -> Self:
        return type(self)(self.n_bits, None, self.truth_tables.take(rows), self.y[rows])

    def _has_same_inputs(self, other: Context) -> bool:
        if not isinstance(other, LocalContext) or self.n_bits != other.n_bits:
            return False
        return all(map(np.array_equal, self.truth_tables.get_arrays(), other.truth_tables.get_arrays(), strict=True))

    def __repr__(self) -> str:
        return f"LocalContext(n_bits={self.n_bits}, m={self.m}, kappa={self.kappa})"


def to_local(context: Context) -> LocalContext:
    """Convert a `bp` or `ld` context to a local one, with σ_i = (-1)^w_i.

    Parameters
    ----------
    context : Context
        A local context is returned as it is.

    Returns
    -------
    LocalContext
        The support of each example is the nonzero columns of its input.

    Raises
    ------
    InputError
        If the family has no local form, or an input has more than 16 nonzeros.

    Examples
    --------
    >>> to_local(HalfspaceContext([[1, 0, -1]], [1], family="ld")).tables
    ['1011']
    """
    if isinstance(context, LocalContext):
        return context
    if not isinstance(context, HalfspaceContext) or context.family_definition.local_kind is None:
        raise InputError(f"only the hidden bits of bp and ld have a local form, not family={context.family!r}")
    local = LocalContext(context.n, None, _tabulate_labels(context), context.y)
    return local.replace(classes=context.classes, columns=context.columns, source=context.source)


def expand_for_learner(context: Context, learner: str) -> LocalContext:
    """Return `to_local(context)`, or raise InputError at once if its features would dwarf the context."""
    if isinstance(context, HalfspaceContext) and context.family_definition.local_kind is not None:
        sizes = context.matrix.count_row_nonzeros()
        entry_count = np.ldexp(1.0, np.minimum(sizes, MAX_KAPPA + 1)).sum()
        max_size = int(sizes.max(initial=0))
        if max_size > MAX_KAPPA or entry_count > max(_MAX_EXPANDED_ENTRIES, _MAX_EXPANSION_PER_EXAMPLE * context.m):
            raise InputError(
                f"{learner=} expands an input with r nonzeros to 2^r features, and with m={context.m:,} and r up to "
                f"{max_size} that is past the limit (r at most κ = {MAX_KAPPA}, and {_MAX_EXPANDED_ENTRIES:,} features "
                f"in all or {_MAX_EXPANSION_PER_EXAMPLE} an example). Use learner 'lp' or 'proper', which do not expand"
            )
    return to_local(context)


def _tabulate_labels(context: HalfspaceContext) -> TruthTables:
    """Return the label of each input under each choice of σ on its nonzero columns."""
    entries = context.matrix.to_sparse()
    sizes = entries.count_row_nonzeros()
    check_table_size(sizes)
    tables = TruthTables(sizes, entries.indices, np.zeros((1 << sizes).sum(), dtype=np.uint8))
    for rows, supports, _ in tables.group_by_size():
        check_deadline("tabulating labels")
        positions = np.arange(supports.shape[1])
        assignments = np.arange(1 << len(positions))
        x = entries.data[entries.indptr[rows, None] + positions].astype(np.int8)
        sigmas = (1 - 2 * (assignments >> positions[:, None] & 1)).astype(np.int8)
        labels = x @ sigmas >= -context.design.offsets[rows, None]
        tables.values[tables.value_indptr[rows, None] + assignments] = labels
    return tables
