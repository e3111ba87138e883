"""Contexts from the named fields of a JSON or NPZ file, or of a certificate."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ctxverify._util.formatting import format_choices
from ctxverify._util.paths import StrPath
from ctxverify.certificates.encoding import decode_context
from ctxverify.contexts.base import Context
from ctxverify.contexts.episodes import MAX_EPISODES, Failure, episodes
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.local import LocalContext
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.contexts.names import parse_column_names
from ctxverify.errors import InputError, quote_value
from ctxverify.families.registry import CONTEXT_FAMILY_NAMES, HALFSPACE_FAMILY_NAMES, parse_halfspace_family
from ctxverify.files.arrays import UNNAMED_ARRAY, read_arrays
from ctxverify.files.decimals import build_with_decimal_reader, read_document
from ctxverify.files.formats import get_file_format
from ctxverify.linalg.inputs import is_array_like

type Batch = list[Context | Failure]

_MATRIX_FAMILY_NAMES = (*HALFSPACE_FAMILY_NAMES, MulticlassContext.family)
_CONTEXT_FIELDS = ("family", "x", "y", "n", "n_bits", "supports", "tables")


def read_fields(path: StrPath, numbers: str | None) -> Any:
    """Return the named parts of an NPZ or JSON file. For a certificate, return those of its context."""
    file_format = get_file_format(path)
    if file_format == "numpy":
        return read_arrays(path, _CONTEXT_FIELDS)
    if file_format != "json":
        raise InputError(f"a {file_format} file does not hold examples")
    document = read_document(path, numbers)
    return decode_context(document.get("context")) if isinstance(document, dict) and "claim" in document else document


def build_context_or_batch(
    document: Any, family: str | None, default_family: str | None, positive: object
) -> Context | Batch:
    """Return one context, or a batch if `document` is a list of contexts or its `x` has three axes."""
    build = partial(context_from_json, family=family, default_family=default_family, positive=positive)
    if isinstance(document, list) and (not document or any(isinstance(item, dict) for item in document)):
        return _build_batch(build, document)
    # In a multiclass context, further axes are those of an image.
    if not _has_episode_axis(document) or _resolve_family(document, family, default_family) == MulticlassContext.family:
        return build_with_decimal_reader(build, document)
    x, y = _get_fields(document, "x", "y")
    family = _resolve_family(document, family, default_family)
    if isinstance(x, list) and is_array_like(y) and len(x) == len(y):  # JSON, in which each episode may have decimals
        parts = [{"family": family, "x": inputs, "y": labels} for inputs, labels in zip(x, y, strict=True)]
        return _build_batch(build, parts)
    return _require_valid_episode(episodes(x, y, family, positive=positive))


def context_from_json(
    document: Any, family: str | None = None, default_family: str | None = None, positive: object = None
) -> Context:
    """Return the context in a file's or a certificate's JSON.

    `family` must agree with one that the document names, and `default_family` applies if neither is given.
    """
    document = decode_context(document)
    family = _resolve_family(document, family, default_family)
    if family != LocalContext.family:
        x, y = _get_fields(document, "x", "y")
        return build_matrix_context(x, y, family, document.get("n"), document.get("columns"), positive)
    context = LocalContext(*_get_fields(document, "n_bits", "supports", "tables", "y"), positive=positive)
    if "columns" in document:
        return context.replace(columns=parse_column_names(document["columns"], context.n_bits))
    return context


def build_matrix_context(
    x: Any, y: Any, family: str, n: int | None = None, columns: list[str] | None = None, positive: object = None
) -> Context:
    """Return the context of a family whose inputs are the rows of `x`."""
    if family != MulticlassContext.family:
        return HalfspaceContext(x, y, family, n=n, columns=columns, positive=positive)
    if positive is not None:
        raise InputError(f"positive={quote_value(positive)} does not apply to a multiclass context")
    return MulticlassContext(x, y, n=n, columns=columns)


def parse_matrix_family(family: str | None) -> str:
    """Return the name of a family that `build_matrix_context` takes."""
    if family == LocalContext.family:
        raise InputError("a local context is a JSON file; a table of family bp or ld also serves lin and l1")
    if family is None:
        raise InputError(
            f"no family given: add --family (family= in Python) with {format_choices(_MATRIX_FAMILY_NAMES)}"
        )
    is_multiclass = isinstance(family, str) and family.lower() == MulticlassContext.family
    return MulticlassContext.family if is_multiclass else parse_halfspace_family(family)


def _build_batch(build: Callable[[Any], Context], documents: list[Any]) -> Batch:
    if len(documents) > MAX_EPISODES:
        raise InputError(f"there are more than the limit of {MAX_EPISODES:,} episodes")
    batch = [Failure.catch_input_error(build_with_decimal_reader, build, document) for document in documents]
    return _require_valid_episode(batch)


def _require_valid_episode(batch: Batch) -> Batch:
    """Raise InputError if no episode is valid: the cause is then the file or the options."""
    if not batch:
        raise InputError("this batch has no episodes")
    if isinstance(batch[0], Failure) and all(isinstance(episode, Failure) for episode in batch):
        raise InputError(f"no episode of this batch can be read; in episode 0, {batch[0].message}")
    return batch


def _has_episode_axis(document: Any) -> bool:
    x = document.get("x") if isinstance(document, dict) else None
    if not isinstance(x, list):
        return getattr(x, "ndim", 0) == 3
    return any(isinstance(part, list) and part and isinstance(part[0], list | dict) for part in x)


def _get_fields(document: Any, *names: str) -> list[Any]:
    if isinstance(document, dict) and set(names) <= set(document):
        return [document[name] for name in names]
    has_names = isinstance(document, dict) and UNNAMED_ARRAY not in document
    found = f"; this has {quote_value(list(document), 80)}" if has_names else ""
    raise InputError(f"a context is a table, or an NPZ or JSON file with {', '.join(names)}{found}")


def _resolve_family(document: Any, family: str | None, default_family: str | None) -> str:
    fields = document if isinstance(document, dict) else {}
    stored, given = fields.get("family"), family and str(family).lower()
    if isinstance(stored, str):
        stored = stored.strip().lower()
    if stored is not None and not (isinstance(stored, str) and stored in CONTEXT_FAMILY_NAMES):
        raise InputError(f"the family must be {format_choices(CONTEXT_FAMILY_NAMES)}, not {quote_value(stored)}")
    if stored and given and stored != given:
        raise InputError(f"the file says family {quote_value(stored)}, but {quote_value(family)} was given")
    resolved = stored or given or (LocalContext.family if "tables" in fields else default_family)
    return resolved if resolved == LocalContext.family else parse_matrix_family(resolved)
