"""Gives each result, step and equation its ID, and records which of them each text belongs to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ctxverify.errors import quote_value
from ctxverify.steps.latex.attachment import Attachment
from ctxverify.steps.latex.environments import Role
from ctxverify.steps.latex.syntax import Equation, Owner, Paper, Proof, Statement, StepNode, Text
from ctxverify.steps.model import compute_fingerprint, to_identifier

_MAX_TITLE_LENGTH_IN_ID = 40
_HASH_LENGTH_IN_ID = 6


@dataclass(eq=False)
class Result:
    """A theorem with its proofs. It is one unit, unless a proof has steps."""

    #: None for a structured proof whose theorem is unknown or is in another file.
    statement: Statement | None
    name: str = ""
    proofs: list[Proof] = field(default_factory=list)
    restatements: list[Statement] = field(default_factory=list)
    top_level_steps: list[StepNode] = field(default_factory=list)
    #: The result in whose statement or proof environment it is stated.
    enclosing_result: Result | None = None

    def get_texts(self) -> list[Text]:
        """Return its statement, restatements and proofs, without the steps."""
        statements = [self.statement, *self.restatements] if self.statement else []
        return [statement.body for statement in statements] + [proof.body for proof in self.proofs]


class SymbolTable:
    def __init__(self, paper: Paper, attachment: Attachment) -> None:
        self.paper = paper
        self.attachment = attachment
        self.results_by_statement: dict[Statement, Result] = {}
        #: For a proof of several results, the first.
        self.results_by_proof: dict[Proof, Result] = {}
        self.results: list[Result] = []
        self.step_ids: dict[StepNode, str] = {}
        self.equation_ids: dict[Equation, str] = {}
        self.equation_proofs: dict[Equation, list[Proof]] = defaultdict(list)
        #: The step or result that each text is part of.
        self.text_owners: dict[Text, StepNode | Result] = {}
        self._steps = [node for node in paper.nodes if isinstance(node, StepNode) and node.macro != r"\nostep"]
        self._create_results()
        self._name_results()
        self.results_by_name = {result.name: result for result in self.results}
        self._name_steps()
        self._name_equations()

    def get_result(self, statement: Statement) -> Result | None:
        return self.results_by_statement.get(self.attachment.get_original(statement))

    def _create_results(self) -> None:
        structured_proofs = {step.enclosing_proof for step in self._steps}
        proved: set[Owner] = set()
        for proof, owners in self.attachment.owners.items():
            for owner in owners:
                if proof in structured_proofs or (isinstance(owner, Statement) and owner.role is Role.CANDIDATE):
                    proved.add(owner)
        for node in self.paper.nodes:
            if not isinstance(node, Statement) or node in self.attachment.originals:
                continue
            if node.role is Role.RESULT or node in proved:
                self.results_by_statement[node] = self._add_result(Result(node))
        for restatement, original in self.attachment.originals.items():
            if result := self.results_by_statement.get(original):
                result.restatements.append(restatement)
        unstated_results: dict[str, Result] = {}
        for proof, owners in self.attachment.owners.items():
            results = [self.results_by_statement[owner] for owner in owners if owner in self.results_by_statement]
            if proof in structured_proofs and not results:
                name = _get_label(owners[0]) if owners else ""
                results = [unstated_results.get(name) or self._add_result(Result(None, name))]
                if name:
                    unstated_results[name] = results[0]
            for result in results:
                result.proofs.append(proof)
                self.results_by_proof.setdefault(proof, result)
            for owner in owners:
                if isinstance(owner, Equation):
                    self.equation_proofs[owner].append(proof)
        for result in self.results:
            self._register_texts(result)

    def _add_result(self, result: Result) -> Result:
        self.results.append(result)
        return result

    def _register_texts(self, result: Result) -> None:
        running_texts = [text for proof in result.proofs for text in proof.running_texts or ()]
        for text in result.get_texts() + running_texts:
            self.text_owners.setdefault(text, result)
        environments = [proof for proof in result.proofs if proof.running_texts is None]
        for container in filter(None, (result.statement, *environments)):
            for block in container.blocks:
                if isinstance(block, Statement) and (nested := self.results_by_statement.get(block)):
                    nested.enclosing_result = result if nested is not result else None

    def _name_results(self) -> None:
        """Name each result by its label, or else by its content. Its position is never used to tell results apart."""
        for result in self.results:
            if (statement := result.statement) and statement.label:
                if self.paper.labels[statement.label] is statement:
                    result.name = statement.label
                else:
                    message = f"the label {quote_value(statement.label, 100)} is defined more than once"
                    self.paper.warnings.append(f"{statement.location}: {message}")
        reserved_names = self.paper.labels.keys() | {result.name for result in self.results}
        candidates = {result: self._get_candidate_names(result) for result in self.results if not result.name}
        name_counts = Counter(name for names in candidates.values() for name in set(names))
        duplicate_counts = Counter[str]()
        for result, names in candidates.items():
            unique_names = (name for name in names if name_counts[name] == 1 and name not in reserved_names)
            result.name = next(unique_names, "")
            if not result.name:  # its title, statement and proof equal those of another, so their order is immaterial
                duplicate_counts[names[-1]] += 1
                result.name = f"{names[-1]}-{duplicate_counts[names[-1]]}"

    def _get_candidate_names(self, result: Result) -> list[str]:
        """Return names of increasing specificity: from the title, then the statement too, then the proof too."""
        steps = _walk_steps(step for proof in result.proofs for step in proof.children)
        proof_texts = [proof.body for proof in result.proofs] + [t for s in steps for t in (s.statement, s.proof)]
        proof_hash = _hash_for_id(*(text.source for text in proof_texts))
        if not (statement := result.statement):
            name = f"proof:{Path(result.proofs[0].location.file).stem}"
            return [name, f"{name}-{proof_hash}"]
        statement_hash = _hash_for_id(statement.body.source)
        title = to_identifier(statement.title.source).lower().replace("_", "-")[:_MAX_TITLE_LENGTH_IN_ID]
        if statement.label:
            names = [f"{statement.label}-{statement_hash}"]
        elif title:
            names = [f"{statement.environment}:{title}", f"{statement.environment}:{title}-{statement_hash}"]
        else:
            names = [f"{statement.environment}:{statement_hash}"]
        return [*names, f"{names[-1]}-{proof_hash}"]

    def _name_steps(self) -> None:
        steps_by_id: dict[str, StepNode] = {}
        for step in self._steps:
            result = self.results_by_proof[step.enclosing_proof]
            numbers = (f"{ancestor.level}.{ancestor.number}" for ancestor in reversed(step.get_ancestors()))
            step_id = "/".join([result.name, *numbers])
            if other := steps_by_id.get(step_id):
                raise step.location.build_error(f"duplicate step ID {step_id}, first used at {other.location}")
            steps_by_id[step_id] = step
            self.step_ids[step] = step_id
            self.text_owners[step.statement] = self.text_owners[step.proof] = step
            if step.parent not in self.step_ids:
                result.top_level_steps.append(step)

    def _name_equations(self) -> None:
        step_ids = set(self.step_ids.values())
        for node in self.paper.nodes:
            if not isinstance(node, Equation) or not node.label or node.label in step_ids:
                continue
            first = self.paper.labels[node.label]
            if first is node:
                self.equation_ids[node] = node.label
            elif not isinstance(first, Equation) or first.statement.split() != node.statement.split():
                message = f"the label {quote_value(node.label, 100)} is defined more than once"
                self.paper.warnings.append(f"{node.location}: {message}")


def _get_label(owner: Owner) -> str:
    return owner if isinstance(owner, str) else owner.label or ""


def _hash_for_id(*sources: str) -> str:
    return compute_fingerprint(*sources)[:_HASH_LENGTH_IN_ID]


def _walk_steps(roots: Iterable[StepNode]) -> list[StepNode]:
    steps = list(roots)
    for step in steps:  # breadth first: the list grows during the loop
        steps += step.children
    return steps
