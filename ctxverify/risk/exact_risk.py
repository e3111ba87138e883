"""`exact_risk`: the probability of misclassifying a query, against a known task."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np
from flint import fmpq

from ctxverify._util.formatting import format_choices
from ctxverify.adapters.loading import load_model
from ctxverify.contexts.sampling import parse_noise_rate, sample_episode
from ctxverify.errors import InputError, quote_value
from ctxverify.families.base import Family
from ctxverify.families.registry import FAMILY_NAMES, get_family
from ctxverify.families.ternary import TernaryFamily
from ctxverify.linalg.inputs import as_vector
from ctxverify.linalg.rationals import parse_integer, to_fraction
from ctxverify.linalg.vector import Array
from ctxverify.predictors.base import Predictor
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.local import LocalPredictor
from ctxverify.risk.enumeration import compute_error_by_enumeration
from ctxverify.risk.halfspace import compute_halfspace_error, count_partial_scores
from ctxverify.risk.local import compute_local_error, estimate_local_work

# At these sizes a count takes about as long as learning does.
_MAX_CHEAP_PARTIAL_SCORES = 2**16
_MAX_CHEAP_LOCAL_WORK = 2**23
# A model must agree with its extracted predictor on a sample of inputs, which is smaller if they are long.
_MAX_CROSS_CHECK_EXAMPLES = 64
_MAX_CROSS_CHECK_ENTRIES = 2**16


def exact_risk(
    predictor: object,
    task: object,
    r: int,
    eta: object = 0,
    *,
    family: str | None = None,
    kind: str | None = None,
    positive: object = None,
    strict: bool | None = None,
) -> Fraction:
    """Compute the probability that a predictor misclassifies a query drawn as by `sample_episode`.

    Parameters
    ----------
    predictor : object
        Anything that `certify` takes. A model is evaluated in exact arithmetic, and its columns match by position.
    task : array_like
        The signs σ, or in family "local" the bits w.
    r : int
        The number of nonzeros in an input, or of bits in a support.
    eta : number, optional
        The probability that the query's label is flipped.
    family : {"bp", "ld", "local"}, optional
        The family of the task, by default the predictor's. Bare weights, affine predictors and models need it, and so
        does a local predictor against a "bp" or "ld" task.
    kind : {"tables", "clauses", "parities", "majorities"}, optional
        For "local", the functions that the inputs are drawn from. By default "tables".
    positive, strict : optional
        As in `certify`.

    Returns
    -------
    Fraction

    Raises
    ------
    InputError
        If the predictor does not apply to the task, or the count is past a limit of docs/bounds.md.

    Examples
    --------
    >>> exact_risk([1, 1, -1], [1, 1, 1], 3, family="bp")
    Fraction(1, 2)
    >>> exact_risk(HalfspacePredictor([1, 1, 1], "ld"), [1, 1, 1], 2, eta="0.1")
    Fraction(1, 10)
    """
    noise_rate = parse_noise_rate(eta)
    definition = _resolve_family(predictor, family)
    definition.validate_kind(kind)
    entries = _parse_task(task, definition)
    r = parse_integer(r, "r", 0, len(entries))
    if isinstance(predictor, list | tuple | np.ndarray) and isinstance(definition, TernaryFamily):
        predictor = HalfspacePredictor(predictor, definition.name)  # bare weights have no code to cross-check
    if not isinstance(predictor, LinearPredictor) or positive is not None or strict is not None:
        example_count = min(_MAX_CROSS_CHECK_EXAMPLES, 1 + _MAX_CROSS_CHECK_ENTRIES // max(len(entries), 1))
        inputs = sample_episode(definition.name, len(entries), example_count, r, seed=0).context
        predictor = load_model(inputs, predictor, positive, strict).predictor
    error = _compute_error(predictor, entries, r, definition, kind)
    return to_fraction(noise_rate + (1 - 2 * noise_rate) * error)


def is_exact_risk_cheap(family: str, n: int, r: int, kind: str | None, local_predictor: bool) -> bool:
    """Return whether `exact_risk` applies, and is cheap enough to run in each of many episodes."""
    definition = get_family(family)
    if definition.local_kind is None:
        return False
    if local_predictor or not isinstance(definition, TernaryFamily):
        return estimate_local_work(n, r, kind or definition.local_kind) <= _MAX_CHEAP_LOCAL_WORK
    return count_partial_scores(n, r) <= _MAX_CHEAP_PARTIAL_SCORES


def _resolve_family(predictor: object, name: object) -> Family:
    """Return the family of the task. The counting methods cover the families that have a local form."""
    if name is None and isinstance(predictor, Mapping):
        name = predictor.get("family") if "weights" in predictor else LocalPredictor.family
    elif name is None:
        name = getattr(predictor, "family", None)
    if isinstance(name, str) and name.lower() in FAMILY_NAMES and (definition := get_family(name)).local_kind:
        return definition
    supported = format_choices(tuple(choice for choice in FAMILY_NAMES if get_family(choice).local_kind))
    raise InputError(
        f"exact_risk needs a task of family {supported}, got family={quote_value(name)}. Give the task's family "
        "with family=, or for other families test on fresh examples and use holdout_bound"
    )


def _parse_task(task: object, family: Family) -> Array:
    vector, values = as_vector(task, "the task"), family.task_values or ()
    if vector.denominator != 1 or not set(vector.numerators.tolist()) <= set(values):
        choices = " or ".join(map(str, values))
        raise InputError(f"every entry of the task must be {choices}, got task={quote_value(task)}")
    return vector.numerators.astype(np.int64)


def _compute_error(predictor: Predictor, task: Array, r: int, family: Family, kind: str | None) -> fmpq:
    if isinstance(predictor, LocalPredictor):
        highest_bit = max((members[-1] for members in predictor.sets if members), default=-1)
        if highest_bit >= len(task):
            raise InputError(f"the predictor uses bit {highest_bit}, but the task has only {len(task):,} bits")
        w = (1 - task) // 2 if isinstance(family, TernaryFamily) else task
        return compute_local_error(predictor, w, r, str(kind or family.local_kind))
    if not isinstance(family, TernaryFamily):
        raise InputError(f"a local task needs a local predictor, not {quote_value(predictor)}")
    if not isinstance(predictor, HalfspacePredictor):
        return compute_error_by_enumeration(predictor, task, r, family)
    if predictor.family != family.name and not predictor.family_definition.has_real_inputs:
        raise InputError(f"the predictor is of family {predictor.family}, but the task is of family {family.name}")
    if len(predictor.vector) != len(task):
        raise InputError(f"the predictor has {len(predictor.vector):,} weights, but the task has {len(task):,} entries")
    return compute_halfspace_error(predictor, task, r, family)
