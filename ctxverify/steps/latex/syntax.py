"""The syntax tree of a paper. Nodes compare by identity."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ctxverify.steps.latex.environments import Role
from ctxverify.steps.latex.macros import MacroTable
from ctxverify.steps.latex.tokenizer import Token, to_source
from ctxverify.steps.model import SourceLocation


@dataclass
class Reference:
    macro: Token
    label: str
    #: The end of the text before it, which shows whether it uses its target or only mentions it.
    preceding_text: str = ""
    #: Whether the label is that of a step, which has a scope. LaTeX's own labels are global.
    is_scoped: bool = False
    #: The step that had the label at the position of the reference.
    visible_step: StepNode | None = None
    #: Whether it and the reference before it are the ends of a range.
    ends_range: bool = False
    is_starred: bool = False


@dataclass(eq=False)
class Text:
    """A sequence of tokens, with the references and labelled equations in it."""

    tokens: list[Token] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    equations: list[Equation] = field(default_factory=list)

    @cached_property
    def source(self) -> str:
        """The tokens as LaTeX. Valid only after parsing."""
        return to_source(self.tokens)


@dataclass(eq=False)
class Equation:
    label: str
    location: SourceLocation
    #: The text that contains it.
    container: Text
    #: The index in `container` of the first token of its environment.
    token_index: int = 0
    #: Its own rows, as display mathematics.
    statement: str = ""
    #: Its whole environment.
    environment: Text = field(default_factory=Text)


@dataclass(eq=False)
class Statement:
    """A theorem, definition, remark or the like."""

    location: SourceLocation
    environment: str
    role: Role
    printed_name: str
    title: Text = field(default_factory=Text)
    body: Text = field(default_factory=Text)
    label: str | None = None
    #: The statements and proofs inside it.
    blocks: list[Block] = field(default_factory=list)


@dataclass(eq=False)
class Scope:
    """A proof or a step: a node that can have steps as children."""

    location: SourceLocation
    children: list[StepNode] = field(default_factory=list)
    children_by_label: dict[str, StepNode] = field(default_factory=dict)


@dataclass(eq=False)
class Proof(Scope):
    title: Text = field(default_factory=Text)
    #: Its text outside steps and nested blocks.
    body: Text = field(default_factory=Text)
    #: The arguments of leanblueprint's \proves.
    proved_labels: list[str] = field(default_factory=list)
    #: The statements and proofs inside it.
    blocks: list[Block] = field(default_factory=list)
    #: If it has no environment: the running text under its heading, of which `body` is the concatenation.
    running_texts: list[Text] | None = None


@dataclass(eq=False, kw_only=True)
class StepNode(Scope):
    enclosing_proof: Proof
    parent: StepNode | None
    level: int
    number: int
    macro: str
    #: Its index among its siblings. `number` may be different.
    index: int
    statement: Text = field(default_factory=Text)
    proof: Text = field(default_factory=Text)

    @property
    def is_qed(self) -> bool:
        return self.macro.endswith("qedstep")

    @property
    def scope(self) -> Scope:
        return self.parent or self.enclosing_proof

    def get_ancestors(self) -> list[StepNode]:
        """Return itself, its parent, and so on."""
        steps = [self]
        while parent := steps[-1].parent:
            steps.append(parent)
        return steps

    def find_visible_step(self, label: str) -> StepNode | None:
        """Return the step with this label in the innermost scope that has one."""
        scopes = [*self.get_ancestors(), self.enclosing_proof]
        return next((scope.children_by_label[label] for scope in scopes if label in scope.children_by_label), None)


@dataclass(eq=False)
class Heading:
    location: SourceLocation
    #: As in `dialect.HEADING_LEVELS`. An emphasised "Proof." has the level of a paragraph.
    level: int
    title: Text


@dataclass(eq=False)
class Restatement:
    """A call of the macro that `restatable` defines."""

    statement: Statement


class EndOfProofMark:
    r"""A \qed or the like in running text."""


type Block = Text | Heading | Statement | Restatement | Proof | EndOfProofMark
#: What a proof proves. A string is a label that the files do not define.
type Owner = Statement | Equation | str
#: A `Proof` for a label in its text, and None for the label of a section, a figure or the like.
type LabelTarget = Statement | StepNode | Equation | Proof | None


@dataclass
class Paper:
    macros: MacroTable
    warnings: list[str]
    #: The top-level blocks of each main file.
    blocks_by_file: dict[Path, list[Block]] = field(default_factory=dict)
    #: All statements, steps and equations, in source order.
    nodes: list[Statement | StepNode | Equation] = field(default_factory=list)
    labels: dict[str, LabelTarget] = field(default_factory=dict)
    #: The warnings about proofs that reference each other in words that may be only a mention.
    possible_cycles: list[str] = field(default_factory=list)
    #: False for a fragment, which may reference labels in the rest of its paper.
    is_complete: bool = False
