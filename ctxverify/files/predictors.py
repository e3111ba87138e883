"""Reading predictors: one, or one for each episode of a batch."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ctxverify._util.paths import StrPath
from ctxverify.contexts.base import Context
from ctxverify.contexts.episodes import Failure
from ctxverify.errors import InputError
from ctxverify.files.decimals import validate_number_mode
from ctxverify.files.episode_paths import get_episode_path
from ctxverify.files.formats import TABLE_FORMATS, get_file_format, prefix_errors_with_path
from ctxverify.files.open_table import open_table
from ctxverify.files.text_table import TextTable
from ctxverify.files.weight_documents import (
    ExpectedInputs,
    build_linear_predictor,
    read_episode_documents,
    read_stored_predictor,
)
from ctxverify.files.weight_tables import WeightTable
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.network import NetworkPredictor


def read_predictor(
    path: StrPath,
    family: str | None = None,
    *,
    n: int | None = None,
    numbers: str | None = None,
    columns: Sequence[str] | None = None,
) -> LinearPredictor | NetworkPredictor:
    """Read a predictor from a certificate, JSON, a numpy or safetensors file, or a table of one row or column.

    Parameters
    ----------
    path : str or path
        The file. docs/files.md has the formats. A pickle, such as a .pt file, is refused.
    family : str, optional
        The family of bare weights.
    n : int, optional
        The number of inputs. Bare weights of family "affine" need it: one weight more than that is the bias.
    numbers : {"float64", "decimal"}, optional
        How decimals are read. By default as doubles, and a verdict that would differ as written is an error.
    columns : sequence of str, optional
        The names of the inputs. A weight named "bias" or "const" is the bias unless it is among them.

    Returns
    -------
    Predictor
        A `NetworkPredictor` for a network, or a linear layer with several outputs.

    Raises
    ------
    InputError
        If the file is malformed, ambiguous, or holds no predictor.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "weights.csv")
    ...     _ = path.write_text("a,b,bias\\n1,-2,1/2\\n")
    ...     read_predictor(path).scores({"b": 1, "a": 2})
    Fraction(1, 2)
    """
    return _read_predictor(path, ExpectedInputs(family, n, columns), numbers)


def read_predictor_for(path: StrPath, context: Context, numbers: str | None) -> LinearPredictor | NetworkPredictor:
    """Read a predictor that is to be applied to `context`."""
    return _read_predictor(path, ExpectedInputs.from_context(context), numbers)


def _read_predictor(path: StrPath, expected: ExpectedInputs, numbers: str | None) -> LinearPredictor | NetworkPredictor:
    validate_number_mode(numbers)
    with prefix_errors_with_path(path):
        if get_file_format(path) in TABLE_FORMATS:
            return WeightTable.from_table(open_table(path), expected).build_predictor(numbers)
        return read_stored_predictor(path, expected, numbers)


def read_predictors(
    path: StrPath, contexts: Sequence[Context | Failure], numbers: str | None
) -> list[LinearPredictor | NetworkPredictor | Failure]:
    """Read one for each context: from rows of weights, a JSON list, or a batch's directory of certificates."""
    table, is_directory = None, os.path.isdir(path)
    with prefix_errors_with_path(path):
        if is_directory:
            entries: Sequence[Any] = [get_episode_path(Path(path), index) for index in range(len(contexts))]
        elif get_file_format(path) not in TABLE_FORMATS:
            entries = read_episode_documents(path, numbers)
        elif isinstance(opened_table := open_table(path), TextTable):
            table, entries = opened_table, range(opened_table.row_count)
        else:
            raise InputError("the weights of a batch cannot be read from Parquet; save them as CSV, NPY or JSON")
        if len(entries) != len(contexts):
            raise InputError(f"the batch has {len(contexts):,} episodes, so it needs as many rows of weights")

    def build_predictor(entry: Any, context: Context) -> LinearPredictor | NetworkPredictor:
        expected = ExpectedInputs.from_context(context)
        if table is not None:
            return WeightTable(table.take_row(entry), table.columns, expected).build_predictor(numbers)
        return _read_predictor(entry, expected, numbers) if is_directory else build_linear_predictor(entry, expected)

    return [
        context if isinstance(context, Failure) else Failure.catch_input_error(build_predictor, entry, context)
        for context, entry in zip(contexts, entries, strict=True)
    ]
