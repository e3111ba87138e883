"""Classifies environments: results, definitions, proofs, equations and plain text."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from ctxverify.steps.latex.macros import MacroTable
from ctxverify.steps.latex.tokenizer import Token, TokenStream, to_source


class Role(Enum):
    #: A theorem, lemma or the like, which is a unit.
    RESULT = auto()
    #: A conjecture, exercise or the like, which is a unit only if it has a proof.
    CANDIDATE = auto()
    #: A definition, assumption, remark or the like, which counts only for staleness.
    CONTEXT = auto()
    PROOF = auto()
    EQUATION = auto()
    PLAIN = auto()


STATEMENT_ROLES = (Role.RESULT, Role.CANDIDATE, Role.CONTEXT)


@dataclass(frozen=True)
class EnvironmentType:
    role: Role
    #: In lower case, such as "lemma".
    printed_name: str = ""
    #: For a tcolorbox theorem, whose arguments are its title and its label, the prefix of that label.
    label_prefix: str | None = None
    #: The label in its printed name, as in `\newtheorem*{again}{Theorem~\ref{a}}`.
    restated_label: str | None = None


#: For each printed name, its role and a pattern for the environment names and label prefixes that abbreviate it.
_KINDS = {
    "theorem": (Role.RESULT, "theorem[ae]?|theo?r?|thm|th|teo(rema)?|satz|th[ée]or[èe]me|result"),
    "lemma": (Role.RESULT, "lemm?[ae]?|lmm?a?"),
    "proposition": (Role.RESULT, "proposition|propo?s?|propn|prp"),
    "corollary": (Role.RESULT, "corollary|coro?l{0,2}|corr|crl|korollar|corollaire"),
    "claim": (Role.RESULT, "claim|clm"),
    "fact": (Role.RESULT, "fact|fct"),
    "observation": (Role.RESULT, "observation|obs"),
    "definition": (Role.CONTEXT, "d[ée]finition|defi?n?|dfn|notation|convention|setting|setup|situation"),
    "assumption": (Role.CONTEXT, "assumption|assump?t?|ass?mp?|ass|hypothes[ie]s|hyp|condition|cond|axiom"),
    "remark": (Role.CONTEXT, "remark|remarque|bemerkung|re?mk?|note|comment|acknowledge?ment|takeaway|summary"),
    "example": (Role.CONTEXT, "(counter)?example|exa?mp?l?|exemple|beispiel|ex|eg"),
    "algorithm": (Role.CONTEXT, "algorithm(2e)?|algo?|protocol|procedure|construction|model"),
    "conjecture": (Role.CANDIDATE, "conjecture|conj"),
    "property": (Role.CANDIDATE, "property|properties|invariant|principle|criterion"),
    "problem": (Role.CANDIDATE, "problem|prob|question|exercise|solution|answer|goal|case|step|finding|insight"),
}
_KIND_PATTERNS = {
    name: re.compile(
        rf"(?:my|main|sub|rep|re|custom|inner|named|manual|informal|open|key)*(?:{pattern})(?:s|rep|e|end)?"
    )
    for name, (_, pattern) in _KINDS.items()
}
EQUATION_NAME = re.compile(
    r"equation|align|x{0,2}alignat|flalign|eqnarray|gather|multline|IEEEeqnarray|dmath|empheq|(?:sub)?numcases"
)
FLOAT_NAME = re.compile(r"(wrap|sub|sideways|SC|margin|long)?(figure|table)\*?|tabular[x*]?|tikzpicture")
LIST_NAME = re.compile(r"\w*(item(ize)?|enum(erate)?|list|desc(ription)?)\*?")
_PLAIN_NAME = re.compile(
    r"document|abstract|steps|center|flush(left|right)|quot(e|ation)|minipage"
    r"|array|\w*matrix|d?cases|split|aligned|gathered|displaymath|math|algorithmic|appendi(x|ces)"
    r"|tcolorbox|mdframed|framed|shaded|small|footnotesize|frame|multicols|tikzcd|proof(tree|box)|thebibliography"
)
_BEGIN_OR_CONTROL_WORD = re.compile(r"\\begin\{([^{}]+)\}|\\([a-zA-Z]+)")
_REFERENCE = re.compile(r"\\[a-zA-Z]*[rR]ef\*?\{([^{}]*)\}")
_PRINTED_NAME_OPTION = re.compile(r"(?:^|,)\s*(?:name|title|heading)\s*=([^,]*)")
_NON_STATEMENT_LABEL = re.compile(r"(fig|tab|eq|alg|sec|lst|line|app)[a-z]*\b", re.IGNORECASE)
_LEADING_LABEL = re.compile(r"(?:\[[^\]]*\]|\{[^{}]*\}|\s)*\\label\{([^{}]*)\}")
#: How many tokens of an undeclared environment are examined. A statement is rarely a fifth of this.
_LOOKAHEAD_TOKENS = 1_000
_PLAIN = EnvironmentType(Role.PLAIN)


def find_kind(word: str) -> str | None:
    """Return the printed name that `word` abbreviates, such as "lemma" for `lem` or `mylemma`."""
    word = re.sub(r"[\W\d_]", "", word.lower())
    return next((name for name, pattern in _KIND_PATTERNS.items() if pattern.fullmatch(word)), None)


def is_proof_name(name: str) -> bool:
    return ("proof" in name.lower() or name in ("pf", "prf")) and not _PLAIN_NAME.fullmatch(name)


def _classify_words(text: str) -> EnvironmentType | None:
    """Classify by the last known word, as in "Main Theorem"."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\\[a-zA-Z]+|\\\W|[{}]", "", text))
    kind = next(filter(None, map(find_kind, reversed(words))), None)
    return EnvironmentType(_KINDS[kind][0], kind) if kind else None


class EnvironmentTable:
    def __init__(self, macros: MacroTable) -> None:
        self._macros = macros
        self._declared: dict[str, EnvironmentType] = {}

    def read_declaration(self, declaration: Token, stream: TokenStream) -> None:
        r"""Consume a \newtheorem, \declaretheorem or the like from `stream`, and record its environments."""
        stream.skip_character("*")
        options = to_source(stream.read_optional_argument() or [])
        names = [name.strip().rstrip("*") for name in to_source(stream.read_argument(declaration)).split(",")]
        options += "," + to_source(stream.read_optional_argument() or [])
        label_prefix = None
        if declaration.text in (r"\declaretheorem", r"\newkeytheorem"):
            printed_name = match[1] if (match := _PRINTED_NAME_OPTION.search(options)) else ""
        else:
            printed_name = to_source(stream.read_argument(declaration)) if stream.peek_after_space(1) == ["{"] else ""
        if declaration.text == r"\newtcbtheorem":
            stream.read_argument(declaration)
            label_prefix = to_source(stream.read_argument(declaration))
        restated_label = match[1] if (match := _REFERENCE.search(printed_name)) else None
        printed_name = _REFERENCE.sub("", printed_name)
        for name in names:
            if re.match(r"\W*Proof\b", printed_name):
                environment_type = EnvironmentType(Role.PROOF)
            else:
                unknown_type = EnvironmentType(Role.RESULT, name.lower())
                environment_type = _classify_words(printed_name) or _classify_words(name) or unknown_type
                if environment_type.printed_name == "property" and find_kind(name) == "proposition":
                    environment_type = replace(environment_type, role=Role.RESULT)  # as in \newtheorem{prop}{Property}
            self._declared[name] = replace(environment_type, label_prefix=label_prefix, restated_label=restated_label)

    def classify_name(self, name: str) -> EnvironmentType | None:
        """Return the type that the name or its declaration implies, without looking at any definition."""
        name = name.rstrip("*")
        if name in self._declared:
            return self._declared[name]
        if is_proof_name(name):
            return EnvironmentType(Role.PROOF)
        if EQUATION_NAME.fullmatch(name) or name == "subequations":
            return EnvironmentType(Role.EQUATION)
        if _PLAIN_NAME.fullmatch(name) or LIST_NAME.fullmatch(name) or FLOAT_NAME.fullmatch(name):
            return _PLAIN
        kind = find_kind(name)
        return EnvironmentType(_KINDS[kind][0], kind) if kind else None

    def classify_environment(self, name: str, stream: TokenStream) -> EnvironmentType:
        r"""Return the type of the environment whose `\begin{name}` was just read from `stream`."""
        named_type = self.classify_name(name)
        is_certain = name.rstrip("*") in self._declared or name in _KINDS
        if named_type and (is_certain or named_type.role in (Role.PROOF, Role.EQUATION, Role.PLAIN)):
            return named_type
        content, _, following = "".join(stream.peek(_LOOKAHEAD_TOKENS)).partition(f"\\end{{{name}}}")
        if first_child := re.match(r"(?:\[[^\]]*\]|\s)*\\begin\{([^{}]*)\}", content):
            child_type = self.classify_name(first_child[1])
            if first_child[1] == "restatable" or (child_type and child_type.printed_name):  # a frame around a theorem
                return _PLAIN
        return self._classify_definition(name) or named_type or self._classify_usage(name, content, following)

    def _classify_definition(self, name: str) -> EnvironmentType | None:
        r"""Classify a \newenvironment by the environment that it wraps, or else by the heading that it prints."""
        if name not in self._macros.environments:
            return None
        begin_code = " ".join(self._macros.environments[name].body).replace(" { ", "{").replace(" }", "}")
        for environment, control_word in _BEGIN_OR_CONTROL_WORD.findall(begin_code):
            if environment or control_word in self._declared or control_word in ("proof", "equation"):
                wrapped_type = self.classify_name(environment or control_word)
                if wrapped_type and wrapped_type.role is not Role.PLAIN:
                    return replace(wrapped_type, label_prefix=None)
        if re.search(r"(?<![\\\w])Proof\b", begin_code):
            return EnvironmentType(Role.PROOF)
        return _classify_words(" ".join(re.findall(r"(?<![\\\w])[A-Z][a-z]{3,}", begin_code)))

    def _classify_usage(self, name: str, content: str, following: str) -> EnvironmentType:
        """Classify an unknown environment, such as one of the document class, by its label and by what follows it."""
        label = match[1] if (match := _LEADING_LABEL.match(content)) else None
        if re.search(r"\\(qed)?step\b", content) or _NON_STATEMENT_LABEL.match(label or ""):
            return _PLAIN
        if label and (kind := find_kind(re.split(r"[\W_]", label)[0])):
            return EnvironmentType(_KINDS[kind][0], kind)
        next_environment = re.match(r"\s*\\begin\{([^{}]*)\}", following)
        has_proof = bool(next_environment and is_proof_name(next_environment[1]))
        if label or has_proof:
            return EnvironmentType(Role.RESULT if label and has_proof else Role.CANDIDATE, name.lower())
        return _PLAIN
