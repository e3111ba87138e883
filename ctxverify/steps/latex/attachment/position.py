"""The surroundings of a proof: the statements before it and the headings above it."""

from dataclasses import dataclass, field

from ctxverify.steps.latex.attachment.wording import is_sketch
from ctxverify.steps.latex.environments import Role
from ctxverify.steps.latex.syntax import Block, Heading, Owner, Proof, Statement, Text


@dataclass
class ProofSection:
    """The blocks under a heading such as "Proof of Theorem 2"."""

    heading: Heading
    owners: list[Owner]
    #: False for a plain "Proof.", which ends at the next statement.
    names_owners: bool
    #: Why it has no owner, until that is reported.
    uncertainty: str | None = None
    texts: list[Text] = field(default_factory=list)
    statements: list[Block] = field(default_factory=list)
    #: The owners of the proof environments and proof headings inside it.
    proved_owners: set[Owner] = field(default_factory=set)

    @property
    def pending_owners(self) -> list[Owner]:
        return [owner for owner in self.owners if owner not in self.proved_owners]

    def build_proof(self) -> Proof:
        """Return its running text as a proof."""
        body = Text()
        for text in self.texts:
            body.tokens += text.tokens
            body.references += text.references
            body.equations += text.equations
        heading = self.heading
        return Proof(heading.location, title=heading.title, body=body, blocks=self.statements, running_texts=self.texts)


@dataclass
class Position:
    """The state of a traversal of one list of blocks."""

    #: None at the top level. Inside a statement it is that statement, and inside a proof the owners of that proof.
    enclosing_owners: list[Owner] | None = None
    #: The open proof sections, outermost first.
    sections: list[ProofSection] = field(default_factory=list)
    #: The latest result in this section, and whether a proof other than a sketch has followed it.
    result: Statement | None = None
    has_proof: bool = False
    #: Whether an earlier result in this section had no proof when the next was stated.
    has_skipped_result: bool = False
    #: The latest block, ignoring running text without words.
    previous_block: Block | None = None
    #: The owners of the latest proof.
    previous_owners: list[Owner] = field(default_factory=list)
    #: Whether the latest section heading contains "proof".
    is_in_proofs_section: bool = False
    #: Whether a later proof in this section has no statement before it, and so can be the one that a heading names.
    has_spare_proof: bool = False

    @property
    def unproved_result(self) -> Statement | None:
        return None if self.has_proof else self.result

    @property
    def pending_owners(self) -> list[Owner]:
        """The owners that the innermost proof heading names, and that have no proof under it yet."""
        return self.sections[-1].pending_owners if self.sections else []

    def record_statement(self, statement: Statement) -> None:
        if statement.role is Role.RESULT:
            self.has_skipped_result |= self.unproved_result is not None
            self.result = statement
            self.has_proof = False

    def record_proof(self, title: Text, owners: list[Owner]) -> None:
        self.has_proof |= self.result in owners and not is_sketch(title)
        self.previous_owners = owners

    def forget_statements(self) -> None:
        self.result = None
        self.has_skipped_result = False
