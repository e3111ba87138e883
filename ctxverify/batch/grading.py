"""`grade`: judge models from their predictions alone, against the tasks that fit each prefix of an episode."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, overload

from ctxverify._util.paths import StrPath
from ctxverify.analysis.grading import EpisodeAnalysis, analyze_episode
from ctxverify.batch.grade_statistics import GradedEpisode
from ctxverify.batch.grades import DEFAULT_MODEL_NAME, GradeComparison, Grades, format_learner_name
from ctxverify.batch.hashing import compute_batch_hash
from ctxverify.batch.journal import Journal
from ctxverify.batch.learning import parse_learner_names
from ctxverify.batch.predictions import parse_predictions
from ctxverify.batch.runner import ExecutionOptions, parse_contexts, run_batch
from ctxverify.contexts.base import Context
from ctxverify.contexts.episodes import Failure
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.contexts.sampling import parse_noise_rate
from ctxverify.errors import CtxverifyError, InputError, quote_value
from ctxverify.learners.learning import learn
from ctxverify.linalg.rationals import rational_to_json, to_fraction

type _Predictions = Sequence[Sequence[int | None] | Failure]


class _Reference(NamedTuple):
    """What is computed once for an episode, whatever the models: its analysis, and each learner's predictions."""

    analysis: EpisodeAnalysis
    learner_predictions: dict[str, list[int | None] | Failure]


@overload
def grade(  # type: ignore[overload-overlap]
    contexts: Context | Iterable[Context | Failure],
    predictions: Mapping[Any, Any],
    *,
    threshold: object = ...,
    eta: object = ...,
    learners: str | Iterable[str] = ...,
    jobs: int = ...,
    scheduler: str | None = ...,
    time_limit: float | None = ...,
    progress: bool = ...,
    resume: StrPath | None = ...,
) -> GradeComparison: ...


@overload
def grade(
    contexts: Context | Iterable[Context | Failure],
    predictions: object,
    *,
    threshold: object = ...,
    eta: object = ...,
    learners: str | Iterable[str] = ...,
    jobs: int = ...,
    scheduler: str | None = ...,
    time_limit: float | None = ...,
    progress: bool = ...,
    resume: StrPath | None = ...,
) -> Grades: ...


def grade(
    contexts: Context | Iterable[Context | Failure],
    predictions: object,
    *,
    threshold: object = None,
    eta: object = 0,
    learners: str | Iterable[str] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    time_limit: float | None = None,
    progress: bool = False,
    resume: StrPath | None = None,
) -> Grades | GradeComparison:
    """Grade prediction i of each episode against the tasks that fit examples 0..i-1.

    Parameters
    ----------
    contexts : Context or iterable of Context
        One episode, or a batch as from `episodes`.
    predictions : array_like, tensor or mapping
        A row for each episode, with a label or score for each example. For several models, a mapping from names to
        such arrays; the tasks are then searched once for all.
    threshold : number or mapping, optional
        The predictions are scores, and mean 1 from this value up. A mapping gives it by model name. A threshold
        outside the range of labels or probabilities is refused for such predictions.
    eta : number, optional
        The probability that an observed label is flipped. A float means its binary value: write "0.1" for 1/10.
    learners : str or iterable of str, optional
        Learners of `learn` to run on every prefix, and grade beside the models.
    jobs, scheduler, time_limit, progress, resume
        As in `learn_many`.

    Returns
    -------
    Grades or GradeComparison
        A `GradeComparison` if `predictions` is a mapping.

    Raises
    ------
    InputError
        If a context is multi-class, a model's predictions suit no episode, a learner does not apply, or an option
        is invalid.

    Examples
    --------
    >>> import ctxverify as cv
    >>> grade(cv.HalfspaceContext([[1, 0], [-1, 0], [1, 0]], [0, 1, 0], family="bp"), [1, 1, 1]).outcomes
    [['open', 'right', 'wrong']]
    """
    options = ExecutionOptions(jobs, scheduler, time_limit, progress)
    noise_rate = to_fraction(parse_noise_rate(eta))
    learner_names = parse_learner_names(learners)
    is_single = isinstance(contexts, Context)
    episodes = parse_contexts([contexts] if is_single else contexts)
    for episode in episodes:
        if isinstance(episode, MulticlassContext):
            episode.refuse_operation("grade")
    models = _parse_models(predictions, episodes, threshold, is_single)
    _check_unique_names([*map(str, models), *map(format_learner_name, learner_names)])
    _check_learners(learner_names, episodes)

    journal = None
    if resume is not None:
        batch_hash = compute_batch_hash(["grade", rational_to_json(noise_rate), learner_names], episodes)
        journal = Journal(resume, batch_hash, _encode_reference, _decode_reference)
    compute = partial(_compute_reference, eta=noise_rate, learner_names=learner_names)
    references = run_batch(compute, episodes, options, journal, is_partial=_is_incomplete)

    def build_grades(name: str, rows: _Predictions, learner_grades: Mapping[str, Grades]) -> Grades:
        graded_episodes = list(map(_grade_episode, episodes, references, rows, strict=True))
        return Grades(graded_episodes, noise_rate, learner_grades, name)

    learner_grades = {
        name: build_grades(format_learner_name(name), _get_learner_predictions(references, name), {})
        for name in learner_names
    }
    model_grades = {name: build_grades(str(name), rows, learner_grades) for name, rows in models.items()}
    if isinstance(predictions, Mapping):
        return GradeComparison(model_grades, learner_grades)
    return model_grades[DEFAULT_MODEL_NAME]


def _parse_models(
    predictions: object, episodes: list[Context | Failure], threshold: object, is_single: bool
) -> dict[Hashable, _Predictions]:
    """Return the predicted labels by model name."""
    if not isinstance(predictions, Mapping):
        return {DEFAULT_MODEL_NAME: parse_predictions([predictions] if is_single else predictions, episodes, threshold)}
    if not predictions:
        raise InputError("predictions is an empty mapping; give at least one model")
    thresholds = threshold if isinstance(threshold, Mapping) else dict.fromkeys(predictions, threshold)
    if unknown_names := [name for name in thresholds if name not in predictions]:
        raise InputError(f"threshold has the key {quote_value(unknown_names[0])}, which names no model")
    models: dict[Hashable, _Predictions] = {}
    for name, rows in predictions.items():
        try:
            models[name] = parse_predictions([rows] if is_single else rows, episodes, thresholds.get(name))
        except InputError as error:
            raise InputError(f"model {quote_value(name, 80)}: {error}") from None
    return models


def _check_unique_names(names: list[str]) -> None:
    if repeated_names := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two models or learners have the name {quote_value(repeated_names[0])}")


def _check_learners(learner_names: list[str], episodes: list[Context | Failure]) -> None:
    """Raise InputError before any work if a learner does not apply to the first example of the batch."""
    if (context := next((episode for episode in episodes if isinstance(episode, Context)), None)) is not None:
        for name in learner_names:
            try:
                learn(context[:1], name)
            except InputError as error:
                raise InputError(f"learner {name} does not apply to these episodes: {error}") from None


def _compute_reference(context: Context, eta: Fraction, learner_names: list[str]) -> _Reference:
    # The learners run first, since a hard search uses all the time that is left.
    learner_predictions = {name: _predict_from_prefixes(context, name) for name in learner_names}
    return _Reference(analyze_episode(context, eta), learner_predictions)


def _predict_from_prefixes(context: Context, learner: str) -> list[int | None] | Failure:
    """Return the learner's label for example i, given examples 0..i-1, or None where it has no predictor.

    If the learner fails, that does not affect the models or the other learners.
    """
    predictions: list[int | None] = [None] * context.m
    for position in range(context.m):
        try:
            predictor = learn(context[:position], learner).predictor
            if predictor is None:  # every longer prefix is unrealizable too
                break
            predictions[position] = int(predictor.predict(context[position])[0])
        except CtxverifyError as error:
            return replace(Failure.from_error(error), message=f"position {position}: {error}")
    return predictions


def _is_incomplete(reference: _Reference) -> bool:
    has_failure = any(isinstance(row, Failure) for row in reference.learner_predictions.values())
    return has_failure or "undecided" in reference.analysis.statuses


def _get_learner_predictions(references: list[_Reference | Failure], learner: str) -> _Predictions:
    return [entry if isinstance(entry, Failure) else entry.learner_predictions[learner] for entry in references]


def _grade_episode(
    context: Context | Failure, reference: _Reference | Failure, predictions: Sequence[int | None] | Failure
) -> GradedEpisode | Failure:
    if isinstance(context, Failure):
        return context
    if isinstance(predictions, Failure):
        return predictions
    if isinstance(reference, Failure):
        return reference
    return GradedEpisode(context.y.tolist(), predictions, reference.analysis)


def _encode_reference(reference: _Reference) -> dict[str, Any]:
    analysis = reference.analysis
    # In hexadecimal, since Python converts long integers to decimal slowly, and refuses past 4,300 digits.
    posteriors = [f"{p.numerator:x}/{p.denominator:x}" for p in analysis.posteriors or ()]
    return {
        "statuses": analysis.statuses,
        "forced_labels": analysis.forced_labels,
        "is_realizable": analysis.is_realizable,
        "posteriors": None if analysis.posteriors is None else posteriors,
        "learner_predictions": reference.learner_predictions,
    }


def _decode_reference(_: int, document: dict[str, Any]) -> _Reference:
    posteriors = document["posteriors"] and [
        Fraction(*(int(part, 16) for part in text.split("/"))) for text in document["posteriors"]
    ]
    analysis = EpisodeAnalysis(document["statuses"], document["forced_labels"], document["is_realizable"], posteriors)
    return _Reference(analysis, document["learner_predictions"])
