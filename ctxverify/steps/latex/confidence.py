"""Estimates from the English wording whether a reference uses its target or only mentions it."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from ctxverify.steps.latex.syntax import Equation, Reference
from ctxverify.steps.latex.tokenizer import to_source
from ctxverify.steps.model import SourceLocation

# What may stand between a phrase and its reference, as in "by the first part of Lemmas \ref{a} and".
_FILLER = (
    r"(?:[\s~,(]|\b(?:and|thus|hence)\b|\b(?:the|\w*(?:theorem|lemma|proposition|corollar|claim|thm|step|equation)\w*)\b\.?"
    r"|\\\w+\{[^{}]*\})*$"
)
#: These phrases refer to the hypotheses or the notation of a result, and not to its conclusion.
_HYPOTHESIS_PHRASE = re.compile(
    r"(?:\b(?:assumptions?|conditions?|hypothes[ie]s|setting|setup|notations?|context)"
    r"(?:(?:[\s~-]|\(\w{1,4}\))+(?:of|in|from|for|as))?"
    r"|\b(?:defined|introduced|be as|defined as)\s+in)" + _FILLER,
    re.IGNORECASE,
)
#: These usually point to a related or later result, but a proof may also use its target in these words.
_POINTER_PHRASE = re.compile(
    r"(?:\b(?:proofs?|analog\w*)\s+(?:of|in|from|for|as)"
    r"|\b(?:as|used?|needed|later|again|useful|below|appear\w*)\s+(?:in|for)"
    r"|\b(?:to prove|proving|proves?|unlike|cf\.?|compare\w*(?: with| to)?|similar(?:ly)? to|contrast (?:to|with)))"
    + _FILLER,
    re.IGNORECASE,
)
_USE_PHRASE = re.compile(
    r"\b(?:by|from|us(?:e|es|ing)|appl\w+|invok\w+|via|with|combin\w+|thanks to|due to|because of)" + _FILLER,
    re.IGNORECASE,
)
_CLAUSE_START = re.compile(r"\bthen\b|\.\s", re.IGNORECASE)
#: A clause that introduces a hypothesis or a definition. After "let" or "if", a verb may begin the conclusion.
_HYPOTHESIS_CLAUSE = re.compile(
    r"\b(?:assum\w+|suppose)\b"
    r"|\b(?:if|let|defin\w+|denote|where|consider|provided|given by)\b(?!.*\b(?:have|it holds|exists?)\b)",
    re.IGNORECASE | re.DOTALL,
)
#: A clause may have several displayed equations, as in "Define ... and ...".
_MAX_CLAUSE_TOKENS = 300


class Confidence(IntEnum):
    """How certain it is that a reference uses its target. The comments say what happens to it on a cycle."""

    MENTION = 0  # dropped
    POSSIBLE = 1  # dropped with a warning
    LIKELY = 2  # dropped with a warning, and --steps-strict fails; an error if no reference on the cycle is certain
    CERTAIN = 3  # an error


@dataclass
class Edge:
    """One reason for a dependency."""

    location: SourceLocation
    #: An upper bound, which the wording before the reference may lower.
    max_confidence: Confidence
    reference: Reference | None = None
    #: Whether its text is long and has no delimited end, and so may continue after the proof.
    may_follow_proof: bool = False

    @cached_property
    def confidence(self) -> Confidence:
        """Examine the wording. This is slow enough to be done only for the edges on a cycle."""
        reference = self.reference
        if reference is None or reference.is_scoped or reference.macro.text == r"\uses":
            return self.max_confidence
        if reference.is_starred or _HYPOTHESIS_PHRASE.search(reference.preceding_text):
            return Confidence.MENTION
        if _POINTER_PHRASE.search(reference.preceding_text) or (
            self.may_follow_proof and not has_use_phrase(reference)
        ):
            return min(self.max_confidence, Confidence.LIKELY)
        return self.max_confidence


def has_use_phrase(reference: Reference) -> bool:
    """Return whether a phrase such as "by" or "using" precedes the reference."""
    return bool(_USE_PHRASE.search(reference.preceding_text))


def is_hypothesis(equation: Equation) -> bool:
    """Return whether the equation is introduced like "Assume that" or "Define"."""
    tokens = equation.container.tokens[max(0, equation.token_index - _MAX_CLAUSE_TOKENS) : equation.token_index]
    clause = _CLAUSE_START.split(to_source(tokens))[-1]
    return bool(_HYPOTHESIS_CLAUSE.search(clause))
