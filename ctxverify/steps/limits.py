"""Limits on the size and nesting depth of a paper. A long thesis is well within each."""

MAX_CHARACTERS = 8 * 2**20  # all files and all macro expansions together
MAX_FILES = 2_000  # a file counts each time it is included
MAX_FILE_DEPTH = 32
MAX_NESTING = 200  # of braces, and of environments
# Macros and repeated files may add MAX_EXPANSION characters, plus MAX_EXPANSION_RATIO for each character of source.
MAX_EXPANSION = 500_000
MAX_EXPANSION_RATIO = 4
MAX_NAME_LENGTH = 200  # characters of a label or a file name
MAX_STEPS = 50_000
MAX_DEPENDENCIES = 1_000_000  # of all units together
MAX_FORMULA_LENGTH = 5_000  # characters; the HTML report shows a longer formula as source
MAX_MALFORMED_ARGUMENTS = 100  # each one costs a scan to the end of the input
