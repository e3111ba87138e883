"""Choosing a file's reader by the suffix of its name."""

import importlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from ctxverify._util.paths import COMPRESSION_MODULES, StrPath, read_head
from ctxverify.errors import InputError

type FileFormat = Literal["text", "json", "numpy", "libsvm", "parquet", "xlsx", "safetensors"]

TABLE_FORMATS = ("text", "parquet", "xlsx")
_TEXT_FORMATS = ("text", "json", "libsvm")  # which may be compressed
_FORMAT_SUFFIXES: dict[FileFormat, tuple[str, ...]] = {
    "json": (".json",),
    "numpy": (".npy", ".npz"),
    "libsvm": (".libsvm", ".svm", ".svmlight"),
    "parquet": (".parquet", ".pq"),
    "xlsx": (".xlsx", ".xlsm", ".xls", ".ods"),
    "safetensors": (".safetensors",),
}
# LIBSVM files are published with any suffix or none. After comments, they start with a label and index:value.
_LIBSVM_PATTERN = re.compile(rb"(#.*\n|[+-]?[\d.]+\s*\n)*[+-]?[\d.]+[ \t]+(\d+|qid):[\d.eE+-]+\s")
_HEAD_BYTES = 4096
_UNSUPPORTED_SUFFIXES = {
    "loading a pickle can run code; save the numbers with numpy or safetensors, or use Python": (
        ".pkl",
        ".pickle",
        ".joblib",
        ".pt",
        ".pth",
        ".ckpt",
    ),
    "save it as CSV, Parquet, JSON or a numpy file": (".numbers", ".feather", ".h5", ".mat", ".arff"),
    "save one JSON list": (".jsonl", ".ndjson"),
    "unpack it first": (".zip", ".tar", ".tgz", ".7z"),
}


def get_file_format(path: StrPath) -> FileFormat:
    """Return the format that the suffix names, ignoring compression. Any other file is a text table or LIBSVM."""
    name = Path(Path(path).name.lower())
    is_compressed = name.suffix in COMPRESSION_MODULES
    suffix = Path(name.stem).suffix if is_compressed else name.suffix
    for advice, suffixes in _UNSUPPORTED_SUFFIXES.items():
        if suffix in suffixes:
            raise InputError(f"{path}: {suffix} files are not supported: {advice}")
    file_format = next((key for key, suffixes in _FORMAT_SUFFIXES.items() if suffix in suffixes), "text")
    if is_compressed and file_format not in _TEXT_FORMATS:
        raise InputError(f"{path}: a compressed {suffix} file is not supported: unpack it first")
    if file_format == "text" and os.path.isfile(path) and _LIBSVM_PATTERN.match(read_head(path, _HEAD_BYTES)):
        return "libsvm"
    return file_format  # type: ignore[return-value]


def import_reader(module: str, extra: str) -> Any:
    """Import the optional library that reads a format, or raise InputError that names the `extra` which has it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise InputError(f"reading this file needs {package}: install ctxverify with its {extra} extra") from None


@contextmanager
def prefix_errors_with_path(path: StrPath) -> Iterator[None]:
    """Put `path` before the message of an InputError that lacks it."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from None
