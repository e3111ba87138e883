"""Claims about a system of equations or a linear program, which is their `context`."""

from dataclasses import dataclass
from typing import Any

from ctxverify.certificates.certificate import Certificate, Multipliers, Serializable


@dataclass(frozen=True, eq=False, repr=False)
class SolutionCertificate(Certificate):
    """A x = b."""

    claim = "solution"
    context: Serializable
    x: Serializable

    def encode_fields(self) -> dict[str, Any]:
        return {"context": self.context.to_json(), "x": self.x.to_json()}


@dataclass(frozen=True, eq=False, repr=False)
class NoSolutionCertificate(Certificate):
    """A x = b has no solution."""

    claim = "no-solution"
    context: Serializable
    multipliers: Multipliers

    def encode_fields(self) -> dict[str, Any]:
        return {"context": self.context.to_json(), "multipliers": self.multipliers.to_sparse_json()}


@dataclass(frozen=True, eq=False, repr=False)
class OptimalCertificate(Certificate):
    """`x` is feasible, and its `objective` equals the dual bound of `multipliers`."""

    claim = "lp-optimal"
    context: Serializable
    x: Serializable
    objective: int | str
    multipliers: Multipliers

    def encode_fields(self) -> dict[str, Any]:
        return {
            "context": self.context.to_json(),
            "x": self.x.to_json(),
            "objective": self.objective,
            "multipliers": self.multipliers.to_sparse_json(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class InfeasibleCertificate(Certificate):
    """No point satisfies the constraints."""

    claim = "lp-infeasible"
    context: Serializable
    multipliers: Multipliers

    def encode_fields(self) -> dict[str, Any]:
        return {"context": self.context.to_json(), "multipliers": self.multipliers.to_sparse_json()}


@dataclass(frozen=True, eq=False, repr=False)
class UnboundedCertificate(Certificate):
    """`x` is feasible, and the objective decreases without bound along `ray`."""

    claim = "lp-unbounded"
    context: Serializable
    x: Serializable
    ray: Serializable

    def encode_fields(self) -> dict[str, Any]:
        return {"context": self.context.to_json(), "x": self.x.to_json(), "ray": self.ray.to_json()}
