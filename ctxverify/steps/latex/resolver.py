"""Builds the `Document` from the syntax tree."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ctxverify.steps.latex.attachment import attach_proofs
from ctxverify.steps.latex.dependencies import Dependencies, resolve_dependencies
from ctxverify.steps.latex.fingerprints import Fingerprinter
from ctxverify.steps.latex.formulas import find_formulas
from ctxverify.steps.latex.symbols import Result, SymbolTable
from ctxverify.steps.latex.syntax import Equation, Paper, Proof, Statement, StepNode, Text
from ctxverify.steps.model import Document, Theorem, Unit, compute_fingerprint


def resolve_paper(paper: Paper, path: Path) -> Document:
    symbols = SymbolTable(paper, attach_proofs(paper))
    dependencies = resolve_dependencies(symbols)
    fingerprinter = Fingerprinter(symbols)
    builder = _UnitBuilder(symbols, dependencies, fingerprinter)
    prose_results = {result.statement: result for result in symbols.results if not result.top_level_steps}
    units = []
    for node in paper.nodes:
        if isinstance(node, StepNode) and node in symbols.step_ids:
            units.append(builder.build_step(node))
        elif isinstance(node, Equation) and node in symbols.equation_ids:
            units.append(builder.build_equation(node))
        elif isinstance(node, Statement) and node in prose_results:
            units.append(builder.build_theorem(prose_results[node], node))
    directory = path if path.is_dir() else path.parent
    passages = {
        main_file.relative_to(directory).as_posix(): list(fingerprinter.find_passages(blocks))
        for main_file, blocks in paper.blocks_by_file.items()
    }
    running_texts = [block for blocks in paper.blocks_by_file.values() for block in blocks if isinstance(block, Text)]
    warnings = paper.warnings + _find_unclosed_formulas([*running_texts, *symbols.text_owners])
    return Document(
        path=path,
        theorems={result.name: _build_theorem_header(result) for result in symbols.results},
        units={unit.id: unit for unit in units},
        passages=passages,
        possible_cycles=paper.possible_cycles,
        warnings=list(dict.fromkeys(warnings)),
    )


def _build_theorem_header(result: Result) -> Theorem:
    if not (statement := result.statement):
        return Theorem(result.name, printed_name="", title="", statement="")
    return Theorem(result.name, statement.printed_name, statement.title.source, statement.body.source)


def _find_unclosed_formulas(texts: Iterable[Text]) -> list[str]:
    formulas = (formula for text in texts for formula in find_formulas(text.tokens) if not formula.is_closed)
    return [f"{formula.tokens[0].location}: this formula is never closed" for formula in formulas]


def _join_proofs(proofs: Sequence[Proof]) -> str:
    return "\n\n".join(dict.fromkeys(proof.body.source for proof in proofs if proof.body.source))


class _UnitBuilder:
    def __init__(self, symbols: SymbolTable, dependencies: dict[str, Dependencies], fingerprinter: Fingerprinter):
        self._symbols = symbols
        self._dependencies = dependencies
        self._fingerprinter = fingerprinter

    def build_step(self, step: StepNode) -> Unit:
        step_id = self._symbols.step_ids[step]
        result = self._symbols.results_by_proof[step.enclosing_proof]
        dependencies = self._dependencies[step_id]
        proof = step.proof.source.removeprefix("\\ ")
        return Unit(
            id=step_id,
            kind="step",
            theorem=result.name,
            location=step.location,
            statement=step.statement.source,
            proof=proof,
            parent=self._symbols.step_ids.get(step.parent) if step.parent else None,
            is_qed=step.is_qed,
            dependencies=tuple(dependencies.edges),
            equations=tuple(dependencies.equations),
            theorems_used=tuple(dependencies.theorems_used),
            step_numbers=dependencies.step_numbers,
            fingerprints=self._fingerprinter.fingerprint_step(step),
            legacy_fingerprint=_compute_legacy_fingerprint(step, proof, result),
        )

    def build_theorem(self, result: Result, statement: Statement) -> Unit:
        dependencies = self._dependencies[result.name]
        return Unit(
            id=result.name,
            kind="theorem",
            theorem=result.name,
            location=statement.location,
            statement=statement.body.source,
            proof=_join_proofs(result.proofs),
            proof_locations=tuple(proof.location for proof in result.proofs),
            dependencies=tuple(dependencies.edges),
            equations=tuple(dependencies.equations),
            theorems_used=tuple(dependencies.theorems_used),
            fingerprints=self._fingerprinter.fingerprint_theorem(result, statement),
        )

    def build_equation(self, equation: Equation) -> Unit:
        owner = self._symbols.text_owners.get(equation.container)
        result = self._symbols.results_by_proof[owner.enclosing_proof] if isinstance(owner, StepNode) else owner
        proofs = self._symbols.equation_proofs.get(equation, [])
        dependencies = self._dependencies[equation.label] if proofs else Dependencies()
        return Unit(
            id=equation.label,
            kind="equation",
            theorem=result.name if result else equation.label,
            location=equation.location,
            statement=equation.statement,
            proof=_join_proofs(proofs),
            proof_locations=tuple(proof.location for proof in proofs),
            dependencies=tuple(dependencies.edges),
            equations=tuple(dependencies.equations),
            theorems_used=tuple(dependencies.theorems_used),
            fingerprints=self._fingerprinter.fingerprint_equation(equation),
        )


def _compute_legacy_fingerprint(step: StepNode, proof: str, result: Result) -> str:
    """Return the hash in lock files of format 1: of the statement and, for a QED step, its proof and its goal."""
    if not step.is_qed:
        return compute_fingerprint(step.statement.source)
    goal = step.parent.statement if step.parent else result.statement and result.statement.body
    return compute_fingerprint(compute_fingerprint(goal.source) if goal else "", step.statement.source, proof)
