"""The learners by name. A learner's module is imported on first use, so the command line lists them without numpy."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from ctxverify._util.formatting import format_choices
from ctxverify.errors import InputError, quote_value

if TYPE_CHECKING:
    from ctxverify.contexts.base import Context
    from ctxverify.learners.fit import Fit

# Each name is a module of this package that defines LEARNER.
LEARNER_NAMES = ("lp", "lin", "l1", "proper")


@dataclass(frozen=True)
class Learner:
    """A learning algorithm and its capabilities.

    Attributes
    ----------
    name
        The value of `learner=`.
    run
        Learns from a context, or raises InputError if the learner does not apply to it.
    uses_local_form
        Whether it converts a context with `to_local`, and so returns a local predictor.
    is_agnostic
        Whether it minimises a loss on noisy labels, where other learners fit every label or none.
    is_proper
        Whether its predictor is one of the family's tasks.
    """

    name: str
    run: Callable[[Context], Fit]
    uses_local_form: bool = False
    is_agnostic: bool = False
    is_proper: bool = False


def require_learner(name: object) -> None:
    """Raise InputError unless `name` is None, for the family's default, or the name of a learner."""
    if name not in (None, *LEARNER_NAMES):
        raise InputError(f"the learner must be {format_choices(LEARNER_NAMES)}, not {quote_value(name)}")


def get_learner(name: str) -> Learner:
    require_learner(name)
    return import_module(f"ctxverify.learners.{name}").LEARNER
