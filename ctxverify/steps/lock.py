"""The lock file: the fingerprints that the paper had when someone last compared it with its tests."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten

from ctxverify._util.atomic_write import write_text_atomic
from ctxverify._util.formatting import format_count
from ctxverify._util.paths import read_text
from ctxverify.errors import InputError, quote_value
from ctxverify.steps.limits import MAX_CHARACTERS
from ctxverify.steps.model import Document, Passage, Unit

FORMAT = "ctxverify-steps-lock/2"
LEGACY_FORMAT = "ctxverify-steps-lock/1"

#: `Unit.fingerprints`, or the `Unit.legacy_fingerprint` of a step that has not been accepted since format 1.
type LockEntry = Mapping[str, str] | str

_REMEDY = "restore it, or delete it and run `ctxverify steps accept`"
_MAX_LISTED_PASSAGES = 10
#: A line of passage hashes ends after a hash with this suffix, so that an edit changes one line of about 16 hashes.
_LINE_END_SUFFIX = "0"
_PART_NAMES = {
    "statement": "its statement",
    "proof": "its proof",
    "theorem": "its theorem",
    "enclosing step": "an enclosing step",
    "macros": "a macro",
}


@dataclass
class Lock:
    entries: dict[str, LockEntry] = field(default_factory=dict)
    #: For each main file, the hashes of its passages in source order.
    passages: dict[str, list[str]] = field(default_factory=dict)
    is_legacy: bool = False


@dataclass(frozen=True)
class Staleness:
    """The differences between a paper and its lock file."""

    #: Why each stale unit is stale, by ID.
    reasons: dict[str, str] = field(default_factory=dict)
    #: Messages about changed mathematics outside every unit.
    text_changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class AcceptedChanges:
    added: list[str]
    changed: list[str]
    removed: list[str]
    #: The entries of `Staleness.text_changes` that were accepted.
    text_changes: list[str]


def get_lock_path(document: Document) -> Path:
    return document.directory / "steps.lock"


def compute_staleness(document: Document) -> Staleness:
    """Compare the paper with its lock file. Without a lock file nothing is stale."""
    path = get_lock_path(document)
    lock = _read_lock(path)
    if lock is None:
        return Staleness()
    units = [unit for unit in document.units.values() if unit.kind == "step" or not lock.is_legacy]
    reasons = {unit.id: reason for unit in units if (reason := _describe_unit_change(unit, lock.entries.get(unit.id)))}
    if lock.is_legacy:
        warning = f"{path}: format 1 covers only the statements of steps; run `ctxverify steps accept` to migrate it"
        return Staleness(reasons, warnings=[warning])
    return Staleness(reasons, _describe_text_changes(document, lock))


def accept_changes(document: Document, only: Sequence[str] = (), *, running_text: bool = False) -> AcceptedChanges:
    """Record the current fingerprints in the lock file.

    `only` names theorems and units, and `running_text` selects the mathematics outside every unit. If neither is
    given, the whole paper is accepted.
    """
    path = get_lock_path(document)
    previous = _read_lock(path)
    lock = _migrate_lock(previous, document) if previous else Lock()
    previous_entries = dict(lock.entries)
    accepts_everything = not only and not running_text
    text_changes = []
    # One file, or a selection of units, does not show whether the other entries are still in use.
    is_complete = accepts_everything and document.path.is_dir()
    if accepts_everything or running_text:
        text_changes = _describe_text_changes(document, lock) if previous else []
        lock.passages = ({} if document.path.is_dir() else lock.passages) | _get_passage_hashes(document)
    if accepts_everything or only:
        current_entries = {unit.id: unit.fingerprints for unit in document.select_units(only)}
        lock.entries = {**({} if is_complete else lock.entries), **current_entries}
    write_text_atomic(path, _format_lock(lock))
    return AcceptedChanges(
        added=[unit_id for unit_id in lock.entries if unit_id not in previous_entries],
        changed=[unit_id for unit_id, entry in lock.entries.items() if previous_entries.get(unit_id, entry) != entry],
        removed=[unit_id for unit_id in previous_entries if unit_id not in lock.entries],
        text_changes=text_changes,
    )


def _migrate_lock(lock: Lock, document: Document) -> Lock:
    """Upgrade each entry of format 1 that matches its step. One that differs is kept, so its step stays stale."""
    entries = dict(lock.entries)
    for unit in document.units.values():
        if unit.legacy_fingerprint is not None and entries.get(unit.id) == unit.legacy_fingerprint:
            entries[unit.id] = unit.fingerprints
    return Lock(entries, _get_passage_hashes(document) if lock.is_legacy else lock.passages)


def _get_passage_hashes(document: Document) -> dict[str, list[str]]:
    return {name: [passage.fingerprint for passage in passages] for name, passages in document.passages.items()}


def _describe_unit_change(unit: Unit, entry: LockEntry | None) -> str | None:
    if entry is None:
        return "not in the lock file"
    if isinstance(entry, str):
        return None if entry == unit.legacy_fingerprint else "its text has changed"
    changed_parts = [part for part in {**unit.fingerprints, **entry} if unit.fingerprints.get(part) != entry.get(part)]
    if not changed_parts:
        return None
    names = [_PART_NAMES.get(part) or part.removeprefix("ref ") for part in changed_parts]
    return f"changed: {', '.join(names[:3])}{', ...' * (len(names) > 3)}"


def _describe_text_changes(document: Document, lock: Lock) -> list[str]:
    messages = []
    for name, passages in document.passages.items():
        if name in lock.passages:
            messages += _compare_passages(document.directory / name, passages, lock.passages[name])
        elif passages:
            messages.append(f"{document.directory / name}: the mathematics outside any unit is not in the lock file")
    if document.path.is_dir():
        messages += [
            f"{document.directory / name}: removed, with its mathematics outside any unit"
            for name, hashes in lock.passages.items()
            if hashes and name not in document.passages
        ]
    return messages


def _compare_passages(main_file: Path, passages: Sequence[Passage], accepted_hashes: list[str]) -> list[str]:
    """Describe the differences in linear time: strip the common prefix and suffix, then compare as multisets."""
    hashes = [passage.fingerprint for passage in passages]
    if hashes == accepted_hashes:
        return []
    start = _count_common_prefix(hashes, accepted_hashes)
    suffix_length = _count_common_prefix(hashes[start:][::-1], accepted_hashes[start:][::-1])
    unmatched = Counter(accepted_hashes[start : len(accepted_hashes) - suffix_length])
    new_passages = []
    for passage in passages[start : len(passages) - suffix_length]:
        if unmatched[passage.fingerprint] > 0:
            unmatched[passage.fingerprint] -= 1
        else:
            new_passages.append(passage)
    messages = [
        f"{passage.location}: changed outside any unit: {shorten(passage.text[:400], 140, placeholder=' ...')}"
        for passage in new_passages[:_MAX_LISTED_PASSAGES]
    ]
    if (unlisted_count := len(new_passages) - _MAX_LISTED_PASSAGES) > 0:
        messages.append(f"{main_file}: {format_count(unlisted_count, 'more change')} outside any unit")
    location = passages[min(start, len(passages) - 1)].location if passages else main_file
    if (removed_count := unmatched.total() - len(new_passages)) > 0:
        messages.append(f"{location}: {format_count(removed_count, 'formula')} outside any unit removed near this line")
    return messages or [f"{location}: the mathematics outside any unit was reordered"]


def _count_common_prefix(first: Sequence[str], second: Sequence[str]) -> int:
    mismatches = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(mismatches, min(len(first), len(second)))


def _format_lock(lock: Lock) -> str:
    """Serialise as JSON with one line for each unit, so that diffs are short and merges rarely conflict."""
    entry_lines = [f"    {json.dumps(unit_id)}: {json.dumps(entry)}" for unit_id, entry in lock.entries.items()]
    passages = {name: _split_into_lines(hashes) for name, hashes in lock.passages.items()}
    passages_json = json.dumps(passages, indent=2).replace("\n", "\n  ")
    entries_json = ",\n".join(entry_lines)
    return f'{{\n  "format": "{FORMAT}",\n  "steps": {{\n{entries_json}\n  }},\n  "running_text": {passages_json}\n}}\n'


def _split_into_lines(hashes: list[str]) -> list[str]:
    """Content-defined chunking: line breaks depend on the hashes, not on their positions."""
    lines: list[list[str]] = [[]]
    for passage_hash in hashes:
        lines[-1].append(passage_hash)
        if passage_hash.endswith(_LINE_END_SUFFIX):
            lines.append([])
    return [" ".join(line) for line in lines if line]


def _read_lock(path: Path) -> Lock | None:
    if not os.path.lexists(path):
        return None
    text = read_text(path, 16 * MAX_CHARACTERS)
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON ({error.msg}); {_REMEDY}") from None
    except RecursionError, ValueError:
        content = None
    match content:
        case {"format": found} if found not in (FORMAT, LEGACY_FORMAT):
            raise InputError(f"{path}: format={quote_value(found)}, expected {FORMAT!r} or {LEGACY_FORMAT!r}")
        case {"format": found, "steps": dict(entries)} if found == LEGACY_FORMAT:
            if all(isinstance(entry, str) for entry in entries.values()):
                return Lock(entries, is_legacy=True)
        case {"format": _, "steps": dict(entries), "running_text": dict(passages)}:
            if all(map(_is_entry, entries.values())) and all(map(_is_string_list, passages.values())):
                return Lock(entries, {name: " ".join(lines).split() for name, lines in passages.items()})
    raise InputError(f"{path}: not a lock file; {_REMEDY}")


def _is_entry(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, dict) and _is_string_list(list(value.values())))


def _is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(element, str) for element in value)
