"""The unit model: the steps, theorems and equations of a paper, and the dependencies between them."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, NamedTuple

from ctxverify.errors import InputError, quote_value

type UnitKind = Literal["step", "theorem", "equation"]

_WORD_OR_SYMBOL = re.compile(r"\w+|\S")


class SourceLocation(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def build_error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}")


@dataclass(frozen=True, kw_only=True)
class Unit:
    """A part of a paper that a test can claim. Its texts are LaTeX, with the paper's simple macros expanded."""

    id: str
    kind: UnitKind
    #: The name of the theorem that it belongs to. An equation outside every theorem has its own ID here.
    theorem: str
    location: SourceLocation
    statement: str
    proof: str = ""
    #: Where each proof of a theorem or an equation begins. Empty for a step.
    proof_locations: tuple[SourceLocation, ...] = ()
    #: The ID of the enclosing step.
    parent: str | None = None
    is_qed: bool = False
    #: IDs of the steps and theorems that it references, its sub-steps, and the top-level steps of `theorems_used`.
    dependencies: tuple[str, ...] = ()
    #: IDs of the labelled equations that it contains or references. They are dependencies only if a test claims them.
    equations: tuple[str, ...] = ()
    #: Names of the referenced theorems that have structured proofs.
    theorems_used: tuple[str, ...] = ()
    #: The printed number of each step that it references, by pf2 label.
    step_numbers: Mapping[str, str] = field(default_factory=dict)
    #: A hash for each input of its staleness: "statement", "proof", "theorem", "macros", and each referenced label.
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    #: The hash that lock files of format 1 hold. Only steps have one.
    legacy_fingerprint: str | None = None

    @property
    def step_path(self) -> list[str]:
        """`["1.3", "2.2"]` for `thm:regression/1.3/2.2`. Empty unless it is a step."""
        return self.id[len(self.theorem) + 1 :].split("/") if self.kind == "step" else []

    @property
    def test_prefix(self) -> str:
        return f"test_{to_identifier(self.id)}__"

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "kind": self.kind,
            "theorem": self.theorem,
            "parent": self.parent,
            "file": self.location.file,
            "line": self.location.line,
            "qed": self.is_qed,
            "statement": self.statement,
            "proof": self.proof,
            "proof_locations": [location._asdict() for location in self.proof_locations],
            "needs": list(self.dependencies),
            "equations": list(self.equations),
            "test_prefix": self.test_prefix,
        }


@dataclass(frozen=True)
class Theorem:
    """A result, which is either one unit or the steps of its structured proof."""

    name: str
    #: Such as "lemma". Empty, like `statement`, if the files contain only the proof.
    printed_name: str
    title: str
    statement: str


class Passage(NamedTuple):
    """Mathematics outside every unit: a formula or number in running text, or a whole definition, remark or proof."""

    location: SourceLocation
    text: str
    fingerprint: str


@dataclass(frozen=True)
class Document:
    path: Path
    theorems: Mapping[str, Theorem]
    #: By ID, in source order.
    units: Mapping[str, Unit]
    #: For each main file, by its path relative to `directory`, the passages in source order.
    passages: Mapping[str, Sequence[Passage]]
    warnings: list[str]
    #: Those of `warnings` that report proofs which may be circular.
    possible_cycles: list[str]

    @property
    def directory(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def select_units(self, names: Iterable[str]) -> list[Unit]:
        """Return the named theorems and units with all their descendants, or every unit if `names` is empty."""
        selected_names = set(names)
        if not selected_names:
            return list(self.units.values())
        for name in sorted(selected_names - self.theorems.keys()):
            self.get_unit(name)
        selected_units = []
        for unit in self.units.values():
            if not selected_names.isdisjoint((unit.id, unit.theorem, unit.parent)):
                selected_units.append(unit)
                selected_names.add(unit.id)
        return selected_units

    def get_display_names(self, dependency_ids: Iterable[str], dependent: Unit) -> list[str]:
        """Return the IDs, with the steps of each theorem that `dependent` uses as a whole replaced by its name."""
        units = (self.units[unit_id] for unit_id in dependency_ids)
        names = (
            unit.theorem if unit.kind == "step" and unit.theorem in dependent.theorems_used else unit.id
            for unit in units
        )
        return list(dict.fromkeys(names))

    def get_unit(self, unit_id: str) -> Unit:
        """Return the unit, or raise `InputError` with the most similar ID."""
        if unit_id not in self.units:
            similar_ids = get_close_matches(unit_id, self.units, n=1)
            hint = f"; did you mean {similar_ids[0]}?" if similar_ids else ""
            raise InputError(f"{self.path}: there is no step, theorem or equation {quote_value(unit_id, 100)}{hint}")
        return self.units[unit_id]


def to_identifier(text: str) -> str:
    """Replace each run of punctuation with one underscore."""
    return re.sub(r"[\W_]+", "_", text).strip("_")


def compute_fingerprint(*texts: str) -> str:
    """Hash the texts. White space counts only where it separates two words, so re-wrapping keeps the hash."""
    normalized = "\n".join(" ".join(_WORD_OR_SYMBOL.findall(text)) for text in texts)
    return hashlib.sha256(normalized.encode()).hexdigest()[:16]


def format_step_number(number: str) -> str:
    """Return `⟨2⟩3` for `2.3`."""
    return "⟨" + number.replace(".", "⟩")
