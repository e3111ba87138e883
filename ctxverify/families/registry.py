"""The families by name. A family's module is imported on first use, so the command line lists them without numpy."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from ctxverify._util.formatting import format_choices
from ctxverify.errors import InputError, quote_value

if TYPE_CHECKING:
    from ctxverify.families.base import Family
    from ctxverify.families.halfspace import HalfspaceFamily

# Each name is a module of this package that defines FAMILY.
HALFSPACE_FAMILY_NAMES = ("bp", "ld", "affine", "conjunction", "disjunction")
FAMILY_NAMES = (*HALFSPACE_FAMILY_NAMES, "local")
# What `context.family` can be. A multiclass context has no tasks, and so no module here.
CONTEXT_FAMILY_NAMES = (*FAMILY_NAMES, "multiclass")


def get_family(name: object) -> Family:
    """Return the family that `name` names, in any letter case."""
    return _load_family(_parse_name(name, FAMILY_NAMES))


def get_halfspace_family(name: object) -> HalfspaceFamily:
    """Return the family that `name` names, which must be one whose inputs are the rows of a matrix."""
    return _load_family(parse_halfspace_family(name))  # type: ignore[return-value]


def parse_halfspace_family(name: object) -> str:
    """Return `name` in lower case, if it names a family whose inputs are the rows of a matrix."""
    return _parse_name(name, HALFSPACE_FAMILY_NAMES)


def _parse_name(name: object, choices: tuple[str, ...]) -> str:
    if name is None:
        raise InputError(f"no family given: add --family (family= in Python) with {format_choices(choices)}")
    if not (isinstance(name, str) and name.lower() in choices):
        raise InputError(f"the family must be {format_choices(choices)}, not {quote_value(name)}")
    return name.lower()


@cache
def _load_family(name: str) -> Family:
    return import_module(f"ctxverify.families.{name}").FAMILY
