"""Recognises the English phrases with which a paper says what a proof proves.

A parameter named `words` is the output of `get_words`.
"""

import re
from typing import NamedTuple

from ctxverify.steps.latex.environments import find_kind
from ctxverify.steps.latex.syntax import Reference, Text
from ctxverify.steps.latex.tokenizer import to_source

#: The number of tokens before a proof, or at its start, that may name its owner.
_CONTEXT_TOKENS = 40
_RESULT_KINDS = ("theorem", "lemma", "proposition", "corollary", "claim")

_NON_WORD = re.compile(r"\\[a-zA-Z]*[rR]ef\{[^{}]*\}|\\cite\w*(?:\[[^\]]*\])*\{[^{}]*\}|\\[a-zA-Z]+|[^\w\s]")
#: In a title, a reference after one of these words is used by the proof, not proved by it.
_USAGE_WORD = re.compile(r"\b(using|via|by|from|assuming|see|given|with|under|based|modulo|in|following|implies)\b")
_SECTION_WORD = re.compile(r"\b(section|appendix|chapter)s?$")
#: "Omitted proof of ...", but not "Lemmas for the proof of ...".
_PROOF_HEADING = re.compile(r"(?!.*\b(?:for|in|to) (?:the )?proof)(?:(?:\w+ ){0,3}(?:proofs?|proving)|.* proofs? of)\b")
_RUN_IN_PROOF_HEADING = re.compile(r"(?:sketch of (?:the )?)?proof(?: sketch)?(?: of .*)?")
_PROOF_OF = re.compile(r"(?:\bproof |\bsketch |^)(?:of|for) (?:the )?(.+)")
_TITLE_IN_BODY = re.compile(r"(?:proof )?(?:sketch )?(?:of |for )?\w*")
_SKETCH = re.compile(r"sketch|idea|outline|overview|informal", re.IGNORECASE)
_CONTINUATION_TITLE = re.compile(r"\b(?:of|alternat\w+|another|second|continued|part|case|direction)\b")
_POINTER = re.compile(
    r"(?:see|deferred|postponed|(?:the )?(?:\w+ )?proof (?:is|can|appears))\b"
    r"(?: \w+){0,6} (?:appendix|section|supplement)"
)
_SENTENCE_END = re.compile(r"\.\s+(?=[A-Z])")
_ANNOUNCEMENT = re.compile(
    r"\b(?:now|ready|turn|return|move on|proceed|conclude|complete|finish|next|finally|position|remains|section)\b"
    r".{0,60}?\b(?:prove|proving|proof of|establish)\b(.*)",
    re.IGNORECASE,
)
_FIRST_REFERENCE = re.compile(r"(?P<words>[^\\,]{0,40})\\[a-zA-Z]*[rR]ef\{(?P<label>[^{},]*)\}")


class Announcement(NamedTuple):
    """What a sentence such as "We now prove the main theorem" says is proved next."""

    label: str | None
    kind: str | None


def get_words(source: str) -> str:
    """Return the words of LaTeX source in lower case, without macros, references and punctuation."""
    return " ".join(_NON_WORD.sub(" ", source).lower().split())


def has_words(text: Text) -> bool:
    return any(token.text[0] != "\\" and re.search(r"\w", token.text) for token in text.tokens)


def is_proof_heading(words: str) -> bool:
    return bool(_PROOF_HEADING.match(words))


def is_run_in_proof_heading(words: str) -> bool:
    return bool(_RUN_IN_PROOF_HEADING.fullmatch(words))


def find_restated_label(title: Text) -> str | None:
    r"""Return the label if a heading is only "Theorem~\ref{a}", which introduces a restatement."""
    words = get_words(title.source).split()
    is_only_reference = len(title.references) == 1 and all(find_kind(word) or "restat" in word for word in words)
    return title.references[0].label if is_only_reference else None


def is_proof_part_heading(words: str) -> bool:
    """Return whether a paragraph heading, such as "Step 1", continues the current proof."""
    return words.startswith(("step", "case", "part"))


def is_sketch(title: Text) -> bool:
    return bool(_SKETCH.search(get_words(title.source)))


def is_pointer(body: Text) -> bool:
    """Return whether a proof begins like "See Appendix A", and so only says where the proof is."""
    return bool(_POINTER.match(get_words(to_source(body.tokens[:_CONTEXT_TOKENS]))))


def is_continuation_title(words: str) -> bool:
    """Return whether a title, such as "Second proof" or "Proof of (b)", continues the previous proof's subject."""
    return bool(_CONTINUATION_TITLE.search(words))


def is_numbered_title(words: str) -> bool:
    """Return whether a title gives a printed number, as in "Proof of Lemma 2"."""
    return any(map(str.isdigit, words)) and find_named_kind(words) is not None


def find_subject(words: str) -> str | None:
    """Return "union bound" for "proof of the union bound"."""
    return match[1] if (match := _PROOF_OF.search(words)) else None


def find_named_kind(words: str) -> str | None:
    """Return "lemma" for "proof of lemma 2" or "proof of the key lemma"."""
    return _find_leading_kind(find_subject(words) or "")


def _find_leading_kind(words: str) -> str | None:
    kinds = (find_kind(word) for word in words.split()[:3] if not word.startswith("result"))
    return next((kind for kind in kinds if kind in _RESULT_KINDS), None)


def find_proved_references(title: Text) -> list[Reference]:
    r"""Return the references to `a` and `b` in "Proof of \ref{a} and \ref{b} using \ref{c}"."""
    references: list[Reference] = []
    for reference in title.references:
        words = get_words(reference.preceding_text).rpartition("proof")[2]
        usage_words = set(_USAGE_WORD.findall(words))
        if " of " in words and not references:  # "Proof of the lower bound in \ref{a}"
            usage_words -= {"in", "from"}
        if usage_words:
            break
        if not _SECTION_WORD.search(words):
            references.append(reference)
    return references


def find_title_in_body(body: Text) -> str | None:
    r"""Return the label in a title that is written as text: `(of Lemma~\ref{a})`, `{Lemma~\ref{a}}` or `{a}`."""
    start = "".join(token.text for token in body.tokens[:_CONTEXT_TOKENS])
    if match := re.match(r"\{([^{}\\]+)\}", start):
        return match[1]
    if not body.references:
        return None
    reference = body.references[0]
    preceding, separator, following = start.partition(f"{reference.macro.text}{{{reference.label}}}")
    words = get_words(preceding)
    if not separator or not _TITLE_IN_BODY.fullmatch(words):
        return None
    is_enclosed = preceding.lstrip().startswith(("(", "{")) and following.startswith((")", "}"))
    is_title = words.startswith(("proof", "of")) or (is_enclosed and find_kind(words) is not None)
    return reference.label if is_title else None


def find_announcement(text: Text) -> Announcement | None:
    r"""Recognise a last sentence such as "We are now ready to prove Theorem~\ref{a}."."""
    sentence = _SENTENCE_END.split(to_source(text.tokens[-_CONTEXT_TOKENS:]))[-1]
    if not (match := _ANNOUNCEMENT.search(sentence)):
        return None
    reference = _FIRST_REFERENCE.match(match[1])
    if reference and not _USAGE_WORD.search(reference["words"]):
        return Announcement(reference["label"], kind=None)
    return Announcement(None, _find_leading_kind(get_words(match[1])))
