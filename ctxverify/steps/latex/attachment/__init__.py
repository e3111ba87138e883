"""Determines what each proof proves. If that is uncertain, the proof is reported and attached to nothing.

This module traverses the blocks of a paper. `rules` finds the owners of one proof from its `position`, `wording`
recognises the English phrases involved, and `restatements` finds the statements that repeat another.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxverify.errors import quote_value
from ctxverify.steps.latex.attachment import wording
from ctxverify.steps.latex.attachment.position import Position, ProofSection
from ctxverify.steps.latex.attachment.restatements import are_similar, find_restatements
from ctxverify.steps.latex.attachment.rules import OwnerFinder, UncertainOwnerError
from ctxverify.steps.latex.dialect import PARAGRAPH_LEVEL
from ctxverify.steps.latex.environments import Role
from ctxverify.steps.latex.syntax import (
    Block,
    EndOfProofMark,
    Heading,
    Owner,
    Paper,
    Proof,
    Restatement,
    Statement,
    Text,
)
from ctxverify.steps.model import SourceLocation


@dataclass(frozen=True)
class Attachment:
    #: Every proof, with its owners. The list is empty if they are uncertain.
    owners: dict[Proof, list[Owner]]
    #: For each statement that repeats another, the original.
    originals: dict[Statement, Statement]

    def get_original(self, statement: Statement) -> Statement:
        return self.originals.get(statement, statement)


def attach_proofs(paper: Paper) -> Attachment:
    attacher = _Attacher(paper)
    for blocks in paper.blocks_by_file.values():
        attacher.visit_blocks(blocks, Position())
    return attacher.attachment


class _Attacher:
    def __init__(self, paper: Paper) -> None:
        self._warnings = paper.warnings
        self._labels = paper.labels
        statements = [node for node in paper.nodes if isinstance(node, Statement)]
        self._has_statements = bool(statements)
        self.attachment = Attachment({}, find_restatements(statements, paper.labels))
        self._finder = OwnerFinder(statements, paper.labels, self.attachment.originals)

    def visit_blocks(self, blocks: Sequence[Block], position: Position) -> None:
        for block, has_spare_proof in zip(blocks, _find_spare_proofs(blocks), strict=True):
            position.has_spare_proof = has_spare_proof
            match block:
                case Text():
                    if position.sections:
                        position.sections[-1].texts.append(block)
                    if not wording.has_words(block):
                        continue
                case Heading():
                    self._visit_heading(block, position)
                case EndOfProofMark():
                    self._close_sections(position, PARAGRAPH_LEVEL)
                case Restatement():
                    position.record_statement(self.attachment.get_original(block.statement))
                case Statement():
                    self._visit_statement(block, position)
                case Proof():
                    self._visit_proof(block, position)
            position.previous_block = block
        self._close_sections(position, level=-1)

    def _visit_statement(self, statement: Statement, position: Position) -> None:
        if position.sections and not position.sections[-1].names_owners:
            self._close_sections(position, PARAGRAPH_LEVEL)
        if position.sections:
            section = position.sections[-1]
            section.statements.append(statement)
            if not statement.label:  # under "Proof of X", a statement that resembles X restates it
                for owner in section.owners:
                    if isinstance(owner, Statement) and owner is not statement and are_similar(statement, owner):
                        self.attachment.originals.setdefault(statement, owner)
        original = self.attachment.get_original(statement)
        position.record_statement(original)
        if original is statement:
            self._finder.record_statement(statement)
        self.visit_blocks(statement.blocks, Position(enclosing_owners=[original]))
        position.has_proof |= any(isinstance(block, Proof) for block in statement.blocks)

    def _visit_heading(self, heading: Heading, position: Position) -> None:
        words = wording.get_words(heading.title.source)
        is_paragraph = heading.level >= PARAGRAPH_LEVEL
        if not (is_paragraph and wording.is_proof_part_heading(words)):
            self._close_sections(position, heading.level)
        if not is_paragraph:
            position.forget_statements()
            position.is_in_proofs_section = "proof" in words
        if isinstance(restated := self._labels.get(wording.find_restated_label(heading.title) or ""), Statement):
            position.record_statement(self.attachment.get_original(restated))
        if not wording.is_proof_heading(words):
            return
        try:
            if owners := self._finder.find_title_owners(heading.title):
                position.forget_statements()
                position.sections.append(ProofSection(heading, owners, names_owners=True))
            elif is_paragraph and wording.is_run_in_proof_heading(words):
                self._begin_run_in_proof(heading, words, position)
            elif wording.is_numbered_title(words):
                owners = self._finder.find_numbered_owner(words, None)
                position.sections.append(ProofSection(heading, owners, names_owners=True))
        except UncertainOwnerError as error:
            position.sections.append(ProofSection(heading, [], names_owners=not is_paragraph, uncertainty=str(error)))

    def _begin_run_in_proof(self, heading: Heading, words: str, position: Position) -> None:
        r"""Treat `\textbf{Proof.}` like the beginning of a proof environment."""
        if position.sections and words.startswith("proof of") and not wording.find_named_kind(words):
            return  # "Proof of (a)", inside the proof of a theorem
        owners = self._finder.find_owners(Proof(heading.location, title=heading.title), position)
        position.record_proof(heading.title, owners)
        position.sections.append(ProofSection(heading, owners, names_owners=False))

    def _close_sections(self, position: Position, level: int) -> None:
        """End the sections at `level` and below. The text of each proves its owners that have no other proof in it."""
        while position.sections and position.sections[-1].heading.level >= level:
            section = position.sections.pop()
            if section.uncertainty:
                self._report_unattached_proof(section.heading.location, section.uncertainty)
            proof = section.build_proof()
            # Nothing marks the end of "Proof. See Appendix A.", so the text after it stays running text.
            if not section.names_owners and wording.is_pointer(proof.body):
                continue
            if section.pending_owners and (proof.body.source or proof.blocks):
                self._record_owners(proof, section.pending_owners, position)

    def _visit_proof(self, proof: Proof, position: Position) -> None:
        section = position.sections[-1] if position.sections else None
        heading_uncertainty = None
        if section and section.heading is position.previous_block:  # the heading and the proof are reported once
            heading_uncertainty, section.uncertainty = section.uncertainty, None
        try:
            owners = self._finder.find_owners(proof, position)
        except UncertainOwnerError as error:
            owners = []
            if self._has_statements or not proof.children:  # a file of steps alone needs no theorem
                self._report_unattached_proof(proof.location, heading_uncertainty or str(error))
        position.record_proof(proof.title, owners)
        self._record_owners(proof, owners, position)
        self.visit_blocks(proof.blocks, Position(enclosing_owners=owners))

    def _record_owners(self, proof: Proof, owners: list[Owner], position: Position) -> None:
        self.attachment.owners[proof] = owners
        self._finder.record_proof(proof, owners)
        for section in position.sections:
            section.proved_owners.update(owners)
        # A structured proof is a unit whatever it proves. A prose proof is one only as part of a result.
        if proof.children or any(isinstance(block, Proof) and block.children for block in proof.blocks):
            return
        for owner in owners:
            if isinstance(owner, str):
                self._report_unattached_proof(proof.location, f"there is no label {quote_value(owner, 100)}")
            elif isinstance(owner, Statement) and owner.role is Role.CONTEXT:
                message = f"this proof belongs to the {owner.printed_name} at line {owner.location.line}"
                self._warnings.append(f"{proof.location}: {message}, which needs no test")

    def _report_unattached_proof(self, location: SourceLocation, reason: str) -> None:
        remedy = r"name its theorem, as in \begin{proof}[Proof of Theorem~\ref{label}]"
        self._warnings.append(f"{location}: this proof is attached to no theorem: {reason}; {remedy}")


def _find_spare_proofs(blocks: Sequence[Block]) -> list[bool]:
    """Return for each block whether, from there to the next section, a proof follows another proof."""
    has_spare_proof = is_proof_next = False
    flags = []
    for block in reversed(blocks):
        if isinstance(block, Heading) and block.level < PARAGRAPH_LEVEL:
            has_spare_proof = is_proof_next = False
        elif isinstance(block, Proof):
            has_spare_proof |= is_proof_next
            is_proof_next = True
        elif isinstance(block, Statement) and block.role is Role.RESULT:
            is_proof_next = False
        flags.append(has_spare_proof)
    return flags[::-1]
