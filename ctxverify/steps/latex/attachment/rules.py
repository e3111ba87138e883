"""The rules that find the owners of one proof."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ctxverify.steps.latex.attachment import wording
from ctxverify.steps.latex.attachment.position import Position
from ctxverify.steps.latex.environments import Role
from ctxverify.steps.latex.syntax import Equation, LabelTarget, Owner, Proof, Statement, Text

#: A proof directly after one of these belongs to the result before it, if that has no proof yet.
_TRANSPARENT_KINDS = ("remark", "algorithm", "definition")


class UncertainOwnerError(Exception):
    """The rules give no owner, or conflict. The argument is the reason."""


class OwnerFinder:
    """Each `find` method returns an empty list if its rule does not apply."""

    def __init__(
        self,
        statements: Sequence[Statement],
        labels: Mapping[str, LabelTarget],
        originals: Mapping[Statement, Statement],
    ) -> None:
        self._labels = labels
        self._originals = originals
        self._statements_by_body = {statement.body: statement for statement in statements}
        self._results_by_kind: dict[str, list[Owner]] = defaultdict(list)
        self._results_by_title: dict[str, list[Owner]] = defaultdict(list)
        for statement in statements:
            if statement.role is Role.RESULT and statement not in originals:
                self._results_by_kind[statement.printed_name].append(statement)
                self._results_by_title[wording.get_words(statement.title.source)].append(statement)
        #: The results so far that have no proof other than a sketch, by printed name.
        self._unproved_by_kind: dict[str, set[Statement]] = defaultdict(set)

    def record_statement(self, statement: Statement) -> None:
        if statement.role is Role.RESULT:
            self._unproved_by_kind[statement.printed_name].add(statement)

    def record_proof(self, proof: Proof, owners: Sequence[Owner]) -> None:
        for owner in owners:
            if isinstance(owner, Statement) and not wording.is_sketch(proof.title):
                self._unproved_by_kind[owner.printed_name].discard(owner)

    def find_owners(self, proof: Proof, position: Position) -> list[Owner]:
        """Apply the rules in order of precedence. Raise `UncertainOwnerError` if none decides."""
        if proof.proved_labels:
            return [self._resolve_label(label) or label for label in proof.proved_labels]
        if owners := self.find_title_owners(proof.title) or self._find_owner_in_body(proof):
            # The proof of an equation inside another proof is part of that proof.
            return (
                position.enclosing_owners if position.enclosing_owners and isinstance(owners[0], Equation) else owners
            )
        if owners := self._find_owner_of_kind(proof.title, position):
            return owners
        if position.enclosing_owners is not None:
            return [position.unproved_result] if position.unproved_result else position.enclosing_owners
        return (
            self._find_announced_owner(position)
            or _find_preceding_statement(proof, position)
            or _find_continued_owners(proof, position)
            or self._find_only_unproved_result(position)
            or _get_heading_owner(position, "no statement without a proof precedes it in its section")
        )

    def find_title_owners(self, title: Text) -> list[Owner]:
        r"""Apply to "Proof of \ref{a}", and to "Proof of the union bound" if exactly one result has that title."""
        owners = (self._resolve_label(reference.label) for reference in wording.find_proved_references(title))
        if unique_owners := list(dict.fromkeys(owner for owner in owners if owner)):
            return unique_owners
        subject = wording.find_subject(wording.get_words(title.source))
        results = self._results_by_title.get(subject, []) if subject else []
        return results if len(results) == 1 else []

    def find_numbered_owner(self, words: str, preceding: Statement | None) -> list[Owner]:
        """Resolve "Proof of Lemma 2" to the only lemma, or to `preceding` if every earlier lemma has a proof.

        Printed numbers depend on the document class, and are not computed.
        """
        kind = wording.find_named_kind(words) or ""
        if len(self._results_by_kind[kind]) == 1:
            return self._results_by_kind[kind]
        if preceding and self._unproved_by_kind[kind] == {preceding}:
            return [preceding]
        raise UncertainOwnerError(f"its title names a {kind} by number, not by label")

    def _resolve_label(self, label: str) -> Owner | None:
        """Return what a proof of `label` proves, or None if the label is that of a section or the like."""
        if label not in self._labels:
            return label
        target = self._labels[label]
        if isinstance(target, Equation):
            target = self._statements_by_body.get(target.container, target)
        if isinstance(target, Statement):
            return self._originals.get(target, target)
        return target if isinstance(target, Equation) else None

    def _find_owner_in_body(self, proof: Proof) -> list[Owner]:
        r"""Apply to a title that is an argument or text, as in `\begin{proofof}{label}`."""
        owner = self._resolve_label(wording.find_title_in_body(proof.body) or proof.title.source)
        return [owner] if isinstance(owner, Statement) else []

    def _find_owner_of_kind(self, title: Text, position: Position) -> list[Owner]:
        """Apply to "Proof of Lemma 2", and to "Proof of the theorem" after a statement of another kind."""
        words = wording.get_words(title.source)
        kind = None if title.references else wording.find_named_kind(words)
        preceding = position.unproved_result
        if kind and wording.is_numbered_title(words) and (preceding or not position.pending_owners):
            return self.find_numbered_owner(words, preceding)
        if kind and preceding and preceding.printed_name != kind:
            return _get_heading_owner(position, f"its title names a {kind}, but it follows a {preceding.printed_name}")
        return []

    def _find_announced_owner(self, position: Position) -> list[Owner]:
        text = position.previous_block
        if not isinstance(text, Text) or not (announcement := wording.find_announcement(text)):
            return []
        if position.unproved_result and position.has_spare_proof:  # the announcement is for the later proof
            return []
        if announcement.label:
            owner = self._resolve_label(announcement.label)
            return [owner] if isinstance(owner, Statement) and owner.role is Role.RESULT else []
        preceding = position.result
        if announcement.kind and preceding and announcement.kind != preceding.printed_name:
            reason = f"the text announces a {announcement.kind}, but it follows a {preceding.printed_name}"
            return _get_heading_owner(position, reason)
        return []

    def _find_only_unproved_result(self, position: Position) -> list[Owner]:
        """Apply to the first proof under a heading such as "Proofs", if only one result so far lacks a proof."""
        if not position.is_in_proofs_section or position.result or position.sections:
            return []
        unproved_sets = self._unproved_by_kind.values()
        return [result for results in unproved_sets for result in results] if sum(map(len, unproved_sets)) == 1 else []


def _find_preceding_statement(proof: Proof, position: Position) -> list[Owner]:
    previous = position.previous_block
    non_result = previous if isinstance(previous, Statement) and previous.role is not Role.RESULT else None
    result = position.unproved_result
    if non_result and non_result.printed_name == "property":  # llncs uses it like a proposition
        return [non_result]
    if result is None:
        return [non_result] if non_result and (non_result.role is Role.CANDIDATE or not position.pending_owners) else []
    ambiguity = f"it may prove the {result.printed_name} at line {result.location.line}"
    if non_result and non_result.printed_name not in _TRANSPARENT_KINDS and not proof.children:
        raise UncertainOwnerError(f"{ambiguity} or the {non_result.printed_name} before it")
    # A result that is quoted for use in a proof has none of its own, and text leads from it to that proof.
    follows_prose = isinstance(previous, Text)
    is_quoted = r"\cite" in result.title.source
    if not position.has_spare_proof:
        if (follows_prose or is_quoted) and position.pending_owners and result not in position.pending_owners:
            raise UncertainOwnerError(f"{ambiguity} or the one in the heading")
        if follows_prose and is_quoted and position.has_skipped_result:
            raise UncertainOwnerError(f"{ambiguity}, which is cited, or an earlier one")
    return [result]


def _find_continued_owners(proof: Proof, position: Position) -> list[Owner]:
    is_continuation = wording.is_continuation_title(wording.get_words(proof.title.source)) and not proof.children
    follows_proof = isinstance(position.previous_block, Proof)
    return position.previous_owners if is_continuation and follows_proof and not position.pending_owners else []


def _get_heading_owner(position: Position, reason_if_none: str) -> list[Owner]:
    owners = position.pending_owners
    if len(owners) != 1:
        raise UncertainOwnerError("the heading above it names several statements" if owners else reason_if_none)
    return owners
