"""What a learner returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from ctxverify.certificates.certificate import Certificate
from ctxverify.certificates.learning import ConsistentCertificate, UnrealizableCertificate
from ctxverify.contexts.base import Context
from ctxverify.errors import InputError
from ctxverify.linalg.display import BriefRepr
from ctxverify.linalg.rationals import rational_to_json
from ctxverify.linalg.vector import Vector
from ctxverify.predictors.linear import LinearPredictor
from ctxverify.predictors.tasks import LocalTaskPredictor


@dataclass(frozen=True, repr=False)
class Fit(BriefRepr):
    """The result of `learn` or `repair`.

    Attributes
    ----------
    status : {"consistent", "unrealizable", "inseparable", "optimal"}
        "consistent": `predictor` labels every example correctly. "unrealizable": no task of the family does.
        "inseparable", from `repair`: no weights do with the given threshold and tie rule. "optimal", from learner `l1`:
        `predictor` has the least L1 loss.
    certificate : Certificate
        The proof of the status.
    predictor : Predictor or None
        Only with learner `proper` is it sure to be one of the family's tasks.
    errors : list of int
        The examples that `predictor` misclassifies.
    core : list of int or None
        If there is no predictor: examples that contradict each other.
    loss : Fraction or None
        From learner `l1`: the least L1 loss. `errors` has at most this many entries, and every task at least.
    distance : Fraction or None
        From `repair`: the largest change to a weight or the bias.
    task : tuple or None
        From learner `proper`: σ, the hidden bits, or in `affine` the weights and then the bias.

    Examples
    --------
    >>> import ctxverify as cv
    >>> fit = cv.learn(cv.HalfspaceContext([[1, 0], [0, 1]], [1, 0], family="bp"), learner="proper")
    >>> fit.status, fit.task
    ('consistent', (1, -1))
    """

    status: Literal["consistent", "unrealizable", "inseparable", "optimal"]
    certificate: Certificate
    predictor: LinearPredictor | None = None
    errors: list[int] = field(default_factory=list)
    core: list[int] | None = None
    loss: Fraction | None = None
    distance: Fraction | None = None
    task: tuple[int | Fraction, ...] | None = None
    _build_model: Callable[[], Any] | None = field(default=None, repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        """Return the fields that are set, as `--json` prints them, without the certificate.

        The predictor of a local task is left out: the task determines it, and it can have N^κ weights.
        """
        fields: dict[str, Any] = {"status": self.status, "errors": self.errors, "core": self.core}
        for name, value in (("loss", self.loss), ("distance", self.distance)):
            if value is not None:
                fields[name] = rational_to_json(value)
        if self.task is not None:
            fields["task"] = list(map(rational_to_json, self.task))
        if self.predictor is None or isinstance(self.predictor, LocalTaskPredictor):
            return fields | {"predictor": None}
        return fields | {"predictor": self.predictor.to_json()}

    def to_model(self) -> Any:
        """Return a copy of the model that `repair` was given, with the new weights.

        Returns
        -------
        object
            A model, array, tensor or list, like the one given. A model has been run on the context, without errors.

        Raises
        ------
        InputError
            If this is not the result of a successful `repair`, or the model cannot hold the new weights.

        Examples
        --------
        >>> import ctxverify as cv
        >>> cv.repair(cv.HalfspaceContext([[1, 1]], [1], family="bp"), [1, -3]).to_model()
        [Fraction(2, 1), Fraction(-2, 1)]
        """
        if self.predictor is None:
            raise InputError(f"to_model() needs weights, but a fit with status={self.status!r} has none")
        if self._build_model is None:
            raise InputError("to_model() needs the result of repair(context, model); use fit.predictor after learn")
        return self._build_model()


def build_consistent_fit(context: Context, predictor: LinearPredictor) -> Fit:
    return Fit("consistent", ConsistentCertificate(context, predictor), predictor)


def build_unrealizable_fit(context: Context, multipliers: Vector) -> Fit:
    certificate = UnrealizableCertificate(context, multipliers)
    return Fit("unrealizable", certificate, core=multipliers.get_support().tolist())
