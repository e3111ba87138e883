"""Formatting text for messages: escaped user text, counts and lists of choices."""

import re

# Control characters, marks that reorder the text around them, and surrogates, which UTF-8 cannot hold.
_UNSAFE_PATTERN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    return _UNSAFE_PATTERN.sub(lambda match: repr(match[0])[1:-1], text)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_choices(choices: tuple[str, ...]) -> str:
    """Return two or more choices as "a, b or c"."""
    return f"{', '.join(choices[:-1])} or {choices[-1]}"
