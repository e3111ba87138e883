"""Selection of the tightest among the bounds that apply.

Which of them apply can depend on the examples: the predictor may turn out consistent, or to be a task. So δ is split
among all that could have applied. Giving a withheld bound's share to the others would let the data choose δ.
"""

from fractions import Fraction

from ctxverify.bounds.arguments import (
    MIN_SPLIT_DELTA_EXPONENT,
    ErrorCount,
    as_probability,
    parse_error_count,
    parse_holdout,
    reject_options,
)
from ctxverify.bounds.assumptions import (
    FITS_CONTEXT,
    HOLDOUT_ASSUMPTIONS,
    IS_TASK,
    MINIMAL_ERRORS,
    REALIZABLE,
    list_class_assumptions,
)
from ctxverify.bounds.classes import HypothesisClass, build_generic_class, get_hypothesis_class
from ctxverify.bounds.holdout import holdout_bound, is_error_bound_refuted, occam_bound, occam_sample_size
from ctxverify.bounds.paper import paper_error_bound, paper_sample_size
from ctxverify.bounds.statements import Bound, Guarantee
from ctxverify.bounds.vc import agnostic_sample_size, deviation_bound, error_bound, sample_size
from ctxverify.errors import InputError
from ctxverify.learners.registry import get_learner
from ctxverify.linalg.rationals import to_fraction

PAPER = "paper"
CONSISTENT = "consistent learner"
UNIFORM = "uniform convergence"
OCCAM = "Occam"
HOLDOUT = "hold-out"

# Withholding a bound is always safe, so a small δ does not make the hold-out test harder to fail.
_MIN_SIGNIFICANCE = Fraction(1, 20)


def tightest_bound(
    *,
    family: str | None = None,
    n: int | None = None,
    kappa: int | None = None,
    vc_dimension: int | None = None,
    learner: str | None = None,
    task: bool = False,
    eps: object = None,
    m: int | None = None,
    errors: int | None = None,
    holdout: tuple[int, int] | None = None,
    delta: object = "0.05",
) -> Guarantee:
    """Select the tightest bound for a class of predictors, as `ctxverify bounds` does without a certificate.

    Parameters
    ----------
    family, n : optional
        The family of the tasks, and the number of columns or hidden bits.
    kappa : int, optional
        For local predictors, the most bits or nonzeros in an input.
    vc_dimension : int, optional
        An upper bound on the VC dimension of the class, in place of `family` and `n`.
    learner : str, optional
        By default any consistent learner. "l1" allows noise, and "proper" implies `task` in a finite family.
    task : bool, optional
        Whether the predictor is exactly one of the family's tasks, so that Occam's bound applies.
    eps : number, optional
        Bound the number of examples that give this error.
    m : int, optional
        Bound the error that this number of examples gives.
    errors : int, optional
        The number of the `m` examples that the predictor misclassified.
    holdout : (int, int), optional
        The errors and the number of examples in a test set that the predictor never saw. It needs no class.
    delta : number, optional
        The probability that the bound is false.

    Returns
    -------
    Guarantee

    Raises
    ------
    InputError
        If an argument is out of range, missing, or has no effect together with the others.

    Examples
    --------
    >>> tightest_bound(vc_dimension=10, eps="0.1").tightest.value
    2075
    >>> result = tightest_bound(family="bp", n=21, m=2000, learner="proper")
    >>> result.tightest.name, result.tightest.delta
    ('Occam', Fraction(1, 40))
    """
    as_probability(delta, "delta")
    holdout_count = parse_holdout(holdout)
    hypothesis_class = _resolve_class(family, n, kappa, vc_dimension, learner)
    if hypothesis_class is None:
        if holdout_count is None or eps is not None:
            raise InputError("no class of predictors is given: give family and n, vc_dimension, or holdout alone")
        reason = "holdout alone: give family and n, or vc_dimension"
        reject_options(reason, m=m, errors=errors, task=task, kappa=kappa, learner=learner)
        return select_error_bound(None, 0, delta, holdout=holdout_count)

    algorithm = None if learner is None else get_learner(learner)
    is_agnostic = algorithm is not None and algorithm.is_agnostic
    is_task = task or (algorithm is not None and algorithm.is_proper and hypothesis_class.task_bits is not None)
    if is_agnostic and errors is None:
        reject_options(f"learner={learner!r}, which need not return a task", task=task)
    if eps is not None:
        reject_options("eps, which asks for the number of examples", m=m, errors=errors, holdout=holdout)
        return _select_sample_size(hypothesis_class, eps, delta, is_task, is_agnostic)
    if m is None:
        raise InputError("give eps to bound the number of examples, or m to bound the error")
    return select_error_bound(
        hypothesis_class, m, delta, errors=errors, is_task=is_task, is_agnostic=is_agnostic, holdout=holdout_count
    )


def select_error_bound(
    hypothesis_class: HypothesisClass | None,
    m: int,
    delta: object,
    *,
    errors: int | None = None,
    is_task: bool = False,
    is_agnostic: bool = False,
    holdout: ErrorCount | None = None,
) -> Guarantee:
    """Bound the error of a predictor that misclassified `errors` of its `m` training examples.

    If `errors` is None the examples have not been seen yet, and a learner that is not agnostic is taken as consistent.
    """
    total_delta = to_fraction(as_probability(delta, "delta", MIN_SPLIT_DELTA_EXPONENT))
    training = parse_error_count(errors or 0, m)
    is_observed = errors is not None
    names = _list_eligible_bounds(hypothesis_class, is_observed, is_task, is_agnostic)
    share = total_delta / max(1, len(names) + (holdout is not None))

    # By name, the bound or the reason why it does not apply.
    outcomes: dict[str, Bound | str] = {}
    if hypothesis_class is not None:
        outcomes[PAPER] = _compute_paper_bound(hypothesis_class, training, total_delta, is_agnostic)
        if CONSISTENT in names:
            outcomes[CONSISTENT] = _compute_consistent_bound(hypothesis_class, training, share)
        if UNIFORM in names:
            outcomes[UNIFORM] = _compute_uniform_bound(hypothesis_class, training, share)
        if OCCAM in names:
            outcomes[OCCAM] = _compute_occam_bound(hypothesis_class, training, share, is_task, is_observed)
    if holdout is not None:
        refutations = _find_refutations(outcomes, holdout, total_delta)
        outcomes = {HOLDOUT: _compute_holdout_bound(holdout, share)} | outcomes | refutations
    return _build_guarantee(outcomes, total_delta)


def select_network_bound(certified: ErrorCount, delta: object, holdout: ErrorCount | None) -> Guarantee:
    """Return the hold-out bound alone, for a network with the `certified` errors on the context of its certificate."""
    total_delta = to_fraction(as_probability(delta, "delta"))
    outcomes: dict[str, Bound | str] = {HOLDOUT: _compute_holdout_bound(holdout or ErrorCount(0, 0), total_delta)}
    reason = "bounds from the context need a binary linear predictor, not a network or a multi-class model"
    outcomes |= dict.fromkeys((PAPER, CONSISTENT, UNIFORM, OCCAM), reason)
    if holdout is None:
        outcomes["hold-out on the context"] = (
            "a certificate does not show that the model never saw its examples. If it never did, give "
            f"--holdout {certified.errors} {certified.trials} (holdout={tuple(certified)} in Python)"
        )
    return _build_guarantee(outcomes, total_delta)


def _resolve_class(
    family: str | None, n: int | None, kappa: int | None, vc_dimension: int | None, learner: str | None
) -> HypothesisClass | None:
    if vc_dimension is not None:
        reject_options("vc_dimension, which replaces it", family=family, n=n, kappa=kappa)
        return build_generic_class(vc_dimension)
    if family is None and n is None:
        return None
    if family is None or n is None:
        raise InputError(f"family and n must be given together, got family={family!r} and n={n!r}")
    return get_hypothesis_class(learner, family, n, kappa)


def _select_sample_size(
    hypothesis_class: HypothesisClass, eps: object, delta: object, is_task: bool, is_agnostic: bool
) -> Guarantee:
    """Bound the examples that give error, or excess error, ε. The selection precedes the data, so δ is not split."""
    total_delta = to_fraction(as_probability(delta, "delta"))
    outcomes: dict[str, Bound | str] = {}

    def add_bound(name: str, m: int, *assumptions: str) -> None:
        outcomes[name] = Bound(name, "examples", m, total_delta, list_class_assumptions(hypothesis_class) + assumptions)

    if is_agnostic:
        add_bound(PAPER, agnostic_sample_size(hypothesis_class.paper_dimension, eps, delta), MINIMAL_ERRORS)
    else:
        add_bound(PAPER, paper_sample_size(hypothesis_class.paper_dimension, eps, delta), FITS_CONTEXT, REALIZABLE)
        add_bound(CONSISTENT, sample_size(hypothesis_class.vc_dimension, eps, delta), FITS_CONTEXT, REALIZABLE)
    if is_task:
        m = occam_sample_size(_require_task_bits(hypothesis_class), eps, delta)
        add_bound(OCCAM, m, FITS_CONTEXT, REALIZABLE, IS_TASK)
    return _build_guarantee(outcomes, total_delta)


def _list_eligible_bounds(
    hypothesis_class: HypothesisClass | None, is_observed: bool, is_task: bool, is_agnostic: bool
) -> list[str]:
    """Return the bounds from the training examples that could apply, whatever those examples are."""
    if hypothesis_class is None or (is_agnostic and not is_observed):
        return []
    names = [CONSISTENT, UNIFORM] if is_observed else [CONSISTENT]
    if is_task or (is_observed and hypothesis_class.task_bits is not None):
        names.append(OCCAM)
    return names


def _compute_holdout_bound(holdout: ErrorCount, delta: Fraction) -> Bound:
    return Bound(HOLDOUT, "error", holdout_bound(holdout.errors, holdout.trials, delta), delta, HOLDOUT_ASSUMPTIONS)


def _compute_paper_bound(
    hypothesis_class: HypothesisClass, training: ErrorCount, delta: Fraction, is_agnostic: bool
) -> Bound | str:
    d, assumptions = hypothesis_class.paper_dimension, list_class_assumptions(hypothesis_class)
    if is_agnostic:
        excess_error = min(Fraction(1), 2 * deviation_bound(d, training.trials, delta))
        return Bound(PAPER, "excess error", excess_error, delta, (*assumptions, MINIMAL_ERRORS))
    if training.errors:
        return _describe_inconsistency(training)
    value = paper_error_bound(d, training.trials, delta)
    return Bound(PAPER, "error", value, delta, (*assumptions, FITS_CONTEXT, REALIZABLE))


def _compute_consistent_bound(hypothesis_class: HypothesisClass, training: ErrorCount, delta: Fraction) -> Bound | str:
    if training.errors:
        return _describe_inconsistency(training)
    value = error_bound(hypothesis_class.vc_dimension, training.trials, delta)
    assumptions = (*list_class_assumptions(hypothesis_class), FITS_CONTEXT, REALIZABLE)
    return Bound(CONSISTENT, "error", value, delta, assumptions)


def _compute_uniform_bound(hypothesis_class: HypothesisClass, training: ErrorCount, delta: Fraction) -> Bound:
    training_error = Fraction(training.errors, max(training.trials, 1))
    deviation = deviation_bound(hypothesis_class.vc_dimension, training.trials, delta)
    value = min(Fraction(1), training_error + deviation)
    return Bound(UNIFORM, "error", value, delta, list_class_assumptions(hypothesis_class))


def _compute_occam_bound(
    hypothesis_class: HypothesisClass, training: ErrorCount, delta: Fraction, is_task: bool, is_observed: bool
) -> Bound | str:
    if not is_task:
        return "the predictor is not shown to be one of the hidden tasks"
    value = occam_bound(training.errors, training.trials, _require_task_bits(hypothesis_class), delta)
    assumptions = (IS_TASK,) if is_observed else (IS_TASK, FITS_CONTEXT)
    return Bound(OCCAM, "error", value, delta, list_class_assumptions(hypothesis_class) + assumptions)


def _describe_inconsistency(training: ErrorCount) -> str:
    return f"the predictor misses {training.errors:,} of the {training.trials:,} examples"


def _require_task_bits(hypothesis_class: HypothesisClass) -> int:
    if hypothesis_class.task_bits is None:
        raise InputError(
            f"task=True needs a family with finitely many tasks, and the class is {hypothesis_class.description}"
        )
    return hypothesis_class.task_bits


def _find_refutations(outcomes: dict[str, Bound | str], holdout: ErrorCount, delta: Fraction) -> dict[str, str]:
    """Return, by name, why the `holdout` result rules out each bound in `outcomes`; empty if it does not.

    The bounds from one context share their assumptions, so if one is refuted, none is given.
    """
    bounds = [bound for bound in outcomes.values() if isinstance(bound, Bound)]
    significance = max(delta, _MIN_SIGNIFICANCE)
    reasons = {
        bound.name: f"the hold-out result, {holdout.errors:,} errors in {holdout.trials:,}, refutes it"
        for bound in bounds
        if bound.quantity == "error" and is_error_bound_refuted(Fraction(bound.value), *holdout, significance)
    }
    if not reasons:
        return {}
    shared_reason = "it shares its assumptions with a bound that the hold-out result refutes"
    return {bound.name: reasons.get(bound.name, shared_reason) for bound in bounds}


def _build_guarantee(outcomes: dict[str, Bound | str], delta: Fraction) -> Guarantee:
    """The paper's bound is at the whole of `delta`, so it is a candidate only if there is no other."""
    withheld = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
    bounds = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Bound)}
    candidates = [bound for name, bound in bounds.items() if name != PAPER] or [bounds[PAPER]]
    # Of equal bounds, such as vacuous ones, select the one with the fewest assumptions.
    tightest = min(candidates, key=lambda bound: (bound.value, len(bound.assumptions)))
    return Guarantee(tightest, bounds.get(PAPER), delta, candidates, withheld)
