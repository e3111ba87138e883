"""`certify`: the exact verdict on somebody's predictor."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ctxverify.adapters.loading import load_model
from ctxverify.certificates.certificate import Certificate
from ctxverify.certificates.learning import ConsistentCertificate, InconsistentCertificate
from ctxverify.contexts.base import Context, require_context
from ctxverify.contexts.decimal_ambiguity import run_with_ambiguity_check
from ctxverify.linalg.display import BriefRepr
from ctxverify.linalg.vector import Array
from ctxverify.predictors.base import Evaluation, Predictor, Score, Scores
from ctxverify.predictors.network_evaluation import NetworkEvaluation
from ctxverify.predictors.rounding import FragilityAnalysis


@dataclass(frozen=True, repr=False)
class Audit(BriefRepr):
    """The result of `certify`. Examples are numbered from 0, and every number is exact.

    Attributes
    ----------
    status : {"consistent", "inconsistent"}
        The claim of the certificate.
    consistent : bool
        Whether the predictor labels every example correctly.
    errors : list of int
        The examples that it misclassifies.
    ties : list of int
        The examples that its tie rule decides: the score equals the threshold, or several classes have the highest.
    scores : dict
        For each of `errors`, its score as a Fraction, or for an argmax a tuple with one for each class.
    margins : tuple of Fraction
        For every example, the score of its label minus the highest other score; with a threshold, the signed distance
        from it. An error has a margin of at most 0. An entry is None if the predictor lacks that class, or has no
        other. This takes an exact forward pass of all examples, on first use.
    precision : str or None
        The floating-point format that the model computes in, or None if its weights are exact.
    fragile : list of int or None
        On every other example, the model's own arithmetic is proved to give the exact label. None if the format is not
        float16, bfloat16, float32 or float64. docs/models.md states the assumptions.
    predictor : Predictor
        The exact predictor that was extracted from the model, in the context's column order.
    certificate : Certificate
        The proof of `status` and `errors`.

    Examples
    --------
    >>> import ctxverify as cv
    >>> audit = cv.certify(cv.HalfspaceContext([[1, 0], [0, 1], [1, 1]], [1, 1, 1], family="bp"), [2, -2])
    >>> audit.errors, audit.ties, [int(margin) for margin in audit.margins]
    ([1], [2], [2, -2, 0])
    """

    consistent: bool
    errors: list[int]
    ties: list[int]
    certificate: Certificate
    predictor: Predictor = field(repr=False)
    _evaluation: Evaluation = field(repr=False)
    _labels: Array = field(repr=False, compare=False)
    _fragility: FragilityAnalysis | NetworkEvaluation = field(repr=False)

    @property
    def status(self) -> str:
        return self.certificate.claim

    @cached_property
    def scores(self) -> dict[int, Score]:
        return dict(zip(self.errors, self._error_scores.to_fractions(), strict=True))

    @cached_property
    def _error_scores(self) -> Scores:
        return self._evaluation.compute_scores(np.array(self.errors, dtype=int))

    @cached_property
    def margins(self) -> tuple[Fraction | None, ...]:
        return self._evaluation.compute_margins(self._labels)

    @property
    def precision(self) -> str | None:
        return self._fragility.precision

    @cached_property
    def fragile(self) -> list[int] | None:
        return self._fragility.find_fragile()

    def to_json(self) -> dict[str, Any]:
        """Return the result as `--json` prints it, without the predictor and the certificate.

        Returns
        -------
        dict
            With the keys status, consistent, errors, ties, precision, fragile and scores.

        Examples
        --------
        >>> import ctxverify as cv
        >>> cv.certify(cv.HalfspaceContext([[1]], [1], family="bp"), ["-1/3"]).to_json()["scores"]
        {'0': '-1/3'}
        """
        return {
            "status": self.status,
            "consistent": self.consistent,
            "errors": self.errors,
            "ties": self.ties,
            "precision": self.precision,
            "fragile": self.fragile,
            "scores": dict(zip(map(str, self.errors), self._error_scores.to_json(), strict=True)),
        }


def certify(context: Context, predictor: Any, *, positive: Any = None, strict: bool | None = None) -> Audit:
    """Decide exactly which examples a predictor misses.

    Parameters
    ----------
    context : HalfspaceContext, LocalContext or MulticlassContext
        The examples.
    predictor : object
        One of ours; bare weights (for `affine`, perhaps with the bias last); a fitted scikit-learn linear classifier,
        MLPClassifier, pipeline or search; a torch.nn.Linear or Sequential; or a linear layer's state_dict.
        docs/models.md has the details. A copy of a model is run on the context; the model itself is not changed.
    positive : object, optional
        For a binary context: the model's class that has label 1, if neither its classes nor the context say.
    strict : bool, optional
        For bare weights or a module with one output: True if a score of 0 means label 0, False if it means label 1.

    Returns
    -------
    Audit

    Raises
    ------
    InputError
        If the predictor does not apply to the context, has an unsupported step or layer, or does not predict what its
        weights say.

    Examples
    --------
    >>> import ctxverify as cv
    >>> audit = certify(cv.HalfspaceContext([[-1, -1, 1]], [1], family="bp"), [0.1, 0.2, 0.3])
    >>> audit.errors, audit.scores
    ([0], {0: Fraction(-1, 36028797018963968)})
    """

    def run(context: Context, model: Any) -> Audit:
        loaded = load_model(context, model, positive, strict)
        context, predictor, evaluation = loaded.context, loaded.predictor, loaded.evaluation
        errors, ties = evaluation.find_errors(context.y), evaluation.find_ties()
        certificate: Certificate = ConsistentCertificate(context, predictor)
        if errors:
            certificate = InconsistentCertificate(context, predictor, tuple(errors))
        return Audit(
            not errors, errors, ties, certificate, predictor, evaluation, context.y, loaded.prepare_fragility_analysis()
        )

    inputs = require_context(context), predictor
    return run_with_ambiguity_check(
        run, lambda audit: audit.status, *inputs, is_robust=lambda audit: audit._evaluation.is_robust_to_rounding()
    )
