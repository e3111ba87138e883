"""`learning_curve`: a learner's risk against the number of examples, over many seeded episodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import batched, islice, product
from typing import NamedTuple

import numpy as np

from ctxverify._util.paths import StrPath
from ctxverify.batch.curve_results import Curve, Point
from ctxverify.batch.hashing import compute_batch_hash
from ctxverify.batch.journal import Journal
from ctxverify.batch.learning import parse_learner_names
from ctxverify.batch.runner import ExecutionOptions, run_batch
from ctxverify.boolean.truth_tables import check_table_size
from ctxverify.bounds.arguments import as_probability
from ctxverify.bounds.classes import HypothesisClass, get_hypothesis_class
from ctxverify.bounds.confidence_interval import compute_lower_limit, compute_upper_limit
from ctxverify.bounds.rates import compute_risk_bounds
from ctxverify.contexts.episodes import MAX_EPISODES, Failure
from ctxverify.contexts.sampling import Episode, parse_noise_rate, sample_episode
from ctxverify.errors import InputError, quote_value
from ctxverify.families.halfspace import HalfspaceFamily
from ctxverify.families.registry import get_family
from ctxverify.learners.learning import learn
from ctxverify.learners.registry import get_learner
from ctxverify.linalg.rationals import parse_integer, rational_to_json, to_fraction, to_rational
from ctxverify.risk.exact_risk import exact_risk, is_exact_risk_cheap

DEFAULT_QUERY_COUNT = 2000
MAX_SIZE_COUNT = 1000
_COIN_TOSS_RISK = Fraction(1, 2)


class _Trial(NamedTuple):
    """One learner on the episode with m examples that `episode_index` seeds."""

    learner: str
    m: int
    episode_index: int


class _Measurement(NamedTuple):
    """The risk in one trial."""

    risk: Fraction
    has_predictor: bool


@dataclass(frozen=True)
class _Experiment:
    """The distribution of the episodes. Risks are measured on `query_count` fresh examples, or exact if it is None."""

    family: str
    n: int
    r: int
    eta: Fraction
    kind: str | None
    seed: int
    query_count: int | None = None

    def sample_trial(self, m: int, episode_index: int) -> Episode:
        """Return the m examples followed by the queries. They are the same for every learner."""
        example_count = m + (self.query_count or 0)
        seed = [self.seed, m, episode_index]
        return sample_episode(self.family, self.n, example_count, self.r, self.eta, kind=self.kind, seed=seed)

    def measure_risk(self, trial: _Trial) -> _Measurement:
        episode = self.sample_trial(trial.m, trial.episode_index)
        predictor = learn(episode.context[: trial.m], trial.learner).predictor
        if predictor is None:
            return _Measurement(_COIN_TOSS_RISK, has_predictor=False)
        if self.query_count:
            queries = episode.context[trial.m :]
            risk = Fraction(int((predictor.predict(queries) != queries.y).sum()), self.query_count)
        else:
            risk = exact_risk(predictor, episode.task, self.r, self.eta, family=self.family, kind=self.kind)
        return _Measurement(risk, has_predictor=True)

    def has_local_predictor(self, learner: str) -> bool:
        return get_learner(learner).uses_local_form or not isinstance(get_family(self.family), HalfspaceFamily)

    def has_cheap_exact_risk(self, learner: str) -> bool:
        is_local = self.has_local_predictor(learner)
        return is_exact_risk_cheap(self.family, self.n, self.r, self.kind, local_predictor=is_local)

    def format_title(self) -> str:
        definition = get_family(self.family)
        if not isinstance(definition, HalfspaceFamily):
            parameters = f"{self.family} {self.kind or definition.kinds[0]}, N = {self.n:,}, κ = {self.r}"
        elif definition.has_real_inputs:
            parameters = f"{self.family}, n = {self.n:,}"
        else:
            parameters = f"{self.family}, n = {self.n:,}, r = {self.r:,}"
        return f"{parameters}, η = {float(self.eta):g}"


def learning_curve(
    family: str,
    n: int,
    sizes: Iterable[int],
    r: int | None = None,
    eta: object = 0,
    *,
    kind: str | None = None,
    learner: str | Iterable[str] | None = None,
    episodes: int = 100,
    queries: int | None = None,
    delta: object = "0.05",
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    time_limit: float | None = None,
    progress: bool = False,
    resume: StrPath | None = None,
) -> Curve:
    """Measure the risk of learners against the number of examples.

    Parameters
    ----------
    family, n, r, eta, kind
        The episodes, as in `sample_episode`.
    sizes : iterable of int
        The numbers of examples m, at most 1,000 of them.
    learner : str or iterable of str, optional
        By default that of the family. Several learners get the same episodes.
    episodes : int, optional
        The number of episodes for each learner and m.
    queries : int, optional
        Measure each risk on this many fresh examples. By default it is exact where that is fast, and otherwise
        measured on 2,000.
    delta : number, optional
        The probability that the confidence band misses anywhere.
    seed : int, optional
        The same seed gives the same curve.
    jobs, scheduler, time_limit, progress, resume
        As in `learn_many`.

    Returns
    -------
    Curve

    Raises
    ------
    InputError
        If an argument is out of range, a learner does not apply, or there would be over 1,000,000 episodes.

    Examples
    --------
    >>> [point.risk for point in learning_curve("bp", 3, [100], episodes=5).points]
    [Fraction(0, 1)]
    """
    options = ExecutionOptions(jobs, scheduler, time_limit, progress)
    failure_probability = to_fraction(as_probability(delta, "delta"))
    episode_count = parse_integer(episodes, "episodes", 1)
    sorted_sizes = _parse_sizes(sizes)
    definition = sample_episode(family, n, 0, r, eta, kind=kind).query.family_definition  # validates the arguments
    learners = parse_learner_names(learner) or [definition.default_learner]
    if (trial_count := len(learners) * len(sorted_sizes) * episode_count) > MAX_EPISODES:
        raise InputError(f"this curve would take {trial_count:,} episodes, past the limit of {MAX_EPISODES:,}")
    n = parse_integer(n, "n")
    r = definition.get_default_r(n) if r is None else parse_integer(r, "r")
    classes = {name: get_hypothesis_class(name, definition.name, n, r) for name in learners}

    noise_rate = to_fraction(parse_noise_rate(eta))
    experiment = _Experiment(definition.name, n, r, noise_rate, kind, parse_integer(seed, "seed"))
    if queries is not None:
        experiment = replace(experiment, query_count=parse_integer(queries, "queries", 1))
    elif not all(map(experiment.has_cheap_exact_risk, learners)):
        experiment = replace(experiment, query_count=DEFAULT_QUERY_COUNT)
    _check_size_limits(experiment, learners, sorted_sizes[-1])

    journal = None
    if resume is not None:
        parameters = vars(experiment) | {"eta": rational_to_json(noise_rate)}
        batch_hash = compute_batch_hash(["curve", parameters, learners, sorted_sizes, episode_count])
        journal = Journal(resume, batch_hash, _encode_measurement, _decode_measurement)
    grid = list(product(learners, sorted_sizes))
    trials = [_Trial(name, m, index) for name, m in grid for index in range(episode_count)]
    results = run_batch(experiment.measure_risk, trials, options, journal)

    one_sided_delta = failure_probability / (2 * len(grid))  # a union bound over both sides of every point
    points = [
        _build_point(name, m, point_results, classes[name], noise_rate, one_sided_delta)
        for (name, m), point_results in zip(grid, batched(results, episode_count, strict=True), strict=True)
    ]
    failures = {index: result for index, result in enumerate(results) if isinstance(result, Failure)}
    return Curve(experiment.format_title(), points, failure_probability, experiment.query_count, noise_rate, failures)


def _parse_sizes(sizes: Iterable[int]) -> list[int]:
    values = list(islice(sizes, MAX_SIZE_COUNT + 1)) if isinstance(sizes, Iterable) else []
    if not 1 <= len(values) <= MAX_SIZE_COUNT:
        raise InputError(f"sizes must be a list of 1 to {MAX_SIZE_COUNT:,} integers, not {quote_value(sizes)}")
    return sorted({parse_integer(m, "m", 1) for m in values})


def _check_size_limits(experiment: _Experiment, learners: list[str], max_m: int) -> None:
    """Raise now the InputError that every episode of the largest size would raise."""
    experiment.sample_trial(max_m, episode_index=0)
    if any(map(experiment.has_local_predictor, learners)):
        check_table_size(np.full(max(max_m, experiment.query_count or 0), experiment.r))


def _build_point(
    learner: str,
    m: int,
    results: Sequence[_Measurement | Failure],
    hypothesis_class: HypothesisClass,
    eta: Fraction,
    one_sided_delta: Fraction,
) -> Point:
    measurements = [result for result in results if not isinstance(result, Failure)]
    risks = [measurement.risk for measurement in measurements]
    failure_count = len(results) - len(measurements)
    paper_bound, tightest_bound = compute_risk_bounds(learner, hypothesis_class, m, eta) or (None, None)
    return Point(
        learner=learner,
        m=m,
        risk=sum(risks, Fraction(0)) / len(risks) if risks else None,
        # The episodes that failed may be the hard ones, so each side of the band assumes their worst risk.
        low=compute_lower_limit(risks + [Fraction(0)] * failure_count, one_sided_delta),
        high=compute_upper_limit(risks + [Fraction(1)] * failure_count, one_sided_delta),
        paper_bound=paper_bound,
        tightest_bound=tightest_bound,
        episodes=len(results),
        no_predictor=sum(not measurement.has_predictor for measurement in measurements),
        failed=failure_count,
    )


def _encode_measurement(measurement: _Measurement) -> dict[str, object]:
    return {"risk": rational_to_json(measurement.risk), "has_predictor": measurement.has_predictor}


def _decode_measurement(_: int, document: dict[str, object]) -> _Measurement:
    return _Measurement(to_fraction(to_rational(document["risk"])), bool(document["has_predictor"]))
