"""Shorthand for the JSON of certificates. Nothing here imports ctxverify."""

import base64
import struct
from fractions import Fraction
from itertools import accumulate

STRUCT_CODES = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float32": "f", "float64": "d"}


def make_certificate(claim, context, version=2, **fields):
    return {"format": f"ctxverify/{version}", "claim": claim, "context": context, **fields}


def make_context(family, x, y, n=1):
    return {"family": family, "n": n, "x": x, "y": y}


def make_local_context(supports, tables, y, n_bits=1):
    return {"family": "local", "n_bits": n_bits, "supports": supports, "tables": tables, "y": y}


def make_predictor(family, weights, threshold=0, strict=False, bias=0):
    predictor = {"family": family, "weights": weights, "threshold": threshold, "strict": strict}
    return predictor if family == "local" else predictor | {"bias": bias}


def make_network(n, layers, classes, ties="first"):
    return {
        "family": "network",
        "n": n,
        "layers": layers,
        "output": {"type": "argmax", "ties": ties, "classes": classes},
    }


def pack_array(values, dtype):
    convert = float if dtype.startswith("float") else int
    data = struct.pack(f"<{len(values)}{STRUCT_CODES[dtype]}", *map(convert, values))
    return {"dtype": dtype, "base64": base64.b64encode(data).decode()}


def pack_matrix(rows, dtype, is_sparse):
    if not is_sparse:
        return {"values": pack_array([Fraction(value) for row in rows for value in row], dtype)}
    entries = [[(column, Fraction(value)) for column, value in enumerate(row) if Fraction(value)] for row in rows]
    return {
        "row_offsets": pack_array(list(accumulate(map(len, entries), initial=0)), "int32"),
        "column_indices": pack_array([column for row in entries for column, _ in row], "int16"),
        "values": pack_array([value for row in entries for _, value in row], dtype),
    }
