"""Compressed text, Parquet, workbooks and LIBSVM files give the same context as the plain table."""

import bz2
import gzip
import lzma
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import ctxverify as cv
from ctxverify._util.paths import read_bytes

FRAME = pd.DataFrame({"length": [1.5, -2.25, 0.0], "count": [3, 0, 7], "kind": ["M", "B", "M"]})
EXPECTED = cv.HalfspaceContext([[1.5, 3], [-2.25, 0], [0, 7]], [1, 0, 1], "affine")
LIBSVM = b"+1 1:1.5 2:3\n-1 1:-2.25\n+1 2:7\n"


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.bz2", "a.tsv.xz", "a.GZ", "a.parquet", "a.xlsx"])
def test_format_gives_the_same_context(tmp_path, name):
    path = tmp_path / name
    writers = {".parquet": FRAME.to_parquet, ".xlsx": FRAME.to_excel}
    writers.get(path.suffix, FRAME.to_csv)(path)
    context = cv.read_context(path, "affine", positive="M")
    assert context == EXPECTED
    assert (context.columns, context.source.label) == (("length", "count"), "kind")


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("a1a", bytes),
        ("a.txt", bytes),
        ("a.libsvm.gz", gzip.compress),
        ("a.bz2", bz2.compress),
        ("a.xz", lzma.compress),
    ],
)
def test_libsvm_is_read_under_any_name(saved, name, compress):
    assert cv.read_context(saved(compress(LIBSVM), name), "affine") == EXPECTED


def test_libsvm_error_has_its_row(saved):
    with pytest.raises(cv.InputError, match=r"a\.libsvm, row 2: not in LIBSVM format"):
        cv.read_context(saved(LIBSVM.replace(b"-2.25", b"x"), "a.libsvm"), "affine")


def test_parquet_values_are_not_rounded(tmp_path):
    frame = pd.DataFrame({"a": np.float32([0.1, 0.2]), "b": [2**60, 2**60 + 1], "label": [True, False]}, index=[7, 3])
    frame.to_parquet(tmp_path / "a.parquet")
    context = cv.read_context(tmp_path / "a.parquet", "affine")
    assert context.x.tolist() == [[Fraction(float(a)), b] for a, b in zip(frame.a, frame.b, strict=True)]
    assert context.y.tolist() == [1, 0]


@pytest.mark.parametrize(("name", "location"), [("a.parquet", "row 2, column 1"), ("a.xlsx", "row 3, column 1")])
def test_missing_cell_is_located(tmp_path, name, location):
    frame = FRAME.assign(length=[1.5, None, 0])
    (frame.to_parquet if name == "a.parquet" else frame.to_excel)(tmp_path / name, index=False)
    with pytest.raises(cv.InputError, match=location):
        cv.read_context(tmp_path / name, "affine", positive="M")


def test_workbook_needs_one_sheet_of_numbers(tmp_path):
    path = tmp_path / "a.xlsx"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"Notes": ["Please cite us"]}).to_excel(writer, sheet_name="About", index=False)
        FRAME.to_excel(writer, sheet_name="Train", index=False, startrow=2, startcol=1)
    assert cv.read_context(path, "affine", positive="M") == EXPECTED
    with pd.ExcelWriter(path, mode="a") as writer:
        FRAME.to_excel(writer, sheet_name="Test")
    with pytest.raises(cv.InputError, match=r"\['Train', 'Test'\] all hold numbers"):
        cv.read_context(path, "affine", positive="M")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.parquet", "a.xlsx", "a.safetensors"])
def test_corrupt_file_is_an_input_error(saved, name):
    with pytest.raises(cv.InputError, match=name):
        cv.read_context(saved("1,0,1\n", name), "bp")


def test_size_limit_applies_after_decompression(saved):
    with pytest.raises(cv.InputError, match="larger than the limit of 1 MiB"):
        read_bytes(saved(gzip.compress(bytes(2**21)), "a.gz"), limit=2**20)


def test_json_keeps_column_names(tmp_path):
    cv.write_context(cv.HalfspaceContext(FRAME[["length", "count"]], [1, 0, 1], "affine"), tmp_path / "a.json")
    assert cv.read_context(tmp_path / "a.json").columns == ("length", "count")
