"""Reading JSON files, with the location of each error."""

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ctxverify._util.paths import MAX_FILE_BYTES, StrPath, read_text
from ctxverify.checker import reject_duplicate_keys
from ctxverify.errors import InputError


def read_json(
    path: StrPath,
    *,
    parse_decimal: Callable[[str], object],
    parse_long_integer: Callable[[str], object],
    limit: int = MAX_FILE_BYTES,
) -> Any:
    """Return the JSON in a file of at most `limit` bytes. `parse_long_integer` takes those that `int` may refuse."""

    def parse_integer(digits: str) -> object:
        return int(digits) if len(digits) < sys.int_info.str_digits_check_threshold else parse_long_integer(digits)

    parse = partial(
        json.loads, read_text(path, limit), parse_float=parse_decimal, object_pairs_hook=reject_duplicate_keys
    )
    try:
        try:
            return parse()
        except ValueError as error:
            if "integer string conversion" not in str(error):
                raise
            return parse(parse_int=parse_integer)  # only now, since a Python hook for every integer is slow
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: the JSON is nested more deeply than Python's parser allows") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
