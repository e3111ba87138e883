"""The LaTeX commands that give a paper its structure."""

import re

STEP_MACROS = {r"\step", r"\nostep", r"\qedstep", r"\pqedstep"}
STEP_REFERENCES = {r"\sref", r"\stepref", r"\levelref"}
#: Each separates the statement of a step from its proof.
STEP_PROOF_MACROS = {r"\pf", r"\pfsketch"}
LABEL_MACROS = {r"\label", r"\pflabel", r"\pflonglabel"}
LABEL_REFERENCES = {r"\ref", r"\cref", r"\Cref", r"\autoref", r"\eqref", r"\vref", r"\nameref", r"\pfref"}
RANGE_REFERENCES = {r"\crefrange", r"\Crefrange"}
INCLUDE_MACROS = {r"\input", r"\include", r"\subfile", r"\InputIfFileExists"}
#: The commands of the import package, which take a directory and a file.
IMPORT_MACROS = {r"\import", r"\subimport", r"\inputfrom", r"\subinputfrom", r"\includefrom", r"\subincludefrom"}
THEOREM_DECLARATIONS = {
    r"\newtheorem",
    r"\declaretheorem",
    r"\spnewtheorem",
    r"\newmdtheoremenv",
    r"\newtcbtheorem",
    r"\newtheoremrep",
    r"\newshadetheorem",
    r"\newkeytheorem",
}
HEADING_LEVELS = {
    r"\part": -1,
    r"\appendix": -1,
    r"\chapter": 0,
    r"\section": 1,
    r"\subsection": 2,
    r"\subsubsection": 3,
    r"\paragraph": 4,
    r"\subparagraph": 4,
}
PARAGRAPH_LEVEL = 4
#: Font commands with which a paper writes "Proof." in place of a proof environment.
FONT_COMMANDS = {r"\textbf", r"\textit", r"\emph", r"\textsc", r"\textsl", r"\underline"}
FONT_DECLARATIONS = {r"\bf", r"\it", r"\em", r"\sc", r"\sl", r"\bfseries", r"\itshape", r"\scshape"}
END_OF_PROOF_MACROS = {r"\qed", r"\endproof", r"\blacksquare", r"\square", r"\Box", r"\qedsymbol", r"\Halmos"}

#: These keep their meaning however a paper defines them.
RESERVED = {r"\begin", r"\end", r"\nostep", r"\qedstep", r"\pqedstep", r"\levelref", r"\endproof"}
RESERVED |= STEP_PROOF_MACROS | LABEL_MACROS | LABEL_REFERENCES | INCLUDE_MACROS | THEOREM_DECLARATIONS
RESERVED |= HEADING_LEVELS.keys()
#: These keep it unless a paper defines them with another number of arguments, as in `\newcommand{\step}{\eta}`.
RESERVED_ARITIES = {r"\step": 2, r"\sref": 2, r"\stepref": 1, r"\uses": 1, r"\proves": 1}
#: Commands that print nothing, with their number of arguments. Most are leanblueprint's.
INVISIBLE_MACROS = {r"\lean": 1, r"\discussion": 1, r"\leanok": 0, r"\mathlibok": 0, r"\notready": 0}

_REFERENCE_NAME = re.compile(r"\\(?!href$|hyperref$|[a-zA-Z]*pageref$)[a-zA-Z]*[rR]ef")


def is_reference_macro(name: str) -> bool:
    r"""Return whether `name` is `\ref` or is named like it, such as `\lemmaref` of the jmlr class."""
    return name.endswith("ef") and bool(_REFERENCE_NAME.fullmatch(name))
