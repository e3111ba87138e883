"""Reading the inputs for `predict` and `forced`, with or without labels of their own."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ctxverify._util.paths import StrPath
from ctxverify.boolean.truth_tables import MAX_BITS
from ctxverify.contexts.base import Context
from ctxverify.contexts.local import LocalContext
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.contexts.rows import parse_input_rows
from ctxverify.errors import InputError, quote_value
from ctxverify.families.registry import get_halfspace_family
from ctxverify.files.arrays import UNNAMED_ARRAY
from ctxverify.files.columns import NO_OPTIONS, ColumnOptions
from ctxverify.files.decimals import build_with_decimal_reader
from ctxverify.files.documents import context_from_json, parse_matrix_family, read_fields
from ctxverify.files.formats import TABLE_FORMATS, get_file_format, prefix_errors_with_path
from ctxverify.files.libsvm import read_libsvm_queries
from ctxverify.files.open_table import open_table
from ctxverify.files.predictors import read_predictor
from ctxverify.files.query_table import QueryTable
from ctxverify.linalg.inputs import is_array_like
from ctxverify.predictors.base import Predictor
from ctxverify.predictors.local import LocalPredictor
from ctxverify.predictors.network import NetworkPredictor


class QueryFile:
    """A file of inputs. Its `family`, its number `n` of inputs and their `columns` are None unless it states them.

    `expected_names`, `input_family` and `input_count` describe the inputs that are expected, where that is known.
    """

    def __init__(
        self,
        path: StrPath,
        numbers: str | None,
        options: ColumnOptions = NO_OPTIONS,
        expected_names: Sequence[str] | None = None,
        input_family: str | None = None,
        input_count: int | None = None,
    ) -> None:
        self.path, self._numbers = path, numbers
        self.family: str | None = None
        self.n: int | None = None
        self.columns: list[str] | None = None
        with prefix_errors_with_path(path):
            self.file_format = get_file_format(path)
            if self.file_format in TABLE_FORMATS:
                self._table = QueryTable(open_table(path), options, expected_names, input_family, input_count)
                self.n, self.columns = self._table.input_count, self._table.input_names
            elif self.file_format != "libsvm":
                self._load_document(read_fields(path, numbers))

    def _load_document(self, document: Any) -> None:
        if not isinstance(document, dict):
            document = {"x": document}
        elif UNNAMED_ARRAY in document:
            document = {"x": document[UNNAMED_ARRAY]}
        if "support" in document and "table" in document:
            document["supports"], document["tables"] = [document.pop("support")], [document.pop("table")]
        if "tables" in document:
            document.setdefault("n_bits", MAX_BITS)
            self.family, inputs = LocalContext.family, document["tables"]
        elif "x" in document:
            self.family = parse_matrix_family(document["family"]) if "family" in document else None
            inputs = document["x"] = parse_input_rows(document["x"]).rows
            if is_array_like(inputs) and len(inputs) and is_array_like(inputs[0]):
                self.n = len(inputs[0])
        else:
            raise InputError(f"inputs are named x, or supports and tables; this has {quote_value(list(document), 80)}")
        row_count = len(inputs) if is_array_like(inputs) else getattr(inputs, "shape", (0,))[0]
        self._document = document | {"y": np.zeros(row_count, dtype=np.int8)}

    def build_context(self, family: str | None, n: int | None, columns: Sequence[str] | None = None) -> Context:
        """Return the inputs with arbitrary labels. `n` and `columns` describe the inputs that are expected."""
        with prefix_errors_with_path(self.path):
            if self.file_format in TABLE_FORMATS:
                input_count = self.n if n is None else n
                return self._table.build_context(parse_matrix_family(family), input_count, columns, self._numbers)
            if self.file_format != "libsvm":
                build = partial(context_from_json, default_family=family)
                return build_with_decimal_reader(build, {"n": n} | self._document)
            if n is None:
                raise InputError("a LIBSVM file does not give the number of inputs; save it as CSV")
            return read_libsvm_queries(self.path, parse_matrix_family(family), self._numbers, n)


def read_predictor_and_inputs(
    predictor_path: StrPath,
    inputs_path: StrPath,
    family: str | None,
    numbers: str | None,
    options: ColumnOptions = NO_OPTIONS,
) -> tuple[Predictor, Context]:
    """Read both files. Either may state what the other leaves open: the family, and the number of inputs."""
    queries = QueryFile(inputs_path, numbers, options, input_family=family)
    if family and queries.family not in (None, family):
        raise InputError(f"{inputs_path}: the file says family {queries.family}, but {family} was given")
    family = family or queries.family
    predictor = read_predictor(predictor_path, family, n=queries.n, numbers=numbers, columns=queries.columns)
    if isinstance(predictor, LocalPredictor):
        needs_width = queries.n is None and queries.file_format in TABLE_FORMATS
        return predictor, queries.build_context(family, _read_bit_count(predictor_path) if needs_width else None)
    if isinstance(predictor, NetworkPredictor):
        return predictor, queries.build_context(MulticlassContext.family, predictor.n)
    if family not in (None, predictor.family) and not get_halfspace_family(predictor.family).has_real_inputs:
        raise InputError(f"{predictor_path} is a predictor of family {predictor.family}, not {family}")
    return predictor, queries.build_context(predictor.family, len(predictor.vector))


def _read_bit_count(path: StrPath) -> int | None:
    """Return the number of hidden bits, if the file of a local predictor is a certificate."""
    fields = read_fields(path, "float64")
    n_bits = fields.get("n_bits") if isinstance(fields, dict) else None
    return n_bits if isinstance(n_bits, int) else None
