"""`learn_many`: `learn` on each context of a batch."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, cast, overload

from ctxverify._util.paths import StrPath
from ctxverify.batch.hashing import compute_batch_hash
from ctxverify.batch.runner import ExecutionOptions, parse_contexts
from ctxverify.batch.streaming import CertifiedBatch, Codec, JsonObject
from ctxverify.certificates.certificate import StoredCertificate
from ctxverify.contexts.base import Context
from ctxverify.contexts.episodes import Failure
from ctxverify.learners.fit import Fit
from ctxverify.learners.learning import learn
from ctxverify.learners.registry import require_learner
from ctxverify.linalg.rationals import rational_to_json, to_fraction, to_rational
from ctxverify.predictors.rounding import EXACT, parse_dtype
from ctxverify.predictors.serialization import linear_predictor_from_json
from ctxverify.predictors.tasks import build_task_predictor

# Identifies `learn` in the hash that output directories store.
_HASH_TAG = "summarise"


@overload
def learn_many(
    contexts: Iterable[Context | Failure],
    learner: str | None = ...,
    *,
    dtype: object = ...,
    output_directory: StrPath | None = ...,
    as_json: Literal[False] = ...,
    jobs: int = ...,
    scheduler: str | None = ...,
    time_limit: float | None = ...,
    progress: bool = ...,
    resume: StrPath | None = ...,
) -> list[Fit | Failure]: ...


@overload
def learn_many(
    contexts: Iterable[Context | Failure],
    learner: str | None = ...,
    *,
    dtype: object = ...,
    output_directory: StrPath | None = ...,
    as_json: Literal[True],
    jobs: int = ...,
    scheduler: str | None = ...,
    time_limit: float | None = ...,
    progress: bool = ...,
    resume: StrPath | None = ...,
) -> list[JsonObject]: ...


def learn_many(
    contexts: Iterable[Context | Failure],
    learner: str | None = None,
    *,
    dtype: object = None,
    output_directory: StrPath | None = None,
    as_json: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    time_limit: float | None = None,
    progress: bool = False,
    resume: StrPath | None = None,
) -> list[Fit | Failure] | list[JsonObject]:
    """Run `learn` on each context.

    Parameters
    ----------
    contexts : iterable of Context
        The batch, as from `episodes` or `read_episodes`.
    learner, dtype
        As in `learn`.
    output_directory : str or path, optional
        Save each certificate here as soon as it is found, under the rules of `save_certificates`.
    as_json : bool, optional
        Return each result's `to_json()`, with the path of its `certificate`. This keeps no certificate in memory.
    jobs : int, optional
        The number of processes, or -1 for every core.
    scheduler : str, optional
        The address of a Dask scheduler, used in place of `jobs`.
    time_limit : float, optional
        In seconds, for each episode.
    progress : bool, optional
        Show progress on standard error.
    resume : str or path, optional
        A directory that holds finished results until the run ends. A repeated call resumes from them.

    Returns
    -------
    list of Fit or Failure
        In the order of `contexts`. An episode that is invalid, or passes the time limit, gives a `Failure`.

    Raises
    ------
    InputError
        If an option is invalid, or `output_directory` belongs to another batch.
    Undecided
        If the connection to the scheduler is lost.

    Examples
    --------
    >>> import ctxverify as cv
    >>> [fit.status for fit in learn_many(cv.episodes([[[1]], [[0]], [[7]]], [[1], [0], [1]], family="bp"))]
    ['consistent', 'unrealizable', 'error']
    """
    require_learner(learner)
    episodes = parse_contexts(contexts)
    precision = parse_dtype(dtype) or EXACT
    float_precision = None if precision == EXACT else precision
    batch = CertifiedBatch[Context, Fit](
        solve=partial(learn, learner=learner, dtype=precision),
        items=episodes,
        compute_hash=partial(compute_batch_hash, [_HASH_TAG, learner], episodes, dtype=float_precision),
        options=ExecutionOptions(jobs, scheduler, time_limit, progress),
        output_directory=output_directory,
        journal_directory=resume,
    )
    if as_json:
        return batch.collect_json()
    # Only contexts have results, so a journalled index is never that of a Failure.
    codec = Codec(_encode_fit, lambda index, document: _decode_fit(cast(Context, episodes[index]), document))
    return batch.collect_results(codec)


def parse_learner_names(learners: object) -> list[str]:
    """Return the distinct names in `learners`, which is None, a learner's name, or an iterable of names."""
    names = list(learners) if isinstance(learners, Iterable) and not isinstance(learners, str) else [learners]
    for name in names:
        require_learner(name)
    return [str(name) for name in dict.fromkeys(names) if name is not None]


def _encode_fit(fit: Fit) -> JsonObject:
    """Return all fields of a fit from `learn`. A predictor that is a task of hidden bits is stored as that task."""
    document: JsonObject = {
        "status": fit.status,
        "certificate": fit.certificate.to_json(),
        "errors": fit.errors,
        "core": fit.core,
    }
    if fit.loss is not None:
        document["loss"] = rational_to_json(fit.loss)
    if fit.task is not None and all(isinstance(entry, int) for entry in fit.task):
        document["bits"] = fit.task
    elif fit.predictor is not None:
        document["predictor"] = fit.predictor.to_json()
        document["precision"] = fit.predictor.precision
        document["task"] = fit.task and list(map(rational_to_json, fit.task))
    return document


def _decode_fit(context: Context, document: JsonObject) -> Fit:
    predictor = task = None
    if "bits" in document:
        task = tuple(document["bits"])
        predictor = build_task_predictor(context, task)
    elif "predictor" in document:
        predictor = linear_predictor_from_json(document["predictor"]).replace(precision=document["precision"])
        task = document["task"] and tuple(to_fraction(to_rational(entry)) for entry in document["task"])
    return Fit(
        status=document["status"],
        certificate=StoredCertificate(document["certificate"]),
        predictor=predictor and predictor.replace(columns=context.columns),
        errors=document["errors"],
        core=document["core"],
        loss=to_fraction(to_rational(document["loss"])) if "loss" in document else None,
        task=task,
    )
