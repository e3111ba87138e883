"""The encoder writes values that the checker and the decoder read back exactly."""

import json
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse

import ctxverify as cv
from ctxverify import checker
from ctxverify.certificates.encoding import MIN_PACKED_ENTRIES, decode_context, encode_context, pack_array


@pytest.mark.parametrize(
    ("values", "dtype", "expected_dtype"),
    [
        ([], "float64", "int8"),
        ([-128, 127], "int64", "int8"),
        ([128], "int64", "int16"),
        ([-(2**15) - 1], "int64", "int32"),
        ([2**31], "int64", "int64"),
        ([255, -0.0], "float32", "int16"),
        ([-(2.0**63)], "float64", "int64"),
        ([2.0**63], "float64", "float32"),
        ([0.5, 2.0**-149], "float64", "float32"),
        ([0.1], "float16", "float32"),
        ([0.1], ">f8", "float64"),
        ([2.0**-150], "float64", "float64"),
        ([1e300], "float64", "float64"),
    ],
)
def test_packed_array_has_narrowest_exact_dtype(values, dtype, expected_dtype):
    array = np.array(values, dtype=dtype)
    packed = pack_array(array)
    assert packed["dtype"] == expected_dtype
    assert checker.parse_vector(packed, "values") == list(map(Fraction, array.tolist()))


def make_inputs(layout):
    rng = np.random.default_rng(0)
    match layout:
        case "float64" | "float32":
            return rng.standard_normal((MIN_PACKED_ENTRIES // 8, 8)).astype(layout)
        case "column-major":
            return np.asfortranarray(rng.integers(-999, 999, (MIN_PACKED_ENTRIES // 8, 8)))
        case "sparse":
            return scipy.sparse.random_array((300, 500), density=0.03, rng=rng, format="csr")


@pytest.mark.parametrize("layout", ["float64", "float32", "column-major", "sparse"])
def test_large_context_is_packed_and_decoded_exactly(layout):
    x = make_inputs(layout)
    context = cv.HalfspaceContext(x, np.arange(x.shape[0]) % 2, "affine")
    document = json.loads(json.dumps(encode_context(context)))
    assert ("row_offsets" in document["x"]) == (layout == "sparse") and "values" in document["x"]
    decoded = decode_context(document)
    assert (decoded["x"] != x).sum() == 0 and decoded["y"] == context.y.tolist()


def test_small_or_rational_context_stays_plain():
    for x in ([[0.5, 1]], [[Fraction(1, 3)] * MIN_PACKED_ENTRIES]):
        context = cv.HalfspaceContext(x, [1], "affine")
        assert decode_context(encode_context(context)) == context.to_json()


def test_decoder_reports_malformed_packed_matrix():
    document = {"family": "affine", "n": 2, "x": {"values": pack_array(np.arange(3))}, "y": [1]}
    with pytest.raises(cv.InputError, match=r"x\.values: expected 2 entries, got 3"):
        decode_context(document)
    with pytest.raises(cv.InputError, match="n: expected a dimension"):
        decode_context(document | {"n": "2"})


@pytest.mark.parametrize("layout", ["float32", "sparse"])
def test_packed_certificate_is_saved_checked_and_read_back(layout, tmp_path):
    x = make_inputs(layout)
    row_count, column_count = x.shape
    columns = [f"feature {index}" for index in range(column_count)]
    context = cv.HalfspaceContext(x, np.arange(row_count) % 2, "affine", columns=columns)
    cv.certify(context, [1] * column_count).certificate.save(path := tmp_path / "audit.json")
    document = json.loads(path.read_text())
    assert document["format"] == "ctxverify/2" and "values" in document["context"]["x"]
    assert cv.check(path, context).valid
    assert not cv.check(path, cv.HalfspaceContext(2 * x, context.y, "affine", columns=columns)).valid
    assert cv.read_context(path).columns == tuple(columns)


def test_certificate_that_needs_no_new_feature_has_format_1():
    assert cv.learn(cv.HalfspaceContext([[1]], [1], "bp")).certificate.to_json()["format"] == "ctxverify/1"
