"""Accuracy and the Bayes gap, by position and overall.

Let p be the posterior probability that the task labels an example with 1. With noise η the observed label is 1 with
probability q = η + (1 - 2η) p. The Bayes-optimal predictor says 1 if q > 1/2, and its expected accuracy is
(1 + |2q - 1|) / 2. A model that says the other label has an expected error that is larger by |2q - 1|: its Bayes gap.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import batched, zip_longest
from typing import NamedTuple

from flint import fmpq

from ctxverify.analysis.grading import EpisodeAnalysis
from ctxverify.bounds.confidence_interval import compute_lower_limit, compute_upper_limit
from ctxverify.linalg.rationals import to_fraction, to_rational

# Each side of a band misses with at most this probability, so the band has 95% confidence at each position.
_ONE_SIDED_DELTA = Fraction(1, 40)
# For a band, values are rounded outwards to multiples of 1/_BAND_GRID, since each distinct value costs time.
_BAND_GRID = 512


class Observation(NamedTuple):
    """One prediction, or None for a coin toss, with the observed label and the posterior p if that is known."""

    prediction: int | None
    label: int
    posterior: Fraction | None


@dataclass(frozen=True)
class GradedEpisode:
    """One model's `predictions` for an episode with these `labels`. None is a coin toss, where a learner has none."""

    labels: list[int]
    predictions: Sequence[int | None]
    analysis: EpisodeAnalysis

    def list_outcomes(self) -> list[str]:
        """A coin toss on a forced label cannot be graded, and counts as undecided."""
        outcomes = self.analysis.grade(prediction or 0 for prediction in self.predictions)
        return [
            "undecided" if prediction is None and label is not None else outcome
            for outcome, prediction, label in zip(outcomes, self.predictions, self.analysis.forced_labels, strict=True)
        ]

    def iterate_observations(self) -> Iterator[Observation]:
        posteriors: Sequence[Fraction | None] = self.analysis.posteriors or [None] * len(self.labels)
        return map(Observation, self.predictions, self.labels, posteriors, strict=True)


class Band(NamedTuple):
    """A 95% confidence interval for a mean, or two Nones if there are no values."""

    low: float | None
    high: float | None


@dataclass(frozen=True)
class Sample:
    """Values in [0, 1], one for each episode, as correctly rounded floats."""

    values: list[float]

    @property
    def mean(self) -> float | None:
        return math.fsum(self.values) / len(self.values) if self.values else None

    def compute_band(self) -> Band:
        """Return limits that assume only that the episodes are independent and identically distributed."""
        if not self.values:
            return Band(None, None)
        floors = Counter(math.floor(value * _BAND_GRID) for value in self.values)
        ceilings = Counter(math.ceil(value * _BAND_GRID) for value in self.values)
        return _compute_band(frozenset(floors.items()), frozenset(ceilings.items()))


@lru_cache(maxsize=4096)  # many positions have the same accuracy
def _compute_band(floors: frozenset[tuple[int, int]], ceilings: frozenset[tuple[int, int]]) -> Band:
    """Both arguments hold pairs of a multiple of 1/_BAND_GRID and its multiplicity."""
    below = Counter({Fraction(step, _BAND_GRID): count for step, count in sorted(floors)})
    above = Counter({Fraction(step, _BAND_GRID): count for step, count in sorted(ceilings)})
    return Band(
        float(compute_lower_limit(below, _ONE_SIDED_DELTA)),
        float(compute_upper_limit(above, _ONE_SIDED_DELTA)),
    )


class _BayesComparison(NamedTuple):
    """One prediction beside the Bayes-optimal one, which is None at q = 1/2. `margin` is |2p - 1|."""

    observation: Observation
    optimal_label: int | None
    margin_numerator: int
    margin_denominator: int

    @property
    def disagreement(self) -> float:
        """The probability that the two predictions differ: 0, 1/2 or 1."""
        return 0 if self.optimal_label is None else 1 - _score_label(self.observation.prediction, self.optimal_label)


@dataclass(frozen=True)
class Statistics:
    """The `observations` of one model, at one position or at all, under noise `eta`."""

    observations: Sequence[Observation]
    eta: Fraction

    @cached_property
    def accuracy(self) -> Sample:
        return Sample([_score_label(entry.prediction, entry.label) for entry in self.observations])

    @cached_property
    def bayes_accuracy(self) -> Sample:
        return Sample([_score_label(entry.optimal_label, entry.observation.label) for entry in self._comparisons])

    @cached_property
    def bayes_expected_accuracy(self) -> Sample:
        return Sample([(1 + margin) / 2 for margin in self._margins])

    @cached_property
    def bayes_gap(self) -> Sample:
        pairs = zip(self._comparisons, self._margins, strict=True)
        return Sample([comparison.disagreement * margin for comparison, margin in pairs])

    def compute_exact_bayes_gap(self) -> Fraction | None:
        """Return the mean Bayes gap, or None if no posterior is known."""
        if not self._comparisons:
            return None
        doubled_terms = [
            fmpq(int(2 * entry.disagreement) * entry.margin_numerator, entry.margin_denominator)
            for entry in self._comparisons
            if entry.disagreement
        ]
        scale = to_rational(abs(1 - 2 * self.eta)) / (2 * len(self._comparisons))
        return to_fraction(_sum_pairwise(doubled_terms) * scale)

    def estimate_exact_gap_bits(self) -> int:
        """Return a bound on the length of the common denominator in `compute_exact_bayes_gap`."""
        denominators = {entry.margin_denominator for entry in self._comparisons if entry.disagreement}
        return sum(map(int.bit_length, denominators))

    @cached_property
    def _comparisons(self) -> list[_BayesComparison]:
        # 2q - 1 = (1 - 2η)(2p - 1)
        noise_sign = (2 * self.eta < 1) - (2 * self.eta > 1)
        comparisons = []
        for observation in self.observations:
            if observation.posterior is not None:
                numerator, denominator = observation.posterior.as_integer_ratio()
                signed_margin = noise_sign * (2 * numerator - denominator)
                optimal_label = int(signed_margin > 0) if signed_margin else None
                comparisons.append(_BayesComparison(observation, optimal_label, abs(signed_margin), denominator))
        return comparisons

    @cached_property
    def _margins(self) -> list[float]:
        """|2q - 1| for each comparison."""
        numerator, denominator = abs(1 - 2 * self.eta).as_integer_ratio()
        return [
            numerator * entry.margin_numerator / (denominator * entry.margin_denominator) for entry in self._comparisons
        ]


def group_by_position(episodes: Iterable[GradedEpisode], eta: Fraction) -> list[Statistics]:
    """Return the statistics of each position, over the episodes that are long enough to have it."""
    columns = zip_longest(*(episode.iterate_observations() for episode in episodes))
    return [Statistics([entry for entry in column if entry is not None], eta) for column in columns]


def _score_label(prediction: int | None, label: int) -> float:
    return 0.5 if prediction is None else float(prediction == label)


def _sum_pairwise(terms: list[fmpq]) -> fmpq:
    """Add in a balanced tree, which takes quasi-linear time where a running sum of fractions is quadratic."""
    while len(terms) > 1:
        terms = [sum(pair, fmpq(0)) for pair in batched(terms, 2, strict=False)]
    return terms[0] if terms else fmpq(0)
