r"""Resolves references to dependencies between units, and rejects circular ones.

Not every reference is a use: a lemma may be stated "in the setting of" the theorem whose proof uses it. So each
dependency has a `Confidence`. On a cycle the least confident are dropped, and a cycle of certain ones is an error.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from ctxverify.errors import InputError, quote_value
from ctxverify.steps import limits
from ctxverify.steps.latex import dialect
from ctxverify.steps.latex.components import find_strong_components
from ctxverify.steps.latex.confidence import Confidence, Edge, has_use_phrase, is_hypothesis
from ctxverify.steps.latex.symbols import Result, SymbolTable
from ctxverify.steps.latex.syntax import Equation, Paper, Proof, Reference, Statement, StepNode, Text
from ctxverify.steps.model import SourceLocation, format_step_number

type _Target = StepNode | Result | Equation

#: A proof of at most this many characters has no digression, so each of its references is part of the argument.
_SHORT_PROOF_LENGTH = 400
_MAX_CYCLE_LENGTH_SHOWN = 10
_REMEDY = r"if a reference is only a mention, write it as \ref*{label}"


@dataclass
class Dependencies:
    """What one step, theorem or equation with a proof references."""

    #: By the ID of the target.
    edges: dict[str, list[Edge]] = field(default_factory=dict)
    #: Ordered sets.
    theorems_used: dict[str, None] = field(default_factory=dict)
    equations: dict[str, None] = field(default_factory=dict)
    step_numbers: dict[str, str] = field(default_factory=dict)


def resolve_dependencies(symbols: SymbolTable) -> dict[str, Dependencies]:
    """Return the dependencies by unit ID. Raise `InputError` if they are circular."""
    resolver = _DependencyResolver(symbols)
    for step in symbols.step_ids:
        resolver.add_step(step)
    for result in symbols.results:
        resolver.add_result(result)
    for equation in resolver.proved_equations:
        resolver.add_equation(equation)
    _break_cycles(resolver.graph, symbols.paper)
    # An equation is a node so that cycles through its proof are found. It is a dependency only if a test claims it.
    equation_ids = {equation.label for equation in resolver.proved_equations}
    for dependencies in resolver.graph.values():
        for equation_id in dependencies.edges.keys() & equation_ids:
            del dependencies.edges[equation_id]
    return resolver.graph


class _DependencyResolver:
    def __init__(self, symbols: SymbolTable) -> None:
        self._symbols = symbols
        self._paper = symbols.paper
        self.graph: dict[str, Dependencies] = {}
        #: An ordered set.
        self.proved_equations = dict.fromkeys(e for e in symbols.equation_proofs if e in symbols.equation_ids)
        self._edge_count = 0
        self._result_indices = {result: index for index, result in enumerate(symbols.results)}
        #: The unit being resolved, and the steps and results that enclose it.
        self._unit_id = ""
        self._enclosing: set[_Target] = set()

    def add_step(self, step: StepNode) -> None:
        self._select_unit(self._symbols.step_ids[step], self._symbols.results_by_proof[step.enclosing_proof], step)
        for text in (step.statement, step.proof):
            self._add_text(text, Confidence.CERTAIN, step)
        self._reject_self_citation(step.proof)
        targets = step.children
        if step.is_qed and not (
            step.statement.source or step.proof.source or targets or self.graph[self._unit_id].edges
        ):
            targets = step.scope.children[: step.index]
        for target in targets:
            self._add_edge(target, Edge(step.location, Confidence.CERTAIN))

    def add_result(self, result: Result) -> None:
        """Resolve the text outside steps. In a structured proof it counts for the last top-level step."""
        last_step = result.top_level_steps[-1] if result.top_level_steps else None
        self._select_unit(self._symbols.step_ids[last_step] if last_step else result.name, result, last_step)
        if result.statement:
            self._add_text(result.statement.body, Confidence.POSSIBLE)
        for proof in result.proofs:
            # A proof of several results references each of them.
            is_shared = len(self._symbols.attachment.owners[proof]) > 1
            is_environment = proof.running_texts is None
            self._add_proof(proof, Confidence.POSSIBLE if is_shared else Confidence.CERTAIN)
            if is_environment and not is_shared and not last_step:
                self._reject_self_citation(proof.body)
            for block in proof.blocks:
                if isinstance(block, Statement) and (nested := self._symbols.get_result(block)):
                    confidence = Confidence.POSSIBLE if is_environment and not is_shared else Confidence.MENTION
                    self._add_edge(nested, Edge(block.location, confidence))

    def add_equation(self, equation: Equation) -> None:
        self._unit_id = equation.label
        self.graph.setdefault(equation.label, Dependencies())
        self._enclosing = {equation}
        for proof in self._symbols.equation_proofs[equation]:
            self._add_proof(proof, Confidence.CERTAIN)

    def _add_proof(self, proof: Proof, confidence: Confidence) -> None:
        may_follow_proof = proof.running_texts is not None and len(proof.body.source) > _SHORT_PROOF_LENGTH
        self._add_text(proof.body, confidence, may_follow_proof=may_follow_proof)

    def _select_unit(self, unit_id: str, result: Result, step: StepNode | None) -> None:
        self._unit_id = unit_id
        self.graph.setdefault(unit_id, Dependencies())
        # A reference to an enclosing step or theorem uses its assumptions, not its conclusion.
        self._enclosing = set(step.get_ancestors() if step else ())
        enclosing_result: Result | None = result
        while enclosing_result and enclosing_result not in self._enclosing:
            self._enclosing.add(enclosing_result)
            enclosing_result = enclosing_result.enclosing_result

    def _add_text(
        self, text: Text, confidence: Confidence, step: StepNode | None = None, *, may_follow_proof: bool = False
    ) -> None:
        dependencies = self.graph[self._unit_id]
        for equation in text.equations:
            if equation in self._symbols.equation_ids:
                dependencies.equations[equation.label] = None
        target = None
        for reference in text.references:
            previous_target = target
            target, max_confidence = self._resolve_reference(reference, step)
            if len(text.source) > _SHORT_PROOF_LENGTH and isinstance(self._paper.labels.get(reference.label), Equation):
                # Long proofs often reference a definition in a theorem, which `is_hypothesis` may not recognise.
                max_confidence = min(max_confidence, Confidence.LIKELY)
            is_explicit = reference.macro.text == r"\uses"
            edge_confidence = min(max_confidence, Confidence.CERTAIN if is_explicit else confidence)
            edge = Edge(reference.macro.location, edge_confidence, reference, may_follow_proof)
            if reference.ends_range:
                for inner_target in self._get_range_interior(previous_target, target):
                    self._add_edge(inner_target, edge)
            if isinstance(target, StepNode) and reference.macro.text in (r"\stepref", r"\levelref", r"\pfref"):
                dependencies.step_numbers[reference.label] = format_step_number(f"{target.level}.{target.number}")
            if target:
                self._add_edge(target, edge)

    def _resolve_reference(self, reference: Reference, step: StepNode | None) -> tuple[_Target | None, Confidence]:
        """Return the unit that contains the label, and the highest confidence that such a reference has."""
        macro, label = reference.macro, reference.label
        if reference.is_scoped:
            if target_step := reference.visible_step or (step and step.find_visible_step(label)):
                return target_step, Confidence.CERTAIN
            raise macro.location.build_error(
                f"broken reference: {macro.text} names {quote_value(label)},"
                f" which is no step in scope in {self._unit_id}"
            )
        match self._paper.labels.get(label):
            case StepNode() as target:
                return target, Confidence.CERTAIN
            case Statement() as statement:
                # The label of an item may be that of an assumption.
                is_item = label != statement.label
                return self._symbols.get_result(statement), Confidence.LIKELY if is_item else Confidence.CERTAIN
            case Proof() as proof:
                return self._symbols.results_by_proof.get(proof), Confidence.LIKELY
            case Equation() as equation:
                if equation in self._symbols.equation_ids:
                    self.graph[self._unit_id].equations[label] = None
                return self._resolve_equation(equation)
        if result := self._symbols.results_by_name.get(label):
            return result, Confidence.CERTAIN
        is_standard = macro.text in dialect.LABEL_REFERENCES or macro.text == r"\uses"
        if is_standard and self._paper.is_complete and label not in self._paper.labels:
            self._paper.warnings.append(
                f"{macro.location}: broken reference: there is no label {quote_value(label, 100)}"
            )
        return None, Confidence.MENTION

    def _resolve_equation(self, equation: Equation) -> tuple[_Target | None, Confidence]:
        owner = self._symbols.results_by_name.get(equation.label) or self._symbols.text_owners.get(equation.container)
        if owner is None:
            return (equation if equation in self.proved_equations else None), Confidence.CERTAIN
        if isinstance(owner, StepNode):
            return owner, Confidence.CERTAIN
        if is_hypothesis(equation):
            return owner, Confidence.POSSIBLE
        # An equation in a proof may have been derived before that proof uses the unit which references it.
        is_conclusion = owner.statement is not None and equation.container is owner.statement.body
        return owner, Confidence.CERTAIN if is_conclusion else Confidence.LIKELY

    def _get_range_interior(self, first: _Target | None, last: _Target | None) -> Sequence[_Target]:
        if isinstance(first, StepNode) and isinstance(last, StepNode) and first.scope is last.scope:
            return first.scope.children[first.index + 1 : last.index]
        if isinstance(first, Result) and isinstance(last, Result):
            return self._symbols.results[self._result_indices[first] + 1 : self._result_indices[last]]
        return []

    def _add_edge(self, target: _Target, edge: Edge) -> None:
        if target in self._enclosing:
            return
        dependencies = self.graph[self._unit_id]
        if isinstance(target, Equation):
            target_ids = [target.label]
        elif isinstance(target, StepNode):
            target_ids = [self._symbols.step_ids[target]] if target in self._symbols.step_ids else []
        elif target.top_level_steps:
            target_ids = [self._symbols.step_ids[step] for step in target.top_level_steps]
            dependencies.theorems_used[target.name] = None
        else:
            target_ids = [target.name]
        self._edge_count += len(target_ids)
        if self._edge_count > limits.MAX_DEPENDENCIES:
            raise edge.location.build_error(f"the units have more than {limits.MAX_DEPENDENCIES:,} dependencies in all")
        for target_id in target_ids:
            dependencies.edges.setdefault(target_id, []).append(edge)

    def _reject_self_citation(self, proof: Text) -> None:
        r"""Raise if `proof` is part of the proof of `a`, and has `\uses{a}` or is short and has "by \ref{a}.".

        Any other reference to `a` may use its assumptions, or an induction hypothesis.
        """
        for reference in proof.references:
            label = reference.label
            if (
                reference.is_starred
                or reference.is_scoped
                or self._symbols.results_by_name.get(label) not in self._enclosing
            ):
                continue
            is_short_citation = (
                len(proof.source) <= _SHORT_PROOF_LENGTH
                and has_use_phrase(reference)
                and f"{reference.macro.text}{{{label}}}." in proof.source
            )
            if reference.macro.text == r"\uses" or is_short_citation:
                raise _format_cycle_error(reference.macro.location, [*dict.fromkeys([label, self._unit_id]), label])


def _break_cycles(graph: dict[str, Dependencies], paper: Paper) -> None:
    """Drop the edges on cycles in order of increasing confidence. Raise if a cycle of uses remains."""
    source_order = {unit_id: index for index, unit_id in enumerate(graph)}
    for threshold in Confidence:
        components = find_strong_components(graph, lambda unit_id: graph[unit_id].edges)
        cyclic_components = [sorted(ids, key=source_order.__getitem__) for ids in components if len(ids) > 1]
        if not cyclic_components:
            return
        for component in cyclic_components:
            edges = _find_strongest_edges(graph, component)
            # Among proofs, a reference is read as a mention only if another on the cycle is more certainly a use.
            if threshold >= Confidence.LIKELY and all(edge.confidence <= threshold for edge in edges.values()):
                raise _build_cycle_error(graph, component[0], set(component))
            for (unit_id, target_id), edge in edges.items():
                if edge.confidence <= threshold:
                    del graph[unit_id].edges[target_id]
                    _report_dropped_edge(unit_id, target_id, edge, paper)


def _find_strongest_edges(graph: dict[str, Dependencies], component: list[str]) -> dict[tuple[str, str], Edge]:
    """Return the most confident edge for each (unit ID, target ID) pair inside `component`."""
    member_ids = set(component)
    return {
        (unit_id, target_id): max(edges, key=lambda edge: edge.confidence)
        for unit_id in component
        for target_id, edges in graph[unit_id].edges.items()
        if target_id in member_ids
    }


def _report_dropped_edge(unit_id: str, target_id: str, edge: Edge, paper: Paper) -> None:
    problem = f"{unit_id} and {target_id} reference each other, directly or not"
    message = f"{edge.location}: possibly circular: {problem}; {_REMEDY}"
    if edge.confidence >= Confidence.POSSIBLE:
        paper.warnings.append(message)
    if edge.confidence >= Confidence.LIKELY:
        paper.possible_cycles.append(message)


def _build_cycle_error(graph: dict[str, Dependencies], start_id: str, component: set[str]) -> InputError:
    """Describe a shortest cycle through `start_id`, found by breadth-first search."""
    predecessors: dict[str, str] = {}
    queue = deque([start_id])
    while start_id not in predecessors:
        unit_id = queue.popleft()
        for target_id in graph[unit_id].edges:
            if target_id in component and target_id not in predecessors:
                predecessors[target_id] = unit_id
                queue.append(target_id)
    cycle = [start_id, predecessors[start_id]]
    while cycle[-1] != start_id:
        cycle.append(predecessors[cycle[-1]])
    cycle.reverse()
    return _format_cycle_error(graph[start_id].edges[cycle[1]][0].location, cycle)


def _format_cycle_error(location: SourceLocation, cycle: list[str]) -> InputError:
    if len(cycle) > _MAX_CYCLE_LENGTH_SHOWN:
        cycle[_MAX_CYCLE_LENGTH_SHOWN - 2 : -1] = ["..."]
    return location.build_error(f"circular references: {' -> '.join(cycle)}; {_REMEDY}")
