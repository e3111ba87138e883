"""A tensor of episodes as a list of contexts, in which an invalid episode does not affect the others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.errors import InputError, Undecided, quote_value
from ctxverify.families.registry import parse_halfspace_family
from ctxverify.linalg.inputs import convert_to_numpy, is_array_like

MAX_EPISODES = 1_000_000


@dataclass(frozen=True)
class Failure:
    """The entry in a batch's results for an episode that got no answer.

    Attributes
    ----------
    status : {"error", "undecided"}
        Whether the episode was invalid, or passed a limit of time or memory.
    message : str
        The cause.

    Examples
    --------
    >>> episodes([[[7]]], [[1]], family="bp")[0].status
    'error'
    """

    status: Literal["error", "undecided"]
    message: str

    def to_json(self) -> dict[str, Any]:
        return {"status": self.status, "message": self.message}

    @staticmethod
    def from_error(error: BaseException) -> Failure:
        if isinstance(error, Undecided | MemoryError):
            return Failure("undecided", str(error) or "out of memory")
        return Failure("error", str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")

    @staticmethod
    def catch_input_error[Result](build: Callable[..., Result], *arguments: object) -> Result | Failure:
        """Return `build(*arguments)`, or a Failure if that raises InputError."""
        try:
            return build(*arguments)
        except InputError as error:
            return Failure.from_error(error)


def episodes(x: Any, y: Any, family: str | None = None, *, positive: object = None) -> list[Context | Failure]:
    """Split tensors into one context for each episode.

    Parameters
    ----------
    x : array_like or tensor
        The inputs, of shape (episodes, points, dimensions).
    y : array_like or tensor
        The labels, of shape (episodes, points).
    family, positive
        As in `HalfspaceContext`.

    Returns
    -------
    list of HalfspaceContext or Failure
        A `Failure` stands for an invalid episode.

    Raises
    ------
    InputError
        If the shapes do not match, or there are more than 1,000,000 episodes.

    Examples
    --------
    >>> episodes([[[1, 0]], [[1, 2]]], [[1], [-1]], family="bp")[0]
    HalfspaceContext(family='bp', m=1, n=2)
    """
    family, x, y = parse_halfspace_family(family), convert_to_numpy(x), convert_to_numpy(y)
    if not (is_array_like(x) and is_array_like(y)) or getattr(x, "ndim", 3) != 3:
        shape = quote_value(getattr(x, "shape", x))
        raise InputError(f"x must have shape (episodes, points, dimensions), not {shape}")
    if len(x) != len(y):
        raise InputError(f"x has {len(x):,} episodes, but y has {len(y):,}")
    if len(x) > MAX_EPISODES:
        raise InputError(f"there are more than the limit of {MAX_EPISODES:,} episodes")
    build_context = partial(HalfspaceContext, family=family, positive=positive)
    return [Failure.catch_input_error(build_context, inputs, labels) for inputs, labels in zip(x, y, strict=True)]
