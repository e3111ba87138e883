"""Hashes what each unit rests on, and the mathematics outside every unit."""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate

from ctxverify.steps.latex.components import find_strong_components
from ctxverify.steps.latex.formulas import begins_formula, find_formulas
from ctxverify.steps.latex.symbols import Result, SymbolTable
from ctxverify.steps.latex.syntax import Block, Equation, Heading, Proof, Statement, StepNode, Text
from ctxverify.steps.latex.tokenizer import to_source
from ctxverify.steps.model import Passage, SourceLocation, compute_fingerprint

#: A paper has thousands of passages, and each is only compared with the one at its position.
_PASSAGE_HASH_LENGTH = 10
#: A number in prose. Digits that are part of a word, a key, a length or a macro's argument do not match.
_NUMBER = re.compile(r"(?<![^\s~(&])[-+]?\d+(?:[.,/]\d+)*+(?![\w}\]])")


def _hash_graph[Node: Hashable](
    nodes: Iterable[Node], get_sources: Callable[[Node], list[str]], get_successors: Callable[[Node], list[Node]]
) -> dict[Node, str]:
    """Return a Merkle hash of each node with all that it reaches. The nodes of a cycle share one hash."""
    hashes: dict[Node, str] = {}
    for component in find_strong_components(nodes, get_successors):
        own_hashes = sorted(compute_fingerprint(*get_sources(node)) for node in component)
        reached_hashes = {hashes[other] for node in component for other in get_successors(node) if other in hashes}
        hashes |= dict.fromkeys(component, compute_fingerprint(*own_hashes, "|", *sorted(reached_hashes)))
    return hashes


def _get_titled_texts(blocks: Iterable[Statement | Proof]) -> list[Text]:
    """Return the body of each block, after its title if it has one. A title may state a hypothesis."""
    return [text for block in blocks for text in ([block.title, block.body] if block.title.tokens else [block.body])]


class Fingerprinter:
    def __init__(self, symbols: SymbolTable) -> None:
        self._symbols = symbols
        self._macros = symbols.paper.macros
        self._macro_hashes = _hash_graph(
            self._macros.get_defined_names(),
            self._macros.get_definitions,
            lambda name: sorted(self._macros.find_defined_names(" ".join(self._macros.get_definitions(name)))),
        )
        self._custom_delimiters = {
            name
            for name in self._macros.get_defined_names()
            if name.startswith(r"\begin{") and any(map(begins_formula, self._macros.get_definitions(name)))
        }
        self._text_hashes: dict[Text, str] = {}
        statements_and_equations = [node for node in symbols.paper.nodes if not isinstance(node, StepNode)]
        self._statements_by_body = {node.body: node for node in symbols.paper.nodes if isinstance(node, Statement)}
        self._node_hashes: dict[Statement | Equation, str] = _hash_graph(
            statements_and_equations,
            lambda node: [self._hash_text(text) for text in self._get_texts(node)],
            self._get_successors,
        )
        self._result_hashes: dict[Result, str] = {}
        self._ancestry_hashes: dict[StepNode, str] = {}

    def fingerprint_step(self, step: StepNode) -> dict[str, str]:
        """Parents must be passed before their children."""
        result = self._symbols.results_by_proof[step.enclosing_proof]
        fingerprints = self._fingerprint_texts([step.statement], [step.proof], result.statement)
        fingerprints["theorem"] = self._hash_result(result)
        parent_hash = self._ancestry_hashes.get(step.parent, "") if step.parent else ""
        if parent_hash:
            fingerprints["enclosing step"] = parent_hash
        if step.children:
            self._ancestry_hashes[step] = compute_fingerprint(parent_hash, self._hash_with_targets([step.statement]))
        return fingerprints

    def fingerprint_theorem(self, result: Result, statement: Statement) -> dict[str, str]:
        proofs = _get_titled_texts(result.proofs)
        fingerprints = self._fingerprint_texts(self._get_texts(statement), proofs, statement)
        for proof in result.proofs:
            for block in proof.blocks:
                if (
                    isinstance(block, Statement)
                    and (nested := self._symbols.get_result(block))
                    and nested is not result
                ):
                    fingerprints[f"ref {nested.name}"] = self._node_hashes[block]
        if result.enclosing_result:
            fingerprints["theorem"] = self._hash_result(result.enclosing_result)
        return fingerprints

    def fingerprint_equation(self, equation: Equation) -> dict[str, str]:
        proofs = _get_titled_texts(self._symbols.equation_proofs.get(equation, []))
        # The equations of one alignment share its text, which is hashed once.
        fingerprints = {"statement": self._node_hashes[equation]}
        if proofs:
            fingerprints["proof"] = self._hash_with_targets(proofs)
        owner = self._symbols.text_owners.get(equation.container)
        if isinstance(owner, StepNode):
            fingerprints["enclosing step"] = self._hash_text(owner.statement)
            owner = self._symbols.results_by_proof[owner.enclosing_proof]
        if owner:
            fingerprints["theorem"] = self._hash_result(owner)
        return fingerprints

    def find_passages(self, blocks: Sequence[Block]) -> Iterator[Passage]:
        """Yield the mathematics in `blocks` that is part of no step or theorem."""
        for block in blocks:
            if isinstance(block, Text) and block not in self._symbols.text_owners:
                yield from self._find_prose_passages(block)
            elif isinstance(block, Heading):
                yield from self._find_prose_passages(block.title)
            elif isinstance(block, Statement | Proof):
                if block.body not in self._symbols.text_owners:
                    source = " ".join(text.source for text in _get_titled_texts([block]))
                    yield self._build_passage(block.location, source)
                yield from self.find_passages(block.blocks)

    def _find_prose_passages(self, text: Text) -> Iterator[Passage]:
        """Yield the formulas in `text`, and then the numbers outside them."""
        prose_start = 0
        prose_runs = []
        for formula in find_formulas(text.tokens, self._custom_delimiters):
            yield self._build_passage(formula.tokens[0].location, to_source(formula.tokens))
            prose_runs.append(text.tokens[prose_start : formula.start])
            prose_start = formula.start + len(formula.tokens)
        for tokens in (*prose_runs, text.tokens[prose_start:]):
            source = "".join(token.text for token in tokens)
            token_ends = list(accumulate(len(token.text) for token in tokens))
            for match in _NUMBER.finditer(source):
                yield self._build_passage(tokens[bisect_right(token_ends, match.start())].location, match[0])

    def _build_passage(self, location: SourceLocation, source: str) -> Passage:
        fingerprint = compute_fingerprint(source, self._hash_macros([source]))
        return Passage(location, source, fingerprint[:_PASSAGE_HASH_LENGTH])

    def _fingerprint_texts(
        self, statement_texts: list[Text], proof_texts: list[Text], own_node: Statement | None
    ) -> dict[str, str]:
        texts = statement_texts + proof_texts
        fingerprints = {
            "statement": compute_fingerprint(*(text.source for text in statement_texts)),
            "proof": compute_fingerprint(*(text.source for text in proof_texts)),
        }
        if macro_hash := self._hash_macros(text.source for text in texts):
            fingerprints["macros"] = macro_hash
        for label, target in self._find_targets(texts).items():
            if target is not own_node:
                fingerprints[f"ref {label}"] = self._node_hashes[target]
        return fingerprints

    def _hash_result(self, result: Result) -> str:
        """Hash the context of a step or a nested claim: the theorem's statement, and its proof outside the steps."""
        if result not in self._result_hashes:
            statement_hash = self._node_hashes[result.statement] if result.statement else ""
            proof_hash = self._hash_with_targets(_get_titled_texts(result.proofs))
            self._result_hashes[result] = compute_fingerprint(statement_hash, proof_hash)
        return self._result_hashes[result]

    def _hash_with_targets(self, texts: list[Text]) -> str:
        target_hashes = (self._node_hashes[target] for target in self._find_targets(texts).values())
        return compute_fingerprint(*map(self._hash_text, texts), *target_hashes)

    def _hash_text(self, text: Text) -> str:
        if text not in self._text_hashes:
            self._text_hashes[text] = compute_fingerprint(text.source, self._hash_macros([text.source]))
        return self._text_hashes[text]

    def _hash_macros(self, sources: Iterable[str]) -> str:
        """Hash the definitions of the macros that were not expanded. Return "" if there is none."""
        # In text, \@ adjusts spacing. Only in a definition does it begin an internal name.
        names = {name for source in sources for name in self._macros.find_defined_names(source)} - {r"\@"}
        return compute_fingerprint(*(self._macro_hashes[name] for name in sorted(names))) if names else ""

    def _get_texts(self, node: Statement | Equation) -> list[Text]:
        if isinstance(node, Equation):
            return [node.environment]
        result = self._symbols.results_by_statement.get(node)
        return _get_titled_texts([node, *(result.restatements if result else ())])

    def _get_successors(self, node: Statement | Equation) -> list[Statement | Equation]:
        """Return what `node` references. An equation also depends on the hypotheses of the statement that it is in."""
        successors = list(self._find_targets(self._get_texts(node)).values())
        if isinstance(node, Equation) and node.container in self._statements_by_body:
            successors.append(self._statements_by_body[node.container])
        return successors

    def _find_targets(self, texts: Iterable[Text]) -> dict[str, Statement | Equation]:
        """Return the statements and equations that the texts reference, by label."""
        labels = (reference.label for text in texts for reference in text.references if not reference.is_scoped)
        targets = {label: self._symbols.paper.labels.get(label) for label in labels}
        return {label: target for label, target in targets.items() if isinstance(target, Statement | Equation)}
