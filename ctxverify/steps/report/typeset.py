"""Converts LaTeX to HTML: prose to escaped text, and formulas to MathML."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from markupsafe import Markup, escape
from pylatexenc.latex2text import LatexNodes2Text

from ctxverify.steps.latex import dialect
from ctxverify.steps.model import format_step_number
from ctxverify.steps.report.mathml import to_mathml

_DISPLAY_ENVIRONMENTS = r"(?:equation|displaymath|align|alignat|flalign|eqnarray|gather|multline)\*?"
_DELIMITER = re.compile(rf"\\(?:begin|end)\{{{_DISPLAY_ENVIRONMENTS}\}}|\\ensuremath ?\{{|\\.|\$\$?|[{{}}]")
_CLOSING_DELIMITERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_REFERENCES = "|".join(map(re.escape, sorted(dialect.LABEL_REFERENCES | dialect.STEP_REFERENCES)))
_REFERENCE = re.compile(rf"\\sref\{{([0-9]+)\}}\{{([0-9]+)\}}|(?:{_REFERENCES})\{{([^{{}}]*)\}}")
_CITATION = re.compile(r"\\cite[a-z]*\*?(?:\[([^\[\]]*)\])?\{([^{}]*)\}")
_LABELLED_ITEM = re.compile(r"\\item ?\[([^\[\]]*)\] ?")
_TAG = re.compile(r"\\tag\*?\{([^{}]*)\}")
# Markup in prose: \begin or \end, a space, an accent, a macro, a ligature.
_PROSE_MARKUP = re.compile(
    r"(?P<space>\\begin\{(?:enumerate|itemize|description)\}\[[^\[\]]*\]|\\(?:begin|end|[hv]space\*?)\{[^{}]*\})"
    r"|\\[`'^\"~=.](?:\{\w\}|\w)|\\[cHruv]\{\w\}"
    r"|\\[a-zA-Z]+|\\.|---?|``|''|[~{}]"
)

#: Commands that affect only layout, with all their arguments except the content.
_LAYOUT_COMMAND = re.compile(
    r"\\(?:makebox|framebox|fbox|smash|mathclap|mathrlap|mathllap)(?![a-zA-Z])(?:\[[^\[\]]*\]){0,2}"
    r"|\\(?:textcolor|color|colorbox|scalebox|raisebox|index|vphantom)(?:\[[^\[\]]*\])?\{[^{}]*\}"
    r"|\\(?:resizebox|setlength|addtocounter|setcounter)\{[^{}]*\}\{[^{}]*\}"
    r"|\\math(?:open|close)\{\}"
)
_TEXT_WITH_FORMULA = re.compile(r"\\(?:text[a-z]{0,6}|mbox)\{([^{}$]*\$(?:[^{}]|\{[^{}]*\})*)\}")
_CLAUSE_TOKEN = re.compile(
    r"(?P<opening>\\left(?![a-z])\\?.|\\begin\b|\\?[{(\[])|(?P<closing>\\right(?![a-z])\\?.|\\end\b|\\?[})\]])"
    r"|(?P<separator>[,;]|\\q?quad\b|\\(?:Longrightarrow|Rightarrow|implies|wedge|land)\b)|\\."
)

_CONVERTER = LatexNodes2Text()
_MACRO_TEXT = {"Let": "Let ", "pflet": "Let: ", "assume": "Assume: ", "prove": "Prove: ", "case": "Case: "}
_MACRO_TEXT |= {"suffices": "Suffices: ", "sassume": "Suffices to assume: ", "define": "Define: ", "pick": "Pick "}
_MACRO_TEXT |= {"item": "\n•", "textasciicircum": "^"}
_MACRO_TEXT |= dict.fromkeys(("qed", "pqed", "qedhere", "xspace", "noindent", "mbox", "em", "bf", "it"), "")
_MACRO_TEXT |= dict.fromkeys(("textup", "textsf", "texttt", "textnormal", "footnote", "par", "leavevmode"), "")
_MACRO_TEXT |= dict.fromkeys(("smallskip", "medskip", "bigskip", "hfill", "centering", "small", "normalfont"), "")


def typeset_text(latex: str, step_numbers: Mapping[str, str] | None = None) -> Markup:
    """Return HTML. A reference prints as the entry for its label in `step_numbers`, or else as the label."""
    pieces = _split_formulas(_format_references(_LAYOUT_COMMAND.sub("", latex), step_numbers or {}))
    html = "".join(
        _typeset_formula(text, opening) if opening else escape(_convert_prose(text)) for text, opening in pieces
    )
    return Markup("\n".join(filter(None, (line.strip() for line in html.split("\n")))))


def typeset_claim(latex: str, fallback_text: str) -> Markup:
    """Return the HTML of a proved claim. MathML does not wrap, so each top-level clause is a formula of its own."""
    clauses = [to_mathml(rf"\displaystyle {clause}", display=False) for clause in _split_clauses(latex)]
    if not clauses or None in clauses:
        return Markup("<code>{}</code>").format(fallback_text)
    return Markup(" ".join(filter(None, clauses)))


def _split_clauses(latex: str) -> list[str]:
    r"""Split after each comma, semicolon and \quad that is outside all braces, brackets and environments."""
    clauses = []
    start = depth = 0
    for match in _CLAUSE_TOKEN.finditer(latex):
        depth += bool(match["opening"]) - bool(match["closing"])
        if match["separator"] and depth == 0:
            clauses.append(latex[start : match.end()])
            start = match.end()
    return [clause for clause in (*clauses, latex[start:]) if clause.strip()]


def _convert_prose(latex: str) -> str:
    """Convert each piece of markup alone: on a whole text, pylatexenc takes exponential time if brackets are open."""
    latex = _LABELLED_ITEM.sub(r"\n\1 ", latex)
    return _PROSE_MARKUP.sub(lambda match: " " if match["space"] else _convert_markup(match[0]), latex)


@lru_cache(maxsize=1024)
def _convert_markup(latex: str) -> str:
    if latex in ("{", "}"):
        return ""
    if (name := latex.removeprefix("\\")) in _MACRO_TEXT:
        return _MACRO_TEXT[name]
    # pylatexenc would drop a macro that it does not know, and with it part of the claim.
    if name.isalpha() and _CONVERTER.latex_context.get_macro_spec(name) is None:
        return latex + " "
    try:
        return _CONVERTER.latex_to_text(latex + "{}{}")
    except Exception:  # a macro without its real arguments makes pylatexenc raise built-in errors
        return latex


def _format_references(latex: str, numbers: Mapping[str, str]) -> str:
    def format_reference(match: re.Match[str]) -> str:
        name = format_step_number(f"{match[1]}.{match[2]}") if match[1] else numbers.get(match[3], match[3])
        return rf"\textrm{{({name})}}" if match[0].startswith(r"\eqref") else rf"\textrm{{{name}}}"

    latex = _CITATION.sub(lambda match: f"[{', '.join(filter(None, (match[2], match[1])))}]", latex)
    return _REFERENCE.sub(format_reference, latex)


def _split_formulas(latex: str) -> Iterator[tuple[str, str]]:
    """Yield (prose, "") and (formula, its opening delimiter) pairs."""
    start = position = depth = 0
    opening = closing = ""
    while match := _DELIMITER.search(latex, position):
        delimiter, position = match[0], match.end()
        if closing == "$" and delimiter == "$$":  # one formula ends and the next begins
            delimiter, position = "$", position - 1
        if not opening and (delimiter in _CLOSING_DELIMITERS or delimiter.startswith((r"\begin", r"\ensuremath"))):
            yield latex[start : match.start()], ""
            opening, start, depth = delimiter, position, 0
            closing = (
                "}"
                if delimiter.endswith("{")
                else _CLOSING_DELIMITERS.get(delimiter) or delimiter.replace(r"\begin", r"\end")
            )
        elif delimiter == closing and depth == 0:
            yield latex[start : match.start()], opening
            opening, closing, start = "", "", position
        else:
            depth += (delimiter == "{" or delimiter.endswith(("h{", "h {"))) - (delimiter == "}")
    yield latex[start:], opening


def _separate_text_and_formulas(match: re.Match[str]) -> str:
    r"""Rewrite `\text{if $x$}` as `\text{if }x`: latex2mathml does not parse a formula inside text."""
    pieces = re.split(r"(?<!\\)\$", match[1])
    return "".join(piece if index % 2 else rf"\text{{{piece}}}" for index, piece in enumerate(pieces) if piece)


@lru_cache(maxsize=4096)
def _typeset_formula(text: str, opening: str) -> str:
    is_environment = opening.startswith(r"\begin")
    formula = re.sub(r"(\\(?:begin|end)\{)(?:aligned|gathered)\}", r"\1align*}", text)
    formula = _TEXT_WITH_FORMULA.sub(_separate_text_and_formulas, formula)
    formula = re.sub(r"(?<!\\)\$", " ", formula)  # from a box inside the formula
    formula = _TAG.sub(lambda match: rf"\qquad({match[1]})", formula)
    if is_environment and not opening.startswith((r"\begin{equation", r"\begin{displaymath")):
        formula = rf"\begin{{align*}}{formula}\end{{align*}}"
    return to_mathml(formula, display=is_environment or opening in ("$$", r"\[")) or f"<code>{escape(text)}</code>"
