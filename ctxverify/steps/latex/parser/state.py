"""The mutable state that the parsing functions share."""

from dataclasses import dataclass, field
from pathlib import Path

from ctxverify.steps import limits
from ctxverify.steps.latex.environments import FLOAT_NAME, Role
from ctxverify.steps.latex.preprocessor import Preprocessor
from ctxverify.steps.latex.syntax import Block, Equation, Paper, Proof, Statement, StepNode, Text
from ctxverify.steps.model import SourceLocation


@dataclass
class OpenEnvironment:
    name: str
    location: SourceLocation
    role: Role
    #: The parser's state when it began: the current text, the number of tokens in that, and the current step.
    outer_text: Text
    outer_token_count: int
    outer_step: StepNode | None
    #: The statement or proof that it is.
    node: Statement | Proof | None = None
    #: The latest step directly inside it.
    last_step: StepNode | None = None
    #: Its labelled equations, each with the index in `outer_text` of the token after the label.
    equations: list[tuple[Equation, int]] = field(default_factory=list)
    #: For a list in running text that has a labelled item, the target of such labels.
    labelled_list: Statement | None = None

    @property
    def is_structural(self) -> bool:
        return bool(self.node or self.last_step) or self.role is Role.PROOF


@dataclass
class OpenBrace:
    location: SourceLocation
    #: The number of open environments when it was read.
    environment_depth: int
    #: The step whose statement it encloses.
    step: StepNode | None = None


class ParserState:
    def __init__(self) -> None:
        warnings: list[str] = []
        self.input = Preprocessor(warnings, self.is_in_preamble_or_float)
        self.paper = Paper(self.input.macros, warnings)
        #: The statement that each macro of `restatable` repeats.
        self.restatable_macros: dict[str, Statement] = {}
        self.step_count = 0
        self.top_level_blocks: list[Block] = []
        #: The first entry stands for the file itself.
        self.environments: list[OpenEnvironment] = []
        self.braces: list[OpenBrace] = []
        #: The text that receives tokens, and the step that it belongs to.
        self.text = Text()
        self.step: StepNode | None = None

    def start_file(self, main_file: Path) -> None:
        self.top_level_blocks = self.paper.blocks_by_file[main_file] = []
        self.environments = []
        self.braces = []
        self.step = None
        self.start_running_text()
        self.push_environment("", SourceLocation(str(main_file), 1), Role.PLAIN)

    def get_container(self) -> Statement | Proof | None:
        """Return the innermost open statement or proof."""
        return next((environment.node for environment in reversed(self.environments) if environment.node), None)

    def is_in_running_text(self) -> bool:
        return self.text is self.top_level_blocks[-1]

    def is_in_preamble_or_float(self) -> bool:
        names = [environment.name for environment in self.environments]
        if any(map(FLOAT_NAME.fullmatch, names)):
            return True
        return len(names) == 1 and self.input.has_document_class

    def start_running_text(self) -> None:
        self.text = Text()
        self.top_level_blocks.append(self.text)

    def add_block(self, block: Block) -> None:
        container = self.get_container()
        (container.blocks if container else self.top_level_blocks).append(block)

    def add_warning(self, location: SourceLocation, message: str) -> None:
        self.paper.warnings.append(f"{location}: {message}")

    def push_environment(self, name: str, location: SourceLocation, role: Role) -> OpenEnvironment:
        if len(self.environments) > limits.MAX_NESTING:
            raise location.build_error(f"environments are nested more than {limits.MAX_NESTING} deep")
        environment = OpenEnvironment(name, location, role, self.text, len(self.text.tokens), self.step)
        self.environments.append(environment)
        return environment

    def resume_outer_text(self, environment: OpenEnvironment) -> None:
        self.step = environment.outer_step
        if self.step:
            self.text = self.step.proof
        elif container := self.get_container():
            self.text = container.body
        else:
            self.start_running_text()
