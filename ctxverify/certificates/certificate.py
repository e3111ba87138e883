"""The base class of certificates. docs/certificates.md defines the format."""

import copy
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

from ctxverify import checker
from ctxverify._util.atomic_write import write_text_atomic
from ctxverify._util.garbage_collection import pause_garbage_collector
from ctxverify._util.paths import StrPath


class Serializable(Protocol):
    """An immutable context, predictor, problem or vector."""

    def to_json(self) -> Any: ...


class Multipliers(Protocol):
    """An immutable vector with one entry for each constraint, most of them 0."""

    def to_sparse_json(self) -> dict[str, int | str]: ...


class Certificate(ABC):
    """A problem, a claim about it, and a proof that `check` verifies. A result has one as `.certificate`.

    It is immutable. Its JSON holds a copy of the problem, and is built only on request.

    Attributes
    ----------
    claim : str
        What is claimed, such as "consistent" or "unrealizable".

    Examples
    --------
    >>> import ctxverify as cv
    >>> certificate = cv.solve([[2]], [1]).certificate
    >>> certificate.claim, certificate.to_json()["x"]
    ('solution', ['1/2'])
    """

    @property
    @abstractmethod
    def claim(self) -> str: ...

    @abstractmethod
    def encode_fields(self) -> dict[str, Any]:
        """Return the JSON fields of this claim."""

    def to_json(self) -> dict[str, Any]:
        """Return the certificate as new dicts and lists, in the oldest format that can hold it."""
        with pause_garbage_collector():
            document = {"claim": self.claim, **self.encode_fields()}
        is_version_1 = checker.find_version_2_feature(document) is None
        return {"format": "ctxverify/1" if is_version_1 else "ctxverify/2", **document}

    def to_text(self) -> str:
        """Return the certificate as one line of JSON."""
        return json.dumps(self.to_json(), separators=(",", ":")) + "\n"

    def save(self, path: StrPath) -> None:
        """Write the certificate to the file `path`, atomically."""
        write_text_atomic(path, self.to_text())

    def __repr__(self) -> str:
        return f"Certificate(claim={self.claim!r})"


@dataclass(frozen=True, eq=False, repr=False)
class StoredCertificate(Certificate):
    """A certificate of any claim that was read back from its JSON."""

    _document: dict[str, Any]

    @property
    def claim(self) -> str:
        return self._document["claim"]

    def encode_fields(self) -> dict[str, Any]:
        return copy.deepcopy(self._document)
