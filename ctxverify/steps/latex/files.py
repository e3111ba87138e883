"""Finds and reads the files of a paper."""

import os
import re
from pathlib import Path

from ctxverify.errors import InputError
from ctxverify.steps import limits
from ctxverify.steps.latex import dialect

_COMMENT = re.compile(r"(?<!\\)%.*")
_INCLUDED_NAME = re.compile(
    rf"(?:(?:{'|'.join(map(re.escape, dialect.INCLUDE_MACROS))})\b"
    rf"|(?:{'|'.join(map(re.escape, dialect.IMPORT_MACROS))})\*?\s*\{{[^{{}}]*\}})"
    r"[\s{]*([^\s{}]+)"
)
# The names of figures, tables, bibliographies, generated files and TeX's own files.
_AUXILIARY_SUFFIX = re.compile(r"\.(pgf|tikz|\w+_tex|\w+_t|bbl|eps|pdf|png|csv|dat|txt|aux|toc|ind)$")
_AUXILIARY_WORD = re.compile(
    r"(fig(ure)?|tab(le)?|plot|im(a?ge?)|pic(ture)?|diagram|tikz|graphic|checklist|acknowledge?ment"
    r"|bib(liography)?|reference|author|version|glyphtounicode|xy|epsf)s?"
)
_MATHEMATICAL_NAME = re.compile(r"proof|theor|lemma|thm")


def read_source(path: Path) -> str:
    """Return the text of a file. A byte that is not UTF-8, as in an author's name, becomes U+FFFD."""
    try:
        if os.path.getsize(path) > limits.MAX_CHARACTERS:
            raise InputError(f"{path}: the file passes the limit of {limits.MAX_CHARACTERS:,} characters")
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def find_file(name: str, directories: list[Path]) -> Path | None:
    candidates = (directory / (name + suffix) for directory in directories for suffix in (".tex", ""))
    return next(filter(os.path.isfile, candidates), None)


def is_auxiliary_file(name: str) -> bool:
    """Return whether the name shows that the file has no theorems or proofs."""
    name = name.lower()
    if _AUXILIARY_SUFFIX.search(name):
        return True
    return any(map(_AUXILIARY_WORD.fullmatch, re.findall("[a-z]+", name))) and not _MATHEMATICAL_NAME.search(name)


def find_main_files(path: Path) -> list[Path]:
    """Return `path` if it is a file. For a directory, return the files that no other includes.

    If any of those has a \\documentclass, the others are left out.
    """
    if not os.path.isdir(path):
        return [path]
    files = sorted(path.glob("*.tex")) or sorted(path.glob("*/*.tex"))
    sources = {file: _COMMENT.sub("", read_source(file)) for file in files}
    if not sources:
        raise InputError(f"{path}: there is no .tex file in this directory")
    included_stems = {
        Path(name).name.removesuffix(".tex")
        for file, source in sources.items()
        for name in _INCLUDED_NAME.findall(source)
        # `main.tex` may include `appendix/main.tex`.
        if "/" not in name.removeprefix("./") or Path(name).stem != file.stem
    }
    # If every file is included by another there is a cycle, which the preprocessor reports.
    root_files = [file for file in files if file.stem not in included_stems] or files
    return [file for file in root_files if r"\documentclass" in sources[file]] or root_files
