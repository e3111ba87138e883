"""Binary labels in users' conventions, as arrays of 0 and 1."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ctxverify.errors import InputError, quote_value
from ctxverify.linalg.inputs import EntryError, convert_to_numpy, is_array_like
from ctxverify.linalg.rationals import to_rational
from ctxverify.linalg.vector import Array

_CONVENTIONS = "labels are 0/1, -1/+1 or true/false"
_POSITIVE_ADVICE = "For two other values, name the one that means 1 with --positive (positive= in Python)"
_BOOLEAN_WORDS = {"false": 0, "true": 1}


class Classes(NamedTuple):
    """The user's values for the labels 0 and 1. `negative` is None if no example has it."""

    negative: Any
    positive: Any


def as_labels(values: Any, count: int | None = None, name: str = "y", *, positive: Any = None) -> Array:
    """Return the labels as a read-only array of 0 and 1."""
    return parse_labels(values, count, name, positive=positive)[0]


def parse_labels(
    values: Any, count: int | None = None, name: str = "y", *, positive: Any = None
) -> tuple[Array, Classes | None]:
    """Return the labels as a read-only array of 0 and 1, and with `positive` the two values that they stand for."""
    values = flatten_labels(values, name)
    if count is not None and len(values) != count:
        raise InputError(f"there are {count:,} examples, but {name} has {len(values):,} labels")
    if positive is None:
        is_positive, classes = _apply_conventions(values, name), None
    else:
        is_positive, classes = _compare_with_positive(values, positive, name)
    labels = is_positive.astype(np.int8)
    labels.flags.writeable = False
    return labels, classes


def flatten_labels(values: Any, name: str) -> Any:
    values = convert_to_numpy(values)
    if not is_array_like(values):
        raise InputError(f"{name} must be a list of labels, not {quote_value(values)}")
    if not isinstance(values, np.ndarray):
        if set(map(type, values)) <= {int, bool}:
            return np.array(values)
        return [value[0] if is_array_like(value) and len(value) == 1 else value for value in values]
    if values.ndim == 2 and 1 in values.shape:
        return values.ravel()
    if values.ndim != 1:
        raise InputError(f"{name} must be a list of labels, not an array of shape {values.shape}")
    return values


def normalize_label(value: Any) -> Hashable:
    """Return a key under which 2, 2.0 and "2" are one label, or None if the value is missing or not a label."""
    if isinstance(value, str) and value.strip().lower() in _BOOLEAN_WORDS:
        return to_rational(_BOOLEAN_WORDS[value.strip().lower()])
    try:
        return to_rational(value)
    except InputError:
        return (value.strip() or None) if isinstance(value, str) else None


def _apply_conventions(values: Any, name: str) -> Array:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        numbers = values
    else:
        numbers = np.array(list(map(normalize_label, values)), dtype=object)
    is_one, is_zero, is_minus_one = numbers == 1, numbers == 0, numbers == -1
    if not (is_known := is_one | is_zero | is_minus_one).all():
        row = int(is_known.argmin())
        raise EntryError(name, row, None, f"{quote_value(values[row])} is no label; {_CONVENTIONS}. {_POSITIVE_ADVICE}")
    if is_zero.any() and is_minus_one.any():
        row = int(max(is_zero.argmax(), is_minus_one.argmax()))
        problem = f"both 0 and -1 occur as labels; {_CONVENTIONS}, not a mix. {_POSITIVE_ADVICE}"
        raise EntryError(name, row, None, problem)
    return is_one


def _compare_with_positive(values: Any, positive: Any, name: str) -> tuple[Array, Classes]:
    values = values.tolist() if isinstance(values, np.ndarray) else values
    keys = list(map(normalize_label, values))
    classes: dict[Hashable, Any] = {}
    for row, (key, value) in enumerate(zip(keys, values, strict=True)):
        if key is None:
            raise EntryError(name, row, None, f"{quote_value(value)} is no label; a label is a number or a string")
        classes.setdefault(key, value)
        if len(classes) > 2:
            first, second, _ = map(quote_value, classes.values())
            raise EntryError(name, row, None, f"{quote_value(value)} is a third label, after {first} and {second}")
    positive_key = normalize_label(positive)
    if positive_key is None or (len(classes) == 2 and positive_key not in classes):
        raise InputError(
            f"positive={quote_value(positive)} is not one of the labels, {quote_value(list(classes.values()))}"
        )
    negative = next((value for key, value in classes.items() if key != positive_key), None)
    is_positive = np.array([key == positive_key for key in keys], dtype=bool)
    return is_positive, Classes(negative, classes.get(positive_key, positive))
