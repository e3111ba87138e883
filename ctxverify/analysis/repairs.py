"""`repair`: a consistent predictor close to a given one, in the given one's number format."""

import dataclasses
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, NoReturn

from ctxverify._util import deadline
from ctxverify.adapters.loading import LoadedModel, export_model, load_model
from ctxverify.adapters.network_loading import LoadedNetwork
from ctxverify.analysis.head_repair import HeadRepair, is_robustly_consistent, load_head, repair_head
from ctxverify.certificates.learning import InseparableCertificate
from ctxverify.contexts.base import Context, require_context
from ctxverify.contexts.decimal_ambiguity import run_with_ambiguity_check
from ctxverify.contexts.halfspace import HalfspaceContext
from ctxverify.contexts.multiclass import MulticlassContext
from ctxverify.errors import InputError
from ctxverify.learners.fit import Fit, build_consistent_fit, build_unrealizable_fit
from ctxverify.learners.float_weights import FloatWeightSearch
from ctxverify.learners.learning import learn
from ctxverify.learners.perturbation import PerturbationProblem, compute_max_norm
from ctxverify.linalg.product import multiply_vector
from ctxverify.linalg.rationals import to_fraction
from ctxverify.linalg.vector import Vector
from ctxverify.lp.problem import FeasibilityResult
from ctxverify.predictors.halfspace import HalfspacePredictor
from ctxverify.predictors.layers import Rectifier
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.rounding import EXACT, FORMATS, get_parameters, parse_dtype


def repair(
    context: Context,
    predictor: Any,
    *,
    dtype: object = None,
    positive: Any = None,
    strict: bool | None = None,
    time_limit: float | None = None,
) -> Fit:
    """Move the weights (and in `affine` the bias) until the predictor is consistent, or prove that none would be.

    Parameters
    ----------
    context : HalfspaceContext or LocalContext
        The examples.
    predictor : object
        A binary linear model that `certify` takes. It is not changed. Of a pipeline, the last step is repaired; with
        dtype="exact", the halfspace that the whole pipeline computes on the raw inputs.
    dtype : str or dtype, optional
        The format of the new weights; by default that of the given ones. With "float16", "bfloat16", "float32" or
        "float64" they leave no example fragile. With "exact" they are rationals, and `distance`, in the max norm, is at
        most 1 + 2^-20 times the infimum, or 2^-60 if that is 0.
    positive, strict : optional
        As in `certify`.
    time_limit : float, optional
        In seconds.

    Returns
    -------
    Fit
        With the status "consistent", "unrealizable" if no task of the family fits, or "inseparable" if no weights fit
        with this threshold and tie rule.

    Raises
    ------
    InputError
        As in `certify`; if the model has a ReLU or the context is multi-class; or if a repair needs a bias, a pruned
        weight or an input that the model does not have.
    Undecided
        If the time limit passes, or an exact repair exists but none was found in `dtype`.

    Examples
    --------
    >>> import ctxverify as cv
    >>> repair(cv.HalfspaceContext([[1, 1]], [1], family="bp"), [1, -2]).predictor
    HalfspacePredictor(family='bp', weights=[3/2, -3/2], threshold=0)
    """
    requested = parse_dtype(dtype)

    def diagnose_model(context: Context, model: Any) -> _Diagnosis:
        if isinstance(context, MulticlassContext):
            context.refuse_operation("repair")
        loaded = load_model(context, model, positive, strict)
        if isinstance(loaded, LoadedNetwork):
            return _diagnose_pipeline(loaded, requested)
        return _diagnose(loaded, keep_zeros=requested != EXACT)

    with deadline.time_limit(time_limit):
        diagnosis = run_with_ambiguity_check(
            diagnose_model, lambda found: found.verdict, require_context(context), predictor
        )
        if diagnosis.feasibility.point is None:
            return _explain_infeasibility(diagnosis)
        loaded = diagnosis.loaded
        precision = None if requested == EXACT else requested or loaded.adapter.precision
        if not (precision is None or precision in FORMATS):
            raise InputError(f"the weights are {precision}; choose dtype= from {', '.join(FORMATS)} or {EXACT}")
        if diagnosis.pipeline and precision:
            return _repair_pipeline(diagnosis.pipeline, diagnosis, diagnosis.feasibility.point, precision)
        repaired = _find_repair(diagnosis, diagnosis.feasibility.point, precision)
    build_model = partial(export_model, loaded, repaired, precision)
    return dataclasses.replace(
        build_consistent_fit(loaded.context, repaired),
        distance=_compute_distance(loaded, repaired),
        _build_model=_refuse_folded_export if diagnosis.pipeline else build_model,
    )


@dataclass(frozen=True)
class _Diagnosis:
    """Whether a model needs a repair and has one. `feasibility` holds a consistent point or a Farkas vector.

    If the user gave a `pipeline`, `loaded` is its head, or the exact halfspace that it folds to.
    """

    loaded: LoadedModel
    problem: PerturbationProblem
    feasibility: FeasibilityResult
    verdict: str
    pipeline: LoadedNetwork | None = None


def _diagnose(loaded: LoadedModel, keep_zeros: bool) -> _Diagnosis:
    problem = PerturbationProblem(loaded.context, loaded.predictor, loaded.adapter.is_frozen if keep_zeros else None)
    if not loaded.rule.find_errors(loaded.context.y):
        return _Diagnosis(loaded, problem, FeasibilityResult(problem.start), "consistent")
    feasibility = problem.find_feasible_point(problem.is_strict)
    if feasibility.point is not None:
        return _Diagnosis(loaded, problem, feasibility, "in need of repair")
    if not keep_zeros or loaded.adapter.is_frozen is None:
        return _Diagnosis(loaded, problem, feasibility, "beyond repair")
    unconstrained = _diagnose(loaded, keep_zeros=False)
    if unconstrained.feasibility.point is None:
        return unconstrained
    raise InputError(
        f"no weights of this {loaded.adapter.name} fit the context, because it has no bias or has pruned weights. A "
        'halfspace does fit: add the bias or remove the pruning, or use dtype="exact", which moves every parameter'
    )


def _diagnose_pipeline(pipeline: LoadedNetwork, requested: str | None) -> _Diagnosis:
    name = pipeline.adapter.name
    if not isinstance(pipeline.predictor, HalfspacePredictor):
        is_linear = not any(isinstance(layer, Rectifier) for layer in pipeline.predictor.layers)
        reason = "scales too many columns to be folded into one" if is_linear else "has a ReLU or clips its inputs"
        raise InputError(
            f"repair moves the weights of a halfspace, but this {name} {reason}. Repair its last layer, with that "
            "layer's inputs as the context"
        )
    has_float_weights = requested != EXACT and pipeline.own_evaluation.precision is not None
    if has_float_weights:
        diagnosis = _diagnose(load_head(pipeline), keep_zeros=True)
        if diagnosis.feasibility.point is not None:
            return dataclasses.replace(diagnosis, pipeline=pipeline)
    # The head's inputs are rounded, so only the raw inputs can prove that nothing fits.
    folded = load_model(pipeline.context, pipeline.predictor)
    assert isinstance(folded, LoadedModel), "a HalfspacePredictor is linear"
    diagnosis = _diagnose(folded, keep_zeros=False)
    if has_float_weights and diagnosis.feasibility.point is not None:
        raise InputError(
            f"no weights of the last step of this {name} fit the transformed inputs, although a halfspace fits the raw "
            'ones. Keep more components in the earlier steps, or use dtype="exact" for that halfspace'
        )
    return dataclasses.replace(diagnosis, pipeline=pipeline if requested == EXACT else None)


def _repair_pipeline(pipeline: LoadedNetwork, diagnosis: _Diagnosis, feasible_point: Vector, precision: str) -> Fit:
    head = diagnosis.loaded
    if precision == head.adapter.precision and is_robustly_consistent(pipeline):
        assert isinstance(pipeline.predictor, HalfspacePredictor), "the diagnosis refuses any other"
        result = HeadRepair(pipeline.adapter.model, pipeline.predictor, head.predictor)
    else:
        result = repair_head(pipeline, head, diagnosis.problem, feasible_point, precision)
    return dataclasses.replace(
        build_consistent_fit(pipeline.context, result.predictor),
        distance=_compute_distance(head, result.head),
        _build_model=partial(pipeline.adapter.copy_model, result.model),
    )


def _refuse_folded_export() -> NoReturn:
    raise InputError('the model cannot hold these exact weights; use fit.predictor, or repair without dtype="exact"')


def _compute_distance(loaded: LoadedModel, repaired: LinearPredictor) -> Fraction:
    change = get_parameters(repaired.evaluate(loaded.context)) - get_parameters(loaded.rule)
    return to_fraction(compute_max_norm(change))


def _find_repair(diagnosis: _Diagnosis, feasible_point: Vector, precision: str | None) -> LinearPredictor:
    """Return the repaired predictor, with weights in `precision`, or rational ones if that is None."""
    problem, adapter = diagnosis.problem, diagnosis.loaded.adapter
    if precision is None:
        if diagnosis.verdict == "consistent":
            return problem.predictor
        change = problem.compute_change(problem.find_exact_repair(feasible_point))
        repaired = problem.predictor.add_weight_delta(problem.context, change[:-1], change.get_entry(-1))
        return repaired.replace(columns=problem.predictor.columns)
    arithmetic = adapter.get_arithmetic(precision)
    repaired = FloatWeightSearch(problem, arithmetic, feasible_point).find_nearest()
    return repaired.replace(has_wide_accumulator=arithmetic.has_wide_accumulator)


def _explain_infeasibility(diagnosis: _Diagnosis) -> Fit:
    """Return "unrealizable" if that can be proved of the family, and otherwise "inseparable"."""
    context, multipliers = diagnosis.loaded.context, diagnosis.feasibility.farkas_vector
    if isinstance(context, HalfspaceContext) and _refutes_family(context, multipliers):
        return build_unrealizable_fit(context, multipliers)
    if (fit := learn(context)).status == "unrealizable":
        return fit
    certificate = InseparableCertificate(context, diagnosis.loaded.predictor, multipliers)
    return Fit("inseparable", certificate, core=multipliers.get_support().tolist())


def _refutes_family(context: HalfspaceContext, multipliers: Vector) -> bool:
    """Return whether the multipliers are a Farkas vector of learner lp's program too, which saves solving it."""
    if not context.family_definition.has_relaxation:
        return False
    matrix, rhs = context.build_inequalities()
    rows = multipliers.get_support()
    combination = multiply_vector(matrix.take(rows).transposed, multipliers[rows])
    return not combination.numerators.any() and multipliers.dot(Vector.from_array(rhs)) > 0
