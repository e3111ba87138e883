"""Reads LaTeX source into the unit model.

The stages are those of a compiler: `tokenizer`, `preprocessor` (files, macros, conditionals), `parser` (the `syntax`
tree), `attachment` (which proof proves what) and `resolver` (IDs, `dependencies` and `fingerprints`).
"""

from pathlib import Path

from ctxverify._util.garbage_collection import pause_garbage_collector
from ctxverify._util.paths import StrPath
from ctxverify.errors import InputError
from ctxverify.steps.latex.files import find_main_files
from ctxverify.steps.latex.parser import parse_paper
from ctxverify.steps.latex.resolver import resolve_paper
from ctxverify.steps.model import Document

__all__ = ["read_document"]


def read_document(path: StrPath) -> Document:
    """Read the units of a .tex file, or of a directory of them. Raise `InputError` if there is none."""
    with pause_garbage_collector():  # it would scan the tokens repeatedly, which doubles the time
        document = resolve_paper(parse_paper(find_main_files(Path(path))), Path(path))
    if not document.units:
        details = "".join(f"; {warning}" for warning in document.warnings[:1])
        raise InputError(f"{path}: no proof steps, theorems or labelled equations{details}")
    return document
