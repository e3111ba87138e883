"""`guarantee`: from a certificate about a context to a bound on the error for new examples."""

from typing import Any, NamedTuple

from ctxverify import checker
from ctxverify._util.garbage_collection import pause_garbage_collector
from ctxverify.bounds.arguments import ErrorCount, as_probability, parse_holdout, reject_options
from ctxverify.bounds.classes import HypothesisClass, build_halfspace_class, build_local_class
from ctxverify.bounds.selection import select_error_bound, select_network_bound
from ctxverify.bounds.statements import Guarantee
from ctxverify.certificates.encoding import decode_vector
from ctxverify.certificates.learning import ConsistentCertificate, InconsistentCertificate, L1OptimalCertificate
from ctxverify.certificates.tasks import TaskFitsCertificate
from ctxverify.errors import InputError
from ctxverify.families.registry import FAMILY_NAMES, HALFSPACE_FAMILY_NAMES, get_family, get_halfspace_family
from ctxverify.files.certificates import read_certificate
from ctxverify.linalg.rationals import parse_integer
from ctxverify.predictors.local import LocalPredictor
from ctxverify.predictors.serialization import linear_predictor_from_json
from ctxverify.predictors.task_recognition import find_sign_vector, is_local_task

_SUPPORTED_CLAIMS = tuple(
    certificate_type.claim
    for certificate_type in (ConsistentCertificate, InconsistentCertificate, L1OptimalCertificate, TaskFitsCertificate)
)


class InvalidCertificateError(InputError):
    """The checker rejects the certificate."""


class _Classification(NamedTuple):
    """A class that contains a predictor, and whether the predictor is one of finitely many tasks."""

    hypothesis_class: HypothesisClass
    is_task: bool


def guarantee(
    certificate: object, delta: object = "0.05", *, holdout: tuple[int, int] | None = None, kappa: int | None = None
) -> Guarantee:
    """Check a certificate, and bound the error of its predictor on new examples.

    Parameters
    ----------
    certificate : Certificate, dict or path
        A certificate, its JSON or its file. The claim must be "consistent", "inconsistent", "l1-optimal" or
        "task-fits".
    delta : number, optional
        The probability that the bound is false.
    holdout : (int, int), optional
        The errors and the number of examples in a test set that the predictor never saw. A network or multi-class
        predictor gets only the hold-out bound, which is vacuous without this.
    kappa : int, optional
        For a local predictor, the most bits that an input can have. By default the most in the context.

    Returns
    -------
    Guarantee
        The tightest bound that applies, the other candidates, and the reason for each bound that is withheld.

    Raises
    ------
    InputError
        If the checker rejects the certificate, it has no predictor, or an argument is out of range.

    Examples
    --------
    >>> import ctxverify as cv
    >>> episode = cv.sample_episode("bp", n=9, m=500, seed=1)
    >>> result = guarantee(cv.certify(episode.context, episode.task).certificate)
    >>> result.tightest.name, float(result.tightest.value), result.paper.vacuous
    ('Occam', 0.0204532736, False)
    """
    # Validate the arguments before the check, which can be slow.
    as_probability(delta, "delta")
    holdout_count = parse_holdout(holdout)
    with pause_garbage_collector():
        stored = read_certificate(certificate)
        verdict = checker.check(stored)
    if not verdict.valid:
        raise InvalidCertificateError(f"the certificate does not pass the checker: {verdict.message}")
    if (claim := stored["claim"]) not in _SUPPORTED_CLAIMS:
        raise InputError(f"a certificate of the claim {claim} has no predictor whose error could be bounded")

    context = stored["context"]
    errors = len(decode_vector(stored.get("errors", []), "errors"))
    m = len(decode_vector(context["y"], "y"))
    if claim == TaskFitsCertificate.claim:
        hypothesis_class = _build_family_class(context, kappa)
        is_task = hypothesis_class.task_bits is not None
    elif stored["predictor"]["family"] in FAMILY_NAMES:
        hypothesis_class, is_task = _classify_predictor(stored["predictor"], context, kappa)
    else:
        reject_options("a network predictor: it applies to local predictors", kappa=kappa)
        return select_network_bound(ErrorCount(errors, m), delta, holdout_count)
    is_agnostic = claim == L1OptimalCertificate.claim
    return select_error_bound(
        hypothesis_class, m, delta, errors=errors, is_task=is_task, is_agnostic=is_agnostic, holdout=holdout_count
    )


def _build_family_class(context: dict[str, Any], kappa: int | None) -> HypothesisClass:
    """Return the class of linear predictors that contains the tasks of the context's family."""
    if context["family"] not in HALFSPACE_FAMILY_NAMES:
        return build_local_class(context["n_bits"], _resolve_kappa(context, kappa))
    reject_options(f"family {context['family']}: it applies to local predictors", kappa=kappa)
    return build_halfspace_class(context["family"], context["n"])


def _classify_predictor(document: dict[str, Any], context: dict[str, Any], kappa: int | None) -> _Classification:
    predictor = linear_predictor_from_json(document | {"weights": decode_vector(document["weights"], "weights")})
    if isinstance(predictor, LocalPredictor):
        n_bits, kappa = context["n_bits"], _resolve_kappa(context, kappa)
        return _Classification(build_local_class(n_bits, kappa), is_local_task(predictor, n_bits, kappa))
    reject_options(f"a predictor of family {predictor.family}: it applies to local predictors", kappa=kappa)
    # An affine predictor is in the class of a conjunction context, but not in that of a bp context.
    is_native = get_halfspace_family(context["family"]).predictor_family == predictor.family
    family = context["family"] if is_native else predictor.family
    has_free_threshold = predictor.strict or predictor.threshold != predictor.bias
    is_task = get_family(predictor.family).has_hidden_bits and find_sign_vector(predictor, family) is not None
    return _Classification(build_halfspace_class(family, context["n"], has_free_threshold), is_task)


def _resolve_kappa(context: dict[str, Any], kappa: int | None) -> int:
    max_support_size = max(map(len, context["supports"]), default=0)
    return max_support_size if kappa is None else parse_integer(kappa, "for this context, kappa", max_support_size)
