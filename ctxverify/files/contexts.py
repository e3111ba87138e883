"""Reading contexts, and batches of them."""

from collections.abc import Iterable

from ctxverify._util.paths import StrPath
from ctxverify.contexts.base import Context
from ctxverify.errors import InputError
from ctxverify.files.columns import NO_OPTIONS, ColumnOptions, ColumnReference
from ctxverify.files.decimals import validate_number_mode
from ctxverify.files.documents import Batch, build_context_or_batch, parse_matrix_family, read_fields
from ctxverify.files.formats import TABLE_FORMATS, get_file_format, prefix_errors_with_path
from ctxverify.files.libsvm import read_libsvm_context
from ctxverify.files.open_table import open_table
from ctxverify.files.table_context import build_table_context


def read_context(
    path: StrPath,
    family: str | None = None,
    *,
    numbers: str | None = None,
    label: ColumnReference | None = None,
    positive: object = None,
    ignore: ColumnReference | Iterable[ColumnReference] | None = None,
) -> Context:
    """Read a context from a table (text, Parquet or xlsx), a LIBSVM, NPZ or JSON file, or a certificate.

    Parameters
    ----------
    path : str or path
        The file. docs/files.md has the formats.
    family : str, optional
        Required unless the file names it.
    numbers : {"float64", "decimal"}, optional
        How decimals are read. By default as doubles, and a verdict that would differ as written is an error.
    label : str or int, optional
        A table's label column, by name or by number from 1.
    positive : optional
        The label value that means 1. Required unless labels are 0/1, -1/+1 or true/false.
    ignore : str, int or a list of them, optional
        Columns of a table to drop. "none" declares that no remaining column is an index.

    Returns
    -------
    Context
        For a table, its `source` gives the label column, the number of inputs and the dropped columns.

    Raises
    ------
    InputError
        If the file is malformed, or ambiguous without one of the options.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "cells.csv")
    ...     _ = path.write_text("kind,size\\nM,3\\nB,1\\n")
    ...     read_context(path, "affine", label="kind", positive="M").y.tolist()
    [1, 0]
    """
    return require_single_context(
        read_context_or_batch(path, family, numbers, options=ColumnOptions.parse(label, positive, ignore)), path
    )


def read_episodes(
    path: StrPath,
    family: str | None = None,
    *,
    numbers: str | None = None,
    label: ColumnReference | None = None,
    positive: object = None,
    ignore: ColumnReference | Iterable[ColumnReference] | None = None,
) -> Batch:
    """Read the contexts of a batch file. Any other context file is a batch of one.

    Parameters
    ----------
    path, family, numbers, label, positive, ignore
        As in `read_context`.

    Returns
    -------
    list of Context or Failure
        A `Failure` replaces each malformed episode.

    Raises
    ------
    InputError
        If the file is malformed, or ambiguous without one of the options.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "cells.csv")
    ...     _ = path.write_text("kind,size\\nM,3\\nB,1\\n")
    ...     read_episodes(path, "affine", label="kind", positive="M")[0].y.tolist()
    [1, 0]
    """
    result = read_context_or_batch(path, family, numbers, options=ColumnOptions.parse(label, positive, ignore))
    return result if isinstance(result, list) else [result]


def require_single_context(result: Context | Batch, path: StrPath) -> Context:
    if isinstance(result, list):
        raise InputError(f"{path}: this is a batch of {len(result):,} episodes, where one context is needed")
    return result


def read_context_or_batch(
    path: StrPath,
    family: str | None,
    numbers: str | None,
    default_family: str | None = None,
    *,
    options: ColumnOptions = NO_OPTIONS,
) -> Context | Batch:
    """Read a file. `family` must agree with one that the file names, and `default_family` applies if neither does."""
    validate_number_mode(numbers)
    with prefix_errors_with_path(path):
        file_format = get_file_format(path)
        if file_format in TABLE_FORMATS:
            table = open_table(path)
            return build_table_context(table, parse_matrix_family(family or default_family), numbers, options)
        if options.label is not None or options.ignore:
            raise InputError("--label and --ignore select columns of a table, and this file is not one")
        if file_format == "libsvm":
            return read_libsvm_context(path, parse_matrix_family(family or default_family), numbers, options.positive)
        return build_context_or_batch(read_fields(path, numbers), family, default_family, options.positive)
