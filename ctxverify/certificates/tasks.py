"""Claims about the tasks of a family that fit a context, and the refutations that they hold."""

from dataclasses import dataclass
from typing import Any

from ctxverify.certificates.certificate import Certificate, Multipliers, Serializable
from ctxverify.certificates.encoding import StoredContext, encode_context


@dataclass(frozen=True)
class DiscreteTask:
    """A task whose entries are signs or bits."""

    entries: tuple[int, ...]

    def to_json(self) -> list[int]:
        return list(self.entries)


@dataclass(frozen=True)
class EnumerationRefutation:
    """No assignment of the hidden bits fits the examples at these indices."""

    examples: tuple[int, ...]

    def to_json(self) -> dict[str, Any]:
        return {"method": "enumeration", "examples": list(self.examples)}


@dataclass(frozen=True)
class ClauseRefutation:
    """Each clause follows by reverse unit propagation, and together they propagate to a conflict."""

    clauses: tuple[tuple[int, ...], ...]

    def to_json(self) -> dict[str, Any]:
        return {"method": "rup", "clauses": list(map(list, self.clauses))}


@dataclass(frozen=True)
class FarkasRefutation:
    """The linear relaxation, which every fitting task would satisfy, is infeasible."""

    multipliers: Multipliers

    def to_json(self) -> dict[str, Any]:
        return {"method": "multipliers", "multipliers": self.multipliers.to_sparse_json()}


@dataclass(frozen=True, eq=False, repr=False)
class TaskFitsCertificate(Certificate):
    """The task gives every example its label."""

    claim = "task-fits"
    context: StoredContext
    task: Serializable

    def encode_fields(self) -> dict[str, Any]:
        return {"context": encode_context(self.context), "task": self.task.to_json()}


@dataclass(frozen=True, eq=False, repr=False)
class NoTaskFitsCertificate(Certificate):
    """No task gives every example its label."""

    claim = "no-task-fits"
    context: StoredContext
    refutation: Serializable

    def encode_fields(self) -> dict[str, Any]:
        return {"context": encode_context(self.context), "refutation": self.refutation.to_json()}


@dataclass(frozen=True, eq=False, repr=False)
class TaskCountCertificate(Certificate):
    """Exactly `count` tasks fit. The checker counts them again."""

    claim = "task-count"
    context: StoredContext
    count: int | str

    def encode_fields(self) -> dict[str, Any]:
        return {"context": encode_context(self.context), "count": self.count}


@dataclass(frozen=True, eq=False, repr=False)
class TaskForcedCertificate(Certificate):
    """The task fits the context and the query's label, and no task fits with the other label."""

    claim = "task-forced"
    context: StoredContext
    query: Serializable
    task: Serializable
    refutation: Serializable

    def encode_fields(self) -> dict[str, Any]:
        return {
            "context": encode_context(self.context),
            "query": self.query.to_json(),
            "task": self.task.to_json(),
            "refutation": self.refutation.to_json(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class TaskOpenCertificate(Certificate):
    """`tasks[label]` fits the context, and gives the query that label."""

    claim = "task-open"
    context: StoredContext
    query: Serializable
    tasks: tuple[Serializable, Serializable]

    def encode_fields(self) -> dict[str, Any]:
        return {
            "context": encode_context(self.context),
            "query": self.query.to_json(),
            "tasks": [task.to_json() for task in self.tasks],
        }
