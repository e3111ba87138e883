"""Which labels the earlier examples force at every position of an episode, and how probable the others are."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import cast

import numpy as np

from ctxverify.analysis.prefix_feasibility import apply_relaxation, decide_affine_prefixes
from ctxverify.contexts.base import Context
from ctxverify.contexts.decimal_ambiguity import run_with_ambiguity_check
from ctxverify.contexts.sampling import parse_noise_rate
from ctxverify.linalg.rationals import to_fraction
from ctxverify.search.counts import count_prefixes
from ctxverify.search.posterior import compute_noiseless_posteriors, compute_noisy_posteriors
from ctxverify.search.prefixes import PrefixFeasibility
from ctxverify.search.selection import decide_prefixes

OUTCOMES = ("right", "wrong", "open", "undecided", "contradictory")


@dataclass(frozen=True)
class EpisodeAnalysis:
    """What the family's tasks say about example i, given examples 0..i-1. It does not depend on any model.

    Attributes
    ----------
    statuses : list of str
        As in `forced`, except that all are "contradictory" if the episode's own labels fit no task.
    forced_labels : list of int or None
        The label where the status is "forced".
    is_realizable : bool or None
        Whether some task explains all labels, or None if the search could not tell.
    posteriors : list of Fraction, or None
        As from `predict_bayes`. None if that is out of reach, or the episode is contradictory.
    """

    statuses: list[str]
    forced_labels: list[int | None]
    is_realizable: bool | None
    posteriors: list[Fraction] | None = None

    def grade(self, predictions: Iterable[int]) -> list[str]:
        """Return one of `OUTCOMES` for each of the m `predictions`, which are 0 or 1."""
        return [
            status if label is None else "right" if prediction == label else "wrong"
            for status, label, prediction in zip(self.statuses, self.forced_labels, predictions, strict=True)
        ]


def analyze_episode(context: Context, eta: object = 0) -> EpisodeAnalysis:
    """Decide, for each example, what the examples before it say about its label.

    Parameters
    ----------
    context : Context
        The episode.
    eta : number, optional
        The probability that a label is flipped. If 0 < eta < 1, no labels exclude a task, so a label is forced only
        where all tasks agree on the input.

    Returns
    -------
    EpisodeAnalysis

    Raises
    ------
    InputError
        If `eta` is not a probability, or a status depends on how a file's decimals are read.
    Undecided
        If an enclosing time limit passes while the tasks are counted, or in family `affine`.

    Examples
    --------
    >>> import ctxverify as cv
    >>> analysis = analyze_episode(cv.HalfspaceContext([[1, 0], [-1, 0]], [1, 0], family="bp"))
    >>> analysis.grade([1, 1]), analysis.posteriors
    (['open', 'wrong'], [Fraction(1, 2), Fraction(0, 1)])
    """
    noise_rate = to_fraction(parse_noise_rate(eta))
    if 0 < noise_rate < 1:
        return _analyze_noisy_labels(context, noise_rate)
    return run_with_ambiguity_check(
        lambda context: _analyze_clean_labels(context.flip_labels() if noise_rate else context),
        lambda analysis: analysis.statuses,
        context,
    )


def _analyze_clean_labels(context: Context) -> EpisodeAnalysis:
    posteriors = None
    if not context.family_definition.has_hidden_bits:
        feasibility = decide_affine_prefixes(context)
    elif (counts := count_prefixes(functions := context.build_functions(), context.y)) is not None:
        feasibility = PrefixFeasibility.from_counts(counts)
        # No entry is None if the episode is realizable.
        posteriors = cast(list[Fraction], compute_noiseless_posteriors(counts, context.y))
    else:
        feasibility = decide_prefixes(functions, context.y, partial(apply_relaxation, context))
    if feasibility.is_realizable is False:
        return EpisodeAnalysis(["contradictory"] * context.m, [None] * context.m, is_realizable=False)
    verdicts = feasibility.list_verdicts(context.y.tolist())
    statuses: list[str] = [verdict.status for verdict in verdicts]
    return EpisodeAnalysis(statuses, [verdict.label for verdict in verdicts], feasibility.is_realizable, posteriors)


def _analyze_noisy_labels(context: Context, eta: Fraction) -> EpisodeAnalysis:
    if not context.family_definition.has_hidden_bits:
        return EpisodeAnalysis(["open"] * context.m, [None] * context.m, is_realizable=True)
    functions, _ = context.build_functions().drop_unused_bits()
    is_constant = functions.find_constant_functions().tolist()
    values = functions.evaluate(np.zeros(functions.bit_count, dtype=np.uint8)).tolist()
    labels = [int(value) if is_forced else None for value, is_forced in zip(values, is_constant, strict=True)]
    statuses = ["forced" if is_forced else "open" for is_forced in is_constant]
    return EpisodeAnalysis(statuses, labels, True, compute_noisy_posteriors(functions, context.y, eta))
