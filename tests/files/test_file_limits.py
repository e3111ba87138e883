"""Input past a limit is refused before it takes memory, and a file is written whole or not at all."""

import io
import os
import stat
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest

import ctxverify as cv
from ctxverify._util.atomic_write import open_atomic, write_text_atomic


def build_npy_header(shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "|i1", "fortran_order": False, "shape": shape})
    return stream.getvalue()


def build_archive(shape, mebibytes=0, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method, compresslevel=1) as out, out.open("x.npy", "w") as member:
        member.write(build_npy_header(shape))
        for _ in range(mebibytes):
            member.write(bytes(1 << 20))
    return stream.getvalue()


def build_local_document(bits):
    return {"n_bits": bits, "supports": [list(range(bits))], "tables": ["01"], "y": [1]}


PAST_A_LIMIT = {
    "exponent.csv": (lambda: "1e999999999,1\n", "limit"),
    "exponent.json": (lambda: '{"x": [["1e999999999"]], "y": [1]}', "limit"),
    "infinite.json": (lambda: '{"x": [[1e999999999]], "y": [1]}', "not a finite"),
    "nested.json": (lambda: "[" * 100_000 + "]" * 100_000, "nested"),
    "column.json": (lambda: {"x": [{"99999999999": 1}], "y": [1]}, "column index"),
    "kappa.json": (lambda: build_local_document(60), "example 0: 60 bits, past the limit"),
    "bomb.npz": (lambda: build_archive((260, 1 << 20), 260), "unpacks to 260 MiB"),
    "bzip.npz": (lambda: build_archive((1, 1 << 20), 1, zipfile.ZIP_BZIP2), "compressed in a way"),
    "declared.npz": (lambda: build_archive((10**6, 10**9)), "declares"),
    "declared.npy": (lambda: build_npy_header((10**4, 10**5)), "declares"),
    "empty.npz": (lambda: build_archive((10**12, 0)), "holds no data"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_oversized_file_is_refused_in_little_memory(saved, name):
    content, message = PAST_A_LIMIT[name]
    path, read = saved(content(), name), cv.read_context
    tracemalloc.start()
    try:
        with pytest.raises(cv.InputError, match=message):
            read(path, None if "kappa" in name else "affine")
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("name", "form"), [("a.csv", "{},1\n"), ("a.json", '{{"x": [[{}]], "y": [1]}}')])
def test_long_numbers_are_read_and_written(saved, name, form):
    limit, path = sys.get_int_max_str_digits(), saved(form.format("1" + "0" * 4999 + "7"), name)
    context = cv.read_context(path, "affine")
    assert context.x[0, 0] == 10**5000 + 7
    cv.write_context(context, path)
    assert cv.read_context(path, "affine") == context
    assert sys.get_int_max_str_digits() == limit


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_keeps_the_old_file(saved, tmp_path, error):
    path = saved("old")
    with pytest.raises(type(error)), open_atomic(path) as stream:
        stream.write(b"half")
        raise error
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["data.csv"])


def test_a_replaced_file_keeps_its_links_and_permissions(saved, tmp_path):
    (path := saved("old")).chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    write_text_atomic(tmp_path / "link", "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)
