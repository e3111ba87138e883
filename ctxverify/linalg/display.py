"""Results that print briefly, however long their vectors and numbers are."""

import dataclasses
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import islice

from ctxverify.linalg.rationals import MAX_DISPLAY_BITS, format_rational

_MAX_DISPLAY_ITEMS = 8
_MAX_ITEM_BITS = 32  # so that eight fractions fit on a line or two


def format_brief(value: object, bits: int = MAX_DISPLAY_BITS) -> str:
    """Return a repr in which long collections are truncated, and fractions of over `bits` bits are rounded."""
    if isinstance(value, Fraction):
        return format_rational(value, bits)
    if isinstance(value, Mapping):
        items = (f"{key}: {format_brief(item, _MAX_ITEM_BITS)}" for key, item in value.items())
        return f"{{{_join_leading_items(items, len(value))}}}"
    if isinstance(value, list | tuple):
        items = (format_brief(item, _MAX_ITEM_BITS) for item in value)
        return f"[{_join_leading_items(items, len(value))}]"
    return repr(value)


def _join_leading_items(items: Iterable[str], item_count: int) -> str:
    ellipsis = [f"... {item_count:,} in all"] if item_count > _MAX_DISPLAY_ITEMS else []
    return ", ".join([*islice(items, _MAX_DISPLAY_ITEMS), *ellipsis])


class BriefRepr:
    """A base for dataclasses, whose repr then shows the fields that are not None with `format_brief`."""

    def __repr__(self) -> str:
        names = [field.name for field in dataclasses.fields(self) if field.repr]  # type: ignore[arg-type]
        items = [f"{name}={format_brief(value)}" for name in names if (value := getattr(self, name)) is not None]
        return f"{type(self).__name__}({', '.join(items)})"
