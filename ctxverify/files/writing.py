"""Writing contexts in the formats that `read_context` reads."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ctxverify._util.atomic_write import open_atomic, write_text_atomic
from ctxverify._util.deadline import check_deadline
from ctxverify._util.paths import MAX_FILE_BYTES, StrPath
from ctxverify.contexts.base import Context, require_context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.errors import InputError
from ctxverify.linalg.rationals import rational_to_json
from ctxverify.linalg.vector import Array

_BLOCK_CELL_COUNT = 1 << 16
_MAX_DENSE_CELLS = MAX_FILE_BYTES // len("-1,")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_context(context: Context | Sequence[Context], path: StrPath) -> None:
    """Save a context, or a list of them as a batch, exactly and atomically.

    Parameters
    ----------
    context : Context or list of Context
        What to save.
    path : str or path
        Ends in .json or .npz, which record the family, or for one context in .csv or .tsv. Only JSON holds a local or
        multi-class context, a batch of mixed shapes, or column names.

    Returns
    -------
    None

    Raises
    ------
    InputError
        If the format cannot hold the context exactly.
    OSError
        If the file cannot be written. An existing file is then unchanged.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "context.csv")
    ...     write_context(HalfspaceContext([[1, -1]], [1], family="bp"), path)
    ...     path.read_text().split()
    ['x0,x1,label', '1,-1,1']
    """
    is_batch = isinstance(context, list | tuple)
    contexts = list(map(require_context, context if isinstance(context, list | tuple) else [context]))
    suffix = Path(path).suffix.lower()
    if suffix == ".json":
        documents = [item.to_json() | ({"columns": item.columns} if item.columns else {}) for item in contexts]
        write_text_atomic(path, json.dumps(documents if is_batch else documents[0], separators=(",", ":")) + "\n")
        return
    halfspace_contexts = [item for item in contexts if isinstance(item, HalfspaceContext)]
    shapes = {(item.family, item.m, item.n) for item in halfspace_contexts}
    if len(shapes) != 1 or len(halfspace_contexts) < len(contexts):
        raise InputError(
            f"{path}: local or multi-class contexts, and batches of mixed shapes, can only be saved as .json"
        )
    if suffix != ".npz" and (is_batch or suffix not in _SEPARATORS):
        raise InputError(f"{path}: the name must end in {'' if is_batch else '.csv, .tsv, '}.npz or .json")
    if sum(item.m * item.n for item in halfspace_contexts) > _MAX_DENSE_CELLS:
        raise InputError(f"{path}: with its zeros written out this would be too large to read back; save it as .json")
    if suffix == ".npz":
        _write_arrays(halfspace_contexts, path, is_batch)
    else:
        _write_table(halfspace_contexts[0], path, _SEPARATORS[suffix])


def _write_arrays(contexts: list[HalfspaceContext], path: StrPath, is_batch: bool) -> None:
    x, y = np.stack([context.x for context in contexts]), np.stack([context.y for context in contexts])
    if x.dtype == object:
        raise InputError(f"{path}: NPZ cannot hold these fractions exactly; save them as .json or .csv")
    with open_atomic(path) as stream:
        np.savez(stream, x=x if is_batch else x[0], y=y if is_batch else y[0], family=contexts[0].family)


def _write_table(context: HalfspaceContext, path: StrPath, separator: str) -> None:
    x, block_height = context.x, max(1, _BLOCK_CELL_COUNT // (context.n + 1))
    header = separator.join([*(f"x{column}" for column in range(context.n)), "label"])
    with open_atomic(path) as stream:
        stream.write(f"{header}\n".encode())
        for start in range(0, context.m, block_height):
            check_deadline("writing the table")
            rows = slice(start, start + block_height)
            stream.write(_format_rows(x[rows], context.y[rows]).replace(b",", separator.encode()))


def _format_rows(x: Array, y: Array) -> bytes:
    if x.dtype == object:
        lines = (",".join(str(rational_to_json(value)) for value in row) + "\n" for row in np.column_stack([x, y]))
        return "".join(lines).encode()
    import orjson

    # As doubles: the shortest decimal for a narrower float would be read back as another number.
    cells = np.ascontiguousarray(x, np.float64 if x.dtype.kind == "f" else None)
    rows = orjson.dumps(cells, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].split(b"],[")
    template = b"%s,%d\n" if x.shape[1] else b"%s%d\n"
    return b"".join(template % pair for pair in zip(rows, y.tolist(), strict=True))
