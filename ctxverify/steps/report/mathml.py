"""Converts a formula to sanitised MathML.

latex2mathml's own string output unescapes the text in it, and its tree may carry links and styles from \\href and
\\style. So the tree is serialised here, with known elements and attributes only.
"""

import re
import unicodedata
from contextlib import suppress
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from ctxverify.steps.latex.macros import DEFINERS
from ctxverify.steps.limits import MAX_FORMULA_LENGTH

_ELEMENTS = re.compile(
    r"m(ath|row|i|n|o|text|space|frac|sqrt|root|style|padded|phantom|su[bp]|subsup|under|over|underover|table|tr|td)"
)
_ATTRIBUTES = re.compile(
    "display|displaystyle|scriptlevel|mathvariant|stretchy|fence|form|accent|largeop|movablelimits|linethickness"
    "|columnalign|minsize|maxsize|lspace|rspace|width"
)
# A word, or a length too small to cover anything else on the page.
_VALUES = re.compile(r"[a-z-]+|-?[0-9]?(\.[0-9]+)?(em|ex|pt|px)?")
# Browsers have dropped these values of mathvariant in favour of Unicode's mathematical alphabets.
_ALPHABETS = {"bold", "bold-italic", "double-struck", "fraktur", "script", "sans-serif", "monospace"}
# latex2mathml makes these identifiers, which a browser sets with no space around them.
_FUNCTIONS = {"log", "lg", "ln", "exp", "sin", "cos", "tan", "deg", "dim", "ker", "det", "gcd"}
# Commands that latex2mathml lacks, and the nearest that it has.
_SUBSTITUTIONS = {
    r"\mathbbm": r"\mathbb",
    r"\mathds": r"\mathbb",
    r"\bm": r"\boldsymbol",
    r"\textsc": r"\textrm",
    r"\ensuremath": "",
    r"\xspace": "",
    r"\nonumber": "",
    r"\notag": "",
    r"\qedhere": "",
    r"\allowbreak": "",
}


def to_mathml(formula: str, *, display: bool) -> str | None:
    """Return the formula's markup, or None if it cannot be typeset."""
    commands = re.compile(r"\\(?:[a-zA-Z]+|.)")
    # latex2mathml would expand definitions without a limit.
    if len(formula) > MAX_FORMULA_LENGTH or not DEFINERS.isdisjoint(commands.findall(formula)):
        return None
    formula = commands.sub(lambda match: _SUBSTITUTIONS.get(match[0], match[0]) or " ", formula)
    formula = formula.replace(":=", r"\coloneq ")
    try:
        return _serialize_element(convert_to_element(formula, display="block" if display else "inline"))
    except Exception:  # its errors share no base class, and malformed input also raises built-in ones
        return None


def _serialize_element(element: Element, previous: Element | None = None) -> str:
    tag = element.tag if _ELEMENTS.fullmatch(element.tag) else "mrow"
    attributes = {
        name: value for name, value in element.items() if _ATTRIBUTES.fullmatch(name) and _VALUES.fullmatch(value)
    }
    text = _get_text(element)
    if tag == "mi" and (text in _FUNCTIONS or text == ":"):
        tag = "mo"
    if tag == "mo" and text in ("−", "+", "±") and previous is not None and _precedes_unary_sign(previous):
        attributes["form"] = "prefix"
    if (alphabet := attributes.get("mathvariant")) in _ALPHABETS:
        text = "".join(_convert_to_alphabet(character, alphabet) for character in text)
    if "form" not in attributes:  # which \left and \right set
        attributes = _get_tex_attributes(tag, text) | attributes
    opening = "".join(f' {name}="{value}"' for name, value in attributes.items())
    children = "".join(map(_serialize_element, element, [None, *element], strict=False))
    return f"<{tag}{opening}>{escape(text)}{children}</{tag}>"


def _get_text(element: Element) -> str:
    return re.sub("&#x[0-9a-fA-F]+;", lambda match: unescape(match[0]), element.text or "")


def _precedes_unary_sign(element: Element) -> bool:
    """Return whether a sign after `element` is unary. A browser detects that only at the start of a row."""
    return element.tag == "mo" and bool(re.fullmatch("[=<>≤≥≠∈,([{⟨]", _get_text(element)))


def _get_tex_attributes(tag: str, text: str) -> dict[str, str]:
    """Return attributes for the symbols that a browser would otherwise stretch, space or slant as TeX does not."""
    if tag == "mo" and re.fullmatch("[⟨⟩⌈⌉⌊⌋‖|/]", text):
        return {"stretchy": "false", "lspace": "0", "rspace": "0"}
    if tag == "mo" and text.isalpha():
        return {"lspace": "0.15em", "rspace": "0.15em"}
    return {"mathvariant": "normal"} if tag == "mi" and re.fullmatch("[Α-Ω]", text) else {}


def _convert_to_alphabet(character: str, alphabet: str) -> str:
    style = alphabet.upper().replace("BOLD-", "BOLD ")
    letter = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    # Letters that Unicode had before those alphabets, such as ℝ, kept their older names.
    for name in (f"MATHEMATICAL {style} {letter}", f"{style.replace('FRAKTUR', 'BLACK-LETTER')} {letter}"):
        with suppress(KeyError):
            return unicodedata.lookup(name)
    return character
