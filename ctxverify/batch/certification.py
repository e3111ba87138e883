"""`certify_many`: `certify` on each context of a batch."""

from collections.abc import Iterable
from functools import partial
from numbers import Number
from typing import Any, Literal, NamedTuple, overload

from ctxverify._util.paths import StrPath
from ctxverify.analysis.certification import Audit, certify
from ctxverify.batch.hashing import compute_batch_hash
from ctxverify.batch.runner import ExecutionOptions, parse_contexts
from ctxverify.batch.streaming import CertifiedBatch, JsonObject
from ctxverify.contexts.base import Context
from ctxverify.contexts.episodes import Failure
from ctxverify.errors import InputError
from ctxverify.learners.fit import Fit
from ctxverify.linalg.inputs import is_array_like


class _Pair(NamedTuple):
    context: Context
    predictor: object


@overload
def certify_many(
    contexts: Iterable[Context | Failure],
    predictors: Any,
    *,
    positive: object = ...,
    strict: bool | None = ...,
    output_directory: StrPath | None = ...,
    as_json: Literal[False] = ...,
    jobs: int = ...,
    scheduler: str | None = ...,
    time_limit: float | None = ...,
    progress: bool = ...,
) -> list[Audit | Failure]: ...


@overload
def certify_many(
    contexts: Iterable[Context | Failure],
    predictors: Any,
    *,
    positive: object = ...,
    strict: bool | None = ...,
    output_directory: StrPath | None = ...,
    as_json: Literal[True],
    jobs: int = ...,
    scheduler: str | None = ...,
    time_limit: float | None = ...,
    progress: bool = ...,
    resume: StrPath | None = ...,
) -> list[JsonObject]: ...


def certify_many(
    contexts: Iterable[Context | Failure],
    predictors: Any,
    *,
    positive: object = None,
    strict: bool | None = None,
    output_directory: StrPath | None = None,
    as_json: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    time_limit: float | None = None,
    progress: bool = False,
    resume: StrPath | None = None,
) -> list[Audit | Failure] | list[JsonObject]:
    """Run `certify` on each context.

    Parameters
    ----------
    contexts : iterable of Context
        The batch, as from `episodes` or `read_episodes`.
    predictors : sequence, array, tensor or model
        A predictor, `Fit` or row of weights for each context, or one predictor for them all.
    positive, strict
        As in `certify`.
    output_directory, as_json, jobs, scheduler, time_limit, progress
        As in `learn_many`.
    resume : str or path, optional
        As in `learn_many`. It needs `as_json=True`, since an `Audit` refers to a model that no journal can hold.

    Returns
    -------
    list of Audit or Failure
        In the order of `contexts`. An episode whose context or predictor is invalid gives a `Failure`.

    Raises
    ------
    InputError
        If the numbers of contexts and predictors differ, an option is invalid, or `output_directory` belongs to
        another batch.
    Undecided
        If the connection to the scheduler is lost.

    Examples
    --------
    >>> import ctxverify as cv
    >>> contexts = cv.episodes([[[1, 0], [0, 1]]] * 2, [[1, 0], [0, 0]], family="bp")
    >>> [audit.errors for audit in certify_many(contexts, [[1, -1], [1, -1]])]
    [[], [0]]
    """
    if resume is not None and not as_json:
        raise InputError("resume= needs as_json=True in certify_many: the journal cannot hold an Audit")
    episodes = parse_contexts(contexts)
    is_shared = _is_one_predictor(predictors)
    if not is_shared and len(predictors) != len(episodes):
        raise InputError(f"there are {len(episodes):,} contexts, but {len(predictors):,} predictors")
    models = [_unwrap_fit(model) for model in ([predictors] if is_shared else predictors)]
    pairs = map(_build_pair, episodes, models * len(episodes) if is_shared else models, strict=True)
    batch = CertifiedBatch[_Pair, Audit](
        solve=partial(_certify_pair, positive=positive, strict=strict),
        items=list(pairs),
        compute_hash=partial(compute_batch_hash, "certify", [*episodes, *models], positive=positive, strict=strict),
        options=ExecutionOptions(jobs, scheduler, time_limit, progress),
        output_directory=output_directory,
        journal_directory=resume,
    )
    return batch.collect_json() if as_json else batch.collect_results(codec=None)


def _is_one_predictor(predictors: Any) -> bool:
    """Return whether `predictors` is a model or one vector of weights, as opposed to a list or matrix of them."""
    if hasattr(predictors, "columns") and hasattr(predictors, "shape"):
        raise InputError("predictors cannot be a data frame; give a list of its rows")
    if hasattr(predictors, "ndim"):
        return predictors.ndim < 2
    return not is_array_like(predictors) or any(isinstance(entry, Number | str) for entry in predictors)


def _unwrap_fit(model: object) -> object:
    if not isinstance(model, Fit):
        return model
    return model.predictor or Failure("error", f"a fit with status={model.status!r} has no predictor")


def _build_pair(context: Context | Failure, predictor: object) -> _Pair | Failure:
    if isinstance(context, Failure):
        return context
    return predictor if isinstance(predictor, Failure) else _Pair(context, predictor)


def _certify_pair(pair: _Pair, positive: object, strict: bool | None) -> Audit:
    return certify(pair.context, pair.predictor, positive=positive, strict=strict)
