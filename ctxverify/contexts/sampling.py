"""Seeded episodes: a hidden task, m labelled examples and a query."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from ctxverify.boolean.truth_tables import TruthTables
from ctxverify.contexts.base import Context
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.local import LocalContext
from ctxverify.errors import InputError, quote_value
from ctxverify.families.base import SamplingPlan
from ctxverify.families.registry import get_family
from ctxverify.linalg.display import BriefRepr
from ctxverify.linalg.inputs import MAX_COLUMNS
from ctxverify.linalg.rationals import parse_integer, to_rational


@dataclass(frozen=True, repr=False)
class Episode(BriefRepr):
    """The result of `sample_episode`.

    Attributes
    ----------
    context : Context
        The m labelled examples.
    query : Context
        One more example, whose label is as noisy as the others.
    task : tuple
        The hidden task: σ, the bits w of a local class, the weights of a halfspace, or the 2n bits that say which
        literals a conjunction or disjunction includes.

    Examples
    --------
    >>> episode = sample_episode("bp", n=3, m=5, seed=1)
    >>> episode.context.m, episode.query.m, len(episode.task)
    (5, 1, 3)
    """

    context: Context
    query: Context
    task: tuple[float, ...]


def parse_noise_rate(eta: object) -> fmpq:
    """Return the probability `eta` that a label is flipped."""
    rate = to_rational(eta, "eta")
    if not 0 <= rate <= 1:
        raise InputError(f"eta must be between 0 and 1, not {quote_value(eta)}")
    return rate


def sample_episode(
    family: str, n: int, m: int, r: int | None = None, eta: object = 0, *, kind: str | None = None, seed: Any = None
) -> Episode:
    """Draw a random task and m + 1 independent examples.

    Parameters
    ----------
    family : str
        In "bp" and "ld", inputs are uniform with `r` nonzeros. In "affine", inputs and task are standard normal. In
        "local", supports are uniform sets of `r` bits. In "conjunction" and "disjunction", inputs are uniform in
        {0, 1}^n, and the task has `r` literals of distinct variables.
    n : int
        The number of columns, or of hidden bits.
    m : int
        The number of examples before the query.
    r : int, optional
        By default n in "bp", and 3 in the other Boolean families.
    eta : number, optional
        The probability that a label is flipped.
    kind : {"tables", "clauses", "parities", "majorities"}, optional
        For "local": uniform truth tables (the default), or functions of literals with uniform signs. A tied majority
        is 1.
    seed : int or sequence of int, optional
        The same seed gives the same episode.

    Returns
    -------
    Episode

    Raises
    ------
    InputError
        If an argument is out of range, or the episode would hold more than 2^28 entries (2^26 in "local").

    Examples
    --------
    >>> sample_episode("ld", n=10, m=50, seed=1).context
    HalfspaceContext(family='ld', m=50, n=10)
    """
    definition = get_family(family)
    n, m = parse_integer(n, "n", 0, MAX_COLUMNS), parse_integer(m, "m")
    r = definition.get_default_r(n) if r is None else parse_integer(r, "r", 0, n)
    noise_rate = parse_noise_rate(eta)
    plan = SamplingPlan(n, m + 1, r, kind)
    definition.validate_plan(plan)
    try:
        rng = np.random.default_rng(seed)
    except TypeError, ValueError:
        raise InputError(f"the seed must be a whole number, 0 or more, not {quote_value(seed)}") from None

    is_flipped = rng.random(plan.example_count) < float(noise_rate)
    task, inputs, labels = definition.sample(rng, plan)
    examples: Context
    if isinstance(inputs, TruthTables):
        examples = LocalContext(n, None, inputs, labels ^ is_flipped)
    else:
        examples = HalfspaceContext(inputs, labels ^ is_flipped, definition.name)
    return Episode(examples[:m], examples[m:], tuple(task.tolist()))
