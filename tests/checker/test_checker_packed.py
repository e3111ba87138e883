"""Packed arrays and matrices mean the same as their plain forms, and column names are validated."""

import random
import sys
from fractions import Fraction

import numpy as np
import pytest
from certificate_builders import STRUCT_CODES, make_certificate, make_context, make_predictor, pack_array, pack_matrix
from certificate_samples import KINDS, get_samples, load_saved
from claim_oracle import expand_row, find_errors
from mutations import generate_mutants, list_malformed_values, replace_at_path

from ctxverify import checker


def make_audit(context, predictor):
    """Return a true claim about the errors of `predictor`."""
    if errors := find_errors(context, predictor):
        return make_certificate("inconsistent", context, predictor=predictor, errors=errors)
    return make_certificate("consistent", context, predictor=predictor)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("dtype", STRUCT_CODES)
def test_packed_context_gives_the_same_verdict(dtype, is_sparse):
    for kind in KINDS:
        if kind.endswith((" bp", " ld", "junction")):
            certificate = get_samples(kind)[0] | {"format": "ctxverify/2"}
            context = certificate["context"]
            rows = [expand_row(row, context["n"]) for row in context["x"]]
            packed = context | {"x": pack_matrix(rows, dtype, is_sparse), "y": pack_array(context["y"], "int8")}
            assert checker.check(certificate | {"context": packed}) == checker.check(certificate)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("dtype", STRUCT_CODES)
def test_extreme_packed_values_are_exact(dtype, is_sparse):
    """The threshold is the exact score of row 0, so any rounding changes the errors under one tie rule."""
    if dtype.startswith("int"):
        choices = [int(np.iinfo(dtype).min), int(np.iinfo(dtype).max), 0, 1]
    else:
        info = np.finfo(dtype)
        floats = [
            info.max,
            info.smallest_subnormal,
            info.tiny,
            1 + info.eps,
            info.eps / 2 - 1,
            info.dtype.type(1e20),
            0,
        ]
        choices = [Fraction(float(value)) for value in floats]
    rng = random.Random(dtype)
    for _ in range(25):
        rows, weights = [rng.choices(choices, k=2) for _ in range(3)], rng.choices(choices, k=2)
        threshold = sum(entry * weight for entry, weight in zip(rows[0], weights, strict=True))
        context = make_context("affine", rows, [1, 0, 1], 2)
        for strict in (False, True):
            certificate = make_audit(context, make_predictor("affine", weights, str(threshold), strict))
            certificate = replace_at_path(certificate, ("context", "x"), pack_matrix(rows, dtype, is_sparse))
            assert checker.check(
                replace_at_path(certificate, ("predictor", "weights"), pack_array(weights, dtype))
            ).valid


def make_sparse_matrix(offsets, columns, values, index_dtype="int8"):
    return {
        "row_offsets": pack_array(offsets, "int8"),
        "column_indices": pack_array(columns, index_dtype),
        "values": pack_array(values, "int8"),
    }


def check_ld_matrix(matrix, version=2):
    """Check that the ld task (1, 1) gives both rows of `matrix` the label 1."""
    context = make_context("ld", matrix, [1, 1], 2)
    return checker.check(make_certificate("consistent", context, version, predictor=make_predictor("ld", [1, 1])))


def test_explicit_zero_in_sparse_matrix_is_not_a_literal():
    assert check_ld_matrix(make_sparse_matrix([0, 2, 3], [0, 1, 0], [0, 1, 1])).valid
    assert not check_ld_matrix(make_sparse_matrix([0, 2, 3], [0, 1, 0], [0, 0, 1])).valid


@pytest.mark.parametrize(
    ("matrix", "reason"),
    [
        (make_sparse_matrix([0, 2, 3], [0, 0, 0], [1, 1, 1]), "increasing indices"),
        (make_sparse_matrix([0, 1, 3], [0, 1, 0], [1, 1, 1]), "increasing indices"),
        (make_sparse_matrix([0, 1, 2], [0, 2], [1, 1]), "indices in [0, 2)"),
        (make_sparse_matrix([0, 1, 2], [-1, 0], [1, 1]), "indices in [0, 2)"),
        (make_sparse_matrix([0, 1, 2], [0], [1, 1]), "column_indices: expected a list of length 2"),
        (make_sparse_matrix([0, 1, 2], [0, 1], [1, 1], "float32"), "expected an integer type"),
        (make_sparse_matrix([0, 2], [0, 1], [1, 1]), "row_offsets: expected a list of length 3"),
        (make_sparse_matrix([1, 1, 2], [0, 1], [1, 1]), "nondecreasing"),
        (make_sparse_matrix([-1, 1, 2], [0, 1], [1, 1]), "nondecreasing"),
        (make_sparse_matrix([0, 1, 1], [0, 1], [1, 1]), "nondecreasing"),
        (make_sparse_matrix([0, 1, 3], [0, 1], [1, 1]), "nondecreasing"),
        (make_sparse_matrix([0, 3, 2], [0, 1], [1, 1]), "nondecreasing"),
        (make_sparse_matrix([0, 1, 2], [0, 1], [1, 2]), "x[1][1]: expected all entries in [-1, 0, 1], got 2"),
        ({"values": pack_array([1, 1, 1], "int8")}, "expected 4 entries, got 3"),
        ({"values": pack_array([1] * 5, "int8")}, "expected 4 entries, got 5"),
        ({"values": pack_array([1, 1, 1, 257], "int16")}, "got 257"),
        ({"values": pack_array([1, 1, 1, 0.5], "float32")}, "got 1/2"),
        ({"values": pack_array([1, 1, 1, "nan"], "float64")}, "values[3]: expected a finite number, got NaN"),
        ({"values": pack_array([1, "-inf", 1, 1], "float32")}, "values[1]: expected a finite number"),
        ({"values": {"dtype": "int8", "base64": "AQEB\nAQ=="}}, "expected base64"),
        ({"values": {"dtype": "int16", "base64": "AQEB"}}, "expected base64 of whole int16 values"),
        ({"values": {"dtype": "uint8", "base64": "AQEBAQ=="}}, "dtype: expected one of"),
    ],
)
def test_malformed_packed_matrix_is_rejected(matrix, reason):
    verdict = check_ld_matrix(matrix)
    assert not verdict.valid and reason in verdict.message


def test_malformed_field_of_packed_certificate_is_rejected():
    certificate = load_saved("packed")
    certificate["context"]["y"] = [1, 0]
    mutants = generate_mutants(certificate, list_malformed_values)
    assert [mutant for mutant in mutants if checker.check(mutant).valid] == []


def test_big_endian_machine_swaps_bytes(monkeypatch):
    monkeypatch.setattr(sys, "byteorder", {"little": "big", "big": "little"}[sys.byteorder])
    assert checker.unpack_array(pack_array([1], "int16"), "x").tolist() == [256]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("context", "x"), pack_matrix([[1]], "int8", False)),
        (("context", "y"), pack_array([1], "int8")),
        (("context", "columns"), ["a"]),
        (("predictor", "weights"), pack_array([1], "int8")),
        (
            ("predictor",),
            {"family": "network", "n": 1, "layers": [], "output": {"type": "argmax", "ties": "last", "classes": [1]}},
        ),
    ],
)
def test_feature_needs_version_2(path, value):
    context = make_context("bp", [[1]], [1]) | ({"columns": None} if "columns" in path else {})
    certificate = replace_at_path(make_audit(context, make_predictor("bp", [1])), path, value)
    assert checker.check(certificate).valid
    assert "ctxverify/1 does not have" in checker.check(certificate | {"format": "ctxverify/1"}).message


@pytest.mark.parametrize(
    ("context_columns", "query_columns", "is_valid"),
    [
        (["a", "b"], ["a", "b"], True),
        (["a", "b"], None, True),
        (["a", "b"], ["b", "a"], False),
        (None, ["a", "b"], False),
        (["a"], None, False),
    ],
)
def test_query_columns_must_match_context_columns(context_columns, query_columns, is_valid):
    certificate = load_saved("task-open")
    for key, columns in [("context", context_columns), ("query", query_columns)]:
        certificate[key] |= {"columns": columns} if columns else {}
    assert checker.check(certificate).valid == is_valid
