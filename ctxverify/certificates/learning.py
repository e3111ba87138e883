"""Claims about a context and the predictors on it."""

from dataclasses import dataclass
from typing import Any

from ctxverify.certificates.certificate import Certificate, Multipliers, Serializable
from ctxverify.certificates.encoding import StoredContext, encode_context


@dataclass(frozen=True, eq=False, repr=False)
class ConsistentCertificate(Certificate):
    """The predictor classifies every example correctly."""

    claim = "consistent"
    context: StoredContext
    predictor: Serializable

    def encode_fields(self) -> dict[str, Any]:
        return {"context": encode_context(self.context), "predictor": self.predictor.to_json()}


@dataclass(frozen=True, eq=False, repr=False)
class InconsistentCertificate(Certificate):
    """The predictor misclassifies exactly the examples in `errors`."""

    claim = "inconsistent"
    context: StoredContext
    predictor: Serializable
    errors: tuple[int, ...]

    def encode_fields(self) -> dict[str, Any]:
        return {
            "context": encode_context(self.context),
            "predictor": self.predictor.to_json(),
            "errors": list(self.errors),
        }


@dataclass(frozen=True, eq=False, repr=False)
class UnrealizableCertificate(Certificate):
    """No task fits: `multipliers` is a Farkas vector of the context's program."""

    claim = "unrealizable"
    context: StoredContext
    multipliers: Multipliers

    def encode_fields(self) -> dict[str, Any]:
        return {"context": encode_context(self.context), "multipliers": self.multipliers.to_sparse_json()}


@dataclass(frozen=True, eq=False, repr=False)
class InseparableCertificate(Certificate):
    """No weights fit with the predictor's threshold and tie rule."""

    claim = "inseparable"
    context: StoredContext
    predictor: Serializable
    multipliers: Multipliers

    def encode_fields(self) -> dict[str, Any]:
        return {
            "context": encode_context(self.context),
            "predictor": self.predictor.to_json(),
            "multipliers": self.multipliers.to_sparse_json(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class L1OptimalCertificate(Certificate):
    """The predictor's weights have the least L1 `loss`, as `dual` proves."""

    claim = "l1-optimal"
    context: StoredContext
    predictor: Serializable
    errors: tuple[int, ...]
    loss: int | str
    dual: Serializable

    def encode_fields(self) -> dict[str, Any]:
        return {
            "context": encode_context(self.context),
            "predictor": self.predictor.to_json(),
            "errors": list(self.errors),
            "loss": self.loss,
            "dual": self.dual.to_json(),
        }
