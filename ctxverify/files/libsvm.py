"""Contexts in the sparse text format of LIBSVM, read by scikit-learn."""

import io
from typing import Any, NamedTuple

import numpy as np

from ctxverify._util.paths import StrPath, read_bytes
from ctxverify.contexts.base import Context, TableSource
from ctxverify.errors import InputError
from ctxverify.files.documents import build_matrix_context
from ctxverify.files.formats import import_reader

_LABEL_COLUMN = "column 1"


class _Examples(NamedTuple):
    """Sparse inputs with feature index j in column j, and their labels."""

    x: Any
    y: Any

    @property
    def is_zero_based(self) -> bool:
        return 0 in self.x.indices


def read_libsvm_context(path: StrPath, family: str, numbers: str | None, positive: object) -> Context:
    """Return the file's examples. Feature indices start at 0 if that index occurs, and otherwise at 1."""
    examples = _load_examples(path, numbers)
    x = examples.x if examples.is_zero_based else examples.x[:, 1:]
    context = build_matrix_context(x, examples.y, family, positive=positive)
    return context.replace(source=TableSource(_LABEL_COLUMN, x.shape[1], has_inferred_width=True))


def read_libsvm_queries(path: StrPath, family: str, numbers: str | None, input_count: int) -> Context:
    """Return the file's inputs, of `input_count` features each, with labels of 0."""
    examples = _load_examples(path, numbers)
    x = examples.x
    if not examples.is_zero_based:
        if x.shape[1] <= input_count:
            raise InputError(
                f"feature indices may start at 0 or 1; add 0:0 or {input_count}:0 to a row to show which they do"
            )
        x = x[:, 1:]
    if x.shape[1] > input_count:
        raise InputError(f"there are {x.shape[1]:,} features, but an input has {input_count:,}")
    x.resize(x.shape[0], input_count)
    context = build_matrix_context(x, np.zeros(x.shape[0], dtype=np.int8), family)
    return context.replace(source=TableSource(_LABEL_COLUMN, input_count))


def _load_examples(path: StrPath, numbers: str | None) -> _Examples:
    if numbers == "decimal":
        raise InputError("LIBSVM values are read as doubles; for --numbers decimal, save the file as CSV")
    datasets, contents = import_reader("sklearn.datasets", "libsvm"), read_bytes(path)
    stream = io.BytesIO(contents)
    try:
        examples = _Examples(*datasets.load_svmlight_file(stream, zero_based=True))
    except (ValueError, OverflowError) as error:
        row_number = contents.count(b"\n", 0, stream.tell() - 1) + 1  # the loader has just consumed that row
        raise InputError(f"{path}, row {row_number}: not in LIBSVM format: {str(error)[:200]}") from None
    if not len(examples.y):
        raise InputError("there is no data in this file")
    return examples
